from dataclasses import replace

import numpy as np
import pytest

import alignscope as als
from alignscope.annotation.offsets import Offsets
from alignscope.errors import InputError
from alignscope.speech import Emissions, Transcript, align_recording, examples


@pytest.fixture(scope="module")
def whole(example):
    return align_recording(example)


def test_the_result_holds_what_gives_its_alignment_again(whole):
    again = als.align(whole.emissions.log_probs, whole.transcript.tokens, **whole.options)
    np.testing.assert_array_equal(again.positions, whole.alignment.positions)


def test_tokens_spell_and_fill_their_word(whole):
    for word in whole.annotation.words:
        if word.span:
            spelling = word.reading.replace(" ", "|") if word.reading else word.text.strip(".,")
            assert "".join(token.text for token in word.tokens) == spelling.upper()
            assert [token.start for token in word.tokens] == [word.start, *(token.end for token in word.tokens[:-1])]
            assert word.tokens[-1].end == word.end
            assert all(token.start < token.end for token in word.tokens)


def test_a_given_alignment_is_used_in_place_of_a_search(example, whole):
    forced = als.align(example.log_probs, whole.transcript.tokens)
    assert all(word.span for word in align_recording(example, whole.transcript, alignment=forced).annotation.words)
    with pytest.raises(InputError, match="other frames or other tokens"):
        align_recording(example, "other words", alignment=forced)


def test_a_stretch_between_fixed_words_aligns_as_in_the_whole_and_meets_them(example, whole):
    words = whole.annotation.words
    limits = words[8].end + 0.00123, words[12].start - 0.00123
    part = align_recording(example, Transcript.from_words([word.text for word in words[9:12]], example), between=limits)
    timed = part.annotation.words
    assert (timed[0].start, timed[-1].end) == limits
    assert [word.end for word in timed[:2]] == [word.end for word in words[9:11]]
    assert not part.annotation.untranscribed


def test_the_edges_of_a_stretch_do_not_make_good_words_doubtful(example, whole):
    words = [word for word in whole.annotation.words if word.span]
    for first in range(1, len(words) - 3):
        before, *free, after = words[first - 1 : first + 4]
        transcript = Transcript.from_words([word.text for word in free], example)
        again = align_recording(example, transcript, between=(before.end, after.start)).annotation.words
        assert all(new.review_priority < old.review_priority + 0.1 for old, new in zip(free, again, strict=True))


def test_a_pin_holds_its_word_when_an_earlier_reading_changes_length(say):
    emissions = say("in two thousand and fourteen _we left")
    transcript = Transcript.from_text("in 2014 we left", emissions)
    free = align_recording(emissions, transcript).annotation.words[2]
    pin = als.Pin(int(transcript.word_tokens[2, 0]), start=round(free.raw_start / 0.02) - 4)
    words = align_recording(emissions, transcript, pins=[pin], between=(0.1, 99)).annotation.words
    assert words[1].reading == "two thousand and fourteen"
    assert words[2].raw_start == pytest.approx(free.raw_start - 0.08)


def test_frame_180_000_is_at_one_hour_whatever_the_duration():
    log_probs = np.tile(np.float32([0, -20, -20]), (180_010, 1))
    log_probs[180_000] = -20, 0, -20
    emissions = Emissions(log_probs, ("<pad>", "a", "b"), frame_seconds=320 / 16_000, audio_seconds=3600.7)
    assert align_recording(emissions, "a").annotation.words[0].raw_start == 3600.0


def test_a_last_frame_that_ends_after_the_audio_is_clipped(say):
    emissions = say("go on")
    emissions = replace(emissions, log_probs=emissions.log_probs[:-12], audio_seconds=0.4512)
    word = align_recording(emissions, "go on").annotation.words[-1]
    assert word.end == word.raw_end == word.tokens[-1].end == 0.4512


def test_a_recording_without_speech_is_refused(say):
    with pytest.raises(InputError, match="no speech"):
        align_recording(say("_____"), "hello")


def test_text_that_matches_nothing_gives_no_confident_word(example):
    timed = align_recording(example, "quizzical jackdaws").annotation
    assert {word.status for word in timed.words} == {"unspoken"}
    assert [stretch.heard for stretch in timed.untranscribed] == [example.heard()]


def test_fitted_offsets_are_added_last(example, whole):
    shifted = align_recording(example, offsets=Offsets(0, 0.01, 0)).annotation
    assert shifted.words[1].start == pytest.approx(whole.annotation.words[1].start + 0.01)


def test_the_tie_example_scores_minus_three():
    tie = examples.tie()
    transcript = Transcript.from_emissions(tie)
    assert transcript.words == ("a", "b")
    assert als.align(tie.log_probs, transcript.tokens).score == -3
