"""Slow work off the event loop, where the newest request wins."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import panel as pn
from panel.io.state import set_curdoc

from alignscope.errors import AlignscopeError
from alignscope.progress import Progress
from alignscope.trellis.solver.interrupts import cancellable
from alignscope_explorer.state import compiling

Result = TypeVar("Result")

REPORT_SECONDS = 0.4
log = logging.getLogger(__name__)


class Superseded(Exception):
    """Raised inside work whose result nobody waits for any more."""


def describe(error: Exception) -> str:
    """An error in words for the page. One that is not the user's to mend goes to the server's log."""
    if isinstance(error, AlignscopeError):
        return str(error)
    log.error("Unexpected error", exc_info=error)
    return f"This failed unexpectedly ({type(error).__name__}). The server's log has the details."


def is_served() -> bool:
    """Whether this code runs for a page of a server, and not in a notebook or a script."""
    return pn.state.curdoc is not None and pn.state.curdoc.session_context is not None


@contextmanager
def batch() -> Iterator[None]:
    """Send every change made inside to the browser as one message, so that it repaints once."""
    if not is_served() or pn.state.curdoc.callbacks.hold_value:
        yield
    else:
        with pn.io.unlocked():
            yield


@dataclass
class _Job:
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    not_before: float
    fraction: float = 0.0
    doing: str = ""


class Runner:
    """Runs one job at a time in a thread. While it does, only the newest request is kept waiting.

    Callbacks run on the event loop, each in one `batch`, and results never arrive out of order. With no event loop,
    as in a script, `submit` does the work at once.

    `on_progress`: given the fraction done while a slow job lasts, and None when it ends.
    `rest`: seconds without a newer request before work starts, for what should wait until a drag ends.
    `show_overtaken`: also deliver a result that a newer request has overtaken, for what must follow a drag.
    """

    def __init__(
        self,
        on_error: Callable[[str], None],
        *,
        on_progress: Callable[[float | None], None] = lambda _: None,
        rest: float = 0.0,
        show_overtaken: bool = False,
    ) -> None:
        self._on_error, self._on_progress = on_error, on_progress
        self._rest, self._show_overtaken = rest, show_overtaken
        self._document = pn.state.curdoc
        self._served = is_served()
        server = self._served and self._document.session_context.server_context
        self._server_loop = server.application_context.io_loop if server else None
        self._waiting: _Job | None = None
        self._wanted: _Job | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def doing(self) -> str:
        """What the running job last said of itself, through `progress.say`."""
        return self._wanted.doing if self._wanted else ""

    def submit(self, work: Callable[[Progress], Result], done: Callable[[Result], None]) -> None:
        """Run `work(progress)`, then `done(result)`. Unwanted work ends in its next search or `progress`."""
        if self._passed_to_loop(self.submit, work, done):
            return
        if (loop := _running_loop()) is None:
            try:
                done(work(lambda _: None))
            except AlignscopeError as error:
                self._on_error(str(error))
            return
        self._waiting = _Job(work, done, time.monotonic() + self._rest)
        if not self._show_overtaken:
            self._wanted = None
        if self._task is None:
            self._task = loop.create_task(self._run_waiting())

    def cancel(self) -> None:
        """Forget the waiting request, and the result of the running one."""
        if not self._passed_to_loop(self.cancel):
            self._waiting = self._wanted = None

    def give_way(self) -> None:
        """Leave the cores to something more urgent: the newest request begins afresh, after another rest."""
        if not self._passed_to_loop(self.give_way) and (job := self._waiting or self._wanted):
            self.submit(job.work, job.done)

    def _passed_to_loop(self, method: Callable[..., None], *arguments: Any) -> bool:
        """From version 3.10, Bokeh builds pages and runs their callbacks in threads, which have no event loop."""
        if not self._server_loop or _running_loop():
            return False
        getattr(self._server_loop, "asyncio_loop", self._server_loop).call_soon_threadsafe(method, *arguments)
        return True

    async def _run_waiting(self) -> None:
        try:
            while (job := self._waiting) and not self._closed:
                if (wait := job.not_before - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                else:
                    self._waiting, self._wanted = None, job
                    await self._run(job)
        finally:
            self._task = self._waiting = self._wanted = None

    async def _run(self, job: _Job) -> None:
        def check() -> None:
            if job is not self._wanted or self._closed:
                raise Superseded

        def progress(fraction: float) -> None:
            check()
            job.fraction = fraction

        progress.say = partial(setattr, job, "doing")  # type: ignore[attr-defined]
        outcome, slow = _in_thread(partial(job.work, progress), check), False
        while (await asyncio.wait([outcome], timeout=REPORT_SECONDS))[1]:
            slow = True
            await self._with_page(lambda: self._on_progress(job.fraction if job is self._wanted else None))
        error = outcome.exception()

        def finish() -> None:
            if slow:
                self._on_progress(None)
            if job is not self._wanted:
                return
            self._wanted = None
            if isinstance(error, Exception):
                raise error
            job.done(outcome.result())

        await self._with_page(finish)

    @property
    def _closed(self) -> bool:
        return self._served and self._document.session_context is None

    @property
    def _loading(self) -> bool:
        """Whether the browser has fetched the page but not yet drawn it. Panel drops what changes in between."""
        session = bool(self._server_loop) and not self._closed and self._document.session_context.session
        if session is None:  # a thread is still building the page
            return True
        with set_curdoc(self._document):
            return bool(session and session.connection_count) and not pn.state.loaded

    async def _with_page(self, callback: Callable[[], None]) -> None:
        """Call back holding the page's lock, without which Bokeh refuses changes."""

        async def guarded(_: object = None) -> None:
            with set_curdoc(self._document), batch():
                try:
                    callback()
                except Exception as error:
                    self._on_error(describe(error))

        while self._loading:
            await asyncio.sleep(0.01)
        if not self._served:
            await guarded()
        elif not self._closed:
            await self._document.session_context.with_locked_document(guarded)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def _in_thread(work: Callable[[], Result], check: Callable[[], None]) -> "asyncio.Future[Result]":
    """A daemon thread for each job: in a pool, one page's long job would hold up other pages, and Ctrl-C."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            compiling.watch()
            with cancellable(check):
                future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)
