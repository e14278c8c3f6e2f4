"""What a review changed, and who changed it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean, median
from typing import Literal

from alignscope.annotation.review.document import Entry
from alignscope.annotation.review.phones import counterparts, labels_of
from alignscope.annotation.review.review import Review
from alignscope.annotation.table import csv_text

REALIGNMENT = "re-alignment"
"""Who moved a boundary that followed someone's edit of a word nearby."""

Kind = Literal["moved", "inserted", "deleted", "unspoken", "spoken", "respelt", "speaker", "phones", "phone moved"]

_SUMMARIES: dict[Kind, str] = {
    "inserted": "Words inserted",
    "deleted": "Words deleted",
    "respelt": "Words respelt",
    "speaker": "Words given to another speaker",
    "phones": "Pronunciations changed",
}


@dataclass(frozen=True)
class Move:
    """An edge that is no longer where the aligner put it; or, with no `edge`, a label that changed from `was` to `now`.

    A word that was added or removed has a time of None.
    """

    recording: str
    word: str
    edge: str
    before: float | None
    after: float | None
    by: str
    speaker: str | None = None
    change: Kind = "moved"
    was: str = ""
    now: str = ""

    @property
    def milliseconds(self) -> float | None:
        return None if self.before is None or self.after is None else round((self.after - self.before) * 1000, 3)


@dataclass(frozen=True)
class Report:
    moves: tuple[Move, ...]
    words: int
    reviewed: int
    files: tuple[Path, ...] = ()  # those written
    stale: tuple[str, ...] = ()  # the reviews whose audio or text has changed since
    left_alone: tuple[str, ...] = ()  # for each file that could not be replaced, why

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> "Report":
        moves: list[Move] = []
        words, reviewed, stale = 0, 0, []
        for review in reviews:
            entries = review.document.entries
            moves += _moves_in(review)
            words += len(entries)
            reviewed += sum(entry.reviewed for entry in entries)
            stale += [review.name] if review.changed_sources() else []
        return cls(tuple(moves), words, reviewed, stale=tuple(stale))

    def csv(self) -> str:
        """One row for each edge that moved, and for each label that changed."""
        header = ["recording", "word", "edge", "before", "after", "moved_ms", "by", "speaker", "change", "was", "now"]
        names = ["milliseconds" if name == "moved_ms" else name for name in header]
        return csv_text(header, [[getattr(move, name) for name in names] for move in self.moves])

    def __str__(self) -> str:
        distances = defaultdict(list)
        for move in self.moves:
            if move.milliseconds is not None:
                distances[move.change != "moved", move.by].append(abs(move.milliseconds))
        lines = [f"{self.reviewed:,} of {self.words:,} words reviewed."]
        lines += [
            f"{'Phone' if of_phones else 'Word'} edges moved by {by}: {len(ms):,} "
            f"(median {median(ms):.0f} ms, mean {fmean(ms):.0f} ms, at most {max(ms):.0f} ms)."
            for (of_phones, by), ms in sorted(distances.items())
        ]
        for change, summary in _SUMMARIES.items():
            counts = Counter(move.by for move in self.moves if move.change == change and move.edge != "end")
            lines += [f"{summary} by {by}: {count:,}." for by, count in sorted(counts.items())]
        lines += [f"The audio or text of {name} changed since its review." for name in self.stale]
        return "\n".join(lines)


def _moves_in(review: Review) -> Iterator[Move]:
    document, typists = review.document, cache(review.typists)
    deleted = [entry for entry in document.removed if entry.presence == "deleted" and entry.original_text]
    for entry in (
        sorted([*document.entries, *deleted], key=lambda entry: entry.position) if deleted else document.entries
    ):
        by = entry.deleted_by if entry.presence == "deleted" else entry.text_by
        if by is None and (entry.typed or entry.presence == "deleted"):
            by = typists().get(entry.id, "unnamed")
        if entry.presence == "deleted" or entry.authors or entry.typed or entry.word.span != entry.original_span:
            yield from _moves(Move(review.name, entry.word.text, "", None, None, by or "", entry.word.speaker), entry)


def _moves(row: Move, entry: Entry) -> Iterator[Move]:
    """`row` names the word, and whoever typed or deleted it."""
    word = entry.word
    if entry.presence == "deleted":
        row = replace(row, word=entry.original_text or "", change="deleted", was=entry.original_text or "")
        yield from _edges(row, entry.original_span, None, (None, None)) or [row]
        return
    pinned_by = entry.start_by, entry.end_by
    if entry.original_text is None:
        row = replace(row, change="inserted", now=word.text)
        yield from _edges(row, None, word.span, (None, None)) or [row]
        for edge, time, by in zip(("start", "end"), word.span or (None, None), pinned_by, strict=True):
            if by not in (None, row.by):
                yield replace(row, edge=edge, after=_rounded(time), by=by or "", change="moved", now="")
    else:
        if entry.typed:
            yield replace(row, change="respelt", was=entry.original_text, now=word.text)
        if not word.span:
            timed = replace(row, change="unspoken", by=entry.accepted_by or REALIGNMENT)
        elif not entry.original_span:
            timed = replace(row, change="spoken", by=entry.spoken_by or entry.text_by or REALIGNMENT)
        else:
            timed = replace(row, by=REALIGNMENT)
        yield from _edges(timed, entry.original_span, word.span, pinned_by)
    if entry.speaker_by and entry.original_speaker != word.speaker:
        yield replace(
            row, change="speaker", by=entry.speaker_by, was=entry.original_speaker or "", now=word.speaker or ""
        )
    yield from _phones(replace(row, now=""), entry)


def _edges(
    row: Move, before: tuple[float, float] | None, after: tuple[float, float] | None, by: tuple[str | None, str | None]
) -> list[Move]:
    edges = zip(("start", "end"), before or (None, None), after or (None, None), by, strict=True)
    moves = (
        replace(row, edge=edge, before=_rounded(old), after=_rounded(new), by=who or row.by)
        for edge, old, new, who in edges
    )
    return [move for move in moves if move.before != move.after]


def _phones(row: Move, entry: Entry) -> Iterator[Move]:
    was, now = tuple(phone.text for phone in entry.original_phones), labels_of(entry.word)
    if entry.phones_by and was != now:
        yield replace(row, change="phones", by=entry.phones_by, was=" ".join(was), now=" ".join(now))
    originals = counterparts(now, was, list(entry.phone_pins)) if was else {}
    for index, by in entry.phone_edges_by:
        old = entry.original_phones[originals[index]] if index in originals else None
        before, after = _rounded(old.start if old else None), _rounded(entry.phone_pins[index])
        if before != after:
            labels = {"was": old.text if old else "", "now": now[index]}
            yield replace(
                row, change="phone moved", edge=f"phone {index + 1}", before=before, after=after, by=by, **labels
            )


def _rounded(time: float | None) -> float | None:
    return None if time is None else round(time, 6)
