"""Timed words. Every time is in seconds from the start of the recording; change a record with `dataclasses.replace`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

Status = Literal["aligned", "estimated", "unspoken", "manual"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True, slots=True)
class Interval:
    """A timed label: a token of a word, or an entry of a tier. A point has `start == end`."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Word:
    """One word of the transcript, as it was written. An unspoken word has no times."""

    text: str
    start: float | None = None
    end: float | None = None
    status: Status = "aligned"
    confidence: float | None = None  # from 0 to 1
    review_priority: float | None = None  # higher means more likely wrong
    raw_start: float | None = None  # the span of the word's frames, before refinement
    raw_end: float | None = None
    start_spread: float | None = None  # the boundary's standard deviation
    end_spread: float | None = None
    tokens: tuple[Interval, ...] = ()
    line: int = 0  # the transcript line, from 0
    separator: str = " "  # what followed the word in the transcript: "" between Chinese characters
    reading: str | None = None  # how it was said, where the spelling does not tell: "twenty fourteen"
    flagged: bool = False
    note: str = ""
    speaker: str | None = None
    utterance: int | None = None  # its index in `Annotation.utterances`
    phones: tuple[Interval, ...] = ()  # they fill the word exactly

    @property
    def span(self) -> tuple[float, float] | None:
        """(start, end), or None if the word has no times."""
        return None if self.start is None or self.end is None else (self.start, self.end)


@dataclass(frozen=True, slots=True)
class Utterance:
    """A turn, a cue or a segment. In a transcript its times are those given, if any; in a result, its words'."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None
    channel: int | None = None  # from 0, where the file says on which one the speaker is
    fit: float | None = None  # how well its text matches the audio
    cue: int | None = None  # its index among the cues of `Annotation.subtitles`


@dataclass(frozen=True, slots=True)
class Subtitles:
    """The file that the words came from, which is written again with their times."""

    format: str
    content: str


@dataclass(frozen=True, slots=True)
class Untranscribed:
    """Speech that the transcript does not cover, with the model's greedy reading of it."""

    start: float
    end: float
    heard: str = ""


@dataclass(frozen=True, slots=True)
class Tier:
    """A tier of someone else's, carried through unchanged."""

    name: str
    intervals: tuple[Interval, ...] = ()
    kind: Literal["interval", "point"] = "interval"
    start: float | None = None  # the tier's own extent, where it differs from the recording's
    end: float | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)  # ELAN's: participant, parent tier and so on


@dataclass(frozen=True, slots=True)
class Slot:
    """Where one speaker's words, or their phones, stood in the file that they were read from."""

    frame: Tier  # that tier with only what no word took: blank intervals, the `sil` between two words
    holds: Literal["words", "phones"] = "words"
    speaker: str | None = None
    index: int = 0  # how many of `Annotation.tiers` came before it


@dataclass(frozen=True, slots=True)
class Annotation:
    """The words of one recording, and whatever else was known about it.

    Each speaker's words are in transcript order. Those of different speakers may overlap.
    """

    duration: float
    words: tuple[Word, ...] = ()
    untranscribed: tuple[Untranscribed, ...] = ()
    tiers: tuple[Tier, ...] = ()  # in file order; a gap between intervals is not listed
    audio: str | None = None  # the recording's path or name
    model: str | None = None
    start: float = 0.0  # a TextGrid's time axis need not begin at 0
    word_tier: str = "words"  # the name under which words with no speaker are written
    slots: tuple[Slot, ...] = ()  # in file order; none if the file was laid out as we would lay it out
    metadata: Mapping[str, str] = field(default_factory=dict)  # an ELAN file's header, the offsets applied
    utterances: tuple[Utterance, ...] = ()
    fit: float | None = None  # how well the whole text matches the audio
    settings: Mapping[str, Any] = field(default_factory=dict)  # those it was aligned with, apart from defaults
    subtitles: Subtitles | None = None
    source: Path | None = field(default=None, compare=False)  # the file this was read from: `write` never replaces it

    @property
    def text(self) -> str:
        """The transcript."""
        return join_words(self.words)

    @property
    def speakers(self) -> tuple[str, ...]:
        """In the order of their first words, or of their first utterances."""
        return tuple(dict.fromkeys(each.speaker for each in self.words or self.utterances if each.speaker))


def by_speaker(words: Iterable[Word]) -> dict[str | None, list[int]]:
    """The indices of each speaker's words."""
    indices: dict[str | None, list[int]] = {}
    for at, word in enumerate(words):
        indices.setdefault(word.speaker or None, []).append(at)
    return indices


def join_words(words: Iterable[Word]) -> str:
    """The words with the separators they had in the transcript."""
    return "".join(word.text + word.separator for word in words).strip()
