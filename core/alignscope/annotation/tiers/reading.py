"""Tiers gathered into words: each speaker's, with their phones and all that our companion tiers say of them."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby, pairwise
from operator import attrgetter, itemgetter
from typing import Any, Literal

from alignscope.annotation.model import STATUSES, Annotation, Interval, Slot, Tier, Untranscribed, Word
from alignscope.annotation.spacing import with_lines, with_separators
from alignscope.annotation.tiers.naming import (
    FLAG,
    JOINER,
    choose_tier,
    has_labels,
    layout,
    phone_tier_names,
    speaker_of,
)
from alignscope.errors import InputError

Ranked = list[tuple[float, Word]]
"""One speaker's words, each with its place among everyone's."""

_PAUSE = 0.5  # seconds
_start = attrgetter("start")


def from_tiers(
    tiers: Sequence[Tier],
    choice: str | None,
    *,
    duration: float = 0.0,
    rows: Mapping[int, Ranked] | None = None,
    **fields: Any,
) -> Annotation:
    """The annotation whose words are the tier that `choice` names or numbers; else every speaker's, or the likeliest.

    `rows` has each tier's entries as whole words, for a format that needs no companion tiers.
    """
    for tier in tiers:
        for interval in tier.intervals:
            check_span(interval.start, interval.end, f"“{interval.text}” on tier “{tier.name}”")
    duration = max([duration, *(interval.end for tier in tiers for interval in tier.intervals)])
    chosen = _word_tiers(tiers, choice, rows)
    if not chosen:
        return Annotation(duration, tiers=tuple(tiers), **fields)

    others = {position: tier for position, tier in enumerate(tiers) if position not in chosen}
    slots: dict[int, Slot] = {}
    spoken: list[Ranked] = []
    heard: list[Interval] = []
    for position in chosen:
        tier, speaker = tiers[position], speaker_of(tiers[position].name)
        slots[position] = _slot(tier, (i for i in tier.intervals if not i.text.strip()), "words", speaker)
        if rows is None:
            companions = _Companions(tier, others)
            ranked = companions.words()
            heard += companions.claim("untranscribed", bare=True)
        else:
            ranked = [(rank, word) for rank, word in rows[position] if word.text.strip()]
        for at in _named(others, phone_tier_names(tier.name)):
            if found := _with_phones(ranked, others[at]):
                ranked, slots[at] = found[0], _slot(others.pop(at), found[1], "phones", speaker)
                break
        spoken.append([(rank, replace(word, speaker=speaker)) for rank, word in ranked] if speaker else ranked)

    words = [word for _, word in heapq.merge(*spoken, key=itemgetter(0))]
    if heard:
        fields["untranscribed"] = tuple(Untranscribed(i.start, i.end, "" if i.text == "?" else i.text) for i in heard)
    name = tiers[chosen[0]].name
    annotation = Annotation(
        duration,
        in_lines(words),
        tiers=tuple(others.values()),
        word_tier="words" if choice is None and speaker_of(name) else name,
        **fields,
    )
    places = [replace(slots[position], index=sum(at < position for at in others)) for position in sorted(slots)]
    return annotation if places == layout(annotation) else replace(annotation, slots=tuple(places))


def check_span(start: float, end: float, what: str) -> None:
    """Raise unless start and end are finite and in order."""
    if not (math.isfinite(start) and math.isfinite(end)):
        raise InputError(f"{what} has a time that is not a finite number.")
    if end < start:
        raise InputError(f"{what} ends at {end:g} s, before it starts at {start:g} s.")


class _Companions:
    """The tiers that we wrote beside one tier of words. Each that is claimed leaves `others`."""

    def __init__(self, tier: Tier, others: dict[int, Tier]) -> None:
        self._name, self._others = tier.name, others
        self._entries = sorted((interval for interval in tier.intervals if interval.text.strip()), key=_start)
        self._spans = [(entry.start, entry.end) for entry in self._entries]

    def claim(
        self, role: str, kind: str = "interval", fits: Callable[[Interval], bool] | None = None, *, bare: bool = False
    ) -> list[Interval]:
        names = [f"{self._name} - {role}", *[role] * (self._name == "words" or (bare and bool(speaker_of(self._name))))]
        position = next((at for name in names for at, tier in self._others.items() if tier.name == name), None)
        if position is None or (tier := self._others[position]).kind != kind or not tier.intervals:
            return []
        if not all(interval.text and (fits is None or fits(interval)) for interval in tier.intervals):
            return []
        if tier.name == "notes" and not any(interval.text.startswith(FLAG) for interval in tier.intervals):
            return []  # many people have a tier of this name
        return list(self._others.pop(position).intervals)

    def owner(self, interval: Interval) -> int | None:
        """The word under the middle of `interval`."""
        middle = (interval.start + interval.end) / 2
        at = bisect_right(self._spans, (middle, math.inf)) - 1
        return at if at >= 0 and middle <= self._spans[at][1] else None

    def repeats(self, interval: Interval) -> bool:
        return (at := self.owner(interval)) is not None and self._entries[at].text == interval.text

    def words(self) -> Ranked:
        words = [Word(entry.text, entry.start, entry.end) for entry in self._entries]
        exact = set(self._spans)
        for at, tokens in self._owned("tokens", lambda token: True):
            words[at] = replace(words[at], tokens=tuple(tokens))
        for at, (mark, *_) in self._owned("status", lambda mark: mark.text in STATUSES and mark.text != "unspoken"):
            words[at] = replace(words[at], status=mark.text)  # type: ignore[arg-type]
        for at, (note, *_) in self._owned("notes", lambda note: (note.start, note.end) in exact):
            flagged = note.text.startswith(FLAG)
            words[at] = replace(words[at], flagged=flagged, note=note.text[len(FLAG) + 1 :] if flagged else note.text)

        points = [(time, Word(text, status="unspoken")) for time, text in self._points("unspoken")]
        points += [(time, Word(text, time, time)) for time, text in self._points("instants")]
        # A point comes before a word if it is short of that word's middle.
        middles = [(sum(span) / 2, word) for span, word in zip(self._spans, words, strict=True)]
        merged = heapq.merge(middles, sorted(points, key=itemgetter(0)), key=itemgetter(0))
        return [(time if word.start is None else word.start, word) for time, word in merged]

    def _owned(self, role: str, fits: Callable[[Interval], bool]) -> Iterator[tuple[int, list[Interval]]]:
        claimed = self.claim(role, fits=lambda interval: self.owner(interval) is not None and fits(interval))
        return ((at, list(group)) for at, group in groupby(claimed, self.owner) if at is not None)

    def _points(self, role: str) -> list[tuple[float, str]]:
        return [(point.start, text) for point in self.claim(role, "point") for text in point.text.split(JOINER)]


def _word_tiers(tiers: Sequence[Tier], choice: str | None, rows: Mapping[int, Ranked] | None) -> list[int]:
    """The positions of the tiers whose entries are the words."""
    if rows is not None:  # a tier with nothing but unspoken words has no intervals to be chosen by
        tiers = [
            tier if tier.intervals else replace(tier, intervals=tuple(Interval(w.text, 0, 0) for _, w in rows[at]))
            for at, tier in enumerate(tiers)
        ]
    first = 0 if rows is not None and len(tiers) == 1 else choose_tier(tiers, choice)
    if first is None:
        return []
    if choice is not None or not (tiers[first].name == "words" or speaker_of(tiers[first].name)):
        return [first]
    speakers: dict[str | None, int] = {speaker_of(tiers[first].name): first}
    for position, tier in enumerate(tiers):
        if tier.kind == "interval" and (speaker := speaker_of(tier.name)):
            speakers.setdefault(speaker, position)
    if None in speakers:  # it may be one of these speakers' tiers aligned anew, and then it stands alone
        anew = _Companions(tiers[first], {})
        named = (tiers[at].intervals for speaker, at in speakers.items() if speaker)
        if any(2 * sum(map(anew.repeats, entries)) > len(tiers[first].intervals) for entries in named):
            return [first]
    return sorted(speakers.values())


def _named(tiers: Mapping[int, Tier], names: Sequence[str]) -> list[int]:
    """The interval tiers with these names. One that is named after its words in full is surely theirs."""
    ordered = sorted(names, key=lambda name: -name.count(" - "))
    keys = {at: tier.name.casefold() for at, tier in tiers.items() if tier.kind == "interval"}
    return [at for name in ordered for at, key in keys.items() if key == name.casefold()]


def _with_phones(ranked: Ranked, tier: Tier) -> tuple[Ranked, list[Interval]] | None:
    """The words with the phones that fill them, and the intervals left over. None if it has phones and none fit."""
    phones = sorted(tier.intervals, key=_start)
    starts = [phone.start for phone in phones]
    used: set[int] = set()
    result = []
    for rank, word in ranked:
        inside = range(*(bisect_left(starts, time) for time in word.span or (0.0, 0.0)))
        own = tuple(phones[at] for at in inside)
        edges = [word.start, *(phone.end for phone in own)]
        fills = edges == [*(phone.start for phone in own), word.end] and all(phone.text for phone in own)
        if own and fills and used.isdisjoint(inside):
            used.update(inside)
            result.append((rank, replace(word, phones=own)))
        else:
            result.append((rank, word))
    if has_labels(tier) and not used:
        return None
    return result, [phone for at, phone in enumerate(phones) if at not in used]


def _slot(tier: Tier, rest: Iterable[Interval], holds: Literal["words", "phones"], speaker: str | None) -> Slot:
    attributes = {key: value for key, value in tier.attributes.items() if (key, value) != ("PARTICIPANT", speaker)}
    return Slot(replace(tier, intervals=tuple(rest), attributes=attributes), holds, speaker)


def in_lines(words: Sequence[Word]) -> tuple[Word, ...]:
    """Unless the file numbered them, a line is a turn. It goes on over another's words if its speaker does."""
    if any(word.line for word in words):
        return with_separators(words)
    lined = with_lines(words)
    if any(word.line for word in lined) or all(a.speaker == b.speaker for a, b in pairwise(words)):
        return lined
    turns: list[Word] = []
    latest: dict[str | None, Word] = {}
    lines = count()
    for word in words:
        own = latest.get(word.speaker)
        paused = own is None or own.end is None or word.start is None or word.start - own.end > _PAUSE
        line = own.line if own and (own is turns[-1] or not paused) else next(lines)
        turns.append(replace(word, line=line))
        latest[word.speaker] = turns[-1]
    return with_separators(turns)
