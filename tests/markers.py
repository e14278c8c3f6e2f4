"""Marks the tests that `make quick` leaves out, by where they lie, their fixtures and the programs they start."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent
PLACES = {
    "browser": ("browser",),
    "slow": (
        "notebooks",
        "serving",
        "test_docs.py",
        "builtin/test_recipe.py",
        "cli/test_process.py",
        "corpus/test_cluster.py",
        "review/test_conversation.py",
        "review_store/test_long_runs.py",
        "trellis/test_alternatives.py",
        "trellis/test_exactness.py",
    ),
}
FIXTURES = {"browser": {"browser"}, "model": {"model", "hf"}, "slow": {"shared_data", "ffmpeg"}}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "subprocess" in item.function.__code__.co_names:
            item.add_marker("slow")
        for mark, fixtures in FIXTURES.items():
            lies_there = any(item.path.is_relative_to(TESTS / place) for place in PLACES.get(mark, ()))
            if lies_there or fixtures & set(item.fixturenames):
                item.add_marker(mark)
