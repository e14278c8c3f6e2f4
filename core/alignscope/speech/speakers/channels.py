"""A speaker on each channel: telling it from ordinary stereo, finding whose each is, and ignoring crosstalk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from alignscope.annotation.model import Annotation, Utterance
from alignscope.progress import Progress, share
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS as PHONE_STEP_SECONDS
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import align_transcript
from alignscope.speech.costs import DEFAULT_COSTS
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings
from alignscope.speech.sources import audio_of, emissions_at_hand, emissions_of
from alignscope.speech.speakers.hearing import SHARED, discounted, discounted_phones
from alignscope.speech.speakers.passes import align_turns
from alignscope.speech.speakers.turns import Turns
from alignscope.speech.text.script import Script

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio

STEP_SECONDS = 0.1

_STEPS_AT_ONCE = 600
_SPEECH_RANGE = 25  # decibels below the peak
_MOST_GAIN = 12  # by which a quiet channel is raised to the others
_LEAD = 4  # by which a channel must be the loudest
_CROSSTALK_TRUST = 0.01
_UNDECIDED = 0.15
_DECIDED_WORDS = 0.8  # the share whose speakers must have a clear channel


@dataclass(frozen=True, eq=False)
class Levels:
    decibels: np.ndarray  # (steps, channels), below each channel's peak

    @classmethod
    def of(cls, channels: "Sequence[Audio]") -> "Levels":
        decibels = 10 * np.log10(np.column_stack([_power(audio) for audio in channels]) + 1e-12)
        peaks = np.percentile(decibels, 99.8, axis=0)
        return cls(decibels - np.maximum(peaks, peaks.max() - _MOST_GAIN))

    @cached_property
    def leads(self) -> np.ndarray:
        """bool (steps, channels): where there is sound, and it is clearly loudest on this channel."""
        second = np.sort(self.decibels, axis=1)[:, -2:-1]
        return (self.decibels > second + _LEAD) & (self.decibels > -_SPEECH_RANGE)

    @cached_property
    def voiced(self) -> list[int]:
        """The channels that have a voice of their own. In ordinary stereo none has: the sides move together."""
        sounding = np.count_nonzero(self.decibels.max(1) > -_SPEECH_RANGE)
        counts = self.leads.sum(0)
        own = np.flatnonzero(counts >= max(2, sounding / 200)).tolist()
        return own if len(own) > 1 and counts.sum() > 0.4 * sounding else []

    def leak(self, channel: int) -> float:
        """Decibels: the other voices on a channel, against their level on their own."""
        theirs = self._others_lead(channel)
        return (
            float(np.percentile((self.decibels[:, channel] - self._others(channel))[theirs], 30))
            if theirs.any()
            else -np.inf
        )

    def is_crossed(self, channel: int) -> bool:
        return self.leak(channel) > -_SPEECH_RANGE

    def without_crosstalk(self, emissions: Emissions, channel: int) -> Emissions:
        """A channel's emissions, with little trust in them where it has no more than what leaks in from the others."""
        own, others = self.decibels[:, channel], self._others(channel)
        echoing = np.maximum(others, np.r_[others[:1], others[:-1]] - 6)
        speaks = (own > echoing + self.leak(channel) + _LEAD) & (own > -_SPEECH_RANGE - _MOST_GAIN)
        both = SHARED if self.is_crossed(channel) else 1.0
        trust = np.where(
            _widened(self._others_lead(channel), 2), np.where(_widened(speaks, 1), both, _CROSSTALK_TRUST), 1.0
        )

        def each(count: int, seconds: float) -> np.ndarray:
            return trust.take((np.arange(count) * seconds / STEP_SECONDS).astype(int), mode="clip")

        emissions = discounted(emissions, each(emissions.frames, emissions.frame_seconds))
        if (costs := emissions.phone_scores) is None:
            return emissions
        return replace(emissions, phone_scores=discounted_phones(costs, each(len(costs), PHONE_STEP_SECONDS)))

    def _others(self, channel: int) -> np.ndarray:
        return np.delete(self.decibels, channel, axis=1).max(1)

    def _others_lead(self, channel: int) -> np.ndarray:
        return np.delete(self.leads, channel, axis=1).sum(1) > 0


@dataclass(frozen=True, eq=False)
class Channels:
    """What the model heard on each channel that has a voice of its own."""

    emissions: Mapping[int, Emissions]
    levels: Levels
    stated: list[int] | None  # each utterance's channel, if the file tells
    mixed: Callable[[], Emissions]  # those of the mean of all

    def of(self, turns: Turns, settings: Settings) -> list[int] | None:
        """Each utterance's channel, or None if the speakers have none of their own."""
        if self.stated:
            return self.stated
        scores = self._fits(turns, settings)
        if not (clear := _is_clear(scores)).all():
            scores[~clear] += self._loudness(turns, settings)[~clear] / 2
            if _is_clear(scores)[turns.speakers[turns.owners]].mean() < _DECIDED_WORDS:
                return None
        channels: list[int] = np.array(list(self.emissions))[scores.argmax(1)][turns.speakers].tolist()
        return channels

    def _fits(self, turns: Turns, settings: Settings) -> np.ndarray:
        """(speakers, channels): how well the text of each fits each."""
        lenient = replace(settings, verbatim=False, costs=DEFAULT_COSTS)
        texts = [turns.only(turns.speakers == speaker).transcript for speaker in range(turns.speakers.max() + 1)]
        fits = [
            [
                align_transcript(emissions, text, lenient).fit.of(0, len(text)) or 0.0
                for emissions in self.emissions.values()
            ]
            for text in texts
        ]
        return np.array(fits)

    def _loudness(self, turns: Turns, settings: Settings) -> np.ndarray:
        """(speakers, channels): each channel's share of the lead under each speaker's words, aligned to the mean.

        It tells for those who say the same as another, or very little.
        """
        words = align_turns(self.mixed(), turns, settings).words
        leads = self.levels.leads[:, list(self.emissions)]
        counts = np.zeros((turns.speakers.max() + 1, leads.shape[1]))
        for word, speaker in zip(words, turns.speakers[turns.owners], strict=True):
            if word.span:
                counts[speaker] += leads[int(word.span[0] / STEP_SECONDS) : int(word.span[1] / STEP_SECONDS) + 1].sum(0)
        return counts / counts.sum(1, keepdims=True).clip(1)


def separate_channels(
    recording: Recording, script: Script, settings: Settings, progress: Progress | None = None
) -> Channels | None:
    """Run the model on each speaker's channel. None, and no run, unless the speakers have channels of their own."""
    named = any(utterance.speaker is not None or utterance.channel for utterance in script.utterances)
    if not named or settings.channel is not None or not recording.has_sound or recording.emissions:
        return None
    if (count := audio_of(recording, settings).channels) == 1:
        return None
    alone = [replace(settings, channel=channel) for channel in range(count)]
    sounds = [audio_of(recording, each) for each in alone]
    levels = Levels.of([sound.clip(*recording.stretch) if recording.stretch else sound for sound in sounds])
    stated = _stated_channels(script.utterances, count)
    if stated and not levels.leads[:, sorted(set(stated))].any(0).all():
        stated = None  # the file was mixed down since
    if not (numbers := sorted(set(stated or levels.voiced))):
        return None
    emissions = {}
    for done, number in enumerate(numbers):
        stage = share(progress, done / len(numbers), (done + 1) / len(numbers))
        emissions[number] = levels.without_crosstalk(emissions_of(recording, alone[number], stage), number)
    return Channels(emissions, levels, stated, lambda: emissions_of(recording, settings))


def emissions_by_speaker(recording: Recording, settings: Settings, result: Annotation) -> dict[str | None, Emissions]:
    """For each speaker who was aligned on a channel of their own, its emissions, if they are still in the cache."""
    if not recording.has_sound or recording.emissions or settings.channel is not None:
        return {}
    channels = {each.speaker: each.channel for each in result.utterances if each.channel is not None}
    cached = {
        number: emissions_at_hand(recording, replace(settings, channel=number)) for number in set(channels.values())
    }
    return {speaker: emissions for speaker, number in channels.items() if (emissions := cached[number])}


def _stated_channels(utterances: Sequence[Utterance], count: int) -> list[int] | None:
    """Each utterance's channel, if the file tells. To put everyone on the first is how files say nothing."""
    stated = [utterance.channel for utterance in utterances if utterance.channel is not None]
    return stated if len(stated) == len(utterances) and 0 < max(stated) < count else None


def _power(audio: "Audio") -> np.ndarray:
    steps, size = max(1, int(audio.duration / STEP_SECONDS)), STEP_SECONDS * audio.rate
    power = np.zeros(steps)
    for first in range(0, steps, _STEPS_AT_ONCE):
        count = min(_STEPS_AT_ONCE, steps - first)
        samples = audio.read(first * STEP_SECONDS, (first + count) * STEP_SECONDS)
        changes = np.diff(samples, prepend=samples[:1])  # hum and a constant offset drop out
        power[first : first + count] = np.add.reduceat(np.square(changes), (np.arange(count) * size).astype(int)) / size
    return power


def _widened(steps: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(steps, np.ones(2 * reach + 1))[reach:-reach] > 0


def _is_clear(scores: np.ndarray) -> np.ndarray:
    second, best = np.sort(scores)[:, -2:].T
    return best - second > _UNDECIDED
