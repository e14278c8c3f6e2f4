"""When no model is named: the built-in one, and then the large one where the first result is not safe enough."""

import time
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alignscope.errors import INSTALL_TORCH, MismatchError, ModelError
from alignscope.progress import Progress, share, tell
from alignscope.speech import LARGE_MODEL
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.fit import POOR
from alignscope.speech.settings import Settings

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio

SAFE_FIT = POOR  # the least fit at which the built-in model's result stands without a second try

SAMPLE_STRETCHES, SAMPLE_SECONDS = 5, 15.0  # what the large model hears of a long recording whose text was refused
RETRY_SECONDS = 300.0  # a large model that could not be fetched is left alone for this long

_FIRST_SHARE = 0.5  # of the bar, while a second try may follow
_HOW_TO_GET = (
    f"The built-in model can fail on noisy or casual speech. The large one, {LARGE_MODEL}, would be tried next, "
    f"but it needs torch. {INSTALL_TORCH}"
)


class _Failure(NamedTuple):
    at: float
    reason: str


_failures: list[_Failure] = []


def is_safe(result: AlignedRecording) -> bool:
    """Whether the built-in model's result is good enough to stand."""
    return result.annotation.fit is None or result.annotation.fit >= SAFE_FIT


def has_large_model() -> bool:
    """Whether what runs it is installed. This imports nothing. The weights are fetched when they are first needed."""
    return all(find_spec(package) for package in ("torch", "transformers"))


def with_best_model(
    attempt: Callable[[Settings, Progress | None], AlignedRecording],
    is_promising: Callable[[Progress | None], bool],
    settings: Settings,
    progress: Progress | None,
) -> AlignedRecording:
    """The better of two attempts. After a refusal, the second is made only if it `is_promising`."""
    large = has_large_model()
    first = _outcome(attempt, settings, share(progress, 0, _FIRST_SHARE) if large else progress)
    if isinstance(first, AlignedRecording) and is_safe(first):
        return first
    if not large:
        return _with_remark(first, _HOW_TO_GET)
    if _failures and time.monotonic() - _failures[0].at < RETRY_SECONDS:
        return _with_remark(first, _failures[0].reason)
    tell(progress, f"The built-in model fits poorly. Trying {LARGE_MODEL}")
    try:
        if isinstance(first, MismatchError) and not is_promising(share(progress, _FIRST_SHARE, _FIRST_SHARE)):
            remark = f"The large model finds none of it in a sample either; --model {LARGE_MODEL} runs it on the whole."
            return _with_remark(first, remark)
        second = _outcome(attempt, replace(settings, model=LARGE_MODEL), share(progress, _FIRST_SHARE, 1))
    except ModelError as error:
        _failures[:] = [_Failure(time.monotonic(), f"The large model could not be tried. {error}")]
        return _with_remark(first, _failures[0].reason)
    return _better(first, second)


def sample_of(audio: "Audio", emissions: Emissions) -> "list[Audio]":
    """Stretches spread evenly over the speech that the built-in model heard. None, if the whole is little longer."""
    if audio.duration < 2 * SAMPLE_STRETCHES * SAMPLE_SECONDS:
        return []
    speech = np.flatnonzero(emissions.best_columns != emissions.blank)
    frames = speech if len(speech) else np.arange(emissions.frames)
    middles = np.quantile(frames, (np.arange(SAMPLE_STRETCHES) + 0.5) / SAMPLE_STRETCHES) * emissions.frame_seconds
    starts = [max(0.0, middles[0] - SAMPLE_SECONDS / 2)]
    for middle in middles[1:]:
        starts.append(max(starts[-1] + SAMPLE_SECONDS, middle - SAMPLE_SECONDS / 2))
    return [audio.clip(start, start + SAMPLE_SECONDS) for start in starts if start < audio.duration - 1]


def _outcome(
    attempt: Callable[[Settings, Progress | None], AlignedRecording], settings: Settings, progress: Progress | None
) -> AlignedRecording | MismatchError:
    try:
        return attempt(settings, progress)
    except MismatchError as refusal:
        return refusal


def _better(first: AlignedRecording | MismatchError, second: AlignedRecording | MismatchError) -> AlignedRecording:
    if isinstance(second, MismatchError):
        if isinstance(first, MismatchError):
            raise second  # it quotes what was heard in real words
    elif isinstance(first, MismatchError):
        return _with_remark(second, f"Aligned with {LARGE_MODEL}, as the built-in model could not follow the text.")
    elif (second.annotation.fit or 0) >= (fit := first.annotation.fit or 0):
        return _with_remark(second, f"Aligned with {LARGE_MODEL}, as the built-in model's fit was only {fit:.2f}.")
    return _with_remark(first, f"The large model, {LARGE_MODEL}, was tried too and fits no better.")


def _with_remark(outcome: AlignedRecording | MismatchError, remark: str) -> AlignedRecording:
    if isinstance(outcome, MismatchError):
        raise MismatchError(f"{outcome} {remark}") from outcome
    return replace(outcome, notes=(*outcome.notes, remark))
