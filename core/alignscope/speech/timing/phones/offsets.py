"""From where the model puts a boundary to where people mark it: a weighted sum of a few terms.

| term | says |
|---|---|
| pair, end, start | people mark these two classes, or this phone, earlier or later than the model does |
| release, onset | they leave out part of a phone's long last or first state |
| balance, share | two phones share their time as they usually do, above all where the model is unsure |
| change | they mark where the spectrum changes fastest |
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import PHONES, VOWELS, unstressed
from alignscope.speech.timing.phones.boundaries import Means

OFFSETS = Path(__file__).with_name("offsets.json")  # from: python -m benchmarks.people --fit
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
_LABELS = ("", *PHONES)
_NAMES = {
    "pair": [f"{before}, {after}" for before, after in product(CLASSES, CLASSES)],
    "end": _LABELS,
    "start": _LABELS,
    "release": CLASSES,
    "onset": CLASSES,
    "balance": ["where unsure"],
    "share": ["always"],
    "change": ["between phones", "after a pause", "before a pause"],
}
NAMES = [f"{term}: {name or 'pause'}" for term, names in _NAMES.items() for name in names]

# Geometric means in the training labels, in milliseconds.
_USUAL = {
    50: "AH IH UH D DH N",
    60: "B HH R T V",
    70: "EH UW G M",
    85: "IY K L NG P TH W Y Z",
    105: "AA AE AO ER EY OW F JH ZH",
    125: "CH S SH",
    145: "AW AY OY",
}
_USUAL_OF = np.array([next((ms for ms, phones in _USUAL.items() if each in phones.split()), 1) for each in _LABELS])
_CLASS_OF = np.array([next(at for at, own in enumerate(CLASSES.values()) if each in own) for each in _LABELS])
_INDEX_OF = {label: at for at, label in enumerate(_LABELS)}
_FIRST_OF_TERM = np.cumsum([0, *map(len, _NAMES.values())])[:-1]
_UNIT = 0.02  # seconds: the value of a constant term, so that all weights are alike in size
_LONGEST = 0.06  # a state that lasts longer is a sound drawn out, and says no more
_NEAR = 0.015


class Terms(NamedTuple):
    """Both have a row for each inner edge. Its shift is the sum of `weights[places] * seconds`."""

    places: np.ndarray  # in NAMES
    seconds: np.ndarray


def terms_of(phones: Sequence[str], means: Means, change: np.ndarray) -> Terms:
    """A pause has the empty label. `change` is that of the spectrum at the start of each step."""
    labels = np.array([_INDEX_OF.get(unstressed(phone), -1) for phone in phones])
    before, after, classes = labels[:-1], labels[1:], _CLASS_OF[labels]
    lasting, usual, doubt = np.diff(means.edges), _USUAL_OF[labels], means.spreads[1:-1] ** 2
    owed = (lasting[:-1] + lasting[1:]) * usual[:-1] / (usual[:-1] + usual[1:]) - lasting[:-1]
    owed = owed.clip(-_LONGEST, _LONGEST) * (before * after > 0)
    terms = [
        (classes[:-1] * len(CLASSES) + classes[1:], _UNIT),
        (before, _UNIT),
        (after, _UNIT),
        (classes[:-1], means.releases[:-1].clip(0, _LONGEST) * (before > 0)),
        (classes[1:], means.onsets[1:].clip(0, _LONGEST) * (after > 0)),
        (0, 2 * owed * doubt / (doubt + _NEAR**2)),
        (0, owed),
        ((before == 0) + 2 * (after == 0), 4 * _towards(change, means.edges[1:-1])),
    ]
    places, seconds = (np.column_stack(np.broadcast_arrays(*part)) for part in zip(*terms, strict=True))
    known = (np.minimum(before, after) >= 0)[:, None]  # nothing is known of a noise's edges
    return Terms((places + _FIRST_OF_TERM) * known, seconds * known)


def corrected(edges: np.ndarray, terms: Terms, weights: np.ndarray) -> np.ndarray:
    """The inner edges moved, but never so far that a segment loses more than 80% of its length."""
    room = 0.4 * np.diff(edges)
    return edges + np.r_[0, np.clip((weights[terms.places] * terms.seconds).sum(1), -room[:-1], room[1:]), 0]


@cache
def fitted_weights() -> np.ndarray:
    named = msgspec.json.decode(OFFSETS.read_bytes(), type=dict[str, float])
    return np.array([named.get(name, 0.0) for name in NAMES])


def _towards(change: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """From each edge to the centre of the change around it."""
    steps = np.rint(edges / STEP_SECONDS).astype(int)[:, None] + np.arange(-4, 5)
    away = steps * STEP_SECONDS - edges[:, None]
    weights = np.exp(-0.5 * (away / _NEAR) ** 2) * (change.take(steps, mode="clip") + 0.5) ** 2
    return (weights * away).sum(1) / weights.sum(1)
