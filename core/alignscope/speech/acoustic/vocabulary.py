"""The labels of a model's columns: reading them from a file, spelling words with them, and reading them back."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

import regex
from anyascii import anyascii

from alignscope.errors import InputError, ModelError
from alignscope.files import StrPath, read_text

DELIMITERS = ("|", " ", "<space>", "<sp>")
BLANKS = ("<pad>", "[pad]", "<blank>", "<blk>", "<ctc_blank>", "<b>", "<eps>", "<s>", "blank", "-", "_", "∅", "ε", "")
STARS = ("*", "<star>")

_SPECIAL = regex.compile(r"<.+>|\[.+\]")
_LATIN = regex.compile(r"[\p{Latin}\p{Common}\p{Inherited}]")
_OPTIONAL = regex.compile(r"['\p{M}\p{Lm}]")  # a word is still itself without these
_IPA = regex.compile(r"[\u0250-\u02afːˈˌ]")
_IPA_IN_ALPHABETS = frozenset("ɛɔəɓɗɖɣɨʉɲʋɩʒʔʃɑɪʊʌɵʕɬʙʀ")  # many languages are written with some of these
_ARPABET = frozenset(("aa", "ae", "ah", "aw", "ay", "dh", "eh", "ey", "hh", "ih", "iy", "jh", "ow", "oy", "uh", "uw"))


class Vocabulary:
    """Characters, or pieces of words whose first begins with ▁ or Ġ, or whose later ones begin with ##."""

    def __init__(self, labels: Sequence[str], blank: int, delimiter: int | None) -> None:
        self.labels, self.blank, self.delimiter = tuple(labels), blank, delimiter
        continued = any(label.startswith("##") and len(label) > 2 for label in labels)
        marks = "▁Ġ" if sum(label.startswith("Ġ") for label in labels) > 2 else "▁"

        def as_text(column: int, label: str) -> str:
            if column == delimiter:
                return " "
            if column == blank or not label or _SPECIAL.fullmatch(label):
                return ""
            if continued:
                return label[2:] if label.startswith("##") else " " + label
            return " " + label[1:] if label[0] in marks else label

        self.pieces = tuple(as_text(column, label) for column, label in enumerate(labels))  # " " starts a word
        self._columns = {piece: column for column, piece in reversed(list(enumerate(self.pieces))) if piece}
        self._longest = max(map(len, self._columns), default=1)
        self._characters = set("".join(self._columns))
        self.has_subwords = any(piece[0] == " " and len(piece) > 1 for piece in self._columns)
        self.is_phonetic = not self.has_subwords and _are_phonemes({piece for piece in self._columns if piece != " "})

    def spell(self, word: str, *, starts_word: bool = True, romanize: bool = False) -> tuple[int, ...] | None:
        """The fewest columns that spell one lower-case word, or None.

        Latin letters that the model lacks lose their accents; other scripts are transliterated only if `romanize`.
        """
        if self.is_phonetic:
            raise ModelError(
                "This model's labels are phonemes, and a text's letters are not. Choose a model that outputs letters."
            )
        letters = [self._known(character, romanize) for character in word]
        if None in letters or not (text := "".join(filter(None, letters))):
            return None
        if self.has_subwords and starts_word:
            return self._fewest_pieces(" " + text) or self._fewest_pieces(text)
        return self._fewest_pieces(text)

    def read(self, columns: Iterable[int]) -> str:
        """The text that these tokens spell."""
        return " ".join("".join(self.pieces[column] for column in columns).split())

    def _known(self, character: str, romanize: bool) -> str | None:
        if character in self._characters:
            return character
        if character.upper() in self._characters:
            return character.upper()
        forms = [character, unicodedata.normalize("NFD", character)]
        if romanize or _LATIN.match(character):
            forms.append(regex.sub(r"[^a-z']", "", anyascii(character).lower()))
        for form in forms:
            for cased in (form, form.upper()):
                if cased and self._characters.issuperset(cased):
                    return cased
        return "" if _OPTIONAL.match(character) else None

    def _fewest_pieces(self, text: str) -> tuple[int, ...] | None:
        if self._longest == 1:
            return tuple(self._columns[character] for character in text) if self._characters >= set(text) else None
        best: dict[int, tuple[int, ...]] = {0: ()}
        for stop in range(1, len(text) + 1):
            ways = [
                (*best[start], self._columns[text[start:stop]])
                for start in range(max(0, stop - self._longest), stop)
                if start in best and text[start:stop] in self._columns
            ]
            if ways:
                best[stop] = min(ways, key=lambda way: (len(way), sum(way)))  # earlier pieces are the commoner ones
        return best.get(len(text))


def named_blanks(labels: Sequence[str]) -> list[int]:
    """The columns whose label some toolkit gives to the blank."""
    return [column for column, label in enumerate(labels) if label.lower() in BLANKS]


def _are_phonemes(labels: set[str]) -> bool:
    """Whether these are symbols of ARPAbet, SAMPA or the IPA."""
    if len({label.lower().rstrip("012") for label in labels} & _ARPABET) >= len(_ARPABET) - 2:
        return True
    if labels >= set("@Ssn") and not labels >= set("BbFfMmPp"):  # capitals that are sounds of their own
        return True
    characters = set("".join(labels))
    if sum(not _LATIN.match(character) for character in characters) > len(characters) / 4:
        return False  # a model of many scripts has met the IPA among them
    symbols = set(filter(_IPA.match, characters))
    telling = len(symbols - _IPA_IN_ALPHABETS) + sum(len(label) > 1 and bool(_IPA.search(label)) for label in labels)
    return telling >= 3 or (telling >= 1 and len(symbols) >= 7) or len(symbols) >= 11


def read_vocabulary(path: StrPath) -> tuple[str, ...]:
    """The labels in column order, from a vocab.json, or a tokens.txt with `label` or `label column` on each line."""
    text = read_text(path)
    pairs = _json_pairs(text, path) if str(path).lower().endswith(".json") else _line_pairs(text)
    if not pairs:
        raise InputError(f"{path} holds no labels.")
    labels = {column: label for label, column in pairs}
    if missing := [column for column in range(len(pairs)) if column not in labels]:
        raise InputError(f"{path} has {len(pairs)} labels, but none for column {missing[0]}.")
    return tuple(labels[column] for column in range(len(pairs)))


def _json_pairs(text: str, path: StrPath) -> list[tuple[str, int]]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if isinstance(content, list) and all(isinstance(label, str) for label in content):
        return [(label, column) for column, label in enumerate(content)]
    if isinstance(content, dict):
        if all(str(column).isdecimal() for column in content.values()):
            return [(label, int(column)) for label, column in content.items()]
        if all(key.isdecimal() and isinstance(label, str) for key, label in content.items()):
            return [(label, int(key)) for key, label in content.items()]
    raise InputError(f'{path} is not a vocabulary: it should be a list of labels, or {{"label": column, ...}}.')


def _line_pairs(text: str) -> list[tuple[str, int]]:
    lines = [line for line in text.split("\n") if line]
    if len(spaces := [line for line in lines if line.isspace()]) > 1 or (spaces and "|" in map(str.strip, lines)):
        lines = [line for line in lines if not line.isspace()]  # empty rows, and not the label for a space
    numbered = [regex.fullmatch(r"(.*?)[ \t]+(\d+)\s*", line) for line in lines]
    if all(numbered):
        return [(match[1].strip() or " ", int(match[2])) for match in numbered if match]
    # SentencePiece's own .vocab files have a score after a tab.
    return [((line.split() or [" "])[0], column) for column, line in enumerate(lines)]
