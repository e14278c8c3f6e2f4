"""Finding which reference goes with which hypothesis."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from alignscope.annotation.evaluation.boundaries import evaluate
from alignscope.annotation.formats import FORMATS, ctm, format_of, is_annotation, naming, read
from alignscope.annotation.model import Annotation
from alignscope.errors import InputError
from alignscope.files import StrPath, path_key, read_bytes, visible_files
from alignscope.outputs import History

# Where a folder has one recording in several formats: what people correct comes before what programs write.
_REFERENCE_ORDER = ("textgrid", "eaf", *FORMATS)
_HYPOTHESIS_ORDER = tuple(FORMATS)


@dataclass(frozen=True)
class Pairing:
    """The recordings that both sides have, and what could not be compared."""

    pairs: dict[str, tuple[Annotation, Annotation]]  # (reference, hypothesis), by name
    problems: list[str]  # files that could not be read, and references that have no hypothesis
    unreferenced: list[str]  # hypotheses that have no reference
    files: list[Path]


@dataclass(frozen=True)
class _Entry:
    name: str
    path: Path
    load: Callable[[], Annotation]


def pair_up(
    reference: StrPath, hypothesis: StrPath, reference_tier: str | None = None, hypothesis_tier: str | None = None
) -> Pairing:
    """Each side is a file, a folder, or a CTM file of several recordings. Two lone files always pair."""
    sides = Path(reference), Path(hypothesis)
    references = _entries(sides[0], reference_tier, _REFERENCE_ORDER)
    hypotheses = _entries(sides[1], hypothesis_tier, _HYPOTHESIS_ORDER)
    files = [entry.path for entry in (*references, *hypotheses)]
    if len(references) == len(hypotheses) == 1 and not any(side.is_dir() for side in sides):
        return Pairing({hypotheses[0].name: (references[0].load(), hypotheses[0].load())}, [], [], files)

    partners = _partners(references, hypotheses)
    if not partners:
        raise InputError(f"No annotation in {hypothesis} has the name of one in {reference}.")
    one_hypothesis = len(hypotheses) == 1 and not sides[1].is_dir()
    pairs, problems = {}, []
    for entry in references:
        if partner := partners.get(entry.name):
            try:
                pairs[entry.name] = pair = entry.load(), partner.load()
                if pair[0].words and not evaluate(*pair).errors:
                    problems.append(f"{entry.name}: no word has the same label on both sides.")
            except InputError as error:
                problems.append(str(error))
        elif not one_hypothesis and _is_readable(entry):
            problems.append(f"{entry.name}: there is no hypothesis for this reference.")
    used = {partner.name for partner in partners.values()}
    return Pairing(pairs, problems, [entry.name for entry in hypotheses if entry.name not in used], files)


def _is_readable(entry: _Entry) -> bool:
    """A folder may also hold a manifest, a vocabulary or a report, which nobody expects to be paired."""
    try:
        entry.load()
    except InputError:
        return False
    return True


def _entries(side: Path, tier: str | None, order: tuple[str, ...]) -> list[_Entry]:
    if not side.exists():
        raise InputError(f"There is no folder or file {side}.")
    if not side.is_dir():
        if format_of(side).name == "ctm" and tier is None:
            data = read_bytes(side)
            with naming(side):
                found = ctm.recordings(data)
            if len(found) > 1:
                return [_Entry(name, side, partial(found.__getitem__, name)) for name in found]
        return [_Entry(side.stem, side, partial(read, side, tier))]
    entries: dict[str, _Entry] = {}
    history = History()
    files = (path for path in visible_files(side) if is_annotation(path) and not history.ever_wrote("evaluate", path))
    for path in sorted(files, key=lambda path: order.index(format_of(path).name)):
        name = path.relative_to(side).with_suffix("").as_posix()
        entries.setdefault(name, _Entry(name, path, partial(read, path, tier)))
    if not entries:
        raise InputError(f"{side} holds no annotation files.")
    return [entries[name] for name in sorted(entries)]


def _partners(references: list[_Entry], hypotheses: list[_Entry]) -> dict[str, _Entry]:
    """By whole name; then, as one side may be nested by speaker and the other flat, by a stem that is unique."""
    partners: dict[str, _Entry] = {}
    keys: tuple[Callable[[str], str], ...] = (str, path_key, lambda name: path_key(PurePosixPath(name).name))
    for key in keys:
        groups: defaultdict[str, tuple[list[_Entry], list[_Entry]]] = defaultdict(lambda: ([], []))
        for side, entries in enumerate((references, hypotheses)):
            for entry in entries:
                groups[key(entry.name)][side].append(entry)
        for ours, theirs in groups.values():
            if len(ours) == len(theirs) == 1 and _may_be_same(ours[0].name, theirs[0].name):
                partners[ours[0].name] = theirs[0]
    return partners


def _may_be_same(one: str, other: str) -> bool:
    """ann/take1 may be take1, and is not bob/take1."""
    return all(a == b for a, b in zip(*(reversed(path_key(name).split("/")) for name in (one, other)), strict=False))
