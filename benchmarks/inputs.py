"""Emissions to time: the real ones of a data folder, or generated ones."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

TWELVE_MINUTES = 36_000


class Case(NamedTuple):
    log_probs: np.ndarray
    tokens: np.ndarray

    def repeated(self, copies: int) -> "Case":
        return Case(np.tile(self.log_probs, (copies, 1)), np.tile(self.tokens, copies))

    def shuffled(self) -> "Case":
        return Case(self.log_probs, np.random.default_rng(0).permutation(self.tokens))


def word_costs(n_tokens: int) -> dict[str, Any]:
    """Options like the speech pipeline's defaults, for words of five tokens."""
    lengths = 5 << np.arange(11)
    starts = [np.arange(0, n_tokens, length) for length in lengths]
    first = np.concatenate(starts)
    stop = np.minimum(first + np.repeat(lengths, list(map(len, starts))), n_tokens)
    return {
        "group_skips": np.c_[first, stop, 8 + 7 * (stop - first)],
        "wildcard_cost": 0.5,
        "wildcard_opening": np.where(np.arange(n_tokens + 1) % 5, np.inf, 14),
    }


def generated(n_frames: int, n_columns: int = 32, density: float = 0.27, misheard: float = 0.01, seed: int = 0) -> Case:
    """Spiky scores with `density` tokens a frame, of which the share `misheard` sounds more like another token."""
    rng = np.random.default_rng(seed)
    n_tokens = int(n_frames * density)
    tokens = 1 + np.cumsum(rng.integers(1, n_columns - 1, n_tokens)) % (n_columns - 1)
    spoken = np.sort(rng.choice(n_frames, n_tokens, replace=False))
    said = np.zeros(n_frames, int)
    said[spoken] = tokens
    logits = rng.standard_normal((n_frames, n_columns), np.float32)
    logits *= 2
    logits[:, 0] += 6
    logits[np.arange(n_frames), said] = 17
    wrong = spoken[rng.random(n_tokens) < misheard]
    logits[wrong, said[wrong]] = 12
    logits[wrong, rng.integers(1, n_columns, len(wrong))] = 17
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return Case(logits, tokens)


def speech(data: Path | None, quick: bool) -> dict[str, Case]:
    """Twelve minutes each of "clean", "mixed" and "noisy"."""
    rates = {"clean": 0.001, "mixed": 0.05, "noisy": 0.1}
    if data is None or quick:
        return {name: generated(600 if quick else TWELVE_MINUTES, misheard=rate) for name, rate in rates.items()}
    saved = {name: np.load(data / "emissions" / f"{name}.npz") for name in rates}
    return {name: Case(arrays["log_probs"], arrays["tokens"]) for name, arrays in saved.items()}
