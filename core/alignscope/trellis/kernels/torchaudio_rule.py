"""A reproduction of torchaudio's search, with its tie fault and its rounding. It is for study, not for use."""

import numpy as np

from alignscope.trellis.kernels.jit import kernel


@kernel
def faulty_states(log_probs: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The ctc state after each frame, given the column of each of the 2L + 1 states."""
    n_frames, n_states = len(log_probs), len(columns)
    advances = np.zeros((n_frames, n_states), np.uint8)
    # Two dead states in front spare the edge cases; sums keep the input's precision, as torchaudio's do.
    scores = np.full(n_states + 2, -np.inf, log_probs.dtype)
    scores[2] = 0
    for frame in range(n_frames):
        for state in range(min(n_states - 1, 2 * frame + 1), -1, -1):
            stay, one = scores[state + 2], scores[state + 1]
            two = scores[state] if state & 1 and state > 1 and columns[state] != columns[state - 2] else scores[0]
            best = stay
            if two > one and two > stay:
                best, advances[frame, state] = two, 2
            elif one > stay and one > two:
                best, advances[frame, state] = one, 1
            scores[state + 2] = best + log_probs[frame, columns[state]]
    state = n_states - 1 if n_states == 1 or scores[-1] > scores[-2] else n_states - 2
    states = np.empty(n_frames, np.int32)
    for frame in range(n_frames - 1, -1, -1):
        states[frame] = state
        state -= advances[frame, state]
    return states
