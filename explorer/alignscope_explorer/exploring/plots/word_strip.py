"""The lanes between the two heatmaps. Heights are in pixels, and 0 is the middle of the words."""

from collections.abc import Mapping

import numpy as np
from bokeh.models import ColumnDataSource, HoverTool, Quad, Range1d, Scatter

from alignscope_explorer.exploring.plots.lanes import Boxes, Lanes
from alignscope_explorer.exploring.plots.lettering import placed
from alignscope_explorer.exploring.plots.plotting import PIXELS, RowLabels, draw, put, source, text_glyph, time_plot
from alignscope_explorer.ui import theme

LANE, HALF_BOX = 18, 8
HEARD, FIT_FOOT, FIT_HEIGHT = LANE, 30, 22
DROPPED = -LANE
BORDER = 2
THINNEST_BAR = 3
BOX_COLUMNS = ("left", "right", "bottom", "top", "colour", "word", "about")


class WordStrip:
    """From the top: the fit, what was heard, the words, the dropped words, and then whatever else there is to show."""

    def __init__(self, time: Range1d) -> None:
        plot = self.plot = time_plot("words", time, sizing_mode="stretch_width", min_border=BORDER)
        plot.outline_line_width = 0
        self.width = PIXELS
        """Of the frame: it decides which labels have room."""
        self._words, self._lanes = source("word boxes", *BOX_COLUMNS), source("lane boxes", *BOX_COLUMNS)
        self._word_names, self._lane_names = (
            source(f"{of} names", "x", "y", "text", "alpha") for of in ("word", "lane")
        )
        self._dropped = source("dropped words", "x", "word", "about")
        self._bars = source("fit", "left", "right", "top", "colour", "fit", "text", "heard")
        sides = {"left": "left", "right": "right"}
        box = Quad(**sides, bottom="bottom", top="top", fill_color="colour", line_color="colour")
        box.update(fill_alpha=0.22, line_alpha=0.7)
        mark = Scatter(x="x", y=DROPPED + 6, marker="triangle", size=8, fill_color=theme.SKIP, line_color=theme.SKIP)
        hovered = [draw(plot, self._words, box), draw(plot, self._lanes, box), draw(plot, self._dropped, mark)]
        plot.add_tools(HoverTool(renderers=hovered, tooltips="<b>@word</b> @about"))
        track = {**sides, "bottom": FIT_FOOT, "line_color": None}
        tracks = draw(plot, self._bars, Quad(**track, top=FIT_FOOT + FIT_HEIGHT, fill_color="colour", fill_alpha=0.12))
        draw(plot, self._bars, Quad(**track, top="top", fill_color="colour"))
        tooltips = [("fit", "@fit{0.00}"), ("text", "@text"), ("heard", "@heard")]
        plot.add_tools(HoverTool(renderers=[tracks], tooltips=tooltips))
        self._text = text_glyph(11, text_alpha="alpha")
        for names in self._word_names, self._lane_names:
            draw(plot, names, self._text)
        self._rows = RowLabels(plot, 11)
        self._arrange({})

    def set_dark(self, dark: bool) -> None:
        self._text.text_color = theme.ink(dark)
        self._rows.set_dark(dark)

    def show_words(self, words: Boxes, dropped: tuple[np.ndarray, list[str]], view: tuple[float, float]) -> None:
        """Everything that follows a slider while it is dragged."""
        times, texts = dropped
        put(self._dropped, x=times, word=texts, about=["dropped"] * len(texts))
        _put_boxes(self._words, {0: words})
        self._put_names(self._word_names, {0: words, DROPPED - 3: Boxes(np.c_[times, times], texts)}, view)

    def show_lanes(self, lanes: Lanes, other: tuple[str, Boxes] | None, view: tuple[float, float]) -> None:
        named = [other, ("phones", lanes.phones) if lanes.phones else None, *lanes.speakers.items()]
        below = {DROPPED - 2 - LANE * place: lane for place, lane in enumerate(filter(None, named), 1)}
        self._arrange({y: name for y, (name, _) in below.items()})
        boxes = {HEARD: lanes.heard} | {y: lane for y, (_, lane) in below.items()}
        _put_boxes(self._lanes, boxes)
        self._put_names(self._lane_names, boxes, view)

        bars = lanes.bars
        lacking = np.maximum(THINNEST_BAR * (view[1] - view[0]) / self.width - np.diff(bars.spans)[:, 0], 0)
        put(
            self._bars,
            left=bars.spans[:, 0] - lacking / 2,
            right=bars.spans[:, 1] + lacking / 2,
            top=FIT_FOOT + 1 + (FIT_HEIGHT - 1) * (1 - np.array(bars.fits)),
            colour=bars.colours,
            fit=bars.fits,
            text=bars.texts,
            heard=bars.heard,
        )

    def _arrange(self, below: Mapping[int, str]) -> None:
        names = {FIT_FOOT + FIT_HEIGHT // 2: "misfit", HEARD: "heard", 0: "text", DROPPED - 1: "dropped", **below}
        self._rows.show(list(names), list(names.values()))
        low, high = min(names) - LANE // 2, FIT_FOOT + FIT_HEIGHT
        self.plot.y_range.update(start=low, end=high)
        self.plot.height = high - low + 2 * BORDER

    def _put_names(self, target: ColumnDataSource, lanes: Mapping[int, Boxes], view: tuple[float, float]) -> None:
        scale, rows = self.width / (view[1] - view[0]), []
        for y, boxes in lanes.items():
            if boxes.hint:
                rows.append((sum(view) / 2, y, boxes.hint, 0.55))
            elif any(boxes.texts):
                shown, middles = placed((boxes.spans.clip(*view) - view[0]) * scale, boxes.texts, self.width)
                rows += [
                    (view[0] + x / scale, y, boxes.texts[at], 1.0)
                    for at, x in zip(shown, middles.tolist(), strict=True)
                ]
        put(target, **{name: [row[at] for row in rows] for at, name in enumerate(("x", "y", "text", "alpha"))})


def _put_boxes(target: ColumnDataSource, lanes: Mapping[int, Boxes]) -> None:
    spans = np.concatenate([boxes.spans for boxes in lanes.values()])
    heights = np.repeat(list(lanes), [len(boxes.spans) for boxes in lanes.values()]).astype(np.int32)
    put(
        target,
        left=spans[:, 0].copy(),
        right=spans[:, 1].copy(),
        bottom=heights - HALF_BOX,
        top=heights + HALF_BOX,
        colour=[colour for boxes in lanes.values() for colour in boxes.colours],
        word=[word for boxes in lanes.values() for word in boxes.texts],
        about=[about for boxes in lanes.values() for about in boxes.about],
    )
