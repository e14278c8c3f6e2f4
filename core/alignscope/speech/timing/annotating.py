"""From a path through the trellis to timed words."""

from typing import TYPE_CHECKING

import numpy as np

from alignscope.annotation.model import Annotation, Interval, Untranscribed, Word
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.timing.boundaries import Boundaries, refine
from alignscope.speech.timing.confidence import assess
from alignscope.speech.timing.segments import UNTRANSCRIBED, Segments, find_segments

if TYPE_CHECKING:
    from alignscope import Alignment


def annotate(
    emissions: Emissions, transcript: Transcript, alignment: "Alignment", first_frame: int, limits: tuple[float, float]
) -> Annotation:
    """`alignment` begins at `first_frame`, and every time lies within `limits`."""
    segments = find_segments(emissions, transcript, alignment, first_frame)
    boundaries = refine(emissions, segments, limits)
    doubts = assess(emissions, transcript, alignment, first_frame, segments, boundaries)
    raw = np.column_stack([segments.starts, segments.ends]) * emissions.frame_seconds
    times = _tidy(np.column_stack([boundaries.starts, boundaries.ends, raw]).clip(None, emissions.duration), limits)
    by_word = dict(zip(segments.words.tolist(), times, strict=True))
    tokens = _timed_tokens(emissions, transcript, _token_frames(alignment) + first_frame, segments, boundaries, limits)

    words = []
    rows = zip(transcript.written, transcript.estimated.tolist(), np.round(doubts, 5).T.tolist(), strict=True)
    for index, ((text, separator, line), estimated, (confidence, priority, start_spread, end_spread)) in enumerate(
        rows
    ):
        if index not in by_word:
            words.append(Word(text, None, None, "unspoken", confidence, priority, line=line, separator=separator))
            continue
        start, end, raw_start, raw_end = by_word[index]
        words.append(
            Word(
                text=text,
                start=start,
                end=end,
                status="estimated" if estimated else "aligned",
                confidence=confidence,
                review_priority=priority,
                raw_start=raw_start,
                raw_end=raw_end,
                start_spread=start_spread,
                end_spread=end_spread,
                tokens=tokens.get(index, ()),
                line=line,
                separator=separator,
                reading=transcript.readings[index][0].text,
            )
        )
    untranscribed = tuple(
        Untranscribed(times[at][0], times[at][1], emissions.heard(segments.starts[at], segments.ends[at]))
        for at in np.flatnonzero(segments.words == UNTRANSCRIBED)
    )
    return Annotation(emissions.duration, tuple(words), untranscribed, model=emissions.model)


def _token_frames(alignment: "Alignment") -> np.ndarray:
    """Each token's first frame. A skipped one stands where the one before it ends."""
    return np.where(alignment.starts < 0, np.maximum.accumulate(alignment.ends), alignment.starts)


def _timed_tokens(
    emissions: Emissions,
    transcript: Transcript,
    token_frames: np.ndarray,
    segments: Segments,
    boundaries: Boundaries,
    limits: tuple[float, float],
) -> dict[int, tuple[Interval, ...]]:
    """Each spelled word's tokens, which fill it. They keep the spacing of their spikes, and the last gets the rest."""
    spelled = np.flatnonzero(segments.words != UNTRANSCRIBED)
    spelled = spelled[~transcript.estimated[segments.words[spelled]]]
    first, stop = transcript.word_tokens[segments.words[spelled]].T
    edges = np.r_[0, np.cumsum(stop - first)]
    owner = np.repeat(spelled, stop - first)
    indices = np.arange(edges[-1]) + np.repeat(first - edges[:-1], stop - first)

    word_start, length = boundaries.starts[owner], (boundaries.ends - boundaries.starts)[owner]
    spike_length = (segments.ends - segments.starts)[owner] * emissions.frame_seconds
    offset = (token_frames[indices] - segments.starts[owner]).clip(0) * emissions.frame_seconds
    starts = word_start + offset * np.minimum(1, length / spike_length)
    ends = np.roll(starts, -1)
    ends[edges[1:] - 1] = boundaries.ends[spelled]
    labels = [
        piece.strip() or label for piece, label in zip(emissions.speller.pieces, emissions.vocabulary, strict=True)
    ]
    texts = [labels[column] for column in transcript.tokens[indices].tolist()]
    intervals = tuple(map(Interval, texts, _tidy(starts, limits), _tidy(ends, limits)))
    spans = zip(segments.words[spelled].tolist(), edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    return {word: intervals[start:stop] for word, start, stop in spans}


def _tidy(seconds: np.ndarray, limits: tuple[float, float]) -> list:
    """To a tenth of a millisecond, so that files are free of rounding noise. The limits stay exact."""
    return np.where(np.isin(seconds, limits), seconds, seconds.round(4).clip(*limits)).tolist()
