"""One recording under review, as an immutable value: its words, each with an identity that outlives every edit."""

import unicodedata
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice
from typing import Any, Literal

from alignscope.annotation.model import Annotation, Interval, Untranscribed, Utterance, Word, join_words
from alignscope.annotation.review.sources import Sources
from alignscope.annotation.transforms import shifted_word
from alignscope.errors import InputError
from alignscope.lazy import lazy

Edge = Literal["start", "end"]
Span = tuple[float, float]

DOUBTFUL = 0.5
"""The review priority from which an unreviewed word counts as doubtful."""

NO_HAND_PHONES: dict[str, Any] = {"phone_edges_by": (), "phones_by": None, "original_phones": ()}
NO_HAND_TIMES: dict[str, Any] = {"accepted_by": None, "start_by": None, "end_by": None, "phone_edges_by": ()}

_SAMPLED_WORDS = 200
_FEW_CHANGES = 100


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
    text_by: str | None = None  # who inserted or respelt it
    spoken_by: str | None = None
    deleted_by: str | None = None
    phone_edges_by: tuple[tuple[int, str], ...] = ()  # each phone whose start was placed by hand, and who placed it
    phones_by: str | None = None  # who chose or typed the phones' labels
    original_phones: tuple[Interval, ...] = ()  # as they were before either
    speaker_by: str | None = None  # who gave it to its speaker
    original_speaker: str | None = None  # and whose it was before
    original_position: Fraction | None = None  # its place in the transcript, if that took it elsewhere in the order
    drift: float = 0.0  # seconds by which its speech has moved through changes of the audio
    # Of an entry that is set aside:
    successors: tuple[int, ...] = ()  # the words that took its place
    stale: bool = False  # its times are those of other audio

    @property
    def authors(self) -> tuple[str, ...]:
        """Everyone whose edit or acceptance it bears."""
        names = self.accepted_by, self.start_by, self.end_by, self.text_by, self.spoken_by, self.speaker_by
        return tuple(dict.fromkeys(filter(None, (*names, self.phones_by, *(by for _, by in self.phone_edges_by)))))

    @property
    def phone_pins(self) -> dict[int, float]:
        """The start of each phone that was placed by hand."""
        return {index: self.word.phones[index].start for index, _ in self.phone_edges_by}

    @property
    def phones_by_hand(self) -> bool:
        return bool(self.phones_by or self.phone_edges_by)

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
        return bool(self.spoken or self.typed or self.start_by or self.end_by or self.phones_by)

    @property
    def timed_by_hand(self) -> bool:
        return self.reviewed or bool(self.start_by or self.end_by)

    @property
    def edited(self) -> bool:
        """Whether it bears anything that a person did."""
        return self.reviewed or self.vouched_for or bool(self.speaker_by or self.word.flagged or self.word.note)

    @property
    def priority(self) -> float:
        return self.word.review_priority or 0.0

    @property
    def doubtful(self) -> bool:
        return not self.reviewed and self.priority >= DOUBTFUL

    def shifted(self, seconds: float) -> "Entry":
        """As it is in audio in which its speech comes so much later."""
        if not seconds:
            return self
        span, phones = self.original_span, Word("", phones=self.original_phones)
        return replace(
            self,
            word=shifted_word(self.word, seconds),
            original_span=span and (round(span[0] + seconds, 6), round(span[1] + seconds, 6)),
            original_phones=shifted_word(phones, seconds).phones,
            drift=round(self.drift + seconds, 6),
        )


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

    @lazy
    def speakers(self) -> tuple[str | None, ...]:
        """In the order of their first words. None stands for words that are nobody's."""
        return tuple(dict.fromkeys(entry.word.speaker for entry in self.entries))

    @lazy
    def phone_sample(self) -> tuple[str, ...]:
        """The labels of some of its phones, which tell the alphabet. Empty if no word has phones."""
        words = islice((entry.word for entry in self.entries if entry.word.phones), _SAMPLED_WORDS)
        return tuple(phone.text for word in words for phone in word.phones)

    @lazy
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

    @lazy
    def _removed(self) -> dict[int, Entry]:
        return {entry.id: entry for entry in self.removed}

    @property
    def set_aside(self) -> list[Entry]:
        """Edited words that no longer fit the audio or the text. `edits.restore` brings one back."""
        return [entry for entry in self.removed if entry.presence == "set aside"]

    def annotation(self) -> Annotation:
        """The review as it would be exported."""
        words, utterances = [entry.word for entry in self.entries], list[Utterance]()
        shortened = {entry.word.utterance for entry in self.removed if entry.presence == "deleted"}
        spoken: defaultdict[int | None, list[int]] = defaultdict(list)
        for at, word in enumerate(words):
            spoken[word.utterance].append(at)
        for index, utterance in enumerate(self.frame.utterances):
            # Words that were given away make an utterance of their own. A cue stays one cue.
            turns: defaultdict[str | None, list[int]] = defaultdict(list)
            for at in spoken[index]:
                turns[words[at].speaker if utterance.cue is None else None].append(at)
            for turn in turns.values() or [[]]:
                for at in turn if len(utterances) != index else ():
                    words[at] = replace(words[at], utterance=len(utterances))
                entries = [self.entries[at] for at in turn]
                utterances.append(_following(utterance, entries, shortened=index in shortened or len(turns) > 1))
        return replace(self.frame, words=tuple(words), untranscribed=self.untranscribed, utterances=tuple(utterances))

    def utterance_of(self, word_id: int) -> list[Entry]:
        """The same speaker's words in this one's utterance, or else on its line."""

        def key(word: Word) -> tuple[str | None, int | None, int | None]:
            return word.speaker, word.utterance, word.line if word.utterance is None else None

        wanted = key(self[word_id].word)
        return [entry for entry in self.entries if key(entry.word) == wanted]

    def crosses(self, first: Entry, second: Entry) -> bool:
        """Whether a word ends after a later one starts. Overlaps that an imported file came with do not count."""

        def cross(span: Span | None, later: Span | None) -> bool:
            return span is not None and later is not None and span[1] > later[0]

        came_so = self.sources.imported and cross(first.original_span, second.original_span)
        return cross(first.word.span, second.word.span) and not came_so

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
        arriving = [entry for entry in new.values() if entry.presence == "present"]
        if len(new) > _FEW_CHANGES:
            present = in_order([*(entry for entry in self.entries if entry.id not in new), *arriving])
        else:
            present = list(self.entries)
            for index in sorted((self._indices[i] for i in new if i in self), reverse=True):
                del present[index]
            for entry in arriving:
                insort(present, entry, key=_order)
        removed = tuple(entry for entry in (self._removed | new).values() if entry.presence != "present")
        return replace(self, entries=tuple(present), removed=removed, **parts)


def _following(utterance: Utterance, entries: Sequence[Entry], *, shortened: bool) -> Utterance:
    """An utterance follows the edits of its words."""
    # A cue keeps the text that it was given, against which corrections are spliced into its markup.
    if utterance.cue is None and (shortened or any(entry.typed for entry in entries)):
        utterance = replace(utterance, text=join_words(entry.word for entry in entries))
    if shortened or any(entry.word.span != entry.original_span for entry in entries):
        spans = [entry.word.span for entry in entries if entry.word.span]
        starts, ends = zip(*spans, strict=True) if spans else ((), ())
        utterance = replace(utterance, start=min(starts, default=None), end=max(ends, default=None))
    speakers = {entry.word.speaker for entry in entries}
    if len(speakers) == 1 and any(entry.speaker_by for entry in entries) and utterance.speaker not in speakers:
        utterance = replace(utterance, speaker=speakers.pop(), channel=None)
    return utterance


def frame_of(annotation: Annotation) -> Annotation:
    return replace(annotation, words=(), untranscribed=(), source=None)


def in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=_order)


def index_among(entries: Sequence[Entry], entry: Entry) -> int:
    """Where an entry stands, or would stand, among entries that are in order."""
    return bisect_left(entries, _order(entry), key=_order)


def _order(entry: Entry) -> tuple[float, Fraction, int]:
    return float(entry.position), entry.position, entry.id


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
