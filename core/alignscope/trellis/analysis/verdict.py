"""The verdict on two paths through the same frames."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from alignscope.errors import InputError
from alignscope.trellis.alignment import Alignment

_UNPAIRED = -2


@dataclass(frozen=True)
class Verdict:
    """How another alignment stands beside ours.

    Attributes:
        verdict: "identical", "equally good", "worse" or "better".
        gap: Our score minus the other's.
        frames: The frames that the two give to different tokens. Those of two texts are paired first.
    """

    verdict: str
    gap: float
    frames: np.ndarray

    def __str__(self) -> str:
        differing = (
            f"{len(self.frames):,} frame differs" if len(self.frames) == 1 else f"{len(self.frames):,} frames differ"
        )
        if self.verdict == "identical":
            return "identical"
        amount = "" if self.verdict == "equally good" else f" by {abs(self.gap):.4g}"
        return f"{self.verdict}{amount} ({differing})"


def verdict_on(ours: Alignment, other: Alignment) -> Verdict:
    """The verdict on `other`. Scores that differ by no more than float64's rounding count as equal."""
    if len(ours.positions) != len(other.positions):
        raise InputError(
            f"One alignment has {len(ours.positions)} frames and the other {len(other.positions)}. To compare two "
            "models word by word, pass the results of align_recording themselves, or their annotations."
        )
    frames = np.flatnonzero((_in_tokens_of(other, ours) != other.positions) | (ours.wildcard != other.wildcard))
    gap = ours.score - other.score
    if abs(gap) > 1e-13 * (abs(ours.score) + np.abs(ours.emissions).sum()):
        return Verdict("worse" if gap > 0 else "better", gap, frames)
    return Verdict("equally good" if len(frames) else "identical", 0.0, frames)


def _in_tokens_of(other: Alignment, ours: Alignment) -> np.ndarray:
    """Our positions, as indices into the other's tokens. One letter more in a text would shift all that follow it."""
    sounded = [np.flatnonzero(path.starts >= 0) for path in (ours, other)]
    if ours.n_tokens == other.n_tokens:
        both = np.intersect1d(sounded[0], sounded[1])
        if np.array_equal(ours.columns[ours.starts[both]], other.columns[other.starts[both]]):
            return ours.positions
    left, right = (path.columns[path.starts[tokens]] for path, tokens in zip((ours, other), sounded, strict=True))
    partner = np.full(ours.n_tokens + 1, _UNPAIRED)
    partner[-1] = -1
    for kind, i, stop, j, _ in Levenshtein.opcodes(left.tolist(), right.tolist(), score_hint=0).as_list():
        if kind == "equal":
            partner[sounded[0][i:stop]] = sounded[1][j : j + stop - i]
    # Among repeats, labels cannot say which is which. A token that begins in the same frame in both is the same one.
    frames = ours.starts[sounded[0]]
    there = other.positions[frames]
    same = (there >= 0) & (other.columns[frames] == left) & (np.r_[other.starts, -1][there] == frames)
    partner[sounded[0][same]] = there[same]
    return partner[ours.positions]
