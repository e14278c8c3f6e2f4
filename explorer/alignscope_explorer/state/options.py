"""The explorer's controls, and the options of `align` that they stand for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from alignscope.speech.costs import DEFAULT_COSTS, Costs, trellis_options
from alignscope.speech.text.transcript import Transcript

Target = tuple[str, int]
"""("token", index) or ("word", index)"""
Held = tuple[int | None, int | None]
"""The frames at which a token starts and ends. None leaves that side free."""


@dataclass(frozen=True)
class SearchOptions:
    """The defaults are plain CTC, the problem that torchaudio solves. `State` describes each field."""

    topology: str = "ctc"
    skip_cost: float = math.inf
    word_cost: float = math.inf
    wildcard_cost: float = math.inf
    own_costs: Mapping[Target, float] = field(default_factory=dict)
    tie_rule: str = "default"
    rounding: float = 0.0
    own_pins: Mapping[int, Held] = field(default_factory=dict)

    @property
    def is_plain(self) -> bool:
        costs = (self.skip_cost, self.word_cost, self.wildcard_cost, *self.own_costs.values())
        pinned = any(held != (None, None) for held in self.own_pins.values())
        return self.topology == "ctc" and all(map(math.isinf, costs)) and not pinned

    def costs(self, others: Costs) -> Costs:
        """`others` has the costs that no slider sets."""
        return replace(others, word=self.word_cost, wildcard=self.wildcard_cost)

    def with_cost(self, name: str, cost: Any) -> "SearchOptions":
        return replace(self, **{name: cost})

    def with_own_cost(self, target: Target, cost: float) -> "SearchOptions":
        return replace(self, own_costs={**self.own_costs, target: cost})

    def cost_of(self, target: Target, transcript: Transcript, others: Costs) -> float:
        """What it costs now to drop this token, or this word as a whole."""
        if target in self.own_costs:
            return self.own_costs[target]
        if target[0] == "token":
            return self.skip_cost
        rows = trellis_options(transcript, self.costs(others))["group_skips"]
        return math.inf if rows is None else float(rows[target[1], 2])

    def options(self, transcript: Transcript, others: Costs = DEFAULT_COSTS) -> dict[str, Any]:
        options: dict[str, Any] = {"topology": self.topology, "tie_rule": self.tie_rule, "skip_cost": self.skip_cost}
        if not len(transcript):
            return options | {"wildcard_cost": self.wildcard_cost}
        options |= trellis_options(transcript, self.costs(others))
        for (kind, index), cost in self.own_costs.items():
            if kind == "token":
                options["skip_cost"] = np.broadcast_to(options["skip_cost"], len(transcript.tokens)).astype(float)
                options["skip_cost"][index] = cost
            else:
                options["group_skips"] = _with_group(options["group_skips"], word_group(transcript, index), cost)
        return options


PIPELINE = SearchOptions(word_cost=DEFAULT_COSTS.word, wildcard_cost=DEFAULT_COSTS.wildcard)
"""What `alignscope align` uses."""


def word_group(transcript: Transcript, word: int) -> tuple[int, int]:
    """The tokens that go when a word is dropped: its own and the delimiter after it."""
    starts = transcript.word_tokens[word : word + 2, 0].tolist()
    return starts[0], starts[1] if len(starts) > 1 else len(transcript.tokens)


def _with_group(rows: Any, group: tuple[int, int], cost: float) -> np.ndarray:
    """Longer skips that hold the group go too, or they would drop it at another price."""
    rows = np.empty((0, 3)) if rows is None else rows
    others = rows[(rows[:, 0] > group[0]) | (rows[:, 1] < group[1])]
    return np.vstack([others, [*group, cost]])
