"""All that one page may open, by name: the folder served, the visitor's uploads, and the examples."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from alignscope import speech
from alignscope.annotation import Annotation
from alignscope.annotation.review import Hit, Review, ReviewProgress, Store
from alignscope.errors import InputError
from alignscope.files import lies_under
from alignscope.progress import Progress
from alignscope.speech import Catalogue, Recording, Settings, examples, file_kinds
from alignscope.speech.acoustic.emission_files import check_scores
from alignscope.speech.acoustic.vocabulary import read_vocabulary
from alignscope.speech.settings import DEFAULT_SETTINGS
from alignscope.speech.text.script import read_script
from alignscope_explorer.state.shelf import Row, Shelf, shelf_at
from alignscope_explorer.state.uploads import Uploads, Visitor

UPLOAD = "upload:"
SPEECH_EXAMPLE, TIE_EXAMPLE = "example:speech", "example:tie"
THIS_USER = Visitor()
_EXAMPLE = Recording("speech", examples.AUDIO, examples.TRANSCRIPT, emissions=examples.EMISSIONS)


class Workspace:
    """`path` is a corpus folder, or a file whose folder is then on offer. A browser's names are looked up here."""

    def __init__(
        self, path: str | Path | None = None, settings: Settings = DEFAULT_SETTINGS, visitor: Visitor = THIS_USER
    ) -> None:
        self.settings, self.author = settings, visitor.login
        self.is_own_machine = visitor == THIS_USER
        given = None if path is None else Path(path).expanduser()
        if given and not given.exists():
            raise InputError(f"{given} does not exist.")
        self.folder = given and (given if given.is_dir() else given.parent).resolve()
        self.file = self.folder / given.name if given and self.folder and not given.is_dir() else None
        self.served = shelf_at(self.folder, settings) if self.folder else None
        self.uploads = Uploads(visitor, self.folder)
        self.own = shelf_at(self.uploads.folder, settings, UPLOAD)
        self.own.add(Row(SPEECH_EXAMPLE, _EXAMPLE, title=examples.SPEECH_TITLE))
        self.shelves = [shelf for shelf in (self.served, self.own) if shelf]

    @property
    def is_corpus(self) -> bool:
        """Whether a whole folder was asked for, which is then aligned unasked."""
        return self.served is not None and self.file is None

    def reviewable(self) -> list[str]:
        """The names of what has sound. The example is no part of a corpus."""
        rows = (row for shelf in self.shelves for row in shelf.rows.values() if row.recording.has_sound)
        return [row.name for row in rows if not self._is_hidden(row.name)]

    def _is_hidden(self, name: str) -> bool:
        return name == SPEECH_EXAMPLE and self.served is not None

    def scan(self, *, now: bool = False) -> None:
        for shelf in self.shelves:
            shelf.scan(now=now)

    def shelf_of(self, name: str) -> Shelf:
        for attempt in range(2):
            if found := next((shelf for shelf in reversed(self.shelves) if name in shelf.rows), None):
                return found
            if not attempt:
                self.scan(now=True)
        # One message whatever the cause, so that a visitor cannot learn what exists elsewhere.
        raise InputError(f"There is no “{name}” among the recordings that you can open.")

    def row(self, name: str) -> Row:
        return self.shelf_of(name).rows[name]

    def name_of(self, path: str | Path) -> str:
        """The name of the row that a path under the folder served stands for."""
        if self.served and self.folder and lies_under(file := self.folder / path, self.folder) and file.is_file():
            file = Path(os.path.normpath(file))
            if file_kinds.kind_of(file) == "transcript":
                self.served.scan(now=True)
                for row in self.served.rows.values():
                    if row.imported == file:
                        return row.name
                raise InputError(f"{file.name} is no recording, and the audio that it times is not in its folder.")
            recording = Catalogue.single(file)  # without a walk through the folder, which may be someone's home
            if file.is_relative_to(self.folder) and all(lies_under(part, self.folder) for part in recording.files):
                name = (file.parent.relative_to(self.folder) / recording.name).as_posix()
                if self.served.may_offer(row := self.served.rows.get(name) or Row(name, recording)):
                    self.served.add(row)
                    return name
        raise InputError(f"There is no “{path}” in the folder served.")

    def review(self, name: str, progress: Progress | None = None) -> Review:
        """See `Shelf.review`."""
        if (shelf := self.shelf_of(name)) is self.own:
            with suppress(InputError):  # the review then opens, and says that it cannot be saved
                self.uploads.make_folder()
        return shelf.review(name, self.author, progress)

    def progress(self) -> dict[str, ReviewProgress]:
        stored = ((shelf, shelf.store.progress()) for shelf in self.shelves)
        return {name: file for shelf, files in stored for name, file in files.items() if name in shelf.rows}

    def hits(self, find: Callable[[Store], list[Hit]]) -> list[Hit]:
        """Words from every review that can be opened."""
        names = set(self.reviewable())
        return [hit for shelf in self.shelves for hit in find(shelf.store) if hit.name in names]

    def with_model(self, name: str) -> Settings:
        """The settings with the model that a page asks for: a folder under the one served, or a Hugging Face name."""
        if name in ("", self.settings.model):
            return self.settings
        if name in (speech.DEFAULT_MODEL, speech.LARGE_MODEL):
            return replace(self.settings, model=name)
        if self.folder is None:
            raise InputError("This server offers only its own models. For others, run `alignscope serve FOLDER`.")
        # transformers would read the name as a path if there is such a folder.
        if os.path.exists(self.folder / name) or os.path.exists(name):  # noqa: PTH110 (Path raises on a long name)
            if not lies_under(self.folder / name, self.folder):
                raise InputError(f"There is no “{name}” in the folder served.")
            name = str(self.folder / name)
        return replace(self.settings, model=name)

    def adopt(self, recording: Recording, aligned: Annotation | None = None) -> str:
        """Offer a recording that a notebook names, wherever it lies. Its review is kept with the uploads."""
        key = recording.audio.resolve(), recording.text
        name = f"notebook:{recording.name}-{hashlib.sha256(ascii(key).encode()).hexdigest()[:8]}"
        self.own.add(Row(name, recording, title=recording.audio.name), aligned)
        return name

    def drop(self, name: str, content: bytes) -> str:
        """Let a dropped file wait for its partners, if it is good for anything. Returns its kind."""
        path = self.uploads.receive(name, content)
        try:
            self.uploads.admit(path, kind := _checked_kind(path, self.settings))
        except InputError as error:
            self.uploads.erase(path.parent)
            raise type(error)(str(error).replace(f"{path.parent}{os.sep}", "")) from error
        return kind

    def dropped(self) -> Recording | None:
        """The waiting files as a recording, with its `problem` if one is still missing."""
        waiting = self.uploads.waiting()
        if (source := waiting.get("source")) is None:
            return None
        recording = Catalogue.single(source, waiting.get("transcript"))
        return recording if recording.has_sound else replace(recording, vocabulary=waiting.get("vocabulary"))

    def keep(self, recording: Recording) -> str:
        """Make an upload of the waiting files, and return its name."""
        name = self.uploads.keep(recording)
        self.uploads.erase()
        self.own.scan(now=True)
        return next(
            row.name for row in self.own.rows.values() if row.name.startswith(UPLOAD) and row.recording.name == name
        )

    def remove(self, name: str) -> None:
        """Erase an upload: its files, its review, and all that was cached of it."""
        if not name.startswith(UPLOAD) or name not in self.own.rows:
            raise InputError("Only an upload can be removed.")
        recording = self.own.rows[name].recording
        for row in list(self.own.rows.values()):
            if row.recording == recording:
                self.own.store.remove(row.name)
        self.uploads.remove(recording)
        self.own.scan(now=True)


def _checked_kind(path: Path, settings: Settings) -> str:
    """Its kind, "source", "transcript" or "vocabulary", once the file has been read as one."""
    kind = file_kinds.kind_of(path)
    if kind == "transcript":
        try:
            read_script(path, settings.tiers)
        except InputError as error:
            raise InputError(str(error) if path.name in str(error) else f"{path.name}: {error}") from error
    elif kind == "vocabulary":
        read_vocabulary(path)
    elif kind == "emissions":
        check_scores(path)
    else:
        speech.Audio(path)
    return kind if kind in ("transcript", "vocabulary") else "source"
