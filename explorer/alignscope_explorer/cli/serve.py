"""`alignscope serve`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alignscope_explorer.cli.settings import takes_settings

if TYPE_CHECKING:
    from alignscope.speech import Settings


@takes_settings
def serve(
    settings: "Settings",
    path: Annotated[
        Path | None,
        typer.Argument(metavar="PATH", help="A recording, saved emissions or a corpus folder. By default an example."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 5006,
    address: Annotated[
        str,
        typer.Option(
            "--address", metavar="ADDRESS", help="Where to listen. Beyond this machine, a password is required."
        ),
    ] = "127.0.0.1",
    password: Annotated[
        str | None,
        typer.Option(
            envvar="ALIGNSCOPE_PASSWORD",
            metavar="TEXT",
            help="One for everybody. Text that looks like a path is taken for --password-file.",
        ),
    ] = None,
    password_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='JSON of {"name": "password"}, outside the folder served.'),
    ] = None,
    show: Annotated[bool, typer.Option("--show", help="Open a browser.")] = False,
) -> None:
    """Explore an alignment, or review a corpus, in the browser."""
    from alignscope_explorer.server import serving

    serving.serve(path, address, port, password=password, password_file=password_file, show=show, settings=settings)
