"""The explorer in a notebook cell."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import panel as pn

from alignscope.errors import InputError
from alignscope.speech import AlignedRecording, Emissions
from alignscope.speech.catalogue import transcript_beside
from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.state import loading
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.state import SETTINGS, State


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
    if unknown := settings.keys() - set(SETTINGS):
        raise InputError(f"The explorer has no setting {min(unknown)!r}. It has {', '.join(SETTINGS)}.")
    if source is None:
        recording = loading.speech_example()
    elif isinstance(source, AlignedRecording):
        audio = source.annotation.audio
        recording = OpenRecording.from_result(
            source, Path(audio).name if audio else "Recording", audio=Path(audio) if audio else None
        )
    elif isinstance(source, Emissions):
        recording = loading.from_emissions(source, transcript, "Emissions")
    elif isinstance(source, str | os.PathLike):
        text = transcript_beside(Path(source)) if transcript is None else transcript
        recording = loading.from_file(Path(source), text, vocabulary=vocabulary, model=model)
    else:
        recording = loading.from_arrays(source, transcript, vocabulary, blank, frame_seconds)
    if not pn.config.inline:
        pn.extension(inline=True)  # scripts and fonts then come from the kernel, not from the network
    recording = replace(recording, settings=replace(recording.settings, **settings))
    return Explorer(State(recording=recording, model=model, dark=pn.config.theme == "dark"))
