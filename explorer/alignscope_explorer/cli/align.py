"""`alignscope align`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from alignscope.errors import InputError
from alignscope_explorer.cli import controls, options, summary, terminal
from alignscope_explorer.cli.settings import option, takes_settings

if TYPE_CHECKING:
    from alignscope.annotation.transforms import Unit
    from alignscope.speech import Recording, Settings
    from alignscope.speech.corpus import Outcome

EXAMPLES = """Examples:

alignscope align talk.mp3 talk.txt -o talk.TextGrid

alignscope align scores.npy talk.txt --vocabulary vocab.json -o talk.json

alignscope align corpus -o aligned --format textgrid"""


@terminal.interruptible
@takes_settings
def align(
    settings: "Settings",
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE",
            help="Audio or video, saved emissions (.npz, .npy, .pt), a corpus folder or a NeMo manifest.",
        ),
    ],
    transcript: Annotated[
        Path | None,
        typer.Argument(
            metavar="TRANSCRIPT",
            help="Text, subtitles, a TextGrid, an ELAN file, STM or Whisper's JSON. By default SOURCE's namesake.",
        ),
    ] = None,
    output: options.Output = None,
    format: options.Format = None,
    unit: options.Unit = None,
    text: Annotated[str | None, option("Text", "The transcript itself, in place of a file.", metavar="WORDS")] = None,
    moved: controls.Controls = None,
    save_emissions: Annotated[
        Path | None, option("Saved emissions", "Also save the model's output, as an .npz.", metavar="FILE")
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite",
            help="Also replace files that someone wrote or edited, and redo a corpus. Never an input.",
        ),
    ] = False,
    scheduler: Annotated[
        str | None, option("Corpora", "Run on this Dask cluster, whose workers see the same files.", metavar="ADDRESS")
    ] = None,
) -> None:
    """Time each word of a transcript, in one recording or a whole corpus.

    Words that were not spoken and speech that was not transcribed are marked as such.
    In a corpus, a bad file is reported and the rest go on, and a second run does only what is new or changed.
    """
    from alignscope.outputs import Outputs
    from alignscope.speech import Catalogue, file_kinds
    from alignscope.speech.corpus.job import inputs_of

    if not source.exists():
        raise InputError(f"There is no folder or file {source}.")
    if source.is_dir() or file_kinds.has_suffix(source, file_kinds.MANIFESTS):
        _refuse("a corpus", TRANSCRIPT=transcript, text=text, save_emissions=save_emissions, set=moved or None)
        _align_corpus(source, options.output_folder(output), format, unit, settings, overwrite, scheduler)
        return
    if file_kinds.kind_of(source) == "transcript":
        raise InputError(f"{source} is a transcript. Give the recording first: alignscope align AUDIO TRANSCRIPT.")
    _refuse("one recording", scheduler=scheduler)
    if text is not None:
        _refuse("--text", TRANSCRIPT=transcript)
    recording = Catalogue.single(source, transcript, text)
    if recording.has_sound:
        _refuse("audio", vocabulary=settings.vocabulary, frame_seconds=settings.frame_seconds)
    else:
        _refuse("saved emissions", model=settings.model, channel=settings.channel, track=settings.track)
    if recording.problem:
        raise InputError(f"There is no {source.stem}.txt beside {source}. Name a transcript, or give one with --text.")
    outputs = Outputs("align", inputs_of([recording], settings), overwrite=overwrite)
    destination = options.Destination.of(output, format, source, outputs)
    if transcript is None and recording.transcript and recording.transcript.suffix.lower() not in (".txt", ".lab"):
        terminal.say(f"The transcript is {recording.transcript}.")
    _align_one(recording, settings, destination, unit, save_emissions, controls.checked(moved))


def _refuse(case: str, **given: object) -> None:
    """An option that would have no effect is a mistake worth knowing of."""
    for name, value in given.items():
        if value is not None:
            raise InputError(f"{name if name.isupper() else '--' + name.replace('_', '-')} does not go with {case}.")


def _align_one(
    recording: "Recording",
    settings: "Settings",
    destination: options.Destination,
    unit: "Unit | None",
    save: Path | None,
    moved: dict[str, Any],
) -> None:
    from alignscope import speech
    from alignscope.annotation.transforms import in_units

    if save:
        if save.suffix.lower() != ".npz":
            raise InputError(f"Emissions are saved as .npz, and {save} has another extension.")
        destination.outputs.check(save)
    with terminal.progress_bar(f"Aligning {recording.audio.name}") as progress:
        result = speech.align(recording, settings, progress)
        annotation = controls.applied(result, moved, settings).annotation
    for note in result.notes:
        terminal.note(note)
    destination.write(in_units(annotation, unit))
    if save:
        with destination.outputs.writing(save) as partial:
            speech.save_emissions(result.emissions, partial)
    if destination.path:
        terminal.say(f"Wrote {destination.path}: {summary.of_recording(annotation)}")
    summary.about_praat(destination.format, [recording.audio])


def _align_corpus(
    corpus: Path,
    out: Path,
    format: str | None,
    unit: "Unit | None",
    settings: "Settings",
    overwrite: bool,
    scheduler: str | None,
) -> None:
    from alignscope.speech.corpus import align_corpus

    def report(outcome: "Outcome") -> None:
        if outcome.notes:
            tell = terminal.complain if outcome.state == "failed" else terminal.note
            tell(f"{outcome.recording.name}: {' '.join(outcome.notes)}")

    with terminal.progress_bar(f"Aligning {corpus}") as progress:
        outcomes = align_corpus(
            corpus,
            out,
            format or "json",
            settings,
            unit=unit,
            overwrite=overwrite,
            scheduler=scheduler,
            progress=progress,
            report=report,
        )
    summary.about_praat(format or "json", (each.recording.audio for each in outcomes if each.state == "aligned"))
    summary.of_corpus(outcomes, out, overwrite)
    if any(outcome.state == "failed" for outcome in outcomes):
        raise typer.Exit(1)
