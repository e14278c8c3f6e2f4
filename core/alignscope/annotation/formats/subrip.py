"""SubRip subtitles (.srt). A cue is read as one entry, since the file does not time its words."""

import re
from collections.abc import Iterable

from pysubs2.formats.subrip import SubripFormat

from alignscope.annotation.formats import retiming
from alignscope.annotation.formats.cues import JOINER, Cue, Dialect, NewCue, find_blocks
from alignscope.annotation.model import Annotation
from alignscope.files import decode_text

# The places within whatever some player takes for a tag, an override, an entity or a time.
_WITHIN_A_SIGN = re.compile(
    r"(?<=<)(?=[A-Za-z/]|[^<>]{0,200}>)|(?<={)(?=\\|\w:)|(?<=\\)(?=[hnN])|(?<=&)(?=#?\w+;)|(?<=-)(?=->)"
    r"|(?<=\d:)(?=\d\d?[.,]\d)"
)


class SubRip(Dialect):
    name = "srt"
    # Any other tag, such as <VOCNOISE>, is text.
    markup = re.compile(r"</?(?:[bius]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)

    def find_cues(self, content: str) -> list[Cue]:
        return find_blocks(content, webvtt=False)

    def escape(self, text: str) -> str:
        """SubRip has no escapes, and many players show an entity as it stands."""
        return _WITHIN_A_SIGN.sub(JOINER, text)

    def times(self, start: int, end: int) -> str:
        return " --> ".join(map(SubripFormat.ms_to_timestamp, (start, end)))

    def render(self, cues: Iterable[NewCue]) -> str:
        return "".join(
            f"{number}\n{self.times(cue.start, cue.end)}\n{self.join(cue.text)}\n\n"
            for number, cue in enumerate(cues, 1)
        )


DIALECT = SubRip()


def loads(data: bytes, tier: str | None) -> Annotation:
    return DIALECT.read(decode_text(data))


def dumps(annotation: Annotation) -> str:
    return retiming.dumps(annotation, DIALECT)
