"""Which language a model hears, and which model to name for a language."""

import re
from functools import cache
from typing import Any

from alignscope.speech.acoustic.emissions import Emissions

MULTILINGUAL_MODEL = "facebook/mms-1b-all"

_ENGLISH_MODEL = re.compile(r"^builtin|960h|librispeech|english|parakeet-ctc", re.IGNORECASE)
_SAMPLE_TOKENS = 2000
_SURE = 0.9


def is_english(language: str) -> bool:
    return re.split("[-_]", language)[0].lower() in ("en", "eng")


def named_english(model: str | None) -> bool:
    """Whether its name shows that it knows only English."""
    return bool(_ENGLISH_MODEL.search(model or ""))


def hears_english(emissions: Emissions, language: str) -> bool:
    """`language` also says English when nobody set it, so a model of unknown name is judged by what it heard."""
    if not is_english(language) or emissions.speller.is_phonetic:
        return False
    if emissions.language or named_english(emissions.model):
        return True
    if found := identified(emissions.speller.read(emissions.heard_tokens()[:_SAMPLE_TOKENS].tolist())):
        return found == "en"
    return "".join(emissions.speller.pieces).isascii()


def identified(text: str) -> str | None:
    """The code of the text's language, if there is little doubt."""
    language, probability = _identifier().classify(text.lower())
    return language if language != "zxx" and probability >= _SURE else None  # zxx is no language


def model_advice(language: str) -> str:
    """It is never chosen unasked: it is a download of gigabytes, and not everyone may use it."""
    return (
        f"Use --model {MULTILINGUAL_MODEL} --language {language} (1,100 languages; its licence, CC BY-NC 4.0, "
        "forbids commercial use), or another CTC model for that language from Hugging Face."
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
