"""The five lessons. tests/learn checks every number that their text states."""

from dataclasses import dataclass, replace

import numpy as np

from alignscope.speech import examples
from alignscope_explorer.learn.editing import with_frames, with_score
from alignscope_explorer.state.recording import SmallExample


@dataclass(frozen=True)
class Step:
    """A button that sets the board, and what to notice then."""

    title: str
    text: str
    example: SmallExample
    cell: tuple[int, int] | None = None  # the (frame, state) whose arithmetic is shown
    beside: str | None = None  # the tie rule whose path is drawn beside the chosen one


@dataclass(frozen=True)
class Lesson:
    title: str
    steps: tuple[Step, ...]


def _example(rows: object, tokens: tuple[int, ...], **options: object) -> SmallExample:
    scores = np.array(rows, np.float64)
    return SmallExample(scores, tokens, ("<blank>", *"abc"[: scores.shape[1] - 1]), **options)  # type: ignore[arg-type]


_BAND = _example(
    [(0, -1, -3, -3), (-2, 0, -3, -3), (-1, -2, 0, -3), (0, -3, -2, -2), (-2, -3, -3, 0), (0, -3, -3, -1)],
    (1, 2, 3),
    topology="chain",
)
_FAULT = _example(examples.tie().log_probs, (1, 2))
_FLAT = _example(np.full((4, 3), -1), (1, 2))
_SKIP = _example([(-3, 0, -3), (0, -3, -2), (0, -3, -3)], (1, 2), topology="chain", skip_cost=2.0)
_TWICE = _example([(-3, 0), (-3, 0), (0, -3)], (1, 1))

LESSONS = (
    Lesson(
        "The band",
        (
            Step(
                "Where a path can stand",
                "In each frame a path reads one label: a token of the transcript, or the blank ∅, which means that "
                "no token sounds. It passes at most one token a frame. So it cannot be far ahead early (top left), "
                "nor far behind late (bottom right). The cells that are left are the band. Press Play to fill them in.",
                _BAND,
            ),
            Step(
                "Take two frames away",
                "With T frames and L tokens the band is T − L + 1 states high. It is a fact about reachability, "
                "not a beam: no score was looked at, and no path is lost.",
                with_frames(_BAND, 4),
            ),
            Step(
                "As many frames as tokens",
                "The band has shrunk to a line. The oracle lists a single path, however badly it scores.",
                with_frames(_BAND, 3),
            ),
        ),
    ),
    Lesson(
        "The tie fault",
        (
            Step(
                "Find the best path",
                "Each cell keeps the best of the ways into it and adds its frame's score. Press Play to watch. "
                "The best path for “a b” scores −3, and the oracle, which tries every path, agrees.",
                _FAULT,
            ),
            Step(
                "Look at the tie",
                "Three ways lead into the last b. Staying totals −4. Advancing one state, or two, totals −3: "
                "a tie for the best. Either will do, and a tie rule says which to take.",
                _FAULT,
                cell=(2, 3),
            ),
            Step(
                "Use torchaudio's rule",
                "It takes a move only if that beats both others strictly, and otherwise stays. The two best do not "
                "beat each other, so it takes the worst of the three and ends on −4. The real torchaudio, "
                "if it is installed, returns the same path: see Tie rules.",
                replace(_FAULT, tie_rule="torchaudio"),
                cell=(2, 3),
                beside="default",
            ),
            Step(
                "Break the tie",
                "Lower the blank in frame 1 by a tenth and the fault is gone. It needs an exact tie, so it is rare "
                "in floating point and common in rounded scores. Run the sweep to count it.",
                replace(with_score(_FAULT, 1, 0, "-2.1"), tie_rule="torchaudio"),
                cell=(2, 3),
            ),
        ),
    ),
    Lesson(
        "An optimum need not be unique",
        (
            Step(
                "Fifteen best paths",
                "All scores are equal, so each of the 15 paths for “a b” in four frames is a best one. The tie rule, "
                "an order among the ways into a cell, alone chooses. Rules that choose different paths here are "
                "all right: compare scores, not paths.",
                _FLAT,
            ),
            Step(
                "Two best paths",
                "The scores need not be flat. Here a is clearly first and b last, but the middle frame is as much a as "
                "blank. Two paths score −1, and the end of a is a matter of convention. "
                "The tie is of the kind that torchaudio gets wrong.",
                _example([(-3, 0, -3), (-1, -1, -3), (-3, -3, 0)], (1, 2)),
                cell=(2, 3),
            ),
        ),
    ),
    Lesson(
        "A skip that only ties",
        (
            Step(
                "Skipping costs 2",
                "Sounding b in frame 1 loses 2. Skipping it reads the blank for free and pays 2. The default tie "
                "rule puts skips last, and a later way in wins only if it is strictly better. So b is kept.",
                _SKIP,
                cell=(1, 2),
            ),
            Step(
                "Skipping costs 1.9",
                "Any cheaper, and b is dropped. 2 is its flip point: the Explore tab marks these on its sliders.",
                replace(_SKIP, skip_cost=1.9),
                cell=(1, 2),
            ),
        ),
    ),
    Lesson(
        "Chain against ctc",
        (
            Step(
                "“a a” in ctc",
                "ctc merges equal neighbours, so a blank must part the two a's. The scores say a, a, blank; "
                "the only path is a, blank, a, which scores −6.",
                _TWICE,
            ),
            Step(
                "“a a” in chain",
                "A chain state counts the tokens behind it, so a token may follow its twin at once. The path reads "
                "what the scores say, for 0. A token may also sound again after a blank.",
                replace(_TWICE, topology="chain"),
            ),
            Step(
                "Two frames, in ctc",
                "Now ctc has no path at all: it needs three frames. Switch to chain, and there is one.",
                with_frames(_TWICE, 2),
            ),
        ),
    ),
)
