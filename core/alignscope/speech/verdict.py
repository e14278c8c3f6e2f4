"""Whether a recording is refused, or reported as a poor fit."""

import math
from collections.abc import Sequence

import numpy as np

from alignscope.errors import MismatchError
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.chance import Contrast, contrast
from alignscope.speech.fit import POOR, overall, spoken_pieces
from alignscope.speech.matching.anchors import Heard
from alignscope.speech.matching.languages import language_advice
from alignscope.speech.matching.survey import JUDGED_WORDS, LARGE_CELLS, LUCKY_WORDS, Survey
from alignscope.speech.settings import Settings
from alignscope.speech.text.transcript import Transcript

FEWEST_WORDS, FEWEST_WORDS_IN_NOISE = 12, 20  # in a shorter text, shuffles cannot tell right from wrong

_GOOD = 0.9  # below this, the model may be hearing a kindred language
_CHANCE_FIT = 0.4  # no wrong text comes near
_LEAST_FIT = 0.03  # such as a few words that two long texts share
_LEAST_EVIDENCE = 3.0  # standard deviations
_JUDGED_PIECES = 50


def require_match(emissions: Emissions, transcripts: Sequence[Transcript], settings: Settings) -> None:
    """Before the search: raise `MismatchError` if it would be long, and none of the text is in the recording."""
    if not transcripts or not _may_refuse(transcripts, settings):
        return
    surveys = [Survey(emissions, transcript, (0, emissions.frames), settings.costs) for transcript in transcripts]
    if any(each.cells(each.whole) <= LARGE_CELLS or len(each.anchored(each.whole)) for each in surveys):
        return
    if not any(each.probed(each.whole) for each in surveys):
        raise _refusal(emissions, transcripts, settings)


def judge(results: Sequence[AlignedRecording], settings: Settings) -> tuple[str, ...]:
    """After the search: raise `MismatchError` if the text does not match, or else give the note on a poor fit."""
    fit, transcripts = overall([result.fit for result in results]), [result.transcript for result in results]
    if fit is None or fit >= _GOOD or _spelled_words(transcripts) < FEWEST_WORDS:
        return ()
    emissions = results[0].emissions
    if fit >= POOR:
        return tuple(filter(None, [language_advice(emissions, transcripts, settings.language)]))
    if _may_refuse(transcripts, settings) and fit < _CHANCE_FIT and _is_wrong(results, fit):
        raise _refusal(emissions, transcripts, settings)
    advice = _advice(emissions, transcripts, settings, "Check the text and the times.")
    return (f"The text is a poor fit to the audio ({fit:.2f} of 1). {advice}",)


def _may_refuse(transcripts: Sequence[Transcript], settings: Settings) -> bool:
    return math.isfinite(settings.search_costs.word) and _spelled_words(transcripts) >= FEWEST_WORDS


def _spelled_words(transcripts: Sequence[Transcript]) -> int:
    return sum(int(np.count_nonzero(~transcript.estimated)) for transcript in transcripts)


def _is_wrong(results: Sequence[AlignedRecording], fit: float) -> bool:
    emissions, frames = results[0].emissions, results[0].frames
    short = _spelled_words([result.transcript for result in results]) < FEWEST_WORDS_IN_NOISE
    if short and Heard.of(emissions, frames).is_unsure(emissions, frames):
        return False
    return fit < _LEAST_FIT or _evidence(results) < _LEAST_EVIDENCE


def _evidence(results: Sequence[AlignedRecording]) -> float:
    """That of the spoken words, or of an even sample of them."""
    contrasts = []
    for result in results:
        pieces = spoken_pieces(result.transcript, result.alignment, result.frames[0], JUDGED_WORDS)
        pieces = pieces.only(pieces.sizes > LUCKY_WORDS)
        sample = np.arange(len(pieces.frames)) % (len(pieces.frames) // _JUDGED_PIECES + 1) == 0
        contrasts.append(contrast(result.emissions, result.transcript, pieces.only(sample), shuffles=24))
    return Contrast(*map(np.concatenate, zip(*contrasts, strict=True))).evidence


def _advice(emissions: Emissions, transcripts: Sequence[Transcript], settings: Settings, usual: str) -> str:
    return language_advice(emissions, transcripts, settings.language) or usual


def _refusal(emissions: Emissions, transcripts: Sequence[Transcript], settings: Settings) -> MismatchError:
    heard = emissions.heard(0, round(60 / emissions.frame_seconds)).split()[:12]
    sample = f" The model hears “{' '.join(heard).lower()} …”." if heard else ""
    advice = _advice(emissions, transcripts, settings, "Is it the right transcript?")
    return MismatchError(
        f"The text does not match the recording.{sample} {advice} To align it all the same, use --verbatim."
    )
