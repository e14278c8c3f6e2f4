"""The costs at which the best path changes, as marks for the sliders."""

import math
from typing import Any

from alignscope.progress import Progress
from alignscope.trellis.analysis.breakpoints import cut_options
from alignscope.trellis.options import make_task
from alignscope_explorer.state.options import Target, word_group
from alignscope_explorer.state.pooling import Frames
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.ui.text import number

Mark = tuple[float, str]

MAX_FRAMES = 1500
"""A longer stretch has more flip points than a slider has room for."""
MAX_MARKS = 30


def window_to_mark(solution: Solution, in_view: Frames) -> Frames | None:
    return next(
        (frames for frames in ((0, len(solution.log_probs)), in_view) if frames[1] - frames[0] <= MAX_FRAMES), None
    )


def legend(solution: Solution, window: Frames | None) -> str:
    if window is None:
        return f"Zoom in to {MAX_FRAMES * solution.recording.frame_seconds:.0f} s to see where the path flips."
    return "▲ marks where the path flips" + ("." if window == (0, len(solution.log_probs)) else " in view.")


def of_target(solution: Solution, target: Target, _: Progress) -> list[Mark]:
    """The exact cost below which a token or word is dropped, on the whole recording."""
    transcript, (kind, index) = solution.recording.transcript, target
    options: Any = solution.recording.align_options(solution.settings.with_own_cost(target, math.inf))
    trellis = solution.trellis.with_options(**options | {"tie_rule": "default"})
    cost = trellis.flip_cost(index if kind == "token" else word_group(transcript, index))
    return [] if cost is None or math.isinf(cost) else [(cost, f"Dropped below {number(cost, 4)}, kept above")]


def of_slider(solution: Solution, name: str, window: Frames | None, progress: Progress) -> list[Mark]:
    """Where the path within `window` changes as one setting goes from 0 to off, with the path held at both edges."""
    if window is None or not len(solution.recording.tokens):
        return []
    whole, (cut, first_token) = solution.trellis, solution.trellis.cut(window)

    def options_at(cost: float) -> Any:
        options: Any = solution.recording.align_options(solution.settings.with_cost(name, cost))
        task = make_task(whole.log_probs, whole.tokens, **options)
        return cut_options(task, options, window, first_token, first_token + len(cut.tokens))

    costs = cut.breakpoints(options_at, limit=MAX_MARKS, progress=progress)
    return [(cost, f"The path changes at {number(cost, 4)}") for cost in costs if cost > 0]
