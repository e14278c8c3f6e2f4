"""A transcript as it was typed, cut into words that keep their spelling and what stood between them."""

from typing import NamedTuple

import regex

from alignscope.errors import InputError, LimitError

MAX_CHARACTERS = 5_000_000  # about a hundred hours of speech

# [laughter], <VOCNOISE>, {NS}, [door slams]. A longer remark in brackets may well be read aloud.
TAG = r"\[[^\[\]\n]{1,40}\]|<[^<>\s][^<>\n]{0,39}>|\{[^{}\n]{1,40}\}"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
SPOKEN_SYMBOLS = "&%+=@$£€"

_OPENING = r"[\p{Ps}\p{Pi}]*"
_CLOSING = r"[\p{Pe}\p{Pf}\p{Po}—―]*"
_WORD = regex.compile(
    rf"(?:{TAG})[.,;:!?]*"
    rf"|{_OPENING}{UNSPACED}\p{{M}}*{_CLOSING}"
    # Up to a space, or just past a dash that joins two words.
    rf"|(?:(?!{UNSPACED}|{TAG}|{_OPENING}{UNSPACED}|--)[^\s—―\u200b])+(?:[—―]+|--+)?",
)
_SAYS_SOMETHING = regex.compile(rf"[\p{{L}}\p{{N}}]|^[{SPOKEN_SYMBOLS}][.,;:]?$|^(?:{TAG})")
_STARTS_WITH_TAG = regex.compile(TAG)
_INVISIBLE = regex.compile(r"\ufeff|\x1b\[[\d;]*m")  # byte-order marks, and the colours of a recogniser's terminal


class WrittenWord(NamedTuple):
    """A word with its punctuation. A lone dash or the like is no word: it is part of the separator."""

    text: str
    separator: str = " "
    line: int = 0


def is_tag(word: str) -> bool:
    return bool(_STARTS_WITH_TAG.match(word))


def has_words(text: str) -> bool:
    return any(_SAYS_SOMETHING.search(match[0]) for match in _WORD.finditer(_INVISIBLE.sub("", text)))


def require_words(text: str) -> None:
    """Raise if `text` is too long or has nothing to align."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"The transcript has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if not has_words(text):
        raise InputError(f"The transcript {'has only punctuation' if text.strip() else 'is empty'}: no word to align.")


def split_words(text: str) -> list[WrittenWord]:
    """The words of `text`. Each Chinese or Japanese character is a word, and so is a tag such as [door slams]."""
    text = "\n".join(_INVISIBLE.sub("", text).splitlines())
    matches = [match for match in _WORD.finditer(text) if _SAYS_SOMETHING.search(match[0])]
    words, line = [], 0
    for match, stop in zip(matches, [*(match.start() for match in matches[1:]), len(text)], strict=False):
        separator = text[match.end() : stop]
        words.append(WrittenWord(match[0], separator, line))
        line += "\n" in separator
    return words
