"""`align`: the best path."""

from typing import Unpack

from numpy.typing import ArrayLike

from alignscope.trellis.alignment import Alignment
from alignscope.trellis.options import Options, make_task
from alignscope.trellis.solver.parts import Path
from alignscope.trellis.solver.problem import Problem, align_short


def align(log_probs: ArrayLike, tokens: ArrayLike, **options: Unpack[Options]) -> Alignment:
    """The best alignment of `tokens` to the frames. It is always the true optimum.

    Args:
        log_probs: (T, V) A score for each frame and column: an array, tensor or list. -inf is allowed.
        tokens: (L,) The transcript, as columns. WILDCARD stands for a token that has no column.
        blank: The blank's column. Default 0.
        topology: "ctc" (the default), "chain", a Topology, or a function of (tokens, blank) that makes one.
        skip_cost: The price of giving a token no frame: one number or one per token. Default inf, which forbids it.
        group_skips: Rows (start, stop, cost), each of which may drop tokens[start:stop] in one blank frame.
        wildcard_cost: The wildcard reads a frame's best column, less this. Default inf: no wildcard.
        wildcard_opening: The price of starting a stretch of wildcard between tokens: one number, or one for each
            of the L + 1 gaps, where inf bars it. Default 0.
        pins: Pins that hold a token's start or end to a frame. A pinned token is never skipped.
        windows: Rows (start, stop, first_frame, stop_frame): tokens[start:stop] may sound only in those frames. They
            may still be skipped, in any frame.
        tie_rule: A key of TIE_RULES, or the names of the transitions that come first. Under "torchaudio", which
            reproduces a fault, the result is not always the optimum.

    Raises:
        InputError: An argument cannot be used; the message names the frame or position.
        NoPathError: No alignment exists; the message says why.
    """
    task = make_task(log_probs, tokens, **options)
    if alignment := align_short(task):
        return alignment
    problem = Problem(task)
    return problem.alignment(chosen_path(problem, problem.optimum().path))


def chosen_path(problem: Problem, optimum: Path) -> Path:
    """The path that the task's tie rule arrives at."""
    if problem.task.tie_rule != "torchaudio":
        return optimum
    from alignscope.trellis.interop.torchaudio import reproduced_path

    return reproduced_path(problem)
