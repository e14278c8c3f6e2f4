"""How slow work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the fraction done. An exception raised in it cancels the work."""

_MODEL_SHARE = 0.9


def share(progress: Progress | None, start: float, stop: float) -> Progress | None:
    """The progress of a stage that takes the whole from `start` to `stop`."""
    return (lambda done: progress(start + done * (stop - start))) if progress else None


def tell(progress: Progress | None, doing: str) -> None:
    """Say what is happening, to a progress that has a method `say`. An empty text takes it back."""
    if say := getattr(progress, "say", None):
        say(doing)


class Stages:
    """The model's run, which takes most of the bar if there is one, and then the search."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done, self._model_ran = progress, 0.0, False

    def model(self, done: float) -> None:
        self._model_ran = True
        self._report(done * _MODEL_SHARE)

    def search(self, done: float) -> None:
        self._report(1 - (1 - done) * (1 - _MODEL_SHARE * self._model_ran))

    def finish(self) -> None:
        if self._done < 1:
            self._report(1.0)

    def _report(self, done: float) -> None:
        self._done = max(self._done, done)
        if self._progress:
            self._progress(self._done)
