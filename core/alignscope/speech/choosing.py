"""Letting the audio choose between the readings of a word: is 1455 a year or an amount?"""

import math

import numpy as np

import alignscope as als
from alignscope.speech.costs import Costs, trellis_options
from alignscope.speech.emissions import Emissions
from alignscope.speech.transcript import Reading, Transcript

CONTEXT_WORDS = 2


def choose_readings(
    emissions: Emissions, transcript: Transcript, frames: tuple[int, int], costs: Costs, topology: str
) -> Transcript:
    """The transcript with the reading that scores best in use for each word.

    A first alignment, in which the wildcard stands for the words in doubt, finds their neighbours. Each reading
    is then scored between those neighbours.
    """
    in_doubt = [word for word, ways in enumerate(transcript.readings) if len(ways) > 1]
    if not in_doubt:
        return transcript
    log_probs = emissions.log_probs[slice(*frames)]

    def align(part: Transcript, start: int, stop: int) -> "als.Alignment":
        options = trellis_options(part, costs)
        return als.align(log_probs[start:stop], part.tokens, blank=emissions.blank, topology=topology, **options)

    masked = transcript.with_readings(dict.fromkeys(in_doubt, Reading((als.WILDCARD,))))
    starts, ends = align(masked, 0, len(log_probs)).group_bounds(masked.word_tokens)
    anchors = np.flatnonzero((starts >= 0) & ~masked.estimated)

    def score(part: Transcript, word: int, reading: Reading, start: int, stop: int) -> float:
        try:
            return align(part.with_readings({word: reading}), start, stop).score
        except als.NoPathError:
            return -math.inf

    choices = {}
    for word, place in zip(in_doubt, np.searchsorted(anchors, in_doubt).tolist(), strict=True):
        before, after = place - CONTEXT_WORDS, place + CONTEXT_WORDS - 1
        first, start = (anchors[before], starts[anchors[before]]) if before >= 0 else (0, 0)
        last, stop = (
            (anchors[after], ends[anchors[after]]) if after < len(anchors) else (len(masked) - 1, len(log_probs))
        )
        part = masked.part(first, last + 1)
        choices[word] = max(transcript.readings[word], key=lambda way: score(part, word - first, way, start, stop))
    return transcript.with_readings(choices)
