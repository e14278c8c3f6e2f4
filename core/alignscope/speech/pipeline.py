"""A recording and its text in, timed words out. Every front end comes through `align`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import alignscope as als
from alignscope.annotation.model import Utterance
from alignscope.annotation.transforms import shifted
from alignscope.errors import InputError, MismatchError, ModelError
from alignscope.files import StrPath
from alignscope.progress import Progress, Stages
from alignscope.speech import LARGE_MODEL, advice
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording, align_transcript
from alignscope.speech.catalogue import Catalogue
from alignscope.speech.file_kinds import kind_of
from alignscope.speech.fit import POOR
from alignscope.speech.model_choice import sample_of, with_best_model
from alignscope.speech.recording import Recording
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope.speech.sources import audio_of, covered_audio, emissions_of, emissions_of_audio
from alignscope.speech.speakers.channels import Channels, separate_channels
from alignscope.speech.speakers.notes import mismatches
from alignscope.speech.speakers.scripts import align_script, with_utterance_times
from alignscope.speech.speakers.turn_edges import within_turns
from alignscope.speech.text.languages import check_language
from alignscope.speech.text.script import Script, read_script, script_of
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.timing.phones.second_pass import second_pass
from alignscope.speech.verdict import judge, require_match

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio


def align(
    recording: Recording, settings: Settings = DEFAULT_SETTINGS, progress: Progress | None = None
) -> AlignedRecording:
    """Time each word of a recording that a `Catalogue` found."""
    _check_language(settings)
    return _aligned(recording, recording, recording.script(settings.tiers), settings, progress)


def align_recording(
    source: "StrPath | Audio | Emissions",
    transcript: StrPath | Script | Transcript | None = None,
    *,
    topology: str = "ctc",
    between: tuple[float, float] | None = None,
    pins: "Sequence[als.Pin]" = (),
    alignment: "als.Alignment | None" = None,
    progress: Progress | None = None,
    **options: Any,
) -> AlignedRecording:
    """Time each word of `transcript` in `source`. The `options` are the fields of `Settings`.

    source: an audio or video file, saved emissions, an `Audio` or an `Emissions`.
    transcript: a file, the text itself, a `Script` or a `Transcript`; by default the one saved with the emissions.
        A string that names a file is read, so pass other people's text through `script_of`.
    between: align only from this second to that one. Words reach up to these limits and never past them.
    pins: on the tokens of the given `Transcript`, in frames of the whole recording.
    alignment: a path for the given `Transcript`'s tokens, to be used in place of a search.
    """
    settings = Settings(**options)
    _check_language(settings)
    text = _script(transcript, settings.tiers) if isinstance(transcript, str | os.PathLike) else transcript
    how: dict[str, Any] = {"topology": topology, "between": between, "pins": pins, "alignment": alignment}
    if isinstance(source, Emissions):
        return _aligned(source, None, text, settings, progress, **how)
    if isinstance(source, str | os.PathLike):
        recording = Catalogue.single(source)
        return _aligned(recording, recording, text, settings, progress, **how)
    settings = replace(settings, channel=source.channel, track=source.track)
    return _aligned(source, Catalogue.single(source.path), text, settings, progress, **how)


def align_emissions(
    emissions: Emissions,
    text: Script | Transcript | None,
    settings: Settings = DEFAULT_SETTINGS,
    *,
    topology: str = "ctc",
    between: tuple[float, float] | None = None,
    pins: "Sequence[als.Pin]" = (),
    alignment: "als.Alignment | None" = None,
    progress: Progress | None = None,
) -> AlignedRecording:
    """All that follows the model. The arguments are as for `align_recording`."""
    return _aligned(
        emissions, None, text, settings, progress, topology=topology, between=between, pins=pins, alignment=alignment
    )


def emissions_for(
    recording: Recording, settings: Settings = DEFAULT_SETTINGS, progress: Progress | None = None
) -> Emissions:
    """The emissions that `align` would use. Where no model is named, that depends on how well the text fits."""
    if _leaves_choice(recording, settings) and not recording.problem and (recording.transcript or recording.text):
        with suppress(MismatchError):
            settings = replace(settings, model=align(recording, settings, progress).annotation.model)
        progress = None
    return emissions_of(recording, settings, progress)


def _aligned(
    source: "Recording | Audio | Emissions",
    recording: Recording | None,
    text: Script | Transcript | None,
    settings: Settings,
    progress: Progress | None,
    **how: Any,
) -> AlignedRecording:
    def attempt(chosen: Settings, stage: Progress | None) -> AlignedRecording:
        return _attempt(source, recording, text, chosen, stage, **how)

    # Tokens and pins are made for one model, and a stretch is too short to tell how the recording fits.
    is_free = how.get("between") is None and how.get("alignment") is None and not len(how.get("pins", ()))
    if isinstance(source, Emissions) or not (isinstance(text, Script) and is_free and _leaves_choice(source, settings)):
        return attempt(settings, progress)
    result = with_best_model(attempt, partial(_is_promising, source, text, settings), settings, progress)
    if progress:
        progress(1.0)
    return result


def _leaves_choice(source: "Recording | Audio", settings: Settings) -> bool:
    if isinstance(source, Recording) and (source.emissions or not source.has_sound):
        return False
    return not settings.named_model and settings.blank is None


def _is_promising(source: "Recording | Audio", text: Script, settings: Settings, progress: Progress | None) -> bool:
    """Whether the large model finds any of the text in a sample, which spares a wrong text the wait for the whole."""
    audio = covered_audio(source, settings) if isinstance(source, Recording) else source
    large, heard = replace(settings, model=LARGE_MODEL), []
    for stretch in sample_of(audio, emissions_of_audio(audio, settings)):
        try:
            heard.append(emissions_of_audio(stretch, large, progress))
        except ModelError:
            raise
        except InputError:  # it is silent
            continue
    if not heard:
        return True
    joined = np.concatenate([each.log_probs for each in heard])
    sample = replace(heard[0], log_probs=joined, audio_seconds=None, spectrum=None, phone_scores=None)
    untimed = Script(tuple(Utterance(each.text) for each in text.utterances))
    try:
        _searched(sample, untimed, replace(large, verbatim=False), progress)
    except MismatchError:
        return False
    return True


def _attempt(
    source: "Recording | Audio | Emissions",
    recording: Recording | None,
    text: Script | Transcript | None,
    settings: Settings,
    progress: Progress | None,
    **how: Any,
) -> AlignedRecording:
    stages = Stages(progress)
    if isinstance(text, Script) and recording and recording.stretch:
        text = _from_the_start(text, *recording.stretch)
    heard = _heard(source, text, settings, stages.model)
    try:
        result = _searched(heard, text, settings, stages.search, **how)
    except MismatchError as error:
        if recording and (tracks := advice.other_tracks(recording, settings)):
            raise MismatchError(f"{error} {tracks}") from error
        raise
    stages.finish()
    return _completed(result, recording, text, settings)


def _heard(
    source: "Recording | Audio | Emissions", text: Script | Transcript | None, settings: Settings, progress: Progress
) -> Emissions | Channels:
    if isinstance(source, Emissions):
        return source
    if not isinstance(source, Recording):
        return emissions_of_audio(source, settings, progress)
    channels = separate_channels(source, text, settings, progress) if isinstance(text, Script) else None
    return channels or emissions_of(source, settings, progress)


def _searched(
    heard: Emissions | Channels,
    text: Script | Transcript | None,
    settings: Settings,
    progress: Progress | None,
    **how: Any,
) -> AlignedRecording:
    whole = how.get("between") is None and how.get("alignment") is None
    if isinstance(heard, Emissions) and whole and not heard.heard():
        raise MismatchError("The model hears no speech in this recording, only silence or noise.")
    judged = whole and not len(how.get("pins", ()))
    if isinstance(text, Script):
        return align_script(heard, text, settings, progress, judged=judged, **how)
    assert isinstance(heard, Emissions)
    if text is None:
        text = Transcript.from_emissions(heard, language=settings.language, romanize=settings.romanize)
    elif text.vocabulary != heard.vocabulary:
        raise InputError("The transcript was spelled for another model's vocabulary.")
    if judged:
        require_match(heard, [text], settings)
    result = align_transcript(heard, text, settings, progress=progress, **how)
    verdict = judge([result], settings) if judged else ()
    annotation, notes = second_pass(result.annotation, heard, settings, how.get("between"))
    return replace(result, annotation=annotation, notes=(*result.notes, *notes, *verdict))


def _completed(
    result: AlignedRecording, recording: Recording | None, text: Script | Transcript | None, settings: Settings
) -> AlignedRecording:
    """The result on the recording's own clock, under its name, and with what its transcript's file held besides."""
    annotation = within_turns(result.annotation, result.emissions.frame_seconds)
    annotation = settings.offsets.apply(annotation) if settings.offsets else annotation
    hints = []
    if recording and recording.has_sound:
        poor = annotation.fit is not None and annotation.fit < POOR
        hints = [advice.cut_off(annotation), advice.other_tracks(recording, settings) if poor else None]
    if recording and recording.stretch:
        annotation = shifted(annotation, recording.stretch[0], audio_of(recording, settings).duration)
    notes = (*result.emissions.notes, *result.notes, *mismatches(annotation), *filter(None, hints))
    if isinstance(text, Script):
        annotation = text.completed(with_utterance_times(annotation))
        notes += text.notes_on(annotation)
    if recording:
        path = os.fsencode(recording.audio).decode(errors="replace")  # a name in another encoding cannot be written
        if recording.has_sound:
            annotation = replace(annotation, audio=path)
        else:
            annotation = replace(annotation, metadata={**annotation.metadata, "recording": Path(path).stem})
    return replace(result, annotation=annotation, notes=notes)


def _from_the_start(script: Script, start: float, stop: float | None) -> Script:
    """The script on the clock of a stretch, if its times are those of the whole recording."""
    times = np.array([utterance.start for utterance in script.utterances], np.float64)
    end = np.inf if stop is None else stop
    if np.count_nonzero((start - 1 <= times) & (times <= end)) < max(1, int(np.sum(times <= end - start))):
        return script
    utterances = (
        replace(each, **{edge: time - start for edge in ("start", "end") if (time := getattr(each, edge)) is not None})
        for each in script.utterances
    )
    return replace(script, utterances=tuple(utterances))


def _check_language(settings: Settings) -> None:
    """Before a model has run for minutes. Another model may know languages in which no numbers can be read."""
    if not settings.model:
        check_language(settings.language)


def _script(transcript: StrPath, tiers: tuple[str, ...]) -> Script:
    if isinstance(transcript, str) and not _names_a_file(transcript):
        if tiers:
            raise InputError(f"The transcript is plain text and has no tier {tiers[0]!r}.")
        return script_of(transcript)
    return read_script(transcript, tiers)


def _names_a_file(text: str) -> bool:
    if "\n" in text:
        return False
    return kind_of(text) == "transcript" or os.path.isfile(text)  # noqa: PTH113 (Path raises if it is long)
