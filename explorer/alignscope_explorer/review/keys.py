"""Every key of the Review view. The browser's key handling and the sheet on `?` both read this table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

_SYMBOLS = {"Left": "←", "Right": "→", "Up": "↑", "Down": "↓", "Escape": "Esc"}


@dataclass(frozen=True)
class Key:
    chords: str
    """Separated by spaces, as keyboard.js names them."""
    command: str
    help: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    edits: bool = False
    """The page shows "Saving…" until it is answered."""
    repeats: bool = False
    """It goes on while the key is held down."""
    asks: str = ""
    """The label of the field in which its text is typed."""

    @property
    def shown(self) -> list[str]:
        names = [chord.rpartition("+") for chord in self.chords.split()]
        return [modifiers + plus + _SYMBOLS.get(name, name) for modifiers, plus, name in names]


def _nudges(modifier: str, milliseconds: int) -> list[Key]:
    return [
        Key(modifier + key, "nudge", f"{milliseconds} ms {way}", {"seconds": step / 1000}, edits=True, repeats=True)
        for key, way, step in (("Left", "earlier", -milliseconds), ("Right", "later", milliseconds))
    ]


KEYS = {
    "Go through the words": [
        Key("Enter", "accept", "Accept, go to the next in the list and play it", edits=True),
        Key("Down J", "step_list", "Next in the list", {"step": 1}, repeats=True),
        Key("Up K", "step_list", "Previous in the list", {"step": -1}, repeats=True),
        Key("Alt+Right D", "step", "Next word in time, or next phone", {"step": 1}, repeats=True),
        Key("Alt+Left A", "step", "Previous word in time, or previous phone", {"step": -1}, repeats=True),
        Key("Shift+Enter", "accept", "Accept, and go to the next word in time", {"in_time": True}, edits=True),
        Key("Shift+A", "accept_window", "Accept the window, play the next", edits=True),
    ],
    "Phones and speakers": [
        Key("Y", "take_phones", "Take the word's phones, or go back to the word"),
        Key("Alt+Up", "step_row", "Row above: phones, or another speaker", {"step": -1}),
        Key("Alt+Down", "step_row", "Row below", {"step": 1}),
        Key("Shift+V", "pronunciations", "Choose another pronunciation"),
        Key("Shift+E", "pronounce", "Type the word's phones", edits=True, asks="Phones, with spaces between"),
        Key("Shift+S", "give", "Give the word or selection to another speaker", edits=True, asks="Give to"),
        Key(
            "Shift+U",
            "give",
            "Give the utterance to another speaker",
            {"utterance": True},
            edits=True,
            asks="Give the utterance to",
        ),
    ],
    "Listen": [
        Key("Tab", "play", "Play the word, phone or selection, or stop"),
        Key("Space", "play_context", "Play it in context"),
        Key(",", "play_before", "Play up to the boundary"),
        Key(".", "play_after", "Play from the boundary"),
        Key("Shift+Tab", "play_window", "Play the window"),
        Key("Shift+Space", "play_on", "Play on from here"),
        Key("L", "loop", "Loop"),
        Key("S", "slow", "Slower, at the same pitch"),
    ],
    "Take back": [
        Key("Ctrl+Z", "undo", "Undo", edits=True),
        Key("Ctrl+Y Ctrl+Shift+Z", "redo", "Redo", edits=True),
        Key("R", "release", "Give the word back to the aligner", edits=True),
        Key("Shift+R", "set_aside", "Restore edits that were set aside"),
    ],
    "Move a boundary": [
        Key("[", "select", "Take the start of the word or phone", {"edge": "start"}),
        Key("]", "select", "Take its end", {"edge": "end"}),
        Key("B", "other_edge", "Take the other boundary"),
        *_nudges("", 5),
        *_nudges("Shift+", 25),
        *_nudges("Ctrl+", 1),
        Key("M", "move_to_mark", "Move it to the click or selection", edits=True),
        Key("P", "open_pause", "Split it from the neighbour to open a pause", edits=True),
        Key("Z", "snap", "Snap to zero crossings"),
    ],
    "Correct": [
        Key("E F2", "rename", "Change the word or phone", edits=True, asks="Change to"),
        Key("N Insert", "insert", "Insert after it, or in the selection", edits=True, asks="Insert after"),
        Key("Shift+N", "insert", "Insert before it", {"before": True}, edits=True, asks="Insert before"),
        Key("Delete Backspace", "delete", "Delete the word or phone", edits=True),
        Key("U", "unspoken", "Mark the word unspoken, or spoken again", edits=True),
        Key("H", "adopt", "Make words of untranscribed speech", edits=True, asks="Add these words"),
        Key("V", "alternatives", "Listen to other ways to align the word"),
        Key("F", "flag", "Flag the word, with a note", edits=True, asks="Note"),
        Key("Shift+F", "unflag", "Remove the flag", edits=True),
    ],
    "Look": [
        Key("I Ctrl+I", "zoom_in", "Zoom in", repeats=True),
        Key("O Ctrl+O", "zoom_out", "Zoom out", repeats=True),
        Key("W", "zoom_selection", "Zoom to the word, phone or selection"),
        Key("Shift+W Ctrl+A", "zoom_all", "Show the whole recording"),
        Key("PageUp", "page_back", "Scroll back", repeats=True),
        Key("PageDown", "page_on", "Scroll on", repeats=True),
        Key("T", "explain", "Why here? Show it in the trellis"),
    ],
    "Lists and files": [
        Key("Q", "show_list", "Queue of this file, worst first", {"name": "queue"}),
        Key("Shift+Q", "show_list", "Queue of the whole corpus", {"name": "corpus"}),
        Key("C", "show_list", "Corpus table", {"name": "files"}),
        Key("Shift+C", "sort_files", "Sort it by the next column"),
        Key("/ Ctrl+F", "search", "Find a word, or list the flags", asks="Find (nothing lists the flags)"),
        Key("G", "compare", "Compare with another aligner's file"),
        Key("Shift+G", "take_theirs", "Take its times for this word", edits=True),
        Key("X", "export", "Export, with a report"),
        Key("?", "help", "Show or hide these keys"),
        Key("Escape", "escape", "Close, stop or leave the phones; twice, leave the editor"),
    ],
}


def key_table() -> list[dict[str, Any]]:
    """The keys as the browser takes them."""
    return [
        {**asdict(key), "chords": key.chords.split(), "shown": key.shown, "group": group}
        for group, keys in KEYS.items()
        for key in keys
    ]
