"""Places where text and audio surely meet: long runs of tokens that the model heard just so, and that lie in order.

A run counts if the text has it as often as it was heard, which is once in most recordings. The nth is then paired with
the nth, so repeated copies cost no more than any other text.

A weak model hears few such runs, and other ones in each copy. `faint_anchors` takes shorter runs, paired in every way.
"""

from typing import NamedTuple

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.trellis.kernels.jit import kernel

_RUN_NATS = 45  # the information in a run: 16 letters, or 8 pieces of words
_SUPPORT_RUNS = 3  # two texts share a phrase by chance, but not this many runs' length at one pace
_FAINT_SHARE = 0.6  # of a run's length
_FAINT_RUNS, _FAINT_REACH = 6, 30  # so many in a row at one pace, each within so many lengths of the last
_MOST_PAIRS = 8_000_000
_SURE_COST = 0.1  # nats for each token
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Heard(NamedTuple):
    """The greedy reading."""

    tokens: np.ndarray
    frames: np.ndarray  # where each begins

    @classmethod
    def of(cls, emissions: Emissions, frames: tuple[int, int]) -> "Heard":
        columns = emissions.best_columns[slice(*frames)]
        at = np.flatnonzero((np.diff(columns, prepend=-1) != 0) & (columns != emissions.blank))
        again = (columns[at] == emissions.delimiter) & (np.diff(columns[at], prepend=-1) == 0)
        return cls(columns[at[~again]], at[~again] + frames[0])

    def is_unsure(self, emissions: Emissions, frames: tuple[int, int]) -> bool:
        """Whether the model doubts what it hears in these frames."""
        at = slice(*self.frames.searchsorted(frames))
        return bool((emissions.log_probs[self.frames[at], self.tokens[at]] + _SURE_COST).sum() < 0)


def run_length(tokens: np.ndarray) -> int:
    shares = np.unique(tokens, return_counts=True)[1] / max(1, len(tokens))
    return round(_RUN_NATS / max(float(-shares @ np.log(shares)), 1.0))


def anchors(text: np.ndarray, heard: np.ndarray, length: int) -> np.ndarray:
    """(n, 2): a token of `text` and of `heard` in the middle of each run. Both rise."""
    if min(len(text), len(heard)) < _SUPPORT_RUNS * length:
        return np.empty((0, 2), np.int64)
    pairs, as_often = _pairs(_hashes(text, length), _hashes(heard, length))
    chain = _supported(_longest_chain(pairs[as_often]), length)
    if not len(chain) and not as_often.all():
        # One side repeats itself throughout. Any copy will do, if it is the same one all along.
        chain = _supported(_longest_chain(pairs), length)
        # A weak model misses a run in some copies, and the chain then jumps to another copy. It holds up to there.
        jumps = np.flatnonzero(~_in_step(np.diff(chain, axis=0), length))
        chain = chain[: jumps[0] + 1] if len(jumps) else chain
    return chain + length // 2


def faint_anchors(text: np.ndarray, heard: np.ndarray, length: int) -> np.ndarray:
    """As `anchors`. The longest chain of all pairs uses every copy of a repeated text, and so each in its turn."""
    length = round(_FAINT_SHARE * length)
    if min(len(text), len(heard)) < _FAINT_RUNS * length:
        return np.empty((0, 2), np.int64)
    chain = _longest_chain(_all_pairs(_hashes(text, length), _hashes(heard, length)))[:, ::-1]
    if not len(chain):
        return chain
    steps = np.diff(chain, axis=0)
    longer = steps.max(axis=1)
    together = (np.abs(steps[:, 0] - steps[:, 1]) <= 3 + longer / 4) & (longer <= _FAINT_REACH * length)
    cluster, run = np.r_[0, np.cumsum(~together)], np.r_[0, np.cumsum(~together | (longer >= length))]
    first, last = run[cluster.searchsorted(cluster)], run[cluster.searchsorted(cluster, "right") - 1]
    # A cluster's outer runs may have joined it by chance.
    return chain[(last - first + 1 >= _FAINT_RUNS) & (first < run) & (run < last)] + length // 2


def _all_pairs(text: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Rows (place in `heard`, place in `text`), the latter falling, so that a rising chain takes one for each."""
    order = np.argsort(text, kind="stable")
    first, stop = (text[order].searchsorted(heard, side) for side in ("left", "right"))
    counts = stop - first
    counts[np.arange(len(heard)) % (counts.sum() // _MOST_PAIRS + 1) > 0] = 0
    places = np.repeat(np.arange(len(heard)), counts)
    ranks = np.arange(len(places)) - (np.cumsum(counts) - counts)[places]
    return np.column_stack([places, order[stop[places] - 1 - ranks]])


def _hashes(tokens: np.ndarray, length: int) -> np.ndarray:
    values = tokens.astype(np.uint64)
    hashes = np.zeros(len(tokens) - length + 1, np.uint64)
    for place in range(length):
        hashes += values[place : place + len(hashes)]
        hashes *= _MULTIPLIER
    return hashes


def _pairs(text: np.ndarray, heard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nth place of each hash in both, in the order of the text; and whether both have it equally often."""
    text_order, heard_order = np.argsort(text, kind="stable"), np.argsort(heard, kind="stable")
    text, heard = text[text_order], heard[heard_order]
    first, stop = text.searchsorted(text), text.searchsorted(text, "right")
    heard_first, heard_stop = heard.searchsorted(text), heard.searchsorted(text, "right")
    partner = heard_first + np.arange(len(text)) - first
    found = np.flatnonzero(partner < heard_stop)
    found = found[np.argsort(text_order[found])]
    pairs = np.column_stack([text_order[found], heard_order[partner[found]]])
    return pairs, (stop - first == heard_stop - heard_first)[found]


def _longest_chain(pairs: np.ndarray) -> np.ndarray:
    return pairs[_longest_rise(np.ascontiguousarray(pairs[:, 1]))]


@kernel
def _longest_rise(values: np.ndarray) -> np.ndarray:
    """The indices of a longest increasing subsequence, by patience sorting."""
    tops, before, piles = np.empty(len(values), np.int64), np.empty(len(values), np.int64), 0
    for index in range(len(values)):
        low, high = 0, piles
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if values[tops[middle]] < values[index] else (low, middle)
        before[index] = tops[low - 1] if low else -1
        tops[low], piles = index, max(piles, low + 1)
    for pile in range(piles - 1, 0, -1):
        tops[pile - 1] = before[tops[pile]]
    return tops[:piles]


def _in_step(steps: np.ndarray, length: int) -> np.ndarray:
    """Whether text and speech advance alike. In noise the model misses up to a third of the letters."""
    return np.abs(steps[..., 0] - steps[..., 1]) <= length + steps.max(-1) / 3


def _supported(chain: np.ndarray, length: int) -> np.ndarray:
    """Without the runs that stand alone."""
    if not len(chain):
        return chain
    steps = np.diff(chain, axis=0)
    together = _in_step(steps, length) & (steps[:, 0] < 50 * length)
    cluster = np.r_[0, np.cumsum(~together)]
    covered = np.bincount(cluster, np.r_[length, np.where(together, steps[:, 0].clip(None, length), length)])
    return chain[covered[cluster] >= _SUPPORT_RUNS * length]
