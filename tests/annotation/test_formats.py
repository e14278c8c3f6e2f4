"""What holds for several formats at once."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from alignscope.annotation import FORMATS, Annotation, Interval, Word, dumps, from_dict, loads, read, to_dict, write
from alignscope.errors import InputError

FIXTURES = Path(__file__).parent / "fixtures"
FULL = [name for name, entry in FORMATS.items() if entry.keeps_tiers]
AWKWARD = ["=1+1", "<b>", '"', '""a', "a\nb", "'=x", "-", "a,b;c", "&amp;", "R&D", "{\\an8}", "C:\\new"]
AWKWARD += ["-->", "2014", "é", "item [1]:", "!x", '"IntervalTier"', "😀"]


def again(annotation, format):
    return loads(dumps(annotation, format).encode(), f"x.{format}")


def timing(annotation):
    return [(word.text, word.start, word.end, word.status) for word in annotation.words]


def test_json_holds_everything(rich):
    assert again(rich, "json") == rich == from_dict(json.loads(json.dumps(to_dict(rich))))


def test_a_version_1_file_still_opens(rich):
    assert read(FIXTURES / "version-1.json") == rich


def test_a_later_version_is_refused_by_name(rich):
    with pytest.raises(InputError, match="version 2"):
        from_dict({**to_dict(rich), "version": 2})


@pytest.mark.parametrize("format", FULL)
def test_status_notes_untranscribed_speech_and_other_tiers_survive(rich, format):
    back = again(rich, format)
    assert timing(back) == timing(rich)
    assert [(word.flagged, word.note) for word in back.words] == [(word.flagged, word.note) for word in rich.words]
    assert (back.untranscribed, back.tiers) == (rich.untranscribed, rich.tiers)


@pytest.mark.parametrize("format", ["json", "textgrid", "eaf"])
def test_tokens_and_duration_survive(rich, format):
    back = again(replace(rich, duration=9.25), format)
    assert [word.tokens for word in back.words] == [word.tokens for word in rich.words]
    assert back.duration == 9.25


@pytest.mark.parametrize("format", FULL)
def test_random_words_with_awkward_labels_come_back_as_they_were(format):
    chance = random.Random(1)
    for _ in range(150):
        words, now = [], 0
        for _ in range(chance.randint(1, 6)):
            if chance.random() < 0.3:
                words += [Word(chance.choice(AWKWARD), status="unspoken") for _ in range(chance.choice([1, 1, 2, 60]))]
            else:
                start = now + chance.choice([0, 0, 7, 900])
                now = start + chance.choice([20, 333])
                status = chance.choice(["aligned", "estimated", "manual"])
                words.append(Word(chance.choice(AWKWARD), start / 1000, now / 1000, status))
        annotation = Annotation((now + chance.choice([0, 500]) or 500) / 1000, tuple(words))
        assert timing(again(annotation, format)) == timing(annotation)


@pytest.mark.parametrize("format", FORMATS)
def test_a_word_that_ends_after_the_audio_is_clipped(format):
    word = Word(
        "end", np.float64(0.5), np.float32(1.02), confidence=np.float32(0.5), tokens=(Interval("E", 0.5, 1.02),)
    )
    back = again(Annotation(1.005, (word,)), format)
    end = 1.0 if format in ("ass", "ssa") else 1.005  # they count in hundredths
    assert (back.duration, back.words[0].span) == (end, (0.5, end))


@pytest.mark.parametrize("format", FORMATS)
def test_no_spaces_are_added_to_japanese_on_any_route(format):
    texts = ["私", "は", "New", "York", "が", "好", "き。"]
    words = (Word(text, at / 4, (at + 1) / 4, separator=" " * (text == "New")) for at, text in enumerate(texts))
    back = again(Annotation(2.0, tuple(words)), format)
    assert back.text == "私はNew Yorkが好き。"
    assert "\n私はNew Yorkが好き。\n" in dumps(back, "srt")


@pytest.mark.parametrize("format", FORMATS)
def test_an_annotation_with_no_words_opens_again(format):
    assert again(Annotation(1.0), format).words == ()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_line_ends_change_nothing(format, encoding):
    texts = ["Le", "café", "était", "fermé"]
    annotation = Annotation(4.0, tuple(Word(text, at, at + 1.0) for at, text in enumerate(texts)))
    content = dumps(annotation, format).removeprefix("\ufeff").replace("\r\n", "\n").replace("\n", "\r\n")
    back = loads(content.encode(encoding), f"X.{format.upper()}")
    assert timing(back) == timing(again(annotation, format))


@pytest.mark.parametrize("format", FORMATS)
def test_a_damaged_file_opens_or_gets_a_plain_message(rich, format):
    chance, data = random.Random(2), dumps(rich, format).encode()
    refused = 0
    for _ in range(120):
        at = chance.randrange(len(data))
        patch = chance.choice([b"", b"-", b"9e999", b'"', b"\n", b"nan", b"x"])
        damaged = data[:at] + patch + data[at + chance.choice([0, 1, 5, 10**6]) :]
        try:
            annotation = loads(damaged, f"x.{format}")
            for target in FORMATS:
                dumps(annotation, target)
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"audio_filepath": "a.wav"}', "no list of"),
        ("a.json", '{"words": [{"text": "a", "start": 2, "end": 1}]}', "Word 1 .* before it starts"),
        ("a.json", '{"words": [{"text": "a", "start": 1}]}', "Word 1"),
        ("a.ctm", "talk 1 0.1 0.2 a\ntalk 1 b\n", "Line 2"),
        ("a.TextGrid", "hello", "not a TextGrid"),
        ("a.eaf", "<html/>", "not an ELAN file"),
        ("a.srt", "hello", "not a subtitle file"),
        ("a.csv", "a,b\n1,2\n", "No row names the columns"),
        ("a.vtt", "", "empty"),
        ("a.docx", "hello", "no annotation format"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        loads(content.encode(), name)


def test_the_file_that_was_read_is_never_replaced(rich, tmp_path):
    write(rich, path := tmp_path / "a.TextGrid")
    (link := tmp_path / "link.json").symlink_to(path)
    before = path.read_bytes()
    for target in path, link:
        with pytest.raises(InputError, match="never replaced"):
            write(replace(read(path), words=()), target)
    assert path.read_bytes() == before


def test_every_real_file_opens_and_keeps_its_labels_in_the_formats_with_tiers(shared_data):
    def labels(annotation):
        tiers = [annotation.words, *(tier.intervals for tier in annotation.tiers)]
        return sorted(entry.text for tier in tiers for entry in tier if entry.text.strip())

    paths = [path for kind in ("textgrid", "subtitles", "ctm") for path in (shared_data / "formats" / kind).iterdir()]
    assert len(paths) > 40
    for path in paths:
        annotation = read(path)
        assert again(annotation, "json") == annotation
        for format in FORMATS:
            back = again(annotation, format)
            assert format not in FULL or labels(back) == labels(annotation), (path, format)
