from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import alignscope as als
from alignscope import speech
from alignscope.annotation.model import Utterance, by_speaker
from alignscope.annotation.review import Store, edits
from alignscope.errors import MismatchError
from alignscope.speech import Script, align_recording
from alignscope.speech.realign import Realigner

LINES = [
    "rain fell all night on the harbour",
    "nobody slept well until the morning",
    "two boats crossed over at dawn",
    "they brought bread and fresh water",
    "the children ran down to the quay",
    "an old man counted every sack",
    "then the wind turned to the north",
    "we hauled the nets into the shed",
    "by noon the sky had cleared again",
    "gulls followed the second boat home",
    "someone began to sing quite badly",
    "and that was the end of the storm",
]


def spans(words):
    return np.array([(word.start, word.end) for word in words], float)


def script(lines, times, speakers="AB"):
    rows = [[None if np.isnan(time) else time for time in row] for row in np.array(times, float).tolist()]
    return Script(tuple(Utterance(text, *rows[i], speakers[i % len(speakers)]) for i, text in enumerate(lines)))


def timed(emissions, lines):
    """The words, and each line's span, from an alignment that knows neither speakers nor times."""
    words = align_recording(emissions, "\n".join(lines) + "\n").annotation.words
    own = [spans([word for word in words if word.line == line]) for line in range(len(lines))]
    return words, np.array([(each[0, 0], each[-1, 1]) for each in own])


def voices(result):
    words = result.annotation.words
    return [[words[index] for index in own] for own in by_speaker(words).values()]


def assert_sound(result):
    for words in voices(result):
        ordered = sorted(word.span for word in words if word.span)
        assert all(start < end for start, end in ordered)
        assert all(left[1] <= right[0] for left, right in pairwise(ordered))
    again = als.align(result.emissions.log_probs[slice(*result.frames)], result.transcript.tokens, **result.options)
    np.testing.assert_array_equal(again.positions, result.alignment.positions)


@pytest.fixture(scope="module")
def talk(say):
    emissions = say(" _____".join(LINES))
    return emissions, *timed(emissions, LINES)


def test_words_know_their_speaker_and_utterances_their_times(talk):
    emissions, words, times = talk
    result = align_recording(emissions, script([*LINES, "this was never said"], np.full((13, 2), np.nan)))
    *said, unsaid = result.annotation.utterances
    assert [(word.utterance, word.speaker) for word in result.annotation.words[:-4]] == [
        (word.line, "AB"[word.line % 2]) for word in words
    ]
    np.testing.assert_allclose(spans(said), times, atol=0.07)
    assert min(each.fit for each in said) > 0.9 and (unsaid.start, unsaid.end, unsaid.fit) == (None, None, 0)
    assert any("By speaker: A 4 of" in note for note in result.notes)


ONE = (np.arange(len(LINES)) == 4)[:, None]
FAULTS = {
    "right": (lambda times: times, None),
    "only starts": (lambda times: np.floor(times) * [1, np.nan], None),
    "only some": (lambda times: np.where(ONE, times, np.nan), None),
    "no length": (lambda times: times[:, [0, 0]], None),
    "late": (lambda times: times + 3, "3.0 s late"),
    "early": (lambda times: times - 20, "20.0 s early"),
    "time code": (lambda times: times + 3600, "3,600.0 s late"),
    "drift": (lambda times: times * 1.25, "drift by 20.0%"),
    "a cut": (lambda times: times + 30 * (times[:, :1] > 18), "jump at"),
    "one cue": (lambda times: times + 11 * ONE, "1 of 12 utterances"),
    "backwards": (lambda times: times[::-1], "not used"),
    "all zero": (lambda times: times * 0, "not used"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("verbatim", [False, True])
@pytest.mark.parametrize(("damage", "told"), FAULTS.values(), ids=FAULTS)
def test_wrong_times_move_no_word_and_are_reported(talk, damage, told, verbatim):
    emissions, words, times = talk
    result = align_recording(emissions, script(LINES, damage(times)), verbatim=verbatim)
    np.testing.assert_allclose(spans(result.annotation.words), spans(words), atol=0.03)
    assert told is None or told in " ".join(result.notes)
    assert_sound(result)


def test_right_times_are_windows_and_draw_no_remark(talk):
    result = align_recording(talk[0], script(LINES, talk[2]))
    assert len(result.options["windows"]) and result.notes == talk[0].notes


def test_the_frame_rates_behind_a_drift_are_named(say):
    lines = LINES * 6
    emissions = say(" _____".join(lines))
    words, times = timed(emissions, lines)
    result = align_recording(emissions, script(lines, times * 25 / 23.976))
    np.testing.assert_allclose(spans(result.annotation.words), spans(words), atol=0.03)
    assert "between 23.976 and 25 frames a second" in result.notes[-1]


@pytest.mark.parametrize("wrong", [False, True], ids=["at its own time", "at the time of its place"])
def test_an_utterance_out_of_order_is_placed_where_it_is_heard(talk, wrong):
    emissions, _, times = talk
    order = [0, 1, 3, 4, 5, 6, 7, 2, 8, 9, 10, 11]
    given = times[order]
    given[7] = (times[7, 1], times[8, 0]) if wrong else times[2]
    result = align_recording(emissions, script([LINES[i] for i in order], given, "A"))
    np.testing.assert_allclose(spans(result.annotation.utterances), times[order], atol=0.1)
    assert not result.annotation.untranscribed
    assert_sound(result)


@pytest.mark.parametrize("turn", [0, 1])
def test_a_line_that_is_said_twice_stays_in_its_own_turn(say, turn):
    lines = [line for line in LINES[:5] for _ in range(2)]
    emissions = say(" ___".join(lines))
    times = timed(emissions, lines)[1][turn::2]
    result = align_recording(emissions, script(LINES[:5], times, "A"))
    np.testing.assert_allclose(spans(result.annotation.utterances), times, atol=0.1)


def mixed(loud, faint, start):
    """What a model hears of two voices: the louder where it speaks, and elsewhere the other, from `start` seconds."""
    first = round(start / loud.frame_seconds)
    log_probs = np.tile(loud.log_probs[0], (max(loud.frames, first + faint.frames), 1))
    log_probs[first : first + faint.frames] = faint.log_probs
    speaks = np.flatnonzero(np.convolve(loud.best_columns != loud.blank, np.ones(7), "same"))
    log_probs[speaks] = loud.log_probs[speaks]
    return replace(loud, log_probs=log_probs)


OVERLAPS = {
    "a remark under a turn": (f"{LINES[0]} {LINES[1]}", "oh really", 1.5, 2),
    "a remark in a pause": (f"{LINES[0]} ______{LINES[1]}", "oh really", 2.4, 0),
    "an interruption": (f"{LINES[0]} {LINES[1]}", f"{LINES[2]} {LINES[3]}", 3.1, 3),
}


@pytest.mark.parametrize(("loud", "faint", "start", "drowned"), OVERLAPS.values(), ids=OVERLAPS)
def test_two_voices_at_once_keep_all_their_words(say, loud, faint, start, drowned):
    lines = [loud.replace("_", ""), faint]
    (first, first_times), (second, second_times) = timed(say(loud), lines[:1]), timed(say(faint), lines[1:])
    shift = round(start / 0.02) * 0.02
    result = align_recording(mixed(say(loud), say(faint), start), script(lines, [*first_times, *second_times + shift]))
    ours, theirs = voices(result)
    np.testing.assert_allclose(spans(ours), spans(first), atol=0.1)
    np.testing.assert_allclose(spans(theirs), spans(second) + shift, atol=0.2)
    assert {word.status for word in ours} == {"aligned"} and not result.annotation.untranscribed
    assert drowned <= sum(word.status == "estimated" for word in theirs) <= drowned + 1
    assert_sound(result)


@pytest.mark.parametrize("start", [0, 0.3], ids=["the main turn", "an aside"])
def test_a_voice_that_is_covered_throughout_is_estimated(say, start):
    loud, faint = " ".join(LINES[:6]), " ".join(LINES[7:])
    emissions = say(loud)
    ((first, last),) = timed(emissions, [loud])[1]
    result = align_recording(emissions, script([faint, loud], [(start, last), (first, last)]))
    assert [{word.status for word in words} for words in voices(result)] == [{"estimated"}, {"aligned"}]
    assert_sound(result)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_times_give_a_sound_result(talk, seed):
    emissions, _, times = talk
    rng = np.random.default_rng(seed)
    lines = [line if rng.random() < 0.8 else rng.choice(["yes", "[laughs]", LINES[0] * 3]) for line in LINES]
    given = times + rng.normal(0, rng.choice([0.2, 2, 20]), times.shape) * (rng.random(times.shape) < 0.6)
    given[rng.random(times.shape) < 0.1] = np.nan
    speakers = [rng.choice(["A", "B", "C", None]) for _ in lines]
    result = align_recording(emissions, script(lines, given, speakers), verbatim=seed % 3 == 0)
    assert [word.text for word in result.annotation.words] == " ".join(lines).split()
    assert_sound(result)


def test_a_wrong_text_is_refused_unless_it_is_forced(say):
    emissions, text = say(" ".join(LINES[:5])), "quick jumpy zebras fix my big pink quilt " * 4
    with pytest.raises(MismatchError):
        align_recording(emissions, text)
    assert all(word.span for word in align_recording(emissions, text, verbatim=True).annotation.words)


def test_progress_covers_the_search(talk):
    seen = []
    align_recording(talk[0], script(LINES, talk[2]), progress=seen.append)
    assert seen == sorted(seen) and seen[0] < seen[-1] == 1


def reviewed(folder, emissions, annotation, **more):
    review = Store(folder).review("talk", lambda: annotation)
    review.realign = Realigner(emissions, **more)
    return review


def test_an_edit_leaves_a_speakers_words_in_their_turn(say, tmp_path):
    """The teacher says the same more clearly, within the pupil's window. One pupil's word is covered altogether."""
    lines = [LINES[0], LINES[0], "oh really", LINES[1], LINES[1]]
    emissions = say(" ___".join(lines[:2] + lines[3:]))
    times = timed(emissions, lines[:2] + lines[3:])[1]
    given = np.insert(times, 2, times[1, 0] + np.array([0.8, 1.4]), axis=0)
    before = align_recording(emissions, script(lines, given, "ABABA")).annotation
    review = reviewed(tmp_path, emissions, before)
    for entry in review.document.entries:
        review.edit(edits.move_boundary, entry.id, "end", entry.word.end - 0.004)
        after = review.document.annotation()
        np.testing.assert_allclose(spans(after.words), spans(before.words), atol=0.06)
        assert not after.untranscribed
        review.undo()
    for entry in review.document.entries[::5]:
        others = review.realign.alternatives(review.document, entry.id)
        assert all(abs(other.word.start - entry.word.start) < 1.5 for other in others if other.word.span)


@pytest.mark.parametrize("name", ["call.stm", "call.eaf"])
def test_a_real_call(shared_data, model, name):
    recording = speech.Recording("call", shared_data / "call/call.flac", shared_data / "call" / name)
    result = speech.align(recording)
    words, given = result.annotation.words, recording.script().utterances
    assert [(word.text, word.speaker) for word in words[:2]] == [("Hello?", "Diane"), ("Hello?", "Sheila")]
    np.testing.assert_allclose(spans(words[:2]), [(6.68, 7.16), (7.63, 8.16)], atol=0.15)
    assert all(turn.start <= word.start < word.end <= turn.end for word, turn in zip(words[:2], given, strict=False))
    np.testing.assert_allclose(spans(result.annotation.utterances), spans(given), atol=0.6)
    assert all(word.span for word in words) and not result.annotation.untranscribed
    assert_sound(result)


def test_whispers_times_hold_words_in_noise(shared_data, model):
    text = speech.read_script(shared_data / "transcripts/apollo11.whisper.json")
    for word in align_recording(shared_data / "speech/radio/apollo11.mp3", text).annotation.words:
        segment = text.utterances[word.utterance]
        assert not word.span or segment.start - 1 <= word.start < word.end <= segment.end + 1


@pytest.mark.parametrize("damage", [lambda time: time + 3, lambda time: time * 25 / 23.976], ids=["late", "drift"])
def test_a_wrong_clock_is_found_in_noise(shared_data, model, damage):
    radio = shared_data / "speech/radio/apollo11.mp3"
    text = speech.read_script(shared_data / "transcripts/apollo11.whisper.json")
    wrong = Script(tuple(replace(each, start=damage(each.start), end=damage(each.end)) for each in text.utterances))
    right, found = (spans(align_recording(radio, each).annotation.words) for each in (text, wrong))
    assert np.mean(np.abs(found - right) < 0.1) > 0.85


def test_a_recognisers_loop_is_unspoken_and_its_real_lines_stay(shared_data, model):
    text = speech.read_script(shared_data / "transcripts/apollo11.looping.json")
    result = align_recording(shared_data / "speech/radio/apollo11.mp3", text).annotation
    np.testing.assert_allclose(spans(result.utterances[:3]), spans(text.utterances[:3]), atol=1.5)
    assert {word.status for word in result.words if word.utterance >= 3} == {"unspoken"}
