"""Hours of speech, and each feature, in units U: torchaudio's time on twelve clean minutes in the same run."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import alignscope as als
from benchmarks.inputs import Case, speech, word_costs
from benchmarks.measure import arguments, extra_megabytes, header, milliseconds, row, seconds
from benchmarks.peers import checked_call


def all_posteriors(case: Case) -> object:
    found = als.posteriors(*case)
    return found.columns, found.durations, found.skip_probability


def held(case: Case, copies: int) -> Iterator[tuple[str, Case, dict]]:
    """With word skips and the wildcard: pins about 3 s apart, and windows of about 4 s with 2 s of slack."""
    starts = (als.align(*case).starts + len(case.log_probs) * np.arange(copies)[:, None]).ravel()
    case = case.repeated(copies)
    n_tokens = len(case.tokens)
    costs, edges = word_costs(n_tokens), np.r_[0:n_tokens:60, n_tokens]
    frames = np.r_[starts, len(case.log_probs)][edges]
    windows = np.c_[edges[:-1], edges[1:], frames[:-1] - 100, frames[1:] + 100]
    yield "pins", case, costs | {"pins": [als.Pin(token, int(starts[token])) for token in range(0, n_tokens, 40)]}
    yield "windows", case, costs | {"windows": windows}
    yield "windows, tokens shuffled", case.shuffled(), costs | {"windows": windows}


def work(cases: dict[str, Case]) -> Iterator[tuple[str, Callable[[], object]]]:
    for name, copies in [("clean", 5), ("noisy", 5), ("clean", 50), *(("mixed", n) for n in (1, 5, 15, 50))]:
        case = cases[name].repeated(copies)
        # Joining copies can only open new paths, so this is a floor on the score.
        if als.align(*case).score < copies * (als.align(*cases[name]).score - 50):
            raise SystemExit(f"{copies} copies of {name} score too low.")
        yield f"`align`, {name} × {copies} ({len(case.log_probs) / 180_000:.1f} h)", partial(als.align, *case)
    for copies in (5, 50):
        for title, case, options in held(cases["mixed"], copies):
            if copies == 5 or "shuffled" not in title:
                yield f"`align`, mixed × {copies}, word costs, {title}", partial(als.align, *case, **options)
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
        if "align" not in title or "word costs" in title:
            call()  # loads the kernels
        duration = timed(call)
        row(title, milliseconds(duration), f"{duration / unit:.3f}", f"{extra_megabytes(call):.0f}")


if __name__ == "__main__":
    main()
