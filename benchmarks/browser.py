"""A server and a Chromium, for the browser benchmarks and tests."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

APP = Path(__file__).resolve().parents[1] / "explorer" / "app.py"
START_SECONDS = 120
PAINTED = """() => {
  const named = (name) => window.Bokeh?.documents?.map((each) => each.get_model_by_name(name)).find(Boolean)
  const view = named("trellis") && Bokeh.index.find_one(named("trellis"))
  const inSight = view?.el.checkVisibility({visibilityProperty: true}) && view.frame.bbox.width > 0
  return inSight && view.has_finished() && named("trellis image").data.image.length > 0
}"""


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log_path: Path

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(
    path: Path | None = None,
    *,
    env: Mapping[str, str] | None = None,
    port: int = 0,
    panel: bool = True,
    options: Sequence[str] = (),
    app: Path = APP,
) -> Iterator[Server]:
    """`panel serve explorer/app.py`, or else `alignscope serve`, on loopback, with a corpus or recording if given."""
    port = port or free_port()
    command = [sys.executable, "-m", "panel", "serve", str(app), "--address", "127.0.0.1", "--port", str(port)]
    command += ["--allow-websocket-origin", f"127.0.0.1:{port}"]
    if not panel:
        command = [sys.executable, "-m", "alignscope_explorer.cli", "serve", "--port", str(port)]
    command += options
    if path is not None:
        command += ["--args", str(path)] if panel else [str(path)]
    with listening(command, port, env, app.stem if panel else "") as server:
        yield server


@contextmanager
def listening(
    command: Sequence[str], port: int, env: Mapping[str, str] | None = None, page: str = ""
) -> Iterator[Server]:
    """Runs a command that serves on this port of loopback."""
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env=env)
        server = Server(f"http://127.0.0.1:{port}/{page}", process, Path(log.name))
        try:
            _wait_until_listening(server, port)
            yield server
        except Exception as error:
            error.add_note(f"The server's log:\n{server.log()}")
            raise
        finally:
            process.terminate()
            process.wait()


def _wait_until_listening(server: Server, port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionRefusedError:
            time.sleep(0.02)
    raise RuntimeError("The server did not start.")


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium if there is one, and otherwise the one that `playwright install chromium` fetched."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--autoplay-policy=no-user-gesture-required"]
        )
        try:
            yield browser
        finally:
            browser.close()
