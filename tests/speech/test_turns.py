import pytest

from alignscope.speech.text.script import script_of


def turns(text):
    return [(each.speaker, each.start, each.end, each.text) for each in script_of(text).utterances]


@pytest.mark.parametrize(
    ("first", "second", "speakers"),
    [
        ("Q: ", "A: ", ("Q", "A")),
        ("Q.  ", "A.  ", ("Q", "A")),
        ("SPEAKER 1: ", "SPEAKER 2: ", ("SPEAKER 1", "SPEAKER 2")),
        ("[SPEAKER_00]: ", "[SPEAKER_01]: ", ("SPEAKER_00", "SPEAKER_01")),
        ("[Speaker 1] ", "[Speaker 2] ", ("Speaker 1", "Speaker 2")),
        ("Diane: ", "Dr. van Dyke:\t", ("Diane", "Dr. van Dyke")),
        ("Diane:\n", "\nSheila:\n", ("Diane", "Sheila")),
        (">> ANN (on the phone): ", "- MR. O'NEIL: ", ("ANN", "MR. O'NEIL")),
        ("Speaker 1\n", "\nSpeaker 2\n", ("Speaker 1", "Speaker 2")),
        ("SPEAKER_00 ", "<S2> ", ("SPEAKER_00", "S2")),
        ("Ann\t", "Bob\t", ("Ann", "Bob")),
        ("Zoë : ", "Éric : ", ("Zoë", "Éric")),
        ("田中：", "鈴木：", ("田中", "鈴木")),
    ],
)
def test_labels_are_speakers_and_not_words(first, second, speakers):
    assert turns(f"{first}One or two?\n{second}One: just one,\nthank you.") == [
        (speakers[0], None, None, "One or two?"),
        (speakers[1], None, None, "One: just one,\nthank you."),
    ]


@pytest.mark.parametrize(
    "layout",
    [
        "[00:00:{0}] {1}: {2}",
        "00:00:{0} {1}: {2}",
        "00:00:{0}.000 - {1}: {2}",
        "00:00:{0}\t{1}\t{2}",
        "{1} (00:{0}): {2}",
        "{1} [00:00:{0}]: {2}",
        "{1} [00:00:{0}] {2}",
        "{1}: [00:00:{0}] {2}",
        "{1}  0:{0}\n{2}\n",
        "[00:00:{0}]\n{1}: {2}",
        "[00:00:{0}:00] {1}: {2}",
    ],
)
def test_stamps_and_labels_in_any_layout(layout):
    said = [("08", "Ann", "Shall we go?"), ("11", "Bob Lee", "At 10:30 we shall."), ("15", "Ann", "Good.")]
    assert turns("\n".join(layout.format(*each) for each in said)) == [
        ("Ann", 8, 11, "Shall we go?"),
        ("Bob Lee", 11, 15, "At 10:30 we shall."),
        ("Ann", 15, None, "Good."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "[00:01.000 --> 00:04.000]  one two\n[00:04.000 --> 00:06.000]  three",
        "[1.00s -> 4.00s] one two\n[4.00s -> 6.00s] three",
        "1.000000\t4.000000\tone two\n4.000000\t6.000000\tthree",
        "0:00:01.000,0:00:04.000\none two\n\n0:00:04.000,0:00:06.000\nthree",
        "0:01 one two\n0:04 three\n0:06",
        "0:01\none two\n0:04\nthree\n0:06",
        "[00:00:01] one two [00:00:04] three [00:00:06]",
        "#00:00:01-0#\none two #00:00:04-0#\n\nthree #00:00:06-0#",
    ],
)
def test_stamps_alone(text):
    assert turns(text) == [(None, 1, 4, "one two"), (None, 4, 6, "three")]


def test_stamps_that_are_not_seconds_are_dropped_and_give_no_times():
    minute = "word " * 150
    assert [each[1:3] for each in turns(f"[00:01] {minute}\n[00:02] {minute}")] == [(None, None)] * 2


@pytest.mark.parametrize(
    "prose",
    [
        "Note: this is read aloud.\nWarning: so is this.",
        "He said: go home.\nShe said: no.\nHe said: please.",
        "10:30 came and went.",
        "10:30 came and went, and nobody said a thing about it.\n10:45 was no better for us.\n11:00 struck.",
        "0:05 was the score.",
        "Speakers\nVoices",
        "Dear John: I am leaving.",
        "Monday: rain.\nTuesday: sun.",
        "CHAPTER ONE: The Boy\nIt was late.",
        "THE VERDICT WAS: GUILTY",
        "It was late when she wrote to\nMary: come home. Then she wrote to\nJohn: stay away.",
        "A. Lincoln was born in Kentucky.",
        "[laughter] that was funny\n[laughter] very",
        "As in John (3:16) we read.",
        "\n".join(f"1:{verse} And it came to pass that they went up into the hills again." for verse in (10, 11, 12)),
        "他说：你好。\n她说：再见。\n他说：好。",
    ],
)
def test_prose_loses_no_words(prose):
    assert turns(prose) == [(None, None, None, prose)]


@pytest.mark.parametrize(
    "text",
    [
        "Q: Did you go? A: Yes, twice.",
        " 1  Q.  Did you go?\n 2  A.  Yes,\n 3  twice.",
        "1. Q: Did you go?\n2. A: Yes, twice.",
    ],
)
def test_labels_within_a_line_or_after_its_number(text):
    assert [(speaker, said.split()) for speaker, _, _, said in turns(text)] == [
        ("Q", ["Did", "you", "go?"]),
        ("A", ["Yes,", "twice."]),
    ]


def test_words_after_a_stamp_are_no_label_by_that_alone():
    text = "[00:00:01] Hello John: come.\n00:00:03 At 10:30\n[00:00:05] Fine."
    assert [said for *_, said in turns(text)] == ["Hello John: come.", "At 10:30", "Fine."]


def test_a_book_has_no_speakers(shared_data):
    book = (shared_data / "transcripts/sonnets-book.txt").read_text()
    (utterance,) = script_of(book).utterances
    assert utterance.speaker is None


def test_a_line_with_a_colon_inside_a_dialogue_stays_with_its_speaker():
    assert [each[::3] for each in turns("Ann: Hello.\nNote: it rains.\nBob: Yes.\nAnn: Bye.")] == [
        ("Ann", "Hello.\nNote: it rains."),
        ("Bob", "Yes."),
        ("Ann", "Bye."),
    ]
