"""An open review: edits that are on disk before they return, undo and redo, and other people's edits."""

import getpass
import sqlite3
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Concatenate, ParamSpec

from alignscope.annotation.model import Annotation
from alignscope.annotation.review.document import Document, Entry
from alignscope.annotation.review.draft import Draft, Realign
from alignscope.annotation.review.finishing import complete_phones, finish
from alignscope.annotation.review.history import ALIGNER, History, Step, now
from alignscope.annotation.review.reconcile import reconcile
from alignscope.annotation.review.sources import Sources
from alignscope.annotation.review.store import rows
from alignscope.annotation.review.store.database import STORE_NAME, StoreError, transaction
from alignscope.annotation.review.store.rows import Patch
from alignscope.annotation.review.undoing import altered, fitted, neighbours, overlaps, rebased
from alignscope.errors import AlignscopeError

P = ParamSpec("P")


class ConflictError(AlignscopeError):
    """Someone else changed these words first. Nothing was written, and the review now shows their version."""


class StaleError(AlignscopeError):
    """The audio changed under an open review. `Store.review` opens it again and carries the edits over."""


@dataclass(frozen=True)
class Change:
    """What a saved edit, an undo or a refresh did. It is false if nothing changed."""

    label: str
    before: Document
    after: Document
    changed: tuple[int, ...] = ()  # the words that differ, added and removed ones included
    focus: int | None = None  # the word to select

    def __bool__(self) -> bool:
        return self.before is not self.after

    @property
    def moved(self) -> list[tuple[Entry, Entry]]:
        """The words whose times differ, before and after."""
        pairs = ((self.before[i], self.after[i]) for i in self.changed if i in self.before and i in self.after)
        return [(old, new) for old, new in pairs if old.word.span != new.word.span]


class Review:
    """One person's view of one recording's review. Get it from a `Store`; any thread may use it."""

    def __init__(self, folder: Path, name: str, author: str | None, document: Document) -> None:
        self.folder, self.name, self.author, self.document = folder, name, author or _user(), document
        self.revision = 0  # 0 until the review is in the store
        self.realign: Realign | None = None  # set it to have neighbours re-aligned around each edit
        self.unsaved: StoreError | None = None  # why the review could not be put in the store when it was opened
        self._id = 0  # its row in the store, which outlasts a change of name
        self._path = folder / STORE_NAME
        self._lock = threading.RLock()
        self._elsewhere: dict[int, int] = {}  # for each word, the revision at which another's change of it came in

    def copy(self, author: str | None = None) -> "Review":
        """Another person's view, with nothing read again. `refresh` brings it up to date."""
        with self._lock:
            other = Review(self.folder, self.name, author, self.document)
            other.revision, other.unsaved, other._id = self.revision, self.unsaved, self._id
        return other

    def edit(self, edit: Callable[Concatenate[Draft, P], str], /, *args: P.args, **kwargs: P.kwargs) -> Change:
        """Make one of `edits`, and return once it is on disk. If it raises, nothing has changed."""
        return self.edit_since(self.revision, edit, *args, **kwargs)

    def edit_since(
        self, revision: int, edit: Callable[Concatenate[Draft, P], str], /, *args: P.args, **kwargs: P.kwargs
    ) -> Change:
        """As `edit`, for one that was begun on an earlier `revision`, as a drag is. Others' changes since conflict."""
        if "audio" in self.changed_sources():
            raise StaleError("Not saved: the audio file changed since this review was opened. Open it again.")

        def finished(draft: Draft) -> str:
            label = edit(draft, *args, **kwargs)
            finish(draft)
            return label

        return self._commit(finished, self.author, since=revision)

    def complete_phones(self) -> Change:
        """Have `realign` give phones to the words that the aligner left without, such as those under another voice."""
        return self._commit(complete_phones, ALIGNER)

    def update(self, annotation: Annotation, sources: Sources | None = None) -> Change:
        """Take a new alignment of the recording. Accepted and manual words keep their times."""
        return self._commit(lambda draft: reconcile(draft, annotation, sources), ALIGNER)

    def undo(self) -> Change:
        """Take back this author's latest edit, even one made before a restart.

        One whose words were edited since by someone else is refused, and passed over until that edit is undone.
        """
        return self._travel(undo=True)

    def redo(self) -> Change:
        return self._travel(undo=False)

    def steps(self) -> tuple[str | None, str | None]:
        """The labels of what `undo` and `redo` would do."""
        with transaction(self._path) as db:
            return self._history(db).label(undo=True), self._history(db).label(undo=False)

    def typists(self) -> dict[int, str]:
        """Who last inserted, respelt or deleted each word, from the history. Older stores say so nowhere else."""
        with transaction(self._path) as db:
            return self._history(db).typists()

    def refresh(self) -> Change:
        """Take in what other tabs and people saved. It costs one small query when there is nothing."""
        with self._lock:
            before = self.document
            with transaction(self._path) as db:
                changed = tuple(entry.id for entry in self._pull(db).entries)
            return Change("Changes made elsewhere", before, self.document, changed)

    def changed_sources(self) -> list[str]:
        """Which of "audio" and "text" differ from those that the review was made from."""
        sources = {"audio": self.document.sources.audio, "text": self.document.sources.text}
        return [kind for kind, source in sources.items() if source and not source.matches(self.folder / source.path)]

    def save(self) -> None:
        """Put a new review in the store, creating that if need be. If someone else just did, take theirs."""
        with self._lock:
            with transaction(self._path, write=True, create=True) as db:
                self._pull(db)
                if not self.revision:
                    cursor = db.execute("INSERT INTO reviews VALUES (NULL, ?, 1, 0, NULL, 0, 0, 0, 0)", (self.name,))
                    self._id = cursor.lastrowid or 0
                    rows.write(db, self._id, 1, Patch.whole(self.document), self._emptied())
            self.revision, self.unsaved = self.revision or 1, None

    def _commit(self, edit: Callable[[Draft], str], author: str, since: int = 0) -> Change:
        with self._lock:
            seen = self.document
            if not self.revision:
                self.save()
                self._elsewhere = {
                    entry.id: self.revision for entry in seen.entries if self.document.find(entry.id) != entry
                }
            while True:
                # Aligning happens outside the transaction, so that it keeps nobody else waiting.
                base, draft = self.document, Draft(self.document, self.author, self.realign)
                label = edit(draft)
                after = _difference(base, draft)
                if author == ALIGNER and not after:
                    return self._outcome(label, seen, None)
                with transaction(self._path, write=True) as db:
                    self._pull(db)
                    if author != ALIGNER:
                        self._refuse_unseen(since, (i for i in draft.meant if base.find(i)), label)
                    if self.document is not base:
                        continue  # their edits were elsewhere: make this one again on top of them
                    if not after:
                        return self._outcome(label, seen, draft.focus)
                    result = self._write(db, after, by_hand=author != ALIGNER)
                    if edit is not complete_phones:
                        self._history(db).end_redo()
                    self._history(db).add(author, label, draft.focus, after.reverse(base), after)
                self.document, self.revision = result, self.revision + 1
                return self._outcome(label, seen, draft.focus, after if base is seen else None)

    def _travel(self, *, undo: bool) -> Change:
        verb = "Undo" if undo else "Redo"
        with self._lock:
            seen, since = self.document, self.revision
            if not self.revision:
                return Change(f"Nothing to {verb.lower()}", seen, seen)
            with transaction(self._path, write=True) as db:
                self._pull(db)
                history = self._history(db)
                if (step := history.next(undo=undo)) is None:
                    return self._outcome(f"Nothing to {verb.lower()}", seen, None)
                label, base = f"{verb}: {step.label}", self.document
                expected, wanted = (step.after, step.before) if undo else (step.before, step.after)
                self._refuse_unseen(since, wanted.ids, label)
                wanted = rebased(base, expected, wanted)
                patch = fitted(base, wanted, self.author)
                obstacle = history.first_to_change(altered(base, expected) | patch.ids - expected.ids, step)
                if refused := obstacle is not None or overlaps(patch.apply(base), patch.ids):
                    history.pass_over(step, obstacle, undo=undo)
                else:
                    result = self._write(db, patch)
                    if undo:
                        history.undone(step)
                        if patch is not wanted:
                            _leave_the_rest_to_others(history, step, wanted.apply(base), patch, result)
                    else:
                        history.redone(step, patch.reverse(base), patch)
            if refused:
                raise ConflictError(
                    f"Not done ({label}): these words have been edited since. "
                    f"{verb} again to go on with your edit {'before' if undo else 'after'} that one."
                )
            self.document, self.revision = result, self.revision + 1
            present = [entry.id for entry in patch.entries if entry.id in result]
            focus = step.focus if step.focus is not None and step.focus in result else next(iter(present), None)
            return self._outcome(label, seen, focus, patch if base is seen else None)

    def _history(self, db: sqlite3.Connection) -> History:
        return History(db, self._id, self.author)

    def _pull(self, db: sqlite3.Connection) -> Patch:
        which, key = ("id", self._id) if self.revision else ("name", self.name)
        row = db.execute(f"SELECT id, revision, name FROM reviews WHERE {which} = ?", (key,)).fetchone()
        review, revision, name = row or (0, 0, self.name)
        if revision < self.revision:
            raise StoreError(f"This review was removed, or {STORE_NAME} moved or replaced, while it was open.")
        self._id, self.name = review, name
        if revision == self.revision:
            return Patch()
        patch = rows.read_since(db, review, self.revision)
        self._elsewhere |= {entry.id: revision for entry in patch.entries}
        base = self.document if self.revision else self._emptied()
        self.document, self.revision, self.unsaved = patch.apply(base), revision, None
        return patch

    def _emptied(self) -> Document:
        return replace(self.document, entries=(), removed=())

    def _write(self, db: sqlite3.Connection, patch: Patch, *, by_hand: bool = True) -> Document:
        result = patch.apply(self.document)
        rows.write(db, self._id, self.revision + 1, patch, self.document)
        if by_hand:
            db.execute("UPDATE reviews SET edited = ? WHERE id = ?", (now(), self._id))
        return result

    def _refuse_unseen(self, since: int, word_ids: Iterable[int], label: str) -> None:
        """Stop an edit of a word which someone else changed after the revision that this author saw."""
        for word_id in word_ids:
            if self._elsewhere.get(word_id, 0) > since and (entry := self.document.find(word_id)):
                raise ConflictError(
                    f"Not saved ({label}): “{entry.word.text}” was just changed in another tab or by "
                    "someone else. Their version is now shown."
                )

    def _outcome(self, label: str, seen: Document, focus: int | None, only: Patch | None = None) -> Change:
        if only is None:
            everything = self.document.entries + self.document.removed if self.document is not seen else ()
            only = Patch(tuple(entry for entry in everything if seen.find(entry.id) is not entry))
        return Change(label, seen, self.document, tuple(entry.id for entry in only.entries), focus)


def _difference(document: Document, draft: Draft) -> Patch:
    """What the draft really changes."""
    entries = (e for e in draft.changed.values() if e != (document.find(e.id) or replace(e, presence="absent")))
    parts = draft.parts | {"untranscribed": draft.untranscribed}
    return Patch(tuple(entries), {name: value for name, value in parts.items() if value != getattr(document, name)})


def _leave_the_rest_to_others(history: History, step: Step, wanted: Document, patch: Patch, result: Document) -> None:
    """Words that an undo could not put where they were make way for someone's later edit, and become part of it."""
    meant = patch.reverse(wanted).entries
    short = [(entry, actual) for entry, actual in zip(meant, patch.entries, strict=True) if entry != actual]
    in_the_way = neighbours(result, (entry.id for entry, _ in short)) - patch.ids
    if cause := history.first_to_change(in_the_way, step):
        short = [(entry, actual) for entry, actual in short if entry.id not in cause.after.ids]
        before = replace(cause.before, entries=(*cause.before.entries, *(entry for entry, _ in short)))
        history.amend(cause, before, replace(cause.after, entries=(*cause.after.entries, *(e for _, e in short))))


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unnamed"
