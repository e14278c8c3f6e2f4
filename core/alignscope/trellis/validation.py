"""Turn what the caller passes into the arrays that the kernels take, or say what is wrong with it."""

import numbers
import sys
from typing import Any

import numpy as np

from alignscope.errors import InputError, LimitError
from alignscope.trellis.kernels.graph import WILDCARD
from alignscope.trellis.kernels.topologies import first_bad_token

MAX_FRAMES = 20_000_000
MAX_TOKENS = 5_000_000
MAX_COLUMNS = 1_000_000

_SCORE_TYPES = (np.dtype(np.float32), np.dtype(np.float64))


def is_tensor(value: Any) -> bool:
    """Only a program that has imported torch can hold a tensor, so this never imports it."""
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    return tensor is not None and isinstance(value, tensor)


def as_array(value: Any, name: str) -> np.ndarray:
    if type(value) is not np.ndarray:
        if is_tensor(value):
            narrow = value.dtype.itemsize < 4 and value.dtype.is_floating_point  # NumPy has no bfloat16
            value = (value.float() if narrow else value).numpy(force=value.requires_grad or not value.is_cpu)
        try:
            value = np.asarray(value)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"{name} must be a rectangular array of numbers.") from error
    if value.dtype.kind not in "fiu":
        raise InputError(f"{name} must hold real numbers, not {value.dtype.name} values.")
    return value


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise LimitError(f"{count:,} {what} are past the limit of {limit:,}.")


def as_integer(value: Any, name: str) -> int:
    if type(value) is not int:
        if is_tensor(value) and value.numel() == 1:
            value = value.item()
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise InputError(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def as_range(bounds: Any, size: int, name: str) -> tuple[int, int]:
    """A half-open range, cut to 0:size."""
    try:
        start, stop = (as_integer(bound, name) for bound in bounds)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a pair of whole numbers, (start, stop), not {bounds!r}.") from error
    if max(start, 0) >= min(stop, size):
        raise InputError(f"{name} {start}:{stop} holds nothing of 0:{size}.")
    return max(start, 0), min(stop, size)


def as_log_probs(value: Any) -> np.ndarray:
    scores = as_array(value, "log_probs")
    if scores.ndim != 2 or not scores.shape[1]:
        raise InputError(f"log_probs must have the shape (frames, columns), not {scores.shape}.")
    check_limit(scores.shape[0], MAX_FRAMES, "frames")
    check_limit(scores.shape[1], MAX_COLUMNS, "columns")
    return for_kernels(scores)


def for_kernels(scores: np.ndarray) -> np.ndarray:
    """A contiguous, read-only float32 or float64 view, so that each kernel is compiled for two types only."""
    dtype = scores.dtype if scores.dtype in _SCORE_TYPES else _SCORE_TYPES[scores.dtype.itemsize > 2]
    scores = np.ascontiguousarray(scores, dtype)
    scores = scores.view() if scores.flags.aligned else scores.copy()
    scores.setflags(write=False)
    return scores


def as_blank(value: Any, n_columns: int) -> int:
    blank = as_integer(value, "blank")
    if not 0 <= blank < n_columns:
        raise InputError(f"blank is {blank}, but the columns are 0 to {n_columns - 1}.")
    return blank


def as_tokens(value: Any, n_columns: int, blank: int, wildcard: bool) -> np.ndarray:
    given = as_array(value, "tokens")
    if given.ndim != 1:
        raise InputError(f"tokens must be a flat list of columns, not of shape {given.shape}.")
    check_limit(len(given), MAX_TOKENS, "tokens")
    if given.dtype.kind == "f":
        fractional = np.flatnonzero(~np.isfinite(given) | (given != np.floor(given)))
        if len(fractional):
            raise InputError(f"The token at position {fractional[0]} is {given[fractional[0]]}, not a whole number.")
    tokens = (given if given.dtype.kind == "i" else np.clip(given.astype(float), -1e18, 1e18)).astype(np.int64)
    position = first_bad_token(tokens, n_columns, blank, wildcard)
    if position >= 0:
        token = tokens[position]
        if token == WILDCARD:
            raise InputError(f"The token at position {position} is the wildcard, which needs a finite wildcard_cost.")
        fault = "the blank" if token == blank else f"not among the columns 0 to {n_columns - 1}"
        raise InputError(f"The token at position {position} is {token}, which is {fault}.")
    return tokens


def as_costs(value: Any, count: int, name: str, each: str) -> np.ndarray:
    """`count` costs, from one number or one for each."""
    costs = as_array(value, name).astype(np.float64)
    if costs.ndim and costs.shape != (count,):
        raise InputError(f"{name} must be one number or one per {each} ({count}), not of shape {costs.shape}.")
    if not (costs >= 0).all():
        position = int(np.argmin(costs >= 0))
        where = f" at position {position}" if costs.ndim else ""
        raise InputError(f"{name} is {costs.flat[position]}{where}, but a cost must be 0 or more (inf forbids).")
    return costs if costs.ndim else np.full(count, costs)


def as_groups(value: Any, n_tokens: int, name: str, fields: tuple[str, ...] = ("start", "stop")) -> np.ndarray:
    """Rows that begin with a range of tokens."""
    rows = as_array(value, name)
    if not rows.size:
        return np.empty((0, len(fields)), rows.dtype)
    if rows.ndim != 2 or rows.shape[1] != len(fields):
        raise InputError(f"{name} must be rows of ({', '.join(fields)}), not of shape {rows.shape}.")
    start, stop = rows[:, 0], rows[:, 1]
    valid = (start >= 0) & (start <= stop) & (stop <= n_tokens) & (start == np.floor(start)) & (stop == np.floor(stop))
    if not valid.all():
        row = int(np.argmin(valid))
        raise InputError(f"Row {row} of {name}, {start[row]:g}:{stop[row]:g}, is no range of the {n_tokens} tokens.")
    return rows


def check_scores(log_probs: np.ndarray) -> None:
    """Name the first frame that holds NaN or +inf."""
    peaks = log_probs.max(axis=1)
    if not (peaks < np.inf).all():
        frame = int(np.argmin(peaks < np.inf))
        column = int(np.argmin(log_probs[frame] < np.inf))
        raise InputError(
            f"log_probs holds {log_probs[frame, column]:+} at frame {frame}, column {column}.".replace("+nan", "NaN")
        )
