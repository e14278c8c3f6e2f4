"""Other views of an annotation, for export."""

from dataclasses import replace
from typing import Literal, TypeVar

from alignscope.annotation.model import Annotation, Interval, Untranscribed, Word
from alignscope.annotation.tiers import to_tiers
from alignscope.errors import InputError

Unit = Literal["word", "token"]
_Timed = TypeVar("_Timed", Word, Interval, Untranscribed)


def clipped(annotation: Annotation) -> Annotation:
    """The annotation with our own times inside the recording: a model's last frame can end after the audio does."""
    first, last = annotation.start, annotation.duration

    def clip(item: _Timed) -> _Timed:
        if item.start is None or item.end is None:
            return item
        span = float(min(max(item.start, first), last)), float(min(max(item.end, first), last))
        if span == (item.start, item.end) and type(item.start) is type(item.end) is float:
            return item
        return replace(item, start=span[0], end=span[1])

    def clip_word(word: Word) -> Word:
        tokens = tuple(map(clip, word.tokens))
        unchanged = all(new is old for new, old in zip(tokens, word.tokens, strict=True))
        return clip(word if unchanged else replace(word, tokens=tokens))

    return replace(
        annotation,
        duration=float(last),
        words=tuple(map(clip_word, annotation.words)),
        untranscribed=tuple(map(clip, annotation.untranscribed)),
    )


def in_units(annotation: Annotation, unit: Unit | None) -> Annotation:
    """Each word, or in place of the words each token, on a line of its own and so in a subtitle of its own."""
    if unit is None:
        return annotation
    words = annotation.words
    if unit == "token":
        words = tuple(Word(t.text, t.start, t.end, word.status) for word in words for t in word.tokens)
        if annotation.words and not words:
            raise InputError("These words have no timed tokens.")
        annotation = replace(annotation, word_tier="tokens", word_tier_frame=None)
    return replace(annotation, words=tuple(replace(w, line=line, separator="\n") for line, w in enumerate(words)))


def shifted(annotation: Annotation, seconds: float, duration: float) -> Annotation:
    """The words of a stretch, on the clock of the whole recording, which lasts `duration`."""

    def later(item: _Timed, *more: str) -> _Timed:
        times = {name: getattr(item, name) for name in ("start", "end", *more)}
        return replace(item, **{name: round(time + seconds, 6) for name, time in times.items() if time is not None})

    words = (replace(later(w, "raw_start", "raw_end"), tokens=tuple(map(later, w.tokens))) for w in annotation.words)
    untranscribed = tuple(map(later, annotation.untranscribed))
    return replace(annotation, duration=duration, words=tuple(words), untranscribed=untranscribed)


def with_tiers_of(annotation: Annotation, source: Annotation) -> Annotation:
    """New words, above the tiers of the file that their text came from. Its own tier of that name gives way."""
    tiers = source.tiers if source.word_tier == annotation.word_tier else tuple(to_tiers(source))
    return replace(annotation, tiers=tiers, metadata={**source.metadata, **annotation.metadata})
