"""Pins cut the search into parts, and change nothing by that."""

import signal
import threading
import time

import numpy as np
import pytest

import alignscope as als
from alignscope.trellis.solver import parts
from trellis_cases import ROUNDS, assert_same_as_full_band, large_case, solvable, speech_like, word_costs


def pins_near(rng, path, count):
    """Pins on the path's tokens, some of them a frame off."""
    heard = np.flatnonzero(path.starts >= 0)
    tokens = np.unique(rng.choice(heard, count if len(heard) else 0)).tolist()
    early = [max(path.starts[token] - (rng.random() < 0.1), 0) for token in tokens]
    sides = [
        [(f, None), (None, path.ends[t]), (f, path.ends[t])][rng.integers(3)]
        for t, f in zip(tokens, early, strict=True)
    ]
    return [als.Pin(token, *side) for token, side in zip(tokens, sides, strict=True)]


@pytest.mark.parametrize(("large", "frames", "wide"), [(500_000, 8192, 2500), (2000, 100, 2500), (0, 10, 16)])
@pytest.mark.slow
def test_the_parts_give_the_full_bands_path_bit_for_bit(monkeypatch, large, frames, wide):
    monkeypatch.setattr(parts, "_LARGE_CELLS", large)
    monkeypatch.setattr(parts, "_BATCH_FRAMES", frames)
    for name, value in {"WIDE": wide, "_BLOCK_FRAMES": 7, "CORES": 2}.items():
        monkeypatch.setattr(parts.parallel, name, value)
    rng, solved = np.random.default_rng(large), 0
    for log_probs, tokens, options in solvable(large_case, range(frames, frames + 60 * ROUNDS)):
        options["pins"] = pins_near(rng, als.align(log_probs, tokens, **options), rng.choice([1, 5, 60]))
        solved += assert_same_as_full_band(log_probs, tokens, options)
    assert solved > 20 * ROUNDS


def mismatched(n_frames):
    """Speech whose text has wrong words throughout and an unspoken end, with word skips and a wildcard."""
    rng = np.random.default_rng(0)
    log_probs, tokens = speech_like(rng, n_frames, n_frames // 4, 30)
    tokens = np.r_[np.where(rng.random(len(tokens)) < 0.05, 1, tokens), rng.integers(1, 30, 600)]
    return log_probs, tokens, word_costs(len(tokens))


def test_pins_on_the_best_path_keep_it_and_narrow_the_corridor():
    log_probs, tokens, options = mismatched(20_000)
    uncut = als.Trellis(log_probs, tokens, **options)
    starts = uncut.best.starts
    cut = uncut.with_options(pins=[als.Pin(token, starts[token]) for token in np.flatnonzero(starts >= 0)[::50]])
    assert (cut.best.score, cut.best.states.tolist()) == (uncut.best.score, uncut.best.states.tolist())
    cells = [np.diff(trellis.corridor, axis=0).sum() for trellis in (cut, uncut)]
    assert cells[0] < cells[1] / 10


def test_a_dead_end_in_a_later_part_names_its_frame():
    log_probs, tokens = speech_like(np.random.default_rng(0), 30_000, 5000)
    starts = als.align(log_probs, tokens).starts
    log_probs[starts[3000], tokens[3000]] = -np.inf
    with pytest.raises(als.NoPathError, match=f"past frame {starts[3000]}: .* barred by the pins"):
        als.align(log_probs, tokens, pins=[als.Pin(token, starts[token]) for token in range(0, 5000, 100)])


def test_an_interrupt_stops_every_thread(monkeypatch):
    log_probs, tokens, options = mismatched(200_000)
    pins = [als.Pin(token, 4 * token) for token in range(10_000, 50_000, 10_000)]
    scouted, scout, threads = [], parts.solve.scout, threading.active_count()

    def interrupted(*given):
        if not scouted:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        scouted.append(given[-1])
        while not given[-1][0]:  # the flag at which every kernel gives up
            time.sleep(0.001)
        return scout(*given)

    als.align(log_probs[:6000], tokens[:1500], pins=[als.Pin(10, 40)], **word_costs(1500))  # compiles
    monkeypatch.setattr(parts.solve, "scout", interrupted)
    with pytest.raises(KeyboardInterrupt):
        als.align(log_probs, tokens, pins=pins, **options)
    assert threading.active_count() == threads
