"""The topology, the costs with their flip points, the tie rule and rounding."""

from functools import partial

import panel as pn
import panel_material_ui as pmui

import alignscope as als
from alignscope_explorer.exploring import flips
from alignscope_explorer.state.options import PIPELINE, SearchOptions, Target
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import CostSlider, bind, small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import REST_SECONDS, View

SLIDERS = {
    "skip_cost": ("Skip cost, all tokens", 100, "What the path pays to drop one token, in nats."),
    "word_cost": (
        "Word skip, per token",
        50,
        "Drops whole words in one frame, at this cost for each of their tokens, plus a fixed cost for the run.",
    ),
    "wildcard_cost": (
        "Wildcard, per frame",
        20,
        "What a frame of speech that the transcript lacks costs, plus a fixed cost for the stretch.",
    ),
}
GRIDS = {"none": 0.0, **{f"{grid:g}": grid for grid in (0.125, 0.25, 0.5, 1.0, 2.0, 4.0)}}
NO_SELECTION = "Skip cost: click a word or token"


class Controls(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._marker = state.runner("Finding flip points", rest=2 * REST_SECONDS)
        self._marked: dict[str, object] = {}
        self._showing_own = False
        self._sliders = {
            name: bind(CostSlider(label=label, highest=highest, help=about), state, name)
            for name, (label, highest, about) in SLIDERS.items()
        }
        self._own = CostSlider(
            label=NO_SELECTION, highest=300, disabled=True, help="The cost of dropping the selection alone."
        )
        self._own.param.watch(self._on_own_cost, "cost")
        self._legend = Note(muted=True, margin=(0, 10))

        wide = {"sizing_mode": "stretch_width", "size": "small"}
        topology = bind(pmui.RadioButtonGroup(options=["ctc", "chain"], margin=(8, 10), **wide), state, "topology")
        self._rule = bind(
            pmui.Select(label="Tie rule", options=[state.tie_rule], margin=(12, 4, 6, 10), **wide), state, "tie_rule"
        )
        self._grid = pmui.Select(
            label="Round to",
            options=GRIDS | {f"{state.rounding:g}": state.rounding} if state.rounding else GRIDS,
            size="small",
            width=100,
            margin=(12, 10, 6, 4),
        )
        presets = pn.Row(
            small_button("All off", partial(self._use_costs, SearchOptions()), description="All off: plain alignment"),
            small_button(
                "Pipeline’s costs",
                partial(self._use_costs, PIPELINE),
                description="Pipeline’s costs: those that alignscope align uses",
            ),
            margin=(0, 2),
        )
        self._about_rule = Note(muted=True, margin=(0, 10))
        self.layout = pn.Column(
            topology,
            self._sliders["skip_cost"],
            self._own,
            self._sliders["word_cost"],
            self._sliders["wildcard_cost"],
            self._legend,
            presets,
            pn.Row(self._rule, bind(self._grid, state, "rounding"), sizing_mode="stretch_width"),
            self._about_rule,
            sizing_mode="stretch_width",
            max_width=420,
        )
        self.follow("solution", "viewport", "word", "token")

    @property
    def _target(self) -> Target | None:
        if self.state.token is not None:
            return "token", self.state.token
        return None if self.state.word is None else ("word", self.state.word)

    def refresh(self) -> None:
        self._rule.options = {
            "torchaudio’s fault, reproduced" if rule == "torchaudio" else rule: rule for rule in als.TIE_RULES
        }
        self._about_rule.say(als.TIE_RULES[self.state.solution.settings.tie_rule])
        self._show_own()
        self._mark_flips()

    def _show_own(self) -> None:
        target, recording = self._target, self.state.recording
        self._showing_own = True
        if target is None:
            self._own.param.update(label=NO_SELECTION, disabled=True, cost=None, marks=[])
        else:
            kind, index = target
            name = recording.words[index] if kind == "word" else recording.label(recording.tokens[index])
            self._own.param.update(label=f"Skip cost, {kind} “{name}”", disabled=False)
            self._own.value = recording.cost_of(self.state.settings, target)
        self._showing_own = False

    def _on_own_cost(self, _: object) -> None:
        if not self._showing_own and self._target is not None:
            self.state.own_costs = self.state.settings.with_own_cost(self._target, self._own.value).own_costs

    def _use_costs(self, settings: SearchOptions) -> None:
        self.state.param.update({name: getattr(settings, name) for name in (*SLIDERS, "own_costs")})

    def _mark_flips(self) -> None:
        """One slider after another. A slider's own position does not move its flip points, so its marks stay."""
        solution, target = self.state.solution, self._target
        window = flips.window_to_mark(solution, self.state.frames)
        self._legend.say(flips.legend(solution, window))
        wanted: dict[str, tuple[SearchOptions, object]] = {
            name: (solution.settings.with_cost(name, 0), window) for name in SLIDERS
        }
        if target is not None:
            wanted = {"own": (solution.settings.with_own_cost(target, 0), target), **wanted}
        sliders = {"own": self._own, **self._sliders}
        stale = {
            name: key
            for name, inputs in wanted.items()
            if self._marked.get(name) != (key := (solution.recording, *inputs))
        }
        if target is None:
            self._marked.pop("own", None)
        if not stale:
            self._marker.cancel()
            return
        name = next(iter(stale))
        if name == "own":
            self._own.marks = []

        def show(marks: list[flips.Mark]) -> None:
            sliders[name].marks, self._marked[name] = marks, stale[name]
            self._mark_flips()

        self._marker.submit(
            partial(flips.of_target, solution, target)
            if target and name == "own"
            else partial(flips.of_slider, solution, name, window),
            show,
        )
