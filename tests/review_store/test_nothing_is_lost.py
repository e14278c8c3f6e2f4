import contextlib
import os
import random
import shutil
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from alignscope.annotation import Annotation, Interval, Utterance, Word
from alignscope.annotation.review import (
    STORE_NAME,
    ConflictError,
    DiskFullError,
    ReadOnlyError,
    Report,
    Store,
    StoreError,
    edits,
)
from alignscope.errors import InputError
from review_store.spoken import assert_in_order, random_edit, spans, spoken, texts


def visible(document):
    return document.entries, document.untranscribed


def test_looking_at_a_corpus_creates_no_store(tmp_path):
    store = Store(tmp_path)
    assert (store.progress(), store.queue(), store.search("a"), store.open("talk")) == ({}, [], [], None)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(3))
def test_every_edit_can_be_undone_and_redone_with_a_restart_at_each_step(corpus, seed):
    corpus.text.write_text("a b c _ d (e) f ? g h _ _ i j k")
    rng, review = random.Random(seed), corpus.open()
    history = [visible(review.document)]
    while len(history) < 25:
        with contextlib.suppress(InputError):
            if review.edit(*random_edit(rng, review.document)):
                history.append(visible(review.document))
    for state in reversed(history[:-1]):
        assert visible(corpus.open().undo().after) == state
    assert not corpus.open().undo()
    for state in history[1:]:
        assert visible(corpus.open().redo().after) == state
    assert not corpus.open().redo()


def test_a_new_edit_ends_redo(review):
    review.edit(edits.accept, 0)
    review.undo()
    assert review.steps() == (None, "Accept “the”")
    review.edit(edits.accept, 1)
    assert review.steps() == ("Accept “cat”", None)


@pytest.mark.slow
def test_an_edit_of_a_long_recording_writes_only_the_words_it_changed(corpus):
    corpus.text.write_text("word " * 10_000)
    review = corpus.open()
    review.edit(edits.move_boundary, 5000, "end", 2501.6)
    review.edit(edits.insert, 7000, "new")
    with contextlib.closing(sqlite3.connect(corpus.folder / STORE_NAME)) as db:
        assert db.execute("SELECT count(*) FROM words WHERE revision > 1").fetchone()[0] <= 6
        assert db.execute("SELECT max(length(before) + length(after)) FROM edits").fetchone()[0] < 4000


def test_the_folder_can_be_copied_elsewhere_and_the_originals_are_untouched(corpus, review, tmp_path):
    originals = corpus.audio.read_bytes(), corpus.text.read_bytes()
    review.edit(edits.change_text, 1, "hat")
    moved = shutil.copytree(corpus.folder, tmp_path / "else where #1?", copy_function=shutil.copy)
    shutil.rmtree(corpus.folder)
    with pytest.raises(StoreError, match="is gone"):
        review.edit(edits.accept, 0)
    corpus.folder = moved
    reopened = Store(moved).review("talk", pytest.fail, audio=corpus.audio, text=corpus.text, author="ann")
    assert reopened.document == review.document and reopened.undo()
    assert (corpus.audio.read_bytes(), corpus.text.read_bytes()) == originals


def test_a_review_follows_its_renamed_recording(corpus, review):
    review.edit(edits.move_boundary, 1, "end", 1.9)
    audio, text = (path.rename(path.with_stem("renamed")) for path in (corpus.audio, corpus.text))
    store = Store(corpus.folder)
    renamed = store.review("renamed", lambda: spoken(text.read_text()), audio=audio, text=text)
    assert spans(renamed) == spans(review) and list(store.progress()) == ["renamed"]


def test_two_people_can_edit_different_words(corpus):
    ann, bob = corpus.open("ann"), corpus.open("bob")
    ann.edit(edits.insert, 0, "big")
    outcome = bob.edit(edits.insert, 8, "fast")
    assert texts(bob) == "the big cat sat on the mat and the dog fast ran off"
    assert ann.document.entries[1].id in outcome.changed
    assert ann.refresh() and ann.document == bob.document and not ann.refresh()


@pytest.mark.parametrize(
    "edit", [(edits.move_boundary, 1, "end", 2.2), (edits.accept, 1), (edits.delete, 1), (edits.flag, 2)]
)
def test_a_word_that_another_tab_just_changed_is_not_overwritten(corpus, edit):
    first, second = corpus.open(), corpus.open()
    first.edit(edits.move_boundary, 1, "end", 1.8)
    with pytest.raises(ConflictError, match="another tab"):
        second.edit(*edit)
    assert second.document == first.document == corpus.open().document
    assert second.edit(*edit)


def test_undo_takes_back_ones_own_edit_and_never_anothers(corpus):
    ann, bob = corpus.open("ann"), corpus.open("bob")
    ann.edit(edits.accept, 0)
    ann.edit(edits.accept, 1)
    bob.edit(edits.accept, 5)
    ann.undo()
    assert [entry.id for entry in ann.document.entries if entry.reviewed] == [0, 5]
    bob.refresh()
    bob.edit(edits.move_boundary, 0, "start", 0.9)
    ann.refresh()
    with pytest.raises(ConflictError):
        ann.undo()
    assert ann.document[0].word.start == 0.9


def test_a_drag_that_was_held_while_another_moved_that_edge_is_a_conflict(corpus):
    ann, bob = corpus.open("ann"), corpus.open("bob")
    begun = ann.revision
    bob.edit(edits.move_boundary, 1, "end", 2.005)
    ann.refresh()
    with pytest.raises(ConflictError):
        ann.edit_since(begun, edits.move_boundary, 2, "start", 2.2)
    assert ann.edit_since(begun, edits.move_boundary, 8, "end", 6.4)
    assert ann.edit_since(begun, edits.move_boundary, 8, "end", 6.3)
    bob.refresh()
    assert bob.undo().after[1].word.end == 2.0


def test_a_refused_undo_blocks_no_earlier_one_and_is_possible_once_the_other_edit_is_undone(corpus):
    ann, bob = corpus.open("ann"), corpus.open("bob")
    start = ann.document
    ann.edit(edits.accept, 8)
    ann.edit(edits.move_boundary, 1, "end", 1.9)
    bob.refresh()
    bob.edit(edits.move_boundary, 1, "end", 1.8)
    ann.refresh()
    with pytest.raises(ConflictError, match="Undo again"):
        ann.undo()
    assert ann.undo().label == "Undo: Accept “dog”" and ann.document[1].word.end == 1.8 and not ann.undo()
    bob.undo(), ann.refresh(), ann.undo()
    assert ann.document.entries == start.entries


def test_undo_does_not_lay_a_word_over_one_that_someone_moved_into_its_place(corpus):
    ann, bob = corpus.open("ann"), corpus.open("bob")
    ann.edit(edits.delete, 1)
    bob.refresh()
    bob.edit(edits.move_boundary, 0, "end", 1.9)
    ann.undo()
    assert spans(ann)[:2] == [(1.0, 1.9), (1.9, 2.0)]
    assert_in_order(ann.document)


def test_four_writers_at_once_lose_nothing(corpus):
    corpus.text.write_text("word " * 40)

    def work(n):
        review = corpus.open(f"writer {n}")
        for word in range(n, 40, 4):
            review.edit(edits.accept, word)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert [entry.accepted_by for entry in corpus.open().document.entries] == [f"writer {n % 4}" for n in range(40)]


def test_a_full_disk_is_a_plain_error_and_the_edit_can_be_made_later(corpus, review, monkeypatch):
    review.edit(edits.accept, 0)
    connect = sqlite3.connect

    def unable_to_grow(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", unable_to_grow)
        with pytest.raises(DiskFullError, match="disk is full"):
            review.edit(edits.flag, 1, note="x" * 9000)
    assert review.document == corpus.open().document and review.document[0].reviewed
    assert not review.document[1].word.flagged
    assert review.edit(edits.flag, 1, note="x" * 9000)


@contextlib.contextmanager
def read_only(folder):
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or 65534)  # root can write anywhere
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.fixture
def reachable_corpus(corpus):
    """Outside pytest's folder, which only its owner can enter."""
    with tempfile.TemporaryDirectory() as folder:
        yield replace(corpus, folder=shutil.copytree(corpus.folder, Path(folder), dirs_exist_ok=True))


def test_a_read_only_folder_opens_and_refuses_edits_until_it_is_writable(reachable_corpus):
    corpus = reachable_corpus
    with read_only(corpus.folder):
        review = corpus.open()
        assert isinstance(review.unsaved, ReadOnlyError) and not review.refresh()
        with pytest.raises(ReadOnlyError):
            review.edit(edits.accept, 0)
    review.edit(edits.accept, 0)
    with read_only(corpus.folder):
        review = corpus.open()
        with pytest.raises(ReadOnlyError, match="read-only"):
            review.edit(edits.accept, 1)
    assert [entry.id for entry in review.document.entries if entry.reviewed] == [0]


def test_a_newer_a_foreign_or_a_damaged_store_is_refused_and_left_alone(corpus, review):
    path = corpus.folder / STORE_NAME
    for pragma, message in [
        ("user_version = 3", "Upgrade"),
        ("application_id = 7", "another program's"),
        ("", "damaged"),
    ]:
        if pragma:
            with contextlib.closing(sqlite3.connect(path)) as db:
                db.execute(f"PRAGMA {pragma}")
        else:
            path.write_bytes(b"not a database, though it has the name of one" * 9)
        content = path.read_bytes()
        with pytest.raises(StoreError, match=message):
            corpus.open()
        assert path.read_bytes() == content


def test_a_store_of_version_1_opens_with_its_edits_and_its_history(tmp_path):
    """The fixture is frozen: later versions must go on reading it."""
    shutil.copy(Path(__file__).with_name("version-1.sqlite"), tmp_path / STORE_NAME)
    review = Store(tmp_path).open("talk", "ann")
    assert texts(review) == "the hat sat you know on mat"
    assert review.document[1].word.span == (1.5, 1.875) and review.document[1].end_by == "ann"
    assert review.document[0].word.note == "too quiet" and review.document.frame.tiers[0].name == "speaker"
    changes = {(move.change, move.word, move.by) for move in Report.of([review]).moves}
    assert {("respelt", "hat", "ann"), ("inserted", "know", "ann"), ("deleted", "the", "ann")} <= changes
    assert review.redo().label == "Redo: Accept “mat”"
    while review.undo():
        pass
    assert texts(review) == "the cat sat on the mat" and review.document.untranscribed[0].heard == "you know"


def test_reading_a_store_of_version_1_leaves_it_as_it_is_and_migrating_it_loses_no_row(tmp_path):
    path = shutil.copy(Path(__file__).with_name("version-1.sqlite"), tmp_path / STORE_NAME)

    def rows():
        with contextlib.closing(sqlite3.connect(path)) as db:
            tables = "reviews", "words", "parts", "edits"
            return [[row[:10] for row in db.execute(f"SELECT * FROM {table}")] for table in tables]

    content, before, document = path.read_bytes(), rows(), Store(tmp_path).open("talk").document
    assert path.read_bytes() == content
    assert Store(tmp_path).review("talk", pytest.fail).document == document
    assert path.read_bytes() != content and rows() == before


def test_speakers_and_phones_are_stored(tmp_path):
    word = Word(
        "hi", 0.1, 0.3, speaker="Ann", utterance=0, phones=(Interval("HH", 0.1, 0.2), Interval("AY1", 0.2, 0.3))
    )
    made = Annotation(1.0, (word,), utterances=(Utterance("hi", 0.1, 0.3, "Ann"),), settings={"language": "de"})
    Store(tmp_path).review("talk", lambda: made)
    assert Store(tmp_path).open("talk").document.annotation() == made
