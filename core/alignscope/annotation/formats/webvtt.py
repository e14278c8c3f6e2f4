"""WebVTT subtitles. Timestamps inside a cue time its words, and a class carries a status other than `aligned`."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pysubs2.formats.webvtt import WebVTTFormat

from alignscope.annotation.formats import retiming
from alignscope.annotation.formats.cues import (
    Cue,
    Dialect,
    Marked,
    NewCue,
    find_blocks,
    milliseconds,
    seconds_of,
    tidy,
)
from alignscope.annotation.model import Annotation, Status, Word
from alignscope.files import decode_text

_TIMESTAMP = re.compile(r"<(?:(\d+):)?(\d\d):(\d\d)\.(\d{1,3})\d*>")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>|</v>")
_STATUSES: dict[str, Status] = {"<c.estimated>": "estimated", "<c.manual>": "manual"}


class WebVtt(Dialect):
    name = "vtt"
    markup = re.compile(rf"<rt[^<>]*>[^<]*|</?(?:[bciuv]|lang|ruby|rt|font)(?:[.\s][^<>]*)?>|{_TIMESTAMP.pattern}")

    def find_cues(self, content: str) -> list[Cue]:
        return find_blocks(content, webvtt=True)

    def escape(self, text: str) -> str:
        """Players that go through SubStation would also act on some backslashes."""
        return re.sub(r"\\(?=[hnN])|(?<={)\\", "&#92;", html.escape(text, quote=False))

    def times(self, start: int, end: int) -> str:
        return " --> ".join(map(WebVTTFormat.ms_to_timestamp, (start, end)))

    def render(self, cues: Iterable[NewCue]) -> str:
        blocks = ["WEBVTT"]
        for cue in cues:
            voice = f"<v {self.escape(' '.join(cue.speaker.split()))}>" if cue.speaker else ""
            blocks.append(f"{self.times(cue.start, cue.end)}\n{voice}{self.join(_with_word_times(cue, classes=True))}")
        return "\n\n".join(blocks) + "\n\n"

    def retimed(self, old: Cue, new: NewCue) -> str:
        if not _TIMESTAMP.search(old.text):
            return super().retimed(old, new)
        marks = tuple(mark for mark in new.text.marks if not _TIMESTAMP.match(mark[1]))
        return self.join(_with_word_times(replace(new, text=Marked(new.text.plain, marks)), classes=False))

    def entries(self, cue: Cue) -> Iterator[Word]:
        """The stretches of a cue between its timestamps and its voices."""
        text = self.split(cue.text)
        start, speaker, done = cue.start, None, 0
        status: Status = "aligned"
        waiting: list[Word] = []  # for the timestamp that ends them
        for at, markup in (*text.marks, (len(text.plain), "")):
            stamp, voice = _TIMESTAMP.match(markup), _VOICE.match(markup)
            if markup and not stamp and not voice:
                status = _STATUSES.get(markup, status)
                continue
            if label := tidy(piece := text.plain[done:at]):
                gap = piece[len(piece.rstrip()) :] + re.split(r"\S", text.plain[at:], maxsplit=1)[0]
                separator = "\n" if "\n" in gap else " " * bool(gap)
                waiting.append(Word(label, start, None, status, separator=separator, speaker=speaker))
                status = "aligned"
            done = at
            if voice:
                speaker = self.unescape(voice[1] or "").strip() or None
            else:
                start = min(max(seconds_of(*stamp.groups()), start), cue.end) if stamp else cue.end
                yield from (replace(word, end=start) for word in waiting)
                waiting = []


def _with_word_times(cue: NewCue, *, classes: bool) -> Marked:
    """Timestamps must rise, and lie inside the cue."""
    places, reached = [], len(cue.text.plain)
    for word in reversed(cue.words):  # from the end, since a label or the line of the cue before may stand first
        if (at := cue.text.plain.rfind(label := word.text.strip(), 0, reached)) >= 0:
            places.append((word, reached := at, at + len(label)))
    timed = [place for place in reversed(places) if place[0].span]
    marks, time = [], cue.start

    def stamp(at: int, seconds: float | None) -> None:
        nonlocal time
        if time < milliseconds(seconds) < cue.end:
            time = milliseconds(seconds)
            marks.append((at, f"<{WebVTTFormat.ms_to_timestamp(time)}>"))

    for (word, start, stop), after in zip(timed, [*timed[1:], None], strict=False):
        stamp(start, word.start)
        if classes and word.status != "aligned" and not any(start < at <= stop for at, _ in cue.text.marks):
            marks += [(start, f"<c.{word.status}>"), (stop, "</c>")]
        if after and milliseconds(after[0].start) > milliseconds(word.end):
            stamp(stop, word.end)
    return Marked(cue.text.plain, tuple(sorted([*cue.text.marks, *marks], key=lambda mark: mark[0])))


DIALECT = WebVtt()


def loads(data: bytes, tier: str | None) -> Annotation:
    return DIALECT.read(decode_text(data))


def dumps(annotation: Annotation) -> str:
    return retiming.dumps(annotation, DIALECT)
