"""What a person can do to a review. Pass one of these to `Review.edit`, followed by its arguments.

Each changes a draft and returns the words by which the history names it.
"""

import math
from dataclasses import replace
from itertools import accumulate, pairwise

from alignscope.annotation.model import Interval, Untranscribed, Word
from alignscope.annotation.review.comparison import Alternative
from alignscope.annotation.review.document import Edge, Entry, Span, in_order, timed_neighbour
from alignscope.annotation.review.draft import (
    NO_HAND_PHONES,
    NO_HAND_TIMES,
    SHORTEST,
    SLIVER,
    SQUEEZED,
    Draft,
    said_like,
    unspoken,
)
from alignscope.annotation.review.phone_edits import move_phone_boundary as move_phone_boundary
from alignscope.annotation.review.phone_edits import relabel_phone as relabel_phone
from alignscope.annotation.review.phone_edits import set_phones as set_phones
from alignscope.annotation.review.phones import UNKNOWN, evenly, moved, scaled
from alignscope.annotation.review.reconcile import bring_back, twin_of
from alignscope.annotation.review.retyping import retype as retype
from alignscope.annotation.review.speakers import give_to as give_to
from alignscope.errors import InputError, LimitError

TOUCHING = 1e-6
"""Seconds within which two words share a boundary."""
TEXT_LIMIT = 10_000
"""Characters that one correction or note may have."""

_SAME_TURN = 1.0  # seconds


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
        _unpin_neighbour(draft, index, step, time)
    elif touching is not None and not (entry := draft.entries[touching]).reviewed:  # or the aligner would close it
        draft.change(touching, **{f"{facing}_by": getattr(entry, f"{facing}_by") or draft.author})
    _pin(draft, index, edge, time)
    draft.change_word(index, status="manual")
    if not opens_pause:
        draft.settle(index, index + 1)
    return f"Move the {edge} of “{word.text}”"


def place(draft: Draft, word_id: int, start: float, end: float, meet: bool | tuple[bool, bool] = False) -> str:
    """Put a word, spoken or not, at exactly these times. Unreviewed words make way, and close any sliver of a gap.

    With `meet`, for both edges or for each, an unreviewed neighbour meets the word across a gap of any length.
    """
    index = draft.select(word_id)
    _place(draft, index, start, end)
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


def flag(draft: Draft, word_id: int, flagged: bool = True, note: str | None = None) -> str:
    """Raise or lower a word's flag. A `note` of None leaves the note as it is."""
    index = draft.select(word_id)
    word = draft.entries[index].word
    draft.change_word(index, flagged=bool(flagged), note=word.note if note is None else _within_limit(note))
    return f"{'Flag' if flagged else 'Unflag'} “{word.text}”"


def change_text(draft: Draft, word_id: int, text: str) -> str:
    """Respell a word. Several words share its time; a reviewed word keeps its outer boundaries."""
    index = draft.select(word_id)
    entry, texts = draft.entries[index], _split(text)
    old = entry.word
    if texts == [old.text]:
        return "Change nothing"
    words = [
        replace(old, text=part, tokens=(), reading=None, raw_start=None, raw_end=None, separator=" ") for part in texts
    ]
    words[-1] = replace(words[-1], separator=old.separator)
    if old.span and len(words) > 1:
        words = _spread(words, old.span)
    draft.change(index, word=words[0], text_by=draft.author)
    if len(words) > 1:
        if entry.phones_by_hand:
            draft.set_aside(entry)
        # The outer edges stay pinned, and the guessed ones between go back to the aligner and the queue.
        held = draft.author if entry.reviewed and old.span else None
        start_by, end_by = entry.start_by or held, entry.end_by or held
        draft.change(index, accepted_by=None, start_by=start_by, end_by=None, **NO_HAND_PHONES)
        draft.insert(index + 1, words[1:])
        draft.change(index + len(words) - 1, end_by=end_by)
    draft.settle(index, index + len(words))
    return f"Change “{old.text}” to “{' '.join(texts)}”"


def insert(draft: Draft, after_id: int | None, text: str, span: Span | None = None) -> str:
    """Add words after a word, or first of all, for the aligner to place.

    With a `span` they go there, wherever in that word's speaker's text it lies, and one word alone is manual.
    """
    index = 0 if after_id is None else draft.document.index(after_id) + 1
    return _insert(draft, index, text, span, max(index - 1, 0), by_hand=span is not None)


def insert_before(draft: Draft, word_id: int, text: str, span: Span | None = None) -> str:
    """As `insert`, but the words join the speaker and the line of the word that follows them."""
    index = draft.document.index(word_id)
    return _insert(draft, index, text, span, index, by_hand=span is not None)


def delete(draft: Draft, word_id: int) -> str:
    """Take a word out of the text."""
    index = draft.document.index(word_id)
    word = draft.entries[index].word
    draft.remove(index)
    if index and draft.entries[index - 1].word.line == word.line and "\n" in word.separator:
        draft.change_word(index - 1, separator=word.separator)
    draft.settle(index, index, like=word)
    draft.focus = draft.entries[min(index, len(draft.entries) - 1)].id if draft.entries else None
    return f"Delete “{word.text}”"


def mark_unspoken(draft: Draft, word_id: int) -> str:
    """Keep a word in the text, without times."""
    index = draft.select(word_id)
    word = draft.entries[index].word
    draft.change(index, word=unspoken(word), **NO_HAND_TIMES | NO_HAND_PHONES | {"accepted_by": draft.author})
    draft.settle(index, index + 1)
    return f"Mark “{word.text}” unspoken"


def mark_spoken(draft: Draft, word_id: int) -> str:
    """Give an unspoken word times again, to be reviewed."""
    index = draft.select(word_id)
    word = draft.entries[index].word
    if not word.span:
        (timed,) = _spread([word], _guess(draft, index, 1))
        draft.change(index, word=timed, accepted_by=None, spoken=True, spoken_by=draft.author)
        draft.settle(index, index + 1)
    return f"Mark “{word.text}” spoken"


def adopt(draft: Draft, stretch: Untranscribed, text: str | None = None) -> str:
    """Turn a stretch of untranscribed speech into words: those the model heard, or `text`."""
    if stretch not in draft.untranscribed:
        raise InputError("That stretch of untranscribed speech has changed. Select it again.")
    middle = (stretch.start + stretch.end) / 2
    earlier = [i for i, entry in enumerate(draft.entries) if entry.word.span and entry.word.span[0] < middle]
    draft.untranscribed = tuple(other for other in draft.untranscribed if other != stretch)
    text = stretch.heard if text is None else text
    last = max(earlier, default=-1)
    return _insert(draft, last + 1, text, (stretch.start, stretch.end), max(last, 0), by_hand=False)


def restore(draft: Draft, word_id: int) -> str:
    """Bring back a word that was set aside, at the times it had."""
    entry = next((entry for entry in draft.document.set_aside if entry.id == word_id), None)
    if entry is None:
        raise InputError("That word is not among those set aside.")
    span = entry.word.span
    index = twin_of(draft, entry)
    if index is None:
        index = in_order([*draft.entries, entry]).index(entry)
        if span:
            earlier = (i for i, other in enumerate(draft.entries) if other.word.span and other.word.span[0] < span[0])
            index = max(earlier, default=-1) + 1
        draft.insert(index, [entry.word])
    if span:
        _check_room(draft, index, span)
    bring_back(draft, entry, index)
    draft.settle(index, index + 1)
    draft.focus = draft.entries[index].id
    return f"Restore “{entry.word.text}”"


def dismiss_notice(draft: Draft) -> str:
    draft.parts["notice"] = ""
    return "Dismiss the notice"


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


def _unpin_neighbour(draft: Draft, index: int, step: int, time: float) -> None:
    """Before a word's edge goes to `time`. An unreviewed neighbour's pin on that same boundary has had its day."""
    other, side, pin = timed_neighbour(draft.entries, index, step), step < 0, "end_by" if step < 0 else "start_by"
    if other is None or (entry := draft.entries[other]).reviewed or not (by := getattr(entry, pin)):
        return
    assert entry.word.span is not None
    crossed = (time - entry.word.span[side]) * step > 0
    shared = _touching(draft, index, step) is not None and time != entry.word.span[side]
    if shared or (crossed and by == draft.author):
        draft.change(other, **{pin: None})


def _place(draft: Draft, index: int, start: float, end: float) -> None:
    _check_room(draft, index, (start, end))
    entry = draft.entries[index]
    if not all(start < time < end for time in entry.phone_pins.values()):
        raise InputError(f"“{entry.word.text}” would leave out a phone's edge that was set by hand. Release it first.")
    _unpin_neighbour(draft, index, -1, start)
    _unpin_neighbour(draft, index, 1, end)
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


def _check_room(draft: Draft, index: int, span: Span) -> None:
    text = draft.entries[index].word.text
    if not span[1] - span[0] >= SHORTEST * 0.999:
        raise InputError(f"“{text}” must end at least {SHORTEST * 1000:g} ms after it starts.")
    low, high = draft.room(index, span)
    if span[0] < low or span[1] > high:
        limit = f"start before {low:.3f}" if span[0] < low else f"end after {high:.3f}"
        raise InputError(f"“{text}” cannot {limit} s: it would cross a reviewed word or an end of the recording.")


def _insert(draft: Draft, index: int, text: str, span: Span | None, like: int, *, by_hand: bool) -> str:
    """The new words take their speaker and their line from the word at `like`."""
    texts = _split(text)
    if span and by_hand and draft.entries:
        index, like = _index_at(draft, span, index, like)
    beside = draft.entries[like].word if draft.entries else Word("")
    draft.insert(index, [said_like(Word(part, line=beside.line), beside) for part in texts])
    if span and by_hand:
        _check_room(draft, index, span)
        _unpin_neighbour(draft, index, -1, span[0])
        _unpin_neighbour(draft, index + len(texts) - 1, 1, span[1])
    words = [entry.word for entry in draft.entries[index : index + len(texts)]]
    for i, word in enumerate(_spread(words, span or _guess(draft, index, len(texts))), index):
        draft.change(i, word=word)
    if span and by_hand:
        draft.change(index, start_by=draft.author)
        draft.change(index + len(texts) - 1, end_by=draft.author)
        if len(texts) == 1:
            _place(draft, index, *span)
    draft.settle(index, index + len(texts))
    draft.focus = draft.entries[index].id
    return f"Insert “{' '.join(texts)}”"


def _index_at(draft: Draft, span: Span, index: int, like: int) -> tuple[int, int]:
    """The index and the model for words of `like`'s speaker at these times: those given, if they agree with them."""
    speaker, middle = draft.entries[like].word.speaker, sum(span) / 2
    before, after, gaps = -1, len(draft.entries), [math.inf, math.inf]
    for at, entry in enumerate(draft.entries):
        if entry.word.speaker == speaker and (own := entry.word.span):
            if sum(own) / 2 > middle:
                after, gaps[1] = at, own[0] - span[1]
                break
            before, gaps[0] = at, span[0] - own[1]
    if before < index <= after and (like not in (before, after) or gaps[like == after] <= min(gaps) + _SAME_TURN):
        return index, like
    return (before + 1, before) if gaps[0] <= gaps[1] else (after, after)


def _guess(draft: Draft, index: int, n: int) -> Span:
    """Times for `n` words that have none: the pause at their place, widened into unreviewed neighbours if short."""
    start, end = draft.room(index)
    lack = max(n * 4 * SQUEEZED - (end - start), 0) / 2
    low, high = draft.room(index, (start - lack, end + lack))
    if high - low < n * SQUEEZED:
        raise InputError("The words on both sides are reviewed and leave no room. Open a pause between them first.")
    return max(start - lack, low), min(end + lack, high)


def _spread(words: list[Word], span: Span) -> list[Word]:
    """The words, sharing a span in proportion to their lengths."""
    lengths = [0, *accumulate(len(word.text) for word in words)]
    times = [span[0] + (span[1] - span[0]) * length / lengths[-1] for length in lengths[:-1]] + [span[1]]
    return [
        replace(word, start=start, end=end, phones=_share(word, (start, end)), status="estimated", review_priority=1.0)
        for word, (start, end) in zip(words, pairwise(times), strict=True)
    ]


def _share(word: Word, span: Span) -> tuple[Interval, ...]:
    """Of the phones of a word that is split, those of one part. They stand until a model gives better."""
    under = [phone for phone in word.phones if span[0] <= (phone.start + phone.end) / 2 < span[1]]
    return scaled(under, span) if under else evenly([UNKNOWN], span) if word.phones else ()


def _split(text: str) -> list[str]:
    if not text.split():
        raise InputError("Type a word. To take one out of the text, delete it.")
    return _within_limit(text).split()


def _within_limit(text: str) -> str:
    if len(text) > TEXT_LIMIT:
        raise LimitError(f"That text has {len(text):,} characters; one edit takes up to {TEXT_LIMIT:,}.")
    return text
