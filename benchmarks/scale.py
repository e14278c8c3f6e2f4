"""Hours of speech, posteriors and n-best, in units U: torchaudio's time on twelve clean minutes in the same run."""

from collections.abc import Callable, Iterator
from functools import partial

import alignscope as als
from benchmarks.inputs import Case, speech
from benchmarks.measure import arguments, extra_megabytes, header, milliseconds, row, seconds
from benchmarks.peers import checked_call


def all_posteriors(case: Case) -> object:
    found = als.posteriors(*case)
    return found.columns, found.durations, found.skip_probability


def work(cases: dict[str, Case]) -> Iterator[tuple[str, Callable[[], object]]]:
    for name, copies in [("clean", 5), ("noisy", 5), ("clean", 50), *(("mixed", n) for n in (1, 5, 15, 50))]:
        case = cases[name].repeated(copies)
        # Joining copies can only open new paths, so this is a floor on the score.
        if als.align(*case).score < copies * (als.align(*cases[name]).score - 50):
            raise SystemExit(f"{copies} copies of {name} score too low.")
        yield f"`align`, {name} × {copies} ({len(case.log_probs) / 180_000:.1f} h)", partial(als.align, *case)
    for name in ("clean", "noisy"):
        yield f"`posteriors`, {name}", partial(all_posteriors, cases[name])
        yield f"`n_best`, 10, {name}", partial(als.n_best, *cases[name], 10)


def main() -> None:
    options = arguments(__doc__)
    timed = partial(seconds, budget=0.01 if options.quick else 1.0)
    cases = speech(options.data, options.quick)
    unit = timed(checked_call("torchaudio", cases["clean"]))
    print(f"U = {milliseconds(unit)} ms\n")
    header("work", "ms", "U", "extra MB")
    for title, call in work(cases):
        if "align" not in title:
            call()  # loads the kernels
        duration = timed(call)
        row(title, milliseconds(duration), f"{duration / unit:.3f}", f"{extra_megabytes(call):.0f}")


if __name__ == "__main__":
    main()
