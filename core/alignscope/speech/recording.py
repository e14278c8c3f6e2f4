"""One entry of a corpus."""

from dataclasses import dataclass
from pathlib import Path

from alignscope.errors import InputError


@dataclass(frozen=True)
class Recording:
    """Audio and its transcript, which is a file in a folder and the text itself in a manifest."""

    name: str  # unique in its corpus, whatever the case; a relative path with forward slashes and no extension
    audio: Path
    transcript: Path | None = None
    text: str | None = None
    annotation: Path | None = None  # a file of the same name that already times the words
    problem: str | None = None  # why it cannot be aligned
    stretch: tuple[float, float | None] | None = None  # the seconds of the audio that the text covers, if not all

    def read_transcript(self, tier: str | None = None) -> str:
        """The text. `tier` chooses among a TextGrid's or an ELAN file's."""
        from alignscope.speech.text.words import read_transcript

        if self.problem:
            raise InputError(self.problem)
        if self.transcript is None:
            return self.text or ""
        return read_transcript(self.transcript, tier)
