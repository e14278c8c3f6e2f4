import json
from dataclasses import replace

import pytest

from alignscope import annotation
from alignscope.annotation import Annotation, Interval, Tier, Word
from alignscope.errors import InputError
from alignscope.speech.text.script import read_script
from alignscope.speech.text.speech_tiers import speech_tiers


def tier(name, *entries, **attributes):
    return Tier(name, tuple(Interval(*entry) for entry in entries), attributes=attributes)


def said(path, *tiers):
    return [(each.speaker, each.start, each.end, each.text) for each in read_script(path, tiers).utterances]


@pytest.fixture
def saved(tmp_path):
    def save(*tiers, name="a.TextGrid"):
        annotation.write(Annotation(20.0, tiers=tiers), tmp_path / name)
        return tmp_path / name

    return save


ANN = tier("Ann", ("how are you", 1, 2), ("good to hear", 5, 6), ("bye now", 8, 9))
BOB = tier("Bob", ("very well", 1.5, 4))


def test_every_speaker_of_a_real_call_is_read_in_order(shared_data):
    rows = [line.split(maxsplit=5) for line in (shared_data / "call/call.stm").read_text().splitlines()]
    assert said(shared_data / "call/call.eaf") == [
        (speaker, pytest.approx(float(start), abs=0.002), pytest.approx(float(end), abs=0.002), text)
        for _, _, speaker, start, end, text in rows
    ]


@pytest.mark.parametrize("name", ["a.TextGrid", "a.eaf"])
@pytest.mark.parametrize("other", ["notes", "Ann - translation", "ft@Ann", "Bob_gloss", "phones", "English"])
def test_tiers_about_the_speech_are_kept_and_not_aligned(saved, name, other):
    path = saved(tier(other, ("some thing", 0, 3)), ANN, BOB, name=name)
    assert [speaker for speaker, *_ in said(path)] == ["Ann", "Bob", "Ann", "Ann"]
    script = read_script(path)
    assert f"“Ann”, “Bob”. Not aligned: “{other}”" in script.notes[0]
    result = script.completed(Annotation(20.0, (Word("how", 1.0, 1.2, speaker="Ann"),)))
    assert {other, "Ann", "Bob"} <= {each.name for each in result.tiers}


def test_a_tier_with_the_boundaries_of_another_is_its_translation(saved):
    path = saved(ANN, tier("Deutsch", *((f"wie {at}", each.start, each.end) for at, each in enumerate(ANN.intervals))))
    assert {speaker for speaker, *_ in said(path)} == {"Ann"}


def test_tiers_can_be_chosen_by_name_or_number(saved):
    path = saved(ANN, BOB, tier("notes", ("a door", 0, 1)))
    assert said(path, "Bob") == [("Bob", 1.5, 4, "very well")]
    assert [speaker for speaker, *_ in said(path, "3", "bob")] == ["notes", "Bob"]
    with pytest.raises(InputError, match="There is no tier “Eve”"):
        said(path, "Eve")


def test_a_file_with_only_phones_is_refused(saved):
    with pytest.raises(InputError, match="No tier seems to hold a transcript: it has “phones”"):
        said(saved(tier("phones", ("AH", 0, 1))))


@pytest.mark.parametrize(
    ("name", "speaker"),
    [("words", None), ("Transcript", None), ("ORT", None), ("Kan - words", "Kan"), ("tx@Jo", "Jo"), ("Jo_text", "Jo")],
)
def test_single_words_are_grouped_at_pauses(saved, name, speaker):
    words = tier(name, ("one", 0, 1), ("two", 1.1, 2), ("sp", 2, 3), ("three", 3, 4))
    assert said(saved(words)) == [(speaker, 0, 2, "one two"), (speaker, 3, 4, "three")]


def test_dependent_tiers_are_not_aligned(request):
    path = request.config.rootpath / "tests/annotation/fixtures/dependent-tiers.eaf"
    assert [(speaker, text) for speaker, _, _, text in said(path)] == [("A", "two cats")]


@pytest.mark.parametrize("suffix", [".json", ".csv", ".TextGrid", ".eaf"])
def test_a_result_serves_as_a_transcript_with_its_unspoken_words(tmp_path, suffix):
    words = (Word("a", 0.0, 1.0), Word("b", status="unspoken"), Word("c", 1.2, 2.0), Word("d", 4.0, 5.0))
    annotation.write(Annotation(6.0, words), path := tmp_path / f"a{suffix}")
    assert said(path) == [(None, 0, 2, "a b c"), (None, 4, 5, "d")]


def test_stm_gives_what_elan_gives(shared_data):
    assert [each[::3] for each in said(shared_data / "call/call.stm")] == [
        each[::3] for each in said(shared_data / "call/call.eaf")
    ]
    assert {speaker for speaker, *_ in said(shared_data / "call/call.stm", "Sheila")} == {"Sheila"}


@pytest.mark.parametrize("name", ["whisper", "looping"])
def test_whispers_segments_are_the_utterances(shared_data, name):
    path = shared_data / f"transcripts/apollo11.{name}.json"
    segments = json.loads(path.read_text())["segments"]
    assert said(path) == [(None, each["start"], each["end"], each["text"].strip()) for each in segments]


def test_the_channels_of_a_ctm_file_are_speakers(tmp_path):
    (path := tmp_path / "a.ctm").write_text("a A 1 1 one\na A 2 1 two\na B 0 1 yes\n")
    assert [(each.speaker, each.channel, each.text) for each in read_script(path).utterances] == [
        ("B", 1, "yes"),
        ("A", 0, "one two"),
    ]
    path.write_text("a 1 1 1 one\nb 1 0 1 yes\n")
    assert said(path, "b") == [(None, 0, 1, "yes")]
    with pytest.raises(InputError, match="several recordings"):
        said(path)


def test_subtitles_keep_their_order_whatever_their_times(tmp_path):
    (path := tmp_path / "a.srt").write_text(
        "1\n00:10:01,000 --> 00:10:02,000\none\n\n2\n00:00:03,000 --> 00:00:04,000\ntwo"
    )
    assert [text for *_, text in said(path)] == ["one", "two"]


def test_a_speaker_can_be_chosen_by_a_typed_label(tmp_path):
    (path := tmp_path / "a.txt").write_text("Q: Ready?\nA: Yes.")
    assert said(path, "A") == [("A", None, None, "Yes.")]
    with pytest.raises(InputError, match="The speakers are: Q, A"):
        said(path, "B")


@pytest.mark.parametrize("suffix", [".json", ".csv", ".TextGrid", ".eaf"])
def test_a_result_with_speakers_serves_as_a_transcript(saved, tmp_path, suffix):
    script = read_script(saved(tier("Ann", ("a b c", 0, 3)), tier("Bob", ("d e", 1, 3)), name="given.TextGrid"))
    ann = [Word("a", 0.0, 1.0), Word("b", status="unspoken"), Word("c", 1.2, 3.0)]
    bob = [Word("d", 1.0, 2.0, phones=(Interval("D", 1.0, 2.0),)), Word("e", 2.0, 3.0)]
    words = [replace(word, speaker="Ann", utterance=0) for word in ann]
    words += [replace(word, speaker="Bob", utterance=1, line=1) for word in bob]
    result = script.completed(Annotation(20.0, tuple(words), utterances=script.utterances))
    annotation.write(result, path := tmp_path / f"a{suffix}")
    assert said(path) == [("Ann", 0, 3, "a b c"), ("Bob", 1, 3, "d e")]
    assert said(path, "Bob") == [("Bob", 1, 3, "d e")]


def test_the_text_may_depend_on_a_tier_of_references():
    tiers = [
        tier("ref@Jo", ("story.001", 0, 1)),
        tier("tx@Jo", ("ni me", 0, 1), PARENT_REF="ref@Jo"),
        tier("words@Jo", ("ni", 0, 0.5), ("me", 0.5, 1), PARENT_REF="tx@Jo"),
        tier("ft@Jo", ("you and I", 0, 1), PARENT_REF="ref@Jo"),
    ]
    assert speech_tiers(tiers) == {1: "Jo"}


def test_a_participant_may_have_a_name_like_a_kind_of_tier():
    assert speech_tiers([ANN, tier("Mau", ("yes", 0, 1), PARTICIPANT="Mau")]) == {0: "Ann", 1: "Mau"}
