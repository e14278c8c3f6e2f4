"""Undoing or redoing an edit in a document that has changed since it was made."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import TypeVar

from alignscope.annotation.model import Word
from alignscope.annotation.review.document import Document, Entry, Span, timed_neighbour
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.store.rows import Patch

Record = TypeVar("Record", Word, Entry)
_TIMES = ("start", "end", "status", "tokens", "phones", "raw_start", "raw_end", "start_spread", "end_spread")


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
    pairs = zip(expected.entries, wanted.entries, strict=True)
    entries = {old.id: _merged_entry(document.find(old.id) or old, old, new) for old, new in pairs}
    result = document.updated(entries.values(), **parts)
    if overlaps(result, entries):
        draft = Draft(result, author)
        for index in [result.index(word_id) for word_id in entries if word_id in result]:
            draft.settle(index, index + 1)
        entries |= draft.changed
    return Patch(tuple(entries.values()), parts)


def overlaps(document: Document, word_ids: Iterable[int]) -> bool:
    """Whether any of these words lies over a neighbour. Overlaps that an imported file came with do not count."""
    entries = document.entries
    for index in (document.index(i) for i in word_ids if i in document and document[i].word.span):
        for other in timed_neighbour(entries, index, -1), timed_neighbour(entries, index, 1):
            if other is not None:
                first, second = entries[min(index, other)], entries[max(index, other)]
                came_so = document.sources.imported and _cross(first.original_span, second.original_span)
                if _cross(first.word.span, second.word.span) and not came_so:
                    return True
    return False


def _cross(first: Span | None, second: Span | None) -> bool:
    return first is not None and second is not None and first[1] > second[0]


def _merged_entry(current: Entry, old: Entry, new: Entry) -> Entry:
    if current == old:
        return new
    word = _merged(current.word, old.word, new.word)
    times = new.word if current.word.span == old.word.span else current.word
    entry = replace(_merged(current, old, new), word=replace(word, **{name: getattr(times, name) for name in _TIMES}))
    return entry if times is new.word else replace(entry, start_by=current.start_by, end_by=current.end_by)


def _merged(current: Record, old: Record, new: Record) -> Record:
    untouched = (field.name for field in fields(current) if getattr(current, field.name) == getattr(old, field.name))
    return replace(current, **{name: getattr(new, name) for name in untouched})
