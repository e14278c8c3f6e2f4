"""Where in the order a word belongs that the transcript does not have there: by time, among its speaker's words."""

from collections.abc import Collection
from dataclasses import replace
from heapq import merge

from alignscope.annotation.review.document import Entry, in_order
from alignscope.annotation.review.draft import Draft


def seat(draft: Draft, word_ids: Collection[int]) -> None:
    """Move these words in the order, where they must, so that they stand by time among their speaker's others."""
    for speaker in {entry.word.speaker for entry in draft.entries if entry.id in word_ids}:
        timed = [entry for entry in draft.entries if entry.word.speaker == speaker and entry.word.span]
        guests = sorted((entry for entry in timed if entry.id in word_ids), key=_middle)
        lane = list(merge((entry for entry in timed if entry.id not in word_ids), guests, key=_middle))
        hosts: list[Entry | None] = []  # for each word, the next that stays where it is
        following = None
        for entry in reversed(lane):
            hosts.append(following)
            following = following if entry.id in word_ids else entry
        moved, before = {}, None
        for entry, after in zip(lane, reversed(hosts), strict=True):
            if entry.id in word_ids:
                late = after is not None and entry.position >= after.position
                if late or (before and entry.position <= before.position):
                    anchor = before if before else after
                    assert anchor is not None
                    home = entry.position if entry.original_position is None else entry.original_position
                    place = draft.free_position(anchor.position, 1 if before else -1)
                    entry = moved[entry.id] = replace(entry, position=place, original_position=home)
            before = entry
        if moved:
            draft.changed |= moved
            draft.entries = in_order(moved.get(entry.id, entry) for entry in draft.entries)


def _middle(entry: Entry) -> float:
    return sum(entry.word.span or ()) / 2
