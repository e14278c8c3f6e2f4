"""What the benchmarks share: their options, the clock, the memory gauge and the table."""

import argparse
import ctypes
import math
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="the folder of real recordings; without it, input is generated")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, to see that it runs")
    return parser.parse_args()


def seconds(call: Callable[[], object], budget: float = 1.0) -> float:
    """The median of warm calls: as many as fit in `budget`, and three at least unless one takes over five budgets."""
    times: list[float] = []
    began = time.perf_counter()
    while not times or time.perf_counter() - began < (budget if len(times) >= 3 else 5 * budget):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def extra_megabytes(call: Callable[[], object]) -> float:
    """How far a call raises the resident memory at its peak. Linux only; NaN elsewhere."""
    status = Path("/proc/self/status")
    if not status.exists():
        return math.nan

    def peak() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)  # or memory that earlier calls freed would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    call()
    return (peak() - before) * 1024 / 1e6


def milliseconds(duration: float) -> str:
    return f"{duration * 1000:,.0f}" if duration >= 0.1 else f"{duration * 1000:.3g}"


def header(*titles: str) -> None:
    row(*titles)
    print("|---|" + "---:|" * (len(titles) - 1))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
