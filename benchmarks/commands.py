"""Each command as a user runs it, start-up included, on small and large inputs.

python -m benchmarks.commands [--data FOLDER] [--quick]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from alignscope.annotation import FORMATS
from alignscope.speech import examples, save_emissions
from benchmarks.measure import arguments

# Reports its own peak memory. The figure that a parent gets for its child includes the parent's at the fork.
_RUN = """
import atexit, pathlib, re
from alignscope_explorer.cli import main
status = pathlib.Path("/proc/self/status")
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1] if status.exists() else "nan"
atexit.register(lambda: pathlib.Path("peak").write_text(peak()))
main()
"""


def run(line: str, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    environment = {**os.environ, "ALIGNSCOPE_CACHE": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", _RUN, *line.split()], cwd=folder, env=environment, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"alignscope {line} failed:\n{done.stderr.decode()}")
    return seconds, float((folder / "peak").read_text()) / 1000


def cases(folder: Path, data: Path | None, quick: bool) -> Iterator[tuple[str, str, bool]]:
    """A title, a command line and whether it can be repeated. A case may use what those before it wrote."""
    example = examples.speech()
    copies, clips = (2, 3) if quick else (round(3600 / example.duration), 1000)
    spectrum = None if example.spectrum is None else np.tile(example.spectrum, (copies, 1))
    text = "\n".join([examples.TRANSCRIPT.read_text()] * copies)
    long = replace(
        example,
        log_probs=np.tile(example.log_probs, (copies, 1)),
        spectrum=spectrum,
        audio_seconds=None,
        text=text,
        tokens=None,
    )
    save_emissions(long, folder / "long.npz")
    for path in examples.AUDIO, examples.TRANSCRIPT, examples.EMISSIONS:
        shutil.copy(path, folder)
    (folder / "clips").mkdir()
    for number in range(clips):
        shutil.copy(examples.EMISSIONS, folder / "clips" / f"{number}.npz")
    short, minutes = f"{example.duration:.0f} s", f"{long.duration / 60:.0f} min"
    run("align speech.npz -o short.json", folder)  # fills Numba's cache

    yield "`--help`", "--help", True
    yield "`align --help`", "align --help", True
    yield f"`align`, {short} of saved emissions", "align speech.npz -o short.json", True
    yield f"`align`, {minutes} of saved emissions", "align long.npz -o long.json", True
    if data:
        shutil.copy(data / "emissions" / "mixed.npz", folder)
        yield "`align`, mixed.npz", "align mixed.npz -o mixed.json", True
    yield f"`align`, {clips:,} clips of saved emissions", "align clips -o aligned", False
    yield "the same again, all up to date", "align clips -o aligned", True
    if find_spec("transformers") and not quick:
        yield f"`align`, {short} of audio, with the model", "align speech.flac -o audio.json", False
        yield "the same again, emissions cached", "align speech.flac -o audio.json", True
        if data:
            shutil.copytree(data / "speech" / "librispeech", folder / "librispeech")
            yield "`align`, the LibriSpeech clips, with the model", "align librispeech -o read", False
    yield f"`convert`, {short}, JSON to TextGrid", "convert short.json -o short.TextGrid", True
    for entry in list(FORMATS.values())[1:]:
        yield f"`convert`, {minutes}, JSON to {entry.title}", f"convert long.json -o long{entry.suffix}", True
        yield "and back", f"convert long{entry.suffix} -o back.json", True
    yield f"`evaluate`, {short}", "evaluate short.TextGrid short.json", True
    yield f"`evaluate`, {minutes}", "evaluate long.TextGrid long.json", True
    yield f"`evaluate --plot --fit`, {clips:,} clips", "evaluate aligned aligned --plot e.png --fit o.json", True


def main() -> None:
    options = arguments(__doc__)
    print("| command | seconds | peak MB |\n|---|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        for title, line, repeatable in cases(Path(name), options.data, options.quick):
            runs = [run(line, Path(name)) for _ in range(3 if repeatable and not options.quick else 1)]
            seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
            print(f"| {title} | {seconds:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
