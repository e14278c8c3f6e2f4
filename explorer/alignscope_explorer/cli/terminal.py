"""Talking to the user. Results go to standard output; messages and progress go to standard error."""

import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cache, wraps
from typing import TYPE_CHECKING, ParamSpec, cast

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_Arguments = ParamSpec("_Arguments")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def printable(text: str) -> str:
    """A label or a file's name cannot steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str, style: str | None = None) -> None:
    console().print(printable(message), style=style)


def note(message: str) -> None:
    say(message, "yellow")


def complain(message: str) -> None:
    say(f"Error: {message}", "red")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_file(content: str) -> None:
    """In UTF-8, whatever the terminal's encoding, as this may be redirected to a file."""
    sys.stdout.buffer.write(content.encode())
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A function that takes the fraction done. The bar is shown on a terminal only."""
    from rich import progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    hidden = not console().is_terminal
    with progress.Progress(*columns, console=console(), transient=True, disable=hidden, redirect_stdout=False) as bar:
        yield _Bar(bar, label)


class _Bar:
    def __init__(self, bar: "Progress", label: str) -> None:
        self._bar, self._label = bar, label
        self._task = bar.add_task(printable(label), total=1.0)

    def __call__(self, fraction: float) -> None:
        self._bar.update(self._task, completed=min(fraction, 0.999))

    def say(self, doing: str) -> None:
        """The time left is reckoned afresh, as what follows has another speed."""
        description = printable(f"{self._label}. {doing}" if doing else self._label)
        if description != (task := self._bar.tasks[0]).description:
            self._bar.reset(self._task, completed=cast(int, task.completed), description=description)


def interruptible(command: Callable[_Arguments, None]) -> Callable[_Arguments, None]:
    """Make Ctrl-C stop a command at once, with no partial file left.

    Python handles a signal only between calls into compiled code, and one such call can take minutes. So the command
    runs on a thread of its own, and the main thread does nothing but listen.
    """

    @wraps(command)
    def run(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> None:
        result: Future[None] = Future()

        def work() -> None:
            try:
                command(*arguments, **options)
                result.set_result(None)
            except BaseException as error:
                result.set_exception(error)

        handlers = {number: signal.signal(number, _stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            threading.Thread(target=work, daemon=True).start()
            while not result.done():
                wait([result], timeout=0.1)  # a signal that reaches another thread does not wake this one
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        result.result()

    return run


def _stop(number: int, _frame: object) -> None:
    from alignscope.files import discard_unfinished_files

    discard_unfinished_files()
    # Not through Rich, whose lock the command may hold. The escape brings back the cursor that a progress bar hid.
    os.write(2, b"\x1b[?25h\nStopped.\n" if os.isatty(2) else b"Stopped.\n")
    os._exit(128 + number)
