"""Timed words, their file formats and their evaluation."""

from alignscope.annotation.formats import (
    FORMATS,
    Format,
    dumps,
    format_named,
    format_of,
    is_annotation,
    is_readable,
    loads,
    read,
    write,
)
from alignscope.annotation.formats.native import from_dict, to_dict
from alignscope.annotation.model import (
    STATUSES,
    Annotation,
    Interval,
    Slot,
    Status,
    Subtitles,
    Tier,
    Untranscribed,
    Utterance,
    Word,
    join_words,
)

__all__ = [
    "FORMATS",
    "STATUSES",
    "Annotation",
    "Format",
    "Interval",
    "Slot",
    "Status",
    "Subtitles",
    "Tier",
    "Untranscribed",
    "Utterance",
    "Word",
    "dumps",
    "format_named",
    "format_of",
    "from_dict",
    "is_annotation",
    "is_readable",
    "join_words",
    "loads",
    "read",
    "to_dict",
    "write",
]
