import re
import time
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pympi import Eaf

from alignscope.annotation import Annotation, Interval, Word, dumps, loads, read, write
from alignscope.annotation.transforms import with_tiers_of

SAMPLE = Path(__file__).parent / "fixtures" / "dependent-tiers.eaf"


def test_dependent_tiers_get_the_times_that_elan_shows():
    annotation = read(SAMPLE)
    assert [(word.text, word.span) for word in annotation.words] == [("two", (0.5, 1.0)), ("cats", (1.0, 1.5))]
    assert {tier.name: tier.intervals for tier in annotation.tiers} == {
        "gloss": (Interval("PL", 1.25, 1.5),),
        "utterance": (Interval("two cats", 0.5, 1.5),),
        "morphemes": (Interval("cat", 1.0, 1.25), Interval("-s", 1.25, 1.5)),
    }
    assert annotation.audio == "first day.wav"


@pytest.mark.parametrize("route", ["eaf", "json"])
def test_hierarchy_participants_media_and_vocabularies_survive(tmp_path, route):
    write(read(SAMPLE), between := tmp_path / f"between.{route}")
    write(read(between), copy := tmp_path / "copy.eaf")
    before, after = Eaf(SAMPLE), Eaf(copy)
    assert [tier[2] for tier in after.tiers.values()] == [tier[2] for tier in before.tiers.values()]
    assert after.media_descriptors == before.media_descriptors
    assert after.controlled_vocabularies == before.controlled_vocabularies
    assert list(after.timeslots.values()) == [500, 1000, 1500]  # a subdivision shares its slots
    assert [len(tier[1]) for tier in after.tiers.values()] == [1, 0, 0, 2]
    assert read(copy).tiers == read(SAMPLE).tiers


def test_a_tier_that_no_longer_fits_its_parent_keeps_its_times_and_stands_alone(tmp_path):
    annotation = read(SAMPLE)
    moved = replace(annotation, duration=2.0, words=(annotation.words[0], replace(annotation.words[1], end=1.75)))
    write(moved, path := tmp_path / "moved.eaf")
    parents = {name: tier[2].get("PARENT_REF") for name, tier in Eaf(path).tiers.items()}
    assert parents == {"gloss": "morphemes", "utterance": None, "word": None, "morphemes": None}
    assert read(path).words == moved.words
    assert [tier.intervals for tier in read(path).tiers] == [tier.intervals for tier in annotation.tiers]


def test_a_file_that_names_no_schema_opens(tmp_path):
    (path := tmp_path / "bare.eaf").write_text(re.sub(r' (xmlns:xsi|xsi:\w+)="[^"]*"', "", SAMPLE.read_text()))
    assert read(path).tiers == read(SAMPLE).tiers


def altered(*pairs):
    content = SAMPLE.read_text()
    for old, new in pairs:
        assert old in content
        content = content.replace(old, new)
    return loads(content.encode(), "a.eaf")


def xml(annotation):
    return ElementTree.fromstring(dumps(annotation, "eaf"))


def test_times_are_the_medias_and_go_back_to_the_files():
    annotation = altered(("MIME_TYPE=", 'TIME_ORIGIN="2000" MIME_TYPE='))
    assert annotation.words[1].span == (3.0, 3.5)
    assert [slot.get("TIME_VALUE") for slot in xml(annotation).iter("TIME_SLOT")] == ["500", "1000", "1500"]

    early = with_tiers_of(Annotation(4.0, (Word("two", 1.5, 3.0),)), annotation)
    assert xml(early).find("HEADER/MEDIA_DESCRIPTOR").get("TIME_ORIGIN") == "1500"
    back = loads(dumps(early, "eaf").encode(), "a.eaf")
    assert (back.words[0].span, back.tiers[1].intervals) == ((1.5, 3.0), (Interval("two cats", 2.5, 3.5),))


@pytest.mark.parametrize("route", ["eaf", "json"])
def test_links_and_nameless_properties_are_kept(route):
    link = '<CROSS_REF_LINK REF_LINK_ID="a7" REF1="a2" REF2="a6"/>'
    annotation = altered(
        ('ANNOTATION_ID="a6"', 'ANNOTATION_ID="a6" CVE_REF="cveid0"'),
        ("</HEADER>", "<PROPERTY>one</PROPERTY><PROPERTY>two</PROPERTY></HEADER>"),
        ("</ANNOTATION_DOCUMENT>", f'<REF_LINK_SET LINK_SET_ID="s">{link}</REF_LINK_SET></ANNOTATION_DOCUMENT>'),
    )
    annotation = loads(dumps(annotation, route).encode(), f"a.{route}")
    root = xml(annotation)
    labels = {each.get("ANNOTATION_ID"): each[0].text for each in root.iterfind("TIER/ANNOTATION/*")}
    assert [(each[0].text, each.get("CVE_REF")) for each in root.iterfind(".//*[@CVE_REF]")] == [("PL", "cveid0")]
    assert [labels[root.find(".//CROSS_REF_LINK").get(end)] for end in ("REF1", "REF2")] == ["two", "PL"]
    assert "a7" not in labels
    assert [each.text for each in root.iter("PROPERTY") if not each.attrib] == ["one", "two"]
    assert xml(replace(annotation, words=annotation.words[1:])).find(".//CROSS_REF_LINK") is None


def test_the_date_is_valid_in_a_half_hour_time_zone(rich, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NST3:30")
        time.tzset()
        date = xml(rich).get("DATE")
    time.tzset()
    assert datetime.fromisoformat(date).utcoffset() == -timedelta(hours=3, minutes=30)


def test_the_media_is_found_from_wherever_the_file_is_written(rich, tmp_path):
    (audio := tmp_path / "field" / "first day.wav").parent.mkdir()
    audio.touch()
    (imported := audio.with_suffix(".eaf")).write_bytes(SAMPLE.read_bytes())
    for annotation in read(imported), replace(rich, audio=str(audio)):
        write(annotation, first := tmp_path / "out" / "deep" / "a.eaf")
        write(read(first), second := tmp_path / "b.eaf")
        for path in first, second:
            (media,) = Eaf(path).media_descriptors
            assert (path.parent / media["RELATIVE_MEDIA_URL"]).samefile(audio)
            assert media["MEDIA_URL"] == audio.as_uri()
