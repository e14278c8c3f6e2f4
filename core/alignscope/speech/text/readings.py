"""The ways in which a written word may be said. The likeliest comes first; the audio has the last word.

English gets years, money, times, units and abbreviations; other languages get whatever num2words knows of them.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, product

import regex

from alignscope.speech.text.languages import reads_numbers
from alignscope.speech.text.words import SPOKEN_SYMBOLS

MAX_READINGS = 64


def _table(rows: str) -> dict[str, list[str]]:
    return {key: ways.split("/") for key, _, ways in (row.strip().partition(" ") for row in rows.split(","))}


_ABBREVIATIONS = _table(
    "dr doctor/drive, mr mister, mrs missus/misses, ms miz/miss, st saint/street, prof professor, jr junior,"
    "sr senior, vs versus, etc et cetera, mt mount, ave avenue, rd road, blvd boulevard, dept department,"
    "capt captain, sgt sergeant, lt lieutenant, col colonel, gov governor, sen senator, rev reverend, ltd limited,"
    "inc incorporated, vol volume, approx approximately, feb february, aug august, sept september, oct october,"
    "nov november, dec december, ok okay/o k, e.g for example/e g, i.e that is/i e"
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_BEFORE_NUMBERS = {month[:3]: [month] for month in _MONTHS} | _table(
    "p page/p, pp pages/page/p p, no number, nos numbers, fig figure, figs figures, ch chapter, chap chapter,"
    "sec section, para paragraph, art article, eq equation, v verse/version, vv verses, c circa/about, ca circa/about"
)
_UNITS = _table(
    "km kilometers/kilometer, kg kilograms/kilogram/kilos, cm centimeters, mm millimeters, mg milligrams,"
    "ml milliliters, lb pounds/pound, lbs pounds, oz ounces, ft feet/foot, mph miles per hour/miles an hour,"
    "hz hertz, khz kilohertz, gb gigabytes, mb megabytes, k k/thousand, m million/meters/m,"
    "c celsius/c, f fahrenheit/f, bn billion, x times/x"
)
_SYMBOLS = _table(
    "% percent/per cent, & and, + plus, = equals, @ at, # number, ° degrees, × times/by, ± plus or minus/plus minus,"
    "¢ cents, § section, $ dollars/dollar, £ pounds/pound, € euros/euro"
)
_CURRENCIES = _table("$ dollar/cent, £ pound/pence, € euro/cent, ¥ yen/sen, ₹ rupee/paise")
_FRACTIONS = _table("1/2 a half/one half/and a half/half, 1/4 a quarter/one quarter, 3/4 three quarters")
_SIGNS = _table("minus minus/negative/, range to//through/and/until/dash, dot dot")
_YEARS_IN_HUNDREDS = ("de", "nl", "da", "no", "fi")  # num2words adds an era or the word "year" in some others
_SHORT_RANGE = regex.compile(r"(?<!\d)(\d\d?)(\d\d[-–])(\d\d)(?![\d-])")  # 1914–18
_MONEY_RANGE = regex.compile(r"([$£€¥₹])([\d.,]+[-–])[$£€¥₹]?(?=\d)")  # $5–10
_SCALES = ("thousand", "million", "billion", "trillion")
_NUMBERED = ("chapter", "part", "book", "volume", "act", "scene", "war", "section", "sonnet", "canto")
_LISTED = frozenset((*_ABBREVIATIONS, *_BEFORE_NUMBERS, *_UNITS, *_SCALES))
_STOPS = ',.;:!?"“”'
_VOWELS = frozenset("aeiouy'")
_ROMAN = regex.compile(r"(?=.)c{0,3}(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})|m{1,2}(cm|cd|d?c{0,3})(?1)(?2)(?<=...)")
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}

_PLAIN_FORMS = str.maketrans(dict.fromkeys("’‘ʼ`´", "'") | dict.fromkeys("−‐‑‒", "-") | {"⁄": "/", "№": "#"})
_INVISIBLE = regex.compile(r"\p{Cf}")
_LETTERS = r"[\p{L}\p{M}]+(?:'[\p{L}\p{M}]+)*"
_NUMBER = r"\d+(?:[.,]\d+)*|(?<![\p{L}\d.])\.\d+"
_MONEY = f"[{''.join(_CURRENCIES)}]"
_PARTS = regex.compile(
    r"(?P<date>(?<![\d/.-])(?:\d\d?[/.-]\d\d?[/.-](?:[12]\d{3}|(?<!\.)\d\d)|[12]\d{3}[/-]\d\d[/-]\d\d)"
    r"(?![/.-]?\d))"
    rf"|(?P<money>{_MONEY}(?:{_NUMBER})(?:k|m|bn)?|(?:{_NUMBER}){_MONEY})"
    r"|(?P<time>\d{1,2}:\d\d(?!\d))"
    r"|(?P<fraction>(?<![\d/])\d/\d{1,2}(?![\d/]))"
    r"|(?P<ordinal>\d[\d,]*(?:st|nd|rd|th|er|re|e|o|a)\b)"
    r"|(?P<plural>\d+'?s\b)"
    rf"|(?P<number>{_NUMBER})"
    rf"|(?P<minus>(?<=^[\p{{Ps}}\p{{Pi}}\"'~]{{0,4}}|=)[-–](?={_MONEY}?\.?\d))"
    rf"|(?P<range>(?<=\d(?:[%°]|\p{{L}}{{1,2}})?)[-–](?={_MONEY}?\d))"
    r"|(?P<dot>\.(?=(?:com|org|net|edu|gov|io)\b))"
    rf"|(?P<letters>{_LETTERS})"
    rf"|(?P<symbol>[{''.join(_SYMBOLS)}])"
)
_PLAIN = regex.compile(rf"[\p{{P}}--[{SPOKEN_SYMBOLS}#]]*({_LETTERS})[\p{{P}}--[{SPOKEN_SYMBOLS}]]*", regex.V1)


def readings(
    word: str, language: str = "en", previous: str = "", following: str = "", *, heading: bool = False
) -> tuple[str, ...]:
    """Lower-case ways to say `word` between its neighbours, or as a `heading`. There may be none.

    `language` is as `language_of` gives it.
    """
    text, bare = _fold(word), _bare(word)
    if bare == "i" and not heading and _fold(previous) not in _NUMBERED:
        return ("i",)
    if bare in _SCALES and (sign := regex.match(_MONEY, previous)):  # $5 million: five million dollars
        return f"{bare} {_CURRENCIES[sign[0]][0]}s", f"{bare} {_CURRENCIES[sign[0]][0]}", bare
    if bare in _BEFORE_NUMBERS and language.startswith("en") and text.endswith(".") and following[:1].isdigit():
        return *_BEFORE_NUMBERS[bare], bare
    return _readings(text, language)


def only_reading(word: str) -> str | None:
    """What `readings` gives for most English words wherever they stand, found far faster. Otherwise None."""
    bare = word.strip(_STOPS).lower()
    ordinary = bare.isascii() and bare.isalpha() and bare.strip("ivxlcdm") and not _VOWELS.isdisjoint(bare)
    return bare if ordinary and bare not in _LISTED else None


def foreign_words(words: Sequence[str]) -> dict[str, str]:
    """The plain words with their letters, if so many lack a vowel that they are no English initials or numerals."""
    counts = Counter(words)
    plain = {word: bare for word in counts if (bare := word.strip(_STOPS).replace("’", "'")).replace("'", "").isalpha()}
    if not all(map(str.isupper, plain)):  # then capitals do mark initials
        plain = {word: bare for word, bare in plain.items() if not bare.isupper()}
    plain = {word: bare.lower() for word, bare in plain.items() if bare.isascii() and "'" not in (bare[0], bare[-1])}
    vowelless = [counts[word] for word, bare in plain.items() if _VOWELS.isdisjoint(bare)]
    return plain if len(vowelless) >= 20 and 20 * sum(vowelless) > len(words) else {}


def depends_on_neighbours(word: str) -> bool:
    return (bare := _bare(word)) == "i" or bare in _SCALES or bare in _BEFORE_NUMBERS


@lru_cache(maxsize=1 << 16)
def _bare(word: str) -> str:
    """The letters of a word that has nothing else to say, or else ""."""
    return plain[1] if (plain := _PLAIN.fullmatch(_fold(word))) else ""


@lru_cache(maxsize=1 << 16)
def _fold(word: str) -> str:
    if word.isascii():
        return word.lower().replace("`", "'")
    spaced = regex.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", word.translate(_PLAIN_FORMS))  # or 1½ would become 11/2
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", spaced)).translate(_PLAIN_FORMS).lower()
    return plain.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")  # NFKC splits Thai and Lao "am"


@lru_cache(maxsize=1 << 16)
def _readings(text: str, language: str) -> tuple[str, ...]:
    english = language.startswith("en")
    bare = text.strip(".,;:!?\"'()“”")
    ways = list(_ABBREVIATIONS.get(bare, ())) if english else []
    if _ROMAN.fullmatch(bare):
        numerals = _roman(bare, language)
        ways = [bare, *numerals] if bare in ("i", "mix", "liv", "li", "xi", "vi", "c") else [*numerals, *ways]
    if bare.isalpha():
        return tuple(dict.fromkeys([*ways, *_part("letters", bare, language, False)]))
    in_full = dict.fromkeys([_MONEY_RANGE.sub(r"\2\1", text), text, _SHORT_RANGE.sub(r"\1\2\g<1>\3", text)])
    for form in in_full:
        ways += _by_parts(form, language)[: MAX_READINGS // len(in_full)]
    return tuple(dict.fromkeys(ways))[:MAX_READINGS]


def _by_parts(text: str, language: str) -> list[str]:
    in_code = any(map(str.isdigit, text))  # 5km, AB123
    parts = [_part(str(part.lastgroup), part[0], language, in_code) for part in _PARTS.finditer(text)]
    if not parts or not all(parts):
        return []
    parts = [list(dict.fromkeys(options)) for options in parts]
    # Vary one part at a time before varying several, so that the limit cuts off the unlikely ones.
    firsts = [options[0] for options in parts]
    single = ([*firsts[:at], way, *firsts[at + 1 :]] for at, options in enumerate(parts[:8]) for way in options)
    ways = [" ".join(choice) for choice in single]
    if regex.fullmatch(r"\W*\d+(?:-\d+)+\W*", text):  # a telephone number
        ways += _digits(regex.sub(r"\D", "", text), language)
    ways += map(" ".join, islice(product(*parts), MAX_READINGS))
    return list(filter(None, dict.fromkeys(" ".join(way.split()) for way in ways)))


def _part(kind: str, text: str, language: str, in_code: bool) -> list[str]:
    """The readings of one run of letters or digits; none if it cannot be said."""
    if kind == "letters":
        if not language.startswith("en") or not text.isascii():
            return [text]
        units = _UNITS.get(text, []) if in_code or len(text) > 2 or text in ("km", "kg", "cm", "ft", "lb") else []
        initials = 1 < len(text) <= 5 and (in_code or _VOWELS.isdisjoint(text))  # BBC
        ways = [" ".join(text), text] if initials else [text]
        return [*units, *(ways if len(text) < 3 or _VOWELS.isdisjoint(text) else reversed(ways))]  # 5-year-old
    digits = regex.findall(r"\d+", text)
    if kind == "ordinal":
        return _say("".join(digits), language, "ordinal")
    if kind == "number":
        return _number(text, language)
    if not language.startswith("en"):
        if kind == "date":
            return [" ".join(way) for way in product(*(_number(part, language)[:2] for part in digits))]
        return [""] if kind == "range" else []
    if kind == "date":
        return _date(digits)
    if kind == "money":
        return _money(text)
    if kind == "time":
        hour, minute = _number(digits[0].lstrip("0") or "0", "en")[0], _pair(digits[1])
        return [f"{hour} {way}" for way in ([minute] if int(digits[1]) else ["o'clock", "", "hundred"])]
    if kind == "fraction":
        top, bottom = _say(digits[0], "en")[0], _say(digits[1], "en", "ordinal")[0]
        others = [f"{top} {link} {_say(digits[1], 'en')[0]}" for link in ("", "over", "out of")]
        return [*_FRACTIONS.get(text, [f"{top} {bottom}{'s' * (top != 'one')}"]), *others]
    if kind == "plural":
        return [regex.sub("y$", "ie", way) + "s" for way in _number(digits[0], "en")[:2]]
    return _SIGNS.get(kind) or _SYMBOLS[text]


def _say(number: str, language: str, form: str = "cardinal") -> list[str]:
    """num2words' reading, in a list that is empty if it has none."""
    return [words] if len(number) <= 18 and (words := _in_words(number, language, form)) else []


@lru_cache(maxsize=1 << 14)
def _in_words(number: str, language: str, form: str) -> str:
    from decimal import Decimal

    from num2words import num2words

    if not reads_numbers(language):  # num2words would go by the first two letters
        return ""
    try:
        words = num2words(Decimal(number) if "." in number else int(number), lang=language, to=form)
    except Exception:  # each language's converter has its own ways of failing
        return ""
    return " ".join(regex.findall(_LETTERS, str(words).lower()))


def _number(text: str, language: str) -> list[str]:
    if not language.startswith("en"):
        decimal = _say(text.replace(",", "."), language) if regex.fullmatch(r"\d+[.,]\d+", text) else []
        grouped = regex.fullmatch(r"\d+([.,]\d{3})*", text)
        whole = regex.sub(r"\D", "", text)
        said = [way for form in ("cardinal", "ordinal") if grouped for way in _say(whole, language, form)]
        return [*_year(text, language), *said, *decimal, *filter(None, _digits(whole, language))]
    if regex.fullmatch(r"\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?", text):
        return _english(text.replace(",", ""), year=False)
    return _english(text, year=True)


def _year(text: str, language: str) -> list[str]:
    """The reading in hundreds, in the languages other than English that have one."""
    if not regex.fullmatch(r"1[1-9]\d\d", text):
        return []
    if language == "sv":
        return [f"{_say(text[:2], 'sv')[0]}hundra{_say(text[2:], 'sv')[0] * (text[2:] != '00')}"]
    return _say(text, language, "year") if language in _YEARS_IN_HUNDREDS else []


def _date(fields: list[str]) -> list[str]:
    """Whether the day or the month stands first is for the audio to tell."""
    year_first = len(fields[0]) == 4
    year, first, second = fields if year_first else (fields[2], *fields[:2])
    years = (
        _number(year, "en")[:4] if len(year) == 4 else [_pair(year), f"twenty {_pair(year)}", f"nineteen {_pair(year)}"]
    )
    years = list(
        dict.fromkeys([*years[:2], years[1].replace(" and ", " "), years[0].replace(" and ", " "), *years[2:]])
    )[:3]
    days = []
    for month, day in [(first, second)] if year_first else [(first, second), (second, first)]:
        if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
            name, nth, number = _MONTHS[int(month) - 1], _say(day, "en", "ordinal")[0], _say(day, "en")[0]
            days += [f"{name} {nth}", f"the {nth} of {name}", f"{nth} of {name}", f"{name} the {nth}"]
            days += [f"{nth} {name}", f"{name} {number}", f"the {nth} of the {_say(month, 'en', 'ordinal')[0]}"]
    ways = []
    for said in years:
        ways += [f"{day} {said}" for day in days]
        for pair in (
            [_say(part, "en")[0] for part in (first, second)],
            [_number(part, "en")[0] for part in (first, second)],
        ):
            ways += [link.join([said, *pair] if year_first else [*pair, said]) for link in (" ", " slash ")]
    return ways


def _english(text: str, *, year: bool) -> list[str]:
    whole, *decimals = regex.split("[.,]", text)
    if decimals:
        heads = ["", "zero"] if not whole else ["zero", "", "oh"] if whole == "0" else _english(whole, year=False)[:2]
        tails = zip(*([*_digits(part, "en"), *_say(part, "en"), ""][:3] for part in decimals), strict=False)
        return [f"{head} point {' point '.join(tail)}" for tail in tails for head in heads if all(tail)]
    ways = _say(whole, "en")
    if len(whole) in (3, 4):  # 1455: fourteen fifty five, or fourteen hundred and fifty five
        head = _say(whole[:-2], "en")[0]
        in_pairs = [f"{head} {_pair(whole[-2:])}"] if int(whole) % 1000 else []
        hundreds = [f"{head} hundred and {_say(whole[-2:], 'en')[0]}"] if int(whole[-2:]) and int(whole[-3]) else []
        is_year = year and 1100 <= int(whole) < 2100 and not 2000 <= int(whole) < 2010
        ways = [*in_pairs, *ways, *hundreds] if is_year else [*ways, *in_pairs, *hundreds]
    ways += [way.replace(" and ", " ") for way in ways]
    ways += [regex.sub("^one (?=hundred|thousand|million)", "a ", way) for way in ways]
    if len(whole) <= 2 and 0 < int(whole) <= 31:  # a day of the month
        ways += _say(whole, "en", "ordinal")
    by_digit = _digits(whole, "en")
    return (
        [*by_digit, *ways] if whole[0] == "0" or (year and len(whole) > 6 and whole[-3:] != "000") else ways + by_digit
    )


def _digits(digits: str, language: str) -> list[str]:
    said = " ".join(way for digit in digits[:64] for way in _say(digit, language))
    return [said, said.replace("zero", "oh")] if language.startswith("en") else [said]


def _pair(digits: str) -> str:
    return "hundred" if int(digits) == 0 else "oh " * (int(digits) < 10) + _say(digits, "en")[0]


def _money(text: str) -> list[str]:
    unit, small = _CURRENCIES[regex.findall(_MONEY, text)[0]]
    amount, scale = regex.findall(rf"({_NUMBER})(k|m|bn)?", text)[0]
    scale = {"k": "thousand", "m": "million", "bn": "billion"}.get(scale, "")
    numbers = _number(amount, "en")
    ways: Iterable[str] = (f"{number} {scale} {name}" for number in numbers for name in (unit + "s", unit, ""))
    if not scale and (parts := regex.fullmatch(r"([\d,]+)\.(\d\d)", amount)):
        whole, cents = _number(parts[1], "en")[0], _say(parts[2], "en")[0]
        main, rest = f"{whole} {unit}{'s' * (whole != 'one')}", f"{cents} {small}{'s' * (small == 'cent')}"
        ways = [main, whole] if cents == "zero" else [f"{main} and {rest}", f"{main} {rest}", f"{main} {cents}"]
        ways += [f"{whole} {cents}", rest]
    return list(ways)


def _roman(numeral: str, language: str) -> list[str]:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    number = str(sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True)))
    ordinals = _say(number, language, "ordinal")
    return [*_number(number, language)[:1], *ordinals, *(f"the {way}" for way in ordinals if language.startswith("en"))]
