import shutil
import subprocess
from dataclasses import replace

import av
import numpy as np
import pytest
import soundfile
import soxr

from alignscope.errors import InputError, LimitError
from alignscope.speech import Audio, Catalogue, Settings, advice, align_recording, compute_emissions, examples
from alignscope.speech.audio import length
from alignscope.speech.audio.fourier import window_powers
from alignscope.speech.sources import audio_of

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
    ("name", "codec", "options"),
    [
        *((name, "pcm_s16le", "") for name in ("a.wav", "a.w64", "a.caf", "a.avi", "a.mka")),
        *((name, "pcm_s16be", "") for name in ("a.aiff", "a.au")),
        *((name, "aac", "") for name in ("a.m4a", "a.flv", "a.mkv")),
        ("a.wav", "pcm_s24le", "-rf64 always"),
        ("a.wav", "adpcm_ima_wav", ""),
        ("a.flac", "flac", ""),
        ("a.mp3", "libmp3lame", ""),
        ("a.avi", "libmp3lame", ""),
        ("a.mp4", "aac", "-movflags faststart"),
        ("a.webm", "libopus", ""),
    ],
)
def test_a_file_that_ends_well_before_its_stated_length_is_refused(
    tmp_path, encode, example_samples, name, codec, options
):
    video = name.endswith(("avi", "mkv", "mp4"))
    path = encode(tmp_path / name, example_samples, 16_000, codec, video=video, options=options)
    assert Audio(path).duration == pytest.approx(9, abs=0.2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(InputError, match="cut off"):
        compute_emissions(path)


@pytest.mark.parametrize(("name", "codec"), [("a.aac", "aac"), ("a.ogg", "libvorbis"), ("a.ts", "mp2")])
def test_a_cut_file_that_states_no_length_opens_as_far_as_it_goes(tmp_path, encode, example_samples, name, codec):
    path = encode(tmp_path / name, example_samples, 16_000, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert 3.5 < Audio(path).duration < 6


def test_a_few_missing_bytes_are_no_reason_to_refuse(tmp_path, example_samples):
    soundfile.write(path := tmp_path / "a.wav", example_samples, 16_000)
    path.write_bytes(path.read_bytes()[:-100])
    assert Audio(path).samples == len(example_samples) - 50


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi", "a.flv", "a.asf"])
def test_sound_that_ends_before_the_picture_is_not_cut_off(tmp_path, ffmpeg, name):
    ffmpeg("-i {} -f lavfi -i color=s=32x32:r=5:d=20 -ar 22050 {}", examples.AUDIO, tmp_path / name)
    assert Audio(tmp_path / name).duration == pytest.approx(9, abs=0.3)


@pytest.mark.parametrize(
    "options",
    [
        *("wav", "wav -rf64 always", "wav -c:a adpcm_ms", "w64", "aiff", "au", "caf", "flac", "avi", "flv -ar 22050"),
        *("webm", "matroska -c:a libmp3lame -q:a 4", "mp3 -q:a 4", "adts", "asf", "mp4 -movflags empty_moov"),
    ],
)
def test_a_file_written_to_a_pipe_has_its_whole_length(tmp_path, ffmpeg, options):
    (tmp_path / "a.wav").write_bytes(ffmpeg(f"-i {{}} -af adelay=3000 -f {options} -", examples.AUDIO))
    assert Audio(tmp_path / "a.wav").duration == pytest.approx(12, abs=0.2)


@pytest.mark.parametrize("stated", ["wrapped", 0xFFFFFFFF, 0x7FFFF000, 0, 64_000])
def test_a_wav_that_outgrew_its_header_has_its_whole_length(tmp_path, example_samples, stated):
    speech = (np.repeat(example_samples[:, None], 2, 1) * 2**15).astype("<i2")
    size = 2**32 + 1_000_000
    soundfile.write(path := tmp_path / "a.wav", speech, 48_000)
    with path.open("r+b") as file:  # most of it is a hole, which takes no room on the disk
        stated = size % 2**32 if stated == "wrapped" else stated
        for place, value in (4, min(stated + 36, 0xFFFFFFFF)), (40, stated):
            file.seek(place)
            file.write(value.to_bytes(4, "little"))
        file.seek(44 + size - speech.nbytes)
        file.write(speech.tobytes())
    audio = Audio(path)
    assert audio.samples == size // 4
    np.testing.assert_array_equal(audio.read(audio.duration - len(speech) / 48_000), example_samples)
    np.testing.assert_array_equal(audio.read(0, 1), example_samples[:48_000])
    path.unlink()


def test_a_tag_after_a_wav_is_not_sound(tmp_path, example_samples):
    soundfile.write(path := tmp_path / "a.wav", example_samples, 16_000)
    path.write_bytes(path.read_bytes() + b"ID3\3\0\0" + bytes(range(256)) * 500)
    assert Audio(path).samples == len(example_samples)


@pytest.fixture
def two_tracks(tmp_path, ffmpeg):
    """Noise, and then speech, which is the default."""
    streams = "-map 0 -map 1 -c:a flac -disposition:a:0 0 -disposition:a:1 default -metadata:s:a:0 language=deu"
    ffmpeg(f"-f lavfi -i anoisesrc=d=2:r=8000 -i {{}} {streams} {{}}", examples.AUDIO, tmp_path / "a.mkv")
    return tmp_path / "a.mkv"


def test_the_default_track_is_taken_and_another_can_be_chosen(two_tracks, example_samples):
    np.testing.assert_allclose(Audio(two_tracks).read(), example_samples, atol=1e-4)
    other = audio_of(Catalogue.single(two_tracks), Settings(track=0))
    assert (other.rate, other.duration) == (8000, 2)
    assert other.key != Audio(two_tracks).key == Audio(two_tracks, track=1).key
    for path in two_tracks, examples.AUDIO:
        with pytest.raises(InputError, match=r"audio track.s., counted from 0, and no 2"):
            Audio(path, track=2)


def test_the_other_tracks_can_be_named(two_tracks):
    assert advice.other_tracks(Catalogue.single(two_tracks), Settings()).endswith("Try --track 0 (deu).")
    for path in examples.AUDIO, examples.EMISSIONS:
        assert advice.other_tracks(Catalogue.single(path), Settings()) is None


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.m4a", "aac")])
@pytest.mark.parametrize("gains", [(1, -1), (0.5, -1), (0, 1, -1, 0)])
def test_an_inverted_channel_does_not_cancel_the_speech(tmp_path, encode, example_samples, name, codec, gains):
    speech = np.r_[np.zeros(80_000), example_samples]
    hiss = np.random.default_rng(0).normal(0, 0.002, (len(speech), len(gains)))
    mixed = Audio(encode(tmp_path / name, speech[:, None] * gains + hiss, 16_000, codec)).read()[: len(speech)]
    assert abs(mixed @ speech) / (speech @ speech) == pytest.approx(np.abs(gains).mean(), abs=0.03)
    assert abs(np.corrcoef(mixed, speech)[0, 1]) > 0.99


@pytest.mark.parametrize("name", ["all.mp4", "all.mkv", "all.ts"])
def test_videos_joined_without_encoding_again_do_not_drift(tmp_path, ffmpeg, encode, example_samples, name):
    part = encode(
        tmp_path / "a.mp4", soxr.resample(example_samples[:32_000], 16_000, 48_000), 48_000, "aac", video=True
    )
    (tmp_path / "list").write_text(f"file {part.name}\n" * 20)
    ffmpeg("-f concat -i {} -c copy {}", tmp_path / "list", tmp_path / name)
    with av.open(tmp_path / name) as container:  # the picture is the oracle: each part has 50 frames
        times = sorted(float(packet.pts * packet.time_base) for packet in container.demux(video=0) if packet.size)
        starts = np.array(times[::50]) - container.start_time / av.time_base
    audio = Audio(tmp_path / name)
    lags = [lag(audio.read(start, start + 2, rate=16_000), example_samples[:32_000]) for start in starts]
    assert len(lags) == 20 and np.abs(lags).max() < 0.012 * 16_000


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".mp3", "libmp3lame"), (".aac", "aac"), (".ts", "aac"), (".ogg", "libvorbis")]
)
@pytest.mark.parametrize("shapes", [[(44_100, 2), (44_100, 1)], [(22_050, 1), (48_000, 2)], [(48_000, 1), (16_000, 1)]])
def test_a_file_may_change_its_channels_and_its_rate(tmp_path, encode, example_samples, suffix, codec, shapes):
    content = b""
    for rate, channels in shapes:
        samples = np.repeat(soxr.resample(example_samples, 16_000, rate)[:, None], channels, 1)
        content += encode(tmp_path / f"part{suffix}", samples, rate, codec).read_bytes()
    (path := tmp_path / f"a{suffix}").write_bytes(content)
    audio = Audio(path)
    assert audio.duration == pytest.approx(18.1, abs=0.25)
    for start in 0, 9:
        samples = audio.read(start, start + 9.3, rate=16_000)
        assert 0 <= (late := lag(samples, example_samples)) < 0.25 * 16_000
        assert np.corrcoef(samples[late:][:130_000], example_samples[:130_000])[0, 1] > 0.9


@pytest.mark.parametrize("rate", [8000, 16_000, 44_100])
def test_the_uneven_time_stamps_of_vorbis_move_no_sample(tmp_path, encode, example_samples, rate):
    path = encode(tmp_path / "a.ogg", soxr.resample(example_samples, 16_000, rate), rate, "libvorbis")
    np.testing.assert_allclose(Audio(path).read(0, 8.9), soundfile.read(path)[0][: round(8.9 * rate)], atol=1e-3)


def test_a_tag_that_is_not_utf_8_is_no_obstacle(tmp_path, encode, example_samples):
    path = encode(tmp_path / "a.mka", example_samples, 16_000, "flac", options="-metadata:s:a title=cafX")
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert Audio(path).tracks[0].label == "caf"


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
def test_praat_hears_an_mp3_late_and_the_saved_wav_on_time(tmp_path, encode, example_samples):
    mp3 = encode(tmp_path / "a.mp3", example_samples, 16_000, "libmp3lame")
    Audio(mp3).save(tmp_path / "a.wav")
    for name, (least, most) in {"a.mp3": (0.03, 0.08), "a.wav": (0, 0)}.items():
        (tmp_path / "copy.praat").write_text(f'Read from file: "{name}"\nSave as WAV file: "heard.wav"\n')
        subprocess.run(["praat", "--run", tmp_path / "copy.praat"], check=True)
        assert least <= lag(soundfile.read(tmp_path / "heard.wav")[0], example_samples) / 16_000 <= most
    assert "WAV" in advice.praat_delay([None, "a.wav", "b.MP3"])
    assert advice.praat_delay([None, "a.wav"]) is None
    with pytest.raises(InputError, match="never replaced"):
        Audio(tmp_path / "a.wav").save(tmp_path / "a.wav")


def test_speech_that_runs_out_before_the_text_may_be_cut_off(example, spoken_text):
    def advised(frames, text):
        scores = example.log_probs[np.minimum(np.arange(frames), example.frames - 2)]
        emissions = replace(example, log_probs=scores, audio_seconds=None, spectrum=None)
        return advice.cut_off(align_recording(emissions, text).annotation)

    for frames in 230, 270, 330:
        assert "may be cut off" in advised(frames, spoken_text)
    assert advised(example.frames, example.text) is None
    assert advised(example.frames + 200, spoken_text + " The end.") is None
    book = " Nobody reads the other chapters aloud." * 40
    assert advised(example.frames + 20, spoken_text + book) is None
    assert advised(270, f"{book} {spoken_text}{book}") is None
    assert "may be cut off" in advised(270, spoken_text + book)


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
    with pytest.raises(InputError, match=cause):  # and not for the model, which is never asked for
        align_recording(tmp_path / "a.wav", "Some words.", model=tmp_path)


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
    monkeypatch.setattr(length, "MAX_SECONDS", 5)
    with pytest.raises(LimitError):
        Audio(examples.AUDIO)


def test_compressed_audio_opens_when_the_cache_cannot_be_written(tmp_path, monkeypatch, encode, example_samples):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "file" / "cache"))
    assert Audio(encode(tmp_path / "a.mp3", example_samples, 16_000, "libmp3lame")).read(1, 2).shape == (16_000,)


def test_short_time_powers_are_those_of_the_fourier_sum():
    samples, taper = np.random.default_rng(0).normal(size=6000).astype(np.float32), np.hanning(20)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(20), np.arange(17)) / 32)
    expected = [np.abs((samples[first : first + 20] * taper) @ waves) ** 2 for first in range(0, 5981, 7)]
    np.testing.assert_allclose(np.concatenate(list(window_powers(samples, taper, 7, 32))), expected, atol=1e-4)


def test_samples_that_are_no_numbers_or_lie_outside_the_recording_are_silent(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0.5, np.nan, np.inf, -np.inf, 0.25], 16_000, "FLOAT")
    audio = Audio(tmp_path / "a.wav")
    assert audio.padded(-2, 6).tolist() == [0, 0, 0.5, 0, 0, 0, 0.25, 0]
    assert audio.padded(-4, -2).tolist() == audio.padded(7, 9).tolist() == [0, 0]
