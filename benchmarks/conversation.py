"""A two-voice conversation, cut together from read speech, of which each voice is also known alone."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from alignscope import annotation, speech
from alignscope.annotation.model import Utterance

RATE = 16_000
VOICES = {"A": "4088", "B": "4406"}
PAUSE = 0.1  # seconds of silence at which a clip may be cut


class Conversation(NamedTuple):
    voices: np.ndarray  # (samples, 2)
    utterances: tuple[Utterance, ...]


def phrases(data: Path, reader: str) -> Iterator[tuple[str, np.ndarray]]:
    """The stretches between a reader's pauses, all equally loud."""
    for path in sorted((data / "boundaries").glob(f"{reader}-*.flac")):
        samples = soundfile.read(path)[0]
        samples *= 0.05 / samples.std()
        words = [(word.text, *word.span) for word in annotation.read(path.with_suffix(".TextGrid")).words if word.span]
        cuts = [0, *(i for i in range(1, len(words)) if words[i][1] - words[i - 1][2] > PAUSE), len(words)]
        for first, stop in pairwise(cuts):
            text = " ".join(word[0] for word in words[first:stop])
            start, end = max(0, words[first][1] - PAUSE / 2), words[stop - 1][2] + PAUSE / 2
            if "<" not in text:
                yield text, samples[round(start * RATE) : round(end * RATE)]


def example_phrases(speed: float) -> Iterator[tuple[str, np.ndarray]]:
    """The lines of the shipped example, in a voice that is lower and slower or higher and faster."""
    samples = soxr.resample(speech.Audio(speech.examples.AUDIO).read(rate=RATE), RATE * speed, RATE)
    aligned = speech.align_recording(speech.examples.speech()).annotation
    for _, line in groupby((word for word in aligned.words if word.span), lambda word: word.line):
        words = list(line)
        start, end = (round(time / speed * RATE) for time in (words[0].start - PAUSE / 2, words[-1].end + PAUSE / 2))
        yield " ".join(word.text for word in words), samples[max(start, 0) : end]


def made_up() -> Conversation:
    """For where there are no real recordings: two voices say the example's lines in turn, with one overlap."""
    turns = zip(example_phrases(1.0), example_phrases(0.88), strict=True)
    voices, utterances, start = np.zeros((30 * RATE, 2)), [], 0.3
    for number, (text, samples) in enumerate(phrase for pair in turns for phrase in pair):
        voices[round(start * RATE) :][: len(samples), number % 2] = samples
        end = start + len(samples) / RATE
        utterances.append(Utterance(text, round(start, 2), round(end, 2), list(VOICES)[number % 2]))
        start = end + (-0.25 if number == 2 else 0.4)
    voices = voices[: round(start * RATE)]
    return Conversation(voices + np.random.default_rng(0).normal(0, 2e-4, voices.shape), tuple(utterances))


def write_call(path: Path, talk: Conversation, copies: int = 1) -> None:
    """Both voices on one channel, over and over, with the utterances beside it as STM."""
    mixed = talk.voices.sum(1).astype(np.float32)
    soundfile.write(path, np.tile(mixed / max(np.abs(mixed).max(), 1), copies), RATE)
    lines = (
        f"call 1 {each.speaker} {each.start + shift:.2f} {each.end + shift:.2f} {each.text}\n"
        for shift in np.arange(copies) * len(mixed) / RATE
        for each in sorted(talk.utterances, key=lambda each: each.start)
    )
    path.with_suffix(".stm").write_text("".join(lines), "utf-8")


def conversation(data: Path, seconds: float, seed: int = 0) -> Conversation:
    """Turns of two phrases. Half begin up to 1.5 s before the last has ended, and long ones get a short remark."""
    rng = np.random.default_rng(seed)
    found = [list(phrases(data, reader)) for reader in VOICES.values()]
    remarks = [[phrase for phrase in own if len(phrase[1]) < RATE] for own in found]
    longer = [[phrase for phrase in own if len(phrase[1]) >= RATE] for own in found]
    for pool in (*remarks, *longer):
        rng.shuffle(pool)
    voices, utterances, free = np.zeros((round((seconds + 20) * RATE), 2)), [], [0.0, 0.0]

    def say(voice: int, start: float, text: str, samples: np.ndarray) -> None:
        voices[round(start * RATE) :][: len(samples), voice] = samples
        free[voice] = start + len(samples) / RATE
        utterances.append(Utterance(text, round(start, 2), round(free[voice], 2), list(VOICES)[voice]))

    voice = 0
    while max(free) < seconds:
        start = max(
            free[voice] + 0.2, max(free) + (rng.uniform(0.1, 0.8) if rng.random() < 0.5 else -rng.uniform(0.3, 1.5))
        )
        texts, sounds = zip(longer[voice].pop(), longer[voice].pop(), strict=True)
        say(voice, start, " ".join(texts), np.concatenate(sounds))
        if free[voice] - start > 4.5 and remarks[1 - voice]:
            say(1 - voice, rng.uniform(start + 1.7, free[voice] - 2.7), *remarks[1 - voice].pop())
        voice = 1 - voice
    voices = voices[: round((max(free) + 0.5) * RATE)]
    return Conversation(voices + rng.normal(0, 2e-4, voices.shape), tuple(utterances))
