"""Corrections to a model's word boundaries, fitted to the user's own references.

There are three, because labelling habits differ in three places: where speech rises from a pause, where it dies away,
and between two words. Each is a median, which gross errors do not pull.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Annotated, Literal

import msgspec

from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate
from alignscope.annotation.model import Annotation, Utterance, Word, by_speaker
from alignscope.annotation.transforms import retimed
from alignscope.errors import InputError
from alignscope.files import StrPath, atomic_write, read_text

FEWEST_BOUNDARIES = 10  # of a kind; the median of fewer is mostly noise
LARGEST = 1.0  # seconds

_APPLIED = "offsets"  # the key in `Annotation.metadata`
_KINDS = ("after_pause", "between_words", "before_pause")
_Seconds = Annotated[float, msgspec.Meta(ge=-LARGEST, le=LARGEST)]


@dataclass(frozen=True)
class Offsets:
    """Seconds to add to each kind of boundary."""

    after_pause: _Seconds
    between_words: _Seconds
    before_pause: _Seconds
    model: str | None = None  # the one they were fitted to
    version: Literal[1] = 1
    # Whether those words had phones, which place boundaries in another way. Corpus runs go by the repr without it.
    phones: bool = field(default=False, repr=False)

    @classmethod
    def fit(cls, pairs: Iterable[tuple[Annotation, Annotation]]) -> "Offsets":
        """The best offsets for these (reference, hypothesis) pairs, including any that were applied already."""
        errors: dict[str, list[float]] = {kind: [] for kind in _KINDS}
        origins, phones = set(), False
        for reference, hypothesis in pairs:
            origins.add((hypothesis.model, hypothesis.metadata.get(_APPLIED)))
            phones = phones or any(word.phones for word in hypothesis.words)
            kinds = _kinds(hypothesis.words)
            for error in evaluate(reference, hypothesis).errors:
                if hypothesis.words[error.hypothesis_index].status == "aligned":
                    start_kind, end_kind = kinds[error.hypothesis_index]
                    errors[start_kind].append(error.start_error)
                    errors[end_kind].append(error.end_error)
        if len(origins) > 1:
            raise InputError("The hypotheses were made with different models or offsets. Fit each set by itself.")
        if all(len(values) < FEWEST_BOUNDARIES for values in errors.values()):
            raise InputError(f"Too few words match to fit offsets: it takes {FEWEST_BOUNDARIES} boundaries of a kind.")
        model, applied = origins.pop()
        before = cls._parse(applied, "The hypothesis") if applied else cls(0.0, 0.0, 0.0)
        fitted = {
            kind: round(getattr(before, kind) - (median(values) if len(values) >= FEWEST_BOUNDARIES else 0.0), 4)
            for kind, values in errors.items()
        }
        if max(map(abs, fitted.values())) > LARGEST:
            raise InputError(f"The two sides are over {LARGEST:g} s apart throughout: they do not time the same audio.")
        return replace(before, **fitted, model=model, phones=phones)

    @classmethod
    def read(cls, path: StrPath) -> "Offsets":
        return cls._parse(read_text(path), str(path))

    @classmethod
    def _parse(cls, text: str, name: str) -> "Offsets":
        try:
            return msgspec.json.decode(text, type=cls, strict=False)
        except msgspec.DecodeError as error:
            raise InputError(f"{name} does not hold offsets as `evaluate --fit` writes them: {error}.") from error

    def write(self, path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
        atomic_write(path, msgspec.json.format(msgspec.json.encode(self)) + b"\n", inputs=inputs)

    def check_model(self, model: str | None) -> None:
        """Raise if these were fitted to another model."""
        if self.model and model and Path(self.model).name != Path(model).name:
            raise InputError(f"The offsets were fitted to the model {self.model}, and this is {model}.")

    def apply(self, annotation: Annotation) -> Annotation:
        """Move the boundaries. None crosses another or leaves the recording, and a manual word stays where it is."""
        self.check_model(annotation.model)
        words = list(annotation.words)
        kinds = _kinds(words)
        for indices in by_speaker(words).values():  # one speaker's boundary may pass another's
            self._move(words, {at: kinds[at] for at in indices if at in kinds}, annotation)
        metadata = {**annotation.metadata, _APPLIED: msgspec.json.encode(self).decode()}
        return replace(annotation, words=tuple(words), utterances=_refitted(annotation, words), metadata=metadata)

    def _move(self, words: list[Word], kinds: dict[int, tuple[str, str]], annotation: Annotation) -> None:
        spans = [span for at in kinds if (span := words[at].span)]
        pinned = [words[at].status == "manual" for at in kinds]
        edges = [annotation.start, *(time for span in spans for time in span), annotation.duration]
        heard = [time for stretch in annotation.untranscribed for time in (stretch.start, stretch.end)]
        fixed = {*heard, *(time for span, held in zip(spans, pinned, strict=True) if held for time in span)}
        distinct = sorted({*edges, *heard})
        place = {time: at for at, time in enumerate(distinct)}

        def moved(time: float, kind: str) -> float:
            # Short of halfway to the next boundary, which may be moving this way too.
            at = place[time]
            earliest, latest = (
                time + 0.45 * (distinct[min(max(at + step, 0), len(distinct) - 1)] - time) for step in (-1, 1)
            )
            return time if time in fixed else round(min(max(time + getattr(self, kind), earliest), latest), 6)

        for (at, (start_kind, end_kind)), span in zip(kinds.items(), spans, strict=True):
            words[at] = retimed(words[at], moved(span[0], start_kind), moved(span[1], end_kind))


def held_out_errors(pairs: Sequence[tuple[Annotation, Annotation]]) -> tuple[float, float] | None:
    """The mean error before and after, each half of the recordings taking the other's fit. None if they are too few."""
    bare = [(reference, replace(hypothesis, metadata={})) for reference, hypothesis in pairs]  # fit only the change
    halves = bare[: len(bare) // 2], bare[len(bare) // 2 :]
    try:
        fits = [Offsets.fit(half) for half in reversed(halves)]
    except InputError:
        return None
    after = (evaluate(truth, fit.apply(guess)) for half, fit in zip(halves, fits, strict=True) for truth, guess in half)
    return Evaluation.pooled(evaluate(*pair) for pair in bare).summary.mean, Evaluation.pooled(after).summary.mean


def _kinds(words: Sequence[Word]) -> dict[int, tuple[str, str]]:
    """The kind of the start and of the end of each timed word, by its index."""
    kinds = {}
    for indices in by_speaker(words).values():
        timed = [(at, span) for at in indices if (span := words[at].span)]
        joined = [False, *(after[0] <= before[1] for (_, before), (_, after) in pairwise(timed)), False]
        for (at, _), (left, right) in zip(timed, pairwise(joined), strict=False):
            kinds[at] = "between_words" if left else "after_pause", "between_words" if right else "before_pause"
    return kinds


def _refitted(annotation: Annotation, words: Sequence[Word]) -> tuple[Utterance, ...]:
    """The utterances, with each edge that was a word's edge where that word now has it."""
    utterances = list(annotation.utterances)
    for old, new in zip(annotation.words, words, strict=True):
        if (at := old.utterance) is not None and at < len(utterances) and old.span:
            was = annotation.utterances[at]
            edges = {edge: getattr(new, edge) for edge in ("start", "end") if getattr(was, edge) == getattr(old, edge)}
            utterances[at] = replace(utterances[at], **edges)
    return tuple(utterances)
