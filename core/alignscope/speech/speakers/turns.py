"""A script's utterances, spelled for a model as one transcript."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alignscope.annotation.model import Utterance
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.settings import Settings
from alignscope.speech.text.script import Script
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.text.words import split_words


@dataclass(frozen=True, eq=False)
class Turns:
    """Utterance i has the words from `edges[i]` to `edges[i + 1]`."""

    utterances: tuple[Utterance, ...]
    transcript: Transcript
    edges: np.ndarray

    @classmethod
    def of(cls, script: Script, emissions: Emissions, settings: Settings) -> "Turns":
        transcript = Transcript.from_text(
            script.text, emissions, language=settings.language, romanize=settings.romanize
        )
        counts = [len(split_words(utterance.text)) for utterance in script.utterances[:-1]]
        return cls(script.utterances, transcript, np.append(np.cumsum([0, *counts]), len(transcript)))

    def __len__(self) -> int:
        return len(self.utterances)

    @cached_property
    def owners(self) -> np.ndarray:
        """(words,): each word's utterance."""
        return np.repeat(np.arange(len(self)), np.diff(self.edges))

    @cached_property
    def speakers(self) -> np.ndarray:
        """(utterances,): a number for each speaker. Utterances that name none count as one speaker's."""
        numbers: dict[str | None, int] = {}
        return np.array([numbers.setdefault(utterance.speaker, len(numbers)) for utterance in self.utterances])

    @cached_property
    def given(self) -> np.ndarray:
        """(utterances, 2): the times in the file, and NaN where there is none that can be used."""
        times = np.array([(utterance.start, utterance.end) for utterance in self.utterances], np.float64)
        times[~np.isfinite(times)] = np.nan
        times[~(times[:, 1] >= times[:, 0]), 1] = np.nan
        return times

    def words(self, utterance: int | np.integer) -> np.ndarray:
        return np.arange(self.edges[utterance], self.edges[utterance + 1])

    def only(self, chosen: np.ndarray) -> "Turns":
        """The utterances for which `chosen` is true."""
        if chosen.all():
            return self
        utterances = tuple(self.utterances[index] for index in np.flatnonzero(chosen))
        transcript = excerpt(self.transcript, [np.flatnonzero(chosen[self.owners])])
        return Turns(utterances, transcript, np.r_[0, np.cumsum(np.diff(self.edges)[chosen])])


def excerpt(transcript: Transcript, runs: Sequence[np.ndarray]) -> Transcript:
    """Some runs of words as a transcript of their own, with no delimiter after a run."""
    words = np.concatenate(runs).tolist()
    delimited = np.array([transcript.delimited[word] for word in words])
    delimited[np.cumsum([len(run) for run in runs]) - 1] = False
    return replace(
        transcript.part(0, 0),
        written=tuple(transcript.written[word] for word in words),
        readings=tuple(transcript.readings[word] for word in words),
        delimited=tuple(delimited.tolist()),
    )
