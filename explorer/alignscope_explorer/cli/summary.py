"""What the commands say when they are done."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from alignscope.errors import InputError
from alignscope_explorer.cli import terminal

if TYPE_CHECKING:
    from alignscope.annotation import Annotation
    from alignscope.speech.corpus import Outcome

WORST_SHOWN = 5
SPEAKERS_SHOWN = 8


def of_recording(annotation: "Annotation") -> str:
    sentences = [f"{terminal.counted(len(annotation.words), 'word')} in {annotation.duration:,.1f} s."]
    if words := Counter(word.speaker for word in annotation.words if word.speaker):
        shown = ", ".join(f"{name} ({count:,})" for name, count in list(words.items())[:SPEAKERS_SHOWN])
        sentences.append(f"{terminal.counted(len(words), 'speaker')}: {shown}{' …' * (len(words) > SPEAKERS_SHOWN)}.")
    if annotation.fit is not None:
        sentences.append(f"Fit: {_fit(annotation.fit)}.")
    if annotation.model:
        sentences.append(f"Model: {annotation.model}.")
    return " ".join(sentences)


def of_corpus(outcomes: "Sequence[Outcome]", out: Path, overwrite: bool) -> None:
    """Print the recordings that fit worst and the totals, and write the whole table."""
    from alignscope.outputs import Outputs
    from alignscope.speech.corpus.outcome import TABLE_NAME, fit_table, worst_first

    if judged := [outcome for outcome in worst_first(outcomes) if outcome.refused or outcome.fit is not None]:
        terminal.say(f"{'fit':<12} recording, worst first")
        for outcome in judged[:WORST_SHOWN]:
            terminal.say(f"{'refused' if outcome.fit is None else _fit(outcome.fit):<12} {outcome.recording.name}")
        inputs = (path for outcome in outcomes for path in outcome.recording.files)
        try:
            Outputs("align", inputs, overwrite=overwrite, folder=out).write(out / TABLE_NAME, fit_table(outcomes))
            terminal.say(f"The whole table is in {out / TABLE_NAME}.")
        except InputError as error:
            terminal.note(str(error))
    states = Counter(outcome.state for outcome in outcomes)
    total = terminal.counted(len(outcomes), "recording")
    terminal.say(
        f"{total} in {out}: {states['aligned']:,} aligned, {states['kept']:,} up to date, {states['failed']:,} failed."
    )


def about_praat(format: str, audio: Iterable[Path]) -> None:
    from alignscope.annotation import format_named

    if format_named(format).name == "textgrid":
        from alignscope.speech.advice import praat_delay

        if advice := praat_delay(audio):
            terminal.note(advice)


def _fit(fit: float) -> str:
    from alignscope.speech.fit import POOR

    return f"{fit:.2f}{' (poor)' * (fit < POOR)}"
