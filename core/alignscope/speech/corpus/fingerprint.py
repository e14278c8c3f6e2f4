"""A digest of all that a recording's file was made from, by which a later run knows whether it is still good."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from alignscope.annotation.transforms import Unit
from alignscope.outputs import digest
from alignscope.speech.file_kinds import vocabularies_for
from alignscope.speech.recording import Recording
from alignscope.speech.settings import Settings

# The first release digested the repr of its options. Its progress files hold for as long as no other option is set.
_FIRST_VERSION, _FIRST_MODEL = "0.1.0", "facebook/wav2vec2-base-960h"
_FIRST_OPTIONS = (
    *("model", "channel", "device", "language", "romanize", "verbatim"),
    *("tier", "vocabulary", "blank", "frame_seconds", "offsets"),
)


class Fingerprints:
    """For the recordings of one run."""

    def __init__(self, settings: Settings, unit: Unit | None) -> None:
        self._settings = settings
        name, stored = settings.model, settings.stored()
        # A model in a folder may have been trained further.
        model = [digest(path) for path in sorted(Path(name).iterdir())] if name and Path(name).is_dir() else name
        rest = sorted((key, value) for key, value in stored.items() if key != "model")
        files = [digest(path) for path in (settings.vocabulary, settings.dictionary, *settings.files)]
        self._keys = [ascii(((version("alignscope"), model, sorted(set(filter(None, files))), rest), unit))]
        if stored.keys() <= set(_FIRST_OPTIONS):
            shown = {key: getattr(settings, key) for key in _FIRST_OPTIONS}
            shown |= dict.fromkeys(("model", "device", "vocabulary"))
            options = ", ".join(f"{key}={value!a}" for key, value in shown.items())
            self._keys.append(
                f"(({_FIRST_VERSION!a}, {model or _FIRST_MODEL!a}, {files[0]!a}, Settings({options})), {unit!a})"
            )

    def of(self, recording: Recording) -> list[str]:
        """The one to be listed, and then any other that means the same."""
        files = [recording.audio, recording.transcript]
        if not recording.has_sound and self._settings.vocabulary is None:
            files += vocabularies_for(recording.audio)
        own = ", ".join(map(ascii, (recording.text, recording.stretch, *map(digest, files))))
        return [hashlib.sha256(f"({key}, {own})".encode()).hexdigest() for key in self._keys]
