"""What a tier's name says of it, and what ours are called."""

import re
from collections.abc import Sequence

from alignscope.annotation.model import Annotation, Slot, Tier, by_speaker
from alignscope.errors import InputError

KEPT = " (transcript)"  # after the name of a tier that new words would be confused with
FLAG = "[flag]"
JOINER = "\t"  # between words that must share a point
_WORD_TIER = re.compile(r"(?<![a-z])(words?|ort|mots?|wort|wörter|palabras?)(?![a-z])", re.IGNORECASE)
_SMALLER_UNIT_TIER = re.compile(r"phon|syll|token|^(mau|kan)$", re.IGNORECASE)
_SPEAKERS_WORDS = re.compile(r"(.+) - words?", re.IGNORECASE | re.DOTALL)
_ENDS_IN_WORDS = re.compile(r"(.*?)(?<![a-z])words?", re.IGNORECASE | re.DOTALL)


def speaker_of(name: str) -> str | None:
    """Whose words a tier holds, if it is named as the Montreal Forced Aligner names them."""
    return match[1] if (match := _SPEAKERS_WORDS.fullmatch(name)) else None


def phone_tier_names(word_tier: str) -> list[str]:
    """What the phones of these words may be called. Ours take the first name that is free."""
    fallback = f"{word_tier} - phones"
    if match := _ENDS_IN_WORDS.fullmatch(word_tier):
        return [f"{match[1]}phones", fallback, *(match[1] + name for name in ("phone", "phonemes", "phoneme", "phons"))]
    return [fallback, "MAU"] if word_tier.startswith("ORT") else [fallback]


def layout(annotation: Annotation) -> list[Slot]:
    """The places of the words and the phones: those that their file gave them, and the usual ones for the rest."""
    slots = list(annotation.slots)
    index = len(annotation.tiers) if slots else 0
    speakers = list(by_speaker(annotation.words))
    if not (speakers or slots) and (annotation.untranscribed or not annotation.tiers):
        speakers = [None]
    has_phones = any(word.phones for word in annotation.words)
    with_phones = {word.speaker or None for word in annotation.words if word.phones}
    taken = {tier.name for tier in annotation.tiers}
    for speaker in speakers:
        names = {slot.holds: slot.frame.name for slot in slots if slot.speaker == speaker}
        name = names.get("words", f"{speaker} - words" if speaker else annotation.word_tier)
        if "words" not in names:
            slots.append(Slot(Tier(name), "words", speaker, index))
        if "phones" not in names and (speaker in with_phones or (has_phones and "words" not in names)):
            free = (each for each in phone_tier_names(name) if each not in taken)
            slots.append(Slot(Tier(next(free, f"{name} - phones")), "phones", speaker, index))
    return slots


def choose_tier(tiers: Sequence[Tier], choice: str | None) -> int | None:
    """The index of the tier that holds the words; None if there is no choice and no tier could."""
    if choice is None:
        unspoken = any(tier.name.endswith("unspoken") for tier in tiers)  # then an empty word tier is still ours
        ranked = [
            (_rank(tier.name), at)
            for at, tier in enumerate(tiers)
            if tier.kind == "interval" and (unspoken or has_labels(tier))
        ]
        return min(ranked)[-1] if ranked else None
    names = [tier.name for tier in tiers]
    found = (
        [at for at, name in enumerate(names) if name == choice]
        or [at for at, name in enumerate(names) if name.strip().casefold() == choice.strip().casefold()]
        or [at for at in range(len(names)) if str(at + 1) == choice]
    )
    listing = ", ".join(f"{number} “{name}”" for number, name in enumerate(names, 1))
    if not found:
        raise InputError(f"There is no tier “{choice}”. The tiers are: {listing}.")
    if len(found) > 1:
        raise InputError(f"Several tiers are named “{choice}”. Choose one by its number: {listing}.")
    if tiers[found[0]].kind == "point":
        raise InputError(f"Tier “{choice}” holds points, and words need intervals.")
    return found[0]


def doubt_about_tier(annotation: Annotation) -> str | None:
    """A sentence for the user, if other tiers were as likely to hold the words: those of other speakers, say."""
    rivals = [
        f"“{tier.name}”"
        for tier in annotation.tiers
        if tier.kind == "interval" and has_labels(tier) and _rank(tier.name) == _rank(annotation.word_tier)
    ]
    return f"The words are those of tier “{annotation.word_tier}”, not {', '.join(rivals)}." if rivals else None


def has_labels(tier: Tier) -> bool:
    return any(interval.text.strip() for interval in tier.intervals)


def _rank(name: str) -> tuple[bool, ...]:
    """Lower is likelier to be a tier of words."""
    return name != "words", not speaker_of(name), not _WORD_TIER.search(name), bool(_SMALLER_UNIT_TIER.search(name))
