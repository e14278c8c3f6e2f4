"""From an audio file to timed words: the share of time outside the model, the peak memory, and a second open.

    python -m benchmarks.pipeline [--data FOLDER] [--quick] [--minutes 12 60]

The recording is FOLDER/speech/librispeech, or the shipped example, repeated to length. Each length runs in a fresh
process with an empty cache. The model's forward pass over an hour takes many minutes on a CPU.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

import soundfile

from alignscope import annotation
from alignscope.speech import align_recording, examples
from alignscope.speech.acoustic.model import load_model

RATE = 16_000


def make_recording(clips: list[Path], minutes: float, folder: Path) -> tuple[Path, Path]:
    audio, transcript, lines = folder / "long.flac", folder / "long.txt", []
    with soundfile.SoundFile(audio, "w", RATE, 1) as file:
        for clip in cycle(clips):
            if file.frames >= minutes * 60 * RATE:
                break
            file.write(soundfile.read(clip)[0])
            lines.append(clip.with_suffix(".txt").read_text("utf-8").strip())
    transcript.write_text("\n".join(lines), "utf-8")
    return audio, transcript


def measure(clips: list[Path], minutes: float) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ALIGNSCOPE_CACHE"] = folder
        audio, transcript = make_recording(clips, minutes, Path(folder))
        align_recording(examples.EMISSIONS)  # compiles the kernels, if this is their first use
        began = time.perf_counter()
        model = load_model()
        loading = time.perf_counter() - began

        forward, in_model = model.forward, 0.0

        def timed_forward(samples):
            nonlocal in_model
            began = time.perf_counter()
            scores = forward(samples)
            in_model += time.perf_counter() - began
            return scores

        model.forward = timed_forward
        began = time.perf_counter()
        timed = align_recording(audio, transcript).annotation
        annotation.write(timed, Path(folder, "long.json"))
        total = time.perf_counter() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB

        audio.touch()  # so that its digest is not remembered
        began = time.perf_counter()
        again = align_recording(audio, transcript).annotation
        cached = time.perf_counter() - began
    if again != timed:
        raise SystemExit("The cached emissions gave another result.")
    rest = total - in_model
    return [
        f"{timed.duration / 60:.1f} min, {len(timed.words):,} words",
        f"{loading:.1f} s",
        f"{in_model:.1f} s",
        f"{rest:.2f} s ({rest / total:.1%})",
        f"{peak / 1e9:.2f} GB",
        f"{cached:.2f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--quick", action="store_true", help="a few seconds of audio")
    parser.add_argument("--minutes", type=float, nargs="+", default=[12, 60])
    arguments = parser.parse_args()
    clips = sorted(arguments.data.glob("speech/librispeech/*.flac")) if arguments.data else [examples.AUDIO]
    print("| recording | importing and loading the model | forward pass | all the rest | peak memory | again, cached |")
    print("|---|---|---|---|---|---|")
    for minutes in [0.1] if arguments.quick else arguments.minutes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print("|", " | ".join(process.submit(measure, clips, minutes).result()), "|", flush=True)


if __name__ == "__main__":
    main()
