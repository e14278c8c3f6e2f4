"""Make the shipped example: synthetic speech, its transcript and its emissions.

    pip install piper-tts
    python scripts/make_example.py

The voice is Piper's en_US-ljspeech-medium, trained on LJ Speech, which is in the public domain.
"""

from dataclasses import replace

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from alignscope.speech import LARGE_MODEL, compute_emissions, examples, save_emissions

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
LINES = (
    "This voice was made by a computer.",
    f"It reads a little story about the {examples.UNSPOKEN_WORD} lighthouse keeper,",
    "who counted 42 ships before the morning came.",
)
RATE = 16_000
PAUSE_SECONDS = 0.3


def synthesise(text: str) -> np.ndarray:
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, VOICE + ".json")))
    without_chance = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)
    pause = np.zeros(round(PAUSE_SECONDS * RATE), np.float32)
    parts = [pause]
    for sentence in voice.synthesize(text, without_chance):
        parts += [0.7 * soxr.resample(sentence.audio_float_array, sentence.sample_rate, RATE), pause]
    return np.concatenate(parts)


def main() -> None:
    spoken = " ".join(LINES).replace(f" {examples.UNSPOKEN_WORD} ", " ")
    with soundfile.SoundFile(examples.AUDIO, "w", RATE, 1, "PCM_16") as file:
        file.comment = "Synthetic speech: Piper voice en_US-ljspeech-medium"
        file.write(synthesise(spoken))
    text = "\n".join(LINES) + "\n"
    examples.TRANSCRIPT.write_text(text, encoding="utf-8")
    emissions = compute_emissions(examples.AUDIO, model=LARGE_MODEL)
    save_emissions(replace(emissions, text=text), examples.EMISSIONS, compress=True)
    print(f"{emissions.duration:.1f} s, heard as: {emissions.heard()}")


if __name__ == "__main__":
    main()
