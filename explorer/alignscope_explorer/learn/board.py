"""The board: the score matrix above the trellis that it fills, and a player for the recurrence."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import param

import alignscope as als
from alignscope_explorer.learn.decimals import in_units, written
from alignscope_explorer.learn.editing import BLANK, label
from alignscope_explorer.learn.recurrence import Cell
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.state.runner import batch
from alignscope_explorer.ui import theme
from alignscope_explorer.ui.internals import Messenger

_COLOURS = {"path": theme.PATH, "beside": theme.TORCHAUDIO, "tie": theme.TIE, "fault": theme.FAULT, "skip": theme.SKIP}
_PALETTE = ":host {" + "".join(f"--{name}: {colour};" for name, colour in _COLOURS.items()) + "}"
STATES = {
    "ctc": f"A state is a token, or the {BLANK} beside one.",
    "chain": f"A state is named by the last token begun, and reads that token or {BLANK}.",
}


class Board(Messenger):
    matrix = param.Dict({}, doc="From `matrix_data`.")
    trellis = param.Dict({}, doc="From `trellis_data`; {'problem': text} if there is no path.")
    beside = param.Dict({}, doc="A second path: its name and its states.")
    shown = param.Integer(0, doc="The frames filled in so far. One more than there are also traces the path back.")
    cell = param.List(doc="The selected [frame, state], or nothing.")
    ways = param.List(doc="The states from which the selected cell can be reached.")
    link = param.String(doc="The query of a URL that opens this example. Empty where there is no server.")

    _esm = Path(__file__).with_name("board.js")
    _stylesheets: ClassVar = [_PALETTE, Path(__file__).with_name("board.css").read_text(encoding="utf-8")]

    def __init__(self, on_score: Callable[[int, int, str], None], **params: Any) -> None:
        super().__init__(**params)
        self._on_score = on_score

    def receive(self, message: dict[str, Any]) -> None:
        with batch():
            self._on_score(int(message["frame"]), int(message["column"]), str(message["text"]))


def matrix_data(example: SmallExample) -> dict[str, Any]:
    return {
        "labels": [label(example, column) for column in range(len(example.vocabulary))],
        "scores": [[written(score) for score in row] for row in example.log_probs.tolist()],
    }


def state_names(example: SmallExample, trellis: "als.Trellis") -> list[str]:
    topology = trellis.topology
    tokens = ["start", *(label(example, token) for token in example.tokens)]
    return [
        tokens[topology.progress[state]] if example.topology == "chain" or topology.sounding[state] else BLANK
        for state in range(topology.n_states)
    ]


def trellis_data(example: SmallExample, trellis: "als.Trellis", cells: dict[tuple[int, int], Cell]) -> dict[str, Any]:
    """The chosen path, and each cell of the band as [its total, the state it came from, "tie" or "fault" or ""]."""

    def drawn(cell: Cell | None) -> list[Any] | None:
        if cell is None or cell.taken is None:
            return None if cell is None else [written(-math.inf), -1, ""]
        mark = "fault" if cell.faulty else "tie" if cell.why.decided_by == "tie rule" else ""
        return [written(cell.taken.total), cell.taken.source, mark]

    names, best = state_names(example, trellis), trellis.best
    return {
        "states": names,
        "about": STATES[example.topology],
        "cells": [
            [drawn(cells.get((frame, state))) for state in range(len(names))] for frame in range(len(best.states))
        ],
        "path": best.states.tolist(),
        "columns": best.columns.tolist(),
        "skips": ["skip" in transition for transition in best.transitions],
        "name": f"chosen path, score {written(best.score / in_units(example)[1])}",
    }
