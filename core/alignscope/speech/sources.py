"""A recording's sound and its emissions, under given settings."""

from dataclasses import replace
from typing import TYPE_CHECKING

from alignscope.errors import AlignscopeError, InputError, ModelError
from alignscope.progress import Progress
from alignscope.speech import BUILTIN_MODEL
from alignscope.speech.acoustic.emission_files import load_emissions
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio

_FITTED_WITHOUT_PHONES = (
    "The offsets were fitted to words without phones, so the words were placed in that way again. "
    "For phones and closer boundaries, align without the offsets and fit them anew."
)


def audio_of(recording: Recording, settings: Settings) -> "Audio":
    """The whole sound, whatever stretch of it the text covers."""
    from alignscope.speech.audio.reading import Audio  # the decoders take a while to import

    return Audio(recording.audio, settings.channel, settings.track)


def emissions_at_hand(recording: Recording, settings: Settings) -> Emissions | None:
    """The emissions, if no model need run for them."""
    if recording.emissions:
        return _adjusted(load_emissions(recording.emissions), settings)
    if recording.has_sound:
        from alignscope.speech.acoustic.model import cached_emissions

        found = cached_emissions(
            covered_audio(recording, settings), model=settings.named_model, language=settings.language
        )
        return _adjusted(found, settings) if found else None
    if recording.stretch:
        raise InputError('An "offset" needs audio, not saved emissions.')
    return load_emissions(
        recording.audio,
        settings.vocabulary,
        blank=settings.blank,
        frame_seconds=settings.frame_seconds,
        beside=[recording.vocabulary] if recording.vocabulary else [],
    )


def emissions_of(recording: Recording, settings: Settings, progress: Progress | None = None) -> Emissions:
    """The emissions of the stretch that the text covers. A fault that every recording would meet is a ModelError."""
    return emissions_at_hand(recording, settings) or emissions_of_audio(
        covered_audio(recording, settings), settings, progress
    )


def emissions_of_audio(audio: "Audio", settings: Settings, progress: Progress | None = None) -> Emissions:
    """As `emissions_of`, for sound that is open already. Bad audio is refused before the model loads."""
    from alignscope.speech.acoustic.model import compute_emissions

    try:
        if settings.offsets:
            settings.offsets.check_model(settings.named_model)
    except AlignscopeError as error:
        raise ModelError(str(error)) from error
    emissions = compute_emissions(
        audio, model=settings.named_model, language=settings.language, device=settings.device, progress=progress
    )
    return _adjusted(emissions, settings)


def _adjusted(emissions: Emissions, settings: Settings) -> Emissions:
    """These choices change no score, so they are applied after the cache."""
    offsets, borrowed = settings.offsets, emissions.phone_scores is not None and emissions.model != BUILTIN_MODEL
    if borrowed and offsets and offsets.model and not offsets.phones:
        emissions = replace(emissions, phone_scores=None, notes=(*emissions.notes, _FITTED_WITHOUT_PHONES))
    if settings.blank is None:
        return emissions
    if not 0 <= settings.blank < (columns := len(emissions.vocabulary)):
        raise ModelError(f"The blank is column {settings.blank}, but the model has columns 0 to {columns - 1}.")
    return replace(emissions, blank=settings.blank)


def covered_audio(recording: Recording, settings: Settings) -> "Audio":
    """The stretch that the text covers."""
    audio = audio_of(recording, settings)
    return audio.clip(*recording.stretch) if recording.stretch else audio
