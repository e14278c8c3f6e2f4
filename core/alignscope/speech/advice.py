"""What to tell the user about a recording, when the result gives reason to."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from alignscope.annotation.model import Annotation, Word
from alignscope.files import StrPath
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings
from alignscope.speech.sources import audio_of

_LONGEST_PAUSE = 2.0  # seconds; a recording that ends in a longer one was not cut in mid-speech
_SHORTEST_ENDING = 0.2  # after a sentence, this much of a pause is a proper end
_LONGEST_HEADING = 30  # words
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\p{P}*$")
_LAST_SECONDS = 1.0  # a word that is cut in two may be taken for any later one


def other_tracks(recording: Recording, settings: Settings) -> str | None:
    """For a text that fits poorly or not at all."""
    return audio_of(recording, settings).other_tracks if recording.has_sound else None


def cut_off(annotation: Annotation) -> str | None:
    """Many formats do not state their length. The only sign is then that the speech breaks off before the text does."""
    spoken = [(at, word.end) for at, word in enumerate(annotation.words) if word.end is not None]
    if not spoken or spoken[0][0] > _LONGEST_HEADING:  # the recording is an excerpt, as from a book
        return None
    last, end = max(spoken, key=lambda each: each[1])
    if annotation.duration - end > (_SHORTEST_ENDING if _closes(annotation.words, last) else _LONGEST_PAUSE):
        return None
    unspoken = 0
    for word in reversed(annotation.words):
        if word.end is not None and word.end < annotation.duration - _LAST_SECONDS:
            break
        unspoken += word.end is None
    if unspoken < 2:
        return None
    return f"The speech ends {unspoken:,} words before the text does, so the audio may be cut off."


def praat_delay(recordings: Iterable[StrPath | None]) -> str | None:
    """For TextGrids that were written for these audio files. Praat plays the silence that an encoder puts first."""
    if not any(path and Path(path).suffix.lower() == ".mp3" for path in recordings):
        return None
    return (
        "Praat decodes MP3 some 40 to 70 ms late, so the right times will look early there. "
        "Open the TextGrid with a WAV: alignscope convert NAME.mp3 -o NAME.wav"
    )


def _closes(words: Sequence[Word], at: int) -> bool:
    """Whether the word ends a sentence or a line."""
    return bool(_SENTENCE_END.search(words[at].text)) or words[at].line != words[min(at + 1, len(words) - 1)].line
