"""`n_best`: the runners-up, over the whole recording or a stretch, frame by frame or word by word."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError
from alignscope.trellis import validation
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.kernels.forward_backward import fill_backward, searched_states
from alignscope.trellis.kernels.graph import WILDCARD, Graph
from alignscope.trellis.kernels.ranking import Exits, best_paths
from alignscope.trellis.options import Options, make_task
from alignscope.trellis.solver import regions
from alignscope.trellis.solver.interrupts import uninterrupted
from alignscope.trellis.solver.parts import Optimum, Path
from alignscope.trellis.solver.problem import Problem
from alignscope.trellis.solver.regions import Region
from alignscope.trellis.topology import arc_targets, sort_by_target

MAX_N = 100_000
MAX_RANKED_FRAMES = 50_000_000
"""n × frames: the results alone take 24 bytes for each."""
MAX_RANKED_CELLS = 100_000_000
"""At 8 bytes each. The same limit holds for the steps of the prefixes that are kept."""
_WHOLE_CONE_CELLS = 200_000
_REACHES = (4, 32, 256)  # states on each side of the best path
_SLEEVE_SHARE = 32
_UNHEARD, _OPEN, _CLOSED = _PHASES = range(3)


def n_best(
    log_probs: ArrayLike,
    tokens: ArrayLike,
    n: int,
    *,
    frames: tuple[int, int] | None = None,
    groups: ArrayLike | None = None,
    **options: Unpack[Options],
) -> list[Alignment]:
    """Up to n alignments, best first, no two alike. The first is `align`'s; the options are `align`'s too.

    Args:
        frames: (start, stop) Vary only this stretch, and hold the rest of the best path.
        groups: Rows (start, stop) of tokens, such as words. Alignments count as alike unless one of these has
            another span, or is skipped in only one of them.
    """
    problem = Problem(make_task(log_probs, tokens, **options))
    checked_count(n, problem)
    return rank(problem, problem.optimum(), n, frames, groups)


def checked_count(n: int, problem: Problem) -> int:
    n = validation.as_integer(n, "n")
    if n < 1:
        raise InputError(f"n must be 1 or more, not {n}.")
    validation.check_limit(n, MAX_N, "alternatives")
    validation.check_limit(n * problem.n_frames, MAX_RANKED_FRAMES, "frames of alternatives (n × frames)")
    return n


class _Labelled(NamedTuple):
    """A graph in which alignments are alike exactly when their arcs carry the same labels."""

    graph: Graph
    labels: np.ndarray
    origin: np.ndarray  # per arc: the problem's arc
    copies: int  # state s of the problem is the states copies * s and on
    starts: np.ndarray
    ends: np.ndarray


def rank(
    problem: Problem, best: Optimum, n: int, frames: tuple[int, int] | None, groups: ArrayLike | None
) -> list[Alignment]:
    n, first = checked_count(n, problem), problem.alignment(best.path)
    if not problem.n_frames:
        return [first]
    start, stop = (0, problem.n_frames) if frames is None else validation.as_range(frames, problem.n_frames, "frames")
    begin = int(first.states[start - 1]) if start else 0
    ends = problem.graph.finals if stop == problem.n_frames else first.states[stop - 1 : stop]
    cone = regions.cone(problem, start, begin, stop, int(ends.min()))
    span = np.searchsorted(problem.graph.progress, problem.graph.progress[[begin, ends.max()]] + [0, 1])
    cone = cone.within(Region(start, *(np.full(len(cone.low), edge, np.int32) for edge in span)))
    if groups is None:
        graph = problem.graph
        labels = np.where((graph.column == WILDCARD) & (graph.token < 0), -2, graph.token)
        labelled = _Labelled(graph, labels, np.arange(len(labels)), 1, np.array([begin]), ends)
        held = labels[best.path.arcs[start:stop]]
    else:
        group_of = _group_of_tokens(groups, len(problem.task.tokens))
        labelled = _by_group(problem, group_of, span, *_edge_states(problem, first, group_of, begin, ends, start, stop))
        held = _span_labels(first, groups)[start:stop]

    def whole(arcs: np.ndarray) -> Alignment:
        spliced = best.path.arcs.copy()
        spliced[start:stop] = labelled.origin[arcs]
        return problem.alignment(Path(spliced, problem.topology.targets[spliced]))

    found = _search(problem, best, labelled, cone, n, lambda arcs: first.score - whole(arcs).score)
    others = islice((whole(arcs) for arcs in found if not np.array_equal(labelled.labels[arcs], held)), n - 1)
    return [first, *sorted(others, key=lambda alignment: -alignment.score)]


def _search(
    problem: Problem, best: Optimum, labelled: _Labelled, cone: Region, n: int, loss_of: Callable[[np.ndarray], float]
) -> np.ndarray:
    """Search ever wider tubes, until one holds n paths within its margin.

    Where paths tie or nearly do, the first tube would be most of the band. But then n of them lie close beside the
    best one. If they all tie with it they are the answer, and otherwise the last one's loss is margin enough.
    """
    graph, copies = labelled.graph, labelled.copies
    first = np.r_[0, np.cumsum(np.bincount(graph.source, minlength=len(graph.progress)))]
    exits = Exits(first, np.argsort(graph.source, kind="stable"), arc_targets(graph), labelled.labels.astype(np.int32))

    def ranked(region: Region, margin: float) -> np.ndarray:
        validation.check_limit(region.cells * copies, MAX_RANKED_CELLS, "cells that hold a near-best path")
        region = Region(region.row, region.low * np.int32(copies), region.high * np.int32(copies))
        region.low[0], region.high[0] = labelled.starts.min(), labelled.starts.max() + 1
        backward = region.empty_strip()
        regions.mark_states(backward, -1, labelled.ends)
        fill_backward(graph, problem.frame_scores, backward, False)
        arcs, n_steps = uninterrupted(
            best_paths, graph, problem.frame_scores, exits, backward, n, margin, MAX_RANKED_CELLS
        )
        validation.check_limit(n_steps, MAX_RANKED_CELLS, "steps of tied paths")
        return arcs

    margin = 2.0 if cone.cells > _WHOLE_CONE_CELLS else math.inf
    for sleeve in _sleeves(problem, best, cone, copies) if margin < math.inf else ():
        if len(arcs := ranked(sleeve, margin)) == n:
            if (loss := loss_of(arcs[-1])) <= 0:
                return arcs
            margin = loss + 1e-12 * (1 + abs(best.score))
            break
    # The tube is that of the whole recording, and only the part in the cone takes memory.
    most_cells = MAX_RANKED_CELLS // copies if len(cone.low) > problem.n_frames else regions.MAX_CELLS
    while True:
        region = cone if margin == math.inf else cone.within(regions.tube(problem, best.score, margin, most_cells))
        if len(arcs := ranked(region, margin)) == n or margin == math.inf:
            return arcs
        margin = 4 * margin if margin < 1e4 else math.inf


def _sleeves(problem: Problem, best: Optimum, cone: Region, copies: int) -> Iterator[Region]:
    """Ever more states around the best path, while that is little work beside what the search for it took."""
    searched = Region(0, *searched_states(problem.context, best.searched)).cells
    states = np.r_[np.int32(0), best.path.states].astype(np.int32)
    for reach in _REACHES:
        sleeve = cone.within(Region(0, states - np.int32(reach), states + np.int32(reach + 1)))
        if sleeve.cells * copies > min(searched // _SLEEVE_SHARE, MAX_RANKED_CELLS // 4):
            return
        yield sleeve


def _group_of_tokens(groups: ArrayLike, n_tokens: int) -> np.ndarray:
    """The group of the last token begun, or -1, for each progress from 0 to L."""
    ranges = validation.as_groups(groups, n_tokens, "groups").astype(np.int64)
    lengths = ranges[:, 1] - ranges[:, 0]
    if lengths.sum() <= n_tokens:
        members = np.arange(lengths.sum()) + np.repeat(ranges[:, 1] - np.cumsum(lengths), lengths)
        group_of = np.full(n_tokens + 1, -1)
        group_of[members + 1] = np.repeat(np.arange(len(ranges)), lengths)
        if np.count_nonzero(group_of >= 0) == len(members):
            return group_of
    raise InputError("groups must not overlap.")


def _span_labels(alignment: Alignment, groups: ArrayLike) -> np.ndarray:
    """For each frame, the group whose span covers it, or -1."""
    starts, ends = alignment.group_bounds(groups)
    steps, heard = np.zeros(len(alignment.positions) + 1, np.int64), np.flatnonzero(starts >= 0)
    steps[starts[heard]] += heard + 1
    steps[ends[heard]] -= heard + 1
    return np.cumsum(steps[:-1]) - 1


def _edge_states(
    problem: Problem, held: Alignment, group_of: np.ndarray, begin: int, ends: np.ndarray, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where the stretch starts and ends in the graph of phases, given what the held path sounds around it."""

    def sounds(state: int, frames: slice) -> bool:
        group = group_of[problem.graph.progress[state]]
        return bool(group >= 0 and (group_of[held.positions[frames] + 1] == group).any())

    first_phases = [_OPEN, _CLOSED] if sounds(begin, slice(start)) else [_UNHEARD]
    last_phases = [_UNHEARD, _OPEN if sounds(ends[0], slice(stop, None)) else _CLOSED]
    return len(_PHASES) * begin + np.array(first_phases), np.add.outer(len(_PHASES) * ends, last_phases).ravel()


def _by_group(
    problem: Problem, group_of: np.ndarray, span: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> _Labelled:
    """Split each state by whether its group is unheard, open (it will sound again) or closed.

    A frame's label is then the group whose span covers it, which a path knows without looking ahead.
    """
    graph, copies = problem.graph, len(_PHASES)
    arcs = np.arange(*graph.first[span])
    source, target = graph.source[arcs], problem.topology.targets[arcs]
    group = group_of[graph.progress[target]]
    same, sounds = (group == group_of[graph.progress[source]]) & (group >= 0), (graph.token[arcs] >= 0) & (group >= 0)
    moves = [(same & ~sounds, phase, phase) for phase in _PHASES]
    for after in (_OPEN, _CLOSED):
        moves += [(sounds, _UNHEARD, after), (sounds & same, _OPEN, after), (sounds & ~same, _CLOSED, after)]
    moves += [(~same & ~sounds, before, _UNHEARD) for before in (_UNHEARD, _CLOSED)]
    chosen = [np.flatnonzero(applies) for applies, _, _ in moves]
    before, after_ = np.repeat([move[1:] for move in moves], [len(part) for part in chosen], axis=0).T
    index = np.concatenate(chosen)
    origin = arcs[index]
    split, order = sort_by_target(
        np.repeat(graph.progress, copies),
        ends,
        copies * target[index] + after_,
        graph.cost[origin],
        source=copies * source[index] + before,
        **{field: getattr(graph, field)[origin] for field in ("column", "token", "kind")},
    )
    labels = np.where(sounds[index] | (after_ == _OPEN), group[index], -1)
    return _Labelled(split, labels[order], origin[order], copies, starts, ends)
