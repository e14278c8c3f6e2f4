"""What follows from any edit, whichever it was: phones fill their words, and no one vouches for what they never saw."""

from dataclasses import replace

from alignscope.annotation.model import Interval, Word
from alignscope.annotation.review.document import Entry, Span, fold, index_among
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.phones import UNKNOWN, Phones, aligned_again, labels_of, pronounced, scaled

CLOSE = 0.005
"""Seconds by which a word's edges may differ from those that its phones were just aligned between."""


def finish(draft: Draft) -> None:
    for entry in [entry for entry in draft.changed.values() if entry.presence == "present"]:
        before = draft.document.find(entry.id)
        finished = _no_longer_accepted(_with_phones(draft, entry, before), before, draft.author)
        if finished is not entry:
            draft.put(index_among(draft.entries, entry), finished)


def complete_phones(draft: Draft) -> str:
    """Give phones to the words that lack them where others have some. An imported word is left as it came."""

    def lacks(entry: Entry) -> bool:
        if len(entry.word.phones) > 1 or entry.phones_by or not _has_length(entry.word):
            return False
        if entry.typed:
            return labels_of(entry.word) in ((), (UNKNOWN,))
        return not (entry.word.phones or draft.document.sources.imported)

    lacking = {at: entry for at, entry in enumerate(draft.entries) if draft.document.phone_sample and lacks(entry)}
    found = draft.pronounce([entry.word for entry in lacking.values()]) if lacking else ()
    for (at, entry), phones in zip(lacking.items(), found, strict=True):
        if phones:
            draft.put(at, replace(entry, word=replace(entry.word, phones=phones)))
    return "Complete the phones"


def _with_phones(draft: Draft, entry: Entry, before: Entry | None) -> Entry:
    word, old = entry.word, before.word if before else Word("")
    respelt = fold(word.text) != fold(old.text)
    if not word.span or not _has_length(word) or not (respelt or word.span != old.span):
        return entry
    if not draft.document.phone_sample or (word.phones and _close(draft.phoned.get(entry.id), word.span)):
        return entry
    if not word.phones:
        phones = old.phones or _loose_phones(draft, old) or (Interval(UNKNOWN, *word.span),)
        entry = replace(entry, word=replace(word, phones=scaled(phones, word.span)))
    # Another aligner's choice of pronunciation is kept, like a person's.
    chosen = draft.document.sources.imported or entry.phone_edges_by
    free = not entry.phones_by and (respelt or not chosen or not old.span)
    if free and (found := draft.align_phones(word, None)):
        new = pronounced(entry, found)
        if len(new.phone_edges_by) < len(entry.phone_edges_by):
            draft.set_aside(before or entry)
        if not new.phone_edges_by:
            return new
        entry = new
    return aligned_again(entry, draft.align_phones)


def _loose_phones(draft: Draft, word: Word) -> Phones:
    """Those of an imported file that lay under a word and did not quite fill it, joined up."""
    slots = (slot for slot in draft.document.frame.slots if slot.holds == "phones" and slot.speaker == word.speaker)
    start, end = word.span or (0.0, 0.0)
    under = [
        phone
        for slot in slots
        for phone in slot.frame.intervals
        if start <= (phone.start + phone.end) / 2 < end and phone.text.strip() and phone.start < phone.end
    ]
    ends = [*(phone.start for phone in under[1:]), *(phone.end for phone in under[-1:])]
    return tuple(replace(phone, end=time) for phone, time in zip(under, ends, strict=True) if phone.start < time)


def _no_longer_accepted(entry: Entry, before: Entry | None, author: str) -> Entry:
    """A word that was accepted and is changed by someone else still holds, now by their hand."""
    if before is None or entry.accepted_by in (None, author) or entry.accepted_by != before.accepted_by:
        return entry
    word, old = entry.word, before.word
    if (word.text, word.span, word.speaker, word.phones) == (old.text, old.span, old.speaker, old.phones):
        return entry
    if not word.span:
        return replace(entry, accepted_by=author)
    return replace(entry, word=replace(word, status="manual"), accepted_by=None)


def _has_length(word: Word) -> bool:
    return word.span is not None and word.span[0] < word.span[1]


def _close(span: Span | None, other: Span) -> bool:
    return span is not None and max(abs(span[0] - other[0]), abs(span[1] - other[1])) <= CLOSE
