"""A transcript as utterances: what was said, and by whom and when as far as its file tells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alignscope import annotation
from alignscope.annotation.formats import naming
from alignscope.annotation.model import Annotation, Utterance
from alignscope.annotation.transforms import with_tiers_of
from alignscope.errors import InputError
from alignscope.files import StrPath, read_text
from alignscope.speech.text.turns import with_turns
from alignscope.speech.text.utterances import utterances_of
from alignscope.speech.text.words import MAX_CHARACTERS, has_words, require_words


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

    def notes_on(self, aligned: Annotation) -> tuple[str, ...]:
        """`notes`, and what the result tells about the transcript's file."""
        return self.notes


def script_of(text: str) -> Script:
    """Typed text, which is never taken for a file's name."""
    require_words(text)
    return _script([Utterance(text)])


def read_script(path: StrPath, tiers: tuple[str, ...] = ()) -> Script:
    """A transcript in any format. `tiers` are those to align, by name or number; by default every speaker's."""
    if not annotation.is_annotation(path):
        if tiers:
            raise InputError(f"{Path(path).name} is plain text and has no tier {tiers[0]!r}.")
        return script_of(read_text(path, 4 * MAX_CHARACTERS))
    source = annotation.read(path)
    with naming(path):
        utterances, notes = utterances_of(source, annotation.format_of(path).name, tiers)
        return _script(utterances, source if annotation.format_of(path).keeps_tiers else None, notes)


def read_transcript(path: StrPath, tier: str | None = None) -> str:
    """The text of a transcript in any format."""
    return read_script(path, () if tier is None else (tier,)).text


def _script(utterances: Sequence[Utterance], source: Annotation | None = None, notes: Iterable[str] = ()) -> Script:
    turns = with_turns(utterances)
    spoken = [replace(turn, text=turn.text.strip()) for turn in turns if has_words(turn.text)]
    if not spoken:
        require_words("".join(turn.text for turn in turns))
    return Script(tuple(_in_order(spoken)), source, tuple(notes))


def _in_order(utterances: Sequence[Utterance]) -> Iterator[Utterance]:
    """By their starts. One that has none stays behind the one before it."""
    keyed, start = [], float("-inf")
    for utterance in utterances:
        start = start if utterance.start is None else utterance.start
        keyed.append((start, utterance))
    return (utterance for _, utterance in sorted(keyed, key=lambda pair: pair[0]))
