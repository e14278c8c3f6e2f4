"""The other aligners, as calls on tensors that are ready, and the check that all reach the same score."""

from collections.abc import Callable
from functools import partial
from typing import Any

import hirschberg_viterbi
import numpy as np
import torch
import torchaudio

import alignscope as als
from benchmarks.inputs import Case

ALIGNERS = {
    "torchaudio": torchaudio.functional.forced_align,
    "hirschberg-viterbi": hirschberg_viterbi.hirschberg_viterbi,
    "alignscope": als.forced_align,
}


def checked_call(name: str, case: Case) -> Callable[[], Any]:
    """Exits unless the aligner's path spells the transcript and scores what ours does."""
    call = partial(ALIGNERS[name], torch.tensor(case.log_probs[None]), torch.tensor(case.tokens[None]).int())
    labels = call()[0][0].numpy()
    score = case.log_probs[np.arange(len(labels)), labels].sum(dtype=np.float64)
    spelled, best = [span.token for span in als.merge_tokens(labels, labels)], als.align(*case).score
    # The peers add in float32, which can cost them a near tie, but never lets them beat the optimum.
    if spelled != case.tokens.tolist() or not -1e-9 <= (best - score) / abs(best) <= 2e-4:
        raise SystemExit(f"{name}'s path scores {score}, and alignscope's {best}.")
    return call
