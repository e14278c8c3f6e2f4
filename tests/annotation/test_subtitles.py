import pytest
import webvtt

from alignscope.annotation import Annotation, Word, dumps, loads, read
from alignscope.annotation.transforms import in_units

MARKUP = ["<b>", "AT&T", "&amp;", "{\\an8}", "C:\\new\\home", "-->", "00:00:01,000", "00:00:02,000", "2014"]


def spoken(texts, step=0.25):
    return Annotation(99.0, tuple(Word(text, at * step, (at + 1) * step) for at, text in enumerate(texts)))


def cues(annotation, format="srt"):
    return [
        (word.text, word.start, word.end) for word in loads(dumps(annotation, format).encode(), f"a.{format}").words
    ]


def test_a_transcript_line_is_a_cue_without_its_unspoken_words(rich):
    assert cues(rich) == [('Hi, "Zoë"', 0.1, 0.9), ("=1+1 <b>", 1.5, 2.5)]
    assert [text for text, _, _ in cues(in_units(rich, "word"))] == ["Hi,", '"Zoë"', "=1+1", "<b>"]
    assert cues(in_units(rich, "token")) == [("H", 0.1, 0.25), ("I", 0.25, 0.4)]


def test_a_long_line_is_cut_at_punctuation_into_readable_cues():
    sentence = "the quick brown fox jumps over the lazy dog again and again."
    assert [text for text, _, _ in cues(spoken(sentence.split() * 4))] == [sentence] * 4
    assert all(end - start <= 7 for _, start, end in cues(spoken(["a"] * 40, step=1.0)))


def test_no_cue_stays_up_through_a_long_pause():
    assert cues(Annotation(9.0, (Word("a", 0.0, 1.0), Word("b", 3.0, 4.0)))) == [("a", 0.0, 1.0), ("b", 3.0, 4.0)]


def test_webvtt_keeps_each_spoken_word_with_its_times_and_status(rich):
    back = loads(dumps(rich, "vtt").encode(), "a.vtt")
    assert [(w.text, w.span, w.status, w.line) for w in back.words] == [
        (w.text, w.span, w.status, w.line) for w in rich.words if w.span
    ]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_words_that_look_like_markup_stay_text(format):
    content = dumps(spoken(MARKUP), format)
    assert "<b>" not in content and "{\\" not in content and content.count("-->") == 1
    assert loads(content.encode(), f"a.{format}").text == " ".join(MARKUP)


def test_words_that_look_like_overrides_stay_text_in_substation():
    assert loads(dumps(spoken(MARKUP), "ass").encode(), "a.ass").text == " ".join(MARKUP)


def test_another_library_reads_the_same_text_from_our_webvtt():
    (caption,) = webvtt.from_string(dumps(spoken(MARKUP), "vtt"))
    assert (caption.start, caption.end, caption.text) == (
        "00:00:00.000",
        "00:00:02.250",
        " ".join(MARKUP),
    )


def test_another_library_finds_the_same_words_in_the_real_webvtt_files(shared_data):
    for path in (shared_data / "formats" / "subtitles").glob("*.vtt"):
        if path.name != "youtube_dl.vtt":  # it runs two cues together, which that library misreads
            assert read(path).text.split() == " ".join(cue.text for cue in webvtt.read(str(path))).split(), path


def test_notes_identifiers_and_markup_are_not_read_as_words():
    content = (
        "WEBVTT\n\nNOTE from 00:01.000 to 00:02.000\n\nintro\n00:01.000 --> 00:04.000 align:start\n"
        "<v Ann>Like <00:02.000><i>a</i> <00:03.5>pie\n\nempty\n00:04.000 --> 00:05.000\n\n"
        "last\n01:00:05.000 --> 01:00:06.000\nin\n2014"
    )
    assert [(word.text, word.span) for word in loads(content.encode(), "a.vtt").words] == [
        ("Like", (1.0, 2.0)),
        ("a", (2.0, 3.5)),
        ("pie", (3.5, 4.0)),
        ("in\n2014", (3605.0, 3606.0)),
    ]


def test_subrip_as_people_type_it():
    content = (
        "1\n0:00:01.5-->0:00:02,000\n<i>a</i> <VOCNOISE>\n2\n00:00:02,000 --> 00:00:03,000\n{\\an8}42\n\n\n"
        "3\n00:00:03,000 --> 00:00:04,000\n7\n\n00:00:04,000 --> 00:00:05,000\n\nlate\n"
    )
    assert [(word.text, word.start) for word in loads(content.encode(), "a.srt").words] == [
        ("a <VOCNOISE>", 1.5),
        ("42", 2.0),
        ("7", 3.0),
        ("late", 4.0),
    ]
