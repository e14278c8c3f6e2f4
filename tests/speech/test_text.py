import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from alignscope import WILDCARD, annotation
from alignscope.errors import InputError, LimitError
from alignscope.speech import Transcript, align_recording, examples, read_transcript, split_words
from alignscope.speech.text.readings import only_reading, readings
from alignscope.speech.text.words import MAX_CHARACTERS


def spans(emissions, text, **options):
    return [word.span for word in align_recording(emissions, text, **options).annotation.words]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("$43,000", "forty three thousand dollars"),
        ("2014", "twenty fourteen"),
        ("2014,", "two thousand and fourteen"),
        ("2014", "two thousand fourteen"),
        ("1455", "fourteen fifty five"),
        ("1455", "one thousand four hundred and fifty five"),
        ("1455", "one four five five"),
        ("3rd", "third"),
        ("7.5%", "seven point five percent"),
        ("Dr.", "doctor"),
        ("Dr.", "drive"),
        ("AB1234567", "a b one two three four five six seven"),
        ("$3.50", "three fifty"),
        ("10:05", "ten oh five"),
        ("1990s", "nineteen nineties"),
        ("1½", "one and a half"),
        ("XIV", "the fourteenth"),
        ("R&D", "r and d"),
        ("self-made", "self made"),
        ("1914–18", "nineteen fourteen to eighteen"),
        ("1914–18", "nineteen fourteen to nineteen eighteen"),
        ("1939-1945", "nineteen thirty nine through nineteen forty five"),
        ("10%-20%", "ten percent to twenty percent"),
        ("$5–10", "five to ten dollars"),
        ("9:00–10:30", "nine to ten thirty"),
        ("555-0134", "five five five oh one three four"),
        ("(-5)", "minus five"),
        ("“−0.5”", "negative zero point five"),
        ("2/3/2019", "february third twenty nineteen"),
        ("2/3/2019", "the second of march two thousand and nineteen"),
        ("2/3/2019", "two three two thousand nineteen"),
        ("25.12.1999,", "december the twenty fifth nineteen ninety nine"),
        ("2019-03-02", "march second twenty nineteen"),
        ("12/25/99", "twelve twenty five ninety nine"),
    ],
)
def test_a_word_comes_out_as_written_and_covers_what_was_said(say, written, said):
    emissions = say(f"we paid {said} in full")
    timed = align_recording(emissions, f"we paid {written} in full").annotation
    spelled_out = align_recording(emissions, f"we paid {said} in full").annotation.words
    word = timed.words[2]
    assert (word.text, word.status, word.reading) == (written, "aligned", said)
    assert word.span == pytest.approx((spelled_out[2].start, spelled_out[-3].end), abs=0.011)
    assert not timed.untranscribed


def test_neighbouring_numbers_each_get_their_own_reading(say):
    emissions = say("nineteen eighty four two thousand and ten five million dollars")
    words = align_recording(emissions, "1984 2010 $5 million").annotation.words
    assert [word.reading for word in words] == [
        "nineteen eighty four",
        "two thousand and ten",
        "five",
        "million dollars",
    ]


def test_a_number_said_in_no_known_way_is_estimated_over_what_was_said(say):
    emissions = say("we paid an absolute fortune in full")
    timed = align_recording(emissions, "we paid 86 in full").annotation
    spelled_out = spans(emissions, "we paid an absolute fortune in full")
    assert timed.words[2].status == "estimated"
    assert timed.words[2].span == pytest.approx((spelled_out[2][0], spelled_out[4][1]), abs=0.03)


def test_numbers_are_read_in_the_language_given(say):
    words = align_recording(say("il a vingt et un ans"), "il a 21 ans", language="fr").annotation.words
    assert words[2].reading == "vingt et un"
    with pytest.raises(InputError, match="Choose from"):
        align_recording(say("a"), "a", language="xx")


def test_an_abbreviation_before_a_number_is_read_in_full(say):
    emissions = say("see pages ten to twenty of number five i said no")
    words = align_recording(emissions, "See pp. 10–20 of No. 5, I said no.").annotation.words
    assert [word.reading for word in words] == [
        None,
        "pages",
        "ten to twenty",
        None,
        "number",
        "five",
        None,
        None,
        None,
    ]
    assert min(word.confidence for word in words) > 0.9


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("pl", "0", "zero"),
        ("de", "1962", "neunzehnhundertzweiundsechzig"),
        ("deu", "1962", "eintausendneunhundertzweiundsechzig"),
        ("sv", "1913", "nittonhundratretton"),
        ("pt-BR", "16", "dezesseis"),
    ],
)
def test_numbers_in_other_languages(say, language, written, said):
    word = align_recording(say(f"anno {said} ende"), f"anno {written} ende", language=language).annotation.words[1]
    assert (word.status, word.reading) == ("aligned", said)


@pytest.mark.parametrize("code", ["est", "english", "enx", "des", "", "e"])
def test_an_unknown_language_is_not_taken_for_another(say, code):
    with pytest.raises(InputError, match="Choose from"):
        align_recording(say("a"), "a", language=code)


def test_a_language_that_chose_the_adapter_needs_no_numbers(say):
    transcript = Transcript.from_text("tere 21", replace(say("tere"), language="est"), language="est")
    assert transcript.estimated.tolist() == [False, True]


def test_no_language_fails_on_a_number(say):
    from num2words import CONVERTER_CLASSES

    for language in CONVERTER_CLASSES:
        assert len(Transcript.from_text("a 0 0,5 1962 100e 1/2/2003 10000000", say("a"), language=language)) == 7


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("วันนี้เราไปทำงาน", ["วัน", "นี้", "เรา", "ไป", "ทำ", "งา", "น"]),
        ("ສະບາຍດີ", ["ສະ", "ບາ", "ຍ", "ດີ"]),
        ("ខ្ញុំស្រឡាញ់", ["ខ្ញុំ", "ស្រ", "ឡាញ់"]),
        ("မြန်မာစာ", ["မြန်", "မာ", "စာ"]),
        ("བཀྲ་ཤིས་", ["བཀྲ་", "ཤིས་"]),
    ],
)
@pytest.mark.parametrize("suffix", [".TextGrid", ".srt", ".vtt", ".ctm", ".json"])
def test_scripts_without_spaces_have_units_that_survive_a_round_trip(say, tmp_path, text, units, suffix):
    letters = [[letter for letter in unit if letter != "་"] for unit in units]
    labels = [*letters[0], "_", "_", *(letter for unit in letters[1:] for letter in unit)]
    timed = align_recording(say(labels, ("<pad>", "|", *sorted(set(text) - {"་"}))), text).annotation
    assert [(word.text, word.status) for word in timed.words] == [(unit, "aligned") for unit in units]
    assert ["".join(token.text for token in word.tokens) for word in timed.words] == list(map("".join, letters))
    assert timed.words[1].start - timed.words[0].end > 0.2
    annotation.write(timed, path := tmp_path / f"a{suffix}")
    assert read_transcript(path).replace("\n", "") == text


def test_japanese_is_never_romanized_as_mandarin(say):
    for text, language in [("私は学生です", "en"), ("東京", "ja")]:
        with pytest.raises(InputError, match="as Mandarin"):
            align_recording(say("watashi"), text, language=language, romanize=True)
    for text, said in [("さくら", "sakura"), ("你好", "nihao")]:
        words = align_recording(say(said), text, romanize=True).annotation.words
        assert "".join(token.text for word in words for token in word.tokens) == said.upper()


def test_the_quick_reading_is_the_only_one(shared_data):
    book = (shared_data / "transcripts/sonnets-book.txt").read_text()
    for word in {*book.split(), "mix", "Dr.", "No.", "million", "BBC", "oz", "ok"}:
        if quick := only_reading(word):
            assert readings(word, "en", "$5", "7", heading=True) == (quick,)


def test_the_star_of_saved_tokens_is_a_word(say):
    emissions = say("a b")
    a, b = (emissions.vocabulary.index(letter) for letter in "AB")
    transcript = Transcript.from_emissions(replace(emissions, tokens=np.array([a, 1, WILDCARD, 1, b, WILDCARD])))
    assert transcript.words == ("A", "*", "B", "*")
    assert transcript.tokens.tolist() == [a, 1, WILDCARD, 1, b, WILDCARD]


def test_words_beside_digits_are_likelier_said_than_spelled():
    assert [readings(word)[0] for word in ("5-year-old", "MP3")] == ["five year old", "m p three"]


def test_words_without_vowels_are_initials_only_in_english(example):
    vowelless = [first + second + "z" for first in "bdgkp" for second in "lmnrs"]

    def in_doubt(words):
        return sum(len(ways) > 1 for ways in Transcript.from_text(" ".join(words), example).readings)

    assert in_doubt(["je", *vowelless]) == in_doubt(["JE", *map(str.upper, vowelless)]) == 0
    assert in_doubt(["the", *map(str.upper, vowelless)]) == in_doubt(["the"] * 600 + vowelless) == 25


def test_real_speech_chooses_the_reading_of_a_year(shared_data):
    from alignscope.speech import load_emissions

    emissions = load_emissions(shared_data / "emissions/clean.npz")
    text = emissions.text.replace("EIGHTEEN O THREE", "1803", 1)
    assert align_recording(emissions, text).annotation.words[10].reading == "eighteen oh three"


@pytest.mark.parametrize(
    "typed",
    [
        "The café isn’t open",
        unicodedata.normalize("NFD", "The café isn’t open"),
        "THE CAFÉ ISN'T OPEN!",
        "— “The, café – isnʼt” ... open.",
        "the\u00a0ca\u00adfe\tisn't\r\n\r\n* open",
        "\ufeffthe \x1b[1;32mcafe\x1b[0m isn't open",
        "the cafe—isn't--ｏｐｅｎ",
    ],
)
def test_typography_does_not_change_the_times(say, typed):
    emissions = say("the cafe isn't open")
    assert spans(emissions, typed) == spans(emissions, "the cafe isn't open")


def test_words_and_separators_give_back_the_text():
    text = "He said—no -- yes [door slams].\n\n「私は iPhoneを」 a - b & c"
    words = split_words(text)
    assert "".join(word.text + word.separator for word in words) == text
    assert [word.line for word in words] == [0] * 5 + [1] * 8


@pytest.mark.parametrize("tag", ["[laughter]", "<VOCNOISE>", "[door slams]", "(laughs)"])
def test_a_tag_is_not_spelled_out_and_moves_nothing(say, tag):
    emissions = say("well _____that was funny")
    words = align_recording(emissions, f"well {tag} that was funny").annotation.words
    assert (words[1].text, words[1].status, words[1].tokens) == (tag, "estimated", ())
    assert [word.span for word in words if word.text != tag] == spans(emissions, "well that was funny")


def test_a_word_that_cannot_be_spelled_takes_its_own_speech_and_no_more(example, spoken_text):
    words = align_recording(example, spoken_text.replace("lighthouse", "маяк")).annotation.words
    assert [word.text for word in words if word.status == "estimated"] == ["маяк"]
    np.testing.assert_allclose([word.span for word in words], spans(example, spoken_text), atol=0.04)


def test_neighbouring_words_that_cannot_be_spelled_share_their_speech(example, spoken_text):
    words = align_recording(example, spoken_text.replace("lighthouse", "灯台守")).annotation.words
    start, end = spans(example, spoken_text)[spoken_text.split().index("lighthouse")]
    estimated = [word for word in words if word.status == "estimated"]
    assert (estimated[0].start, estimated[-1].end) == pytest.approx((start, end), abs=0.04)
    assert [word.end - word.start for word in estimated] == pytest.approx([(end - start) / 3] * 3, abs=0.09)


def test_japanese_has_a_unit_for_each_character_and_gains_no_spaces(say):
    vocabulary = ("<pad>", "|", *"私はを買ったiphone")
    text = "私はiPhoneを、買った。"
    timed = align_recording(say([*"私はiphoneを", *"_____", *"買った"], vocabulary), text).annotation
    assert [word.text for word in timed.words] == ["私", "は", "iPhone", "を、", "買", "っ", "た。"]
    assert {word.status for word in timed.words} == {"aligned"}
    assert timed.words[4].start - timed.words[3].end > 0.8
    assert timed.text == text
    assert " " not in "".join(line for line in annotation.dumps(timed, "srt").splitlines() if "-->" not in line)


@pytest.mark.parametrize(
    "marked", [("▁the", "▁un", "und", "▁", "do", "o", "ing"), ("the", "un", "und", "x", "##do", "##o", "##ing")]
)
def test_subwords_are_cut_as_the_model_cuts_them(say, marked):
    the, un, _, _, do, _, ing = marked
    vocabulary = ("<blk>", *marked, "▁undoing" if "▁" in marked else "undoing")
    words = align_recording(say([the, un, do, ing], vocabulary, frame_seconds=0.08), "The undoing").annotation.words
    assert [[token.text for token in word.tokens] for word in words] == [["the"], ["un", "do", "ing"]]
    assert words[1].raw_start == pytest.approx(13 * 0.08)


@pytest.mark.parametrize("text", ["Привет, как дела 2014", "これは日本語です"])
def test_a_script_that_the_model_cannot_spell_is_refused(example, text):
    with pytest.raises(InputError, match="cannot spell"):
        align_recording(example, text)


def test_another_script_can_be_romanized_on_request(say):
    words = align_recording(say("privet mir"), "Привет мир", romanize=True).annotation.words
    assert [(word.text, word.status) for word in words] == [("Привет", "aligned"), ("мир", "aligned")]


@pytest.mark.parametrize(("text", "cause"), [("", "is empty"), (" \n", "is empty"), ("... — !?", "only punctuation")])
def test_a_transcript_without_words_is_refused_before_the_audio_is_read(text, cause):
    with pytest.raises(InputError, match=cause):
        align_recording("absent.wav", text)


def test_a_transcript_past_the_limit_is_refused(example):
    with pytest.raises(LimitError):
        Transcript.from_text("a " * MAX_CHARACTERS, example)


def test_a_mistyped_file_name_is_not_aligned_as_text(example):
    with pytest.raises(InputError, match="Cannot read"):
        align_recording(example, "no-such-file.txt")


@pytest.mark.parametrize("suffix", [".srt", ".vtt", ".TextGrid"])
def test_subtitles_and_tiers_serve_as_transcripts(tmp_path, example, spoken_text, suffix):
    annotation.write(align_recording(example, spoken_text).annotation, path := tmp_path / f"a{suffix}")
    assert read_transcript(path).split() == spoken_text.split()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_transcript_opens_in_any_encoding(tmp_path, example, encoding):
    text = examples.TRANSCRIPT.read_text().replace("keeper,", "keeper’s café,")
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert align_recording(example, tmp_path / "a.txt").annotation.text == text.strip()


@pytest.mark.slow
def test_random_text_never_crashes_and_every_word_comes_out_in_order(example):
    rng = np.random.default_rng(0)
    pieces = [
        *"0019,.:/-$€%&'’()[]<>½٣²№   \n",
        "st",
        "s",
        "k",
        "the",
        "voice",
        "é",
        "日",
        "🙂",
        "XI",
        "99999999999999",
    ]
    for _ in range(150):
        text = "this " + "".join(rng.choice(pieces, 25))
        words = align_recording(example, Transcript.from_words(split_words(text), example)).annotation.words
        assert [word.text for word in words] == [word.text for word in split_words(text)]
        edges = [time for word in words for time in word.span or ()]
        assert edges == sorted(edges)
        assert all(word.start < word.end for word in words if word.span)
