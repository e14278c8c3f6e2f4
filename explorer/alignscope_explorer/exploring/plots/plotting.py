"""What the three pictures have in common."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.core.properties import value
from bokeh.layouts import row
from bokeh.models import (
    BasicTicker,
    ColorBar,
    ColorMapper,
    ColumnDataSource,
    PanTool,
    Range1d,
    WheelZoomTool,
)
from bokeh.plotting import figure

from alignscope_explorer.ui import theme

LEFT, RIGHT, EDGE = 84, 86, 18
"""Borders in pixels, wide enough for any label: the frames then line up, and no change of label moves them."""
PIXELS = 1100
"""About how wide a picture is. No more marks than this are sent along the time axis."""
LABEL_LENGTH = 8


def time_figure(name: str, time: Range1d, **options: Any) -> figure:
    pan, zoom = PanTool(dimensions="width"), WheelZoomTool(dimensions="width", maintain_focus=False, speed=1 / 300)
    plot = figure(
        name=name,
        x_range=time,
        y_range=Range1d(0, 1),
        tools=[pan, zoom],
        active_scroll=zoom,
        toolbar_location=None,
        min_border_left=LEFT,
        min_border_right=RIGHT,
        frame_align=False,
        lod_threshold=None,  # what is sent is already no more than the screen shows
        **options,
    )
    plot.grid.visible = False
    return plot


def source(name: str, *columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name=name)


def put(target: ColumnDataSource, **columns: Any) -> None:
    """Replace the data, unless it is the same: each change costs the browser a repaint."""
    if not all(np.array_equal(target.data[name], values) for name, values in columns.items()):
        target.data = columns


def clear(target: ColumnDataSource) -> None:
    put(target, **{name: [] for name in target.data})


def add_colour_bar(plot: figure, mapper: ColorMapper, title: str) -> ColorBar:
    bar = ColorBar(color_mapper=mapper, title=title, ticker=BasicTicker(desired_num_ticks=4), width=8, padding=7)
    plot.add_layout(bar, "right")
    return bar


def rounded_up(value: float) -> float:
    """The next of 1, 2, 3, 5, 10, 20, … A colour range that changed with every pan would be redrawn with it."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 5, 10) if step * power >= value)


class RowLabels:
    """The names of a picture's rows, in a figure beside it. `layout` holds both, and takes `share` of the height.

    Bokeh measures every label of a true axis several times at each repaint, which was a third of a pan's cost.
    """

    def __init__(self, plot: figure, share: float, font_size: str) -> None:
        borders = {"min_border_top": plot.min_border_top, "min_border_bottom": plot.min_border_bottom}
        size = {"width": LEFT - EDGE, "sizing_mode": "stretch_height", "min_border": 0, "frame_align": False}
        margin = figure(x_range=(0, 1), y_range=plot.y_range, tools=[], toolbar_location=None, **size, **borders)
        margin.axis.visible = margin.grid.visible = plot.yaxis.visible = False
        margin.outline_line_color = None
        plot.min_border_left = EDGE
        self._names = source(f"{plot.name} rows", "row", "x", "label")
        style = {"anchor": "center_right", "text_font": value(theme.FONT), "text_font_size": font_size}
        self._text = margin.text("x", "row", "label", source=self._names, level="overlay", **style).glyph
        self.layout = row(margin, plot, sizing_mode="stretch_both", styles={"flex": f"{share} 1 0", "min-height": "0"})

    def set_dark(self, dark: bool) -> None:
        self._text.text_color = theme.ink(dark)

    def show(self, rows: Sequence[int], labels: Sequence[str], columns: int = 1) -> None:
        """Labels too many to stand one above the other can take turns in several `columns`."""
        short = [label if len(label) <= LABEL_LENGTH else label[: LABEL_LENGTH - 1] + "…" for label in labels]
        put(self._names, row=list(rows), x=[1 - 0.2 * (at % columns) for at in rows], label=short)
