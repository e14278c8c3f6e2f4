"""Reviews written out as annotation files, with a report of how far boundaries moved and who moved them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from statistics import fmean, median

from alignscope.annotation import FORMATS, format_named, write
from alignscope.annotation.review.document import Entry
from alignscope.annotation.review.review import Review
from alignscope.annotation.review.store.store import Store
from alignscope.annotation.table import csv_text
from alignscope.errors import InputError
from alignscope.files import StrPath, atomic_write

REALIGNMENT = "re-alignment"
"""Who moved a boundary that followed someone's edit of a word nearby."""
REPORT_NAME = "review-report.csv"


@dataclass(frozen=True)
class Move:
    """A boundary that is no longer where the aligner put it. A word added or removed has a time of None."""

    recording: str
    word: str
    edge: str
    before: float | None
    after: float | None
    by: str

    @property
    def milliseconds(self) -> float | None:
        return None if self.before is None or self.after is None else (self.after - self.before) * 1000


@dataclass(frozen=True)
class Report:
    moves: tuple[Move, ...]
    words: int
    reviewed: int
    files: tuple[Path, ...] = ()  # those written
    stale: tuple[str, ...] = ()  # the reviews whose audio or text has changed since

    @classmethod
    def of(cls, reviews: Iterable[Review]) -> "Report":
        moves: list[Move] = []
        words, reviewed, stale = 0, 0, []
        for review in reviews:
            entries = review.document.entries
            moves += [move for entry in entries for move in _moves(review.name, entry)]
            words += len(entries)
            reviewed += sum(entry.reviewed for entry in entries)
            stale += [review.name] if review.changed_sources() else []
        return cls(tuple(moves), words, reviewed, stale=tuple(stale))

    def csv(self) -> str:
        """One row for each boundary that moved."""
        header = ["recording", "word", "edge", "before", "after", "moved_ms", "by"]
        return csv_text(
            header,
            [
                [m.recording, m.word, m.edge, m.before, m.after, m.milliseconds and round(m.milliseconds, 3), m.by]
                for m in self.moves
            ],
        )

    def __str__(self) -> str:
        distances = defaultdict(list)
        for move in self.moves:
            if move.milliseconds is not None:
                distances[move.by].append(abs(move.milliseconds))
        lines = [f"{self.reviewed:,} of {self.words:,} words reviewed."]
        lines += [
            f"Word edges moved by {by}: {len(ms):,} "
            f"(median {median(ms):.0f} ms, mean {fmean(ms):.0f} ms, at most {max(ms):.0f} ms)."
            for by, ms in sorted(distances.items())
        ]
        lines += [f"The audio or text of {name} changed since its review." for name in self.stale]
        return "\n".join(lines)


def export_review(review: Review, path: StrPath) -> Report:
    """Write one review in the format of `path`'s extension. No file that a review was made from is replaced."""
    review.refresh()
    store = Store(review.folder)
    write(review.document.annotation(), path, inputs=[*_originals(store), *review.document.sources.paths(store.folder)])
    report = Report.of([review])
    return Report(report.moves, report.words, report.reviewed, (Path(path),), report.stale)


def export_corpus(
    folder: StrPath, out: StrPath, format_name: str = "textgrid", progress: Callable[[float], None] | None = None
) -> Report:
    """Write each review of a corpus under `out`, in one of `FORMATS`, and `review-report.csv` beside them."""
    store = Store(folder)
    targets = _targets(store, Path(out), format_named(format_name).suffix)
    if not targets:
        raise InputError(f"{store.folder.name} has no reviews yet.")
    # Checked for all before any is written, and by path, as a corpus has too many files to compare each pair.
    originals = {path.resolve() for path in _originals(store)}
    if clash := next((path for path in targets.values() if path.resolve() in originals), None):
        raise InputError(f"{clash} is an original, and originals are never replaced. Export to another folder.")

    def written() -> Iterable[Review]:
        for done, (name, path) in enumerate(targets.items(), 1):
            if review := store.open(name):
                write(review.document.annotation(), path)
                yield review
            if progress:
                progress(done / len(targets))

    report = Report.of(written())
    atomic_write(Path(out) / REPORT_NAME, report.csv())
    return Report(
        report.moves, report.words, report.reviewed, (*targets.values(), Path(out) / REPORT_NAME), report.stale
    )


def _originals(store: Store) -> list[Path]:
    """The files that reviews were made from, and the annotations of others that lie beside their audio."""
    paths = [store.path]
    for sources in store.sources().values():
        paths += sources.paths(store.folder)
        if sources.audio:
            beside = ((store.folder / sources.audio.path).with_suffix(kind.suffix) for kind in FORMATS.values())
            paths += [path for path in beside if path.exists()]
    return paths


def _targets(store: Store, out: Path, suffix: str) -> dict[str, Path]:
    """A file under `out` for each review. An imported one drops its old extension unless the name is then taken."""
    sources = store.sources()
    taken = {name.casefold() for name in sources} | {Path(REPORT_NAME).stem}
    targets = {}
    for name in sorted(sources):
        stem = name
        if sources[name].imported and (short := str(PurePosixPath(name).with_suffix(""))).casefold() not in taken:
            stem = short
            taken.add(short.casefold())
        parts = ["_" if part in ("..", "/") else part for part in PurePosixPath(stem + suffix).parts]
        targets[name] = out.joinpath(*parts)
    return targets


def _moves(recording: str, entry: Entry) -> list[Move]:
    before, after = entry.original_span or (None, None), entry.word.span or (None, None)
    struck_out_by = None if entry.word.span else entry.accepted_by
    edges = zip(("start", "end"), before, after, (entry.start_by, entry.end_by), strict=True)
    return [
        Move(recording, entry.word.text, edge, old, new, by or struck_out_by or REALIGNMENT)
        for edge, old, new, by in edges
        if old != new
    ]
