"""A transcript as it was typed, cut into words that keep their spelling and what stood between them."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from alignscope.annotation.spacing import UNSPACED
from alignscope.errors import InputError, LimitError

MAX_CHARACTERS = 5_000_000  # about a hundred hours of speech

# Round brackets also hold asides that are spoken, so only these make a tag of them.
_SOUNDS = (
    r"laugh(?:s|ter|ing)|chuckl(?:es|ing)|giggl(?:es|ing)|sigh(?:s|ing)?|cough(?:s|ing)?|sniff(?:s|les)|gasps?|groans?"
    r"|sobs|applause|cheer(?:s|ing)|music|noise|(?:long )?pause|silence|cross-?talk|inaudible|unintelligible"
    r"|indistinct|clears throat"
)
# [laughter], <VOCNOISE>, {NS}, [door slams], (laughs). A longer remark in brackets may well be read aloud.
TAG = rf"\[[^\[\]\n]{{1,40}}\]|<[^<>\s][^<>\n]{{0,39}}>|\{{[^{{}}\n]{{1,40}}\}}|\((?i:{_SOUNDS})(?: [\d:]+)?\.?\)"
SPOKEN_SYMBOLS = "&%+=@$£€"

# No dictionary tells where the words of these scripts end, so the unit is what can never be divided.
_UNIT = (
    # Thai and Lao: a consonant, the vowels around it, a final that its vowel requires, and any silent letter.
    r"[เ-ไເ-ໄ]?[ก-ฮກ-ຮໜໝ](?:\p{M}?[\u0e31\u0e47\u0e37\u0eb1]\p{M}?[ก-ฮກ-ຮ](?![\p{M}ะาำະາຳ])|\p{M}*)[ะาำๅະາຳຽ]{0,2}(?:[ก-ฮ][ิุ]?์)?[ๆฯໆ]?"
    r"|[\p{Tibetan}&&\p{L}][\p{Tibetan}&&[\p{L}\p{M}]]*"  # a syllable, which ends in a dot
    # Khmer and Burmese: a stack of consonants with its vowels, and a final that is marked as one.
    rf"|{UNSPACED}(?:[\u17d2\u1039]\p{{L}}|[\p{{M}}ﾞﾟ]|\p{{L}}(?=\u1037?[\u103a\u1039\u17cb]))*"
)
_OPENING = r"[\p{Ps}\p{Pi}]{0,8}"
_CLOSING = r"[\p{Pe}\p{Pf}\p{Po}—―]*"
_WORD = regex.compile(
    r"([A-Za-z][A-Za-z'’,.;:!?]*+(?!\S)"  # most words, and much faster
    rf"|(?:{TAG})[.,;:!?]*"
    rf"|{_OPENING}(?:{_UNIT}){_CLOSING}"
    # Up to a space, or just past a dash that joins two words.
    rf"|(?:(?!{TAG}|{_OPENING}{UNSPACED}|--)[^\s—―\u200b])+(?:[—―]+|--+)?)",
    regex.V1,
)
_SAYS_SOMETHING = regex.compile(rf"[\p{{L}}\p{{N}}]|^[{SPOKEN_SYMBOLS}][.,;:]?$|^(?:{TAG})")
_STARTS_WITH_TAG = regex.compile(TAG)
_LINE_END = regex.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_INVISIBLE = regex.compile(r"\ufeff|\x1b\[[\d;]*m")  # byte-order marks, and the colours of a recogniser's terminal


class WrittenWord(NamedTuple):
    """A word with its punctuation. A lone dash or the like is no word: it is part of the separator."""

    text: str
    separator: str = " "
    line: int = 0


def is_tag(word: str) -> bool:
    return word[:1] in "[<{(" and bool(_STARTS_WITH_TAG.match(word))


def without_controls(text: str) -> str:
    """With \\n for every kind of line end, and no byte-order marks or colours."""
    return _LINE_END.sub("\n", _INVISIBLE.sub("", text))


def from_first_word(text: str) -> str:
    """Without the dash, the bullet or the space before its first word. A text that has no word gives ""."""
    first = next((match for match in _WORD.finditer(text) if _SAYS_SOMETHING.search(match[0])), None)
    return text[first.start() :] if first else ""


def require_words(text: str) -> None:
    """Raise if `text` is too long or has nothing to align."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"The transcript has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if not from_first_word(_INVISIBLE.sub("", text)):
        raise InputError(f"The transcript {'has only punctuation' if text.strip() else 'is empty'}: no word to align.")


def split_words(text: str) -> list[WrittenWord]:
    """The words of `text`. Each Chinese or Japanese character is a word, and so is a tag such as [door slams]."""
    parts = _WORD.split(without_controls(text))
    texts, separators = parts[1::2], parts[2::2]
    if silent := {each for each in set(texts) if not each[0].isalpha() and not _SAYS_SOMETHING.search(each)}:
        kept = [at for at in range(1, len(parts), 2) if parts[at] not in silent]
        texts = [parts[at] for at in kept]
        separators = ["".join(parts[at + 1 : stop]) for at, stop in pairwise([*kept, len(parts)])]
    lines = accumulate(["\n" in separator for separator in separators], initial=0)
    return list(map(WrittenWord._make, zip(texts, separators, lines, strict=False)))
