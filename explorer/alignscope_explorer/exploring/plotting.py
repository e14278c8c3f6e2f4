"""What the three pictures have in common."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import (
    BasicTicker,
    ColorBar,
    ColorMapper,
    ColumnDataSource,
    CustomJSTickFormatter,
    FixedTicker,
    PanTool,
    Range1d,
    WheelZoomTool,
)
from bokeh.plotting import figure

LEFT, RIGHT = 72, 76
"""Borders in pixels, wide enough for any label: the frames then line up, and no change of label moves them."""
PIXELS = 1100
"""About how wide a picture is. No more marks than this are sent along the time axis."""
LABEL_LENGTH = 7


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
    bar = ColorBar(color_mapper=mapper, title=title, ticker=BasicTicker(desired_num_ticks=4), width=8, padding=4)
    plot.add_layout(bar, "right")
    return bar


def rounded_up(value: float) -> float:
    """The next of 1, 2, 3, 5, 10, 20, … A colour range that changed with every pan would be redrawn with it."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 5, 10) if step * power >= value)


class RowLabels:
    """Names on the vertical axis. Bokeh's own label overrides would read a `$$` in a token as TeX."""

    def __init__(self, plot: figure) -> None:
        self._names = source(f"{plot.name} rows", "row", "label")
        self._ticker = FixedTicker(ticks=[])
        plot.yaxis.ticker = self._ticker
        plot.yaxis.formatter = CustomJSTickFormatter(
            args={"names": self._names}, code="return names.data.label[names.data.row.indexOf(tick)] ?? ''"
        )
        plot.yaxis.major_label_standoff = 0

    def show(self, rows: Sequence[int], labels: Sequence[str]) -> None:
        short = [label if len(label) <= LABEL_LENGTH else label[: LABEL_LENGTH - 1] + "…" for label in labels]
        put(self._names, row=list(rows), label=short)
        self._ticker.ticks = list(rows)
