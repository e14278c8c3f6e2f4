"""Which review belongs to which recording once files were renamed or moved. Content decides, not names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from alignscope.annotation.review.sources import Fingerprint, Sources, relative_name
from alignscope.files import visible_files


class Files(NamedTuple):
    """What a review is asked for with."""

    audio: Path | None
    text: Path | None
    imported: bool = False


def renames(
    folder: Path, stored: Mapping[str, Sources], wanted: Mapping[str, Files], *, quick: bool
) -> dict[str, tuple[str, Sources]]:
    """For each review that must move: its new name, and its sources with their new paths.

    If `quick`, a file whose size no other has is known by that size, or a corpus that was copied would be read whole.
    """
    sizes = Counter(map(_size, {path for files in wanted.values() if (path := files.audio or files.text)}))
    unique = {size for size, files in sizes.items() if files == 1 and quick}
    concerned = (
        name
        for name, sources in stored.items()
        if (sources.audio or sources.text) and (name in wanted or _identity(sources).size in sizes)
    )
    astray = {name: stored[name] for name in concerned if not _in_place(folder, stored[name], unique)}
    by_size = defaultdict(list)
    for name, sources in astray.items():
        by_size[_identity(sources).size].append(name)

    claims = []
    for name, files in wanted.items():
        if (name in astray or name not in stored) and (path := files.audio or files.text):
            for old in by_size[_size(path)]:
                sources = stored[old]
                same_kind = sources.imported == files.imported and _tier(old, sources) == _tier_of(folder, name, files)
                if same_kind and _holds(path, _identity(sources)):
                    claims.append((not _holds(files.text, sources.text), old != name, old, name))
    moves: dict[str, tuple[str, Sources]] = {}
    claimed = set()
    for *_, old, name in sorted(claims):
        if old not in moves and name not in claimed:
            claimed.add(name)
            moves[old] = name, _at(folder, stored[old], wanted[name])

    # A review whose name now means another recording steps aside, until its own is asked for.
    for name in sorted(astray.keys() & wanted.keys() - moves.keys()):
        if name in claimed or _is_elsewhere(_identity(stored[name]), visible_files(folder, strict=False)):
            spares = (f"earlier-{number}/{name}" for number in count(1))
            moves[name] = next(spare for spare in spares if spare not in stored and spare not in wanted), stored[name]
    return {old: move for old, move in moves.items() if move != (old, stored[old])}


def _identity(sources: Sources) -> Fingerprint:
    identity = sources.audio or sources.text
    assert identity is not None
    return identity


def _in_place(folder: Path, sources: Sources, unique_sizes: set[int]) -> bool:
    """An imported review is named after its file, which may have moved without the audio."""
    if sources.imported and sources.text and not (folder / sources.text.path).exists():
        return False
    known = _identity(sources)
    return (
        _size(folder / known.path) == known.size if known.size in unique_sizes else _holds(folder / known.path, known)
    )


def _holds(path: Path | None, known: Fingerprint | None) -> bool:
    return path is not None and known is not None and path.exists() and known.matches(path)


def _is_elsewhere(known: Fingerprint, paths: Iterable[Path]) -> bool:
    suffix = Path(known.path).suffix
    return any(path.suffix == suffix and _holds(path, known) for path in paths)


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return -1


def _tier(name: str, sources: Sources) -> str:
    """What follows the file's name in an imported review's."""
    return name.partition(sources.text.path)[2] if sources.imported and sources.text else ""


def _tier_of(folder: Path, name: str, files: Files) -> str:
    return name.partition(relative_name(folder, files.text))[2] if files.imported and files.text else ""


def _at(folder: Path, sources: Sources, files: Files) -> Sources:
    audio, text = (
        replace(known, path=relative_name(folder, path)) if known and path else known
        for known, path in [(sources.audio, files.audio), (sources.text, files.text)]
    )
    return replace(sources, audio=audio, text=text)
