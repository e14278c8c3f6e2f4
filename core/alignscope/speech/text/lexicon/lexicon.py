"""From a word as it was written to the ways in which it may sound."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import regex
from anyascii import anyascii

from alignscope.files import file_digest
from alignscope.speech.acoustic.builtin.labels import unstressed
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.text.lexicon.cmudict import Pronunciation
from alignscope.speech.text.lexicon.guessing import guess
from alignscope.speech.text.lexicon.user_dictionary import NOISE, key, read_dictionary
from alignscope.speech.text.readings import readings
from alignscope.speech.text.words import is_tag

Variants = tuple[Pronunciation, ...]

# Fillers and the weak forms of conversation, which CMU's dictionary lacks.
_CASUAL = {
    "uh": ["AA1"],
    "er": ["AH1"],
    "erm": ["ER1 M", "AH1 M"],
    "uhm": ["AH1 M"],
    "hm": ["HH M", "M"],
    "hmm": ["M"],
    "mhm": ["M HH M"],
    "mmhmm": ["M HH M"],
    "and": ["AH0 N"],
    "of": ["AH0"],
    "his": ["IH0 Z"],
    "her": ["ER0"],
    "he": ["IY0"],
    "them": ["AH0 M"],
    "you": ["Y AH0"],
    "your": ["Y ER0"],
    "you're": ["Y ER0"],
    "just": ["JH AH1 S"],
    "gonna": ["G AH0 N AH0"],
}
_CUT_OFF = regex.compile(r"[\"“]?([a-z]+)[-‐–][.,;:!?\"”]*")
_DRAWN_OUT = regex.compile(r"([a-z])\1{2,}")
_SIBILANTS, _VOICELESS = ("S", "Z", "SH", "ZH", "CH", "JH"), ("P", "T", "K", "F", "TH")
_LONGEST_ACRONYM = 5


class Spoken(NamedTuple):
    parts: tuple[Variants, ...]  # one for each word that is said: "2014" has two
    guessed: tuple[str, ...] = ()  # those of these words that no dictionary has


class Lexicon:
    """The user's entries replace CMU's. What neither has is guessed."""

    def __init__(self, own: Mapping[str, Variants] | None = None) -> None:
        self._own = own or {}

    def say(self, word: str, reading: str | None = None, following: str = "") -> Spoken:
        """`reading` is how the first pass heard it, and `following` is the next word, which a cut-off one may begin."""
        written = key(word)
        for form in (written, written.rstrip(".,;:!?"), regex.sub(r"^\p{P}+|\p{P}+$", "", written)):
            if form in self._own:
                return Spoken((self._own[form],))
        if cut_off := _CUT_OFF.fullmatch(written):
            return Spoken((_distinct(self._cut_off(cut_off[1], following)),))
        said = () if is_tag(word) else (reading or next(iter(readings(word)), "")).split()
        if not said or not all(regex.fullmatch(r"[\p{Latin}\p{M}']+", part) for part in said):
            return Spoken((((NOISE,),),))
        known = [self._known(part) for part in said]
        parts = tuple(_distinct(ways or self._guesses(part)) for part, ways in zip(said, known, strict=True))
        return Spoken(parts, tuple(part for part, ways in zip(said, known, strict=True) if not ways))

    def _known(self, word: str) -> Variants:
        letters = _letters(word)
        if ways := self._listed(word) or self._listed(letters):
            return ways
        if _DRAWN_OUT.search(letters):  # "ummm", "goood"
            return self._known(_DRAWN_OUT.sub(r"\1\1", letters)) + self._known(_DRAWN_OUT.sub(r"\1", letters))
        if word.endswith("'s"):
            return tuple(map(_with_s, self._known(word[:-2])))
        return ()

    def _listed(self, word: str) -> Variants:
        return self._own.get(word) or (*cmudict.look_up(word), *(tuple(way.split()) for way in _CASUAL.get(word, ())))

    def _guesses(self, word: str) -> Variants:
        letters = _letters(word)
        ways = [guess(letters)]
        if len(letters := letters.replace("'", "")) <= _LONGEST_ACRONYM or not regex.search("[aeiouy]", letters):
            ways.append(tuple(phone for letter in letters for phone in cmudict.look_up(letter + ".")[0]))
        return tuple(ways)

    def _cut_off(self, start: str, following: str) -> Variants:
        """As it is spelled, or as about so many phones of the word that the speaker then gets out."""
        ways = self._known(start) if len(start) > 2 else ()  # "s-" is not the letter's name
        if key(following).startswith(start):
            sizes = range(max(1, len(start) - 2), len(start) + 1)
            ways += tuple(way[:size] for way in self.say(following).parts[0] for size in sizes)
        rest = guess(_letters(start) + "at")[:-2] if not regex.search("[aeiouy]", start) else guess(_letters(start))
        return (*ways, rest)


def lexicon_for(dictionary: Path | None) -> Lexicon:
    """With the entries of a user's file, which is read again only when it changes."""
    return _lexicon(dictionary, file_digest(dictionary) if dictionary and dictionary.is_file() else None)


@lru_cache(maxsize=4)
def _lexicon(dictionary: Path | None, _digest: str | None) -> Lexicon:
    return Lexicon(read_dictionary(dictionary) if dictionary else None)


def _letters(word: str) -> str:
    return regex.sub(r"[^a-z']", "", anyascii(word).lower())


def _with_s(stem: Pronunciation) -> Pronunciation:
    return stem + (("IH0", "Z") if stem[-1] in _SIBILANTS else ("S",) if stem[-1] in _VOICELESS else ("Z",))


def _distinct(ways: Iterable[Pronunciation]) -> Variants:
    """The model does not hear stress, so of variants that differ only in that, the first stands for all."""
    firsts: dict[Pronunciation, Pronunciation] = {}
    for way in filter(None, ways):
        firsts.setdefault(tuple(map(unstressed, way)), way)
    return tuple(firsts.values()) or ((NOISE,),)
