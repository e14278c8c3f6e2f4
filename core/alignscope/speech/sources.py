"""A recording's sound and its emissions, under given settings."""

from typing import TYPE_CHECKING

from alignscope.errors import AlignscopeError, InputError, ModelError
from alignscope.progress import Progress
from alignscope.speech import DEFAULT_MODEL
from alignscope.speech.acoustic.emission_files import load_emissions
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio


def audio_of(recording: Recording, settings: Settings) -> "Audio":
    """The whole sound, whatever stretch of it the text covers."""
    from alignscope.speech.audio.reading import Audio  # the decoders take a while to import

    return Audio(recording.audio, settings.channel)


def emissions_at_hand(recording: Recording, settings: Settings) -> Emissions | None:
    """The emissions, if no model need run for them."""
    if recording.emissions:
        return load_emissions(recording.emissions)
    if recording.has_sound:
        from alignscope.speech.acoustic.model import cached_emissions

        return cached_emissions(_covered(recording, settings), model=settings.model)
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
    if found := emissions_at_hand(recording, settings):
        return found
    from alignscope.speech.acoustic.model import compute_emissions, load_model

    try:
        if settings.offsets:
            settings.offsets.check_model(settings.model or DEFAULT_MODEL)
        load_model(settings.model, settings.device)
    except AlignscopeError as error:
        raise ModelError(str(error)) from error
    audio = _covered(recording, settings)
    return compute_emissions(audio, model=settings.model, device=settings.device, progress=progress)


def _covered(recording: Recording, settings: Settings) -> "Audio":
    audio = audio_of(recording, settings)
    return audio.clip(*recording.stretch) if recording.stretch else audio
