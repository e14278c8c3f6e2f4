"""Whether a text fits badly because the model knows another language."""

from collections.abc import Sequence

import regex

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.acoustic.languages import identified, is_english, model_advice, named_english
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.text.transcript import Transcript

_SAMPLE_WORDS = 300
_ENGLISH_SHARE = 0.85  # of the distinct words. As names, many foreign ones are in the dictionary too


def language_advice(emissions: Emissions, transcripts: Sequence[Transcript], language: str) -> str | None:
    """What to tell the user if the model is for English and the text is not. By default, `language` is English."""
    if not named_english(emissions.model):
        return None
    if is_english(language):
        words = [word for transcript in transcripts for word in transcript.words[:_SAMPLE_WORDS]]
        if not _are_english(words):  # the identifier takes half a second to load
            language = identified(" ".join(words)) or language
    if is_english(language):
        return None
    return (
        f"The model {emissions.model} knows only English, and does not fit the text's language ({language}). "
        f"{model_advice(language)}"
    )


def _are_english(words: Sequence[str]) -> bool:
    distinct = set(regex.findall(r"\p{L}+(?:'\p{L}+)?", " ".join(words).lower()))
    return sum(bool(cmudict.look_up(word)) for word in distinct) >= _ENGLISH_SHARE * len(distinct)
