"""The forward pass: residual convolutions at 10, 20 and 40 ms and back, with each scale's result carried across.

Most of the weights lie at the coarse scale, where they cost least; the fine one keeps the boundaries sharp.
training/network.py is the same network in torch.
"""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np

Weights = Mapping[str, np.ndarray]

DILATIONS = {"fine": (1,), "middle": (1, 2), "coarse": (1, 2, 1, 3, 1), "rising": (1,), "letter": (1,), "state": (1,)}
COARSEST = 4  # steps to a frame of the coarse scale
REACH = 56  # steps on each side that an output can depend on, rounded up to whole coarse frames


def forward(weights: Weights, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Log-probabilities of letters (steps / 2, letters) and of states (steps, states), for a multiple of 4 steps."""
    layer = partial(convolve, weights)

    def blocks(name: str, x: np.ndarray) -> np.ndarray:
        return residual_blocks(weights, name, x, DILATIONS[name])

    fine = blocks("fine", np.maximum(layer("input", levels), 0))
    middle = blocks("middle", layer("to_middle", fine.reshape(len(fine) // 2, -1)))
    coarse = blocks("coarse", layer("to_coarse", middle.reshape(len(middle) // 2, -1)))
    middle = blocks("rising", middle + layer("from_coarse", coarse).reshape(middle.shape))
    fine = fine + layer("from_middle", middle).reshape(fine.shape)
    letters, states = layer("letters", blocks("letter", middle)), layer("states", blocks("state", fine))
    return log_softmax(letters), log_softmax(states)


def convolve(weights: Weights, name: str, x: np.ndarray, dilation: int = 1) -> np.ndarray:
    """One matrix product for each tap, over (steps, channels) with zeros beyond both ends."""
    taps = weights[f"{name}.weight"]  # (width, in, out)
    centre = len(taps) // 2
    y = x @ taps[centre]
    for distance in range(1, centre + 1):
        shift = distance * dilation
        y[shift:] += x[:-shift] @ taps[centre - distance]
        y[:-shift] += x[shift:] @ taps[centre + distance]
    y += weights[f"{name}.bias"]
    return y


def residual_blocks(weights: Weights, name: str, x: np.ndarray, dilations: Iterable[int]) -> np.ndarray:
    for index, dilation in enumerate(dilations):
        y = convolve(weights, f"{name}.{index}", x, dilation)
        x = np.add(x, np.maximum(y, 0, out=y), out=y)
    return x


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """In place."""
    logits -= logits.max(1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(1, keepdims=True))
    return logits


@cache
def load_weights(path: Path) -> Weights:
    with np.load(path) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}
