"""Words that a line's end broke in two."""

from collections.abc import Callable
from functools import cache

import regex

from alignscope.speech.text.lexicon.cmudict import look_up

_HYPHEN = "[-‐\u00ad]"
_AT_A_LINES_END = regex.compile(rf"{_HYPHEN}[ \t]*\n")
_BROKEN = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}])(?P<head>[\p{{L}}\p{{M}}]++)(?P<hyphen>{_HYPHEN})[ \t]*\n[ \t]*"
    r"(?P<tail>\p{L}[\p{L}\p{M}]*+)(?P<rest>\S*+)[ \t]*\n?"
)
_KEEPS_ITS_HYPHEN = ("self", "well", "half", "ex", "all", "non", "quasi")
_ENDINGS = ("ing", "ness", "less", "ment", "able", "ship", "hood", "est", "ers", "ful", "ten", "den", "gen", "ben")
_CONJUNCTIONS = ("and", "or", "und", "oder", "et", "ou", "en", "of")  # pre- and post-war


def without_line_end_hyphens(text: str) -> str:
    """Each such word made whole, at the end of its first line."""
    if not _AT_A_LINES_END.search(text):
        return text

    @cache
    def written() -> set[str]:
        words = regex.findall(r"[\p{L}\p{M}]+(?:-[\p{L}\p{M}]+)*", _BROKEN.sub(" ", text).lower())
        return set(words)

    def mended(match: regex.Match[str]) -> str:
        head, tail = match["head"], match["tail"]
        in_compound = text[match.start() - 1 : match.start()] == "-"
        link = "" if match["hyphen"] == "\u00ad" else _link(head, tail, in_compound, lambda word: word in written())
        return str(match[0] if link is None else f"{head}{link}{tail}{match['rest']}\n")

    return str(_BROKEN.sub(mended, text))


def _link(head: str, tail: str, in_compound: bool, is_written: Callable[[str], bool]) -> str | None:
    """What joins the halves, or None if they are two words. The text's own spelling elsewhere counts for most."""
    first, second = head.lower(), tail.lower()
    if second.startswith(first) and not look_up(first + second):  # th- the
        return None
    if tail[0].isupper() and not (head + tail).isupper():  # Anglo-Saxon, or a speaker who was cut off
        return "-" if head.istitle() and len(head) > 1 and len(tail) > 1 and not is_written(second) else None
    if is_written(f"{first}-{second}"):
        return "-"
    if is_written(first + second):
        return ""
    is_word = bool(look_up(second)) and second not in _ENDINGS
    if look_up(f"{first}-{second}") or (is_word and in_compound):
        return "-"
    if look_up(first + second):
        return ""
    if second in _CONJUNCTIONS:
        return None
    return (
        "-" if is_word and (first in _KEEPS_ITS_HYPHEN or (min(len(first), len(second)) > 2 and look_up(first))) else ""
    )
