import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from alignscope.errors import InputError
from alignscope.speech import Transcript, align_recording, examples, load_emissions, read_vocabulary, save_emissions


class Touches:
    """Makes a file if it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def reload(tmp_path, example):
    def save_and_load(scores, vocabulary=example.vocabulary):
        np.save(tmp_path / "a.npy", scores)
        return load_emissions(tmp_path / "a.npy", vocabulary, frame_seconds=0.02)

    return save_and_load


def test_saved_emissions_come_back_whole(tmp_path, example):
    save_emissions(example, tmp_path / "a.npz")
    loaded = load_emissions(tmp_path / "a.npz")
    for name, value in vars(loaded).items():
        np.testing.assert_array_equal(value, getattr(example, name), name)
    assert not loaded.notes


def test_the_example_aligns_without_importing_torch_or_a_decoder():
    code = "import sys, alignscope.speech as s; s.align_recording(s.examples.EMISSIONS); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "av"} & set(modules)


@pytest.mark.parametrize("found", ["logits", "probabilities"])
def test_logits_and_probabilities_give_the_same_words_and_a_note(example, reload, found):
    shifts = np.random.default_rng(0).normal(5, 3, (example.frames, 1))
    changed = reload(example.log_probs + shifts if found == "logits" else np.exp(example.log_probs))
    assert found in changed.notes[0]
    ours, plain = (align_recording(e, example.text).annotation.words for e in (changed, reload(example.log_probs)))
    assert [word.span for word in ours] == [pytest.approx(word.span, abs=2e-4) for word in plain]
    assert [word.confidence for word in ours] == pytest.approx([word.confidence for word in plain], abs=1e-3)


def test_a_batch_of_one_and_half_precision_are_accepted_as_they_are(example, reload):
    loaded = reload(example.log_probs[None].astype(np.float16))
    np.testing.assert_array_equal(loaded.log_probs, example.log_probs.astype(np.float16))
    assert not loaded.notes


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.transpose, "transposed"),
        (lambda scores: scores[:, :29], "29 columns, but the vocabulary has 32"),
        (lambda scores: np.stack([scores, scores]), "one recording"),
        (lambda scores: np.where(np.arange(len(scores))[:, None] == 7, np.nan, scores), "nan in frame 7"),
    ],
)
def test_a_wrong_array_is_refused_with_the_cause(example, reload, change, cause):
    with pytest.raises(InputError, match=cause):
        reload(change(example.log_probs))


def test_a_last_column_that_the_vocabulary_leaves_out_is_the_blank(example, reload):
    loaded = reload(np.roll(example.log_probs, -1, axis=1), example.vocabulary[1:])
    assert (loaded.blank, loaded.heard()) == (31, example.heard())


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".pt"])
def test_a_file_that_would_run_code_is_refused(tmp_path, suffix):
    path, payload = tmp_path / f"a{suffix}", Touches(tmp_path / "ran")
    if suffix == ".pt":
        pytest.importorskip("torch").save(payload, path)
    else:
        (np.save if suffix == ".npy" else np.savez)(path, np.array([payload]))
    with pytest.raises(InputError, match="refused"):
        load_emissions(path, ["<pad>", "a"])
    assert not (tmp_path / "ran").exists()


def test_a_tensor_opens_with_the_vocabulary_beside_it(tmp_path, example):
    torch = pytest.importorskip("torch")
    torch.save(torch.tensor(example.log_probs[None], requires_grad=True), tmp_path / "a.pt")
    with pytest.raises(InputError, match="no vocabulary"):
        load_emissions(tmp_path / "a.pt")
    (tmp_path / "vocab.json").write_text(json.dumps({label: at for at, label in enumerate(example.vocabulary)}))
    loaded = load_emissions(tmp_path / "a.pt")
    assert loaded.heard() == example.heard()
    assert "20 ms" in loaded.notes[0]


def test_bare_emissions_can_be_given_their_audio_which_exposes_a_wrong_frame_length(tmp_path, example):
    np.save(path := tmp_path / "a.npy", example.log_probs)
    loaded = load_emissions(path, example.vocabulary, audio=examples.AUDIO)
    assert loaded.duration == example.duration
    np.testing.assert_allclose(loaded.spectrum, example.spectrum.astype(int), atol=1)
    with pytest.raises(InputError, match="frame length"):
        load_emissions(path, example.vocabulary, frame_seconds=0.04, audio=examples.AUDIO)


def test_a_cut_off_file_is_called_so(tmp_path):
    (tmp_path / "a.npz").write_bytes(examples.EMISSIONS.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut off"):
        load_emissions(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tokens.txt", "-\n|\na\n#\n"),
        ("tokens.txt", "\ufeff-\r\n| \r\n\r\na\r\n#"),
        ("tokens.txt", "a 2\n- 0\n|\t1\n# 3\n"),
        ("vocab.json", '{"#": 3, "-": 0, "|": 1, "a": 2}'),
        ("vocab.json", '["-", "|", "a", "#"]'),
    ],
)
def test_each_form_of_vocabulary_gives_the_same_labels(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_vocabulary(tmp_path / name) == ("-", "|", "a", "#")


def test_a_vocabulary_with_a_hole_is_refused(tmp_path):
    (tmp_path / "vocab.json").write_text('{"a": 0, "b": 2}')
    with pytest.raises(InputError, match="none for column 1"):
        read_vocabulary(tmp_path / "vocab.json")


def test_real_vocabularies_and_emissions_open_with_their_own_tokens(shared_data):
    emissions = load_emissions(shared_data / "emissions/mixed.npz")
    folder = shared_data / "formats/vocabularies"
    assert read_vocabulary(folder / "wav2vec2-base-960h.vocab.json") == emissions.vocabulary
    assert len(read_vocabulary(folder / "torchaudio-style-chars.tokens.txt")) == 29
    transcript = Transcript.from_emissions(emissions)
    np.testing.assert_array_equal(transcript.tokens, emissions.tokens)
    assert list(transcript.words) == emissions.text.split()
