import math
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pytest
from benchmarks.accuracy import Clip, mismatch_shares

from alignscope.speech import Costs, Transcript, align_recording, examples, load_emissions, trellis_options

SENTENCES = [
    "Rain fell all night.",
    "The river rose.",
    "Nobody slept well.",
    "Boats came at dawn.",
    "A quick brown fox had jumped over thirteen lazy dogs just before lunch.",
    "We loaded them.",
    "The current was strong.",
    "Two oars broke.",
    "Still we crossed.",
    "It was dry there.",
]


def spans(annotation):
    return [word.span for word in annotation.words if word.span]


@pytest.fixture(scope="module")
def clean(shared_data):
    return load_emissions(shared_data / "emissions/clean.npz")


@pytest.fixture(scope="module")
def clean_words(clean):
    return align_recording(clean).annotation.words


def test_the_examples_extra_word_is_unspoken_and_moves_nothing(example, spoken_text):
    timed = align_recording(example).annotation
    assert [(word.text, word.span) for word in timed.words if word.status != "aligned"] == [
        (examples.UNSPOKEN_WORD, None)
    ]
    assert spans(timed) == spans(align_recording(example, spoken_text).annotation)
    assert not timed.untranscribed


@pytest.mark.parametrize("punctuated", [True, False])
def test_a_sentence_never_spoken_needs_no_pause_in_its_place(say, punctuated):
    sentences = SENTENCES if punctuated else [sentence.rstrip(".") for sentence in SENTENCES]
    spoken = " ".join(sentences[:4] + sentences[5:])
    emissions = say(spoken.replace(".", ""))
    timed = align_recording(emissions, " ".join(sentences)).annotation
    assert [word.text for word in timed.words if word.status == "unspoken"] == sentences[4].split()
    assert spans(timed) == spans(align_recording(emissions, spoken).annotation)


def test_a_long_passage_never_spoken_is_left_out_of_real_speech(example, spoken_text):
    words = spoken_text.split()
    passage = " ".join(SENTENCES * 8).replace(".", "").split()
    timed = align_recording(example, " ".join(words[:9] + passage + words[9:])).annotation
    assert [word.text for word in timed.words if word.span] == words
    np.testing.assert_allclose(spans(timed), spans(align_recording(example, spoken_text).annotation), atol=0.05)


@pytest.mark.parametrize("place", ["before", "inside", "after"])
def test_five_seconds_of_other_speech_are_listed_and_no_word_stretches_over_them(clean, clean_words, place):
    first = {"before": 0, "inside": 700, "after": len(clean_words) - 16}[place]
    gone = clean_words[first : first + 16]
    kept = clean_words[:first] + clean_words[first + 16 :]
    timed = align_recording(clean, " ".join(word.text for word in kept)).annotation
    assert gone[-1].end - gone[0].start > 5
    heard = " ".join(stretch.heard for stretch in timed.untranscribed)
    assert SequenceMatcher(None, heard, " ".join(word.text for word in gone)).ratio() > 0.95
    extent = timed.untranscribed[0].start, timed.untranscribed[-1].end
    assert extent == pytest.approx((gone[0].start, gone[-1].end), abs=0.05)
    np.testing.assert_allclose(spans(timed), [word.span for word in kept], atol=0.05)


@pytest.mark.parametrize(("said", "typed"), [("lighthouse", "zoo"), ("ships", "sheep"), ("made", "paid"), ("a", "the")])
def test_a_wrong_word_heads_the_review_queue(example, spoken_text, said, typed):
    words = spoken_text.split()
    words[at := words.index(said)] = typed
    timed = align_recording(example, " ".join(words)).annotation.words
    assert np.argmax([word.review_priority for word in timed]) == at
    assert timed[at].confidence < 0.5 < np.median([word.confidence for word in timed])


def test_the_wildcard_has_a_price_and_takes_nothing_from_its_neighbours(example, spoken_text):
    whole = align_recording(example, spoken_text)
    cut = align_recording(example, spoken_text.replace("little story ", ""))
    assert [stretch.heard for stretch in cut.annotation.untranscribed] == ["LITTLE STORY"]
    assert cut.alignment.score < whole.alignment.score - Costs().wildcard_opening
    others = [word for word in whole.annotation.words if word.text not in ("little", "story")]
    assert [(w.raw_start, w.raw_end) for w in cut.annotation.words] == [(w.raw_start, w.raw_end) for w in others]


def test_infinite_costs_force_every_word_in(example):
    timed = align_recording(example, f"[noise] {example.text}", costs=Costs(math.inf, math.inf)).annotation
    assert all(word.span for word in timed.words)


def test_skips_stay_at_about_two_rows_a_word(clean):
    transcript = Transcript.from_emissions(clean)
    assert len(trellis_options(transcript)["group_skips"]) < 2.1 * len(transcript)


def test_verbatim_text_loses_no_word_and_under_one_in_a_hundred_in_noise(shared_data, clean_words):
    assert {word.status for word in clean_words} == {"aligned"}
    words = align_recording(shared_data / "emissions/noisy.npz").annotation.words
    assert np.mean([word.status == "unspoken" for word in words]) < 0.01


def test_damage_is_found_with_nine_tenths_precision_and_recall(clean, clean_words):
    clips = []
    for first in range(40, 1800, 40):
        before, *words, after = clean_words[first - 1 : first + 41]
        frames = slice(round((before.raw_end + words[0].raw_start) / 0.04), round(after.raw_start / 0.02))
        part = replace(clean, log_probs=clean.log_probs[frames])
        clips.append(Clip(part, " ".join(word.text for word in words)))
    shares = mismatch_shares(clips, range(2, 9), rounds=2)
    assert min(shares.values()) >= 0.9, shares


def with_a_noise(example, seconds, again):
    """The example, then a loud noise in which the model hears nothing, and then perhaps the example again."""
    end = align_recording(example).annotation.words[-1].end
    frames = round(end / example.frame_seconds) + 2
    nothing = np.tile(example.log_probs[0], (round(seconds / example.frame_seconds), 1))
    noise = np.tile(np.percentile(example.spectrum, 80, axis=0).astype(np.uint8), (2 * len(nothing), 1))
    log_probs = np.concatenate([example.log_probs[:frames], nothing, *[example.log_probs] * again])
    spectrum = np.concatenate([example.spectrum[: 2 * frames], noise, *[example.spectrum] * again])
    return replace(example, log_probs=log_probs, spectrum=spectrum, audio_seconds=None), end


def test_three_tags_share_the_applause(example, spoken_text):
    emissions, end = with_a_noise(example, 5, again=True)
    words = align_recording(emissions, f"{spoken_text} {'[Applause] ' * 3}{spoken_text}").annotation.words
    last, *tags = words[len(spoken_text.split()) - 1 :][:4]
    assert last.end == pytest.approx(end, abs=0.1)
    np.testing.assert_allclose([tag.span for tag in tags], end + np.array([[0, 1], [1, 2], [2, 3]]) * 5 / 3, atol=0.3)


@pytest.mark.parametrize("tag", ["", "[Music]"])
def test_a_last_word_keeps_its_end_before_music(example, spoken_text, tag):
    emissions, end = with_a_noise(example, 5, again=False)
    timed = align_recording(emissions, f"{spoken_text} {tag}").annotation
    assert timed.words[len(spoken_text.split()) - 1].end == pytest.approx(end, abs=0.1)
    assert not timed.untranscribed
