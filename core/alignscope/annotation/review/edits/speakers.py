"""Giving words to another speaker, among whose words they then stand in the order of time."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from alignscope.annotation.review.document import timed_neighbour
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.seating import seat
from alignscope.errors import InputError, LimitError

LONGEST_NAME = 100


def give_to(draft: Draft, word_ids: Iterable[int], speaker: str | None) -> str:
    """Give words to a speaker, who may be new. They keep their times, and that speaker's unreviewed words make way."""
    speaker = None if speaker is None else _named(draft, speaker)
    indices = sorted({draft.document.index(word_id) for word_id in word_ids})
    if not (given := [index for index in indices if draft.entries[index].word.speaker != speaker]):
        return "Change nothing"
    for index in given:
        entry = draft.entries[index]
        first = entry.original_speaker if entry.speaker_by else entry.word.speaker
        marks = {"speaker_by": draft.author, "original_speaker": first}
        draft.change(index, word=replace(entry.word, speaker=speaker), **marks)
    words = [draft.entries[index] for index in given]
    ids = {entry.id for entry in words}
    seat(draft, ids)
    with draft.holding(ids):
        for index in [at for at, entry in enumerate(draft.entries) if entry.id in ids]:
            _make_way(draft, index)
    what = f"“{words[0].word.text}”" if len(words) == 1 else f"{len(words):,} words"
    return f"Give {what} to {speaker or 'no speaker'}"


def _make_way(draft: Draft, index: int) -> None:
    word = draft.entries[index].word
    if not word.span:
        return
    low, high = draft.room(index, word.span)
    if word.span[0] < low or word.span[1] > high:
        other = timed_neighbour(draft.entries, index, -1 if word.span[0] < low else 1)
        if other is not None:
            raise InputError(
                f"“{word.text}” would overlap “{draft.entries[other].word.text}” or a reviewed word beyond it, "
                "and one speaker cannot say both. Move one of them first."
            )
    low, high = draft.room(index)
    if word.span[0] < low or word.span[1] > high:
        draft.settle(index, index + 1)


def _named(draft: Draft, typed: str) -> str:
    """A name that differs from a known one only in case, spaces or Unicode form is that one."""

    def plain(name: str) -> str:
        return unicodedata.normalize("NFC", " ".join(name.split()))

    if not (name := plain(typed)):
        raise InputError("Type the speaker's name.")
    known = [speaker for speaker in draft.document.speakers if speaker]
    if typed in known:
        return typed
    if len(name) > LONGEST_NAME:
        raise LimitError(f"A speaker's name may have up to {LONGEST_NAME} characters.")
    return next((speaker for speaker in known if plain(speaker).casefold() == name.casefold()), name)
