"""How right the pipeline is: word boundaries, mismatch both ways, and the review queue. Nothing here is a timing.

    python -m benchmarks.accuracy [--data FOLDER] [--quick] [--model NAME] [--fit]

FOLDER holds boundaries/ (audio with .txt and .TextGrid; a name begins with its speaker), speech/*/ (audio with .txt)
and emissions/{clean,mixed,noisy}.npz. Without it, only the transcript of the shipped example is damaged and checked.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import soundfile
import soxr

from alignscope import annotation
from alignscope.annotation import Annotation
from alignscope.annotation.evaluation.boundaries import Evaluation, Summary, evaluate
from alignscope.errors import MismatchError
from alignscope.speech import Emissions, Transcript, align_recording, compute_emissions, examples, file_kinds
from alignscope.speech import load_emissions as load
from alignscope.speech.timing.boundaries import DEFAULT_CUES, refine
from alignscope.speech.timing.cues import Cues
from alignscope.speech.timing.priors import Timing
from alignscope.speech.timing.segments import find_segments

MOVED_SECONDS = 0.05
OTHER_TEXT = "rain fell all night and nobody slept well until two boats crossed over at dawn with bread for us"


@dataclass(frozen=True)
class Clip:
    emissions: Emissions
    text: str
    reference: Annotation | None = None

    def align(self, words: Sequence[str] | None = None) -> Annotation:
        text = self.text if words is None else " ".join(words)
        return align_recording(self.emissions, Transcript.from_text(text, self.emissions)).annotation


def read_clip(audio: Path, model: str | None, sound: Path | None = None) -> Clip:
    grid = audio.with_suffix(".TextGrid")
    emissions = compute_emissions(sound or audio, model=model)
    return Clip(
        emissions, audio.with_suffix(".txt").read_text("utf-8"), annotation.read(grid) if grid.exists() else None
    )


def degraded(paths: Iterable[Path], model: str | None, *, telephone: bool) -> Iterator[Clip]:
    """The clips at 8 kHz, or in white noise 4 dB below the speech."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            samples, rate = soundfile.read(path)
            if telephone:
                samples, rate = soxr.resample(samples, rate, 8000), 8000
            else:
                samples += rng.normal(0, np.sqrt(np.mean(samples**2)) * 10 ** (-4 / 20), len(samples))
            soundfile.write(copy := Path(folder, path.name), samples / max(1, np.abs(samples).max()), rate)
            yield read_clip(path, model, copy)


def as_raw(timed: Annotation) -> Annotation:
    return replace(timed, words=tuple(replace(word, start=word.raw_start, end=word.raw_end) for word in timed.words))


def boundary_row(name: str, clips: Sequence[Clip]) -> list[str]:
    results = [(clip.reference, clip.align()) for clip in clips if clip.reference]
    raw = Evaluation.pooled(evaluate(truth, as_raw(timed)) for truth, timed in results).summary
    evaluations = [evaluate(*result) for result in results]
    ours = Evaluation.pooled(evaluations).summary
    ranked = sorted(
        (-(timed.words[error.hypothesis_index].review_priority or 0), error.worst > 0.1)
        for (_, timed), evaluation in zip(results, evaluations, strict=True)
        for error in evaluation.errors
    )
    far_off = np.array([is_far for _, is_far in ranked])
    queue = f"{far_off[: len(far_off) // 5].sum()} of {far_off.sum()}"
    return [name, str(len(ranked)), brief(raw), brief(ours), f"{ours.p95 * 1000:.0f} ms", queue]


def brief(summary: Summary) -> str:
    return f"{summary.mean * 1000:.1f} ms, {summary.within[25]:.1%}"


def words_of(clips: Sequence[Clip]) -> list[str]:
    """Text to insert. A lone clip's own words would be repeats, of which either copy could be the spoken one."""
    return [word for clip in reversed(clips) for word in clip.text.split()] if len(clips) > 1 else OTHER_TEXT.split()


def mismatch_counts(clip: Clip, strangers: Sequence[str], sizes: range, rng: np.random.Generator) -> Counter[str]:
    """Insert a phrase that was not spoken, delete one that was, and count what the pipeline makes of it, by word."""
    clean = clip.align().words
    words = [word.text for word in clean]
    cut, extra = (min(int(size), len(words) // 3) for size in rng.choice(sizes, 2))
    gone = range(first := rng.integers(len(words) - cut + 1), first + cut)
    kept: list[int | None] = [index for index in range(len(words)) if index not in gone]
    # Both in one place would be a swapped phrase, which is another fault.
    place = rng.choice([at for at in range(len(kept) + 1) if abs(at - gone.start) > 2])
    kept[place:place] = [None] * extra
    phrase = iter(strangers[rng.integers(len(strangers) - extra) :])
    damaged = clip.align([next(phrase) if index is None else words[index] for index in kept])

    counts: Counter[str] = Counter(inserted=extra, deleted=cut)
    for at, (index, word) in enumerate(zip(kept, damaged.words, strict=True)):
        counts["unspoken"] += word.span is None
        counts["unspoken rightly"] += word.span is None and index is None
        if index is not None and (was := clean[index].span):
            beside = index in (gone.start - 1, gone.stop) or at in (place - 1, place + extra)
            role = "neighbour" if beside else "other"
            counts[role] += 1
            counts[f"{role} still"] += bool(word.span and np.abs(np.subtract(word.span, was)).max() <= MOVED_SECONDS)
    for index, word in enumerate(clean):
        covered = bool(word.span) and any(s.start < np.mean(word.span) < s.end for s in damaged.untranscribed)
        counts["untranscribed"] += covered
        counts["untranscribed rightly"] += covered and index in gone
    return counts


def mismatch_shares(clips: Sequence[Clip], sizes: range, rounds: int) -> dict[str, float]:
    rng = np.random.default_rng(1)
    strangers = words_of(clips)
    usable = [clip for clip in clips if len(clip.text.split()) >= 12]
    total = sum((mismatch_counts(clip, strangers, sizes, rng) for clip in usable * rounds), Counter[str]())
    ratios = {
        "unspoken: precision": ("unspoken rightly", "unspoken"),
        "unspoken: recall": ("unspoken rightly", "inserted"),
        "untranscribed: precision": ("untranscribed rightly", "untranscribed"),
        "untranscribed: recall": ("untranscribed rightly", "deleted"),
        "neighbours unmoved": ("neighbour still", "neighbour"),
        "others unmoved": ("other still", "other"),
    }
    return {name: total[part] / max(1, total[whole]) for name, (part, whole) in ratios.items()}


def swap_row(name: str, clips: Sequence[Clip], rounds: int) -> list[str]:
    """Where in its clip's queue a word lands when it replaces the word that was said."""
    rng = np.random.default_rng(2)
    strangers = words_of(clips)
    ranks = []
    for clip in [*clips] * rounds:
        words = [word.text for word in clip.align().words]
        at = rng.integers(len(words))
        words[at] = str(rng.choice([word for word in strangers if word.lower() != words[at].lower()]))
        priorities = np.array([word.review_priority for word in clip.align(words).words])
        ranks.append(np.sum(priorities >= priorities[at]))
    return [name, str(len(ranks)), *(f"{np.mean(np.array(ranks) <= top):.1%}" for top in (1, 3))]


def verbatim_row(name: str, clips: Sequence[Clip]) -> list[str]:
    results = [clip.align() for clip in clips]
    words = [word for timed in results for word in timed.words]
    dropped = sum(word.status == "unspoken" for word in words)
    listed = sum(len(timed.untranscribed) for timed in results)
    return [name, str(len(words)), f"{dropped} ({dropped / len(words):.2%})", str(listed)]


def excerpts(whole: Emissions, timed: Annotation, count: int, step: int) -> Iterator[Clip]:
    """Clips of `count` words, every `step` words. `timed` may come from a cleaner copy of the recording."""
    words = [word for word in timed.words if word.span]
    middles = [round((left.raw_end + right.raw_start) / 2 / whole.frame_seconds) for left, right in pairwise(words)]
    for first in range(1, len(words) - count, step):
        log_probs = whole.log_probs[middles[first - 1] : middles[first + count - 1]]
        part = replace(whole, log_probs=log_probs, audio_seconds=None, spectrum=None, text=None, tokens=None)
        yield Clip(part, " ".join(word.text for word in words[first : first + count]))


def is_refused(clip: Clip, words: Sequence[str] | None = None) -> bool:
    try:
        clip.align(words)
    except MismatchError:
        return True
    return False


def refusal_row(name: str, clips: Sequence[Clip], strangers: Sequence[str]) -> list[str]:
    """Each clip with its own text, and with one from another book: of 20 words or more, and half to twice as long."""
    rng = np.random.default_rng(3)
    wrong = 0
    for clip in clips:
        count = max(20, int(len(clip.text.split()) * 2 ** rng.uniform(-1, 1)))
        wrong += is_refused(clip, strangers[(first := rng.integers(len(strangers) - count)) : first + count])
    return [name, f"{sum(map(is_refused, clips))} of {len(clips)}", f"{wrong} of {len(clips)}"]


def strays(whole: Emissions, timed: Annotation, first: int, count: int, extra: Sequence[str] = ()) -> int:
    """How many other words move over half a second, or are lost, when some are cut from the text or added to it."""
    before, after = timed.words[:first], timed.words[first + count :]
    text = [*(word.text for word in before), *extra, *(word.text for word in after)]
    found = Clip(whole, "").align(text).words
    pairs = zip(before + after, found[:first] + found[first + len(extra) :], strict=True)
    return sum(
        bool(was.span) and (not word.span or np.abs(np.subtract(word.span, was.span)).max() > 0.5)
        for was, word in pairs
    )


def stray_row(name: str, whole: Emissions, strangers: Sequence[str], trials: int) -> list[str]:
    """Where a word at the edge is also the passage's own first or last, either copy is right: those are left out."""
    rng = np.random.default_rng(4)
    timed = Clip(whole, whole.text or "").align()
    words, cuts, additions = [word.text for word in timed.words], [], []
    for _ in range(trials):
        count = int(rng.integers(20, 400))
        first, other = (int(rng.integers(1, len(text) - count - 1)) for text in (words, strangers))
        if words[first - 1] != words[first + count - 1] and words[first] != words[first + count]:
            cuts.append(strays(whole, timed, first, count))
        if (extra := strangers[other : other + count])[-1] != words[first - 1] and extra[0] != words[first]:
            additions.append(strays(whole, timed, first, 0, extra))
    return [name, *(f"{np.count_nonzero(counts)} of {len(counts)}" for counts in (cuts, additions))]


def print_wrong_texts(folder: Path, trials: int) -> None:
    clean, noisy, mixed = (load(folder / f"{name}.npz") for name in ("clean", "noisy", "mixed"))
    timed, strangers = align_recording(clean).annotation, (mixed.text or "").split()
    rows = [
        refusal_row(f"{name}, {count} words", [*excerpts(whole, timed, count, 1700 // trials)], strangers)
        for name, whole in (("clean.npz", clean), ("noisy.npz", noisy))
        for count in (20, 75)
    ]
    print_table(["excerpts", "right texts refused", "wrong texts refused"], rows)
    rows = [stray_row("clean.npz", clean, strangers, trials)]
    print_table(["trials in which a word strays", "20 to 400 words cut", "20 to 400 words added"], rows)


class Fitter:
    """The boundary error of a set of clips, as a function of the timing and the cues."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.cases = []
        for clip in clips:
            result = align_recording(clip.emissions, Transcript.from_text(clip.text, clip.emissions))
            stretches = find_segments(clip.emissions, result.transcript, result.alignment, 0)
            errors = evaluate(clip.reference or result.annotation, result.annotation).errors
            places = [stretches.words.tolist().index(error.hypothesis_index) for error in errors]
            self.cases.append(
                (clip.emissions, stretches, places, [(e.reference_start, e.reference_end) for e in errors])
            )

    def summary(self, timing: Timing, cues: Cues) -> Summary:
        errors = [
            np.transpose(refine(emissions, stretches, (0, emissions.duration), timing, cues)[:2])[places] - truth
            for emissions, stretches, places, truth in self.cases
        ]
        return Summary.of(np.concatenate(errors).ravel().tolist())

    def fit(self) -> tuple[Timing, Cues]:
        """Coordinate descent from the guess for an unknown model. A step must gain 0.02 ms, so noise is not fitted."""
        best = [Timing(), DEFAULT_CUES]
        error = self.summary(*best).mean
        for scale in (1, 0.5, 0.5, 0.25):
            for part, field in [*product([0], fields(Timing)), *product([1], fields(Cues))]:
                step = 0.3 * field.default if part else 0.1 if "share" in field.name else 0.01
                for sign in (1, -1):
                    while True:
                        value = round(getattr(best[part], field.name) + sign * scale * step, 4)
                        trial = [*best[:part], replace(best[part], **{field.name: value}), *best[part + 1 :]]
                        if (tried := self.summary(*trial).mean) > error - 2e-5:
                            break
                        best, error = trial, tried
        return best[0], best[1]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def print_mismatch(sets: dict[str, Sequence[Clip]], rounds: int) -> None:
    damages = {"phrases of 2 to 8 words": range(2, 9), "single words": range(1, 2)}
    shares = {
        f"{name}, {damage}": mismatch_shares(clips, sizes, rounds)
        for name, clips in sets.items()
        for damage, sizes in damages.items()
    }
    rows = [[name, *(f"{share:.1%}" for share in row.values())] for name, row in shares.items()]
    print_table(["damage", *next(iter(shares.values()))], rows)
    rows = [swap_row(name, clips, rounds) for name, clips in sets.items()]
    print_table(["one word swapped", "trials", "first in the queue", "in the first three"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--quick", action="store_true", help="two clips of each set")
    parser.add_argument("--model")
    parser.add_argument("--fit", action="store_true", help="fit on each speaker, and test on the others")
    arguments = parser.parse_args()
    rounds, model = 1 if arguments.quick else 4, arguments.model
    if not arguments.data:
        spoken = examples.TRANSCRIPT.read_text("utf-8").replace(f" {examples.UNSPOKEN_WORD} ", " ")
        print_mismatch({"synthetic example": [Clip(examples.speech(), spoken)]}, 5 * rounds)
        return

    def recordings(pattern: str) -> list[Path]:
        found = sorted(path for path in arguments.data.glob(pattern) if path.suffix in file_kinds.AUDIO)
        return found[:2] if arguments.quick else found

    names = sorted({path.stem.split("-")[0] for path in arguments.data.glob("boundaries/*-*.TextGrid")})
    paths = {name: recordings(f"boundaries/{name}-*") for name in names}
    speakers = {f"speaker {name}": [read_clip(path, model) for path in paths[name]] for name in names}
    if arguments.fit:
        fitters = {name: Fitter(clips) for name, clips in speakers.items()}
        fits = {name: fitter.fit() for name, fitter in fitters.items()}
        rows = [[name, *(brief(fitter.summary(*fit)) for fitter in fitters.values())] for name, fit in fits.items()]
        print_table(["fitted on", *(f"tested on {name}" for name in fitters)], rows)
        print(*(f"{name}: {timing}, {cues}" for name, (timing, cues) in fits.items()), sep="\n")
        return

    read = [clip for clips in speakers.values() for clip in clips]
    half = [path for name in names for path in paths[name]][::2]
    spontaneous = [read_clip(path, model) for path in recordings("boundaries/*") if "-" not in path.stem]
    noisy = list(degraded(half, model, telephone=False))
    sets = {
        **speakers,
        "both speakers": read,
        "both, as if the model were unknown": [replace(c, emissions=replace(c.emissions, model=None)) for c in read],
        "both, emissions without audio": [replace(c, emissions=replace(c.emissions, spectrum=None)) for c in read],
        "half of them, at 8 kHz": list(degraded(half, model, telephone=True)),
        "half of them, in noise at 4 dB": noisy,
        "spontaneous": spontaneous,
    }
    header = [
        "clips",
        "words",
        "raw spans",
        "refined",
        "95th percentile",
        "over 100 ms off, in the queue's first fifth",
    ]
    print_table(header, [boundary_row(name, clips) for name, clips in sets.items() if clips])

    folders = ("librispeech", "sonnets", "spontaneous")
    speech = {name: [read_clip(path, model) for path in recordings(f"speech/{name}/*")] for name in folders}
    saved = {name: load(arguments.data / "emissions" / name) for name in ("clean.npz", "noisy.npz") if not model}
    verbatim = {
        "boundaries": read + spontaneous,
        **{f"speech/{name}": clips for name, clips in speech.items()},
        **{name: [Clip(emissions, emissions.text or "")] for name, emissions in saved.items()},
        "boundaries, half of them, in noise at 4 dB": noisy,
    }
    rows = [verbatim_row(name, clips) for name, clips in verbatim.items()]
    print_table(["verbatim text", "words", "dropped", "untranscribed stretches"], rows)
    damaged = {"both speakers": read, "LibriSpeech": read + speech["librispeech"], "sonnets": speech["sonnets"] * 5}
    print_mismatch(damaged | {"noise": noisy}, rounds)
    if not model:
        print_wrong_texts(arguments.data / "emissions", 2 if arguments.quick else 100)


if __name__ == "__main__":
    main()
