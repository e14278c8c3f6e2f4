"""What it costs to leave words out and to pass over speech, as options for the trellis. All costs are in nats."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from alignscope.speech.text.transcript import Transcript

LONGEST_RUN = 1024  # words

_SHORT_PASSAGE = 12  # words


@dataclass(frozen=True)
class Costs:
    """Infinity forbids. docs/mismatch.md explains the defaults."""

    word: float = 7.0  # for each token of a word that is left out
    wildcard: float = 0.5  # for each frame of speech that no word spells
    skip_opening: float = 8.0  # once for a run of words that is left out
    wildcard_opening: float = 14.0  # once for a stretch of untranscribed speech


DEFAULT_COSTS = Costs()


def trellis_options(transcript: "Transcript", costs: Costs = DEFAULT_COSTS) -> dict[str, Any]:
    """Keyword options for `align`, `Trellis` and the rest, under which text and speech may each have more."""
    openings = np.full(len(transcript.tokens) + 1, math.inf)
    openings[transcript.word_tokens[:, 0]] = openings[-1] = costs.wildcard_opening
    if math.isfinite(costs.wildcard_opening):
        # Free, so that the wildcard can close at each pause. Paid each time, it would draw nearby words to the pauses.
        openings[_edges(transcript)[transcript.breaks]] = 0.0
    wildcard = costs.wildcard
    if math.isinf(wildcard) and transcript.estimated.any():  # these words have no other way to be heard
        wildcard, openings[:] = DEFAULT_COSTS.wildcard, math.inf
    return {"group_skips": group_skips(transcript, costs), "wildcard_cost": wildcard, "wildcard_opening": openings}


def group_skips(transcript: "Transcript", costs: Costs = DEFAULT_COSTS) -> np.ndarray | None:
    """Rows (start, stop, cost). Row i drops word i with the delimiter after it; the later rows drop several words.

    A skip takes a frame, and a sentence that was never spoken may have left no pause. So lines and sentences go in
    one step, and aligned runs of 2, 4, 8, ... words let any other run go in a few, at two rows for each word.
    A passage that was found to be unspoken has a flat price, or its words would be crammed in wherever they half fit.
    """
    if math.isinf(costs.word + costs.skip_opening):
        return None
    count = len(transcript)
    edges = _edges(transcript)
    runs = [transcript.lines, transcript.sentences]
    for power in range(1, LONGEST_RUN.bit_length()):
        starts = np.arange(0, count, 1 << power)
        runs.append(np.column_stack([starts, np.minimum(starts + (1 << power), count)]))
    first, last = np.divmod(np.unique(np.concatenate(runs) @ [count + 1, 1]), count + 1)
    several = last - first > 1
    first, last = np.r_[np.arange(count), first[several]], np.r_[np.arange(count) + 1, last[several]]
    price = costs.skip_opening + costs.word * (edges[last] - edges[first])
    return np.concatenate([np.column_stack([edges[first], edges[last], price]), _passage_skips(transcript, costs)])


def _passage_skips(transcript: "Transcript", costs: Costs) -> np.ndarray:
    """A short passage may have been taken one word too far, so it is cheaper without its first word, or its last."""
    if not len(passages := transcript.passages):
        return np.empty((0, 3))
    short = passages[(np.diff(passages)[:, 0] <= _SHORT_PASSAGE) & ~np.isin(passages[:, 0], transcript.breaks)]
    ranges = np.concatenate([passages, *(short + np.array(less) for less in ((1, 0), (0, -1), (1, -1)))])
    ends = np.repeat([2, 1, 1, 0], [len(passages), *[len(short)] * 3])
    rows = np.column_stack([_edges(transcript)[ranges], costs.skip_opening + costs.word * ends])
    return rows[np.diff(ranges)[:, 0] > 1]


def _edges(transcript: "Transcript") -> np.ndarray:
    return np.append(transcript.word_tokens[:, 0], len(transcript.tokens))
