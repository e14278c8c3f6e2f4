"""Edits of where a word lies, and of whether it may still move."""

import math
from dataclasses import replace

from alignscope.annotation.review.comparison import Alternative
from alignscope.annotation.review.document import NO_HAND_PHONES, NO_HAND_TIMES, Edge, Entry, Span, timed_neighbour
from alignscope.annotation.review.draft import SHORTEST, SLIVER, Draft, unspoken
from alignscope.annotation.review.phones import moved
from alignscope.errors import InputError

TOUCHING = 1e-6
"""Seconds within which two words share a boundary."""


def move_boundary(draft: Draft, word_id: int, edge: Edge, time: float, split: bool = False, push: bool = False) -> str:
    """Put an edge of a word at exactly `time`, or as near as it gets without crossing the next boundary.

    The word becomes manual. A word that shares the boundary follows, unless `split` opens a pause between them.
    With `push`, unreviewed words make way, and only reviewed ones stop the move.
    """
    index = draft.select(word_id)
    word = draft.entries[index].word
    if not word.span:
        raise InputError(f"“{word.text}” is unspoken, so it has no boundary to move.")
    if edge not in ("start", "end") or not math.isfinite(time):
        raise InputError("A boundary is a word's “start” or “end”, and moves to a finite time.")
    side, step = (0, -1) if edge == "start" else (1, 1)
    touching = _touching(draft, index, step)
    other = None if split else touching
    outer = draft.room(index, (min(time, word.span[0]), max(time, word.span[1])) if push else None)[side]
    if other is not None:
        last = _innermost(draft.entries[other])[1 - side]
        if not push or draft.entries[other].reviewed:
            outer = last
        elif (last - time) * step < 0:
            other = None  # past its far end, the neighbour is pushed whole
    inner = _innermost(draft.entries[index])[side]
    # An imported word may already overlap its neighbour or be very short: it can always stay where it is.
    low, high = (outer, inner) if edge == "start" else (inner, outer)
    time = min(max(float(time), min(low, word.span[side])), max(high, word.span[side]))
    opens_pause = split and (time - word.span[side]) * step < 0
    facing: Edge = "end" if edge == "start" else "start"
    if other is not None:
        _pin(draft, other, facing, time)
        if draft.entries[other].reviewed:
            draft.change_word(other, status="manual")
    elif not opens_pause:
        unpin_neighbour(draft, index, step, time)
    elif touching is not None and not (entry := draft.entries[touching]).reviewed:  # or the aligner would close it
        draft.change(touching, **{f"{facing}_by": getattr(entry, f"{facing}_by") or draft.author})
    _pin(draft, index, edge, time)
    draft.change_word(index, status="manual")
    if not opens_pause:
        draft.settle(index, index + 1, side=edge)
    return f"Move the {edge} of “{word.text}”"


def place(draft: Draft, word_id: int, start: float, end: float, meet: bool | tuple[bool, bool] = False) -> str:
    """Put a word, spoken or not, at exactly these times. Unreviewed words make way, and close any sliver of a gap.

    With `meet`, for both edges or for each, an unreviewed neighbour meets the word across a gap of any length.
    """
    index = draft.select(word_id)
    place_at(draft, index, start, end)
    draft.settle(index, index + 1)
    _close_gaps(draft, index, meet if isinstance(meet, tuple) else (meet, meet))
    return f"Place “{draft.entries[index].word.text}”"


def take_alternative(draft: Draft, word_id: int, alternative: Alternative) -> str:
    """Accept one of the aligner's other readings of a word."""
    if not alternative.word.span:
        return mark_unspoken(draft, word_id)
    place(draft, word_id, *alternative.word.span)
    index = draft.document.index(word_id)
    draft.change_word(index, tokens=alternative.word.tokens)
    draft.change(index, accepted_by=draft.author)
    return f"Take another reading of “{draft.entries[index].word.text}”"


def accept(draft: Draft, *word_ids: int) -> str:
    """Say that these words are right as they are. They leave the queue and no longer move."""
    for word_id in word_ids:
        index = draft.select(word_id)
        draft.change(index, accepted_by=draft.entries[index].accepted_by or draft.author)
    return (
        f"Accept “{draft.document[word_ids[0]].word.text}”" if len(word_ids) == 1 else f"Accept {len(word_ids)} words"
    )


def release(draft: Draft, word_id: int) -> str:
    """Hand an accepted or manual word back to the aligner and the queue."""
    index = draft.select(word_id)
    for step, pin in (-1, "end_by"), (1, "start_by"):  # a shared boundary was pinned on both of its sides
        other = _touching(draft, index, step)
        if other is not None and not draft.entries[other].reviewed and getattr(draft.entries[other], pin):
            draft.change(other, **{pin: None})
    draft.change(index, **NO_HAND_TIMES | NO_HAND_PHONES)
    if draft.entries[index].word.status == "manual":
        draft.change_word(index, status="aligned")
    draft.settle(index, index + 1)
    return f"Release “{draft.entries[index].word.text}”"


def mark_unspoken(draft: Draft, word_id: int) -> str:
    """Keep a word in the text, without times."""
    index = draft.select(word_id)
    word = draft.entries[index].word
    draft.change(index, word=unspoken(word), **NO_HAND_TIMES | NO_HAND_PHONES | {"accepted_by": draft.author})
    draft.settle(index, index + 1)
    return f"Mark “{word.text}” unspoken"


def unpin_neighbour(draft: Draft, index: int, step: int, time: float) -> None:
    """Before a word's edge goes to `time`. An unreviewed neighbour's pin on that same boundary has had its day."""
    other, side, pin = timed_neighbour(draft.entries, index, step), step < 0, "end_by" if step < 0 else "start_by"
    if other is None or (entry := draft.entries[other]).reviewed or not (by := getattr(entry, pin)):
        return
    assert entry.word.span is not None
    crossed = (time - entry.word.span[side]) * step > 0
    shared = _touching(draft, index, step) is not None and time != entry.word.span[side]
    if shared or (crossed and by == draft.author):
        draft.change(other, **{pin: None})


def check_room(draft: Draft, index: int, span: Span) -> None:
    text = draft.entries[index].word.text
    if not span[1] - span[0] >= SHORTEST * 0.999:
        raise InputError(f"“{text}” must end at least {SHORTEST * 1000:g} ms after it starts.")
    low, high = draft.room(index, span)
    if span[0] < low or span[1] > high:
        limit = f"start before {low:.3f}" if span[0] < low else f"end after {high:.3f}"
        raise InputError(f"“{text}” cannot {limit} s: it would cross a reviewed word or an end of the recording.")


def _touching(draft: Draft, index: int, step: int) -> int | None:
    """The index of the word that shares this one's start (`step` -1) or end (1)."""
    other = timed_neighbour(draft.entries, index, step)
    own, theirs = draft.entries[index].word.span, None if other is None else draft.entries[other].word.span
    return other if own and theirs and abs(theirs[step < 0] - own[step > 0]) <= TOUCHING else None


def _innermost(entry: Entry) -> Span:
    """The latest start and the earliest end that a word can be given, if its other edge and its phones' pins stay."""
    start, end = entry.word.span or (0.0, 0.0)
    pins = entry.phone_pins.values()
    return min(pins, default=end) - SHORTEST, max(pins, default=start) + SHORTEST


def _pin(draft: Draft, index: int, edge: Edge, time: float) -> None:
    entry = draft.entries[index]
    assert entry.word.span is not None
    start, end = entry.word.span
    if edge == "start":
        draft.change(index, word=replace(moved(entry, time, end), start_spread=0.0), start_by=draft.author)
    else:
        draft.change(index, word=replace(moved(entry, start, time), end_spread=0.0), end_by=draft.author)


def place_at(draft: Draft, index: int, start: float, end: float) -> None:
    check_room(draft, index, (start, end))
    entry = draft.entries[index]
    if not all(start < time < end for time in entry.phone_pins.values()):
        raise InputError(f"“{entry.word.text}” would leave out a phone's edge that was set by hand. Release it first.")
    unpin_neighbour(draft, index, -1, start)
    unpin_neighbour(draft, index, 1, end)
    word = replace(moved(entry, float(start), float(end)), status="manual", start_spread=0.0, end_spread=0.0)
    draft.change(index, word=word, start_by=draft.author, end_by=draft.author)


def _close_gaps(draft: Draft, index: int, meet: tuple[bool, bool]) -> None:
    own = draft.entries[index].word.span
    for side, step in enumerate((-1, 1)):
        other = timed_neighbour(draft.entries, index, step)
        if other is None or not own or (entry := draft.entries[other]).reviewed or not (span := entry.word.span):
            continue
        gap, pinned = (span[1 - side] - own[side]) * step, entry.start_by if side else entry.end_by
        if gap > 0 and (meet[side] or gap < SLIVER) and not pinned:
            word = moved(entry, own[1], span[1]) if side else moved(entry, span[0], own[0])
            draft.put(other, replace(entry, word=word))
