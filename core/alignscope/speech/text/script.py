"""A transcript as utterances: what was said, and by whom and when as far as its file tells."""

from dataclasses import dataclass
from pathlib import Path

from alignscope import annotation
from alignscope.annotation.model import Annotation, Utterance
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.annotation.transforms import with_tiers_of
from alignscope.errors import InputError
from alignscope.files import StrPath, read_text
from alignscope.speech import file_kinds
from alignscope.speech.text.words import MAX_CHARACTERS, require_words


@dataclass(frozen=True)
class Script:
    """The utterances are in the order in which they begin. `split_words` gives each one's words."""

    utterances: tuple[Utterance, ...]
    source: Annotation | None = None  # the file as it was read, if it holds more that the result should keep
    notes: tuple[str, ...] = ()  # what the user should be told about how it was understood

    def __post_init__(self) -> None:
        require_words(self.text)  # now, before a model has run for minutes

    @property
    def text(self) -> str:
        return "\n".join(utterance.text for utterance in self.utterances)

    def completed(self, aligned: Annotation) -> Annotation:
        """The aligned words, with whatever else the transcript's file held."""
        return with_tiers_of(aligned, self.source) if self.source else aligned


def script_of(text: str) -> Script:
    """Typed text, which is never taken for a file's name."""
    return Script((Utterance(text),))


def read_script(path: StrPath, tiers: tuple[str, ...] = ()) -> Script:
    """A plain file, subtitles, or a tier of a TextGrid or an ELAN file."""
    if not annotation.is_annotation(path) or not file_kinds.has_suffix(path, file_kinds.TRANSCRIPTS):
        if tiers:
            raise InputError(f"{Path(path).name} is plain text and has no tier {tiers[0]!r}.")
        return script_of(read_text(path, 4 * MAX_CHARACTERS))
    source = annotation.read(path, *tiers)
    if not file_kinds.has_suffix(path, file_kinds.TIERED):
        return script_of(source.text)
    doubt = None if tiers else doubt_about_tier(source)
    return Script((Utterance(source.text),), source, (f"{doubt} Choose with --tier.",) if doubt else ())


def read_transcript(path: StrPath, tier: str | None = None) -> str:
    """The text of a transcript in any format."""
    return read_script(path, () if tier is None else (tier,)).text
