"""Colours and type shared by every view. The hues are Okabe and Ito's, which colour-blind readers can tell apart."""

from bokeh.palettes import Cividis256, interp_palette

BLUE = "#0072b2"
SKY = "#56b4e9"
GREEN = "#009e73"
YELLOW = "#f0e442"
ORANGE = "#e69f00"
VERMILION = "#d55e00"
PURPLE = "#cc79a7"
GREY = "#8a919c"

# What each hue means, in every view.
PATH = VERMILION
TORCHAUDIO = SKY
ORACLE = GREEN
ALTERNATIVE = PURPLE
TIE = YELLOW
FAULT = PURPLE
SKIP = ORANGE
MOVED = GREEN
SELECTED = SKY

HEAT = Cividis256
FONT = "Roboto, system-ui, sans-serif"
MONOSPACE = "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace"


def primary(dark: bool) -> str:
    return SKY if dark else BLUE


def error(dark: bool) -> str:
    return "#f44336" if dark else "#d32f2f"


def ink(dark: bool) -> str:
    """The colour of text on the page."""
    return "#e8eaed" if dark else "#1f2328"


def faint(dark: bool) -> str:
    """The colour of text that matters less."""
    return "#a0a7b1" if dark else "#5f6773"


def paper(dark: bool) -> str:
    """The colour of the page."""
    return "#121212" if dark else "#ffffff"


def depth(dark: bool) -> tuple[str, ...]:
    """One hue from almost the page's colour to strong, for numbers that paths and marks are drawn over."""
    return tuple(interp_palette(("#1a2029", "#243e5c", "#3a6699") if dark else ("#f1f5fa", "#b4cde6", "#2f5f94"), 128))


MATERIAL = {
    mode: {
        # Buttons that are only an icon take the second, in either mode.
        "palette": {"primary": {"main": primary(mode == "dark")}, "default": {"dark": ink(mode == "dark")}},
        "typography": {"fontSize": 13, "button": {"textTransform": "none"}},
        "shape": {"borderRadius": 6},
    }
    for mode in ("light", "dark")
}
