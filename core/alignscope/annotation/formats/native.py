"""Our JSON, which holds everything. A recogniser's JSON is passed on to `whisper`."""

import re
from dataclasses import replace
from typing import Any

import msgspec

from alignscope.annotation.formats import whisper
from alignscope.annotation.model import Annotation
from alignscope.annotation.tiers import check_span, from_tiers, to_tiers
from alignscope.annotation.transforms import with_entries
from alignscope.errors import InputError
from alignscope.files import decode_text

VERSION = 1
_NOT_A_NUMBER = re.compile(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity')  # outside the strings
_LISTS = ("words", "utterances", "untranscribed", "tiers", "slots")
_ONLY_IF_ANY = ("speaker", "utterance", "phones")  # of a word


def to_dict(annotation: Annotation) -> dict[str, Any]:
    """The annotation in JSON's types, with the format's version."""
    # NumPy's scalars are the only foreign type that reaches here.
    fields = msgspec.json.decode(msgspec.json.encode(replace(annotation, source=None), enc_hook=lambda x: x.item()))
    del fields["source"]
    for word in fields["words"]:
        for name in _ONLY_IF_ANY:
            if word[name] is None or word[name] == []:
                del word[name]
    lists = {name: fields.pop(name) for name in _LISTS}
    return {"format": "alignscope", "version": VERSION, **fields, **lists}


def from_dict(document: Any) -> Annotation:
    """The inverse of `to_dict`. Only `words`, each with `text`, `start` and `end`, is required."""
    if not isinstance(document, dict) or "words" not in document:
        raise InputError('This is not an annotation: it has no list of "words".')
    if (version := document.get("version", VERSION)) not in (VERSION, str(VERSION)):
        raise InputError(f"This is version {version} of the format, and this alignscope reads {VERSION}. Upgrade it.")
    try:
        fields = {**document, "duration": document.get("duration") or 0.0, "source": None}
        if document.get("word_tier_index") or document.get("word_tier_frame"):  # as files had it before `slots`
            frame = document.get("word_tier_frame") or {"name": document.get("word_tier", "words")}
            fields["slots"] = [{"frame": frame, "index": document.get("word_tier_index") or 0}]
        annotation = msgspec.convert(fields, Annotation, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}.") from error

    for number, word in enumerate(annotation.words, 1):
        what = f"Word {number} (“{word.text}”)"
        if word.span:
            check_span(*word.span, what)
        if (word.start is None, word.end is None) != (word.status == "unspoken",) * 2:
            raise InputError(f'{what} needs either a "start" and an "end", or the status "unspoken" and neither.')
    for utterance in annotation.utterances:
        if utterance.start is not None and utterance.end is not None:
            check_span(utterance.start, utterance.end, "An utterance")
    for stretch in annotation.untranscribed:
        check_span(stretch.start, stretch.end, "A stretch of untranscribed speech")
    for interval in (
        *(part for word in annotation.words for part in word.tokens + word.phones),
        *(interval for slot in annotation.slots for interval in slot.frame.intervals),
        *(interval for tier in annotation.tiers for interval in tier.intervals),
    ):
        check_span(interval.start, interval.end, "An interval")
    check_span(annotation.start, annotation.duration, "The recording")
    return replace(
        annotation, duration=annotation.duration or max((w.end or 0.0 for w in annotation.words), default=0.0)
    )


def loads(data: bytes, tier: str | None) -> Annotation:
    content = decode_text(data)
    if "NaN" in content or "Infinity" in content:  # no JSON, but Python writes them, as WhisperX does for a failed word
        content = _NOT_A_NUMBER.sub(lambda match: match[1] or "null", content)
    try:
        document = msgspec.json.decode(content)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"This is not one JSON document ({error}).") from error
    annotation = whisper.from_dict(document) if whisper.wrote(document) else from_dict(document)
    if tier is None or (tier == annotation.word_tier and not annotation.speakers):
        return annotation
    kept = {name: getattr(annotation, name) for name in ("duration", "start", "audio", "model", "metadata")}
    return from_tiers(to_tiers(with_entries(annotation, as_tiers=True)), tier, **kept)


def dumps(annotation: Annotation) -> str:
    """One word to a line, so that files can be read, searched and compared."""

    def compact(value: Any) -> str:
        return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()

    def member(name: str, value: Any) -> str:
        if name in _LISTS and value:
            return f'  "{name}": [\n    ' + ",\n    ".join(map(compact, value)) + "\n  ]"
        return f'  "{name}": {compact(value)}'

    return "{\n" + ",\n".join(member(*item) for item in to_dict(annotation).items()) + "\n}\n"
