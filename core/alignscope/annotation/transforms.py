"""Other views of an annotation, for export."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeVar

from alignscope.annotation.model import Annotation, Interval, Slot, Tier, Untranscribed, Utterance, Word, by_speaker
from alignscope.annotation.tiers import KEPT, own_tiers, speaker_of, to_tiers
from alignscope.errors import InputError

Unit = Literal["word", "token", "phone"]
_SHORTEST_PART = 0.001  # seconds that an edge leaves of the token or phone inside it
_Timed = TypeVar("_Timed", Word, Interval, Untranscribed, Utterance)


def clipped(annotation: Annotation) -> Annotation:
    """The annotation with our own times inside the recording: a model's last frame can end after the audio does."""
    first, last = float(annotation.start), float(annotation.duration)
    inside = _retimed(annotation, lambda time: min(max(float(time), first), last))
    # A phone that lay wholly outside has no length left.
    words = (
        replace(word, phones=tuple(phone for phone in word.phones if phone.end > phone.start))
        if word is not was and word.phones
        else word
        for word, was in zip(inside.words, annotation.words, strict=True)
    )
    return replace(inside, duration=last, words=tuple(words))


def shifted(annotation: Annotation, seconds: float, duration: float) -> Annotation:
    """The words of a stretch, on the clock of the whole recording, which lasts `duration`."""
    later = _retimed(annotation, lambda time: round(time + seconds, 6), "raw_start", "raw_end")
    return replace(later, duration=duration)


def shifted_word(word: Word, seconds: float) -> Word:
    return shifted(Annotation(0.0, (word,)), seconds, 0.0).words[0]


def in_units(annotation: Annotation, unit: Unit | None) -> Annotation:
    """Each word, or in its place each of its tokens or phones, on a line of its own and so in a subtitle of its own."""
    if unit is None:
        return annotation
    annotation = replace(annotation, subtitles=None)
    words = annotation.words
    if unit != "word":
        name = f"{unit}s"
        words = tuple(
            Word(part.text, part.start, part.end, word.status, speaker=word.speaker, utterance=word.utterance)
            for word in words
            for part in getattr(word, name)
        )
        if annotation.words and not words:
            raise InputError(f"These words have no timed {name}.")
        slots = tuple(Slot(Tier(f"{who} - {name}"), speaker=who) for who in by_speaker(words) if who)
        annotation = replace(annotation, word_tier=name, slots=slots)
    return replace(annotation, words=tuple(replace(w, line=line, separator="\n") for line, w in enumerate(words)))


def with_entries(annotation: Annotation, *, as_tiers: bool) -> Annotation:
    """Timed utterances that have no words, as a tier for each speaker or else as entries in place of words."""
    if annotation.words or not annotation.utterances:
        return annotation
    entries = [
        Word(each.text, each.start, each.end, line=at, separator="\n", speaker=each.speaker, utterance=at)
        for at, each in enumerate(annotation.utterances)
        if each.start is not None and each.end is not None
    ]
    if not as_tiers:
        return replace(annotation, words=tuple(entries))
    tiers = (
        Tier(
            speaker or "utterances",
            tuple(Interval(entries[at].text, *span) for at in indices if (span := entries[at].span)),
            attributes={"PARTICIPANT": speaker} if speaker else {},
        )
        for speaker, indices in by_speaker(entries).items()
    )
    return replace(annotation, tiers=(*tiers, *annotation.tiers))


def with_tiers_of(annotation: Annotation, source: Annotation) -> Annotation:
    """New words, above the tiers of the file that their text came from.

    Of what we once wrote beside that file's words, only people's notes still hold. A tier that would be taken for the
    new words or phones has "(transcript)" added to its name.
    """
    noted = tuple(
        Word(word.text, word.start, word.end, flagged=word.flagged, note=word.note, speaker=word.speaker)
        for word in source.words
        if word.span and (word.flagged or word.note)
    )
    own = [tier for tier, _ in own_tiers(source)] if source.words or source.tiers else []
    notes = [tier for tier in to_tiers(Annotation(source.duration, noted)) if tier.name.endswith("notes")]
    ours = {tier.name for tier, _ in own_tiers(replace(annotation, tiers=()))} | {"words"}
    taken = ours | {tier.name for tier in own}
    names: dict[str, str] = {}
    for name in dict.fromkeys(tier.name for tier in (*own, *notes)):
        if name in ours or speaker_of(name) or any(name == tier.name for tier in notes):
            renamed = name + KEPT
            while renamed in taken:
                renamed += "′"
            taken.add(names.setdefault(name, renamed))

    def kept(tier: Tier) -> Tier:
        parent = {key: names.get(value, value) for key, value in tier.attributes.items() if key == "PARENT_REF"}
        return replace(tier, name=names.get(tier.name, tier.name), attributes={**tier.attributes, **parent})

    metadata = {key: value for key, value in source.metadata.items() if key != "offsets"} | dict(annotation.metadata)
    return replace(annotation, tiers=tuple(map(kept, (*own, *notes))), slots=(), metadata=metadata)


def _retimed(annotation: Annotation, moved: Callable[[float], float], *more: str) -> Annotation:
    """Our own times, each put through `moved`. `more` names further times of a word."""

    def retimed(item: _Timed, *names: str) -> _Timed:
        changes = {}
        for name in ("start", "end", *names):
            if (old := getattr(item, name)) is not None and ((new := moved(old)) != old or type(old) is not float):
                changes[name] = new
        return replace(item, **changes) if changes else item  # type: ignore[arg-type]

    def word(old: Word) -> Word:
        tokens, phones = tuple(map(retimed, old.tokens)), tuple(map(retimed, old.phones))
        same = all(a is b for a, b in zip(tokens + phones, old.tokens + old.phones, strict=True))
        return retimed(old if same else replace(old, tokens=tokens, phones=phones), *more)

    return replace(
        annotation,
        words=tuple(map(word, annotation.words)),
        untranscribed=tuple(map(retimed, annotation.untranscribed)),
        utterances=tuple(map(retimed, annotation.utterances)),
    )


def retimed(word: Word, start: float, end: float) -> Word:
    """The word at other times, which its tokens and phones still fill."""
    if word.span == (start, end):
        return word
    tokens, phones = (_refitted(parts, word.span, start, end) for parts in (word.tokens, word.phones))
    return replace(word, start=start, end=end, tokens=tokens, phones=phones)


def _refitted(
    parts: tuple[Interval, ...], old: tuple[float, float] | None, start: float, end: float
) -> tuple[Interval, ...]:
    """The inner boundaries stay if they can, and are scaled with the word otherwise."""
    if not (old and parts):
        return parts
    fitted = list(parts)
    first, last = parts[0], parts[-1]
    latest, earliest = max(first.end - _SHORTEST_PART, first.start), min(last.start + _SHORTEST_PART, last.end)
    if not (start <= latest and earliest <= end and start < min(first.end, old[1]) and max(last.start, old[0]) < end):
        scale = (end - start) / max(old[1] - old[0], 1e-6)

        def moved(time: float) -> float:
            return min(max(start + (time - old[0]) * scale, start), end)

        fitted = [Interval(part.text, moved(part.start), moved(part.end)) for part in parts]
    if parts[0].start <= old[0] or fitted[0].start < start:
        fitted[0] = replace(fitted[0], start=start)
    if parts[-1].end >= old[1] or fitted[-1].end > end:
        fitted[-1] = replace(fitted[-1], end=end)
    return tuple(fitted)
