"""A review as the trellis view takes it: the corrected text, with the boundaries that people placed as pins."""

from collections.abc import Iterator

import alignscope as als
from alignscope import speech
from alignscope.annotation.review import Document, Edge
from alignscope.errors import NoPathError
from alignscope.speech.text.words import WrittenWord
from alignscope_explorer.review.open_review import OpenReview
from alignscope_explorer.review.word_index import Id
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.runner import Progress


def recording_of(desk: OpenReview, model: str | None, progress: Progress) -> OpenRecording:
    audio, document = desk.sound.audio, desk.document
    emissions = desk.emissions or speech.compute_emissions(audio, model=model, progress=progress)
    written = [WrittenWord(entry.word.text, entry.word.separator, entry.word.line) for entry in document.entries]
    transcript = speech.Transcript.from_words(written, emissions)
    try:
        result = speech.align_recording(emissions, transcript, pins=list(_pins(document, transcript, emissions)))
    except NoPathError:  # a person can make a word shorter than its letters' frames
        result = speech.align_recording(emissions, transcript)
    return OpenRecording.from_result(result, desk.name or audio.path.name, audio=audio.path)


def moment_of(desk: OpenReview, key: Id | None, edge: Edge) -> float:
    """The frame that explains a boundary: where the path enters or leaves the word, or where a person pinned it."""
    if key is None:
        return 0.0
    (start, end), frame = desk.outline.span(key), desk.emissions.frame_seconds if desk.emissions else 0.0
    if isinstance(key, int):
        entry = desk.document[key]
        start = start if entry.start_by else entry.word.raw_start or start
        end = end - frame if entry.end_by else entry.word.raw_end or end
    return start + frame / 2 if edge == "start" else end - frame / 2


def _pins(document: Document, transcript: "speech.Transcript", emissions: "speech.Emissions") -> Iterator["als.Pin"]:
    for entry, (first, stop) in zip(document.entries, transcript.word_tokens.tolist(), strict=True):
        if entry.word.span and stop > first:
            start, end = (min(round(time / emissions.frame_seconds), emissions.frames - 1) for time in entry.word.span)
            if entry.start_by:
                yield als.Pin(first, start=start)
            if entry.end_by and end > start + 1:
                yield als.Pin(stop - 1, end=end - 1)  # a frame is left for the delimiter
