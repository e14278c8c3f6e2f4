"""SubStation Alpha subtitles (.ass, .ssa). An event's name is its speaker; comments and drawings are not read."""

import re
from collections.abc import Iterable

import pysubs2
from pysubs2.formats.substation import SubstationFormat

from alignscope.annotation.formats import retiming
from alignscope.annotation.formats.cues import JOINER, Cue, Dialect, Marked, NewCue
from alignscope.annotation.model import Annotation
from alignscope.errors import InputError
from alignscope.files import decode_text

_EVENT = re.compile(r"^[ \t]*Dialogue:(?:[^,\n]*,([^,\n]*,[^,\n]*),(?:[^,\n]*,){6}(.*)|.*)", re.MULTILINE)
_COLUMNS = re.compile(r"^[ \t]*\[Events\]\s*^[ \t]*Format:(.*)", re.MULTILINE | re.IGNORECASE)
_USUAL_COLUMNS = re.compile(r"\w+,start,end,style,(name|actor)(,\w+){4},text")
_ESCAPES = {r"\N": "\n", r"\n": "\n", r"\h": "\u00a0", r"\{": "{", r"\}": "}", JOINER: ""}


class SubStation(Dialect):
    name = "ass"
    # A drawing runs from \p1 to \p0.
    markup = re.compile(r"(?<!\\)\{[^{}]*\\p[1-9][^{}]*\}[^{]*|(?<!\\)\{[^{}]*\}")

    def find_cues(self, content: str) -> list[Cue]:
        """pysubs2 reads the events. It would not write back a file's comments or the sections that it does not know."""
        if not (columns := _COLUMNS.search(content)):
            raise InputError("This is not a SubStation file: it has no [Events] with a Format line.")
        if not _USUAL_COLUMNS.fullmatch("".join(columns[1].lower().split())):
            raise InputError(f"Its events lack the usual ten fields, and have: {columns[1].strip()[:120]}")
        cues = []
        for line in _EVENT.finditer(content):
            try:
                (event,) = pysubs2.SSAFile.from_string(line[0], "ssa" if "Marked" in columns[1] else "ass")
                if line[2] is None:
                    raise ValueError("too few fields")
            except ValueError as error:
                number = content.count("\n", 0, line.start()) + 1
                raise InputError(f"Line {number} is not an event ({error}): {line[0][:80]}") from error
            speaker = event.name.strip() or None
            cues.append(Cue(event.start / 1000, event.end / 1000, line[2], line.span(1), line.span(2), speaker))
        return cues

    def escape(self, text: str) -> str:
        text = re.sub(r"(?<=\\)(?=[hnN{}]|$)", JOINER, text)
        return re.sub(r"\s*\n\s*", r"\\N", text.replace("{", r"\{").replace("}", r"\}"))

    def unescape(self, text: str) -> str:
        return re.sub("|".join(map(re.escape, _ESCAPES)), lambda match: _ESCAPES[match[0]], text)

    def times(self, start: int, end: int) -> str:
        return ",".join(map(SubstationFormat.ms_to_timestamp, _in_hundredths(start, end)))

    def render(self, cues: Iterable[NewCue]) -> str:
        subtitles = pysubs2.SSAFile()
        for cue in cues:
            marks = tuple((at, f"{{\\{tag[-2]}{int('/' not in tag)}}}") for at, tag in cue.text.marks)
            name = " ".join((cue.speaker or "").replace(",", " ").split())
            text = self.join(Marked(cue.text.plain, marks))
            subtitles.append(pysubs2.SSAEvent(*_in_hundredths(cue.start, cue.end), text, name=name))
        return str(subtitles.to_string("ass", header_notice=""))


def _in_hundredths(start: int, end: int) -> tuple[int, int]:
    """Rounded down, so that no cue outlasts the recording."""
    return start // 10 * 10, max(end // 10, start // 10 + 1) * 10


DIALECT = SubStation()


def loads(data: bytes, tier: str | None) -> Annotation:
    return DIALECT.read(decode_text(data))


def dumps(annotation: Annotation) -> str:
    return retiming.dumps(annotation, DIALECT)
