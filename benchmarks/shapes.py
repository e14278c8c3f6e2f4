"""The library on generated input of many shapes, beside torchaudio where it can run, and each feature on an hour."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

import alignscope as als
from benchmarks.inputs import TWELVE_MINUTES, Case, generated
from benchmarks.measure import arguments, extra_megabytes, header, milliseconds, row, seconds
from benchmarks.peers import ALIGNERS, checked_call


def shapes(frames: int) -> Iterator[tuple[str, Case]]:
    for title, count in {
        "1 s": 50,
        "1 min": frames // 12,
        "12 min": frames,
        "1 h": 5 * frames,
        "10 h": 50 * frames,
    }.items():
        yield title, generated(count)
    yield "12 min, 1,024 columns", generated(frames, 1024, density=0.1)
    yield "12 min of 80 ms frames, 1,024 columns", generated(frames // 4, 1024, density=0.4)
    yield "12 min of 80 ms frames, 10,000 columns", generated(frames // 4, 10_000, density=0.3)
    case, other = generated(frames), generated(frames // 4, seed=1)
    yield "12 min, all scores equal", Case(np.full_like(case.log_probs, -3.5), case.tokens)
    yield "12 min, no spikes", Case(generated(frames, 33, density=0).log_probs[:, 1:].copy(), case.tokens)
    yield "12 min after 3 untranscribed", Case(np.r_[other.log_probs, case.log_probs], case.tokens)
    yield "12 min, 3 more never spoken", Case(case.log_probs, np.r_[other.tokens, case.tokens])


def features(case: Case) -> Iterator[tuple[str, Callable[[], Any]]]:
    n_frames, n_tokens = len(case.log_probs), len(case.tokens)
    words = np.arange(n_tokens // 5)[:, None] * 5 + [0, 5]
    starts, middle = als.align(*case).starts, (n_frames // 2, n_frames // 2 + 100)
    for title, options in {
        "free skips": {"skip_cost": 0},
        "skip cost 2": {"skip_cost": 2},
        "skip cost 1,000": {"skip_cost": 1000},
        "word skips": {"group_skips": np.c_[words, np.full(len(words), 20)]},
        "wildcard": {"wildcard_cost": 1, "wildcard_opening": 20},
        "a pin on each word": {"pins": [als.Pin(int(token), int(starts[token])) for token in words[:, 0]]},
        "a window on each word": {"windows": np.c_[words, starts[words - [0, 1]] + [-25, 25]]},
        "a custom topology": {"topology": als.minimum_duration(1)},
    }.items():
        yield f"`align`, {title}", partial(als.align, *case, **options)
    yield "`posteriors`", lambda: als.posteriors(*case).skip_probability
    yield "`n_best`, 10", partial(als.n_best, *case, 10)
    yield "`n_best`, 10 by word", partial(als.n_best, *case, 10, groups=words)
    yield "`n_best`, 10 by word in 2 s", partial(als.n_best, *case, 10, groups=words, frames=middle)
    yield "`count_best_paths`", lambda: als.Trellis(*case).count_best_paths()
    yield "`flip_cost`", lambda: als.Trellis(*case).flip_cost(n_tokens // 2)
    yield "`to_openfst`", partial(als.to_openfst, *case)


def main() -> None:
    options = arguments(__doc__)
    timed, frames = partial(seconds, budget=0.01 if options.quick else 0.5), 240 if options.quick else TWELVE_MINUTES
    header("input", "`align`, ms", "× torchaudio", "extra MB")
    for title, case in shapes(frames):
        ours, ratio = timed(partial(als.align, *case)), "crashes"
        if len(case.log_probs) * (2 * len(case.tokens) + 1) < 2**31:
            ratio = f"{timed(checked_call('torchaudio', case)) / ours:.3g}"
        row(title, milliseconds(ours), ratio, f"{extra_megabytes(partial(als.align, *case)):.0f}")
    clips = [generated(250, seed=seed) for seed in range(10 if options.quick else 1000)]
    batch = [torch.tensor(np.stack(field)) for field in zip(*clips, strict=True)]
    ours = timed(partial(als.forced_align, *batch))
    theirs = timed(
        lambda: [ALIGNERS["torchaudio"](scores[None], tokens[None]) for scores, tokens in zip(*batch, strict=True)]
    )
    memory = f"{extra_megabytes(partial(als.forced_align, *batch)):.0f}"
    row(f"a batch of {len(clips):,} clips of 5 s", milliseconds(ours), f"{theirs / ours:.3g}", memory)
    print()
    header("on an hour", "ms", "extra MB")
    for title, call in features(generated(5 * frames)):
        call()
        row(title, milliseconds(timed(call)), f"{extra_megabytes(call):.0f}")


if __name__ == "__main__":
    main()
