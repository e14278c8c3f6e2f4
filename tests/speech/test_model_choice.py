"""Which model aligns a recording when none is named, and what every model gets from the built-in one."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

from alignscope import speech
from alignscope.annotation.offsets import Offsets
from alignscope.errors import INSTALL_TORCH, MismatchError, ModelError
from alignscope.speech import BUILTIN_MODEL, LARGE_MODEL, Catalogue, Settings, align_recording, examples, model_choice
from alignscope.speech.acoustic import backends
from alignscope.speech.acoustic import model as models
from alignscope.speech.acoustic.languages import hears_english

WRONG = "From fairest creatures we desire increase, that thereby beauty's rose might never die, " + (
    "but as the riper should by time decease, his tender heir might bear his memory."
)


class Large:
    """Stands in for wav2vec2 with its saved scores, on any stretch of the example said over and over."""

    def __init__(self):
        self.seconds, self.loads, self.fault = [], 0, None

    def load(self, name, device):
        self.loads += 1
        if self.fault:
            raise self.fault
        return self

    def run(self, audio, language, progress=None):
        self.seconds.append(audio.duration)
        if progress:
            progress(0.5)
        saved = examples.speech()
        frames = audio._first // 320 + np.arange(audio.samples // 320)
        return replace(saved, log_probs=saved.log_probs[frames % saved.frames], text=None, tokens=None)


@pytest.fixture(autouse=True)
def large(tmp_path, monkeypatch):
    large, real = Large(), backends.backend_for
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(models, "_loaded", {})
    monkeypatch.setattr(
        models, "backend_for", lambda name: real(name) if name == BUILTIN_MODEL else backends.Backend(large.load, str)
    )
    monkeypatch.setattr(model_choice, "find_spec", lambda _: True)
    monkeypatch.setattr(model_choice, "_failures", [])
    return large


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setattr(model_choice, "find_spec", lambda _: None)


@pytest.fixture
def demanding(monkeypatch):
    monkeypatch.setattr(model_choice, "SAFE_FIT", 2.0)


@pytest.fixture
def noise(tmp_path, example):
    """So many copies of the example's length, in which only the stand-in hears speech."""

    def write(copies):
        samples = np.random.default_rng(0).normal(0, 0.1, example.frames * 320 * copies)
        soundfile.write(tmp_path / "noise.wav", samples, 16_000)
        return tmp_path / "noise.wav"

    return write


def test_a_good_fit_stands_and_the_large_model_is_not_loaded(large):
    fractions = []
    result = align_recording(examples.AUDIO, examples.TRANSCRIPT, progress=fractions.append).annotation
    assert (result.model, large.loads) == (BUILTIN_MODEL, 0)
    assert all(word.phones for word in result.words if word.span)
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_a_refusal_goes_to_the_large_model_and_the_result_reopens_with_it(noise, spoken_text):
    class Bar(list):
        __call__ = say = list.append

    recording, bar = Catalogue.single(noise(1), text=spoken_text), Bar()
    result = speech.align(recording, progress=bar)
    assert result.annotation.model == Settings().of(result.annotation).model == LARGE_MODEL
    assert f"Aligned with {LARGE_MODEL}" in result.notes[-1]
    fractions = [each for each in bar if not isinstance(each, str)]
    assert fractions == sorted(fractions) and fractions[-1] == 1
    assert [LARGE_MODEL in each for each in bar if isinstance(each, str)] == [True]
    np.testing.assert_array_equal(speech.emissions_for(recording).log_probs, result.emissions.log_probs)


def test_of_two_results_the_better_is_kept(tmp_path, large, demanding, example_samples, spoken_text):
    better = align_recording(examples.AUDIO, spoken_text).annotation
    assert better.model == LARGE_MODEL and all(word.phones for word in better.words)

    soundfile.write(tmp_path / "part.wav", example_samples[3 * 16_000 :], 16_000)  # the stand-in hears the opening
    ending = " ".join(word.text for word in better.words if word.start > 6.2)
    worse = align_recording(tmp_path / "part.wav", ending)
    assert worse.annotation.model == BUILTIN_MODEL and "fits no better" in worse.notes[-1]


@pytest.mark.parametrize("naming", [{"model": BUILTIN_MODEL}, {"offsets": Offsets(0, 0, 0, BUILTIN_MODEL)}])
def test_a_named_model_gets_no_second_try(large, demanding, spoken_text, naming):
    assert align_recording(examples.AUDIO, spoken_text, **naming).annotation.model == BUILTIN_MODEL
    assert not large.loads


@pytest.mark.parametrize("source", [examples.EMISSIONS, examples.AUDIO])
def test_offsets_bring_the_model_and_the_kind_of_boundaries_that_they_were_fitted_to(spoken_text, source):
    """The example's saved emissions have no phone scores, like all that the first release made."""
    guess = align_recording(source, spoken_text, model=LARGE_MODEL).annotation
    result = align_recording(examples.AUDIO, spoken_text, offsets=Offsets.fit([(guess, guess)])).annotation
    assert (result.model, bool(result.words[0].phones)) == (LARGE_MODEL, source == examples.AUDIO)
    np.testing.assert_allclose([word.span for word in result.words], [word.span for word in guess.words], atol=0.005)


def test_without_the_large_model_the_message_says_how_to_get_it(large, without_torch, demanding, spoken_text):
    assert INSTALL_TORCH in align_recording(examples.AUDIO, spoken_text).notes[-1]
    with pytest.raises(MismatchError, match=r"does not match.*pip install"):
        align_recording(examples.AUDIO, WRONG)
    assert not large.loads


def test_a_large_model_that_cannot_be_fetched_loses_no_result_and_is_not_asked_for_again(large, demanding, spoken_text):
    large.fault = ModelError("There is no network.")
    for _ in range(2):
        result = align_recording(examples.AUDIO, spoken_text)
        assert result.annotation.model == BUILTIN_MODEL and "no network" in result.notes[-1]
    assert large.loads == 1


def test_a_sample_decides_whether_a_long_refused_recording_is_run_whole(large, noise, spoken_text):
    path = noise(20)
    with pytest.raises(MismatchError, match="in a sample"):
        align_recording(path, f"{WRONG}\n" * 12)
    assert 0 < sum(large.seconds) <= model_choice.SAMPLE_STRETCHES * model_choice.SAMPLE_SECONDS
    result = align_recording(path, f"{spoken_text}\n" * 20).annotation
    assert result.model == LARGE_MODEL and all(word.span for word in result.words)


@pytest.mark.parametrize("language", ["de", "zh-Hans", "enm"])
def test_another_language_is_told_which_model_to_name(large, language):
    with pytest.raises(ModelError, match=rf"only English.*--model facebook/mms-1b-all --language {language}.*BY-NC"):
        align_recording(examples.AUDIO, examples.TRANSCRIPT, language=language)
    assert not large.loads
    assert speech.cached_emissions(examples.AUDIO, language=language) is None  # a review still opens


def test_a_named_english_model_gets_phones_which_are_cached_and_saved(tmp_path, large, spoken_text):
    words = align_recording(examples.AUDIO, spoken_text, model=LARGE_MODEL).annotation.words
    assert [phone.text for phone in words[1].phones] == ["V", "OY1", "S"]
    speech.save_emissions(speech.cached_emissions(examples.AUDIO, model=LARGE_MODEL), tmp_path / "saved.npz")
    assert align_recording(tmp_path / "saved.npz", spoken_text).annotation.words == words
    with_audio = speech.load_emissions(examples.EMISSIONS, audio=examples.AUDIO)
    assert [word.phones for word in align_recording(with_audio, spoken_text).annotation.words] == [
        word.phones for word in words
    ]
    assert speech.compute_emissions(examples.AUDIO, model=LARGE_MODEL, language="de").phone_scores is None
    assert len(large.seconds) == 1


@pytest.mark.parametrize(
    ("heard", "umlauts", "english"),
    [
        ("she had your dark suit in greasy wash water all year", False, True),
        ("she had your dark suit in greasy wash water all year", True, True),
        ("als gregor samsa eines morgens aus unruhigen traeumen erwachte fand er sich verwandelt", False, False),
        ("het is een mooie dag en wij gaan vandaag naar het strand om te zwemmen", False, False),
        ("ok", False, True),
        ("ok", True, False),
    ],
)
def test_a_model_of_unknown_name_is_english_by_what_it_hears(say, example, heard, umlauts, english):
    labels = (*example.vocabulary, *"ÄÖÜ" * umlauts)
    assert hears_english(say(heard, labels, model="someone/tuned"), "en") == english


def test_words_are_heard_by_the_large_model_on_a_stretch_or_else_read_from_the_emissions(large, monkeypatch):
    recording = Catalogue.single(examples.AUDIO, examples.TRANSCRIPT)
    emissions = speech.emissions_for(recording)
    assert speech.words_heard(recording, Settings(), emissions, 0.0, 1.1) == "this voice was"
    assert large.seconds == [pytest.approx(3.1)]
    monkeypatch.setattr(model_choice, "find_spec", lambda _: None)
    assert speech.words_heard(recording, Settings(), emissions, 0.0, 1.1) == emissions.heard(0, 55).lower()
