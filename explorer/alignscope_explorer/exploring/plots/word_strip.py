"""The strip of words between the two heatmaps."""

import numpy as np
from bokeh.core.properties import value
from bokeh.models import HoverTool, Range1d

from alignscope_explorer.exploring.plots.plotting import PIXELS, put, source, time_figure
from alignscope_explorer.state.pooling import Frames, thin, visible_runs
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.ui import theme

MAX_WORDS = 400
LETTER_PIXELS = 6.1


class WordStrip:
    """Words are boxes. Dropped ones hang below, where the path passes them. Too many to tell apart become a band."""

    def __init__(self, time: Range1d) -> None:
        plot = self.plot = time_figure("words", time, sizing_mode="stretch_width", height=50, min_border=2)
        self.width = PIXELS
        """Of the frame, in pixels: it decides which words have room."""
        plot.axis.visible = False
        plot.outline_line_color = None
        self._boxes = source("word boxes", "left", "right", "colour", "word", "about")
        self._dropped = source("dropped words", "x", "word", "about")
        self._names = source("word names", "x", "y", "text")
        boxes = plot.quad("left", "right", 1, 0.44, source=self._boxes, color="colour", fill_alpha=0.25, line_alpha=0.7)
        dropped = plot.scatter("x", 0.36, source=self._dropped, marker="triangle", size=10, color=theme.SKIP)
        self._text = plot.text("x", "y", "text", source=self._names, anchor="center", text_font_size="11px")
        self._text.glyph.text_font = value(theme.FONT)
        plot.add_tools(HoverTool(renderers=[boxes, dropped], tooltips="<b>@word</b> @about"))

    def set_dark(self, dark: bool) -> None:
        self._text.glyph.text_color = theme.ink(dark)

    def show(self, solution: Solution, frames: Frames, selected: int | None) -> None:
        starts, ends, step = solution.word_starts, solution.word_ends, solution.recording.frame_seconds
        words, per_frame = solution.recording.words, self.width / (frames[1] - frames[0])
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
        widths = (ends[kept] - starts[kept]) * per_frame
        above = _with_room(middles * per_frame, [words[word] for word in kept], widths)
        # Below go the dropped words, and then those that found no room in their boxes.
        rest = np.setdiff1d(np.arange(len(kept)), above) if len(kept) < MAX_WORDS // 8 else np.empty(0, int)
        others, centres = np.append(dropped, kept[rest]), np.append(at, middles[rest])
        below = _with_room(
            centres * per_frame,
            [words[word] for word in others],
            np.append(np.full(len(dropped), PIXELS), widths[rest]),
        )
        put(
            self._names,
            x=np.append(middles[above], centres[below]) * step,
            y=[0.72] * len(above) + [0.14] * len(below),
            text=[words[word] for word in (*kept[above], *others[below])],
        )


def _with_room(centres: np.ndarray, texts: list[str], widths: np.ndarray) -> list[int]:
    """The labels that can be written without touching, in pixels. Those that fit their `widths` best go first."""
    halves = np.array([len(text) for text in texts]) * LETTER_PIXELS / 2 + 1.5
    shown: list[int] = []
    for label in np.argsort(-widths / halves, kind="stable").tolist():
        if (np.abs(centres[shown] - centres[label]) >= halves[shown] + halves[label]).all():
            shown.append(label)
    return shown
