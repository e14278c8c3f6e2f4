"""From an audio file to timed words: the whole command, beside wav2vec2's forward pass and PocketSphinx.

The recording is FOLDER/speech/librispeech, or the shipped example, repeated to length. Each command runs in a fresh
process with an empty cache of emissions; Python's and Numba's caches are warm. The others are timed on a few minutes,
without their start-up, and scaled. They need torch and pocketsphinx, and are left out without them.
"""

import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import soundfile

from alignscope.speech import LARGE_MODEL, examples, has_large_model
from benchmarks.measure import arguments, header, row

RATE = 16_000
HOUR, CLIP, LARGE, FORWARD, SPHINX = 3600, 10, 480, 120, 240  # seconds of audio for each
_WINDOW_SECONDS = 15  # of the bare forward pass


class Run(NamedTuple):
    audio: float  # seconds
    wall: float
    megabytes: float | None = None

    @property
    def speed(self) -> float:
        return self.audio / self.wall


def clips_for(clips: list[Path], seconds: float) -> list[Path]:
    chosen, total = [], 0.0
    for clip in cycle(clips):
        if total >= seconds:
            break
        chosen.append(clip)
        total += soundfile.info(clip).duration
    return chosen


def joined(clips: list[Path], path: Path) -> Path:
    """The clips end to end, with their text beside them."""
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for clip in clips:
            file.write(soundfile.read(clip, dtype="int16")[0])
    lines = (clip.with_suffix(".txt").read_text("utf-8").strip() for clip in clips)
    path.with_suffix(".txt").write_text("\n".join(lines), "utf-8")
    return path


def command(audio: Path, seconds: float, *options: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"ALIGNSCOPE_CACHE": scratch, "ALIGNSCOPE_DATA": scratch}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        line = [sys.executable, "-m", "alignscope_explorer.cli", "align", audio, "-o", f"{scratch}/a.json", *options]
        began = time.perf_counter()
        with subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True) as process:
            said = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
    if status or not (options or "Model: builtin" in said):
        raise SystemExit(f"The command failed, or took another model:\n{said}")
    return Run(seconds, wall, usage.ru_maxrss * 1024 / 1e6)  # Linux counts in KiB


def forward_pass(audio: Path) -> Run:
    """transformers alone, on windows that do not overlap."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    network = transformers.AutoModelForCTC.from_pretrained(LARGE_MODEL).eval()
    samples = torch.from_numpy(soundfile.read(audio, dtype="float32")[0])
    windows = [window[None] for window in samples.split(_WINDOW_SECONDS * RATE) if len(window) >= RATE]
    with torch.inference_mode():
        network(windows[0])
        began = time.perf_counter()
        for window in windows:
            network(window)
    return Run(sum(window.shape[1] for window in windows) / RATE, time.perf_counter() - began)


def pocketsphinx(clips: list[Path]) -> Run:
    """Words and phones, clip by clip. A clip with a word that it lacks, or that it cannot align, is not counted."""
    from pocketsphinx import Decoder

    decoder, seconds, wall = Decoder(samprate=RATE, bestpath=False, loglevel="FATAL"), 0.0, 0.0
    for clip in clips:
        samples = soundfile.read(clip, dtype="int16")[0]
        text = " ".join(word.strip(",.") for word in clip.with_suffix(".txt").read_text("utf-8").lower().split())
        began = time.perf_counter()
        try:
            for prepare in (lambda text=text: decoder.set_align_text(text), decoder.set_alignment):
                prepare()
                decoder.start_utt()
                decoder.process_raw(samples.tobytes(), full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            continue
        seconds, wall = seconds + len(samples) / RATE, wall + time.perf_counter() - began
    return Run(seconds, wall)


def main() -> None:
    given = arguments(__doc__)
    clips = sorted(given.data.glob("speech/librispeech/*.flac")) if given.data else [examples.AUDIO]
    scale = 0.005 if given.quick else 1
    with tempfile.TemporaryDirectory() as scratch:

        def recording(name: str, chosen: list[Path]) -> tuple[Path, float]:
            path = joined(chosen, Path(scratch, f"{name}.wav"))
            return path, soundfile.info(path).duration

        clip = recording("clip", [min(clips, key=lambda path: abs(soundfile.info(path).duration - CLIP))])
        hour = recording("hour", clips_for(clips, HOUR * scale))
        command(*recording("warm", clips_for(clips, LARGE * scale)))  # fills Python's and Numba's caches
        runs = {"the command, on a clip": statistics.median_low(command(*clip) for _ in range(1 if given.quick else 5))}
        runs["the command, on a long WAV"] = ours = command(*hour)
        if shutil.which("ffmpeg"):  # five minutes are encoded, as an hour would take longer than all the rest
            part = clips_for(clips, 300 * scale)
            runs["the command, on a long stereo MP3"] = command(*_as_mp3(*recording("part", part), HOUR * scale))
        others = {}
        if has_large_model():
            # In a process of its own, or its memory would count towards the peak of each later command.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                audio, _ = recording("bare", clips_for(clips, FORWARD * scale))
                others["wav2vec2's forward pass"] = bare = process.submit(forward_pass, audio).result()
            for name, each in ("clip", clip), ("WAV", recording("large", clips_for(clips, LARGE * scale))):
                runs[f"the command with wav2vec2, on a {name}"] = large = command(*each, "--model", LARGE_MODEL)
        if find_spec("pocketsphinx") and (sphinx := pocketsphinx(clips_for(clips, SPHINX * scale))).audio:
            others["PocketSphinx"] = sphinx

    header("", "audio, s", "time, s", "× real time", "peak memory, MB")
    for name, run in (runs | others).items():
        memory = "" if run.megabytes is None else f"{run.megabytes:,.0f}"
        row(name, f"{run.audio:,.0f}", f"{run.wall:.2f}", f"{run.speed:,.1f}", memory)
    print()
    for name, run in others.items():
        print(f"On the long WAV, the command takes 1/{ours.speed / run.speed:.1f} of the time of {name}.")
    if has_large_model():
        short = runs["the command with wav2vec2, on a clip"]
        further = (large.wall - short.wall) / max(large.audio - short.audio, 1) * bare.speed
        ratio = bare.speed / large.speed
        print(f"With wav2vec2 it takes {ratio:.2f} times the forward pass, and {further:.2f} without its start-up.")


def _as_mp3(part: Path, seconds: float, length: float) -> tuple[Path, float]:
    """Copies of the part up to `length`, at 44.1 kHz and 128 kbit/s."""
    once, whole, copies = part.with_suffix(".mp3"), part.with_name("long.mp3"), max(1, round(length / seconds))
    for options in (
        ["-i", part, "-ar", "44100", "-ac", "2", "-b:a", "128k", once],
        ["-stream_loop", str(copies - 1), "-i", once, "-c", "copy", whole],
    ):
        subprocess.run(["ffmpeg", "-v", "error", *options], check=True)
    whole.with_suffix(".txt").write_text("\n".join([part.with_suffix(".txt").read_text("utf-8")] * copies), "utf-8")
    return whole, seconds * copies


if __name__ == "__main__":
    main()
