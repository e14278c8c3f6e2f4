"""Carry a review over to a new alignment: after a slider moved, or the transcript or the audio changed.

An edit follows its word only when the word is surely the same one. Otherwise it is set aside, not dropped,
and the word now nearest to it is flagged.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from heapq import merge
from itertools import groupby, pairwise
from statistics import median

from alignscope.annotation.model import Annotation, Word
from alignscope.annotation.review.comparison import match_all
from alignscope.annotation.review.document import Entry, Span, fold, frame_of, in_order
from alignscope.annotation.review.draft import Draft, adopt_times, positions_between, said_like
from alignscope.annotation.review.sources import Sources

SAME_WORD = 1.0
"""Seconds that a word may have moved in unchanged audio and still be the same word."""
SAME_AUDIO = 0.005
"""Seconds that the aligner's times may have shifted around a word in changed audio for its hand-set times to hold."""

_UNPLACED = Fraction(0)  # told from a real position of 0 by identity
_POINTER = re.compile(r"\[Set aside: the review of “.*?”[^\]]*\]")


def reconcile(draft: Draft, fresh: Annotation, sources: Sources | None = None) -> str:
    """Take unreviewed words from `fresh`, which was made from `sources` (by default, the same files as before)."""
    document = draft.document
    sources = sources or document.sources
    new_audio, new_text = (
        bool(old and new and old.digest != new.digest)
        for old, new in [(document.sources.audio, sources.audio), (document.sources.text, sources.text)]
    )
    old = in_order([*document.entries, *(entry for entry in document.removed if entry.presence == "deleted")])
    if new_audio or new_text:
        old = [_without_pointers(entry) for entry in old]
    pairs = _pair(old, fresh.words, same_audio=not new_audio)
    unsure = _shifted(old, fresh, pairs) if new_audio else set()

    entries: list[Entry] = []
    aside: list[Entry] = []
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *pairs, (len(old), len(fresh.words))]):
        kept = []
        for entry in old[i + 1 : next_i]:
            if entry.presence == "present" and entry.original_text is None and entry.id not in unsure:
                near = fresh.words[max(j, 0) : next_j + 1]  # utterances are numbered afresh
                like = next(
                    (word for word in near if word.speaker == entry.word.speaker), near[0] if near else entry.word
                )
                kept.append(replace(entry, word=said_like(entry.word, like)))
            elif entry.presence == "present" and _edited(entry):
                aside.append(entry)
            else:
                draft.changed[entry.id] = replace(entry, presence="absent")
        new = [Entry(draft.new_id(), _UNPLACED, word, word.text, word.span) for word in fresh.words[j + 1 : next_j]]
        entries += merge(kept, new, key=lambda entry: entry.word.start or 0.0)
        if next_i < len(old):
            entry = old[next_i]
            if entry.id in unsure:
                aside.append(replace(entry, id=draft.new_id()))
                entry = replace(entry, word=replace(entry.word, status="aligned"), accepted_by=None)
                entry = replace(entry, start_by=None, end_by=None)
            entries.append(_follow(entry, fresh.words[next_j]))

    entries = _placed(entries)
    draft.changed |= {entry.id: entry for entry in entries}
    draft.changed |= {entry.id: replace(entry, presence="set aside") for entry in aside}
    draft.entries = [entry for entry in entries if entry.presence == "present"]
    draft.untranscribed = fresh.untranscribed
    draft.parts |= {"sources": sources, "frame": frame_of(fresh)}
    draft.document = replace(document, frame=frame_of(fresh))
    _bring_back_what_fits(draft, document.set_aside)
    if not sources.imported or any(entry.reviewed for entry in draft.entries):
        draft.fit_all()
    if not (new_audio or new_text or aside):
        return "Align again"
    what = "audio and the text" if new_audio and new_text else "audio" if new_audio else "text"
    aside += [entry for entry in document.set_aside if entry.id not in draft.changed]
    _flag_nearest(draft, aside)
    draft.parts["notice"] = _notice(what, len(aside), unchecked=new_audio and sources.imported)
    return f"Follow the change of the {what}"


def twin_of(draft: Draft, aside: Entry) -> int | None:
    """The index of the unreviewed word that now stands for one that was set aside."""
    for index, entry in enumerate(draft.entries):
        if entry.original_text == aside.original_text is not None and not entry.reviewed:
            old, new = aside.original_span, entry.original_span
            if entry.position == aside.position or (old and new and new[0] <= sum(old) / 2 <= new[1]):
                return index
    return None


def bring_back(draft: Draft, aside: Entry, index: int) -> None:
    """Give the word at `index` the edits that were set aside."""
    draft.changed[aside.id] = replace(aside, presence="absent")
    marks = {name: getattr(aside, name) for name in ("accepted_by", "start_by", "end_by", "spoken")}
    draft.change(index, word=aside.word, **marks)


def _bring_back_what_fits(draft: Draft, set_aside: Sequence[Entry]) -> None:
    """A file that was replaced by mistake and put back leaves nothing set aside."""
    for aside in set_aside:
        if (index := twin_of(draft, aside)) is not None:
            old, new = aside.original_span or (0, 0), draft.entries[index].original_span or (0, 0)
            (low, high), span = draft.room(index, aside.word.span), aside.word.span
            unmoved = max(abs(old[0] - new[0]), abs(old[1] - new[1])) <= SAME_AUDIO
            if unmoved and (not span or low <= span[0] < span[1] <= high):
                bring_back(draft, aside, index)


def _edited(entry: Entry) -> bool:
    return entry.reviewed or entry.vouched_for or entry.word.flagged or bool(entry.word.note)


def _follow(entry: Entry, word: Word) -> Entry:
    """An entry whose transcript word is now `word`."""
    text = entry.word.text if entry.typed and fold(entry.word.text) != fold(word.text) else word.text
    if entry.typed and word.text == entry.original_text:
        text = entry.word.text
    respelt = said_like(replace(entry.word, text=text, line=word.line, separator=word.separator), word)
    entry = replace(entry, word=respelt, original_text=word.text)
    if entry.reviewed:
        return entry
    aligned = replace(word, tokens=(), phones=(), reading=None) if entry.typed else word
    return replace(entry, word=adopt_times(entry, aligned), original_span=word.span)


def _pair(old: Sequence[Entry], words: Sequence[Word], *, same_audio: bool) -> list[tuple[int, int]]:
    """Which entry is which word. In the same audio, time tells repeated words apart, which text alone cannot."""
    known = [i for i, entry in enumerate(old) if entry.original_text is not None]
    if [old[i].original_text for i in known] == [word.text for word in words]:
        return list(zip(known, range(len(words)), strict=True))
    anchors = _anchors(old, words) if same_audio else []
    pairs = list(anchors)
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchors, (len(old), len(words))]):
        spellings = [replace(entry.word, text=entry.original_text or entry.word.text) for entry in old[i + 1 : next_i]]
        if spellings and next_j > j + 1:
            found = [(i + 1 + a, j + 1 + b) for a, b in match_all(spellings, words[j + 1 : next_j])]
            pairs += [(a, b) for a, b in found if not same_audio or _near(old[a], words[b].span)]
    return sorted(pairs)


def _anchors(old: Sequence[Entry], words: Sequence[Word]) -> list[tuple[int, int]]:
    lanes: defaultdict[str | None, list[tuple[Span, int]]] = defaultdict(list)
    for j, word in enumerate(words):
        if word.span:
            lanes[word.speaker].append((word.span, j))
    anchors: list[tuple[int, int]] = []
    for i, entry in enumerate(old):
        if span := entry.original_span or entry.word.span:
            middle = sum(span) / 2
            timed = lanes[entry.word.speaker]
            if (k := bisect_right(timed, middle, key=lambda row: row[0][0]) - 1) >= 0:
                (_, end), j = timed[k]
                spellings = (fold(entry.word.text), fold(entry.original_text or entry.word.text))
                if middle <= end and fold(words[j].text) in spellings and (not anchors or j > anchors[-1][1]):
                    anchors.append((i, j))
    return anchors


def _near(entry: Entry, span: Span | None) -> bool:
    known = [own for own in (entry.original_span, entry.word.span) if own]
    return not span or not known or any(abs(own[0] - span[0]) <= SAME_WORD for own in known)


def _shifted(old: Sequence[Entry], fresh: Annotation, pairs: Sequence[tuple[int, int]]) -> set[int]:
    """The reviewed words whose speech is no longer where it was, going by the aligner's old and new times nearby."""
    spans = [(i, old[i].original_span, fresh.words[j].span) for i, j in pairs]
    shifts = {i: (new[0] - was[0], new[1] - was[1]) for i, was, new in spans if was and new}
    indices = list(shifts)
    unsure = set()
    for i, entry in enumerate(old):
        if entry.presence == "present" and (
            entry.reviewed or entry.start_by or entry.end_by or not entry.original_text
        ):
            k = bisect_left(indices, i)
            nearby = [shift for index in indices[max(k - 4, 0) : k + 5] for shift in shifts[index]]
            own = min(map(abs, shifts.get(i, (0.0,))))
            if not nearby or abs(median(nearby)) > SAME_AUDIO or own > 0.05 or (entry.word.end or 0) > fresh.duration:
                unsure.add(entry.id)
    return unsure


def _placed(entries: list[Entry]) -> list[Entry]:
    placed: list[Entry] = []
    for is_new, group in groupby(entries, key=lambda entry: entry.position is _UNPLACED):
        run = list(group)
        if is_new:
            stop = len(placed) + len(run)
            after = entries[stop].position if stop < len(entries) else None
            positions = positions_between(placed[-1].position if placed else None, after, len(run))
            run = [replace(entry, position=position) for entry, position in zip(run, positions, strict=True)]
        placed += run
    return placed


def _flag_nearest(draft: Draft, aside: Sequence[Entry]) -> None:
    positions = [entry.position for entry in draft.entries]
    for entry in aside if positions else ():
        index = bisect_left(positions, entry.position)
        if index == len(positions) or (
            index and entry.position - positions[index - 1] < positions[index] - entry.position
        ):
            index -= 1
        times = " at {:.3f}–{:.3f} s".format(*entry.word.span) if entry.word.span else ""
        note = f"[Set aside: the review of “{entry.word.text}”{times}]"
        draft.change_word(index, flagged=True, note=f"{draft.entries[index].word.note} {note}".strip())


def _without_pointers(entry: Entry) -> Entry:
    """The entry without what `_flag_nearest` wrote, which is no edit of anyone's."""
    note = _POINTER.sub("", entry.word.note).strip()
    return (
        entry
        if note == entry.word.note.strip()
        else replace(entry, word=replace(entry.word, note=note, flagged=bool(note)))
    )


def _notice(what: str, aside: int, *, unchecked: bool) -> str:
    notice = f"The {what} changed since this review was made. "
    if unchecked:
        notice += "These times come from a file, so listen to check that they still fit. "
    if not aside:
        return notice + "Every edit was kept."
    return notice + f"Edited words that no longer fit: {aside}. They are set aside, with a flag where each one was."
