"""How the times in a file relate to the recording's: audio = rate × given + offset, where the offset may jump.

An utterance allows every offset under which its speech lies inside its given times, or these inside its speech. For
each likely rate, a Viterbi search gives each utterance one of the offsets that several allow, and pays for each jump.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

TOLERANCE = 0.5  # seconds by which an utterance must miss to count fully against a clock
FRAME_RATES = ((24000 / 1001, 25.0), (24.0, 25.0), (24000 / 1001, 24.0))

# Costs, in utterances that miss.
_JUMP = 2.2
_SHIFT = 0.6
_DRIFT = 1.3
_ODD_RATE = 0.3
_STANDARD = (1.0, *(ratio for slow, fast in FRAME_RATES for ratio in (slow / fast, fast / slow)))
_MOST_OFFSETS = 200
_WORTH_TELLING = 0.8  # seconds


@dataclass(frozen=True, eq=False)
class Clock:
    rate: float
    offsets: np.ndarray  # one for each utterance

    def __call__(self, given: np.ndarray) -> np.ndarray:
        """The recording's times for (utterances, 2) given ones."""
        return given * self.rate + self.offsets[:, None]

    @property
    def jumps(self) -> np.ndarray:
        """The utterances that have another offset than the one before."""
        return np.flatnonzero(np.diff(self.offsets)) + 1

    def describe(self, given: np.ndarray) -> str | None:
        """What is wrong with the given times, if it is enough to notice."""
        late = given[:, 0] - self(given)[:, 0]
        if np.nanmax(np.abs(late)) < _WORTH_TELLING:
            return None
        first, last = late[~np.isnan(late)][[0, -1]]
        if self.rate == 1 and not len(self.jumps):
            return f"The transcript's times are {_lateness(first)}, and were corrected."
        faults = []
        if self.rate != 1:
            pairs = [pair for pair in FRAME_RATES if abs(abs(np.log(self.rate)) - np.log(pair[1] / pair[0])) < 1e-9]
            cause = " (as between {:.5g} and {:.5g} frames a second)".format(*pairs[0]) if pairs else ""
            faults.append(f"drift by {abs(self.rate - 1):.1%}{cause}")
        if len(self.jumps):
            at = np.nanmin(self(given)[self.jumps[0] :, 0])
            faults.append("jump" + f" {len(self.jumps)} times, first" * (len(self.jumps) > 1) + f" at {at:,.0f} s")
        return (
            f"The transcript's times {' and '.join(faults)}, and were corrected: "
            f"the first is {_lateness(first)} and the last {_lateness(last)}."
        )


def likely_clocks(given: np.ndarray, found: np.ndarray, weights: np.ndarray) -> list[Clock]:
    """The best clock for each likely rate, best first; none if the given times explain what was found.

    `given` and `found` are (utterances, 2) seconds. `weights`, from 0 to 1, say how surely each was found.
    """
    known = np.flatnonzero(weights > 0)
    owner = (known.searchsorted(np.arange(len(given)), side="right") - 1).clip(0)
    given, found, weights = given[known], found[known], weights[known]
    if weights @ _misses(given, found, 0.0) <= _SHIFT:
        return []
    ranked = []
    for rate in _rates(given[:, 0], found[:, 0]):
        cost, offsets = _offsets(given * rate, found, weights)
        ranked.append((cost + _DRIFT * (rate != 1) + _ODD_RATE * (rate not in _STANDARD), Clock(rate, offsets[owner])))
    return [clock for _, clock in sorted(ranked, key=lambda pair: pair[0])]


def _rates(given: np.ndarray, found: np.ndarray) -> Iterator[float]:
    """Those of film and video, and the median slopes over short and long distances, of which jumps spoil the long."""
    yield from _STANDARD
    for lag in {max(1, len(given) // 2), max(1, len(given) // 10)}:
        run, rise = given[lag:] - given[:-lag], found[lag:] - found[:-lag]
        if (run > 0).sum() > 3 and (slope := float(np.median(rise[run > 0] / run[run > 0]))) > 0:
            yield slope


def _misses(given: np.ndarray, found: np.ndarray, offsets: np.ndarray | float) -> np.ndarray:
    """(..., utterances), from 0 to 1, for offsets of shape (..., 1)."""
    low, high = np.sort(found - given, axis=1).T
    return np.square((np.maximum(low - offsets, offsets - high) / TOLERANCE).clip(0, 1))


def _offsets(given: np.ndarray, found: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The cheapest sequence of offsets, and its cost."""
    differences = found - given
    # A cue often stays on after its speech has ended, so its start tells more.
    own = np.where(np.abs(np.diff(differences)[:, 0]) < 2 * TOLERANCE, differences.mean(1), differences[:, 0])
    steps, counts = np.unique(np.round(2 * own / TOLERANCE), return_counts=True)
    steps = steps[np.argsort(-counts, kind="stable")[:_MOST_OFFSETS]]
    candidates = np.r_[0, steps[np.abs(steps) > 1] * TOLERANCE / 2]
    costs = (weights * _misses(given, found, candidates[:, None])).T
    total = _SHIFT * (candidates != 0)
    stayed, leaders = np.empty(costs.shape, bool), np.empty(len(costs), int)
    for index, row in enumerate(costs):
        leaders[index] = total.argmin()
        jump = total[leaders[index]] + _JUMP
        stayed[index] = total <= jump
        total = np.minimum(total, jump) + row
    path, state = np.empty(len(costs), int), total.argmin()
    for index in reversed(range(len(costs))):
        path[index] = state
        state = state if stayed[index, state] else leaders[index]
    offsets = candidates[path]
    for part in np.split(np.arange(len(path)), np.flatnonzero(np.diff(path)) + 1):
        near = own[part][np.abs(own[part] - offsets[part]) < 2 * TOLERANCE]
        if path[part[0]] and len(near):
            offsets[part] = np.median(near)
    return float(total.min()), offsets


def _lateness(seconds: float) -> str:
    return f"{abs(seconds):,.1f} s {'late' if seconds > 0 else 'early'}" if abs(seconds) >= TOLERANCE else "right"
