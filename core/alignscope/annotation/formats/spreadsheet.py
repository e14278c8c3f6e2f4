"""CSV: a row for each word, then for each stretch of untranscribed speech, phone and entry of another tier."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from alignscope.annotation.model import STATUSES, Annotation, Interval, Tier, Untranscribed, Word
from alignscope.annotation.table import cell_text, csv_text
from alignscope.annotation.tiers import check_span, from_tiers, own_tiers
from alignscope.annotation.tiers.naming import phone_tier_names
from alignscope.errors import InputError
from alignscope.files import decode_text

COLUMNS = (
    *("tier", "text", "start", "end", "status", "confidence", "review_priority", "line", "flagged", "note"),
    *("speaker", "order"),
)
_OTHER_NAMES = {
    "text": ("word", "label", "annotation", "token", "transcript"),
    "start": ("begin", "onset", "xmin", "tmin", "start_time", "begin_time", "starttime"),
    "end": ("stop", "xmax", "tmax", "end_time", "endtime"),
    "tier": ("type",),
    "length": ("duration",),
    "speaker": ("participant", "talker"),
}
_COLUMN_NAMED = {name: name for name in COLUMNS} | {name: key for key, names in _OTHER_NAMES.items() for name in names}
_UNITS = ("ms", "msec", "milliseconds", "s", "sec", "secs", "seconds")
_HEADING = re.compile(rf"(.*?)(?:[ _(\[]+({'|'.join(_UNITS)})[)\]]?)?")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--undefined--")
_GROUPED = re.compile(r"-?\d{1,3}( |'|,(?=.*\.)|\.(?=.*,))\d{3}(?:\1\d{3})*(?:[.,]\d+)?")  # 1,200.5 or 1 200,5
_OF_A_SPEAKER = re.compile(r"(.+) [-–—] (words?|phones?)", re.DOTALL)
_TITLE_ROWS = 50


def loads(data: bytes, tier: str | None) -> Annotation:
    rows = _in_order(_without_total(list(_rows(decode_text(data)))))
    several = len({_tier_key(row.text("speaker")) for row in rows if row.cell("speaker")}) > 1
    found: dict[str, list[tuple[int, Word]]] = {}
    untranscribed = []
    names: dict[str, str] = {}  # the first spelling of each
    speakers: dict[str, str] = {}
    for place, row in enumerate(rows):
        if row.cell("status").lower() == "untranscribed" and (span := row.span()):
            untranscribed.append(Untranscribed(*span, row.text("text")))
            continue
        name, speaker = row.text("tier").strip() or "words", row.text("speaker").strip()
        if owned := _OF_A_SPEAKER.fullmatch(name):
            speakers.setdefault(_tier_key(owned[1]), owned[1])
        speaker = speaker and speakers.setdefault(_tier_key(speaker), speaker)
        if speaker and owned:  # the column may have been corrected
            name = f"{speaker} - {owned[2]}"
        elif speaker and several and not name.startswith(speaker):
            name = f"{speaker} - {name}"
        found.setdefault(names.setdefault(_tier_key(name), name), []).append((place, row.word()))
    # Each speaker's phones go behind their words, where a TextGrid has them.
    behind = {phones: at for at, name in enumerate(found) for phones in phone_tier_names(name)[:1]}
    places = {name: behind.get(name, at) for at, name in enumerate(found)}
    found = {name: found[name] for name in sorted(found, key=places.__getitem__)}
    numbered = bool(rows) and "order" in rows[0].cells
    ranked = {at: _ranked(words, numbered) for at, words in enumerate(found.values())}
    tiers = [_tier(name, [word for _, word in ranked[at]]) for at, name in enumerate(found)]
    return from_tiers(
        tiers,
        tier if tiers else None,
        rows=ranked,
        duration=max((stretch.end for stretch in untranscribed), default=0.0),
        start=min([0.0, *(entry.start for tier in tiers for entry in tier.intervals)]),
        untranscribed=tuple(sorted(untranscribed, key=lambda stretch: stretch.start)),
    )


def dumps(annotation: Annotation) -> str:
    def number(value: float | None, digits: int = 6) -> float | None:
        return None if value is None else round(float(value), digits)

    tiers = own_tiers(annotation)
    names = {slot.speaker: tier.name for tier, slot in tiers if slot and slot.holds == "words"}
    rows: list[tuple[object, ...]] = [
        (
            *(names[w.speaker or None], w.text, number(w.start), number(w.end), w.status),
            *(number(w.confidence, 4), number(w.review_priority, 4), w.line, "yes" if w.flagged else None, w.note),
            w.speaker,
        )
        for w in annotation.words
    ]
    rows += [
        ("untranscribed", u.heard, number(u.start), number(u.end), "untranscribed", *[None] * 6)
        for u in annotation.untranscribed
    ]
    copies = Counter(map(_tier_key, names.values()))
    for tier, slot in tiers:
        if not slot or slot.holds == "phones":
            copies[key := _tier_key(tier.name)] += 1
            name = tier.name if copies[key] == 1 else f"{tier.name} ({copies[key]})"
            speaker = slot and slot.speaker
            rows += [(name, i.text, number(i.start), number(i.end), *[None] * 6, speaker) for i in tier.intervals]
    return csv_text(COLUMNS, ((*row, order) for order, row in enumerate(rows, 1)))


class _Row:
    """The cells of one row, by column."""

    def __init__(self, line: int, cells: dict[str, str], in_milliseconds: set[str]) -> None:
        self.line, self.cells, self._in_milliseconds = line, cells, in_milliseconds

    def cell(self, column: str) -> str:
        return unicodedata.normalize("NFKC", self.cells.get(column, "")).strip()

    def text(self, column: str) -> str:
        return cell_text(self.cells.get(column, ""))

    def number(self, column: str) -> float | None:
        cell = self.cell(column).removeprefix("'").replace("−", "-")
        if cell.lower() in _MISSING:
            return None
        scale = 1000 if column in self._in_milliseconds else 100 if cell.endswith("%") else 1
        if scale == 1000 and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
            raise InputError(f"Line {self.line}: the {column} “{cell}” may or may not have a thousands separator.")
        if grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped[1], "")
        try:
            parts = [float(part) for part in cell.removesuffix("%").replace(",", ".").split(":")]
        except ValueError:
            raise InputError(f"Line {self.line}: the {column} “{cell}” is not a plain number.") from None
        if not all(map(math.isfinite, parts)):
            raise InputError(f"Line {self.line}: the {column} “{cell}” is not a finite number.")
        return round(sum(part * 60**power for power, part in enumerate(reversed(parts))) / scale, 9)

    def span(self) -> tuple[float, float] | None:
        start, end = self.number("start"), self.number("end")
        if "end" not in self.cells and start is not None and (length := self.number("length")) is not None:
            end = round(start + length, 9)
        if start is None and end is None:
            return None
        if start is None or end is None:
            raise InputError(f"Line {self.line} has only one of its two times.")
        check_span(start, end, f"Line {self.line}")
        return start, end

    def word(self) -> Word:
        span = self.span()
        status = self.cell("status").lower() or "aligned"
        if status not in STATUSES:
            raise InputError(f"Line {self.line}: the status “{status}” is not one of {', '.join(STATUSES)}.")
        if (status == "unspoken") != (span is None):
            raise InputError(f"Line {self.line} needs either a start and an end, or the status unspoken and neither.")
        return Word(
            self.text("text").strip(" "),
            span[0] if span else None,
            span[1] if span else None,
            status,
            self.number("confidence"),
            self.number("review_priority"),
            line=int(self.cell("line")) if self.cell("line").isdecimal() else int(self.number("line") or 0),
            flagged=self.cell("flagged").lower() not in (*_MISSING, "no", "false", "0"),
            note=self.text("note").strip(" "),
        )


def _rows(content: str) -> Iterator[_Row]:
    """The rows under the header. The separator is whichever one makes a header of a line."""
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(content), delimiter=delimiter, skipinitialspace=True)
        try:
            for header in islice(reader, _TITLE_ROWS):
                columns, in_milliseconds = _columns(header)
                if not ({"text", "start"} <= columns.keys() and {"end", "length"} & columns.keys()):
                    continue
                for cells in reader:
                    if any(cell.strip() for cell in cells[len(header) :]):
                        raise InputError(f"Line {reader.line_num} has more cells than the header has.")
                    cells += [""] * (len(header) - len(cells))
                    if (unit := cells[columns["start"]].strip(" ()[]").lower()) in _UNITS:  # a row of units
                        in_milliseconds |= {"start", "end", "length"} if unit.startswith("m") else set()
                    elif cells != header and any(cell.strip(" -") for cell in cells):
                        yield _Row(reader.line_num, {name: cells[at] for name, at in columns.items()}, in_milliseconds)
                return
        except csv.Error as error:
            raise InputError(f"Line {reader.line_num} is not valid CSV ({error}).") from error
    raise InputError("No row names the columns “text”, “start” and “end”.")


def _without_total(rows: list[_Row]) -> list[_Row]:
    """A last row that adds up the others is no word, though a last word may well be "total"."""
    if len(rows) < 3 or not any(rows[-1].cell(name).lower().startswith(("total", "sum")) for name in ("tier", "text")):
        return rows
    *spans, last = (row.span() or (0.0, 0.0) for row in rows)
    sums = (math.isclose(sum(span[side] for span in spans), last[side], abs_tol=0.006) for side in (0, 1))
    return rows[:-1] if all(sums) else rows


def _in_order(rows: list[_Row]) -> list[_Row]:
    """As we wrote them, however the sheet was sorted since. A row that was added stays under the one above it."""
    orders, last = [], 0
    for row in rows:
        orders.append(last := int(row.cell("order")) if row.cell("order").isdecimal() else last)
    return [row for _, row in sorted(zip(orders, rows, strict=True), key=lambda pair: pair[0])]


def _ranked(rows: list[tuple[int, Word]], numbered: bool) -> list[tuple[float, Word]]:
    """One tier's words in order of time, an unspoken one staying behind the word above it.

    Each has its place among all speakers' words: its row if rows are `numbered`, or else its time.
    """
    starts = [word.start for _, word in rows if word.start is not None]
    if not numbered and any(a > b for a, b in pairwise(starts)) and len(starts) < len(rows):
        # Sorted by another column, with nothing but its line to say where an unspoken word stood.
        rows = sorted(rows, key=lambda row: (row[1].line, row[1].start is None, row[1].start or 0.0))
    keyed, time = [], -math.inf
    for place, word in rows:
        keyed.append((time := time if word.start is None else word.start, place, word))
    keyed.sort(key=lambda each: each[0])
    return [(place if numbered else time, word) for time, place, word in keyed]


def _tier_key(name: str) -> str:
    """Typed into a sheet, "Words." means the tier "words"."""
    return unicodedata.normalize("NFKC", name).casefold().strip(" .") or "words"


def _columns(header: list[str]) -> tuple[dict[str, int], set[str]]:
    """Where each known column is, and which count in milliseconds."""
    columns: dict[str, int] = {}
    in_milliseconds = set()
    headings = [(at, _HEADING.fullmatch(" ".join(cell.lower().split()))) for at, cell in enumerate(header)]
    named = [(at, re.sub("[ -]", "_", match[1]), match[2] or "") for at, match in headings if match]
    if any(name == "onset" for _, name, _ in named):  # on its own, "offset" is as likely to be the start
        named = [(at, "stop" if name == "offset" else name, unit) for at, name, unit in named]
    for at, name, unit in sorted(named, key=lambda heading: heading[1] not in COLUMNS):
        if (column := _COLUMN_NAMED.get(name)) and column not in columns:
            columns[column] = at
            if unit.startswith("m"):
                in_milliseconds.add(column)
    return columns, in_milliseconds


def _tier(name: str, words: list[Word]) -> Tier:
    intervals = tuple(Interval(word.text, *word.span) for word in words if word.span)
    is_points = bool(intervals) and all(interval.start == interval.end for interval in intervals)
    return Tier(name, intervals, "point" if is_points else "interval")
