"""Choosing what to align: an example, an upload, a file under the folder served, or typed text."""

from collections.abc import Callable

import panel as pn
import panel_material_ui as pmui
import param

from alignscope.annotation.model import join_words
from alignscope.errors import InputError
from alignscope.progress import Progress
from alignscope.speech import DEFAULT_MODEL, examples
from alignscope_explorer.exploring.dropping import Tray
from alignscope_explorer.state import loading
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, TIE_EXAMPLE, UPLOAD
from alignscope_explorer.ui.components import small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

NOTHING = "…"
LISTED_FILES = 1000
MAX_TYPED = 1_000_000
WIDE = {"sizing_mode": "stretch_width"}
CLOSABLE = {
    "close_on_click": True,  # which is also what lets Escape close it
    "show_close_button": True,
    "sx": {"& [aria-label=close]": {"m": 1}, "& .MuiDialog-paper": {"width": 600}},
}


class Opener(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._refreshing = False
        self._tray = Tray(state)
        self._choice = pmui.Select(label="Recording", options=[NOTHING], size="small", margin=(14, 10, 4, 10), **WIDE)
        self._choice.param.watch(self._on_choice, "value")
        edit = pmui.Button(label="Transcript…", variant="outlined", margin=4, on_click=lambda _: self._ask())
        self._note = Note(muted=True, margin=(0, 10))
        self._undo = small_button("Undo the typed text", self._undo_text)
        self._remove = small_button("Remove upload…", self._ask_to_remove, color="error")
        self._asking: tuple[object, pmui.Dialog] | None = None
        """The dialog for typed text and what it is about, until it is confirmed: closing it loses no typing."""
        self._dialog_holder = pn.Column(height=0, margin=0)
        self.layout = pn.Column(
            self._choice,
            pn.Row(self._tray.button, edit, margin=(0, 6), **WIDE),
            self._tray,
            self._note,
            pn.Row(self._undo, self._remove, margin=(0, 2)),
            self._dialog_holder,
            **WIDE,
        )
        state.param.watch(lambda *_: self.refresh(), ["recording", "error"])
        self.refresh()
        self._scanner = state.runner("Listing the recordings")
        self._scanner.submit(lambda _: state.workspace.scan(), lambda _: self.refresh())

    def refresh(self) -> None:
        recording, workspace = self.state.recording, self.state.workspace
        rows = [row for shelf in reversed(workspace.shelves) for row in list(shelf.rows.values())[:LISTED_FILES]]
        offers = {examples.SPEECH_TITLE: SPEECH_EXAMPLE, examples.TIE_TITLE: TIE_EXAMPLE}
        offers |= {row.label: row.name for row in rows}
        offers |= {recording.title if recording else NOTHING: self._current}
        self._refreshing = True
        self._choice.param.update(options=offers, value=self._current)
        self._refreshing = False
        self._note.say(recording.note if recording else "")
        self._undo.visible = bool(recording and recording.can_undo_text)
        self._remove.visible = self._current.startswith(UPLOAD)

    @property
    def _current(self) -> str:
        return (self.state.recording and self.state.recording.name) or NOTHING

    def _on_choice(self, event: param.parameterized.Event) -> None:
        if self._refreshing:
            return
        if event.new == self._current:
            self.state.cancel_opening()
        else:
            self.state.open(lambda progress: loading.by_name(self.state.workspace, event.new, "", progress))

    def _undo_text(self) -> None:
        workspace, name, model = self.state.workspace, self._current, self.state.model

        def undo(progress: Progress) -> OpenRecording:
            if (review := workspace.review(name, progress)).steps()[0] == loading.RETYPED:
                review.undo()
            return loading.by_name(workspace, name, model, progress)

        self.state.open(undo)

    def _ask_to_remove(self) -> None:
        workspace, name = self.state.workspace, self._current

        def remove(progress: Progress) -> OpenRecording:
            workspace.remove(name)
            return loading.by_name(workspace, SPEECH_EXAMPLE, "", progress)

        warning = f"This erases {self.state.recording.title}, its text, its review and all that was cached of it."
        self._show_dialog("Remove the upload?", [Note(warning)], "Remove", lambda: self.state.open(remove))

    def _ask(self) -> None:
        """The dialog for typed text, and where the server allows them, for any file's name and another model."""
        state, workspace = self.state, self.state.workspace
        waiting, opened = workspace.dropped(), state.recording
        if self._asking and self._asking[0] == (waiting, opened) and self._asking[1] in self._dialog_holder.objects:
            self._asking[1].open = True
            return
        subject = waiting.audio.name if waiting else opened.title if opened else "a recording"
        known = "" if waiting or not opened else join_words(opened.transcript.written)
        used = (opened and not waiting and opened.emissions.model) or workspace.settings.model or DEFAULT_MODEL
        text = pmui.TextAreaInput(label="Transcript", value=known, rows=8, max_length=MAX_TYPED, **WIDE)
        path = pmui.TextInput(label="Another recording: its path in the folder served", size="small", **WIDE)
        model = pmui.TextInput(label="Model: a Hugging Face name, or a folder", value=used, size="small", **WIDE)

        def align() -> None:
            self._asking = None
            # `value` waits for the field to lose the focus, which it never does if Escape closes the dialog.
            typed, file, named = text.value_input, path.value_input.strip(), model.value_input.strip()
            words = typed if typed.strip() and typed != known else None
            other = named if named != used else "" if waiting else state.model
            if waiting and not file:
                self._tray.take([("typed.txt", typed.encode())], other) if words else self._tray.open(other)
            else:
                state.open(lambda progress: self._typed(opened, file, words, other, progress))

        fields = [text, path, model] if workspace.folder else [text]
        dialog = self._show_dialog("What was said?", [Note(subject, muted=True), *fields], "Align", align)
        self._asking = (waiting, opened), dialog

    def _typed(
        self, opened: OpenRecording | None, path: str, text: str | None, model: str, progress: Progress
    ) -> OpenRecording:
        workspace = self.state.workspace
        name = workspace.name_of(path) if path else opened and opened.name
        if name and name != TIE_EXAMPLE:
            if text:
                loading.retype(workspace, name, text, progress)
            return loading.by_name(workspace, name, model, progress)
        if opened is None or text is None:
            raise InputError("There is nothing to align yet. Open a recording, and type its words.")
        return loading.with_text(opened, text)

    def _show_dialog(self, title: str, contents: list[object], verb: str, action: Callable[[], None]) -> pmui.Dialog:
        def confirm(_: object) -> None:
            dialog.open = False
            action()

        button = pmui.Button(label=verb, on_click=confirm, align="end")
        dialog = pmui.Dialog(*contents, button, title=title, title_variant="h6", open=True, **CLOSABLE)
        self._dialog_holder.objects = [dialog]
        return dialog
