"""How a recording is aligned. The command line, a corpus run, Explore and Review all take these."""

import math
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import msgspec

from alignscope.annotation.model import Annotation
from alignscope.annotation.offsets import Offsets
from alignscope.errors import InputError
from alignscope.speech.costs import DEFAULT_COSTS, Costs

_OF_THIS_RUN = ("device", "vocabulary", "dictionary", "files")  # of the machine: they would not hold on another


@dataclass(frozen=True)
class Settings:
    """docs/speech.md explains each field."""

    model: str | None = None
    channel: int | None = None
    device: str | None = None
    language: str = "en"
    romanize: bool = False
    verbatim: bool = False  # trust the text: no word is unspoken and no speech untranscribed
    tier: str | tuple[str, ...] | None = None  # which of the transcript's tiers are aligned
    vocabulary: Path | None = None
    blank: int | None = None
    frame_seconds: float | None = None
    offsets: Offsets | None = None
    track: int | None = None
    dictionary: Path | None = None
    costs: Costs = DEFAULT_COSTS
    files: tuple[Path, ...] = field(default=(), compare=False)  # those that the options were read from

    def __post_init__(self) -> None:
        """A path may be given as a string, a model's folder as a path, and tiers as a list."""
        for name, kind in ("model", str), ("vocabulary", Path), ("dictionary", Path):
            object.__setattr__(self, name, kind(value) if (value := getattr(self, name)) else None)
        if self.tier is not None and not isinstance(self.tier, str):
            object.__setattr__(self, "tier", tuple(self.tier))

    @property
    def tiers(self) -> tuple[str, ...]:
        return (self.tier,) if isinstance(self.tier, str) else self.tier or ()

    @property
    def named_model(self) -> str | None:
        """Offsets hold only for the model that they were fitted to, so they name it too."""
        return self.model or (self.offsets.model if self.offsets else None)

    @property
    def search_costs(self) -> Costs:
        return replace(self.costs, word=math.inf, wildcard=math.inf) if self.verbatim else self.costs

    def stored(self) -> dict[str, Any]:
        """The fields that are not at their defaults, in JSON's types, as results and reviews keep them."""
        chosen = {
            each.name: value
            for each in fields(self)
            if (value := getattr(self, each.name)) != each.default and each.name not in _OF_THIS_RUN
        }
        if "costs" in chosen:  # JSON has no infinity
            chosen["costs"] = {name: cost if cost < math.inf else "inf" for name, cost in vars(self.costs).items()}
        stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(chosen, enc_hook=lambda x: x.item()))
        return stored

    def of(self, result: Annotation) -> "Settings":
        """The settings that `result` was made with, to be used on this machine. One that names no model has none."""
        if result.model is None and not result.settings:
            return self
        try:
            made = msgspec.convert(dict(result.settings), Settings, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"The stored settings cannot be read: {error}.") from error
        return replace(made, model=made.model or result.model, **{name: getattr(self, name) for name in _OF_THIS_RUN})


DEFAULT_SETTINGS = Settings()
