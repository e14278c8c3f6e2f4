"""Where our path and torchaudio's part, and what a cell shows of that.

Only its drawn path says what torchaudio did. Its rule, applied to our forward scores, may choose otherwise: after one
fault, its own scores are lower than ours.
"""

from typing import TYPE_CHECKING

import numpy as np

from alignscope_explorer.state.pooling import runs
from alignscope_explorer.state.solution import Overlay, Solution
from alignscope_explorer.ui.text import number

if TYPE_CHECKING:
    from alignscope.trellis.analysis.cells import Explanation


def stops(solution: Solution, theirs: Overlay | None) -> tuple[np.ndarray, str]:
    """The frames in which the two paths meet again, as that is where the choice between them was made; and a remark.

    Where torchaudio has not run, they are the ties on our path that its rule gets wrong.
    """
    ours = solution.alignment.states
    seen, met = np.zeros(len(ours), bool), np.empty(0, int)
    if theirs is not None:
        covered = slice(theirs.first_frame, theirs.first_frame + len(theirs.states))
        seen[covered] = True
        met = np.minimum(runs(theirs.states != ours[covered])[:, 1] + covered.start, covered.stop - 1)
    foreseen = np.empty(0, int)
    if not seen.all() and is_torchaudios_problem(solution) and solution.settings.tie_rule != "torchaudio":
        frames, faulty = solution.path_ties
        foreseen = frames[faulty & ~seen[frames]]
    if len(foreseen):
        return np.union1d(met, foreseen), "Where torchaudio has not run, these are ties that its rule gets wrong."
    if len(met):
        return met, ""
    if theirs is None:
        return met, "torchaudio has not run on this. It runs under Check."
    return met, "torchaudio’s path is ours" + ("." if seen.all() else " in the window in which it ran.")


def is_torchaudios_problem(solution: Solution) -> bool:
    return solution.settings.is_plain and not solution.recording.is_constrained


def remarks(
    solution: Solution, theirs: Overlay | None, frame: int, state: int, why: "Explanation"
) -> tuple[list[str], str]:
    """A remark on each transition into a cell, and a sentence on what torchaudio does there."""
    marks: list[list[str]] = [[] for _ in why.candidates]
    ours = Overlay(0, solution.alignment.states)
    drawn, real = _way_in(ours, frame, state, why), _way_in(theirs, frame, state, why)
    if drawn is not None and drawn != why.winner:
        marks[drawn].append("the drawn path")
    sentences = []
    if real is not None:
        marks[real].append("torchaudio’s path")
        if why.winner is not None and (real != why.winner or drawn not in (None, real)):
            sentences.append(f"torchaudio’s path comes by {_against_winner(why, real)}.")
            sentences.append(_cause(why, real))
    else:
        if theirs and theirs.within((frame, frame + 1)) and ours.states[frame] == state:
            there = int(theirs.states[frame - theirs.first_frame])
            if there != state:
                verb = "ends" if frame == len(ours.states) - 1 else "stands"
                sentences.append(f"torchaudio’s path {verb} in state {there:,} ({solution.state_label(there)}).")
        if why.torchaudio is not None and why.torchaudio != why.winner:
            marks[why.torchaudio].append("torchaudio’s rule would take this")
            sentences.append(f"On these scores, torchaudio’s rule would take {_against_winner(why, why.torchaudio)}.")
    return [", ".join(mark) for mark in marks], " ".join(filter(None, sentences))


def _way_in(path: Overlay | None, frame: int, state: int, why: "Explanation") -> int | None:
    """The transition by which a path enters the cell, if it does and only one fits."""
    if path is None or not path.within((frame, frame + 1)) or path.states[at := frame - path.first_frame] != state:
        return None
    if at == 0 < frame:
        return None
    fitting = [index for index, way in enumerate(why.candidates) if way.source == (path.states[at - 1] if at else 0)]
    return fitting[0] if len(fitting) == 1 else None


def _loss(why: "Explanation", index: int) -> float:
    return max(way.total for way in why.candidates) - why.candidates[index].total


def _against_winner(why: "Explanation", index: int) -> str:
    loss = _loss(why, index)
    return f"“{why.candidates[index].name}”, which is " + (f"worse by {number(loss, 6)}" if loss else "as good")


def _cause(why: "Explanation", real: int) -> str:
    if not _loss(why, real):
        return ""
    best = {way.name for index, way in enumerate(why.candidates) if not _loss(why, index)}
    if why.candidates[real].name == "stay" and {"advance one", "advance two"} <= best:
        return "Its rule stays whenever the two advances tie."
    if why.torchaudio is None:
        return "Its own scores differ from these: it knows no skips or pins, and its rule may have erred earlier."
    return "Its own scores differ from these, after an earlier fault of its rule or by its rounding."
