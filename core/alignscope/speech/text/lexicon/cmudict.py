"""The CMU Pronouncing Dictionary, which is shipped beside its licence as lines of `word P H O N E S`, by word."""

import lzma
from bisect import bisect_left
from functools import cache
from pathlib import Path

Pronunciation = tuple[str, ...]

PATH = Path(__file__).with_name("cmudict.txt.xz")


def look_up(word: str) -> tuple[Pronunciation, ...]:
    """Every pronunciation of a lower-case word. Bisection spares the time that building a dict would take."""
    entries = lines()
    return tuple(
        tuple(line.split()[1:]) for line in entries[bisect_left(entries, word + " ") : bisect_left(entries, word + "!")]
    )


@cache
def lines() -> list[str]:
    return lzma.decompress(PATH.read_bytes()).decode().splitlines()
