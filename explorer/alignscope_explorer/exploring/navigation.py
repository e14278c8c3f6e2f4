"""What the keys do, and the buttons of the bar above the pictures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import numpy as np
import param

from alignscope.progress import Progress
from alignscope_explorer.exploring import disagreements, pins
from alignscope_explorer.exploring.keys import BINDINGS
from alignscope_explorer.exploring.mismatch import Mismatch, mismatch_of
from alignscope_explorer.exploring.origin import files_of, origin_of
from alignscope_explorer.exploring.panels.stretches import go_to, selected_among
from alignscope_explorer.exploring.plots.pictures import MIN_FRAMES
from alignscope_explorer.exploring.toolbar import Toolbar
from alignscope_explorer.state.runner import is_served
from alignscope_explorer.state.solution import Solution, solve
from alignscope_explorer.state.state import LAYERS, State
from alignscope_explorer.ui import theme
from alignscope_explorer.ui.components import Keys
from alignscope_explorer.ui.sound import Sound
from alignscope_explorer.ui.view import View

ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}
GROUPS = (" s", "wtd", "+-0", "pfhe?")
"""The keys whose buttons stand together."""
PROVOKING_GRIDS = (1.0, 2.0, 4.0)
LEAD_SECONDS, TAIL_SECONDS = 0.06, 0.1
"""A word sounds before the frame of its first letter, and after that of its last."""


class Navigation(View):
    tall_heatmap = param.Boolean(False)
    at_stretch = param.Event(doc="A key has gone to a stretch of poor fit.")

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._finder, self._listener = state.runner("Searching"), state.runner("Reading the sound")
        self._sound: Sound | None = None
        self._awaiting: Callable[[], None] | None = None
        self._actions: dict[str, Callable[[], Any]] = {
            " ": self.play_view,
            "s": self.play_word,
            "w": partial(self.step_to_stretch, 1),
            "W": partial(self.step_to_stretch, -1),
            "t": partial(self.step_to_tie, 1),
            "T": partial(self.step_to_tie, -1),
            "d": partial(self.step_to_disagreement, 1),
            "D": partial(self.step_to_disagreement, -1),
            "p": lambda: self._change_pins(pins.toggle),
            "P": lambda: self._change_pins(pins.lift_in_view),
            **{key: partial(self.move_cell, *step) for key, step in ARROWS.items()},
            **dict.fromkeys("+=", partial(self.zoom, 0.4)),
            "-": partial(self.zoom, 2.5),
            "0": partial(self.zoom, np.inf),
            "f": lambda: setattr(state, "follow_path", not state.follow_path),
            "h": lambda: setattr(self, "tall_heatmap", not self.tall_heatmap),
            "e": self.save_picture,
            **({"r": partial(setattr, state, "view", "review")} if is_served() else {}),
            "?": lambda: self.layout.order("list"),
        }
        bindings = {binding.keys[0]: binding for binding in BINDINGS if binding.keys[0] in self._actions}
        self.keys = Keys({key: partial(self.press, key) for binding in bindings.values() for key in binding.keys})
        """Put it in the layout over which the keys should work."""
        self._actions |= {layer: partial(setattr, state, "layer", layer) for layer in LAYERS}
        groups = [[(layer, layer.capitalize(), f"Colour the trellis by {layer}") for layer in LAYERS]]
        groups += [[(key, bindings[key].button, bindings[key].title) for key in group] for group in GROUPS]
        self.layout = Toolbar(self.press, groups=groups, keys=[(each.written, each.does) for each in bindings.values()])
        state.param.watch(self._show_switches, ["layer", "follow_path"])
        self.param.watch(self._show_switches, "tall_heatmap")
        state.param.watch(self._on_solution, "solution")
        state.param.watch(self._on_error, "error")
        self._show_switches()

    @property
    def remark(self) -> str:
        """What the last command found."""
        return self.layout.remark

    def press(self, key: str) -> None:
        if self.state.solution is not None and key in self._actions:
            self._say("")
            self._actions[key]()

    def zoom(self, factor: float) -> None:
        state, step = self.state, self.state.recording.frame_seconds
        span = max((state.viewport[1] - state.viewport[0]) * factor, MIN_FRAMES * step)
        state.look_at((state.focus_frame + 0.5) * step, span)

    def move_cell(self, frames: int, states: int) -> None:
        """Sideways from a cell of the best path, the selection stays on the path."""
        state, path = self.state, self.state.solution.alignment.states
        frame, row = state.cell or (state.focus_frame - frames, None)
        on_path = row is None or (path[frame] == row and not states)
        frame = min(max(frame + frames, 0), len(path) - 1)
        top = state.solution.trellis.topology.n_states - 1
        state.select_cell(frame, None if on_path or row is None else min(max(row + states, 0), top))
        if not state.frames[0] <= frame < state.frames[1]:
            state.look_at((frame + 0.5) * state.recording.frame_seconds, state.viewport[1] - state.viewport[0])

    def play_view(self) -> None:
        self._play(self.state.viewport, toggles=True)

    def play_word(self) -> None:
        solution, word, step = self.state.solution, self.state.word, self.state.recording.frame_seconds
        if word is None:
            self._say("Click a word first.")
        elif solution.word_starts[word] < 0:
            self._say(f"“{solution.recording.words[word]}” is dropped. This is what lies around its place.")
            self._play((solution.word_time(word) - 0.6, solution.word_time(word) + 0.6))
        else:
            self._play(
                (solution.word_starts[word] * step - LEAD_SECONDS, solution.word_ends[word] * step + TAIL_SECONDS)
            )

    def save_picture(self) -> None:
        name = "{} {:.2f}-{:.2f}.png".format(PurePath(self.state.recording.title).stem, *self.state.viewport)
        self.layout.order("save", name=name, paper=theme.paper(self.state.dark))

    def step_to_stretch(self, direction: int) -> None:
        def go(mismatch: Mismatch) -> None:
            if not (stretches := mismatch.stretches):
                self._say("No stretch fits poorly.")
                return
            here = selected_among(self.state, stretches)
            rank = 0 if here is None else (here + direction) % len(stretches)
            go_to(self.state, stretches[rank])
            self._say(f"Stretch {rank + 1:,} of {len(stretches):,}, with a fit of {stretches[rank].fit:.2f}")
            self.param.trigger("at_stretch")

        self._find(lambda solution, _: mismatch_of(solution), go)

    def step_to_tie(self, direction: int) -> None:
        def go(found: Solution | None) -> None:
            if found is None:
                self._say("The best path passes no tie, even with the scores rounded.")
            elif found is self.state.solution:
                grid = found.settings.rounding
                self._step(found.path_ties[0], direction, f"The scores are rounded to {grid:g}." if grid else "")
            else:
                self.state.rounding = found.settings.rounding
                self.step_to_tie(direction)

        self._find(_with_ties, go)

    def step_to_disagreement(self, direction: int) -> None:
        def go(found: tuple[np.ndarray, str]) -> None:
            frames, remark = found
            self._step(frames, direction, remark) if len(frames) else self._say(remark)

        self._find(lambda solution, _: disagreements.stops(solution, self.state.overlays.get("torchaudio")), go)

    def _find(self, find: Callable[[Solution, Progress], Any], go: Callable[[Any], None]) -> None:
        """Search the alignment that the controls ask for. A key pressed while that is on its way is not lost."""

        def begin() -> None:
            solution = self.state.solution

            def done(found: Any) -> None:
                if solution is self.state.solution and solution.settings == self.state.settings:
                    go(found)
                elif solution.recording is self.state.recording:
                    self._find(find, go)

            self._finder.submit(partial(find, solution), done)

        self._when_aligned(begin)

    def _when_aligned(self, callback: Callable[[], None]) -> None:
        if self.state.solution.settings == self.state.settings:
            callback()
        else:
            self._awaiting = callback

    def _step(self, frames: np.ndarray, direction: int, remark: str) -> None:
        state = self.state
        here = state.cell[0] if state.cell else state.frames[0] - 0.5
        index = np.searchsorted(frames, here, side="right") if direction > 0 else np.searchsorted(frames, here) - 1
        index %= len(frames)
        frame = int(frames[index])
        state.select_cell(frame)
        state.bring_into_view(frame, frame + 1)
        self._say(f"{index + 1:,} of {len(frames):,}. {remark}".strip())

    def _change_pins(self, change: Callable[[State], tuple[pins.Pins, str]]) -> None:
        """What was done is said only once there is a path with these pins."""
        wanted, remark = change(self.state)
        self.state.own_pins = wanted
        if self.state.own_pins == wanted:
            self._when_aligned(partial(self._say, remark))

    def _play(self, span: tuple[float, float], *, toggles: bool = False) -> None:
        state, recording, files = self.state, self.state.recording, files_of(self.state)
        if files is None or not files.has_sound:
            self._say("These scores came without their sound.")
            return
        settings = state.workspace.settings
        settings = settings.of(recording.result.annotation) if recording.result else settings

        def play(sound: Sound) -> None:
            if recording is state.recording:
                self._sound = sound
                self.layout.order(
                    "play", facts=sound.facts, span=[*map(float, span)], origin=origin_of(state), toggles=toggles
                )

        self._listener.submit(lambda _: Sound.of(files, settings), play)

    def _on_solution(self, event: param.parameterized.Event) -> None:
        """A count of ties or stretches belongs to one alignment, and the sound to one recording."""
        self._say("")
        awaiting, self._awaiting = self._awaiting, None
        if event.old is None or event.old.recording is event.new.recording:
            if awaiting:
                self._when_aligned(awaiting)
        elif self._sound is not None:
            self._sound = None
            self.layout.order("stop")

    def _on_error(self, event: param.parameterized.Event) -> None:
        if event.new:  # the alignment that was waited for will not come
            self._awaiting = None

    def _say(self, remark: str) -> None:
        self.layout.remark = remark

    def _show_switches(self, *_: object) -> None:
        layers = {layer: layer == self.state.layer for layer in LAYERS}
        self.layout.pressed = layers | {"f": self.state.follow_path, "h": self.tall_heatmap}


def _with_ties(solution: Solution, progress: Progress) -> Solution | None:
    """The alignment itself if its path passes a tie, or else the least rounded one whose path does."""
    grids = [grid for grid in PROVOKING_GRIDS if grid > solution.settings.rounding]
    while not len(solution.path_ties[0]):
        if not grids:
            return None
        progress(0.0)
        solution = solve(solution.recording, replace(solution.settings, rounding=grids.pop(0)))
    return solution
