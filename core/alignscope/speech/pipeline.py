"""A recording and its text in, timed words out. Every front end comes through `align`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import alignscope as als
from alignscope.annotation.model import Annotation
from alignscope.annotation.offsets import Offsets
from alignscope.annotation.transforms import shifted
from alignscope.errors import InputError
from alignscope.files import StrPath
from alignscope.progress import Progress
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording, align_transcript
from alignscope.speech.catalogue import Catalogue
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.file_kinds import kind_of
from alignscope.speech.recording import Recording
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope.speech.sources import audio_of, emissions_of
from alignscope.speech.text.readings import check_language
from alignscope.speech.text.script import Script, read_script, script_of
from alignscope.speech.text.transcript import Transcript

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio


def align(
    recording: Recording, settings: Settings = DEFAULT_SETTINGS, progress: Progress | None = None
) -> AlignedRecording:
    """Time each word of a recording that a `Catalogue` found."""
    check_language(settings.language)
    script = recording.script(settings.tiers)
    return _aligned(recording, emissions_of(recording, settings, progress), script, settings)


def align_recording(
    source: "StrPath | Audio | Emissions",
    transcript: StrPath | Transcript | None = None,
    *,
    model: StrPath | None = None,
    channel: int | None = None,
    device: str | None = None,
    language: str = "en",
    romanize: bool = False,
    costs: Costs = DEFAULT_COSTS,
    topology: str = "ctc",
    between: tuple[float, float] | None = None,
    pins: "Sequence[als.Pin]" = (),
    alignment: "als.Alignment | None" = None,
    offsets: Offsets | None = None,
    progress: Progress | None = None,
) -> AlignedRecording:
    """Time each word of `transcript` in `source`.

    source: an audio or video file, saved emissions, an `Audio` or an `Emissions`.
    transcript: a file, the text itself or a `Transcript`; by default the one saved with the emissions.
        A string that names a file is read, so pass other people's text through `Transcript.from_text`.
    between: align only from this second to that one. Words reach up to these limits and never past them.
    pins: on the tokens of the given `Transcript`, in frames of the whole recording.
    alignment: a path for the given `Transcript`'s tokens, to be used in place of a search.
    offsets: corrections fitted to your own references, added last.
    """
    check_language(language)
    settings = Settings(
        str(model) if model else None, channel, device, language, romanize, costs=costs, offsets=offsets
    )
    text = transcript if transcript is None or isinstance(transcript, Transcript) else _script(transcript)
    if isinstance(source, Emissions):
        recording, emissions = None, source
    elif isinstance(source, str | os.PathLike):
        recording = Catalogue.single(source)
        emissions = emissions_of(recording, settings, progress)
    else:
        from alignscope.speech.acoustic.model import compute_emissions

        recording, settings = Catalogue.single(source.path), replace(settings, channel=source.channel)
        emissions = compute_emissions(source, model=model, device=device, progress=progress)
    return _aligned(
        recording, emissions, text, settings, topology=topology, between=between, pins=pins, alignment=alignment
    )


def align_emissions(
    emissions: Emissions,
    text: Script | Transcript | None,
    settings: Settings = DEFAULT_SETTINGS,
    *,
    topology: str = "ctc",
    between: tuple[float, float] | None = None,
    pins: "Sequence[als.Pin]" = (),
    alignment: "als.Alignment | None" = None,
) -> AlignedRecording:
    """All that follows the model. The arguments are as for `align_recording`."""
    if alignment is None and between is None and not emissions.heard():
        raise InputError("The model hears no speech in this recording, only silence or noise.")
    if text is None:
        transcript = Transcript.from_emissions(emissions, language=settings.language, romanize=settings.romanize)
    elif isinstance(text, Script):
        transcript = Transcript.from_text(text.text, emissions, language=settings.language, romanize=settings.romanize)
    elif (transcript := text).vocabulary != emissions.vocabulary:
        raise InputError("The transcript was spelled for another model's vocabulary.")

    result = align_transcript(
        emissions, transcript, settings, topology=topology, between=between, pins=pins, alignment=alignment
    )
    annotation = settings.offsets.apply(result.annotation) if settings.offsets else result.annotation
    return replace(result, annotation=annotation, notes=(*emissions.notes, *result.notes, *_mismatches(annotation)))


def _aligned(
    recording: Recording | None, emissions: Emissions, text: Script | Transcript | None, settings: Settings, **how: Any
) -> AlignedRecording:
    """The result on the recording's own clock, under its name, and with what its transcript's file held besides."""
    result = align_emissions(emissions, text, settings, **how)
    annotation, notes = result.annotation, result.notes
    if recording and recording.stretch:
        annotation = shifted(annotation, recording.stretch[0], audio_of(recording, settings).duration)
    if isinstance(text, Script):
        annotation, notes = text.completed(annotation), notes + text.notes
    if recording:
        path = os.fsencode(recording.audio).decode(errors="replace")  # a name in another encoding cannot be written
        if recording.has_sound:
            annotation = replace(annotation, audio=path)
        else:
            annotation = replace(annotation, metadata={**annotation.metadata, "recording": Path(path).stem})
    return replace(result, annotation=annotation, notes=notes)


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


def _script(transcript: StrPath) -> Script:
    if isinstance(transcript, str) and not _names_a_file(transcript):
        return script_of(transcript)
    return read_script(transcript)


def _names_a_file(text: str) -> bool:
    if "\n" in text:
        return False
    return kind_of(text) == "transcript" or os.path.isfile(text)  # noqa: PTH113 (Path raises if it is long)
