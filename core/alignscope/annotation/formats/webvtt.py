"""WebVTT subtitles. Timestamps inside a cue time its words, and a class carries a status other than `aligned`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pysubs2.formats.webvtt import WebVTTFormat

from alignscope.annotation.formats import cues
from alignscope.annotation.model import Annotation, Word
from alignscope.annotation.spacing import with_separators
from alignscope.files import decode_text

_TIMESTAMP = re.compile(r"<(?:(\d+):)?(\d\d):(\d\d\.\d+)>")
_MARKUP = re.compile(r"<rt[^<>]*>[^<]*|</?(?:[bciuv]|lang|ruby|rt|font)(?:[.\s][^<>]*)?>")
_STATUS = re.compile(r"<c\.(estimated|manual)>")


def loads(data: bytes, tier: str | None) -> Annotation:
    found = sorted(cues.parse(decode_text(data), "vtt"), key=lambda cue: cue[0])
    lines = filter(None, (list(_pieces(*cue)) for cue in found))
    words = [replace(word, line=number) for number, line in enumerate(lines) for word in line]
    # Within a cue the file shows the spaces.
    words = [
        spaced if spaced.separator == "\n" or word is words[-1] else word
        for word, spaced in zip(words, with_separators(words), strict=True)
    ]
    return Annotation(max((end for _, end, _ in found), default=0.0), tuple(words))


def dumps(annotation: Annotation) -> str:
    return cues.render(((cue, _marked_up(cue)) for cue in cues.break_into_cues(annotation)), "vtt")


def _pieces(start: float, end: float, text: str) -> Iterator[Word]:
    """The stretches of a cue between its timestamps."""
    stamps = [round(int(h or 0) * 3600 + int(m) * 60 + float(s), 3) for h, m, s in _TIMESTAMP.findall(text)]
    times = [start]
    for stamp in (*stamps, end):
        times.append(min(max(stamp, times[-1]), end))
    marked = _TIMESTAMP.split(text)[::4]
    plain = [cues.unescape(_MARKUP.sub("", piece)) for piece in marked] + [" "]
    for at, piece in enumerate(marked):
        if label := plain[at].strip():
            status = _STATUS.search(piece)
            spaced = plain[at][-1].isspace() or plain[at + 1][:1].isspace()
            yield Word(label, times[at], times[at + 1], status[1] if status else "aligned", separator=" " * spaced)  # type: ignore[arg-type]


def _marked_up(cue: Sequence[Word]) -> str:
    parts = []
    reached, last = cues.milliseconds(cue[0].start), cues.milliseconds(cue[-1].end)

    def stamp(seconds: float | None) -> str:
        """Timestamps must rise, and lie inside the cue."""
        nonlocal reached
        if not reached < (time := cues.milliseconds(seconds)) < last:
            return ""
        reached = time
        return f"<{WebVTTFormat.ms_to_timestamp(time)}>"

    for word, after in zip(cue, [*cue[1:], None], strict=True):
        text = cues.escape(word.text.strip())
        parts += [stamp(word.start), text if word.status == "aligned" else f"<c.{word.status}>{text}</c>"]
        if after:
            paused = cues.milliseconds(after.start) > cues.milliseconds(word.end)
            parts += [stamp(word.end) if paused else "", cues.escape(word.separator)]
    return "".join(parts)
