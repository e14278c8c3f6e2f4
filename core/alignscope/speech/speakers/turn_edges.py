"""Where a turn rises from a pause or fades into one, times that a person set closely are better than our estimate."""

from dataclasses import replace
from statistics import median

from alignscope.annotation.model import Annotation
from alignscope.annotation.transforms import retimed

CLOSE = 0.1
"""Seconds by which a file's edges may differ from ours, as a median, and by which an edge of ours gives way."""


def within_turns(annotation: Annotation, frame_seconds: float) -> Annotation:
    """The words, drawn inside their utterances' given times if those are close. No letter that was heard is cut off."""
    given = {
        at: (each.start, each.end)
        for at, each in enumerate(annotation.utterances)
        if each.start is not None and each.end is not None
    }
    if not given:
        return annotation
    spans = {at: word.span for at, word in enumerate(annotation.words) if word.span}
    words = list(annotation.words)
    firsts = {words[at].utterance: at for at in reversed(spans)}
    lasts = {words[at].utterance: at for at in spans}
    edges = [
        (outermost[turn], side, times[side])
        for turn, times in given.items()
        if turn in firsts
        for side, outermost in enumerate((firsts, lasts))
    ]
    if not edges or median(abs(spans[at][side] - time) for at, side, time in edges) > CLOSE:
        return annotation
    joins = {start for start, _ in spans.values()} & {end for _, end in spans.values()}
    for at, side, time in edges:
        word, outward = words[at], 1 if side else -1
        spike, span = (word.raw_start, word.raw_end)[side], list(word.span or ())
        if spike is not None and span[side] not in joins and 0 < (span[side] - time) * outward <= CLOSE:
            span[side] = time
            if (spike - time) * outward < frame_seconds < span[1] - span[0]:
                words[at] = retimed(word, *span)
    return replace(annotation, words=tuple(words))
