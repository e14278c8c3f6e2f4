import zipfile

import numpy as np
import pytest

from alignscope import annotation
from alignscope.errors import InputError
from alignscope.speech import align_recording, read_transcript, split_words
from alignscope.speech.text.script import read_script, script_of


def words(text):
    return [word.text for word in split_words(script_of(text).text)]


def subrip(*texts):
    return "".join(f"{at}\n00:00:{at:02},000 --> 00:00:{at + 1:02},000\n{text}\n\n" for at, text in enumerate(texts, 1))


@pytest.mark.parametrize(
    "text",
    [
        "<p>Read <em>the text</em> now</p>",
        '<div class="a rather long list of classes, well past forty characters">Read</div>the<br/>te<b>x</b>t now',
        "Read [the text](notes.md) now",
        'Read [the\ntext](https://example.org/a_(b) "a title")![a cat](cat.png) now[^1]',
        "# Read\n\n**the** _text_&nbsp;now <!-- not\nthis -->",
        "<!DOCTYPE html><html><head><title>No</title></head><script>a<b</script><x-y>Read</x-y> the text<p>now",
    ],
)
def test_markup_is_not_words(text):
    assert words(text) == ["Read", "the", "text", "now"]


@pytest.mark.parametrize(
    "text", ["a <VOCNOISE> b <B> <unk> <p laughs>", "2*3*4 snake_case_name R&copy", "[laughs] (quietly) so"]
)
def test_what_only_looks_like_markup_stays(text):
    assert script_of(text).text == text


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("the conven-\ntion, held", "the convention, held"),
        ("a self-\n  made man", "a self-made man"),
        ("A SELF-\r\nMADE CONVEN-\r\nTION", "A SELF-MADE CONVENTION"),
        ("some-\nthing green-\neyed", "something green-eyed"),
        ("twenty-\nfive mother-in-\nlaws", "twenty-five mother-in-laws"),
        ("the Anglo-\nSaxon niggard-\ning", "the Anglo-Saxon niggarding"),
        ("to-day and to-\nday", "to-day and to-day"),
        ("Versamm\u00ad\nlung, Gesell-\nschaft", "Versammlung, Gesellschaft"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("th-\nthe cat was go-\nI mean", "th- the cat was go- I mean"),
        ("well --\nnow -\nthen", "well now then"),
    ],
)
def test_a_word_broken_at_the_end_of_a_line_is_one(text, mended):
    assert words(text) == mended.split()


@pytest.mark.parametrize(
    "cues",
    [
        ["no no", "no no\nsaid she", "said she\nno no"],
        ["no no", "no no", "no no\nsaid she", "said she", "said she\nno no"],
        ["no", "no no", "no no said", "no no said she", "no no"],
    ],
)
def test_rolling_captions_give_each_word_once(cues):
    assert " ".join(words(subrip(*cues))) == "no no said she no no"


def test_a_line_that_is_really_said_twice_stays():
    assert " ".join(words(subrip("No!", "No!", "Why not?", "Why not?"))) == "No! No! Why not? Why not?"


def test_real_rolling_captions(shared_data):
    text = read_transcript(shared_data / "formats/subtitles/youtube_dl.vtt")
    assert " ".join(text.split()) == "yeah what this will happen is I'm telling"


def test_a_label_in_subtitles_lasts_only_if_all_turns_have_one():
    def speakers(*cues):
        return [each.speaker for each in script_of(subrip(*cues)).utterances]

    assert speakers("Hello.", "ANN: Come in.", "Thanks.") == [None, "ANN", None]
    assert speakers("[SPEAKER_00]: Hello", "there.", "[SPEAKER_01]: Yes.") == ["SPEAKER_00", "SPEAKER_00", "SPEAKER_01"]


def archive(path, **members):
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def test_documents_are_read_as_they_show(tmp_path):
    word = """<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>
    <w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Q:</w:t><w:tab/><w:t>Rea</w:t></w:r><w:r><w:t>dy?</w:t></w:r></w:p>
    <w:p><w:r><w:t xml:space="preserve">A: </w:t></w:r><w:del><w:r><w:delText>No</w:delText></w:r></w:del>
    <w:ins><w:r><w:t>Yes &amp; no.</w:t></w:r></w:ins></w:p></w:body></w:document>"""
    open_text = """<o:document-content xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
    xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><o:text><t:p>Q:<t:tab/><t:span>Rea</t:span>dy?</t:p>
    <t:p>A:<t:s/>Yes<o:annotation><t:p>Sure?</t:p></o:annotation> &amp; no.</t:p></o:text></o:document-content>"""
    (tmp_path / "a.md").write_text("---\ntitle: A talk\n---\n**Q:** [Ready?][x]\n\n> __A__: Yes & `no`.\n\n[x]: a.html")
    (tmp_path / "a.html").write_text("<table><tr><td>Q:</td>\n<td>Ready?<tr><td>A:<td>Yes\n&amp; no.</table>")
    archive(tmp_path / "a.docx", **{"word/document.xml": word})
    archive(tmp_path / "a.odt", **{"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": open_text})
    cells = "".join(
        f"<w:tr><w:tc><w:p><w:t>{who}</w:t></w:p></w:tc><w:tc><w:p><w:t>{text}</w:t></w:p></w:tc></w:tr>"
        for who, text in [("Q", "Ready?"), ("A", "Yes &amp; no.")]
    )
    table = f"{word.partition('<w:p>')[0]}<w:tbl>{cells}</w:tbl></w:body></w:document>"
    archive(tmp_path / "table.docx", **{"word/document.xml": table})
    for path in tmp_path.iterdir():
        said = [(each.speaker, each.text) for each in read_script(path).utterances]
        assert said == [("Q", "Ready?"), ("A", "Yes & no.")], path


@pytest.mark.parametrize(
    ("suffix", "content", "title"),
    [
        (".cha", b"@UTF8\n@Begin\n*CHI:\thello .", "CHAT"),
        (".rtf", rb"{\rtf1\ansi hello}", "Rich Text"),
        (".pdf", b"%PDF-1.4 hello", "PDF"),
        (".doc", b"\xd0\xcf\x11\xe0 hello", "Word"),
        (".trs", b'<?xml version="1.0"?><Trans>hello</Trans>', "Transcriber|XML"),
        (".docx", b"PK\x03\x04 cut off", "damaged"),
    ],
)
def test_other_formats_are_refused_by_name_whatever_the_file_is_called(tmp_path, suffix, content, title):
    for path in (tmp_path / f"a{suffix}", tmp_path / "a.txt"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=title):
            read_script(path)


@pytest.mark.parametrize("format", ["srt", "vtt", "ass", "textgrid", "eaf", "json", "csv"])
def test_an_annotation_saved_as_txt_is_read_as_what_it_is(tmp_path, format):
    timed = annotation.Annotation(3.0, (annotation.Word("one", 1.0, 1.5), annotation.Word("two", 1.5, 2.0)))
    (tmp_path / "a.txt").write_text(annotation.dumps(timed, format), "utf-8")
    assert [(each.text, each.start, each.end) for each in read_script(tmp_path / "a.txt").utterances] == [
        ("one two", 1.0, 2.0)
    ]


def test_labels_stamps_and_markup_move_no_word(say):
    emissions = say("one for you ___a fine convention")
    typed = "[00:00:00] SPEAKER 1: One for <em>you</em>\n**A:** [A fine](x.md) conven-\ntion"
    found, clean = (align_recording(emissions, text).annotation for text in (typed, "One for you\nA fine convention"))
    assert [(word.text, word.span) for word in found.words] == [(word.text, word.span) for word in clean.words]
    assert [word.speaker for word in found.words] == ["SPEAKER 1"] * 3 + ["A"] * 3


def test_subtitles_are_retimed_in_place(say):
    cues = [
        "{\\an8}ANN: <i>One for\nyou,</i>",
        "- And one\n- <b>for me.</b>",
        "♪ ♪",
        "Thanks for watching!",
        "(sighs) That is all.",
    ]
    result = align_recording(say("one for you __and one for me _____that is all"), subrip(*cues))
    written = annotation.dumps(result.annotation, "srt")
    assert [block.split("\n", 2)[2] for block in written.strip().split("\n\n")] == cues
    said = [word for word in result.annotation.words if word.span]
    first, second, *_, last = annotation.loads(written.encode(), "a.srt").words
    assert (*first.span, *second.span, *last.span) == pytest.approx(
        (said[0].start, said[2].end, said[3].start, said[6].end, said[7].start, said[9].end), abs=0.011
    )
    assert "Never said: cue 4 (“Thanks for watching!”)" in result.notes[-1]


def test_any_text_is_read_or_refused_and_its_utterances_hold_all_its_words():
    rng = np.random.default_rng(0)
    pieces = [
        *"\n\n\n\t  :[]()<>*_-&#{}\\",
        "Q:",
        "Ann",
        "go",
        "0:08",
        "00:00:09",
        "-->",
        "<i>",
        "</i>",
        "ก",
        "1",
        ">>",
    ]
    for _ in range(300):
        first, second = ("".join(rng.choice(pieces, 12)) for _ in range(2))
        for text in (first + second, subrip(first, second)):
            try:
                script = script_of(text)
            except InputError:
                continue
            own = [[word.text for word in split_words(each.text)] for each in script.utterances]
            assert all(own)
            assert [word for each in own for word in each] == [word.text for word in split_words(script.text)]
