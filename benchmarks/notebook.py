"""Cells in a real Jupyter kernel, from sending each to its reply. Drawing in the browser is not included."""

import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

from benchmarks.inputs import generated
from benchmarks.measure import arguments, header, row

CELLS = {
    "import": "import numpy as np\nfrom alignscope_explorer import explore",
    "`explore()`, shown": "app = explore()\napp",
    "set a skip cost and read `alignment`": "app.state.skip_cost = 3\napp.alignment",
    "`explore` on an hour, shown": "app = explore(**np.load('hour.npz'))\napp",
    "the same change, on the hour": "app.state.skip_cost = 3\napp.alignment",
}


def main() -> None:
    log_probs, tokens = generated(600 if arguments(__doc__).quick else 180_000)
    header("cell", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "hour.npz"), source=log_probs, transcript=tokens)
        for warm in (False, True):
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code) for code in CELLS.values()])
            client = NotebookClient(notebook, kernel_name="python3")
            with client.setup_kernel(cwd=folder):
                for index, title in enumerate(CELLS):
                    start = time.perf_counter()
                    client.execute_cell(notebook.cells[index], index)
                    if warm:
                        row(title, f"{time.perf_counter() - start:.2f}")


if __name__ == "__main__":
    main()
