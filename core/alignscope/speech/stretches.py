"""What a path says was heard, in the order of time: words, and speech that the transcript does not cover."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alignscope.speech.emissions import Emissions
from alignscope.speech.transcript import Transcript

if TYPE_CHECKING:
    from alignscope import Alignment

UNTRANSCRIBED = -1
SPLITTING_PAUSE_SECONDS = 2.0  # untranscribed speech on both sides of a longer pause is listed apart


@dataclass(frozen=True)
class Stretches:
    """One entry for each stretch of speech. Frames count from the start of the recording."""

    words: np.ndarray  # the word's index, or UNTRANSCRIBED
    starts: np.ndarray  # first frame
    ends: np.ndarray  # last frame + 1

    def __len__(self) -> int:
        return len(self.words)


def find_stretches(emissions: Emissions, transcript: Transcript, alignment: "Alignment", first_frame: int) -> Stretches:
    starts, ends = alignment.group_bounds(transcript.word_tokens)
    words = np.flatnonzero(starts >= 0)
    starts, ends = starts[words], ends[words]

    # Where the wildcard was paid for between two words, all that the model hears between them is untranscribed.
    best = emissions.best_columns[first_frame : first_frame + len(alignment.positions)]
    is_letter = np.array([bool(piece.strip()) for piece in emissions.speller.pieces])
    frames = np.flatnonzero(is_letter[best])
    gaps = np.searchsorted(starts, frames, side="right")
    between_words = frames >= np.r_[0, ends][gaps]
    frames, gaps = frames[between_words], gaps[between_words]
    paid = np.isin(gaps, gaps[alignment.wildcard[frames]])
    frames, gaps = frames[paid], gaps[paid]
    apart = (np.diff(gaps) > 0) | (np.diff(frames) * emissions.frame_seconds > SPLITTING_PAUSE_SECONDS)
    firsts, lasts = frames[np.r_[True, apart][: len(frames)]], frames[np.r_[apart, True][: len(frames)]]

    starts, ends = np.r_[starts, firsts], np.r_[ends, lasts + 1]
    order = np.argsort(starts)
    words = np.r_[words, np.full(len(firsts), UNTRANSCRIBED)]
    return Stretches(words[order], starts[order] + first_frame, ends[order] + first_frame)
