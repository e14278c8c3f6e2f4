"""Setting and lifting pins. The page's own lie over those of the recording, which the pipeline or a reviewer set."""

from collections.abc import Iterable

import numpy as np

from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text

Pins = dict[int, tuple[int | None, int | None]]
"""As `State.own_pins`."""
LIFTED = (None, None)


def pinned_cells(solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """The frame and the token of each cell that a pin holds the path to."""
    pins = np.array(list(solution.pins), float).reshape(-1, 3)
    pin, side = np.nonzero(~np.isnan(pins[:, 1:]))
    return pins[pin, side + 1].astype(int) - side, pins[pin, 0].astype(int)


def toggle(state: State) -> tuple[Pins, str]:
    """The pins with those of the selection lifted, or with one set if it has none; and that in words."""
    solution, recording = state.solution, state.recording
    frames, tokens = pinned_cells(solution)
    if state.cell is not None and len(recording.tokens):
        frame, row = state.cell
        token = min(int(np.searchsorted(solution.token_states, row)), len(recording.tokens) - 1)
        held = tokens[(tokens == token) & (frames == frame)]
    elif state.word is not None:
        token, stop = recording.word_tokens[state.word].tolist()
        frame = min(int(solution.word_frames[state.word]), len(solution.log_probs) - 1)
        held = tokens[(tokens >= token) & (tokens < stop)]
    else:
        return state.own_pins, "Click a word or a cell first."
    if len(held):
        return _lift(state, held.tolist())
    label = recording.label(recording.tokens[token])
    remark = f"“{label}” is pinned to start at {text.clock(frame * recording.frame_seconds)}."
    return {**state.own_pins, token: (frame, None)}, remark


def lift_in_view(state: State) -> tuple[Pins, str]:
    frames, tokens = pinned_cells(state.solution)
    held = tokens[(frames >= state.frames[0]) & (frames < state.frames[1])]
    return _lift(state, held.tolist()) if len(held) else (state.own_pins, "There is no pin in view.")


def _lift(state: State, tokens: Iterable[int]) -> tuple[Pins, str]:
    lifted, given = set(tokens), {pin[0] for pin in state.recording.pins}
    others = {token: pin for token, pin in state.own_pins.items() if token not in lifted}
    return others | dict.fromkeys(sorted(lifted & given), LIFTED), f"{text.count(len(lifted), 'pin')} lifted."
