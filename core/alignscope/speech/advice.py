"""What to tell the user about a recording, when the result gives reason to."""

from collections.abc import Iterable
from pathlib import Path

from alignscope.annotation.model import Annotation
from alignscope.files import StrPath
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings
from alignscope.speech.sources import audio_of

_LONGEST_PAUSE = 2.0  # seconds; a recording that ends in a longer one was not cut in mid-speech
_LAST_SECONDS = 1.0  # a word that is cut in two may be taken for any later one


def other_tracks(recording: Recording, settings: Settings) -> str | None:
    """For a text that fits poorly or not at all."""
    return audio_of(recording, settings).other_tracks if recording.has_sound else None


def cut_off(annotation: Annotation) -> str | None:
    """Many formats do not state their length. The only sign is then that the speech runs out before the text."""
    ends = [word.end for word in annotation.words if word.end is not None]
    if not ends or annotation.duration - max(ends) > _LONGEST_PAUSE:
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
