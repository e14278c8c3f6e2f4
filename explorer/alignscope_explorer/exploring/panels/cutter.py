"""The panel behind "Cut out this window"."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn

import alignscope as als
from alignscope_explorer.exploring.panels.handing_over import Snippet
from alignscope_explorer.state.pooling import Frames
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

MAX_FRAMES, MAX_TOKENS = 40, 20


@dataclass(frozen=True)
class CutOut:
    frames: Frames
    example: SmallExample
    python: str
    simplified: bool
    """Whether `example` lacks options that `python` has. Learn knows only one skip cost for all tokens."""


def cut_out(solution: Solution, window: Frames, centre: int) -> CutOut:
    """The window, narrowed around the frame `centre` until it is small enough to edit."""
    first, stop = max(window[0], centre - MAX_FRAMES), min(window[1], centre + MAX_FRAMES)
    while stop - first > 1 and (
        stop - first > MAX_FRAMES or solution.progress[stop - 1] - solution.progress[first] >= MAX_TOKENS
    ):
        first, stop = (first + 1, stop) if centre - first >= stop - centre else (first, stop - 1)
    cut = solution.trellis.cut((first, stop))[0]
    recording, settings = solution.recording, solution.settings
    options = _differing_from_defaults(dict(cut.options))

    blank, spelled = recording.emissions.blank, cut.tokens != als.WILDCARD
    heard = cut.log_probs.argmax(axis=1).tolist() if "wildcard_cost" in options else []  # what a wildcard reads
    columns = list(dict.fromkeys([blank, *cut.tokens[spelled].tolist(), *heard]))
    tokens = [columns.index(token) if token != als.WILDCARD else token for token in cut.tokens.tolist()]
    scores, labels = cut.log_probs[:, columns], tuple(map(recording.label, columns))

    plain_tokens = tuple(token for token in tokens if token != als.WILDCARD)
    used = max(plain_tokens, default=0) + 1
    example = SmallExample(
        scores[:, :used], plain_tokens, labels[:used], 0, settings.topology, settings.skip_cost, settings.tie_rule
    )
    simplified = (
        bool(options.keys() - {"topology", "skip_cost", "tie_rule"}) or np.ndim(options.get("skip_cost", 0)) > 0
    )
    return CutOut((first, stop), example, _python(scores, tokens, labels, options, cut.best.score), simplified)


def _differing_from_defaults(options: dict[str, Any]) -> dict[str, Any]:
    kept = {
        name: options[name]
        for name, default in (("topology", "ctc"), ("tie_rule", "default"))
        if options[name] != default
    }
    costs = np.unique(options["skip_cost"])
    if np.isfinite(costs).any():
        kept["skip_cost"] = costs[0] if len(costs) == 1 else options["skip_cost"]
    if math.isfinite(options["wildcard_cost"]):
        kept |= {name: options[name] for name in ("wildcard_cost", "wildcard_opening")}
    rows = {name: options.get(name) for name in ("group_skips", "pins", "windows")}
    return kept | {name: value for name, value in rows.items() if value is not None and len(value)}


def _python(
    scores: np.ndarray, tokens: list[int], labels: tuple[str, ...], options: dict[str, Any], score: float
) -> str:
    rows = "".join(f"    [{', '.join(map(str, row))}],\n" for row in scores)  # NumPy's str reads back exactly
    keywords = "".join(f", {name}={_literal(name, value)}" for name, value in options.items())
    lines = [
        "import numpy as np",
        "from numpy import inf" if "inf" in rows + keywords else None,
        "import alignscope as als",
        "",
        f"# columns: {list(labels)!r}",
        f"log_probs = np.array([\n{rows}], dtype=np.{scores.dtype})",
        f"tokens = {tokens}",
        f"ours = als.align(log_probs, tokens{keywords})",
        f"print(ours.score, ours.positions)  # the score was {score:.6g}",
        "print(als.compare(ours, als.torchaudio_align(log_probs, tokens)))"
        if options.keys() <= {"tie_rule"} and tokens
        else None,
    ]
    return "\n".join(line for line in lines if line is not None) + "\n"


def _literal(name: str, value: Any) -> str:
    if name == "pins":
        return "[" + ", ".join(f"als.Pin({pin.token}, {pin.start}, {pin.end})" for pin in value) + "]"
    return repr(np.asarray(value).tolist())


HINT = f"A problem of its own from what is in view: at most {MAX_FRAMES} frames and {MAX_TOKENS} tokens."


class Cutter(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner = state.runner("Cutting out")
        self.cut: CutOut | None = None
        self._note = Note(HINT, muted=True, align="center")
        self._code = Snippet(verb="Copy the Python")
        self._learn = small_button("Edit it in Learn", self._send_to_learn, disabled=True)
        actions = pn.Row(
            small_button("Cut out this window", self._cut),
            self._learn,
            self._note,
            sizing_mode="stretch_width",
        )
        self.layout = pn.Column(actions, self._code, sizing_mode="stretch_width")
        state.param.watch(self._forget, "recording")

    def _forget(self, _: object) -> None:
        self._runner.cancel()
        self.cut, self._code.text, self._learn.disabled = None, "", True
        self._note.say(HINT)

    def _cut(self) -> None:
        if (solution := self.state.solution) is not None:
            window, centre = self.state.frames, self.state.focus_frame
            self._runner.submit(lambda _: cut_out(solution, window, centre), self._show)

    def _show(self, cut: CutOut) -> None:
        self.cut, (first, stop) = cut, cut.frames
        self._code.text, self._learn.disabled = cut.python, False
        size = f"{text.count(stop - first, 'frame')} from {text.clock(first * self.state.recording.frame_seconds)}."
        self._note.say(
            "Learn keeps the topology, the tie rule and the skip cost for all tokens." if cut.simplified else "",
            lead=size,
        )

    def _send_to_learn(self) -> None:
        if self.cut is not None:
            self.state.param.update(example=self.cut.example, view="learn")
