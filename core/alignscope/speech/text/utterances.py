"""The utterances of an annotation file, whether it times turns, cues or single words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from alignscope.annotation.model import Annotation, Tier, Utterance, Word, join_words
from alignscope.annotation.spacing import are_phrases
from alignscope.annotation.tiers import from_tiers, to_tiers
from alignscope.errors import InputError
from alignscope.speech.text.speech_tiers import labelled, speech_tiers

PAUSE = 0.5  # seconds; words that are further apart belong to different utterances

_UNORDERED = ("stm", "ass", "ssa")  # their lines may stand in any order


def utterances_of(source: Annotation, format: str, choices: Sequence[str]) -> tuple[list[Utterance], list[str]]:
    """The utterances of the tiers chosen, by default every speaker's, and what to tell the user about them."""
    if format == "ctm" and source.tiers:
        return _in_order(_of_channels(source, choices)), []
    if choices or format in ("textgrid", "eaf") or not (source.words or source.utterances):
        found, notes = _of_tiers(to_tiers(source), choices)
        return _in_order(found), notes
    return _of_words(source) if source.utterances and format not in _UNORDERED else _in_order(_of_words(source)), []


def _in_order(utterances: Sequence[Utterance]) -> list[Utterance]:
    """By their starts. One that has none stays behind the one before it."""
    keyed, start = [], -math.inf
    for utterance in utterances:
        start = start if utterance.start is None else utterance.start
        keyed.append((start, utterance))
    return [utterance for _, utterance in sorted(keyed, key=lambda pair: pair[0])]


def _of_channels(source: Annotation, choices: Sequence[str]) -> list[Utterance]:
    """A CTM file's channels, each as a speaker. They are numbered from 0, from 1 or from A."""
    parts = {source.word_tier: (source.metadata, source.words)} | {
        tier.name: (tier.attributes, from_tiers([tier], None).words) for tier in source.tiers
    }
    if unknown := set(choices) - parts.keys():
        raise InputError(f"There is no channel “{min(unknown)}”. It has: {', '.join(parts)}.")
    chosen = [parts[name] for name in choices or parts]
    if len({about["recording"] for about, _ in chosen}) > 1:
        raise InputError(f"It holds several recordings. Choose with --tier from: {', '.join(list(parts)[:20])}.")
    recording = chosen[0][0]["recording"]
    channels = sorted(about["channel"] for about, _ in parts.values() if about["recording"] == recording)
    if len(channels) == 1:
        return list(_grouped(chosen[0][1]))
    return [
        replace(each, speaker=each.speaker or about["channel"], channel=channels.index(about["channel"]))
        for about, words in chosen
        for each in _grouped(words)
    ]


def _of_tiers(tiers: Sequence[Tier], choices: Sequence[str]) -> tuple[list[Utterance], list[str]]:
    speakers = speech_tiers(tiers, choices)
    points = [tier for tier in tiers if tier.kind == "point"]  # the unspoken words of an earlier result are there
    found = []
    for at, speaker in speakers.items():
        tier = replace(tiers[at], intervals=tuple(labelled(tiers[at])))
        found += [replace(each, speaker=speaker) for each in _grouped(from_tiers([tier, *points], tier.name).words)]
    others = [
        tier for at, tier in enumerate(tiers) if at not in speakers and tier.kind == "interval" and labelled(tier)
    ]
    if choices or len(speakers) + len(others) < 2:
        return found, []
    kept = f" Not aligned: {_listed(others)}." if others else ""
    return found, [f"Aligned the text of {_listed(tiers[at] for at in speakers)}.{kept} Choose with --tier."]


def _listed(tiers: Iterable[Tier]) -> str:
    return ", ".join(f"“{tier.name}”" for tier in tiers)


def _of_words(source: Annotation) -> list[Utterance]:
    owned: defaultdict[int | None, list[Word]] = defaultdict(list)
    for word in source.words:
        owned[word.utterance].append(word)
    found = [
        replace(utterance, text=_text(utterance, owned[at]), fit=None) for at, utterance in enumerate(source.utterances)
    ]
    loose: defaultdict[str | None, list[Word]] = defaultdict(list)
    for word in owned[None] if len(owned[None]) < len(source.words) or not found else ():
        loose[word.speaker].append(word)
    return found + [utterance for words in loose.values() for utterance in _grouped(words)]


def _text(utterance: Utterance, words: Sequence[Word]) -> str:
    """The words may have been corrected since. A recogniser's, though, often lack its segment's punctuation."""
    text = join_words(words)
    same = [*filter(str.isalnum, text.lower())] == [*filter(str.isalnum, utterance.text.lower())]
    return (
        utterance.text if not words or (same and words[0].raw_start is None and words[0].status != "manual") else text
    )


def _grouped(words: Sequence[Word]) -> Iterator[Utterance]:
    """One speaker's entries: each phrase alone, and single words as far as the next pause or line."""
    phrases = are_phrases([word.text for word in words])
    has_lines = bool(words) and words[0].line != words[-1].line
    group: list[Word] = []
    reached = None
    for word in words:
        paused = not has_lines and reached is not None and word.start is not None and word.start - reached >= PAUSE
        if group and (phrases or paused or word.line != group[-1].line):
            yield _joined(group)
            group = []
        group.append(word)
        reached = reached if word.end is None else word.end
    if group:
        yield _joined(group)


def _joined(words: Sequence[Word]) -> Utterance:
    spans = [word.span for word in words if word.span]
    start, end = (spans[0][0], max(end for _, end in spans)) if spans else (None, None)
    return Utterance(join_words(words), start, end, words[0].speaker)
