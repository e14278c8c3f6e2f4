"""The real models, on the shipped example."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from alignscope.errors import InputError
from alignscope.speech import LARGE_MODEL, align_recording, compute_emissions, examples
from alignscope.speech.acoustic import windows

SENTENCE = "This voice was made by a computer."
RATE = 16_000


def spans(source, text):
    return np.array([word.span for word in align_recording(source, text).annotation.words])


@pytest.fixture(scope="module")
def sentence(example, example_samples):
    """The samples of the first sentence, with half of the pause after it."""
    words = align_recording(example).annotation.words
    return example_samples[: round((words[6].end + words[7].start) / 2 * RATE)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory, sentence):
    soundfile.write(path := tmp_path_factory.mktemp("plain") / "a.wav", sentence, RATE)
    return spans(path, SENTENCE)


def test_the_shipped_emissions_are_the_models_own(model, example):
    computed = compute_emissions(examples.AUDIO, model=LARGE_MODEL)
    np.testing.assert_allclose(np.exp(computed.log_probs), np.exp(example.log_probs), atol=0.02)
    np.testing.assert_allclose(computed.spectrum, example.spectrum.astype(int), atol=1)
    assert (computed.vocabulary, computed.blank, computed.delimiter) == (example.vocabulary, 0, 4)
    assert computed.frame_seconds == 320 / RATE


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000])
def test_any_rate_with_speech_on_one_side_gives_the_same_times(tmp_path, sentence, plain, rate):
    speech = soxr.resample(sentence, RATE, rate)
    soundfile.write(tmp_path / "a.wav", np.column_stack([np.zeros_like(speech), speech]), rate)
    np.testing.assert_allclose(spans(tmp_path / "a.wav", SENTENCE), plain, atol=0.05)


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac"), ("a.mp4", "aac")])
def test_compressed_audio_and_video_give_the_same_times(tmp_path, encode, sentence, plain, name, codec):
    path = encode(tmp_path / name, soxr.resample(sentence, RATE, 44_100), 44_100, codec, video=name == "a.mp4")
    np.testing.assert_allclose(spans(path, SENTENCE), plain, atol=0.03)


def test_two_seconds_of_silence_shift_the_times_by_two_seconds(tmp_path, sentence, plain):
    soundfile.write(tmp_path / "a.wav", np.r_[np.zeros(2 * RATE), sentence], RATE)
    np.testing.assert_allclose(spans(tmp_path / "a.wav", SENTENCE), plain + 2, atol=0.025)


def test_a_pause_is_not_part_of_the_word_before_it(tmp_path, sentence, plain):
    hiss = np.random.default_rng(0).normal(0, 0.002, 2 * len(sentence) + 24_000)
    soundfile.write(tmp_path / "a.wav", np.r_[sentence, np.zeros(24_000), sentence] + hiss, RATE)
    twice = spans(tmp_path / "a.wav", f"{SENTENCE} {SENTENCE}")
    np.testing.assert_allclose(twice, np.r_[plain, plain + 1.5 + len(sentence) / RATE], atol=0.05)


def test_words_across_the_seams_of_windows_keep_their_frames_and_times(
    model, tmp_path, monkeypatch, example, spoken_text
):
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path))
    monkeypatch.setattr(windows, "WINDOW_SECONDS", 5.2)
    monkeypatch.setattr(windows, "CONTEXT_SECONDS", 1.5)
    fractions = []
    windowed = compute_emissions(examples.AUDIO, model=LARGE_MODEL, progress=fractions.append)
    windowed, whole = replace(windowed, phone_scores=None), spans(example, spoken_text)
    assert all(any(start + 0.04 < seam < end - 0.04 for start, end in whole) for seam in (3.7, 5.9))
    assert windowed.frames == example.frames
    np.testing.assert_allclose(spans(windowed, spoken_text), whole, atol=0.03)
    assert fractions == pytest.approx([0, 3.7 / 9, 5.9 / 9, 1], abs=0.01)


def test_an_inverted_channel_gives_the_times_of_one_channel_alone(tmp_path, sentence, plain):
    hiss = np.random.default_rng(0).normal(0, 0.001, (len(sentence), 2))
    soundfile.write(tmp_path / "a.wav", np.column_stack([sentence, -sentence]) + hiss, RATE)
    np.testing.assert_allclose(spans(tmp_path / "a.wav", SENTENCE), plain, atol=0.03)


def test_a_cut_file_that_states_no_length_is_said_to_be_perhaps_cut_off(tmp_path, encode, example_samples, spoken_text):
    path = encode(tmp_path / "a.aac", example_samples, RATE, "aac")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert "may be cut off" in " ".join(align_recording(path, spoken_text).notes)


def test_a_track_without_the_speech_points_to_the_others(tmp_path, ffmpeg, sentence, plain):
    soundfile.write(tmp_path / "a.wav", sentence, RATE)
    ffmpeg("-f lavfi -i sine=d=2 -i {} -map 0 -map 1 -c:a flac {}", tmp_path / "a.wav", tmp_path / "a.mka")
    with pytest.raises(InputError, match="Try --track 1"):
        align_recording(tmp_path / "a.mka", SENTENCE)
    words = align_recording(tmp_path / "a.mka", SENTENCE, track=1).annotation.words
    np.testing.assert_allclose([word.span for word in words], plain, atol=0.005)
