"""Reading and writing annotations. Each format is a module with `loads(data, tier)` and `dumps(annotation)`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

from alignscope.annotation.model import Annotation
from alignscope.annotation.transforms import clipped, with_entries
from alignscope.errors import InputError
from alignscope.files import StrPath, atomic_write, read_bytes


@dataclass(frozen=True)
class Format:
    """A file format. Its module, and the library behind it, are imported on first use."""

    name: str
    title: str
    suffix: str
    module_name: str
    keeps_tiers: bool
    keeps_unspoken: bool

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module_name}")


FORMATS = {
    entry.name: entry
    for entry in (
        Format("json", "alignscope JSON", ".json", "native", True, True),
        Format("textgrid", "Praat TextGrid", ".TextGrid", "textgrid", True, True),
        Format("eaf", "ELAN", ".eaf", "elan", True, True),
        Format("csv", "CSV", ".csv", "spreadsheet", True, True),
        Format("ctm", "CTM", ".ctm", "ctm", False, False),
        Format("srt", "SubRip subtitles", ".srt", "subrip", False, False),
        Format("vtt", "WebVTT subtitles", ".vtt", "webvtt", False, False),
        Format("ass", "Advanced SubStation subtitles", ".ass", "ass", False, False),
        Format("ssa", "SubStation Alpha subtitles", ".ssa", "ass", False, False),
    )
}
READ_ONLY = {"stm": Format("stm", "STM", ".stm", "stm", False, False)}
"""Transcripts that `read` opens, though they time no words and are not written."""
_ALIASES = {"elan": "eaf", "webvtt": "vtt", "praat": "textgrid"}


def format_named(name: str) -> Format:
    """The format with this name or extension, in any case."""
    key = name.lower().removeprefix(".")
    if (found := FORMATS.get(_ALIASES.get(key, key))) is None:
        raise InputError(f"There is no format “{name}”. Choose from {', '.join(FORMATS)}.")
    return found


def is_annotation(path: StrPath) -> bool:
    """Whether the extension is that of one of the formats."""
    return Path(path).suffix[1:].lower() in FORMATS


def format_of(path: StrPath) -> Format:
    """The format that a file's extension names."""
    if not is_annotation(path):
        suffixes = ", ".join(entry.suffix for entry in FORMATS.values())
        raise InputError(f"The extension of {path} names no annotation format. Use one of {suffixes}.")
    return format_named(Path(path).suffix)


def is_readable(path: StrPath) -> bool:
    """Whether `read` takes files with this extension."""
    return is_annotation(path) or Path(path).suffix[1:].lower() in READ_ONLY


def _reader_of(path: StrPath) -> Format:
    return READ_ONLY.get(Path(path).suffix[1:].lower()) or format_of(path)


@contextmanager
def naming(path: StrPath) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error


def loads(data: bytes, name: StrPath, tier: str | None = None) -> Annotation:
    """As `read`, for the content of a file called `name`."""
    entry = _reader_of(name)
    with naming(name):
        if not data.strip():
            if entry.name in ("ctm", "srt"):  # these have no header, so this is how they say "no words"
                return Annotation(0.0)
            raise InputError("The file is empty.")
        annotation: Annotation = entry.module.loads(data, tier)
    return annotation


def read(path: StrPath, tier: str | None = None) -> Annotation:
    """Read a file in the format that its extension names.

    `tier` is the name, or the number from 1, of the tier that holds the words. By default they are every
    speaker's (`Ann - words`), or those of the first tier with a name such as "words", or else of the first with any
    labels. Phones go into the words that they fill. The other tiers are kept in `Annotation.tiers`.
    """
    _reader_of(path)
    return replace(loads(read_bytes(path), path, tier), source=Path(path).resolve())


def dumps(annotation: Annotation, format: str) -> str:
    """The text of a file in the named format, to be saved as UTF-8."""
    entry = format_named(format)
    if entry.name != "json":
        annotation = with_entries(annotation, as_tiers=entry.keeps_tiers)
    text: str = entry.module.dumps(clipped(annotation))
    return text


def write(annotation: Annotation, path: StrPath, *, format: str | None = None, inputs: Iterable[StrPath] = ()) -> None:
    """Write the whole file or nothing, and never over the annotation's source, its audio or one of `inputs`."""
    protected = [*inputs, *(str(path) for path in (annotation.source, annotation.audio) if path)]
    atomic_write(path, dumps_for(annotation, path, format or format_of(path).name), inputs=protected)


def dumps_for(annotation: Annotation, path: StrPath, format: str) -> str:
    """As `dumps`, for a file that will lie at `path`. ELAN finds its media from there."""
    entry = format_named(format)
    if entry.name == "ctm" and annotation.audio is None:
        annotation = replace(annotation, audio=(annotation.source or Path(path)).name)  # each line names a recording
    elif entry.name == "eaf":
        annotation = entry.module.located(annotation, Path(path))
    return dumps(annotation, format)


def left_out(annotation: Annotation, format: str) -> list[str]:
    """What the format has no room for, in words."""
    entry = format_named(format)
    tiers = [tier.name for tier in annotation.tiers if tier.intervals]
    if entry.name == "ctm":
        tiers = [tier.name for tier in annotation.tiers if tier.intervals and "recording" not in tier.attributes]
    unspoken = sum(word.span is None for word in annotation.words)
    missing = [f"tier “{name}”" for name in tiers if not entry.keeps_tiers]
    # Nobody expects new subtitles to hold phones.
    if not entry.keeps_tiers and (entry.name == "ctm" or annotation.source) and any(w.phones for w in annotation.words):
        missing.append("the phones (--unit phone writes them in place of words)")
    if unspoken and not entry.keeps_unspoken and not (annotation.subtitles and entry.name != "ctm"):  # cues are kept
        missing.append(f"{unspoken} unspoken word{'s' * (unspoken > 1)}")
    return missing
