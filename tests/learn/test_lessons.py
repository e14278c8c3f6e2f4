"""What the lessons say, held against the oracle and the real torchaudio."""

import numpy as np
import pytest

import alignscope as als
from alignscope_explorer.learn.board import trellis_data
from alignscope_explorer.learn.lessons import LESSONS
from alignscope_explorer.learn.recurrence import work_out
from alignscope_explorer.learn.sweep import sweep
from alignscope_explorer.learn.ties import by_oracle, by_rule, trellis_of, with_torchaudio
from alignscope_explorer.state.recording import SmallExample

BAND, FAULT, NOT_UNIQUE, SKIP, TWICE = (lesson.steps for lesson in LESSONS)


def oracle(step):
    return [row.cells[1:] for row in by_oracle(step.example).rows]


def explained(step):
    return work_out(step.example, trellis_of(step.example))[step.cell]


@pytest.fixture
def torchaudio():
    try:
        return als.torchaudio_version()
    except als.AlignscopeError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("step", BAND)
def test_the_band_on_the_board_is_the_cells_that_the_oracles_paths_visit(step):
    trellis = trellis_of(step.example)
    cells = trellis_data(step.example, trellis, work_out(step.example, trellis))["cells"]
    drawn = {(frame, state) for frame, column in enumerate(cells) for state, cell in enumerate(column) if cell}
    paths = [row.alignment.states.tolist() for row in by_oracle(step.example).rows]
    assert drawn == {cell for path in paths for cell in enumerate(path)}
    assert max(sum(map(bool, column)) for column in cells) == len(cells) - 3 + 1


def test_the_tie_fault_costs_one_and_goes_when_the_tie_is_broken():
    assert oracle(FAULT[0])[0][1] == "−3"
    assert [way.total for way in explained(FAULT[1]).ways] == [-4, -3, -3]
    assert explained(FAULT[1]).faulty and not explained(FAULT[3]).faulty
    assert explained(FAULT[2]).taken.total == -4 and trellis_of(FAULT[2].example).best.score == -4
    assert by_rule(FAULT[3].example).rows[-1].score == "−3"


@pytest.mark.parametrize("rule", als.TIE_RULES)
def test_following_the_boards_lines_back_gives_the_solvers_path_and_score(rule):
    rng = np.random.default_rng(0)
    for _ in range(150):
        topology, cost = (
            ("ctc", np.inf) if rule == "torchaudio" else (rng.choice(["ctc", "chain"]), rng.choice([1, np.inf]))
        )
        scores, tokens = rng.integers(-3, 1, (7, 3)).astype(float), tuple(rng.integers(1, 3, 3).tolist())
        example = SmallExample(scores, tokens, ("_", "a", "b"), 0, str(topology), float(cost), rule)
        trellis = trellis_of(example)
        cells, path = work_out(example, trellis), trellis.best.states.tolist()
        assert [cells[at].taken.source for at in enumerate(path)] == [0, *path[:-1]]
        assert cells[6, path[-1]].taken.total == trellis.best.score


def test_the_real_torchaudio_fails_as_our_copy_of_its_rule_does(torchaudio):
    rows = with_torchaudio(FAULT[2].example, by_rule(FAULT[2].example)).rows
    assert rows[-1].name.startswith("real torchaudio")
    assert [row.cells[1:] for row in rows if row.cells[-1] != "best"] == [["a b b", "−4", "1 worse"]] * 2


def test_the_optimum_is_not_unique():
    assert [verdict for *_, verdict in oracle(NOT_UNIQUE[0])] == ["best"] * 15
    assert len({row.cells[1] for row in by_rule(NOT_UNIQUE[0].example).rows}) > 1
    assert sorted(row for row in oracle(NOT_UNIQUE[1]) if "best" in row) == [
        ["a a b", "−1", "best"],
        ["a ∅ b", "−1", "best"],
    ]


def test_a_skip_that_only_ties_does_not_happen():
    assert ["a ∅ ∅ (skips b)", "−2", "best"] in oracle(SKIP[0]) and explained(SKIP[0]).why.decided_by == "tie rule"
    assert [list(trellis_of(step.example).best.skipped) for step in SKIP] == [[], [1]]


def test_only_ctc_needs_a_blank_between_twins():
    assert oracle(TWICE[0]) == [["a ∅ a", "−6", "best"]] and oracle(TWICE[1])[0] == ["a₁ a₂ ∅", "0", "best"]
    with pytest.raises(als.NoPathError):
        by_rule(TWICE[2].example)


def test_in_the_sweep_only_torchaudio_and_our_copy_of_its_rule_miss(torchaudio):
    *sound, real = sweep(cases=1000).tallies
    copy = next(tally for tally in sound if tally.rule == "torchaudio")
    assert sum(tally.misses for tally in sound) == copy.misses == real.misses > 0
    case = real.smallest
    assert np.array_equal(case.log_probs, copy.smallest.log_probs)
    assert (
        als.torchaudio_align(case.log_probs, case.tokens).score < als.exhaustive(case.log_probs, case.tokens)[0].score
    )
