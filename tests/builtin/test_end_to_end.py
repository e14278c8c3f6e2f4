import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from alignscope import annotation
from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate
from alignscope.annotation.review import Document, Window
from alignscope.errors import ModelError
from alignscope.speech import align_recording, compute_emissions, examples, load_emissions, save_emissions
from alignscope.speech.realign import Realigner

SPOKEN = examples.TRANSCRIPT.read_text("utf-8").replace(f" {examples.UNSPOKEN_WORD} ", " ")


@pytest.fixture(scope="module")
def result():
    return align_recording(examples.AUDIO, SPOKEN, model="builtin")


def spans(timed):
    return np.array([word.span for word in timed.words])


def phones(word):
    return " ".join(phone.text for phone in word.phones)


def assert_filled(words):
    for word in words:
        assert [phone.start for phone in word.phones] + [word.end] == [word.start] + [p.end for p in word.phones]


def test_words_get_their_phones_and_lie_where_the_large_model_puts_them(result):
    timed = result.annotation
    assert (timed.model, timed.untranscribed) == ("builtin", ())
    assert_filled(timed.words)
    said = {word.text: phones(word) for word in timed.words}
    assert (said["voice"], said["42"]) == ("V OY1 S", "F AO1 R T IY0 T UW1")
    assert np.abs(spans(timed) - spans(align_recording(examples.speech(), SPOKEN).annotation)).mean() < 0.03


def test_a_sentence_that_was_never_spoken_is_left_out(result):
    extra = "Purple elephants juggle seventeen frozen pancakes."
    words = align_recording(result.emissions, SPOKEN.replace("\n", f"\n{extra}\n", 1)).annotation.words
    assert " ".join(word.text for word in words if word.status == "unspoken") == extra
    assert all(bool(word.phones) == bool(word.span) for word in words)


def test_silence_before_the_speech_only_shifts_it(result, tmp_path):
    samples, rate = soundfile.read(examples.AUDIO)
    soundfile.write(tmp_path / "late.wav", np.pad(samples, (2 * rate, 0)), rate)
    late = align_recording(tmp_path / "late.wav", SPOKEN, model="builtin").annotation
    assert np.abs(spans(late) - 2 - spans(result.annotation)).max() < 0.03


def test_saved_emissions_give_the_same_phones(result, tmp_path):
    save_emissions(result.emissions, tmp_path / "saved.npz")
    assert align_recording(load_emissions(tmp_path / "saved.npz"), SPOKEN).annotation.words == result.annotation.words


def test_a_few_words_aligned_again_get_phones_within_their_limits(result):
    old = result.annotation.words[1:4]
    between = old[0].start + 0.004, old[-1].end - 0.004
    new = align_recording(result.emissions, "voice was made", between=between).annotation.words
    assert_filled(new)
    assert between[0] <= new[0].start and new[-1].end <= between[1]
    assert np.allclose([word.span for word in new], [word.span for word in old], atol=0.03)


def test_another_models_words_get_phones_from_these_scores(result):
    words = align_recording(replace(examples.speech(), phone_scores=result.emissions.phone_scores), SPOKEN).annotation
    assert np.abs(spans(words) - spans(result.annotation)).mean() < 0.005


def test_another_language_is_refused_even_when_the_scores_are_cached(result):
    with pytest.raises(ModelError, match="only English"):
        compute_emissions(examples.AUDIO, model="builtin", language="de")


def test_a_dictionary_that_cannot_be_used_is_reported(tmp_path):
    (tmp_path / "own.dict").write_text("voice V OY1 Z")
    notes = align_recording(examples.speech(), SPOKEN, dictionary=tmp_path / "own.dict").notes
    assert any("dictionary was not used" in note for note in notes)


def test_the_command_takes_a_dictionary_and_imports_no_torch(tmp_path):
    (tmp_path / "own.dict").write_text("voice\tV OY2 Z\n")
    (tmp_path / "text.txt").write_text(SPOKEN)
    script = "import sys; sys.modules['torch'] = None; from alignscope_explorer.cli import main; main()"
    options = ["--model", "builtin", "--dictionary", tmp_path / "own.dict", "-o", tmp_path / "out.json"]
    subprocess.run([sys.executable, "-c", script, "align", examples.AUDIO, tmp_path / "text.txt", *options], check=True)
    voice = json.loads((tmp_path / "out.json").read_text())["words"][1]
    assert [phone["text"] for phone in voice["phones"]] == ["V", "OY2", "Z"]


def test_boundaries_lie_near_those_that_people_marked(shared_data):
    evaluations = []
    for path in sorted(shared_data.glob("human/*-si1*.flac")):
        timed = align_recording(path, path.with_suffix(".txt"), model="builtin").annotation
        evaluations.append(evaluate(annotation.read(path.with_suffix(".TextGrid")), timed))
    pooled = Evaluation.pooled(evaluations)
    assert len(pooled.errors) > 0.98 * pooled.reference_words
    assert pooled.summary.mean < 0.018
    assert pooled.phones.summary.mean < 0.014


def test_each_speaker_of_a_call_gets_phones(shared_data):
    words = align_recording(
        shared_data / "call/call.flac", shared_data / "call/call.stm", model="builtin"
    ).annotation.words
    sounded = [word for word in words if word.phones]
    assert_filled(sounded)
    assert len({word.speaker for word in sounded}) == 2
    assert len(sounded) > 0.8 * len(words)


def test_a_review_window_aligned_again_has_phones_that_fill_its_words(result):
    document = Document.from_annotation(result.annotation)
    entries = document.entries[1:5]
    window = Window(entries, entries[0].word.start + 0.02, entries[-1].word.end)
    words = Realigner(result.emissions)(window).words
    assert_filled(words)
    assert words[0].start >= window.start
