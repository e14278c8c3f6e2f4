"""The model's scores for an open review. An hour's take a while to load, so pages share them."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakValueDictionary

from alignscope.annotation import Annotation
from alignscope.progress import Progress
from alignscope.speech import Emissions, Recording, Settings
from alignscope.speech.realign import Realigner
from alignscope.speech.sources import emissions_at_hand, emissions_of
from alignscope.speech.speakers.channels import emissions_by_speaker

_loaded: "WeakValueDictionary[object, Scores]" = WeakValueDictionary()
_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Scores:
    emissions: Emissions
    by_speaker: dict[str | None, Emissions]  # where each has a channel

    @classmethod
    def at_hand(cls, recording: Recording, settings: Settings, frame: Annotation) -> "Scores | None":
        """None if a model would have to run."""
        key = (
            recording.audio,
            recording.emissions,
            recording.stretch,
            version_of(recording.audio),
            settings,
            frozenset((each.speaker, each.channel) for each in frame.utterances),
        )
        with _loading:
            if scores := _loaded.get(key):
                return scores
            own = emissions_by_speaker(recording, settings, frame)
            if emissions := next(iter(own.values()), None) or emissions_at_hand(recording, settings):
                scores = _loaded[key] = cls(emissions, own)
            return scores

    def realigner(self, settings: Settings) -> Realigner:
        return Realigner(self.emissions, settings, self.by_speaker)

    def heard(self, speaker: str | None, start: float, end: float) -> str:
        emissions = self.by_speaker.get(speaker, self.emissions)
        return emissions.heard(*(round(time / emissions.frame_seconds) for time in (start, end))).lower()


def cache_scores(recording: Recording, settings: Settings, frame: Annotation, progress: Progress) -> None:
    """Leave in the cache those of each speaker's channel, or else those of the whole."""
    own = {each.channel for each in frame.utterances} - {None} if settings.channel is None else set()
    for channel in own or [settings.channel]:
        emissions_of(recording, replace(settings, channel=channel), progress)


def version_of(path: Path) -> tuple[int, ...] | None:
    """It differs once the file was saved, replaced or removed."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
