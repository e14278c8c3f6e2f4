"""From a recording and its text to timed words. Names load on first use, so importing this package is free."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alignscope.speech import examples
    from alignscope.speech.audio import Audio
    from alignscope.speech.costs import Costs, trellis_options
    from alignscope.speech.emission_files import load_emissions, save_emissions
    from alignscope.speech.emissions import Emissions
    from alignscope.speech.model import cached_emissions, compute_emissions, forget
    from alignscope.speech.pipeline import AlignedRecording, align_recording
    from alignscope.speech.text import read_transcript, split_words
    from alignscope.speech.transcript import Transcript
    from alignscope.speech.vocabulary import Vocabulary, read_vocabulary

DEFAULT_MODEL = "facebook/wav2vec2-base-960h"
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aif", ".aiff", ".sph", ".wma"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
)
EMISSION_SUFFIXES = (".npz", ".npy", ".pt")

_MODULES = {
    "audio": ["Audio"],
    "costs": ["Costs", "trellis_options"],
    "emission_files": ["load_emissions", "save_emissions"],
    "emissions": ["Emissions"],
    "model": ["cached_emissions", "compute_emissions", "forget"],
    "pipeline": ["AlignedRecording", "align_recording"],
    "text": ["read_transcript", "split_words"],
    "transcript": ["Transcript"],
    "vocabulary": ["Vocabulary", "read_vocabulary"],
}

__all__ = [
    "AUDIO_SUFFIXES",
    "DEFAULT_MODEL",
    "EMISSION_SUFFIXES",
    "AlignedRecording",
    "Audio",
    "Costs",
    "Emissions",
    "Transcript",
    "Vocabulary",
    "align_recording",
    "cached_emissions",
    "compute_emissions",
    "examples",
    "forget",
    "load_emissions",
    "read_transcript",
    "read_vocabulary",
    "save_emissions",
    "split_words",
    "trellis_options",
]


def __getattr__(name: str) -> Any:
    if name == "examples":
        return import_module(f"{__name__}.examples")
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
