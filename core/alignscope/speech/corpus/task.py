"""Aligning one recording of a job into the text of its file. This is all that a cluster's workers run."""

import traceback
from dataclasses import dataclass
from pathlib import Path

from alignscope import speech
from alignscope.annotation.formats import FORMATS, dumps_for
from alignscope.annotation.transforms import Unit, in_units
from alignscope.errors import AlignscopeError, MismatchError, ModelError
from alignscope.progress import Progress
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings


@dataclass(frozen=True)
class Product:
    """What became of a recording: the text of its file and what the user should know, or else an error."""

    content: str = ""
    notes: tuple[str, ...] = ()
    error: str | None = None
    fit: float | None = None
    refused: bool = False  # the text is not what was said
    traceback: str | None = None  # of an error that nobody foresaw


def output_path(recording: Recording, folder: Path, format: str) -> Path:
    return folder / (recording.name + FORMATS[format].suffix)


def produce(
    recording: Recording,
    settings: Settings,
    folder: Path,
    format: str,
    unit: Unit | None,
    progress: Progress | None = None,
) -> Product:
    """Align and format one recording. Only a fault that all recordings share is raised."""
    try:
        result = speech.align(recording, settings, progress)
        content = dumps_for(in_units(result.annotation, unit), output_path(recording, folder, format), format)
        return Product(content, result.notes, fit=result.annotation.fit)
    except ModelError:
        raise
    except AlignscopeError as error:
        return Product(error=str(error), refused=isinstance(error, MismatchError))
    except Exception as error:  # one odd file must not cost a night's run
        return Product(error=f"Unexpected {type(error).__name__}: {error}", traceback=traceback.format_exc())
