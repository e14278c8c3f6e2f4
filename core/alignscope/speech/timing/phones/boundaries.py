"""Where a best path's phones begin: the mean over all paths through them, moved to where people mark it."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

import alignscope as als
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import PAUSE, VOWELS, unstressed
from alignscope.speech.timing.phones.graph import ANY_SOUND, HASTE_COST, Segment, columns_of

ClassOffsets = Mapping[str, Mapping[str, float]]  # seconds, by the class before a boundary and the class after it

OFFSETS = Path(__file__).with_name("offsets.json")  # from: python -m benchmarks.phones --fit
CLASSES = {
    "pause": ("",),
    "vowel": VOWELS,
    "voiced stop": ("B", "D", "G", "JH"),
    "voiceless stop": ("P", "T", "K", "CH"),
    "sibilant": ("S", "Z", "SH", "ZH"),
    "fricative": ("F", "V", "TH", "DH", "HH"),
    "nasal": ("M", "N", "NG"),
    "approximant": ("L", "R", "W", "Y"),
}
SCALE = 0.5  # neighbouring steps say much the same, so their scores count for less than in full

_CLASS_OF = {phone: name for name, phones in CLASSES.items() for phone in phones}


def mean_boundaries(scores: np.ndarray, segments: Sequence[Segment]) -> tuple[np.ndarray, np.ndarray]:
    """The segments' n + 1 edges, in seconds from the first step, and the standard deviation of each."""
    runs = [[PAUSE] if segment.word < 0 else columns_of(segment.phone) for segment in segments]
    columns = np.array([PAUSE, *(column for run in runs for column in run)])
    progress = np.repeat(np.arange(len(runs) + 1), [1, *map(len, runs)])
    states = np.arange(1, len(columns))
    lasts = states[1:][progress[2:] == progress[:-2]]
    transitions = [
        als.Transition("stay", states, states, columns[states], 0.0, True),
        als.Transition("advance", states - 1, states, columns[states], 0.0, True),
        als.Transition("hasten", lasts - 2, lasts, columns[lasts], SCALE * HASTE_COST, True),
    ]
    topology = als.Topology(progress, transitions, states[-1])
    found = als.posteriors(SCALE * scores, np.full(len(runs), ANY_SOUND), blank=PAUSE, topology=topology)
    return np.r_[0, np.cumsum(found.durations)] * STEP_SECONDS, np.r_[found.start_spread, 0] * STEP_SECONDS


def corrected(edges: np.ndarray, phones: Sequence[str], offsets: ClassOffsets) -> np.ndarray:
    """The inner edges moved by their offsets, but never so far that a segment loses more than 80% of its length."""
    shifts = [offsets.get(class_of(before), {}).get(class_of(after), 0.0) for before, after in pairwise(phones)]
    room = 0.4 * np.diff(edges)
    return edges + np.r_[0, np.clip(shifts, -room[:-1], room[1:]), 0]


def class_of(phone: str) -> str:
    """A pause has the empty label."""
    return _CLASS_OF.get(unstressed(phone), "noise")


@cache
def fitted_offsets() -> ClassOffsets:
    return msgspec.json.decode(OFFSETS.read_bytes(), type=dict[str, dict[str, float]])
