"""Running a network over a recording of any length, in overlapping windows."""

from collections.abc import Callable

import numpy as np

from alignscope.progress import Progress
from alignscope.speech.acoustic.turns import Turns
from alignscope.speech.audio.reading import Audio

WINDOW_SECONDS = 18.0  # about what such models are trained on; each second takes 20 MB in wav2vec2
CONTEXT_SECONDS = 1.5  # frames this near a cut are taken from the neighbouring window

_turns = Turns()


def run_in_windows(
    forward: Callable[[np.ndarray], np.ndarray],
    audio: Audio,
    rate: int,
    stride: int,
    progress: Progress | None = None,
    at_once: int = 1,
) -> np.ndarray:
    """What `forward` makes of samples at `rate`, a row for each `stride` of them, for the whole recording.

    Windows begin on the frame grid, so no frame is lost or doubled. A process runs `at_once` of them at a time, in the
    order of asking: memory does not grow with the number of jobs, and a short job never waits for all of a long one.
    """
    seconds = stride / rate
    window, context = round(WINDOW_SECONDS / seconds), round(CONTEXT_SECONDS / seconds)
    total = int(audio.duration / seconds)
    rows, done, last = None, 0, False

    def report() -> None:
        if progress:
            progress(done / max(total, 1))

    while not last:
        first = max(0, done - context)
        last = first + window + context >= total
        samples = audio.read(first * seconds, None if last else (first + window) * seconds, rate=rate)
        with _turns.take(report, at_once):
            scores = forward(samples)[done - first : None if last else window - context]
        if rows is None:
            rows = np.empty((total + 2, scores.shape[1]), np.float32)
        rows[done : done + len(scores)] = scores
        done += len(scores)
        if progress:
            progress(1.0 if last else done / total)
    assert rows is not None
    return rows[:done]
