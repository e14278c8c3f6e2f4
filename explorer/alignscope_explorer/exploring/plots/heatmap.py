"""The emission heatmap: vocabulary × time."""

import math
from dataclasses import dataclass

import numpy as np
from bokeh.models import CustomJSHover, HoverTool, LinearColorMapper, Range1d

from alignscope_explorer.exploring.plots.plotting import PIXELS, RowLabels, add_colour_bar, put, source, time_figure
from alignscope_explorer.state.pooling import Frames, bin_size, columns_that_matter, max_pool
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.ui import theme

ALL_ROWS = 34
"""A vocabulary of letters is shown whole up to this size."""
CHOSEN_ROWS = 12
DARKEST = -16.0


@dataclass(frozen=True)
class Heat:
    image: np.ndarray
    labels: list[str]
    start: float
    seconds: float


def heat_of(solution: Solution, frames: Frames) -> Heat:
    recording, window = solution.recording, slice(*frames)
    scores, columns = solution.log_probs[window], np.arange(len(recording.vocabulary))
    long_labels = sum(len(label) > 2 and label[0] not in "<[" for label in recording.vocabulary[:ALL_ROWS])
    if len(columns) > (CHOSEN_ROWS if long_labels else ALL_ROWS):
        columns = columns_that_matter(scores, solution.alignment.columns[window], CHOSEN_ROWS)
        scores = scores[:, columns]
    size = bin_size(frames, PIXELS)
    image = np.ascontiguousarray(max_pool(scores, size).T, dtype=np.float32)
    step = recording.frame_seconds
    return Heat(
        image, [recording.label(column) for column in columns.tolist()], frames[0] * step, image.shape[1] * size * step
    )


class Heatmap:
    def __init__(self, time: Range1d) -> None:
        self.plot = time_figure("emissions", time, sizing_mode="stretch_both", min_border_top=5, min_border_bottom=5)
        self.plot.xaxis.visible = False
        self._image = source("emission image", "image", "x", "dw", "dh")
        self._mapper = LinearColorMapper(theme.HEAT, low=DARKEST, high=0)
        self.rows = RowLabels(self.plot, 1, "10px")
        self._labels = source("emission labels", "label")
        cells = self.plot.image("image", "x", -0.5, "dw", "dh", source=self._image, color_mapper=self._mapper)
        add_colour_bar(self.plot, self._mapper, "log-probability")
        label = CustomJSHover(args={"rows": self._labels}, code="return rows.data.label[Math.round(value)]")
        tooltips = [("label", "$y{custom}"), ("time", "$x{0.00} s"), ("log-probability", "@image{0.000}")]
        self.plot.add_tools(HoverTool(renderers=[cells], tooltips=tooltips, formatters={"$y": label}))

    def show(self, heat: Heat) -> None:
        rows = len(heat.labels)
        self._image.data = {"image": [heat.image], "x": [heat.start], "dw": [heat.seconds], "dh": [rows]}
        put(self._labels, label=heat.labels)
        finite = heat.image[np.isfinite(heat.image)]
        low, high = math.floor(finite.min(initial=-1)), math.ceil(finite.max(initial=0) - 0.01)
        self._mapper.update(low=max(low, high + DARKEST), high=high)
        self.plot.y_range.update(start=-0.5, end=rows - 0.5)
        if rows <= CHOSEN_ROWS:
            self.rows.show(range(rows), heat.labels)
        else:  # there is room for letters only
            short = [row for row, label in enumerate(heat.labels) if len(label) < 3]
            self.rows.show(short, [heat.labels[row] for row in short], columns=3)
