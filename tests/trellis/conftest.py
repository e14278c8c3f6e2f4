import pytest

from alignscope.trellis.kernels import table


@pytest.fixture(autouse=True)
def corridor_search(monkeypatch):
    """The oracle can judge only tiny input, and it is the real search that it must judge. See test_table.py."""
    monkeypatch.setattr(table, "MOST_FRAMES", -1)
