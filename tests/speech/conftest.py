import numpy as np
import pytest
import soundfile

from alignscope.speech import Emissions, examples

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
    """The real default model."""
    pytest.importorskip("transformers")
    from alignscope.speech.acoustic.model import load_model

    return load_model()


@pytest.fixture(scope="session")
def encode():
    """Write mono samples with one of FFmpeg's encoders, optionally as the sound of a video and starting late."""
    import av

    def write(path, samples, rate, codec, *, video=False, delay=0.0):
        with av.open(str(path), "w") as container:
            sound = container.add_stream(codec, rate=rate, layout="mono")
            if video:
                picture = container.add_stream("mpeg4", rate=2, width=32, height=32)
                for index in range(2 * len(samples) // rate):
                    frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
                    frame.pts = index
                    container.mux(picture.encode(frame))
                container.mux(picture.encode(None))
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), format="flt", layout="mono")
            frame.sample_rate, frame.pts = rate, round(delay * rate)
            container.mux(sound.encode(frame))
            container.mux(sound.encode(None))
        return path

    return write
