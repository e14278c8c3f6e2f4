"""The path for a transcript. The first search shows what to ask in a second: other readings, and longer skips."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import alignscope as als
from alignscope.errors import InputError
from alignscope.progress import Progress
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import Costs, trellis_options
from alignscope.speech.reading_choice import choose_readings
from alignscope.speech.text.transcript import Transcript

SLACK_WORDS = 3  # by how many words the first search may miss the end of an unspoken passage


@dataclass(frozen=True)
class Search:
    """Pins are on the tokens of `transcript`, in frames of the whole recording."""

    emissions: Emissions
    transcript: Transcript
    frames: tuple[int, int]
    costs: Costs
    topology: str
    pins: "Sequence[als.Pin]"
    windows: np.ndarray  # rows of (first word, stop word, first frame, stop frame), in the frames that are searched

    def options(self, transcript: Transcript) -> dict[str, Any]:
        """For `self.transcript`, or for the same words in other readings."""
        pins = tuple(self._moved(pin, transcript) for pin in self.pins)
        fixed = {"blank": self.emissions.blank, "topology": self.topology, "pins": pins}
        if len(self.windows):
            edges = transcript.word_tokens[self.windows[:, 0], 0], transcript.word_tokens[self.windows[:, 1] - 1, 1]
            fixed["windows"] = np.column_stack([*edges, self.windows[:, 2:]])
        return fixed | trellis_options(transcript, self.costs)

    def run(self, progress: Progress | None = None) -> tuple[Transcript, "als.Alignment"]:
        """The transcript with what was learnt about it, and its best path."""
        first = self._align(self.transcript)
        if progress:
            progress(0.5)
        choices = choose_readings(self.emissions, self.transcript, first, self.frames[0], self.costs)
        passages = _passages(first.group_bounds(self.transcript.word_tokens)[0] < 0)
        if not choices and not len(passages):
            return self.transcript, first
        revised = self.transcript.with_readings(choices).with_passages(passages)
        return revised, self._align(revised)

    def _align(self, transcript: Transcript) -> "als.Alignment":
        return als.align(self.emissions.log_probs[slice(*self.frames)], transcript.tokens, **self.options(transcript))

    def _moved(self, pin: "als.Pin", transcript: Transcript) -> "als.Pin":
        """The pin in the window's frames, on the same place in its word, whose reading may have changed in length."""
        token, *frames = als.Pin(*pin)
        if not 0 <= token < len(self.transcript.tokens):
            raise InputError(f"A pin is on token {token}, but the transcript has {len(self.transcript.tokens)} tokens.")
        word = self.transcript.word_tokens[:, 0].searchsorted(token, side="right") - 1
        (old_start, old_stop), (start, stop) = self.transcript.word_tokens[word], transcript.word_tokens[word]
        from_the_end = token >= old_stop or (token == old_stop - 1 and frames[1] is not None)
        moved = stop + token - old_stop if from_the_end else min(start + token - old_start, stop - 1)
        return als.Pin(int(moved), *(None if frame is None else frame - self.frames[0] for frame in frames))


def _passages(unspoken: np.ndarray) -> np.ndarray:
    """Ranges of words, (n, 2), at and near each run that was left out.

    Leaving out an arbitrary run takes the first search several frames. Where there is no pause it takes them from a
    neighbour, or scatters the run among the neighbours. Offered in one step, the true run wins.
    """
    words = np.flatnonzero(unspoken)
    runs = [
        (run[0], run[-1] + 1)
        for run in np.split(words, np.flatnonzero(np.diff(words) > SLACK_WORDS) + 1)
        if len(run) > 1
    ]
    slack = np.mgrid[-SLACK_WORDS : SLACK_WORDS + 1, -SLACK_WORDS : SLACK_WORDS + 1].reshape(2, -1).T
    ranges = (np.array(runs, np.int64).reshape(-1, 1, 2) + slack).reshape(-1, 2).clip(0, len(unspoken))
    return ranges[ranges[:, 1] - ranges[:, 0] > 1]
