"""Other views of an annotation, for export."""

from dataclasses import replace
from typing import TypeVar

from alignscope.annotation.model import Annotation, Interval, Untranscribed, Word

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


def word_by_word(annotation: Annotation) -> Annotation:
    """Each word on a line of its own, and so in a subtitle of its own."""
    words = (replace(word, line=line, separator="\n") for line, word in enumerate(annotation.words))
    return replace(annotation, words=tuple(words))


def token_by_token(annotation: Annotation) -> Annotation:
    """The tokens in place of the words, for formats that have one tier."""
    words = (Word(t.text, t.start, t.end, word.status) for word in annotation.words for t in word.tokens)
    return word_by_word(replace(annotation, words=tuple(words), word_tier="tokens", word_tier_frame=None))
