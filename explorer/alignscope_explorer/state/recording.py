"""What the explorer aligns: a model's scores, and a transcript spelled in its vocabulary."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.text.transcript import Transcript
from alignscope_explorer.state.options import SearchOptions, Target

if TYPE_CHECKING:
    from alignscope import Pin
    from alignscope.speech import AlignedRecording


@dataclass(frozen=True, eq=False)
class OpenRecording:
    title: str
    emissions: Emissions
    transcript: Transcript
    options: SearchOptions = field(default_factory=SearchOptions)
    """Where the controls stand when it is opened."""
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """The options of `align` that no control changes, such as pins."""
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
    def pins(self) -> "Sequence[Pin]":
        return self.fixed.get("pins", ())

    @property
    def is_constrained(self) -> bool:
        return bool(len(self.pins)) or (self.fixed.get("windows") is not None and bool(len(self.fixed["windows"])))

    def align_options(self, options: SearchOptions) -> dict[str, Any]:
        """The keywords of `align` for the controls in these positions."""
        return {"blank": self.emissions.blank, **self.fixed, **options.options(self.transcript, self._other_costs)}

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
