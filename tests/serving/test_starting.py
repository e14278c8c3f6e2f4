"""A server's first seconds, in which it warms up beside the first pages."""

import subprocess
import sys

from bokeh.util.serialization import make_id

from alignscope_explorer.server.warming import warm_up

JOBS_WHILE_NUMBA_IS_IMPORTED = """
import time
from concurrent.futures import ThreadPoolExecutor
from alignscope_explorer.state import compiling

def job(delay):
    time.sleep(delay)
    compiling.watch()

with ThreadPoolExecutor(60) as pool:
    list(pool.map(job, [number / 200 for number in range(60)]))
"""


def test_jobs_may_begin_while_another_is_importing_numba():
    subprocess.run([sys.executable, "-c", JOBS_WHILE_NUMBA_IS_IMPORTED], check=True, timeout=120)


def test_warming_up_makes_no_model_that_a_page_could_share():
    before = make_id()
    warm_up()
    assert int(make_id()[1:]) == int(before[1:]) + 1
