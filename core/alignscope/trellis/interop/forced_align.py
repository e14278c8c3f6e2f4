"""`forced_align` and `merge_tokens`, with the signatures and results of torchaudio's."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from alignscope.errors import AlignscopeError, InputError, LimitError, NoPathError
from alignscope.trellis import validation
from alignscope.trellis.align import align
from alignscope.trellis.kernels.solve import solve_batch
from alignscope.trellis.solver import parallel

_SLAB_FRAMES = 20_000  # a few milliseconds of work, after which Ctrl-C is heard
_UNPADDED = np.empty((0, 2), np.int64)


# torchaudio raises RuntimeError for most bad input, and that is what its callers catch.
class ForcedAlignInputError(InputError, RuntimeError):
    pass


class ForcedAlignLimitError(LimitError, RuntimeError):
    pass


class ForcedAlignNoPathError(NoPathError, RuntimeError):
    pass


_AS_RUNTIME_ERROR = {
    InputError: ForcedAlignInputError,
    LimitError: ForcedAlignLimitError,
    NoPathError: ForcedAlignNoPathError,
}


@dataclass
class TokenSpan:
    """A token, the frames start:end that it fills, and the mean of their scores."""

    token: int
    start: int
    end: int
    score: float

    def __len__(self) -> int:
        return self.end - self.start


def forced_align(
    log_probs: Any, targets: Any, input_lengths: Any = None, target_lengths: Any = None, blank: int = 0
) -> tuple[Any, Any]:
    """The best CTC path for each item of a batch.

    Args:
        log_probs: (B, T, V) A tensor or an array.
        targets: (B, L) Whatever lies past an item's target length is ignored.
        input_lengths: (B,) Default: all T.
        target_lengths: (B,) Default: all L.

    Returns:
        Each frame's label, (B, T) with the dtype of `targets`, and its log-probability, (B, T) with the dtype of
        `log_probs`. Past an item's length they are the blank and 0. Tensors come back on the device of `log_probs`.

    Raises:
        InputError, NoPathError: As `align` does. Here each is also a RuntimeError, as torchaudio's errors are.
    """
    try:
        scores, tokens = validation.as_array(log_probs, "log_probs"), validation.as_array(targets, "targets")
        labels, read = _align_batch(scores, tokens, input_lengths, target_lengths, blank)
    except AlignscopeError as error:
        raise _AS_RUNTIME_ERROR[type(error)](*error.args) from None
    if not validation.is_tensor(log_probs):
        return labels, read
    import torch

    labels_out, read_out = torch.from_numpy(labels), torch.from_numpy(read)
    if log_probs.is_cpu and read_out.dtype == log_probs.dtype:
        return labels_out, read_out
    return labels_out.to(log_probs.device), read_out.to(log_probs.device, log_probs.dtype)


def _align_batch(
    scores: np.ndarray, tokens: np.ndarray, input_lengths: Any, target_lengths: Any, blank: int
) -> tuple[np.ndarray, np.ndarray]:
    if scores.ndim != 3 or tokens.ndim != 2 or len(scores) != len(tokens):
        raise InputError(
            "log_probs must be (batch, frames, columns) and targets (batch, tokens), "
            f"not {scores.shape} and {tokens.shape}."
        )
    size, n_frames, n_columns = scores.shape
    blank, lengths = validation.as_blank(blank, n_columns), _UNPADDED
    if input_lengths is not None or target_lengths is not None:
        lengths = np.empty((size, 2), np.int64)
        lengths[:, 0] = _lengths(input_lengths, size, n_frames, "input_lengths")
        lengths[:, 1] = _lengths(target_lengths, size, tokens.shape[1], "target_lengths")
    # A kernel does the short items. `align` does the rest, and names what is wrong with one.
    plain = tokens.dtype.kind == "i" and n_columns <= validation.MAX_COLUMNS
    batch, texts = validation.for_kernels(scores), tokens.astype(np.int64, "C") if plain else tokens
    labels, read = np.empty((size, n_frames), np.int64), np.empty((size, n_frames), batch.dtype)
    step = _SLAB_FRAMES // (n_frames + 1) + 1

    def align_slab(item: int) -> None:
        stop = min(item + step, size)
        while (item := solve_batch(batch, texts, lengths, blank, item, stop, labels, read) if plain else item) < stop:
            frames, count = lengths[item] if len(lengths) else (n_frames, None)
            try:
                alignment = align(batch[item, :frames], texts[item, :count], blank=blank)
            except AlignscopeError as error:
                raise type(error)(f"Item {item} of the batch: {error}" if size > 1 else str(error)) from None
            labels[item, :frames], read[item, :frames] = alignment.columns, alignment.emissions
            labels[item, frames:], read[item, frames:] = blank, 0
            item += 1

    if size <= step:
        align_slab(0)
    else:
        with ThreadPoolExecutor(parallel.CORES) as pool:
            list(pool.map(align_slab, range(0, size, step)))
    label_type = tokens.dtype if tokens.dtype.char in "ilq" else np.int64
    return labels.astype(label_type, copy=False), read.astype(scores.dtype, copy=False)


def _lengths(given: Any, size: int, most: int, name: str) -> np.ndarray | int:
    if given is None:
        return most
    lengths = validation.as_array(given, name)
    if lengths.shape != (size,) or (size and lengths.dtype.kind == "f"):
        raise InputError(f"{name} must hold one whole number for each of the {size} items.")
    for item, length in enumerate(lengths.tolist()):
        if not 0 <= length <= most:
            raise InputError(f"{name}[{item}] is {length}, outside 0 to {most}.")
    return lengths


def merge_tokens(tokens: Any, scores: Any, blank: int = 0) -> list[TokenSpan]:
    """The runs of one item's labels that are not blank, given the (T,) labels and (T,) scores."""
    labels, values = validation.as_array(tokens, "tokens"), validation.as_array(scores, "scores")
    if labels.ndim != 1 or labels.shape != values.shape:
        raise InputError(f"tokens and scores must be flat and equally long, not {labels.shape} and {values.shape}.")
    if not len(labels):
        return []
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    ends = np.r_[starts[1:], len(labels)]
    means = np.add.reduceat(values.astype(np.float64), starts) / (ends - starts)
    kept = labels[starts] != blank
    return list(map(TokenSpan, *(field[kept].tolist() for field in (labels[starts], starts, ends, means))))
