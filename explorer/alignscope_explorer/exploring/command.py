"""The command that gives the words as they stand under the controls. It is tried out before it is offered."""

import math
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import alignscope as als
from alignscope import speech
from alignscope.annotation import Annotation, Format, join_words
from alignscope.errors import AlignscopeError, InputError
from alignscope.progress import Progress
from alignscope.speech import AlignedRecording, Catalogue, Settings
from alignscope.speech.costs import DEFAULT_COSTS
from alignscope_explorer.state import address
from alignscope_explorer.state.options import Held
from alignscope_explorer.state.outcome import result_of, settings_of, under
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.workspace import TIE_EXAMPLE, Workspace

LONGEST_ARGUMENT = 100_000
"""Bytes. Linux refuses one of 128 KiB."""


@dataclass(frozen=True)
class Command:
    source: Path
    transcript: Path | None
    text: str | None
    settings: Settings
    controls: Mapping[str, Any] = field(default_factory=dict)
    shortfall: str = ""
    """How its words differ from those that were wanted, if they do."""

    def run(self, progress: Progress | None = None) -> AlignedRecording:
        """Without the controls."""
        return speech.align(Catalogue.single(self.source, self.transcript, self.text), self.settings, progress)

    def line(self, format: Format, workspace: Workspace) -> str:
        """For a POSIX shell."""
        settings, place = self.settings, partial(shown_path, workspace)
        model = settings.model and (
            place(Path(settings.model)) if Path(settings.model).is_absolute() else settings.model
        )
        options = [
            ("text", self.text),
            ("model", model),
            *(("tier", tier) for tier in settings.tiers),
            ("language", None if settings.language == "en" else settings.language),
            *((name, getattr(settings, name)) for name in ("channel", "track", "blank", "frame_seconds")),
            *((name, path and place(path)) for name, path in _files(settings).items()),
            *(
                (f"{name}_cost", None if cost == getattr(DEFAULT_COSTS, name) else cost)
                for name, cost in (("word", settings.costs.word), ("wildcard", settings.costs.wildcard))
            ),
            *(("set", f"{name}={address.written(value)}") for name, value in self.controls.items()),
            ("output", f"./{self.source.stem}.aligned{format.suffix}"),
        ]
        words = ["alignscope", "align", *(place(path) for path in (self.source, self.transcript) if path)]
        words += [f"--{name}" for name in ("romanize", "verbatim") if getattr(settings, name)]
        for name, value in options:
            if value is not None:
                words += [f"--{name.replace('_', '-')}", address.written(value)]
        return shlex.join(words)


def shown_path(workspace: Workspace, path: Path) -> str:
    """Only the user of this machine is told where its files lie. With no login, nobody else opens the folder served."""
    served = workspace.folder if workspace.folder and path.is_relative_to(workspace.folder) else None
    if workspace.is_own_machine or (served and workspace.author is None):
        return str(path.absolute())
    return f"./{path.relative_to(served) if served else path.name}"


def command_for(solution: Solution, workspace: Workspace, progress: Progress) -> Command:
    """The plainest one that gives the same words, or else the nearest. Raises InputError if there is none."""
    recording, wanted = solution.recording, result_of(solution, workspace.settings)
    nearest: Command | None = None
    refusal = "The text is in no file, and too long for a command."
    for opening, known in _openings(recording, wanted.annotation, workspace):
        try:
            base = known or opening.run(progress)
            if opening.text is None and base.transcript.words != recording.words:
                continue
            for command, result in _ways(opening, base, solution, wanted, progress):
                if _words(result.annotation) == _words(wanted.annotation):
                    return command
            found = als.compare(wanted, result, tolerance=0)
            nearest = nearest or replace(command, shortfall=str(found) if found else "Its speakers or phones differ.")
        except AlignscopeError as error:
            refusal = f"The command would be refused: {error}"
    if nearest is None:
        raise InputError(refusal)
    return nearest


def _openings(
    recording: OpenRecording, wanted: Annotation, workspace: Workspace
) -> Iterator[tuple[Command, AlignedRecording | None]]:
    """Commands that may open the recording as Explore did: from its files, or with the text of its review."""
    if recording.name is None or recording.name == TIE_EXAMPLE:
        raise InputError("These scores are in no file, so there is no command. Cut out gives Python.")
    row, machine = workspace.row(recording.name), workspace.settings
    files, settings = row.recording, settings_of(recording, machine)
    source = files.audio if recording.model else files.emissions or files.audio
    if source == files.audio and files.has_sound:
        # Named, or other costs might lead to another model.
        settings = replace(settings, model=recording.emissions.model, vocabulary=None, frame_seconds=None)
    else:
        settings = replace(settings, model=None, channel=None, track=None)
    settings = replace(
        settings,
        verbatim=settings.verbatim or recording.result is None,  # saved tokens open as plain CTC
        costs=replace(DEFAULT_COSTS, word=settings.costs.word, wildcard=settings.costs.wildcard),
        offsets=settings.offsets if settings.offsets == machine.offsets and _files(settings)["offsets"] else None,
    )
    if not (row.imported or files.problem or files.text):
        untouched = not recording.revision and not files.emissions and settings.offsets == machine.offsets
        transcript = files.transcript if recording.result else None
        yield Command(source, transcript, None, settings), recording.result if untouched else None
    if len((text := _typed(wanted)).encode()) <= LONGEST_ARGUMENT:
        yield Command(source, None, text, replace(settings, tier=None)), None


def _ways(
    opening: Command, base: AlignedRecording, solution: Solution, wanted: AlignedRecording, progress: Progress
) -> Iterator[tuple[Command, AlignedRecording]]:
    """`--word-cost` also holds for a corpus, but it surveys the recording afresh, which the sliders do not."""
    opened, held = OpenRecording.from_result(base, ""), _by_token(solution.trellis.options["pins"])
    asked = opened.carried_over(replace(solution.settings, own_pins=held), solution.recording)
    had, has = _by_token(opened.pins), asked.own_pins
    pins = {token: has.get(token, (None, None)) for token in sorted({*had, *has}) if had.get(token) != has.get(token)}
    asked = replace(asked, own_pins=pins)
    controls = {name: value for name, value in vars(asked).items() if value != getattr(opened.options, name)}
    if controls and controls.keys() <= {"word_cost", "wildcard_cost"}:
        verbatim = math.isinf(asked.word_cost) and math.isinf(asked.wildcard_cost)
        costs = DEFAULT_COSTS if verbatim else asked.costs(DEFAULT_COSTS)
        plain = replace(opening, settings=replace(opening.settings, verbatim=verbatim, costs=costs))
        with suppress(als.MismatchError):
            yield plain, plain.run(progress)
    exact = replace(opening, controls=controls)
    yield exact, wanted if base is solution.recording.result else under(base, controls, opening.settings)


def _by_token(pins: "Iterable[als.Pin]") -> dict[int, Held]:
    return {token: (start, end) for token, start, end in pins}


def _files(settings: Settings) -> dict[str, Path | None]:
    named = {"vocabulary": settings.vocabulary, "dictionary": settings.dictionary}
    offsets = settings.files[-1] if settings.offsets and settings.files else None
    return named | {"offsets": None if offsets in named.values() else offsets}


def _typed(annotation: Annotation) -> str:
    turns = groupby(annotation.words, lambda word: (word.speaker, word.utterance if word.speaker else None))
    return "\n".join(f"{speaker}: " * bool(speaker) + join_words(words) for (speaker, _), words in turns)


def _words(annotation: Annotation) -> list[tuple[object, ...]]:
    return [(word.text, word.span, word.speaker, word.phones) for word in annotation.words]
