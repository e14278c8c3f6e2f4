"""Deciding on the edits that were set aside."""

from dataclasses import replace

from alignscope.annotation.review.aside import brought_back, count_again, loses, unpoint
from alignscope.annotation.review.document import Edge, Entry, index_among
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.edits.text import index_at, take_out
from alignscope.annotation.review.edits.times import check_room, move_boundary
from alignscope.annotation.review.pairing import overlap
from alignscope.annotation.review.seating import seat
from alignscope.errors import InputError

SAME_EDGE = 0.15
"""Seconds within which an edge of a word that was split or joined since is the one that a person placed."""


def restore(draft: Draft, word_id: int) -> str:
    """Give an edit that was set aside to the word that took its place, or else bring its own word back.

    Its times move with the speech, as far as the aligner's times tell how that moved.
    """
    aside = _taken_off_the_list(draft, word_id)
    heirs = sorted(draft.document.index(i) for i in aside.successors if i in draft.document) or _twin(draft, aside)
    if draft.entries:
        beside = heirs[0] if heirs else min(index_among(draft.entries, aside), len(draft.entries) - 1)
        aside = aside.shifted(round(draft.entries[beside].drift - aside.drift, 6))
    if aside.deleted_by:
        for index in reversed(heirs):
            take_out(draft, index)
        return f"Restore the deletion of “{aside.word.text}”"
    if not heirs:
        _bring_back(draft, aside, _inserted(draft, aside))
    elif len(heirs) == 1 and _is_whole_heir(draft.entries[heirs[0]], aside):
        _bring_back(draft, aside, heirs[0])
    else:
        _restore_edges(draft, aside, heirs)
    return f"Restore “{aside.word.text}”"


def discard(draft: Draft, word_id: int) -> str:
    """Take an edit off the list of those set aside."""
    return f"Discard the edit of “{_taken_off_the_list(draft, word_id).word.text}”"


def dismiss_notice(draft: Draft) -> str:
    draft.parts["notice"] = ""
    return "Dismiss the notice"


def _taken_off_the_list(draft: Draft, word_id: int) -> Entry:
    aside = draft.document.find(word_id)
    if aside is None or aside.presence != "set aside":
        raise InputError("That word is not among those set aside.")
    draft.meant.add(word_id)
    draft.changed[word_id] = replace(aside, presence="absent")
    unpoint(draft, aside)
    draft.parts["notice"] = count_again(draft.document.notice, len(draft.document.set_aside) - 1)
    return aside


def _twin(draft: Draft, aside: Entry) -> list[int]:
    """For an entry whose successors are gone or were never noted: the same word at the same place."""
    same = (
        index
        for index, entry in enumerate(draft.entries)
        if entry.original_text == aside.original_text is not None
        and (entry.position == aside.position or overlap(entry.original_span, aside.original_span) > 0.3)
    )
    return [*same][:1]


def _is_whole_heir(heir: Entry, aside: Entry) -> bool:
    if heir.original_text == aside.original_text or not (aside.timed_by_hand and aside.word.span and heir.word.span):
        return True
    return max(overlap(heir.word.span, span) for span in (aside.word.span, aside.original_span)) >= 0.6


def _inserted(draft: Draft, aside: Entry) -> int:
    index = index_among(draft.entries, aside)
    lane = [at for at, entry in enumerate(draft.entries) if entry.word.speaker == aside.word.speaker]
    like = next((at for at in reversed(lane) if at < index), lane[0] if lane else None)
    if aside.word.span and like is not None:
        index, like = index_at(draft, aside.word.span, index, like)
    word = replace(aside.word, utterance=None if like is None else draft.entries[like].word.utterance)
    draft.insert(index, [word])
    return index


def _bring_back(draft: Draft, aside: Entry, index: int) -> None:
    heir = draft.entries[index]
    entry = brought_back(aside, heir)
    if heir.id in draft.document and loses(heir, entry):
        draft.set_aside(heir)
    draft.meant.add(entry.id)
    draft.put(index, entry)
    if entry.word.span and (entry.word.text == aside.word.text or entry.phones_by):
        draft.phoned[entry.id] = entry.word.span
    if entry.word.speaker != heir.word.speaker:
        seat(draft, {entry.id})
        index = index_among(draft.entries, draft.changed[entry.id])
    if entry.word.span:
        check_room(draft, index, entry.word.span)
    with draft.holding({entry.id}):
        draft.settle(index, index + 1)
    draft.focus = entry.id


def _restore_edges(draft: Draft, aside: Entry, heirs: list[int]) -> None:
    """The word was split, or joined to another: only its outer edges can still be found."""
    edges: list[tuple[Edge, int]] = [("start", heirs[0]), ("end", heirs[-1])]
    restored = False
    for edge, index in edges:
        heir, time, by = draft.entries[index], getattr(aside.word, edge), getattr(aside, f"{edge}_by")
        if by and heir.word.span and (len(heirs) > 1 or abs(getattr(heir.word, edge) - time) <= SAME_EDGE):
            if getattr(heir, f"{edge}_by") and getattr(heir.word, edge) != time:
                draft.set_aside(heir)
            move_boundary(draft, heir.id, edge, time, push=True)
            draft.change(index, **{f"{edge}_by": by})
            restored = True
    if not restored:
        words = " ".join(draft.entries[index].word.text for index in heirs)
        raise InputError(f"“{aside.word.text}” is now “{words}”, to which its edit does not apply. Discard it.")
