"""Which of a model's language adapters a language code means. MMS names them as in `deu` or `srp-script_latin`."""

from collections.abc import Collection
from contextlib import suppress

from alignscope.errors import ModelError

_SCRIPTS = {"Latn": "latin", "Cyrl": "cyrillic", "Arab": "arabic", "Deva": "devanagari", "Beng": "bengali"}
_SCRIPTS |= {"Ethi": "ethiopic", "Hans": "simplified", "Hant": "traditional"}
# Languages whose adapter goes by a code that the standard does not make their equal.
_NEAREST = {"no": "nb", "ms": "zlm"}


def adapter_for(language: str, adapters: Collection[str], model: str) -> str:
    """The adapter of this name, or else the one for this language, in the script that the code states or implies."""
    if language in adapters:
        return language
    wanted, script = _understood(language)
    kin = [adapter for adapter in adapters if _understood(adapter.partition("-")[0])[0] == wanted]
    kin = kin or [adapter for adapter in adapters if _understood(adapter)[0] == _NEAREST.get(wanted)]
    if not kin:
        raise ModelError(
            f"The model {model} has no adapter for the language {language!r}. "
            f"It has {len(adapters):,}, such as {', '.join(sorted(adapters)[:8])}."
        )
    likeliest = [adapter for adapter in kin if "-" not in adapter or adapter.endswith(f"-script_{script}")] or kin
    if len(likeliest) > 1:
        raise ModelError(f"The model {model} has several adapters for {language!r}. Choose from: {', '.join(kin)}.")
    return likeliest[0]


def _understood(code: str) -> tuple[str, str | None]:
    """One name for all the codes of a language (`zh`, `zho`, `cmn`), and MMS's word for its script."""
    from langcodes import Language

    with suppress(ValueError):
        language = Language.get(code).prefer_macrolanguage()
        return language.language or code, _SCRIPTS.get(language.maximize().script or "")
    return code, None
