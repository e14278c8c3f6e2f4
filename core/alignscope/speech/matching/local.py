"""Local alignment of words to frames, as Smith and Waterman's of two sequences.

Each token that is spoken earns a gain, of about the information in a letter, and pays its regret. A right text comes
out ahead and any other behind, so leaving out text or speech costs only an opening, however long it is. The trellis
cannot price gaps so, because each of its skips is an arc and takes a frame.

| state | holds |
|---|---|
| sounding, resting | CTC's token, and the blank after it |
| other speech | before a word; it ends after a word's delimiter, and text may be left out there too |
"""

from typing import NamedTuple

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.trellis.kernels.jit import hot_loop, kernel

# Nats. These were fitted together, on damaged transcripts in noise: see docs/accuracy.md.
GAIN = 4.5  # for each token that is spoken
SKIP = 26.0  # for a run of words that is left out
SPEECH = 20.0  # for a stretch of other speech
_MOST_REGRET = 7.0  # in one frame: a model is never as sure as it says
_HURRY = 0.25  # for a token in the frame just after the one before
# What other speech earns in 20 ms: where a letter is likely nearby, where one wins, and for each nat of doubt.
_ACTIVE, _LETTER, _DOUBT, _QUIET = 0.6, 0.25, 0.8, -0.15
_LIKELY_LETTER = 6.0  # nats below the best label
_NEARBY_FRAMES = 3

_NEVER = np.float32(-1e30)
_BLANK, _DELIMITER, _OTHER = 0, 1, 2  # the first columns of the scores
# What each cell remembers of how it was reached,
_HURRIED, _FROM_SOUND, _BEGUN = 1, 2, 4
# and each place between two words.
_AFTER_SPEECH, _AFTER_SKIP, _SKIP_BEGINS, _SPEECH_BEGINS = 1, 2, 4, 8


class Text(NamedTuple):
    tokens: np.ndarray  # (L,)
    edges: np.ndarray  # (words + 1,) each word's first token, and L
    skip: np.ndarray  # (words + 1,) the price of beginning, or of ending, a run of words that is left out
    speech: np.ndarray  # (words + 1,) the price of other speech before each word
    allowed: np.ndarray  # (words, 2) the frames in which each word may begin

    def part(self, first: int, stop: int) -> "Text":
        edges, places = self.edges[first : stop + 1], slice(first, stop + 1)
        tokens = self.tokens[edges[0] : edges[-1]]
        return Text(tokens, edges - edges[0], self.skip[places], self.speech[places], self.allowed[first:stop])


class Path(NamedTuple):
    starts: np.ndarray  # (words,) each word's first frame, or -1
    ends: np.ndarray  # (words,) the frame after its last token, which may be the delimiter
    other: np.ndarray  # bool (words + 1,): whether other speech lies before each word

    @property
    def spoken(self) -> int:
        return int(np.count_nonzero(self.starts >= 0))

    @classmethod
    def empty(cls, words: int) -> "Path":
        return cls(np.full(words, -1), np.full(words, -1), np.zeros(words + 1, bool))


def best_path(emissions: Emissions, frames: np.ndarray, text: Text, gain: float) -> Path:
    """Through these frames of the recording. It takes a byte for each token in each frame."""
    columns, tokens = np.unique(text.tokens, return_inverse=True)
    tokens = np.where(text.tokens < 0, _OTHER, tokens + 3).astype(np.uint32)
    delimiter = -1 if emissions.delimiter is None else emissions.delimiter
    pace = min(1.0, emissions.frame_seconds / 0.02)
    scores = _scores(emissions.log_probs, frames, emissions.blank, delimiter, columns.clip(0), pace)
    cells = np.empty((len(frames) + 1, len(tokens) + 1), np.uint8)
    places = np.empty((len(cells), len(text.edges)), np.uint8)
    _sweep(scores, frames, text._replace(tokens=tokens), gain, cells, places)
    path = Path.empty(len(text.allowed))
    _trace(frames, text.edges, cells, places, path)
    return path


@kernel
def _scores(
    log_probs: np.ndarray, frames: np.ndarray, blank: int, delimiter: int, columns: np.ndarray, pace: float
) -> np.ndarray:
    """Minus the regret of the blank and the delimiter, the score of other speech, and then those of `columns`."""
    scores, active = np.zeros((len(frames), len(columns) + 3), np.float32), np.zeros(len(frames))
    for row, frame in enumerate(frames):
        here, letter = log_probs[frame], -np.inf
        for column in range(len(here)):
            if here[column] > letter and column != blank and column != delimiter:
                letter = here[column]
        peak = max(letter, here[blank], here[blank if delimiter < 0 else delimiter])
        scores[row, _BLANK] = _floored(here[blank] - peak)
        if delimiter >= 0:
            scores[row, _DELIMITER] = _floored(here[delimiter] - peak)
        for place, column in enumerate(columns):
            scores[row, place + 3] = _floored(here[column] - peak)
        if np.isfinite(peak):
            active[row] = 1 / (1 + np.exp(peak - letter - _LIKELY_LETTER))
            scores[row, _OTHER] = _LETTER * (letter == peak) - _DOUBT * _floored(min(peak, 0)) + _QUIET
    for row in range(len(frames)):
        nearby = 0.0
        for other in range(max(0, row - _NEARBY_FRAMES), min(len(frames), row + _NEARBY_FRAMES + 1)):
            nearby += active[other]
        # Never below a pause's score, or a word would move into the speech to gain its pauses.
        scores[row, _OTHER] = pace * max(0, scores[row, _OTHER] + _ACTIVE * nearby / (2 * _NEARBY_FRAMES + 1))
    return scores


@hot_loop
def _floored(score: float) -> float:
    return score if score > -_MOST_REGRET else -_MOST_REGRET  # NaN too


@kernel
def _sweep(
    scores: np.ndarray, frames: np.ndarray, text: Text, gain: float, cells: np.ndarray, places: np.ndarray
) -> None:
    """Unit u holds the states in which u tokens have begun. Row t of the tables tells of the moment before frame t."""
    tokens, units = text.tokens, len(text.tokens) + 1
    sounding, resting, ready = np.full(units, _NEVER), np.full(units, _NEVER), np.full(units, _NEVER)
    read, speaking = np.empty(units, np.float32), np.full(len(text.edges), -np.inf)
    hurry, earned = np.full(units, np.float32(_HURRY)), np.float32(gain)
    for unit in range(1, units - 1):
        if tokens[unit] == tokens[unit - 1]:
            hurry[unit] = _MOST_REGRET
    resting[0], parted = 0, 0.0  # `parted` is the score for the delimiter having been the last label
    for row in range(len(scores) + 1):
        marks = cells[row]
        for unit in range(units):
            hurried = sounding[unit] - hurry[unit]
            marks[unit] = (hurried > resting[unit]) * _HURRIED + (sounding[unit] > resting[unit]) * _FROM_SOUND
            ready[unit] = max(hurried, resting[unit])
        if row == len(scores):
            _between_words(text, -1, 0.0, 0.0, ready, speaking, places[row])
            break
        here = scores[row]
        _between_words(text, frames[row], parted, float(here[_OTHER]), ready, speaking, places[row])
        pause = here[_BLANK]
        parted = max(here[_DELIMITER], parted + pause)
        for unit in range(units - 1):
            read[unit] = here[tokens[unit]]
        for unit in range(units):
            resting[unit] = max(resting[unit], sounding[unit]) + pause
        later, marks = sounding[1:], marks[1:]
        for unit in range(units - 1):
            begun = ready[unit] + earned
            marks[unit] |= (begun > later[unit]) * _BEGUN
            later[unit] = max(begun, later[unit]) + read[unit]


@hot_loop
def _between_words(
    text: Text, frame: int, parted: float, other: float, ready: np.ndarray, speaking: np.ndarray, marks: np.ndarray
) -> None:
    """Raise `ready` at each word's start by the ways through gaps, and take other speech through this frame."""
    skipping, words = -np.inf, len(text.allowed)
    for word in range(words + 1):
        unit = np.uint64(text.edges[word])
        direct, spoke = ready[unit], speaking[word] + parted
        arrived, opened = max(direct, spoke), direct - text.speech[word]
        leaving, skipped = arrived - text.skip[word], skipping - text.skip[word]
        marks[word] = (
            (spoke > direct) * _AFTER_SPEECH
            + (skipped > arrived) * _AFTER_SKIP
            + (leaving > skipping) * _SKIP_BEGINS
            + (opened > speaking[word]) * _SPEECH_BEGINS
        )
        barred = word < words and not text.allowed[word, 0] <= frame < text.allowed[word, 1]
        ready[unit] = _NEVER if barred else max(arrived, skipped)
        skipping = max(skipping, leaving)
        speaking[word] = max(speaking[word], opened) + other


@hot_loop
def _trace(frames: np.ndarray, edges: np.ndarray, cells: np.ndarray, places: np.ndarray, path: Path) -> None:
    row, word = len(cells) - 1, len(edges) - 1
    unit = edges[word]
    while True:  # here the path is ready for the token after `unit`
        if unit == edges[word]:
            if places[row, word] & _AFTER_SKIP:
                word -= 1
                while not places[row, word] & _SKIP_BEGINS:
                    word -= 1
            if places[row, word] & _AFTER_SPEECH:
                path.other[word] = True
                row -= 1
                while not places[row, word] & _SPEECH_BEGINS:
                    row -= 1
            if not word:
                return
            unit = edges[word]
            word -= 1
        sounds = cells[row, unit] & _HURRIED
        while not sounds:
            row -= 1
            sounds = cells[row, unit] & _FROM_SOUND
        row -= 1
        path.ends[word] = max(path.ends[word], frames[row] + 1)
        while not cells[row, unit] & _BEGUN:
            row -= 1
        unit -= 1
        path.starts[word] = frames[row]
