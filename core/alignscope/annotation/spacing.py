"""Lines and spaces for words that come from a file which does not record them."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from alignscope.annotation.model import Word

UNSPACED = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ーｰ]&&[\p{L}\p{Nl}]]"
"""A letter of a script that is written without spaces, for `regex.V1`."""

_TAKES_NO_SPACE = regex.compile(  # such a letter with its marks, or the punctuation of these scripts
    rf"{UNSPACED}\p{{M}}*|[[\u3000-\u303f\uff00-\uffef\u0f0b-\u0f14\u104a\u104b\u17d4\u17d5]&&\p{{P}}]", regex.V1
)
_ENDS_UNSPACED = regex.compile(rf"(?r)(?:{_TAKES_NO_SPACE.pattern})\Z", regex.V1)
_LONGEST_UNSPACED_WORD = 8


def usual_separator(before: str, after: str) -> str:
    """What stands between two words of a line."""
    return "" if _ENDS_UNSPACED.match(before) or _TAKES_NO_SPACE.match(after) else " "


def are_phrases(labels: Sequence[str]) -> bool:
    """Whether labels are utterances rather than words. A word tier may hold the odd "New York"."""
    phrases = sum(
        len(label.split()) > 1 or len(_TAKES_NO_SPACE.findall(label)) > _LONGEST_UNSPACED_WORD for label in labels
    )
    return 3 * phrases > len(labels)


def with_separators(words: Sequence[Word]) -> tuple[Word, ...]:
    """The words, with separators that follow from their lines and their script. Speakers' lines may interleave."""
    spaced = list(words)
    next_on_line: dict[int, str] = {}
    for at, word in reversed(list(enumerate(words))):
        if after := next_on_line.get(word.line):
            spaced[at] = replace(word, separator=usual_separator(word.text, after))
        elif at + 1 < len(words):
            spaced[at] = replace(word, separator="\n")
        next_on_line[word.line] = word.text or " "
    return tuple(spaced)


def with_lines(words: Sequence[Word]) -> tuple[Word, ...]:
    """As `with_separators`, for words with no line numbers: an utterance is a line of its own."""
    if are_phrases([word.text for word in words]):
        words = [replace(word, line=line) for line, word in enumerate(words)]
    return with_separators(words)
