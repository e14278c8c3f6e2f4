"""What one page is looking at. Views read it, set it and watch it; it holds no widget."""

import dataclasses
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import param

from alignscope.errors import AlignscopeError, InputError
from alignscope_explorer.state.access import Access
from alignscope_explorer.state.options import SearchOptions
from alignscope_explorer.state.recording import OpenRecording, SmallExample
from alignscope_explorer.state.runner import Progress, Runner, batch
from alignscope_explorer.state.solution import Overlay, Solution, solve

if TYPE_CHECKING:
    from alignscope import Alignment

VIEWS = ("explore", "review", "learn")
LAYERS = ("emission", "forward", "loss", "posterior")
SETTINGS = [field.name for field in dataclasses.fields(SearchOptions)]
QUICK_CELLS = 150_000_000
"""A recording whose corridor has more cells opens on the one layer that needs no further search."""
CLOSE_FRAMES = 20
GESTURE_SECONDS = 1.0
"""Changes closer together than this are one drag, and what moved is measured from before the first."""


class State(param.Parameterized):
    access = param.ClassSelector(class_=Access, default=Access(), instantiate=False, doc="What the page may open.")
    model = param.String(None, allow_None=True, doc="The model that the server was started with, if it named one.")
    view = param.Selector(objects=VIEWS, doc="The tab in front.")
    dark = param.Boolean(False)

    recording = param.ClassSelector(class_=OpenRecording, doc="Change it with `open`.")
    solution = param.ClassSelector(class_=Solution, doc="The newest finished alignment of the recording.")
    example = param.ClassSelector(class_=SmallExample, doc="The window that was last cut out for Learn.")

    topology = param.Selector(objects=["ctc", "chain"])
    skip_cost = param.Number(math.inf, bounds=(0, None), doc="The cost of dropping a token; infinity is off.")
    word_cost = param.Number(math.inf, bounds=(0, None), doc="The cost of dropping a whole word in one frame.")
    wildcard_cost = param.Number(math.inf, bounds=(0, None), doc="The cost of a frame of untranscribed speech.")
    own_costs = param.Dict({}, doc="Costs that differ from the rest: {('token' or 'word', index): cost}.")
    tie_rule = param.String("default")
    rounding = param.Number(0.0, bounds=(0, None), doc="The grid that scores are rounded to; 0 is none.")

    viewport = param.Range((0.0, 1.0), doc="The seconds in view.")
    layer = param.Selector(objects=LAYERS, default="loss")
    follow_path = param.Boolean(True, doc="Whether the trellis keeps the best path in view as time is panned.")
    word = param.Integer(None, allow_None=True, doc="The index of the selected word.")
    token = param.Integer(None, allow_None=True, doc="The selected token, if the selection is less than a word.")
    time = param.Number(None, allow_None=True, doc="The selected moment in seconds, which the tabs share.")
    cell = param.NumericTuple(None, length=2, allow_None=True, doc="The selected (frame, state).")
    overlays = param.Dict({}, doc="Other paths drawn over ours, by name.")

    error = param.String("", doc="Shown at the top of the page until it is dismissed. Plain text.")
    activities = param.Dict({}, doc="The slow jobs that are running: {label: fraction done}.")

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._opener = self.runner("Opening")
        self._solver = self.runner("Aligning", show_overtaken=True)
        self._changed_at = -math.inf
        self._before: Solution | None = None
        self._asked: SearchOptions | None = None
        self.param.watch(self._realign, SETTINGS)
        if self.recording is not None:
            self._adopt(solve(self.recording, self.recording.settings))

    def runner(self, label: str, **options: Any) -> Runner:
        """A `Runner` whose errors, and whose progress under `label`, show on this page."""

        def report(fraction: float | None) -> None:
            others = {name: done for name, done in self.activities.items() if name != label}
            self.activities = others if fraction is None else {**others, label: fraction}
            self.param.trigger("activities")  # even with no progress, the job may have begun or ended compiling

        return Runner(self.fail, on_progress=report, **options)

    def fail(self, message: str) -> None:
        self.error = message

    @property
    def settings(self) -> SearchOptions:
        return SearchOptions(**{name: getattr(self, name) for name in SETTINGS})

    @property
    def alignment(self) -> "Alignment":
        """The best alignment under the present settings, even if the page has not drawn it yet."""
        if self.solution is None:
            raise InputError("No recording is open yet.")
        if self.solution.settings == self.settings:
            return self.solution.alignment
        return solve(self.recording, self.settings, self.solution).alignment

    @property
    def frames(self) -> tuple[int, int]:
        """The frames in view, half-open and never empty."""
        count, step = len(self.recording.log_probs), self.recording.frame_seconds
        first = min(max(math.floor(self.viewport[0] / step + 1e-6), 0), count - 1)
        return first, max(min(math.ceil(self.viewport[1] / step - 1e-6), count), first + 1)

    @property
    def focus_frame(self) -> int:
        """The selected frame if it is in view, and otherwise the middle one."""
        first, stop = self.frames
        selected = -1 if self.time is None else self.recording.frame_at(self.time)
        return selected if first <= selected < stop else (first + stop) // 2

    def open(self, load: Callable[[Progress], OpenRecording], then: Callable[[], None] = lambda: None) -> None:
        """Load and align a recording off the event loop. If either fails, the present one stays."""

        def work(progress: Progress) -> Solution:
            recording = load(progress)
            return solve(recording, recording.settings)

        def done(solution: Solution) -> None:
            self._adopt(solution)
            then()

        self._opener.submit(work, done)

    @property
    def is_opening(self) -> bool:
        return self._opener.busy

    def cancel_opening(self) -> None:
        self._opener.cancel()
        self.param.trigger("error")  # as after a failure, what offered the other recording names this one again

    def show(
        self, seconds: float, load: Callable[[Progress], OpenRecording] | None = None, *, span: float = 1.5
    ) -> None:
        """Bring the trellis to the front, `span` seconds wide, with the best path's cell at `seconds` selected.

        `load` gives the recording to open first, if it is not the present one.
        """
        if load is not None:
            self.open(load, then=lambda: self.show(seconds, span=span))
        elif self.solution is not None:
            with batch():
                self.view = "explore"
                self.look_at(seconds, span)
                self.select_cell(self.recording.frame_at(seconds))

    def look_at(self, centre: float, span: float) -> None:
        """Move the viewport, keeping it inside the recording."""
        span = min(span, self.recording.duration)
        start = min(max(centre - span / 2, 0.0), self.recording.duration - span)
        self.viewport = (start, start + span)

    def bring_into_view(self, first: int, stop: int) -> None:
        """Show these frames closely enough to read their cells, unless they are so already."""
        step, wanted = self.recording.frame_seconds, max(CLOSE_FRAMES, 2 * (stop - first))
        shown = self.frames
        if first < shown[0] or stop > shown[1] or shown[1] - shown[0] > 2 * wanted:
            self.look_at((first + stop) // 2 * step, wanted * step)

    def set_overlay(self, name: str, overlay: Overlay | None) -> None:
        if self.overlays.get(name) is not overlay:
            others = {key: path for key, path in self.overlays.items() if key != name}
            self.overlays = others if overlay is None else {**others, name: overlay}

    def select_cell(self, frame: int, state: int | None = None) -> None:
        """Select a cell, by default the best path's at that frame, with its token and word."""
        state = int(self.solution.alignment.states[frame]) if state is None else state
        token = self.solution.token_of(state)
        word = None if token is None else self.recording.word_of(token)
        self.param.update(cell=(frame, state), token=token, word=word, time=frame * self.recording.frame_seconds)

    def select_word(self, word: int) -> None:
        self.param.update(word=word, token=None, cell=None, time=self.solution.word_time(word))

    def _adopt(self, solution: Solution) -> None:
        self._solver.cancel()
        self._asked, self._before = solution.settings, None
        self.param.update(
            recording=solution.recording,
            solution=solution,
            viewport=(0.0, solution.recording.duration),
            layer=self.layer if np.subtract(*solution.corridor[::-1]).sum() < QUICK_CELLS else "emission",
            overlays={},
            error="",
            **dict.fromkeys(("word", "token", "time", "cell")),
            **vars(solution.settings),
        )

    def _realign(self, *_: object) -> None:
        settings, recording = self.settings, self.recording
        if self.solution is None or settings == self._asked:
            return
        if self._before is None or time.monotonic() - self._changed_at > GESTURE_SECONDS:
            self._before = self.solution
        self._asked, self._changed_at, before = settings, time.monotonic(), self._before

        def work(_: Progress) -> Solution | AlignscopeError:
            try:
                return solve(recording, settings, self.solution, before)
            except AlignscopeError as error:
                return error

        self._solver.submit(work, self._publish)

    def _publish(self, outcome: Solution | AlignscopeError) -> None:
        if isinstance(outcome, AlignscopeError):
            # The controls go back to what the pictures show.
            self._solver.cancel()
            self._asked = self.solution.settings
            self.param.update(error=f"That change was not made. {outcome}", **vars(self._asked))
        elif outcome.shares_states_with(self.solution):
            self.solution = outcome
        else:
            self.param.update(solution=outcome, cell=None, overlays={})
