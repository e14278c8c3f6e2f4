"""The trellis picture: transcript × time, with the paths and marks drawn over one layer of numbers."""

import math
from collections.abc import Mapping

import numpy as np
from bokeh.core.properties import value
from bokeh.models import (
    AdaptiveTicker,
    Arrow,
    CompositeTicker,
    CustomJSHover,
    CustomJSTickFormatter,
    HoverTool,
    Label,
    LinearColorMapper,
    Node,
    Range1d,
    VeeHead,
)

from alignscope_explorer.exploring.plots.plotting import (
    PIXELS,
    RowLabels,
    add_colour_bar,
    clear,
    put,
    rounded_up,
    source,
    time_figure,
)
from alignscope_explorer.exploring.plots.trellis_scene import SHAPE, Scene, TieMarks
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
    "band": ("solid", theme.GREY),
    "corridor": ("dotted", theme.GREY),
    "skip": ("triangle", theme.SKIP),
    "tie": ("diamond", theme.TIE),
    "torchaudio’s fault": ("square", theme.FAULT),
    "moved": ("stripe", theme.MOVED),
    "torchaudio": ("solid", theme.TORCHAUDIO),
    "oracle": ("dotted", theme.ORACLE),
    "alternative": ("dashed", theme.ALTERNATIVE),
    "differs": ("stripe", theme.PURPLE),
}
"""The shape and colour of each entry of the legend."""
OVERLAYS = ("torchaudio", "oracle", "alternative")
LABELLED_ROWS, LABELLED_WORDS = 26, 16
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
        plot = self.plot = time_figure(
            "trellis", time, sizing_mode="stretch_both", min_border_top=5, min_border_bottom=28
        )
        plot.xaxis.formatter = CustomJSTickFormatter(code=CLOCK)
        minutes = AdaptiveTicker(base=60, mantissas=[1, 2, 5, 10, 15, 30], min_interval=10, num_minor_ticks=0)
        plot.xaxis.ticker = CompositeTicker(tickers=[AdaptiveTicker(max_interval=5, num_minor_ticks=0), minutes])
        self.rows = RowLabels(plot, 2.2, "11px")
        self._dark = False
        self._add_cells()
        self._add_marks()
        corner = {"x": Node.frame.left, "y": Node.frame.top, "anchor": "top_left", "x_offset": 6, "y_offset": -6}
        self._summary = Label(name="summary", text="", text_font=theme.FONT, text_font_size="13px", padding=4, **corner)
        self._summary.background_fill_alpha = 0.8
        plot.add_layout(self._summary)

    def _add_cells(self) -> None:
        plot = self.plot
        self._image = source("trellis image", "image", "x", "y", "dw", "dh")
        self._mapper = LinearColorMapper(theme.depth(False), nan_color=(0, 0, 0, 0))
        cells = plot.image("image", "x", "y", "dw", "dh", source=self._image, color_mapper=self._mapper)
        self._bar = add_colour_bar(plot, self._mapper, TITLES["loss"])
        self._step = source("frame length", "seconds")
        frame = CustomJSHover(args={"step": self._step}, code="return `${Math.floor(value / step.data.seconds[0])}`")
        score = CustomJSHover(code="return Number.isFinite(value) ? value.toFixed(3) : 'none'")
        tooltips = [
            ("time", "$snap_x{0.00} s"),
            ("frame", "$x{custom}"),
            ("state", "$y{0}"),
            ("value", "@image{custom}"),
        ]
        plot.add_tools(HoverTool(renderers=[cells], tooltips=tooltips, formatters={"$x": frame, "@image": score}))
        self._arrows = source("back-pointers", "x_start", "y_start", "x_end", "y_end")
        self._arrow = Arrow(source=self._arrows, end=VeeHead(size=5, line_alpha=0, fill_alpha=0.5), line_alpha=0.35)
        plot.add_layout(self._arrow)

    def _add_marks(self) -> None:
        """From the lowest to the topmost."""
        plot = self.plot
        self._bounds = {name: source(name, "xs", "ys") for name in ("band", "corridor")}
        self._stripes = {name: source(name, "left", "right") for name in ("moved", "differs")}
        self._lines = {name: source(name, "x", "y") for name in ("before", "best path", *OVERLAYS)}
        self._points = {name: source(name, "x", "y", "size") for name in ("skip", "tie", "torchaudio’s fault")}
        for name, data in self._bounds.items():
            plot.multi_line("xs", "ys", source=data, **_line_style(name, 1.5))
        for name, data in self._stripes.items():
            plot.vstrip(
                "left", "right", source=data, color=MARKS[name][1], fill_alpha=0.17, line_alpha=0.3, tags=[name]
            )
        self._halo = plot.line(source=self._lines["best path"], **_line_style("best path", 5), line_alpha=0.7)
        plot.line(source=self._lines["before"], color=theme.MOVED, line_width=2, tags=["moved"])
        # Other paths lie under ours and are wider, so that both show where they agree.
        for name, width in (*((name, 6) for name in OVERLAYS), ("best path", 2.5)):
            plot.line(source=self._lines[name], **_line_style(name, width))
        for name, data in self._points.items():
            style = {"marker": MARKS[name][0], "fill_color": MARKS[name][1], "line_color": "#333333", "line_width": 0.6}
            plot.scatter("x", "y", size="size", source=data, tags=[name], **style)
        self._numbers = source("cell numbers", "x", "y", "text", "colour", "backing")
        self._digits = plot.text(
            "x",
            "y",
            "text",
            source=self._numbers,
            anchor="center",
            text_font_size="10px",
            text_color="colour",
            background_fill_alpha="backing",
            padding=(2, 0),
            border_radius=3,
            text_font=value(theme.FONT),
        )
        self._cell = source("selected cell", "left", "right", "bottom", "top")
        self._outline = plot.quad(
            **{side: side for side in self._cell.data}, source=self._cell, fill_color=None, line_width=2
        )

    def hide(self, names: list[str]) -> None:
        for renderer in self.plot.renderers:
            renderer.visible = not set(renderer.glyph.tags) & set(names)

    def set_dark(self, dark: bool) -> None:
        self._dark = dark
        self.rows.set_dark(dark)
        ink, paper = theme.ink(dark), theme.paper(dark)
        self._summary.update(text_color=ink, background_fill_color=paper)
        self._halo.glyph.line_color = self._digits.glyph.background_fill_color = paper
        self._outline.glyph.line_color = self._arrow.line_color = self._arrow.end.fill_color = ink

    def show_rows(self, solution: Solution, rows: Frames) -> None:
        """Name each state when there is room, and otherwise the words."""
        if rows[1] - rows[0] <= LABELLED_ROWS:
            self.rows.show(range(*rows), [solution.state_label(state) for state in range(*rows)])
            return
        recording = solution.recording
        tokens = np.flatnonzero((solution.token_states >= rows[0]) & (solution.token_states < rows[1]))
        if len(tokens) <= LABELLED_ROWS:
            self.rows.show(
                solution.token_states[tokens].tolist(), [recording.label(recording.tokens[i]) for i in tokens]
            )
            return
        words = np.flatnonzero(np.diff(recording.word_tokens).ravel() > 0)
        states = solution.token_states[recording.word_tokens[words, 0]]
        shown, gap, at = [], (rows[1] - rows[0]) / LABELLED_WORDS, np.searchsorted(states, rows[0])
        while at < len(words) and states[at] < rows[1]:
            shown.append(at)
            at = np.searchsorted(states, states[at] + gap)
        self.rows.show(states[shown].tolist(), [recording.words[word] for word in words[shown]])

    def show_scene(self, scene: Scene, solution: Solution) -> None:
        step = solution.recording.frame_seconds
        (first, stop), (low, high) = scene.frames, scene.rows
        self._image.data = {
            "image": [scene.image],
            "x": [first * step],
            "y": [low - 0.5],
            "dw": [(stop - first) * step],
            "dh": [high - low],
        }
        put(self._step, seconds=[step])
        faint, strong = _colour_range(scene)
        palette = theme.depth(self._dark)
        self._mapper.update(
            low=min(faint, strong), high=max(faint, strong), palette=palette if faint < strong else palette[::-1]
        )
        self._bar.title = TITLES[scene.layer]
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
        self._stripe("moved", solution.moved, frames, step)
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
        self._summary.text = _summary(solution)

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
        self._stripe("differs", differing[np.argsort(differing[:, 0])], frames, step)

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

    def _stripe(self, name: str, ranges: np.ndarray, frames: Frames, step: float) -> None:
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
    parts = [
        f"score {text.number(solution.alignment.score, 2)}",
        f"{text.count(len(solution.skipped), 'token')} skipped",
    ]
    if len(solution.dropped_words):
        parts.append(f"{text.count(len(solution.dropped_words), 'word')} dropped")
    if len(solution.moved):
        parts.append(f"{text.count(int(np.diff(solution.moved).sum()), 'frame')} moved")
    return "  ·  ".join(parts)
