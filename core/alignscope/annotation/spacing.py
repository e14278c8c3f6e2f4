"""Lines and spaces for words that come from a file which does not record them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from alignscope.annotation.model import Word

# Scripts written without spaces, and their punctuation.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3000-\u303f\u30fc\uff00-\uffef]"
)
_LONGEST_UNSPACED_WORD = 8


def usual_separator(before: str, after: str) -> str:
    """What stands between two words of a line."""
    return "" if _UNSPACED.search(before[-1:] + after[:1]) else " "


def are_phrases(labels: Sequence[str]) -> bool:
    """Whether labels are utterances rather than words. A word tier may hold the odd "New York"."""
    phrases = sum(len(label.split()) > 1 or len(_UNSPACED.findall(label)) > _LONGEST_UNSPACED_WORD for label in labels)
    return 3 * phrases > len(labels)


def with_separators(words: Sequence[Word]) -> tuple[Word, ...]:
    """The words, with separators that follow from their lines and their script."""
    spaced = [
        replace(word, separator="\n" if after.line != word.line else usual_separator(word.text, after.text))
        for word, after in pairwise(words)
    ]
    return (*spaced, *words[-1:])


def with_lines(words: Sequence[Word]) -> tuple[Word, ...]:
    """As `with_separators`, for words with no line numbers: an utterance is a line of its own."""
    if are_phrases([word.text for word in words]):
        words = [replace(word, line=line) for line, word in enumerate(words)]
    return with_separators(words)
