import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from alignscope import speech
from alignscope.annotation import Annotation, Interval, Tier, Word, read, write
from alignscope.annotation.offsets import Offsets
from alignscope.errors import AlignscopeError, InputError
from alignscope.speech import align_recording, examples
from alignscope.speech.corpus import Settings, align_corpus


def states(outcomes):
    return {outcome.recording.name: outcome.state for outcome in outcomes}


def test_each_file_holds_what_the_one_call_gives_and_bad_files_do_not_stop_the_rest(make_corpus, tmp_path):
    corpus = make_corpus("ann/1.npz", "bad.wav", "bob/1.npz", "blank.npz")
    (corpus / "bad.wav").write_text("not audio")
    (corpus / "blank.txt").write_text("...")
    fractions = []
    outcomes = align_corpus(corpus, tmp_path / "out", progress=fractions.append)
    assert states(outcomes) == {"ann/1": "aligned", "bad": "failed", "blank": "failed", "bob/1": "aligned"}
    assert "only punctuation" in outcomes[2].notes[0]
    expected = align_recording(examples.EMISSIONS, examples.TRANSCRIPT).annotation.words
    assert [read(path).words for path in sorted((tmp_path / "out").glob("*/1.json"))] == [expected] * 2
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_a_rerun_does_only_what_is_missing_or_changed(make_corpus, tmp_path):
    corpus, out = make_corpus("same.npz", "text.npz", "scores.npz", "lost.npz"), tmp_path / "out"
    align_corpus(corpus, out)
    os.utime(corpus / "same.npz", (0, 0))
    (corpus / "text.txt").write_text(examples.TRANSCRIPT.read_text().replace("old ", ""))
    np.savez(corpus / "scores.npz", **{**np.load(examples.EMISSIONS), "model": "another"})
    (out / "lost.json").unlink()
    assert states(align_corpus(corpus, out)) == {
        "same": "kept",
        "text": "aligned",
        "scores": "aligned",
        "lost": "aligned",
    }
    assert "old" not in read(out / "text.json").text
    assert set(states(align_corpus(corpus, out, settings=Settings(verbatim=True))).values()) == {"aligned"}
    assert set(states(align_corpus(corpus, out)).values()) == {"aligned"}


def test_resuming_survives_a_move_and_a_cut_off_ledger(make_corpus, tmp_path):
    corpus = make_corpus("a.npz", "b.npz")
    align_corpus(corpus, corpus / "out")
    moved = shutil.move(corpus, tmp_path / "moved")
    with (moved / "out" / ".alignscope-progress.jsonl").open("a") as ledger:
        ledger.write('\n{"version": 1, "fi')
    (moved / "out" / "b.json").unlink()
    assert states(align_corpus(moved, moved / "out")) == {"a": "kept", "b": "aligned"}
    assert states(align_corpus(moved, moved / "out")) == {"a": "kept", "b": "kept"}


def test_work_that_is_not_ours_is_replaced_only_on_request_and_an_input_never(make_corpus):
    corpus = make_corpus("edited.npz", "input.npz", "theirs.npz")
    (corpus / "input.txt").unlink()
    theirs = Annotation(9.0, (Word("This voice", 0.0, 9.0),))
    for name in "input", "theirs":
        write(theirs, corpus / f"{name}.TextGrid")
    assert states(align_corpus(corpus, corpus, "textgrid")) == {
        "edited": "aligned",
        "input": "failed",
        "theirs": "failed",
    }

    write(theirs, corpus / "edited.TextGrid")
    assert states(align_corpus(corpus, corpus, "textgrid"))["edited"] == "kept"
    (corpus / "edited.txt").write_text("This voice was made")
    assert states(align_corpus(corpus, corpus, "textgrid"))["edited"] == "failed"
    assert [read(path).text for path in corpus.glob("*.TextGrid")] == ["This voice"] * 3

    forced = align_corpus(corpus, corpus, "textgrid", overwrite=True)
    assert states(forced) == {"edited": "aligned", "input": "failed", "theirs": "aligned"}
    assert read(corpus / "input.TextGrid") == theirs


def test_the_tiers_of_a_textgrid_transcript_survive_and_other_speakers_are_pointed_out(make_corpus, tmp_path):
    corpus = make_corpus("a.npz")
    (corpus / "a.txt").unlink()
    other = Tier("Bob", (Interval("mm", 1.0, 2.0),))
    write(
        Annotation(8.0, (Word(examples.TRANSCRIPT.read_text(), 0.0, 8.0),), tiers=(other,), word_tier="Ann"),
        corpus / "a.TextGrid",
    )
    (outcome,) = align_corpus(corpus, tmp_path / "out", "textgrid")
    result = read(outcome.path)
    assert ([tier.name for tier in result.tiers], result.tiers[1], result.words[1].text) == (
        ["Ann", "Bob"],
        other,
        "voice",
    )
    assert "Aligned the text of “Ann”, “Bob”" in outcome.notes[-1]


@pytest.mark.parametrize(
    ("format", "settings"),
    [("ctm", Settings()), ("srt", Settings(verbatim=True, language="de", offsets=Offsets(0.01, 0.0, -0.02)))],
)
def test_what_the_first_release_wrote_is_kept_also_beside_the_audio(tmp_path, format, settings):
    shutil.copytree(Path(__file__).parent / "first-release", tmp_path, dirs_exist_ok=True)
    assert states(align_corpus(tmp_path, tmp_path, format, settings)) == {"a": "kept"}
    assert states(align_corpus(tmp_path, tmp_path, format, Settings(romanize=True))) == {"a": "aligned"}


def test_two_runs_into_one_folder_at_once_do_not_accuse_each_other(make_corpus, tmp_path):
    corpus, out, other = make_corpus("a.npz", "b.npz"), tmp_path / "out", []

    def overtake(_):
        other.extend([] if other else align_corpus(corpus, out, settings=Settings(verbatim=True)))

    assert {outcome.state for outcome in align_corpus(corpus, out, progress=overtake) + other} == {"aligned"}
    assert states(align_corpus(corpus, out)) == {"a": "kept", "b": "kept"}


def test_an_unexpected_error_keeps_its_traceback(make_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(speech, "align", lambda *_: 1 / 0)
    (outcome,) = align_corpus(make_corpus("a.npz"), tmp_path / "out")
    log = tmp_path / "out" / "alignscope-errors.log"
    assert "in <lambda>" in outcome.traceback and outcome.traceback in log.read_text()
    assert outcome.notes == ("Unexpected ZeroDivisionError: division by zero", f"The traceback is in {log}.")


def test_an_empty_folder_is_a_message(tmp_path):
    with pytest.raises(InputError, match="no recordings"):
        align_corpus(tmp_path, tmp_path / "out")


def test_a_model_that_cannot_load_stops_the_job_at_once(make_corpus, tmp_path):
    (tmp_path / "model").mkdir()
    reported = []
    with pytest.raises(AlignscopeError, match="model"):
        settings = Settings(model=str(tmp_path / "model"))
        align_corpus(make_corpus("a.flac", "b.flac"), tmp_path / "out", settings=settings, report=reported.append)
    assert reported == []


def test_a_manifest_runs_on_one_load_of_the_real_model_and_a_stretch_keeps_the_clock_of_its_file(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    from alignscope.speech.acoustic.huggingface import HuggingFaceModel

    loads, load = [], HuggingFaceModel.__init__
    monkeypatch.setattr(HuggingFaceModel, "__init__", lambda self, *given: loads.append(given) or load(self, *given))
    expected = align_recording(examples.AUDIO, examples.TRANSCRIPT).annotation.words[:7]
    samples, rate = soundfile.read(examples.AUDIO)
    sentence = samples[: round((expected[-1].end + 0.1) * rate)]
    soundfile.write(tmp_path / "twice.wav", np.r_[sentence, sentence], rate)
    seconds, text = len(sentence) / rate, " ".join(word.text for word in expected)
    rows = (
        {"audio_filepath": "twice.wav", "offset": start, "duration": seconds, "text": text} for start in (0, seconds)
    )
    (tmp_path / "manifest.json").write_text("\n".join(map(json.dumps, rows)))

    outcomes = align_corpus(tmp_path / "manifest.json", tmp_path / "out", settings=Settings(model=speech.LARGE_MODEL))
    for start, outcome in zip((0, seconds), outcomes, strict=True):
        times = [word.start - start for word in read(outcome.path).words]
        assert times == pytest.approx([word.start for word in expected], abs=0.05)
    assert len(loads) <= 1  # none if an earlier test loaded it
