"""The search within windows when tokens may be skipped: find a sleeve, and prove that every best path stays in it.

The proof is that the best path in the sleeve reaches an upper bound which overrates every path that leaves it. How
the sleeve is chosen bears on speed only. It is widest where the text fits so badly that silence is nearly as good.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from alignscope.lazy import lazy
from alignscope.trellis.kernels.graph import NO_PATH
from alignscope.trellis.kernels.rows import GENERAL, OPENING, SKIP
from alignscope.trellis.kernels.simd import WIDTH
from alignscope.trellis.kernels.sleeve import Outside, Sleeve, lower_to_shares, upper_bound
from alignscope.trellis.kernels.sweep import HIGH, LOW, ROW, SPACING, Checkpoints, Part, SearchContext
from alignscope.trellis.solver import parallel

_SPARE_UNITS = 16
_MARGINS = 100.0 * 3.0 ** np.arange(5)  # nats that a path must forgo to get outside
_LARGEST_SHARE = 0.2  # of a part's cells; a sleeve is swept twice, and a corridor seldom fills the band
_HIGHEST_RATE = 100.0  # a higher credit would only add to the rounding
_EPSILON = float(np.finfo(np.float64).eps)


class SleeveSearch:
    """Serves all the parts of one search, one at a time."""

    def __init__(self, context: SearchContext, stop: np.ndarray) -> None:
        self.context, self.stop = context, stop

    def run(self, checkpoints: Checkpoints, part: Part) -> tuple[int, float] | None:
        """What `certify` returns, from the first mark; None if no narrow sleeve is proved to hold the best paths."""
        layout = self.context.layout
        if not layout.gated or layout.family == GENERAL or not (layout.skips or len(layout.jumps.cost)):
            return None
        tight = self._around_windows(checkpoints, part)
        if not _is_narrow(tight):
            return None
        bound, gains = self._bound(checkpoints, part, tight, 0.0)
        for margin in _MARGINS:
            sleeve = _widened(tight, gains, margin)
            if not (_is_narrow(sleeve) and np.isfinite(bound)) or self.stop[0]:
                break
            bonus = 2 * self._rounding(bound)
            within = self._within(sleeve, checkpoints.marks[0, ROW], part.row)
            with ThreadPoolExecutor(1) as pool:
                bounding = pool.submit(self._bound, checkpoints, part, sleeve, bonus)
                top, score = parallel.certify(within, checkpoints, part, NO_PATH, self.stop)
                bound, gains = bounding.result()
            if score >= bound > NO_PATH and bonus > self._rounding(score):
                return top, score
        return None

    def _around_windows(self, checkpoints: Checkpoints, part: Part) -> Sleeve:
        """The narrowest sleeve that holds every token while it may sound, and the part's two ends."""
        row, lowest, opened_at_first = checkpoints.marks[0, [ROW, LOW, HIGH]].tolist()
        last_unit = int(self.context.graph.progress[part.state])
        tokens = np.arange(max(lowest - 1, 0), last_unit)
        first, stop = (self.context.frame_scores.allowed[tokens] - row).clip(0, part.row - row).T
        tokens, first, stop = (field[first < stop] for field in (tokens, first, stop))
        n_blocks = -((row - part.row) // SPACING)
        opened, unclosed = np.full(n_blocks, opened_at_first), np.full(n_blocks, last_unit)
        np.maximum.at(opened, first // SPACING, tokens + 2)
        np.minimum.at(unclosed, (stop - 1) // SPACING, tokens)
        opened, unclosed = np.maximum.accumulate(opened), np.minimum.accumulate(unclosed[::-1])[::-1]
        low, high = np.minimum(opened, unclosed) - _SPARE_UNITS, np.maximum(opened, unclosed) + _SPARE_UNITS
        low[0], high[-1] = lowest, last_unit + 1
        return Sleeve(low.clip(lowest, last_unit) & -WIDTH, (high.clip(max=last_unit + 1) + WIDTH - 1) & -WIDTH)

    def _bound(self, checkpoints: Checkpoints, part: Part, sleeve: Sleeve, bonus: float) -> tuple[float, np.ndarray]:
        gains, exits = np.zeros(len(sleeve.low)), np.empty(len(self.context.layout.jumps.cost), np.int64)
        outside = self._outside._replace(bonus=bonus)
        scratch = checkpoints._replace(row=np.full_like(checkpoints.row, NO_PATH), table=checkpoints.table.copy())
        return upper_bound(self.context, scratch, part, sleeve, outside, exits, gains, self.stop), gains

    def _rounding(self, score: float) -> float:
        """How far a sum of scores and credits can be off."""
        context, credit = self.context, self._outside.credit
        return (context.rounding + 4 * len(credit) * _EPSILON) * (2 * context.magnitude + abs(score) + credit[-1] + 1)

    def _within(self, sleeve: Sleeve, first: int, last: int) -> SearchContext:
        """The context whose band, between these rows, is the sleeve."""
        rows, block = slice(first + 1, last + 1), np.arange(last - first) // SPACING
        lowest_states = np.searchsorted(self.context.graph.progress, sleeve.low.astype(np.int32))
        self._narrowed.low[rows] = np.maximum(self.context.low[rows], lowest_states[block])
        self._narrowed.ceilings[rows] = sleeve.high[block]
        return self._narrowed

    @lazy
    def _narrowed(self) -> SearchContext:
        return self.context._replace(low=self.context.low.copy(), ceilings=np.empty_like(self.context.low))

    @lazy
    def _outside(self) -> Outside:
        costs = self.context.layout.costs.reshape(-1, self.context.layout.pitch)
        rates = np.minimum(costs[SKIP], _HIGHEST_RATE)
        lower_to_shares(self.context.layout.jumps, rates)
        return Outside(np.r_[0, np.cumsum(rates)], float(costs[OPENING].min()), 0.0)


def _is_narrow(sleeve: Sleeve) -> bool:
    return bool((sleeve.high - sleeve.low).mean() <= _LARGEST_SHARE * (sleeve.high[-1] - sleeve.low[0]))


def _widened(sleeve: Sleeve, gains: np.ndarray, margin: float) -> Sleeve:
    """Give each block the units of all the blocks around it, as far as it takes to gain `margin` over silence."""
    gains = np.nan_to_num(gains, posinf=0, neginf=0)
    peak, trough = np.maximum.accumulate(gains), np.minimum.accumulate(gains[::-1])[::-1]
    blocks = np.arange(len(gains))
    earlier, later = np.searchsorted(peak, trough - margin) - 1, np.searchsorted(trough, peak + margin)
    return Sleeve(sleeve.low[earlier.clip(0, blocks)], sleeve.high[later.clip(blocks, blocks[-1])])
