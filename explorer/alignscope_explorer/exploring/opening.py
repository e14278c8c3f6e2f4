"""Choosing what to align: an example, dropped files, a file under the folder served, or typed text."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
import param

from alignscope import speech
from alignscope.annotation.model import join_words
from alignscope.errors import InputError
from alignscope.speech import AUDIO_SUFFIXES, DEFAULT_MODEL, EMISSION_SUFFIXES
from alignscope.speech.catalogue import TRANSCRIPT_SUFFIXES, transcript_beside
from alignscope_explorer.state import loading
from alignscope_explorer.state.access import UPLOAD_LIMIT, Access, Uploads
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.runner import Progress, describe, is_served
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

NOTHING = "…"
LISTED_FILES = 1000
MAX_TYPED = 1_000_000
VOCABULARY_NAMES = ("vocab.json", "tokens.txt")


def served_file(access: Access, name: str, text: str | None, model: str | None, progress: Progress) -> OpenRecording:
    """A file under the folder served. What is read from beside it must lie under the folder too."""
    source = access.resolve(name)
    beside = None if text is not None else transcript_beside(source)
    for path in source.parent.iterdir():
        if path == beside or (source.suffix.lower() in EMISSION_SUFFIXES and path.name.endswith(VOCABULARY_NAMES)):
            access.resolve(Path(name).with_name(path.name))
    return loading.from_file(source, beside if text is None else text, model=model, progress=progress)


class Opener(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._refreshing = False
        self._uploads: Uploads | None = None
        self._dropped: dict[str, Path] = {}
        """By role, the uploads that wait for their other half."""
        self._heard: set[tuple[Path, str | None]] = set()
        """The uploads that a model has been given."""
        self._files = state.access.files({*AUDIO_SUFFIXES, *EMISSION_SUFFIXES})[:LISTED_FILES]
        self._default_model = state.model or DEFAULT_MODEL

        wide = {"sizing_mode": "stretch_width"}
        self._choice = pmui.Select(
            label="Recording", options=[NOTHING, *self._offers()], size="small", margin=(14, 10, 4, 10), **wide
        )
        self._choice.param.watch(self._on_choice, "value")
        self._drop = pmui.FileInput(
            label="Drop files",
            uploaded_label="Drop files",
            description=f"Drop files: audio and transcript, or emissions. Up to {UPLOAD_LIMIT / 1e6:,.0f} MB.",
            multiple=True,
            max_total_file_size=UPLOAD_LIMIT,
            chunk_size=2**22,
            variant="outlined",
            margin=4,
            **wide,
        )
        self._drop.param.watch(self._on_drop, "value")
        edit = pmui.Button(label="Transcript…", variant="outlined", margin=4, on_click=lambda _: self._ask())
        self._note = Note(muted=True, margin=(0, 10))
        self._dialog_holder = pn.Column(height=0, margin=0)
        self.layout = pn.Column(
            self._choice, pn.Row(self._drop, edit, margin=(0, 6), **wide), self._note, self._dialog_holder, **wide
        )
        self.follow("recording", "error")

    def refresh(self) -> None:
        recording = self.state.recording
        self._refreshing = True
        self._choice.param.update(options=list(dict.fromkeys([*self._offers(), recording.name])), value=recording.name)
        self._refreshing = False
        self._note.say(recording.note)

    def _offers(self) -> list[str]:
        return [*loading.EXAMPLES, *self._files]

    def _on_choice(self, event: param.parameterized.Event) -> None:
        name, state = event.new, self.state
        if self._refreshing:
            return
        if name == (state.recording.name if state.recording else NOTHING):
            state.cancel_opening()
        elif name in loading.EXAMPLES:
            self._open(lambda _: loading.EXAMPLES[name]())
        else:
            self._open(
                lambda progress: replace(served_file(state.access, name, None, state.model, progress), name=name)
            )

    def _open(self, load: Callable[[Progress], OpenRecording]) -> None:
        self.state.error = ""
        self.state.open(load, then=self._dropped.clear)

    def _on_drop(self, event: param.parameterized.Event) -> None:
        if not event.new:
            return
        files = list(zip(self._drop.filename, event.new, strict=True))
        self._drop.clear()
        try:
            roles = [_role(name) for name, _ in files]
            if len(set(roles)) < len(roles):
                raise InputError(
                    "Drop one recording and one transcript at a time. For many, run `alignscope serve FOLDER`."
                )
            self._dropped |= {role: self._store(*file) for role, file in zip(roles, files, strict=True)}
        except InputError as error:
            self.state.fail(describe(error))
            return
        source, transcript = self._dropped.get("source"), self._dropped.get("transcript")
        if source is None:
            self._note.say("Now drop the recording or its emissions.", lead=f"Got {files[0][0]}.")
        elif transcript is None and source.suffix.lower() not in EMISSION_SUFFIXES:
            self._note.say("Now drop its transcript, or type it under “Transcript…”.", lead=f"Got {source.name}.")
        else:
            self._open_dropped(source, transcript, self.state.model)

    def _store(self, name: str, content: bytes) -> Path:
        if self._uploads is None:
            self._uploads = uploads = Uploads()
            if is_served():
                pn.state.on_session_destroyed(lambda _: _remove(uploads, self._heard))
        return self._uploads.save(name, content)

    def _open_dropped(self, source: Path, transcript: Path | str | None, model: str | None) -> None:
        vocabulary = self._dropped.get("vocabulary")
        if source.suffix.lower() not in EMISSION_SUFFIXES:
            self._heard.add((source, model))
        # If this fails, the next recording dropped must not be aligned to this one's text.
        self._dropped.pop("transcript", None)
        self._open(
            lambda progress: loading.from_file(
                source, transcript, vocabulary=vocabulary, model=model, progress=progress
            )
        )

    def _ask(self) -> None:
        """The dialog for typed text, and where the server allows them, for any file's name and another model."""
        state, source = self.state, self._dropped.get("source")
        subject = source.name if source else state.recording.name if state.recording else "a recording"
        known = "" if source or not state.recording else join_words(state.recording.transcript.written)
        wide = {"sizing_mode": "stretch_width"}
        text = pmui.TextAreaInput(label="Transcript", value=known, rows=8, max_length=MAX_TYPED, **wide)
        name = pmui.TextInput(label="Another recording: its path in the folder served", size="small", **wide)
        model = pmui.TextInput(
            label="Model: a Hugging Face name, or a folder", value=self._default_model, size="small", **wide
        )

        def align(_: object) -> None:
            dialog.open = False
            path = name.value.strip()
            # Another recording brings its own transcript, unless one was typed for it.
            words = None if (path and text.value == known) or not text.value.strip() else loading.typed(text.value)
            try:
                self._open_typed(
                    words, path, state.access.model(model.value.strip() or self._default_model, self._default_model)
                )
            except InputError as error:
                state.fail(describe(error))

        fields = [text, name, model] if state.access.folder else [text]
        button = pmui.Button(label="Align", on_click=align, align="end")
        dialog = pmui.Dialog(
            Note(subject, muted=True),
            *fields,
            button,
            title="What was said?",
            title_variant="h6",
            open=True,
            show_close_button=True,
        )
        self._dialog_holder.objects = [dialog]

    def _open_typed(self, text: str | None, name: str, model: str) -> None:
        state, recording = self.state, self.state.recording
        if name:
            self._open(lambda progress: replace(served_file(state.access, name, text, model, progress), name=name))
        elif source := self._dropped.get("source"):
            self._open_dropped(source, text, model)
        elif recording is None or text is None:
            raise InputError("There is nothing to align yet. Open a recording, and type its words.")
        elif recording.audio is not None and model != (recording.emissions.model or self._default_model):
            self._open(lambda progress: loading.from_file(recording.audio, text, model=model, progress=progress))
        else:
            name = recording.name.removesuffix(" (edited)") + " (edited)"
            self._open(
                lambda _: replace(loading.from_emissions(recording.emissions, text, name), audio=recording.audio)
            )


def _remove(uploads: Uploads, heard: set[tuple[Path, str | None]]) -> None:
    """Delete a visitor's uploads, and what the cache has made of them."""
    for audio, model in heard:
        speech.forget(audio, model=model)
    uploads.close()


def _role(name: str) -> str:
    if name.lower().endswith(VOCABULARY_NAMES):
        return "vocabulary"
    return "transcript" if name.lower().endswith((*TRANSCRIPT_SUFFIXES, ".ctm", ".json")) else "source"
