"""A word's phones as the word changes: they always fill it, and what was placed by hand stays."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from alignscope.annotation.model import Interval, Word
from alignscope.annotation.review.document import Entry, Span
from alignscope.annotation.transforms import retimed

UNKNOWN = "spn"
"""The one phone of a word whose pronunciation nothing tells, as the Montreal Forced Aligner has it."""

Phones = tuple[Interval, ...]
AlignPhones = Callable[[Word, Sequence[str] | None], Phones | None]
"""Aligns these labels, or else the likeliest pronunciation, so that they fill the word. None if it cannot."""


def labels_of(word: Word) -> tuple[str, ...]:
    return tuple(phone.text for phone in word.phones)


def scaled(phones: Sequence[Interval], span: Span) -> Phones:
    """The phones, filling another span."""
    return retimed(Word("", phones[0].start, phones[-1].end, phones=tuple(phones)), *span).phones


def evenly(labels: Sequence[str], span: Span) -> Phones:
    times = [span[0] + (span[1] - span[0]) * at / len(labels) for at in range(len(labels))] + [span[1]]
    return tuple(Interval(label, *edges) for label, edges in zip(labels, pairwise(times), strict=True))


def moved(entry: Entry, start: float, end: float) -> Word:
    """The entry's word at other times, which must lie outside the phone edges that were placed by hand."""
    word = retimed(entry.word, start, end)
    if not entry.phone_edges_by:
        return word
    pieces = _pieces(entry.word.phones, entry.phone_pins, (start, end))
    return replace(word, phones=tuple(phone for phones, span in pieces for phone in scaled(phones, span)))


def aligned_again(entry: Entry, align: AlignPhones) -> Entry:
    """The same phones, aligned between the edges that were placed by hand."""
    word, phones = entry.word, list[Interval]()
    assert word.span is not None
    for piece, (start, end) in _pieces(word.phones, entry.phone_pins, word.span):
        labels = [phone.text for phone in piece]
        phones += (len(piece) > 1 and align(replace(word, start=start, end=end), labels)) or piece
    return replace(entry, word=replace(word, phones=tuple(phones)))


def pronounced(entry: Entry, phones: Phones) -> Entry:
    """The entry with other phones. Each edge placed by hand goes to its counterpart, if there are enough of them."""
    assert entry.word.span is not None
    targets = counterparts(labels_of(entry.word), [phone.text for phone in phones], list(entry.phone_pins))
    pins = {targets[at]: time for at, time in entry.phone_pins.items() if at in targets}
    phones = tuple(phone for piece, span in _pieces(phones, pins, entry.word.span) for phone in scaled(piece, span))
    edges_by = tuple((targets[at], by) for at, by in entry.phone_edges_by if at in targets)
    return replace(entry, word=replace(entry.word, phones=phones), phone_edges_by=edges_by)


def respelt_like(entry: Entry, other: Word) -> Entry:
    """The entry with the phones of the word that it was respelt to, unless that would undo something done by hand."""
    if entry.phones_by or not (entry.word.span and len(other.phones) > len(entry.phone_edges_by)):
        return entry
    return pronounced(entry, other.phones)


def relabelled(word: Word, labels: Sequence[str]) -> Phones:
    """Times for other labels, with no model: an edge that has a counterpart stays, and the rest share what is left."""
    assert word.span is not None
    targets = counterparts(labels_of(word), labels, range(1, len(word.phones)))
    pins = {new: word.phones[old].start for old, new in targets.items()}
    pieces = _pieces(evenly(labels, word.span), pins, word.span)
    return tuple(phone for piece, span in pieces for phone in evenly([each.text for each in piece], span))


def _pieces(phones: Phones, pins: dict[int, float], span: Span) -> list[tuple[Phones, Span]]:
    """The phones from each pin to the next, with the times that they are to fill."""
    cuts = [(0, span[0]), *sorted(pins.items()), (len(phones), span[1])]
    return [(phones[first:stop], (start, end)) for (first, start), (stop, end) in pairwise(cuts)]


def counterparts(old: Sequence[str], new: Sequence[str], edges: Sequence[int]) -> dict[int, int]:
    """For inner edges of one pronunciation, in order, those of another. Edge i is the start of phone i."""
    same = {
        block.src_start + k: block.dest_start + k
        for block in Levenshtein.opcodes(old, new)
        if block.tag in ("equal", "replace")
        for k in range(block.src_end - block.src_start)
    }
    wanted = {at: same.get(at, max((to + 1 for was, to in same.items() if was < at), default=0)) for at in edges}
    # Where there are too few, the first to go are those at which a phone was taken out.
    kept = sorted(sorted(edges, key=lambda at: (at not in same or not wanted[at], at - 1 not in same))[: len(new) - 1])
    targets, last = {}, 0
    for done, at in enumerate(kept):
        last = targets[at] = min(max(wanted[at], last + 1), len(new) - len(kept) + done)
    return targets
