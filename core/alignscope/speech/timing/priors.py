"""Where a model's spikes lie in a word. These numbers belong to the model: `python -m benchmarks.spectral_rule`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """Seconds, but for the share. The defaults are a first guess for a model that nobody has measured.

    Two words meet at: last spike + gap_share * the gap between their spikes + lag.
    Before a pause, a word ends at: last spike + the time for which the model holds the delimiter + tail.
    After one, it starts at: first spike - lead.
    """

    lag: float = 0.0
    gap_share: float = 0.5
    vowel_lag: float = 0.0  # added to lag when the first word ends in a vowel, whose spike comes late in it
    lead: float = 0.07
    tail: float = 0.07


MEASURED = {
    "facebook/wav2vec2-base-960h": Timing(lag=-0.005, vowel_lag=-0.013, lead=0.08, tail=0.06),
    "nvidia/parakeet-ctc-0.6b": Timing(lag=-0.025, gap_share=0.65, lead=0.055, tail=0.06),
}
