"""Cells in JupyterLab, from running each to its picture in Chromium. Every round has a new kernel and a new page."""

import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Browser

from benchmarks.browser import PAINTED, chromium
from benchmarks.inputs import generated
from benchmarks.jupyter import Notebook, jupyterlab, write_notebook
from benchmarks.measure import arguments, header, row
from benchmarks.startup import EMPTY

IMPORTS, _, PLOT = EMPTY.read_text(encoding="utf-8").partition("plot =")
NOTEBOOKS = {
    "explore": [
        "import numpy as np\nfrom alignscope_explorer import explore",
        "explore()",
        "explore(**np.load('hour.npz'))",
    ],
    "empty": [IMPORTS, f"pn.extension(inline=True)\nplot ={PLOT}"],
}


def time_cells(browser: Browser, address: str) -> list[float]:
    with browser.new_context(viewport={"width": 1440, "height": 1000}) as context:
        context.set_default_timeout(300_000)
        page = context.new_page()
        page.goto(address)
        notebook, times = Notebook(page), []
        for index in range(len(notebook.cells)):
            notebook.command("notebook:clear-all-cell-outputs")  # JupyterLab draws nothing that is out of sight
            began = time.perf_counter()
            notebook.run(index)
            if index:
                (notebook.frame(index) if "explore" in address else page).wait_for_function(PAINTED, polling=10)
            times.append(time.perf_counter() - began)
            page.wait_for_timeout(4000 if index == 1 and "explore" in address else 0)  # for its comparison
        notebook.shut_down()
        return times


def main() -> None:
    quick = arguments(__doc__).quick
    log_probs, tokens = generated(600 if quick else 180_000)
    with tempfile.TemporaryDirectory() as name, jupyterlab(folder := Path(name)) as address, chromium() as browser:
        np.savez(folder / "hour.npz", source=log_probs, transcript=tokens)
        for title, cells in NOTEBOOKS.items():
            write_notebook(folder / f"{title}.ipynb", cells)
        rounds = [
            [time_cells(browser, address.format(f"{title}.ipynb")) for title in NOTEBOOKS]
            for _ in range(1 if quick else 7)
        ]
    ours, empty = ([f"{median(cell):.2f}" for cell in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True))
    header("cell", "seconds", "an empty Panel page with one plot")
    row("imports", ours[0], empty[0])
    row("`explore()`, shown", ours[1], empty[1])
    row("then `explore` on an hour, shown", ours[2], "")


if __name__ == "__main__":
    main()
