"""From a name in the workspace, or from arrays, to an `OpenRecording`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import alignscope as als
from alignscope import speech
from alignscope.annotation.review import Document, Review, edits
from alignscope.annotation.review.retyping import RETYPED
from alignscope.errors import AlignscopeError, InputError, NoPathError
from alignscope.progress import Progress
from alignscope.speech import Emissions, Recording, Settings, Transcript, examples
from alignscope.speech.acoustic.vocabulary import DELIMITERS
from alignscope.speech.alignment import align_transcript
from alignscope.speech.pipeline import align_emissions
from alignscope.speech.realign import transcript_of
from alignscope.speech.text.script import script_of
from alignscope_explorer.state.outcome import with_words_of
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.shelf import Row
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, TIE_EXAMPLE, Workspace


def speech_example() -> OpenRecording:
    note = f"The voice does not say “{examples.UNSPOKEN_WORD}”. Drag Word skip to its middle, and the path drops it."
    return replace(from_emissions(examples.speech(), examples.SPEECH_TITLE), note=note, name=SPEECH_EXAMPLE)


def tie_example() -> OpenRecording:
    note = "Click the marked cell to see where torchaudio takes the worst of three ways in."
    return replace(from_emissions(examples.tie(), examples.TIE_TITLE), note=note, name=TIE_EXAMPLE)


def by_name(
    workspace: Workspace, name: str, model: str, progress: Progress, fresh: OpenRecording | None = None
) -> OpenRecording:
    """As its review stands, if anyone has corrected it. `model` is "" for the review's own, or else the server's.

    `fresh` is what its files have just given, under the server's settings with that model.
    """
    if name == TIE_EXAMPLE:
        return tie_example()
    shelf, settings, review = workspace.shelf_of(name), workspace.with_model(model), None
    row = shelf.rows[name]
    if row.imported or name in shelf.store.progress():
        review = workspace.review(name, progress)
        settings = replace(shelf.settings_of(review), model=settings.model) if model else shelf.settings_of(review)
    recording = replace(row.recording, emissions=None) if model else row.recording
    if review and (row.imported or _is_corrected(review.document)):
        opened = _as_reviewed(review, speech.emissions_for(recording, settings, progress), settings, row.label)
    elif name == SPEECH_EXAMPLE and not model:
        opened = speech_example()
    elif fresh and review is None:
        opened = fresh
    elif recording.has_sound and not model:
        opened = OpenRecording.from_result(shelf.align(name, settings, progress), row.label)
    else:
        opened = from_recording(recording, settings, progress)
    return replace(opened, title=row.label, name=name, model=model, revision=review.revision if review else 0)


def dropped(workspace: Workspace, model: str, progress: Progress) -> OpenRecording:
    """The waiting files. Only if they can be aligned do they become an upload."""
    if (recording := workspace.dropped()) is None:
        raise InputError("No recording is waiting. Drop it again.")
    opened = from_recording(recording, workspace.with_model(model), progress)
    row = workspace.row(workspace.keep(recording))
    if opened.result:
        opened = replace(opened, result=(result := _moved(opened.result, row)))
        if not model and row.recording.has_sound:
            workspace.own.remember(row.name, result.annotation, row.stamp)
    return by_name(workspace, row.name, model, progress, opened)


def _moved(result: "speech.AlignedRecording", row: Row) -> "speech.AlignedRecording":
    """The result, naming the upload's copy of the file that it was made from."""
    words, file = result.annotation, row.recording.audio
    if row.recording.has_sound:
        return replace(result, annotation=replace(words, audio=str(file)))
    return replace(result, annotation=replace(words, metadata={**words.metadata, "recording": file.stem}))


def from_recording(recording: Recording, settings: Settings, progress: Progress | None = None) -> OpenRecording:
    if not recording.has_sound and recording.transcript is None and recording.text is None:
        return from_emissions(speech.emissions_for(recording, settings), recording.audio.name, settings)
    return OpenRecording.from_result(speech.align(recording, settings, progress), recording.audio.name)


def from_emissions(emissions: Emissions, title: str, settings: Settings | None = None) -> OpenRecording:
    """Saved tokens are a problem already set, and open as plain CTC."""
    how: dict[str, Any] = {"language": settings.language, "romanize": settings.romanize} if settings else {}
    return OpenRecording(title, emissions, Transcript.from_emissions(emissions, **how), note=" ".join(emissions.notes))


def from_arrays(
    log_probs: Any, tokens: Any, vocabulary: Sequence[str] | None = None, blank: int = 0, frame_seconds: float = 0.02
) -> OpenRecording:
    """The arguments of `align`, with the scores taken as they are."""
    checked = als.Trellis(log_probs, tokens, blank=blank)
    scores = checked.log_probs
    labels = tuple(map(str, range(scores.shape[1]) if vocabulary is None else vocabulary))
    if len(labels) != scores.shape[1]:
        raise InputError(f"The scores have {scores.shape[1]} columns, but the vocabulary has {len(labels)} labels.")
    delimiter = next((labels.index(label) for label in DELIMITERS if label in labels), None)
    emissions = Emissions(scores, labels, blank, delimiter, frame_seconds, tokens=np.asarray(checked.tokens))
    return from_emissions(emissions, "Arrays")


def with_text(opened: OpenRecording, text: str) -> OpenRecording:
    """Scores that have no review, with other words."""
    title = opened.title.removesuffix(" (edited)") + " (edited)"
    return OpenRecording.from_result(align_emissions(opened.emissions, script_of(text)), title)


def retype(workspace: Workspace, name: str, text: str, progress: Progress) -> None:
    """Make the text an edit in the recording's review, if it can be aligned at all."""
    script, shelf = script_of(text), workspace.shelf_of(name)
    earlier, recording = shelf.store.open(name), shelf.rows[name].recording
    settings = shelf.settings_of(earlier) if earlier else workspace.settings
    emissions = speech.emissions_for(replace(recording, text=text, transcript=None), settings, progress)
    typed = align_emissions(emissions, script, settings).annotation
    try:
        review = workspace.review(name, progress)
    except AlignscopeError:  # it has no transcript, or none that fits: every word is then the edit's
        shelf.add(shelf.rows[name], replace(typed, words=(), untranscribed=(), utterances=()))
        review = workspace.review(name, progress)
    review.edit(edits.retype, typed)


def _is_corrected(document: Document) -> bool:
    changed = any(entry.typed or entry.start_by or entry.end_by for entry in document.entries)
    return changed or any(entry.presence == "deleted" and entry.original_text for entry in document.removed)


def _as_reviewed(review: Review, emissions: Emissions, settings: Settings, title: str) -> OpenRecording:
    """The corrected text, with the boundaries that people placed as pins. However it fits, it is not refused."""
    document = review.document
    transcript = transcript_of(document.entries, emissions, settings)
    try:
        result = align_transcript(emissions, transcript, settings, pins=list(_pins(document, transcript, emissions)))
    except NoPathError:  # a person can make a word shorter than its letters' frames
        result = align_transcript(emissions, transcript, settings)
    result = with_words_of(result, document.annotation(), settings)
    typed = sum(entry.typed for entry in document.entries)
    deleted = sum(entry.presence == "deleted" and bool(entry.original_text) for entry in document.removed)
    placed = sum(bool(entry.start_by or entry.end_by) for entry in document.entries)
    counts = {"typed": typed, "deleted": deleted, "placed by hand": placed}
    summary = ", ".join(f"{number:,} {what}" for what, number in counts.items() if number)
    note = f"With the words edited in its review: {summary}. Its files are unchanged." if summary else ""
    return replace(OpenRecording.from_result(result, title), note=note, can_undo_text=review.steps()[0] == RETYPED)


def _pins(document: Document, transcript: Transcript, emissions: Emissions) -> Iterator["als.Pin"]:
    for entry, (first, stop) in zip(document.entries, transcript.word_tokens.tolist(), strict=True):
        if entry.word.span and stop > first:
            start, end = (min(round(time / emissions.frame_seconds), emissions.frames - 1) for time in entry.word.span)
            if entry.start_by:
                yield als.Pin(first, start=start)
            if entry.end_by and end > start + 1:
                yield als.Pin(stop - 1, end=end - 1)  # a frame is left for the delimiter
