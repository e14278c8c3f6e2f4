"""The exact search from end to end: bound the future, find a complete path, certify it, trace it back."""

from typing import Any

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, best_per_frame, follow, reach, walk_down
from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel
from alignscope.trellis.kernels.rows import BLANK, CTC, GENERAL, TOKEN, round_up, unit_of
from alignscope.trellis.kernels.simd import WIDTH
from alignscope.trellis.kernels.sweep import (
    HIGH,
    LOW,
    RESERVED_ROWS,
    ROW,
    SPACING,
    Checkpoints,
    Part,
    SearchContext,
    SweepLimits,
    best_final,
    slack,
    sweep,
    trace_back,
)
from alignscope.trellis.kernels.topologies import TopologySpec, describe, first_bad_token, lay_out

_START: Any = np.int64(0)  # a plain 0 would have its own type, and compile the sweep twice
_ANY_FINAL: Any = np.int64(-1)
_CTC: Any = np.int64(CTC)
_NO: Any = np.bool_(False)
SHORT_FRAMES = 5000
# These three bear on speed only. On speech, a beam keeps about 0.4 units per nat, and a corridor 0.15.
_FIRST_BEAM = 64.0
_PATIENCE = 40
_UNITS_PER_NAT = 3  # a beam should keep no more than an eighth of the row
_CHECKPOINT_VALUES = 3_000_000  # half of these are used at most, unless the recording is hours long
LARGEST_SUM = 1e300
WIDE = 2500  # units; below this, meeting after each block costs what a second core gains
_EPSILON = float(np.finfo(np.float64).eps)


@kernel
def chart(spec: TopologySpec, graph: Graph, frame_scores: FrameScores, floor: np.ndarray) -> SearchContext:
    """Derive the bounds, given any `floor` of `walk_down`. The magnitude is infinite if a score is NaN or +inf."""
    n_frames, n_columns = frame_scores.log_probs.shape
    unread = np.full(n_columns, np.inf)
    stride = 1
    for state in range(len(graph.progress)):
        for arc in range(graph.first[state], graph.first[state + 1]):
            if graph.column[arc] >= 0:
                unread[graph.column[arc]] = 0.0
            if spec.family == GENERAL:
                stride = max(stride, abs(state - graph.source[arc]))
    for group in range(len(spec.groups)):
        stride = max(stride, int(spec.groups[group, 1] - spec.groups[group, 0]))
    future = np.zeros(n_frames + 1)
    unusable = best_per_frame(frame_scores.log_probs, unread, future)
    total = magnitude = 0.0
    for frame in range(n_frames - 1, -1, -1):
        best = max(future[frame], frame_scores.wild[frame]) if len(frame_scores.wild) else future[frame]
        total += best
        magnitude += abs(best)
        future[frame] = total
    if unusable >= 0:
        magnitude = np.inf
    back, ahead = reach(graph)
    low = np.empty(n_frames + 1, np.int32)
    lowest_final = len(graph.progress)
    for final in graph.finals:
        lowest_final = min(lowest_final, final)
    walk_down(back, floor, lowest_final, low)
    layout = lay_out(spec, graph, frame_scores.allowed, n_columns)
    rounding = 4 * (n_frames + 2) * _EPSILON
    return SearchContext(graph, frame_scores, layout, future, low, low[:0], back, ahead, stride, rounding, magnitude)


@kernel
def new_checkpoints(context: SearchContext) -> Checkpoints:
    """Checkpoints that hold row 0. Most of their room is never touched, and so costs no memory."""
    layout, (n_frames, n_columns) = context.layout, context.frame_scores.log_probs.shape
    size = layout.planes * layout.pitch
    budget = min(max(_CHECKPOINT_VALUES, 16 * n_frames), 4 * SPACING * size + n_frames * size // 16)
    values = np.empty(budget + (RESERVED_ROWS + 1) * size)
    marks = np.zeros((min(n_frames + 1, n_frames // 16 + 32 * SPACING), 4), np.int64)
    marks[0, HIGH] = WIDTH
    for place in range(layout.planes * WIDTH):
        values[place] = NO_PATH
    values[0 if layout.family == GENERAL else BLANK * WIDTH] = 0.0
    table = np.full(2 * (n_columns + 2), NO_PATH)
    searched = np.empty((n_frames + 1, 2), np.int32)
    searched[0, 0], searched[0, 1] = 0, WIDTH
    return Checkpoints(marks, values, np.full(4 * layout.pitch, NO_PATH), table, searched)


@hot_loop
def begin_at(context: SearchContext, checkpoints: Checkpoints, pin: Part, score: float) -> None:
    """Make the first mark a pinned cell."""
    unit = context.graph.progress[pin.state]
    low = unit & -WIDTH
    checkpoints.marks[0, ROW], checkpoints.marks[0, LOW], checkpoints.marks[0, HIGH] = pin.row, low, low + WIDTH
    for place in range(context.layout.planes * WIDTH):
        checkpoints.values[place] = NO_PATH
    checkpoints.values[TOKEN * WIDTH + unit - low] = score


@inlined
def _ceiling_of(context: SearchContext, part: Part) -> int:
    return context.layout.pitch if part.state < 0 else round_up(unit_of(context.graph, context.layout, part.state) + 1)


@hot_loop
def scout(
    context: SearchContext, checkpoints: Checkpoints, base: int, start: float, part: Part, stop: np.ndarray
) -> tuple[int, float, bool]:
    """Find some path with a beam, from the one cell of mark `base`, which scores `start`, to the part's end.

    Returns the top mark, the score, and whether that is proven best. A beam that loses very much has probably lost
    its way. It is given up as soon as the corridor that its score would leave costs far more than a wider beam; and
    the last resort is the full band.
    """
    marks, beam, ceiling = checkpoints.marks, _FIRST_BEAM, _ceiling_of(context, part)
    closest = 1 if len(marks) == len(context.future) else SPACING  # with room for every row, none is computed twice
    n_units, best_case = ceiling - marks[base, LOW], start + context.future[marks[base, ROW]]
    widest = max(n_units // 2, WIDE)  # a beam that holds this much, as when scores are equal, saves nothing
    while True:
        limits = SweepLimits(part.row, 0, ceiling, best_case - _PATIENCE * beam, beam, closest, part.row, widest)
        top, _ = sweep(context, checkpoints, base, limits, stop)
        _, score = best_final(context, checkpoints, top, part)
        proven = _level_of(context, part, score) >= best_case - beam  # then no floor was ever above a best path
        beam *= 4
        too_wide = _UNITS_PER_NAT * beam > n_units or marks[top, HIGH] - marks[top, LOW] > widest
        if score > NO_PATH or too_wide or stop[0]:
            return top, score, proven and score > NO_PATH


@inlined
def _level_of(context: SearchContext, part: Part, known: float) -> float:
    """The level that keeps every path that ends the part with the score `known`, or a better one."""
    return known + context.future[part.row] - slack(context, known)


@hot_loop
def search(
    context: SearchContext, checkpoints: Checkpoints, top: int, part: Part, known: float, widest: int, stop: np.ndarray
) -> tuple[int, float]:
    """From `top`, sweep every cell that can lie on a path as good as `known`, until a row is wider than `widest`.

    Returns the top mark, and the best score if that is the part's end.
    """
    level = _level_of(context, part, known)
    limits = SweepLimits(part.row, 0, _ceiling_of(context, part), level, np.inf, SPACING, part.row, widest)
    top, _ = sweep(context, checkpoints, top, limits, stop)
    return top, best_final(context, checkpoints, top, part)[1]


@hot_loop
def search_parts(
    context: SearchContext, checkpoints: Checkpoints, score: float, ends: np.ndarray, stop: np.ndarray
) -> tuple[int, float]:
    """Scout and certify each part in turn, from the first mark, which scores `score`. Returns what `search` does."""
    top = _START
    for index in range(len(ends)):
        base, part = top, Part(ends[index, 0], ends[index, 1])
        top, score, proven = scout(context, checkpoints, base, score, part, stop)
        if not proven:
            top, score = search(context, checkpoints, base, part, score, context.layout.pitch, stop)
        if score == NO_PATH:
            break
    return top, score


@hot_loop
def search_block(
    context: SearchContext,
    checkpoints: Checkpoints,
    top: int,
    part: Part,
    known: float,
    n_frames: int,
    units: tuple[int, int],
    stop: np.ndarray,
) -> int:
    """`search` for some frames and units, with one checkpoint at the end. Returns the top mark."""
    row, level = checkpoints.marks[top, ROW] + n_frames, _level_of(context, part, known)
    limits = SweepLimits(row, units[0], units[1], level, np.inf, n_frames, n_frames, context.layout.pitch)
    return sweep(context, checkpoints, top, limits, stop)[0]


@hot_loop
def dead_end(context: SearchContext, checkpoints: Checkpoints, top: int, stop: np.ndarray) -> int:
    """The frame that no path gets past, after a search of the full band that found none."""
    row, n_units = len(context.future) - 1, context.layout.pitch
    if checkpoints.marks[top, ROW] == row:
        return row - 1
    for _ in range(2):  # frames go in pairs, so the first answer can be one too late
        _, row = sweep(
            context, checkpoints, top, SweepLimits(row, 0, n_units, NO_PATH, np.inf, row + 2, row + 2, n_units), stop
        )
    return row


@kernel
def solve_short(spec: TopologySpec, frame_scores: FrameScores) -> tuple[float, np.ndarray, np.ndarray]:
    """All the steps in one call, for input so short that separate calls would cost more than the work.

    Returns what `follow` does, with a score of NO_PATH if anything is wrong.
    """
    graph, n_frames, stop = describe(spec), len(frame_scores.log_probs), np.zeros(1, np.bool_)
    context = chart(spec, graph, frame_scores, graph.first[:0])
    if context.magnitude < LARGEST_SUM and context.low[0] == 0:
        checkpoints = new_checkpoints(context)
        part = Part(n_frames, _ANY_FINAL)
        top, score, proven = scout(context, checkpoints, _START, 0.0, part, stop)
        if not proven:
            top, score = search(context, checkpoints, _START, part, score, context.layout.pitch, stop)
        if score > NO_PATH:
            arcs, states = np.empty(n_frames, np.int32), np.empty(n_frames, np.int32)
            trace_back(context, checkpoints, top, part, arcs, states, stop)
            return follow(graph, frame_scores, arcs, states)
    return NO_PATH, np.empty((4, 0), np.int32), np.empty(0)


@kernel
def solve_batch(
    log_probs: np.ndarray,
    tokens: np.ndarray,
    lengths: np.ndarray,
    blank: int,
    first: int,
    stop: int,
    labels: np.ndarray,
    read: np.ndarray,
) -> int:
    """Plain ctc for the items first:stop of a batch. `lengths` are rows (frames, tokens), or empty without padding.

    Fills each frame's label and score. Returns the first item that is long or has anything wrong, or else `stop`.
    """
    nothing, no_frames = np.empty(0), np.empty(0, np.int32)
    no_groups, no_windows = np.empty((0, 3)), np.empty((0, 2), np.int32)
    for item in range(first, stop):
        n_frames = lengths[item, 0] if len(lengths) else log_probs.shape[1]
        text = tokens[item, : lengths[item, 1] if len(lengths) else tokens.shape[1]]
        if (
            n_frames > SHORT_FRAMES
            or len(text) > n_frames
            or first_bad_token(text, log_probs.shape[2], blank, _NO) >= 0
        ):
            return item
        spec = TopologySpec(_CTC, blank, text, nothing, nothing, no_groups)
        score, steps, emissions = solve_short(
            spec, FrameScores(log_probs[item, :n_frames], nothing, no_frames, no_windows)
        )
        if score == NO_PATH:
            return item
        for frame in range(labels.shape[1]):
            labels[item, frame] = steps[2, frame] if frame < n_frames else blank
            read[item, frame] = emissions[frame] if frame < n_frames else 0.0
    return stop
