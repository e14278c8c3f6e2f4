"""A transcript as utterances: what was said, and by whom and when as far as its file tells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from alignscope import annotation
from alignscope.annotation.formats import is_readable, naming
from alignscope.annotation.model import Annotation, Utterance
from alignscope.annotation.transforms import with_tiers_of
from alignscope.errors import InputError
from alignscope.files import StrPath, read_bytes
from alignscope.speech.text.captions import without_descriptions, without_repeats
from alignscope.speech.text.documents import MAX_BYTES, refuse, suffix_of, text_of_document
from alignscope.speech.text.hyphens import without_line_end_hyphens
from alignscope.speech.text.markup import text_of_html, without_markup
from alignscope.speech.text.turns import with_turns
from alignscope.speech.text.utterances import utterances_of
from alignscope.speech.text.words import from_first_word, require_words, without_controls

_CUES_NAMED = 5


@dataclass(frozen=True)
class Script:
    """The utterances are in the file's order, or else as they begin. `split_words` gives each one's words."""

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
        if self.source is None:
            return aligned
        return (
            replace(aligned, subtitles=self.source.subtitles)
            if self.source.subtitles
            else with_tiers_of(aligned, self.source)
        )

    def notes_on(self, aligned: Annotation) -> tuple[str, ...]:
        """`notes`, and the cues that were never said."""
        said = {
            aligned.utterances[word.utterance].cue for word in aligned.words if word.span and word.utterance is not None
        }
        unsaid = {each.cue: each.text for each in aligned.utterances if each.cue is not None and each.cue not in said}
        named = [f"{cue + 1} (“{' '.join(text.split())[:60]}”)" for cue, text in unsaid.items()]
        if not named:
            return self.notes
        listing = ", ".join(named[:_CUES_NAMED]) + f" and {len(named) - _CUES_NAMED:,} more" * (
            len(named) > _CUES_NAMED
        )
        return *self.notes, f"Never said: cue {listing}. In subtitles, such a cue is kept between its neighbours."


def script_of(text: str) -> Script:
    """Typed or pasted text, which is never taken for a file's name."""
    require_words(text)
    return _of_text(text, ())


def read_script(path: StrPath, tiers: tuple[str, ...] = ()) -> Script:
    """A transcript in any format. `tiers` are those to align, by name or number; by default every speaker's."""
    path = Path(path)
    if is_readable(path):
        # An STM file may hold many recordings, of which `read` takes one.
        chosen = tiers if len(tiers) == 1 and path.suffix.lower() == ".stm" else ()
        source = annotation.read(path, *chosen)
        with naming(path):
            return _of_annotation(source, path.suffix, tiers[len(chosen) :])
    data = read_bytes(path, MAX_BYTES)
    with naming(path):
        require_words(text := text_of_document(data, path.suffix.lower()))
        return _of_text(text, tiers)


def read_transcript(path: StrPath, tier: str | None = None) -> str:
    """The text of a transcript in any format."""
    return read_script(path, () if tier is None else (tier,)).text


def _of_text(text: str, tiers: Sequence[str]) -> Script:
    text = without_controls(text)
    refuse(suffix := suffix_of(text))
    if suffix == ".html":
        text = text_of_html(text)
    elif suffix:
        return _of_annotation(annotation.loads(text.encode(errors="replace"), f"text{suffix}"), suffix, tiers)
    return Script(_said_by(tiers, _cleaned([Utterance(text)], subtitles=False)))


def _of_annotation(source: Annotation, suffix: str, choices: Sequence[str]) -> Script:
    format = suffix[1:].lower()
    shown = format in ("srt", "vtt", "ass", "ssa")
    # Where a file has no such tiers, the choice is one of speakers.
    has_tiers = format in ("textgrid", "eaf") or not (shown or set(choices) <= set(source.speakers))
    tiers, speakers = (choices, ()) if has_tiers else ((), choices)
    utterances, notes = utterances_of(source, format, tiers)
    spoken = _cleaned(without_repeats(utterances) if shown else utterances, subtitles=shown)
    return Script(_said_by(speakers, spoken), None if format in ("ctm", "stm") else source, tuple(notes))


def _said_by(speakers: Sequence[str], utterances: tuple[Utterance, ...]) -> tuple[Utterance, ...]:
    known = dict.fromkeys(each.speaker for each in utterances if each.speaker)
    if unknown := [name for name in speakers if name not in known]:
        listing = f" The speakers are: {', '.join(known)}." if known else ""
        raise InputError(f"It has no tier or speaker “{unknown[0]}”.{listing}")
    return tuple(each for each in utterances if each.speaker in speakers) if speakers else utterances


def _cleaned(utterances: Sequence[Utterance], *, subtitles: bool) -> tuple[Utterance, ...]:
    """Nothing but what was said."""
    plain = [replace(each, text=without_markup(without_controls(each.text))) for each in utterances]
    turns = with_turns(plain, subtitles=subtitles)
    texts = (from_first_word(without_descriptions(turn.text) if subtitles else turn.text) for turn in turns)
    spoken = tuple(
        replace(turn, text=without_line_end_hyphens(text).strip())
        for turn, text in zip(turns, texts, strict=True)
        if text
    )
    if not spoken and any(from_first_word(each.text) for each in utterances):
        raise InputError("The transcript has only labels, times and markup: no word to align.")
    if not spoken:
        require_words("".join(each.text for each in utterances))
    return spoken
