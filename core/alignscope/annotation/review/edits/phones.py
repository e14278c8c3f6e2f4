"""Edits of a word's phones. Its outer edges are the word's own, and move with it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from alignscope.annotation.review.document import Entry
from alignscope.annotation.review.draft import SHORTEST, Draft
from alignscope.annotation.review.phones import aligned_again, labels_of, pronounced, relabelled
from alignscope.errors import InputError, LimitError

MOST_PHONES = 200
LONGEST_LABEL = 100


def move_phone_boundary(draft: Draft, word_id: int, index: int, time: float) -> str:
    """Put the start of phone `index` at exactly `time`, or as near as it gets. The word becomes manual."""
    at, entry = _with_phone(draft, word_id, index)
    if not index or not math.isfinite(time):
        raise InputError("A boundary between two phones moves to a finite time. The first starts with its word.")
    phones = list(entry.word.phones)
    before, after = phones[index - 1 : index + 1]
    time = min(max(float(time), min(before.start + SHORTEST, after.start)), max(after.end - SHORTEST, after.start))
    phones[index - 1 : index + 1] = replace(before, end=time), replace(after, start=time)
    edges_by = tuple(sorted((dict(entry.phone_edges_by) | {index: draft.author}).items()))
    draft.change(at, word=replace(entry.word, phones=tuple(phones), status="manual"), phone_edges_by=edges_by)
    return f"Move the start of {after.text} in “{entry.word.text}”"


def relabel_phone(draft: Draft, word_id: int, index: int, text: str) -> str:
    """Give one phone another label; no edge moves. Several labels share its time."""
    at, entry = _with_phone(draft, word_id, index)
    phones, labels = entry.word.phones, _labels(text)
    old = phones[index]
    if labels == (old.text,):
        return "Change nothing"
    span = replace(entry.word, start=old.start, end=old.end, phones=())
    new = (len(labels) > 1 and draft.align_phones(span, labels)) or relabelled(span, labels)
    draft.change(
        at,
        word=replace(entry.word, phones=(*phones[:index], *new, *phones[index + 1 :])),
        phones_by=draft.author,
        phone_edges_by=tuple((edge + (len(new) - 1) * (edge > index), by) for edge, by in entry.phone_edges_by),
    )
    return f"Change {old.text} to {' '.join(labels)} in “{entry.word.text}”"


def set_phones(draft: Draft, word_id: int, labels: str | Sequence[str]) -> str:
    """Give a word another pronunciation, which is aligned inside it and then stays whatever the aligner prefers."""
    at, entry = _with_phone(draft, word_id, None)
    labels = _labels(labels if isinstance(labels, str) else " ".join(labels))
    new = entry
    if labels != labels_of(entry.word):
        new = aligned_again(pronounced(entry, relabelled(entry.word, labels)), draft.align_phones)
    # To take out a phone is to take out an edge, but someone else's is not dropped unnoticed.
    kept = set(new.phone_pins.values())
    if any(by != draft.author and entry.phone_pins[edge] not in kept for edge, by in entry.phone_edges_by):
        draft.set_aside(entry)
    draft.change(at, word=new.word, phone_edges_by=new.phone_edges_by, phones_by=draft.author)
    return f"Pronounce “{entry.word.text}” as {' '.join(labels)}"


def _with_phone(draft: Draft, word_id: int, index: int | None) -> tuple[int, Entry]:
    at = draft.select(word_id)
    word = draft.entries[at].word
    if not word.span or word.span[1] <= word.span[0]:
        raise InputError(f"“{word.text}” is unspoken or has no length, so it has no phones.")
    if index is not None and not (isinstance(index, int) and 0 <= index < len(word.phones)):
        raise InputError(f"“{word.text}” has no such phone: it has {len(word.phones)}.")
    if not draft.entries[at].phones_by_hand:
        draft.change(at, original_phones=word.phones)
    return at, draft.entries[at]


def _labels(text: str) -> tuple[str, ...]:
    labels = tuple(text.split())
    if not labels:
        raise InputError("Type a phone. To take one out, type the word's phones without it.")
    if len(labels) > MOST_PHONES or max(map(len, labels)) > LONGEST_LABEL:
        raise LimitError(f"A word takes up to {MOST_PHONES} phones, of up to {LONGEST_LABEL} characters each.")
    return labels
