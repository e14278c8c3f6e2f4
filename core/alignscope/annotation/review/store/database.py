"""The SQLite file: its schema, its transactions, and its failures in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

from alignscope.errors import AlignscopeError

STORE_NAME = "alignscope-reviews.sqlite"
APPLICATION_ID = int.from_bytes(b"alsc")
BUSY_SECONDS = 15.0

_VERSION_1 = [
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL, duration REAL, edited TEXT,
        words INTEGER, reviewed INTEGER, doubtful INTEGER, flagged INTEGER)""",
    # `data` is the entry. The columns after it repeat what the queue and the search need across a corpus.
    """CREATE TABLE words (
        review INTEGER NOT NULL, id INTEGER NOT NULL, revision INTEGER NOT NULL, data TEXT NOT NULL,
        present INTEGER, position REAL, folded TEXT, priority REAL, reviewed INTEGER, flagged INTEGER,
        PRIMARY KEY (review, id))""",
    "CREATE INDEX words_changed ON words (review, revision)",
    "CREATE INDEX words_waiting ON words (flagged, priority DESC) WHERE present AND NOT reviewed",
    "CREATE INDEX words_spelling ON words (folded)",
    """CREATE TABLE parts (
        review INTEGER NOT NULL, name TEXT NOT NULL, revision INTEGER NOT NULL, data TEXT NOT NULL,
        PRIMARY KEY (review, name))""",
    # `state` is done, undone, abandoned (undone, then followed by a new edit) or overtaken (its undo was refused, and
    # `undone_by` has the id of the edit in its way). No edit is ever erased.
    """CREATE TABLE edits (
        id INTEGER PRIMARY KEY, review INTEGER NOT NULL, author TEXT NOT NULL, time TEXT NOT NULL, label TEXT NOT NULL,
        focus INTEGER, state TEXT NOT NULL, undone_by TEXT, before TEXT NOT NULL, after TEXT NOT NULL)""",
    "CREATE INDEX edits_history ON edits (review, state, id)",
    f"PRAGMA application_id = {APPLICATION_ID}",
]
# An entry may now hold a speaker and phones, and the frame the settings and the utterances.
_VERSION_2 = [
    "ALTER TABLE words ADD COLUMN speaker TEXT",
    "CREATE INDEX words_speaker ON words (review, speaker, position) WHERE speaker IS NOT NULL",
]
# Step i takes a store from version i to i + 1, and a new store takes them all. A released step never changes.
_MIGRATIONS = [_VERSION_1, _VERSION_2]
SCHEMA_VERSION = len(_MIGRATIONS)


class StoreError(AlignscopeError):
    """The review store cannot be read or written. What it already holds is unharmed."""


class DiskFullError(StoreError):
    """There is no space for the edit."""


class ReadOnlyError(StoreError):
    """The corpus folder or the store in it cannot be written."""


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction, on disk when the block ends. A store that does not exist yet reads as an empty one.

    Each has its own connection, so any thread may call, and a store that was moved away is noticed. The rollback
    journal is kept, not WAL: the store is then one file to copy, and can be read in a read-only folder.
    """
    if write and not create and not path.exists():
        raise StoreError(f"Not saved: {path.name} is gone. If the folder was moved, open it at its new place.")
    try:
        with ExitStack() as connections:
            db = connections.enter_context(_connect(path if write or path.exists() else ":memory:"))
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if (version := _version(db, path)) < SCHEMA_VERSION:
                if not write:  # reading changes nothing, and works in a read-only folder
                    stored, db = db, connections.enter_context(_connect(":memory:"))
                    stored.backup(db)
                    db.execute("BEGIN")
                for statement in chain(*_MIGRATIONS[version:], [f"PRAGMA user_version = {SCHEMA_VERSION}"]):
                    db.execute(statement)
            yield db
            db.execute("COMMIT")
    except sqlite3.Error as error:
        raise _in_plain_words(error, path, write) from error


def upgrade(path: Path) -> None:
    """Migrate an older store in place if it can be written. Until then, each read migrates a copy in memory."""
    with suppress(StoreError, sqlite3.Error):
        if path.exists():
            with _connect(path) as db:
                is_older = 0 < _version(db, path) < SCHEMA_VERSION
            if is_older:
                with transaction(path, write=True):
                    pass


def _connect(target: Path | str) -> "closing[sqlite3.Connection]":
    # By its plain name: SQLite refuses the URI of a Windows share, which has a host in it.
    db = sqlite3.connect(target, timeout=BUSY_SECONDS, isolation_level=None)
    db.execute("PRAGMA synchronous = EXTRA")
    db.execute("PRAGMA secure_delete = ON")  # a removed review leaves none of its words in the file
    return closing(db)


def _version(db: sqlite3.Connection, path: Path) -> int:
    """0 for a store that is still empty."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID:
        if db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise StoreError(f"{path.name} is another program's database, not a review store.")
        return 0
    if version > SCHEMA_VERSION:
        raise StoreError(
            f"{path.name} has schema version {version}, and this alignscope reads up to {SCHEMA_VERSION}. Upgrade it."
        )
    return int(version)


def _in_plain_words(error: sqlite3.Error, path: Path, write: bool) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    lead = "Not saved" if write else "Cannot read the reviews"
    if code == sqlite3.SQLITE_FULL:
        return DiskFullError(f"{lead}: the disk is full. Free some space and try again; earlier edits are safe.")
    if write and code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return ReadOnlyError(f"{lead}: the folder “{path.parent.name}”, or {path.name} in it, is read-only.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return StoreError(f"{lead}: another program keeps {path.name} locked.")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return StoreError(f"{lead}: {path.name} is damaged, or is not a review store. It was left as it is.")
    if code == sqlite3.SQLITE_IOERR:
        return StoreError(f"{lead}: the disk refused. It may be full, over its quota or disconnected.")
    return StoreError(f"{lead}: {error}.")
