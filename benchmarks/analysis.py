"""Posteriors beside another checkout's, `n_best` where paths tie, and `compare` on an hour.

Set BASELINE to a checkout of an earlier version to have its posteriors timed in the same run.
"""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import alignscope as als
from alignscope.speech import Costs, Emissions, Transcript, align_recording, examples, load_emissions
from benchmarks.inputs import Case, speech
from benchmarks.measure import arguments, extra_megabytes, header, milliseconds, row, seconds

POSTERIORS = """
import sys, numpy as np, alignscope as als
from benchmarks.measure import seconds
saved = dict(np.load(sys.argv[1]))
def call():
    found = als.posteriors(**saved)
    return found.columns, found.durations, found.skip_probability
call()
print(seconds(call, float(sys.argv[2])))
"""


def posteriors_in(checkout: Path, case: Case, budget: float) -> float:
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "case.npz"), **case._asdict())
        command = [sys.executable, "-c", POSTERIORS, str(path), str(budget)]
        return float(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(checkout / "core")}))


def an_hour(data: Path | None, quick: bool) -> tuple[Emissions, str]:
    once = examples.speech() if data is None or quick else load_emissions(data / "emissions" / "mixed.npz")
    copies = 2 if quick else round(3600 / once.duration)
    scores, text = np.tile(once.log_probs, (copies, 1)), " ".join(Transcript.from_emissions(once).words * copies)
    return replace(once, log_probs=scores, audio_seconds=None, spectrum=None, text=None, tokens=None), text


def main() -> None:
    options = arguments(__doc__)
    budget = 0.01 if options.quick else 1.0
    clean, here = speech(options.data, options.quick)["clean"], Path(__file__).parents[1]
    header("`posteriors`, clean", "ms", "against the baseline")
    now = posteriors_in(here, clean, budget)
    before = posteriors_in(Path(baseline), clean, budget) if (baseline := os.environ.get("BASELINE")) else None
    row("this checkout", milliseconds(now), f"{now / before:.2f}" if before else "")
    if before:
        row("baseline", milliseconds(before), "1")

    print()
    header("work", "ms", "extra MB")
    tied = Case(np.zeros_like(clean.log_probs), clean.tokens)
    emissions, text = an_hour(options.data, options.quick)
    usual, cheap = (align_recording(emissions, text, costs=costs) for costs in (Costs(), Costs(word=3)))
    later = [replace(word, end=word.end and word.end + 0.01) for word in usual.annotation.words]
    for title, call in (
        ("`align`, every path tied", partial(als.align, *tied)),
        ("`n_best`, 10, every path tied", partial(als.n_best, *tied, 10)),
        (f"`compare`, {len(later):,} words, two costs", partial(als.compare, usual, cheap)),
        ("`compare`, every word moved", partial(als.compare, usual, replace(usual.annotation, words=tuple(later)))),
    ):
        call()
        row(title, milliseconds(seconds(call, budget)), f"{extra_megabytes(call):.0f}")


if __name__ == "__main__":
    main()
