from dataclasses import replace

import numpy as np
import pytest
from benchmarks.accuracy import as_raw, read_clip

from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate
from alignscope.speech import align_recording


def spans(emissions, text):
    return np.array([word.span for word in align_recording(emissions, text).annotation.words])


def test_real_speech_is_within_18_ms_of_its_references(shared_data, model):
    paths = [
        shared_data / f"boundaries/{speaker}-000{n}.flac" for speaker in ("4088-158077", "4406-16882") for n in (0, 1)
    ]
    results = [(clip.reference, clip.align()) for clip in (read_clip(path, None) for path in paths)]
    refined = Evaluation.pooled(evaluate(*result) for result in results).summary
    raw = Evaluation.pooled(evaluate(reference, as_raw(timed)) for reference, timed in results).summary
    assert refined.mean < 0.018 < raw.mean / 2
    assert refined.within[25] > 0.75  # 80% holds for the whole set; four clips vary more


def test_words_next_to_a_pause_end_and_begin_with_the_sound(example, example_samples, spoken_text):
    words = spans(example, spoken_text)
    loud = np.flatnonzero(np.abs(example_samples) > 0.01) / 16_000
    pause = np.argmax(np.diff(loud))
    found = words[0, 0], words[6, 1], words[7, 0], words[-1, 1]
    assert found == pytest.approx((loud[0], loud[pause], loud[pause + 1], loud[-1]), abs=0.07)


def test_words_in_running_speech_share_a_boundary_off_the_frame_grid(example, spoken_text):
    words = spans(example, spoken_text)[:7]
    np.testing.assert_array_equal(words[1:, 0], words[:-1, 1])
    assert np.abs(words / 0.02 - np.rint(words / 0.02)).mean() > 0.1


def test_a_pause_is_kept_without_the_audio(say):
    words = spans(say("one _______two"), "one two")
    assert 1.25 < words[1, 0] - words[0, 1] < 1.5


def test_the_gain_does_not_move_a_boundary(example, spoken_text):
    quieter = replace(example, spectrum=(example.spectrum.astype(int) - 30).clip(0).astype(np.uint8))
    np.testing.assert_allclose(spans(quieter, spoken_text), spans(example, spoken_text), atol=0.002)


@pytest.mark.parametrize("frames", [-3, 3])
def test_an_unknown_model_with_another_delay_is_calibrated_by_the_audio(example, spoken_text, frames):
    delayed = replace(example, log_probs=np.roll(example.log_probs, frames, axis=0), model="another/model")
    assert np.abs(spans(delayed, spoken_text) - spans(example, spoken_text)).mean() < 0.02


def test_a_spike_that_could_be_in_two_places_widens_its_boundary_and_raises_its_word(say):
    sure = say("one __two __six")
    frame = round(align_recording(sure, "one two six").annotation.words[1].raw_start / 0.02)
    log_probs = sure.log_probs.copy()
    log_probs[[frame - 12, frame]] = np.logaddexp(log_probs[frame] + np.log(0.1), log_probs[frame - 1] + np.log(0.9))
    before, after = (
        align_recording(e, "one two six").annotation.words for e in (sure, replace(sure, log_probs=log_probs))
    )
    assert after[1].start_spread > 0.1 > before[1].start_spread
    assert after[1].review_priority == max(word.review_priority for word in after) > before[1].review_priority


def test_a_tag_finds_a_noise_in_which_the_model_hears_nothing(say):
    emissions = say("well _______________yes")
    spectrum = np.full((2 * emissions.frames, 16), 60, np.uint8)
    spectrum[200:250] = 180
    tag = spans(replace(emissions, spectrum=spectrum), "well [cough] yes")[1]
    assert tag == pytest.approx((2.0, 2.5), abs=0.06)
