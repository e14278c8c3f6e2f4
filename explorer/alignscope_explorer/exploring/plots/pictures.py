"""The three pictures, linked in time, and what redraws when.

| change | at once | off the event loop | when the drag rests |
|---|---|---|---|
| a slider | path, skips, pins, words | | the trellis layer, tie cells, the other lanes |
| the viewport | | both heatmaps with the path; the lanes | tie cells |
"""

import math
from typing import Any

import panel as pn
import param
from bokeh.events import DoubleTap, PointEvent, Press, Tap
from bokeh.layouts import column
from bokeh.models import Pane, PanTool, Range1d, WheelZoomTool

from alignscope_explorer.exploring.origin import origin_of
from alignscope_explorer.exploring.plots import lanes
from alignscope_explorer.exploring.plots.heatmap import Heat, Heatmap, heat_of
from alignscope_explorer.exploring.plots.trellis_plot import MARKS, TrellisPlot
from alignscope_explorer.exploring.plots.trellis_scene import Scene, TieMarks, rows_around_path, scene_of, ties_of
from alignscope_explorer.exploring.plots.word_strip import DROPPED, LANE, WordStrip
from alignscope_explorer.state.pooling import Frames
from alignscope_explorer.state.runner import Runner, batch
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import Switches
from alignscope_explorer.ui.view import REST_SECONDS, View

WATCHED = ["solution", "preview", "viewport", "layer", "dark", "follow_path", "overlays", "cell", "word", "other_words"]
MIN_FRAMES = 3
PIN_PIXELS = 7
"""A click this near a pin selects its cell, however small the cells are."""
FILLING = {"flex": "1 1 0", "min-height": "0", "width": "100%"}
COMPACT_LEGEND = ".legend { gap: 0 1px; } .legend button { gap: 3px; font-size: 11px; }"


class Pictures(View):
    """The emission heatmap, the words and the trellis."""

    tall_heatmap = param.Boolean(False, doc="Whether the heatmap takes most of the height, to show more labels.")

    def __init__(self, state: State, *, height: int | None = 640) -> None:
        super().__init__(state)
        self._time = Range1d(*state.viewport, name="time")
        self._heatmap, self._words, self._trellis = Heatmap(self._time), WordStrip(self._time), TrellisPlot(self._time)
        plots = column(self._heatmap.plot, self._words.plot, self._trellis.plot, sizing_mode="stretch_both")
        sizing = {"sizing_mode": "stretch_width", "height": height} if height else {"sizing_mode": "stretch_both"}
        # A Pane makes the plots a layout of their own, or every widget that appears would lay them out and paint them.
        apart = column(Pane(elements=[plots], styles=FILLING), sizing_mode="stretch_both")
        self._pane = pn.pane.Bokeh(apart, margin=0, sizing_mode="stretch_both")
        legend = Switches(
            entries=[(name, *look) for name, look in MARKS.items()],
            sizing_mode="stretch_width",
            min_height=20,  # or the plots would be laid out again when it appears
            margin=0,
            stylesheets=[COMPACT_LEGEND],
        )
        legend.param.watch(lambda event: self._trellis.hide(event.new), "hidden")
        self.layout = pn.Column(self._pane, legend, styles={"min-height": "0"}, **sizing)

        self._painter = state.runner("Drawing", show_overtaken=True)
        self._late_painter = state.runner("Drawing the layer", rest=REST_SECONDS)
        self._lane_painter = state.runner("Measuring the fit", show_overtaken=True)
        self._late_lane_painter = state.runner("Measuring the fit", rest=REST_SECONDS)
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
        self._words.plot.on_change("inner_width", self._on_width)
        self._heatmap.plot.on_change("inner_height", self._on_heatmap_height)
        self._trellis.plot.on_change("inner_height", self._on_trellis_height)
        self._words.plot.on_event(DoubleTap, self._on_word_double_tap)
        self.param.watch(lambda event: self._heatmap.set_tall(event.new), "tall_heatmap")
        state.param.watch(self._on_change, WATCHED)
        self._update({"solution", "dark", "follow_path"})

    @property
    def _is_drawn(self) -> bool:
        return self.state.solution is not None and self.state.solution.same_pictures_as(self._drawn)

    @property
    def _shown(self) -> Solution:
        assert self.state.shown is not None
        return self.state.shown

    def _on_change(self, *events: param.parameterized.Event) -> None:
        self._update({event.name for event in events})

    def _update(self, changed: set[str]) -> None:
        state, solution = self.state, self.state.solution
        with batch():
            if "dark" in changed:
                for plot in self._heatmap, self._words, self._trellis:
                    plot.set_dark(state.dark)
            if "follow_path" in changed:
                for tool in self._trellis.plot.select({"type": (PanTool, WheelZoomTool)}):
                    tool.dimensions = "width" if state.follow_path else "both"
            if solution is None:
                return
            if solution.same_pictures_as(self._drawn):
                if "solution" in changed:
                    self._draw_paths()
                    self._repaint_later()
                elif "preview" in changed:
                    self._draw_paths()
                    if state.preview is None:  # the change was refused, or taken back
                        self._repaint_later()
                    else:
                        for painter in self._late_painter, self._late_lane_painter, self._tie_finder:
                            painter.cancel()
                elif changed & {"word", "other_words"}:
                    self._draw_words()
                if changed & {"lanes", "other_words"}:
                    self._paint_lanes(self._lane_painter)
                self._draw_overlays()
            if (
                changed & {"viewport", "layer", "dark", "follow_path"}
                or not solution.same_pictures_as(self._drawn)
                or self._cell_is_hidden(changed)
            ):
                self._move_time()
                self._repaint()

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

        room = self._heatmap.room

        def show(painted: tuple[Heat, Scene]) -> None:
            if not solution.same_pictures_as(self.state.solution):
                return
            if self.state.follow_path or not solution.same_pictures_as(self._drawn):
                self._move(self._trellis.plot.y_range, start=rows[0] - 0.5, end=rows[1] - 0.5)
            self._drawn, self._rows = solution, rows
            self._heatmap.show(
                painted[0] if room == self._heatmap.room else heat_of(solution, frames, self._heatmap.room)
            )
            self._trellis.show_rows(solution, rows)
            self._trellis.show_scene(painted[1], solution)
            self._draw_paths()
            self._draw_overlays()
            if solution is self.state.solution:
                self._find_ties()
            else:
                self._repaint_later()

        self._late_painter.cancel()
        self._tie_finder.cancel()
        self._painter.submit(lambda _: (heat_of(solution, frames, room), scene_of(solution, layer, frames, rows)), show)
        self._paint_lanes(self._lane_painter)

    def _paint_lanes(self, painter: Runner) -> None:
        state, solution, frames = self.state, self.state.solution, self.state.frames
        step, origin = solution.recording.frame_seconds, origin_of(state)

        def show(found: lanes.Lanes) -> None:
            if solution.recording is state.recording:
                other = state.other_words and (
                    state.other_words.name,
                    lanes.other_boxes(state.other_words, frames, step),
                )
                self._words.show_lanes(found, other, (frames[0] * step, frames[1] * step))
                self._trellis.show_stripe("poor fit", found.poor, frames, step)

        self._late_lane_painter.cancel()
        painter.submit(lambda _: lanes.lanes_of(solution, frames, origin), show)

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

        self._tie_finder.cancel()
        self._trellis.show_ties(None, 0)
        self._paint_lanes(self._late_lane_painter)
        self._late_painter.submit(lambda _: scene_of(solution, layer, frames, rows), show)

    def _find_ties(self) -> None:
        solution, frames, rows = self.state.solution, self.state.frames, self._rows

        def show(ties: TieMarks) -> None:
            self._trellis.show_ties(ties, solution.recording.frame_seconds)

        self._tie_finder.submit(lambda _: ties_of(solution, frames, rows), show)

    def _draw_paths(self) -> None:
        self._trellis.show_path(self._shown, self.state.frames, self._rows)
        self._draw_words()

    def _draw_words(self) -> None:
        state, solution, frames = self.state, self._shown, self.state.frames
        step = solution.recording.frame_seconds
        words = lanes.word_boxes(solution, frames, state.word, state.other_words)
        self._words.show_words(words, lanes.dropped_words(solution, frames), (frames[0] * step, frames[1] * step))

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

    def _on_width(self, attr: str, old: int, new: int) -> None:
        if new > 0:  # a hidden tab has no size
            self._words.width = new
            self._update({"word", "lanes"})

    def _on_heatmap_height(self, attr: str, old: int, new: int) -> None:
        if new > 0 and self._heatmap.fit_into(new) and self._is_drawn:
            with batch():
                self._heatmap.show(heat_of(self.state.solution, self.state.frames, self._heatmap.room))

    def _on_trellis_height(self, attr: str, old: int, new: int) -> None:
        if new > 0:
            self._trellis.height = new
            if self._is_drawn:
                self._trellis.show_rows(self.state.solution, self._rows)

    def _on_pan(self, attr: str, old: float, new: float) -> None:
        if not self._moving_range and self._time.start < self._time.end:
            self.state.viewport = (self._time.start, self._time.end)

    def _on_vertical_pan(self, attr: str, old: float, new: float) -> None:
        if not self._moving_range and not self.state.follow_path and self.state.solution is not None:
            self._repaint()

    def _on_cell_tap(self, tap: PointEvent) -> None:
        if self._is_in_time(tap) and self._rows[0] <= round(tap.y) < self._rows[1]:
            seconds, rows = self._time.end - self._time.start, self._rows[1] - self._rows[0]
            reach = PIN_PIXELS * seconds / self._words.width, PIN_PIXELS * rows / self._trellis.height
            time, row = self._trellis.pin_near(tap.x, tap.y, reach) or (tap.x, round(tap.y))
            self.state.select_cell(self.state.recording.frame_at(time), row)

    def _on_word_tap(self, tap: PointEvent) -> None:
        if self._is_in_time(tap):
            word = self._shown.word_near(tap.x, dropped=abs(tap.y - DROPPED) < LANE / 2)
            if word is not None:
                self.state.select_word(word)

    def _on_word_double_tap(self, tap: DoubleTap) -> None:
        if self._is_in_time(tap):
            self.state.look_at(tap.x, 30 * self.state.recording.frame_seconds)

    def _is_in_time(self, tap: PointEvent) -> bool:
        return self._is_drawn and tap.x is not None and self._time.start <= tap.x <= self._time.end
