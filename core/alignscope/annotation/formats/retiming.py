"""Writing subtitles. Those that the words came from are written again, with new times and nothing else changed."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from alignscope.annotation.formats import format_named
from alignscope.annotation.formats.cue_breaks import break_into_cues
from alignscope.annotation.formats.cues import Cue, Dialect, Marked, NewCue, milliseconds
from alignscope.annotation.model import Annotation, Word, join_words
from alignscope.errors import InputError

SHORTEST = 10  # milliseconds, in which SubStation counts

Span = tuple[int, int]


def dumps(annotation: Annotation, dialect: Dialect) -> str:
    owned = _words_by_utterance(annotation)
    if not annotation.subtitles or not any(annotation.utterances[at].cue is not None for at in owned):
        return dialect.render(
            NewCue(*_span(words), Marked(join_words(words)), words, words[0].speaker)
            for words in break_into_cues(annotation.words)
        )
    content = annotation.subtitles.content
    source: Dialect | None = getattr(format_named(annotation.subtitles.format).module, "DIALECT", None)
    if source is None:
        raise InputError(f"“{annotation.subtitles.format}” is not a format of subtitles.")
    old = source.find_cues(content)
    new = list(_retimed(annotation, owned, old, source))
    if source is not dialect:
        shown = sorted((cue for cue in new if cue.text.plain.strip()), key=lambda cue: cue.start)
        return dialect.render(replace(cue, text=cue.text.styles_only()) for cue in shown)
    parts, done = [], 0
    for was, now in zip(old, new, strict=True):
        parts += [content[done : was.times_at[0]], dialect.times(now.start, now.end)]
        parts += [content[was.times_at[1] : was.text_at[0]], dialect.retimed(was, now)]
        done = was.text_at[1]
    return "".join(parts) + content[done:]


def _words_by_utterance(annotation: Annotation) -> dict[int, list[Word]]:
    """A word that was added in a review belongs with its neighbour."""
    owned: defaultdict[int, list[Word]] = defaultdict(list)
    known = range(len(annotation.utterances))
    current = next((word.utterance for word in annotation.words if word.utterance in known), None)
    for word in annotation.words:
        current = word.utterance if word.utterance in known else current
        if current is not None:
            owned[current].append(word)
    return owned


def _retimed(annotation: Annotation, owned: dict[int, list[Word]], old: list[Cue], source: Dialect) -> Iterator[NewCue]:
    texts = [source.split(cue.text) for cue in old]
    words: list[list[Word]] = [[] for _ in old]
    for at, own in sorted(owned.items()):
        utterance = annotation.utterances[at]
        if utterance.cue is None or not 0 <= utterance.cue < len(old):
            raise InputError(f"Utterance {at + 1} names no cue of the subtitles that are kept with it.")
        words[utterance.cue] += own
        texts[utterance.cue] = _corrected(texts[utterance.cue], utterance.text, join_words(own))
    spans = _placed(
        [(milliseconds(cue.start), milliseconds(cue.end)) for cue in old],
        [_span(timed) if (timed := [word for word in own if word.span]) else None for own in words],
    )
    for cue, span, text, own in zip(old, spans, texts, words, strict=True):
        voices = {entry.speaker for entry in source.entries(cue)}  # a typed label is still in the text
        yield NewCue(*span, text, own, voices.pop() if len(voices) == 1 else None)


def _span(words: Sequence[Word]) -> Span:
    start = min(milliseconds(word.start) for word in words)
    return start, max(start + 1, *(milliseconds(word.end) for word in words))


def _corrected(text: Marked, given: str, now: str) -> Marked:
    """The cue with any word that was retyped since."""
    old, new = given.split(), now.split()
    if "".join(old) == "".join(new):
        return text
    changes = [change for change in Levenshtein.opcodes(old, new) if change.tag != "equal"]
    places, reached = [], len(text.plain)
    for word in reversed(old):
        if (reached := text.plain.rfind(word, 0, reached)) < 0:  # it was broken over two lines
            return Marked(now)
        places.append((reached, reached + len(word)))
    places.reverse()
    for change in reversed(changes):
        first, stop, typed = change.src_start, change.src_end, " ".join(new[change.dest_start : change.dest_end])
        if first < stop:
            text = text.spliced(places[first][0], places[stop - 1][1], typed)
        elif first:
            text = text.spliced(places[first - 1][1], places[first - 1][1], " " + typed)
        elif places:
            text = text.spliced(places[0][0], places[0][0], typed + " ")
    return _single_spaced(text)


def _single_spaced(text: Marked) -> Marked:
    for gap in reversed(list(re.finditer(r"(?m)(?<= ) +|^ +| +$", text.plain))):
        text = text.spliced(*gap.span(), "")
    return text


def _placed(old: Sequence[Span], new: Sequence[Span | None]) -> list[Span]:
    """Times for every cue. One without spoken words moves with its neighbours, and stays between them if it was."""
    timed = sorted((was, at) for at, was in enumerate(old) if new[at])
    spans = [span or was for span, was in zip(new, old, strict=True)]
    twins = {was: spans[at] for was, at in timed}  # the same line on another layer
    waiting: defaultdict[int, list[int]] = defaultdict(list)
    for at, was in enumerate(old):
        if not new[at] and was in twins:
            spans[at] = twins[was]
        elif not new[at] and timed:
            waiting[bisect_right(timed, (was, at))].append(at)
    for place, run in waiting.items():
        neighbours = (timed[place - 1][1] if place else None), (timed[place][1] if place < len(timed) else None)
        _fit_between(run, *neighbours, old, spans)
    return spans


def _fit_between(run: list[int], before: int | None, after: int | None, old: Sequence[Span], spans: list[Span]) -> None:
    """Set the `spans` of a run of cues, which move as the nearer neighbour did, and shrink if they must."""
    first, last = min(old[at][0] for at in run), max(old[at][1] for at in run)
    low, high, shifts = 0, math.inf, []
    if before is not None:
        shifts.append((abs(first - old[before][1]), spans[before][1] - old[before][1]))
        low = spans[before][1] if old[before][1] <= first else low
    if after is not None:
        shifts.append((abs(old[after][0] - last), spans[after][0] - old[after][0]))
        if last <= old[after][0]:
            start, end = spans[after]
            high = room = max(start, low + SHORTEST * len(run))  # where no pause is left, the next cue gives way
            spans[after] = (room if room < end else start), end
    scale = min(1.0, (high - low) / max(1, last - first))
    origin = max(low, min(first + min(shifts)[1], high - scale * (last - first)))
    for at in run:
        start, end = (round(origin + scale * (time - first)) for time in old[at])
        spans[at] = start, max(end, start + 1)
