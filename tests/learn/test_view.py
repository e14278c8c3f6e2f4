"""The Learn tab without a browser: its sums against exact fractions, and what becomes of a learner's example."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import alignscope as als
from alignscope_explorer.learn import LearnView, editing, panels
from alignscope_explorer.learn.lessons import LESSONS
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.state.state import State


@pytest.fixture
def view():
    return LearnView(State())


def example_of(rows, tokens, **options):
    return SmallExample(np.array(rows, float), tokens, ("_", "a", "b")[: len(rows[0])], **options)


def exact(text):
    return -math.inf if text == "−∞" else Fraction(text.replace("−", "-").removesuffix(" worse").replace("best", "0"))


def test_a_tenth_and_two_tenths_tie_with_three_tenths(view):
    view.open(example_of([(-0.1, -0.3), (0, -0.2)], (1,)))
    assert [row.cells[2:] for row in view._oracle.rows] == [["−0.3", "best"]] * 2 + [["−0.5", "0.2 worse"]]
    view.open(example_of([(-0.1, -0.3, -9), (-9, -0.2, -9), (-9, -9, 0)], (1, 2)))
    view._set_score(1, 0, "0")
    view._board.cell = [2, 3]
    assert view._board.trellis["cells"][2][3] == ["−0.3", 2, "fault"]


@pytest.mark.parametrize("seed", range(12))
def test_every_number_on_the_page_is_the_exact_sum_of_those_typed(view, seed):
    rng = np.random.default_rng(seed)
    view.open(example_of(np.zeros((4, 3)), (1, 2), topology=("ctc", "chain")[seed % 2]))
    choices = ["−0.1", "−0.2", "−0.3", "−0.004", "−0.0000001", "−12345.678", "0.7"]
    typed = rng.choice(choices, (4, 3)).tolist()
    for (frame, column), text in np.ndenumerate(typed):
        view._set_score(frame, column, text)
    view._controls["skip_cost"].value = cost = ["off", "0.1234567", "0.3"][seed % 3]
    assert view._board.matrix["scores"] == typed and view._controls["skip_cost"].value == cost

    best = exact(view._oracle.table.rows[0][2])
    for row in view._oracle.rows + view._rules.rows:
        total = sum(exact(typed[frame][column]) for frame, column in enumerate(row.alignment.columns))
        total -= sum(exact(cost) for _ in row.alignment.skipped)
        assert (exact(row.cells[2]), exact(row.cells[3])) == (total, best - total)
    assert exact(view._board.trellis["name"].split()[-1]) == best
    for frame, state in view._solved.cells:
        view._board.cell = [frame, state]
        sums = [list(map(exact, row[3:7])) for row in view._arithmetic.table.rows]
        assert all(there + score - paid == total for there, score, paid, total in sums)
        shown, _, mark = view._board.trellis["cells"][frame][state]
        totals = [row[-1] for row in sums]
        assert exact(shown) == max(totals) and bool(mark) == (totals.count(max(totals)) > 1)


@pytest.mark.parametrize("typed", ["-0.12345678901234", "1e-300"])
def test_a_number_that_cannot_be_summed_exactly_is_refused_and_not_rounded(view, typed):
    before = view.example
    view._set_score(0, 0, typed)
    assert view.example is before and "13 digits" in view._mistake.pane.object


def test_a_models_scores_arrive_rounded_to_what_is_shown_and_that_is_said():
    example = example_of(np.float32([(-0.00004, -1.23456), (-7.65432, -0.5)]), (1,), skip_cost=math.pi)
    for state in State(example=example), State(shared_example=editing.to_link(example)):
        view = LearnView(state)
        assert view._board.matrix["scores"] == [["0", "−1.235"], ["−7.654", "−0.5"]]
        assert view.example.skip_cost == 3.142 and "rounded" in view._lessons.text.pane.object


EDITS = {"transcript": "b", "frames": 9, "topology": "chain", "skip_cost": "1", "tie_rule": "reversed"}


@pytest.mark.parametrize("edit", ["score", *EDITS])
def test_an_edit_ends_the_lessons_text_and_nothing_that_is_opened_later_wipes_the_example(view, edit):
    lessons = view._lessons
    lessons.open(1, 1)
    if edit == "score":
        view._set_score(0, 1, "-7")
    else:
        view._controls[edit].value = EDITS[edit]
    mine = view.example
    assert "−3" not in lessons.text.pane.object and "Your own example" in lessons.title.pane.object

    lessons.turn(-1)
    assert view.example is LESSONS[1].steps[1].example and "Step 2 of 4" in lessons.title.pane.object
    lessons.turn(1)
    assert editing.to_link(LearnView(State(shared_example=view.state.shared_example)).example) == editing.to_link(mine)
    view._set_score(0, 0, "-8")
    view.state.example = replace(mine, tie_rule="skip first")
    lessons.list.selected = len(LESSONS)
    assert view.example is mine and len(lessons.kept) == 3


def test_typing_what_is_already_there_stays_in_the_lesson(view):
    view._set_score(0, 0, "0.0")
    assert not view._lessons.kept and not view.state.shared_example


def test_every_tie_rule_is_explained():
    assert panels.TIE_RULES.keys() == als.TIE_RULES.keys()
