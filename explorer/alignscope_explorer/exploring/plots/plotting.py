"""What the three pictures have in common."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.core.properties import value
from bokeh.models import (
    BasicTicker,
    ColorBar,
    ColorMapper,
    ColumnDataSource,
    CoordinateMapping,
    CustomJSHover,
    Glyph,
    GlyphRenderer,
    Image,
    PanTool,
    Plot,
    Range1d,
    Text,
    WheelZoomTool,
)

from alignscope_explorer.ui import theme

LEFT, RIGHT = 72, 74
"""Borders in pixels, wide enough for any label: the frames then line up, and no change of label moves them."""
PIXELS = 1100
"""About how wide a picture is. No more marks than this are sent along the time axis."""
LABEL_LENGTH = 9
SCALE: dict[str, Any] = {
    "major_label_text_font": theme.FONT,
    "major_label_text_font_size": "12px",
    "major_tick_line_color": None,
}
"""The look of an axis or a colour bar."""
PIXEL_VALUE = """
const {image: [image], x: [x], y: [y], dw: [dw], dh: [dh]} = source.data, [rows, columns] = image.shape
const at = (offset, length, count) => Math.min(Math.max(Math.floor(offset / length * count), 0), count - 1)
const found = image[at(special_vars.y - y, dh, rows) * columns + at(special_vars.x - x, dw, columns)]
return Number.isNaN(found) ? missing : Number.isFinite(found) ? found.toFixed(3) : found > 0 ? "∞" : "−∞"
"""


def time_plot(name: str, time: Range1d, **options: Any) -> Plot:
    pan, zoom = PanTool(dimensions="width"), WheelZoomTool(dimensions="width", maintain_focus=False, speed=1 / 300)
    plot = Plot(
        name=name,
        x_range=time,
        y_range=Range1d(0, 1),
        title=None,
        background_fill_color=None,
        border_fill_color=None,
        toolbar_location=None,
        min_border_left=LEFT,
        min_border_right=RIGHT,
        frame_align=False,
        lod_threshold=None,  # what is sent is already no more than the screen shows
        **options,
    )
    plot.toolbar.update(tools=[pan, zoom], active_scroll=zoom)
    return plot


def share_of_height(share: float) -> dict[str, Any]:
    return {"styles": {"flex": f"{share} 1 0", "min-height": "0"}, "sizing_mode": "stretch_both"}


def source(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def draw(plot: Plot, data: ColumnDataSource, glyph: Glyph, **options: Any) -> GlyphRenderer:
    """Nothing here is selected or muted, which spares the browser two copies of each glyph."""
    return plot.add_glyph(data, glyph, selection_glyph=None, nonselection_glyph=None, muted_glyph=None, **options)


def text_glyph(size: int, **style: Any) -> Text:
    return Text(**{"anchor": "center", "text_font": value(theme.FONT), "text_font_size": f"{size}px", **style})


def put(target: ColumnDataSource, **columns: Any) -> None:
    """Replace the data, unless it is the same: each change costs the browser a repaint."""
    if not all(np.array_equal(target.data[name], values) for name, values in columns.items()):
        target.data = columns


def clear(target: ColumnDataSource) -> None:
    put(target, **{name: [] for name in target.data})


def rounded_up(value: float) -> float:
    """The next of 1, 2, 3, 5, 10, 20, … A colour range that changed with every pan would be redrawn with it."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 5, 10) if step * power >= value)


class Raster:
    """A matrix of numbers as colours, with its colour bar."""

    def __init__(self, plot: Plot, name: str, mapper: ColorMapper) -> None:
        self._data = source(name, "image", "x", "y", "dw", "dh")
        glyph = Image(image="image", x="x", y="y", dw="dw", dh="dh", color_mapper=mapper)
        self.renderer = draw(plot, self._data, glyph)
        self.bar = ColorBar(color_mapper=mapper, ticker=BasicTicker(desired_num_ticks=4), width=8, padding=5, **SCALE)
        self.bar.update(title_text_font=theme.FONT, title_text_font_style="normal", background_fill_color=None)
        self.bar.title = " "  # Bokeh keeps no room for a title that comes after the first layout
        plot.add_layout(self.bar, "right")

    def set_dark(self, dark: bool) -> None:
        self.bar.update(title_text_color=theme.ink(dark), major_label_text_color=theme.faint(dark))

    def hover(self, missing: str) -> CustomJSHover:
        """Formats `$sx` as the number under the pointer. Bokeh prints a NaN in `@image` without asking a formatter."""
        return CustomJSHover(args={"source": self._data, "missing": missing}, code=PIXEL_VALUE)

    def show(self, image: np.ndarray, seconds: tuple[float, float], rows: tuple[int, int]) -> None:
        place = {"x": seconds[0], "y": rows[0] - 0.5, "dw": seconds[1] - seconds[0], "dh": rows[1] - rows[0]}
        self._data.data = {name: [each] for name, each in {"image": image, **place}.items()}


class RowLabels:
    """The names of a picture's rows, in its left border.

    Bokeh measures every label of a true axis several times at each repaint, which was a third of a pan's cost.
    """

    def __init__(self, plot: Plot, size: int) -> None:
        self._names = source(f"{plot.name} rows", "y", "label")
        self._text = text_glyph(size, x=0, x_offset=-6, text="label", anchor="center_right")
        ranges = {"x_source": Range1d(0, 1), "x_target": plot.x_range, "y_source": plot.y_range}
        frame = CoordinateMapping(**ranges, y_target=plot.y_range)
        draw(plot, self._names, self._text, coordinates=frame, level="annotation")

    def set_dark(self, dark: bool) -> None:
        self._text.text_color = theme.ink(dark)

    def show(self, rows: Sequence[float], labels: Sequence[str]) -> None:
        short = [label if len(label) <= LABEL_LENGTH else label[: LABEL_LENGTH - 1] + "…" for label in labels]
        put(self._names, y=list(rows), label=short)
