"""CSV and CTM."""

import csv
import io
from dataclasses import replace

import pytest

from alignscope.annotation import Annotation, Word, dumps, loads, write
from alignscope.errors import InputError


@pytest.mark.parametrize("text", ["=1+1", "+1", "-a", "@SUM(A1)", "\t=1", "'=1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    content = dumps(Annotation(1.0, (Word(text, 0.0, 1.0, note=text),), word_tier="=tier"), "csv")
    (row,) = csv.DictReader(io.StringIO(content))
    assert (row["tier"], row["text"], row["note"]) == ("'=tier", f"'{text}", f"'{text}")
    assert loads(content.encode(), "a.csv").words[0].text == text


@pytest.mark.parametrize(
    "content",
    [
        "text,start,end\nNA,0.5,1.25\ntwo,61.5,62\n",
        "My words\n\nText ; Start ; End\nNA;0,5;1,25\n;;\ntwo;61,5;62\n\n",
        "sep=;\nword;onset;offset\n;-;-\nNA;0.5;1.25\ntwo;61.5;62\n",
        "End (ms)\tStart (ms)\tLabel\n62000\t61500\ttwo\n1250\t500\tNA\n",
        'Begin,End,Label,Type,Speaker\n0.5,1.25,NA,words,a\n0.5,1,N,phones,a\n"61.5","62",two,words,a\n',
        'tier,text,start,end\n,,ms,ms\nwords,NA,５００,"1,250.0"\nWords.,two,61 500,62000\nTotal,,62000,63250\n',
        "text,start,duration,\nNA,00:00:00.500,0.75,\ntwo,01:01.5,.5,\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_words(content):
    words = loads(content.encode(), "a.csv").words
    assert [(word.text, word.span) for word in words] == [("NA", (0.5, 1.25)), ("two", (61.5, 62.0))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,start,end\na,0,5,1,25\n", "Line 2 has more cells"),
        ("text,start,end\na,0,1\nb,1,\n", "Line 3 has only one"),
        ("text,start,end\na,soon,1\n", "“soon” is not a plain number"),
        ("text;start_ms;end_ms\na;1.250;2000\n", "thousands separator"),
        ('text,start,end\n"a,0,1\nb,1,2\n', "Line 3"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_line(content, message):
    with pytest.raises(InputError, match=message):
        loads(content.encode(), "a.csv")


def test_a_last_word_that_is_total_is_a_word():
    assert loads(b"text,start,end\nin,0,1\nall,1,2\ntotal,2,3\n", "a.csv").text == "in all total"


def test_ctm_has_a_line_for_each_spoken_word(rich):
    assert dumps(rich, "ctm").splitlines() == [
        "talk 1 0.100 0.300 Hi, 0.980",
        'talk 1 0.400 0.500 "Zoë"',
        "talk 1 1.500 0.500 =1+1 0.250",
        "talk 1 2.125 0.375 <b>",
    ]


def test_ctm_names_a_recording_by_its_file_if_nothing_else_does(tmp_path):
    write(Annotation(1.0, (Word("New York", 0.0, 1.0),)), path := tmp_path / "my talk.ctm")
    assert path.read_text() == "my_talk 1 0.000 1.000 New_York\n"


def test_recordings_and_channels_of_one_ctm_are_kept_apart():
    lines = ["a A 0.000 1.000 one", "a B 0.500 1.000 two", "b 1 0.000 1.000 three"]
    data = "\n".join([";; a comment", *lines[:2], "", lines[2] + " NA lex NA"]).encode()
    assert [loads(data, "a.ctm", tier).text for tier in (None, "a B", "b")] == ["one", "two", "three"]
    assert dumps(loads(data, "a.ctm", "a B"), "ctm").splitlines() == lines


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("column", range(12))
def test_our_table_sorted_by_any_column_is_the_same_annotation(rich, column, reverse):
    content = dumps(replace(rich, words=(*rich.words, Word("bye", status="unspoken", line=1))), "csv")
    heading, *rows = csv.reader(io.StringIO(content))
    csv.writer(buffer := io.StringIO()).writerows([heading, *sorted(rows, key=lambda r: r[column], reverse=reverse)])
    assert loads(buffer.getvalue().encode(), "a.csv") == loads(content.encode(), "a.csv")


def test_the_montreal_forced_aligners_table_has_a_tier_for_each_speaker():
    rows = ["0,1,hi,words,Ann", "0,.5,HH,phones,Ann", ".5,1,AY1,phones,Ann", ".5,2,oh,words,Bob", ".5,2,OW1,phones,Bob"]
    annotation = loads("\n".join(["Begin,End,Label,Type,Speaker", *rows]).encode(), "a.csv")
    assert [(word.speaker, word.text, len(word.phones)) for word in annotation.words] == [
        ("Ann", "hi", 2),
        ("Bob", "oh", 1),
    ]
    assert dumps(annotation, "textgrid").count(" - words") == 2


def test_of_alternatives_in_a_ctm_the_first_is_read():
    labels = "0 1 a|* * <ALT_BEGIN>|1 1 b|* * <ALT>|1 1 c|* * <ALT_END>"
    labels += "|* * <ALT_BEGIN>|* * @|* * <ALT>|2 1 d|* * <ALT_END>|3 1 e"
    assert loads("\n".join(f"talk A {line}" for line in labels.split("|")).encode(), "a.ctm").text == "a b e"
