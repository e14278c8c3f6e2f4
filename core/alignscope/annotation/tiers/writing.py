"""An annotation laid out as tiers in which no two intervals overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import Literal

from alignscope.annotation.model import Annotation, Interval, Slot, Tier, Word, by_speaker
from alignscope.annotation.tiers.naming import FLAG, JOINER, layout
from alignscope.errors import LimitError

ROUNDING = 0.011  # times rounded to a hundredth of a second overlap by no more than this
MOST_OVERLAPPING = 100
_POINT_STEP = 0.01
_SMALLEST_POINT_STEP = 0.002  # ELAN counts in milliseconds
_LONGEST_POINT = 200  # characters; Praat crawls when it draws a very long label

_start = attrgetter("start")


def to_tiers(annotation: Annotation, *, milliseconds: bool = False) -> list[Tier]:
    """Every tier of the annotation, in order. With `milliseconds`, points are at least one apart."""
    slots = layout(annotation)
    taken = {tier.name for tier in annotation.tiers}
    indices = by_speaker(annotation.words)
    companions = []
    for slot in (slot for slot in slots if slot.holds == "words"):
        name = slot.frame.name
        for tier in _companions(annotation, indices.get(slot.speaker, []), milliseconds):
            # A tier that is called just "notes" is read as the user's own, unless a flag shows that it is ours.
            plain = tier.name != "notes" or any(note.text.startswith(FLAG) for note in tier.intervals)
            bare = plain and name == "words" and tier.name not in taken
            companions.append(_of_speaker(tier if bare else replace(tier, name=f"{name} - {tier.name}"), slot))
    if annotation.untranscribed:
        first = next(slot for slot in slots if slot.holds == "words")
        bare = "untranscribed" not in taken and (first.frame.name == "words" or first.speaker is not None)
        heard = tuple(Interval(each.heard or "?", each.start, each.end) for each in annotation.untranscribed)
        companions.append(Tier("untranscribed" if bare else f"{first.frame.name} - untranscribed", heard))
    tiers = [*(tier for tier, _ in own_tiers(annotation)), *companions]
    return [lane for tier in tiers for lane in _lanes(tier)]


def own_tiers(annotation: Annotation) -> list[tuple[Tier, Slot | None]]:
    """The tiers without the companions, each with its slot if it holds words or phones."""
    indices = by_speaker(annotation.words)
    placed: list[tuple[float, Tier, Slot | None]] = [(at + 0.5, tier, None) for at, tier in enumerate(annotation.tiers)]
    for slot in layout(annotation):
        long = _long(annotation.words[at] for at in indices.get(slot.speaker, []))
        if slot.holds == "words":
            entries = [Interval(word.text, *span) for word, span in long]
        else:
            entries = [phone for word, _ in long for phone in word.phones if phone.end > phone.start]
        placed.append((slot.index, _of_speaker(_filled(slot.frame, entries), slot), slot))
    return [(tier, slot) for _, tier, slot in sorted(placed, key=lambda each: each[0])]


def _long(words: Iterable[Word]) -> list[tuple[Word, tuple[float, float]]]:
    return [(word, span) for word in words if (span := word.span) and span[1] > span[0]]


def _of_speaker(tier: Tier, slot: Slot) -> Tier:
    return replace(tier, attributes={"PARTICIPANT": slot.speaker, **tier.attributes}) if slot.speaker else tier


def _companions(annotation: Annotation, indices: Sequence[int], milliseconds: bool) -> list[Tier]:
    words = [annotation.words[at] for at in indices]
    long = _long(words)
    instants = (Interval(w.text, w.span[0], w.span[0]) for w in words if w.span and w.span[1] <= w.span[0])
    content: list[tuple[str, Iterable[Interval], Literal["interval", "point"]]] = [
        ("tokens", (token for word, _ in long for token in word.tokens if token.end > token.start), "interval"),
        ("status", (Interval(word.status, *span) for word, span in long if word.status != "aligned"), "interval"),
        ("notes", (Interval(_note(word), *span) for word, span in long if _note(word)), "interval"),
        ("unspoken", _unspoken_points(annotation, indices, milliseconds), "point"),
        ("instants", _merged(instants), "point"),
    ]
    return [tier for role, entries, kind in content if (tier := Tier(role, tuple(entries), kind)).intervals]


def _note(word: Word) -> str:
    return f"{FLAG} {word.note}".strip() if word.flagged else word.note


def _filled(frame: Tier, entries: list[Interval]) -> Tier:
    """What else the file had on the tier stays, but gives way where a word has since moved onto it."""
    entries = sorted(entries, key=_start)
    ends = [entry.end for entry in entries]
    rest = []
    for interval in frame.intervals:
        start, at = interval.start, bisect_right(ends, interval.start)
        if at == len(entries) or entries[at].start >= interval.end:
            rest.append(interval)
        elif interval.text.strip():
            while at < len(entries) and entries[at].start < interval.end:
                if entries[at].start > start:
                    rest.append(Interval(interval.text, start, entries[at].start))
                start, at = max(start, entries[at].end), at + 1
            if start < interval.end:
                rest.append(Interval(interval.text, start, interval.end))
    return replace(frame, intervals=tuple(sorted(entries + rest, key=_start)))


def _unspoken_points(annotation: Annotation, indices: Sequence[int], milliseconds: bool) -> Iterator[Interval]:
    """Each run of one speaker's unspoken words, spread about the gap that it left and short of the words' middles."""
    words = annotation.words
    first, last = (annotation.start,) * 2, (annotation.duration,) * 2
    runs = [list(run) for _, run in groupby(indices, lambda at: words[at].span is None)]
    for number, run in enumerate(runs):
        if words[run[0]].span:
            continue
        before = (number and words[runs[number - 1][-1]].span) or first
        after = (number + 1 < len(runs) and words[runs[number + 1][0]].span) or last
        # The gap is the one in the conversation, as far as that lies between this speaker's own words.
        earlier = next(filter(None, (words[at].span for at in range(run[0], -1, -1))), first)
        later = next(filter(None, (words[at].span for at in range(run[0], len(words)))), last)
        low, high = sum(before) / 2, sum(after) / 2
        if later != after and low < later[0] < high:
            high = later[0]
        middle, reach = min(max((earlier[1] + later[0]) / 2, low), high), _POINT_STEP * (len(run) + 1) / 2
        low, high = max(low, middle - reach), min(high, middle + reach)
        labels = [words[at].text for at in run]
        room = max(1, int((high - low) / _SMALLEST_POINT_STEP) - 1)
        if len(labels) > room:
            characters = sum(map(len, labels)) + len(labels)
            size = -(-len(labels) // room) if milliseconds else max(1, len(labels) * _LONGEST_POINT // characters)
            labels = [JOINER.join(labels[at : at + size]) for at in range(0, len(labels), size)]
        for step, label in enumerate(labels, 1):
            time = round(low + (high - low) * step / (len(labels) + 1), 6 if len(labels) <= room else 9)
            yield Interval(label, time, time)


def _merged(points: Iterable[Interval]) -> Iterator[Interval]:
    """Praat keeps only one point at any one time."""
    for time, group in groupby(points, _start):
        yield Interval(JOINER.join(point.text for point in group), time, time)


def _lanes(tier: Tier) -> list[Tier]:
    """The tier, and further tiers for any intervals that overlap its own or have no length."""
    ordered = sorted(tier.intervals, key=_start)
    if tier.kind == "point":
        return [replace(tier, intervals=tuple(_merged(ordered)))]
    lanes: list[list[Interval]] = [[]]
    for interval in (interval for interval in ordered if interval.end > interval.start):
        for lane in lanes:
            if not lane or lane[-1].end <= interval.start:
                break
            if (
                lane[-1].end - interval.start <= ROUNDING
                and lane[-1].start < interval.start < lane[-1].end < interval.end
            ):
                lane[-1] = replace(lane[-1], end=interval.start)
                break
        else:
            if len(lanes) == MOST_OVERLAPPING:
                raise LimitError(f"Over {MOST_OVERLAPPING} entries of “{tier.name}” overlap at {interval.start:g} s.")
            lanes.append(lane := [])
        lane.append(interval)
    result = [
        replace(tier, name=f"{tier.name} ({number})" if number > 1 else tier.name, intervals=tuple(lane))
        for number, lane in enumerate(lanes, 1)
    ]
    if instants := [interval for interval in ordered if interval.end <= interval.start and interval.text]:
        result.append(Tier(f"{tier.name} - instants", tuple(_merged(instants)), "point"))
    return result
