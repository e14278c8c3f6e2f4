"""Undoing or redoing an edit in a document that has changed since it was made."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import TypeVar

from alignscope.annotation.model import Word
from alignscope.annotation.review.document import Document, Entry, index_among, timed_neighbour
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.phones import labels_of, scaled
from alignscope.annotation.review.seating import seat
from alignscope.annotation.review.store.rows import Patch

Record = TypeVar("Record", Word, Entry)
_TIMES = ("start", "end", "status", "tokens", "phones", "raw_start", "raw_end", "start_spread", "end_spread")
_MARKS = ("start_by", "end_by", "phone_edges_by", "phones_by", "original_phones")
_SAME_PLACE = 0.05  # seconds by which two alignments of one word may differ


def altered(document: Document, expected: Patch) -> set[int]:
    """The words that are no longer as `expected` left them."""
    return {entry.id for entry in expected.entries if document.find(entry.id) != entry}


def rebased(document: Document, expected: Patch, wanted: Patch, author: str) -> Patch:
    """The change from `expected` to `wanted`, leaving alone whatever a later alignment has changed."""
    parts = dict(wanted.parts)
    if "untranscribed" in parts:
        old, new = set(expected.parts["untranscribed"]), set(parts["untranscribed"])
        stretches = set(document.untranscribed) - (old - new) | (new - old)
        parts["untranscribed"] = tuple(sorted(stretches, key=lambda stretch: stretch.start))
    if "notice" in parts and document.notice != expected.parts["notice"]:
        del parts["notice"]
    pairs = zip(expected.entries, wanted.entries, strict=True)
    entries = {old.id: _merged_entry(document.find(old.id) or old, old, new) for old, new in pairs}
    result = document.updated(entries.values(), **parts)
    if overlaps(result, entries):
        draft, present = Draft(result, author), [word_id for word_id in entries if word_id in result]
        seat(draft, {i for i in present if i not in document or document[i].word.speaker != result[i].word.speaker})
        for word_id in present:
            index = index_among(draft.entries, draft.changed.get(word_id) or result[word_id])
            draft.settle(index, index + 1)
        entries |= draft.changed
        parts |= draft.parts
    return Patch(tuple(entries.values()), parts)


def overlaps(document: Document, word_ids: Iterable[int]) -> bool:
    """Whether any of these words lies over a neighbour, or outside the recording."""
    entries, frame = document.entries, document.frame
    for index in (document.index(i) for i in word_ids if i in document):
        entry = entries[index]
        if not (span := entry.word.span):
            continue
        if (span[0] < frame.start or span[1] > frame.duration) and span != entry.original_span:
            return True
        for other in timed_neighbour(entries, index, -1), timed_neighbour(entries, index, 1):
            if other is not None and document.crosses(entries[min(index, other)], entries[max(index, other)]):
                return True
    return False


def _merged_entry(current: Entry, old: Entry, new: Entry) -> Entry:
    seconds = round(current.drift - old.drift, 6)
    old, new = old.shifted(seconds), new.shifted(seconds)
    if current == old:
        return new
    takes_times = _pins(current) == _pins(old) and (_close(current, old) or (new.timed_by_hand and not seconds))
    times = new if takes_times else current
    word = replace(_merged(current.word, old.word, new.word), **{name: getattr(times.word, name) for name in _TIMES})
    entry = replace(_merged(current, old, new), word=word, **{name: getattr(times, name) for name in _MARKS})
    if new.word.speaker != old.word.speaker and new.original_position is None and current.original_position is not None:
        entry = replace(entry, position=current.original_position, original_position=None)
    if not word.span or entry.phone_edges_by:
        return entry
    # Labels are the edit's if it changed them, and otherwise as they are now, whoever's times they take.
    labelled = new if labels_of(current.word) == labels_of(old.word) else current
    labelled = new if new.phones_by != old.phones_by else labelled
    if labelled.word.phones and labels_of(labelled.word) != labels_of(word):
        word = replace(word, phones=scaled(labelled.word.phones, word.span))
    return replace(entry, word=word, phones_by=labelled.phones_by, original_phones=labelled.original_phones)


def _pins(entry: Entry) -> list[float | None]:
    """Rounded as a shift rounds them."""
    word = entry.word
    times = word.start if entry.start_by else None, word.end if entry.end_by else None, *entry.phone_pins.values()
    return [time and round(time, 4) for time in times]


def _close(entry: Entry, other: Entry) -> bool:
    if entry.word.span and other.word.span:
        return all(abs(a - b) <= _SAME_PLACE for a, b in zip(entry.word.span, other.word.span, strict=True))
    return entry.word.span == other.word.span


def _merged(current: Record, old: Record, new: Record) -> Record:
    untouched = (field.name for field in fields(current) if getattr(current, field.name) == getattr(old, field.name))
    return replace(current, **{name: getattr(new, name) for name in untouched})
