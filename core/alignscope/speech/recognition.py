"""The words in a stretch of a recording, to offer to someone who corrects its text."""

from contextlib import suppress
from dataclasses import replace

from alignscope.errors import InputError
from alignscope.speech import BUILTIN_MODEL, LARGE_MODEL
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.model_choice import has_large_model
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings
from alignscope.speech.sources import covered_audio, emissions_of_audio

_CONTEXT_SECONDS = 2.0  # a word alone is often misheard


def words_heard(recording: Recording, settings: Settings, emissions: Emissions, start: float, end: float) -> str:
    """In lower case, from `start` to `end` seconds of the recording's own `emissions`.

    The built-in model only spells roughly, so where the large one is at hand, it listens to that stretch instead.
    """
    if emissions.model == BUILTIN_MODEL and recording.has_sound and has_large_model():
        with suppress(InputError):  # it cannot be fetched, or the stretch is silent
            first = max(0.0, start - _CONTEXT_SECONDS)
            stretch = covered_audio(recording, settings).clip(first, end + _CONTEXT_SECONDS)
            emissions = emissions_of_audio(stretch, replace(settings, model=LARGE_MODEL, offsets=None, blank=None))
            start, end = start - first, end - first
    return emissions.heard(*(max(0, round(time / emissions.frame_seconds)) for time in (start, end))).lower()
