"""NIST's STM, which is only read: `recording channel speaker start end [<labels>] text`. Each line is an utterance."""

import re
from dataclasses import replace
from pathlib import PurePath

from alignscope.annotation.model import Annotation, Utterance
from alignscope.annotation.tiers import check_span
from alignscope.errors import InputError
from alignscope.files import decode_text, path_key

_NOT_SPEECH = ("ignore_time_segment_in_scoring", "inter_segment_gap", "excluded_region")
_LABELS = re.compile(r"<[^<>\s]*>")
_ALTERNATIVES = re.compile(r"\{([^{}/]*)/([^{}]*)\}")
_NO_SPEAKER = ("<na>", "unknown", "-")


def recordings(data: bytes) -> dict[str, Annotation]:
    """Every recording in the file, by name."""
    rows = [
        _row(line, number)
        for number, line in enumerate(decode_text(data).split("\n"), 1)
        if line.strip() and not line.lstrip().startswith((";", "#"))
    ]
    # A first word in angle brackets is a noise, unless it lists labels or every line has the same.
    firsts = {match[0] if (match := _LABELS.match(utterance.text)) else None for _, _, utterance in rows}
    labelled = None not in firsts and len(firsts) == 1 < len(rows)
    found: dict[str, list[tuple[str, Utterance]]] = {}
    for recording, channel, utterance in rows:
        text = utterance.text
        if (labels := _LABELS.match(text)) and (labelled or "," in labels[0] or len(labels[0]) <= 3):
            text = text[labels.end() :]
        text = " ".join(_ALTERNATIVES.sub(_first_alternative, text).split())
        if text and text.lower() not in _NOT_SPEECH and (utterance.speaker or "").lower() not in _NOT_SPEECH:
            found.setdefault(recording, []).append((channel.upper(), replace(utterance, text=text)))
    return {name: _annotation(name, lines) for name, lines in found.items()}


def loads(data: bytes, tier: str | None) -> Annotation:
    """`tier` chooses a recording, a speaker or, as `recording/speaker`, both."""
    found = recordings(data)
    name, _, speaker = (tier or "").partition("/")
    keys = {path_key(key): each for name, each in found.items() for key in (PurePath(name).stem, name)}
    chosen = keys.get(path_key(tier or "")) or keys.get(path_key(name))
    if chosen is None:
        if len(found) > 1:
            listing = ", ".join(list(found)[:10]) + " …" * (len(found) > 10)
            raise InputError(f"It holds {len(found):,} recordings. Choose one with --tier: {listing}.")
        chosen, speaker = next(iter(found.values()), Annotation(0.0)), tier or ""
    elif path_key(tier or "") in keys:
        speaker = ""
    if speaker and speaker not in chosen.speakers:
        raise InputError(f"There is no speaker “{speaker}”. The speakers are: {', '.join(chosen.speakers)}.")
    return replace(chosen, utterances=tuple(each for each in chosen.utterances if speaker in ("", each.speaker)))


def _row(line: str, number: int) -> tuple[str, str, Utterance]:
    try:
        recording, channel, speaker, first, last, *text = line.split(maxsplit=5)
        start, end = (float(time.replace(",", ".")) for time in (first, last))
    except ValueError:
        raise InputError(f"Line {number} is not “recording channel speaker start end text”: {line[:80]}") from None
    check_span(start, end, f"Line {number}")
    return recording, channel, Utterance("".join(text), start, end, None if speaker.lower() in _NO_SPEAKER else speaker)


def _first_alternative(match: re.Match[str]) -> str:
    """Of `{ um / uh / @ }`, where @ stands for nothing."""
    return next((way for way in (match[1], *match[2].split("/")) if way.strip() != "@"), "")


def _annotation(name: str, lines: list[tuple[str, Utterance]]) -> Annotation:
    # A file with one channel calls it 1 or A whatever the audio has, so only several say where a speaker is.
    channels = sorted({channel for channel, _ in lines}, key=lambda channel: (len(channel), channel))
    utterances = [
        replace(each, channel=channels.index(channel) if len(channels) > 1 else None) for channel, each in lines
    ]
    utterances.sort(key=lambda each: each.start or 0.0)
    start, end = min(0.0, utterances[0].start or 0.0), max(each.end or 0.0 for each in utterances)
    return Annotation(end, start=start, metadata={"recording": name}, utterances=tuple(utterances))
