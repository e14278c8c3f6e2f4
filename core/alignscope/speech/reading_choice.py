"""Letting the audio choose between the readings of a word: is 1455 a year or an amount?"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel

import alignscope as als
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import Costs, trellis_options
from alignscope.speech.text.transcript import Reading, Transcript

CONTEXT_WORDS = 2
MAX_WINDOW_WORDS = 50  # more lie between two spoken words only in a passage that was left out

LIKELIEST = NEAREST = 8  # how many of a date's or a range's dozens of readings are scored

_UNKNOWN_READING = Reading((als.WILDCARD,))


def choose_readings(
    emissions: Emissions, transcript: Transcript, alignment: "als.Alignment", first_frame: int, costs: Costs
) -> dict[int, Reading]:
    """The words that fit better in another reading than the one in `alignment`, judged between their neighbours."""
    in_doubt = [word for word, ways in enumerate(transcript.readings) if ways[0].text is not None]
    if not in_doubt:
        return {}
    starts, ends = alignment.group_bounds(transcript.word_tokens)
    spoken = np.flatnonzero(starts >= 0)
    # The recording's two ends stand in for neighbours that are missing.
    places = np.r_[0, spoken, len(transcript) - 1]
    starts = first_frame + np.r_[0, starts[spoken], len(alignment.positions)]
    ends = first_frame + np.r_[0, ends[spoken], len(alignment.positions)]

    choices = {}
    for word in in_doubt:
        before, after = int(spoken.searchsorted(word)), int(spoken.searchsorted(word, side="right")) + 1
        first, last = max(before + 1 - CONTEXT_WORDS, 0), min(after - 1 + CONTEXT_WORDS, len(places) - 1)
        if places[last] - places[first] >= MAX_WINDOW_WORDS:
            continue
        in_use = transcript.readings[word][0]
        if (heard := emissions.heard(ends[before], starts[after])) == emissions.speller.read(in_use.tokens):
            continue
        part = transcript.part(places[first], places[last] + 1)
        ways = _shortlist(emissions, transcript.readings[word], heard)
        scored = _scored_readings(emissions, part, word - places[first], ways, (starts[first], ends[last]), costs)
        if (best := max(scored, key=lambda pair: pair[0], default=(0, in_use))[1]) != in_use:
            choices[word] = best
    return choices


def _shortlist(emissions: Emissions, ways: Sequence[Reading], heard: str) -> list[Reading]:
    """The likeliest readings, and those that are nearest to what the model heard."""
    others = sorted(ways[LIKELIEST:], key=lambda way: Indel.distance(emissions.speller.read(way.tokens), heard))
    return [*ways[:LIKELIEST], *others[:NEAREST]]


def _scored_readings(
    emissions: Emissions, part: Transcript, word: int, ways: Sequence[Reading], frames: tuple[int, int], costs: Costs
) -> Iterator[tuple[float, Reading]]:
    start, stop = frames
    is_number = any(map(str.isdigit, part.words[word])) and math.isfinite(costs.word + costs.wildcard)
    for reading in (*ways, _UNKNOWN_READING) if is_number else ways:
        trial = part.with_readings({word: reading})
        try:
            path = als.align(
                emissions.log_probs[start:stop], trial.tokens, blank=emissions.blank, **trellis_options(trial, costs)
            )
        except als.NoPathError:
            continue
        span = path.group_spans(trial.word_tokens)[word]
        if reading is not _UNKNOWN_READING:
            # Leaving a word out must not favour its shortest reading.
            longer = 0 if span else costs.word * (len(ways[0].tokens) - len(reading.tokens))
            yield path.score - longer, reading
        elif span and len(emissions.heard(start + span[0], start + span[1])) > 2:
            # A number said in a way that nobody listed. The wildcard fits anything, so it pays half of a skip.
            yield path.score - costs.wildcard_opening - costs.word / 2 * len(ways[0].tokens), reading
