"""What a word's spelling says about how it begins and ends. Rough, but it tells which way the spectrum turns."""

from functools import lru_cache

import regex
from anyascii import anyascii

VOWEL = 1.0
_SONORITY = dict.fromkeys("aeiou", VOWEL) | dict.fromkeys("lrwy", 0.8) | {"m": 0.5, "n": 0.5, "h": 0.2, "v": 0.2}
_NO_LETTER = regex.compile("[^a-z]")
_HISSING_START = regex.compile(r"[szj]|ch|c[eiy]")
_HISSING_END = regex.compile(r"(?:[szx]e?|[cg]e|[sc]h)$")
_SILENT_END = regex.compile(r"(?<=..[^aeiou])e$|(?<=n)g$|(?<=[aeiou])gh$")  # make, sing, though


@lru_cache(maxsize=1 << 16)
def edge_sounds(spelling: str) -> tuple[float, float, float, float]:
    """From 0 to 1: the sonority of the first sound and of the last, and whether the first and the last hiss."""
    letters = _NO_LETTER.sub("", anyascii(spelling).lower())
    if not letters:
        return 0.5, 0.5, 0.0, 0.0
    last = _SILENT_END.sub("", letters)[-1].replace("y", "i")
    hisses = _HISSING_START.match(letters), _HISSING_END.search(letters)
    return _SONORITY.get(letters[0], 0.0), _SONORITY.get(last, 0.0), float(bool(hisses[0])), float(bool(hisses[1]))
