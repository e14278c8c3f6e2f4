import numpy as np
import pytest
import soundfile

from alignscope.speech import examples
from alignscope.speech.acoustic.builtin import model
from alignscope.speech.acoustic.builtin.features import BANDS, HOP, MARGIN, band_power
from alignscope.speech.acoustic.builtin.labels import CHANGE, LETTERS, NATS_PER_UNIT
from alignscope.speech.acoustic.builtin.network import REACH, forward, load_weights
from alignscope.speech.audio.reading import Audio
from alignscope.speech.text.lexicon import guessing


def test_numpy_gives_what_torch_gives():
    torch = pytest.importorskip("torch")
    from training.network import Network, weights_of

    torch.manual_seed(0)
    network = Network(8, 12, 16)
    for _ in range(5):  # so that the batch norms have statistics to fold
        network(3 * torch.randn(2, 40, BANDS) + 1)
    for steps in (4, 12, 200):
        levels = torch.randn(1, steps, BANDS)
        for ours, theirs in zip(forward(weights_of(network), levels[0].numpy()), network.eval()(levels), strict=True):
            assert np.allclose(ours, theirs[0].detach(), atol=1e-4)


def test_no_output_depends_on_steps_beyond_the_reach():
    levels = np.random.default_rng(0).standard_normal((4 * REACH, BANDS), np.float32)
    changed = levels.copy()
    changed[:REACH] = changed[3 * REACH + 4 :] = np.nan
    letters, states = forward(load_weights(model.WEIGHTS), changed)
    assert np.isfinite(states[2 * REACH : 2 * REACH + 4]).all()
    assert np.isfinite(letters[REACH : REACH + 2]).all()


def test_a_click_is_loudest_in_the_step_that_holds_it():
    for sample in (5 * HOP + 10, 6 * HOP - 10):
        samples = np.zeros(10 * HOP, np.float32)
        samples[sample] = 1
        assert band_power(np.pad(samples, MARGIN)).sum(1).argmax() == 5


def test_the_scores_do_not_depend_on_where_the_pieces_are_cut(monkeypatch):
    audio = Audio(examples.AUDIO)
    letters, states = model.listen(audio)
    assert letters.shape == (int(audio.duration * 50), len(LETTERS))
    assert states.shape == (int(audio.duration * 100), CHANGE + 1)
    assert np.allclose(np.exp(-NATS_PER_UNIT * states[:, :CHANGE]).sum(1), 1, atol=0.07)

    monkeypatch.setattr(model, "PIECE", 148)
    seen = []
    cut_letters, cut_states = model.listen(audio, seen.append)
    assert np.allclose(cut_letters, letters, atol=2e-3)
    assert np.abs(cut_states.astype(int) - states).max() <= 1
    assert seen == sorted(seen) and seen[-1] == 1 and len(seen) > 3


def test_the_scores_do_not_depend_on_loudness(tmp_path):
    samples, rate = soundfile.read(examples.AUDIO)
    soundfile.write(tmp_path / "faint.wav", samples / 300, rate, "FLOAT")
    faint, usual = (model.listen(Audio(path))[0] for path in (tmp_path / "faint.wav", examples.AUDIO))
    assert np.allclose(faint, usual, atol=0.02)


def test_the_weights_are_small_enough_to_ship():
    assert model.WEIGHTS.stat().st_size + guessing.WEIGHTS.stat().st_size < 10_000_000
