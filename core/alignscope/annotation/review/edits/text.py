"""Edits of which words there are, and of what is noted about them."""

import math
from dataclasses import replace
from itertools import accumulate, pairwise

from alignscope.annotation.model import Interval, Untranscribed, Word
from alignscope.annotation.review.document import NO_HAND_PHONES, Span
from alignscope.annotation.review.draft import SQUEEZED, Draft, said_like
from alignscope.annotation.review.edits.times import check_room, place_at, unpin_neighbour
from alignscope.annotation.review.phones import UNKNOWN, evenly, scaled
from alignscope.errors import InputError, LimitError

TEXT_LIMIT = 10_000
"""Characters that one correction or note may have."""

_SAME_TURN = 1.0  # seconds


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
    take_out(draft, draft.document.index(word_id))
    return f"Delete “{draft.document[word_id].word.text}”"


def take_out(draft: Draft, index: int) -> None:
    word = draft.entries[index].word
    draft.remove(index)
    if index and draft.entries[index - 1].word.line == word.line and "\n" in word.separator:
        draft.change_word(index - 1, separator=word.separator)
    draft.settle(index, index, like=word)
    draft.focus = draft.entries[min(index, len(draft.entries) - 1)].id if draft.entries else None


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


def flag(draft: Draft, word_id: int, flagged: bool = True, note: str | None = None) -> str:
    """Raise or lower a word's flag. A `note` of None leaves the note as it is."""
    index = draft.select(word_id)
    word = draft.entries[index].word
    draft.change_word(index, flagged=bool(flagged), note=word.note if note is None else _within_limit(note))
    return f"{'Flag' if flagged else 'Unflag'} “{word.text}”"


def index_at(draft: Draft, span: Span, index: int, like: int) -> tuple[int, int]:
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


def _insert(draft: Draft, index: int, text: str, span: Span | None, like: int, *, by_hand: bool) -> str:
    """The new words take their speaker and their line from the word at `like`."""
    texts = _split(text)
    if span and by_hand and draft.entries:
        index, like = index_at(draft, span, index, like)
    beside = draft.entries[like].word if draft.entries else Word("")
    draft.insert(index, [said_like(Word(part, line=beside.line), beside) for part in texts])
    if span and by_hand:
        check_room(draft, index, span)
        unpin_neighbour(draft, index, -1, span[0])
        unpin_neighbour(draft, index + len(texts) - 1, 1, span[1])
    words = [entry.word for entry in draft.entries[index : index + len(texts)]]
    for i, word in enumerate(_spread(words, span or _guess(draft, index, len(texts))), index):
        draft.change(i, word=word)
    if span and by_hand:
        draft.change(index, start_by=draft.author)
        draft.change(index + len(texts) - 1, end_by=draft.author)
        if len(texts) == 1:
            place_at(draft, index, *span)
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
