"""Import and first call in a new process, with Numba's cache warm and cold."""

import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.measure import arguments, header, row, seconds

FIRST_CALL = "import alignscope as als, numpy; als.align(numpy.zeros((500, 32), 'f'), [1, 2, 3])"


def run(program: str, **environment: str) -> None:
    subprocess.run([sys.executable, "-c", program], env=os.environ | environment, check=True)


def cold() -> None:
    with tempfile.TemporaryDirectory() as empty:
        run(FIRST_CALL, NUMBA_CACHE_DIR=empty)


def main() -> None:
    quick = arguments(__doc__).quick
    run(FIRST_CALL)
    header("new process", "seconds")
    row("import and first `align`, warm cache", f"{seconds(partial(run, FIRST_CALL), 0.01 if quick else 5):.2f}")
    if not quick:
        row("the same, cold cache", f"{seconds(cold):.1f}")


if __name__ == "__main__":
    main()
