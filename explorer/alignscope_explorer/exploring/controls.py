"""The topology, the costs with their flip points, the tie rule and rounding."""

import math
from functools import partial

import panel as pn
import panel_material_ui as pmui
import param

import alignscope as als
from alignscope_explorer.exploring import flips
from alignscope_explorer.state.options import PIPELINE, SearchOptions, Target
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import CostSlider, Table, bind, small_button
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
WRAPPED = "td:first-child { white-space: normal; overflow-wrap: anywhere; } th, td { padding: 2px 0; }"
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
        self._others: list[Target] = []
        self._own_costs = pn.Column(sizing_mode="stretch_width", visible=False)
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
            self._sliders["word_cost"],
            self._sliders["skip_cost"],
            self._sliders["wildcard_cost"],
            self._own,
            self._legend,
            self._own_costs,
            presets,
            pn.Row(self._rule, bind(self._grid, state, "rounding"), sizing_mode="stretch_width"),
            self._about_rule,
            sizing_mode="stretch_width",
            max_width=420,
        )
        state.param.watch(self._on_recording, "recording")
        self.follow("solution", "viewport", "word", "token")

    @property
    def _target(self) -> Target | None:
        if self.state.token is not None:
            return "token", self.state.token
        return None if self.state.word is None else ("word", self.state.word)

    def _on_recording(self, _: object) -> None:
        """Another recording's flip points must not stay until this one's are found."""
        for slider in self._sliders.values():
            slider.marks = []

    def refresh(self) -> None:
        self._rule.options = {
            "torchaudio’s fault, reproduced" if rule == "torchaudio" else rule: rule for rule in als.TIE_RULES
        }
        self._about_rule.say(als.TIE_RULES[self.state.solution.settings.tie_rule])
        self._show_own()
        self._list_own()
        self._mark_flips()

    def _show_own(self) -> None:
        target, recording = self._target, self.state.recording
        self._showing_own = True
        if target is None:
            self._own.param.update(label=NO_SELECTION, disabled=True, cost=None, marks=[])
        else:
            self._own.param.update(label=f"Skip cost, {self._name(target)}", disabled=False)
            self._own.value = recording.cost_of(self.state.settings, target)
        self._showing_own = False

    def _name(self, target: Target) -> str:
        (kind, index), recording = target, self.state.recording
        return f"{kind} “{recording.words[index] if kind == 'word' else recording.label(recording.tokens[index])}”"

    def _list_own(self) -> None:
        """Whatever shapes the path and shows on no slider. The selection's cost is on its own, and may be moving."""
        costs, pins = self.state.solution.settings.own_costs, self.state.solution.settings.own_pins
        self._others = [target for target in costs if target != self._target]
        rows = [
            [self._name(each), "off" if math.isinf(costs[each]) else text.number(costs[each])] for each in self._others
        ]
        if (rows or pins) and not self._own_costs.objects:
            self._table = Table(header=["own skip cost", ""], numeric=[1], selectable=True, stylesheets=[WRAPPED])
            self._table.param.watch(self._on_listed, "selected")
            self._forget = small_button("Forget own costs", partial(setattr, self.state, "own_costs", {}))
            self._restore = small_button("Reset pins", partial(setattr, self.state, "own_pins", {}))
            self._own_costs.objects = [self._table, pn.Row(self._forget, self._restore, margin=(0, 2))]
        if self._own_costs.objects:
            self._table.rows, self._forget.visible, self._restore.visible = rows, bool(rows), bool(pins)
        self._own_costs.visible = bool(rows or pins)

    def _on_listed(self, event: param.parameterized.Event) -> None:
        if event.new is None or event.new >= len(self._others):
            return
        (kind, index), state = self._others[event.new], self.state
        self._table.selected = None
        if kind == "word":
            state.select_word(index)
        else:
            frame = min(int(state.solution.progress.searchsorted(index + 1)), len(state.recording.log_probs) - 1)
            state.select_cell(frame, int(state.solution.token_states[index]))
        if not state.viewport[0] <= state.time < state.viewport[1]:
            state.look_at(state.time, state.viewport[1] - state.viewport[0])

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
