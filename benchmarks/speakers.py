"""How right several speakers and given times come out. Nothing here is a timing.

    python -m benchmarks.speakers --data FOLDER [--model NAME]

FOLDER holds boundaries/, from which a conversation is cut, and emissions/{clean,noisy}.npz.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from alignscope.annotation.model import Utterance, Word
from alignscope.speech import Emissions, align_recording, load_emissions
from alignscope.speech.text.script import Script
from benchmarks.conversation import RATE, VOICES, conversation

FAR = 0.5  # seconds
MIXES = {
    "one channel, equally loud": [[1], [1]],
    "one channel, one voice 10 dB lower": [[1], [10 ** (-10 / 20)]],
    "a channel each": [[1, 0], [0, 1]],
    "a channel each, crosstalk at -12 dB": [[1, 10 ** (-12 / 20)], [10 ** (-12 / 20), 1]],
}


def spans(words: Sequence[Word]) -> np.ndarray:
    return np.array([(word.start, word.end) for word in words], np.float64)


def summary(errors: np.ndarray) -> str:
    """Of (words, 2) errors in seconds, where NaN is a word without times."""
    timed = errors[~np.isnan(errors[:, 0])]
    mean = f"{1000 * timed.mean():.0f} ms" if len(timed) else "-"
    far = np.count_nonzero(timed.max(1) > FAR)
    return f"{len(errors)} words, mean {mean}, {far} over {FAR} s, {len(errors) - len(timed)} without times"


def overlaps(data: Path, model: str | None, folder: Path) -> Iterator[str]:
    """Against each voice aligned alone."""
    voices, utterances = conversation(data, 100)
    soundfile.write(path := folder / "voices.wav", voices, RATE)
    speakers = np.array([each.speaker for each in utterances for _ in each.text.split()])
    truth = np.empty((len(speakers), 2))
    for channel, name in enumerate(VOICES):
        text = "\n".join(each.text for each in utterances if each.speaker == name)
        truth[speakers == name] = spans(align_recording(path, text, channel=channel, model=model).annotation.words)
    meeting = (truth[:, None, 0] < truth[:, 1]) & (truth[:, 0] < truth[:, None, 1]) & (speakers[:, None] != speakers)
    covered = meeting.any(1)
    untimed = Script(tuple(replace(each, start=None, end=None) for each in utterances))
    for name, gains in MIXES.items():
        soundfile.write(path, voices @ gains, RATE)
        for label, script in ("with times", Script(utterances)), ("without times", untimed):
            result = align_recording(path, script, model=model).annotation
            errors = np.abs(spans(result.words) - truth)
            estimated = np.array([word.status == "estimated" for word in result.words])
            yield f"{name}, {label}: {len(result.untranscribed)} stretches untranscribed"
            yield f"    said alone: {summary(errors[~covered])}"
            yield f"    overlapped: {summary(errors[covered])}"
            yield f"    estimated:  {summary(errors[estimated])}"


def cues(words: Sequence[Word], seed: int = 0) -> tuple[list[str], np.ndarray]:
    """Cues of 3 to 12 words, which begin up to 0.2 s early and stay on for up to 0.4 s."""
    rng = np.random.default_rng(seed)
    edges = np.cumsum(rng.integers(3, 13, len(words)))
    groups = np.split(np.arange(len(words)), edges[edges < len(words)])
    times = spans(words)
    given = np.array([(np.nanmin(times[group]), np.nanmax(times[group])) for group in groups])
    texts = [" ".join(words[index].text for index in group) for group in groups]
    return texts, given + rng.uniform(0, 1, given.shape) * [-0.2, 0.4]


def _one_wrong(given: np.ndarray) -> np.ndarray:
    return given + 60 * (np.arange(len(given)) == len(given) // 3)[:, None]


FAULTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "no times": lambda given: given * np.nan,
    "right": lambda given: given,
    "starts only, to the second": lambda given: np.floor(given) * [1, np.nan],
    "1 s late": lambda given: given + 1,
    "3 s late": lambda given: given + 3,
    "an hour late": lambda given: given + 3600,
    "25 for 23.976 frames a second": lambda given: given * (24000 / 1001) / 25,
    "40 s cut in the middle": lambda given: given + 40 * (given[:, :1] > given.mean()),
    "one cue a minute late": _one_wrong,
    "each tenth cue 2 s late": lambda given: given + 2 * (np.arange(len(given)) % 10 == 5)[:, None],
    "nonsense": lambda given: np.random.default_rng(0).permutation(given),
}


def wrong_times(data: Path) -> Iterator[str]:
    """Against the clean recording, aligned without times."""
    recordings: dict[str, Emissions] = {
        name: load_emissions(data / f"emissions/{name}.npz") for name in ("clean", "noisy")
    }
    words = align_recording(recordings["clean"]).annotation.words
    texts, given = cues(words)
    for name, emissions in recordings.items():
        for fault, damage in FAULTS.items():
            times = [[None if np.isnan(time) else time for time in row] for row in damage(given).tolist()]
            script = Script(tuple(Utterance(text, start, end) for text, (start, end) in zip(texts, times, strict=True)))
            result = align_recording(emissions, script)
            yield f"{name}, {fault}: {summary(np.abs(spans(result.annotation.words) - spans(words)))}"
            yield from (f"    {note}" for note in result.notes if "time" in note and "fit (" not in note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for line in (*overlaps(arguments.data, arguments.model, Path(folder)), *wrong_times(arguments.data)):
            print(line)


if __name__ == "__main__":
    main()
