"""The path in view under new settings, in a few milliseconds however long the recording is.

Every path passes through a pin's cell, so the frames between two pins can be searched alone, and exactly. Where the
pins are too far apart for that, two cells of the last path stand in for them, and the result is provisional.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

import alignscope as als
from alignscope.errors import AlignscopeError
from alignscope.trellis.analysis.breakpoints import cut_options
from alignscope.trellis.options import Task, make_task, pinned_frames
from alignscope_explorer.state.options import SearchOptions
from alignscope_explorer.state.pooling import Frames
from alignscope_explorer.state.solution import Fresh, Solution, rounded

BUDGET = 8_000_000
"""Frames times tokens: what a preview may search."""
_FRAME_COST = 100  # in tokens: what a frame costs however few tokens there are
_MARGIN = 250  # frames beyond the view, so that the ends that are held lie out of sight


def is_small(solution: Solution) -> bool:
    """Whether a preview could be the whole."""
    return bool(_cost(len(solution.log_probs), len(solution.recording.tokens)) <= BUDGET)


def preview(last: Solution, settings: SearchOptions, view: Frames, focus: int, before: Solution | None) -> Solution:
    """`last` with as much of `view` renewed as the budget allows, from the frame `focus` outwards."""
    alignment, fresh = replace(last.alignment, score=math.nan), Fresh((focus, focus), False, 0.0)
    with suppress(AlignscopeError):  # only the search of the whole can tell whether the held ends are to blame
        alignment, fresh = _renewed(last, settings, view, focus)
    return Solution(last.recording, settings, last.log_probs, last.trellis, before, alignment, fresh)


def _renewed(last: Solution, settings: SearchOptions, view: Frames, focus: int) -> tuple["als.Alignment", Fresh]:
    recording, old = last.recording, last.alignment
    options = recording.align_options(settings)
    task = make_task(recording.log_probs, recording.tokens, **options)
    ends, exact = _ends(_pinned_cells(task, old), view, focus), True
    if ends is None:
        ends, exact = _ends(_onsets(old), (view[0] - _MARGIN, view[1] + _MARGIN), focus, joined=True), False
    if ends is None:
        raise als.LimitError("No part of the view is small enough.")

    (first, first_token), (final, final_token) = ends.tolist()
    frames = max(first, 0), min(final + 1, len(old.states))
    tokens = max(first_token, 0), min(final_token + 1, old.n_tokens)
    cut = cut_options(task, options, frames, *tokens)  # type: ignore[arg-type]
    if not exact:
        held = [als.Pin(token - tokens[0], frame - frames[0]) for frame, token in ends.tolist()]
        cut["pins"] = [*cut["pins"], *held[first < 0 : 1 + (final < len(old.states))]]
    scores = rounded(task.log_probs[slice(*frames)], settings.rounding)
    part = als.Trellis(scores, task.tokens[slice(*tokens)], **cut)
    return _spliced(last, part, frames[0], tokens[0]), Fresh(frames, exact, part.best.score)


def _pinned_cells(task: Task, old: "als.Alignment") -> np.ndarray:
    """The new path can join the old one only at the pins that the old one obeys too."""
    frames, tokens = pinned_frames(task.pins)
    obeyed = old.positions[frames] == tokens
    return _with_corners(frames[obeyed], tokens[obeyed], old)


def _onsets(old: "als.Alignment") -> np.ndarray:
    tokens = np.flatnonzero(old.starts >= 0)
    return _with_corners(old.starts[tokens], tokens, old)


def _with_corners(frames: np.ndarray, tokens: np.ndarray, old: "als.Alignment") -> np.ndarray:
    """Rows (frame, token), with one before the recording and one after it."""
    return np.column_stack([np.r_[-1, frames, len(old.states)], np.r_[-1, tokens, old.n_tokens]])


def _ends(cells: np.ndarray, view: Frames, focus: int, *, joined: bool = False) -> np.ndarray | None:
    """The two of `cells` around `focus` that take in most of the view. None if even the nearest are too far apart.

    joined: the cells between the two do not cut the search.
    """
    frames = cells[:, 0]
    lowest = max(int(frames.searchsorted(view[0], "right")) - 1, 0)
    highest = min(int(frames.searchsorted(view[1] - 1)), len(frames) - 1)
    middle = int(frames.searchsorted(focus, "right"))
    reach = np.arange(max(middle - lowest, highest - middle + 1, 1))
    firsts, lasts = np.maximum(middle - 1 - reach, lowest), np.minimum(middle + reach, max(highest, middle))
    if joined:
        costs = _cost(*(cells[lasts] - cells[firsts]).T)
    else:
        spent = np.r_[0, np.cumsum(_cost(*np.diff(cells, axis=0).T))]
        costs = spent[lasts] - spent[firsts]
    affordable = np.flatnonzero(costs <= BUDGET)
    return cells[[firsts[affordable[-1]], lasts[affordable[-1]]]] if len(affordable) else None


def _cost(frames: "int | np.ndarray", tokens: "int | np.ndarray") -> "int | np.ndarray":
    return frames * (tokens + _FRAME_COST)


def _spliced(last: Solution, part: "als.Trellis", first_frame: int, first_token: int) -> "als.Alignment":
    old, new = last.alignment, part.best
    progress = part.topology.progress[new.states] + first_token
    steps = {name: getattr(new, name) for name in ("columns", "kinds", "emissions")}
    steps["positions"] = np.where(new.positions < 0, -1, new.positions + first_token)
    steps["states"] = last.states_of(progress, new.positions, new.wildcard)
    joined = {name: getattr(old, name).copy() for name in steps}
    shared = int(first_frame > 0)  # the way into the first cell lies outside the part
    for name, values in steps.items():
        joined[name][first_frame + shared : first_frame + len(values)] = values[shared:]
    return replace(old, score=math.nan, **joined)
