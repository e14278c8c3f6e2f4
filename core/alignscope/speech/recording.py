"""What is to be aligned."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from alignscope.errors import InputError
from alignscope.speech.file_kinds import kind_of

if TYPE_CHECKING:
    from alignscope.speech.text.script import Script


@dataclass(frozen=True)
class Recording:
    """The files of one recording, as the `Catalogue` pairs them. None is opened until it is needed."""

    name: str  # unique in its catalogue, whatever the case; a relative path with forward slashes
    audio: Path  # audio, video or saved emissions
    transcript: Path | None = None
    text: str | None = None  # the transcript itself, where no file holds it
    annotations: tuple[Path, ...] = ()  # files that already time its words
    vocabulary: Path | None = None  # the one that lies beside saved emissions
    emissions: Path | None = None  # computed beforehand for the audio, so that no model runs
    stretch: tuple[float, float | None] | None = None  # the seconds of the audio that the text covers, if not all
    problem: str | None = None  # why it cannot be aligned

    @property
    def has_sound(self) -> bool:
        return kind_of(self.audio) != "emissions"

    @property
    def files(self) -> list[Path]:
        """All that aligning it reads."""
        return [path for path in (self.audio, self.transcript, self.vocabulary, self.emissions) if path]

    def script(self, tiers: tuple[str, ...] = ()) -> "Script | None":
        """Its utterances, or None if they are saved with the emissions."""
        from alignscope.speech.text.script import read_script, script_of

        if self.problem:
            raise InputError(self.problem)
        if self.text is not None:
            return script_of(self.text)
        return read_script(self.transcript, tiers) if self.transcript else None
