"""`alignscope convert`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alignscope.errors import InputError
from alignscope_explorer.cli import options, terminal

if TYPE_CHECKING:
    from alignscope.annotation.transforms import Unit
    from alignscope.outputs import Outputs

EXAMPLES = """Examples:

alignscope convert talk.json -o talk.srt

alignscope convert interview.TextGrid --tier "Ann - words" -o ann.ctm

alignscope convert aligned -o grids --format textgrid"""


@terminal.interruptible
def convert(
    source: Annotated[
        Path,
        typer.Argument(metavar="IN", help="An annotation, subtitles, STM or Whisper's JSON, or a folder of them."),
    ],
    output: options.Output = None,
    format: options.Format = None,
    tier: options.Tier = None,
    unit: options.Unit = None,
    track: Annotated[int | None, typer.Option(metavar="N", help="For a .wav, the audio track, counted from 0.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write an annotation in another format.

    JSON, TextGrid, ELAN and CSV keep every tier. The others hold one, and you are told what is left out.
    Audio or video becomes a mono .wav, in which Praat finds the same times as alignscope does.
    """
    from alignscope.outputs import Outputs

    if source.is_dir():
        _convert_folder(source, options.output_folder(output), format or "json", tier, unit, overwrite)
        return
    outputs = Outputs("convert", [source], overwrite=overwrite)
    if output and output.suffix.lower() == ".wav":
        _convert_sound(source, output, track, outputs)
    else:
        _convert(source, options.Destination.of(output, format, source, outputs), tier, unit)


def _convert(source: Path, destination: options.Destination, tier: str | None, unit: "Unit | None") -> None:
    from alignscope.annotation import read
    from alignscope.annotation.transforms import in_units

    destination.write(in_units(read(source, tier), unit))


def _convert_sound(source: Path, path: Path, track: int | None, outputs: "Outputs") -> None:
    from alignscope.speech import Audio

    audio = Audio(source, track=track)
    with outputs.writing(path) as partial:
        audio.save(partial)


def _convert_folder(
    folder: Path, out: Path, format: str, tier: str | None, unit: "Unit | None", overwrite: bool
) -> None:
    from alignscope.annotation import format_named, is_readable
    from alignscope.annotation.review.export import REPORT_NAME
    from alignscope.files import path_key, visible_files
    from alignscope.outputs import History, Outputs

    entry = format_named(format)
    sources = [path for path in visible_files(folder) if is_readable(path) and path.name != REPORT_NAME]
    if out.resolve() != folder.resolve() and not folder.resolve().is_relative_to(out.resolve()):
        sources = [path for path in sources if not path.resolve().is_relative_to(out.resolve())]  # an earlier run's
    elif entry.suffix in {path.suffix for path in sources}:
        history = History()
        earlier = {path for path in sources if path.suffix == entry.suffix and history.ever_wrote("convert", path)}
        sources = [path for path in sources if path not in earlier] or sources
    if not sources:
        raise InputError(f"{folder} holds no annotation files.")
    outputs = Outputs("convert", sources, overwrite=overwrite, folder=out)
    stems = Counter(path_key(path.with_suffix("")) for path in sources)
    written: set[str] = set()
    with terminal.progress_bar(f"Converting {folder}") as progress:
        for done, source in enumerate(sources, 1):
            name = source.relative_to(folder)
            target = (
                out / f"{name if stems[path_key(source.with_suffix(''))] > 1 else name.with_suffix('')}{entry.suffix}"
            )
            try:
                if outputs.is_input(target) or path_key(target) in written:
                    raise InputError(f"{source} would replace {target}, which is an input or another input's result.")
                _convert(source, options.Destination(target, entry.name, outputs), tier, unit)
                written.add(path_key(target))
            except InputError as error:
                terminal.complain(str(error))
            progress(done / len(sources))
    terminal.say(f"Converted {len(written):,} of {terminal.counted(len(sources), 'file')} into {out}.")
    if len(written) < len(sources):
        raise typer.Exit(1)
