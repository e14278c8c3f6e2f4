"""Aligning a whole corpus into a folder."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from alignscope.annotation import format_named
from alignscope.annotation.transforms import Unit
from alignscope.errors import InputError
from alignscope.files import StrPath, require_writable
from alignscope.outputs import LEDGER_NAME, Outputs
from alignscope.progress import Progress, tell
from alignscope.speech.catalogue import Catalogue
from alignscope.speech.corpus.fingerprint import Fingerprints
from alignscope.speech.corpus.outcome import Outcome, State, log_traceback
from alignscope.speech.corpus.task import Product, output_path, produce
from alignscope.speech.recording import Recording
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings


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
    from alignscope.speech.text.languages import check_language

    check_language(settings.language)
    entry, folder = format_named(format), Path(out)
    recordings = list(Catalogue(corpus).values())
    if not recordings:
        raise InputError(f"{corpus} holds no recordings: no audio, video or saved emissions.")
    require_writable(folder / LEDGER_NAME)
    manifest = [] if Path(corpus).is_dir() else [Path(corpus)]
    outputs = Outputs("align", [*manifest, *inputs_of(recordings, settings)], overwrite=overwrite, folder=folder)
    fingerprints = Fingerprints(settings, unit)
    made_from: dict[str, str] = {}
    outcomes: dict[str, Outcome] = {}

    def target(recording: Recording) -> Path:
        return output_path(recording, folder, entry.name)

    def finish(recording: Recording, state: State, product: Product) -> None:
        notes = product.notes if product.error is None else (product.error,)
        if product.traceback:
            notes += (log_traceback(folder, recording, product.traceback),)
        outcome = Outcome(recording, target(recording), state, notes, product.fit, product.refused, product.traceback)
        outcomes[recording.name] = outcome
        if report:
            report(outcome)
        tell(progress, "")
        advance(0.0)

    def advance(fraction: float) -> None:
        if progress:
            progress((len(outcomes) + fraction) / len(recordings))

    class Part:
        """The progress of the recording in hand."""

        def __call__(self, fraction: float) -> None:
            advance(min(fraction, 0.99))

        def say(self, doing: str) -> None:
            tell(progress, doing)

    def pending() -> Iterator[Recording]:
        for recording in recordings:
            try:
                if recording.problem:
                    raise InputError(recording.problem)
                alike = fingerprints.of(recording)
                if not overwrite and (earlier := outputs.current(target(recording), *alike)):
                    finish(recording, "kept", Product(fit=earlier.fit))
                    continue
                outputs.check(target(recording))
            except InputError as error:
                finish(recording, "failed", Product(error=str(error)))
            else:
                made_from[recording.name] = alike[0]
                yield recording

    if scheduler is None:
        products = ((each, produce(each, settings, folder, entry.name, unit, Part())) for each in pending())
    else:
        from alignscope.speech.corpus.cluster import produce_on_cluster

        products = produce_on_cluster(scheduler, pending(), settings, folder.absolute(), entry.name, unit)
    with closing(products):
        for recording, product in products:
            if product.error is None:
                try:
                    outputs.write(target(recording), product.content, inputs=made_from[recording.name], fit=product.fit)
                except InputError as error:  # a long recording leaves time for an edit
                    product = Product(error=str(error))
            finish(recording, "aligned" if product.error is None else "failed", product)
    return [outcomes[recording.name] for recording in recordings]


def inputs_of(recordings: list[Recording], settings: Settings) -> list[Path]:
    """Every file that aligning these reads, and the model's folder."""
    options = (*settings.files, settings.vocabulary, settings.dictionary, settings.model and Path(settings.model))
    return [*(path for each in recordings for path in each.files), *(path for path in options if path)]
