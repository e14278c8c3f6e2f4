"""The table that sets our path beside torchaudio's and the oracle's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import panel as pn

import alignscope as als
from alignscope.errors import AlignscopeError, InputError, LimitError
from alignscope.trellis.interop import torchaudio
from alignscope_explorer.state.pooling import Frames, runs
from alignscope_explorer.state.solution import Overlay, Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import Table, small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import REST_SECONDS, View

TORCHAUDIO_CELLS = 30_000_000
"""Frames × states up to which torchaudio runs unasked. Its time and its memory grow with this product."""
ORACLE_PATHS = 10_000
"""Paths that the oracle lists unasked."""
ORACLE_CELLS = 3000
"""A band of more cells has too many paths to list, and even to count them would hold up the next pan."""
ORACLE_REACH = 200

Pair = tuple["als.Trellis", "als.Alignment"]
"""Our trellis for the problem that the other was given, and the other's path."""


@dataclass(frozen=True)
class Opinion:
    name: str
    verdict: str
    """In words; or why there is none."""
    frames: Frames | None = None
    ours: float = 0.0
    theirs: float = 0.0
    overlay: Overlay | None = None
    could_do_more: bool = False
    """Whether it would run, or run on more, if it were allowed the time."""


class _Slow(LimitError):
    """The other could run on this, but takes too long to do so unasked."""


def of_torchaudio(solution: Solution, window: Frames, *, at_any_size: bool = False) -> Opinion:
    """torchaudio knows only ctc without skips, so both align that, whatever the settings are."""

    def run(trellis: "als.Trellis") -> Pair:
        scores, tokens, blank = trellis.log_probs, trellis.tokens, solution.recording.emissions.blank
        cells = len(scores) * (2 * len(tokens) + 1)
        if (tokens == als.WILDCARD).any():
            raise LimitError("It has no wildcard for the words that the model cannot spell.")
        if TORCHAUDIO_CELLS < cells <= torchaudio.TORCHAUDIO_CELLS and not at_any_size:
            raise _Slow(f"It would fill a table of {cells:,} cells.")
        theirs = als.torchaudio_align(scores, tokens, blank=blank)
        return als.Trellis(scores, tokens, blank=blank, tie_rule=solution.settings.tie_rule), theirs

    try:
        name = f"torchaudio {als.torchaudio_version()}"
    except AlignscopeError as error:
        return Opinion("torchaudio", str(error))
    return _opinion(name, run, solution, window)


def of_oracle(solution: Solution, window: Frames, *, at_any_size: bool = False) -> Opinion:
    def run(trellis: "als.Trellis") -> Pair:
        frames, tokens = len(trellis.log_probs), len(trellis.tokens)
        if (frames - tokens) * max(tokens, 1) > ORACLE_CELLS:
            raise LimitError(f"{text.count(tokens, 'token')} in {frames:,} frames have far too many paths to list.")
        if ORACLE_PATHS < (count := _count_paths(trellis)) <= als.ORACLE_LIMIT and not at_any_size:
            raise _Slow(f"It would list {count:,} paths.")
        paths = als.exhaustive(trellis.log_probs, trellis.tokens, **trellis.options | {"tie_rule": "default"})
        # The oracle has no tie rule: if ours is among its best paths, that is the one to show.
        best = (path for path in paths if path.score >= paths[0].score - 1e-9)
        return trellis, next(
            (path for path in best if np.array_equal(path.positions, trellis.best.positions)), paths[0]
        )

    return _opinion("oracle", run, solution, window)


def window_for_oracle(solution: Solution, centre: int, paths: int = ORACLE_PATHS) -> Frames:
    """The widest window around a frame that has no more than so many paths."""
    count = len(solution.log_probs)
    window = (centre, centre + 1)
    for reach in range(1, ORACLE_REACH):
        wider = (max(centre - reach, 0), min(centre + reach + 1, count))
        cut = solution.trellis.cut(wider)[0]
        if wider == window or _count_paths(cut) > paths:
            break
        window = wider
    return window


def _count_paths(trellis: "als.Trellis") -> float:
    try:
        return als.count_paths(trellis.log_probs, trellis.tokens, **trellis.options)
    except LimitError:
        return np.inf


def _opinion(name: str, run: Callable[["als.Trellis"], Pair], solution: Solution, window: Frames) -> Opinion:
    frames, first_token, slow = (0, len(solution.log_probs)), 0, False
    try:
        try:
            trellis, theirs = run(solution.trellis)
        except InputError as error:
            slow = isinstance(error, _Slow)
            if window == frames:
                raise
            frames, (cut, first_token) = window, solution.trellis.cut(window)
            trellis, theirs = run(cut)
        ours = trellis.best
    except LimitError as error:
        why = f"Not run. {error} Zoom in, and it runs on the window in view."
        return Opinion(name, why, could_do_more=slow or isinstance(error, _Slow))
    except AlignscopeError as error:
        return Opinion(name, f"Not run. {error}")
    comparison = als.compare(ours, theirs)
    differing = np.zeros(len(ours.positions), bool)
    differing[comparison.frames] = True
    begun = first_token + trellis.topology.progress[theirs.states]
    overlay = Overlay(frames[0], solution.states_of(begun, theirs.positions), runs(differing) + frames[0])
    return Opinion(name, _in_words(comparison), frames, ours.score, theirs.score, overlay, slow)


def _in_words(comparison: "als.Verdict") -> str:
    if comparison.verdict == "identical":
        return "Identical."
    where = f"in {text.count(len(comparison.frames), 'frame')}"
    if comparison.verdict == "equally good":
        return f"Equally good: the same score, by a path that differs {where}."
    side = "Worse" if comparison.gap > 0 else "Better"
    return f"{side} than ours by {abs(comparison.gap):.4g}. The paths differ {where}."


PEERS = {"torchaudio": of_torchaudio, "oracle": of_oracle}


class Comparison(View):
    """Ours, the installed torchaudio and the oracle. Their paths go into the state's overlays."""

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runners = {
            "torchaudio": state.runner("Loading and running torchaudio", rest=2 * REST_SECONDS),
            "oracle": state.runner("Running the oracle", rest=REST_SECONDS),
        }
        self._opinions = {name: Opinion(name, "Loading…") for name in PEERS}
        self._problems: dict[str, object] = {}
        """What each was last asked about."""
        self._table = Table(header=["against", "on", "our score", "its score", "its path is"], numeric=[2, 3])
        self._remark = Note(muted=True, align="center")
        self._zoom = small_button("Zoom in until the oracle can run", self._zoom_for_oracle)
        self._anyway = {
            name: small_button(label, partial(self._ask, name, at_any_size=True))
            for name, label in (("torchaudio", "Run torchaudio on more (slow)"), ("oracle", "Run the oracle anyway"))
        }
        actions = pn.Row(self._zoom, *self._anyway.values(), self._remark, sizing_mode="stretch_width", margin=(2, 2))
        self.layout = pn.Column(self._table, actions, sizing_mode="stretch_width")
        self._show()
        self.follow("solution", "viewport")

    def refresh(self) -> None:
        another = self._problems.get("torchaudio") != self._problem("torchaudio")
        for name in PEERS:
            problem = self._problem(name)
            if self._problems.get(name) != problem:
                self._problems[name] = problem
                self._opinions[name] = Opinion(name, "Loading…")
                self.state.set_overlay(name, None)
            if not self._is_whole(self._opinions[name].frames):
                self._ask(name)
        if another:  # during a drag the table waits, as redrawing it would hold up the path
            self._show()

    def _problem(self, name: str) -> object:
        """No cost changes what torchaudio does, so a slider need not run it again."""
        solution, settings = self.state.solution, self.state.solution.settings
        if name == "oracle":
            return solution.recording, settings
        return solution.recording, settings.rounding, settings.tie_rule, solution.trellis.topology.n_states

    def _ask(self, name: str, *, at_any_size: bool = False) -> None:
        solution, window = self.state.solution, self.state.frames

        def hear(opinion: Opinion) -> None:
            self._opinions[name] = opinion
            self.state.set_overlay(name, opinion.overlay)
            self._show()

        self._runners[name].submit(lambda _: PEERS[name](solution, window, at_any_size=at_any_size), hear)

    def _zoom_for_oracle(self) -> None:
        state, solution = self.state, self.state.solution
        step, centre = state.recording.frame_seconds, state.focus_frame

        def zoom(window: Frames) -> None:
            state.viewport = (window[0] * step, window[1] * step)

        self._runners["oracle"].submit(lambda _: window_for_oracle(solution, centre), zoom)

    def _is_whole(self, frames: Frames | None) -> bool:
        return frames is not None and frames == (0, len(self.state.recording.log_probs))

    def _show(self) -> None:
        self._table.rows = [self._row(opinion) for opinion in self._opinions.values()]
        self._zoom.visible = self._opinions["oracle"].verdict.startswith("Not run")
        for name, button in self._anyway.items():
            button.visible = self._opinions[name].could_do_more
        solution = self.state.solution
        plain = solution is None or (solution.settings.is_plain and not solution.recording.is_constrained)
        self._remark.say("" if plain else "torchaudio knows only ctc without skips, so its row compares on that.")

    def _row(self, opinion: Opinion) -> list[str]:
        if opinion.frames is None:
            return [opinion.name, "", "", "", opinion.verdict]
        times = (text.clock(frame * self.state.recording.frame_seconds) for frame in opinion.frames)
        scope = (
            "everything" if self._is_whole(opinion.frames) else " to ".join(times).replace(" ", "\N{NO-BREAK SPACE}")
        )
        return [opinion.name, scope, text.number(opinion.ours), text.number(opinion.theirs), opinion.verdict]
