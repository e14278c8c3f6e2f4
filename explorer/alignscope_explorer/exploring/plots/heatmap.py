"""The emission heatmap: vocabulary × time. It has no more rows than it has room to name."""

import math
from dataclasses import dataclass

import numpy as np
from bokeh.models import CustomJSHover, HoverTool, LinearColorMapper, Range1d

from alignscope_explorer.exploring.plots.plotting import (
    PIXELS,
    Raster,
    RowLabels,
    put,
    share_of_height,
    source,
    time_plot,
)
from alignscope_explorer.state.pooling import Frames, bin_size, columns_that_matter, max_pool
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.ui import theme

ROW_PIXELS = 10
CHOSEN_ROWS = 12
"""Until the browser has said how high the picture is."""
OTHERS = "others"
"""The row for whichever label wins a frame and has no row of its own, so that no spike is lost."""
DARKEST = -16.0
USUAL_SHARE, TALL_SHARE = 1, 6


@dataclass(frozen=True)
class Heat:
    image: np.ndarray
    labels: list[str]
    seconds: tuple[float, float]


def heat_of(solution: Solution, frames: Frames, rows: int = CHOSEN_ROWS) -> Heat:
    recording, window = solution.recording, slice(*frames)
    scores, size = solution.log_probs[window], bin_size(frames, PIXELS)
    if len(recording.vocabulary) <= rows:
        pooled, labels = max_pool(scores, size), [*map(recording.label, range(scores.shape[1]))]
    else:
        columns = columns_that_matter(scores, solution.alignment.columns[window], rows - 1)
        best = recording.emissions.best_columns[window]
        others = np.where(np.isin(best, columns), np.nan, scores[np.arange(len(best)), best])
        pooled = np.c_[max_pool(scores[:, columns], size), np.fmax.reduceat(others, np.arange(0, len(best), size))]
        labels = [*map(recording.label, columns.tolist()), OTHERS]
    step = recording.frame_seconds
    seconds = frames[0] * step, (frames[0] + len(pooled) * size) * step
    return Heat(np.ascontiguousarray(pooled.T, dtype=np.float32), labels, seconds)


class Heatmap:
    def __init__(self, time: Range1d) -> None:
        self.plot = time_plot("emissions", time, min_border_top=6, min_border_bottom=6, **share_of_height(USUAL_SHARE))
        self.plot.outline_line_width = 0
        self.room = CHOSEN_ROWS
        """For how many named rows."""
        self._mapper = LinearColorMapper(theme.HEAT, low=DARKEST, high=0, nan_color=theme.HEAT[0])
        self._raster = Raster(self.plot, "emission image", self._mapper)
        self._raster.bar.title = "log-prob."
        self._rows = RowLabels(self.plot, 10)
        self._labels = source("emission labels", "label")
        label = CustomJSHover(args={"rows": self._labels}, code="return rows.data.label[Math.round(value)]")
        tooltips = [("label", "$y{custom}"), ("time", "$x{0.00} s"), ("log-probability", "$sx{custom}")]
        formatters = {"$y": label, "$sx": self._raster.hover("none of them wins here")}
        self.plot.add_tools(HoverTool(renderers=[self._raster.renderer], tooltips=tooltips, formatters=formatters))

    def set_dark(self, dark: bool) -> None:
        self._rows.set_dark(dark)
        self._raster.set_dark(dark)

    def set_tall(self, tall: bool) -> None:
        # A style alone does not make Bokeh lay the pictures out again.
        self.plot.update(**share_of_height(TALL_SHARE if tall else USUAL_SHARE), min_height=int(tall))

    def fit_into(self, height: int) -> bool:
        """Whether a frame of so many pixels changes the room."""
        before, self.room = self.room, max(height // ROW_PIXELS, 3)
        return before != self.room

    def show(self, heat: Heat) -> None:
        rows = len(heat.labels)
        self._raster.show(heat.image, heat.seconds, (0, rows))
        put(self._labels, label=heat.labels)
        finite = heat.image[np.isfinite(heat.image)]
        low, high = math.floor(finite.min(initial=-1)), math.ceil(finite.max(initial=0) - 0.01)
        self._mapper.update(low=max(low, high + DARKEST), high=high)
        self.plot.y_range.update(start=-0.5, end=rows - 0.5)
        self._rows.show(range(rows), heat.labels)
