import numpy as np
import pytest

import alignscope as als
from alignscope.trellis.analysis.posteriors import _whole_sum
from alignscope.trellis.options import make_task
from alignscope.trellis.solver import regions
from alignscope.trellis.solver.problem import Problem
from trellis_cases import ROUNDS, every_path, full_band, large_case, small_case, solvable, speech_like


def dense(distribution, size):
    frames, probabilities = distribution
    return np.bincount(frames, probabilities, size)


def test_every_quantity_matches_enumeration():
    for log_probs, tokens, options in solvable(small_case, range(500), most_frames=5):
        paths = every_path(log_probs, tokens, **options)
        total = np.logaddexp.reduce([path[0] for path in paths])
        n_frames, n_tokens = len(log_probs), len(tokens)
        columns, durations, skipped = np.zeros(log_probs.shape), np.zeros(n_tokens), np.zeros(n_tokens)
        starts, ends = np.zeros((2, n_tokens, n_frames + 1))
        for score, _, positions, read in paths:
            weight = np.exp(score - total)
            columns[np.arange(n_frames), np.where(read < 0, log_probs.argmax(axis=1), read)] += weight
            for token in range(n_tokens):
                frames = np.flatnonzero(positions == token)
                durations[token] += weight * len(frames)
                skipped[token] += weight * (len(frames) == 0)
                starts[token, frames[:1]] += weight
                ends[token, frames[-1:] + 1] += weight
        found = als.posteriors(log_probs, tokens, **options)
        assert found.log_likelihood == pytest.approx(total, abs=1e-9)
        np.testing.assert_allclose(found.columns, columns, atol=1e-9)
        np.testing.assert_allclose(found.label_prior, columns.sum(axis=0) / max(n_frames, 1), atol=1e-9)
        np.testing.assert_allclose(found.durations, durations, atol=1e-9)
        np.testing.assert_allclose(found.skip_probability, skipped, atol=1e-9)
        for token in np.flatnonzero(skipped < 0.999):
            np.testing.assert_allclose(dense(found.start_distribution(token), n_frames + 1), starts[token], atol=1e-9)
            np.testing.assert_allclose(dense(found.end_distribution(token), n_frames + 1), ends[token], atol=1e-9)
            variance = np.cov(np.arange(n_frames + 1), aweights=ends[token], ddof=0)
            assert found.end_spread[token] == pytest.approx(np.sqrt(variance), abs=1e-5)


@pytest.mark.slow
def test_the_tube_is_within_a_millionth_of_the_full_band(monkeypatch):
    monkeypatch.setattr("alignscope.trellis.solver.regions._PIECE_CELLS", 3000)
    for log_probs, tokens, options in solvable(large_case, range(60)):
        if np.abs(log_probs[np.isfinite(log_probs)]).max() > 1e4:
            continue
        forward, backward, _, _, _ = full_band(log_probs, tokens, np.logaddexp, **options)
        trellis = als.Trellis(log_probs, tokens, **options)
        assert trellis.posteriors().log_likelihood == pytest.approx(backward[0, 0], abs=1e-6)
        expected = np.exp(forward + backward - backward[0, 0])[1:].T
        found = trellis.picture("posterior", (0, len(log_probs)), (0, len(expected)), expected.shape)
        np.testing.assert_allclose(np.nan_to_num(found), expected, atol=1e-6)


def test_the_likelihood_is_minus_torchs_ctc_loss():
    torch = pytest.importorskip("torch")
    log_probs, tokens = speech_like(np.random.default_rng(3), 3000, 700, sharpness=3)
    loss = torch.nn.functional.ctc_loss(
        torch.tensor(log_probs).double(), torch.tensor(tokens), (3000,), (700,), reduction="sum"
    )
    assert als.posteriors(log_probs, tokens).log_likelihood == pytest.approx(-loss.item(), abs=1e-6)


def test_the_whole_sum_is_the_full_bands():
    for log_probs, tokens, options in solvable(large_case, range(60, 60 + 60 * ROUNDS), most_frames=400):
        problem = Problem(make_task(log_probs, tokens, **options))
        expected = full_band(log_probs, tokens, np.logaddexp, **options)[1][0, 0]
        found = _whole_sum(problem, regions.band(problem), expected - 1e-11 * abs(expected))
        assert found == pytest.approx(expected, abs=1e-8, rel=1e-11)


def test_many_poor_paths_that_outweigh_the_best_are_counted(shared_data):
    """The text is heard twice: the best path takes the clear copy, and the blurred one holds more of the sum."""
    clean, noisy = (np.load(shared_data / "emissions" / f"{name}.npz") for name in ("clean", "noisy"))
    pieces, starts = [], als.align(clean["log_probs"], clean["tokens"]).starts
    for saved, sharpness in ((clean, 1), (noisy, 0.3)):
        scores = sharpness * saved["log_probs"][starts[3000] : starts[3300]].astype(float)
        pieces.append(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
    log_probs, tokens = np.concatenate(pieces), np.r_[als.WILDCARD, clean["tokens"][3000:3300], als.WILDCARD]
    options = {"wildcard_cost": 0, "wildcard_opening": np.inf}
    found, expected = (
        als.posteriors(log_probs, tokens, **options),
        full_band(log_probs, tokens, np.logaddexp, **options),
    )
    assert found.certified
    assert found.log_likelihood == pytest.approx(expected[1][0, 0], abs=1e-6)
    # In plain ctc a state reads one column, so the full band's cells give the true posteriors.
    cells = np.exp(expected[0] + expected[1] - expected[1][0, 0])[1:]
    reads, columns = als.Trellis(log_probs, tokens, **options).topology.columns, np.zeros(log_probs.shape)
    np.add.at(
        columns, (np.arange(len(cells))[:, None], np.where(reads < 0, log_probs.argmax(1)[:, None], reads)), cells
    )
    np.testing.assert_allclose(found.columns, columns, atol=1e-6)


def test_input_too_long_for_the_proof_says_so(monkeypatch):
    log_probs, tokens = speech_like(np.random.default_rng(0), 2000, 500)
    proved = als.posteriors(log_probs, tokens)
    monkeypatch.setattr("alignscope.trellis.analysis.posteriors.MAX_PROOF_ARCS", 1000)
    settled = als.posteriors(log_probs, tokens)
    assert (proved.certified, settled.certified) == (True, False)
    assert settled.log_likelihood == pytest.approx(proved.log_likelihood, abs=1e-8)
