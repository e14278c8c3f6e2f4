"""The explorer in a notebook cell."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from alignscope.errors import InputError
from alignscope.speech import AlignedRecording, Catalogue, Emissions, Settings, align_recording, load_emissions
from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.state import loading
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.state import OPTIONS, State
from alignscope_explorer.state.workspace import Workspace


def explore(
    source: Any = None,
    transcript: Any = None,
    *,
    vocabulary: Sequence[str] | None = None,
    blank: int = 0,
    frame_seconds: float = 0.02,
    model: str | None = None,
    **settings: Any,
) -> Explorer:
    """The explorer, to be shown as a cell's value. `.alignment` reads the current alignment, `.state` everything.

    source: an audio file, saved emissions, `Emissions`, the result of `align_recording`, or scores (frames, columns).
        By default, the example.
    transcript: a file or the text itself; with scores, the tokens, which `vocabulary` names.
    settings: where the controls start: topology, skip_cost, word_cost, wildcard_cost, tie_rule, rounding.
    """
    if unknown := settings.keys() - set(OPTIONS):
        raise InputError(f"The explorer has no setting {min(unknown)!r}. It has {', '.join(OPTIONS)}.")
    workspace = Workspace(settings=Settings(model=model))
    if source is None:
        recording = loading.speech_example()
    elif isinstance(source, Emissions) and transcript is None:
        recording = loading.from_emissions(source, "Emissions")
    elif isinstance(source, Emissions | AlignedRecording | str | os.PathLike):
        recording = _aligned(workspace, source, transcript, vocabulary)
    else:
        recording = loading.from_arrays(source, transcript, vocabulary, blank, frame_seconds)
    recording = replace(recording, options=replace(recording.options, **settings))
    return Explorer(State(recording=recording, workspace=workspace))


def _aligned(workspace: Workspace, source: Any, transcript: Any, vocabulary: Sequence[str] | None) -> OpenRecording:
    """What has sound is put in the workspace, so that it can be reviewed too."""
    if isinstance(source, str | os.PathLike):
        title, recording = Path(source).name, Catalogue.single(source)
        transcript = recording.transcript if transcript is None else transcript
        if not recording.has_sound:
            source = load_emissions(source, vocabulary)
            if transcript is None:
                return loading.from_emissions(source, title)
        elif transcript is None:
            raise InputError(f"{title} needs a transcript: give a text file, or type the words.")
    else:
        title = "Emissions"
    result = (
        source
        if isinstance(source, AlignedRecording)
        else align_recording(source, transcript, model=workspace.settings.model)
    )
    if (audio := result.annotation.audio) is None:
        return OpenRecording.from_result(result, title)
    name = workspace.adopt(Catalogue.single(audio, text=result.annotation.text), result.annotation)
    return replace(OpenRecording.from_result(result, Path(audio).name), name=name)
