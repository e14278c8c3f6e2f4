"""The strip of words between the two heatmaps."""

import numpy as np
from bokeh.core.properties import value
from bokeh.models import HoverTool, Range1d

from .. import theme
from ..solution import Solution
from .plotting import PIXELS, put, source, time_figure
from .pooling import Window, thin, visible_runs

MAX_WORDS = 400
LETTER_PIXELS = 6.4


class WordStrip:
    """Words are boxes. Dropped ones hang below, where the path passes them. Too many to tell apart become a band."""

    def __init__(self, time: Range1d) -> None:
        plot = self.plot = time_figure("words", time, sizing_mode="stretch_width", height=50, min_border=2)
        plot.axis.visible = False
        plot.outline_line_color = None
        self._boxes = source("word boxes", "left", "right", "colour", "word", "about")
        self._dropped = source("dropped words", "x", "word", "about")
        self._names = source("word names", "x", "y", "text")
        boxes = plot.quad("left", "right", 1, 0.44, source=self._boxes, color="colour", fill_alpha=0.25, line_alpha=0.7)
        dropped = plot.scatter("x", 0.36, source=self._dropped, marker="triangle", size=10, color=theme.SKIP)
        self._text = plot.text("x", "y", "text", source=self._names, anchor="center", text_font_size="12px")
        self._text.glyph.text_font = value(theme.FONT)
        plot.add_tools(HoverTool(renderers=[boxes, dropped], tooltips="<b>@word</b> @about"))

    def set_dark(self, dark: bool) -> None:
        self._text.glyph.text_color = theme.ink(dark)

    def show(self, solution: Solution, frames: Window, selected: int | None) -> None:
        starts, ends, step = solution.word_starts, solution.word_ends, solution.recording.frame_seconds
        words, per_frame = solution.recording.words, PIXELS / (frames[1] - frames[0])
        kept = np.flatnonzero((starts >= 0) & (ends > frames[0]) & (starts < frames[1]))
        dropped = solution.dropped_words
        at = solution.word_frames[dropped]
        dropped = dropped[thin(at, np.zeros_like(at), frames, (0, 1), (PIXELS // 6, 1))]
        at = solution.word_frames[dropped] + 0.5
        put(self._dropped, x=at * step, word=[words[word] for word in dropped], about=["dropped"] * len(dropped))

        if len(kept) > MAX_WORDS:
            band = visible_runs(np.column_stack([starts[kept], ends[kept]]), frames, PIXELS // 2) * step
            about = {"colour": theme.GREY, "word": "", "about": "Zoom in to see the words"}
            put(
                self._boxes,
                left=band[:, 0],
                right=band[:, 1],
                **{name: [text] * len(band) for name, text in about.items()},
            )
            put(self._names, x=[], y=[], text=[])
            return
        left, right = starts[kept] * step, ends[kept] * step
        colours = np.where(
            kept == selected, theme.SELECTED, np.where(solution.moved_words[kept], theme.MOVED, theme.GREY)
        )
        about_each = [f"{start:.2f} to {end:.2f} s" for start, end in zip(left, right, strict=True)]
        put(
            self._boxes,
            left=left,
            right=right,
            colour=colours.tolist(),
            word=[words[word] for word in kept],
            about=about_each,
        )

        middles = (np.maximum(starts[kept], frames[0]) + np.minimum(ends[kept], frames[1])) / 2
        names = [
            (middle * step, y, text)
            for y, row, centres in ((0.72, kept, middles), (0.14, dropped, at))
            for middle, text in _with_room(centres, [words[word] for word in row], per_frame)
        ]
        put(self._names, **{key: [name[i] for name in names] for i, key in enumerate(("x", "y", "text"))})


def _with_room(centres: np.ndarray, texts: list[str], pixels_per_frame: float) -> list[tuple[float, str]]:
    """The labels that do not run into the one before."""
    shown, taken = [], -np.inf
    for centre, text in zip(centres, texts, strict=True):
        half = len(text) * LETTER_PIXELS / 2
        if centre * pixels_per_frame - half >= taken:
            shown.append((float(centre), text))
            taken = centre * pixels_per_frame + half + 2
    return shown
