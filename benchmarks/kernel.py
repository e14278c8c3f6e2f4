"""A whole `align` call, warm, beside torchaudio and hirschberg-viterbi in the same run."""

from functools import partial

import alignscope as als
from benchmarks.inputs import Case, speech
from benchmarks.measure import arguments, extra_megabytes, header, milliseconds, row, seconds
from benchmarks.peers import checked_call

VARIANTS = {"skip cost 10": {"skip_cost": 10.0}, "chain": {"topology": "chain"}}


def main() -> None:
    options = arguments(__doc__)
    timed = partial(seconds, budget=0.01 if options.quick else 1.0)
    cases = speech(options.data, options.quick)
    clean = cases["clean"]
    cases["clean, tokens shuffled"] = clean.shuffled()
    cases["a 10 s clip"] = Case(clean.log_probs[:500], clean.tokens[: als.align(*clean).positions[:500].max() + 1])
    peers = ("torchaudio", "hirschberg-viterbi")
    titles = ["`align`, ms", "× torchaudio", "× hirschberg-viterbi", "`forced_align`, × torchaudio"]
    header("input", *(f"{peer}, ms" for peer in peers), *titles, *(f"{name}, ms" for name in VARIANTS), "extra MB")
    for title, case in cases.items():
        theirs = [timed(checked_call(peer, case)) for peer in peers]
        drop_in = timed(checked_call("alignscope", case))
        calls = [partial(als.align, *case, **variant) for variant in ({}, *VARIANTS.values())]
        ours, *variants = map(timed, calls)
        ratios = [f"{ratio:.3g}" for ratio in (theirs[0] / ours, theirs[1] / ours, theirs[0] / drop_in)]
        memory = f"{max(map(extra_megabytes, calls)):.0f}"
        row(title, *map(milliseconds, (*theirs, ours)), *ratios, *map(milliseconds, variants), memory)


if __name__ == "__main__":
    main()
