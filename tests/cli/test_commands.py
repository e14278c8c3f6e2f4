import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from alignscope.annotation import FORMATS, Annotation, Word, read, write
from alignscope.annotation.review import Store, edits
from alignscope.annotation.transforms import shifted
from alignscope.speech import align_recording, examples


@pytest.fixture(scope="module")
def expected():
    return align_recording(examples.EMISSIONS, examples.TRANSCRIPT).annotation


def test_align_writes_each_word_as_written_and_says_what_was_not_spoken(alignscope):
    said = alignscope("align speech.npz speech.txt -o out.json").err
    words = json.loads(Path("out.json").read_text())["words"]
    assert [word["text"] for word in words] == Path("speech.txt").read_text().split()
    assert [(word["text"], word["start"]) for word in words if word["status"] == "unspoken"] == [("old", None)]
    assert "Not spoken: 1 of" in said


def test_align_runs_the_real_model_on_audio_and_saves_its_emissions(alignscope, expected):
    alignscope("align speech.flac -o out.TextGrid --save-emissions saved.npz")
    alignscope("align saved.npz speech.txt -o again.TextGrid")
    assert read("out.TextGrid") == read("again.TextGrid")
    pairs = zip(read("out.TextGrid").words, expected.words, strict=True)
    assert np.mean([abs(ours.start - theirs.start) for ours, theirs in pairs if ours.span and theirs.span]) < 0.04


@pytest.mark.parametrize("entry", FORMATS.values(), ids=FORMATS)
def test_the_extension_sets_the_format_and_standard_output_gets_the_same(alignscope, entry):
    alignscope(f"align speech.npz -o out{entry.suffix}")
    Path(f"printed{entry.suffix}").write_bytes(alignscope(f"align speech.npz --format {entry.name}").out.encode())
    assert read(f"out{entry.suffix}").words == read(f"printed{entry.suffix}").words
    assert read(f"out{entry.suffix}").text.startswith("This voice was made")


def test_bare_logits_align_with_a_vocabulary_and_a_frame_length(alignscope, expected):
    emissions = examples.speech()
    np.save("scores.npy", emissions.log_probs[None] + 7)
    Path("labels.json").write_text(json.dumps({label: column for column, label in enumerate(emissions.vocabulary)}))
    said = alignscope("align scores.npy speech.txt --vocab labels.json --frame-seconds 0.04 -o out.json").err
    assert "logits" in said
    assert read("out.json").words[3].raw_start == pytest.approx(2 * expected.words[3].raw_start)


def test_text_can_be_typed_and_trusted(alignscope):
    alignscope("align speech.npz --verbatim -o out.json --text", Path("speech.txt").read_text())
    assert all(word.span for word in read("out.json").words)


def test_a_corpus_with_a_bad_file_goes_on_exits_with_1_and_resumes(alignscope):
    Path("corpus").mkdir()
    shutil.copy("speech.npz", "corpus/good.npz")
    shutil.copy("speech.flac", "corpus/[bad].flac")
    said = alignscope("align corpus -o out --format TextGrid", code=1).err
    assert "[bad]: There is no transcript" in said and "1 aligned, 0 up to date, 1 failed" in said
    assert read("out/good.TextGrid").words[0].text == "This"
    Path("corpus/[bad].flac").unlink()
    assert "0 aligned, 1 up to date, 0 failed" in alignscope("align corpus -o out --format textgrid").err


def test_convert_keeps_every_tier_or_says_what_is_left_out(alignscope, shared_data):
    source = shared_data / "formats" / "textgrid" / "mary.TextGrid"
    assert alignscope("convert -o a.json", source).err == alignscope("convert a.json -o a.TextGrid").err == ""
    assert read("a.TextGrid") == read(source)
    assert "tier “word”, tier “pitch”" in alignscope("convert a.json --tier phone -o a.ctm").err


def test_a_folder_converts_without_one_file_replacing_another(alignscope, expected):
    for name in "a.json", "a.eaf", "deep/b.csv":
        write(expected, f"in/{name}")
    Path("in/bad.json").write_text("{")
    assert "Converted 3 of 4" in alignscope("convert in -o out -f vtt", code=1).err
    assert sorted(map(str, Path("out").rglob("*.vtt"))) == ["out/a.eaf.vtt", "out/a.json.vtt", "out/deep/b.vtt"]
    Path("out/deep/b.vtt").write_text("WEBVTT")
    assert "Converted 2 of 4" in alignscope("convert in -o out -f vtt", code=1).err


def test_evaluate_prints_every_statistic_and_writes_a_plot_and_a_list(alignscope):
    write(Annotation(9.0, (Word("[a]", 1.0, 2.0), Word("b", 3.0, 4.0))), "ref.TextGrid")
    write(Annotation(9.0, (Word("[A]", 1.02, 2.0), Word("b", 3.0, 3.94))), "hyp.json")
    table = " ".join(alignscope("evaluate ref.TextGrid hyp.json --plot p.png --words w.csv").out.split())
    for row in (
        "mean error 20.0 ms",
        "median error 10.0 ms",
        "percentile 54.0 ms",
        "late) -10.0 ms",
        "25 ms 75.0%",
        "[A]",
    ):
        assert row in table
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert [row["end_error_ms"] for row in csv.DictReader(Path("w.csv").read_text().splitlines())] == ["0.0", "-60.0"]
    result = json.loads(alignscope("evaluate ref.TextGrid hyp.json --json").out)
    assert (result["mean_ms"], result["within_100_ms"], result["starts"]["bias_ms"]) == (20, 1, 10)


def test_evaluate_says_when_its_figures_rest_on_few_of_the_words(alignscope):
    write(Annotation(9.0, tuple(Word(text, at, at + 1.0) for at, text in enumerate("abc"))), "ref.json")
    write(Annotation(9.0, (Word("a", 0.0, 1.0), Word("b c", 1.0, 3.0))), "hyp.json")
    assert "Only 1 of the reference's 3 words" in alignscope("evaluate ref.json hyp.json").err


def test_offsets_fitted_by_evaluate_bring_align_to_the_references(alignscope, expected):
    Path("corpus").mkdir()
    for name in "abcd":
        shutil.copy("speech.npz", f"corpus/{name}.npz")
        write(shifted(expected, 0.012, expected.duration), f"references/{name}.TextGrid")
    alignscope("align corpus -o out")
    assert "+12 ms between words" in alignscope("evaluate references out --fit offsets.json").err
    assert "4 aligned" in alignscope("align corpus -o out --offsets offsets.json").err
    assert json.loads(alignscope("evaluate references out --json").out)["median_ms"] < 0.1


def test_export_writes_the_reviewed_words_and_a_report(alignscope, expected, folder):
    review = Store(folder).review(
        "speech", lambda: expected, audio=folder / "speech.flac", text=folder / "speech.txt", author="ann"
    )
    review.edit(edits.move_boundary, review.document.entries[0].id, "end", moved := expected.words[0].end - 0.015)
    assert "moved by ann" in alignscope("export . -o reviewed").out
    word = read("reviewed/speech.TextGrid").words[0]
    assert (word.end, word.status) == (moved, "manual")
    write(expected, "aligned/speech.json")
    assert "+15 ms" in alignscope("evaluate reviewed aligned").out
    alignscope("convert reviewed -o converted")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("align missing.wav speech.txt", "no folder or file missing.wav"),
        ("align speech.flac missing.txt", "Cannot read missing.txt"),
        ("align speech.txt speech.flac", "Give the recording first"),
        ("align speech.flac speech.flac", "not a text file"),
        ("align speech.flac speech.txt -o speech.txt", "never replaced"),
        ("align speech.flac a.json -o ./a.json", "never replaced"),
        ("align speech.npz --save-emissions speech.npz", "never replaced"),
        ("align speech.flac -o out.docx", "no annotation format"),
        ("align speech.flac -o speech.txt/out.json", "is a file, not a folder"),
        ("align speech.flac -o out.srt --format ctm", "says otherwise"),
        ("align speech.flac --channel 3", "channel"),
        ("align speech.flac --language klingon", "klingon"),
        ("align speech.flac --offsets a.json", "does not hold offsets"),
        ("align speech.flac --vocabulary a.json", "does not go with audio"),
        ("align . -o out.json", "give -o a folder"),
        ("align .", "Name a folder"),
        ("align . -o out --format docx", "no format"),
        ("align . -o out --scheduler nonsense://", "not the address of a scheduler"),
        ("align a.json -o out", "audio_filepath"),
        ("convert a.json -o a.json", "never replaced"),
        ("convert speech.flac -o b.json", "no annotation format"),
        ("convert a.json -o b.ctm --tier phones", "no tier “phones”"),
        ("evaluate a.json missing", "no folder or file"),
        ("evaluate a.json a.json --fit a.json", "never replaced"),
        ("evaluate a.json a.json --plot p.bmp", ".png"),
        ("export . -o out", "no reviews"),
        ("serve missing", "missing"),
    ],
)
def test_a_mistake_gets_a_plain_message_and_changes_no_file(alignscope, expected, folder, line, message):
    write(replace(expected, audio=None), "a.json")
    before = {path: path.read_bytes() for path in folder.glob("*") if path.is_file()}
    assert message in alignscope(line, code=1).err
    assert {path: path.read_bytes() for path in folder.glob("*") if path.is_file()} == before


def test_phones_reach_every_format_and_evaluate_measures_them(alignscope):
    Path("speech.txt").write_text(Path("speech.txt").read_text().replace("voice", "voyce"))
    said = alignscope("align speech.flac -o truth.json").err
    assert "guessed: voyce" in said and "Model: builtin." in said
    phones = [phone for word in read("truth.json").words for phone in word.phones]
    for name in "a.TextGrid", "a.eaf", "a.csv", "a.ctm --unit phone":
        alignscope(f"align speech.flac -o {name}")
        scores = json.loads(alignscope(f"evaluate truth.json {name.split()[0]} --json").out)
        scores = scores if "ctm" in name else scores["phones"]
        assert scores.get("matched_phones", scores.get("matched_words")) == len(phones) > 50 and scores["mean_ms"] < 1
