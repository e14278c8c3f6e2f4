import re
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pysubs2
import pytest
import webvtt

from alignscope.annotation import Annotation, Word, dumps, loads
from alignscope.annotation.transforms import in_units
from alignscope.errors import InputError
from alignscope.speech.text.script import script_of
from alignscope.speech.text.words import split_words

SRT = """1
00:00:04,000 --> 00:00:06,000 X1:10 X2:20 Y1:1 Y2:2
{\\an8}<i>One two,
three</i>

2
00:00:06,000 --> 00:00:07,000
♪ ♪

3
00:00:07,000 --> 00:00:08,000
Never uttered

7
00:00:08,000 --> 00:00:09,000
- ANN: <font color="#ff0">Four</font>
- (sighs) Five
"""
VTT = """WEBVTT - a title

STYLE
::cue(.loud) { color: red }

NOTE
0:04.0 -> 0:06.0 was hard to hear

first
00:00:04.000 --> 00:00:06.000 align:start line:0
<v.loud Ann><i>One two,
three</i>

00:00:06.000 --> 00:00:07.000
♪ ♪

00:00:07.000 --> 00:00:08.000
Never&nbsp;uttered

00:00:08.000 --> 00:00:09.000
<v Ann>Four</v>
<v Bob>Five</v>
"""
ASS = r"""[Script Info]
; a comment
ScriptType: v4.00+

[V4+ Styles]
Format: Name, Fontname, Fontsize
Style: Top,Arial,20

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Top,,0,0,0,,not shown
Dialogue: 0,0:00:04.00,0:00:06.00,Top,Ann,0,0,0,,{\an8\i1}One two,\Nthree
Dialogue: 0,0:00:06.00,0:00:07.00,Top,,0,0,0,,{\p1}m 0 0 l 9 9{\p0}
Dialogue: 0,0:00:07.00,0:00:08.00,Top,Ann,0,0,0,,Never\huttered
Dialogue: 1,0:00:08.00,0:00:09.00,Top,Bob,0,0,0,,Four {a remark}Five

[Aegisub Extradata]
Data: 1,x,e1
"""
FILES = {"srt": SRT, "vtt": VTT, "ass": ASS}
TIMES = {"One": (1.0, 1.4), "two,": (1.5, 2.0), "three": (2.0, 2.5), "Four": (3.5, 4.0), "Five": (4.0, 4.5)}
STAMP = r"\d+:\d\d:\d\d[.,]\d+"


def aligned(content, times=TIMES):
    """What the pipeline gives for these subtitles, if their words are said at these times."""
    script = script_of(content)
    words = [
        Word(text, *times.get(text, (None, None, "unspoken")), separator=separator or "\n", utterance=at)
        for at, utterance in enumerate(script.utterances)
        for text, separator, _ in split_words(utterance.text)
    ]
    return script.completed(Annotation(60.0, tuple(words), utterances=script.utterances))


def spans(content):
    content = re.sub(r"NOTE\n.*\n", "", content)
    return [(cue.start, cue.end) for cue in pysubs2.SSAFile.from_string(content) if not cue.is_comment]


@pytest.mark.parametrize("format", FILES)
def test_only_the_times_change(format):
    result = aligned(FILES[format])
    written = dumps(result, format)
    assert re.sub(STAMP, "", written) == re.sub(STAMP, "", FILES[format])
    assert spans(written) == [(1000, 2500), (2500, 3000), (3000, 3500), (3500, 4500)]
    assert dumps(loads(dumps(result, "json").encode(), "a.json"), format) == written
    assert "Never said: cue 3 (“Never uttered”)" in script_of(FILES[format]).notes_on(result)[-1]


@pytest.mark.parametrize("format", FILES)
def test_a_file_converted_to_its_own_format_is_unchanged(format):
    assert dumps(loads(FILES[format].encode(), f"a.{format}"), format) == FILES[format]


@pytest.mark.parametrize("source", FILES)
@pytest.mark.parametrize("target", FILES)
def test_another_format_has_the_same_cues_breaks_and_italics(source, target):
    written = dumps(aligned(FILES[source]), target)
    first, *_, last = (
        cue for cue in pysubs2.SSAFile.from_string(re.sub(rf"NOTE\n.*\n|<{STAMP}>", "", written)) if not cue.is_comment
    )
    assert (first.start, first.end, first.plaintext, last.start) == (1000, 2500, "One two,\nthree", 3500)
    assert "\\i1" in first.text


def test_a_word_is_a_cue_on_request():
    assert [cue.text for cue in pysubs2.SSAFile.from_string(dumps(in_units(aligned(SRT), "word"), "srt"))] == [*TIMES]


def test_timestamps_within_a_cue_are_retimed_too():
    content = "WEBVTT\n\n00:09.000 --> 00:12.000\nOne<00:10.000><c> two,</c> <00:11.000>three\n"
    back = loads(dumps(aligned(content), "vtt").encode(), "a.vtt")
    assert {word.text: word.span for word in back.words} == {text: TIMES[text] for text in ("One", "two,", "three")}


def test_corrected_words_go_into_their_cue():
    result = aligned(SRT)
    one, two, three, *rest = result.words
    words = (replace(one, text="Won"), two, Word("new", 2.0, 2.1), three, *rest[1:])
    written = dumps(replace(result, words=words), "srt")
    assert "{\\an8}<i>Won two, new\nthree</i>\n" in written
    assert "\nuttered\n" in written


def test_cues_that_were_not_said_keep_their_order_and_never_overlap():
    rng = np.random.default_rng(0)
    for _ in range(200):
        old = np.cumsum(rng.choice([0, 40, 900, 5000], 16) + [0, 40] * 8).reshape(-1, 2)
        new = np.cumsum(rng.choice([0, 300, 2000], 16) + [0, 200] * 8).reshape(-1, 2) / 1000
        given = pysubs2.SSAFile()
        given.extend(pysubs2.SSAEvent(int(start), int(end), f"w{at}") for at, (start, end) in enumerate(old))
        said = {f"w{at}": tuple(new[at]) for at in rng.choice(8, 4)}
        written = spans(dumps(aligned(given.to_string("srt"), said), "srt"))
        assert all(start < end for start, end in written)
        assert all(first[1] <= second[0] + 1 for first, second in pairwise(written))
        for text, (start, end) in said.items():
            assert written[int(text[1])] == pytest.approx((1000 * start, 1000 * end), abs=71)


def test_speakers_who_overlap_get_cues_of_their_own_in_order_of_time():
    words = [("so", 1.0, "Bob"), ("it", 0.0, "Ann"), ("goes", 2.0, "Bob"), ("is", 0.9, "Ann"), ("late", 1.8, "Ann")]
    result = Annotation(9.0, tuple(Word(text, start, start + 0.5, speaker=who) for text, start, who in words))
    assert [(cue.voice, cue.text) for cue in webvtt.from_string(dumps(result, "vtt"))] == [
        ("Ann", "it is late"),
        ("Bob", "so goes"),
    ]
    from_tiers = loads(dumps(result, "textgrid").encode(), "a.TextGrid")
    assert pysubs2.SSAFile.from_string(dumps(from_tiers, "srt"))[0].text == "it is late"
    assert [(cue.name, cue.text) for cue in pysubs2.SSAFile.from_string(dumps(result, "ass"))][1] == ("Bob", "so goes")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")
def test_a_player_shows_angle_brackets_in_subrip_as_they_are(tmp_path):
    texts = ["a<b", "<3", "<i>", "<VOCNOISE>", "x", "<", "y", ">", "AT&T"]
    words = tuple(Word(text, at / 2, (at + 1) / 2) for at, text in enumerate(texts))
    (tmp_path / "a.srt").write_text(dumps(Annotation(9.0, words), "srt"), "utf-8")
    command = ["ffmpeg", "-v", "error", "-i", tmp_path / "a.srt", "-f", "ass", "-"]
    (shown,) = pysubs2.SSAFile.from_string(subprocess.run(command, capture_output=True, check=True).stdout.decode())
    assert shown.text.replace("\u2060", "") == " ".join(texts)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("words", "no .Events."), (ASS.replace("0:00:07.00,Top", "soon,Top"), "Line 13"), (ASS[:-60], "Line 15")],
)
def test_a_damaged_substation_file_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        loads(content.encode(), "a.ass")
