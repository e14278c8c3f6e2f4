"""`compare`: two paths frame by frame, or two alignments of a recording word by word."""

from typing import TYPE_CHECKING, Any, overload

from alignscope.trellis.alignment import Alignment
from alignscope.trellis.analysis.verdict import Verdict, verdict_on

if TYPE_CHECKING:
    from alignscope.speech.comparing.differences import Differences, Timed

TOLERANCE = 0.001
"""Seconds. Most formats round to this."""


@overload
def compare(ours: Alignment, other: Alignment) -> Verdict: ...
@overload
def compare(ours: "Timed", other: "Timed", *, tolerance: float = ...) -> "Differences": ...
def compare(ours: Any, other: Any, *, tolerance: float = TOLERANCE) -> "Verdict | Differences":
    """How `other` differs from `ours`.

    Two `Alignment`s of the same frames give a `Verdict` on the other's score. Otherwise each is a result of
    `align_recording`, an `Annotation` or an annotation file, from any model and transcript, and they give
    `Differences`: the words that moved by more than `tolerance` seconds, worst first, and why where that can be known.
    """
    if isinstance(ours, Alignment) and isinstance(other, Alignment):
        return verdict_on(ours, other)
    from alignscope.speech.comparing.differences import differences  # arrays alone need none of speech

    return differences(ours, other, tolerance)
