"""Which tiers of a TextGrid or an ELAN file hold speech, and whose."""

from collections import defaultdict
from collections.abc import Sequence

import regex

from alignscope.annotation.model import Interval, Tier
from alignscope.annotation.tiers import choose_tier
from alignscope.errors import InputError

# These match whole words of a tier's name. The short ones are Toolbox's, FLEx's and WebMAUS's.
_WORDS = regex.compile(r"words?|ort|mots?|wort|wörter|palabras?|parole")
_SPEECH = regex.compile(
    rf"{_WORDS.pattern}|trans[ck]ri\w*|trs|trn|tx|txt|text[eo]?|orth\w*|utt|utterances?|sentences?|phrases?|speech"
    r"|segments?|turns?|ipus?|lines|default|captions?|subtitles?|lyrics|dialog(ue)?"
)
_ABOUT_SPEECH = regex.compile(
    r"notes?|notizen|notas?|comm?ent\w*|kommentare?|remarks?|transl\w*|tradu\w*|übersetzung|gloss\w*|gls|ft|fte|gl|ge"
    r"|mb|ps|nt|ref|segnum|pos|morph\w*|lemma\w*|phon(e?s?|e[mt]\w+|èmes?|o\w*)|ipa|kan|mau|syll\w*|tokens?|tones?"
    r"|pitch|stress|breaks|vot|vowels?|prosody|gestures?|gaze|actions?|events?|noises?|silences|music|background"
    r"|topics?|codes?|coding|style|misc|status|untranscribed|unspoken|instants"
)
_LANGUAGES = regex.compile(r"en|eng|english|french|spanish|german|portuguese|russian|indonesian|chinese|mandarin")
_NAME_PART = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+")
_LANE = regex.compile(r" \(\d+\)$")  # where intervals overlap, they go on a further tier
_SILENCE = regex.compile(r"\W*|_|sil|sp|<(sil|sp|eps|p:?)>|\{sl\}|\[sil\]", regex.IGNORECASE)
_FEWEST_MIRRORED = 3  # two people may well say a line or two in chorus


def labelled(tier: Tier) -> list[Interval]:
    """The tier's intervals, apart from those that mark silence."""
    return [interval for interval in tier.intervals if not _SILENCE.fullmatch(interval.text.strip())]


def speech_tiers(tiers: Sequence[Tier], choices: Sequence[str] = ()) -> dict[int, str | None]:
    """The index of each tier to align, with its speaker. `choices` are names, or numbers from 1."""
    chosen = sorted({at for choice in choices if (at := choose_tier(tiers, choice)) is not None}) or _likely(tiers)
    if not chosen and (others := [f"“{tier.name}”" for tier in tiers if tier.kind == "interval" and labelled(tier)]):
        raise InputError(f"No tier seems to hold a transcript: it has {', '.join(others)}. Choose with --tier.")
    names = {at: _LANE.sub("", tiers[at].name).strip() for at in chosen}
    speakers = {at: _speaker(tiers[at]) for at in chosen}
    if len(set(speakers.values())) < len(set(names.values())):  # they would be run together
        return dict(names)
    return speakers


def _likely(tiers: Sequence[Tier]) -> list[int]:
    """One tier for each speaker."""
    found = [at for at, tier in enumerate(tiers) if tier.kind == "interval" and labelled(tier) and not _is_about(tier)]
    # What we kept of an earlier transcript has given way to our words.
    found = [at for at in found if "(transcript)" not in tiers[at].name] or found
    independent = [at for at in found if not _ancestors(tiers[at], tiers) & {tiers[other].name for other in found}]
    named = [at for at in independent if _named(tiers[at], _SPEECH)]
    # Beside a tier that is called speech, one that is neither called so nor has a participant is something else.
    found = [at for at in independent if at in named or not named or _participant(tiers[at])]
    found = [at for at in found if not _named(tiers[at], _LANGUAGES)] or found

    by_speaker: defaultdict[str | None, list[int]] = defaultdict(list)
    for at in found:
        if at in named or not any(_mirrors(tiers[at], tiers[other]) for other in found if other < at):
            by_speaker[_speaker(tiers[at])].append(at)
    chosen = []
    for own in by_speaker.values():
        best = min(own, key=lambda at: (tiers[at].name != "words", not _named(tiers[at], _WORDS), at not in named))
        # Under one name and with no participant, tiers may still be different people's.
        chosen += [at for at in own if _LANE.sub("", tiers[at].name) == tiers[best].name]
    return sorted(chosen)


def _named(tier: Tier, kind: regex.Pattern[str]) -> bool:
    """What stands before " - " or after "@" is a person, who may well be called Kan or Mau."""
    role = _LANE.sub("", tier.name).rpartition(" - ")[2].partition("@")[0]
    return role != _participant(tier) and any(kind.fullmatch(part.lower()) for part in _NAME_PART.findall(role))


def _is_about(tier: Tier) -> bool:
    kind = Tier(tier.attributes.get("LINGUISTIC_TYPE_REF", ""))
    if _named(tier, _SPEECH):
        return _named(tier, _ABOUT_SPEECH)
    return "PARENT_REF" in tier.attributes or _named(tier, _ABOUT_SPEECH) or _named(kind, _ABOUT_SPEECH)


def _ancestors(tier: Tier, tiers: Sequence[Tier]) -> set[str]:
    parents = {each.name: each.attributes.get("PARENT_REF") for each in tiers}
    found: set[str] = set()
    name = tier.name
    while (parent := parents.get(name)) and parent not in found:
        found.add(name := parent)
    return found


def _mirrors(tier: Tier, other: Tier) -> bool:
    """Whether it has the other's boundaries, as a translation has."""
    if _participant(tier) and _participant(tier) != _participant(other):
        return False
    own, theirs = ({(interval.start, interval.end) for interval in labelled(each)} for each in (tier, other))
    return len(own & theirs) >= max(_FEWEST_MIRRORED, 0.8 * len(own))


def _participant(tier: Tier) -> str | None:
    name = tier.attributes.get("PARTICIPANT", "").strip()
    return name if name.lower() not in ("", "unknown", "***") else None


def _speaker(tier: Tier) -> str | None:
    """The participant, or else what is left of "Ann - words", "tx@Ann" or "Ann_transcript"."""
    name = _LANE.sub("", tier.name)
    if " - " in name and _named(tier, _SPEECH):
        name = name.rpartition(" - ")[0]
    elif "@" in name:
        name = name.partition("@")[2]
    elif _named(tier, _SPEECH):
        name = _NAME_PART.sub(lambda part: "" if _SPEECH.fullmatch(part[0].lower()) else part[0], name)
        name = name.strip(' -_.:"()[]')
    return _participant(tier) or name.strip() or None
