"""`align --set`: Explore's controls, applied to one recording's finished search."""

from typing import TYPE_CHECKING, Annotated, Any

from alignscope.errors import InputError
from alignscope_explorer.cli.settings import option

if TYPE_CHECKING:
    from alignscope.speech import AlignedRecording, Settings

Controls = Annotated[
    list[str] | None,
    option(
        "Text",
        "Move one of Explore's controls, such as skip_cost=5, as its Take away panel writes it. It can be repeated.",
        "--set",
        metavar="NAME=VALUE",
    ),
]


def checked(controls: list[str] | None) -> dict[str, Any]:
    if not controls:
        return {}
    from alignscope_explorer.state.address import READERS
    from alignscope_explorer.state.state import OPTIONS

    values = {}
    for control in controls:
        name, _, text = control.partition("=")
        if name not in OPTIONS:
            raise InputError(f"--set knows no control “{name}”. There are {', '.join(OPTIONS)}.")
        try:
            values[name] = READERS[name](text)
        except ValueError:
            raise InputError(f"--set: “{text}” is no value for {name}.") from None
    return values


def applied(result: "AlignedRecording", values: dict[str, Any], settings: "Settings") -> "AlignedRecording":
    if not values:
        return result
    from alignscope_explorer.state.outcome import under

    return under(result, values, settings)
