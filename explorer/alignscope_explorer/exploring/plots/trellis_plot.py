"""The trellis picture: transcript × time, with the paths and marks drawn over one layer of numbers."""

import math
from collections.abc import Mapping

import numpy as np
from bokeh.models import (
    AdaptiveTicker,
    Arrow,
    CompositeTicker,
    CustomJSHover,
    CustomJSTickFormatter,
    HoverTool,
    Label,
    Line,
    LinearAxis,
    LinearColorMapper,
    MultiLine,
    Node,
    Quad,
    Range1d,
    Scatter,
    VeeHead,
    VStrip,
)

from alignscope_explorer.exploring.pins import pinned_cells
from alignscope_explorer.exploring.plots.plotting import (
    PIXELS,
    SCALE,
    Raster,
    RowLabels,
    clear,
    draw,
    put,
    rounded_up,
    share_of_height,
    source,
    text_glyph,
    time_plot,
)
from alignscope_explorer.exploring.plots.trellis_scene import SHAPE, Scene, TieMarks, windows_of
from alignscope_explorer.state.pooling import Frames, bin_size, max_pool, sample_frames, thin, visible_runs
from alignscope_explorer.state.solution import Overlay, Solution
from alignscope_explorer.ui import text, theme

TITLES = {
    "emission": "log-probability",
    "forward": "forward score",
    "loss": "loss against best",
    "posterior": "posterior",
}
MARKS = {
    "best path": ("solid", theme.PATH),
    "poor fit": ("stripe", theme.VERMILION),
    "band": ("solid", theme.GREY),
    "corridor": ("dotted", theme.GREY),
    "window": ("solid", theme.BLUE),
    "pin": ("square", theme.BLUE),
    "skip": ("triangle", theme.SKIP),
    "tie": ("diamond", theme.TIE),
    "torchaudio’s fault": ("square", theme.FAULT),
    "moved": ("stripe", theme.MOVED),
    "torchaudio": ("solid", theme.TORCHAUDIO),
    "oracle": ("dotted", theme.ORACLE),
    "alternative": ("dashed", theme.ALTERNATIVE),
    "other": ("dashed", theme.GREEN),
    "differs": ("stripe", theme.PURPLE),
}
"""The shape and colour of each entry of the legend."""
OVERLAYS = ("torchaudio", "oracle", "alternative", "other")
ROW_PIXELS, WORD_PIXELS = 10, 17
SIDES = {side: side for side in ("left", "right", "bottom", "top")}
DEEPEST = {"emission": 16.0, "loss": 300.0}
"""Nats from the strongest colour to the faintest."""
CLOCK = """
const digits = ticks.length > 1 ? Math.max(0, Math.ceil(-Math.log10(ticks[1] - ticks[0]) - 1e-6)) : 2
const time = Number(tick.toFixed(digits)), seconds = (time % 60).toFixed(digits)
if (ticks.at(-1) < 120) return `${time.toFixed(digits)} s`
return `${Math.floor(time / 60)}:${seconds < 10 ? "0" : ""}${seconds}`
"""


class TrellisPlot:
    def __init__(self, time: Range1d) -> None:
        plot = self.plot = time_plot("trellis", time, min_border_top=6, min_border_bottom=22, **share_of_height(2))
        plot.update(outline_line_color=theme.GREY, outline_line_alpha=0.3)
        minutes = AdaptiveTicker(base=60, mantissas=[1, 2, 5, 10, 15, 30], min_interval=1, num_minor_ticks=0)
        ticker = CompositeTicker(tickers=[AdaptiveTicker(max_interval=0.5, num_minor_ticks=0), minutes])
        self._clock = LinearAxis(ticker=ticker, formatter=CustomJSTickFormatter(code=CLOCK), **SCALE)
        self._clock.update(major_label_standoff=0, axis_line_color=None)
        plot.add_layout(self._clock, "below")
        self.rows = RowLabels(plot, 11)
        self.height = 260
        """Of the frame, in pixels: it decides how many rows are named."""
        self._dark = False
        self._add_cells()
        self._add_marks()
        corner = {"x": Node.frame.left, "y": Node.frame.top, "anchor": "top_left", "x_offset": 6, "y_offset": -6}
        self._summary = Label(name="summary", text="", text_font=theme.FONT, text_font_size="13px", padding=4, **corner)
        self._summary.update(background_fill_alpha=0.8, border_line_width=0)
        plot.add_layout(self._summary)

    def _add_cells(self) -> None:
        plot = self.plot
        self._mapper = LinearColorMapper(theme.depth(False), nan_color=(0, 0, 0, 0))
        self._raster = Raster(plot, "trellis image", self._mapper)
        self._step = source("frame length", "seconds")
        frame = CustomJSHover(
            args={"step": self._step}, code="return `${Math.floor(special_vars.x / step.data.seconds[0])}`"
        )
        tooltips = [("time", "$x{0.00} s"), ("frame", "$sy{custom}"), ("state", "$y{0}"), ("value", "$sx{custom}")]
        formatters = {"$sy": frame, "$sx": self._raster.hover("far from any good path")}
        plot.add_tools(HoverTool(renderers=[self._raster.renderer], tooltips=tooltips, formatters=formatters))
        self._arrows = source("back-pointers", "x_start", "y_start", "x_end", "y_end")
        self._arrow = Arrow(source=self._arrows, end=VeeHead(size=5, line_alpha=0, fill_alpha=0.5), line_alpha=0.35)
        plot.add_layout(self._arrow)

    def _add_marks(self) -> None:
        """From the lowest to the topmost."""
        plot = self.plot
        self._bounds = {name: source(name, "xs", "ys") for name in ("band", "corridor")}
        self._stripes = {name: source(name, "left", "right") for name in ("poor fit", "moved", "differs")}
        self._lines = {name: source(name, "x", "y") for name in ("before", "best path", *OVERLAYS)}
        self._points = {name: source(name, "x", "y", "size") for name in ("pin", "skip", "tie", "torchaudio’s fault")}
        self._windows, self._cell = (source(name, *SIDES) for name in ("window", "selected cell"))
        for name, data in self._stripes.items():
            fill = {"fill_color": MARKS[name][1], "fill_alpha": 0.13, "line_color": MARKS[name][1], "line_alpha": 0.3}
            draw(plot, data, VStrip(x0="left", x1="right", tags=[name], **fill))
        draw(plot, self._windows, Quad(**SIDES, fill_color=None, **_line_style("window", 1)))
        for name, data in self._bounds.items():
            draw(plot, data, MultiLine(**_line_style(name, 1.5)))
        self._halo = Line(**_line_style("best path", 5), line_alpha=0.7)
        draw(plot, self._lines["best path"], self._halo)
        draw(plot, self._lines["before"], Line(line_color=theme.MOVED, line_width=2, tags=["moved"]))
        # Other paths lie under ours and are wider, so that both show where they agree.
        for name, width in (*((name, 6) for name in OVERLAYS), ("best path", 2.5)):
            draw(plot, self._lines[name], Line(**_line_style(name, width)))
        for name, data in self._points.items():
            style = {"marker": MARKS[name][0], "fill_color": MARKS[name][1], "line_color": "#333333", "line_width": 0.6}
            draw(plot, data, Scatter(size="size", tags=[name], **style))
        self._numbers = source("cell numbers", "x", "y", "text", "colour", "backing")
        self._digits = text_glyph(10, text_color="colour", background_fill_alpha="backing", padding=(2, 0))
        draw(plot, self._numbers, self._digits)
        self._outline = Quad(**SIDES, fill_color=None, line_width=2)
        draw(plot, self._cell, self._outline)
        self._pending = source("pending", "left", "right")
        self._veil = VStrip(x0="left", x1="right", fill_alpha=0.55, line_color=None, hatch_pattern="/")
        self._veil.update(hatch_color=theme.GREY, hatch_alpha=0.45)
        draw(plot, self._pending, self._veil)

    def hide(self, names: list[str]) -> None:
        for renderer in self.plot.renderers:
            renderer.visible = not set(renderer.glyph.tags) & set(names)

    def set_dark(self, dark: bool) -> None:
        self._dark = dark
        self.rows.set_dark(dark)
        self._raster.set_dark(dark)
        self._clock.major_label_text_color = theme.faint(dark)
        ink, paper = theme.ink(dark), theme.paper(dark)
        self._summary.update(text_color=ink, background_fill_color=paper)
        self._halo.line_color = self._digits.background_fill_color = self._veil.fill_color = paper
        self._outline.line_color = self._arrow.line_color = self._arrow.end.fill_color = ink

    def show_rows(self, solution: Solution, rows: Frames) -> None:
        """Name each state when there is room, and otherwise the words."""
        if rows[1] - rows[0] <= self.height // ROW_PIXELS:
            self.rows.show(range(*rows), [solution.state_label(state) for state in range(*rows)])
            return
        recording = solution.recording
        tokens = np.flatnonzero((solution.token_states >= rows[0]) & (solution.token_states < rows[1]))
        if len(tokens) <= self.height // ROW_PIXELS:
            self.rows.show(
                solution.token_states[tokens].tolist(), [recording.label(recording.tokens[i]) for i in tokens]
            )
            return
        words = np.flatnonzero(np.diff(recording.word_tokens).ravel() > 0)
        states = solution.token_states[recording.word_tokens[words, 0]]
        shown, gap, at = [], (rows[1] - rows[0]) * WORD_PIXELS / self.height, np.searchsorted(states, rows[0])
        while at < len(words) and states[at] < rows[1]:
            shown.append(at)
            at = np.searchsorted(states, states[at] + gap)
        self.rows.show(states[shown].tolist(), [recording.words[word] for word in words[shown]])

    def show_scene(self, scene: Scene, solution: Solution) -> None:
        step = solution.recording.frame_seconds
        (first, stop), low = scene.frames, scene.rows[0]
        self._raster.show(scene.image, (first * step, stop * step), scene.rows)
        put(self._step, seconds=[step])
        faint, strong = _colour_range(scene)
        palette = theme.depth(self._dark)
        self._mapper.update(
            low=min(faint, strong), high=max(faint, strong), palette=palette if faint < strong else palette[::-1]
        )
        self._raster.bar.title = TITLES[scene.layer]
        if scene.numbered:
            rows, columns = np.nonzero(np.isfinite(scene.image))
            values = scene.image[rows, columns]
            on_path = solution.alignment.states[columns + first] == rows + low
            on_strong = ((values - faint) / (strong - faint) > 0.75) & ~on_path
            colours = np.where(on_strong, "#ffffff", theme.ink(self._dark))
            shown = [
                text.number(cell, 2 if abs(cell) < 10 else 1 if abs(cell) < 1000 else 0) for cell in values.tolist()
            ]
            put(
                self._numbers,
                x=(columns + first + 0.5) * step,
                y=rows + low,
                text=shown,
                colour=colours.tolist(),
                backing=0.9 * on_path,
            )
        else:
            clear(self._numbers)
        if scene.sources is None:
            clear(self._arrows)
            return
        columns, rows = np.nonzero(scene.sources >= 0)
        x, y = (columns + first + 0.5) * step, rows + low
        # A cell that a word skip leads to may lie far above its source: the arrow only points the way.
        drop = np.clip(y - scene.sources[columns, rows], -3, 3)
        put(self._arrows, x_start=x - 0.3 * step, y_start=y - 0.3 * drop, x_end=x - 0.7 * step, y_end=y - 0.7 * drop)

    def show_path(self, solution: Solution, frames: Frames, rows: Frames) -> None:
        """Everything that follows a slider while it is dragged."""
        alignment, step = solution.alignment, solution.recording.frame_seconds
        wider = (max(frames[0] - 1, 0), min(frames[1] + 1, len(alignment.states)))
        self._draw("best path", Overlay(0, alignment.states), wider, step)
        self._draw("before", Overlay(0, solution.before) if len(solution.moved) else None, wider, step)
        self.show_stripe("moved", solution.moved, frames, step)
        for name, (low, high) in ("band", solution.band), ("corridor", solution.corridor):
            size, window = bin_size(frames, SHAPE[1] // 2), slice(*frames)
            edges = np.minimum(np.arange(frames[0], frames[1] + size, size), frames[1]).repeat(2)[1:-1] * step
            sides = [-max_pool(-low[window], size), max_pool(high[window], size)]
            # Dashing a line that runs far outside the picture takes the browser as long as if it showed.
            put(
                self._bounds[name],
                xs=[edges, edges],
                ys=[np.clip(side, rows[0] - 2, rows[1] + 2).repeat(2) - 0.5 for side in sides],
            )
        at, states = solution.skip_frames, solution.token_states[solution.skipped]
        shown = thin(at, states, frames, rows, (PIXELS // 5, 70))
        put(self._points["skip"], x=(at[shown] + 0.5) * step, y=states[shown], size=np.full(len(shown), 9))
        at, tokens = pinned_cells(solution)
        shown = thin(at, solution.token_states[tokens], frames, rows, (PIXELS // 12, 30))
        sizes = np.where(np.isin(tokens[shown], list(solution.settings.own_pins)), 12, 7)
        put(self._points["pin"], x=(at[shown] + 0.5) * step, y=solution.token_states[tokens[shown]], size=sizes)
        left, right, bottom, top = windows_of(solution, frames).T
        put(self._windows, left=left * step, right=right * step, bottom=bottom - 0.5, top=top - 0.5)
        stale = [] if solution.fresh is None else [frames[0], *np.clip(solution.fresh.frames, *frames), frames[1]]
        stale_runs = np.reshape(stale, (-1, 2))
        left, right = stale_runs[stale_runs[:, 0] < stale_runs[:, 1]].T
        put(self._pending, left=left * step, right=right * step)
        self._summary.text = _summary(solution)

    def pin_near(self, seconds: float, row: float, reach: tuple[float, float]) -> tuple[float, int] | None:
        """The time and the state of a drawn pin within so many seconds and rows."""
        x, y = (np.asarray(self._points["pin"].data[axis]) for axis in "xy")
        near = np.flatnonzero((abs(x - seconds) <= reach[0]) & (abs(y - row) <= reach[1]))
        return (float(x[near[0]]), int(y[near[0]])) if len(near) else None

    def show_ties(self, ties: TieMarks | None, step: float) -> None:
        within_cell = 0.85 if len(self._numbers.data["x"]) else 0.5  # beside the number, if there is one
        for name, faulty in ("tie", False), ("torchaudio’s fault", True):
            if ties is None:
                clear(self._points[name])
                continue
            shown = ties.faulty == faulty
            sizes = np.where(ties.on_path[shown], 11, 6)
            put(self._points[name], x=(ties.frames[shown] + within_cell) * step, y=ties.states[shown], size=sizes)

    def show_overlays(self, overlays: Mapping[str, Overlay], frames: Frames, step: float) -> None:
        for name in OVERLAYS:
            self._draw(name, overlays.get(name), frames, step)
        differing = np.concatenate(
            [
                np.empty((0, 2), int),
                *(overlay.differing for overlay in overlays.values() if overlay.differing is not None),
            ]
        )
        self.show_stripe("differs", differing[np.argsort(differing[:, 0])], frames, step)

    def show_cell(self, cell: tuple[int, int] | None, step: float) -> None:
        if cell is None:
            clear(self._cell)
        else:
            put(
                self._cell,
                left=[cell[0] * step],
                right=[(cell[0] + 1) * step],
                bottom=[cell[1] - 0.5],
                top=[cell[1] + 0.5],
            )

    def _draw(self, name: str, path: Overlay | None, frames: Frames, step: float) -> None:
        if path is None or (shared := path.within(frames)) is None:
            clear(self._lines[name])
        else:
            at = sample_frames(shared, PIXELS)
            put(self._lines[name], x=(at + 0.5) * step, y=path.states[at - path.first_frame].astype(np.int32))

    def show_stripe(self, name: str, ranges: np.ndarray, frames: Frames, step: float) -> None:
        shown = visible_runs(ranges, frames, PIXELS // 4) * step
        put(self._stripes[name], left=shown[:, 0], right=shown[:, 1])


def _line_style(name: str, width: float) -> dict[str, object]:
    dash, colour = MARKS[name]
    return {"line_dash": dash, "line_color": colour, "line_width": width, "line_join": "round", "tags": [name]}


def _colour_range(scene: Scene) -> tuple[float, float]:
    """The values that get the faintest and the strongest colour. Strong is always what is better."""
    if scene.layer == "posterior":
        return 0.0, 1.0
    values = scene.image[np.isfinite(scene.image)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    best = math.floor(low) if scene.layer == "loss" else math.ceil(high)
    depth = min(rounded_up(max(high - best, best - low, 1)), DEEPEST.get(scene.layer, math.inf))
    return best + depth if scene.layer == "loss" else best - depth, best


def _summary(solution: Solution) -> str:
    if (fresh := solution.fresh) is not None:
        if fresh.frames[0] >= fresh.frames[1]:
            return "aligning…"
        span = " to ".join(text.minutes(frame * solution.recording.frame_seconds) for frame in fresh.frames)
        standing = "up to date" if fresh.exact else "provisional"
        return f"{span} is {standing}, score {text.number(fresh.score, 2)}  ·  the rest follows"
    parts = [
        f"score {text.number(solution.alignment.score, 2)}",
        f"{text.count(len(solution.skipped), 'token')} skipped",
    ]
    if len(solution.dropped_words):
        parts.append(f"{text.count(len(solution.dropped_words), 'word')} dropped")
    if len(solution.moved):
        parts.append(f"{text.count(int(np.diff(solution.moved).sum()), 'frame')} moved")
    return "  ·  ".join(parts)
