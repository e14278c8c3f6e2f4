"""How near the built-in model's words and phones lie to those that people marked. Nothing here is a timing.

    python -m benchmarks.people --data FOLDER [--fit]

FOLDER holds human/ (SPEAKER-*.flac, each with a .txt and a .TextGrid), boundaries/, speech/ and call/.
Each speaker of human/ is aligned with offsets that were fitted on the other speakers.
"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
import soxr

from alignscope import annotation
from alignscope.annotation import Annotation, Interval, Word
from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate
from alignscope.errors import MismatchError
from alignscope.speech import DEFAULT_MODEL, LARGE_MODEL, Emissions, Transcript, align_recording, compute_emissions
from alignscope.speech.acoustic.builtin.features import RATE, STEP_SECONDS
from alignscope.speech.costs import DEFAULT_COSTS
from alignscope.speech.model_choice import has_large_model
from alignscope.speech.text.lexicon.lexicon import Lexicon
from alignscope.speech.timing.phones.offsets import NAMES, OFFSETS
from alignscope.speech.timing.phones.second_pass import say, with_phones
from alignscope.speech.timing.phones.sounds import sounds_of
from alignscope.speech.timing.phones.stretches import find_stretches
from benchmarks.scoring import brief, print_table

Random = np.random.Generator
DOUBT = 0.5  # how hard the offsets are drawn towards 0


@dataclass(frozen=True)
class Clip:
    path: Path
    reference: Annotation
    first_pass: Annotation
    emissions: Emissions

    @classmethod
    def read(cls, path: Path, model: str = DEFAULT_MODEL, sound: Path | None = None) -> "Clip":
        emissions = compute_emissions(sound or path, model=model)
        transcript = Transcript.from_text(text_of(path), emissions)
        first_pass = align_recording(replace(emissions, phone_scores=None), transcript).annotation
        return cls(path, annotation.read(path.with_suffix(".TextGrid")), first_pass, emissions)

    @property
    def speaker(self) -> str:
        return self.path.stem.split("-")[0]

    def aligned(self, weights: np.ndarray | None = None) -> Annotation:
        costs = DEFAULT_COSTS if self.emissions.model == DEFAULT_MODEL else None
        return with_phones(self.first_pass, self.emissions.phone_scores, Lexicon(), None, costs, weights)[0]


def text_of(path: Path) -> str:
    return path.with_suffix(".txt").read_text("utf-8")


def errors_by_term(clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """For each paired boundary of a word or a phone: the value of every term, and how far it should move."""
    timed = clip.aligned(np.zeros(len(NAMES)))
    found = evaluate(clip.reference, timed)
    pairs = [
        pair
        for each in (*found.errors, *(found.phones.errors if found.phones else ()))
        for pair in ((each.reference_start, each.start_error), (each.reference_end, each.end_error))
    ]
    true_times, errors = np.array(pairs).T
    edges, values = [], []
    for stretch in find_stretches(clip.first_pass, clip.emissions.phone_scores, (0, timed.duration), doubting=True):
        spoken = say([timed.words[at] for at in stretch.words], Lexicon())
        *_, means, terms = sounds_of(spoken, clip.emissions.phone_scores[stretch.steps])
        edges.append(means.edges[1:-1] + stretch.steps.start * STEP_SECONDS)
        values.append(np.zeros((len(terms.places), len(NAMES))))
        np.put_along_axis(values[-1], *terms, 1)
    distances = np.abs((true_times + errors)[:, None] - np.concatenate(edges))
    inner = distances.min(1) < 1e-3
    return np.concatenate(values)[distances.argmin(1)[inner]], -errors[inner]


def fit_weights(cases: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The least absolute error, by reweighted least squares. A term that is seldom seen stays near 0."""
    values, wanted = map(np.concatenate, zip(*cases, strict=True))
    weights = np.zeros(len(NAMES))
    for _ in range(8):
        weighted = values.T / np.abs(wanted - values @ weights).clip(0.004)
        weights = np.linalg.solve(weighted @ values + DOUBT * np.eye(len(NAMES)), weighted @ wanted)
    return weights.round(2)


def row(name: str, results: Iterable[tuple[Annotation, Annotation]]) -> list[str]:
    words = Evaluation.pooled(evaluate(*result) for result in results)
    cells = [name, f"{len(words.errors)} of {words.reference_words}", brief(words.summary)]
    if not (phones := words.phones):
        return [*cells, "", ""]
    return [*cells, f"{len(phones.errors) / phones.reference_words:.0%}", brief(phones.summary)]


def with_noise(noise: Callable[[int, Random], np.ndarray]) -> Callable[[np.ndarray, Random], np.ndarray]:
    def add(samples: np.ndarray, rng: Random) -> np.ndarray:
        made = noise(len(samples), rng)
        return samples + made * samples.std() / made.std() * 10 ** (-5 / 20)

    return add


def pink(length: int, rng: Random) -> np.ndarray:
    return np.fft.irfft(np.fft.rfft(rng.standard_normal(length)) / np.sqrt(np.arange(length // 2 + 1) + 1), length)


def clicks(length: int, rng: Random) -> np.ndarray:
    """About ten a second, as from a keyboard."""
    strikes = (rng.random(length) < 10 / RATE) * rng.standard_normal(length)
    return np.convolve(strikes, rng.standard_normal(320) * np.logspace(0, -2, 320), "same")


def siren(length: int, rng: Random) -> np.ndarray:
    hertz = 1000 + 400 * np.sin(2 * np.pi * rng.uniform(0.3, 3) * np.arange(length) / RATE)
    return sum(np.sin(harmonic * 2 * np.pi * np.cumsum(hertz) / RATE) / harmonic for harmonic in (1, 2, 3))


def engine(length: int, rng: Random) -> np.ndarray:
    """Strokes at a wandering rate, which ring in a low hum."""
    rate = rng.uniform(20, 60) * (1 + 0.2 * np.sin(2 * np.pi * 0.4 * np.arange(length) / RATE))
    strokes = np.diff(np.floor(np.cumsum(rate) / RATE), prepend=0) * rng.normal(1, 0.2, length)
    return np.convolve(strokes, pink(800, rng) * np.logspace(0, -1.5, 800), "same")


def telephone(samples: np.ndarray, _: Random) -> np.ndarray:
    """300 to 3,400 Hz, in 8 bits of µ-law."""
    narrow = soxr.resample(samples, RATE, 8000)
    hertz = np.fft.rfftfreq(len(narrow), 1 / 8000)
    narrow = np.fft.irfft(np.fft.rfft(narrow) * np.interp(hertz, (200, 300, 3400, 3600), (0, 1, 1, 0)), len(narrow))
    codes = np.rint(127 * np.log1p(255 * np.abs(narrow) / np.abs(narrow).max()) / np.log(256))
    return soxr.resample(np.sign(narrow) * (256 ** (codes / 127) - 1), 8000, RATE)


def room(samples: np.ndarray, rng: Random) -> np.ndarray:
    """A tail that falls by 60 dB in 0.6 s, and is as strong as the direct sound."""
    tail = rng.standard_normal(length := int(0.6 * RATE)) * np.logspace(0, -3, length)
    response, size = np.r_[1, np.zeros(80), tail / np.linalg.norm(tail)], len(samples) + RATE
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size), size)[: len(samples)]


CONDITIONS = {
    "pink noise at 5 dB": with_noise(pink),
    "clicks at 5 dB": with_noise(clicks),
    "a siren at 5 dB": with_noise(siren),
    "an engine at 5 dB": with_noise(engine),
    "telephone": telephone,
    "room": room,
}


def degraded(paths: Iterable[Path], condition: Callable[[np.ndarray, Random], np.ndarray]) -> Iterator[Clip]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            samples = condition(soxr.resample(*soundfile.read(path), RATE), rng)
            soundfile.write(copy := Path(folder, f"{path.stem}.wav"), 0.9 * samples / np.abs(samples).max(), RATE)
            yield Clip.read(path, sound=copy)


def pocketsphinx_results(clips: Sequence[Clip]) -> Iterator[tuple[Annotation, Annotation]]:
    """Its own model and dictionary. A clip with a word that it lacks, or that it cannot align, is left out."""
    from pocketsphinx import Decoder

    decoder = Decoder(samprate=RATE, bestpath=False, loglevel="FATAL")
    for clip in clips:
        text = " ".join(word.text for word in clip.reference.words)
        data = soundfile.read(clip.path, dtype="int16")[0].tobytes()
        try:
            for prepare in (lambda text=text: decoder.set_align_text(text), decoder.set_alignment):
                prepare()
                decoder.start_utt()
                decoder.process_raw(data, full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            continue
        words = []
        for word in decoder.get_alignment():
            phones = tuple(Interval(each.name, each.start / 100, (each.start + each.duration) / 100) for each in word)
            if word.name[0] not in "<[":
                words.append(Word(word.name.partition("(")[0], phones[0].start, phones[-1].end, phones=phones))
        yield clip.reference, Annotation(clip.reference.duration, tuple(words))


def torchaudio_result(clip: Clip) -> tuple[Annotation, Annotation]:
    """From each word's first frame to its last, as torchaudio's tutorial gives them."""
    import torch
    from torchaudio.functional import forced_align, merge_tokens

    emissions, transcript = clip.emissions, Transcript.from_text(text_of(clip.path), clip.emissions)
    path, scores = forced_align(torch.tensor(emissions.log_probs)[None], torch.tensor(transcript.tokens)[None])
    spans = np.array([(span.start, span.end) for span in merge_tokens(path[0], scores[0])]) * emissions.frame_seconds
    words = zip(transcript.written, transcript.word_tokens, strict=True)
    timed = tuple(Word(word.text, spans[first, 0], spans[stop - 1, 1]) for word, (first, stop) in words)
    return clip.reference, Annotation(clip.reference.duration, timed)


def recording_row(audio: Path, text: Path, others: bool) -> list[str]:
    """Where no times are known: what each model leaves out, and how far the two agree."""
    cells, results = [audio.name], []
    for model in (DEFAULT_MODEL, LARGE_MODEL)[: 1 + others]:
        try:
            results.append(timed := align_recording(audio, text, model=model).annotation)
        except MismatchError:
            cells.append("refused")
            continue
        unspoken = sum(word.span is None for word in timed.words)
        seconds = sum(each.end - each.start for each in timed.untranscribed)
        cells.append(f"{unspoken} of {len(timed.words)}, {seconds:.1f} s, {timed.fit:.2f}")
    return cells + [f"{evaluate(*results).summary.within[100]:.0%}" if len(results) == 2 else ""] * others


def print_tables(data: Path, most: int | None = None) -> None:
    """The peers are there if they are installed."""
    paths = sorted(data.glob("human/*.flac"))[:most]
    clips = [Clip.read(path) for path in paths]
    errors = [(clip.speaker, errors_by_term(clip)) for clip in clips]
    speakers = {clip.speaker for clip in clips}
    weights = {name: fit_weights(each for speaker, each in errors if speaker != name) for name in speakers}

    def held_out(name: str, clips: Iterable[Clip]) -> list[str]:
        return row(name, ((clip.reference, clip.aligned(weights.get(clip.speaker))) for clip in clips))

    bare = ((clip.reference, clip.aligned(np.zeros(len(NAMES)))) for clip in clips)
    rows = [held_out("built-in", clips), row("built-in, without the offsets", bare)]
    if has_large_model():
        large = [Clip.read(path, LARGE_MODEL) for path in paths]
        rows += [
            held_out("wav2vec2, then the second pass", large),
            row("wav2vec2, by the spectral rule", ((clip.reference, clip.first_pass) for clip in large)),
            row("wav2vec2, torchaudio's raw spans", map(torchaudio_result, large)),
        ]
    if find_spec("pocketsphinx"):
        rows.append(row("PocketSphinx", pocketsphinx_results(clips)))
    rows += [held_out(f"built-in, {name}", degraded(paths, condition)) for name, condition in CONDITIONS.items()]
    rows.append(held_out("built-in, spontaneous", [Clip.read(data / "boundaries/acoustic_corpus.wav")]))
    print_table(["", "words paired", "word boundaries", "phones paired", "phone boundaries"], rows)

    kinds = ("sonnets/*.mp3", "spontaneous/*.wav", "radio/*.mp3")
    pairs = [(path, path.with_suffix(".txt")) for kind in kinds for path in sorted(data.glob(f"speech/{kind}"))]
    pairs.append((data / "call/call.flac", data / "call/call.stm"))
    header = ["unspoken, untranscribed, fit", "built-in", *["wav2vec2", "boundaries within 100 ms"] * has_large_model()]
    print_table(header, [recording_row(*pair, has_large_model()) for pair in pairs[:most]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--fit", action="store_true", help=f"fit on every speaker, and write {OFFSETS.name}")
    arguments = parser.parse_args()
    if not arguments.fit:
        print_tables(arguments.data)
        return
    weights = fit_weights(errors_by_term(Clip.read(path)) for path in sorted(arguments.data.glob("human/*.flac")))
    named = {name: weight for name, weight in zip(NAMES, weights.tolist(), strict=True) if weight}
    OFFSETS.write_text(json.dumps(named, indent=0) + "\n")


if __name__ == "__main__":
    main()
