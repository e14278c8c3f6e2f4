"""Fit the two regressions of `timing/phones/doubts.py`, on clips with reference times, as they are and degraded.

python -m training.fit_doubts FOLDER    # as for benchmarks.accuracy
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import typer
from benchmarks.accuracy import Clip, degraded, paths_by_speaker, read_clip, words_of

from alignscope.annotation import Annotation
from alignscope.annotation.evaluation.boundaries import evaluate
from alignscope.errors import MismatchError
from alignscope.speech import DEFAULT_MODEL
from alignscope.speech.timing.phones import doubts

FAR_OFF_SECONDS = 0.08
WORDS_TO_A_SWAP, SWAPS_TO_A_REAL_ONE = 15, 4  # real transcripts have fewer wrong words than these trials


def main(data: Path) -> None:
    paths = [path for own in paths_by_speaker(data).values() for path in own]
    clips = [read_clip(path, DEFAULT_MODEL) for path in paths]
    clips += [*degraded(paths, DEFAULT_MODEL, telephone=False), *degraded(paths[::2], DEFAULT_MODEL, telephone=True)]
    rng, strangers, far_off, swapped = np.random.default_rng(0), words_of(clips), [], []
    for clip in clips:
        timed, signs = _with_signs(clip, words := clip.text.split())
        errors = evaluate(clip.reference, timed).errors
        far_off += [
            (signs[e.hypothesis_index], e.worst > FAR_OFF_SECONDS) for e in errors if e.hypothesis_index in signs
        ]
        for _ in range(3):
            text = [str(rng.choice(strangers)) if rng.random() < 1 / WORDS_TO_A_SWAP else word for word in words]
            with suppress(MismatchError):
                swapped += [(row, text[at] != words[at]) for at, row in _with_signs(clip, text)[1].items()]
    other_word = _regression(swapped)
    other_word[0] -= np.log(SWAPS_TO_A_REAL_ONE)
    print(f"OTHER_WORD = {other_word.round(1).tolist()}\nFAR_OFF = {_regression(far_off).round(1).tolist()}")


def _with_signs(clip: Clip, words: Sequence[str]) -> tuple[Annotation, dict[int, np.ndarray]]:
    with patch.object(doubts, "signs", wraps=doubts.signs) as spy:
        timed = clip.align(words)
    heard = (at for at, word in enumerate(timed.words) if word.phones and word.status == "aligned")
    return timed, dict(zip(heard, doubts.signs(*spy.call_args.args), strict=True))


def _regression(cases: list[tuple[np.ndarray, bool]]) -> np.ndarray:
    """Logistic, by Newton's method, with every weight but the first drawn a little towards 0."""
    rows, truths = map(np.array, zip(*cases, strict=True))
    weights, penalty = np.zeros(rows.shape[1]), np.diag(np.arange(rows.shape[1]) > 0) * 2.0
    for _ in range(20):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chances * (1 - chances)) @ rows + penalty
        weights += np.linalg.solve(curvature, rows.T @ (truths - chances) - penalty @ weights)
    return weights


if __name__ == "__main__":
    typer.run(main)
