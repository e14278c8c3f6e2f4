"""Against the real torchaudio."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

import alignscope as als
from trellis_cases import speech_like

torch = pytest.importorskip("torch")
functional = pytest.importorskip("torchaudio.functional")

FAULT = np.array([(-1, 0, 0), (-2, -2, -3), (-1, 0, -1)], np.float32)


@pytest.mark.parametrize("name", ["forced_align", "merge_tokens"])
def test_the_signatures_are_torchaudios(name):
    ours, theirs = (inspect.signature(getattr(module, name)).parameters.values() for module in (als, functional))
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize("score_type", [torch.float32, torch.float64])
@pytest.mark.parametrize("token_type", [torch.int32, torch.int64])
def test_a_unique_optimum_gives_torchaudios_tensors_and_spans(score_type, token_type):
    for seed in range(25):
        log_probs, tokens = speech_like(np.random.default_rng(seed), 150, 40, sharpness=seed % 5)
        blank = seed % 12
        arguments = (
            torch.tensor(np.roll(log_probs, blank, axis=1)[None], dtype=score_type),
            torch.tensor((tokens[None] + blank) % 12, dtype=token_type),
        )
        ours, theirs = als.forced_align(*arguments, blank=blank), functional.forced_align(*arguments, blank=blank)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
        spans = [module.merge_tokens(ours[0][0], ours[1][0].exp(), blank) for module in (als, functional)]
        for mine, other in zip(*spans, strict=True):
            assert (mine.token, mine.start, mine.end, len(mine)) == (other.token, other.start, other.end, len(other))
            assert mine.score == pytest.approx(other.score, rel=1e-5)


def test_a_padded_batch_gives_each_items_own_result():
    rng = np.random.default_rng(0)
    frames, lengths = [50, 80, 3, 20, 0], [10, 25, 0, 5, 0]
    log_probs, targets = np.full((5, 80, 12), np.nan, np.float16), np.full((5, 25), -100, np.int32)
    for item in range(5):
        log_probs[item, : frames[item]], targets[item, : lengths[item]] = speech_like(rng, frames[item], lengths[item])
    labels, scores = als.forced_align(log_probs, targets, frames, lengths)
    assert (type(labels), labels.dtype, scores.dtype, labels.shape) == (np.ndarray, np.int32, np.float16, (5, 80))
    for item in (0, 1, 3):
        alone = als.torchaudio_align(log_probs[item, : frames[item]], targets[item, : lengths[item]])
        assert labels[item].tolist() == alone.columns.tolist() + [0] * (80 - frames[item])
        assert scores[item].tolist() == alone.emissions.tolist() + [0] * (80 - frames[item])
    with pytest.raises(als.InputError, match=r"Item 3 of the batch.*frame 20"):
        als.forced_align(log_probs, targets, [50, 80, 3, 21, 0], lengths)
    with pytest.raises(als.InputError, match=r"input_lengths\[1\] is 81"):
        als.forced_align(log_probs, targets, [50, 81, 3, 20, 0], lengths)


def test_the_verdict_on_the_tie_fault():
    ours, theirs = als.align(FAULT, [1, 2]), als.torchaudio_align(FAULT, [1, 2])
    assert (ours.score, theirs.score, theirs.columns.tolist()) == (-3, -4, [1, 2, 2])
    assert str(als.compare(ours, theirs)) == "worse by 1 (1 frame differs)"
    assert str(als.compare(ours, ours)) == "identical"
    assert als.compare(*als.n_best(FAULT, [1, 2], 2)).verdict == "equally good"
    assert theirs.tie_rule == f"torchaudio {als.torchaudio_version()}"


def test_the_reproduction_equals_the_real_rule_misses_included():
    misses = 0
    for seed in range(2000):
        rng = np.random.default_rng(seed)
        n_frames = rng.integers(5, 9) if seed % 20 else 200
        log_probs = -rng.integers(0, 4, (n_frames, 3)).astype(np.float32) * (1 if seed % 3 else np.float32(0.1))
        tokens = rng.integers(1, 3, rng.integers(1, n_frames // 2 + 1))
        real = als.torchaudio_align(log_probs, tokens)
        assert als.align(log_probs, tokens, tie_rule="torchaudio").states.tolist() == real.states.tolist(), seed
        misses += als.compare(als.align(log_probs, tokens), real).verdict == "worse"
    assert misses > 20


def test_a_torchaudio_that_does_not_load_is_absent_with_the_reason(tmp_path):
    (tmp_path / "torchaudio.py").write_text("raise OSError('libcudart is missing')")
    program = "import alignscope as als\ntry: als.torchaudio_version()\nexcept als.AlignscopeError as e: print(e)"
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output == "torchaudio is installed but does not load: libcudart is missing\n"
