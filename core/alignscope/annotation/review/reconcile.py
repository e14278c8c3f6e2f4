"""Carry a review over to a new alignment: after a slider moved, or the transcript or the audio changed.

An edit follows its word only when the word is surely the same one, and its times follow the speech only when it is
sure how far that moved. Otherwise it is set aside, not dropped, and the word now in its place is flagged.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from heapq import merge
from itertools import groupby

from alignscope.annotation.model import Annotation, Word
from alignscope.annotation.review.aside import brought_back, loses, notice_of, point_out, without_pointers
from alignscope.annotation.review.document import (
    NO_HAND_PHONES,
    NO_HAND_TIMES,
    Entry,
    Span,
    fold,
    frame_of,
    in_order,
    index_among,
)
from alignscope.annotation.review.draft import Draft, adopt_times, positions_between
from alignscope.annotation.review.pairing import SAME_AUDIO, SAME_WORD, Shift, gaps, overlap, pair, shifts_of
from alignscope.annotation.review.phones import respelt_like
from alignscope.annotation.review.seating import seat
from alignscope.annotation.review.sources import Sources

_UNPLACED = Fraction(0)  # told from a real position of 0 by identity
_UNMOVED = 0.021  # seconds: the aligner has the same opinion as before, give or take a frame
_NEIGHBOURS = 2  # words on each side that a deleted one displaces
_MOST_SUCCESSORS = 3


def reconcile(draft: Draft, fresh: Annotation, sources: Sources | None = None) -> str:
    """Take unreviewed words from `fresh`, which was made from `sources` (by default, the same files as before)."""
    document = draft.document
    sources = sources or document.sources
    new_audio, new_text = (
        bool(old and new and old.digest != new.digest)
        for old, new in [(document.sources.audio, sources.audio), (document.sources.text, sources.text)]
    )
    carrier = _Carrier(draft, fresh, new_audio=new_audio)
    carrier.carry_over()
    draft.parts |= {"sources": sources, "frame": frame_of(fresh)}
    edited = any(entry.edited for entry in draft.entries)
    if edited or not sources.imported:
        draft.fit_all()
    aside = [
        entry
        for entry in ({e.id: e for e in document.set_aside} | draft.changed).values()
        if entry.presence == "set aside"
    ]
    point_out(draft, aside)
    if not (new_audio or new_text or len(aside) > len(document.set_aside)):
        return "Align again"
    what = (
        "audio and the text"
        if new_audio and new_text
        else "audio"
        if new_audio
        else "text"
        if new_text
        else "alignment"
    )
    unchecked = new_audio and sources.imported
    put_right = document.set_aside and not aside
    worth_telling = aside or unchecked or ((edited or any(e.deleted_by for e in document.removed)) and not put_right)
    notice = notice_of(what, len(aside), unchecked=unchecked, shifts=sorted(carrier.followed))
    draft.parts["notice"] = notice if worth_telling else ""
    return f"Follow the change of the {what}"


class _Carrier:
    def __init__(self, draft: Draft, fresh: Annotation, *, new_audio: bool) -> None:
        self.draft, self.fresh, self.new_audio = draft, fresh, new_audio
        document = draft.document
        deleted = (entry for entry in document.removed if entry.presence == "deleted" and entry.original_text)
        self.old = in_order(without_pointers(_at_home(entry)) for entry in (*document.entries, *deleted))
        self.pairs = pair(self.old, fresh.words, same_audio=not new_audio)
        still = [Shift(0.0, True)] * len(self.old)
        self.shifts = shifts_of(self.old, fresh.words, self.pairs) if new_audio else still
        self.followed: set[float] = set()  # the seconds by which hand-set times were moved
        self.aside: list[Entry] = []
        self._same_aligner = (document.frame.model, document.frame.settings) == (fresh.model, fresh.settings)
        self._aligned: dict[int, Word] = {}
        speakers = {word.speaker for word in fresh.words}
        named = (
            (self.old[i].word.speaker, fresh.words[j].speaker) for i, j in self.pairs if not self.old[i].speaker_by
        )
        self._renamed = {old: new for old, new in named if old not in speakers}

    def carry_over(self) -> None:
        draft, entries = self.draft, list[Entry]()
        partners = dict(self.pairs)
        for ours, theirs in gaps(self.pairs, len(self.old), len(self.fresh.words)):
            if ours or theirs:
                entries += self._between_pairs(ours, theirs)
            if ours.stop in partners:
                entries.append(self._paired(ours.stop, theirs.stop))
        everything = (*draft.document.entries, *draft.document.removed)
        away = {entry.id: entry for entry in everything if entry.original_position is not None}
        entries = _placed(entries, sorted(entry.position for entry in (*away.values(), *draft.document.removed)))
        if away:
            entries = in_order(_away_again(entry, away.get(entry.id)) for entry in entries)
        self._shift_the_removed()
        draft.changed |= {entry.id: entry for entry in (*entries, *self.aside)}
        draft.entries = [entry for entry in entries if entry.presence == "present"]
        draft.untranscribed = self.fresh.untranscribed
        earlier = draft.document.set_aside
        removed = tuple(entry for entry in entries if entry.presence != "present")
        draft.document = replace(draft.document, frame=frame_of(self.fresh), removed=removed)
        seat(draft, {entry.id for entry in draft.entries if entry.speaker_by} | _strayed(draft.entries))
        self._set_aside_what_crosses()
        self._bring_back_what_fits([*earlier, *(entry for entry in self.aside if not entry.stale)])

    def _between_pairs(self, ours: range, theirs: range) -> list[Entry]:
        """New words, and among them those that were added or deleted in review."""
        words, near = self.fresh.words, min(ours.start, len(self.old) - 1)
        drift = round(self.old[near].drift + self.shifts[near].seconds, 6) if self.old else 0.0
        new = [
            Entry(self.draft.new_id(), _UNPLACED, words[j], words[j].text, words[j].span, drift=drift) for j in theirs
        ]
        kept = []
        for i in ours:
            entry, shift = self.old[i], self.shifts[i]
            moved = entry.shifted(shift.seconds)
            successors = _successors(moved, new) if entry.edited or entry.presence == "deleted" else ()
            if entry.presence == "deleted" and not successors:  # it stays so, should the transcript be put back
                kept.append(replace(moved, word=replace(moved.word, utterance=None)))
            elif entry.original_text is None and self._fits(moved, shift):
                kept.append(self._added(moved, words[max(theirs.start - 1, 0) : theirs.stop + 1]))
            elif entry.edited or entry.presence == "deleted":
                deleted_by = (entry.deleted_by or "unnamed") if entry.presence == "deleted" else None
                aside = replace(entry, presence="set aside", successors=successors, deleted_by=deleted_by)
                self.aside.append(replace(aside, stale=self.new_audio))
            else:
                self.draft.changed[entry.id] = replace(entry, presence="absent")
        return list(merge(kept, new, key=lambda entry: entry.word.start or 0.0))

    def _fits(self, moved: Entry, shift: Shift) -> bool:
        """Whether times that were given in review can follow the speech."""
        if not moved.word.span:
            return shift.sure
        fits = shift.sure and self.fresh.start <= moved.word.span[0] and moved.word.span[1] <= self.fresh.duration
        if fits and shift.seconds:
            self.followed.add(shift.seconds)
        return fits

    def _added(self, entry: Entry, near: Sequence[Word]) -> Entry:
        """Utterances are numbered afresh."""
        speaker = self._renamed.get(entry.word.speaker, entry.word.speaker)
        like = next((word for word in near if word.speaker == speaker), near[0] if near else Word(""))
        return replace(entry, word=replace(entry.word, speaker=speaker, utterance=like.utterance))

    def _paired(self, i: int, j: int) -> Entry:
        old, shift, word = self.old[i], self.shifts[i], self.fresh.words[j]
        entry, self._aligned[old.id] = old.shifted(shift.seconds), word
        if old.timed_by_hand and not self._fits(entry, shift):
            if old.presence == "present":
                self._copy_aside(old, stale=self.new_audio)
            entry = _released(entry)
        entry = self._respelt(entry, word)
        if entry.reviewed:
            return entry
        realigned = entry.typed or entry.word.span != entry.original_span
        same_word = fold(word.text) == fold(old.original_text or "")
        if realigned and same_word and shift.sure and self._same_aligner and self._knows_no_better(entry, i, j):
            return replace(entry, original_span=word.span)
        return _taking_times(entry, word)

    def _knows_no_better(self, entry: Entry, i: int, j: int) -> bool:
        """Whether times found around an edit stand. The new alignment knows nothing of edits."""
        if _within(entry.original_span, self.fresh.words[j].span, _UNMOVED):
            return True
        around = self.old[max(i - _NEIGHBOURS, 0) : i + _NEIGHBOURS + 1]
        displaced = any(other.presence == "deleted" for other in around)
        return displaced and _within(entry.word.span, self.fresh.words[j].span, SAME_WORD)

    def _respelt(self, entry: Entry, word: Word) -> Entry:
        """An entry whose transcript word is now `word`."""
        was = entry.word
        stays = entry.typed and (word.text == entry.original_text or fold(was.text) != fold(word.text))
        speaker = self._renamed.get(was.speaker, was.speaker) if entry.speaker_by else word.speaker
        now = replace(was, text=was.text if stays else word.text, speaker=speaker, utterance=word.utterance)
        entry = replace(
            entry,
            word=replace(now, line=word.line, separator=word.separator),
            original_text=word.text,
            original_speaker=word.speaker if entry.speaker_by else None,
        )
        if fold(now.text) == fold(was.text):
            return entry
        return respelt_like(replace(entry, word=replace(entry.word, tokens=(), reading=word.reading)), word)

    def _copy_aside(self, entry: Entry, *, stale: bool) -> None:
        copy = replace(entry, id=self.draft.new_id(), presence="set aside", successors=(entry.id,), stale=stale)
        self.draft.changed[copy.id] = copy

    def _shift_the_removed(self) -> None:
        """An undo or a redo may bring them back."""
        carried = {entry.id for entry in self.old}
        for entry in self.draft.document.removed if self.new_audio and self.old else ():
            if entry.presence == "set aside":
                self.draft.changed[entry.id] = replace(entry, stale=True)
            elif entry.id not in carried and (entry.edited or entry.presence == "deleted"):
                shift = self.shifts[min(index_among(self.old, entry), len(self.old) - 1)]
                self.draft.changed[entry.id] = entry.shifted(shift.seconds)

    def _set_aside_what_crosses(self) -> None:
        """Two reviewed words can come to overlap: when the transcript makes them one speaker's, say."""
        draft, latest = self.draft, dict[str | None, Entry]()
        for index, entry in enumerate(list(draft.entries)):
            if not (entry.reviewed and entry.word.span):
                continue
            before = latest.get(entry.word.speaker)
            if before is None or not draft.document.crosses(before, entry):
                latest[entry.word.speaker] = entry
                continue
            self._copy_aside(entry, stale=False)
            entry = _released(entry)
            draft.put(index, _taking_times(entry, self._aligned.get(entry.id, entry.word)))

    def _bring_back_what_fits(self, set_aside: Sequence[Entry]) -> None:
        """A file that was replaced by mistake and put back leaves nothing set aside."""
        draft, spelt = self.draft, defaultdict[str | None, list[int]](list)
        for index, entry in enumerate(draft.entries if set_aside else ()):
            spelt[entry.original_text].append(index)
        known = {entry.id for entry in self.old}
        deleted, given = [], set()
        for aside in filter(lambda aside: aside.original_text and aside.original_span, set_aside):
            for index in spelt[aside.original_text]:
                twin = draft.entries[index]
                if not _within(aside.original_span, twin.original_span, SAME_AUDIO) or index in deleted:
                    continue
                gave_way = twin.id in known and not (aside.stale and self.new_audio)
                entry = brought_back(aside, twin)
                if gave_way or twin.reviewed or loses(twin, entry) or not self._has_room(index, entry):
                    continue
                draft.changed[aside.id] = replace(aside, presence="absent")
                draft.put(index, entry)
                given |= {entry.id} if entry.speaker_by else set()
                if aside.deleted_by:
                    draft.changed[entry.id] = replace(entry, presence="deleted", deleted_by=aside.deleted_by)
                    deleted.append(index)
                break
        for index in sorted(deleted, reverse=True):
            del draft.entries[index]
        if given:
            seat(draft, given)
            self._set_aside_what_crosses()

    def _has_room(self, index: int, entry: Entry) -> bool:
        if not (span := entry.word.span) or not entry.reviewed:
            return True
        frame = self.draft.document.frame
        low, high = (frame.start, frame.duration) if entry.speaker_by else self.draft.room(index, span)
        return low <= span[0] < span[1] <= high


def _at_home(entry: Entry) -> Entry:
    """The entry at its place in the transcript."""
    if entry.original_position is None or entry.original_text is None:
        return entry
    return replace(entry, position=entry.original_position)


def _away_again(entry: Entry, before: Entry | None) -> Entry:
    return entry if before is None else replace(entry, position=before.position)


def _released(entry: Entry) -> Entry:
    word = replace(entry.word, status="aligned") if entry.word.span else entry.word
    return replace(entry, word=word, **NO_HAND_TIMES | ({} if entry.phones_by else NO_HAND_PHONES))


def _taking_times(entry: Entry, word: Word) -> Entry:
    aligned = replace(word, tokens=(), phones=(), reading=None) if entry.typed else word
    return replace(entry, word=adopt_times(entry, aligned), original_span=word.span if entry.original_text else None)


def _within(span: Span | None, other: Span | None, seconds: float) -> bool:
    if span and other:
        return max(abs(span[0] - other[0]), abs(span[1] - other[1])) <= seconds
    return span == other


def _successors(entry: Entry, new: Sequence[Entry]) -> tuple[int, ...]:
    """Of the new words where it stood, those that took its place."""
    span, speaker = entry.original_span or entry.word.span, entry.original_speaker or entry.word.speaker
    if entry.original_text is None:
        return ()
    under = [other for other in new if overlap(span, other.word.span) > 0.15]
    under = [other for other in under if other.word.speaker == speaker] or under
    untimed = [other for other in new if not (span and other.word.span)] if len(new) <= _MOST_SUCCESSORS else []
    return tuple(other.id for other in under or untimed)


def _strayed(entries: Sequence[Entry]) -> set[int]:
    """The words added in review whose neighbours in the transcript are now far off, on the wrong side of them."""
    strayed = set()
    for step in 1, -1:
        last: dict[str | None, float] = {}
        for entry in entries[::step]:
            if span := entry.word.span:
                time = step * sum(span) / 2
                if entry.original_text is not None:
                    last[entry.word.speaker] = time
                elif last.get(entry.word.speaker, time) > time + SAME_WORD:
                    strayed.add(entry.id)
    return strayed


def _placed(entries: list[Entry], taken: Sequence[Fraction]) -> list[Entry]:
    """Positions for the new entries, none of which is among those `taken`, which are in order."""
    placed: list[Entry] = []
    for is_new, group in groupby(entries, key=lambda entry: entry.position is _UNPLACED):
        run = list(group)
        if is_new:
            stop = len(placed) + len(run)
            after = entries[stop].position if stop < len(entries) else None
            before = placed[-1].position if placed else None
            at = 0 if before is None else bisect_right(taken, before)
            after = min([*taken[at : at + 1], *([] if after is None else [after])], default=None)
            positions = positions_between(before, after, len(run))
            run = [replace(entry, position=position) for entry, position in zip(run, positions, strict=True)]
        placed += run
    return placed
