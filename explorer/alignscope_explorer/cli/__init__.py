"""The `alignscope` command. A command imports the library only when it runs, so that help comes at once."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from alignscope.errors import AlignscopeError
from alignscope_explorer.cli import align, convert, evaluate, export, serve, terminal

app = typer.Typer(
    name="alignscope",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command(no_args_is_help=True, epilog=align.EXAMPLES)(align.align)
app.command(no_args_is_help=True, epilog=convert.EXAMPLES)(convert.convert)
app.command(no_args_is_help=True, epilog=evaluate.EXAMPLES)(evaluate.evaluate)
app.command(no_args_is_help=True, epilog=export.EXAMPLES)(export.export)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("alignscope", version("alignscope"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Time the words of a transcript in a recording, see why they landed there, and correct them."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: with 0, 1 for bad input, 2 for bad usage, or 130 after Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a word may be outside the terminal's alphabet
    if arguments is None:  # the process is ours. Looking for garbage among fresh imports took a tenth of a short run
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="alignscope")
    except (AlignscopeError, OSError, UnicodeError) as error:
        terminal.complain(str(error))
        sys.exit(1)
    except MemoryError:
        terminal.complain("There is not enough memory for this input.")
        sys.exit(1)
