"""What a user waits for once: the first picture, and the first call with Numba's cache warm and cold."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Browser

from benchmarks.browser import PAINTED, Server, chromium, serving
from benchmarks.measure import arguments, header, row, seconds

EMPTY = Path(__file__).with_name("empty.py")
FIRST_CALL = "import alignscope as als, numpy; als.align(numpy.zeros((500, 32), 'f'), [1, 2, 3])"
THREE_FRAMES = "import alignscope as als; als.align([(-1, 0, 0), (-2, -2, -3), (-1, 0, -1)], [1, 2])"


def run(*options: str, cache: str | None = None) -> None:
    subprocess.run([sys.executable, *options], env=with_cache(cache), check=True)


def with_cache(folder: str | None) -> Mapping[str, str]:
    return os.environ | ({"NUMBA_CACHE_DIR": folder} if folder else {})


def cold(program: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return seconds(partial(run, "-c", program, cache=empty), 0.1)


def visit(browser: Browser, server: Server) -> tuple[float, float]:
    """Seconds to the picture and to the last control, in a browser that has nothing cached."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(300_000)
        page, began = context.new_page(), time.perf_counter()
        page.goto(server.url, wait_until="commit")
        page.wait_for_function(PAINTED, polling=10)
        picture = time.perf_counter() - began
        if not server.url.endswith(EMPTY.stem):
            page.get_by_role("slider").first.wait_for()
        return picture, time.perf_counter() - began


def time_pages(browser: Browser, rounds: int) -> None:
    with serving(app=EMPTY) as empty, serving(panel=False) as own, serving() as panel:
        times: dict[Server, list[tuple[float, float]]] = {empty: [], own: [], panel: []}
        for _ in range(rounds + 1):  # the first warms the servers
            for server, visits in times.items():
                visits.append(visit(browser, server))
                while psutil.Process(server.process.pid).cpu_percent(0.2) > 5:
                    pass
    baseline = f"{median(picture for picture, _ in times[empty][1:]):.2f}"
    for command, server in ("alignscope serve", own), ("panel serve", panel):
        for title, column in zip(("first picture", "all controls"), zip(*times[server][1:], strict=True), strict=True):
            row(f"{title}, `{command}`", f"{median(column):.2f}", baseline, "an empty Panel page with one plot")


def launch(browser: Browser, cache: str | None) -> float:
    began = time.perf_counter()
    with serving(panel=False, env=with_cache(cache)) as server:
        return time.perf_counter() - began + visit(browser, server)[0]


def time_set_up(browser: Browser) -> None:
    """Only the first start after a set-up is one, so there is no median of those."""
    with tempfile.TemporaryDirectory() as cache:
        set_up = seconds(partial(run, "-m", "alignscope_explorer.server.warming", cache=cache), 0.1)
        first, *later = (launch(browser, cache) for _ in range(4))
    row("from the command to the picture, after `make run` has set up", f"{first:.2f}", f"{median(later):.2f}", "warm")
    row("the compiling in that set-up", f"{set_up:.0f}", "", "")


def main() -> None:
    quick = arguments(__doc__).quick
    header("wait", "seconds", "baseline", "which is")
    with chromium() as browser:
        time_pages(browser, 1 if quick else 5)
        if not quick:
            time_set_up(browser)
    run("-c", FIRST_CALL)
    warm = seconds(partial(run, "-c", FIRST_CALL), 0.01 if quick else 2)
    row("import and first `align`, warm cache", f"{warm:.2f}", "", "")
    if not quick:
        three, search = cold(THREE_FRAMES), cold(FIRST_CALL)
        row("the README's three frames, cold cache", f"{three:.1f}", f"{search:.1f}", "500 frames, cold cache")


if __name__ == "__main__":
    main()
