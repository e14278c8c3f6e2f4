"""What an acoustic model made of a recording: a score for each label in each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import alignscope as als
from alignscope.errors import InputError
from alignscope.lazy import lazy
from alignscope.speech.acoustic.vocabulary import DELIMITERS, STARS, Vocabulary, named_blanks

_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Emissions:
    """Frame t begins at `t * frame_seconds`. The constructor takes scores as they are; `from_scores` checks them."""

    log_probs: np.ndarray = field(repr=False)  # float32 (frames, labels)
    vocabulary: tuple[str, ...] = field(repr=False)
    blank: int = 0
    delimiter: int | None = None  # the column that stands between words
    frame_seconds: float = 0.02
    model: str | None = None
    audio_seconds: float | None = None  # the recording's length, if it is known
    spectrum: np.ndarray | None = field(default=None, repr=False)  # see `spectrum.py`; None without audio
    text: str | None = field(default=None, repr=False)  # a transcript saved with the scores
    tokens: np.ndarray | None = field(default=None, repr=False)  # and its columns
    notes: tuple[str, ...] = ()  # what the user should be told about how a file was understood
    language: str | None = None  # the code that chose the model's adapter, if it has several
    phone_scores: np.ndarray | None = field(default=None, repr=False)  # the built-in model's, a row for each 10 ms

    @classmethod
    def from_scores(
        cls,
        scores: Any,
        vocabulary: Sequence[str],
        *,
        blank: int | None = None,
        name: str = "The array",
        **fields: Any,
    ) -> "Emissions":
        """From log-probabilities, logits or probabilities of shape (T, V) or (1, T, V).

        The blank and the word delimiter are found by their labels, unless they are given.
        """
        matrix, labels = score_matrix(scores, name), tuple(vocabulary)
        notes = list(fields.pop("notes", ()))
        if _ends_with_star(matrix, labels):
            star = matrix.shape[1] - 1
            matrix, labels = np.ascontiguousarray(matrix[:, :star]), labels[:star]
            if (tokens := fields.get("tokens")) is not None and star in tokens:
                fields["tokens"] = np.where(np.equal(tokens, star), als.WILDCARD, tokens)
            notes.append(f"The last column of {name} is a star, which matches anything. The wildcard takes its place.")
        elif len(labels) == matrix.shape[1] + 1 and labels[-1] in STARS:
            labels = labels[:-1]
        winners = np.bincount(matrix.argmax(1), minlength=matrix.shape[1])
        named = named_blanks(labels)
        if len(labels) + 1 == len(winners) and winners.argmax() == len(labels) and blank in (None, len(labels)):
            labels, blank = (*labels, "<blank>"), len(labels)  # NeMo's vocabularies leave the blank out
            notes.append(f"{name} has one column more than the vocabulary; the last is taken as the blank.")
        _check_width(matrix, len(labels), name)
        if blank is None:
            blank = max(named or range(len(labels)), key=lambda column: winners[column])
            if not named:
                notes.append(f"No label is named as the blank; it is taken to be the commonest, {labels[blank]!r}.")
        fields.setdefault("delimiter", next((labels.index(label) for label in DELIMITERS if label in labels), None))
        for role, column in ("blank", blank), ("word delimiter", fields["delimiter"]):
            if column is not None and not 0 <= column < len(labels):
                raise InputError(f"The {role} is column {column}, but {name} has columns 0 to {len(labels) - 1}.")
        if not 0 < fields.get("frame_seconds", cls.frame_seconds) <= 1:
            raise InputError(f"A frame cannot last {fields['frame_seconds']} s. For 20 ms, give 0.02.")
        log_probs, found = _as_log_probs(matrix, name)
        if found:
            notes.append(f"{name} holds {found}, which were turned into log-probabilities.")
        return cls(log_probs, labels, blank, notes=tuple(notes), **fields)

    @property
    def frames(self) -> int:
        return len(self.log_probs)

    @property
    def duration(self) -> float:
        """Seconds: the recording's, or else the frames'."""
        return self.frames * self.frame_seconds if self.audio_seconds is None else self.audio_seconds

    @lazy
    def speller(self) -> Vocabulary:
        return Vocabulary(self.vocabulary, self.blank, self.delimiter)

    @lazy
    def best_columns(self) -> np.ndarray:
        """Each frame's best column."""
        return self.log_probs.argmax(1)

    def heard_tokens(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """The greedy reading of these frames, as columns."""
        columns = self.best_columns[start:stop]
        return columns[(np.diff(columns, prepend=-1) != 0) & (columns != self.blank)]

    def heard(self, start: int = 0, stop: int | None = None) -> str:
        """The greedy reading of these frames."""
        return self.speller.read(self.heard_tokens(start, stop).tolist())


def score_matrix(scores: Any, name: str) -> np.ndarray:
    """`scores` as float32 (frames, labels)."""
    matrix = np.asarray(scores.detach().float().cpu() if hasattr(scores, "detach") else scores)
    if matrix.ndim == 3 and 1 in matrix.shape[:2]:
        matrix = matrix.reshape(-1, matrix.shape[2])
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{name} has shape {matrix.shape}. Emissions are (frames, labels), for one recording.")
    if matrix.dtype.kind not in "fiu":
        raise InputError(f"{name} holds values of type {matrix.dtype}, not scores.")
    return np.ascontiguousarray(matrix, np.float32)


def _ends_with_star(matrix: np.ndarray, labels: tuple[str, ...]) -> bool:
    """MMS's aligners append a column that is certain in every frame. A real label `*` is not."""
    columns, last = matrix.shape[1], matrix[:, -1]
    if columns < 3 or not (columns == len(labels) + 1 or (columns == len(labels) and labels[-1] in STARS)):
        return False
    if len(matrix) < 2 or not np.isfinite(last).all() or np.ptp(last) > 1e-3:
        return False
    return bool(last[0] == 0 > matrix.min() or last[0] >= matrix.max() - 1e-3)  # 0 is also appended to logits


def _check_width(matrix: np.ndarray, labels: int, name: str) -> None:
    rows, columns = matrix.shape
    if columns != labels and rows == labels:
        raise InputError(f"{name} is transposed: it has shape {matrix.shape}, and should be (frames, {labels}).")
    if columns != labels:
        raise InputError(f"{name} has {columns} columns, but the vocabulary has {labels} labels. Is it this model's?")


def _as_log_probs(matrix: np.ndarray, name: str) -> tuple[np.ndarray, str | None]:
    """Log-probabilities, and what `matrix` held if it was something else. Tolerances allow for 16-bit floats."""
    peaks = matrix.max(1)
    if not np.isfinite(peaks).all():
        frame = int(np.argmin(np.isfinite(peaks)))
        raise InputError(f"{name} has {'only -inf' if peaks[frame] < 0 else peaks[frame]} in frame {frame}.")
    if matrix.min() >= 0 and np.allclose(matrix.sum(1), 1, atol=0.02):
        # A probability that was rounded to 0 must not forbid its label.
        return np.log(np.maximum(matrix, np.finfo(np.float32).smallest_normal)), "probabilities"
    totals = peaks.copy()
    for row in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(row, row + _ROWS_AT_ONCE)
        totals[rows] += np.log(np.exp(matrix[rows] - peaks[rows, None]).sum(1))
    if np.abs(totals).max() < 0.02:
        return matrix, None
    return matrix - totals[:, None], "logits"
