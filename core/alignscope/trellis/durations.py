"""The minimum-duration topology, which is also the model for writing a custom one."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError
from alignscope.trellis import validation
from alignscope.trellis.topology import Topology, Transition


def minimum_duration(frames: ArrayLike) -> Callable[[np.ndarray, int], Topology]:
    """`ctc` in which each token lasts at least `frames` frames: one number, or one per token."""
    least = validation.as_array(frames, "frames")
    if least.dtype.kind == "f" or least.ndim > 1 or (least < 1).any():
        raise InputError(f"A minimum duration is a whole number of frames, 1 or more, not {frames!r}.")

    def build(tokens: np.ndarray, blank: int) -> Topology:
        if least.ndim and len(least) != len(tokens):
            raise InputError(f"There are {len(least)} minimum durations for {len(tokens)} tokens.")
        lengths = np.broadcast_to(least, len(tokens)).astype(np.int64)
        validation.check_limit(int(lengths.sum(dtype=float)), validation.MAX_FRAMES, "frames of minimum duration")
        # Each token has a run of states that must be walked, and then its blank.
        blanks = np.r_[0, np.cumsum(lengths + 1)]
        progress = np.repeat(np.arange(len(tokens) + 1), np.r_[1, lengths + 1])
        firsts, lasts = blanks[:-1] + 1, blanks[1:] - 1
        runs = np.setdiff1d(np.arange(len(progress)), blanks)
        differ = np.flatnonzero(tokens[1:] != tokens[:-1])
        transitions = [
            Transition("stay", blanks, blanks, blank),
            Transition("stay", lasts, lasts, tokens, sounds=True),
            Transition("advance one", lasts, lasts + 1, blank),
            Transition("advance one", runs - 1, runs, tokens[progress[runs] - 1], sounds=True),
            Transition("advance two", lasts[differ], firsts[differ + 1], tokens[differ + 1], sounds=True),
        ]
        return Topology(progress, transitions, np.r_[lasts[-1:], blanks[-1]])

    return build
