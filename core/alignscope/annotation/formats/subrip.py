"""SubRip subtitles (.srt). A cue is read as one entry, since the file does not time its words."""

import re

from alignscope.annotation.formats import cues
from alignscope.annotation.model import Annotation, Word, join_words
from alignscope.annotation.spacing import with_separators
from alignscope.files import decode_text

# Any other tag, such as <VOCNOISE>, is text.
_MARKUP = re.compile(r"</?(?:[bius]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)


def loads(data: bytes, tier: str | None) -> Annotation:
    found = sorted(cues.parse(decode_text(data), "srt"), key=lambda cue: cue[0])
    plain = [(cues.unescape(_MARKUP.sub("", text)).strip(), start, end) for start, end, text in found]
    words = [Word(*cue, line=line) for line, cue in enumerate(cue for cue in plain if cue[0])]
    return Annotation(max((end for _, end, _ in found), default=0.0), with_separators(words))


def dumps(annotation: Annotation) -> str:
    # Many players show entities as they stand, so "AT&T" is left alone.
    texts = ((cue, cues.escape(join_words(cue), r"&(?=#?\w+;)")) for cue in cues.break_into_cues(annotation))
    return cues.render(texts, "srt")
