"""The reviews of a corpus, in one SQLite file in its folder."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from alignscope.annotation import read
from alignscope.annotation.model import Annotation
from alignscope.annotation.review.document import Document, Entry, fold, occurrences
from alignscope.annotation.review.review import Review
from alignscope.annotation.review.sources import Fingerprint, Sources, relative_name
from alignscope.annotation.review.store import rows
from alignscope.annotation.review.store.database import STORE_NAME, ReadOnlyError, StoreError, transaction, upgrade
from alignscope.annotation.review.store.renaming import Files, renames
from alignscope.files import StrPath


@dataclass(frozen=True)
class ReviewProgress:
    """How far the review of one recording has come."""

    name: str
    duration: float
    words: int
    reviewed: int
    doubtful: int  # unreviewed words of high priority
    flagged: int
    edited: str | None  # when, in ISO 8601
    fit: float | None = None  # how well the text matches the audio


@dataclass(frozen=True)
class Hit:
    """A word somewhere in the corpus."""

    name: str
    entry: Entry


class Store:
    """The reviews of the recordings under `folder`. The file is created with the first review."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder).resolve()
        self.path = self.folder / STORE_NAME

    def open(self, name: str, author: str | None = None) -> Review | None:
        """The review as it was saved, or None if there is none. The author is by default the system's user."""
        review = Review(self.folder, name, author, Document((), (), Annotation(0.0)))
        return review if review.refresh() else None

    def review(
        self,
        name: str,
        align: Callable[[], Annotation],
        *,
        audio: Path | None = None,
        text: Path | None = None,
        author: str | None = None,
        imported: bool = False,
    ) -> Review:
        """Open a recording's review. `align` is called only if it has none yet, or if its audio or text changed.

        After a change the edits are carried over, and `document.notice` says how that went. Where the store cannot
        be written, a new review still opens, with the reason in `unsaved`.
        """
        upgrade(self.path)
        review = self.open(name, author)
        if not (review and _is_current(review.document.sources, audio, text, self.folder)):
            with suppress(ReadOnlyError):
                if self.follow({name: Files(audio, text, imported)}, quick=False):
                    review = self.open(name, author)
        if review and _is_current(review.document.sources, audio, text, self.folder):
            return review
        # Read before aligning, so that a file saved in the meantime is noticed next time.
        audio_print, text_print = (Fingerprint.of(self.folder, path) if path else None for path in (audio, text))
        sources = Sources(audio_print, text_print, imported)
        if review:
            review.update(align(), sources)
            return review
        review = Review(self.folder, name, author, Document.from_annotation(align(), sources))
        try:
            review.save()
        except StoreError as error:
            review.unsaved = error
        return review

    def import_file(
        self, path: Path, *, audio: Path | None = None, tier: str | None = None, author: str | None = None
    ) -> Review:
        """Review another aligner's TextGrid or ELAN file, which is only read. The review is named after the file."""
        name = relative_name(self.folder, path) + (f" ({tier})" if tier else "")
        return self.review(name, lambda: read(path, tier), audio=audio, text=path, author=author, imported=True)

    def follow(self, wanted: Mapping[str, Files], *, quick: bool = True) -> bool:
        """Give each of these names the review of its files, if they were renamed. Says whether any review moved."""
        stored = self.sources()
        if not (moves := renames(self.folder, stored, wanted, quick=quick)):
            return False
        with transaction(self.path, write=True) as db:
            if _sources(db) != stored:  # another page was quicker
                return True
            found = {row[0]: row[1:] for row in db.execute("SELECT name, id, revision + 1 FROM reviews")}
            # Names are unique at every moment, and two reviews may swap theirs.
            db.executemany("UPDATE reviews SET name = '/' || id WHERE name = ?", [(old,) for old in moves])
            for old, (name, sources) in moves.items():
                review, revision = found[old]
                db.execute("UPDATE reviews SET name = ?, revision = ? WHERE id = ?", (name, revision, review))
                rows.write_parts(db, review, revision, {"sources": sources})
        return True

    def remove(self, name: str) -> None:
        """Erase a review with its history. Nothing brings it back."""
        if name in self.progress():
            with transaction(self.path, write=True) as db:
                for table in "words", "parts", "edits":
                    db.execute(f"DELETE FROM {table} WHERE review = (SELECT id FROM reviews WHERE name = ?)", (name,))
                # The row stays, nameless, or a page that still has it open could meet the next review under its id.
                db.execute("UPDATE reviews SET name = '/' || id, revision = 0 WHERE name = ?", (name,))

    def progress(self) -> dict[str, ReviewProgress]:
        """The progress of each review, by name, without opening any."""
        with transaction(self.path) as db:
            found = db.execute(
                "SELECT r.name, duration, words, reviewed, doubtful, flagged, edited, json_extract(p.data, '$') "
                "FROM reviews r LEFT JOIN parts p ON p.review = r.id AND p.name = 'fit' WHERE r.revision"
            )
            return {row[0]: ReviewProgress(*row) for row in sorted(found)}

    def sources(self) -> dict[str, Sources]:
        """The files that each review was made from, by name."""
        with transaction(self.path) as db:
            return _sources(db)

    def queue(self, limit: int = 200) -> list[Hit]:
        """The worst unreviewed words of the corpus, in the order of `Document.queue`."""
        return self._hits("present AND NOT w.reviewed ORDER BY w.flagged, priority DESC", limit)

    def flagged(self, limit: int = 200) -> list[Hit]:
        return self._hits("present AND w.flagged ORDER BY name, position", limit)

    def search(self, query: str, limit: int = 200) -> list[Hit]:
        """The occurrences of a word or phrase in the corpus, by the rules of `Document.search`."""
        if not query.split():
            return []
        first = fold(query.split()[0])
        hits: list[Hit] = []
        with transaction(self.path) as db:
            reviews = db.execute(
                "SELECT id, name FROM reviews WHERE id IN (SELECT review FROM words WHERE folded >= ? AND folded < ?) "
                "ORDER BY name",
                (first, first + chr(0x10FFFF)),
            )
            for review, name in reviews.fetchall():
                words = db.execute(
                    "SELECT folded, data FROM words WHERE review = ? AND present ORDER BY position", (review,)
                ).fetchall()
                found = occurrences([folded for folded, _ in words], query)[: limit - len(hits)]
                hits += [Hit(name, rows.entry_from_row(words[index][1])) for index in found]
                if len(hits) >= limit:
                    break
        return hits

    def _hits(self, condition: str, limit: int) -> list[Hit]:
        query = f"SELECT name, data FROM words w JOIN reviews r ON r.id = review WHERE {condition} LIMIT ?"
        with transaction(self.path) as db:
            return [Hit(name, rows.entry_from_row(data)) for name, data in db.execute(query, (limit,))]


def _sources(db: sqlite3.Connection) -> dict[str, Sources]:
    found = db.execute("SELECT r.name, data FROM parts p JOIN reviews r ON r.id = review WHERE p.name = 'sources'")
    return {name: rows.part_from_row("sources", data) for name, data in found}


def _is_current(sources: Sources, audio: Path | None, text: Path | None, folder: Path) -> bool:
    return all(
        path is None or (known is not None and known.path == relative_name(folder, path) and known.matches(path))
        for known, path in [(sources.audio, audio), (sources.text, text)]
    )
