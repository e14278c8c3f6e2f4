"""Where a page stands, as the query of its URL. Reload, Back and a link sent to someone all come through here."""

import math
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode

import alignscope as als
from alignscope_explorer.state.state import LAYERS, OPTIONS, VIEWS, ReviewPlace, State

PLACE = ("viewport", "layer", "word", "token", "cell", "time")
WATCHED = ["view", "chosen", "model", "dark", "review_place", "shared_example", "recording", *OPTIONS, *PLACE]


def query_of(state: State) -> str:
    """Only what differs from the way that the recording opens."""
    fields: dict[str, Any] = {"view": state.view, "recording": state.chosen, "model": state.model or None}
    recording = state.recording
    if state.wanted is not None:
        fields |= state.wanted
    elif recording is not None and recording.name == state.chosen:
        opening = vars(recording.options) | {"viewport": (0.0, recording.duration), "layer": LAYERS[2]}
        fields |= {name: value for name in (*OPTIONS, *PLACE) if (value := getattr(state, name)) != opening.get(name)}
    if place := state.review_place:
        fields |= {"reviewing": place.word, "edge": place.edge, "window": place.view}
    if state.view == "learn":
        fields["example"] = state.shared_example or None
    fields["theme"] = "dark" if state.dark else None
    return urlencode({name: written(value) for name, value in fields.items() if value is not None}, safe=":,/")


def restore(state: State, query: str) -> None:
    """Go to where `query` says. What it leaves out or gets wrong is as on a new page."""
    given, fields = dict(parse_qsl(query.removeprefix("?"))), {}
    for name in filter(READERS.__contains__, given):
        with suppress(ValueError):
            fields[name] = READERS[name](given[name])
    place = None
    if "window" in fields:
        place = ReviewPlace(fields.get("reviewing"), fields.get("edge", "start"), fields["window"])
    state.go(
        given.get("recording"),
        {name: value for name, value in fields.items() if name in (*OPTIONS, *PLACE)},
        view=fields.get("view", state.view),
        model=given.get("model", ""),
        dark=given.get("theme") == "dark",
        review_place=place,
        shared_example=given.get("example", ""),
    )


def written(value: Any) -> str:
    if isinstance(value, dict):
        rows = ((*key, item) if isinstance(key, tuple) else (key, *item) for key, item in value.items())
        return ",".join(":".join("" if part is None else written(part) for part in row) for row in rows)
    if isinstance(value, tuple):
        return ",".join(written(round(part, 4)) for part in value)
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def _cost(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(text)
    return float(text)


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def _seconds(text: str) -> tuple[float, float]:
    start, end = map(_finite, text.split(","))
    if start >= end:
        raise ValueError(text)
    return start, end


def _cell(text: str) -> tuple[int, int]:
    frame, state = map(int, text.split(","))
    return frame, state


def _own_costs(text: str) -> dict[tuple[str, int], float]:
    rows = (row.split(":") for row in text.split(","))
    return {(_one_of(("word", "token"), kind), int(index)): _cost(cost) for kind, index, cost in rows}


def _own_pins(text: str) -> dict[int, tuple[int | None, int | None]]:
    rows = (row.split(":") for row in text.split(","))
    return {int(token): (int(start) if start else None, int(end) if end else None) for token, start, end in rows}


def _one_of(choices: Any, text: str) -> str:
    if text not in choices:
        raise ValueError(text)
    return text


READERS: dict[str, Any] = {
    "view": lambda text: _one_of(VIEWS, text),
    "topology": lambda text: _one_of(("ctc", "chain"), text),
    "tie_rule": lambda text: _one_of(als.TIE_RULES, text),
    "layer": lambda text: _one_of(LAYERS, text),
    "edge": lambda text: _one_of(("start", "end"), text),
    **dict.fromkeys(("skip_cost", "word_cost", "wildcard_cost"), _cost),
    "rounding": lambda text: abs(_finite(text)),
    "own_costs": _own_costs,
    "own_pins": _own_pins,
    "viewport": _seconds,
    "window": _seconds,
    "word": int,
    "token": int,
    "cell": _cell,
    "time": _finite,
    "reviewing": lambda text: int(text) if text.isdecimal() else text,
}
