"""Marks the tests that `make quick` leaves out, by where they lie and by the fixtures that they use."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent
PLACES = {
    "browser": ("browser",),
    "slow": ("notebooks", "serving", "test_docs.py", "cli/test_process.py", "corpus/test_cluster.py"),
}
FIXTURES = {"browser": {"browser"}, "model": {"model", "hf"}, "slow": {"shared_data", "ffmpeg"}}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for mark, fixtures in FIXTURES.items():
            lies_there = any(item.path.is_relative_to(TESTS / place) for place in PLACES.get(mark, ()))
            if lies_there or fixtures & set(item.fixturenames):
                item.add_marker(mark)
