"""The options that say how to align, which `align` and `serve` share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from alignscope.speech import Settings


def option(panel: str, help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **more)


def _cost(nats: float | None) -> float | None:
    if nats is not None and not nats >= 0:
        raise typer.BadParameter("A cost is a number from 0 to inf.")
    return nats


def _options(
    tier: Annotated[
        list[str] | None, option("Text", "A tier to align, by name or number. It can be repeated.", metavar="NAME")
    ] = None,
    language: Annotated[
        str,
        option("Text", "The language spoken. Any but English needs a --model.", metavar="CODE"),
    ] = "en",
    romanize: Annotated[bool, option("Text", "Spell other scripts in the model's letters.", "--romanize")] = False,
    verbatim: Annotated[
        bool, option("Text", "Trust the text: time every word, and look for no other speech.", "--verbatim")
    ] = False,
    word_cost: Annotated[
        float | None,
        option("Text", "For each token of a word that is left out; inf forbids that.", metavar="NATS", callback=_cost),
    ] = None,
    wildcard_cost: Annotated[
        float | None,
        option("Text", "For each frame of speech not in the text; inf forbids that.", metavar="NATS", callback=_cost),
    ] = None,
    dictionary: Annotated[
        Path | None, option("Text", "Your own pronunciations of English words, in ARPAbet.", metavar="FILE")
    ] = None,
    model: Annotated[
        str | None,
        option(
            "Audio",
            "builtin, or a Hugging Face CTC model by name or folder. By default builtin, which knows English, "
            "and where that fits poorly, facebook/wav2vec2-base-960h if torch is installed.",
            metavar="NAME",
        ),
    ] = None,
    channel: Annotated[
        int | None, option("Audio", "The channel, counted from 0. By default their mean.", metavar="N")
    ] = None,
    track: Annotated[
        int | None, option("Audio", "The audio track, counted from 0. By default the file's own choice.", metavar="N")
    ] = None,
    device: Annotated[
        str | None, option("Audio", "cpu, cuda, cuda:1... By default a GPU if there is one.", metavar="NAME")
    ] = None,
    offsets: Annotated[Path | None, option("Audio", "Boundary offsets from evaluate --fit.", metavar="FILE")] = None,
    vocabulary: Annotated[
        Path | None,
        option(
            "Saved emissions",
            "vocab.json or tokens.txt. By default the one beside them.",
            "--vocabulary",
            "--vocab",
            metavar="FILE",
        ),
    ] = None,
    blank: Annotated[
        int | None, option("Audio", "The blank's column. By default found by its label.", metavar="N")
    ] = None,
    frame_seconds: Annotated[
        float | None, option("Saved emissions", "A frame's length. By default the file's, or 0.02.", metavar="S")
    ] = None,
) -> None:
    """Typer reads the options from this signature. Most are named as the fields of `Settings` are."""


def _settings(
    tier: list[str] | None, offsets: Path | None, word_cost: float | None, wildcard_cost: float | None, **alike: Any
) -> "Settings":
    from alignscope.annotation.offsets import Offsets
    from alignscope.speech import Costs, Settings
    from alignscope.speech.text.languages import check_language

    if not alike["model"]:  # another model may know languages whose numbers we cannot read
        check_language(alike["language"])
    if alike["dictionary"]:
        from alignscope.speech.text.lexicon.lexicon import lexicon_for

        lexicon_for(alike["dictionary"])  # a fault in it is told once, before any model runs
    costs = {"word": word_cost, "wildcard": wildcard_cost}
    return Settings(
        tier=None if not tier else tier[0] if len(tier) == 1 else tuple(tier),
        offsets=Offsets.read(offsets) if offsets else None,
        costs=Costs(**{name: cost for name, cost in costs.items() if cost is not None}),
        files=tuple(path for path in (alike["vocabulary"], alike["dictionary"], offsets) if path),
        **alike,
    )


def takes_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer these options in place of the command's first parameter, which then gets their `Settings`."""
    shared = inspect.signature(_options).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(_settings(**{name: given.pop(name) for name in shared}), **given)

    parameters = [*own, *shared.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
