"""Numbers and the user's words, as they are shown."""

import math
from html import escape
from typing import Any

import panel as pn

from alignscope_explorer.ui.internals import Markup

MAX_EXACT_DIGITS = 15
DECIDED = {
    "score": "“{}” wins on score.",
    "tie rule": "The best scores are equal, so the tie rule decides: it takes “{}”.",
    "only way": "“{}” is the only way in.",
    "unreachable": "No path reaches this cell.",
}


def number(value: float, digits: int = 3) -> str:
    """A score with a true minus sign and no trailing zeros."""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    text = f"{round(value, digits) + 0.0:,.{digits}f}"
    return (text.rstrip("0").rstrip(".") if digits else text).replace("-", "−")


def count(value: int, noun: str) -> str:
    """Such as "1 frame" and "1,200 frames". A count of paths may have thousands of digits."""
    if value >= 10**MAX_EXACT_DIGITS:
        exponent, fraction = divmod(math.log10(value), 1)
        return f"about {10**fraction:.1f} × 10^{exponent:.0f} {noun}s"
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def minutes(seconds: float | None, digits: int = 1) -> str:
    """Such as "0:01.5", and a dash for no time."""
    if seconds is None:
        return "—"
    whole, rest = divmod(round(seconds, digits), 60)
    return f"{whole:.0f}:{rest:0{digits + 3}.{digits}f}"


def clock(seconds: float) -> str:
    """Such as "1.50 s" and "1:01.50", for a sentence."""
    return minutes(seconds, 2) if round(seconds, 2) >= 60 else f"{seconds:.2f} s"


class Note:
    """A paragraph in which nothing is markup."""

    def __init__(self, text: str = "", *, muted: bool = False, **params: Any) -> None:
        styles = {"font-size": "12px", "opacity": "0.75"} if muted else {"font-size": "13px"}
        params = {"sizing_mode": "stretch_width", "margin": (4, 10), **params}
        self.pane = Markup(disable_math=True, styles={**styles, "overflow-wrap": "anywhere"}, **params)
        self.say(text)

    def say(self, text: str, *, lead: str = "") -> None:
        """Show `text`, after `lead` in bold."""
        self.pane.object = (f"<b>{escape(lead)}</b> " if lead else "") + escape(text)

    def __panel__(self) -> pn.pane.HTML:
        return self.pane
