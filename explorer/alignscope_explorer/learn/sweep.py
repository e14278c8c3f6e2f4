"""Thousands of random cases with whole-number scores, each solved by every tie rule and judged by the oracle."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import alignscope as als
from alignscope.errors import AlignscopeError
from alignscope_explorer.state.recording import SmallExample

CASES = 4000
MAX_FRAMES, MAX_TOKENS, LOWEST_SCORE = 5, 3, -3


@dataclass
class Tally:
    """How one solver did. `rule` is None for the real torchaudio."""

    name: str
    rule: str | None
    misses: int = 0
    smallest: SmallExample | None = None


@dataclass(frozen=True)
class Sweep:
    cases: int
    seed: int
    tallies: list[Tally]
    without_torchaudio: str = ""  # why the real one did not run


def rule_name(rule: str) -> str:
    return "torchaudio's rule (our copy)" if rule == "torchaudio" else rule


def real_name() -> str:
    """Raises, with the reason, if torchaudio cannot be used."""
    return f"real torchaudio {als.torchaudio_version().partition('+')[0]}"


def sweep(cases: int = CASES, seed: int = 0, progress: Callable[[float], None] | None = None) -> Sweep:
    solvers: list[tuple[Tally, Callable[..., als.Alignment]]] = [
        (Tally(rule_name(rule), rule), partial(als.align, tie_rule=rule)) for rule in als.TIE_RULES
    ]
    reason = ""
    try:
        solvers.append((Tally(real_name(), None), als.torchaudio_align))
    except AlignscopeError as error:
        reason = str(error)
    rng = np.random.default_rng(seed)
    for done in range(cases):
        case = _random_case(rng)
        optimum = als.exhaustive(case.log_probs, case.tokens)[0].score
        for tally, solve in solvers:
            if solve(case.log_probs, case.tokens).score < optimum:
                tally.misses += 1
                if tally.smallest is None or _size(case) < _size(tally.smallest):
                    tally.smallest = replace(case, tie_rule=tally.rule or "torchaudio")
        if progress:
            progress((done + 1) / cases)
    return Sweep(cases, seed, [tally for tally, _ in solvers], reason)


def _random_case(rng: np.random.Generator) -> SmallExample:
    """A ctc case with enough frames to have a path."""
    tokens = rng.integers(1, 3, rng.integers(1, MAX_TOKENS + 1))
    needed = len(tokens) + np.count_nonzero(np.diff(tokens) == 0)
    scores = rng.integers(LOWEST_SCORE, 1, (rng.integers(needed, MAX_FRAMES + 1), 3))
    return SmallExample(scores.astype(np.float64), tuple(tokens.tolist()), ("<blank>", "a", "b"))


def _size(case: SmallExample) -> tuple[int, int, float]:
    return len(case.log_probs), len(case.tokens), -case.log_probs.sum()
