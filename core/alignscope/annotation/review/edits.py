"""What a person can do to a review. Pass one of these to `Review.edit`, followed by its arguments.

Each changes a draft and returns the words by which the history names it.
"""

import math
from dataclasses import replace
from itertools import accumulate, pairwise

from alignscope.annotation.model import Untranscribed, Word
from alignscope.annotation.review.comparison import Alternative
from alignscope.annotation.review.document import Edge, Span, in_order, timed_neighbour
from alignscope.annotation.review.draft import SHORTEST, SQUEEZED, Draft, said_like, unspoken
from alignscope.annotation.review.reconcile import bring_back, twin_of
from alignscope.annotation.review.retyping import retype as retype
from alignscope.annotation.transforms import retimed
from alignscope.errors import InputError, LimitError

TOUCHING = 1e-6
"""Seconds within which two words share a boundary."""
TEXT_LIMIT = 10_000
"""Characters that one correction or note may have."""


def move_boundary(draft: Draft, word_id: int, edge: Edge, time: float, split: bool = False, push: bool = False) -> str:
    """Put an edge of a word at exactly `time`, or as near as it gets without crossing the next boundary.

    The word becomes manual. A word that shares the boundary follows, unless `split` opens a pause between them.
    With `push`, unreviewed words make way, and only reviewed ones stop the move.
    """
    index = _select(draft, word_id)
    word = draft.entries[index].word
    if not word.span:
        raise InputError(f"“{word.text}” is unspoken, so it has no boundary to move.")
    if edge not in ("start", "end") or not math.isfinite(time):
        raise InputError("A boundary is a word's “start” or “end”, and moves to a finite time.")
    side, step = (0, -1) if edge == "start" else (1, 1)
    other = timed_neighbour(draft.entries, index, step)
    other_span = None if other is None else draft.entries[other].word.span
    shared = not split and other_span is not None and abs(other_span[1 - side] - word.span[side]) <= TOUCHING
    outer = draft.room(index, (min(time, word.span[0]), max(time, word.span[1])) if push else None)[side]
    if shared and other is not None and other_span is not None:
        last = other_span[side] - step * SHORTEST
        if push and not draft.entries[other].reviewed:
            shared = (last - time) * step >= 0  # past its far end, the neighbour is pushed whole
        else:
            outer = last
    inner = word.span[1 - side] + step * SHORTEST
    # An imported word may already overlap its neighbour or be very short: it can always stay where it is.
    low, high = (outer, inner) if edge == "start" else (inner, outer)
    time = min(max(float(time), min(low, word.span[side])), max(high, word.span[side]))
    _pin(draft, index, edge, time)
    draft.change_word(index, status="manual")
    if shared and other is not None:
        _pin(draft, other, "end" if edge == "start" else "start", time)
        if draft.entries[other].reviewed:
            draft.change_word(other, status="manual")
    draft.settle(index, index + 1)
    return f"Move the {edge} of “{word.text}”"


def place(draft: Draft, word_id: int, start: float, end: float) -> str:
    """Put a word, spoken or not, at exactly these times. Unreviewed words make way."""
    index = _select(draft, word_id)
    _place(draft, index, start, end)
    draft.settle(index, index + 1)
    return f"Place “{draft.entries[index].word.text}”"


def take_alternative(draft: Draft, word_id: int, alternative: Alternative) -> str:
    """Accept one of the aligner's other readings of a word."""
    if not alternative.word.span:
        return mark_unspoken(draft, word_id)
    place(draft, word_id, *alternative.word.span)
    index = draft.document.index(word_id)
    draft.change_word(
        index, tokens=alternative.word.tokens, phones=alternative.word.phones or draft.entries[index].word.phones
    )
    draft.change(index, accepted_by=draft.author)
    return f"Take another reading of “{draft.entries[index].word.text}”"


def accept(draft: Draft, *word_ids: int) -> str:
    """Say that these words are right as they are. They leave the queue and no longer move."""
    for word_id in word_ids:
        index = _select(draft, word_id)
        draft.change(index, accepted_by=draft.entries[index].accepted_by or draft.author)
    return (
        f"Accept “{draft.document[word_ids[0]].word.text}”" if len(word_ids) == 1 else f"Accept {len(word_ids)} words"
    )


def release(draft: Draft, word_id: int) -> str:
    """Hand an accepted or manual word back to the aligner and the queue."""
    index = _select(draft, word_id)
    draft.change(index, accepted_by=None, start_by=None, end_by=None)
    if draft.entries[index].word.status == "manual":
        draft.change_word(index, status="aligned")
    draft.settle(index, index + 1)
    return f"Release “{draft.entries[index].word.text}”"


def flag(draft: Draft, word_id: int, flagged: bool = True, note: str | None = None) -> str:
    """Raise or lower a word's flag. A `note` of None leaves the note as it is."""
    index = _select(draft, word_id)
    word = draft.entries[index].word
    draft.change_word(index, flagged=bool(flagged), note=word.note if note is None else _within_limit(note))
    return f"{'Flag' if flagged else 'Unflag'} “{word.text}”"


def change_text(draft: Draft, word_id: int, text: str) -> str:
    """Respell a word. Several words share its time; a reviewed word keeps its outer boundaries."""
    index = _select(draft, word_id)
    entry, texts = draft.entries[index], _split(text)
    old = entry.word
    if texts == [old.text]:
        return "Change nothing"
    words = [
        replace(old, text=part, tokens=(), phones=(), reading=None, raw_start=None, raw_end=None, separator=" ")
        for part in texts
    ]
    words[-1] = replace(words[-1], separator=old.separator)
    if old.span and len(words) > 1:
        words = _spread(words, old.span)
    draft.change(index, word=words[0])
    if len(words) > 1:
        # The outer edges stay pinned, and the guessed ones between go back to the aligner and the queue.
        held = entry.accepted_by or entry.start_by or entry.end_by or draft.author
        start_by, end_by = (held, held) if entry.reviewed and old.span else (entry.start_by, entry.end_by)
        draft.change(index, accepted_by=None, start_by=start_by, end_by=None)
        draft.insert(index + 1, words[1:])
        draft.change(index + len(words) - 1, end_by=end_by)
    draft.settle(index, index + len(words))
    return f"Change “{old.text}” to “{' '.join(texts)}”"


def insert(draft: Draft, after_id: int | None, text: str, span: Span | None = None) -> str:
    """Add words after a word, or first of all. One word given a `span` is manual; otherwise the aligner places them."""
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
    index = _select(draft, word_id)
    word = draft.entries[index].word
    draft.change(index, word=unspoken(word), accepted_by=draft.author, start_by=None, end_by=None)
    draft.settle(index, index + 1)
    return f"Mark “{word.text}” unspoken"


def mark_spoken(draft: Draft, word_id: int) -> str:
    """Give an unspoken word times again, to be reviewed."""
    index = _select(draft, word_id)
    word = draft.entries[index].word
    if not word.span:
        draft.change(index, word=_spread([word], _guess(draft, index, 1))[0], accepted_by=None, spoken=True)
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


def _select(draft: Draft, word_id: int) -> int:
    draft.focus = word_id
    return draft.document.index(word_id)


def _pin(draft: Draft, index: int, edge: Edge, time: float) -> None:
    word = draft.entries[index].word
    assert word.span is not None
    if edge == "start":
        draft.change(index, word=replace(retimed(word, time, word.span[1]), start_spread=0.0), start_by=draft.author)
    else:
        draft.change(index, word=replace(retimed(word, word.span[0], time), end_spread=0.0), end_by=draft.author)


def _place(draft: Draft, index: int, start: float, end: float) -> None:
    _check_room(draft, index, (start, end))
    word = retimed(draft.entries[index].word, float(start), float(end))
    word = replace(word, status="manual", start_spread=0.0, end_spread=0.0)
    draft.change(index, word=word, start_by=draft.author, end_by=draft.author)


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
    beside = draft.entries[like].word if draft.entries else Word("")
    draft.insert(index, [said_like(Word(part, line=beside.line), beside) for part in texts])
    if span and by_hand:
        _check_room(draft, index, span)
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
        replace(word, start=start, end=end, status="estimated", review_priority=1.0)
        for word, (start, end) in zip(words, pairwise(times), strict=True)
    ]


def _split(text: str) -> list[str]:
    if not text.split():
        raise InputError("Type a word. To take one out of the text, delete it.")
    return _within_limit(text).split()


def _within_limit(text: str) -> str:
    if len(text) > TEXT_LIMIT:
        raise LimitError(f"That text has {len(text):,} characters; one edit takes up to {TEXT_LIMIT:,}.")
    return text
