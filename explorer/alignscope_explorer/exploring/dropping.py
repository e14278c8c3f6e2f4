"""Dropped files: checked as they arrive, and listed until they make a recording or are cleared."""

from collections import deque
from functools import partial

import panel as pn
import panel_material_ui as pmui
import param

from alignscope.errors import InputError
from alignscope.speech import file_kinds
from alignscope_explorer.state import loading
from alignscope_explorer.state.state import State
from alignscope_explorer.state.uploads import UPLOAD_LIMIT
from alignscope_explorer.ui.components import small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

KINDS = {"source": "Recording", "transcript": "Text", "vocabulary": "Vocabulary"}
ONE_AT_A_TIME = "Drop one recording and one transcript at a time. For many, run `alignscope serve FOLDER`."

File = tuple[str, bytes]


class Tray(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._uploads = state.workspace.uploads
        self._checker = state.runner("Checking", show_overtaken=True)
        self._arrived: deque[list[File]] = deque()
        self.button = pmui.FileInput(
            label="Drop files",
            uploaded_label="Drop files",
            description=f"Drop files: audio and transcript, or emissions. Up to {UPLOAD_LIMIT / 1e6:,.0f} MB. "
            f"They are kept {self._uploads.terms}.",
            multiple=True,
            max_total_file_size=UPLOAD_LIMIT,
            chunk_size=2**22,
            variant="outlined",
            margin=4,
            sizing_mode="stretch_width",
        )
        self.button.param.watch(self._on_drop, "value")
        # Made once: a click on a button that was being replaced would be lost.
        wide = {"sizing_mode": "stretch_width"}
        self._names = {kind: Note(align="center", margin=(0, 8)) for kind in KINDS}
        self._rows = {
            kind: pn.Row(
                name,
                small_button("✕", partial(self._clear, kind), description=f"Take away {KINDS[kind].lower()}"),
                **wide,
            )
            for kind, name in self._names.items()
        }
        self._advice, self._open = Note(muted=True, margin=(0, 8, 4, 8)), small_button("Open these", self.open)
        last = pn.Row(self._advice, self._open, small_button("Clear", partial(self._clear, None)), **wide)
        frame = {"border": "1px dashed #888a", "border-radius": "6px"}
        self.layout = pn.Column(*self._rows.values(), last, css_classes=["tray"], styles=frame, margin=(4, 10), **wide)
        self.refresh()

    def refresh(self) -> None:
        waiting, recording = self._uploads.waiting(), self.state.workspace.dropped()
        for kind, row in self._rows.items():
            self._names[kind].say(waiting[kind].name if kind in waiting else "", lead=f"{KINDS[kind]}:")
            row.visible = kind in waiting
        if recording is None:
            self._advice.say("Now drop the recording or its emissions.")
        else:
            self._advice.say("Now drop its transcript, or type it under “Transcript…”." if recording.problem else "")
        self._open.visible = recording is not None and not recording.problem
        self.layout.visible = bool(waiting)

    def open(self, model: str = "") -> None:
        """Align the waiting files. Only if that works do they become an upload, and replace what is open."""
        self.state.open(partial(loading.dropped, self.state.workspace, model), then=self.refresh)

    def take(self, files: list[File], model: str = "") -> None:
        self._arrived.append(files)
        self._checker.submit(lambda _: self._check(), partial(self._checked, model))

    def _on_drop(self, event: param.parameterized.Event) -> None:
        if event.new:
            files = list(zip(self.button.filename, event.new, strict=True))
            self.button.clear()
            self.take(files)

    def _check(self) -> tuple[list[str], bool]:
        """What was refused and why, and whether the files that now wait were surely meant for each other."""
        refusals, before, kinds = [], self._uploads.waiting(), set()
        while self._arrived:
            files = self._arrived.popleft()
            roles = [file_kinds.kind_of(name) for name, _ in files if file_kinds.kind_of(name)]
            if len(set(roles)) < len(roles) or {"audio", "emissions"} <= set(roles):
                refusals.append(ONE_AT_A_TIME)
                continue
            for name, content in files:
                try:
                    kinds.add(self.state.workspace.drop(name, content))
                except InputError as error:
                    refusals.append(str(error))
        recording = self.state.workspace.dropped()
        if refusals or not kinds or recording is None or recording.problem:
            return refusals, False
        # A text from an earlier drop may be for the recording that this one replaced, and an .npz may bring its own.
        leftover = "transcript" in before.keys() - kinds and "source" in kinds
        return refusals, not (leftover and ("source" in before or recording.audio.suffix.lower() == ".npz"))

    def _checked(self, model: str, outcome: tuple[list[str], bool]) -> None:
        refusals, complete = outcome
        self.state.error = " ".join(refusals)
        self.refresh()
        if complete:
            self.open(model)

    def _clear(self, kind: str | None) -> None:
        self.state.cancel_opening()
        if kind is None:
            self._uploads.erase()
        elif path := self._uploads.waiting().get(kind):
            self._uploads.erase(path.parent)
        self.state.error = ""
        self.refresh()
