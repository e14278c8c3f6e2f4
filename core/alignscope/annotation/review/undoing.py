"""Undoing or redoing an edit in a document that has changed since it was made."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import TypeVar

from alignscope.annotation.model import Word
from alignscope.annotation.review.document import Document, Entry, index_among, timed_neighbour
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.phones import labels_of, moved, scaled
from alignscope.annotation.review.seating import seat
from alignscope.annotation.review.store.rows import Patch

Record = TypeVar("Record", Word, Entry)
_TIMES = ("start", "end", "status", "tokens", "phones", "raw_start", "raw_end", "start_spread", "end_spread")
_MARKS = ("start_by", "end_by", "phone_edges_by", "phones_by", "original_phones")
_SAME_PLACE = 0.05  # seconds by which two alignments of one word may differ
_ROUNDING = 1e-5


def altered(document: Document, expected: Patch) -> set[int]:
    """The words that are no longer as `expected` left them."""
    return {entry.id for entry in expected.entries if document.find(entry.id) != entry}


def rebased(document: Document, expected: Patch, wanted: Patch) -> Patch:
    """The change from `expected` to `wanted`, leaving alone whatever a later alignment has changed."""
    parts = dict(wanted.parts)
    if "untranscribed" in parts:
        old, new = set(expected.parts["untranscribed"]), set(parts["untranscribed"])
        stretches = set(document.untranscribed) - (old - new) | (new - old)
        parts["untranscribed"] = tuple(sorted(stretches, key=lambda stretch: stretch.start))
    if "notice" in parts and document.notice != expected.parts["notice"]:
        del parts["notice"]
    pairs = zip(expected.entries, wanted.entries, strict=True)
    return Patch(tuple(_merged_entry(document.find(old.id) or old, old, new) for old, new in pairs), parts)


def fitted(document: Document, patch: Patch, author: str) -> Patch:
    """The patch, with unreviewed words making way where its words have lost their room."""
    result = patch.apply(document)
    if not overlaps(result, patch.ids):
        return patch
    draft, present = Draft(result, author), [entry for entry in patch.entries if entry.id in result]
    guests = (entry for entry in present if entry.speaker_by or entry.original_text is None)
    seat(draft, {e.id for e in guests if e.id not in document or document[e.id].word.speaker != e.word.speaker})
    indices = [index_among(draft.entries, draft.changed.get(entry.id, entry)) for entry in present]
    for index in indices:
        _round_off(draft, index)
    for index in indices:
        if _overlaps(result, draft.entries, index):
            draft.settle(index, index + 1)
    if any(_overlaps(result, draft.entries, index) for index in indices):  # the trouble reaches further
        draft.fit_all()
    entries = {entry.id: entry for entry in patch.entries} | draft.changed
    return Patch(tuple(entries.values()), patch.parts | draft.parts)


def overlaps(document: Document, word_ids: Iterable[int]) -> bool:
    """Whether any of these words lies over a neighbour, or outside the recording."""
    return any(_overlaps(document, document.entries, document.index(i)) for i in word_ids if i in document)


def neighbours(document: Document, word_ids: Iterable[int]) -> set[int]:
    indices = (document.index(i) for i in word_ids if i in document)
    return {document.entries[other].id for index in indices for other in _beside(document.entries, index)}


def _beside(entries: Sequence[Entry], index: int) -> list[int]:
    return [other for step in (-1, 1) if (other := timed_neighbour(entries, index, step)) is not None]


def _overlaps(document: Document, entries: Sequence[Entry], index: int) -> bool:
    entry, frame = entries[index], document.frame
    if not (span := entry.word.span):
        return False
    outside = (span[0] < frame.start or span[1] > frame.duration) and span != entry.original_span
    return outside or any(
        document.crosses(entries[min(index, at)], entries[max(index, at)]) for at in _beside(entries, index)
    )


def _round_off(draft: Draft, index: int) -> None:
    """Times that followed the speech were rounded, so a word may miss the boundary that it shared."""
    for other in _beside(draft.entries, index):
        entry, theirs = draft.entries[index], draft.entries[other].word.span
        if (own := entry.word.span) and theirs:
            span = (theirs[1], own[1]) if other < index else (own[0], theirs[0])
            if 0 < abs(span[0] - own[0]) + abs(span[1] - own[1]) < _ROUNDING:
                draft.put(index, replace(entry, word=moved(entry, *span)))


def _merged_entry(current: Entry, old: Entry, new: Entry) -> Entry:
    seconds = round(current.drift - old.drift, 6)
    old, new = old.shifted(seconds), new.shifted(seconds)
    if current == old:
        return new
    takes_times = _same_pins(current, old) and (_close(current, old) or (new.timed_by_hand and not seconds))
    times = new if takes_times else current
    word = replace(_merged(current.word, old.word, new.word), **{name: getattr(times.word, name) for name in _TIMES})
    entry = replace(_merged(current, old, new), word=word, **{name: getattr(times, name) for name in _MARKS})
    if new.word.speaker != old.word.speaker:  # the transcript may since have renamed the speakers, or moved the word
        goes_home = current.speaker_by and not new.speaker_by
        word = replace(word, speaker=current.original_speaker if goes_home else new.word.speaker)
        entry = replace(entry, word=word, original_speaker=None if goes_home else entry.original_speaker)
        if new.original_position is None and current.original_position is not None:
            entry = replace(entry, position=current.original_position, original_position=None)
    if not word.span or entry.phone_edges_by:
        return entry
    # Labels are the edit's if it changed them, and otherwise as they are now, whoever's times they take.
    labelled = new if labels_of(current.word) == labels_of(old.word) else current
    labelled = new if new.phones_by != old.phones_by else labelled
    if labelled.word.phones and labels_of(labelled.word) != labels_of(word):
        word = replace(word, phones=scaled(labelled.word.phones, word.span))
    return replace(entry, word=word, phones_by=labelled.phones_by, original_phones=labelled.original_phones)


def _same_pins(entry: Entry, other: Entry) -> bool:
    def pins(each: Entry) -> dict[str, float]:
        edges = zip(("start", "end"), each.word.span or (), (each.start_by, each.end_by), strict=False)
        return {edge: time for edge, time, by in edges if by} | {str(at): time for at, time in each.phone_pins.items()}

    ours, theirs = pins(entry), pins(other)
    return ours.keys() == theirs.keys() and all(abs(time - theirs[key]) < _ROUNDING for key, time in ours.items())


def _close(entry: Entry, other: Entry) -> bool:
    if entry.word.span and other.word.span:
        return all(abs(a - b) <= _SAME_PLACE for a, b in zip(entry.word.span, other.word.span, strict=True))
    return entry.word.span == other.word.span


def _merged(current: Record, old: Record, new: Record) -> Record:
    untouched = (field.name for field in fields(current) if getattr(current, field.name) == getattr(old, field.name))
    return replace(current, **{name: getattr(new, name) for name in untouched})
