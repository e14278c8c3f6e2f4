"""Decimals as they were typed. In floating point, −0.1 − 0.2 is not −0.3.

So every solver is given the example in units of its last decimal place, where all sums are whole numbers and exact.
A result is divided back once, which gives the float that prints as the true decimal.
"""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np

from alignscope_explorer.state.recording import SmallExample

MAX_DIGITS = 13
"""From the largest number's first digit to the last decimal place. The sums then have 15, which a float keeps."""
ROUNDED_PLACES = 3


def places(example: SmallExample) -> int:
    exponents = (Decimal(repr(value)).normalize().as_tuple().exponent for value in _numbers(example).tolist())
    return -min([0, *map(int, exponents)])


def is_exact(example: SmallExample) -> bool:
    return len(str(int(np.abs(_numbers(example)).max(initial=0)))) + places(example) <= MAX_DIGITS


def rounded(example: SmallExample) -> SmallExample:
    """For a model's scores, which nobody typed and which have no end of decimals."""
    scores = example.log_probs.astype(np.float64).round(ROUNDED_PLACES)
    return replace(example, log_probs=scores, skip_cost=float(np.round(example.skip_cost, ROUNDED_PLACES)))


def in_units(example: SmallExample) -> tuple[SmallExample, int]:
    """The example in whole numbers, and how many of them make 1."""
    scale = 10 ** places(example)
    scores = np.rint(example.log_probs.astype(np.float64) * scale)
    return replace(example, log_probs=scores, skip_cost=float(np.rint(example.skip_cost * scale))), scale


def written(value: float) -> str:
    """With all its decimals, and in a form that can be typed again."""
    text = np.format_float_positional(value + 0.0, trim="-")
    return text.replace("-", "−").replace("inf", "∞")


def _numbers(example: SmallExample) -> np.ndarray:
    values = np.unique(np.append(example.log_probs.astype(np.float64), example.skip_cost))
    return values[np.abs(values) < math.inf]
