"""The Check panel: our path beside torchaudio's and the oracle's."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import panel as pn

import alignscope as als
from alignscope.errors import AlignscopeError, LimitError
from alignscope.trellis.interop import torchaudio
from alignscope_explorer.exploring.disagreements import is_torchaudios_problem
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
ORACLE_REACH = 32
"""Frames on each side of a token. Wider windows have few enough paths only where nearly nothing is said."""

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
    """Whether it would run on more, if it were allowed the time."""


def of_torchaudio(solution: Solution, in_view: Frames, focus: int, *, at_any_size: bool = False) -> Opinion:
    """torchaudio knows only ctc without skips, so both align that, whatever the settings are."""

    def cells(window: Frames) -> float:
        tokens = solution.recording.tokens[slice(*_tokens_in(solution, window))]
        frames, needed = window[1] - window[0], len(tokens) + np.count_nonzero(np.diff(tokens) == 0)
        return np.inf if (tokens == als.WILDCARD).any() or needed > frames else frames * (2 * len(tokens) + 1)

    def run(trellis: "als.Trellis") -> Pair:
        scores, tokens, blank = trellis.log_probs, trellis.tokens, solution.recording.emissions.blank
        if (tokens == als.WILDCARD).any():
            raise LimitError("It has no wildcard for the words that the model cannot spell.")
        theirs = als.torchaudio_align(scores, tokens, blank=blank)
        return als.Trellis(scores, tokens, blank=blank, tie_rule=solution.settings.tie_rule), theirs

    try:
        name = f"torchaudio {als.torchaudio_version()}"
    except AlignscopeError as error:
        return Opinion("torchaudio", str(error))
    limits = TORCHAUDIO_CELLS, torchaudio.TORCHAUDIO_CELLS
    window, more = _window(solution, in_view, focus, cells, limits, len(solution.log_probs), at_any_size)
    return _opinion(name, run, solution, window, more)


def of_oracle(solution: Solution, in_view: Frames, focus: int, *, at_any_size: bool = False) -> Opinion:
    def paths(window: Frames) -> float:
        first, stop = _tokens_in(solution, window)
        if (window[1] - window[0]) * max(stop - first, 1) > ORACLE_CELLS:
            return np.inf
        cut, first = solution.trellis.cut(window)
        try:
            # A window that cuts through a skip or a stretch of wildcard sets another problem than the drawn one.
            drawn = np.array_equal(_as_drawn(solution, cut, first, cut.best), solution.alignment.states[slice(*window)])
            return als.count_paths(cut.log_probs, cut.tokens, **cut.options) if drawn else np.inf
        except AlignscopeError:
            return np.inf

    def run(trellis: "als.Trellis") -> Pair:
        listed = als.exhaustive(trellis.log_probs, trellis.tokens, **trellis.options | {"tie_rule": "default"})
        # The oracle has no tie rule: if ours is among its best paths, that is the one to show.
        best = (path for path in listed if path.score >= listed[0].score - 1e-9)
        return trellis, next(
            (path for path in best if np.array_equal(path.positions, trellis.best.positions)), listed[0]
        )

    window, more = _window(solution, in_view, focus, paths, (ORACLE_PATHS, als.ORACLE_LIMIT), ORACLE_REACH, at_any_size)
    return _opinion("oracle", run, solution, window, more)


def _tokens_in(solution: Solution, window: Frames) -> tuple[int, int]:
    """Those that the path sounds or drops in the window, and the one before them."""
    before = int(solution.progress[window[0] - 1]) if window[0] else 0
    return max(before - 1, 0), int(solution.progress[window[1] - 1])


def _window(
    solution: Solution,
    in_view: Frames,
    focus: int,
    size: Callable[[Frames], float],
    limits: tuple[int, int],
    reach: int,
    at_any_size: bool,
) -> tuple[Frames, bool]:
    """Everything, or the view, or else as much as the limit allows around the token nearest to `focus`.

    `limits` are those of `size`, unasked and when asked. Also returns whether asking would cover one of the first two.
    """
    count, limit, more = len(solution.log_probs), limits[at_any_size], False
    sounding = np.flatnonzero(solution.alignment.columns != solution.recording.emissions.blank)
    sounding = sounding[solution.alignment.columns[sounding] != als.WILDCARD]
    for window in (0, count), in_view:
        # A window of silence has one path, and would prove nothing.
        if window == (0, count) or np.diff(sounding.searchsorted(window)):
            if (found := size(window)) <= limit:
                return window, more
            more |= found <= limits[1]
    centre = int(sounding[np.abs(sounding - focus).argmin()]) if len(sounding) else focus

    def around(frames: int) -> Frames:
        return max(centre - frames // 2, 0), min(centre + (frames + 1) // 2, count)

    return around(max(bisect_left(range(1, 2 * reach), True, key=lambda n: size(around(n)) > limit), 1)), more


def _opinion(
    name: str, run: Callable[["als.Trellis"], Pair], solution: Solution, frames: Frames, could_do_more: bool
) -> Opinion:
    try:
        whole = frames == (0, len(solution.log_probs))
        cut, first_token = (solution.trellis, 0) if whole else solution.trellis.cut(frames)
        trellis, theirs = run(cut)
        ours = trellis.best
    except AlignscopeError as error:
        return Opinion(name, f"It cannot run here. {error}")
    ours_drawn, theirs_drawn = (_as_drawn(solution, trellis, first_token, path) for path in (ours, theirs))
    # By states: two paths that both read a blank have not met unless it is the same blank.
    overlay = Overlay(frames[0], theirs_drawn, runs(ours_drawn != theirs_drawn) + frames[0])
    return Opinion(name, _in_words(als.compare(ours, theirs)), frames, ours.score, theirs.score, overlay, could_do_more)


def _as_drawn(solution: Solution, trellis: "als.Trellis", first_token: int, path: "als.Alignment") -> np.ndarray:
    """A path through a window's trellis, in the states of the whole."""
    states = solution.states_of(first_token + trellis.topology.progress[path.states], path.positions)
    return states + path.wildcard  # the wildcard's state follows the blank's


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
        self._opinions = {name: Opinion(name, "Running…") for name in PEERS}
        self._problems: dict[str, object] = {}
        """What each opinion is about."""
        self._views: dict[str, Frames] = {}
        """What was in view when each was asked."""
        self._shown: object = None
        self._table = Table(header=["against", "on", "our score", "its score", "its path is"], numeric=[2, 3])
        self._remark = Note(muted=True, align="center")
        self._zoom = small_button("Show the oracle’s window", self._show_window)
        self._anyway = {
            name: small_button(f"Run {label} on more (slow)", partial(self._ask, name, at_any_size=True))
            for name, label in (("torchaudio", "torchaudio"), ("oracle", "the oracle"))
        }
        actions = pn.Row(self._zoom, *self._anyway.values(), self._remark, sizing_mode="stretch_width", margin=(2, 2))
        self.layout = pn.Column(self._table, actions, sizing_mode="stretch_width")
        self._show()
        state.param.watch(lambda _: self._forget_stale(), "solution")
        self.follow("solution", "viewport")

    def refresh(self) -> None:
        self._forget_stale()
        for name, opinion in self._opinions.items():
            if not self._is_whole(opinion.frames) and self._views.get(name) != self.state.frames:
                self._ask(name)
        if self._shown != self._problems["torchaudio"]:  # during a drag the table waits, or it would hold up the path
            self._show()

    def _forget_stale(self) -> None:
        """Also out of sight, as their paths would stay in the picture."""
        for name in PEERS:
            if self._problems.get(name) != (problem := self._problem(name)):
                self._problems[name], self._opinions[name] = problem, Opinion(name, "Running…")
                self._views.pop(name, None)
                self._runners[name].cancel()
                self.state.set_overlay(name, None)

    def _problem(self, name: str) -> object:
        """No cost changes what torchaudio does, so a slider need not run it again."""
        solution, settings = self.state.solution, self.state.solution.settings
        if name == "oracle":
            return solution.recording, settings
        return solution.recording, settings.rounding, settings.tie_rule, solution.trellis.topology.n_states

    def _ask(self, name: str, *, at_any_size: bool = False) -> None:
        solution, window, focus = self.state.solution, self.state.frames, self.state.focus_frame
        self._views[name] = window

        def hear(opinion: Opinion) -> None:
            self._opinions[name] = opinion
            self.state.set_overlay(name, opinion.overlay)
            self._show()

        self._runners[name].submit(lambda _: PEERS[name](solution, window, focus, at_any_size=at_any_size), hear)

    def _show_window(self) -> None:
        if frames := self._opinions["oracle"].frames:
            step = self.state.recording.frame_seconds
            self.state.viewport = (frames[0] * step, frames[1] * step)

    def _is_whole(self, frames: Frames | None) -> bool:
        return frames is not None and frames == (0, len(self.state.recording.log_probs))

    def _show(self) -> None:
        self._shown, solution, listed = self._problems.get("torchaudio"), self.state.solution, self._opinions["oracle"]
        self._table.rows = [self._row(opinion) for opinion in self._opinions.values()]
        self._zoom.visible = listed.frames is not None and listed.frames != self.state.frames
        for name, button in self._anyway.items():
            button.visible = self._opinions[name].could_do_more
        if solution is None or self._opinions["torchaudio"].frames is None:
            self._remark.say("")
        elif solution.settings.tie_rule == "torchaudio":
            self._remark.say("Ours now follows a copy of torchaudio’s rule, fault included.")
        else:
            plain = is_torchaudios_problem(solution)
            self._remark.say("" if plain else "torchaudio knows only ctc without skips, so its row compares on that.")

    def _row(self, opinion: Opinion) -> list[str]:
        if opinion.frames is None:
            return [opinion.name, "", "", "", opinion.verdict]
        times = (text.clock(frame * self.state.recording.frame_seconds) for frame in opinion.frames)
        scope = (
            "everything" if self._is_whole(opinion.frames) else " to ".join(times).replace(" ", "\N{NO-BREAK SPACE}")
        )
        return [opinion.name, scope, text.number(opinion.ours), text.number(opinion.theirs), opinion.verdict]
