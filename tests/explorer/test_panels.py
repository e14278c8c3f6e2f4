"""The panels that check a path, rank its rivals, count its ties and cut it out. All their work is done at once."""

import numpy as np
import pytest

import alignscope as als
from alignscope.speech import examples
from alignscope_explorer import Alternatives, Comparison, Cutter, State, Ties
from alignscope_explorer.exploring import disagreements
from alignscope_explorer.exploring.panels import comparison
from alignscope_explorer.exploring.panels.alternatives import alternatives_of
from alignscope_explorer.exploring.panels.cutter import MAX_FRAMES, MAX_TOKENS, cut_out
from alignscope_explorer.exploring.panels.ties import census_of, summary_of
from alignscope_explorer.state import loading
from alignscope_explorer.state.options import PIPELINE

SETTINGS = [{}, {"topology": "chain", "skip_cost": 3}, vars(PIPELINE)]


@pytest.fixture
def state():
    return State(recording=loading.speech_example())


def whole(state):
    return 0, len(state.recording.log_probs)


def tied(seed, **settings):
    """Scores on a coarse grid, on which torchaudio's rule errs often."""
    rng = np.random.default_rng(seed)
    state = State(recording=loading.from_arrays(-rng.integers(0, 4, (40, 5)).astype(float), rng.integers(1, 5, 14)))
    state.param.update(**settings)
    return state


def test_on_the_tie_example_torchaudio_is_worse_and_the_cell_says_why():
    pytest.importorskip("torchaudio")
    solution = State(recording=loading.tie_example()).solution
    opinion = comparison.of_torchaudio(solution, (0, 3), 1)
    assert (opinion.ours, opinion.theirs) == (-3, -4) and opinion.verdict.startswith("Worse than ours by 1.")
    assert comparison.of_oracle(solution, (0, 3), 1).verdict == "Identical."
    [frame], _ = disagreements.stops(solution, opinion.overlay)
    cell = int(frame), int(solution.alignment.states[frame])
    sentence = disagreements.remarks(solution, opinion.overlay, *cell, solution.trellis.explain(*cell))[1]
    assert "worse by 1" in sentence and "two advances tie" in sentence


def check_stops(solution, overlay):
    """Each stop shows a disagreement, and what is said of torchaudio's path is true of the drawn one."""
    ours, theirs, sentences = solution.alignment.states, overlay.states, []
    for frame in disagreements.stops(solution, overlay)[0].tolist():
        why = solution.trellis.explain(frame, int(ours[frame]))
        marks, sentence = disagreements.remarks(solution, overlay, frame, int(ours[frame]), why)
        taken = [way.source for way, mark in zip(why.candidates, marks, strict=True) if "torchaudio’s path" in mark]
        if ours[frame] == theirs[frame]:
            assert taken == [theirs[frame - 1]] != [ours[frame - 1]] and "comes by" in sentence
        else:
            assert frame == len(ours) - 1 and not taken and "ends in state" in sentence
        sentences.append(sentence)
    return sentences


@pytest.mark.parametrize("settings", [{}, {"tie_rule": "advance first"}, {"skip_cost": 1}])
def test_each_disagreement_is_one_of_the_two_drawn_paths(settings):
    pytest.importorskip("torchaudio")
    sentences = []
    for seed in range(25):
        solution = tied(seed, **settings).solution
        sentences += check_stops(solution, comparison.of_torchaudio(solution, (0, 40), 0).overlay)
    assert len(sentences) > 10


def test_on_rounded_speech_each_disagreement_is_one_of_the_two_drawn_paths(shared_data):
    pytest.importorskip("torchaudio")
    saved = np.load(shared_data / "emissions" / "noisy.npz")
    frames = als.align(saved["log_probs"], saved["tokens"]).starts[600]
    state = State(recording=loading.from_arrays(saved["log_probs"][:frames], saved["tokens"][:600]))
    state.rounding = 4
    assert check_stops(state.solution, comparison.of_torchaudio(state.solution, whole(state), 0).overlay)


def test_without_torchaudios_path_only_its_rule_is_named():
    solution = State(recording=loading.tie_example()).solution
    [frame], remark = disagreements.stops(solution, None)
    cell = int(frame), int(solution.alignment.states[frame])
    marks, sentence = disagreements.remarks(solution, None, *cell, solution.trellis.explain(*cell))
    assert "has not run" in remark and "rule would take “stay”, which is worse by 1" in sentence
    assert set(marks) == {"", "torchaudio’s rule would take this"}


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_oracle_finds_a_window_with_tokens_by_itself_wherever_one_looks(state, settings):
    state.param.update(**settings)
    last = whole(state)[1] - 1
    for view, focus in (whole(state), 120), ((0, 3), 0), ((last - 60, last + 1), last):
        opinion = comparison.of_oracle(state.solution, view, focus)
        assert opinion.verdict == "Identical."
        assert (state.alignment.positions[slice(*opinion.frames)] >= 0).any()
        assert np.array_equal(opinion.overlay.states, state.alignment.states[slice(*opinion.frames)])


def test_a_recording_too_large_for_torchaudio_is_compared_in_a_window(state):
    pytest.importorskip("torchaudio")
    scores, tokens = np.tile(state.recording.log_probs, (20, 1)), np.tile(state.recording.tokens, 20)
    solution = State(recording=loading.from_arrays(scores, tokens)).solution
    unasked = comparison.of_torchaudio(solution, (0, len(scores)), 3000)
    assert unasked.could_do_more and unasked.frames[0] <= 3000 < unasked.frames[1] < len(scores)
    opinion = comparison.of_torchaudio(solution, (3000, 3300), 3100)
    assert (opinion.frames, opinion.verdict) == ((3000, 3300), "Identical.")


def test_torchaudio_keeps_clear_of_what_it_cannot_align():
    pytest.importorskip("torchaudio")
    text = examples.speech().text.replace("voice", "voice [noise]") + " never said" * 60
    solution = State(recording=loading.with_text(loading.speech_example(), text)).solution
    opinion = comparison.of_torchaudio(solution, (0, len(solution.log_probs)), 200)
    assert opinion.frames[0] < 200 < opinion.frames[1] and opinion.verdict == "Identical."


def test_panels_out_of_sight_do_no_work_and_leave_no_stale_path(state, monkeypatch):
    panels = [panel(state) for panel in (Comparison, Alternatives, Ties, Cutter)]
    assert "oracle" in state.overlays
    submitted = []
    for panel in panels:
        panel.active = False
        for runner in [*vars(panel).values(), *getattr(panel, "_runners", {}).values()]:
            if hasattr(runner, "submit"):
                monkeypatch.setattr(runner, "submit", lambda *job: submitted.append(job))
    state.param.update(skip_cost=2, viewport=(1.0, 2.0))
    assert not submitted and "oracle" not in state.overlays


def test_alternatives_come_best_first_and_name_the_word_that_moves(state):
    found = alternatives_of(state.solution, 5, None, True)
    gaps = [float(alternative.cells[2]) for alternative in found]
    assert gaps == sorted(gaps) and found[0].cells[4] == "the best path"
    assert all(any(f"“{word}”" in other.cells[4] for word in state.recording.words) for other in found[1:])


@pytest.mark.parametrize("settings", [{}, {"rounding": 4}, {"skip_cost": 2, "rounding": 2}, vars(PIPELINE)])
def test_an_alternative_leads_to_the_change_that_it_names_first(state, settings):
    state.param.update(**settings)
    words, ours = state.recording.word_tokens, state.alignment
    paths = state.solution.trellis.n_best(30, groups=words)
    for row, path in list(zip(alternatives_of(state.solution, 30, None, True), paths, strict=True))[1:]:
        pairs = zip(ours.group_spans(words), path.group_spans(words), strict=True)
        word, (old, new) = next((word, pair) for word, pair in enumerate(pairs) if pair[0] != pair[1])
        edges = (
            [edge for pair in zip(old, new, strict=True) if pair[0] != pair[1] for edge in pair]
            if old and new
            else None
        )
        assert row.cells[4].startswith(f"“{state.recording.words[word]}”")
        assert row.place == ((min(edges), max(edges)) if edges else old or new)


def test_under_torchaudios_rule_no_worse_path_is_called_the_best():
    misses = 0
    for seed in range(12):
        solution = tied(seed, tie_rule="torchaudio").solution
        best = als.align(solution.log_probs, solution.recording.tokens).score
        worse, rows = solution.alignment.score < best, alternatives_of(solution, 20, None, False)
        assert [float(row.cells[2]) for row in rows] == [best - float(row.cells[1].replace("−", "-")) for row in rows]
        assert ["best path" in row.cells[4] for row in rows] == [True] + [False] * 19
        assert ("is worse by" in rows[0].cells[4]) == worse
        assert (summary_of(solution)[0] == "The drawn path is not a best path.") == worse
        assert ("not the drawn one" in census_of(solution, lambda _: None)[1][0]) == worse
        misses += worse
    assert misses


def test_four_uniform_frames_have_fifteen_best_paths():
    solution = State(recording=loading.from_arrays(np.zeros((4, 3)), [1, 2])).solution
    assert summary_of(solution)[0] == "There are 15 best paths."


def test_nothing_in_a_panel_outlives_its_recording(state, monkeypatch):
    check, alternatives, ties, cutter = (panel(state) for panel in (Comparison, Alternatives, Ties, Cutter))
    cutter._cut()
    assert cutter.cut and alternatives._table.rows and ties._table.rows and check._table.rows[1][1]
    for runner in *check._runners.values(), alternatives._runner, ties._counter, ties._census:
        monkeypatch.setattr(runner, "submit", lambda *_: None)  # as while they are still at work
    state.open(lambda _: loading.tie_example())
    assert (cutter.cut, cutter._code.text, cutter._learn.disabled) == (None, "", True)
    assert (alternatives._table.rows, ties._table.rows, ties._summary.pane.object) == ([], [], "Counting…")
    assert [row[1:] for row in check._table.rows] == [["", "", "", "Running…"]] * 2


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_python_of_a_cut_out_reproduces_that_part_of_the_path(state, settings):
    state.param.update(**settings)
    centre = int(state.solution.word_frames[state.recording.words.index(examples.UNSPOKEN_WORD)])
    cut = cut_out(state.solution, whole(state), centre)
    assert len(cut.example.log_probs) <= MAX_FRAMES and 0 < len(cut.example.tokens) <= MAX_TOKENS
    names = {}
    exec(cut.python.replace("print(als.compare", "# "), names)
    heard = [cut.example.vocabulary[column] for column in names["ours"].columns]
    assert heard == [state.recording.label(column) for column in state.alignment.columns[slice(*cut.frames)]]
