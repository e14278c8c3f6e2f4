"""An annotation as a flat list of tiers, as Praat and ELAN hold it, and back.

| tier | kind | holds |
|---|---|---|
| words | interval | the words that have a length |
| tokens | interval | their tokens |
| status | interval | `estimated` or `manual`, over such a word |
| notes | interval | a word's flag and note |
| unspoken | point | words that were not said, where they stand in the transcript |
| instants | point | words with a time and no length, which an interval tier cannot hold |
| untranscribed | interval | speech that the transcript does not cover |

Only tiers with content are written. On reading, a tier is taken for one of these only if it fits the words;
otherwise it is someone else's, and is carried through as it is.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from alignscope.annotation.model import STATUSES, Annotation, Interval, Tier, Untranscribed, Word
from alignscope.annotation.spacing import with_lines
from alignscope.errors import InputError, LimitError

ROUNDING = 0.011  # times rounded to a hundredth of a second overlap by no more than this
MOST_OVERLAPPING = 100
_POINT_STEP = 0.01
_SMALLEST_POINT_STEP = 0.002  # ELAN counts in milliseconds
_JOINER = "\t"  # between words that must share a point
_FLAG = "[flag]"
_WORD_TIER = re.compile(r"(?<![a-z])(words?|ort|mots?|wort|wörter|palabras?)(?![a-z])", re.IGNORECASE)
_SMALLER_UNIT_TIER = re.compile(r"phon|syll|token|^(mau|kan)$", re.IGNORECASE)


def to_tiers(annotation: Annotation) -> list[Tier]:
    """Every tier of the annotation, in order. No two intervals of a tier overlap."""
    timed = [(word, *word.span) for word in annotation.words if word.span]
    long = [(word, start, end) for word, start, end in timed if end > start]
    taken = {tier.name for tier in annotation.tiers}

    def companion(role: str, intervals: Iterable[Interval], kind: Any = "interval") -> Tier:
        bare = annotation.word_tier == "words" and role not in taken
        return Tier(role if bare else f"{annotation.word_tier} - {role}", tuple(intervals), kind)

    companions = [
        companion("tokens", (token for word, _, _ in long for token in word.tokens if token.end > token.start)),
        companion("status", (Interval(word.status, *span) for word, *span in long if word.status != "aligned")),
        companion("notes", (Interval(_note(word), *span) for word, *span in long if _note(word))),
        companion("unspoken", _unspoken_points(annotation), "point"),
        companion("instants", _merged(Interval(w.text, t, t) for w, t, end in timed if end <= t), "point"),
        companion("untranscribed", (Interval(u.heard or "?", u.start, u.end) for u in annotation.untranscribed)),
    ]
    ours = [tier for tier in companions if tier.intervals]
    if annotation.words or ours or not annotation.tiers:
        ours.insert(0, _word_tier(annotation, [Interval(word.text, *span) for word, *span in long]))
    index = annotation.word_tier_index
    return [lane for tier in (*annotation.tiers[:index], *ours, *annotation.tiers[index:]) for lane in _lanes(tier)]


def from_tiers(tiers: Sequence[Tier], choice: str | None, *, duration: float = 0.0, **fields: Any) -> Annotation:
    """The annotation whose words are the tier that `choice` names or numbers, or the likeliest one."""
    for tier in tiers:
        for interval in tier.intervals:
            check_span(interval.start, interval.end, f"“{interval.text}” on tier “{tier.name}”")
    duration = max([duration, *(interval.end for tier in tiers for interval in tier.intervals)])
    index = choose_tier(tiers, choice)
    if index is None:
        return Annotation(duration, tiers=tuple(tiers), **fields)

    chosen = tiers[index]
    others = {position: tier for position, tier in enumerate(tiers) if position != index}
    words = [Word(i.text, i.start, i.end) for i in sorted(chosen.intervals, key=_start) if i.text.strip()]

    def claim(role: str, kind: str = "interval", fits: Any = lambda interval: True) -> list[Interval]:
        names = [f"{chosen.name} - {role}", *([role] if chosen.name == "words" else [])]
        position = next((at for name in names for at, tier in others.items() if tier.name == name), None)
        if position is None or (tier := others[position]).kind != kind or not tier.intervals:
            return []
        if not all(interval.text and fits(interval) for interval in tier.intervals):
            return []
        return list(others.pop(position).intervals)

    spans = [word.span for word in words if word.span]

    def owner(interval: Interval) -> int | None:
        middle = (interval.start + interval.end) / 2
        at = bisect_right(spans, (middle, math.inf)) - 1
        return at if at >= 0 and middle <= spans[at][1] else None

    def owned(role: str, fits: Any = lambda interval: True) -> Iterator[tuple[int, list[Interval]]]:
        claimed = claim(role, fits=lambda interval: owner(interval) is not None and fits(interval))
        return ((at, list(group)) for at, group in groupby(claimed, owner) if at is not None)

    exact = set(spans)
    for at, tokens in owned("tokens"):
        words[at] = replace(words[at], tokens=tuple(tokens))
    for at, (mark, *_) in owned("status", lambda mark: mark.text in STATUSES and mark.text != "unspoken"):
        words[at] = replace(words[at], status=mark.text)  # type: ignore[arg-type]
    for at, (note,) in owned("notes", lambda note: (note.start, note.end) in exact):
        flagged = note.text.startswith(_FLAG)
        words[at] = replace(words[at], flagged=flagged, note=note.text[len(_FLAG) + 1 :] if flagged else note.text)

    placed = [((start + end) / 2, word) for word, (start, end) in zip(words, spans, strict=True)]
    unspoken, instants = _split(claim("unspoken", "point")), _split(claim("instants", "point"))
    placed += [(point.start, Word(point.text, status="unspoken")) for point in unspoken]
    placed += [(point.start, Word(point.text, point.start, point.start)) for point in instants]
    if unspoken or instants:
        words = [word for _, word in sorted(placed, key=lambda pair: pair[0])]
    heard = [Untranscribed(i.start, i.end, "" if i.text == "?" else i.text) for i in claim("untranscribed")]

    frame = replace(chosen, intervals=tuple(i for i in chosen.intervals if not i.text.strip()))
    return Annotation(
        duration,
        with_lines(words),
        tuple(heard),
        tuple(others.values()),
        word_tier=chosen.name,
        word_tier_index=sum(position < index for position in others),
        word_tier_frame=None if frame == Tier(chosen.name) else frame,
        **fields,
    )


def choose_tier(tiers: Sequence[Tier], choice: str | None) -> int | None:
    """The index of the tier that holds the words; None if there is no choice and no tier could."""
    if choice is None:
        unspoken = any(tier.name.endswith("unspoken") for tier in tiers)  # then an empty word tier is still ours
        ranked = [
            (_rank(tier.name), at)
            for at, tier in enumerate(tiers)
            if tier.kind == "interval" and (unspoken or _has_labels(tier))
        ]
        return min(ranked)[-1] if ranked else None
    names = [tier.name for tier in tiers]
    found = (
        [at for at, name in enumerate(names) if name == choice]
        or [at for at, name in enumerate(names) if name.strip().casefold() == choice.strip().casefold()]
        or [at for at in range(len(names)) if str(at + 1) == choice]
    )
    listing = ", ".join(f"{number} “{name}”" for number, name in enumerate(names, 1))
    if not found:
        raise InputError(f"There is no tier “{choice}”. The tiers are: {listing}.")
    if len(found) > 1:
        raise InputError(f"Several tiers are named “{choice}”. Choose one by its number: {listing}.")
    if tiers[found[0]].kind == "point":
        raise InputError(f"Tier “{choice}” holds points, and words need intervals.")
    return found[0]


def doubt_about_tier(annotation: Annotation) -> str | None:
    """A sentence for the user, if other tiers were as likely to hold the words: those of other speakers, say."""
    rivals = [
        f"“{tier.name}”"
        for tier in annotation.tiers
        if tier.kind == "interval" and _has_labels(tier) and _rank(tier.name) == _rank(annotation.word_tier)
    ]
    return f"The words are those of tier “{annotation.word_tier}”, not {', '.join(rivals)}." if rivals else None


def check_span(start: float, end: float, what: str) -> None:
    """Raise unless start and end are finite and in order."""
    if not (math.isfinite(start) and math.isfinite(end)):
        raise InputError(f"{what} has a time that is not a finite number.")
    if end < start:
        raise InputError(f"{what} ends at {end:g} s, before it starts at {start:g} s.")


def _rank(name: str) -> tuple[bool, ...]:
    """Lower is likelier to be a tier of words."""
    return name != "words", not _WORD_TIER.search(name), bool(_SMALLER_UNIT_TIER.search(name))


def _has_labels(tier: Tier) -> bool:
    return any(interval.text.strip() for interval in tier.intervals)


def _start(interval: Interval) -> float:
    return interval.start


def _note(word: Word) -> str:
    return f"{_FLAG} {word.note}".strip() if word.flagged else word.note


def _word_tier(annotation: Annotation, words: list[Interval]) -> Tier:
    frame = annotation.word_tier_frame or Tier(annotation.word_tier)
    words = sorted(words, key=_start)
    ends = [word.end for word in words]
    # Unlabelled intervals of the file we read stay, unless a word has since moved onto them.
    blanks = [
        b for b in frame.intervals if (at := bisect_right(ends, b.start)) == len(words) or words[at].start >= b.end
    ]
    return replace(frame, name=annotation.word_tier, intervals=tuple(sorted(words + blanks, key=_start)))


def _unspoken_points(annotation: Annotation) -> Iterator[Interval]:
    """Each run of unspoken words, spread about the gap between its neighbours and short of their middles."""
    runs = [list(run) for _, run in groupby(annotation.words, lambda word: word.span is None)]
    for at, run in enumerate(runs):
        if run[0].span:
            continue
        before = (at and runs[at - 1][-1].span) or (annotation.start, annotation.start)
        after = (at + 1 < len(runs) and runs[at + 1][0].span) or (annotation.duration, annotation.duration)
        middle, reach = (before[1] + after[0]) / 2, _POINT_STEP * (len(run) + 1) / 2
        low, high = max(sum(before) / 2, middle - reach), min(sum(after) / 2, middle + reach)
        labels = [word.text for word in run]
        if (high - low) / (len(labels) + 1) < _SMALLEST_POINT_STEP:
            labels = [_JOINER.join(labels)]
        for number, label in enumerate(labels, 1):
            time = round(low + (high - low) * number / (len(labels) + 1), 6)
            yield Interval(label, time, time)


def _merged(points: Iterable[Interval]) -> Iterator[Interval]:
    """Praat keeps only one point at any one time."""
    for time, group in groupby(points, _start):
        yield Interval(_JOINER.join(point.text for point in group), time, time)


def _split(points: Iterable[Interval]) -> list[Interval]:
    return [replace(point, text=text) for point in points for text in point.text.split(_JOINER)]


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
