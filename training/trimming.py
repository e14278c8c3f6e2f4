"""Giving back to the pauses what the mixtures gave to the words beside them: breath before, and the echo after.

Noise hides these faint sounds, so a network that learnt them as speech would place edges by the noise's level.
"""

import numpy as np

from alignscope.speech.acoustic.builtin.labels import FIRST_STATE, N_STATES, PAUSE, STATES_PER_PHONE
from training.clips import Labels

FAINT_DECIBELS = 17  # below the phone's loudest step
LONGEST_ONSET = 6  # steps in a phone's first state

_STOPS = {FIRST_STATE[phone] for phone in ("P", "T", "K", "B", "D", "G", "CH", "JH")}  # their silence is their own


def trimmed(labels: Labels, power: np.ndarray) -> Labels:
    """Only a phone's outer state is cut, and it keeps a step."""
    states, words = labels.states.copy(), labels.words.copy()
    level = 10 * np.log10(power.sum(1) + 1e-12)
    for word in words:
        for side, inward in (0, 1), (1, -1):
            steps = np.arange(*word)[::inward]
            outer, beyond = labels.states[steps[0]], steps[0] - inward
            if outer >= N_STATES or (0 <= beyond < len(states) and labels.states[beyond] != PAUSE):
                continue
            first = outer - (outer - 1) % STATES_PER_PHONE
            in_phone = np.logical_and.accumulate(np.isin(labels.states[steps] - first, range(STATES_PER_PHONE)))
            in_state = np.logical_and.accumulate(labels.states[steps] == outer).sum()
            audible = level[steps[in_phone]] > level[steps[in_phone]].max() - FAINT_DECIBELS
            cut = 0 if side and first in _STOPS else audible.argmax()
            cut = min(cut if side else max(cut, in_state - LONGEST_ONSET), in_state - 1)
            states[steps[:cut]] = PAUSE
            word[side] += inward * cut
    return labels._replace(states=states, words=words)
