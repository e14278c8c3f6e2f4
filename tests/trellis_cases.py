"""Seeded inputs for the trellis tests, and a slow, obvious twin of the solver."""

import math
import os

import numpy as np
import pytest

import alignscope as als

# ALIGNSCOPE_TEST_ROUNDS=50 with NUMBA_BOUNDSCHECK=1 makes the property tests long ones.
ROUNDS = int(os.environ.get("ALIGNSCOPE_TEST_ROUNDS", 1))


def small_case(seed, extras=True, most_frames=6):
    """(log_probs, tokens, options), small enough to enumerate, with integer scores so that ties are common."""
    rng = np.random.default_rng(seed)
    n_frames, n_tokens, n_columns = rng.integers(0, most_frames + 1), rng.integers(0, 4), rng.integers(2, 6)
    log_probs = -rng.integers(0, 4, (n_frames, n_columns)).astype(np.float32)
    if rng.random() < 0.2:
        log_probs[rng.random(log_probs.shape) < 0.15] = -np.inf
    blank = int(rng.integers(n_columns))
    tokens = (blank + rng.integers(1, n_columns, n_tokens)) % n_columns
    options = {"blank": blank, "topology": ("ctc", "chain")[seed % 2]}
    if rng.random() < 0.5:
        options["skip_cost"] = rng.choice([0, 1, 2, math.inf], n_tokens if rng.random() < 0.5 else None)
    if extras:
        _add_extras(rng, n_frames, tokens, options, longest_group=3)
    return log_probs, tokens, options


def _add_extras(rng, n_frames, tokens, options, longest_group):
    n_tokens = len(tokens)
    if n_tokens and rng.random() < 0.3:
        starts = rng.integers(0, n_tokens, 1 + n_tokens // 3)
        stops = np.minimum(starts + rng.integers(1, longest_group + 1, len(starts)), n_tokens)
        options["group_skips"] = np.c_[starts, stops, rng.integers(0, 3 * longest_group // 2, len(starts))]
    if rng.random() < 0.3:
        options["wildcard_cost"] = int(rng.integers(0, 3))
        options["wildcard_opening"] = rng.choice([0, 1, 3, math.inf], n_tokens + 1)
        tokens[rng.random(n_tokens) < 0.1] = als.WILDCARD
    if n_tokens and n_frames and rng.random() < 0.3:
        pinned = np.unique(rng.integers(0, n_tokens, 1 + n_tokens // 40))
        frames = ((pinned + rng.random(len(pinned))) * n_frames / n_tokens).astype(int).tolist()
        sides = [[(f, None), (None, f + 1), (f, min(f + 2, n_frames))][rng.integers(3)] for f in frames]
        options["pins"] = [als.Pin(int(token), *side) for token, side in zip(pinned, sides, strict=True)]
    if n_tokens and rng.random() < 0.3:
        options["windows"] = random_windows(rng, n_frames, n_tokens)


def random_windows(rng, n_frames, n_tokens):
    """Windows near the diagonal that overlap, leave tokens out, reach outside the frames, and can be empty."""
    edges = np.unique(rng.integers(0, n_tokens + 1, 3 + n_tokens // 15))
    tokens = np.c_[edges[:-1], np.minimum(edges[1:] + (rng.random(len(edges) - 1) < 0.2), n_tokens)]
    slack = rng.integers(-1, 2 + n_frames // rng.choice([4, 20]), tokens.shape) * [-1, 1]
    windows = np.c_[tokens, np.sort(tokens * n_frames // n_tokens + slack)]
    return windows[rng.random(len(windows)) < 0.9]


def speech_like(rng, n_frames, n_tokens, n_columns=12, sharpness=12.0):
    """Spiky scores in which the tokens are spoken in order, and the tokens."""
    tokens = rng.integers(1, n_columns, n_tokens)
    logits = rng.normal(size=(n_frames, n_columns))
    said = np.zeros(n_frames, int)
    said[np.sort(rng.choice(n_frames, n_tokens, replace=False))] = tokens
    logits[np.arange(n_frames), said] += sharpness
    return (logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)).astype(np.float32), tokens


def word_costs(n_tokens, per_token=7, opening=8):
    """Options like those of the speech pipeline, for words of five tokens."""
    groups = [(s, min(s + n, n_tokens), opening + per_token * n) for n in (5, 40, 200) for s in range(0, n_tokens, n)]
    openings = np.where(np.arange(n_tokens + 1) % 5, math.inf, 14)
    return {"group_skips": groups, "wildcard_cost": 0.5, "wildcard_opening": openings}


def large_case(seed, most_frames=700):
    """A case wide enough to be pruned: ties, skips, wrong transcripts, -inf, huge and tiny scores, pins."""
    rng = np.random.default_rng(seed)
    n_frames = int(rng.integers(most_frames // 10, most_frames))
    n_tokens = int(n_frames * rng.uniform(0.05, 0.7))
    log_probs, tokens = speech_like(rng, n_frames, n_tokens, int(rng.choice([3, 12, 150])), rng.choice([0, 4, 12, 40]))
    start, stop = np.sort(rng.integers(0, n_tokens + 1, 2))
    damage = rng.integers(4)
    if damage == 1:
        rng.shuffle(tokens[start:stop])
    elif damage == 2:
        tokens = np.delete(tokens, slice(start, stop))
    elif damage == 3:
        tokens = np.insert(tokens, start, tokens[: n_tokens // 5])
    if rng.random() < 0.4:
        log_probs = np.round(log_probs / 2)
    if rng.random() < 0.2:
        log_probs[rng.random(log_probs.shape) < 0.01] = rng.choice([-np.inf, -1e30])
    if rng.random() < 0.2:
        log_probs = log_probs.astype(float) * rng.choice([1e-12, 1e9]) + rng.choice([0, 1e6])
    options = {"topology": ("ctc", "chain")[seed % 2]}
    if rng.random() < 0.4:
        options["skip_cost"] = rng.choice([0, 0.3, 5, 20, math.inf], len(tokens) if rng.random() < 0.5 else None)
    _add_extras(rng, n_frames, tokens, options, longest_group=30)
    return log_probs, tokens, options


def full_band(log_probs, tokens, combine=np.maximum, **options):
    """Every cell, in a whole table, from the topology's description: (forward, backward, weights, graph, targets)."""
    topology = als.Trellis(log_probs, tokens, **options).topology
    graph, targets, scores = topology.graph, topology.targets, np.asarray(log_probs, float)
    wild = scores.max(axis=1, keepdims=True) - options.get("wildcard_cost", math.inf)
    weights = np.where(graph.column < 0, wild, scores[:, np.maximum(graph.column, 0)])
    for token, start, end in options.get("pins", ()):
        if start is not None:
            weights[:start, graph.token == token] = weights[start, graph.token != token] = -np.inf
        if end is not None:
            weights[end:, graph.token == token] = weights[end - 1, graph.token != token] = -np.inf
    for start, stop, *frames in options.get("windows", ()):
        outside = (np.arange(len(scores)) < frames[0]) | (np.arange(len(scores)) >= frames[1])
        weights[np.ix_(outside, (graph.token >= start) & (graph.token < stop))] = -np.inf
    forward, backward = np.full((2, len(scores) + 1, topology.n_states), -np.inf)
    forward[0, 0] = backward[-1, graph.finals] = 0
    for frame in range(len(scores)):
        combine.at(forward[frame + 1], targets, forward[frame, graph.source] - graph.cost + weights[frame])
    for frame in reversed(range(len(scores))):
        combine.at(backward[frame], graph.source, backward[frame + 1, targets] - graph.cost + weights[frame])
    return forward, backward, weights, graph, targets


def full_band_path(log_probs, tokens, **options):
    """(score, states, positions) of the best path through the whole table, or None."""
    try:
        forward, _, weights, graph, _ = full_band(log_probs, tokens, **options)
    except als.NoPathError:
        return None
    state = graph.finals[np.argmax(forward[-1, graph.finals])]
    score, states, positions = forward[-1, state], [], []
    if score == -np.inf:
        return None
    for frame in reversed(range(len(weights))):
        arcs = np.arange(graph.first[state], graph.first[state + 1])
        arc = arcs[np.argmax(forward[frame, graph.source[arcs]] - graph.cost[arcs] + weights[frame, arcs])]
        states.append(state)
        positions.append(graph.token[arc])
        state = graph.source[arc]
    return score, states[::-1], positions[::-1]


def assert_same_as_full_band(log_probs, tokens, options, label=None):
    """Returns whether there is a path."""
    expected = full_band_path(log_probs, tokens, **options)
    if expected is None:
        with pytest.raises(als.NoPathError):
            als.align(log_probs, tokens, **options)
        return False
    found = als.align(log_probs, tokens, **options)
    assert (found.score, found.states.tolist(), found.positions.tolist()) == expected, label
    trellis = als.Trellis(log_probs, tokens, **options)
    assert trellis.best.states.tolist() == expected[1], label
    assert ((trellis.corridor[0] <= found.states) & (found.states < trellis.corridor[1])).all(), label
    return True


def solvable(make_case, seeds, **settings):
    """The cases that have a path."""
    for seed in seeds:
        log_probs, tokens, options = make_case(seed, **settings)
        try:
            als.align(log_probs, tokens, **options)
        except als.NoPathError:
            continue
        yield log_probs, tokens, options


def every_path(log_probs, tokens, **options):
    """Each sequence of transitions with a finite score, as (score, states, positions, columns), with no merging."""
    _, _, weights, graph, targets = full_band(log_probs, tokens, **options)
    paths = [(0.0, [], 0)]
    for frame in range(len(weights)):
        paths = [
            (score - graph.cost[arc] + weights[frame, arc], [*arcs, arc], targets[arc])
            for score, arcs, state in paths
            for arc in np.flatnonzero((graph.source == state) & (weights[frame] > -np.inf))
        ]
    complete = [(score, np.array(arcs, int)) for score, arcs, state in paths if state in graph.finals]
    return [(score, targets[arcs], graph.token[arcs], graph.column[arcs]) for score, arcs in complete]
