"""What the benchmarks of accuracy share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from alignscope.annotation import Annotation
from alignscope.annotation.evaluation.boundaries import Summary


def as_raw(timed: Annotation) -> Annotation:
    return replace(timed, words=tuple(replace(word, start=word.raw_start, end=word.raw_end) for word in timed.words))


def brief(summary: Summary) -> str:
    return f"{summary.mean * 1000:.1f} ms, {summary.within[25]:.1%}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)
