"""Timed words, their file formats and their evaluation."""

from alignscope.annotation.model import STATUSES, Annotation, Interval, Status, Tier, Untranscribed, Word, join_words

__all__ = ["STATUSES", "Annotation", "Interval", "Status", "Tier", "Untranscribed", "Word", "join_words"]
