"""Aligning all the recordings of a catalogue into a folder, here or on a cluster."""

from alignscope.speech.corpus.job import align_corpus
from alignscope.speech.corpus.outcome import Outcome
from alignscope.speech.settings import Settings

__all__ = ["Outcome", "Settings", "align_corpus"]
