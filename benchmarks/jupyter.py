"""A real JupyterLab on loopback, and a notebook open in it, for the notebook benchmark and tests."""

import json
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Frame, Locator, Page

from benchmarks.browser import free_port, listening

SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}
PANEL = "jupyterapp.shell.currentWidget"


@contextmanager
def jupyterlab(folder: Path) -> Iterator[str]:
    """Serves `folder` with no settings of the user's, and gives the address of a notebook with {} for its name."""
    port, token = free_port(), secrets.token_hex()
    with tempfile.TemporaryDirectory() as home:
        for name, values in SETTINGS.items():
            path = Path(home, "JUPYTERLAB_SETTINGS_DIR", f"{name}.jupyterlab-settings")
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(values))
        places = ("JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTERLAB_SETTINGS", "JUPYTERLAB_WORKSPACES")
        env = os.environ | {f"{place}_DIR": f"{home}/{place}_DIR" for place in places}
        command = [
            *(sys.executable, "-m", "jupyterlab", str(folder), "--no-browser", "--allow-root"),
            *("--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0", "--expose-app-in-browser"),
            *("--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"),
        ]
        with listening(command, port, env | {"JUPYTER_TOKEN": token, "IPYTHONDIR": home}):
            yield f"http://127.0.0.1:{port}/lab/tree/{{}}?reset&token={token}"


def write_notebook(path: Path, cells: Sequence[str]) -> None:
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    code = [nbformat.v4.new_code_cell(source) for source in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=code, metadata=kernel), path)


class Notebook:
    """The notebook in front. Cells are counted from 0."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.wait_for_kernel()

    def wait_for_kernel(self) -> None:
        self.page.wait_for_function(f"window.{PANEL.replace('.', '?.')}?.sessionContext?.kernelDisplayStatus == 'idle'")

    def _await(self, script: str, argument: Any) -> Any:
        """Unlike `evaluate`, this gives up on a kernel that hangs."""
        return self.page.wait_for_function(f"async (given) => [await ({script})(given)]", arg=argument).json_value()[0]

    def command(self, name: str, **arguments: Any) -> None:
        self._await("async ([name, given]) => { await jupyterapp.commands.execute(name, given) }", [name, arguments])

    def select(self, index: int) -> None:
        script = (
            f"async (at) => {{ const cells = {PANEL}.content; await cells.scrollToItem(cells.activeCellIndex = at) }}"
        )
        self._await(script, index)

    def run(self, index: int) -> None:
        self.select(index)
        self.command("notebook:run-cell")

    def evaluate(self, expression: str) -> Any:
        """A value in the kernel, which JSON must be able to hold."""
        script = f"""async (expression) => {{
          const request = {{code: "", silent: true, user_expressions: {{expression}}}}
          const {{content}} = await {PANEL}.sessionContext.session.kernel.requestExecute(request).done
          return content.user_expressions.expression
        }}"""
        answer = self._await(script, f"__import__('json').dumps({expression}).encode().hex()")
        if answer["status"] != "ok":
            raise RuntimeError(f"{expression}: {answer['ename']}: {answer['evalue']}")
        return json.loads(bytes.fromhex(answer["data"]["text/plain"].strip("'")))

    def cell(self, index: int) -> Locator:
        return self.page.locator(f".jp-Notebook:visible .jp-Cell[data-windowed-list-index='{index}']")

    def frame(self, index: int) -> Frame:
        return self.cell(index).locator("iframe").element_handle().content_frame()

    def view(self, index: int) -> Frame:
        """The frame that a cell shows, once it is drawn."""
        self.select(index)
        frame = self.frame(index)
        frame.wait_for_function("window.Bokeh?.documents?.[0]?.is_idle && innerHeight", polling=20)
        return frame

    @property
    def cells(self) -> list[dict[str, Any]]:
        return self.page.evaluate(f"{PANEL}.model.toJSON().cells")

    def reload(self) -> None:
        self.command("docmanager:save")
        self.page.reload()
        self.wait_for_kernel()

    def shut_down(self) -> None:
        self.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
