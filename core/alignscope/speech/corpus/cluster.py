"""The same job on a Dask cluster. Workers read the inputs and send back text; only the client writes."""

import logging
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from alignscope.annotation.transforms import Unit
from alignscope.errors import AlignscopeError, InputError
from alignscope.speech.corpus.task import Product, produce
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings

CONNECT_SECONDS = 10
_INSTALL = "The scheduler and each worker need the same alignscope as this machine: pip install 'alignscope[cluster]'"
_Record = TypeVar("_Record", Recording, Settings)
TASKS_IN_FLIGHT = 2000  # enough to keep a large cluster busy, and few enough for its scheduler


def produce_on_cluster(
    address: str, recordings: Iterator[Recording], settings: Settings, folder: Path, format: str, unit: Unit | None
) -> Generator[tuple[Recording, Product], None, None]:
    """Each recording with its product, as they finish. Dask gives the work of a lost worker to another."""
    # A worker's working folder is not ours.
    model = str(Path(settings.model).absolute()) if settings.model and Path(settings.model).is_dir() else settings.model
    settings = replace(_absolute(settings), model=model)
    with _connection(address) as client:
        import distributed

        _require_alignscope(client, address)
        if not client.nthreads():
            logging.getLogger(__name__).warning("The cluster at %s has no workers yet. Waiting for one.", address)
        running: dict[distributed.Future, Recording] = {}
        finished = distributed.as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for recording in islice(recordings, count):
                future = client.submit(produce, _absolute(recording), settings, folder, format, unit, pure=False)
                running[future] = recording
                finished.add(future)

        try:
            submit(TASKS_IN_FLIGHT)
            for future in finished:
                try:
                    product = future.result()
                except distributed.KilledWorker:
                    product = Product(error="Each worker that tried this recording died, perhaps for lack of memory.")
                except ImportError as error:  # a worker that joined later
                    raise AlignscopeError(f"A worker cannot import {error.name or error}. {_INSTALL}") from error
                yield running.pop(future), product
                submit(1)
        except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
            raise AlignscopeError(f"The cluster at {address} was lost. Run this again to resume.") from error


def _absolute(record: _Record) -> _Record:
    paths: dict[str, Any] = {name: path.absolute() for name, path in vars(record).items() if isinstance(path, Path)}
    return replace(record, **paths)


def _require_alignscope(client: Any, address: str) -> None:
    """The scheduler unpickles each task too. Without alignscope, Dask would fail in its own terms or never answer."""

    def has_it() -> bool:  # nested, so that it is sent whole and not by its module's name
        from importlib.util import find_spec

        return find_spec("alignscope") is not None

    if not client.run_on_scheduler(has_it):
        raise AlignscopeError(f"The scheduler at {address} has no alignscope. {_INSTALL}")
    if lacking := [worker for worker, found in client.run(has_it, on_error="ignore").items() if not found]:
        raise AlignscopeError(f"The worker at {', '.join(lacking[:3])} has no alignscope. {_INSTALL}")


@contextmanager
def _connection(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError as error:
        raise AlignscopeError("A cluster needs Dask. Install it with: pip install 'alignscope[cluster]'") from error
    try:
        distributed.comm.get_address_host_port(address)
    except ValueError as error:
        raise InputError(f"“{address}” is not the address of a scheduler, which is like tcp://host:8786.") from error

    def has_no_traceback(record: logging.LogRecord) -> bool:
        return record.exc_info is None

    # Dask logs a traceback for each failure to connect, which we report in words.
    handlers = logging.getLogger("distributed").handlers[:]
    for handler in handlers:
        handler.addFilter(has_no_traceback)
    try:
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise AlignscopeError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        with client:
            yield client
    finally:
        for handler in handlers:
            handler.removeFilter(has_no_traceback)
