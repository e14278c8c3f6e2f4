"""The three pictures, linked in time, and what redraws when.

| change | at once | off the event loop | when the drag rests |
|---|---|---|---|
| a slider | path, skips, words | | the trellis layer, tie cells |
| the viewport | | both heatmaps, with the path | tie cells |
"""

import math
from typing import Any

import panel as pn
import param
from bokeh.events import DoubleTap, PointEvent, Press, Tap
from bokeh.layouts import column
from bokeh.models import PanTool, Range1d, WheelZoomTool

from alignscope_explorer.exploring.plots.heatmap import Heat, Heatmap, heat_of
from alignscope_explorer.exploring.plots.trellis_plot import MARKS, TrellisPlot
from alignscope_explorer.exploring.plots.trellis_scene import Scene, TieMarks, rows_around_path, scene_of, ties_of
from alignscope_explorer.exploring.plots.word_strip import WordStrip
from alignscope_explorer.state.pooling import Frames
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import Switches
from alignscope_explorer.ui.view import REST_SECONDS, View

MIN_FRAMES = 3


class Pictures(View):
    """The emission heatmap, the words and the trellis."""

    def __init__(self, state: State, *, height: int | None = 640) -> None:
        super().__init__(state)
        self._time = Range1d(*state.viewport, name="time")
        self._heatmap, self._words, self._trellis = Heatmap(self._time), WordStrip(self._time), TrellisPlot(self._time)
        plots = column(
            self._heatmap.rows.layout, self._words.plot, self._trellis.rows.layout, sizing_mode="stretch_both"
        )
        sizing = {"sizing_mode": "stretch_width", "height": height} if height else {"sizing_mode": "stretch_both"}
        self._pane = pn.pane.Bokeh(plots, margin=0, sizing_mode="stretch_both")
        legend = Switches(
            entries=[(name, *look) for name, look in MARKS.items()], sizing_mode="stretch_width", margin=0
        )
        legend.param.watch(self._on_legend, "hidden")
        self.layout = pn.Column(self._pane, legend, styles={"min-height": "0"}, **sizing)

        self._painter = state.runner("Drawing", show_overtaken=True)
        self._late_painter = state.runner("Drawing the layer", rest=REST_SECONDS)
        self._tie_finder = state.runner("Finding ties", rest=REST_SECONDS)
        self._drawn: Solution | None = None
        self._rows: Frames = (0, 1)
        self._moving_range = False

        for edge in "start", "end":
            self._time.on_change(edge, self._on_pan)
            self._trellis.plot.y_range.on_change(edge, self._on_vertical_pan)
        for click in Tap, Press:  # to Bokeh, a slow click is a press
            self._trellis.plot.on_event(click, self._on_cell_tap)
            self._words.plot.on_event(click, self._on_word_tap)
        self._words.plot.on_change("inner_width", self._on_resize)
        self._words.plot.on_event(DoubleTap, self._on_word_double_tap)
        state.param.watch(
            self._on_change, ["solution", "viewport", "layer", "dark", "follow_path", "overlays", "cell", "word"]
        )
        self._update({"solution", "dark", "follow_path"})

    def _on_change(self, *events: param.parameterized.Event) -> None:
        self._update({event.name for event in events})

    def _update(self, changed: set[str]) -> None:
        state, solution = self.state, self.state.solution
        with batch():
            if "dark" in changed:
                self._heatmap.rows.set_dark(state.dark)
                self._words.set_dark(state.dark)
                self._trellis.set_dark(state.dark)
            if "follow_path" in changed:
                for tool in self._trellis.plot.select({"type": (PanTool, WheelZoomTool)}):
                    tool.dimensions = "width" if state.follow_path else "both"
            if solution is None:
                return
            if solution.same_pictures_as(self._drawn):
                if "solution" in changed:
                    self._draw_paths()
                    self._repaint_later()
                elif "word" in changed:
                    self._words.show(solution, state.frames, state.word)
                self._draw_overlays()
            if (
                changed & {"viewport", "layer", "dark", "follow_path"}
                or not solution.same_pictures_as(self._drawn)
                or self._cell_is_hidden(changed)
            ):
                self._move_time()
                self._repaint()
        pn.io.push_notebook(self._pane)

    def _cell_is_hidden(self, changed: set[str]) -> bool:
        return (
            "cell" in changed
            and self.state.cell is not None
            and not self._rows[0] <= self.state.cell[1] < self._rows[1]
        )

    def _wanted_rows(self) -> Frames:
        state, solution = self.state, self.state.solution
        if not state.follow_path and solution.same_pictures_as(self._drawn):
            vertical, count = self._trellis.plot.y_range, solution.trellis.topology.n_states
            low = min(max(math.floor(vertical.start + 0.5), 0), count - 1)
            return low, max(min(math.ceil(vertical.end + 0.5), count), low + 1)
        low, high = rows_around_path(solution, state.frames)
        if state.cell is not None and state.frames[0] <= state.cell[0] < state.frames[1]:
            low, high = min(low, state.cell[1]), max(high, state.cell[1] + 1)
        return low, high

    def _repaint(self) -> None:
        solution, layer, frames, rows = self.state.solution, self.state.layer, self.state.frames, self._wanted_rows()

        def show(painted: tuple[Heat, Scene]) -> None:
            if not solution.same_pictures_as(self.state.solution):
                return
            if self.state.follow_path or not solution.same_pictures_as(self._drawn):
                self._move(self._trellis.plot.y_range, start=rows[0] - 0.5, end=rows[1] - 0.5)
            self._drawn, self._rows = solution, rows
            self._heatmap.show(painted[0])
            self._trellis.show_rows(solution, rows)
            self._trellis.show_scene(painted[1], solution)
            self._draw_paths()
            self._draw_overlays()
            if solution is self.state.solution:
                self._find_ties()
            else:
                self._repaint_later()
            pn.io.push_notebook(self._pane)

        self._late_painter.cancel()
        self._tie_finder.cancel()
        self._painter.submit(lambda _: (heat_of(solution, frames), scene_of(solution, layer, frames, rows)), show)

    def _repaint_later(self) -> None:
        """After a slider has moved. The rows stay unless the path has left them, so that it is seen to move."""
        solution, layer, frames = self.state.solution, self.state.layer, self.state.frames
        wanted = self._wanted_rows()
        rows = min(wanted[0], self._rows[0]), max(wanted[1], self._rows[1])

        def show(scene: Scene) -> None:
            if rows != self._rows:
                self._repaint()
                return
            self._trellis.show_scene(scene, solution)
            self._find_ties()
            pn.io.push_notebook(self._pane)

        self._tie_finder.cancel()
        self._trellis.show_ties(None, 0)
        self._late_painter.submit(lambda _: scene_of(solution, layer, frames, rows), show)

    def _find_ties(self) -> None:
        solution, frames, rows = self.state.solution, self.state.frames, self._rows

        def show(ties: TieMarks) -> None:
            self._trellis.show_ties(ties, solution.recording.frame_seconds)
            pn.io.push_notebook(self._pane)

        self._tie_finder.submit(lambda _: ties_of(solution, frames, rows), show)

    def _draw_paths(self) -> None:
        self._trellis.show_path(self.state.solution, self.state.frames, self._rows)
        self._words.show(self.state.solution, self.state.frames, self.state.word)

    def _draw_overlays(self) -> None:
        step = self.state.recording.frame_seconds
        self._trellis.show_overlays(self.state.overlays, self.state.frames, step)
        self._trellis.show_cell(self.state.cell, step)

    def _move_time(self) -> None:
        recording, (start, end) = self.state.recording, self.state.viewport
        shortest = min(MIN_FRAMES * recording.frame_seconds, recording.duration)
        self._move(self._time, bounds=(0, recording.duration), min_interval=shortest, start=start, end=end)

    def _move(self, axis: Range1d, **values: Any) -> None:
        self._moving_range = True
        try:
            axis.update(**values)
        finally:
            self._moving_range = False

    def _on_legend(self, event: param.parameterized.Event) -> None:
        self._trellis.hide(event.new)
        pn.io.push_notebook(self._pane)

    def _on_resize(self, attr: str, old: int, new: int) -> None:
        self._words.width = new
        self._update({"word"})

    def _on_pan(self, attr: str, old: float, new: float) -> None:
        if not self._moving_range and self._time.start < self._time.end:
            self.state.viewport = (self._time.start, self._time.end)

    def _on_vertical_pan(self, attr: str, old: float, new: float) -> None:
        if not self._moving_range and not self.state.follow_path and self.state.solution is not None:
            self._repaint()

    def _on_cell_tap(self, tap: PointEvent) -> None:
        if self._is_in_time(tap) and self._rows[0] <= round(tap.y) < self._rows[1]:
            self.state.select_cell(self.state.recording.frame_at(tap.x), round(tap.y))

    def _on_word_tap(self, tap: PointEvent) -> None:
        if self._is_in_time(tap):
            word = self.state.solution.word_near(tap.x, dropped=tap.y < 0.44)
            if word is not None:
                self.state.select_word(word)

    def _on_word_double_tap(self, tap: DoubleTap) -> None:
        if self._is_in_time(tap):
            self.state.look_at(tap.x, 30 * self.state.recording.frame_seconds)

    def _is_in_time(self, tap: PointEvent) -> bool:
        return self._drawn is not None and tap.x is not None and self._time.start <= tap.x <= self._time.end
