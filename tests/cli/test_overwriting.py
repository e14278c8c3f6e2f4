"""No command replaces a file that a person has edited, or one that it has read."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from alignscope.annotation import Annotation, Word, read, write
from alignscope.annotation.review import Store, edits
from alignscope.speech import Catalogue, examples

WORDS = Annotation(30.0, tuple(Word(f"w{at}", float(at), at + 0.5) for at in range(24)))


@pytest.fixture(autouse=True)
def given(folder):
    write(WORDS, "in/a.json")
    Store(folder).review("speech", lambda: WORDS, audio=folder / "speech.flac", text=folder / "speech.txt")


@pytest.fixture
def own_text():
    """corpus/talk.npz, which needs no transcript."""
    Path("corpus").mkdir()
    np.savez("corpus/talk.npz", **{**np.load(examples.EMISSIONS), "text": examples.TRANSCRIPT.read_text()})


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("align speech.npz -o out.TextGrid", "out.TextGrid"),
        ("align speech.npz --save-emissions out.npz", "out.npz"),
        ("convert in/a.json -o out.eaf", "out.eaf"),
        ("convert speech.flac -o out.wav", "out.wav"),
        ("convert in -o out -f csv", "out/a.csv"),
        ("convert in -o in -f csv", "in/a.csv"),
        ("export . -o out", "out/speech.TextGrid"),
        ("export . -o . -f eaf", "speech.eaf"),
        ("evaluate in in --words in/errors.csv", "in/errors.csv"),
        ("evaluate in/a.json in/a.json --fit out.json", "out.json"),
    ],
)
def test_its_own_output_is_replaced_and_an_edited_one_only_on_request(alignscope, line, path):
    alignscope(line)
    alignscope(line)
    Path(path).write_bytes(edited := Path(path).read_bytes() + b"\n")
    assert "--overwrite" in alignscope(line, code=1).err
    assert Path(path).read_bytes() == edited
    alignscope(line, "--overwrite")
    assert Path(path).read_bytes() != edited


def test_a_lone_file_is_all_that_appears(alignscope, folder):
    before = set(folder.iterdir())
    alignscope("align speech.npz -o out.json")
    assert {path.name for path in set(folder.iterdir()) - before} - {".cache"} == {"out.json"}


def test_a_user_with_no_data_folder_can_run_a_command_twice(alignscope, monkeypatch):
    monkeypatch.setenv("ALIGNSCOPE_DATA", "speech.txt/data")
    alignscope("convert in/a.json -o a.srt")
    assert alignscope("convert in/a.json -o a.srt --unit word").err == ""


def test_align_does_not_replace_exported_corrections(alignscope):
    alignscope("export . -o out")
    assert "written by alignscope export" in alignscope("align speech.npz -o out/speech.TextGrid", code=1).err


@pytest.mark.parametrize(
    "line",
    [
        "align scores.npy speech.txt -o vocab.json",
        "align speech.npz --offsets offsets.json -o offsets.json",
        "align speech.flac --model model -o model/config.json",
        "align talk.flac -o talk.TextGrid",
        "align link.json -o . --format json",
    ],
)
def test_an_input_is_not_replaced_even_on_request(alignscope, folder, line):
    emissions = examples.speech()
    np.save("scores.npy", emissions.log_probs)
    Path("vocab.json").write_text(json.dumps({label: column for column, label in enumerate(emissions.vocabulary)}))
    Path("offsets.json").write_text('{"after_pause": 0, "between_words": 0, "before_pause": 0}')
    shutil.copytree("in", "model"), shutil.copy("in/a.json", "model/config.json")
    shutil.copy("speech.flac", "talk.flac"), write(WORDS, "talk.TextGrid")
    shutil.copy("speech.npz", "link.npz")
    Path("link.json").write_text('{"audio_filepath": "link.npz", "text": "This voice"}')
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert "never replaced" in alignscope(line, "--overwrite", code=1).err
    assert {path: path.read_bytes() for path in before} == before


def test_an_output_beside_the_recording_does_not_become_its_transcript(alignscope, own_text):
    for format in "json", "ctm", "srt", "textgrid":
        assert "1 aligned" in alignscope(f"align corpus -o corpus -f {format}").err
        assert "1 up to date" in alignscope(f"align corpus -o corpus -f {format}").err
    alignscope("align corpus/talk.npz -o corpus/talk.srt")  # the corpus run's file is known to a lone run
    assert "old" in read("corpus/talk.TextGrid").text  # which is unspoken, so no subtitle or CTM has it


def test_saved_text_comes_before_anyones_json_and_a_transcript_before_our_subtitles(alignscope, own_text):
    write(WORDS, "corpus/talk.json")
    assert "voice" in alignscope("align corpus/talk.npz").out
    write(Annotation(9.0, (Word(examples.TRANSCRIPT.read_text(), 0.0, 9.0),)), "corpus/talk.TextGrid")
    for _ in range(2):
        assert "The transcript is corpus/talk.TextGrid" in alignscope("align corpus/talk.npz -o corpus/talk.srt").err


def test_the_corrected_one_of_two_reviews_has_the_plain_name(alignscope, folder):
    write(WORDS, "speech.TextGrid")
    review = Store(folder).import_file(folder / "speech.TextGrid", audio=folder / "speech.flac")
    review.edit(edits.move_boundary, 0, "end", 0.75)
    alignscope("export . -o out")
    assert [(path.name, read(path).words[0].end) for path in Path("out").glob("*.TextGrid")] == [
        ("speech.TextGrid", 0.75)
    ]


def test_a_wav_made_for_praat_is_no_second_recording(alignscope):
    alignscope("convert speech.flac -o speech.wav")
    assert {name: each.audio.name for name, each in Catalogue(".").items()} == {"speech": "speech.flac"}
