from dataclasses import replace

import numpy as np
import pytest
import soundfile

from alignscope import speech
from alignscope.annotation.model import Utterance
from alignscope.speech import Audio, Recording, Script, Settings, align_recording, cached_emissions
from alignscope.speech.speakers.channels import Levels, emissions_by_speaker

RATE = 16_000


@pytest.fixture(scope="module")
def halves(example, example_samples, spoken_text):
    """The example's halves as two voices, of which the second begins a second before the first has ended."""
    words = align_recording(example, spoken_text).annotation.words
    middle = len(words) // 2
    cut = round(words[middle].start * RATE)
    voices = np.zeros((len(example_samples) - RATE, 2))
    voices[:cut, 0], voices[cut - RATE :, 1] = example_samples[:cut], example_samples[cut:]
    texts = (" ".join(word.text for word in part) for part in (words[:middle], words[middle:]))
    starts = [word.start - (index >= middle) for index, word in enumerate(words)]
    return voices, [Utterance(text, speaker=name) for text, name in zip(texts, "AB", strict=True)], starts


def written(folder, samples):
    soundfile.write(path := folder / "talk.wav", samples, RATE)
    return path


@pytest.mark.parametrize(
    ("gains", "voiced"),
    [
        ([[1, 0], [0, 1]], [0, 1]),
        ([[1, 0.08], [0.25, 0.3]], [0, 1]),
        ([[0, 0, 1], [1, 0, 0]], [0, 2]),
        ([[1, 1], [1, 1]], []),
        ([[1, 0.3], [1, 0.3]], []),
        ([[1, 0], [1, 0]], []),
        ([[1, 0.8], [0.8, 1]], []),
    ],
    ids=["apart", "crosstalk, unequal gain", "three", "mono", "panned", "one side", "a stereo pair"],
)
def test_levels_tell_separate_voices_from_ordinary_stereo(tmp_path, halves, gains, voiced):
    samples = halves[0] @ gains
    path = written(tmp_path, samples + np.random.default_rng(0).normal(0, 1e-3, samples.shape))
    assert Levels.of([Audio(path, channel) for channel in range(samples.shape[1])]).voiced == voiced


@pytest.mark.parametrize("stated", [False, True])
def test_each_speaker_is_aligned_on_their_own_channel(tmp_path, model, halves, stated):
    voices, utterances, starts = halves
    if stated:
        utterances = [replace(each, channel=channel) for each, channel in zip(utterances, (1, 0), strict=True)]
    path = written(tmp_path, voices @ [[0.1, 1], [1, 0.1]])
    result = align_recording(path, Script(tuple(utterances))).annotation
    assert [each.channel for each in result.utterances] == [1, 0] and not result.untranscribed
    np.testing.assert_allclose([word.start for word in result.words], starts, atol=0.1)
    assert cached_emissions(path) is None
    own = emissions_by_speaker(Recording("talk", path), Settings(), result)
    np.testing.assert_array_equal(own["A"].log_probs, cached_emissions(path, channel=1).log_probs)

    forced = align_recording(path, Script(tuple(utterances)), channel=1).annotation
    assert [each.channel for each in forced.utterances] == [None, None]


def test_speakers_who_say_the_same_are_told_apart_by_their_levels(tmp_path, example_samples, spoken_text):
    """With the built-in model, whose phones must not follow the crosstalk either."""
    alone = align_recording(written(tmp_path, example_samples), spoken_text, model="builtin").annotation.words
    voices = np.kron([[0.2, 1], [1, 0.2]], example_samples[:, None])
    turns = Script(tuple(Utterance(spoken_text, speaker=name) for name in "AB"))
    result = align_recording(written(tmp_path, voices), turns, model="builtin").annotation
    assert [each.channel for each in result.utterances] == [1, 0] and all(word.phones for word in result.words)
    starts = [word.start + turn * len(example_samples) / RATE for turn in (0, 1) for word in alone]
    np.testing.assert_allclose([word.start for word in result.words], starts, atol=0.08)


def test_ordinary_stereo_is_heard_once(tmp_path, model, halves):
    path = written(tmp_path, halves[0][: 3 * RATE] @ [[1, 0.7], [1, 0.7]])
    align_recording(path, Script(tuple(halves[1])))
    assert cached_emissions(path) and not cached_emissions(path, channel=0) and not cached_emissions(path, channel=1)


@pytest.mark.parametrize("origin", [0, 20], ids=["the stretch's clock", "the recording's clock"])
def test_a_stretch_takes_times_on_either_clock(tmp_path, model, example, example_samples, spoken_text, origin):
    words = align_recording(example, spoken_text).annotation.words
    (text := tmp_path / "talk.stm").write_text(
        f"talk 1 A {origin + words[0].start} {origin + words[-1].end} {spoken_text}"
    )
    path = written(tmp_path, np.r_[np.zeros(20 * RATE), example_samples])
    result = speech.align(Recording("talk", path, text, stretch=(20, None)))
    (utterance,) = result.annotation.utterances
    np.testing.assert_allclose((utterance.start - 20, utterance.end - 20), (words[0].start, words[-1].end), atol=0.05)
    assert not any("times" in note for note in result.notes)
