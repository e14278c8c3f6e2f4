"""The path for a transcript: a survey tells the exact search where text and speech part, and where to cut its work."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

import alignscope as als
from alignscope.errors import InputError
from alignscope.progress import Progress, share
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import Costs, trellis_options
from alignscope.speech.matching.survey import Survey, runs
from alignscope.speech.reading_choice import choose_readings
from alignscope.speech.text.transcript import Transcript

PINNED_CELLS = 20_000_000  # frames times tokens; a smaller search is quick without pins

_PIN_SECONDS = 10  # about this far apart
_FREE_WORDS = 20  # on each side of a caller's pin, which may move its neighbours


class Found(NamedTuple):
    transcript: Transcript  # with what was learnt about it
    options: dict[str, Any]
    alignment: "als.Alignment"


@dataclass(frozen=True)
class Search:
    """Pins are on the tokens of `transcript`. They and the windows are in frames of the whole recording."""

    emissions: Emissions
    transcript: Transcript
    frames: tuple[int, int]
    costs: Costs
    topology: str
    pins: "Sequence[als.Pin]"
    windows: np.ndarray  # rows of (first word, stop word, first frame, stop frame)
    audible: tuple[int, int]  # no word lies outside these frames
    _surveyed: dict[object, Any] = field(default_factory=dict, init=False)

    def options(self, transcript: Transcript, more_pins: "Sequence[als.Pin]" = ()) -> dict[str, Any]:
        """For `self.transcript`, or for the same words in other readings."""
        pins = (*(self._moved(pin, transcript) for pin in self.pins), *more_pins)
        windows = _token_windows(transcript, self.windows, self.frames)
        if self.audible != self.frames:
            whole = [0, len(transcript.tokens), *np.subtract(self.audible, self.frames[0])]
            windows = np.array([*(() if windows is None else windows), whole])
        fixed = {"blank": self.emissions.blank, "topology": self.topology, "pins": pins, "windows": windows}
        return fixed | trellis_options(transcript, self.costs)

    def run(self, progress: Progress | None = None) -> Found:
        """The first path shows which words were said in another reading, and then there is a second."""
        found = self._once(self.transcript, share(progress, 0.0, 0.6))
        if choices := choose_readings(self.emissions, found.transcript, found.alignment, self.frames[0], self.costs):
            found = self._once(self.transcript.with_readings(choices), share(progress, 0.6, 1.0))
        return found

    def _once(self, transcript: Transcript, progress: Progress | None) -> Found:
        pins: list[als.Pin] = []
        if len(transcript) and math.isfinite(sum(astuple(self.costs))):
            held = np.array([self._word_of(als.Pin(*pin).token) for pin in self.pins], np.int64)
            survey = Survey(self.emissions, transcript, self.frames, self.costs, self._allowed(held), self._surveyed)
            spoken, other, anchors = survey.findings(share(progress, 0.0, 0.5))
            spoken[held] = True
            passages = runs(~spoken)
            # Speech in the place of a passage lies before it.
            breaks = np.unique(np.maximum.accumulate(np.arange(len(other)) * np.r_[True, spoken])[other])
            transcript = _told(transcript, passages[np.diff(passages)[:, 0] > 1], breaks)
            if survey.cells(survey.whole) > PINNED_CELLS:
                pins = self._pins_at(anchors, transcript, held)
        if progress:
            progress(0.5)
        options = self.options(transcript, pins)
        return Found(
            transcript, options, als.align(self.emissions.log_probs[slice(*self.frames)], transcript.tokens, **options)
        )

    def _allowed(self, held: np.ndarray) -> np.ndarray:
        """(words, 2): the frames that the windows, and the pins on the words `held`, leave for each word's start."""
        lowest, highest = np.full((2, len(self.transcript) + 1), np.array(self.audible)[:, None])
        for word, pin in zip(held.tolist(), self.pins, strict=True):
            if frames := [frame for frame in als.Pin(*pin)[1:] if frame is not None]:
                lowest[word + 1], highest[word] = (
                    max(lowest[word + 1], max(frames)),
                    min(highest[word], min(frames) + 1),
                )
        allowed = np.column_stack([np.maximum.accumulate(lowest), np.minimum.accumulate(highest[::-1])[::-1]])[:-1]
        for first, stop, start, end in self.windows.tolist():
            allowed[first:stop] = allowed[first:stop].clip(start, end)
        return allowed

    def _pins_at(self, anchors: np.ndarray, transcript: Transcript, held: np.ndarray) -> "list[als.Pin]":
        """Some of the anchors: one every few seconds, and those around each gap, which is what costs."""
        near = np.sort(held).searchsorted(anchors[:, :1] + [-_FREE_WORDS, _FREE_WORDS])
        words, frames = anchors[near[:, 0] == near[:, 1]].T
        gaps = np.sort(np.r_[transcript.passages[:, 0], transcript.breaks]).searchsorted(words, "right")
        periods = (frames * self.emissions.frame_seconds // _PIN_SECONDS).astype(np.int64)
        chosen = (np.diff(periods, prepend=-1) > 0) | (np.diff(gaps, prepend=0) > 0)
        chosen |= np.diff(gaps, append=len(transcript.passages) + len(transcript.breaks)) > 0
        tokens = transcript.word_tokens[words[chosen], 0]
        return [*map(als.Pin, tokens.tolist(), (frames[chosen] - self.frames[0]).tolist())]

    def _word_of(self, token: int) -> int:
        if not 0 <= token < len(self.transcript.tokens):
            raise InputError(f"A pin is on token {token}, but the transcript has {len(self.transcript.tokens)} tokens.")
        return int(self.transcript.word_tokens[:, 0].searchsorted(token, side="right")) - 1

    def _moved(self, pin: "als.Pin", transcript: Transcript) -> "als.Pin":
        """The pin in the window's frames, on the same place in its word, whose reading may have changed in length."""
        token, *frames = als.Pin(*pin)
        word = self._word_of(token)
        (old_start, old_stop), (start, stop) = self.transcript.word_tokens[word], transcript.word_tokens[word]
        from_the_end = token >= old_stop or (token == old_stop - 1 and frames[1] is not None)
        moved = stop + token - old_stop if from_the_end else min(start + token - old_start, stop - 1)
        return als.Pin(int(moved), *(None if frame is None else frame - self.frames[0] for frame in frames))


def _token_windows(transcript: Transcript, windows: np.ndarray, frames: tuple[int, int]) -> np.ndarray | None:
    """The windows on tokens, and one for the tokens between each two: a token without any keeps the search wide."""
    if not len(windows := windows[windows[:, 0] < windows[:, 1]]):
        return None
    edges = transcript.word_tokens[windows[:, 0], 0], transcript.word_tokens[windows[:, 1] - 1, 1]
    rows = np.column_stack([*edges, windows[:, 2:] - frames[0]])
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    starts, stops = np.r_[0, np.maximum.accumulate(rows[:, 1])], np.r_[rows[:, 0], len(transcript.tokens)]
    earlier, later = np.r_[0, rows[:, 2]], np.r_[rows[:, 3], frames[1] - frames[0]]
    between = np.column_stack([starts, stops, np.minimum(earlier, later), np.maximum(earlier, later)])
    return np.r_[rows, between[starts < stops]]


def _told(transcript: Transcript, passages: np.ndarray, breaks: np.ndarray) -> Transcript:
    if np.array_equal(passages, transcript.passages) and np.array_equal(breaks, transcript.breaks):
        return transcript
    return replace(transcript, passages=passages, breaks=breaks)
