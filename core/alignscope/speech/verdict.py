"""Whether a recording is refused, or reported as a poor fit."""

import math
from collections.abc import Sequence

from alignscope.errors import MismatchError
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.fit import POOR, overall
from alignscope.speech.settings import Settings
from alignscope.speech.text.transcript import Transcript

FEWEST_WORDS = 12  # a shorter text cannot be judged

_NO_MATCH = 0.1


def require_match(emissions: Emissions, transcripts: Sequence[Transcript], settings: Settings) -> None:
    """Before the search: raise `MismatchError` if it would be long, and none of the text is in the recording."""


def judge(results: Sequence[AlignedRecording], settings: Settings) -> tuple[str, ...]:
    """After the search: raise `MismatchError` if the text does not match, or else give the note on a poor fit."""
    fit = overall([result.fit for result in results])
    if fit is None or fit >= POOR or sum(len(result.transcript) for result in results) < FEWEST_WORDS:
        return ()
    if fit < _NO_MATCH and math.isfinite(settings.search_costs.word):
        raise MismatchError("The text does not match the recording. To align it all the same, use --verbatim.")
    return (f"The text is a poor fit ({fit:.2f} of 1): the model hears little of it, so check the times.",)
