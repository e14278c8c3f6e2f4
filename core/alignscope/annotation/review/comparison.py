"""Other opinions on where a word lies: the aligner's runners-up, and another annotation of the same recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from alignscope.annotation.evaluation.boundaries import match_words
from alignscope.annotation.model import Annotation, Word
from alignscope.annotation.review.document import Document, Entry


@dataclass(frozen=True)
class Alternative:
    """Another reading of a word. It has no times if it says that the word was not spoken."""

    word: Word
    gap: float  # how much worse than the best reading it scores, in nats


@dataclass(frozen=True)
class Disagreement:
    entry: Entry
    other: Word | None  # None if the other annotation lacks the word
    seconds: float  # the larger of the two boundaries' differences; infinite if only one side gives the word times


def match_all(left: Sequence[Word], right: Sequence[Word]) -> list[tuple[int, int]]:
    """`match_words`, with unspoken words taking part."""
    ours, theirs = ([word if word.span else Word(word.text, 0.0, 0.0) for word in side] for side in (left, right))
    return match_words(ours, theirs)


def disagreements(document: Document, other: Annotation) -> list[Disagreement]:
    """Each word of a review beside its counterpart in `other`, largest difference first, those with none last."""
    partners = dict(match_all([entry.word for entry in document.entries], other.words))
    found = []
    for index, entry in enumerate(document.entries):
        word = other.words[partners[index]] if index in partners else None
        ours, theirs = entry.word.span, word.span if word else None
        if ours and theirs:
            seconds = max(abs(ours[0] - theirs[0]), abs(ours[1] - theirs[1]))
        else:
            seconds = math.inf if ours or theirs else 0.0
        found.append(Disagreement(entry, word, seconds))
    return sorted(found, key=lambda row: (row.other is None, -row.seconds))
