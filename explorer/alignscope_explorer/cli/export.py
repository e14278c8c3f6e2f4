"""`alignscope export`."""

from pathlib import Path
from typing import Annotated

import typer

from alignscope.errors import InputError
from alignscope_explorer.cli import options, summary, terminal

EXAMPLES = """Example:

alignscope export corpus -o reviewed --format eaf"""


@terminal.interruptible
def export(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS", help="A folder that was reviewed with alignscope serve.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    format: Annotated[
        str, typer.Option("--format", "-f", metavar="NAME", help=f"{options.FORMAT_NAMES}.")
    ] = "textgrid",
    overwrite: options.Overwrite = False,
) -> None:
    """Write out the reviews of a corpus, with a report of how far boundaries moved and who moved them."""
    from alignscope.annotation import format_named
    from alignscope.annotation.review import Store, export_corpus

    if not corpus.is_dir():
        raise InputError(f"There is no folder {corpus}.")
    with terminal.progress_bar(f"Exporting {corpus}") as progress:
        report = export_corpus(
            corpus,
            options.output_folder(output),
            format_named(format).name,
            progress,
            overwrite=overwrite,
            portable=True,
        )
    print(terminal.printable(str(report)))
    terminal.say(f"Wrote {terminal.counted(len(report.files), 'file')} in {output}.")
    summary.about_praat(format, (Path(each.audio.path) for each in Store(corpus).sources().values() if each.audio))
    for reason in report.left_alone:
        terminal.complain(reason)
    if report.left_alone:
        raise typer.Exit(1)
