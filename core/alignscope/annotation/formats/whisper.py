"""The JSON of Whisper and its kin: WhisperX, whisper-timestamped, whisper.cpp, Transformers and the OpenAI API.

Segments become utterances. If any word is timed, all become words: one that the recogniser could not time, as
WhisperX cannot time numerals, is `estimated` in the gap between its neighbours.
"""

from bisect import bisect_right
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec

from alignscope.annotation.model import Annotation, Utterance, Word, join_words
from alignscope.annotation.spacing import with_separators
from alignscope.annotation.tiers import check_span
from alignscope.errors import InputError

_SEGMENT_LISTS = ("segments", "chunks", "transcription")
_PAUSE = 1.0  # seconds; where a file has words and no segments, a longer one ends an utterance


class _Piece(msgspec.Struct):
    """A segment or a word, under any of its programs' names."""

    text: str | None = None
    word: str | None = None
    start: float | None = None
    end: float | None = None
    timestamp: tuple[float | None, float | None] | None = None
    offsets: dict[str, float] | None = None  # milliseconds
    speaker: str | int | None = None
    probability: float | None = None
    score: float | None = None
    confidence: float | None = None
    words: "list[_Piece] | None" = None

    def __post_init__(self) -> None:
        if self.timestamp:
            self.start, self.end = self.timestamp
        elif self.offsets and self.offsets.keys() >= {"from", "to"}:
            self.start, self.end = self.offsets["from"] / 1000, self.offsets["to"] / 1000
        if self.start is not None and self.end is not None:
            self.end = max(self.end, self.start)  # recognisers do write such times, and they are only hints

    @property
    def label(self) -> str:
        return (self.word or self.text or "").strip()

    @property
    def who(self) -> str | None:
        return None if self.speaker is None else str(self.speaker) or None


class _Document(msgspec.Struct):
    segments: list[_Piece] | None = None
    chunks: list[_Piece] | None = None
    transcription: list[_Piece] | None = None
    word_segments: list[_Piece] | None = None
    words: list[_Piece] | None = None
    text: str | None = None
    duration: float | None = None


def wrote(document: Any) -> bool:
    """Whether a recogniser wrote this, and not we."""
    if isinstance(document, list):  # the segments, or the words, saved by themselves
        return bool(document) and all(isinstance(each, dict) and "start" in each for each in document[:1])
    if not isinstance(document, dict) or document.get("format") == "alignscope":
        return False
    if any(isinstance(document.get(name), list) for name in (*_SEGMENT_LISTS, "word_segments")):
        return True
    if isinstance(words := document.get("words"), list):
        return any(isinstance(word, dict) and "word" in word and "text" not in word for word in words)
    return isinstance(document.get("text"), str) and "audio_filepath" not in document


def from_dict(document: Any) -> Annotation:
    if isinstance(document, list):
        document = {"words" if "word" in document[0] else "segments": document}
    try:
        found = msgspec.convert(document, _Document, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"This is not as Whisper writes it: {error}.") from error
    segments = found.segments or found.chunks or found.transcription or []
    loose = [word for word in found.word_segments or found.words or [] if word.label]
    if not segments:
        segments = _grouped(loose) or [_Piece(found.text)]
    elif loose and not any(segment.words for segment in segments):
        _share_out(loose, segments)
    segments = [segment for segment in segments if segment.label or any(word.label for word in segment.words or ())]

    timed = any(word.start is not None for segment in segments for word in segment.words or ())
    utterances, words = [], list[Word]()
    for number, segment in enumerate(segments):
        own = _words(segment, number, words[-1].end if words else 0.0) if timed else ()
        untimed = " ".join(word.label for word in segment.words or ())
        start = own[0].start if own and segment.start is None else segment.start
        end = own[-1].end if own and segment.end is None else segment.end
        speaker = segment.who or next((word.speaker for word in own if word.speaker), None)
        utterances.append(Utterance(segment.label or join_words(own) or untimed, start, end, speaker))
        words += (replace(word, speaker=word.speaker or speaker) for word in own)
    spans = [(each.start, each.end) for each in utterances] + [(word.start, word.end) for word in words]
    times = [time for span in spans for time in span if time is not None]
    for time in (*times, found.duration or 0.0):
        check_span(time, time, "A segment")
    duration = max([found.duration or 0.0, *times])
    return Annotation(duration, with_separators(words), start=min([0.0, *times]), utterances=tuple(utterances))


def _grouped(words: list[_Piece]) -> list[_Piece]:
    """Segments for a file that has none: each ends with a sentence, a pause or a change of speaker."""
    groups: list[list[_Piece]] = []
    for word in words:
        last = groups[-1][-1] if groups else None
        paused = last and last.end is not None and word.start is not None and word.start - last.end > _PAUSE
        if not last or paused or last.label[-1] in ".?!。？！" or (word.who and last.who and word.who != last.who):
            groups.append([])
        groups[-1].append(word)
    return [_Piece(words=group) for group in groups]


def _share_out(words: list[_Piece], segments: list[_Piece]) -> None:
    """Give each word to the segment that its middle lies in or after."""
    starts = [segment.start or 0.0 for segment in segments]
    at = 0
    shares: list[list[_Piece]] = [[] for _ in segments]
    for word in words:
        if word.start is not None:
            at = max(at, bisect_right(starts, (word.start + (word.end or word.start)) / 2) - 1)
        shares[at].append(word)
    for segment, share in zip(segments, shares, strict=True):
        segment.words = share


def _words(segment: _Piece, number: int, reached: float | None) -> tuple[Word, ...]:
    pieces = [word for word in segment.words or () if word.label] or [_Piece(each) for each in segment.label.split()]
    runs = [list(run) for _, run in groupby(pieces, lambda word: word.start is None or word.end is None)]
    words: list[Word] = []
    for at, run in enumerate(runs):
        low = (words[-1].end if words else reached if segment.start is None else segment.start) or 0.0
        high = max(low, (runs[at + 1][0].start if at + 1 < len(runs) else segment.end) or low)
        for step, piece in enumerate(run):
            if piece.start is None or piece.end is None:
                start, end = (round(low + (high - low) * edge / len(run), 3) for edge in (step, step + 1))
                word = Word(piece.label, start, end, "estimated")
            else:
                scores = (piece.probability, piece.score, piece.confidence)
                word = Word(piece.label, piece.start, piece.end, confidence=next(filter(None, scores), None))
            words.append(replace(word, line=number, speaker=piece.who, utterance=number))
    return with_separators(words)
