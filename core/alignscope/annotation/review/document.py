"""One recording under review, as an immutable value: its words, each with an identity that outlives every edit."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from alignscope.annotation.model import Annotation, Untranscribed, Utterance, Word, join_words
from alignscope.annotation.review.sources import Sources
from alignscope.errors import InputError

Edge = Literal["start", "end"]
Span = tuple[float, float]

DOUBTFUL = 0.5
"""The review priority from which an unreviewed word counts as doubtful."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A word and what the review knows about it."""

    id: int
    position: Fraction  # orders the words; a fraction, so that an insertion renumbers nothing
    word: Word
    original_text: str | None = None  # as the transcript has it; None for a word added in review
    original_span: Span | None = None  # where the aligner put it
    accepted_by: str | None = None
    start_by: str | None = None  # who placed this edge by hand, which makes it a pin
    end_by: str | None = None
    spoken: bool = False  # a person heard it, though the aligner did not
    # Rows are never erased. "deleted" stays matched to its transcript word, so that it does not come back;
    # "set aside" holds edits that no longer fit the audio or the text; "absent" is not, or not yet, a word.
    presence: Literal["present", "deleted", "set aside", "absent"] = "present"

    @property
    def reviewed(self) -> bool:
        """Accepted or manual: only a person moves it."""
        return self.accepted_by is not None or self.word.status == "manual"

    @property
    def typed(self) -> bool:
        """Whether the text was given in review."""
        return self.word.text != self.original_text

    @property
    def vouched_for(self) -> bool:
        """Whether a person implied that it was spoken, so that the aligner may not drop it."""
        return self.spoken or self.typed or self.start_by is not None or self.end_by is not None

    @property
    def priority(self) -> float:
        return self.word.review_priority or 0.0

    @property
    def doubtful(self) -> bool:
        return not self.reviewed and self.priority >= DOUBTFUL


@dataclass(frozen=True)
class Document:
    """The state of a review at one revision."""

    entries: tuple[Entry, ...]  # the words, in order
    removed: tuple[Entry, ...]
    frame: Annotation  # all but the words and the untranscribed speech: duration, model, other people's tiers
    untranscribed: tuple[Untranscribed, ...] = ()
    sources: Sources = field(default_factory=Sources)
    notice: str = ""  # what happened when the audio or the text last changed, until it is dismissed

    @classmethod
    def from_annotation(cls, annotation: Annotation, sources: Sources | None = None) -> "Document":
        entries = tuple(Entry(i, Fraction(i), word, word.text, word.span) for i, word in enumerate(annotation.words))
        return cls(entries, (), frame_of(annotation), annotation.untranscribed, sources or Sources())

    @cached_property
    def _indices(self) -> dict[int, int]:
        return {entry.id: index for index, entry in enumerate(self.entries)}

    def __contains__(self, word_id: int) -> bool:
        return word_id in self._indices

    def __getitem__(self, word_id: int) -> Entry:
        return self.entries[self.index(word_id)]

    def index(self, word_id: int) -> int:
        """The word's place in `entries`."""
        if word_id not in self:
            raise InputError("That word is no longer in the review.")
        return self._indices[word_id]

    def find(self, word_id: int) -> Entry | None:
        """The entry with this identity, even if it was removed."""
        return self[word_id] if word_id in self else self._removed.get(word_id)

    @cached_property
    def _removed(self) -> dict[int, Entry]:
        return {entry.id: entry for entry in self.removed}

    @property
    def set_aside(self) -> list[Entry]:
        """Edited words that no longer fit the audio or the text. `edits.restore` brings one back."""
        return [entry for entry in self.removed if entry.presence == "set aside"]

    def annotation(self) -> Annotation:
        """The review as it would be exported."""
        words = tuple(entry.word for entry in self.entries)
        return replace(self.frame, words=words, untranscribed=self.untranscribed, utterances=self._utterances())

    def _utterances(self) -> tuple[Utterance, ...]:
        """Those whose words were edited follow them."""
        spoken: defaultdict[int | None, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            spoken[entry.word.utterance].append(entry)
        shortened = {entry.word.utterance for entry in self.removed if entry.presence == "deleted"}
        utterances = list(self.frame.utterances)
        for index, utterance in enumerate(utterances):
            entries = spoken[index]
            # A cue keeps the text that it was given, against which corrections are spliced into its markup.
            if utterance.cue is None and (index in shortened or any(entry.typed for entry in entries)):
                utterance = replace(utterance, text=join_words(entry.word for entry in entries))
            if index in shortened or any(entry.word.span != entry.original_span for entry in entries):
                spans = [entry.word.span for entry in entries if entry.word.span]
                utterance = replace(
                    utterance, start=spans[0][0] if spans else None, end=spans[-1][1] if spans else None
                )
            utterances[index] = utterance
        return tuple(utterances)

    def queue(self) -> list[Entry]:
        """The unreviewed words, worst first. Flagged ones have been looked at, so they wait until last."""
        waiting = (entry for entry in self.entries if not entry.reviewed)
        return sorted(waiting, key=lambda entry: (entry.word.flagged, -entry.priority))

    def search(self, query: str) -> list[Entry]:
        """The first word of each occurrence of a word or phrase."""
        return [self.entries[i] for i in occurrences([fold(entry.word.text) for entry in self.entries], query)]

    def updated(self, entries: Iterable[Entry], **parts: Any) -> "Document":
        """A copy in which these entries and fields replace the old ones."""
        new = {entry.id: entry for entry in entries}
        in_place = all(
            e.presence == "present" and e.id in self and self[e.id].position == e.position for e in new.values()
        )
        if in_place:
            present = list(self.entries)
            for entry in new.values():
                present[self._indices[entry.id]] = entry
            document = replace(self, entries=tuple(present), **parts)
            document.__dict__["_indices"] = self._indices  # the usual edit then costs no pass over the words
            return document
        everything = ({entry.id: entry for entry in self.entries} | self._removed | new).values()
        present = in_order(entry for entry in everything if entry.presence == "present")
        removed = tuple(entry for entry in everything if entry.presence != "present")
        return replace(self, entries=tuple(present), removed=removed, **parts)


def frame_of(annotation: Annotation) -> Annotation:
    return replace(annotation, words=(), untranscribed=(), source=None)


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (float(entry.position), entry.position, entry.id))


def timed_neighbour(entries: Sequence[Entry], index: int, step: int) -> int | None:
    """The index of the same speaker's nearest word with times, before (`step` -1) or after (1) the one at `index`."""
    speaker, others = entries[index].word.speaker, range(index + step, len(entries) if step > 0 else -1, step)
    return next((i for i in others if entries[i].word.speaker == speaker and entries[i].word.span), None)


def fold(text: str) -> str:
    """A word as it is searched for: without case, accents and punctuation, unless it has nothing else."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum()) or text


def occurrences(folded: Sequence[str], query: str) -> list[int]:
    """Where the words of `query` follow one another in `folded`. The last may be unfinished."""
    wanted = [fold(word) for word in query.split()]
    if not wanted:
        return []
    *whole, last = wanted
    n = len(whole)
    return [i - n for i in range(n, len(folded)) if folded[i].startswith(last) and list(folded[i - n : i]) == whole]
