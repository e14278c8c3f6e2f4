"""The path in view before the whole: exact between pins, provisional without them, and never left standing."""

import asyncio
import math
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

import alignscope as als
from alignscope.speech import Transcript, examples
from alignscope.trellis.solver.interrupts import cancellable, interruptibly
from alignscope_explorer.state import preview as previews
from alignscope_explorer.state import state as states
from alignscope_explorer.state.options import PIPELINE
from alignscope_explorer.state.preview import preview
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.runner import Runner
from alignscope_explorer.state.solution import solve
from alignscope_explorer.state.state import State

COPIES = 8
CHANGES = [
    {"skip_cost": 1.5},
    {"word_cost": 0.25},
    {"word_cost": math.inf},
    {"wildcard_cost": 0.0},
    {"wildcard_cost": math.inf},
    {"topology": "chain"},
    {"rounding": 4.0, "tie_rule": "advance first"},
    {"own_costs": {("word", 75): 0.0, ("token", 420): 0.0}},
]


@pytest.fixture(autouse=True)
def everything_is_long(monkeypatch):
    monkeypatch.setattr(previews, "BUDGET", 400_000)
    monkeypatch.setattr(states, "QUICK_SECONDS", 0.0)


@pytest.fixture(scope="module")
def unpinned():
    one = examples.speech()
    emissions = replace(one, log_probs=np.tile(one.log_probs, (COPIES, 1)), audio_seconds=None, spectrum=None)
    recording = OpenRecording("long", emissions, Transcript.from_text(" ".join([one.text] * COPIES), one), PIPELINE)
    return solve(recording, PIPELINE)


@pytest.fixture(scope="module")
def pinned(unpinned):
    """On the starts of some words and on the ends of others, with a window too."""
    path, recording = unpinned.alignment, unpinned.recording
    kept = recording.word_tokens[unpinned.word_starts >= 0].tolist()
    pins = [als.Pin(first, int(path.starts[first])) for first, _ in kept[3::14]]
    pins += [als.Pin(stop - 1, end=int(path.ends[stop - 1])) for _, stop in kept[10::14]]
    middle = len(path.states) // 2
    windows = np.array([[unpinned.progress[middle], len(recording.tokens), middle, len(path.states)]])
    return solve(replace(recording, fixed={"pins": sorted(pins), "windows": windows}), PIPELINE)


def views(solution):
    count = len(solution.log_probs)
    return [(0, 40), (count // 2 - 100, count // 2 + 100), (count - 1, count)]


@pytest.mark.parametrize("change", CHANGES)
def test_between_pins_the_view_is_that_of_the_whole_search_and_the_rest_is_untouched(pinned, change):
    settings = replace(PIPELINE, **change)
    whole = solve(pinned.recording, settings)
    for view in views(pinned):
        shown = preview(pinned, settings, view, sum(view) // 2, pinned)
        first, stop = shown.fresh.frames
        assert shown.fresh.exact and first <= view[0] and view[1] <= stop and stop - first < len(whole.progress) / 2
        for name in "positions", "columns":
            expected = getattr(pinned.alignment, name).copy()
            expected[first:stop] = getattr(whole.alignment, name)[first:stop]
            assert np.array_equal(getattr(shown.alignment, name), expected)
        assert np.array_equal(shown.progress[first:stop], whole.progress[first:stop])
        if whole.shares_states_with(pinned):
            assert np.array_equal(shown.alignment.states[first:stop], whole.alignment.states[first:stop])


def test_with_everything_in_view_the_part_around_the_focus_is_renewed(pinned):
    count = len(pinned.log_probs)
    shown = preview(pinned, replace(PIPELINE, skip_cost=0.0, rounding=4.0), (0, count), count // 2, pinned)
    first, stop = shown.fresh.frames
    assert 0 < first < count // 2 < stop < count and math.isnan(shown.alignment.score)
    assert first <= shown.moved.min() and shown.moved.max() <= stop


@pytest.mark.parametrize("change", CHANGES)
def test_without_pins_the_view_is_provisional_and_the_best_path_between_the_ends_that_are_held(unpinned, change):
    settings, old = replace(PIPELINE, **change), unpinned.alignment
    for view in views(unpinned):
        shown = preview(unpinned, settings, view, sum(view) // 2, unpinned)
        first, stop = shown.fresh.frames
        assert not shown.fresh.exact and first <= view[0] and view[1] <= stop
        held = {int(old.positions[at]): (at, None) for at in (first, stop - 1) if 0 < at < len(old.states) - 1}
        whole = solve(unpinned.recording, replace(settings, own_pins=held))
        assert np.array_equal(shown.alignment.positions[first:stop], whole.alignment.positions[first:stop])


def test_a_pin_that_has_just_been_moved_is_no_place_to_join_the_old_path(pinned):
    token, start, _ = next(pin for pin in pinned.pins[4:] if pin.start)
    settings = replace(PIPELINE, own_pins={token: (start + 3, None)})
    shown = preview(pinned, settings, (start - 30, start - 20), start - 25, pinned)
    assert np.array_equal(shown.alignment.positions, solve(pinned.recording, settings).alignment.positions)
    assert shown.alignment.starts[token] == start + 3


def shown_during(recording, *moves):
    """On an event loop: each (word cost, whether it was a preview) that a page is given, and the state at the end."""
    seen = []

    async def drag():
        state = State(recording=recording)
        state.param.watch(
            lambda *_: seen.append((state.shown.settings.word_cost, bool(state.shown.fresh))), ["solution", "preview"]
        )
        for move in moves:
            count = len(seen)
            state.param.update(**move)
            while len(seen) == count:
                await asyncio.sleep(0)
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.gather(*tasks)
        return state

    return seen, asyncio.run(drag())


def test_a_drag_shows_each_position_in_view_and_the_whole_follows_once(pinned):
    seen, state = shown_during(pinned.recording, *({"word_cost": cost} for cost in (3, 2, 1)))
    assert seen == [(3, True), (2, True), (1, True), (1, False)] and state.preview is None
    assert state.solution.alignment.score == solve(pinned.recording, state.settings).alignment.score


def test_a_change_that_leaves_no_path_takes_its_preview_back_too(pinned):
    last = len(pinned.recording.tokens) - 1
    seen, state = shown_during(pinned.recording, {"own_pins": {last: (0, None)}})
    assert [is_preview for _, is_preview in seen] == [True, False]
    assert "not made" in state.error and state.own_pins == {} and state.shown is state.solution


def test_a_cancellation_reaches_the_flag_of_a_running_search():
    def search(stop):
        while not stop[0]:
            time.sleep(0.001)

    with pytest.raises(IndexError), cancellable([0, 0].pop):
        interruptibly(search, 10**8)


def test_a_layer_that_was_cancelled_midway_can_be_asked_for_again(unpinned):
    cancelled, other = (solve(unpinned.recording, PIPELINE).trellis for _ in range(2))
    layer = "loss", (0, 50), (0, 20), (20, 50)
    with pytest.raises(IndexError), cancellable([0].pop):
        cancelled.picture(*layer)
    assert np.array_equal(cancelled.picture(*layer), other.picture(*layer), equal_nan=True)


def test_a_runners_stale_work_ends_in_its_next_search():
    shown, began = [], threading.Event()

    def endless(_):
        while True:
            began.set()
            als.Trellis(np.zeros((3, 2), np.float32), [1]).best  # noqa: B018

    async def overtake():
        runner = Runner(shown.append)
        runner.submit(endless, shown.append)
        await asyncio.to_thread(began.wait)
        runner.submit(lambda _: "newer", shown.append)
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    asyncio.run(overtake())
    assert shown == ["newer"]
