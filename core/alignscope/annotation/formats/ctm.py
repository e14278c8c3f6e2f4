"""NIST's CTM: `recording channel start duration word [confidence [type speaker]]`.

Each recording and channel is a tier. Of alternatives between `<ALT_BEGIN>` and `<ALT_END>`, the first is read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from alignscope.annotation.model import Annotation, Interval, Slot, Tier, Word
from alignscope.annotation.tiers import check_span, choose_tier
from alignscope.annotation.tiers.reading import in_lines
from alignscope.errors import InputError
from alignscope.files import decode_text

_MISSING = ("NA", "<NA>", "-", "NULL")


def recordings(data: bytes) -> dict[str, Annotation]:
    """Every recording in the file, by name. The name of one with several channels ends with the channel."""
    words: defaultdict[tuple[str, str], list[Word]] = defaultdict(list)
    passed_over: list[bool] = []  # for each open set of alternatives, whether its first is behind us
    for number, line in enumerate(decode_text(data).split("\n"), 1):
        fields = re.findall(r"[^ \t]+", line)  # a word may hold another kind of space
        if len(fields) < 5:
            fields = line.split()
        if not line.strip() or fields[0].startswith((";;", "#")):
            continue
        label = "".join(fields[4:5]).upper()
        if label == "<ALT_BEGIN>":
            passed_over.append(False)
        elif label in ("<ALT>", "<ALT_END>") and passed_over:
            passed_over[-1:] = [True] if label == "<ALT>" else []
        elif not any(passed_over) and not (passed_over and label == "@"):
            word = _word(fields, number)
            words[fields[0], fields[1]].append(word)
    if passed_over:
        raise InputError("An <ALT_BEGIN> has no <ALT_END>.")
    channels = defaultdict(list)
    for recording, channel in words:
        channels[recording].append(channel)
    annotations = {}
    for (recording, channel), found in words.items():
        name = recording if len(channels[recording]) == 1 else f"{recording} {channel}"
        annotations[name] = Annotation(
            max(word.end or 0.0 for word in found),
            in_lines(sorted(found, key=lambda word: word.start or 0.0)),
            start=min(0.0, *(word.start or 0.0 for word in found)),
            metadata={"recording": recording, "channel": channel},
        )
    return annotations


def loads(data: bytes, tier: str | None) -> Annotation:
    found = recordings(data)
    if len(found) < 2:
        return next(iter(found.values()), Annotation(0.0))
    tiers = [
        Tier(name, tuple(Interval(word.text, *word.span) for word in each.words if word.span), attributes=each.metadata)
        for name, each in found.items()
    ]
    index = choose_tier(tiers, tier) or 0
    name = tiers.pop(index).name
    duration = max(each.duration for each in found.values())
    slots = (Slot(Tier(name), index=index),) if index and not found[name].speakers else ()
    return replace(found[name], duration=duration, tiers=tuple(tiers), word_tier=name, slots=slots)


def dumps(annotation: Annotation) -> str:
    recording = annotation.metadata.get("recording") or PurePath(annotation.audio or "recording").stem
    parts = [
        _lines(
            tier.attributes["recording"],
            tier.attributes.get("channel", "1"),
            (Word(interval.text, interval.start, interval.end) for interval in tier.intervals),
        )
        if "recording" in tier.attributes
        else ""
        for tier in annotation.tiers
    ]
    words = annotation.words
    if len(annotation.speakers) > 1:  # scoring tools need the lines in order of time
        words = tuple(sorted(words, key=lambda word: word.start or 0.0))
    index = annotation.slots[0].index if annotation.slots else 0
    parts.insert(index, _lines(recording, annotation.metadata.get("channel", "1"), words))
    return "".join(parts)


def _word(fields: list[str], line: int) -> Word:
    try:
        start, length = (float(field.replace(",", ".")) for field in fields[2:4])
        text, score = fields[4], fields[5] if len(fields) > 5 else "NA"
        confidence = None if score.upper() in _MISSING else float(score.replace(",", "."))
    except (ValueError, IndexError):
        shown = " ".join(fields)[:80]
        raise InputError(f"Line {line} is not “recording channel start duration word [confidence]”: {shown}") from None
    check_span(start, start + length, f"Line {line}")
    speaker = fields[7] if len(fields) > 7 and fields[7].upper() not in (*_MISSING, "UNKNOWN") else None
    return Word(text, start, round(start + length, 9), confidence=confidence, speaker=speaker)


def _lines(recording: str, channel: str, words: Iterable[Word]) -> str:
    recording = _field(recording).lstrip("#;")
    lines = []
    for word in words:
        if word.span:
            start, end = (round(time, 3) for time in word.span)  # rounded first, so that neighbours still meet
            rest = "" if word.confidence is None else f" {word.confidence:.3f}"
            if word.speaker:
                rest = f"{rest or ' NA'} lex {_field(word.speaker)}"
            lines.append(f"{recording} {channel} {start:.3f} {end - start:.3f} {_field(word.text)}{rest}\n")
    return "".join(lines)


def _field(text: str) -> str:
    return "_".join(text.split()) or "_"
