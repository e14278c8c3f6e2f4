"""Marks the tests that `--quick` leaves out, by where they lie, their fixtures and what they start or import."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent
PLACES = {
    "browser": ("browser",),
    "model": ("trellis/test_torchaudio.py",),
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
TORCH = ("torch", "torchaudio", "transformers")


def marks_at(path):
    return {mark for mark, places in PLACES.items() if any(path.is_relative_to(TESTS / place) for place in places)}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests marked browser, model or slow")


def pytest_configure(config):
    if config.option.quick:
        config.option.markexpr = f"not ({' or '.join(PLACES)})"


def pytest_ignore_collect(collection_path, config):
    """Only to import those files takes seconds."""
    return True if config.option.quick and marks_at(collection_path) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        code, marks = item.function.__code__, marks_at(item.path)
        marks |= {mark for mark, fixtures in FIXTURES.items() if fixtures & set(item.fixturenames)}
        if "subprocess" in code.co_names:
            marks.add("slow")
        if "importorskip" in code.co_names and any(name in code.co_consts for name in TORCH):
            marks.add("model")
        for mark in marks:
            item.add_marker(mark)
