"""What the explorer aligns: a model's scores, and a transcript spelled in its vocabulary."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.text.transcript import Transcript
from alignscope_explorer.state.options import SearchOptions, Target

if TYPE_CHECKING:
    from alignscope.speech import AlignedRecording


@dataclass(frozen=True, eq=False)
class OpenRecording:
    title: str
    emissions: Emissions
    transcript: Transcript
    options: SearchOptions = field(default_factory=SearchOptions)
    """Where the controls stand when it is opened."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The options of `align` that it came with, such as pins and windows."""
    note: str = ""
    """What the user should know of it, such as that the voice is synthetic."""
    result: "AlignedRecording | None" = None
    name: str | None = None
    """In the workspace. Arrays have none."""
    model: str = ""
    """The one that the page asked for, if any."""
    revision: int = 0
    """That of its review when it was opened."""
    can_undo_text: bool = False

    @classmethod
    def from_result(cls, result: "AlignedRecording", title: str) -> "OpenRecording":
        """What the pipeline aligned, under the costs that it used."""
        costs = result.costs
        options = SearchOptions(result.options["topology"], word_cost=costs.word, wildcard_cost=costs.wildcard)
        controlled = options.options(result.transcript)
        fixed = {name: value for name, value in result.options.items() if name not in controlled}
        note = " ".join(result.emissions.notes)
        return cls(title, result.emissions, result.transcript, options, fixed, note, result)

    @property
    def pins(self) -> "Sequence[als.Pin]":
        return self.fixed.get("pins", ())

    @property
    def is_constrained(self) -> bool:
        return bool(len(self.pins)) or (self.fixed.get("windows") is not None and bool(len(self.fixed["windows"])))

    def align_options(self, options: SearchOptions) -> dict[str, Any]:
        """The keywords of `align` for the controls in these positions."""
        fixed = {"blank": self.emissions.blank, **self.fixed, "pins": self.pins_under(options)}
        return fixed | options.options(self.transcript, self._other_costs)

    def pins_under(self, options: SearchOptions) -> "Sequence[als.Pin]":
        """Its own pins, but for the tokens on which the user has set or lifted one."""
        if not (own := options.own_pins):
            return self.pins
        pins = [als.Pin(token, *held) for token, held in own.items() if held != (None, None)]
        return sorted([*(pin for pin in self.pins if pin[0] not in own), *pins], key=lambda pin: pin[0])

    def applicable(self, options: SearchOptions) -> SearchOptions:
        """Without the costs and pins that lie past its ends, as those of a link do if the text has changed since."""
        counts, frames = {"word": len(self.words), "token": len(self.tokens)}, len(self.log_probs)
        costs = {target: cost for target, cost in options.own_costs.items() if 0 <= target[1] < counts[target[0]]}
        pins = {
            token: (start, end)
            for token, (start, end) in options.own_pins.items()
            if 0 <= token < counts["token"] and 0 <= (start or 0) < frames and (end is None or 0 < end <= frames)
        }
        return replace(options, own_costs=costs, own_pins=pins)

    def carried_over(self, options: SearchOptions, earlier: "OpenRecording") -> SearchOptions:
        """The controls of `earlier`, without what names a word, a token or a frame that is now another."""
        same = {"word": self.words == earlier.words, "token": np.array_equal(self.tokens, earlier.tokens)}
        costs = {target: cost for target, cost in options.own_costs.items() if same[target[0]]}
        same_cells = same["token"] and len(self.log_probs) == len(earlier.log_probs)
        return replace(options, own_costs=costs, own_pins=options.own_pins if same_cells else {})

    def continues(self, other: "OpenRecording | None") -> bool:
        """Whether it is the same sound again, with other words, pins or scores."""
        if other is None:
            return False
        return self.name == other.name if self.name and other.name else self.log_probs is other.log_probs

    def cost_of(self, options: SearchOptions, target: Target) -> float:
        return options.cost_of(target, self.transcript, self._other_costs)

    @property
    def _other_costs(self) -> Costs:
        return self.result.costs if self.result else DEFAULT_COSTS

    @property
    def log_probs(self) -> np.ndarray:
        return self.emissions.log_probs

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.emissions.vocabulary

    @property
    def frame_seconds(self) -> float:
        return self.emissions.frame_seconds

    @property
    def tokens(self) -> np.ndarray:
        return self.transcript.tokens

    @property
    def words(self) -> tuple[str, ...]:
        return self.transcript.words

    @property
    def word_tokens(self) -> np.ndarray:
        return self.transcript.word_tokens

    @property
    def duration(self) -> float:
        """The seconds that the frames cover."""
        return len(self.log_probs) * self.frame_seconds

    def frame_at(self, seconds: float) -> int:
        return min(max(int(seconds / self.frame_seconds + 1e-6), 0), len(self.log_probs) - 1)

    def word_of(self, token: int) -> int | None:
        """The word that a token belongs to; None for a delimiter."""
        word = int(np.searchsorted(self.word_tokens[:, 1], token, side="right"))
        return word if word < len(self.words) and self.word_tokens[word, 0] <= token else None

    def label(self, column: int) -> str:
        """A column's name on an axis."""
        if column < 0:
            return "*"
        return "∅" if column == self.emissions.blank else self.vocabulary[column].replace(" ", "␣")


@dataclass(frozen=True, eq=False)
class SmallExample:
    """A few frames and tokens, small enough to edit by hand in Learn."""

    log_probs: np.ndarray
    tokens: tuple[int, ...]
    vocabulary: tuple[str, ...]
    blank: int = 0
    topology: str = "ctc"
    skip_cost: float = math.inf
    tie_rule: str = "default"
