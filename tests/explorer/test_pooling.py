import numpy as np
import pytest

from alignscope_explorer.state.pooling import columns_that_matter, max_pool, runs, sample_frames, thin, visible_runs
from alignscope_explorer.ui import text


@pytest.mark.parametrize("size", [1, 3, 7, 50, 51])
def test_pooling_keeps_every_spike(size):
    values = np.random.default_rng(size).normal(size=(50, 4))
    assert np.array_equal(max_pool(values, size), [values[row : row + size].max(0) for row in range(0, 50, size)])


def test_samples_of_a_path_reach_both_ends_of_the_window():
    frames = sample_frames((1000, 187_000), 1100)
    assert (frames[0], frames[-1]) == (1000, 186_999) and len(frames) <= 1101


def test_runs_closer_than_a_pixel_are_joined_and_those_out_of_view_left_out():
    mask = np.zeros(1000, bool)
    mask[[0, 200, 201, 204, 500, 999]] = True
    assert runs(mask).tolist() == [[0, 1], [200, 202], [204, 205], [500, 501], [999, 1000]]
    assert visible_runs(runs(mask), (100, 900), 100).tolist() == [[200, 205], [500, 501]]


def test_marks_are_thinned_to_one_a_square():
    frames, states = np.array([0, 1, 50, 50, 120]), np.array([0, 0, 0, 9, 0])
    assert sorted(thin(frames, states, (0, 100), (0, 10), (10, 10))) == [0, 2, 3]


def test_of_a_large_vocabulary_the_rows_shown_are_those_heard_or_read():
    scores = np.full((40, 5000), -20.0)
    scores[:, 0], scores[7, 4321] = -1, 0
    assert {0, 77, 4321} <= set(columns_that_matter(scores, np.array([0, 77, -1]), 4).tolist())


def test_counts_and_times_read_well_at_any_size():
    assert [text.count(n, "path") for n in (1, 1200, 3 * 10**5000)] == [
        "1 path",
        "1,200 paths",
        "about 3.0 × 10^5000 paths",
    ]
    assert [text.clock(seconds) for seconds in (1.5, 59.999, 3600.02)] == ["1.50 s", "1:00.00", "60:00.02"]
    assert [text.number(value) for value in (-0.0001, -1200.5, 100.0, -np.inf)] == ["0", "−1,200.5", "100", "−∞"]
