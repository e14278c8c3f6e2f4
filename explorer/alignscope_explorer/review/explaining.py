"""A review as the trellis view takes it: the corrected text, with the boundaries that people placed as pins."""

from collections.abc import Iterator

import alignscope as als
from alignscope import speech
from alignscope.annotation.review import Document
from alignscope.errors import NoPathError
from alignscope.speech.text import WrittenWord
from alignscope_explorer.recording import Recording
from alignscope_explorer.runner import Progress

from .desk import Desk


def recording_of(desk: Desk, model: str | None, progress: Progress) -> Recording:
    audio, document = desk.sound.audio, desk.document
    emissions = desk.emissions or speech.compute_emissions(audio, model=model, progress=progress)
    written = [WrittenWord(entry.word.text, entry.word.separator, entry.word.line) for entry in document.entries]
    transcript = speech.Transcript.from_words(written, emissions)
    try:
        result = speech.align_recording(emissions, transcript, pins=list(_pins(document, transcript, emissions)))
    except NoPathError:  # a person can make a word shorter than its letters' frames
        result = speech.align_recording(emissions, transcript)
    return Recording.from_result(result, desk.name or audio.path.name, audio=audio.path)


def _pins(document: Document, transcript: "speech.Transcript", emissions: "speech.Emissions") -> Iterator["als.Pin"]:
    for entry, (first, stop) in zip(document.entries, transcript.word_tokens.tolist(), strict=True):
        if entry.word.span and stop > first:
            start, end = (min(round(time / emissions.frame_seconds), emissions.frames - 1) for time in entry.word.span)
            if entry.start_by:
                yield als.Pin(first, start=start)
            if entry.end_by and end > start + 1:
                yield als.Pin(stop - 1, end=end - 1)  # a frame is left for the delimiter
