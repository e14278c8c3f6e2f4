"""What each tie rule, the real torchaudio and the oracle make of an example, as rows of text."""

from dataclasses import dataclass

import alignscope as als
from alignscope.errors import AlignscopeError
from alignscope_explorer.learn.editing import is_plain_ctc, label, tie_rules
from alignscope_explorer.learn.sweep import real_name, rule_name
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.ui.text import count, number

MAX_LISTED = 2000
"""Paths that the page lists. The oracle itself goes further."""
SHORT_PATH = 20  # characters


@dataclass(frozen=True)
class Row:
    name: str
    alignment: "als.Alignment"
    cells: list[str]


@dataclass(frozen=True)
class PathTable:
    rows: list[Row]
    remark: str


def trellis_of(example: SmallExample, tie_rule: str | None = None) -> "als.Trellis":
    return als.Trellis(example.log_probs, example.tokens, **_options(example), tie_rule=tie_rule or example.tie_rule)


def by_rule(example: SmallExample) -> PathTable:
    rows: list[Row] = []
    optimum = trellis_of(example, "default").best.score
    remark = "" if is_plain_ctc(example) else "torchaudio knows only ctc without skips, so it is left out."
    for rule in tie_rules(example):
        try:
            rows.append(_unless_repeated(_row(example, rule_name(rule), trellis_of(example, rule).best, optimum), rows))
        except AlignscopeError as error:  # with -inf scores, torchaudio's rule may give no path at all
            remark = str(error)
    return PathTable(rows, remark)


def with_torchaudio(example: SmallExample, verdict: PathTable) -> PathTable:
    """The first call imports torch, which takes seconds."""
    if not is_plain_ctc(example):
        return verdict
    try:
        path = als.torchaudio_align(example.log_probs, example.tokens, blank=example.blank)
    except AlignscopeError as error:
        return PathTable(verdict.rows, str(error))
    row = _row(example, real_name(), path, verdict.rows[0].alignment.score)
    return PathTable([*verdict.rows, _unless_repeated(row, verdict.rows)], "")


def by_oracle(example: SmallExample) -> PathTable:
    total = als.count_paths(example.log_probs, example.tokens, **_options(example))
    if total > MAX_LISTED:
        return PathTable(
            [], f"There are {count(total, 'path')}. Take frames away to list them: {MAX_LISTED:,} at most."
        )
    paths = als.exhaustive(example.log_probs, example.tokens, **_options(example))
    rows = [_row(example, str(rank), path, paths[0].score) for rank, path in enumerate(paths, 1)]
    best = sum(row.cells[-1] == "best" for row in rows)
    rows = [Row(f"the oracle's path {row.name}", row.alignment, row.cells) for row in rows]
    return PathTable(rows, f"{count(len(paths), 'path')} in all, tried one by one; {best:,} with the best score.")


def _options(example: SmallExample) -> dict:
    return {"blank": example.blank, "topology": example.topology, "skip_cost": example.skip_cost}


def _row(example: SmallExample, name: str, path: "als.Alignment", optimum: float) -> Row:
    steps = [label(example, column) for column in path.columns.tolist()]
    if example.topology == "chain" and len(set(example.tokens)) < len(example.tokens):  # labels alone would not tell
        steps = [
            step if at < 0 else step + _subscript(at + 1)
            for step, at in zip(steps, path.positions.tolist(), strict=True)
        ]
    skipped = " ".join(label(example, example.tokens[token]) for token in path.skipped)
    text = " ".join(steps) + (f" (skips {skipped})" if skipped else "")
    gap = optimum - path.score
    return Row(name, path, [name, text, number(path.score), f"{gap:.3g} worse" if gap > 1e-9 else "best"])


def _unless_repeated(row: Row, earlier: list[Row]) -> Row:
    """A long path is spelled out only where it differs from the default rule's."""
    name, path, *rest = row.cells
    repeated = earlier and len(path) > SHORT_PATH and path == earlier[0].cells[1]
    return Row(name, row.alignment, [name, "as default", *rest]) if repeated else row


def _subscript(value: int) -> str:
    return str(value).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
