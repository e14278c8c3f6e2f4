"""A whole script: the utterances of each channel are aligned by themselves, and merged into one result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from alignscope.annotation.model import Annotation, Word
from alignscope.errors import MismatchError
from alignscope.progress import Progress, share
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.fit import overall
from alignscope.speech.settings import Settings
from alignscope.speech.speakers.channels import Channels
from alignscope.speech.speakers.overlaps import trimmed
from alignscope.speech.speakers.passes import AlignedTurns, align_turns
from alignscope.speech.speakers.turns import Turns
from alignscope.speech.text.script import Script
from alignscope.speech.timing.phones.second_pass import second_pass
from alignscope.speech.verdict import judge, require_match


def align_script(
    heard: Emissions | Channels,
    script: Script,
    settings: Settings,
    progress: Progress | None = None,
    *,
    judged: bool = True,
    **how: Any,
) -> AlignedRecording:
    """The main search, with every utterance's words in its annotation. If `judged`, a wrong text is refused."""
    spelled_for = heard if isinstance(heard, Emissions) else next(iter(heard.emissions.values()))
    turns = Turns.of(script, spelled_for, settings)
    sources, channels = _sources(heard, turns, settings, shared=bool(len(how.get("pins", ())) or how.get("alignment")))
    groups = {
        channel: turns.only(np.array([each == channel for each in channels])) for channel in dict.fromkeys(channels)
    }
    if judged:
        _require_any_match(sources, groups, settings)
    parts = {}
    for done, (channel, group) in enumerate(groups.items()):
        stage = share(progress, done / len(groups), (done + 1) / len(groups))
        parts[channel] = align_turns(sources[channel], group, settings, stage, **how)
    verdict = judge([part.judged for part in parts.values()], settings) if judged else ()
    parts = {channel: _with_phones(part, settings, how.get("between")) for channel, part in parts.items()}

    notes = [
        note if len(parts) == 1 else f"Channel {channel}: {note}"
        for channel, part in parts.items()
        for note in (*part.main.notes, *part.notes)
    ]
    if None not in groups:
        names = {
            channel: dict.fromkeys(each.speaker or "unnamed" for each in group.utterances)
            for channel, group in groups.items()
        }
        whose = "; ".join(f"{', '.join(speakers)} on {channel}" for channel, speakers in names.items())
        notes.insert(0, f"Each speaker was aligned on their own channel: {whose}.")
    main = max((part.main for part in parts.values()), key=lambda result: len(result.transcript))
    annotation = _merged(main.annotation, turns, channels, parts)
    if isinstance(heard, Channels) and any(map(heard.levels.is_crossed, heard.emissions)):
        annotation = replace(annotation, words=tuple(trimmed(annotation.words)))
    return replace(main, annotation=annotation, notes=(*notes, *verdict))


def with_utterance_times(annotation: Annotation) -> Annotation:
    """Each utterance from its first word's start to its last word's end, and without times if none was spoken."""
    starts: dict[int | None, float] = {}
    ends: dict[int | None, float] = {}
    for word in annotation.words:
        if word.start is not None and word.end is not None:
            starts.setdefault(word.utterance, word.start)
            ends[word.utterance] = word.end
    utterances = (
        replace(utterance, start=starts.get(index), end=ends.get(index))
        for index, utterance in enumerate(annotation.utterances)
    )
    return replace(annotation, utterances=tuple(utterances))


def _sources(
    heard: Emissions | Channels, turns: Turns, settings: Settings, *, shared: bool
) -> tuple[Mapping[Any, Emissions], Sequence[int | None]]:
    """The emissions by channel, and each utterance's channel. None stands for the recording as it was given."""
    if isinstance(heard, Channels) and not shared and (channels := heard.of(turns, settings)):
        return heard.emissions, channels
    return {None: heard if isinstance(heard, Emissions) else heard.mixed()}, [None] * len(turns)


def _require_any_match(sources: Mapping[Any, Emissions], groups: Mapping[Any, Turns], settings: Settings) -> None:
    *others, last = groups
    for channel in others:
        with suppress(MismatchError):
            return require_match(sources[channel], [groups[channel].transcript], settings)
    return require_match(sources[last], [groups[last].transcript], settings)


def _with_phones(part: AlignedTurns, settings: Settings, between: tuple[float, float] | None) -> AlignedTurns:
    first = replace(part.main.annotation, words=tuple(part.words), untranscribed=tuple(part.untranscribed))
    second, notes = second_pass(first, part.main.emissions, settings, between)
    return replace(part, words=second.words, untranscribed=second.untranscribed, notes=part.notes + notes)


def _merged(
    main: Annotation, turns: Turns, channels: Sequence[int | None], parts: Mapping[int | None, AlignedTurns]
) -> Annotation:
    remaining = {channel: (iter(part.words), iter(part.fits)) for channel, part in parts.items()}
    words: list[Word] = []
    utterances = []
    for index, (utterance, channel) in enumerate(zip(turns.utterances, channels, strict=True)):
        aligned, fits = remaining[channel]
        words += [_labelled(next(aligned), utterance.speaker, index) for _ in range(*turns.edges[index : index + 2])]
        utterances.append(replace(utterance, channel=channel, fit=next(fits)))
    untranscribed = sorted(
        (each for part in parts.values() for each in part.untranscribed), key=lambda each: each.start
    )
    fit = overall([part.judged.fit for part in parts.values()])
    return replace(main, words=tuple(words), utterances=tuple(utterances), untranscribed=tuple(untranscribed), fit=fit)


def _labelled(word: Word, speaker: str | None, utterance: int) -> Word:
    """In place: nobody else has seen the word yet, and `replace` would slow a long alignment noticeably."""
    object.__setattr__(word, "speaker", speaker)
    object.__setattr__(word, "utterance", utterance)
    return word
