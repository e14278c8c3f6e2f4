"""The Compare panel: another alignment of the recording beside ours, and the words that moved, worst first."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param

from alignscope.comparing import TOLERANCE
from alignscope.progress import Progress
from alignscope.speech.comparing.differences import Move
from alignscope_explorer.exploring import others
from alignscope_explorer.exploring.others import Compared, Source, Words
from alignscope_explorer.state.outcome import result_of
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.state import State
from alignscope_explorer.state.uploads import UPLOAD_LIMIT
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import Table, small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import REST_SECONDS, View

NOTHING, KEPT = "Nothing", "Kept"
HINT = "Keep this alignment, and then change a cost, the text or the model. Or drop a file of timed words, or a text."
LISTED = 100
CONTEXT_SECONDS = 1.0


class SideBySide(View):
    """While another alignment is in the picture it follows the controls, even if the table is out of sight."""

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._loader = state.runner("Getting the other alignment")
        self._runner = state.runner("Comparing", rest=REST_SECONDS)
        self._recording: OpenRecording | None = None
        self._held: dict[str, Words] = {}
        """What was kept or dropped, and could not be had again."""
        self._sources: dict[str, Source] = {}
        self._other: tuple[str, Words] | None = None
        self.compared: Compared | None = None
        self._listed: list[Move] = []

        self._choice = pmui.Select(
            label="Compare with", options=[NOTHING], size="small", width=230, margin=(8, 4, 2, 10)
        )
        self._choice.param.watch(self._on_choice, "value")
        self._drop = pmui.FileInput(
            label="Drop a file",
            uploaded_label="Drop a file",
            description="Drop a file: timed words in any format, another transcript, or another model’s .npz",
            max_file_size=UPLOAD_LIMIT,
            chunk_size=2**22,
            variant="text",
            size="small",
            margin=(2, 4),
            align="center",
        )
        self._drop.param.watch(self._on_drop, "value")
        self._in_view = pmui.Checkbox(label="In view", size="small", margin=(0, 6), align="center", visible=False)
        self._in_view.param.watch(lambda _: self._list(), "value")
        self._summary = Note(HINT, muted=True, align="center")
        self._table = Table(header=["word", "at", "ours, against the other", "why"], numeric=[1], selectable=True)
        self._table.param.watch(self._on_row, "selected")
        bar = [self._choice, small_button("Keep this one", self.keep), self._drop, self._in_view, self._summary]
        self.layout = pn.Column(pn.Row(*bar, sizing_mode="stretch_width"), self._table, sizing_mode="stretch_width")
        state.param.watch(self._on_solution, "solution")
        state.param.watch(self._on_viewport, "viewport")
        self.follow("recording", "view")  # Review may have made a review to compare with

    def refresh(self) -> None:
        self._on_solution()
        self._sources = others.sources(self.state.recording, self.state.workspace)
        self._offer()
        self._list()

    def keep(self) -> None:
        """Hold the alignment as it stands, to compare later ones with."""
        self._load(KEPT, lambda solution, _: result_of(solution, self.state.workspace.settings), hold=True)

    def show(self, other: Words, name: str = "The other") -> None:
        """Compare with a result of `align_recording`, or an `Annotation`."""
        self._load(name, lambda *_: other, hold=True)

    def _offer(self) -> None:
        chosen = self._other[0] if self._other else NOTHING
        self._choice.param.update(
            options=list(dict.fromkeys([NOTHING, chosen, *self._held, *self._sources])), value=chosen
        )

    def _on_choice(self, event: param.parameterized.Event) -> None:
        if event.new == (self._other[0] if self._other else NOTHING):
            self._loader.cancel()
        elif event.new in self._held:
            self.show(self._held[event.new], event.new)
        elif event.new in self._sources:
            self._load(event.new, self._sources[event.new])
        else:
            self._use(None)

    def _on_drop(self, event: param.parameterized.Event) -> None:
        if event.new is not None:
            name, content = self._drop.filename, event.new
            self._drop.clear()
            self._load(f"{name} (dropped)", partial(others.of_upload, self.state.workspace, name, content), hold=True)

    def _load(self, name: str, source: Source, *, hold: bool = False) -> None:
        solution = self.state.solution

        def work(progress: Progress) -> Words | Exception:
            try:
                return source(solution, progress)
            except Exception as error:
                return error

        def done(other: Words | Exception) -> None:
            if isinstance(other, Exception):
                self._offer()  # it names what is shown again
                raise other
            self._held |= {name: other} if hold else {}
            self._use((name, other))

        if solution is not None:
            self.state.error = ""
            self._loader.submit(work, done)

    def _use(self, other: tuple[str, Words] | None) -> None:
        self._other = other
        self._loader.cancel()
        self._offer()
        self._draw(None)
        self._compare()

    def _on_solution(self, *_: object) -> None:
        recording, earlier = self.state.recording, self._recording
        self._recording = recording
        if recording is not earlier and not recording.continues(earlier):
            self._held, self._sources = {}, {}
            self._use(None)
        elif self.compared is None or self.compared.words.solution is not self.state.solution:
            self._compare()

    def _on_viewport(self, _: object) -> None:
        if self._in_view.value and self._table.selected is None:
            self._list()

    def _compare(self) -> None:
        if (other := self._other) is None:
            self._runner.cancel()
        else:
            solution, workspace = self.state.solution, self.state.workspace
            self._runner.submit(lambda _: others.compared(*other, solution, workspace), self._draw)

    def _draw(self, compared: Compared | None) -> None:
        self.compared = compared
        self.state.other_words = compared and compared.words
        self.state.set_overlay("other", compared.path if compared else None)
        self._list()

    def _list(self) -> None:
        if not self.active:
            return
        found, (start, end) = self.compared.differences if self.compared else None, self.state.viewport
        moves = [] if found is None else [*found.moved, *(move for move in found.edited if move.seconds <= TOLERANCE)]
        if self._in_view.value:
            moves = [move for move in moves if move.span and move.span[0] < end and start < move.span[1]]
        self._listed, self._in_view.visible = moves[:LISTED], found is not None
        self._table.param.update(rows=[_cells(move) for move in self._listed], selected=None)
        if found is None:
            self._summary.say("Comparing…" if self._other else HINT)
        else:
            self._summary.say(f"The worst {LISTED} are listed." * (len(moves) > LISTED), lead=str(found))

    def _on_row(self, _: object) -> None:
        state, row = self.state, self._table.selected
        if row is None or self.compared is None or not 0 <= row < len(self._listed):
            return
        move = self._listed[row]
        word = -1 if move.second_index is None else int(self.compared.word_of[move.second_index])
        if word >= 0 and self.compared.words.solution.recording is state.recording:
            state.select_word(word)
        start, end = move.span or (state.time or 0.0,) * 2
        state.look_at((start + end) / 2, end - start + 2 * CONTEXT_SECONDS)


def _cells(move: Move) -> list[str]:
    speaker = next(word.speaker for word in (move.second, move.first) if word)
    at = next((word.start for word in (move.second, move.first) if word and word.span), None)
    return [
        f"{move.text} ({speaker})" if speaker else move.text,
        "" if at is None else text.clock(at),
        move.change,
        move.reason or "Not known",
    ]
