"""Explore's keys. The bar, the list on the page and the table in the manual are all made from this."""

from typing import NamedTuple


class Binding(NamedTuple):
    keys: tuple[str, ...]
    """As the browser names them. A button does what the first does."""
    does: str
    button: str = ""

    @property
    def written(self) -> list[str]:
        return [_WRITTEN.get(key, f"Shift+{key}" if key.isupper() else key.upper()) for key in self.keys]

    @property
    def title(self) -> str:
        return f"{self.does[0].upper()}{self.does[1:]} ({', '.join(self.written)})"


_WRITTEN = {" ": "Space", "ArrowLeft": "←", "ArrowRight": "→", "ArrowUp": "↑", "ArrowDown": "↓"}
BINDINGS = (
    Binding((" ",), "play the view, or stop", "▶ View"),
    Binding(("s",), "play the selected word", "▶ Word"),
    Binding(("w", "W"), "next, previous of the stretches in which text and audio part, worst first", "Worst stretch"),
    Binding(
        ("t", "T"), "next, previous tie on the best path; if it has none, round the scores until it has", "Next tie"
    ),
    Binding(("d", "D"), "next, previous disagreement with torchaudio", "Next disagreement"),
    Binding(("p",), "pin the selected word or cell, or lift its pin", "Pin"),
    Binding(("P",), "lift every pin in view"),
    Binding(
        ("ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"),
        "move the selected cell; sideways on the best path, along it",
    ),
    Binding(("+", "="), "zoom in", "+"),
    Binding(("-",), "zoom out", "−"),
    Binding(("0",), "show everything", "All"),
    Binding(("f",), "follow the path, or pan and zoom up and down too", "Follow"),
    Binding(("h",), "give the heatmap the room for more labels, or take it back", "Labels"),
    Binding(("e",), "save the picture as a PNG file", "Save"),
    Binding(("r",), "the same moment in Review"),
    Binding(("?",), "list the keys", "?"),
)


def markdown_table() -> str:
    rows = (f"| {', '.join(f'`{key}`' for key in binding.written)} | {binding.does} |" for binding in BINDINGS)
    return "\n".join(["| key | action |", "|---|---|", *rows])
