import subprocess
from dataclasses import replace

import pytest

from alignscope.annotation import Annotation, Interval, Tier, Word, dumps, loads, read, write
from alignscope.errors import InputError
from alignscope.files import read_text

SHORT = '''File type = "ooTextFile"
Object class = "TextGrid"

-0.5 3 <exists> 4
"IntervalTier" "notes" -0.5 3 4 ! a comment with 1 number and "a string"
-0.5 -0 " padded ""quote"" "
-0 1e-05 ""
1e-05 2 ""
2 3 "two
lines"
"IntervalTier" "word" 0 2.5 3
0 1 "one"
1 2 ""
2 2.5 ""
"TextTier" "notes" -0.5 3 1
0.25 "a ""point"""
"IntervalTier" "tokens" -0.5 3 1
-0.5 3 "not ours"
'''


def test_praat_opens_what_we_write_and_finds_unspoken_words_as_points(rich, praat, tmp_path):
    write(rich, path := tmp_path / "a.TextGrid")
    rows = praat(path)
    tiers = ["words", "speaker", "pitch", "tokens", "status", "notes", "unspoken", "untranscribed"]
    assert [row[1] for row in rows if row[0] == "tier"] == tiers
    assert rows[:5] == [
        ("grid", "0", "4"),
        ("tier", "words"),
        ("interval", "0", "0.1", ""),
        ("interval", "0.1", "0.4", "Hi,"),
        ("interval", "0.4", "0.9", '"Zoë"'),
    ]
    assert [row[2] for row in rows if row[0] == "point"] == ['1"20', "dear", "old"]
    assert all(float(row[1]) < float(row[2]) for row in rows if row[0] == "interval")


@pytest.mark.parametrize("route", ["TextGrid", "json"])
def test_praat_sees_no_difference_after_a_round_trip(praat, tmp_path, route):
    (original := tmp_path / "short.TextGrid").write_text(SHORT, "utf-16")
    write(read(original), between := tmp_path / f"between.{route}")
    write(read(between), copy := tmp_path / "copy.TextGrid")
    assert praat(copy) == praat(original)
    assert read(copy) == read(original)


def test_praat_sees_no_difference_in_any_real_file(shared_data, praat, tmp_path):
    def labelled(rows):  # some of them leave gaps between intervals, which we fill
        return [row for row in rows if row[0] != "interval" or row[3]]

    for path in (shared_data / "formats" / "textgrid").iterdir():
        write(read(path), copy := tmp_path / path.name)
        assert labelled(praat(copy)) == labelled(praat(path)), path


def test_a_binary_file_saved_by_praat_opens(rich, praat, tmp_path):
    write(rich, path := tmp_path / "a.TextGrid")
    praat(path, save_binary=tmp_path / "binary.TextGrid")
    assert read(tmp_path / "binary.TextGrid") == read(path)


def test_a_chronological_file_saved_by_praat_opens_unless_it_is_cut_off(rich, praat, tmp_path):
    write(rich, path := tmp_path / "a.TextGrid")
    script = 'Read from file: "a.TextGrid"\nSave as chronological text file: "b.TextGrid"\n'
    (tmp_path / "save.praat").write_text(script)
    subprocess.run(["praat", "--run", "--no-pref-files", f"--pref-dir={tmp_path}", tmp_path / "save.praat"], check=True)
    assert read(tmp_path / "b.TextGrid") == read(path)
    content = read_text(tmp_path / "b.TextGrid")
    with pytest.raises(InputError, match="cut off"):
        loads(content[: content.rindex("\n! words")].encode(), "b.TextGrid")


def test_overlapping_and_instant_words_are_kept_on_tiers_that_praat_can_use(praat, tmp_path):
    words = Word("a", 0.0, 1.01), Word("b", 1.0, 2.0), Word("over", 1.5, 2.5), Word("x", 3.0, 3.0), Word("y", 3.0, 3.0)
    write(Annotation(4.0, words), path := tmp_path / "a.TextGrid")
    assert [row[1:] for row in praat(path) if row[0] != "grid" and row[-1]] == [
        *[("words",), ("0", "1", "a"), ("1", "2", "b")],
        *[("words (2)",), ("1.5", "2.5", "over")],
        *[("instants",), ("3", "x\ty")],
    ]
    assert [word.text for word in read(path).words] == ["a", "b", "x", "y"]


def test_a_foreign_tier_with_the_name_of_one_of_ours_stays_foreign(rich):
    tiers = tuple(Tier(name, (Interval("theirs", 0.1, 0.4),)) for name in ("tokens", "status"))
    back = loads(dumps(replace(rich, tiers=tiers), "textgrid").encode(), "a.TextGrid")
    assert (back.tiers, back.words[0].tokens, back.words[3].status) == (tiers, rich.words[0].tokens, "manual")


def test_a_tier_is_chosen_by_name_or_number():
    data = SHORT.encode()
    assert loads(data, "a.TextGrid").text == "one"
    assert loads(data, "a.TextGrid", "TOKENS").text == loads(data, "a.TextGrid", "4").text == "not ours"
    for choice, message in ("phones", "The tiers are: 1 “notes”"), ("notes", "by its number"), ("3", "holds points"):
        with pytest.raises(InputError, match=message):
            loads(data, "a.TextGrid", choice)


def test_a_file_that_is_cut_off_or_miscounted_is_refused():
    with pytest.raises(InputError, match="cut off"):
        loads(SHORT[: SHORT.index("1 2 ")].encode(), "a.TextGrid")
    with pytest.raises(InputError, match="Line 17"):
        loads(SHORT.replace("<exists> 4", "<exists> 3").encode(), "a.TextGrid")
