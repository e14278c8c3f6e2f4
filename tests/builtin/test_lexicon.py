import unicodedata

import pytest

from alignscope.errors import InputError
from alignscope.speech.acoustic.builtin.labels import PHONES, unstressed
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.text.lexicon.guessing import guess
from alignscope.speech.text.lexicon.lexicon import Lexicon, lexicon_for
from alignscope.speech.text.lexicon.user_dictionary import read_dictionary


def ways(word, lexicon=None, **context):
    return [[" ".join(way) for way in part] for part in (lexicon or Lexicon()).say(word, **context).parts]


def test_bisection_finds_what_a_dict_finds():
    entries = {}
    for word, *phones in map(str.split, cmudict.lines()):
        entries.setdefault(word, []).append(tuple(phones))
    assert len(entries) > 120_000
    assert {unstressed(phone) for own in entries.values() for way in own for phone in way} == set(PHONES)
    words = list(entries)
    assert all(list(cmudict.look_up(word)) == entries[word] for word in [*words[::37], words[-1]])
    assert cmudict.look_up("") == cmudict.look_up("zzzzzzz") == cmudict.look_up("alignsc") == ()


def test_variants_keep_their_stress_and_differ_in_more_than_that():
    assert ways("either") == [["IY1 DH ER0", "AY1 DH ER0"]]
    assert ways("the") == [["DH AH0", "DH IY0"]]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("“Hello,”", "hello"),
        ("DON’T", "don't"),
        ("café", "cafe"),
        (unicodedata.normalize("NFD", "café"), "cafe"),
    ],
)
def test_a_word_as_typed_sounds_like_the_plain_one(typed, plain):
    assert Lexicon().say(typed) == Lexicon().say(plain)
    assert not Lexicon().say(typed).guessed


@pytest.mark.parametrize(("typed", "plain"), [("ummmm", "um"), ("goooood", "good"), ("Sooo", "so")])
def test_a_drawn_out_word_may_sound_like_the_plain_one(typed, plain):
    assert set(ways(plain)[0]) <= set(ways(typed)[0])


def test_a_reading_has_a_part_for_each_word():
    assert ways("2014", reading="twenty fourteen") == ways("twenty") + ways("fourteen")
    assert ways("self-made") == ways("self") + ways("made")


@pytest.mark.parametrize("word", ["[laughter]", "<VOCNOISE>", "{NS},", "北京"])
def test_tags_and_other_scripts_are_any_sound(word):
    assert ways(word) == [["spn"]]


@pytest.mark.parametrize(("word", "ending"), [("trellis's", "S IH0 Z"), ("sonnet's", "T S"), ("lexicon's", "N Z")])
def test_a_possessive_follows_its_stem(word, ending):
    assert ways(word)[0][0].endswith(ending)
    assert not Lexicon().say(word).guessed


def test_a_cut_off_word_is_the_start_of_one():
    assert "TH" in ways("th-", following="thinking")[0]
    assert "W ER1" in ways("wor-", following="Words.")[0]
    assert ways("s-") == [["S"]]
    assert not Lexicon().say("wor-").guessed


@pytest.mark.parametrize(
    ("word", "phones"), [("blick", "B L IH1 K"), ("snorping", "S N AO1 R P IH0 NG"), ("flaxed", "F L AE1 K S T")]
)
def test_an_unknown_word_is_guessed_and_listed(word, phones):
    if not cmudict.look_up(word):
        assert Lexicon().say(word).guessed == (word,)
    assert " ".join(guess(word)) == phones


@pytest.mark.parametrize("word", ["alignscope", "hyperdiarization", "thermoviterbic", "oogabooga"])
def test_a_guess_has_one_main_stress(word):
    assert sum(phone.endswith("1") for phone in guess(word)) == 1


def test_a_short_unknown_word_may_be_spelled_out():
    assert "EY1 EH1 S AA1 R" in ways("asr", reading="asr")[0]


def test_a_users_entries_replace_cmus(tmp_path):
    path = tmp_path / "own.dict"
    path.write_text(
        ";;; a comment\n"
        "Tomato\t0.99\t0.04\t2.14\t1.15\tT AH0 M AA1 T OW2\n"
        "tomato(2)  t ah m ey t ow # lower case\n"
        "\n"
        "C++ S IY1 P L AH1 S P L AH1 S\n"
        "42\t1.0\tF AO1 R T UW1\n"
        "o’er OW1 R\n"
        "[hum]\tM\n"
        "<unk>\tspn\n",
        "utf-16",
    )
    lexicon = lexicon_for(path)
    assert ways("TOMATO!", lexicon) == [["T AH0 M AA1 T OW2", "T AH M EY T OW"]]
    assert ways("C++,", lexicon) == [["S IY1 P L AH1 S P L AH1 S"]]
    assert ways("42", lexicon, reading="forty two") == [["F AO1 R T UW1"]]
    assert ways("O'er", lexicon) == [["OW1 R"]]
    assert ways("[hum]", lexicon) == [["M"]]
    assert ways("tomato-red", lexicon) == ways("tomato", lexicon) + ways("red")

    path.write_text("tomato M")
    assert ways("tomato", lexicon_for(path)) == [["M"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cat K AE1 T\ndog\td ɑ ɡ", "Line 2 .* “ɑ”, which is not an ARPAbet phone"),
        ("cat K1 AE T", "Line 1 .* “K1”"),
        ("cat K AE1 T\n\ndog 0.5", "Line 3 .* no phones after “dog”"),
        ("\n", "holds no pronunciations"),
    ],
)
def test_a_faulty_dictionary_is_refused_by_its_line(tmp_path, content, message):
    (path := tmp_path / "own.dict").write_text(content, "utf-8")
    with pytest.raises(InputError, match=message):
        read_dictionary(path)


def test_a_missing_dictionary_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.dict"):
        lexicon_for(tmp_path / "absent.dict")
