"""Tiny networks with random weights, saved in the layouts that the real families of models have."""

import json
import string
from dataclasses import replace

import numpy as np
import pytest

import alignscope as als
from alignscope.errors import ModelError
from alignscope.speech import (
    Catalogue,
    Emissions,
    Settings,
    Vocabulary,
    align_recording,
    cached_emissions,
    compute_emissions,
    examples,
    load_emissions,
    save_emissions,
)
from alignscope.speech.acoustic.adapters import adapter_for
from alignscope.speech.sources import emissions_at_hand, emissions_of

FAIRSEQ = ("<s>", "<pad>", "</s>", "<unk>", "|", *"abc")
TINY = {"conv_dim": (8, 8), "conv_kernel": (32, 20), "conv_stride": (32, 20), "num_hidden_layers": 1}
TINY |= {"hidden_size": 48, "intermediate_size": 8}
ESPEAK = "n t s a ɪ l ə d k m ɛ ɾ e p o ɐ z ð f j v b ɹ ʁ ʊ iː r w ʌ u ɡ æ aɪ ʃ h ɔ ɑː ŋ ɚ eɪ"


@pytest.fixture
def hf():
    return pytest.importorskip("transformers")


def columns(labels):
    return {label: column for column, label in enumerate(labels)}


def save_model(hf, folder, vocabulary, *, favourite=None, config=(), tokenizer="Wav2Vec2CTCTokenizer", **options):
    """A wav2vec2 that nearly always gives the column `favourite`."""
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    getattr(hf, tokenizer)(folder / "vocab.json", **options).save_pretrained(folder)
    hf.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    size = len(vocabulary.get(options.get("target_lang"), vocabulary))
    network = hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(vocab_size=size, **TINY, **dict(config)))
    if favourite is not None:
        network.lm_head.bias.data[favourite] = 5
    network.save_pretrained(folder)
    return network


def test_a_model_in_a_folder_gives_its_own_labels_blank_and_stride(tmp_path, hf):
    special = {"pad_token": "[PAD]", "unk_token": "[PAD]", "bos_token": None, "eos_token": None}
    labels = ("a", "b", "/", "[PAD]")
    network = save_model(hf, tmp_path, columns(labels), config={"pad_token_id": 3}, word_delimiter_token="/", **special)
    emissions = compute_emissions(examples.AUDIO, model=tmp_path)
    assert (emissions.vocabulary, emissions.blank, emissions.delimiter) == (labels, 3, 2)
    assert (emissions.frame_seconds, emissions.frames) == (0.04, 225)

    hf.Wav2Vec2Model(network.config).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="no trained CTC layer"):
        compute_emissions(examples.AUDIO, model=tmp_path)


def test_a_folder_without_a_model_is_refused(tmp_path, hf):
    with pytest.raises(ModelError, match="Cannot load the model"):
        compute_emissions(examples.AUDIO, model=tmp_path)


@pytest.mark.parametrize(
    ("favourite", "stated", "blank"), [(0, {}, 0), (1, {}, 1), (6, {}, 1), (6, {"blank_token_id": 0}, 0)]
)
def test_the_blank_need_not_be_the_padding_token(tmp_path, hf, favourite, stated, blank):
    save_model(hf, tmp_path, columns(FAIRSEQ), favourite=favourite, config={"pad_token_id": 1, **stated})
    assert compute_emissions(examples.AUDIO, model=tmp_path).blank == blank


def test_the_blank_can_be_chosen_for_audio(tmp_path, hf):
    save_model(hf, tmp_path, columns(FAIRSEQ), favourite=0)
    recording, settings = Catalogue.single(examples.AUDIO), Settings(model=str(tmp_path), blank=2)
    assert emissions_of(recording, settings).blank == emissions_at_hand(recording, settings).blank == 2
    assert emissions_of(recording, replace(settings, blank=None)).blank == 0
    with pytest.raises(ModelError, match="columns 0 to 7"):
        emissions_of(recording, replace(settings, blank=8))


def test_the_language_picks_an_adapter(tmp_path, hf, example_samples):
    import torch
    from safetensors.torch import save_file

    labels = {"eng": ("<pad>", "|", *"abc"), "deu": ("<pad>", "|", *"äöüß"), "yor": (*"ẹọṣ", "|", "<pad>")}
    config = {"adapter_attn_dim": 4, "do_stable_layer_norm": True, "feat_extract_norm": "layer"}
    vocabularies = {code: columns(each) for code, each in labels.items()}
    network = save_model(hf, tmp_path, vocabularies, config=config, target_lang="eng")
    for favourite, (code, each) in enumerate(labels.items()):
        weights = {name: torch.randn_like(value) for name, value in network.state_dict().items() if "adapter" in name}
        weights |= {
            "lm_head.weight": torch.randn(len(each), 48) / 50,
            "lm_head.bias": 5 * torch.eye(len(each))[favourite],
        }
        save_file(weights, tmp_path / f"adapter.{code}.safetensors")

    for language, code in ("de", "deu"), ("en", "eng"), ("yo", "yor"):
        assert cached_emissions(examples.AUDIO, model=tmp_path, language=language) is None
        emissions = emissions_of(Catalogue.single(examples.AUDIO), Settings(model=str(tmp_path), language=language))
        assert (emissions.vocabulary, emissions.blank) == (labels[code], labels[code].index("<pad>"))
        assert cached_emissions(examples.AUDIO, model=tmp_path, language=language).language == language
        alone = hf.Wav2Vec2ForCTC.from_pretrained(tmp_path)
        alone.load_adapter(code)
        inputs = hf.Wav2Vec2FeatureExtractor()(example_samples, sampling_rate=16_000, return_tensors="pt")
        np.testing.assert_allclose(emissions.log_probs, alone(**inputs).logits[0].log_softmax(-1).detach(), atol=1e-4)
    with pytest.raises(ModelError, match=r"no adapter for the language 'fr'.*deu, eng, yor"):
        compute_emissions(examples.AUDIO, model=tmp_path, language="fr")


ADAPTERS = ("eng", "por", "swh", "nob", "zlm", "ara", "est", "cmn-script_simplified", "yue-script_traditional")
ADAPTERS += ("srp-script_latin", "srp-script_cyrillic", "cak-dialect_central", "cak-dialect_western")


@pytest.mark.parametrize(
    ("language", "adapter"),
    [
        *{"en_IN": "eng", "pt_BR": "por", "sw": "swh", "no": "nob", "ms": "zlm", "et": "est", "est": "est"}.items(),
        *{"zh": "cmn-script_simplified", "sr": "srp-script_cyrillic", "sr-Latn": "srp-script_latin"}.items(),
    ],
)
def test_any_usual_code_of_a_language_finds_its_adapter(language, adapter):
    assert adapter_for(language, ADAPTERS, "mms") == adapter


@pytest.mark.parametrize(("language", "message"), [("cak", "several"), ("es", "no adapter"), ("../x y", "no adapter")])
def test_an_adapter_is_never_guessed(language, message):
    with pytest.raises(ModelError, match=message):
        adapter_for(language, ADAPTERS, "mms")


@pytest.mark.parametrize("star", ["*", "<star>", None])
@pytest.mark.parametrize("form", ["as torchaudio appends it", "as probabilities", "normalised again"])
def test_a_star_column_changes_nothing(example, star, form):
    scores = np.pad(example.log_probs, ((0, 0), (0, 1)))
    scores = {"as probabilities": np.exp(scores), "normalised again": scores - np.log(2)}.get(form, scores)
    emissions = Emissions.from_scores(scores, example.vocabulary + (star,) * bool(star))
    assert emissions.vocabulary == example.vocabulary and "star" in emissions.notes[0]
    np.testing.assert_allclose(emissions.log_probs, example.log_probs, atol=1e-4)


def test_a_saved_star_token_becomes_the_wildcard(tmp_path, example):
    scores, labels = np.pad(example.log_probs, ((0, 0), (0, 1))), (*example.vocabulary, "*")
    np.savez(tmp_path / "a.npz", log_probs=scores, vocabulary=labels, tokens=[6, 4, 32])
    save_emissions(load_emissions(tmp_path / "a.npz"), tmp_path / "b.npz")
    assert load_emissions(tmp_path / "b.npz").tokens.tolist() == [6, 4, als.WILDCARD]


def test_an_asterisk_that_the_model_can_write_stays_a_label(example):
    labels = (*example.vocabulary[:-1], "*")
    assert Emissions.from_scores(example.log_probs, labels).vocabulary == labels
    assert Emissions.from_scores(example.log_probs, (*example.vocabulary, "*")).vocabulary == example.vocabulary


@pytest.mark.parametrize(
    ("labels", "is_phonetic"),
    [
        (ESPEAK, True),
        ("a b d e f i j k l m n o p r s t u w x ɲ ɾ ʎ ʝ θ ɡ tʃ", True),
        ("a b d e f g i j k l m n o p s t u v w y z ø œ ɑ ɔ ə ɛ ɥ ɲ ʁ ʃ ʒ", True),
        ("aa ae ah ao aw ay b ch d dh eh er ey f g hh ih iy jh k l m n ng ow oy p r s sh t th uh uw v w y z zh", True),
        ("AA1 AE1 AH0 AW1 AY1 B DH EH1 EY1 HH IH0 IY1 JH OW1 OY1 UH1 UW1", True),
        ("@ a a: b d e E f g i I k l m n N o O p r s S t u U v z Z", True),
        (" ".join(string.ascii_letters + "@'"), False),
        (" ".join(string.ascii_lowercase + "ɖɛƒɣŋɔʋ"), False),  # Ewe
        (" ".join(string.ascii_lowercase + "ɓɗƙƴəɨʉɛɔʼ"), False),
        (" ".join(string.ascii_lowercase + "äöüßβθəçð"), False),
        (ESPEAK + " " + " ".join(map(chr, range(0x4E00, 0x4F00))), False),  # as in a model of all languages
    ],
)
def test_phonemes_are_told_from_letters(labels, is_phonetic):
    assert Vocabulary(("<pad>", "|", *labels.split()), 0, 1).is_phonetic == is_phonetic


def test_a_model_of_phonemes_is_refused_for_a_text(tmp_path, hf):
    vocabulary = columns(("<pad>", "<s>", "</s>", "<unk>", *ESPEAK.split()))
    save_model(hf, tmp_path, vocabulary, tokenizer="Wav2Vec2PhonemeCTCTokenizer", do_phonemize=False)
    settings = json.loads((tmp_path / "tokenizer_config.json").read_text())
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings | {"do_phonemize": True}))  # as published
    with pytest.raises(ModelError, match="labels are phonemes"):
        align_recording(examples.AUDIO, "This was made.", model=tmp_path)
