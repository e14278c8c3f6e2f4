"""Whether a text fits badly because the model knows another language."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript

MULTILINGUAL_MODEL = "facebook/mms-1b-all"

_ENGLISH_MODEL = regex.compile(r"^builtin|960h|librispeech|english|parakeet-ctc", regex.IGNORECASE)
_SAMPLE_WORDS = 300
_SURE = 0.9


def language_advice(emissions: Emissions, transcripts: Sequence[Transcript], language: str) -> str | None:
    """What to tell the user if the model is for English and the text is not. By default, `language` is English."""
    if not _ENGLISH_MODEL.search(emissions.model or ""):
        return None
    if language.partition("-")[0].partition("_")[0].lower() in ("en", "eng"):
        words = [word for transcript in transcripts for word in transcript.words[:_SAMPLE_WORDS]]
        language, probability = _identifier().classify(" ".join(words).lower())
        if language in ("en", "zxx") or probability < _SURE:  # zxx is no language
            return None
    return (
        f"The model {emissions.model} knows only English, and does not fit the text's language ({language}). "
        f"Use --model {MULTILINGUAL_MODEL} --language {language}, or another model for that language."
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
