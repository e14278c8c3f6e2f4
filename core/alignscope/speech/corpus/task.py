"""Aligning one recording with the settings of a job. This is all that a cluster's workers run."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from alignscope import annotation as files
from alignscope import speech
from alignscope.annotation.model import Annotation
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.annotation.transforms import Unit, in_units, shifted, with_tiers_of
from alignscope.errors import AlignscopeError, InputError
from alignscope.speech.recording import Recording

if TYPE_CHECKING:
    from alignscope.annotation.offsets import Offsets

Progress = Callable[[float], None] | None


class ModelError(AlignscopeError):
    """The model cannot be used, so the recordings after this one would fail in the same way."""


@dataclass(frozen=True)
class Settings:
    """The options of `align_recording` and `load_emissions`, and `tier`, which chooses the transcript's."""

    model: str | None = None
    channel: int | None = None
    device: str | None = None
    language: str = "en"
    romanize: bool = False
    verbatim: bool = False  # trust the text: no word is unspoken and no speech untranscribed
    tier: str | None = None
    vocabulary: Path | None = None
    blank: int | None = None
    frame_seconds: float | None = None
    offsets: "Offsets | None" = None


@dataclass(frozen=True)
class Product:
    """What became of a recording: the text of its file and what the user should know, or else an error."""

    content: str = ""
    notes: tuple[str, ...] = ()
    error: str | None = None


def produce(
    recording: Recording, settings: Settings, format: str, unit: Unit | None, progress: Progress = None
) -> Product:
    """Align and format one recording. Only a fault that all recordings share is raised."""
    try:
        annotation, _, notes = align_one(recording, settings, progress)
        return Product(files.dumps(in_units(annotation, unit), format), tuple(notes))
    except ModelError:
        raise
    except AlignscopeError as error:
        return Product(error=str(error))
    except Exception as error:  # one odd file must not cost a night's run
        return Product(error=f"Unexpected {type(error).__name__}: {error}")


def align_one(
    recording: Recording, settings: Settings, progress: Progress = None
) -> "tuple[Annotation, speech.Emissions, list[str]]":
    """The timed words with any tiers of the transcript's file, their emissions, and what the user should know."""
    from alignscope.speech.text.readings import check_language
    from alignscope.speech.text.words import require_words

    check_language(settings.language)
    text = None
    if recording.problem or recording.transcript or recording.text is not None:
        require_words(text := recording.read_transcript(settings.tier))  # before the model runs for minutes
    emissions, duration = _emissions(recording, settings, progress)
    annotation = speech.align_recording(
        emissions,
        None
        if text is None
        else speech.Transcript.from_text(text, emissions, language=settings.language, romanize=settings.romanize),
        costs=speech.Costs(word=float("inf"), wildcard=float("inf")) if settings.verbatim else speech.Costs(),
        offsets=settings.offsets,
    ).annotation
    if recording.stretch:
        annotation = shifted(annotation, recording.stretch[0], duration)
    notes = [*emissions.notes, *_mismatches(annotation)]
    if recording.transcript and recording.transcript.suffix.lower() in (".textgrid", ".eaf"):
        source = files.read(recording.transcript, settings.tier)
        annotation = with_tiers_of(annotation, source)
        if settings.tier is None and (doubt := doubt_about_tier(source)):
            notes.append(f"{doubt} Choose with --tier.")
    path = os.fsencode(recording.audio).decode(errors="replace")  # a name in another encoding cannot be written out
    if not is_emissions(recording.audio):
        annotation = replace(annotation, audio=path)
    else:
        annotation = replace(annotation, metadata={**annotation.metadata, "recording": Path(path).stem})
    return annotation, emissions, notes


def is_emissions(path: Path) -> bool:
    return path.suffix.lower() in speech.EMISSION_SUFFIXES


def _mismatches(annotation: Annotation) -> list[str]:
    """Where text and speech disagree, in a few words."""
    notes = []
    if unspoken := [word.text for word in annotation.words if word.status == "unspoken"]:
        shown = " ".join(unspoken[:8]) + " …" * (len(unspoken) > 8)
        notes.append(f"Not spoken: {len(unspoken):,} of {len(annotation.words):,} words ({shown}).")
    if stretches := annotation.untranscribed:
        seconds = sum(stretch.end - stretch.start for stretch in stretches)
        notes.append(f"Not in the transcript: {seconds:,.1f} s of speech, first at {stretches[0].start:.1f} s.")
    return notes


def _emissions(recording: Recording, settings: Settings, progress: Progress) -> "tuple[speech.Emissions, float]":
    """The emissions of the stretch that the text covers, and the length of the whole recording."""
    if is_emissions(recording.audio):
        if recording.stretch:
            raise InputError('An "offset" needs audio, not saved emissions.')
        emissions = speech.load_emissions(
            recording.audio, settings.vocabulary, blank=settings.blank, frame_seconds=settings.frame_seconds
        )
        return emissions, emissions.duration
    from alignscope.speech.acoustic.model import load_model

    whole = speech.Audio(recording.audio, settings.channel)
    audio = whole.clip(*recording.stretch) if recording.stretch else whole
    if cached := speech.cached_emissions(audio, model=settings.model):
        return cached, whole.duration if recording.stretch else cached.duration
    try:
        if settings.offsets:
            settings.offsets.check_model(settings.model or speech.DEFAULT_MODEL)
        load_model(settings.model, settings.device)
    except AlignscopeError as error:
        raise ModelError(str(error)) from error
    emissions = speech.compute_emissions(audio, model=settings.model, device=settings.device, progress=progress)
    return emissions, whole.duration
