"""Our path beside torchaudio's and the oracle's: on the whole recording if they can run on it, or on a window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import alignscope as als
from alignscope.errors import AlignscopeError, InputError, LimitError
from alignscope.trellis import torchaudio_peer

from ..solution import Overlay, Solution
from . import text
from .pooling import Window, runs

TORCHAUDIO_CELLS = 30_000_000
"""Frames × states up to which torchaudio runs unasked. Its time and its memory grow with this product."""
ORACLE_PATHS = 10_000
"""Paths that the oracle lists unasked."""
ORACLE_CELLS = 3000
"""A band of more cells has too many paths to list, and even to count them would hold up the next pan."""
ORACLE_REACH = 200

Pair = tuple["als.Trellis", "als.Alignment"]
"""Our trellis for the problem that the other was given, and the other's path."""


@dataclass(frozen=True)
class Opinion:
    name: str
    verdict: str
    """In words; or why there is none."""
    frames: Window | None = None
    ours: float = 0.0
    theirs: float = 0.0
    overlay: Overlay | None = None
    could_do_more: bool = False
    """Whether it would run, or run on more, if it were allowed the time."""


class _Slow(LimitError):
    """The other could run on this, but takes too long to do so unasked."""


def of_torchaudio(solution: Solution, window: Window, *, at_any_size: bool = False) -> Opinion:
    """torchaudio knows only ctc without skips, so both align that, whatever the settings are."""

    def run(trellis: "als.Trellis") -> Pair:
        scores, tokens, blank = trellis.log_probs, trellis.tokens, solution.recording.emissions.blank
        cells = len(scores) * (2 * len(tokens) + 1)
        if (tokens == als.WILDCARD).any():
            raise LimitError("It has no wildcard for the words that the model cannot spell.")
        if TORCHAUDIO_CELLS < cells <= torchaudio_peer.TORCHAUDIO_CELLS and not at_any_size:
            raise _Slow(f"It would fill a table of {cells:,} cells.")
        theirs = als.torchaudio_align(scores, tokens, blank=blank)
        return als.Trellis(scores, tokens, blank=blank, tie_rule=solution.settings.tie_rule), theirs

    try:
        name = f"torchaudio {als.torchaudio_version()}"
    except AlignscopeError as error:
        return Opinion("torchaudio", str(error))
    return _opinion(name, run, solution, window)


def of_oracle(solution: Solution, window: Window, *, at_any_size: bool = False) -> Opinion:
    def run(trellis: "als.Trellis") -> Pair:
        frames, tokens = len(trellis.log_probs), len(trellis.tokens)
        if (frames - tokens) * max(tokens, 1) > ORACLE_CELLS:
            raise LimitError(f"{text.count(tokens, 'token')} in {frames:,} frames have far too many paths to list.")
        if ORACLE_PATHS < (count := _count_paths(trellis)) <= als.ORACLE_LIMIT and not at_any_size:
            raise _Slow(f"It would list {count:,} paths.")
        paths = als.exhaustive(trellis.log_probs, trellis.tokens, **trellis.options | {"tie_rule": "default"})
        # The oracle has no tie rule: if ours is among its best paths, that is the one to show.
        best = (path for path in paths if path.score >= paths[0].score - 1e-9)
        return trellis, next(
            (path for path in best if np.array_equal(path.positions, trellis.best.positions)), paths[0]
        )

    return _opinion("oracle", run, solution, window)


def window_for_oracle(solution: Solution, centre: int, paths: int = ORACLE_PATHS) -> Window:
    """The widest window around a frame that has no more than so many paths."""
    count = len(solution.log_probs)
    window = (centre, centre + 1)
    for reach in range(1, ORACLE_REACH):
        wider = (max(centre - reach, 0), min(centre + reach + 1, count))
        cut = solution.trellis.cut(wider)[0]
        if wider == window or _count_paths(cut) > paths:
            break
        window = wider
    return window


def _count_paths(trellis: "als.Trellis") -> float:
    try:
        return als.count_paths(trellis.log_probs, trellis.tokens, **trellis.options)
    except LimitError:
        return np.inf


def _opinion(name: str, run: Callable[["als.Trellis"], Pair], solution: Solution, window: Window) -> Opinion:
    frames, first_token, slow = (0, len(solution.log_probs)), 0, False
    try:
        try:
            trellis, theirs = run(solution.trellis)
        except InputError as error:
            slow = isinstance(error, _Slow)
            if window == frames:
                raise
            frames, (cut, first_token) = window, solution.trellis.cut(window)
            trellis, theirs = run(cut)
        ours = trellis.best
    except LimitError as error:
        why = f"Not run. {error} Zoom in, and it runs on the window in view."
        return Opinion(name, why, could_do_more=slow or isinstance(error, _Slow))
    except AlignscopeError as error:
        return Opinion(name, f"Not run. {error}")
    comparison = als.compare(ours, theirs)
    differing = np.zeros(len(ours.positions), bool)
    differing[comparison.frames] = True
    begun = first_token + trellis.topology.progress[theirs.states]
    overlay = Overlay(frames[0], solution.states_of(begun, theirs.positions), runs(differing) + frames[0])
    return Opinion(name, _in_words(comparison), frames, ours.score, theirs.score, overlay, slow)


def _in_words(comparison: "als.Comparison") -> str:
    if comparison.verdict == "identical":
        return "Identical."
    where = f"in {text.count(len(comparison.frames), 'frame')}"
    if comparison.verdict == "equally good":
        return f"Equally good: the same score, by a path that differs {where}."
    side = "Worse" if comparison.gap > 0 else "Better"
    return f"{side} than ours by {abs(comparison.gap):.4g}. The paths differ {where}."
