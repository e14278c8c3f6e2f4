import numpy as np
import pytest
import soundfile

from alignscope.speech import Audio
from alignscope_explorer.ui.sound import TILE_FRAMES, Sound


def sound_of(tmp_path, samples, rate):
    soundfile.write(tmp_path / "sound.wav", samples, rate, "FLOAT")
    return Sound(Audio(tmp_path / "sound.wav"))


def levels(sound, index):
    return np.frombuffer(sound.tile(index)["spectrum"], np.uint8).reshape(TILE_FRAMES, sound.facts["bins"])


@pytest.mark.parametrize("rate", [8000, 22050, 44100])
def test_tiles_join_into_the_recording_sample_for_sample(tmp_path, rate):
    samples = np.random.default_rng(0).uniform(-1, 1, round(4.3 * rate)).astype(np.float32)
    sound = sound_of(tmp_path, samples, rate)
    joined = np.frombuffer(b"".join(sound.tile(index)["samples"] for index in range(3)), "<f4")
    assert np.array_equal(joined[: len(samples)], samples)
    assert not joined[len(samples) :].any()


@pytest.mark.parametrize("rate", [8000, 44100])
def test_the_spectrogram_shows_a_click_at_its_time_and_a_tone_at_its_pitch(tmp_path, rate):
    samples = np.zeros(4 * rate)
    samples[:rate] = 0.5 * np.sin(2 * np.pi * 2500 * np.arange(rate) / rate)
    samples[round(3.1 * rate)] = 1
    sound = sound_of(tmp_path, samples, rate)
    facts = sound.facts
    assert levels(sound, 0)[200].argmax() * facts["ceiling"] / facts["bins"] == pytest.approx(2500, abs=63)
    frame = TILE_FRAMES + levels(sound, 1).sum(axis=1).argmax()
    assert frame * facts["hop"] / rate == pytest.approx(3.1, abs=0.0011)


def test_a_boundary_snaps_to_the_nearest_zero_crossing_and_a_nudge_always_gets_away(tmp_path):
    sound = sound_of(tmp_path, np.sin(2 * np.pi * 110 * np.arange(16000) / 16000), 16000)
    crossing = 101 / 220
    assert sound.zero_crossing(crossing + 0.001) == pytest.approx(crossing, abs=1e-6)
    assert sound.zero_crossing(crossing + 0.001, beyond=crossing) == pytest.approx(102 / 220, abs=1e-6)
    assert sound.zero_crossing(crossing - 0.001, beyond=crossing) == pytest.approx(100 / 220, abs=1e-6)


def test_in_silence_a_boundary_stays_where_it_was_put(tmp_path):
    assert sound_of(tmp_path, np.zeros(8000), 8000).zero_crossing(0.4321) == 0.4321


def test_the_envelope_keeps_a_single_loud_sample(tmp_path):
    samples = np.zeros(16000 * 12)
    samples[16000 * 9 + 5] = -0.3
    envelope = np.frombuffer(sound_of(tmp_path, samples, 16000).envelope, np.uint8)
    assert (envelope.argmax() / len(envelope), envelope.max(), np.count_nonzero(envelope)) == (0.75, 255, 1)
