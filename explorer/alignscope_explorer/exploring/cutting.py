"""A few frames of a recording as a problem of their own: an example for Learn, and Python for a bug report."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import alignscope as als

from ..recording import SmallExample
from ..solution import Solution
from .pooling import Window

MAX_FRAMES, MAX_TOKENS = 40, 20


@dataclass(frozen=True)
class CutOut:
    frames: Window
    example: SmallExample
    python: str
    simplified: bool
    """Whether `example` lacks options that `python` has. Learn knows only one skip cost for all tokens."""


def cut_out(solution: Solution, window: Window, centre: int) -> CutOut:
    """The window, narrowed around the frame `centre` until it is small enough to edit."""
    first, stop = max(window[0], centre - MAX_FRAMES), min(window[1], centre + MAX_FRAMES)
    while stop - first > 1 and (
        stop - first > MAX_FRAMES or solution.progress[stop - 1] - solution.progress[first] >= MAX_TOKENS
    ):
        first, stop = (first + 1, stop) if centre - first >= stop - centre else (first, stop - 1)
    cut = solution.trellis.cut((first, stop))[0]
    recording, settings = solution.recording, solution.settings
    options = _differing_from_defaults(dict(cut.options))

    blank, spelled = recording.emissions.blank, cut.tokens != als.WILDCARD
    heard = cut.log_probs.argmax(axis=1).tolist() if "wildcard_cost" in options else []  # what a wildcard reads
    columns = list(dict.fromkeys([blank, *cut.tokens[spelled].tolist(), *heard]))
    tokens = [columns.index(token) if token != als.WILDCARD else token for token in cut.tokens.tolist()]
    scores, labels = cut.log_probs[:, columns], tuple(map(recording.label, columns))

    plain_tokens = tuple(token for token in tokens if token != als.WILDCARD)
    used = max(plain_tokens, default=0) + 1
    example = SmallExample(
        scores[:, :used], plain_tokens, labels[:used], 0, settings.topology, settings.skip_cost, settings.tie_rule
    )
    simplified = (
        bool(options.keys() - {"topology", "skip_cost", "tie_rule"}) or np.ndim(options.get("skip_cost", 0)) > 0
    )
    return CutOut((first, stop), example, _python(scores, tokens, labels, options, cut.best.score), simplified)


def _differing_from_defaults(options: dict[str, Any]) -> dict[str, Any]:
    kept = {
        name: options[name]
        for name, default in (("topology", "ctc"), ("tie_rule", "default"))
        if options[name] != default
    }
    costs = np.unique(options["skip_cost"])
    if np.isfinite(costs).any():
        kept["skip_cost"] = costs[0] if len(costs) == 1 else options["skip_cost"]
    if math.isfinite(options["wildcard_cost"]):
        kept |= {name: options[name] for name in ("wildcard_cost", "wildcard_opening")}
    return kept | {
        name: options[name] for name in ("group_skips", "pins") if options[name] is not None and len(options[name])
    }


def _python(
    scores: np.ndarray, tokens: list[int], labels: tuple[str, ...], options: dict[str, Any], score: float
) -> str:
    rows = "".join(f"    [{', '.join(map(str, row))}],\n" for row in scores)  # NumPy's str reads back exactly
    keywords = "".join(f", {name}={_literal(name, value)}" for name, value in options.items())
    lines = [
        "import numpy as np",
        "from numpy import inf" if "inf" in rows + keywords else None,
        "import alignscope as als",
        "",
        f"# columns: {list(labels)!r}",
        f"log_probs = np.array([\n{rows}], dtype=np.{scores.dtype})",
        f"tokens = {tokens}",
        f"ours = als.align(log_probs, tokens{keywords})",
        f"print(ours.score, ours.positions)  # the score was {score:.6g}",
        "print(als.compare(ours, als.torchaudio_align(log_probs, tokens)))"
        if options.keys() <= {"tie_rule"} and tokens
        else None,
    ]
    return "\n".join(line for line in lines if line is not None) + "\n"


def _literal(name: str, value: Any) -> str:
    if name == "pins":
        return "[" + ", ".join(f"als.Pin({pin.token}, {pin.start}, {pin.end})" for pin in value) + "]"
    return repr(np.asarray(value).tolist())
