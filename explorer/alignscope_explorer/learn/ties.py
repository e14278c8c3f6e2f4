"""What each tie rule, the real torchaudio and the oracle make of an example, as rows of text."""

from dataclasses import dataclass, replace

import alignscope as als
from alignscope.errors import AlignscopeError
from alignscope_explorer.learn.decimals import in_units, written
from alignscope_explorer.learn.editing import is_plain_ctc, label, tie_rules
from alignscope_explorer.learn.sweep import real_name, rule_name
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.ui.text import count

MAX_LISTED = 2000
"""Paths that the page lists. The oracle itself goes further."""
SHORT_PATH = 20  # characters


@dataclass(frozen=True)
class Row:
    name: str
    alignment: "als.Alignment"  # in units
    score: str
    cells: list[str]


@dataclass(frozen=True)
class PathTable:
    rows: list[Row]
    remark: str


def trellis_of(example: SmallExample, tie_rule: str | None = None) -> "als.Trellis":
    """In units of the example's last decimal place."""
    return als.Trellis(**_problem(example), tie_rule=tie_rule or example.tie_rule)


def by_rule(example: SmallExample) -> PathTable:
    rows: list[Row] = []
    optimum, scale = trellis_of(example, "default").best.score, in_units(example)[1]
    remark = "" if is_plain_ctc(example) else "torchaudio knows only ctc without skips, so it is left out."
    for rule in tie_rules(example):
        try:
            row = _row(example, rule_name(rule), trellis_of(example, rule).best, optimum, scale)
            rows.append(_unless_repeated(row, rows))
        except AlignscopeError as error:  # with -inf scores, torchaudio's rule may give no path at all
            remark = str(error)
    return PathTable(rows, remark)


def with_torchaudio(example: SmallExample, verdict: PathTable) -> PathTable:
    """The first call imports torch, which takes seconds."""
    if not is_plain_ctc(example):
        return verdict
    whole, scale = in_units(example)
    try:
        path = als.torchaudio_align(whole.log_probs, example.tokens, blank=example.blank)
    except AlignscopeError as error:
        return PathTable(verdict.rows, str(error))
    row = _row(example, real_name(), path, verdict.rows[0].alignment.score, scale)
    remark = f"Like the rest, the real torchaudio was given the scores times {scale:,}, so that its sums are exact."
    return PathTable([*verdict.rows, _unless_repeated(row, verdict.rows)], remark if scale > 1 else "")


def by_oracle(example: SmallExample) -> PathTable:
    problem, scale = _problem(example), in_units(example)[1]
    total = als.count_paths(**problem)
    if total > MAX_LISTED:
        return PathTable(
            [], f"There are {count(total, 'path')}. Take frames away to list them: {MAX_LISTED:,} at most."
        )
    paths = als.exhaustive(**problem)
    rows = [_row(example, str(rank), path, paths[0].score, scale) for rank, path in enumerate(paths, 1)]
    best = sum(row.cells[-1] == "best" for row in rows)
    rows = [replace(row, name=f"the oracle's path {row.name}") for row in rows]
    return PathTable(rows, f"{count(len(paths), 'path')} in all, tried one by one; {best:,} with the best score.")


def _problem(example: SmallExample) -> dict:
    whole = in_units(example)[0]
    return {name: getattr(whole, name) for name in ("log_probs", "tokens", "blank", "topology", "skip_cost")}


def _row(example: SmallExample, name: str, path: "als.Alignment", optimum: float, scale: int) -> Row:
    steps = [label(example, column) for column in path.columns.tolist()]
    if example.topology == "chain" and len(set(example.tokens)) < len(example.tokens):  # labels alone would not tell
        steps = [
            step if at < 0 else step + _subscript(at + 1)
            for step, at in zip(steps, path.positions.tolist(), strict=True)
        ]
    skipped = " ".join(label(example, example.tokens[token]) for token in path.skipped)
    text = " ".join(steps) + (f" (skips {skipped})" if skipped else "")
    score, gap = written(path.score / scale), (optimum - path.score) / scale
    return Row(name, path, score, [name, text, score, f"{written(gap)} worse" if gap else "best"])


def _unless_repeated(row: Row, earlier: list[Row]) -> Row:
    """A long path is spelled out only where it differs from the default rule's."""
    name, path, *rest = row.cells
    repeated = earlier and len(path) > SHORT_PATH and path == earlier[0].cells[1]
    return replace(row, cells=[name, "as default", *rest]) if repeated else row


def _subscript(value: int) -> str:
    return str(value).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
