"""The words of a transcript, linked to the tokens that a model's vocabulary spells them with."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain, compress
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import regex

import alignscope as als
from alignscope.annotation.spacing import UNSPACED
from alignscope.errors import InputError
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.languages import language_of, require_use
from alignscope.speech.text.readings import depends_on_neighbours, foreign_words, only_reading, readings
from alignscope.speech.text.words import WrittenWord, is_tag, require_words, split_words

_IS_UNSPACED = regex.compile(UNSPACED, regex.V1)
_IS_PLAIN = regex.compile(r"[\p{L}\p{M}']+")
_ENDS_SENTENCE = regex.compile(r"[.!?…。！？][\p{Pe}\p{Pf}\"']*$")


class Reading(NamedTuple):
    """One way to say a word. `text` is None where it is just the word as written, or is not known."""

    tokens: tuple[int, ...]
    text: str | None = None


@dataclass(frozen=True, eq=False)
class Transcript:
    """Word i is `tokens[slice(*word_tokens[i])]`. A word that the model cannot spell is one `WILDCARD` token."""

    written: tuple[WrittenWord, ...] = field(repr=False)
    readings: tuple[tuple[Reading, ...], ...] = field(repr=False)  # each word's; the one in use is first
    delimited: tuple[bool, ...] = field(repr=False)  # whether the delimiter follows each word
    vocabulary: tuple[str, ...] = field(repr=False)
    delimiter: int | None
    # (n, 2): ranges of words that were found not to be spoken
    passages: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64), repr=False)
    # the words before which speech was found that the text lacks; len(self) stands for the end
    breaks: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64), repr=False)

    @classmethod
    def from_text(
        cls, text: str, emissions: Emissions, *, language: str = "en", romanize: bool = False
    ) -> "Transcript":
        """Spell typed text for the model of `emissions`. `language` is the one in which numbers are read."""
        require_words(text)
        transcript = cls.from_words(split_words(text), emissions, language=language, romanize=romanize)
        _check_script(transcript)
        return transcript

    @classmethod
    def from_words(
        cls, words: Sequence[WrittenWord | str], emissions: Emissions, *, language: str = "en", romanize: bool = False
    ) -> "Transcript":
        """Exactly one word for each given, whatever it holds."""
        require_use(language, emissions.language)
        language = language_of(language)
        written = tuple(WrittenWord(word) if isinstance(word, str) else word for word in words)
        if romanize:
            _check_romanization("".join(word.text for word in written), language, emissions)
        speller = _Speller(emissions, language, romanize)
        texts = [word.text for word in written]
        joined = {
            at for at, word in enumerate(written[:-1]) if not word.separator and _run_together(*texts[at : at + 2])
        }
        distinct = set(texts)
        foreign = foreign_words(texts) if language.startswith("en") else {}
        anywhere = {text: speller.spell_anywhere(text, foreign.get(text) or only_reading(text)) for text in distinct}
        spelled = [
            (at - 1 not in joined and anywhere[text]) or speller.spell(written, at, starts_word=at - 1 not in joined)
            for at, text in enumerate(texts)
        ]
        tags = set(filter(is_tag, distinct))  # often noises, after which the model writes no delimiter
        delimited = [at not in joined and text not in tags for at, text in enumerate(texts[:-1])] + [False][
            : len(texts)
        ]
        return cls(written, tuple(spelled), tuple(delimited), emissions.vocabulary, emissions.delimiter)

    @classmethod
    def from_emissions(cls, emissions: Emissions, *, language: str = "en", romanize: bool = False) -> "Transcript":
        """The transcript that was saved with the emissions. Saved tokens are kept exactly."""
        saved = None if emissions.tokens is None else emissions.tokens.tolist()
        if emissions.text is not None and not (saved and emissions.speller.is_phonetic):
            transcript = cls.from_text(emissions.text, emissions, language=language, romanize=romanize)
            if saved is None or transcript.tokens.tolist() == saved:
                return transcript
        if saved is None:
            raise InputError("These emissions were saved without a transcript. Give one.")
        pieces = emissions.speller.pieces
        has_words = emissions.delimiter in saved or emissions.speller.has_subwords
        groups: list[list[int]] = []
        for token in saved:
            if (
                not groups
                or not has_words
                or groups[-1][-1] == emissions.delimiter
                or token == als.WILDCARD
                or (groups[-1][-1] == als.WILDCARD and token != emissions.delimiter)
                or pieces[token][:1] == " " != pieces[token]
            ):
                groups.append([])
            groups[-1].append(token)
        delimited = tuple(len(group) > 1 and group[-1] == emissions.delimiter for group in groups)
        spellings = [tuple(group[: len(group) - follows]) for group, follows in zip(groups, delimited, strict=True)]
        written = tuple(
            WrittenWord("*" if way[0] == als.WILDCARD else emissions.speller.read(way) or emissions.vocabulary[way[0]])
            for way in spellings
        )
        ways = tuple((Reading(way),) for way in spellings)
        return cls(written, ways, delimited, emissions.vocabulary, emissions.delimiter)

    def __len__(self) -> int:
        return len(self.written)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The words as they were written."""
        return tuple([word.text for word in self.written])

    @cached_property
    def tokens(self) -> np.ndarray:
        """int64 (L,): the columns to align."""
        letters = np.fromiter(chain.from_iterable([ways[0].tokens for ways in self.readings]), np.int64)
        if self.delimiter is None:
            return letters
        ends = np.cumsum(np.diff(self.word_tokens).ravel())
        return np.insert(letters, ends[np.array(self.delimited, bool)], self.delimiter)

    @cached_property
    def word_tokens(self) -> np.ndarray:
        """int64 (words, 2): each word's half-open range of tokens, without the delimiter."""
        lengths = np.array([len(ways[0].tokens) for ways in self.readings], np.int64)
        gaps = np.array(self.delimited, np.int64) * (self.delimiter is not None)
        stops = np.cumsum(lengths + gaps) - gaps
        return np.column_stack([stops - lengths, stops])

    @cached_property
    def estimated(self) -> np.ndarray:
        """bool (words,): those that the model cannot spell."""
        return self.tokens[self.word_tokens[:, 0]] == als.WILDCARD

    @cached_property
    def lines(self) -> np.ndarray:
        """int64 (lines, 2): each line's half-open range of words."""
        return self._ranges(np.diff([word.line for word in self.written]) != 0)

    @cached_property
    def sentences(self) -> np.ndarray:
        """int64 (sentences, 2): each sentence's half-open range of words."""
        last = {word for word in set(self.words) if not word[-1:].isalnum() and _ENDS_SENTENCE.search(word)}
        return self._ranges(np.array([word in last for word in self.words[:-1]], bool))

    def with_readings(self, choices: Mapping[int, Reading]) -> "Transcript":
        """The same words, with these readings in use."""
        ways = list(self.readings)
        for word, choice in choices.items():
            ways[word] = (choice, *(way for way in ways[word] if way != choice))
        return replace(self, readings=tuple(ways)) if choices else self

    def part(self, start: int, stop: int) -> "Transcript":
        """Words `start` to `stop` alone."""
        words = slice(start, stop)
        delimited = (*self.delimited[words][:-1], False)[: len(self.written[words])]
        return Transcript(self.written[words], self.readings[words], delimited, self.vocabulary, self.delimiter)

    def _ranges(self, breaks_after: np.ndarray) -> np.ndarray:
        edges = np.r_[0, np.flatnonzero(breaks_after) + 1, len(self)][: len(self) + 1]
        return np.column_stack([edges[:-1], edges[1:]])


class _Speller:
    """Spells each distinct word once."""

    def __init__(self, emissions: Emissions, language: str, romanize: bool) -> None:
        self._vocabulary, self._language, self._romanize = emissions.speller, language, romanize
        self._gap = () if emissions.delimiter is None else (emissions.delimiter,)
        self._habits = _habits(emissions) if emissions.speller.has_subwords else {}
        self._known: dict[tuple[str, tuple[str, ...], bool], tuple[Reading, ...]] = {}
        self._spelling = cache(self._spelling_of)
        # Where every label is one character, a word is spelled as its letters are.
        by_letter = all(len(piece) < 2 for piece in emissions.speller.pieces)
        spellings = {letter: self._spelling(letter, True) for letter in ascii_lowercase * by_letter}
        self._letters = {letter: tokens[0] for letter, tokens in spellings.items() if tokens}

    def spell_anywhere(self, word: str, letters: str | None) -> tuple[Reading, ...] | None:
        """The readings of a word that follows a space, or None if they depend on its neighbours.

        `letters` is its only reading, where that is known.
        """
        if letters and letters.isalpha() and len(self._letters) == len(ascii_lowercase):
            return (Reading(tuple(map(self._letters.__getitem__, letters))),)
        if letters and (tokens := self._spelling(letters, True)):
            return (Reading(tokens),)
        return None if depends_on_neighbours(word) else self.spell([WrittenWord(word)], 0, starts_word=True)

    def spell(self, words: Sequence[WrittenWord], at: int, *, starts_word: bool) -> tuple[Reading, ...]:
        word = words[at]
        before, after = (words[other] if 0 <= other < len(words) else None for other in (at - 1, at + 1))
        heading = before is None or (before.line != word.line and (after is None or after.line != word.line))
        neighbours = (before.text if before else "", after.text if after else "")
        ways = () if is_tag(word.text) else readings(word.text, self._language, *neighbours, heading=heading)
        if (key := (word.text, ways, starts_word)) not in self._known:
            if ways and any(map(str.isdigit, word.text)):
                ways = (*ways, "".join(filter(str.isalnum, word.text)).lower())  # some vocabularies have digits
            found = {
                tokens: Reading(tokens, None if len(ways) == 1 and _IS_PLAIN.fullmatch(way) else way)
                for way in ways
                if (tokens := self._tokens(way, starts_word))
            }
            self._known[key] = tuple(found.values()) or (Reading((als.WILDCARD,)),)
        return self._known[key]

    def _tokens(self, reading: str, starts_word: bool) -> tuple[int, ...] | None:
        tokens: list[int] = []
        for word in reading.split():
            if (spelling := self._spelling(word, starts_word or bool(tokens))) is None:
                return None
            tokens += (self._gap if tokens else ()) + spelling
        return tuple(tokens)

    def _spelling_of(self, word: str, begins: bool) -> tuple[int, ...] | None:
        habit = self._habits.get(word) if begins else None
        return habit or self._vocabulary.spell(word, starts_word=begins, romanize=self._romanize)


def _habits(emissions: Emissions) -> dict[str, tuple[int, ...]]:
    """How the model itself cut each word that it heard. It gives any other cut into pieces a poor score."""
    pieces = emissions.speller.pieces
    words: list[list[int]] = [[]]
    for token in emissions.heard_tokens().tolist():
        if pieces[token].startswith(" "):
            words.append([])
        if pieces[token] == " " or any(character.isalnum() or character == "'" for character in pieces[token]):
            words[-1].append(token)
    rarest_first = reversed(Counter(map(tuple, words)).most_common())
    return {emissions.speller.read(word).lower(): word for word, _ in rarest_first}


def _run_together(word: str, after: str) -> bool:
    return bool(_IS_UNSPACED.search(word) or _IS_UNSPACED.search(after))


def _check_romanization(text: str, language: str, emissions: Emissions) -> None:
    """A Chinese character is romanized as Mandarin, which it is not in Japanese, Korean or Cantonese."""
    characters = regex.findall(r"\p{Han}", text)
    lacking = [character for character in dict.fromkeys(characters) if emissions.speller.spell(character) is None]
    japanese = language == "ja" or 20 * len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", text)) > len(characters)
    if lacking and (japanese or language in ("ko", "vi", "yue", "nan", "hak", "wuu")):
        advice = "Write the Japanese in kana or Latin letters" if japanese else "Write them in Latin letters"
        raise InputError(
            f"“{''.join(lacking[:3])}” would be romanized as Mandarin. {advice}, or choose a model for this language."
        )


def _check_script(transcript: Transcript) -> None:
    """With next to nothing to hold on to, the wildcard would share out the recording at random."""

    def lettered(words: Iterable[str]) -> list[str]:
        return [word for word in words if any(map(str.isalpha, word)) and not is_tag(word)]

    foreign = lettered(compress(transcript.words, transcript.estimated.tolist()))
    if foreign and len(foreign) > 0.8 * len(lettered(transcript.words)):
        raise InputError(
            f"The model cannot spell this transcript: it has no labels for the script of “{' '.join(foreign[:3])}”. "
            "Choose a model for this language, or romanize the text."
        )
