"""The state and what is computed for each view. With no event loop, all work is done at once."""

import math
from dataclasses import replace

import numpy as np
import pytest

import alignscope as als
import alignscope_explorer
from alignscope.speech import Catalogue, Settings, align_recording, examples, save_emissions
from alignscope_explorer import State, explore
from alignscope_explorer.exploring import flips
from alignscope_explorer.exploring.panels.inspector import explanation_of
from alignscope_explorer.exploring.plots.heatmap import CHOSEN_ROWS, heat_of
from alignscope_explorer.state import address, loading
from alignscope_explorer.state.options import PIPELINE


@pytest.fixture
def state():
    return State(recording=loading.speech_example())


@pytest.fixture
def unspoken(state):
    return state.recording.words.index(examples.UNSPOKEN_WORD)


def whole(state):
    return 0, len(state.recording.log_probs)


@pytest.mark.parametrize("topology", ["ctc", "chain"])
def test_the_controls_give_what_the_library_gives(state, topology):
    state.param.update(topology=topology, skip_cost=2.5, rounding=0.5)
    rounded = np.round(state.recording.log_probs * 2) / 2
    expected = als.align(rounded, state.recording.tokens, topology=topology, skip_cost=2.5)
    assert state.alignment.score == expected.score
    assert np.array_equal(state.alignment.positions, expected.positions)


def test_the_pipelines_costs_give_the_pipelines_path_and_drop_the_unspoken_word(state, unspoken):
    state.param.update(**vars(PIPELINE))
    assert np.array_equal(state.alignment.positions, align_recording(examples.speech()).alignment.positions)
    assert state.solution.dropped_words.tolist() == [unspoken]
    assert state.solution.moved_words[unspoken] and not state.solution.moved_words[0]


@pytest.mark.parametrize("word_cost", [math.inf, 0.5])
def test_a_words_own_cost_flips_it_exactly_at_its_mark(state, unspoken, word_cost):
    state.word_cost = word_cost
    [(cost, _)] = flips.of_target(state.solution, ("word", unspoken), lambda _: None)
    for offset, dropped in (-1e-3, True), (1e-3, False):
        state.own_costs = {("word", unspoken): cost + offset}
        assert (unspoken in state.solution.dropped_words) == dropped


@pytest.mark.parametrize("name", ["skip_cost", "word_cost", "wildcard_cost"])
def test_the_path_changes_at_each_mark_of_a_slider(name):
    recording = loading.with_text(loading.speech_example(), "It reads a long story about the old lighthouse keeper")
    state = State(recording=recording)
    marks = flips.of_slider(state.solution, name, whole(state), lambda _: None)
    assert marks
    for cost, _ in marks[:5]:
        paths = []
        for offset in -1e-5, 1e-5:
            setattr(state, name, max(cost + offset, 0))
            paths.append(state.alignment.states)
        assert not np.array_equal(*paths)


def test_a_setting_that_leaves_no_path_is_reported_and_taken_back():
    state = explore(np.zeros((2, 2)), [1, 1], topology="chain").state
    state.topology = "ctc"
    assert "needs 3 frames, has 2" in state.error
    assert state.topology == "chain" and state.alignment.positions.tolist() == [0, 1]


def test_a_file_that_cannot_be_opened_leaves_the_recording_and_the_settings(state, tmp_path):
    (tmp_path / "broken.npz").write_bytes(b"PK\x03\x04 and no more")
    recording, state.skip_cost = state.recording, 3
    state.open(lambda _: loading.from_recording(Catalogue.single(tmp_path / "broken.npz"), Settings()))
    assert "broken.npz" in state.error
    assert (state.recording, state.skip_cost) == (recording, 3)


def test_typed_text_is_never_taken_for_the_name_of_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("these words are private")
    assert loading.with_text(loading.speech_example(), "notes.txt").words == ("notes.txt",)


def test_another_tab_can_ask_for_a_time_in_the_trellis(state):
    state.view = "review"
    word = state.recording.words.index("story")
    seconds = state.solution.word_time(word)
    state.show(seconds)
    assert (state.view, state.word) == ("explore", word)
    assert state.viewport[0] < seconds < state.viewport[1] < state.viewport[0] + 2


def test_a_vocabulary_of_thousands_sends_a_few_rows():
    scores = np.random.default_rng(0).normal(size=(300, 3000)).astype(np.float32)
    heat = heat_of(State(recording=loading.from_arrays(scores, [5, 2999])).solution, (0, 300))
    assert heat.image.shape == (CHOSEN_ROWS, 300) and {"∅", "5", "2999"} <= set(heat.labels)


def test_explore_opens_saved_emissions_and_reads_the_alignment_back(tmp_path):
    save_emissions(replace(examples.speech(), text="this voice"), tmp_path / "short.npz")
    app = explore(tmp_path / "short.npz", skip_cost=1.0)
    assert app.state.recording.words == ("this", "voice")
    app.state.skip_cost = math.inf
    assert app.alignment.score == als.align(app.state.recording.log_probs, app.state.recording.tokens).score


@pytest.mark.parametrize("name", ["Pictures", "Controls", "Comparison", "Alternatives", "Inspector", "Ties", "Cutter"])
@pytest.mark.parametrize("tokens", [[1, 2], []])
def test_each_view_works_alone(name, tokens):
    state = State(recording=loading.from_arrays(examples.tie().log_probs, tokens))
    view = getattr(alignscope_explorer, name)(state)
    state.param.update(skip_cost=1, layer="posterior")
    state.select_cell(1)
    assert view.__panel__().get_root() is not None and not state.error


def test_pins_are_set_and_lifted_over_the_recordings_own_and_a_link_carries_them(state):
    starts = state.alignment.starts.tolist()
    recording = replace(state.recording, fixed={"pins": (als.Pin(5, starts[5] + 2), als.Pin(30, starts[30] + 1))})
    state = State(recording=recording, chosen=recording.name)
    state.param.update(own_pins={5: (None, None), 12: (starts[12] - 1, None)}, skip_cost=math.pi)
    assert state.alignment.starts[[5, 12, 30]].tolist() == [starts[5], starts[12] - 1, starts[30] + 1]
    other = State(recording=recording)
    address.restore(other, address.query_of(state).replace("own_pins=", "own_pins=9999:1:,3:99999:,"))
    assert other.settings == state.settings and other.solution.pins == state.solution.pins


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("costs", [{}, {"skip_cost": 2.0, "topology": "chain"}])
def test_a_new_transcript_keeps_the_zoom_and_the_costs_but_not_those_of_single_words(state, named, costs):
    state.param.update(viewport=(1.0, 2.5), **costs)
    before, opened = state.settings, state.recording
    state.param.update(own_costs={("word", 9): 1.0}, own_pins={0: (int(state.alignment.starts[0]), None)})
    state.open(lambda _: replace(loading.with_text(opened, "This voice"), name=opened.name if named else None))
    assert state.recording.words == ("This", "voice") and (state.viewport, state.settings) == ((1.0, 2.5), before)
    state.open(lambda _: loading.tie_example())
    assert state.settings == state.recording.options and state.viewport == (0, state.recording.duration)


def test_a_cell_lists_its_winner_first_and_calls_only_a_best_path_the_best():
    state = State(recording=loading.tie_example())
    worked = explanation_of(state.solution, 2, 3)
    assert [row[6] for row in worked.rows] == ["−3", "−4", "−3"] and worked.rows[worked.taken][7] == "winner"
    assert "the tie rule decides" in worked.outcome and "worse by 1" in worked.outcome
    state.tie_rule = "torchaudio"
    assert "on the drawn path. The best path through it loses 1." in explanation_of(state.solution, 1, 3).outcome
