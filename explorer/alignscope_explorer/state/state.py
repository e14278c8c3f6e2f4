"""What one page is looking at. Views read it, set it and watch it; it holds no widget."""

import dataclasses
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np
import param

from alignscope.annotation import Annotation
from alignscope.annotation.review import Edge
from alignscope.errors import AlignscopeError, InputError
from alignscope.progress import Progress
from alignscope.trellis.solver.interrupts import cancellable
from alignscope_explorer.state import loading
from alignscope_explorer.state.options import SearchOptions
from alignscope_explorer.state.outcome import result_of
from alignscope_explorer.state.preview import is_small, preview
from alignscope_explorer.state.recording import OpenRecording, SmallExample
from alignscope_explorer.state.runner import Runner, Superseded, batch
from alignscope_explorer.state.solution import Overlay, Solution, solve
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, Workspace

if TYPE_CHECKING:
    from alignscope import Alignment

VIEWS = ("explore", "review", "learn")
LAYERS = ("emission", "forward", "loss", "posterior")
OPTIONS = [field.name for field in dataclasses.fields(SearchOptions)]
QUICK_CELLS = 150_000_000
"""A recording whose corridor has more cells opens on the one layer that needs no further search."""
CLOSE_FRAMES = 20
GESTURE_SECONDS = 1.0
"""Changes closer together than this are one drag, and what moved is measured from before the first."""
QUICK_SECONDS = 0.025
"""A search of the whole that takes longer gives way to a preview."""
FOLLOW_SECONDS = 0.12
"""How long a slider must be still before the whole follows a preview, so that the two do not compete."""


@dataclasses.dataclass(frozen=True)
class ReviewPlace:
    """Where the Review tab stands in the page's recording."""

    word: int | str | None  # a word's identity in the review, or a stretch of untranscribed speech
    edge: Edge
    view: tuple[float, float]
    moment: float | None = None  # the time at which the trellis explains that boundary
    revision: int = 0


class State(param.Parameterized):
    workspace = param.ClassSelector(class_=Workspace, instantiate=False, doc="What the page may open.")
    chosen = param.String(None, allow_None=True, doc="The name of the recording that the tabs share.")
    model = param.String("", doc="Another model than its own, with which it is explored.")
    review_place = param.ClassSelector(class_=ReviewPlace)
    shared_example = param.String("", doc="The example that was edited in Learn, as a link carries it.")
    view = param.Selector(objects=VIEWS, default="explore", doc="The tab in front.")
    dark = param.Boolean(False)

    recording = param.ClassSelector(class_=OpenRecording, doc="Change it with `open`.")
    solution = param.ClassSelector(class_=Solution, doc="The newest finished alignment of the recording.")
    preview = param.ClassSelector(
        class_=Solution, doc="The path in view under newer settings, until the whole follows."
    )
    example = param.ClassSelector(class_=SmallExample, doc="The window that was last cut out for Learn.")

    topology = param.Selector(objects=["ctc", "chain"])
    skip_cost = param.Number(math.inf, bounds=(0, None), doc="The cost of dropping a token; infinity is off.")
    word_cost = param.Number(math.inf, bounds=(0, None), doc="The cost of dropping a whole word in one frame.")
    wildcard_cost = param.Number(math.inf, bounds=(0, None), doc="The cost of a frame of untranscribed speech.")
    own_costs = param.Dict({}, doc="Costs that differ from the rest: {('token' or 'word', index): cost}.")
    tie_rule = param.String("default")
    rounding = param.Number(0.0, bounds=(0, None), doc="The grid that scores are rounded to; 0 is none.")
    own_pins = param.Dict({}, doc="Pins over the recording's: {token: (start frame, end frame)}. Two Nones lift one.")

    viewport = param.Range((0.0, 1.0), doc="The seconds in view.")
    layer = param.Selector(objects=LAYERS, default="loss")
    follow_path = param.Boolean(True, doc="Whether the trellis keeps the best path in view as time is panned.")
    word = param.Integer(None, allow_None=True, doc="The index of the selected word.")
    token = param.Integer(None, allow_None=True, doc="The selected token, if the selection is less than a word.")
    time = param.Number(None, allow_None=True, doc="The selected moment in seconds, which the tabs share.")
    cell = param.NumericTuple(None, length=2, allow_None=True, doc="The selected (frame, state).")
    overlays = param.Dict({}, doc="Other paths drawn over ours, by name.")
    other_words = param.Parameter(None, doc="Another alignment's words, drawn under ours.")

    error = param.String("", doc="Shown at the top of the page until it is dismissed. Plain text.")
    activities = param.Dict({}, doc="The slow jobs that are running: {label: fraction done}.")

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"workspace": params.get("workspace") or Workspace(), **params})
        self.wanted: dict[str, Any] | None = None
        """The options and the selection that a link asks for, until its recording is open in Explore."""
        self._resting: WeakSet[Runner] = WeakSet()
        self._opener = self.runner("Opening")
        self._solver = self.runner("Aligning", show_overtaken=True)
        self._follower = self.runner("Aligning the rest", rest=FOLLOW_SECONDS)
        self._changed_at = -math.inf
        self._wanted_cell: tuple[int, int] | None = None
        self._before: Solution | None = None
        self._asked: SearchOptions | None = None
        self.param.watch(self._realign, OPTIONS)
        if self.recording is not None:
            self._adopt(solve(self.recording, self.recording.options))
        self.param.watch(self._on_view, "view")
        self.param.watch(self._claim, [*OPTIONS, "time"])

    def runner(self, label: str, **options: Any) -> Runner:
        """A `Runner` whose errors, and whose progress under `label`, show on this page.

        One that waits for a `rest` gives way whenever a control changes.
        """

        def report(fraction: float | None) -> None:
            others = {name: done for name, done in self.activities.items() if name != label}
            self.activities = others if fraction is None else {**others, label: fraction}
            self.param.trigger("activities")  # even with no progress, the job may have begun or ended compiling

        runner = Runner(self.fail, on_progress=report, **options)
        if options.get("rest"):
            self._resting.add(runner)
        return runner

    def fail(self, message: str) -> None:
        self.error = message

    @property
    def opening_remark(self) -> str:
        """Why opening takes long, such as that the large model has taken over. It changes with `activities`."""
        return self._opener.doing

    @property
    def settings(self) -> SearchOptions:
        return SearchOptions(**{name: getattr(self, name) for name in OPTIONS})

    @property
    def shown(self) -> Solution:
        """The newest path, to be drawn. Every other question is for `solution`."""
        return self.preview or self.solution

    @property
    def alignment(self) -> "Alignment":
        """The best alignment under the present settings, even if the page has not drawn it yet."""
        return self.present_solution().alignment

    @property
    def annotation(self) -> Annotation:
        """The words as the controls stand now, with their phones and speakers."""
        return result_of(self.present_solution(), self.workspace.settings).annotation

    def present_solution(self) -> Solution:
        """`solution`, unless the controls have moved on: then it is worked out here and now."""
        solution, settings = self.solution, self.settings
        if solution is None:
            raise InputError("No recording is open yet.")
        return solution if solution.settings == settings else solve(solution.recording, settings, solution)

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
        """Load and align a recording off the event loop. If either fails, the present one stays.

        If it is the present one again, with other words or pins, the controls and the view stay as they are.
        """
        present, options, self.error = self.recording, self.settings, ""

        def work(progress: Progress) -> Solution:
            recording = load(progress)
            if recording.continues(present):
                with suppress(AlignscopeError):  # the new words or pins may leave no path at these costs
                    return solve(recording, recording.carried_over(options, present))
            return solve(recording, recording.options)

        def done(solution: Solution) -> None:
            self._adopt(solution)
            then()

        self._opener.submit(work, done)

    def go(self, name: str | None, wanted: dict[str, Any], **values: Any) -> None:
        """Stand where a link says. Explore opens the recording once it is in front, and then takes `wanted`."""
        self.wanted = wanted if name else None
        self._opener.cancel()
        self.param.update(chosen=name, **values)
        self._catch_up()

    def follow_review(self, name: str, place: ReviewPlace | None) -> None:
        if name != self.chosen:
            self.wanted = None
            self.param.update(chosen=name, model="")
        self.review_place = place

    def explain(self) -> None:
        """Show in the trellis the boundary that Review has in hand."""
        if self.view == "review":
            self.view = "explore"
        else:
            self._catch_up(explain=True)

    def cancel_opening(self) -> None:
        self._opener.cancel()
        self.param.trigger("error")  # as after a failure, what offered the other recording names this one again

    def show(self, seconds: float, *, span: float = 1.5) -> None:
        """Bring the trellis to the front, `span` seconds wide, with the best path's cell at `seconds` selected."""
        if self.solution is not None:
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

    def _on_view(self, event: param.parameterized.Event) -> None:
        self._catch_up(explain=event.old == "review")

    def _catch_up(self, *, explain: bool = False) -> None:
        """Bring Explore, if it is in front, to the page's recording as its review now stands."""
        if self.view != "explore" or (self.chosen is None and self.recording is not None and self.wanted is None):
            return
        name, model, place, opened = self.chosen, self.model, self.review_place, self.recording

        def arrive() -> None:
            if self.wanted is not None:
                self._take_wanted()
            if explain and place and place.moment is not None:
                self.show(place.moment)

        def load(progress: Progress) -> OpenRecording:
            return loading.by_name(self.workspace, name or SPEECH_EXAMPLE, model, progress)

        if opened and (opened.name, opened.model) == (name, model) and (not place or place.revision <= opened.revision):
            arrive()
        elif name is None and self.workspace.is_corpus:  # the example only fills in, and the folder stays first
            self.open(load, then=lambda: setattr(self, "chosen", None))
        else:
            self.open(load, then=arrive)

    def _claim(self, *_: object) -> None:
        """Working on the example that filled in chooses it."""
        if self.chosen is None and self.recording is not None:
            self.chosen = self.recording.name

    def _take_wanted(self) -> None:
        """Indices in a link may be past the ends of a recording whose text has changed since."""
        wanted, self.wanted, recording = self.wanted or {}, None, self.recording
        counts = {"word": len(recording.words), "token": len(recording.tokens)}
        options = dataclasses.replace(recording.options, **{name: wanted[name] for name in OPTIONS if name in wanted})
        selection = {
            name: wanted[name] if 0 <= wanted.get(name, -1) < count else None for name, count in counts.items()
        }
        start, end = wanted.get("viewport", (0.0, recording.duration))
        self.look_at((start + end) / 2, end - start)
        self.param.update(layer=wanted.get("layer", self.layer), time=wanted.get("time"), cell=None, **selection)
        self._wanted_cell = wanted.get("cell")
        self.param.update(**vars(recording.applicable(options)))
        if self.solution.settings == self.settings:
            self._select_wanted_cell()
        self.param.trigger("chosen")  # the address now comes from the state itself

    def _select_wanted_cell(self) -> None:
        """Which cells there are depends on the options, so this waits for their solution."""
        cell, self._wanted_cell = self._wanted_cell, None
        if (
            cell
            and 0 <= cell[0] < len(self.solution.log_probs)
            and 0 <= cell[1] < self.solution.trellis.topology.n_states
        ):
            self.cell = cell

    def _adopt(self, solution: Solution) -> None:
        recording, quick = solution.recording, np.subtract(*solution.corridor[::-1]).sum() < QUICK_CELLS
        self._cancel_search()
        self._asked, self._before = solution.settings, None
        if recording.name != self.chosen:
            self.wanted = None
        again = self.solution is not None and recording.continues(self.recording)
        self.param.update(
            recording=recording,
            chosen=recording.name,
            model=recording.model,
            review_place=self.review_place if recording.name == self.chosen else None,
            solution=solution,
            preview=None,
            viewport=self.viewport if again else (0.0, recording.duration),
            layer=self.layer if quick else "emission",
            overlays={},
            other_words=None,
            **dict.fromkeys(("word", "token", "time", "cell")),
            **vars(solution.settings),
        )

    def _cancel_search(self) -> None:
        self._solver.cancel()
        self._follower.cancel()

    def _realign(self, *_: object) -> None:
        """The whole if that is quick, and otherwise the part in view first."""
        settings, last = self.settings, self.solution
        if last is None or settings == self._asked:
            return
        if self._before is None or time.monotonic() - self._changed_at > GESTURE_SECONDS:
            self._before = last
        self._asked, self._changed_at, before = settings, time.monotonic(), self._before
        view, focus = self.frames, self.focus_frame

        def work(_: Progress) -> Solution | AlignscopeError:
            last, deadline = self.solution, time.monotonic() + 2 * QUICK_SECONDS

            def in_time() -> None:
                if time.monotonic() > deadline:
                    raise Superseded

            if is_small(last):
                return _outcome(last, settings, before)
            if self.preview is None and last.seconds < QUICK_SECONDS:
                with suppress(Superseded), cancellable(in_time):
                    return _outcome(last, settings, before)
            return preview(last, settings, view, focus, before)

        self._follower.cancel()
        for runner in self._resting:
            runner.give_way()
        self._solver.submit(work, self._publish)

    def _publish(self, outcome: Solution | AlignscopeError) -> None:
        if isinstance(outcome, AlignscopeError):
            # The controls go back to what the pictures show.
            self._cancel_search()
            self._asked = self.solution.settings
            self.param.update(error=f"That change was not made. {outcome}", preview=None, **vars(self._asked))
        elif outcome.fresh:
            self._show_preview(outcome)
            return
        elif outcome.shares_states_with(self.solution):
            self.param.update(solution=outcome, preview=None)
        else:
            self.param.update(solution=outcome, preview=None, cell=None, overlays={})
        self._select_wanted_cell()

    def _show_preview(self, shown: Solution) -> None:
        self.preview, last, before = shown, self.solution, self._before
        if shown.settings == self._asked:
            self._follower.submit(lambda _: _outcome(last, shown.settings, before), self._publish)


def _outcome(last: Solution, settings: SearchOptions, before: Solution | None) -> Solution | AlignscopeError:
    try:
        return solve(last.recording, settings, last, before)
    except AlignscopeError as error:
        return error
