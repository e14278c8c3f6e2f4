"""How far one annotation's word boundaries lie from another's. Errors are hypothesis minus reference, in seconds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from alignscope.annotation.model import Annotation, Word, by_speaker
from alignscope.annotation.tiers import own_tiers
from alignscope.errors import InputError

TOLERANCES_MS = (10, 25, 50, 100)
_STRESS_OR_POSITION = re.compile(r"(?<=[A-Za-z])[012]?(_[BIES])?$|[ˈˌ]")  # AH0, Kaldi's AH0_B, ˈa
_PAUSE_LABELS = frozenset({"sp", "sil", "<sil>", "<eps>", "<p:>", "<s>", "</s>", "{sl}", "[sil]", "!sil", "#", "_"})


@dataclass(frozen=True, slots=True)
class WordError:
    """A word that both annotations have, with its index in each."""

    text: str
    reference_index: int
    hypothesis_index: int
    reference_start: float
    reference_end: float
    start_error: float
    end_error: float

    @property
    def worst(self) -> float:
        return max(abs(self.start_error), abs(self.end_error))


@dataclass(frozen=True)
class Summary:
    """Statistics of a set of boundaries. `bias` is the signed mean: positive is late."""

    count: int
    mean: float
    median: float
    p95: float
    bias: float
    within: dict[int, float]  # the share of boundaries, by tolerance in milliseconds

    @classmethod
    def of(cls, errors: Sequence[float]) -> "Summary":
        if not len(errors):
            raise InputError(
                "No word has the same label in the reference and the hypothesis. "
                "Check that they describe the same recording, and that the tiers compared hold single words."
            )
        sizes = np.abs(errors)
        # Rounded, so that 0.125 − 0.1 counts as within 25 ms.
        within = {limit: float(np.mean(np.round(sizes * 1000, 6) <= limit)) for limit in TOLERANCES_MS}
        median, p95 = np.percentile(sizes, (50, 95)).tolist()
        return cls(len(sizes), float(sizes.mean()), median, p95, float(np.mean(errors)), within)


@dataclass(frozen=True)
class Evaluation:
    """The matched words of one recording or of many, and how many timed words each side has."""

    errors: tuple[WordError, ...]
    reference_words: int
    hypothesis_words: int
    phones: "Evaluation | None" = None  # the same for phones, where both sides have them

    @classmethod
    def pooled(cls, evaluations: Iterable["Evaluation"]) -> "Evaluation":
        """Several recordings as one, in which each word counts the same."""
        parts = list(evaluations)
        phones = [part.phones for part in parts if part.phones]
        return cls(
            tuple(error for part in parts for error in part.errors),
            sum(part.reference_words for part in parts),
            sum(part.hypothesis_words for part in parts),
            cls.pooled(phones) if phones else None,
        )

    @cached_property
    def summary(self) -> Summary:
        """Starts and ends together."""
        return Summary.of([value for error in self.errors for value in (error.start_error, error.end_error)])

    @cached_property
    def starts(self) -> Summary:
        return Summary.of([error.start_error for error in self.errors])

    @cached_property
    def ends(self) -> Summary:
        return Summary.of([error.end_error for error in self.errors])


def evaluate(reference: Annotation, hypothesis: Annotation) -> Evaluation:
    """Compare the words that have the same label, and times, in both; and so the phones, apart from their stress."""
    words = _compared(reference.words, hypothesis.words)
    if not all(any(word.phones for word in side.words) for side in (reference, hypothesis)):
        return words
    return replace(words, phones=_compared(_phones(reference), _phones(hypothesis)))


def as_phones(reference: Annotation, hypothesis: Annotation) -> tuple[Annotation, Annotation] | None:
    """Both with phones in place of words, if one is so already. A CTM file does not say which it holds."""
    sides = reference, hypothesis
    if all(any(word.phones for word in side.words) for side in sides):
        return None
    left, right = (
        tuple(_phones(side) or (replace(word, text=_STRESS_OR_POSITION.sub("", word.text)) for word in side.words))
        for side in sides
    )
    matched = len(match_words(left, right))
    if 2 * matched < min(len(left), len(right)) or matched <= 1.2 * len(match_words(reference.words, hypothesis.words)):
        return None
    return Annotation(reference.duration, left), Annotation(hypothesis.duration, right)


def match_words(reference: Sequence[Word], hypothesis: Sequence[Word]) -> list[tuple[int, int]]:
    """Index pairs, in order, of timed words with equal labels, apart from case, punctuation and Unicode form.

    A speaker that both sides name is matched alone. The rest are matched together, in order of time.
    """
    sides = reference, hypothesis
    speakers = by_speaker(reference), by_speaker(hypothesis)
    shared = [name for name in speakers[0] if name and name in speakers[1]]
    groups = [[indices.pop(name) for indices in speakers] for name in shared]
    groups.append([_in_time(side, list(indices.values())) for side, indices in zip(sides, speakers, strict=True)])
    return sorted(
        (left[i], right[j])
        for left, right in groups
        for i, j in _matched([reference[at] for at in left], [hypothesis[at] for at in right])
    )


def _in_time(words: Sequence[Word], groups: list[list[int]]) -> list[int]:
    indices = [at for group in groups for at in group]
    return indices if len(groups) < 2 else sorted(indices, key=lambda at: words[at].start or 0.0)


def _compared(reference: Sequence[Word], hypothesis: Sequence[Word]) -> Evaluation:
    errors = []
    for i, j in match_words(reference, hypothesis):
        if (truth := reference[i].span) and (guess := hypothesis[j].span):
            errors.append(WordError(hypothesis[j].text, i, j, *truth, guess[0] - truth[0], guess[1] - truth[1]))
    return Evaluation(tuple(errors), len(_labels(reference)), len(_labels(hypothesis)))


def _phones(annotation: Annotation) -> list[Word]:
    """All that is on the phone tiers, whether or not it fills a word."""
    return [
        Word(_STRESS_OR_POSITION.sub("", phone.text), phone.start, phone.end, speaker=slot.speaker)
        for tier, slot in own_tiers(annotation)
        if slot and slot.holds == "phones"
        for phone in tier.intervals
    ]


def _matched(reference: Sequence[Word], hypothesis: Sequence[Word]) -> list[tuple[int, int]]:
    left, right = _labels(reference), _labels(hypothesis)
    codes: dict[str, int] = {}
    a, b = ([codes.setdefault(label, len(codes)) for _, label in side] for side in (left, right))
    blocks = Levenshtein.opcodes(a, b, score_hint=0).as_matching_blocks()
    pairs = [(block.a + step, block.b + step) for block in blocks for step in range(block.size)]

    def distance(pair: tuple[int, int]) -> float:
        spans = reference[left[pair[0]][0]].span or (0, 0), hypothesis[right[pair[1]][0]].span or (0, 0)
        return abs(sum(spans[0]) - sum(spans[1]))

    # Where one side repeats a word or a phrase ("I I think"), labels cannot say which copy is meant, and times can.
    for order in (range(len(pairs)), reversed(range(len(pairs)))):
        for at in order:
            i, j = pairs[at]
            low = pairs[at - 1] if at else (-1, -1)
            high = pairs[at + 1] if at + 1 < len(pairs) else (len(a), len(b))
            rivals = [(k, j) for k in range(low[0] + 1, high[0]) if a[k] == a[i] and k != i]
            rivals += [(i, k) for k in range(low[1] + 1, high[1]) if b[k] == b[j] and k != j]
            if rivals:
                pairs[at] = min([(i, j), *rivals], key=distance)
    return [(left[i][0], right[j][0]) for i, j in pairs]


def _labels(words: Sequence[Word]) -> list[tuple[int, str]]:
    """The index and plain label of each timed word that is not a pause or bare punctuation."""
    labels = []
    for index, word in enumerate(words):
        text = unicodedata.normalize("NFKC", word.text).casefold().strip()
        plain = text if text.isalnum() else "".join(c for c in text if unicodedata.category(c)[0] in "LNMS")
        if word.span and plain and text not in _PAUSE_LABELS:
            labels.append((index, plain))
    return labels
