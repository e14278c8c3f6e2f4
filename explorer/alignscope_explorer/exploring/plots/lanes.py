"""What the lanes between the two heatmaps show of one viewport. Every time is in seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from alignscope.annotation import Annotation
from alignscope.speech.fit import POOR
from alignscope_explorer.exploring.mismatch import GOOD, Mismatch, heard_words, mismatch_of
from alignscope_explorer.exploring.plots.plotting import PIXELS
from alignscope_explorer.state.pooling import Frames, thin, visible_runs
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.ui import text, theme

MAX_BOXES = 300
MAX_BARS = 160
MAX_PHONES = 130
SPEAKER_COLOURS = (theme.BLUE, theme.PURPLE, theme.GREEN, theme.ORANGE, theme.SKY)
SPEAKER_LANES = 4
"""More speakers than this take turns in the lanes."""


@dataclass(frozen=True)
class Boxes:
    spans: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    texts: Sequence[str] = ()
    colours: Sequence[str] = ()
    about: Sequence[str] = ()
    """What hovering adds to the text."""
    hint: str = ""
    """Written across the lane, if it has to leave things out."""


@dataclass(frozen=True)
class Bars:
    spans: np.ndarray
    fits: list[float]
    texts: list[str]
    heard: list[str]

    @property
    def colours(self) -> list[str]:
        return [theme.VERMILION if fit < POOR else theme.ORANGE if fit < GOOD else theme.GREY for fit in self.fits]


@dataclass(frozen=True)
class Lanes:
    """Those that need not follow a drag."""

    bars: Bars
    poor: np.ndarray
    """(n, 2): the frames of the stretches in view."""
    heard: Boxes
    phones: Boxes | None
    speakers: dict[str, Boxes]


def word_boxes(solution: Solution, frames: Frames, selected: int | None, other: Any = None) -> Boxes:
    """Beside an `other` alignment the words have their final times, as its own do, and not just their frames."""
    recording, moved = solution.recording, solution.moved_words
    step = recording.frame_seconds
    spans = np.where(solution.word_starts < 0, np.nan, [solution.word_starts, solution.word_ends]).T * step
    if other is not None and other.solution is solution:
        spans, moved = other.our_spans, other.our_moved
    own = [index for kind, index in solution.settings.own_costs if kind == "word"]
    colours = np.where(moved, theme.MOVED, theme.GREY)
    colours[own], colours[[] if selected is None else [selected]] = theme.SKIP, theme.SELECTED
    return _boxes(spans, recording.words, colours, frames, step)


def other_boxes(other: Any, frames: Frames, step: float) -> Boxes:
    return _boxes(other.spans, other.texts, np.where(other.moved, theme.MOVED, theme.GREY), frames, step)


def dropped_words(solution: Solution, frames: Frames) -> tuple[np.ndarray, list[str]]:
    """When the path passes them, and their texts. Those that would share a mark are named by the first, and counted."""
    at = solution.word_frames[solution.dropped_words]
    firsts = thin(at, np.zeros_like(at), frames, (0, 1), (PIXELS // 10, 1))
    counts = np.diff(firsts, append=np.searchsorted(at, frames[1])).tolist()
    words = (solution.recording.words[word] for word in solution.dropped_words[firsts])
    texts = [word if count == 1 else f"{word} +{count - 1:,}" for word, count in zip(words, counts, strict=True)]
    return (at[firsts] + 0.5) * solution.recording.frame_seconds, texts


def lanes_of(solution: Solution, frames: Frames, origin: float) -> Lanes:
    """`origin` is the time in the audio file at which frame 0 lies."""
    mismatch, recording = mismatch_of(solution), solution.recording
    step = recording.frame_seconds
    spans, texts = heard_words(recording.emissions, frames, MAX_BOXES)
    colours = [theme.GREY if mismatch.reads_as_heard(span) else theme.VERMILION for span in spans]
    hint = "" if texts or not len(recording.emissions.heard_tokens(*frames)) else "Hover over the fit, or zoom in"
    poor = np.array(sorted(stretch.frames for stretch in mismatch.stretches), int).reshape(-1, 2)
    if recording not in _results:
        _results[recording] = _Result(recording.result.annotation if recording.result else Annotation(0), origin)
    return Lanes(
        _bars(mismatch, frames, step),
        visible_runs(poor, frames, PIXELS // 4),
        Boxes(spans * step, texts, colours, ["as the model heard it"] * len(texts), hint),
        _results[recording].phones(solution, frames),
        _results[recording].speakers(frames, step),
    )


def _bars(mismatch: Mismatch, frames: Frames, step: float) -> Bars:
    """One for each word, or for each 2, 4, 8, … words, counted from the first so that a pan does not change them."""
    spans = mismatch.spans
    first, stop = int(np.searchsorted(spans[:, 1], frames[0], "right")), int(np.searchsorted(spans[:, 0], frames[1]))
    size = 1 << (max(stop - first - 1, 0) // MAX_BARS).bit_length()
    groups = [(word, min(word + size, len(spans))) for word in range(first - first % size, stop, size)]
    rows = [
        ((spans[words[0], 0], spans[words[1] - 1, 1]), fit, mismatch.text(words))
        for words in groups
        if (fit := mismatch.fit.of(*words)) is not None
    ]
    rows += [((start, end), 0.0, "nothing") for start, end in visible_runs(mismatch.untranscribed, frames, PIXELS // 4)]
    return Bars(
        np.array([row[0] for row in rows]).reshape(-1, 2) * step,
        [row[1] for row in rows],
        [row[2] for row in rows],
        [mismatch.heard(row[0]) or "nothing" for row in rows],
    )


class _Result:
    """The pipeline's phones and speakers, indexed by time."""

    def __init__(self, annotation: Annotation, origin: float) -> None:
        self._origin = origin
        self._words = [word for word in annotation.words if word.phones]
        self._spans = self._times([word.span for word in self._words])
        self._raw = self._times([(word.raw_start, word.raw_end) for word in self._words])
        turns = [each for each in annotation.utterances if each.speaker and each.start is not None]
        names = list(dict.fromkeys(each.speaker or "" for each in turns))
        self._lanes = {}
        for lane in range(min(len(names), SPEAKER_LANES)):
            sharing = names[lane::SPEAKER_LANES]
            own = [each for each in turns if each.speaker in sharing]
            colours = np.array(
                [SPEAKER_COLOURS[names.index(each.speaker or "") % len(SPEAKER_COLOURS)] for each in own]
            )
            spans = self._times([(each.start, each.end) for each in own])
            self._lanes[", ".join(sharing)] = spans, [each.speaker or "" for each in own], colours

    def speakers(self, frames: Frames, step: float) -> dict[str, Boxes]:
        return {name: _boxes(*turns, frames, step, hint="") for name, turns in self._lanes.items()}

    def phones(self, solution: Solution, frames: Frames) -> Boxes | None:
        """They were found for the path that the recording opened with, so a word that has moved since has none."""
        if not self._words:
            return None
        step = solution.recording.frame_seconds
        shown = _in_view(self._spans, frames, step)
        if len(shown) > MAX_PHONES or sum(len(self._words[word].phones) for word in shown) > MAX_PHONES:
            return Boxes(hint="Zoom in to see the phones")
        present = set(zip(solution.word_starts.tolist(), solution.word_ends.tolist(), strict=True))
        unmoved = (word for word in shown if tuple(np.rint(self._raw[word] / step).tolist()) in present)
        phones = [phone for word in unmoved for phone in self._words[word].phones]
        spans = self._times([(phone.start, phone.end) for phone in phones])
        return _boxes(spans, [phone.text for phone in phones], np.full(len(phones), theme.BLUE), frames, step)

    def _times(self, spans: Sequence[Any]) -> np.ndarray:
        return np.array(spans, float).reshape(-1, 2) - self._origin


_results: WeakKeyDictionary[OpenRecording, _Result] = WeakKeyDictionary()


def _in_view(spans: np.ndarray, frames: Frames, step: float) -> np.ndarray:
    return np.flatnonzero((spans[:, 1] > frames[0] * step) & (spans[:, 0] < frames[1] * step))


def _boxes(
    spans: np.ndarray,
    texts: Sequence[str],
    colours: np.ndarray,
    frames: Frames,
    step: float,
    hint: str = "Zoom in to see the words",
) -> Boxes:
    """Those in view. Too many to tell apart become a band."""
    shown = _in_view(spans, frames, step)
    if len(shown) > MAX_BOXES:
        band = visible_runs(np.sort(spans[shown], axis=0) / step, frames, PIXELS // 2) * step
        return Boxes(band, [""] * len(band), [theme.GREY] * len(band), ["Zoom in"] * len(band), hint)
    about = [f"{text.clock(start)} to {text.clock(end)}" for start, end in spans[shown].tolist()]
    return Boxes(spans[shown], [texts[at] for at in shown], colours[shown].tolist(), about)
