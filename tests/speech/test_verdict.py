"""The fit of a text, and the refusal of a wrong one."""

import math
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from benchmarks.accuracy import excerpts, refusal_row

from alignscope.errors import MismatchError, ModelError
from alignscope.speech import LARGE_MODEL, Costs, Transcript, align_recording, compute_emissions, load_emissions, search
from alignscope.speech.fit import POOR

SONNET = (
    "From fairest creatures we desire increase, that thereby beauty's rose might never die, "
    "but as the riper should by time decease, his tender heir might bear his memory."
)
GERMAN = (
    "Der alte Mann ging jeden Morgen hinunter zum Fluss, um nach seinen Netzen zu sehen. An diesem Tag war das Wasser "
    "höher als sonst, und die Kinder aus dem Dorf standen schweigend am Ufer."
)


@pytest.fixture(scope="module")
def clean(shared_data):
    return load_emissions(shared_data / "emissions/clean.npz")


@pytest.fixture(scope="module")
def radio(shared_data, model):
    return compute_emissions(shared_data / "speech/radio/apollo11.mp3", model=LARGE_MODEL)


def test_a_wrong_text_is_refused_unless_it_is_forced(example):
    with pytest.raises(MismatchError, match=r"does not match.*--verbatim"):
        align_recording(example, SONNET)
    forced = align_recording(example, SONNET, costs=Costs(math.inf, math.inf))
    assert all(word.span for word in forced.annotation.words)
    assert forced.annotation.fit < 0.3
    assert "poor fit" in " ".join(forced.notes)


def test_a_text_too_short_to_judge_is_not_refused(say):
    assert align_recording(say("ab"), "no such words").annotation.fit < POOR


def test_each_range_of_words_has_its_own_fit(example, spoken_text):
    result, count = align_recording(example, f"{spoken_text} {SONNET} [door]"), len(spoken_text.split())
    assert result.annotation.fit > 0.9
    assert result.fit.of(0, count) > 0.9
    assert result.fit.of(count, count + 10) == 0
    assert result.fit.of(len(result.transcript) - 1, len(result.transcript)) is None


@pytest.mark.parametrize("name", ["clean", "noisy"])
@pytest.mark.parametrize("count", [20, 75])
def test_right_texts_pass_and_wrong_ones_do_not(shared_data, clean, name, count):
    whole, strangers = (load_emissions(shared_data / f"emissions/{each}.npz") for each in (name, "mixed"))
    clips = [*excerpts(whole, align_recording(clean).annotation, count, 90)]
    assert refusal_row("", clips, strangers.text.split())[1:] == [f"0 of {len(clips)}", f"{len(clips)} of {len(clips)}"]


def test_a_long_wrong_text_is_refused_before_the_search(shared_data, clean, monkeypatch):
    monkeypatch.delattr(search.Search, "run")
    with pytest.raises(MismatchError):
        align_recording(clean, load_emissions(shared_data / "emissions/mixed.npz").text)


@pytest.mark.parametrize("name", ["clean", "noisy"])
def test_a_text_for_only_a_little_of_the_audio_is_placed(shared_data, clean, name):
    words = align_recording(clean).annotation.words[900:940]
    timed = align_recording(shared_data / f"emissions/{name}.npz", " ".join(word.text for word in words)).annotation
    np.testing.assert_allclose([word.span for word in timed.words], [word.span for word in words], atol=0.5)


def test_a_weak_model_is_told_from_a_wrong_text(shared_data, radio):
    result = align_recording(radio, shared_data / "speech/radio/apollo11.txt")
    assert {word.status for word in result.annotation.words} <= {"aligned", "unspoken"}
    assert np.mean([bool(word.span) for word in result.annotation.words]) > 0.95
    assert "poor fit" in " ".join(result.notes)
    assert max(each.end or 0 for each in (*result.annotation.words, *result.annotation.untranscribed)) < 81
    with pytest.raises(MismatchError):
        align_recording(radio, shared_data / "speech/sonnets/sonnet001.txt")


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_model_s_worst_minute_is_kept_however_its_scores_are_rounded(shared_data, radio, seed):
    shaken = radio.log_probs + np.random.default_rng(seed).normal(0, 0.15, radio.log_probs.shape).astype(np.float32)
    shaken -= np.logaddexp.reduce(shaken, axis=1, keepdims=True)
    result = align_recording(replace(radio, log_probs=shaken), shared_data / "speech/radio/apollo11.txt")
    assert np.mean([bool(word.span) for word in result.annotation.words]) > 0.95


def test_a_recogniser_s_loop_is_unspoken(shared_data, radio):
    words = align_recording(radio, shared_data / "transcripts/apollo11.looping.json").annotation.words
    assert np.mean([bool(word.span) for word in words[:40]]) > 0.9
    assert sum(bool(word.span) for word in words[-400:]) < 20


def test_two_sonnets_are_found_in_the_whole_book(shared_data, model):
    paths = [shared_data / f"speech/sonnets/sonnet00{number}.mp3" for number in (1, 2)]
    first, second = (compute_emissions(path, model=LARGE_MODEL) for path in paths)
    joined = np.r_[first.log_probs, second.log_probs]
    both = replace(first, log_probs=joined, audio_seconds=None, spectrum=None, phone_scores=None)
    result = align_recording(both, shared_data / "transcripts/sonnets-book.txt")
    spoken = np.flatnonzero([bool(word.span) for word in result.annotation.words])
    count = sum(len(Transcript.from_text(path.with_suffix(".txt").read_text("utf-8"), both)) for path in paths)
    assert spoken[-1] - spoken[0] < count + 3
    assert len(spoken) >= count - 2
    assert result.annotation.fit > 0.9


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
@pytest.mark.parametrize("language", ["en", "de"])
def test_german_speech_is_sent_to_another_model(model, tmp_path, language):
    subprocess.run(["espeak-ng", "-v", "de", "-w", tmp_path / "de.wav", GERMAN], check=True)
    try:
        told = " ".join(align_recording(tmp_path / "de.wav", GERMAN, language=language).notes)
    except (MismatchError, ModelError) as error:
        told = str(error)
    assert "knows only English" in told
    assert "--model facebook/mms-1b-all --language de" in told
