"""What the explorer aligns: a model's scores, and a transcript spelled in its vocabulary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope_explorer.state.options import PIPELINE, SearchOptions

if TYPE_CHECKING:
    from alignscope import Pin
    from alignscope.speech import AlignedRecording


@dataclass(frozen=True, eq=False)
class OpenRecording:
    name: str
    emissions: Emissions
    transcript: Transcript
    settings: SearchOptions = field(default_factory=SearchOptions)
    """Where the controls stand when it is opened."""
    pins: "Sequence[Pin]" = ()
    note: str = ""
    """What the user should know of it, such as that the voice is synthetic."""
    audio: Path | None = None
    result: "AlignedRecording | None" = None

    @classmethod
    def from_result(
        cls, result: "AlignedRecording", name: str, *, audio: Path | None = None, pins: "Sequence[Pin] | None" = None
    ) -> "OpenRecording":
        """What `align_recording` aligned, under the pipeline's default costs."""
        settings = replace(PIPELINE, topology=result.options["topology"])
        pins = result.options["pins"] if pins is None else pins
        return cls(name, result.emissions, result.transcript, settings, pins, audio=audio, result=result)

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
