import re
from dataclasses import replace
from pathlib import Path

import pytest
from pympi import Eaf

from alignscope.annotation import Interval, read, write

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
