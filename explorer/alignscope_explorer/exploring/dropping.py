"""Dropped files: checked as they arrive, and listed until they make a recording or are cleared."""

from collections import deque
from functools import partial
from pathlib import Path

import panel as pn
import panel_material_ui as pmui
import param

from alignscope.errors import InputError
from alignscope.progress import Progress
from alignscope.speech import file_kinds
from alignscope_explorer.state import loading
from alignscope_explorer.state.recording import OpenRecording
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
        frame = {"border": "1px dashed #888a", "border-radius": "6px"}
        self.layout = pn.Column(css_classes=["tray"], styles=frame, margin=(4, 10), sizing_mode="stretch_width")
        self.refresh()

    def refresh(self) -> None:
        waiting, recording = self._uploads.waiting(), self.state.workspace.dropped()
        self.layout.visible = bool(waiting)
        rows = []
        for kind in filter(waiting.__contains__, KINDS):
            (name := Note(align="center", margin=(0, 8))).say(waiting[kind].name, lead=f"{KINDS[kind]}:")
            remove = small_button(
                "✕", partial(self._clear, waiting[kind]), description=f"Take away {KINDS[kind].lower()}"
            )
            rows.append(pn.Row(name, remove, sizing_mode="stretch_width"))
        if waiting:
            advice = (
                "Now drop the recording or its emissions."
                if recording is None
                else "Now drop its transcript, or type it under “Transcript…”." * bool(recording.problem)
            )
            last = Note(advice, muted=True, margin=(0, 8, 4, 8)) if advice else small_button("Open these", self.open)
            rows.append(pn.Row(last, small_button("Clear", partial(self._clear, None)), sizing_mode="stretch_width"))
        self.layout.objects = rows

    def open(self, model: str = "") -> None:
        """Align the waiting files. Only if that works do they become an upload, and replace what is open."""
        workspace = self.state.workspace

        def load(progress: Progress) -> OpenRecording:
            if (recording := workspace.dropped()) is None:
                raise InputError("No recording is waiting. Drop it again.")
            loading.from_recording(recording, workspace.with_model(model), progress)
            return loading.by_name(workspace, workspace.keep(recording), model, progress)

        self.state.open(load, then=self.refresh)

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

    def _clear(self, path: Path | None) -> None:
        self.state.cancel_opening()
        self._uploads.erase(path and path.parent)
        self.state.error = ""
        self.refresh()
