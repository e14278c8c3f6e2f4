"""What SubRip and WebVTT share: breaking words into cues, and keeping text apart from markup."""

import html
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import pysubs2

from alignscope.annotation.model import Annotation, Word, join_words
from alignscope.annotation.tiers import check_span
from alignscope.errors import InputError

MAX_CHARACTERS = 84  # two rows of 42, the usual limit in subtitling
MAX_SECONDS = 7.0
LONGEST_PAUSE = 1.0

_ENTITY = r"&#?\w+;"
_STAMP = r"(?:\d+:)?\d+:\d+[.,]\d+"
_TIMING = re.compile(rf"\s*({_STAMP})\s*-->\s*({_STAMP})(?!\S)")
_BACKSLASH = "&#92;"


def break_into_cues(annotation: Annotation) -> Iterator[Sequence[Word]]:
    """The spoken words, a transcript line to a cue. A line that is too long is cut where it is best cut."""
    spoken = (word for word in annotation.words if word.span and word.text.strip())
    for _, line in groupby(spoken, lambda word: word.line):
        cue: list[Word] = []
        for word in line:
            if cue and _pause(cue[-1], word) > LONGEST_PAUSE:
                yield cue
                cue = []
            cue.append(word)
            while len(cue) > 1 and (len(join_words(cue)) > MAX_CHARACTERS or _length(cue) > MAX_SECONDS):
                cut = max(range(math.ceil(len(cue) / 3), len(cue)), key=lambda at: (_merit(cue[at - 1], cue[at]), at))
                yield cue[:cut]
                cue = cue[cut:]
        yield cue


def milliseconds(seconds: float | None) -> int:
    return max(0, round((seconds or 0.0) * 1000))


def escape(text: str, ampersand: str = "&") -> str:
    """Text that no player, and not pysubs2, takes for markup. `ampersand` matches those that need escaping."""
    text = re.sub(ampersand, "&amp;", text).replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"\\(?=[hnN])|(?<={)\\", _BACKSLASH, re.sub(r"\s*\n\s*", "\n", text))


def unescape(text: str) -> str:
    """Only whole entities count: `html.unescape` alone would also change "R&copy"."""
    return re.sub(_ENTITY, lambda match: html.unescape(match[0]), text)


def render(cues: Iterable[tuple[Sequence[Word], str]], format: str) -> str:
    """The file for these cues, each given with its escaped text."""
    subtitles = pysubs2.SSAFile()
    for words, text in cues:
        start = milliseconds(words[0].start)
        subtitles.append(pysubs2.SSAEvent(start, max(milliseconds(words[-1].end), start + 1), text))
    return str(subtitles.to_string(format, keep_ssa_tags=True))


def parse(content: str, format: str) -> Iterator[tuple[float, float, str]]:
    """The start, end and marked-up text of each cue.

    pysubs2 takes any line with two times for the start of a cue, and all that follows for its text. So it is given
    only the cues, with their colons hidden, and without WebVTT's notes, styles and identifiers.
    """
    blocks: list[list[str]] = []
    in_cue = False
    for number, (above, line) in enumerate(pairwise(["", *content.split("\n")]), 1):
        if timing := _TIMING.match(line):
            if in_cue and (above.strip().isdecimal() or blocks[-1][-1] == str(len(blocks) + 1)):
                blocks[-1].pop()  # the number of this cue
            stamps = [("0:" * (2 - stamp.count(":")) + stamp) for stamp in timing.groups()]
            blocks.append([" --> ".join(stamps)])
            in_cue = True
        elif re.match(r"\s*\d+:\d+.*->", line):
            raise InputError(f"Line {number} is not “hours:minutes:seconds.milliseconds --> …”: {line[:80]}")
        elif in_cue and line.strip():
            blocks[-1].append(line.strip().replace(":", "\x01").replace("\\", "\x02"))
        elif format == "vtt" and not line:
            in_cue = False
    if not blocks and not (format == "vtt" and content.lstrip().startswith("WEBVTT")) and content.strip():
        raise InputError("This is not a subtitle file: no line has the form “00:00:01.000 --> 00:00:02.000”.")
    # pysubs2 drops a last line of digits, as the next cue's number: give it one to drop.
    numbered = "".join("\n".join(block) + "\n\n0\n" for block in blocks)
    events = pysubs2.SSAFile.from_string(numbered, "srt", keep_html_tags=True)
    for number, event in enumerate(events, 1):
        check_span(event.start / 1000, event.end / 1000, f"Cue {number}")
        text = event.text.replace(r"\N", "\n").replace("\x01", ":").replace("\x02", "\\")
        yield event.start / 1000, event.end / 1000, text


def _pause(before: Word, after: Word) -> float:
    return (after.start or 0.0) - (before.end or 0.0)


def _length(words: Sequence[Word]) -> float:
    return (words[-1].end or 0.0) - (words[0].start or 0.0)


def _merit(before: Word, after: Word) -> float:
    """The pause between two words in seconds, and more for punctuation."""
    mark = before.text.rstrip("\"'”’»)」")[-1:]
    return _pause(before, after) + (1.0 if mark in ".?!。？！" else 0.3 if mark in ",;:—、，；" else 0.0)
