"""From what the user has, such as files, arrays or an example's name, to an `OpenRecording`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import alignscope as als
from alignscope import speech
from alignscope.errors import InputError
from alignscope.speech import Emissions, Transcript, examples
from alignscope.speech.acoustic.vocabulary import DELIMITERS
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.runner import Progress


def speech_example() -> OpenRecording:
    emissions = examples.speech()
    note = f"The voice does not say “{examples.UNSPOKEN_WORD}”. Drag a skip cost down, and watch the path."
    return OpenRecording(
        examples.SPEECH_TITLE, emissions, Transcript.from_emissions(emissions), note=note, audio=examples.AUDIO
    )


def tie_example() -> OpenRecording:
    emissions, note = examples.tie(), "Click the marked cell to see where torchaudio takes the worst of three ways in."
    return OpenRecording(examples.TIE_TITLE, emissions, Transcript.from_emissions(emissions), note=note)


EXAMPLES: dict[str, Callable[[], OpenRecording]] = {
    examples.SPEECH_TITLE: speech_example,
    examples.TIE_TITLE: tie_example,
}


def from_file(
    source: Path,
    transcript: Path | str | None = None,
    *,
    vocabulary: Path | Sequence[str] | None = None,
    model: str | None = None,
    progress: Progress | None = None,
) -> OpenRecording:
    """Audio or saved emissions. `transcript` is as for `align_recording`; saved emissions may bring their own."""
    if source.suffix.lower() in speech.EMISSION_SUFFIXES:
        return from_emissions(speech.load_emissions(source, vocabulary), transcript, source.name)
    if transcript is None:
        raise InputError(f"{source.name} needs a transcript: give a text file, or type the words.")
    result = speech.align_recording(source, transcript, model=model, progress=progress)
    return OpenRecording.from_result(result, source.name, audio=source)


def from_emissions(emissions: Emissions, transcript: Path | str | None, name: str) -> OpenRecording:
    """With text, it goes through the pipeline. Saved tokens are a problem already set, and open as plain CTC."""
    note = " ".join(emissions.notes)
    if transcript is None:
        return OpenRecording(name, emissions, Transcript.from_emissions(emissions), note=note)
    return replace(OpenRecording.from_result(speech.align_recording(emissions, transcript), name), note=note)


def from_arrays(
    log_probs: Any, tokens: Any, vocabulary: Sequence[str] | None = None, blank: int = 0, frame_seconds: float = 0.02
) -> OpenRecording:
    """The arguments of `align`, with the scores taken as they are."""
    checked = als.Trellis(log_probs, tokens, blank=blank)
    scores = checked.log_probs
    labels = tuple(map(str, range(scores.shape[1]) if vocabulary is None else vocabulary))
    if len(labels) != scores.shape[1]:
        raise InputError(f"The scores have {scores.shape[1]} columns, but the vocabulary has {len(labels)} labels.")
    delimiter = next((labels.index(label) for label in DELIMITERS if label in labels), None)
    emissions = Emissions(scores, labels, blank, delimiter, frame_seconds, tokens=np.asarray(checked.tokens))
    return from_emissions(emissions, None, "Arrays")


def typed(text: str) -> str:
    """Text from a page, for `align_recording`, which takes a single line that ends in ".txt" for a file's name."""
    return text + "\n"
