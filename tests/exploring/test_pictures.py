"""What the pictures, the keys and the controls do. With no event loop, all work is done at once."""

import asyncio
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import panel as pn
import pytest

import alignscope as als
from alignscope.speech import Settings, align_recording, examples
from alignscope_explorer import Controls, Pictures, State
from alignscope_explorer.exploring import keys
from alignscope_explorer.exploring.navigation import Navigation
from alignscope_explorer.exploring.others import OtherWords
from alignscope_explorer.exploring.plots import lettering
from alignscope_explorer.exploring.plots.heatmap import OTHERS, heat_of
from alignscope_explorer.exploring.plots.word_strip import DROPPED, HALF_BOX
from alignscope_explorer.state import loading
from alignscope_explorer.state.preview import preview
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.workspace import Workspace
from alignscope_explorer.ui.components import Table


@pytest.fixture
def state():
    return State(recording=loading.speech_example())


def drawn(state):
    """A function from the name of a source to its data as it stands."""
    plots = Pictures(state).layout.select(pn.pane.Bokeh)[0].object
    return lambda name: plots.select_one({"name": name}).data


def served(folder, name):
    workspace = Workspace(folder, Settings(model="builtin"))
    return State(workspace=workspace, recording=loading.by_name(workspace, name, "", lambda _: None))


def test_the_manual_has_the_key_table_of_the_code():
    assert keys.markdown_table() in (Path(__file__).parents[2] / "docs" / "exploring.md").read_text(encoding="utf-8")


def test_every_key_works_with_and_without_a_selection(state):
    navigation = Navigation(state)
    for key in navigation.keys.keys * 2:
        navigation.press(key)
        assert not state.error, key


def test_only_dropped_words_are_written_where_they_hang(state):
    data = drawn(state)
    for cost, expected in (np.inf, []), (5, [examples.UNSPOKEN_WORD]):
        state.word_cost = cost
        for span in state.recording.duration, 3:
            state.look_at(4.4, span)
            names = data("word names")
            assert [text for text, y in zip(names["text"], names["y"], strict=True) if y < -HALF_BOX] == expected
            assert examples.UNSPOKEN_WORD in names["text"]
    assert min(names["y"]) <= DROPPED


def test_labels_never_touch_and_stay_near_their_boxes():
    random = np.random.default_rng(0)
    for count in random.integers(1, 80, 60):
        boxes = np.sort(random.uniform(0, 1000, 2 * count)).reshape(-1, 2)
        texts = ["x" * length for length in random.integers(1, 10, count)]
        shown, middles = lettering.placed(boxes + 100, texts, 1200)
        halves = np.array([lettering.width_of(texts[at]) for at in shown]) / 2
        assert (len(shown) or count > 20) and (np.diff(middles) >= halves[1:] + halves[:-1]).all()
        assert np.abs(middles - boxes[shown].mean(1) - 100).max(initial=0) <= lettering.FURTHEST


@pytest.mark.parametrize("rows", [3, 11, 31, 32, 40])
def test_the_heatmap_has_only_the_rows_it_can_name_and_loses_no_spike(state, rows):
    scores = state.recording.log_probs
    heat = heat_of(state.solution, (0, len(scores)), rows)
    assert len(heat.labels) == len(heat.image) == min(rows, scores.shape[1])
    assert np.array_equal(np.nanmax(heat.image, 0), scores.max(1))
    names = [*map(state.recording.label, range(scores.shape[1]))]
    for label, row in zip(heat.labels, heat.image, strict=True):
        assert label == OTHERS or np.array_equal(row, scores[:, names.index(label)])


def test_one_key_finds_a_tie_where_there_was_none_and_its_count_goes_with_the_alignment(state):
    navigation = Navigation(state)
    assert not len(state.solution.path_ties[0])
    navigation.press("t")
    assert state.rounding and state.solution.trellis.explain(*state.cell).decided_by == "tie rule"
    assert navigation.remark.startswith("1 of") and "rounded" in navigation.remark
    state.open(lambda _: loading.tie_example())
    assert navigation.remark == ""


def test_a_key_pressed_before_a_sliders_alignment_has_arrived_is_not_lost():
    async def drag_and_press():
        navigation = Navigation(state := State(recording=loading.speech_example()))
        state.skip_cost = 3.0
        navigation.press("t")
        async with asyncio.timeout(120):
            while state.cell is None:
                await asyncio.sleep(0.01)
        return state

    state = asyncio.run(drag_and_press())
    assert state.solution.settings.skip_cost == 3 and state.cell[0] in state.solution.path_ties[0]


def test_a_key_steps_through_the_stretches_worst_first_and_round(state):
    text = state.recording.emissions.text.replace("came", "came, extraordinarily")
    state.open(lambda _: loading.with_text(state.recording, text))
    navigation, visited = Navigation(state), []
    for key in "wwwW":
        navigation.press(key)
        visited.append(state.recording.words[state.word])
        assert state.viewport[0] <= state.solution.word_time(state.word) <= state.viewport[1]
    assert visited == ["extraordinarily.", examples.UNSPOKEN_WORD] * 2


def test_a_pin_takes_the_path_through_a_cell_until_it_is_lifted(state):
    navigation, data, free = Navigation(state), drawn(state), state.alignment
    token = int(state.recording.word_tokens[8, 0])
    frame, row = int(free.starts[token]) - 6, int(state.solution.token_states[token])
    state.select_cell(frame, row)
    navigation.press("p")
    expected = als.align(state.recording.log_probs, state.recording.tokens, pins=[als.Pin(token, frame)])
    assert data("best path")["y"].tolist() == expected.states.tolist() != free.states.tolist()
    assert list(data("pin")["y"]) == [row] and "is pinned" in navigation.remark
    state.select_word(8)
    navigation.press("p")
    assert data("best path")["y"].tolist() == free.states.tolist() and not len(data("pin")["y"]) and not state.own_pins

    state.select_cell(0, row)
    navigation.press("p")
    assert "not made" in state.error and not state.own_pins and navigation.remark == ""


def test_the_pipelines_own_pins_are_drawn_and_can_be_lifted(shared_data):
    result = align_recording(shared_data / "emissions" / "clean.npz")
    state = State(recording=OpenRecording.from_result(result, "clean"), layer="emission")
    state.viewport = (100.0, 160.0)
    navigation, data = Navigation(state), drawn(state)
    in_view = {pin for pin in result.options["pins"] if 5000 <= pin.start < 8000}
    assert in_view and np.floor(data("pin")["x"] / 0.02).tolist() == sorted(pin.start for pin in in_view)
    navigation.press("P")
    assert not len(data("pin")["x"])
    assert set(state.solution.trellis.options["pins"]) == set(result.options["pins"]) - in_view


def test_what_has_not_followed_a_slider_is_veiled_and_another_alignment_has_a_lane(state):
    data, last = drawn(state), state.solution
    state.preview = preview(last, replace(last.settings, word_cost=3.0), (200, 240), 220, last)
    first, stop = state.preview.fresh.frames
    veiled = np.rint(np.c_[data("pending")["left"], data("pending")["right"]] / 0.02).astype(int).tolist()
    assert [frame for run in veiled for frame in range(*run)] == [*range(first), *range(stop, len(last.log_probs))]
    assert data("dropped words")["word"] == [examples.UNSPOKEN_WORD]
    state.preview = None
    assert not len(data("pending")["left"]) and not data("dropped words")["word"]

    ours = np.array([word.span for word in state.annotation.words])
    moved = np.zeros(len(ours), bool)
    state.other_words = OtherWords("theirs", ["x"] * len(ours), ours + 0.01, moved, last, ours, moved)
    assert "theirs" in data("words rows")["label"] and data("word boxes")["left"].tolist() == ours[:, 0].tolist()
    assert data("lane boxes")["left"][-len(ours) :].tolist() == (ours[:, 0] + 0.01).tolist()


def test_every_own_cost_stays_in_sight(state):
    controls = Controls(state)
    state.own_costs = {("word", 14): 19.0, ("token", 3): 2.0}
    state.select_word(2)
    (table,) = controls.layout.select(Table)
    assert table.rows == [["word “old”", "19"], ["token “S”", "2"]]
    table.selected = 0
    assert state.word == 14 and table.rows == [["token “S”", "2"]]


def test_the_built_in_model_has_phones_under_the_words_that_have_not_moved(tmp_path):
    for example in examples.AUDIO, examples.TRANSCRIPT:
        shutil.copy(example, tmp_path)
    state = served(tmp_path, "speech")
    data, word = drawn(state), state.recording.words.index("story")
    phones = state.annotation.words[word].phones
    state.look_at(phones[0].start, 2)

    def shown():
        boxes = data("lane boxes")
        return set(zip(boxes["word"], boxes["left"].tolist(), boxes["right"].tolist(), strict=True))

    expected = {(phone.text, phone.start, phone.end) for phone in phones}
    assert len(expected) > 3 and expected <= shown()
    state.own_costs = {("word", word): 0.0}
    state.own_pins = {int(state.recording.word_tokens[word + 1, 0]): (int(state.solution.word_starts[word]) + 3, None)}
    assert not state.error and not expected & shown()


def test_speakers_have_lanes_and_their_given_times_are_windows(tmp_path):
    shutil.copy(examples.AUDIO, tmp_path / "talk.flac")
    first, second, third = examples.TRANSCRIPT.read_text(encoding="utf-8").splitlines()
    turns = [("Ann", 0, 2.4, first), ("Bo", 2.4, 5.5, second), ("Ann", 5.5, 9, third)]
    (tmp_path / "talk.stm").write_text("".join("talk 1 {} {} {} {}\n".format(*turn) for turn in turns))
    state = served(tmp_path, "talk")
    data = drawn(state)
    assert data("words rows")["label"][-2:] == ["Ann", "Bo"]
    assert [word for word in data("lane boxes")["word"] if word in ("Ann", "Bo")] == ["Ann", "Ann", "Bo"]
    windows, path = data("window"), data("best path")
    assert len(windows["left"]) >= 3
    for left, right, bottom, top in zip(*(windows[side] for side in ("left", "right", "bottom", "top")), strict=True):
        inside = path["x"][(path["y"] > bottom) & (path["y"] < top)]
        assert left <= inside.min() and inside.max() <= right
