"""`forced_align` and `merge_tokens`, with the signatures and results of torchaudio's."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from alignscope.errors import AlignscopeError, InputError
from alignscope.trellis import validation
from alignscope.trellis.align import align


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
    """
    scores, tokens = validation.as_array(log_probs, "log_probs"), validation.as_array(targets, "targets")
    if scores.ndim != 3 or tokens.ndim != 2 or len(scores) != len(tokens):
        raise InputError(
            "log_probs must be (batch, frames, columns) and targets (batch, tokens), "
            f"not {scores.shape} and {tokens.shape}."
        )
    size, blank = len(scores), validation.as_blank(blank, scores.shape[2])
    frame_counts = _lengths(input_lengths, size, scores.shape[1], "input_lengths")
    token_counts = _lengths(target_lengths, size, tokens.shape[1], "target_lengths")
    labels = np.empty(scores.shape[:2], tokens.dtype if tokens.dtype.char in "ilq" else np.int64)
    read = np.empty(scores.shape[:2], scores.dtype)

    def align_items(items: range) -> None:
        for item in items:
            frames = frame_counts[item]
            try:
                alignment = align(scores[item, :frames], tokens[item, : token_counts[item]], blank=blank)
            except AlignscopeError as error:
                raise type(error)(f"Item {item} of the batch: {error}" if size > 1 else str(error)) from None
            labels[item, :frames], read[item, :frames] = alignment.columns, alignment.emissions
            if frames < scores.shape[1]:
                labels[item, frames:], read[item, frames:] = blank, 0

    workers = min(size, os.cpu_count() or 1) if size > 1 else 1
    if workers > 1:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(align_items, [range(worker, size, workers) for worker in range(workers)]))
    else:
        align_items(range(size))
    if not validation.is_tensor(log_probs):
        return labels, read
    import torch

    labels_out, read_out = torch.from_numpy(labels), torch.from_numpy(read)
    if log_probs.is_cpu and read_out.dtype == log_probs.dtype:
        return labels_out, read_out
    return labels_out.to(log_probs.device), read_out.to(log_probs.device, log_probs.dtype)


def _lengths(given: Any, size: int, most: int, name: str) -> list[int]:
    if given is None:
        return [most] * size
    array = validation.as_array(given, name)
    if array.shape != (size,) or (size and array.dtype.kind == "f"):
        raise InputError(f"{name} must hold one whole number for each of the {size} items.")
    lengths = array.tolist()
    for item, length in enumerate(lengths):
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
