import numpy as np
import pytest
import soundfile
import soxr

from alignscope.errors import InputError, LimitError
from alignscope.speech import Audio, cache, compute_emissions, examples
from alignscope.speech.audio import ffmpeg

ENCODINGS = [
    ("a.mp3", "libmp3lame", False),
    ("a.m4a", "aac", False),
    ("a.ogg", "libopus", False),
    ("a.mp4", "aac", True),
    ("a.mkv", "flac", True),
]


def lag(samples, original):
    """By how many samples the first is late."""
    size = 1 << 19
    correlation = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(original, size).conj())
    return (int(correlation.argmax()) + size // 2) % size - size // 2


@pytest.mark.parametrize(("name", "codec", "video"), ENCODINGS)
def test_compressed_audio_keeps_its_time_axis_and_any_window_is_exact(
    tmp_path, encode, example_samples, name, codec, video
):
    audio = Audio(encode(tmp_path / name, example_samples, 16_000, codec, video=video))
    assert abs(lag(audio.read(rate=16_000), example_samples)) <= 2
    assert audio.duration == pytest.approx(len(example_samples) / 16_000, abs=0.1)
    np.testing.assert_array_equal(audio.read(5.0, 5.25), audio.read()[5 * audio.rate : round(5.25 * audio.rate)])


def test_sound_that_starts_late_in_a_video_stays_late(tmp_path, encode, example_samples):
    audio = Audio(encode(tmp_path / "a.mkv", example_samples, 16_000, "flac", video=True, delay=0.5))
    assert lag(audio.read(), example_samples) == 8000


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 48_000])
def test_windows_resampled_apart_equal_the_whole(tmp_path, example_samples, rate):
    soundfile.write(tmp_path / "a.wav", samples := soxr.resample(example_samples, 16_000, rate), rate, "FLOAT")
    audio = Audio(tmp_path / "a.wav")
    joined = np.concatenate([audio.read(a, b, rate=16_000) for a, b in [(0, 1.37), (1.37, 4.02), (4.02, 9)]])
    np.testing.assert_allclose(joined, soxr.resample(samples, rate, 16_000)[: 9 * 16_000], atol=1e-4)


@pytest.mark.parametrize("name", ["a.wav", "a.ogg"])
def test_a_channel_can_be_chosen_and_the_default_is_the_mean(tmp_path, example_samples, name):
    soundfile.write(tmp_path / name, np.column_stack([np.zeros_like(example_samples), example_samples]), 16_000)
    left, right, both = (Audio(tmp_path / name, channel).read() for channel in (0, 1, None))
    assert left.std() < 0.01 * right.std()
    np.testing.assert_allclose(both, (left + right) / 2, atol=1e-4)
    with pytest.raises(InputError, match="2 channel"):
        Audio(tmp_path / name, 2)


def test_a_clip_is_a_recording_of_its_own(example_samples):
    audio = Audio(examples.AUDIO)
    clip = audio.clip(2, 6).clip(1)
    np.testing.assert_array_equal(clip.read(-1, 99), example_samples[48_000:96_000])
    assert clip.duration == 3
    assert clip.key != audio.key


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.m4a", "aac")]
)
def test_a_cut_off_file_is_called_so(tmp_path, encode, example_samples, name, codec):
    path = encode(tmp_path / name, example_samples, 16_000, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut off"):
        compute_emissions(path)


def test_a_wav_written_to_a_pipe_is_not_taken_for_cut_off(tmp_path, example_samples):
    soundfile.write(path := tmp_path / "a.wav", example_samples, 16_000)
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert Audio(path).samples == len(example_samples)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(32_000), "is silent"),
        (np.random.default_rng(0).integers(-1, 2, 32_000).astype(np.int16), "is silent"),
        (np.sin(np.arange(160)), "too short.*10 ms"),
        (np.zeros(0), "too short"),
    ],
)
def test_audio_with_nothing_to_align_is_refused_with_the_cause(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", samples, 16_000)
    with pytest.raises(InputError, match=cause):
        compute_emissions(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"Dear reader,\n" * 50, "holds text"),
        ("a.mp3", b"Dear reader,\n", "holds text"),
        ("a.wav", b"", "empty"),
    ],
)
def test_a_file_that_is_not_audio_is_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Audio(tmp_path / name)


def test_a_playlist_does_not_open_the_file_that_it_names(tmp_path, example_samples):
    soundfile.write(tmp_path / "other.wav", example_samples, 16_000)
    (tmp_path / "a.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not an audio"):
        Audio(tmp_path / "a.wav")


def test_a_recording_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(ffmpeg, "MAX_SECONDS", 5)
    with pytest.raises(LimitError):
        Audio(examples.AUDIO)


def test_compressed_audio_opens_when_the_cache_cannot_be_written(tmp_path, monkeypatch, encode, example_samples):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "file" / "cache"))
    assert Audio(encode(tmp_path / "a.mp3", example_samples, 16_000, "libmp3lame")).read(1, 2).shape == (16_000,)


def test_a_full_shelf_loses_its_oldest_entries(tmp_path):
    import os

    for age, name in enumerate("abc"):
        (tmp_path / name).write_bytes(bytes(10))
        os.utime(tmp_path / name, (age, age))
    cache.trim(tmp_path / "c", 25)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "c"]
