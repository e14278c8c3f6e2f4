"""The oracle: every alignment, found by listing every path.

It shares the checking of arguments and the result type with the solver, and nothing else. The moves of `ctc` and
`chain` are written here again from their definitions, and no path is ever dropped for its score.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError, LimitError, NoPathError
from alignscope.trellis import validation
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.kernels.graph import WILDCARD
from alignscope.trellis.options import Options, Task, listed_pins, make_task
from alignscope.trellis.topology import Topology

ORACLE_LIMIT = 100_000
"""The most paths that `exhaustive` lists."""
_STEP_LIMIT = 5_000_000  # paths × frames
_COUNT_LIMIT = 100_000  # cells that are counted one by one


class _Move(NamedTuple):
    name: str
    source: int
    column: int
    position: int = -1
    cost: float = 0.0


class _Rules:
    """The moves into each state, in the default tie order. States are numbered as the solver's results number them."""

    def __init__(self, task: Task) -> None:
        self.task, self.pins, self.windows = task, listed_pins(task.pins), task.windows.tolist()
        self.moves_into = cache(self._moves_into)
        self.wild = len(task.opening) > 0
        self.per_token = (task.topology == "ctc") + 1 + self.wild
        if isinstance(task.topology, Topology):
            self.finals = task.topology.graph.finals.tolist()
        else:
            self.finals = sorted(self._states_after(len(task.tokens)))

    def _states_after(self, done: int) -> list[int]:
        """The states with `done` tokens behind: between tokens, in the last token (ctc), in the wildcard."""
        between = self.per_token * done
        return [between] + [between - 1] * (self.task.topology == "ctc" and done > 0) + [between + 1] * self.wild

    def _moves_into(self, state: int) -> list[_Move]:
        topology = self.task.topology
        if not isinstance(topology, Topology):
            return [move for move in self._standard_moves_into(state) if move.cost < math.inf]
        position = int(topology.progress[state]) - 1
        arcs: list = topology.arcs_into(state)
        return [_Move(arc.name, arc.source, arc.column, position if arc.sounds else -1, arc.cost) for arc in arcs]

    def _standard_moves_into(self, state: int) -> Iterator[_Move]:
        task, ctc = self.task, self.task.topology == "ctc"
        done = (state + ctc) // self.per_token
        between, before, last = self.per_token * done, self.per_token * (done - 1), done - 1
        if state > between:
            yield _Move("hold wildcard", state, WILDCARD)
            for source in self._states_after(done)[:-1]:
                yield _Move("open wildcard", source, WILDCARD, cost=task.opening[done])
            return
        if state < between:
            yield _Move("stay", state, task.tokens[last], last)
            yield _Move("advance one", before, task.tokens[last], last)
            if last > 0 and task.tokens[last] != task.tokens[last - 1]:
                yield _Move("advance two", before - 1, task.tokens[last], last)
            return
        yield _Move("stay" if ctc else "hold blank", state, task.blank)
        if done and ctc:
            yield _Move("advance one", state - 1, task.blank)
        elif done:
            yield _Move("hold token", state, task.tokens[last], last)
            yield _Move("commit", before, task.tokens[last], last)
        if self.wild:
            yield _Move("close wildcard", state + 1, task.blank)
        skips = [("skip", last, task.skip[last])] if done and len(task.skip) else []
        skips += [("skip group", int(start), cost) for start, stop, cost in task.groups if stop == done]
        for name, start, cost in skips:
            for source in self._states_after(start):
                yield _Move(name, source, task.blank, cost=cost)

    def is_allowed(self, move: _Move, frame: int) -> bool:
        for start, stop, first_frame, stop_frame in self.windows:
            if start <= move.position < stop and not first_frame <= frame < stop_frame:
                return False
        for token, start, end in self.pins:
            if move.position != token and (frame == start or frame + 1 == end):
                return False
            if move.position == token and not (start or 0) <= frame < (end or math.inf):
                return False
        return True

    def ways_on(self) -> list[Counter[int]] | None:
        """For each frame and the end, how many ways lead from each state to the end; None if that is too much work."""
        ways, work = [Counter(self.finals)], 0
        for frame in reversed(range(len(self.task.log_probs))):
            earlier: Counter[int] = Counter()
            for state, count in ways[-1].items():
                for move in self.moves_into(state):
                    if self.is_allowed(move, frame):
                        earlier[move.source] += count
            ways.append(earlier)
            work += len(earlier) + 1
            if work > _COUNT_LIMIT:
                return None
        return ways[::-1]


def count_paths(log_probs: ArrayLike, tokens: ArrayLike, **options: Unpack[Options]) -> int:
    """How many paths the topology has through these frames, whatever their scores."""
    task = make_task(log_probs, tokens, **options)
    ways = _Rules(task).ways_on()
    if ways is None:
        raise LimitError(f"There are {_estimate(task)}, too many to count one by one.")
    return ways[0][0]


def exhaustive(log_probs: ArrayLike, tokens: ArrayLike, **options: Unpack[Options]) -> list[Alignment]:
    """Every distinct alignment with a finite score, best first, and in the default tie order where scores are equal.

    Raises:
        LimitError: There are more than ORACLE_LIMIT paths; the message says how many.
    """
    task = make_task(log_probs, tokens, **options)
    validation.check_scores(task.log_probs)
    if task.tie_rule != "default":
        raise InputError("The oracle lists equally good paths in the default order only: leave tie_rule out.")
    rules, n_frames = _Rules(task), len(task.log_probs)
    ways = rules.ways_on()
    limit = min(ORACLE_LIMIT, _STEP_LIMIT // max(n_frames, 1))
    if ways is None or ways[0][0] > limit:
        count = _estimate(task) if ways is None else _in_words(ways[0][0])
        raise LimitError(f"There are {count}, and the oracle lists at most {limit:,} of {n_frames:,} frames.")
    if not ways[0][0]:
        raise NoPathError(f"No path of {n_frames} frames gets through the {len(task.tokens)} tokens.")
    alignments = _distinct(task, *_enumerate(rules, ways))
    if not alignments:
        raise NoPathError("Every path reads -inf in some frame.")
    return alignments


def _enumerate(rules: _Rules, ways: list[Counter[int]]) -> tuple[list[tuple[int, _Move]], np.ndarray]:
    """A list of (target, move), and every path as a row of indices into it, in tie order."""
    n_frames = len(rules.task.log_probs)
    reached = [{0}]
    for frame in range(n_frames):
        reached.append({state for state in ways[frame + 1] if _moves_from(rules, state, frame, reached[-1])})
    numbers: dict[tuple[int, int], int] = defaultdict(lambda: len(numbers))
    states = [state for state in rules.finals if state in reached[-1]]
    layers = []
    # Paths grow from their ends, as the tie rule decides from the end too.
    for frame in reversed(range(n_frames)):
        choices = {
            state: [(numbers[state, rank], source) for rank, source in _moves_from(rules, state, frame, reached[frame])]
            for state in set(states)
        }
        grown = [(later, *choice) for later, state in enumerate(states) for choice in choices[state]]
        layers.append(np.array(grown)[:, :2])
        states = [source for _, _, source in grown]
    paths, current = np.empty((len(states), n_frames), np.int32), np.arange(len(states))
    for frame, layer in enumerate(reversed(layers)):
        current, paths[:, frame] = layer[current].T
    return [(state, rules.moves_into(state)[rank]) for state, rank in numbers], paths


def _moves_from(rules: _Rules, state: int, frame: int, sources: set[int]) -> list[tuple[int, int]]:
    moves = enumerate(rules.moves_into(state))
    return [(rank, move.source) for rank, move in moves if move.source in sources and rules.is_allowed(move, frame)]


def _distinct(task: Task, moves: list[tuple[int, _Move]], paths: np.ndarray) -> list[Alignment]:
    names = tuple(dict.fromkeys(move.name for _, move in moves))
    table = [(state, move.position, move.column, names.index(move.name)) for state, move in moves]
    states, positions, columns, kinds = np.array(table, np.int32).reshape(-1, 4).T[:, paths]
    costs = np.array([move.cost for _, move in moves], float)[paths]
    log_probs = task.log_probs.astype(np.float64)
    read = log_probs[np.arange(len(log_probs)), np.maximum(columns, 0)]
    emissions = np.where(columns == WILDCARD, log_probs.max(axis=1) - task.wildcard_cost, read)
    scores = np.zeros(len(paths))
    for frame in range(len(log_probs)):
        scores = scores - costs[:, frame] + emissions[:, frame]
    labels = np.where((columns == WILDCARD) & (positions < 0), -2, positions)
    firsts: dict[bytes, int] = {}
    for path in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > -math.inf)]:
        firsts.setdefault(labels[path].tobytes(), path)
    rest = (names, len(task.tokens), "default")
    return [
        Alignment(float(scores[p]), states[p], positions[p], columns[p], kinds[p], emissions[p], *rest)
        for p in firsts.values()
    ]


def _in_words(count: int) -> str:
    return f"{count:,} paths" if count < 10**18 else _about(math.log(count))


def _about(log_count: float) -> str:
    exponent, mantissa = divmod(log_count / math.log(10), 1)
    return f"about {10**mantissa:.1f} × 10^{exponent:.0f} paths"


def _estimate(task: Task) -> str:
    """The number of paths from a closed formula, which knows of no skip, wildcard, pin or window."""
    n_frames, n_tokens = len(task.log_probs), len(task.tokens)
    spare = n_frames - n_tokens - (task.topology != "chain") * int(np.sum(task.tokens[1:] == task.tokens[:-1]))
    if spare < 0 or not n_tokens:
        return f"paths through up to {n_frames:,} × {n_tokens + 1:,} cells"
    if task.topology == "chain":
        # Each of the `held` frames after the first commit holds either the blank or the token.
        held = np.arange(1, spare + 1)
        terms = np.r_[0, np.cumsum(np.log(2 * (held + n_tokens - 1) / held))]
        log_count = terms.max() + math.log(np.exp(terms - terms.max()).sum())
    else:
        log_count = math.lgamma(spare + 2 * n_tokens + 1) - math.lgamma(2 * n_tokens + 1) - math.lgamma(spare + 1)
    extras = (
        len(task.skip)
        or len(task.groups)
        or len(task.opening)
        or task.constraints
        or isinstance(task.topology, Topology)
    )
    return _about(log_count) + (" in the plain topology" if extras else "")
