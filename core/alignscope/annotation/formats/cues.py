"""What the subtitle formats share: a cue and its place in the file, and text kept apart from markup."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pysubs2.time import timestamp_to_ms

from alignscope.annotation.model import Annotation, Subtitles, Utterance, Word, join_words
from alignscope.annotation.tiers import check_span
from alignscope.errors import InputError

JOINER = "\u2060"  # it shows as nothing, and keeps the characters on its two sides from being read as one sign

_STAMP = r"(?:(\d+):)?(\d+):(\d+)[.,](\d{1,3})\d*"
_TIMING = re.compile(rf"\s*({_STAMP}\s*-->\s*{_STAMP})(?!\S)")
_BROKEN_TIMING = re.compile(r"\s*\d+:\d+[:.,]\d.*->")
_NO_CUE = re.compile(r"(?:NOTE|STYLE|REGION)\b")
_STYLE = re.compile(r"<(/?[biu])(?:\.[^<>]*)?>|\\([biu][01])(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Cue:
    """One subtitle of a file."""

    start: float
    end: float
    text: str  # with its markup
    times_at: tuple[int, int]  # where the two times stand in the file
    text_at: tuple[int, int]
    speaker: str | None = None


@dataclass(frozen=True)
class Marked:
    """The text that a cue shows, and the markup that stands before this or that character of it."""

    plain: str
    marks: tuple[tuple[int, str], ...] = ()

    def styles_only(self) -> "Marked":
        """With just bold, italic and underline, which every format has, as <b>, <i> and <u>."""
        marks, opened = [], list[str]()
        for at, markup in self.marks:
            for tag, override in _STYLE.findall(markup):
                name, opens = (tag[-1].lower(), tag[0] != "/") if tag else (override[0], override[1] == "1")
                if opens != (name in opened):
                    (opened.append if opens else opened.remove)(name)
                    marks.append((at, f"<{name}>" if opens else f"</{name}>"))
        return Marked(self.plain, (*marks, *((len(self.plain), f"</{name}>") for name in reversed(opened))))

    def spliced(self, start: int, stop: int, text: str) -> "Marked":
        """With `text` in place of these characters."""
        end = start + len(text)
        marks = tuple((at if at <= start else end + max(0, at - stop), markup) for at, markup in self.marks)
        return Marked(self.plain[:start] + text + self.plain[stop:], marks)


@dataclass(frozen=True)
class NewCue:
    """One subtitle to be written. Its times are in milliseconds."""

    start: int
    end: int
    text: Marked
    words: Sequence[Word]
    speaker: str | None


class Dialect(ABC):
    """The syntax of one format."""

    name: str
    markup: re.Pattern[str]

    @abstractmethod
    def find_cues(self, content: str) -> list[Cue]: ...

    @abstractmethod
    def escape(self, text: str) -> str:
        """Text that no player takes for markup."""

    @abstractmethod
    def times(self, start: int, end: int) -> str:
        """What stands at a cue's `times_at`."""

    @abstractmethod
    def render(self, cues: Iterable[NewCue]) -> str:
        """A whole file. The cues have no markup but that of `Marked.styles_only`."""

    def unescape(self, text: str) -> str:
        """Only whole entities count: `html.unescape` alone would also change "R&copy"."""
        return re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), text).replace(JOINER, "")

    def split(self, text: str) -> Marked:
        plain, marks, done = "", [], 0
        for match in self.markup.finditer(text):
            plain += self.unescape(text[done : match.start()])
            marks.append((len(plain), match[0]))
            done = match.end()
        return Marked(plain + self.unescape(text[done:]), tuple(marks))

    def join(self, text: Marked) -> str:
        parts, done = [], 0
        for at, markup in (*text.marks, (len(text.plain), "")):
            parts += [self.escape(text.plain[done:at]), markup]
            done = at
        return re.sub(r"\n\s*\n", "\n", "".join(parts)).strip()  # an empty line would end the cue

    def retimed(self, old: Cue, new: NewCue) -> str:
        """The text of one of this format's cues. It stays as it was typed, unless a word was corrected."""
        return old.text if new.text == self.split(old.text) else self.join(new.text)

    def entries(self, cue: Cue) -> Iterator[Word]:
        """The parts of a cue that the file times or gives to a speaker."""
        if text := tidy(self.split(cue.text).plain):
            yield Word(text, cue.start, cue.end, speaker=cue.speaker)

    def read(self, content: str) -> Annotation:
        """An utterance for each voice of each cue, in the file's order. The words are in order of time."""
        cues = self.find_cues(content)
        utterances, lines = list[Utterance](), list[list[Word]]()
        for number, cue in enumerate(cues):
            check_span(cue.start, cue.end, f"Cue {number + 1}")
            voices: list[list[Word]] = []
            for entry in self.entries(cue):
                if not voices or entry.speaker != voices[-1][-1].speaker:
                    voices.append([])
                voices[-1].append(entry)
            for voice in voices:
                lines.append([replace(entry, utterance=len(utterances)) for entry in voice])
                lines[-1][-1] = replace(lines[-1][-1], separator="\n")
                utterances.append(Utterance(join_words(voice), cue.start, cue.end, voice[0].speaker, cue=number))
        lines.sort(key=lambda line: line[0].start or 0.0)
        words = [replace(word, line=number) for number, line in enumerate(lines) for word in line]
        return Annotation(
            max((cue.end for cue in cues), default=0.0),
            (*words[:-1], *(replace(word, separator=" ") for word in words[-1:])),
            start=min([0.0, *(cue.start for cue in cues)]),
            utterances=tuple(utterances),
            subtitles=Subtitles(self.name, content),
        )


def tidy(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def milliseconds(seconds: float | None) -> int:
    return max(0, round((seconds or 0.0) * 1000))


def seconds_of(hours: str | None, *rest: str) -> float:
    return int(timestamp_to_ms((hours or "0", *rest))) / 1000


def find_blocks(content: str, *, webvtt: bool) -> list[Cue]:
    """The cues of SubRip or WebVTT. pysubs2 would take notes, identifiers and settings for text, or lose them."""
    found: list[tuple[re.Match[str], list[tuple[int, int]]]] = []
    in_cue = in_note = False
    above = ""
    for number, match in enumerate(re.finditer(r"^.*$", content, re.MULTILINE), 1):
        line = match[0]
        if timing := _TIMING.match(content, *match.span()):
            rows = found[-1][1] if in_cue else []
            if rows and (above.strip().isdecimal() or content[slice(*rows[-1])].strip() == str(len(found) + 1)):
                rows.pop()  # the number of this cue
            found.append((timing, []))
            in_cue, in_note = True, False
        elif _BROKEN_TIMING.match(line) and not in_note:
            raise InputError(f"Line {number} is not “hours:minutes:seconds.milliseconds --> …”: {line[:80]}")
        elif webvtt and (not line or (not above.strip() and _NO_CUE.match(line))):
            in_cue, in_note = False, bool(line)
        elif in_cue and line.strip():
            found[-1][1].append(match.span())
        above = line
    if not found and not (webvtt and content.lstrip().startswith("WEBVTT")) and content.strip():
        raise InputError("This is not a subtitle file: no line has the form “00:00:01.000 --> 00:00:02.000”.")
    cues = []
    for timing, rows in found:
        text_at = (rows[0][0], rows[-1][1]) if rows else (timing.endpos, timing.endpos)
        start, end = seconds_of(*timing.groups()[1:5]), seconds_of(*timing.groups()[5:])
        cues.append(Cue(start, end, content[slice(*text_at)], timing.span(1), text_at))
    return cues
