"""`alignscope align`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from alignscope.errors import InputError
from alignscope_explorer.cli import options, terminal

if TYPE_CHECKING:
    from alignscope.annotation.transforms import Unit
    from alignscope.speech.corpus import Outcome, Recording, Settings

EXAMPLES = """Examples:

alignscope align talk.mp3 talk.txt -o talk.TextGrid

alignscope align scores.npy talk.txt --vocabulary vocab.json -o talk.json

alignscope align corpus -o aligned --format textgrid"""


def _option(panel: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **more)


@terminal.interruptible
def align(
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
            metavar="TRANSCRIPT", help="Text, subtitles, a TextGrid or an ELAN file. By default SOURCE's namesake."
        ),
    ] = None,
    output: options.Output = None,
    format: options.Format = None,
    unit: options.Unit = None,
    model: options.Model = None,
    tier: options.Tier = None,
    text: Annotated[str | None, _option("Text", "The transcript itself, in place of a file.", metavar="WORDS")] = None,
    language: Annotated[str, _option("Text", "The language in which numbers are read.", metavar="CODE")] = "en",
    romanize: Annotated[bool, _option("Text", "Spell other scripts in the model's letters.", "--romanize")] = False,
    verbatim: Annotated[
        bool, _option("Text", "Trust the text: time every word, and look for no other speech.", "--verbatim")
    ] = False,
    channel: Annotated[
        int | None, _option("Audio", "The channel, counted from 0. By default their mean.", metavar="N")
    ] = None,
    device: Annotated[
        str | None, _option("Audio", "cpu, cuda, cuda:1... By default a GPU if there is one.", metavar="NAME")
    ] = None,
    offsets: Annotated[Path | None, _option("Audio", "Boundary offsets from evaluate --fit.", metavar="FILE")] = None,
    save_emissions: Annotated[
        Path | None, _option("Saved emissions", "Also save the model's output, as an .npz.", metavar="FILE")
    ] = None,
    vocabulary: Annotated[
        Path | None,
        _option(
            "Saved emissions",
            "vocab.json or tokens.txt. By default the one beside them.",
            "--vocabulary",
            "--vocab",
            metavar="FILE",
        ),
    ] = None,
    blank: Annotated[
        int | None, _option("Saved emissions", "The blank's column. By default found by its label.", metavar="N")
    ] = None,
    frame_seconds: Annotated[
        float | None, _option("Saved emissions", "A frame's length. By default the file's, or 0.02.", metavar="S")
    ] = None,
    overwrite: Annotated[
        bool, _option("Corpora", "Redo every file, and replace those edited since. Never an input.", "--overwrite")
    ] = False,
    scheduler: Annotated[
        str | None, _option("Corpora", "Run on this Dask cluster, whose workers see the same files.", metavar="ADDRESS")
    ] = None,
) -> None:
    """Time each word of a transcript, in one recording or a whole corpus.

    Words that were not spoken and speech that was not transcribed are marked as such.
    In a corpus, a bad file is reported and the rest go on, and a second run does only what is new or changed.
    """
    from alignscope.speech.catalogue import TRANSCRIPT_SUFFIXES, transcript_beside
    from alignscope.speech.corpus import Recording, Settings, is_manifest
    from alignscope.speech.corpus.task import is_emissions

    if not source.exists():
        raise InputError(f"There is no folder or file {source}.")
    fitted = None
    if offsets:
        from alignscope.annotation.offsets import Offsets

        fitted = Offsets.read(offsets)
    settings = Settings(
        model, channel, device, language, romanize, verbatim, tier, vocabulary, blank, frame_seconds, fitted
    )

    if source.is_dir() or is_manifest(source):
        _refuse("a corpus", TRANSCRIPT=transcript, text=text, save_emissions=save_emissions)
        _align_corpus(source, options.output_folder(output), format, unit, settings, overwrite, scheduler)
        return
    if source.suffix.lower() in TRANSCRIPT_SUFFIXES:
        raise InputError(f"{source} is a transcript. Give the recording first: alignscope align AUDIO TRANSCRIPT.")
    _refuse("one recording", scheduler=scheduler)
    if is_emissions(source):
        _refuse("saved emissions", model=model, channel=channel)
    else:
        _refuse("audio", vocabulary=vocabulary, blank=blank, frame_seconds=frame_seconds)
    if text is not None:
        _refuse("--text", TRANSCRIPT=transcript)
    elif (transcript := transcript or transcript_beside(source)) is None and not is_emissions(source):
        raise InputError(f"There is no {source.stem}.txt beside {source}. Name a transcript, or give one with --text.")
    inputs = [path for path in (source, transcript, vocabulary, offsets) if path]
    destination = options.Destination.of(output, format, inputs)
    _align_one(Recording(source.stem, source, transcript, text), settings, destination, unit, save_emissions)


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
) -> None:
    from alignscope import speech
    from alignscope.annotation.transforms import in_units
    from alignscope.files import require_writable
    from alignscope.speech.corpus.task import align_one

    if save:
        if save.suffix.lower() != ".npz":
            raise InputError(f"Emissions are saved as .npz, and {save} has another extension.")
        require_writable(save, destination.inputs)
    with terminal.progress_bar(f"Aligning {recording.audio.name}") as progress:
        annotation, emissions, notes = align_one(recording, settings, progress)
    for note in notes:
        terminal.note(note)
    destination.write(in_units(annotation, unit))
    if save:
        speech.save_emissions(emissions, save)
    if destination.path:
        words = terminal.counted(len(annotation.words), "word")
        terminal.say(f"Wrote {destination.path}: {words} in {annotation.duration:,.1f} s.")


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
    states = Counter(outcome.state for outcome in outcomes)
    total = terminal.counted(len(outcomes), "recording")
    terminal.say(
        f"{total} in {out}: {states['aligned']:,} aligned, {states['kept']:,} up to date, {states['failed']:,} failed."
    )
    if states["failed"]:
        raise typer.Exit(1)
