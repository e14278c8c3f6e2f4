"""`align_recording` from emissions, with the default costs, on long texts that do not match.

    python -m benchmarks.mismatch [--data FOLDER] [--quick]

U is torchaudio's time for twelve minutes of clean speech, in the same run. Long inputs are copies of twelve minutes:
plain ones repeat every phrase, and permuted ones each have their own letters, in the columns and in the text alike.
Where it is affordable, the score is checked against that of the same search without the pipeline's pins.
"""

import math
import multiprocessing
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

import alignscope as als
from alignscope.errors import MismatchError
from alignscope.speech import AlignedRecording, Emissions, align_recording, examples, load_emissions
from benchmarks import measure

CHECKED_CELLS = 12_000_000_000  # an hour


class Job(NamedTuple):
    emissions: Emissions
    text: str

    def align(self) -> AlignedRecording | None:
        """None if it is refused. The emissions are new each time, so that nothing derived from them is kept."""
        with suppress(MismatchError):
            return align_recording(replace(self.emissions), self.text)
        return None


class Copies(NamedTuple):
    source: Emissions
    permuted: bool

    def text(self, copy: int) -> str:
        return (self.source.text or "").upper().translate(str.maketrans(ascii_uppercase, self._letters(copy)))

    def job(self, spoken: Sequence[int], written: Sequence[int]) -> Job:
        source, letters = self.source, [self.source.vocabulary.index(letter) for letter in ascii_uppercase]
        log_probs = np.tile(source.log_probs, (len(spoken), 1))
        for rows, copy in zip(np.split(log_probs, len(spoken)), spoken, strict=True):
            rows[:, [source.vocabulary.index(letter) for letter in self._letters(copy)]] = source.log_probs[:, letters]
        emissions = replace(source, log_probs=log_probs, audio_seconds=None, spectrum=None, text=None, tokens=None)
        return Job(emissions, "\n".join(map(self.text, written)))

    def _letters(self, copy: int) -> str:
        order = np.random.default_rng(copy).permutation(26) if self.permuted and copy else range(26)
        return "".join(ascii_uppercase[letter] for letter in order)


def uncut_score(result: AlignedRecording) -> float:
    return als.align(result.emissions.log_probs, result.transcript.tokens, **result.options | {"pins": ()}).score


def source(data: Path | None, name: str) -> Emissions:
    return load_emissions(data / "emissions" / f"{name}.npz") if data else examples.speech()


def jobs(clean: Copies, mixed: Copies) -> Iterator[tuple[str, Job]]:
    hour = clean.job(range(5), range(5))
    extra = " ".join(mixed.text(99).split()[:300])
    yield "an hour of clean, with 300 unspoken words at the end", hour._replace(text=f"{hour.text}\n{extra}")
    yield "12 minutes against a text 5 times as long", clean.job([2], range(5))
    yield "12 minutes against a text 10 times as long", clean.job([4], range(10))
    yield "an hour of mixed", mixed.job(range(5), range(5))
    wrong = f"{mixed.text(2)}\n{mixed.text(3)}"
    yield "25 minutes with a wholly wrong text, to the refusal", clean.job([0, 1], [])._replace(text=wrong)


def ten_hours(data: Path | None, permuted: bool, book: bool) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB. The book has another chapter after every fifth."""
    mixed = Copies(source(data, "mixed"), permuted)
    mixed.job(range(2), range(3)).align()  # loads the kernels
    chapters = range(60 if book else 50)
    job = mixed.job([chapter for chapter in chapters if not book or chapter % 6 < 5], chapters)
    began = time.perf_counter()
    if not job.align():
        raise SystemExit("Ten hours were refused.")
    seconds, status = time.perf_counter() - began, Path("/proc/self/status")
    # Not getrusage, whose peak a new process inherits from its parent.
    return seconds, int(
        re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]
    ) * 1024 / 1e9 if status.exists() else math.nan


def in_new_process(call: Callable, *arguments: object) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(call, *arguments).result()


def unit_seconds(clean: Emissions) -> float:
    from alignscope.speech import Transcript
    from benchmarks.inputs import Case
    from benchmarks.peers import checked_call

    return measure.seconds(checked_call("torchaudio", Case(clean.log_probs, Transcript.from_emissions(clean).tokens)))


def outcome(job: Job, result: AlignedRecording | None) -> str:
    if result is None:
        return "refused"
    unspoken = sum(word.status == "unspoken" for word in result.annotation.words)
    told = f"{unspoken:,} words unspoken"
    if job.emissions.frames * len(result.transcript.tokens) > CHECKED_CELLS:
        return told
    if not math.isclose(best := uncut_score(result), result.alignment.score, rel_tol=1e-9):
        raise SystemExit(f"With pins the score is {result.alignment.score}, and without them {best}.")
    return f"{told}; equals the uncut optimum"


def main() -> None:
    arguments = measure.arguments(__doc__)
    data = None if arguments.quick else arguments.data
    clean, mixed = source(data, "clean"), source(data, "mixed")
    unit = unit_seconds(clean)
    print(f"U = {unit:.3f} s\n")
    measure.header("input", "copies", "seconds", "U", "result")
    for permuted in (True, False):
        kind, times = "permuted" if permuted else "plain", {}
        for name, job in jobs(Copies(clean, permuted), Copies(mixed, permuted)):
            told = outcome(job, job.align())
            times[name] = measure.seconds(job.align)
            measure.row(name, kind, f"{times[name]:.2f}", f"{times[name] / unit:.2f}", told)
        for name, book in ("ten hours of mixed", False), ("ten hours against a book with other chapters", True):
            seconds, peak = in_new_process(ten_hours, data, permuted, book)
            told = f"{seconds / times['an hour of mixed']:.1f} times the hour, in {peak:.2f} GB"
            measure.row(name, kind, f"{seconds:.2f}", f"{seconds / unit:.2f}", told)


if __name__ == "__main__":
    main()
