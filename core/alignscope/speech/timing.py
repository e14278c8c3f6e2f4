"""Where a model's spikes lie in a word. These numbers belong to the model: `python -m benchmarks.accuracy --fit`."""

from dataclasses import dataclass

from alignscope.speech.emissions import Emissions


@dataclass(frozen=True)
class Timing:
    """Seconds, but for the shares. "Held" is how long the model holds the word delimiter after a word.

    Two words meet at: last spike + lag + gap_share * the gap between their spikes + held_share * held.
    Before a pause, a word ends at: last spike + tail + held. After one, it starts at: first spike - lead.
    """

    lag: float = 0.0
    gap_share: float = 0.45
    held_share: float = 0.0
    vowel_lag: float = 0.0  # added to lag when the first word ends in a vowel, whose spike comes late in it
    lead: float = 0.07
    tail: float = 0.07


MEASURED = {
    "facebook/wav2vec2-base-960h": Timing(lag=-0.013, gap_share=0.4, held_share=0.3, vowel_lag=-0.01),
}
# A piece of a word has one spike, near its start, so most of the gap after it is still that word.
SUBWORD_GUESS = Timing(gap_share=0.75, tail=0.2)


def guess_timing(emissions: Emissions) -> Timing:
    return SUBWORD_GUESS if emissions.speller.has_subwords else Timing()
