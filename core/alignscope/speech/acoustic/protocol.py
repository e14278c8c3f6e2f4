"""What the pipeline asks of an acoustic model, whatever runs it."""

from typing import Protocol

from alignscope.progress import Progress
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.audio.reading import Audio


class AcousticModel(Protocol):
    """Loaded once in a process, and shared by its threads. A fault that every recording would meet is a ModelError."""

    def run(self, audio: Audio, language: str, progress: Progress | None = None) -> Emissions:
        """The scores of the whole recording. The caller adds its length and its spectrum.

        A model whose scores depend on `language` sets it in the result, which is then cached for that language alone.
        """
        ...
