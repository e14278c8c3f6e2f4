"""`posteriors`: what all paths together say, each weighted by its score."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError
from alignscope.lazy import lazy
from alignscope.trellis import validation
from alignscope.trellis.kernels.forward_backward import Strip
from alignscope.trellis.kernels.graph import WILDCARD
from alignscope.trellis.kernels.likelihood import bound_future, sum_paths
from alignscope.trellis.kernels.occupancy import edge_masses, likely_arcs
from alignscope.trellis.options import Options, make_task
from alignscope.trellis.solver import regions
from alignscope.trellis.solver.problem import Problem
from alignscope.trellis.solver.regions import Forward, Region

_WHOLE_BAND_CELLS = 20_000
_FIRST_MARGIN = 32.0
_NEGLIGIBLE = 1e-8  # of the sum over all paths
MAX_PROOF_ARCS = 1_000_000_000
"""The most transitions that are added up to certify the result: a few seconds' work."""
MAX_LIKELY_ARCS = 200_000_000


def posteriors(log_probs: ArrayLike, tokens: ArrayLike, **options: Unpack[Options]) -> "Posteriors":
    """Posterior probabilities over all paths of the topology. The options are `align`'s."""
    problem = Problem(make_task(log_probs, tokens, **options))
    return Posteriors(problem, problem.optimum().score)


class Posteriors:
    """Probabilities over all paths. Paths that differ only in the frame of a skip each count.

    Attributes:
        log_likelihood: The log of the sum of exp(score) over all paths.
        certified: Whether the paths that were left out are proved to hold under 1e-8 of that sum, rounding aside.
            On input too long for the proof, it is only known that a wider search added no more than that.
    """

    def __init__(self, problem: Problem, best: float) -> None:
        forward, self.certified = _settled_forward(problem, best)
        self.log_likelihood = forward.total
        self._problem, self._n_tokens = problem, len(problem.task.tokens)
        degree, found, masses = int(np.diff(problem.graph.first).max()), [], []
        for strips in forward.with_backward():
            room = len(strips[0].values) * degree
            places, mass = np.empty((room, 2), np.int32), np.empty(room)
            count = likely_arcs(problem.graph, problem.frame_scores, *strips, forward.total, places, mass)
            found.append(places[:count].copy())
            masses.append(mass[:count].copy())
            validation.check_limit(sum(map(len, masses)), MAX_LIKELY_ARCS, "likely transitions")
        self._frames, self._arcs = np.concatenate(found[::-1]).T.copy()
        mass = np.concatenate(masses[::-1])
        self._mass = mass / np.bincount(self._frames, mass)[self._frames]  # undoes the drift of long sums
        self._tokens = problem.graph.token[self._arcs]

    def __repr__(self) -> str:
        return (
            f"Posteriors(log_likelihood={self.log_likelihood:.6g}, tokens={self._n_tokens}, certified={self.certified})"
        )

    @lazy
    def columns(self) -> np.ndarray:
        """(T, V) The probability that each frame reads each column. The wildcard reads the frame's best."""
        shape = self._problem.task.log_probs.shape
        cells = self._frames.astype(np.int64) * shape[1] + self._columns_read()
        return np.bincount(cells, self._mass, shape[0] * shape[1]).astype(float, copy=False).reshape(shape)

    @lazy
    def label_prior(self) -> np.ndarray:
        """(V,) The mean of `columns` over the frames."""
        n_frames, n_columns = self._problem.task.log_probs.shape
        return np.bincount(self._columns_read(), self._mass, n_columns) / max(n_frames, 1)

    @lazy
    def durations(self) -> np.ndarray:
        """(L,) The expected number of frames that sound each token."""
        return self._per_token(self._mass)

    @lazy
    def skip_probability(self) -> np.ndarray:
        """(L,) The probability that each token gets no frame."""
        unheard = 1 - self._per_token(self._starts)
        return np.where(unheard > 1e-11, unheard, 0.0)  # what is smaller is rounding, or arcs left out

    def start_distribution(self, token: int) -> tuple[np.ndarray, np.ndarray]:
        """Frames, and the probability that each is the token's first. They sum to 1 - skip_probability."""
        return self._distribution(token, self._starts, 0)

    def end_distribution(self, token: int) -> tuple[np.ndarray, np.ndarray]:
        """The same for the token's last frame + 1."""
        return self._distribution(token, self._ends, 1)

    @lazy
    def start_spread(self) -> np.ndarray:
        """(L,) The standard deviation of each token's start, in frames, given that it sounds."""
        return self._spread(self._starts)

    @lazy
    def end_spread(self) -> np.ndarray:
        return self._spread(self._ends)

    @lazy
    def cells(self) -> Strip:
        """The probability of each likely cell."""
        rows, states = self._frames + 1, self._problem.topology.targets[self._arcs]
        low, high = np.zeros((2, self._problem.n_frames + 1), np.int32)
        firsts = np.flatnonzero(np.diff(rows, prepend=0))
        low[1:], high[1:] = np.minimum.reduceat(states, firsts), np.maximum.reduceat(states, firsts) + 1
        strip = Region(0, low, high).empty_strip()
        return strip._replace(values=np.bincount(strip.offset[rows] + states - low[rows], self._mass))

    @lazy
    def _starts(self) -> np.ndarray:
        return self._edge_masses(1)

    @lazy
    def _ends(self) -> np.ndarray:
        return self._edge_masses(-1)

    def _edge_masses(self, direction: int) -> np.ndarray:
        graph, targets = self._problem.graph, self._problem.topology.targets
        arcs = (self._frames, graph.source[self._arcs], targets[self._arcs], self._tokens >= 0, self._mass)
        return edge_masses(graph.progress, direction < 0, *arcs)

    def _columns_read(self) -> np.ndarray:
        columns = self._problem.graph.column[self._arcs]
        if not len(self._problem.frame_scores.wild):
            return columns
        return np.where(columns == WILDCARD, self._problem.task.log_probs.argmax(axis=1)[self._frames], columns)

    def _per_token(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._tokens + 1, weights, self._n_tokens + 1)[1:].astype(float, copy=False)

    def _spread(self, edges: np.ndarray) -> np.ndarray:
        heard = np.maximum(self._per_token(edges), 1e-300)
        mean = np.r_[0, self._per_token(edges * self._frames) / heard]
        return np.sqrt(self._per_token(edges * (self._frames - mean[self._tokens + 1]) ** 2) / heard)

    def _distribution(self, token: int, edges: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
        if not 0 <= validation.as_integer(token, "token") < self._n_tokens:
            raise InputError(f"There is no token {token}: there are {self._n_tokens}.")
        order, firsts = self._by_token
        mine = order[firsts[token] : firsts[token + 1]]
        mine = mine[edges[mine] > 0]
        frames, index = np.unique(self._frames[mine], return_inverse=True)
        return frames + shift, np.bincount(index, edges[mine]).astype(float, copy=False)

    @lazy
    def _by_token(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self._tokens, kind="stable"), np.cumsum(
            np.bincount(self._tokens + 1, minlength=self._n_tokens + 1)
        )


def _settled_forward(problem: Problem, best: float) -> tuple[Forward, bool]:
    """The forward sums over a tube of near-best paths, doubled until it holds the whole sum; and if that is proved."""
    band, context = regions.band(problem), problem.context
    margin = math.inf if band.cells <= _WHOLE_BAND_CELLS else _FIRST_MARGIN
    whole_sum, last_sum = None, -math.inf
    while True:
        tube = regions.tube(problem, best, margin)
        if 2 * tube.cells >= band.cells:
            return Forward(problem, band, summing=True), True
        forward = Forward(problem, tube, summing=True)
        rounding = context.rounding * (context.magnitude + abs(best)) / 4
        if whole_sum is None:
            whole_sum = _whole_sum(problem, band, forward.total - 8 * rounding)
        provable = not math.isnan(whole_sum)
        if (whole_sum - forward.total if provable else forward.total - last_sum) <= _NEGLIGIBLE / 2 + rounding:
            return forward, provable
        margin, last_sum = 2 * margin, forward.total


def _whole_sum(problem: Problem, band: Region, least: float) -> float:
    """The log-likelihood, given a lower bound on it; NaN if that is too much work.

    Many poor paths can outweigh a few good ones, so this drops a cell by its sum, where a tube goes by its best path.
    """
    graph, future = problem.graph, np.zeros(problem.n_frames + 1)
    width = problem.task.log_probs.shape[1] + 1
    keys = graph.source.astype(np.int64) * width + np.maximum(graph.column, -1) + 1
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    weights = np.exp(-np.minimum(graph.cost[order], 700))  # never 0, as it must stay an upper bound
    counts = np.zeros(width)
    np.maximum.at(counts, keys[order[firsts]] % width, np.add.reduceat(weights, firsts))
    bound_future(problem.frame_scores, np.flatnonzero(counts) - 1, counts[counts > 0], future)
    floors = least + math.log(_NEGLIGIBLE / 2 / band.cells) - future
    return sum_paths(graph, problem.frame_scores, problem.context.ahead, (band.low, band.high), floors, MAX_PROOF_ARCS)
