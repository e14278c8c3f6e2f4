"""Documents, and changes to them, as rows of the store."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from fractions import Fraction
from operator import sub
from typing import Any

import msgspec

from alignscope.annotation import from_dict, to_dict
from alignscope.annotation.model import Interval, Untranscribed, Word
from alignscope.annotation.review.document import Document, Entry, fold
from alignscope.annotation.review.sources import Fingerprint, Sources


@dataclass(frozen=True)
class Patch:
    """New values for some entries of a document, and for some of its other fields."""

    entries: tuple[Entry, ...] = ()
    parts: dict[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.entries or self.parts)

    @property
    def ids(self) -> set[int]:
        return {entry.id for entry in self.entries}

    def reverse(self, document: Document) -> "Patch":
        """What takes it back, once it is applied to a document."""
        entries = (document.find(entry.id) or replace(entry, presence="absent") for entry in self.entries)
        return Patch(tuple(entries), {name: getattr(document, name) for name in self.parts})

    @classmethod
    def whole(cls, document: Document) -> "Patch":
        return cls(document.entries + document.removed, {name: getattr(document, name) for name in _PARTS})

    def apply(self, document: Document) -> Document:
        return document.updated(self.entries, **self.parts)

    def dumps(self) -> str:
        parts = {name: _PARTS[name][0](value) for name, value in self.parts.items()}
        return _dumps({"entries": self.entries, "parts": parts})

    @classmethod
    def loads(cls, text: str) -> "Patch":
        data = json.loads(text)
        parts = {name: _PARTS[name][1](value) for name, value in data["parts"].items()}
        return cls(tuple(map(_load_entry, data["entries"])), parts)


def read_since(db: sqlite3.Connection, review: int, revision: int) -> Patch:
    """What was written after a revision."""
    words = db.execute("SELECT data FROM words WHERE review = ? AND revision > ?", (review, revision)).fetchall()
    parts = db.execute(
        "SELECT name, data FROM parts WHERE review = ? AND revision > ? AND name != 'fit'", (review, revision)
    )
    return Patch(
        tuple(entry_from_row(data) for (data,) in words), {name: part_from_row(name, data) for name, data in parts}
    )


def write(db: sqlite3.Connection, review: int, revision: int, patch: Patch, before: Document) -> None:
    """Write the rows that `patch` changes in a document, and bring its counts up to date."""
    db.executemany(
        "INSERT OR REPLACE INTO words VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        ((review, entry.id, revision, _dumps(entry), *_index_columns(entry)) for entry in patch.entries),
    )
    write_parts(db, review, revision, patch.parts)
    gained, lost = _counts(patch.entries), _counts(before.find(entry.id) for entry in patch.entries)
    db.execute(
        "UPDATE reviews SET revision = ?, duration = ?, words = words + ?, reviewed = reviewed + ?, "
        "doubtful = doubtful + ?, flagged = flagged + ? WHERE id = ?",
        (revision, patch.parts.get("frame", before.frame).duration, *map(sub, gained, lost), review),
    )


def write_parts(db: sqlite3.Connection, review: int, revision: int, parts: dict[str, Any]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?)",
        ((review, name, revision, json.dumps(_PARTS[name][0](value))) for name, value in parts.items()),
    )
    if "frame" in parts:  # repeated, so that a corpus is listed without reading its frames
        fit = json.dumps(parts["frame"].fit)
        db.execute("INSERT OR REPLACE INTO parts VALUES (?, 'fit', ?, ?)", (review, revision, fit))


def _counts(entries: Iterable[Entry | None]) -> list[int]:
    present = [(1, e.reviewed, e.doubtful, e.word.flagged) for e in entries if e and e.presence == "present"]
    return [sum(column) for column in zip((0, 0, 0, 0), *present, strict=True)]


def entry_from_row(data: str) -> Entry:
    try:
        return _decode_entry(data)  # several times as fast, and most of the time that it takes to open a review
    except msgspec.DecodeError:
        return _load_entry(json.loads(data))


def part_from_row(name: str, data: str) -> Any:
    return _PARTS[name][1](json.loads(data))


def _index_columns(entry: Entry) -> tuple[Any, ...]:
    word = entry.word
    return (
        entry.presence == "present",
        float(entry.position),
        fold(word.text),
        entry.priority,
        entry.reviewed,
        word.flagged,
        word.speaker,
    )


_DEFAULTS = {kind: [(f.name, f.default) for f in fields(kind)] for kind in (Word, Entry)}


def _plain(value: Word | Entry | Interval | Fraction) -> Any:
    """What `json` cannot write by itself."""
    if isinstance(value, Interval):
        return {"text": value.text, "start": value.start, "end": value.end}
    if isinstance(value, Fraction):
        return value.as_integer_ratio()
    return {name: part for name, default in _DEFAULTS[type(value)] if (part := getattr(value, name)) != default}


def _fraction(_type: type, ratio: tuple[int, int]) -> Fraction:
    return Fraction(*ratio)


_dumps = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
_decode_entry = msgspec.json.Decoder(Entry, dec_hook=_fraction).decode


def _load_entry(data: dict[str, Any]) -> Entry:
    """Version 1 wrote intervals as rows."""
    for name in "tokens", "phones":
        parts = data["word"].get(name, ())
        data["word"][name] = [part if isinstance(part, dict) else _plain(Interval(*part)) for part in parts]
    return msgspec.convert(data, Entry, dec_hook=_fraction)


def _load_sources(data: dict[str, Any]) -> Sources:
    audio, text = (data[name] and Fingerprint(**data[name]) for name in ("audio", "text"))
    return Sources(audio, text, data["imported"])


_PARTS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "frame": (to_dict, from_dict),
    "untranscribed": (
        lambda stretches: [(s.start, s.end, s.heard) for s in stretches],
        lambda rows: tuple(Untranscribed(*row) for row in rows),
    ),
    "sources": (asdict, _load_sources),
    "notice": (str, str),
}
