"""A recording's emissions, from the cache or else from a model."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from alignscope.errors import InputError, ModelError
from alignscope.files import StrPath
from alignscope.progress import Progress
from alignscope.speech import BUILTIN_MODEL, DEFAULT_MODEL, cache
from alignscope.speech.acoustic.backends import backend_for
from alignscope.speech.acoustic.emission_files import load_emissions, write_emissions
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.acoustic.languages import hears_english, is_english, model_advice
from alignscope.speech.acoustic.protocol import AcousticModel
from alignscope.speech.acoustic.turns import Turns
from alignscope.speech.audio.reading import Audio
from alignscope.speech.audio.spectrum import measure_spectrum

MIN_SECONDS = 0.1
MODELS_IN_MEMORY = 3  # the built-in one and two others

_CACHE_VERSION = 1  # raise it when windows or the spectrum change
_SILENT_LEVEL = 75  # in the spectrum's units: -90 dB, just above the dither of 16-bit audio
_loaded: dict[object, AcousticModel] = {}
_loading = Turns()


def load_model(
    name: StrPath | None = None, device: str | None = None, progress: Progress | None = None
) -> AcousticModel:
    """The model with this name or in this folder. It is loaded once in a process."""
    name = str(name or DEFAULT_MODEL)
    key = name, device, backend_for(name).fingerprint(name)
    if model := _loaded.get(key):  # without waiting for another model's download
        return model
    with _loading.take((lambda: progress(0.0)) if progress else None):
        if key not in _loaded:
            _loaded[key] = backend_for(name).load(name, device)
            if len(_loaded) > MODELS_IN_MEMORY:
                del _loaded[next(iter(_loaded))]
        return _loaded[key]


def cached_emissions(
    audio: Audio | StrPath,
    *,
    model: StrPath | None = None,
    channel: int | None = None,
    track: int | None = None,
    language: str = "en",
) -> Emissions | None:
    """What `compute_emissions` gives, if no model need run for it."""
    audio = audio if isinstance(audio, Audio) else Audio(audio, channel, track)
    emissions = _cached(audio, str(model or DEFAULT_MODEL), language)
    if emissions is None or not _lacks_phones(emissions, language):
        return emissions
    builtin = _cached(audio, BUILTIN_MODEL, "en")
    return builtin and replace(emissions, phone_scores=builtin.phone_scores)


def compute_emissions(
    audio: Audio | StrPath,
    *,
    model: StrPath | None = None,
    channel: int | None = None,
    track: int | None = None,
    language: str = "en",
    device: str | None = None,
    progress: Progress | None = None,
) -> Emissions:
    """Run the model on a recording, on a GPU if there is one. The result is cached by the audio's content and model.

    Any English model's emissions get the built-in model's phone scores. `language` also picks a model's adapter.
    """
    audio = audio if isinstance(audio, Audio) else Audio(audio, channel, track)
    name = _name(model, language)
    emissions = _cached(audio, name, language) or _computed(audio, name, language, device, progress)
    return with_phone_scores(emissions, audio, language)


def with_phone_scores(emissions: Emissions, audio: Audio, language: str = "en") -> Emissions:
    """They are cached as the built-in model's, so that new weights for it cost no other model's run."""
    if not _lacks_phones(emissions, language):
        return emissions
    builtin = _cached(audio, BUILTIN_MODEL, "en") or _computed(audio, BUILTIN_MODEL, "en", spectrum=emissions.spectrum)
    return replace(emissions, phone_scores=builtin.phone_scores)


def forget(audio: Audio | StrPath) -> None:
    """Erase all that the cache holds of a file's content, under any model or option. The file must still exist."""
    cache.forget(audio.path if isinstance(audio, Audio) else Path(audio))


def emissions_cache_path(audio: Audio, model: StrPath | None = None, adapted_to: str | None = None) -> Path:
    name = str(model or DEFAULT_MODEL)
    return audio.cache_path(".npz", _CACHE_VERSION, audio.key, backend_for(name).fingerprint(name), adapted_to)


def _name(model: StrPath | None, language: str) -> str:
    name = str(model or DEFAULT_MODEL)
    if name == BUILTIN_MODEL and not is_english(language):
        raise ModelError(f"The built-in model knows only English. {model_advice(language)}")
    return name


def _lacks_phones(emissions: Emissions, language: str) -> bool:
    return emissions.phone_scores is None and hears_english(emissions, language)


def _cached(audio: Audio, name: str, language: str) -> Emissions | None:
    for adapted_to in (None, language):
        with suppress(InputError):  # absent or damaged
            return load_emissions(emissions_cache_path(audio, name, adapted_to), beside=[])
    return None


def _computed(
    audio: Audio,
    name: str,
    language: str,
    device: str | None = None,
    progress: Progress | None = None,
    spectrum: np.ndarray | None = None,
) -> Emissions:
    if audio.duration < MIN_SECONDS:
        raise InputError(f"{audio.path.name} is too short to hold a word: it lasts {audio.duration * 1000:.0f} ms.")
    if progress:
        progress(0.0)
    if spectrum is None:
        spectrum = measure_spectrum(audio)  # first, so that a silent or damaged file is found before the slow part
    if spectrum.max() <= _SILENT_LEVEL:
        advice = f" Try another of its {audio.channels} channels, each alone." if audio.channels > 1 else ""
        raise InputError(f"{audio.path.name} is silent.{advice} {audio.other_tracks or ''}".strip())
    emissions = load_model(name, device, progress).run(audio, language, progress)
    emissions = replace(emissions, audio_seconds=audio.duration, spectrum=spectrum)
    with (
        suppress(InputError, OSError),  # a full or read-only cache must not lose the result
        cache.storing(emissions_cache_path(audio, name, emissions.language), audio.path) as partial,
    ):
        write_emissions(emissions, partial)
    return emissions
