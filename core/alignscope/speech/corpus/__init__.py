"""Many recordings at once: finding them in a folder or a manifest, and aligning them here or on a cluster."""

from alignscope.speech.catalogue import find_recordings, is_manifest
from alignscope.speech.corpus.job import Outcome, align_corpus
from alignscope.speech.corpus.task import Settings
from alignscope.speech.recording import Recording

__all__ = ["Outcome", "Recording", "Settings", "align_corpus", "find_recordings", "is_manifest"]
