"""torchaudio as a peer: the real one's result, and a reproduction of its rule."""

from dataclasses import replace
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import INSTALL_TORCH, AlignscopeError, InputError, LimitError
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.kernels.torchaudio_rule import faulty_states
from alignscope.trellis.options import make_task
from alignscope.trellis.solver.parts import Path
from alignscope.trellis.solver.problem import Problem

TORCHAUDIO_CELLS = 2**31 - 1
"""torchaudio indexes its table of T × (2L + 1) cells with 32 bits, and crashes past this."""


@cache
def _load() -> ModuleType | str:
    """The module, or why it cannot be used."""
    try:
        import torchaudio
    except Exception as error:  # a wheel built for another torch raises OSError or RuntimeError
        if isinstance(error, ModuleNotFoundError) and error.name in ("torch", "torchaudio"):
            return f"torchaudio is not installed. {INSTALL_TORCH}"
        return f"torchaudio is installed but does not load: {error}"
    return torchaudio


def _torchaudio() -> ModuleType:
    module = _load()
    if isinstance(module, str):
        raise AlignscopeError(module)
    return module


def torchaudio_version() -> str:
    """The installed torchaudio's version. Raises AlignscopeError, with the reason, if there is none that loads."""
    return str(_torchaudio().__version__)


def torchaudio_align(log_probs: ArrayLike, tokens: ArrayLike, blank: int = 0) -> Alignment:
    """What the installed torchaudio's `forced_align` returns, rescored in float64.

    Raises:
        AlignscopeError: It cannot run on this input, or at all; the message says why.
    """
    problem = Problem(make_task(log_probs, tokens, blank=blank))
    task = problem.task
    _check_size(problem)
    problem.context  # noqa: B018 - bad scores and too few frames get our message
    if not len(task.tokens):
        raise InputError("torchaudio cannot align an empty transcript.")
    functional = _torchaudio().functional
    import torch

    try:
        labels, _ = functional.forced_align(
            torch.tensor(task.log_probs[None]), torch.tensor(task.tokens[None]), blank=task.blank
        )
    except (RuntimeError, ValueError, AttributeError) as error:
        raise AlignscopeError(f"torchaudio failed: {error}") from error
    columns = labels[0].numpy()
    sounding = columns != task.blank
    begun = np.cumsum(sounding & (np.diff(columns, prepend=task.blank) != 0))
    alignment = problem.alignment(_path_through(problem, 2 * begun - sounding))
    if not np.array_equal(alignment.columns, columns):
        raise AlignscopeError(_NOT_A_PATH)
    return replace(alignment, tie_rule=f"torchaudio {torchaudio_version()}")


def reproduced_path(problem: Problem) -> Path:
    _check_size(problem)
    return _path_through(problem, faulty_states(problem.task.log_probs, problem.topology.columns))


def _check_size(problem: Problem) -> None:
    cells = problem.n_frames * problem.topology.n_states
    if cells > TORCHAUDIO_CELLS:
        raise LimitError(
            f"torchaudio crashes past 2^31 cells, and {problem.n_frames:,} frames × {problem.topology.n_states:,} "
            f"states are {cells:,}. Compare on a window instead."
        )


_NOT_A_PATH = "torchaudio's rule gives labels that do not spell the transcript, as it can when scores are -inf."


def _path_through(problem: Problem, states: np.ndarray) -> Path:
    """The arcs of plain ctc are listed by how far they advance."""
    graph, advance = problem.graph, np.diff(states, prepend=0)
    if len(states) and (states[-1] not in graph.finals or advance.min() < 0):
        raise AlignscopeError(_NOT_A_PATH)
    arcs = graph.first[states] + advance
    if (arcs >= graph.first[states + 1]).any():
        raise AlignscopeError(_NOT_A_PATH)
    return Path(arcs.astype(np.int32), states.astype(np.int32))
