"""`als.compare` on words. Each cause is provoked by itself, so the right answer is known."""

import math
from dataclasses import replace

import numpy as np
import pytest

import alignscope as als
from alignscope import annotation
from alignscope.annotation import FORMATS, Annotation, Interval, Tier, Word
from alignscope.speech import Costs, Emissions, Transcript, align_recording, examples

EMISSIONS = examples.speech()
TEXT = EMISSIONS.text


@pytest.fixture(scope="module")
def base():
    return align_recording(EMISSIONS, TEXT)


def causes(found):
    return {move.text: move.cause for move in found.moved}


def timed(*rows):
    return Annotation(100.0, tuple(Word(*row[:3], speaker=row[3] if len(row) > 3 else None) for row in rows))


def test_an_alignment_does_not_differ_from_itself(base):
    found = als.compare(base, align_recording(EMISSIONS, TEXT))
    assert not found and str(found) == "No word moved." and found.shared == len(base.annotation.words)


def test_one_letter_more_moves_no_word_and_few_frames(base):
    other = align_recording(EMISSIONS, TEXT.replace("voice", "voiice"))
    found = als.compare(base, other, tolerance=0.02)
    assert not found.moved and [move.reason for move in found.edited] == ["In the text, “voice” became “voiice”."]
    word = next(word for word in base.annotation.words if word.text == "voice")
    frames = als.compare(base.alignment, other.alignment).frames * EMISSIONS.frame_seconds
    assert 0 < len(frames) < 10 and word.start <= frames.min() and frames.max() <= word.end


def test_paths_of_two_texts_differ_only_where_their_columns_do():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        tokens = rng.integers(1, 4, 12)
        scores = np.full((24, 4), -9.0)
        scores[np.arange(24), np.column_stack([tokens, 0 * tokens]).ravel()] = 0
        ours, other = als.align(scores, tokens), als.align(scores, np.delete(tokens, rng.integers(12)))
        if np.count_nonzero(ours.columns != other.columns) == 1 and 0 in other.columns[ours.columns != other.columns]:
            assert als.compare(ours, other).frames.tolist() == np.flatnonzero(ours.columns != other.columns).tolist()


def test_a_cost_drops_a_word_which_pushes_its_neighbours(base):
    found = als.compare(align_recording(EMISSIONS, TEXT, costs=Costs(word=math.inf)), base)
    first, *rest = found.moved
    assert str(first) == f"“{examples.UNSPOKEN_WORD}” is dropped. The cost of dropping it went from off to 36."
    assert rest and all(move.reason.startswith(f"Pushed by “{first.text}”") for move in rest)
    assert [move.seconds for move in found.moved] == sorted((move.seconds for move in found.moved), reverse=True)


def test_the_wildcards_cost_is_named_where_it_covers_speech():
    text = "This voice was made by a computer. lighthouse keeper"
    found = als.compare(*(align_recording(EMISSIONS, text, costs=Costs(wildcard=cost)) for cost in (0.5, math.inf)))
    assert found.moved and set(causes(found).values()) <= {"cost", "neighbour"}
    assert all("wildcard’s cost went from 0.5 to off" in move.reason for move in found.moved)


def test_a_word_taken_out_of_the_text_is_listed_and_blamed():
    texts = TEXT, TEXT.replace(f"{examples.UNSPOKEN_WORD} ", "")
    found = als.compare(*(align_recording(EMISSIONS, text, verbatim=True) for text in texts))
    assert [str(move) for move in found.edited] == [
        f"“{examples.UNSPOKEN_WORD}” is gone. It was taken out of the text."
    ]
    assert found.moved and all("taken out of the text" in move.reason for move in found.moved)


def test_a_pin_is_named_from_either_side(base):
    word = base.transcript.words.index("story")
    token = int(base.transcript.word_tokens[word, 0])
    pin = als.Pin(token, int(base.alignment.starts[token]) - 6)
    pinned = align_recording(EMISSIONS, base.transcript, pins=[pin])
    for sides, tense in ((base, pinned), "is"), ((pinned, base), "was"):
        found = als.compare(*sides)
        assert causes(found).pop("story") == "pin" and set(causes(found).values()) == {"pin", "neighbour"}
        assert all(f"t {tense} pinned at {pin.start * 0.02:.2f} s." in move.reason for move in found.moved)


def test_a_tie_is_told_from_a_difference_of_score():
    scores = np.full((60, 4), -20.0)
    scores[:, 0] = scores[5, 2] = scores[10, 1] = scores[[20, 45], 3] = 0
    scores[[5, 10], 0] = -20
    emissions = Emissions(scores.astype(np.float32), ("-", "|", "A", "B"), 0, 1)
    transcript = Transcript.from_text("a b", emissions)
    paths = [als.align(emissions.log_probs, transcript.tokens, tie_rule=rule) for rule in ("default", "advance first")]
    found = als.compare(*(align_recording(emissions, transcript, alignment=path) for path in paths))
    assert paths[0].score == paths[1].score and causes(found)["b"] == "tie"
    assert "from “default” to “advance first”" in found.moved[0].reason


def test_two_models_with_different_frames_are_compared_in_seconds(base):
    other = align_recording(examples.AUDIO, TEXT, model="builtin")
    slower = replace(EMISSIONS, log_probs=EMISSIONS.log_probs.repeat(2, axis=0), frame_seconds=0.01, spectrum=None)
    for result in other, align_recording(slower, TEXT):
        found = als.compare(base, result)
        assert found.moved and set(causes(found).values()) == {"model"} and not found.edited
        for move in found.moved:
            if move.first.span and move.second.span:
                assert move.seconds == pytest.approx(np.abs(np.subtract(move.second.span, move.first.span)).max())
    with pytest.raises(als.InputError, match="pass the results"):
        als.compare(base.alignment, result.alignment)


@pytest.mark.parametrize("format", FORMATS.values(), ids=FORMATS)
def test_a_file_in_any_format_shows_the_one_edge_that_was_changed(base, format, tmp_path):
    first, *rest = base.annotation.words
    changed = replace(first, start=first.start + 0.06, tokens=())
    annotation.write(replace(base.annotation, words=(changed, *rest)), path := tmp_path / f"other{format.suffix}")
    found = als.compare(base, path, tolerance=0.011)
    assert [move.start_shift for move in found.moved if move.first_index == 0] == [pytest.approx(0.06, abs=0.01)]
    assert not found.edited
    if format.name not in ("srt", "vtt", "ass", "ssa"):  # a subtitle stays up to be read
        assert len(found.moved) == 1 and found.moved[0].cause == "unknown"


def test_a_file_of_utterances_gives_every_speakers_outer_edges(tmp_path):
    tiers = [Tier("Ann", (Interval("so it is", 1, 3),)), Tier("Bob", (Interval("is it so", 4, 6.5),))]
    annotation.write(Annotation(10.0, tiers=tuple(tiers)), path := tmp_path / "turns.TextGrid")
    words = zip(
        ["so", "it", "is", "is", "it", "so"], [1, 1.1, 1.2, 4, 4.1, 4.2], [1.1, 1.2, 3, 4.1, 4.2, 6], strict=True
    )
    found = als.compare(timed(*((*word, "Ann" if word[1] < 4 else "Bob") for word in words)), path)
    assert [(move.first_index, move.change) for move in found.moved] == [(5, "ends 500 ms later")] and not found.edited


def test_two_saved_results_name_the_setting_that_differs(base):
    found = als.compare(base.annotation, align_recording(EMISSIONS, TEXT, costs=Costs(word=math.inf)).annotation)
    assert {move.reason for move in found.moved} == {"The settings differ: the word cost went from 7 to off."}


def test_pauses_case_and_punctuation_are_no_difference_and_repeats_pair_by_time():
    ours = timed(("I", 0, 1), ("I", 1, 2), ("think,", 2, 3), ("—", 3, 3), ("Zed", 4, 5))
    found = als.compare(ours, timed(("sil", 0, 1), ("i", 1, 2), ("THINK", 2, 3), ("sp", 3, 4), ("<unk>", 4, 5.5)))
    assert [(move.first_index, move.second_index) for move in found.edited] == [(0, None), (4, 4)]
    assert [(move.text, move.end_shift) for move in found.moved] == [("<unk>", 0.5)]


def test_speakers_are_paired_each_by_themselves_even_where_a_word_is_unspoken():
    ours = timed(("yes", 0, 1, "Ann"), ("so", None, None, "Ann"), ("yes", 0.5, 1.5, "Bob"))
    found = als.compare(ours, timed(("yes", 0.5, 1.7, "Bob"), ("yes", 0, 1, "Ann"), ("so", 2, 3, "Ann")))
    assert [(move.second.speaker, move.change) for move in found.moved] == [
        ("Ann", "is kept"),
        ("Bob", "ends 200 ms later"),
    ]


def test_every_word_is_in_exactly_one_pair():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        sides = [
            timed(
                *(
                    (rng.choice(list("abcde")), *span)
                    for span in np.sort(rng.random((rng.integers(9), 2)), None).reshape(-1, 2)
                )
            )
            for _ in range(2)
        ]
        pairs = als.compare(*sides).pairs
        for side, indices in zip(sides, pairs.T, strict=True):
            assert indices[indices >= 0].tolist() == list(range(len(side.words)))


def test_another_recording_is_doubted_and_a_mixed_pair_refused(base):
    assert "same recording?" in str(als.compare(base, timed(("nothing", 0, 1), ("alike", 1, 2))))
    with pytest.raises(als.InputError, match="cannot set Alignment beside words"):
        als.compare(base, base.alignment)
