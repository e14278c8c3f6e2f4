import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from alignscope.speech import LARGE_MODEL, Emissions, examples

LETTERS = ("<pad>", "|", "'", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ")


@pytest.fixture(scope="session")
def say():
    """Emissions as a sure model would give them: a spike and two blank frames for each label. "_" is 0.2 s of pause."""

    def emissions(labels, vocabulary=LETTERS, **fields):
        if isinstance(labels, str):
            labels = labels.upper().replace(" ", "|")
        columns = [0] * 10
        for label in labels:
            columns += [0] * 10 if label == "_" else [vocabulary.index(label), 0, 0]
        logits = np.random.default_rng(0).normal(0, 0.5, (len(columns) + 10, len(vocabulary)))
        logits[np.arange(len(logits)), columns + [0] * 10] += 16
        return Emissions.from_scores(logits, vocabulary, **fields)

    return emissions


@pytest.fixture(scope="session")
def example():
    return examples.speech()


@pytest.fixture(scope="session")
def spoken_text(example):
    """What the example's voice really says."""
    return " ".join(word for word in example.text.split() if word != examples.UNSPOKEN_WORD)


@pytest.fixture(scope="session")
def example_samples():
    return soundfile.read(examples.AUDIO, dtype="float32")[0]


@pytest.fixture(scope="session")
def model():
    """The real large model."""
    pytest.importorskip("transformers")
    from alignscope.speech.acoustic.model import load_model

    return load_model(LARGE_MODEL)


@pytest.fixture(scope="session")
def ffmpeg():
    """Run the real program, which is not the FFmpeg inside PyAV. In the options, {} stands for a file."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs the ffmpeg program")

    def run(options, *files, stdin=b""):
        names = iter(files)
        arguments = [str(next(names)) if word == "{}" else word for word in options.split()]
        command = ["ffmpeg", "-v", "error", "-y", *arguments]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout

    return run


@pytest.fixture(scope="session")
def encode(ffmpeg):
    """Write samples with one of FFmpeg's encoders, optionally as the sound of a video and starting late."""

    def write(path, samples, rate, codec, *, video=False, delay=0.0, options=""):
        sound = f"-itsoffset {delay} -f f32le -ar {rate} -ac {np.atleast_2d(samples.T).shape[0]} -i -"
        picture = f"-f lavfi -i color=s=32x32:r=25:d={len(samples) / rate} -c:v mpeg4" * video
        ffmpeg(f"{sound} {picture} -c:a {codec} {options} {{}}", path, stdin=samples.astype("<f4").tobytes())
        return path

    return write
