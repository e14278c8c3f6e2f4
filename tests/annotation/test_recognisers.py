"""Transcripts that are only read: Whisper's JSON and STM."""

import json

import pytest

from alignscope.annotation import Utterance, dumps, loads, read
from alignscope.errors import InputError

HI, ALL, BYE = (
    {"word": word, "start": start, "end": start + 0.5} for word, start in ((" Hi", 0), (" all.", 0.5), (" Bye.", 2))
)
SEGMENTS = [{"text": " Hi all.", "start": 0, "end": 1}, {"text": " Bye.", "start": 2, "end": 2.5}]
NESTED = [{**SEGMENTS[0], "words": [HI, ALL]}, {**SEGMENTS[1], "words": [BYE]}]
UTTERANCES = Utterance("Hi all.", 0, 1), Utterance("Bye.", 2, 2.5)


def opened(document):
    return loads(json.dumps(document).encode(), "a.json")


@pytest.mark.parametrize(
    "document",
    [
        {"text": "Hi all. Bye.", "segments": NESTED},
        {"segments": NESTED, "word_segments": [HI, ALL, BYE]},
        {"word_segments": [HI, ALL, BYE]},
        {"text": "Hi all. Bye.", "duration": "2.5", "segments": SEGMENTS, "words": [HI, ALL, BYE]},
        {"text": "Hi all. Bye.", "segments": None, "words": [HI, ALL, BYE]},
        NESTED,
    ],
)
def test_each_form_with_word_times_gives_the_same(document):
    annotation = opened(document)
    assert annotation.utterances == UTTERANCES
    assert [(w.text, w.start, w.utterance) for w in annotation.words] == [
        ("Hi", 0, 0),
        ("all.", 0.5, 0),
        ("Bye.", 2, 1),
    ]


@pytest.mark.parametrize(
    "document",
    [
        {"segments": SEGMENTS},
        {"chunks": [{"text": s["text"], "timestamp": [s["start"], s["end"]]} for s in SEGMENTS]},
        {
            "transcription": [
                {"text": s["text"], "offsets": {"from": s["start"] * 1e3, "to": s["end"] * 1e3}} for s in SEGMENTS
            ]
        },
    ],
)
def test_segments_alone_are_utterances_and_convert_to_cues_and_tiers(document):
    annotation = opened(document)
    assert (annotation.utterances, annotation.words) == (UTTERANCES, ())
    for format in "srt", "textgrid", "eaf", "csv":
        back = loads(dumps(annotation, format).encode(), f"a.{format}")
        assert [(word.text, word.span) for word in back.words] == [("Hi all.", (0, 1)), ("Bye.", (2, 2.5))]


def test_whisperx_speakers_and_untimed_numerals():
    words = [{**HI, "speaker": "B", "score": 0.5}, {"word": "NaN", "start": float("nan")}, BYE]
    annotation = opened({"segments": [{"text": "Hi 2014 Bye.", "start": 0, "end": 3, "speaker": "A", "words": words}]})
    assert [(word.speaker, word.span, word.status) for word in annotation.words[:2]] == [
        ("B", (0, 0.5), "aligned"),
        ("A", (0.5, 2), "estimated"),
    ]
    assert annotation.text == "Hi NaN Bye."


STM = b""";; LABEL "O" "Overall"
call A Ann 0 1 <o,f0,female> hi { um / uh } all
call B Bob 0.5 2 <o,f0,male> oh
call A Ann 2 3 <o,f0,female> IGNORE_TIME_SEGMENT_IN_SCORING
call A inter_segment_gap 3 4 <o,,unknown>
call B Bob 4 5 <laugh> no
"""


def test_stm_gives_speakers_and_channels_without_labels_or_ignored_segments():
    assert loads(STM, "a.stm").utterances == (
        Utterance("hi um all", 0, 1, "Ann", 0),
        Utterance("oh", 0.5, 2, "Bob", 1),
        Utterance("<laugh> no", 4, 5, "Bob", 1),
    )
    assert loads(STM, "a.stm", "Bob").speakers == ("Bob",)


def test_an_stm_of_several_recordings_needs_a_choice():
    data = STM + b"other 1 Cy 0 1 yes\n"
    with pytest.raises(InputError, match=r"2 recordings.*call, other"):
        loads(data, "a.stm")
    assert loads(data, "a.stm", "other").utterances == (Utterance("yes", 0, 1, "Cy"),)


def test_real_files(shared_data):
    call = read(shared_data / "call" / "call.stm")
    assert (len(call.utterances), call.utterances[1]) == (13, Utterance("Hello?", 7.634, 8.155, "Sheila"))
    for name in "whisper", "looping":
        document = json.loads((path := shared_data / "transcripts" / f"apollo11.{name}.json").read_text())
        annotation = read(path)
        assert [each.text for each in annotation.utterances] == [each["text"].strip() for each in document["segments"]]
        assert annotation.words[0].start == document["segments"][0]["words"][0]["start"]
