"""Edits that no longer fit: how they are pointed out, and what comes back of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from alignscope.annotation.review.document import Entry, fold, index_among
from alignscope.annotation.review.draft import Draft, said_like
from alignscope.annotation.review.phones import labels_of, respelt_like

_POINTER = re.compile(r"\[Set aside: the review of “.*?”[^\]]*\]")
_COUNT = re.compile(r"(?<=no longer fit: )\d+")
_TIME_MARKS = ("accepted_by", "start_by", "end_by", "phone_edges_by", "phones_by", "original_phones")


def brought_back(aside: Entry, heir: Entry) -> Entry:
    """The word that took another's place, with that one's edits."""
    entry, now = heir, heir.word
    if aside.timed_by_hand or aside.phones_by or aside.spoken:
        word = said_like(replace(aside.word, text=now.text, line=now.line, separator=now.separator), now)
        marks = {name: getattr(aside, name) for name in (*_TIME_MARKS, "spoken", "spoken_by")}
        entry = replace(heir, word=word, drift=aside.drift, **marks)
        if not aside.typed and fold(now.text) != fold(aside.word.text):
            entry = respelt_like(replace(entry, word=replace(word, tokens=(), reading=now.reading)), now)
    notes = dict.fromkeys(filter(None, (aside.word.note, now.note)))
    word = replace(entry.word, flagged=aside.word.flagged or now.flagged, note=" ".join(notes))
    if aside.typed:
        word, entry = replace(word, text=aside.word.text), replace(entry, text_by=aside.text_by)
    if aside.speaker_by:
        first = heir.original_speaker if heir.speaker_by else now.speaker
        word = replace(word, speaker=aside.word.speaker)
        entry = replace(entry, speaker_by=aside.speaker_by, original_speaker=first)
    return replace(entry, word=word)


def loses(old: Entry, new: Entry) -> bool:
    """Whether something that a person set in `old` is not in `new`."""
    was, now = old.word, new.word
    return bool(
        (old.reviewed and was.span != now.span)
        or (old.start_by and not (new.start_by and was.start == now.start))
        or (old.end_by and not (new.end_by and was.end == now.end))
        or not set(old.phone_pins.values()) <= set(new.phone_pins.values())
        or (old.phones_by and labels_of(was) != labels_of(now))
        or (old.typed and was.text != now.text)
        or (old.speaker_by and was.speaker != now.speaker)
    )


def point_out(draft: Draft, set_aside: Sequence[Entry]) -> None:
    """Flag the word that took the place of each, or else the nearest."""
    indices = {entry.id: index for index, entry in enumerate(draft.entries)}
    for aside in set_aside if draft.entries else ():
        index = next((indices[i] for i in aside.successors if i in indices), None)
        if index is None:
            after = index_among(draft.entries, aside)
            near = range(max(after - 1, 0), min(after + 1, len(draft.entries)))
            index = min(near, key=lambda at: abs(draft.entries[at].position - aside.position))
        draft.change_word(index, flagged=True, note=f"{draft.entries[index].word.note} {_pointer(aside)}".strip())


def unpoint(draft: Draft, aside: Entry) -> None:
    pointer = _pointer(aside)
    for index, entry in enumerate(draft.entries):
        if pointer in entry.word.note:
            draft.put(index, _noted(entry, entry.word.note.replace(pointer, "", 1)))
            return


def without_pointers(entry: Entry) -> Entry:
    """The entry without what `point_out` wrote, which is no edit of anyone's."""
    note, found = _POINTER.subn("", entry.word.note)
    return _noted(entry, note) if found else entry


def notice_of(what: str, aside: int, *, unchecked: bool, shifts: Sequence[float]) -> str:
    notice = f"The {what} changed since this review was made. "
    if unchecked:
        notice += "These times come from a file, so listen to check that they still fit. "
    if shifts:
        by = f" by {shifts[0]:+.3f} s" if len(shifts) == 1 else ""
        notice += f"The speech has moved{by}, and the times set by hand with it. "
    if not aside:
        return notice + "Every edit was kept."
    return notice + f"Edited words that no longer fit: {aside}. They are set aside, with a flag where each one was."


def count_again(notice: str, aside: int) -> str:
    """The notice, once so many edits are left on the list."""
    return _COUNT.sub(str(aside), notice) if aside else ""


def _pointer(aside: Entry) -> str:
    times = " at {:.3f}–{:.3f} s".format(*aside.word.span) if aside.word.span else ""
    return f"[Set aside: the review of “{aside.word.text}”{times}]"


def _noted(entry: Entry, note: str) -> Entry:
    return replace(entry, word=replace(entry.word, note=note.strip(), flagged=bool(note.strip())))
