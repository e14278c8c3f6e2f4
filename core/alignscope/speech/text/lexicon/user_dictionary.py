"""A user's own pronunciations, in the Montreal Forced Aligner's format: `word [probabilities] P H O N E S`."""

import unicodedata
from collections.abc import Mapping
from itertools import dropwhile

import regex

from alignscope.errors import InputError
from alignscope.files import StrPath, read_text
from alignscope.speech.acoustic.builtin.labels import CONSONANTS, VOWELS
from alignscope.speech.text.lexicon.cmudict import Pronunciation

NOISE, SILENCE = "spn", "sil"  # the Montreal Forced Aligner's names

_PHONES = {*CONSONANTS, *(vowel + stress for vowel in VOWELS for stress in ("", "0", "1", "2"))}
_NUMBER = regex.compile(r"[\d.]+(e-?\d+)?")
_NO_ENTRY = regex.compile(r"^\s*;;;.*|(^|\s)#\s+(?![A-Z]+\d?\b).*")  # the comments of CMU's own files
_VARIANT = regex.compile(r"(?<=.)\(\d+\)$")


def read_dictionary(path: StrPath) -> Mapping[str, tuple[Pronunciation, ...]]:
    """Each word's pronunciations, under its `key`. Probabilities are passed over: the audio chooses."""
    entries: dict[str, tuple[Pronunciation, ...]] = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := _NO_ENTRY.sub("", line).split()):
            continue
        labels = dropwhile(_NUMBER.fullmatch, fields[1:])
        phones = tuple(label.lower() if label.lower() in (NOISE, SILENCE) else label.upper() for label in labels)
        if not phones:
            raise InputError(f"Line {number} of {path} has no phones after “{fields[0]}”.")
        if wrong := [phone for phone in phones if phone not in _PHONES and phone not in (NOISE, SILENCE)]:
            raise InputError(
                f"Line {number} of {path} has “{fields[len(fields) - len(phones) + phones.index(wrong[0])]}”, which is "
                "not an ARPAbet phone. Write a word and then its phones, such as: tomato T AH0 M AA1 T OW2"
            )
        word = key(_VARIANT.sub("", fields[0]))
        entries[word] = (*entries.get(word, ()), phones)
    if not entries:
        raise InputError(f"{path} holds no pronunciations.")
    return entries


def key(word: str) -> str:
    """The form under which a word is looked up, whatever its case, apostrophes and Unicode form."""
    return regex.sub(r"[’‘ʼ]", "'", unicodedata.normalize("NFKC", word).casefold())
