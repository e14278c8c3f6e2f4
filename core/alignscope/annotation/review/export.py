"""Reviews written out as annotation files, with their report."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from alignscope.annotation import FORMATS, Annotation, format_named, write
from alignscope.annotation.formats import dumps_for
from alignscope.annotation.review.report import Report
from alignscope.annotation.review.review import Review
from alignscope.annotation.review.store.store import Store
from alignscope.errors import InputError
from alignscope.files import StrPath, path_key
from alignscope.outputs import History, Outputs

REPORT_NAME = "review-report.csv"
_IMPORTED = re.compile(r"(?P<stem>.+?)\.(?P<format>[A-Za-z]+)(?P<tier> \(.*\))?", re.DOTALL)  # talk.eaf (Ann)


def export_review(review: Review, path: StrPath) -> Report:
    """Write one review in the format of `path`'s extension. No file that a review was made from is replaced."""
    review.refresh()
    store = Store(review.folder)
    write(_exported(review), path, inputs=[*_originals(store), *review.document.sources.paths(store.folder)])
    return replace(Report.of([review]), files=(Path(path),))


def export_corpus(
    folder: StrPath,
    out: StrPath,
    format_name: str = "textgrid",
    progress: Callable[[float], None] | None = None,
    *,
    overwrite: bool = False,
    portable: bool = False,
) -> Report:
    """Write each review of a corpus under `out`, in one of `FORMATS`, and `review-report.csv` beside them.

    A file that was edited since an earlier export, or is someone else's, is replaced only with `overwrite`.
    With `portable`, the list of what was written is kept in `out`, so that it holds for whoever exports there next.
    """
    store, entry = Store(folder), format_named(format_name)
    targets = _targets(store, Path(out), entry.suffix)
    if not targets:
        raise InputError(f"{store.folder.name} has no reviews yet.")
    outputs = Outputs("export", _originals(store), overwrite=overwrite, folder=Path(out) if portable else None)
    if clash := next(filter(outputs.is_input, targets.values()), None):
        raise InputError(f"{clash} is an original, and originals are never replaced. Export to another folder.")
    files, left_alone = [], []

    def save(path: Path, content: Callable[[], str]) -> None:
        try:
            outputs.write(path, content())
            files.append(path)
        except InputError as error:
            left_alone.append(str(error))

    def written() -> Iterable[Review]:
        for done, (name, path) in enumerate(targets.items(), 1):
            if review := store.open(name):
                save(path, partial(dumps_for, _exported(review), path, entry.name))
                yield review
            if progress:
                progress(done / len(targets))

    report = Report.of(written())
    save(Path(out) / REPORT_NAME, report.csv)
    return replace(report, files=tuple(files), left_alone=tuple(left_alone))


def _exported(review: Review) -> Annotation:
    """A review's paths start at its folder. `source` says so, for ELAN's links to the media."""
    sources = review.document.sources
    files = (sources.text, sources.audio) if sources.imported else (sources.audio,)
    source = next((review.folder / file.path for file in files if file), None)
    return replace(review.document.annotation(), source=source)


def _originals(store: Store) -> list[Path]:
    """The files that reviews were made from, and the annotations of others that lie beside their audio."""
    paths, history = [store.path], History()
    for sources in store.sources().values():
        paths += sources.paths(store.folder)
        if sources.audio:
            beside = ((store.folder / sources.audio.path).with_suffix(kind.suffix) for kind in FORMATS.values())
            paths += [path for path in beside if path.exists() and not history.ever_wrote("export", path)]
    return paths


def _targets(store: Store, out: Path, suffix: str) -> dict[str, Path]:
    """A file under `out` for each review. Of several of one recording, the most worked on has the plain name.

    The others say where their words came from, and are left out if they were only looked at.
    """
    sources, progress = store.sources(), store.progress()

    def work(name: str) -> tuple[bool, int]:
        return (bool(progress[name].edited), progress[name].reviewed) if name in progress else (False, 0)

    holders: dict[str, str | None] = {path_key(Path(REPORT_NAME).stem): None}
    targets = {}
    for name in sorted(sorted(sources), key=work, reverse=True):
        stem, origin = name, "aligned"
        if sources[name].imported and (parts := _IMPORTED.fullmatch(name)):
            stem, origin = parts["stem"] + (parts["tier"] or ""), f"from {parts['format']}"
        if (holder := holders.get(path_key(stem))) and work(holder)[0] and not work(name)[0]:
            continue
        while path_key(stem) in holders:
            stem += f" ({origin})"
        holders[path_key(stem)] = name
        targets[name] = out.joinpath(
            *("_" if part in ("..", "/") else part for part in PurePosixPath(stem + suffix).parts)
        )
    return dict(sorted(targets.items()))
