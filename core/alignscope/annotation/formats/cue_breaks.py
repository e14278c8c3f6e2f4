"""Breaking timed words into cues, where no subtitles were given."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from alignscope.annotation.model import Word, by_speaker, join_words

MAX_CHARACTERS = 84  # two rows of 42, the usual limit in subtitling
MAX_SECONDS = 7.0
LONGEST_PAUSE = 1.0


def break_into_cues(words: Sequence[Word]) -> list[Sequence[Word]]:
    """The spoken words in order of time, a speaker's line to a cue."""
    spoken = [word for word in words if word.span and word.text.strip()]
    cues = [
        cue
        for indices in by_speaker(spoken).values()
        for _, line in groupby((spoken[at] for at in indices), lambda word: (word.line, word.utterance))
        for cue in _cut(line)
    ]
    return sorted(cues, key=lambda cue: cue[0].start or 0.0)


def _cut(line: Iterable[Word]) -> Iterator[Sequence[Word]]:
    """A line that is too long is cut where it is best cut."""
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


def _pause(before: Word, after: Word) -> float:
    return (after.start or 0.0) - (before.end or 0.0)


def _length(words: Sequence[Word]) -> float:
    return (words[-1].end or 0.0) - (words[0].start or 0.0)


def _merit(before: Word, after: Word) -> float:
    """The pause between two words in seconds, and more for punctuation."""
    mark = before.text.rstrip("\"'”’»)」")[-1:]
    return _pause(before, after) + (1.0 if mark in ".?!。？！" else 0.3 if mark in ",;:—、，；" else 0.0)
