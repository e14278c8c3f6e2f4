"""What subtitles show that was not said, or not said again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from alignscope.annotation.model import Utterance

# (door slams) or (IN FRENCH), before a line or as one. With a sentence's punctuation it is a whisper or a thought.
_DESCRIPTION = regex.compile(r"(?m)(?<=^[-–—♪ ]{0,4})[(（][^().?!。？！]{1,60}[)）]:? *")


def without_descriptions(text: str) -> str:
    return str(_DESCRIPTION.sub("", text))


def without_repeats(cues: Sequence[Utterance]) -> list[Utterance]:
    """Each word once, though a line is drawn on several layers, or rolls up and stays for the next cue."""
    cues = list({(cue.text, cue.start, cue.end, cue.speaker): cue for cue in cues}.values())
    repeated = [_repeated(before, cue) for before, cue in pairwise(cues)]
    grown = [length for length, cue in zip(repeated, cues[1:], strict=True) if 0 < length < len(cue.text)]
    # People do repeat each other. Only where most cues do so, and go on from there, is it the captions' doing.
    if 2 * sum(map(bool, repeated)) < len(repeated) or not grown or (len(cues) == 2 and grown[0] < 12):
        return cues
    return [cues[0], *(replace(cue, text=cue.text[length:]) for cue, length in zip(cues[1:], repeated, strict=True))]


def _repeated(before: Utterance, cue: Utterance) -> int:
    """How many characters at the start of the cue are the last lines of the one before."""
    if before.speaker != cue.speaker:
        return 0
    lines, flat = before.text.split("\n"), cue.text.replace("\n", " ")
    for first in range(max(0, len(lines) - 4), len(lines)):
        shown = " ".join(lines[first:])
        if flat.startswith(shown) and flat[len(shown) : len(shown) + 1] in ("", " "):
            return len(shown)
    return 0
