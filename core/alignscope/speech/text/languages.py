"""What `--language` names."""

from functools import cache

import regex

from alignscope.errors import InputError, ModelError

_NUM2WORDS_NAMES = {"kk": "kz", "nb": "no"}


@cache
def language_of(code: str) -> str:
    """The language's shortest code, with its region if numbers are read differently there: "deu" is "de"."""
    if code == "en" or code in _with_numbers():
        return code
    import langcodes

    first, region, *_ = f"{code}-".replace("_", "-").split("-")
    if not regex.fullmatch("[A-Za-z]{2,3}", first) or not langcodes.tag_is_valid(first):
        raise InputError(f"{code!r} is not the code of a language. {_choices()}")
    language = str(langcodes.Language.get(first).language)
    regional = f"{language}_{region.upper()}"
    return regional if regional in _with_numbers() else _NUM2WORDS_NAMES.get(language, language)


def reads_numbers(language: str) -> bool:
    return language == "en" or language in _with_numbers()


def check_language(code: str) -> None:
    """Raise if it is no language at all. Whether it is of any use depends on the model too."""
    language_of(code)


def require_use(code: str, adapter: str | None) -> None:
    """Raise unless the language chose the model's `adapter`, or numbers can be read in it."""
    if not reads_numbers(language_of(code)) and code != adapter:
        raise ModelError(f"Numbers cannot be read in {code!r}, and the model has no adapter for it. {_choices()}")


def _with_numbers() -> list[str]:
    from num2words import CONVERTER_CLASSES

    return list(CONVERTER_CLASSES)


def _choices() -> str:
    return f"Choose from: {', '.join(_with_numbers())}."
