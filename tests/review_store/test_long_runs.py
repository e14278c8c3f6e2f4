"""Long random runs of two people's edits, undos and changes of the files, on a conversation with phones.

For a longer search, set ALIGNSCOPE_TEST_SEEDS.
"""

import contextlib
import os
from dataclasses import replace
from random import Random

import pytest

from alignscope.annotation import FORMATS, Annotation, read
from alignscope.annotation.review import ConflictError, Report, edits, export_review
from alignscope.annotation.review.phones import evenly
from alignscope.errors import InputError
from review_store.spoken import assert_in_order, conversation, random_edit, random_phone_edit

SEEDS = range(int(os.environ.get("ALIGNSCOPE_TEST_SEEDS", 3)))
STEPS = 200
TURNS = [
    ("Ann", "the black cat sat _ upon (that) the mat", 0.0),
    ("Bob", "oh yes yes", 1.25),
    ("Bob", "and then _ what happened", 4.75),
    ("Ann", "it ran _ _ right away", 7.0),
    ("Bob", "(well) goodness me", 10.5),
]


class Restless:
    """An aligner that puts words anywhere in their window, and gives them any phones."""

    def __init__(self, rng):
        self.rng = rng

    def __call__(self, window):
        times = iter(sorted(self.rng.uniform(window.start, window.end) for _ in range(2 * len(window.entries))))
        words = [
            replace(entry.word, start=next(times), end=next(times), status="aligned", tokens=())
            for entry in window.entries
        ]
        return Annotation(0.0, tuple(replace(word, phones=self.phones(word, None, ())) for word in words))

    def phones(self, word, labels, sample):
        return evenly(labels or self.rng.choices("ptkaiu", k=self.rng.randint(1, 4)), word.span)


class Files:
    def __init__(self, corpus, rng):
        self.corpus, self.rng, self.turns, self.delay, self.scatter = corpus, rng, list(TURNS), 0.0, 0

    def open(self, author):
        self.corpus.text.write_text(repr(self.turns))
        self.corpus.audio.write_text(repr((self.delay, self.scatter)))
        jitter = Random(self.scatter)
        turns = [
            (who, text, at + self.delay + bool(self.scatter) * jitter.uniform(0, 0.2)) for who, text, at in self.turns
        ]
        return self.corpus.open(author, replace(conversation(turns), duration=14.0 + self.delay))

    def change(self, kind):
        at = self.rng.randrange(len(self.turns))
        who, text, delay = self.turns[at]
        words = text.split()
        i = self.rng.choice([i for i, word in enumerate(words) if word.isalpha()])
        if kind == "shift":
            self.delay = self.rng.choice([0.0, 0.6, 1.25])
        elif kind == "scatter":
            self.scatter = self.rng.randrange(3)
        elif kind == "put back":
            self.turns, self.delay, self.scatter = list(TURNS), 0.0, 0
        elif kind == "speaker":
            self.turns[at] = (f"Speaker {at}", text, delay)
        else:
            words[i] = {
                "respell": words[i] + words[i][-1],
                "replace": "other",
                "add": f"(new) {words[i]}",
                "drop": "_",
            }[kind]
            if any(word.isalpha() for word in words):
                self.turns[at] = (who, " ".join(words), delay)


def hand_marks(entries):
    """(word, what, value, who), with times on the clock of the first audio."""
    marks = set()
    for entry in entries:
        word = entry.word
        times = [("start", word.start, entry.start_by), ("end", word.end, entry.end_by)]
        times += [("phone", word.phones[index].start, by) for index, by in entry.phone_edges_by]
        marks |= {(entry.id, what, round(time - entry.drift, 4), by) for what, time, by in times if by}
        labels = [
            ("phones", tuple(phone.text for phone in word.phones), entry.phones_by),
            ("text", word.text, entry.typed and entry.text_by),
            (
                "speaker",
                entry.original_speaker != word.speaker,
                entry.original_speaker != word.speaker and entry.speaker_by,
            ),
        ]
        marks |= {(entry.id, *label) for label in labels if label[2]}
    return marks


def lost(before, after):
    """What was set by hand, and is now neither in place nor on the list."""
    kept = [mark[1:] for mark in hand_marks([*after.entries, *after.set_aside])]

    def same(mark, other):
        close = isinstance(mark[1], float) and mark[0] == other[0] and abs(mark[1] - other[1]) < 2e-4
        return close or mark[:2] == other[:2]

    marks = hand_marks([*before.entries, *before.set_aside])
    return {mark for mark in marks if not any(same(mark[1:], other) for other in kept)}


def any_edit(rng, document):
    if document.set_aside and rng.random() < 0.1:
        return rng.choice([edits.restore, edits.restore, edits.discard]), rng.choice(document.set_aside).id
    if rng.random() < 0.12:
        entry = rng.choice(document.entries)
        words = document.utterance_of(entry.id) if rng.random() < 0.3 else [entry]
        return edits.give_to, [each.id for each in words], rng.choice(["Ann", "Bob", "Cy"])
    return (random_phone_edit if rng.random() < 0.35 else random_edit)(rng, document)


def check_edit(edit, target, author, before, after):
    """An edit may undo what was set on its own word, on a boundary that it shares, or by its author right beside it."""
    own = [before.find(i) for i in (target if isinstance(target, list) else [target]) if isinstance(i, int)]
    own += [entry for entry in after.entries if entry.id not in before]
    edges = {time for entry in own for time in entry.word.span or ()}
    for word_id, what, value, by in lost(before, after):
        beside = what in ("start", "end") and (
            any(abs(value + before.find(word_id).drift - edge) < 2e-4 for edge in edges)
            or (by == author and not before.find(word_id).reviewed)
        )
        is_restored = edit is edits.restore and (word_id in own[0].successors or what in ("start", "end"))
        assert word_id in [entry.id for entry in own] or beside or is_restored, (edit, word_id, what)


def check(document):
    assert_in_order(document)
    assert all(entry.word.phones for entry in document.entries if entry.word.span)
    exported = document.annotation()
    assert all(word.utterance is None or word.utterance < len(exported.utterances) for word in exported.words)


def run(corpus, seed, changes):
    rng = Random(seed)
    files = Files(corpus, rng)
    people = [files.open("ann"), files.open("bob")]
    start = people[0].document
    for _ in range(STEPS):
        review, roll = rng.choice(people), rng.random()
        review.realign = Restless(rng) if seed % 2 else None
        before = review.copy().refresh().after
        if rng.random() < 0.8:
            review.refresh()
        with contextlib.suppress(InputError, ConflictError):
            if changes and roll < 0.06:
                delay, scatter = files.delay, files.scatter
                files.change(rng.choice(changes))
                people = [files.open("ann"), files.open("bob")]
                review = people[0]
                # A correction that reaches the transcript is no longer one.
                assert not [mark for mark in lost(before, review.document) if mark[1] not in ("text", "speaker")]
                for entry in review.document.entries if not (scatter or files.scatter) else ():
                    if entry.id in before and entry.start_by and before[entry.id].start_by:
                        assert entry.word.start - before[entry.id].word.start == pytest.approx(
                            files.delay - delay, abs=1e-5
                        )
            elif roll < 0.2:
                review.undo()
                assert not [mark for mark in lost(before, review.document) if mark[3] != review.author and not changes]
            elif roll < 0.27:
                review.redo()
            else:
                edit, target, *arguments = any_edit(rng, review.document)
                review.edit(edit, target, *arguments)
                check_edit(edit, target, review.author, before, review.document)
        check(review.document)
    review.refresh()
    assert files.open("cy").document.entries == review.document.entries
    assert {move.by for move in Report.of([review]).moves} <= {"ann", "bob", "re-alignment"}
    for kind in FORMATS.values():
        export_review(review, corpus.folder / f"out{kind.suffix}")
    assert timed(read(corpus.folder / "out.TextGrid")) == timed(review.document.annotation())
    while any(review.steps()[0] for review in people):
        review = rng.choice(people)
        review.refresh()
        with contextlib.suppress(ConflictError):
            review.undo()
        check(review.document)
    return start, files.open("cy").document


def timed(annotation):
    return {(word.speaker, word.text, word.span, word.phones) for word in annotation.words if word.span}


@pytest.mark.parametrize("seed", SEEDS)
def test_two_people_lose_nothing_and_undoing_everything_gives_the_start(corpus, seed):
    start, end = run(corpus, seed, [])
    assert end.entries == start.entries and end.annotation() == start.annotation() and not end.set_aside


@pytest.mark.parametrize("seed", SEEDS)
def test_edits_follow_shifted_audio_and_can_all_be_undone_there(corpus, seed):
    start, end = run(corpus, seed, ["shift"])
    assert [(entry.word.text, entry.word.speaker) for entry in end.entries] == [
        (entry.word.text, entry.word.speaker) for entry in start.entries
    ]
    assert not any(entry.authors for entry in end.entries)


@pytest.mark.parametrize("seed", SEEDS)
def test_whatever_happens_to_the_files_no_edit_vanishes_unlisted(corpus, seed):
    run(corpus, seed, ["shift", "scatter", "put back", "speaker", "respell", "replace", "add", "drop"])
