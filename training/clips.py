"""Folders of speech as clips with their words, and each clip's labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from alignscope.errors import NoPathError
from alignscope.speech.acoustic.builtin.features import HOP, MARGIN, RATE, band_power
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.timing.phones.graph import PhoneGraph

_UNKNOWN = [("spn",) * 3]  # its steps teach the phone head nothing
_ANY_SOUND_COST = 3.0


class Labels(NamedTuple):
    states: np.ndarray  # the column of each step
    words: np.ndarray  # (words, 2): first step, and last + 1
    loss: float  # nats a step below the best state: high where the text is not what was said


@dataclass
class Clip:
    path: Path
    source: int  # which of the folders it is from
    words: list[str]

    @cached_property
    def samples(self) -> np.ndarray:
        """int16, a whole number of steps."""
        samples, rate = soundfile.read(self.path, dtype="int16", always_2d=True)
        samples = samples[:, 0] if rate == RATE else soxr.resample(samples[:, 0], rate, RATE)
        return samples[: len(samples) // HOP * HOP]

    @cached_property
    def graph(self) -> PhoneGraph:
        return PhoneGraph([cmudict.look_up(word) or _UNKNOWN for word in self.words])

    def power(self) -> np.ndarray:
        return band_power(np.pad(self.samples / np.float32(32768), MARGIN))

    def label(self, scores: np.ndarray) -> Labels | None:
        """From a score for each step and state. None if the clip is too short for its words."""
        best = scores.max(1)
        try:
            path = self.graph.align(np.column_stack([scores, scores[:, 1:].max(1) - _ANY_SOUND_COST]))
        except NoPathError:
            return None
        words = np.column_stack([path.starts, path.ends])
        return Labels(path.columns.astype(np.int16), words, float((best - path.emissions).mean()))


def find_clips(folders: Iterable[Path]) -> list[Clip]:
    """WAV and FLAC files whose text is in a .txt of the same name, or in a list as LibriSpeech and Kaldi keep them."""
    clips = []
    for source, folder in enumerate(folders):
        texts = dict(_listed_texts(folder))
        for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".wav", ".flac")):
            beside = path.with_suffix(".txt")
            text = beside.read_text() if beside.exists() else texts.get(path.stem, "")
            words = [word.strip('.,;:!?"') for word in text.lower().split()]
            if words and all(word.isascii() and word.replace("'", "").isalpha() for word in words):
                clips.append(Clip(path, source, words))
    return clips


def _listed_texts(folder: Path) -> Iterator[list[str]]:
    for listing in (*folder.rglob("*.trans.txt"), *folder.rglob("text")):
        yield from (row for line in listing.read_text().splitlines() if len(row := line.split(maxsplit=1)) == 2)
