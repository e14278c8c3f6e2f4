"""An evaluation as tables, JSON or CSV. All errors here are in milliseconds."""

import json
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from alignscope.annotation.evaluation.boundaries import TOLERANCES_MS, Evaluation, Summary
from alignscope.annotation.table import csv_text
from alignscope_explorer.cli.terminal import counted, printable

WORST_SHOWN = 5


def print_tables(whole: Evaluation, by_name: Mapping[str, Evaluation]) -> None:
    parts = {"boundaries": whole.summary, "starts": whole.starts, "ends": whole.ends}
    phones = whole.phones if whole.phones and whole.phones.errors else None
    if phones:
        parts["phones"] = phones.summary
    table = _table("", *parts)
    for title, field in ("mean error", "mean"), ("median error", "median"), ("95th percentile", "p95"):
        table.add_row(title, *(f"{getattr(part, field) * 1000:.1f} ms" for part in parts.values()))
    table.add_row("bias (+ is late)", *(f"{part.bias * 1000:+z.1f} ms" for part in parts.values()))
    for limit in TOLERANCES_MS:
        table.add_row(f"within {limit} ms", *(f"{part.within[limit]:.1%}" for part in parts.values()))

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(
        f"{counted(len(whole.errors), 'word')} matched in {counted(len(by_name), 'recording')}, "
        f"of {whole.reference_words:,} in the reference and {whole.hypothesis_words:,} in the hypothesis.",
        soft_wrap=True,
    )
    if phones:
        matched = counted(len(phones.errors), "phone")
        console.print(f"{matched} matched, of {phones.reference_words:,} and {phones.hypothesis_words:,}.")
    console.print()
    console.print(table)
    named = ((name, error) for name, part in by_name.items() for error in part.errors if error.worst > 0.0005)
    if worst := sorted(named, key=lambda pair: -pair[1].worst)[:WORST_SHOWN]:
        table = _table("worst words", "recording", "at", "start", "end")
        for name, error in worst:
            errors = (f"{value * 1000:+z.0f} ms" for value in (error.start_error, error.end_error))
            table.add_row(printable(error.text), printable(name), f"{error.reference_start:.2f} s", *errors)
        console.print()
        console.print(table)


def as_json(whole: Evaluation, by_name: Mapping[str, Evaluation], problems: list[str]) -> str:
    recordings = {name: _fields(part) for name, part in by_name.items()}
    return json.dumps({"version": 1, **_fields(whole), "recordings": recordings, "problems": problems}, indent=2) + "\n"


def as_csv(by_name: Mapping[str, Evaluation]) -> str:
    header = ("recording", "text", "reference_start", "reference_end", "start_error_ms", "end_error_ms")
    rows = (
        (name, error.text, error.reference_start, error.reference_end, _ms(error.start_error), _ms(error.end_error))
        for name, part in by_name.items()
        for error in part.errors
    )
    return csv_text(header, rows)


def _table(first: str, *others: str) -> Table:
    return Table(first, *(Column(title, justify="right") for title in others), box=box.SIMPLE_HEAD, show_edge=False)


def _fields(evaluation: Evaluation, unit: str = "words") -> dict[str, Any]:
    fields: dict[str, Any] = {
        f"matched_{unit}": len(evaluation.errors),
        f"reference_{unit}": evaluation.reference_words,
        f"hypothesis_{unit}": evaluation.hypothesis_words,
    }
    if evaluation.errors:
        fields |= _statistics(evaluation.summary)
        fields |= {"starts": _statistics(evaluation.starts), "ends": _statistics(evaluation.ends)}
    return fields | {"phones": _fields(evaluation.phones, "phones")} if evaluation.phones else fields


def _statistics(summary: Summary) -> dict[str, float]:
    errors = {f"{name}_ms": _ms(getattr(summary, name)) for name in ("mean", "median", "p95", "bias")}
    return errors | {f"within_{limit}_ms": round(share, 5) for limit, share in summary.within.items()}


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 3) + 0.0
