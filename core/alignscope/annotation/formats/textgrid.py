"""Praat's TextGrid: long, short, chronological and binary.

praatio writes it. Text files are read as Praat reads them, as a stream of numbers and quoted strings in which all
else is comment, because praatio's reader drops minus signs, trims labels, leaves the quotes of points doubled and
takes a cut-off file for a whole one.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from praatio.utilities.textgrid_io import getTextgridAsStr
from pympi import Praat

from alignscope.annotation.model import Annotation, Interval, Tier
from alignscope.annotation.tiers import check_span, from_tiers, to_tiers
from alignscope.errors import InputError
from alignscope.files import decode_text

_VALUE = re.compile(r'"(?P<text>[^"]*+(?:""[^"]*+)*+)"|(?<![^\s=])(?P<number>[-+]?\.?\d[^\s!]*)|![^\n]*')
_CLASSES = {"interval": "IntervalTier", "point": "TextTier"}
_SHORTEST_GRID = 0.001
_CUT_OFF = "The TextGrid is cut off: it ends before its last tier does."

_Grid = dict[str, Any]  # praatio's layout: xmin, xmax, and tiers with class, name, xmin, xmax and entries


def loads(data: bytes, tier: str | None) -> Annotation:
    grid = _parse_binary(data) if data.startswith(b"ooBinaryFile") else _parse_text(decode_text(data))
    check_span(grid["xmin"], grid["xmax"], "The TextGrid")
    tiers = [_tier(fields, grid) for fields in grid["tiers"]]
    start = min([grid["xmin"], *(interval.start for tier in tiers for interval in tier.intervals)])
    return from_tiers(tiers, tier, duration=grid["xmax"], start=start)


def dumps(annotation: Annotation) -> str:
    tiers = to_tiers(annotation)
    start = min([annotation.start, *(tier.intervals[0].start for tier in tiers if tier.intervals)])
    end = max(
        [annotation.duration, start + _SHORTEST_GRID, *(tier.intervals[-1].end for tier in tiers if tier.intervals)]
    )
    grid = {"xmin": start, "xmax": end, "tiers": [_fields(tier, start, end) for tier in tiers]}
    return str(getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=False))


class _Values:
    """The numbers and strings of a Praat text file, in turn."""

    def __init__(self, content: str) -> None:
        self._content = content
        self._matches = (match for match in _VALUE.finditer(content) if match.lastgroup)

    def _next(self, kind: str) -> re.Match[str]:
        if (match := next(self._matches, None)) is None:
            raise InputError(_CUT_OFF)
        if match.lastgroup != kind:
            raise self._misplaced(match, "a number" if kind == "number" else "a label in double quotes")
        return match

    def _misplaced(self, match: re.Match[str], expected: str) -> InputError:
        line = self._content.count("\n", 0, match.start()) + 1
        return InputError(f"Line {line} has {match[0][:40]!r} where a TextGrid has {expected}.")

    def text(self) -> str:
        return self._next("text")["text"].replace('""', '"')

    def number(self) -> float:
        match = self._next("number")
        try:
            return float(match[0].replace(",", ".")) + 0.0  # the sum turns -0 into 0
        except ValueError:
            raise self._misplaced(match, "a number") from None

    def count(self) -> range:
        match = self._next("number")
        if not match[0].isdecimal():
            raise self._misplaced(match, "a count")
        return range(int(match[0]))

    def tier_numbers(self, tiers: int) -> Iterator[int]:
        """The number that opens each entry of a chronological file, from 0, until the file ends."""
        for match in self._matches:
            if not (match[0].isdecimal() and 1 <= int(match[0]) <= tiers):
                raise self._misplaced(match, "the number of a tier")
            yield int(match[0]) - 1

    def end(self) -> None:
        if match := next(self._matches, None):
            raise self._misplaced(match, "ended, by its own count of tiers and intervals")


def _parse_text(content: str) -> _Grid:
    chronological = content.lstrip().startswith('"Praat chronological TextGrid text file"')
    if not chronological and not re.search(r'"ooTextFile[^"]*"[^"]*"TextGrid"', content[:2000]):
        raise InputError('This is not a TextGrid, which begins with File type = "ooTextFile" and the class "TextGrid".')
    values = _Values(content)
    for _ in range(1 if chronological else 2):
        values.text()
    tiers: list[_Grid] = []
    grid: _Grid = {"xmin": values.number(), "xmax": values.number(), "tiers": tiers}

    def read_entry(tier: _Grid) -> None:
        times = [values.number() for _ in range(2 if tier["class"] == "IntervalTier" else 1)]
        tier["entries"].append((*times, values.text()))

    for _ in () if "<absent>" in content[:2000].split('"IntervalTier"')[0] else values.count():
        tier: _Grid = {"class": values.text(), "name": values.text(), "xmin": values.number(), "xmax": values.number()}
        if tier["class"] not in _CLASSES.values():
            raise InputError(f"Tier “{tier['name']}” has the unknown class “{tier['class']}”.")
        tiers.append(tier := tier | {"entries": []})
        for _ in () if chronological else values.count():
            read_entry(tier)
    if chronological:
        for number in values.tier_numbers(len(tiers)):
            read_entry(tiers[number])
        # It has no counts, but its intervals cover their tiers.
        if any(t["class"] == "IntervalTier" and (not t["entries"] or t["entries"][-1][1] < t["xmax"]) for t in tiers):
            raise InputError(_CUT_OFF)
    values.end()
    return grid


def _parse_binary(data: bytes) -> _Grid:
    grid = Praat.TextGrid(xmax=0)
    try:
        grid.from_file(io.BytesIO(data))
    except Exception as error:  # pympi raises the bare class
        raise InputError("This binary TextGrid cannot be read. In Praat, choose “Save as text file”.") from error
    tiers = [
        {"class": tier.tier_type, "name": tier.name, "xmin": tier.xmin, "xmax": tier.xmax, "entries": tier.intervals}
        for tier in grid.tiers
    ]
    return {"xmin": grid.xmin, "xmax": grid.xmax, "tiers": tiers}


def _tier(fields: _Grid, grid: _Grid) -> Tier:
    intervals = [Interval(entry[-1], entry[0], entry[-2]) for entry in fields["entries"]]
    is_points = fields["class"] == "TextTier"
    if not is_points:
        # A lone unlabelled interval is a gap. Two in a row have a boundary between them that someone placed.
        blank = [False, *(not interval.text for interval in intervals), False]
        intervals = [interval for at, interval in enumerate(intervals) if interval.text or blank[at] or blank[at + 2]]
    start, end = (None if fields[key] == grid[key] else fields[key] for key in ("xmin", "xmax"))
    return Tier(fields["name"], tuple(intervals), "point" if is_points else "interval", start, end)


def _fields(tier: Tier, start: float, end: float) -> _Grid:
    start = min([start if tier.start is None else tier.start, *(interval.start for interval in tier.intervals[:1])])
    end = max([end if tier.end is None else tier.end, *(interval.end for interval in tier.intervals[-1:])])
    points = ((float(point.start), point.text) for point in tier.intervals)
    entries = list(points if tier.kind == "point" else _filled(tier, start, end))
    return {"class": _CLASSES[tier.kind], "name": tier.name, "xmin": start, "xmax": end, "entries": entries}


def _filled(tier: Tier, start: float, end: float) -> Iterator[tuple[float, float, str]]:
    """Praat's intervals cover the whole tier."""
    for interval in tier.intervals:
        if interval.start > start:
            yield start, float(interval.start), ""
        yield float(interval.start), (start := float(interval.end)), interval.text
    if end > start:
        yield start, end, ""
