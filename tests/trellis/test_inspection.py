import math

import numpy as np
import pytest

import alignscope as als
from trellis_cases import every_path, full_band, large_case, small_case, solvable, speech_like

FAULT = np.array([(-1, 0, 0), (-2, -2, -3), (-1, 0, -1)], np.float32)


def verdicts(log_probs, tokens, options):
    """(forward, loss, tied, faulty) for every cell, from the whole table."""
    forward, backward, weights, graph, targets = full_band(log_probs, tokens, **options)
    totals = forward[:-1, graph.source] - graph.cost + weights
    wins = (totals == forward[1:, targets]) & (totals > -np.inf)

    def count(arcs):
        return np.array([np.bincount(targets[arcs], row[arcs], forward.shape[1]) for row in wins])

    stays, advances = count(graph.kind == 0), count((graph.kind == 1) | (graph.kind == 2))
    return (
        forward[1:],
        backward[0, 0] - (forward + backward)[1:],
        count(graph.kind >= 0) > 1,
        (advances == 2) & (stays == 0),
    )


def in_band(trellis):
    low, high = trellis.band
    states = np.arange(trellis.topology.n_states)
    return (states >= low[:, None]) & (states < high[:, None])


def test_best_paths_are_counted_and_traced_as_enumeration_has_them():
    for log_probs, tokens, options in solvable(small_case, range(600), most_frames=5):
        paths = every_path(log_probs, tokens, **options)
        best = [states for score, states, _, _ in paths if score == max(path[0] for path in paths)]
        trellis = als.Trellis(log_probs, tokens, **options)
        assert als.count_paths(log_probs, tokens, **options) >= len(paths)
        assert trellis.count_best_paths() == len(best)
        assert set(zip(*trellis.best_cells(), strict=True)) == {cell for states in best for cell in enumerate(states)}


def test_the_count_of_best_paths_is_exact_past_64_bits():
    assert als.Trellis(np.zeros((300, 3)), [1, 2] * 40).count_best_paths() == math.comb(380, 160)


@pytest.mark.parametrize("pruned", [False, True])
def test_windows_show_the_full_bands_cells(monkeypatch, pruned):
    monkeypatch.setattr("alignscope.trellis.solver.regions._PIECE_CELLS", 3000)
    if pruned:
        monkeypatch.setattr("alignscope.trellis.trellis._SMALL_CELLS", 0)
    rng = np.random.default_rng(0)
    for log_probs, tokens, options in solvable(large_case, range(40), most_frames=400):
        forward, loss, tied, faulty = verdicts(log_probs, tokens, options)
        trellis = als.Trellis(log_probs, tokens, **options)
        band, path = in_band(trellis), (np.arange(len(log_probs)), trellis.best.states)
        frames, states = (np.sort(rng.choice(size + 1, 2, replace=False)) for size in forward.shape)
        window = (slice(*frames), slice(*states))
        cells = trellis.cells(frames, states)
        known = ~np.isnan(cells.forward)
        assert known[(loss < 300)[window]].all() if pruned else (known == band[window]).all()
        assert (cells.forward[known] == forward[window][known]).all()
        assert (cells.tied[known] == tied[window][known]).all()
        assert (cells.faulty[known] == faulty[window][known]).all()
        near = (loss < 99)[window] & (abs(trellis.best.score) < 1e6)
        np.testing.assert_allclose(
            trellis.picture("loss", frames, states, (9999, 9999)).T[near], loss[window][near], atol=1e-4
        )
        census = trellis.census()
        assert (census.cells, census.ties) == ((band & (forward > -np.inf)).sum(), (band & tied).sum())
        assert (census.faulty, census.ties_on_path) == ((band & faulty).sum(), tied[path].sum())
        assert trellis.path_ties()[0].tolist() == np.flatnonzero(tied[path]).tolist()
        assert ((trellis.corridor[0] <= path[1]) & (path[1] < trellis.corridor[1])).all()
        for frame, state in rng.permutation(np.argwhere(band & (forward > -np.inf)))[:3]:
            report = trellis.explain(frame, state)
            assert report.candidates[report.winner].total == forward[frame, state]
            assert (report.decided_by == "tie rule") == tied[frame, state]


def test_the_chain_band_is_what_can_be_reached():
    low, high = als.Trellis(np.zeros((7, 3)), [1, 2, 1], topology="chain").band
    assert (low.tolist(), high.tolist()) == ([0, 0, 0, 0, 1, 2, 3], [2, 3, 4, 4, 4, 4, 4])


def test_the_faulty_cell_is_explained():
    report = als.Trellis(FAULT, [1, 2]).explain(2, 3)
    assert [(way.name, way.total) for way in report.candidates] == [
        ("stay", -4),
        ("advance one", -3),
        ("advance two", -3),
    ]
    assert (report.winner, report.decided_by, report.torchaudio, report.loss) == (1, "tie rule", 0, 0)


def test_a_reduced_picture_keeps_each_blocks_best_cell():
    log_probs, tokens = speech_like(np.random.default_rng(0), 200, 50)
    trellis = als.Trellis(log_probs, tokens, topology="chain")
    whole = trellis.picture("emission", (60, 140), (1, 51), (50, 80))
    assert (whole == log_probs[60:140, tokens].T).all()
    for layer in ("emission", "forward"):
        whole = trellis.picture(layer, (60, 140), (1, 51), (50, 80))
        assert (
            trellis.picture(layer, (60, 140), (1, 51), (10, 20)) == whole.reshape(10, 5, 20, 4).max(axis=(1, 3))
        ).all()


def test_an_overview_of_forward_scores_comes_from_checkpoints(monkeypatch):
    trellis = als.Trellis(*speech_like(np.random.default_rng(0), 640, 100))
    whole = trellis.picture("forward", (0, 640), (0, 201), (201, 640))
    monkeypatch.setattr("alignscope.trellis.analysis.cells._DRAWN_CELLS", 0)
    np.testing.assert_array_equal(trellis.picture("forward", (0, 640), (0, 201), (201, 10)), whole[:, 63::64])


def test_a_cut_window_can_hold_the_best_paths_stretch():
    for log_probs, tokens, options in solvable(large_case, range(40), most_frames=300):
        trellis = als.Trellis(log_probs, tokens, **options)
        window, first = trellis.cut((10, 25))
        sounded = trellis.best.positions[10:25]
        assert window.tokens.tolist() == tokens[first : first + len(window.tokens)].tolist()
        assert set(sounded[sounded >= 0]) <= set(range(first, first + len(window.tokens)))
        if len(options) == 1:
            assert window.best.score >= trellis.best.emissions[10:25].sum() - 1e-9 * abs(window.best.score)
