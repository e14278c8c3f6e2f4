"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from alignscope.errors import InputError
from alignscope_explorer.cli import terminal

if TYPE_CHECKING:
    from alignscope.annotation import Annotation
    from alignscope.outputs import Outputs

FORMAT_NAMES = "json, textgrid, eaf, csv, ctm, srt, vtt or ass"

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A file, whose extension sets the format, or a folder. Without it, standard output.",
    ),
]
Format = Annotated[
    str | None,
    typer.Option("--format", "-f", metavar="NAME", help=f"{FORMAT_NAMES}, where no extension says. By default json."),
]
Unit = Annotated[
    Literal["word", "token", "phone"] | None,
    typer.Option(help="word: a subtitle for each word, not each line. token, phone: those in place of words."),
]
Tier = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The name or number of the tier that holds the words, in a TextGrid or the like."
    ),
]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that someone wrote or edited. Never an input.")
]


@dataclass(frozen=True)
class Destination:
    """Where one annotation goes. It is checked when it is made, before any long work."""

    path: Path | None
    format: str
    outputs: "Outputs"

    @classmethod
    def of(cls, output: Path | None, format: str | None, source: Path, outputs: "Outputs") -> "Destination":
        from alignscope.annotation import format_named, format_of, is_annotation

        chosen = format_named(format or "json")
        if output is None or str(output) == "-":
            return cls(None, chosen.name, outputs)
        if output.is_dir() or (format and not output.suffix and not output.exists()):
            output = output / (source.stem + chosen.suffix)
        outputs.check(output)
        if format is None:
            chosen = format_of(output)
        elif is_annotation(output) and format_of(output) != chosen:
            raise InputError(f"--format says {chosen.name}, but the extension of {output} says otherwise.")
        return cls(output, chosen.name, outputs)

    def write(self, annotation: "Annotation") -> None:
        from alignscope.annotation import FORMATS, dumps
        from alignscope.annotation.formats import dumps_for, left_out

        if self.path is None:
            terminal.print_file(dumps(annotation, self.format))
        else:
            self.outputs.write(self.path, dumps_for(annotation, self.path, self.format))
        if missing := left_out(annotation, self.format):
            terminal.note(f"No room in {self.path or FORMATS[self.format].title} for {', '.join(missing)}.")


def output_folder(output: Path | None) -> Path:
    """The output of a command that writes many files."""
    from alignscope.annotation import is_annotation

    if output is None or str(output) == "-":
        raise InputError("Name a folder for the results, with -o.")
    if is_annotation(output) and not output.is_dir():
        raise InputError(f"Each recording gets a file of its own: give -o a folder, not {output}, and use --format.")
    return output
