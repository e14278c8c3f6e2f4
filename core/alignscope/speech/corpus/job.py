"""Aligning a whole corpus into a folder."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from alignscope.annotation import format_named
from alignscope.annotation.transforms import Unit
from alignscope.errors import InputError
from alignscope.files import StrPath, require_writable
from alignscope.progress import Progress
from alignscope.speech import DEFAULT_MODEL
from alignscope.speech.catalogue import Catalogue
from alignscope.speech.corpus.ledger import NAME, Ledger, digest
from alignscope.speech.corpus.task import Product, produce
from alignscope.speech.file_kinds import vocabularies_for
from alignscope.speech.recording import Recording
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings


@dataclass(frozen=True)
class Outcome:
    """What became of one recording. `kept` means that an earlier run's file is still good."""

    recording: Recording
    path: Path
    state: Literal["aligned", "kept", "failed"]
    notes: tuple[str, ...] = ()  # for a failure, its cause


def align_corpus(
    corpus: StrPath,
    out: StrPath,
    format: str = "json",
    settings: Settings = DEFAULT_SETTINGS,
    *,
    unit: Unit | None = None,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    report: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Align each recording of a folder or a manifest into `out`/name.extension. A bad one does not stop the rest.

    A file that an earlier run made from the same audio, text and options is kept. One that no run made, or that was
    edited since, is not replaced. `overwrite` lifts both rules; an input is never replaced.
    `scheduler` is the address of a Dask scheduler whose workers see the same files. `report` is told of each outcome.
    """
    from alignscope.speech.text.readings import check_language

    check_language(settings.language)
    entry, folder = format_named(format), Path(out)
    recordings = list(Catalogue(corpus).values())
    if not recordings:
        raise InputError(f"{corpus} holds no recordings: no audio, video or saved emissions.")
    require_writable(folder / NAME)
    ledger = Ledger(folder)
    sources = {path for each in recordings for path in each.files}
    protected = {path.resolve() for path in (Path(corpus), *settings.files, settings.vocabulary, *sources) if path}
    options = _options_key(settings), unit
    outcomes: dict[str, Outcome] = {}
    fingerprints: dict[str, str] = {}

    def target(recording: Recording) -> Path:
        return folder / (recording.name + entry.suffix)

    def finish(recording: Recording, state: Literal["aligned", "kept", "failed"], *notes: str) -> None:
        outcomes[recording.name] = outcome = Outcome(recording, target(recording), state, notes)
        if report:
            report(outcome)
        advance(0.0)

    def advance(fraction: float) -> None:
        if progress:
            progress((len(outcomes) + fraction) / len(recordings))

    def obstacle(path: Path) -> str | None:
        if path.resolve() in protected:
            return f"{path} is an input, and inputs are never replaced. Choose another folder or format."
        if not overwrite and path.exists() and not ledger.is_ours(path):
            return f"{path} was written or edited by someone else. Move it away, or pass --overwrite."
        return None

    def pending() -> Iterator[Recording]:
        for recording in recordings:
            fingerprints[recording.name] = fingerprint = _fingerprint(recording, settings, options)
            if recording.problem:
                finish(recording, "failed", recording.problem)
            elif not overwrite and ledger.is_current(target(recording), fingerprint):
                finish(recording, "kept")
            elif reason := obstacle(target(recording)):
                finish(recording, "failed", reason)
            else:
                yield recording

    if scheduler is None:
        products = (
            (each, produce(each, settings, entry.name, unit, lambda part: advance(min(part, 0.99))))
            for each in pending()
        )
    else:
        from alignscope.speech.corpus.cluster import produce_on_cluster

        products = produce_on_cluster(scheduler, pending(), settings, entry.name, unit)
    with closing(products):
        for recording, product in products:
            # Asked again, as a long recording leaves time for an edit.
            if (
                error := product.error
                or obstacle(target(recording))
                or _save(ledger, target(recording), product, fingerprints[recording.name])
            ):
                finish(recording, "failed", error)
            else:
                finish(recording, "aligned", *product.notes)
    return [outcomes[recording.name] for recording in recordings]


def _save(ledger: Ledger, path: Path, product: Product, fingerprint: str) -> str | None:
    """Write the file, or say why not."""
    try:
        ledger.write(path, product.content, fingerprint)
    except InputError as error:
        return str(error)
    return None


def _options_key(settings: Settings) -> object:
    """All that affects the result apart from the recording. A model in a folder may have been trained further."""
    name = settings.model or DEFAULT_MODEL
    model = [digest(path) for path in sorted(Path(name).iterdir())] if Path(name).is_dir() else name
    rest = replace(settings, device=None, model=None, vocabulary=None)
    unshown = [item for item in settings.stored().items() if f"{item[0]}=" not in repr(rest)]
    return version("alignscope"), model, digest(settings.vocabulary), rest, *unshown


def _fingerprint(recording: Recording, settings: Settings, options: object) -> str:
    files = [recording.audio, recording.transcript]
    if not recording.has_sound and settings.vocabulary is None:
        files += vocabularies_for(recording.audio)
    return hashlib.sha256(ascii((options, recording.text, recording.stretch, *map(digest, files))).encode()).hexdigest()
