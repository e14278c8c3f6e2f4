import csv
from dataclasses import replace

import pytest

from alignscope.annotation import FORMATS, Interval, Tier, read, write
from alignscope.annotation.review import Report, Store, disagreements, edits, export_corpus, export_review
from alignscope.errors import InputError
from review_store.spoken import conversation, spoken


@pytest.fixture
def store(corpus, review):
    store = Store(corpus.folder)
    store.review("more/two", lambda: spoken("The Café, the =1+1 dog barked"))
    return store


def test_progress_counts_follow_edits_and_undo(store, review):
    worst = review.document.queue()[0]
    before = store.progress()["talk"]
    review.edit(edits.accept, worst.id)
    review.edit(edits.flag, 0)
    after = store.progress()["talk"]
    assert (after.words, after.reviewed, after.doubtful, after.flagged) == (11, 1, before.doubtful - 1, 1)
    assert [hit.entry.id for hit in store.flagged()] == [0]
    review.undo(), review.undo()
    assert replace(store.progress()["talk"], edited=None) == before


def test_the_corpus_queue_merges_the_queues_of_its_files(store, review):
    review.edit(edits.accept, review.document.queue()[0].id)
    review.edit(edits.delete, review.document.queue()[0].id)
    waiting = [entry.priority for name in store.progress() for entry in store.open(name).document.queue()]
    assert [hit.entry.priority for hit in store.queue()] == sorted(waiting, reverse=True)
    assert len(store.queue(3)) == 3


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("CAFE", [("more/two", 1)]),
        ("dog", [("more/two", 4), ("talk", 8)]),
        ("the ca", [("more/two", 0), ("talk", 0)]),
        ("dog ran", [("talk", 8)]),
        ("%", []),
        (" ", []),
    ],
)
def test_search_finds_words_and_phrases_whatever_their_case_and_accents(store, review, query, found):
    assert [(hit.name, hit.entry.id) for hit in store.search(query)] == found
    assert [entry.id for entry in review.document.search(query)] == [i for name, i in found if name == "talk"]


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf"])
def test_another_aligners_file_is_reviewed_and_its_other_tiers_survive(corpus, tmp_path, suffix):
    path = corpus.folder / f"talk{suffix}"
    theirs = spoken("one two _ three")
    words = tuple(replace(word, tokens=()) for word in theirs.words)
    write(replace(theirs, words=words, tiers=(Tier("speaker", (Interval('say "A"', 1.0, 2.0),)),)), path)
    original = path.read_bytes()
    Store(corpus.folder).import_file(path, audio=corpus.audio).edit(edits.move_boundary, 0, "end", 1.4)
    review = Store(corpus.folder).import_file(path, audio=corpus.audio)
    export_review(review, tmp_path / f"out{suffix}")
    exported = read(tmp_path / f"out{suffix}")
    assert [word.span for word in exported.words] == [(1.0, 1.4), (1.4, 2.0), (2.5, 3.0)]
    assert exported.tiers == read(path).tiers
    for export in lambda: export_review(review, path), lambda: export_corpus(corpus.folder, corpus.folder, suffix):
        with pytest.raises(InputError, match="never replaced"):
            export()
    assert path.read_bytes() == original


def test_words_are_sorted_by_their_disagreement_with_another_annotation(corpus):
    corpus.text.write_text("one two extra three four")
    rows = disagreements(corpus.open().document, spoken("One two three _ _ _ four"))
    assert [(row.entry.word.text, row.seconds) for row in rows[:3]] == [("four", 1.0), ("three", 0.5), ("one", 0.0)]
    assert rows[-1].entry.word.text == "extra" and rows[-1].other is None


@pytest.mark.parametrize("name", FORMATS)
def test_a_corpus_is_exported_in_every_format_with_who_moved_what(store, corpus, review, tmp_path, name):
    review.edit(edits.move_boundary, 0, "start", 0.96)
    corpus.open("=bob").edit(edits.move_boundary, 10, "end", 7.6)
    report = export_corpus(store.folder, tmp_path / "out", name)
    suffix = FORMATS[name].suffix
    assert [path.relative_to(tmp_path / "out").as_posix() for path in report.files[:2]] == [
        f"more/two{suffix}",
        f"talk{suffix}",
    ]
    assert read(report.files[1]).words[0].start == pytest.approx(0.96)
    rows = list(csv.DictReader(report.files[2].read_text("utf-8-sig").splitlines()))
    assert [(row["word"], row["edge"], float(row["moved_ms"]), row["by"]) for row in rows] == [
        ("the", "start", -40, "ann"),
        ("off", "end", 100, "'=bob"),
    ]
    assert "2 of 17 words reviewed" in str(report) and "by ann: 1 (median 40 ms" in str(report)


def test_the_report_has_a_row_with_its_author_for_every_kind_of_edit(corpus):
    ann = corpus.open(aligned=conversation())
    ann.edit(edits.insert, 5, "there", (4.1 + 1e-13, 4.1 + 0.2))
    ann.edit(edits.change_text, 1, "hat")
    ann.edit(edits.move_phone_boundary, 2, 1, 2.1 + 0.2)
    bob = corpus.open("bob")
    bob.edit(edits.delete, 0)
    bob.edit(edits.relabel_phone, 2, 0, "z")
    bob.edit(edits.mark_unspoken, 9)
    bob.edit(edits.give_to, [11], "Bob")
    report = Report.of([bob])
    assert report.csv().lstrip("\ufeff").splitlines() == [
        "recording,word,edge,before,after,moved_ms,by,speaker,change,was,now",
        "talk,the,start,1.0,,,bob,Ann,deleted,the,",
        "talk,the,end,1.5,,,bob,Ann,deleted,the,",
        "talk,hat,,,,,ann,Ann,respelt,cat,hat",
        "talk,sat,,,,,bob,Ann,phones,s at,z at",
        "talk,sat,phone 2,2.25,2.3,50.0,ann,Ann,phone moved,at,at",
        "talk,there,start,,4.1,,ann,Ann,inserted,,there",
        "talk,there,end,,4.3,,ann,Ann,inserted,,there",
        "talk,so,start,4.25,,,bob,Bob,unspoken,,",
        "talk,so,end,4.75,,,bob,Bob,unspoken,,",
        "talk,ran,,,,,bob,Bob,speaker,Ann,Bob",
    ]
    assert "Words deleted by bob: 1." in str(report) and "Phone edges moved by ann: 1" in str(report)


def test_progress_has_the_fit(corpus):
    corpus.open(aligned=replace(spoken("a b"), fit=0.75))
    assert Store(corpus.folder).progress()["talk"].fit == 0.75
