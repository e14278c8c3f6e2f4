"""How right the pipeline is: word boundaries, mismatch both ways, and the review queue. Nothing here is a timing.

    python -m benchmarks.accuracy [--data FOLDER] [--quick] [--model NAME]

FOLDER holds human/ (see people.py), boundaries/ (audio with .txt and .TextGrid; a name begins with its speaker),
speech/*/ (audio with .txt) and emissions/{clean,mixed,noisy}.npz. Without it, only the transcript of the shipped
example is damaged and checked.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import soundfile
import soxr

from alignscope import annotation
from alignscope.annotation import Annotation
from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate
from alignscope.errors import MismatchError
from alignscope.speech import (
    DEFAULT_MODEL,
    LARGE_MODEL,
    Emissions,
    Transcript,
    align_recording,
    compute_emissions,
    examples,
    file_kinds,
)
from alignscope.speech import load_emissions as load
from benchmarks import people
from benchmarks.scoring import as_raw, brief, print_table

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

    def changed(self, **emissions: object) -> "Clip":
        return replace(self, emissions=replace(self.emissions, **emissions))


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
    counts: Counter[str] = Counter(inserted=extra, deleted=cut)
    try:
        damaged = clip.align([next(phrase) if index is None else words[index] for index in kept])
    except MismatchError:  # counts as nothing found
        return counts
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


def paths_by_speaker(data: Path) -> dict[str, list[Path]]:
    paths = sorted(data.glob("boundaries/*-*.flac"))
    return {f"speaker {name}": list(own) for name, own in groupby(paths, lambda path: path.stem.split("-")[0])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--quick", action="store_true", help="two clips of each set")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="it is used alone, with no second try")
    arguments = parser.parse_args()
    data, model = arguments.data, arguments.model
    rounds, most = (1, 2) if arguments.quick else (4, None)
    if not data:
        spoken = examples.TRANSCRIPT.read_text("utf-8").replace(f" {examples.UNSPOKEN_WORD} ", " ")
        print_mismatch(
            {"synthetic example": [Clip(compute_emissions(examples.AUDIO, model=model), spoken)]}, 5 * rounds
        )
        return
    if model == DEFAULT_MODEL:
        people.print_tables(data, 16 if arguments.quick else None)

    def clips(pattern: str) -> list[Clip]:
        return [read_clip(path, model) for path in sorted(data.glob(pattern)) if path.suffix in file_kinds.AUDIO][:most]

    paths = [path for own in paths_by_speaker(data).values() for path in own[:most]]
    read, spontaneous = [read_clip(path, model) for path in paths], clips("boundaries/*_*")
    noisy = list(degraded(paths[::2], model, telephone=False))
    sets = {"read": read, "read, at 8 kHz": list(degraded(paths[::2], model, telephone=True))}
    sets |= {"read, in noise at 4 dB": noisy, "spontaneous": spontaneous}
    if model != DEFAULT_MODEL:
        bare = [clip.changed(phone_scores=None) for clip in read]
        sets["read, by the spectral rule"] = bare
        sets["the same, as if the model were unknown"] = [clip.changed(model=None) for clip in bare]
        sets["the same, from emissions without audio"] = [clip.changed(spectrum=None) for clip in bare]
    header = [
        "clips",
        "words",
        "raw spans",
        "refined",
        "95th percentile",
        "over 100 ms off, in the queue's first fifth",
    ]
    print_table(header, [boundary_row(name, own) for name, own in sets.items() if own])

    speech = {f"speech/{name}": clips(f"speech/{name}/*") for name in ("librispeech", "sonnets", "spontaneous")}
    verbatim = {"boundaries": read + spontaneous, **speech, "read, in noise at 4 dB": noisy}
    if model == LARGE_MODEL:
        saved = {name: load(data / "emissions" / name) for name in ("clean.npz", "noisy.npz")}
        verbatim |= {name: [Clip(emissions, emissions.text or "")] for name, emissions in saved.items()}
    rows = [verbatim_row(name, own) for name, own in verbatim.items()]
    print_table(["verbatim text", "words", "dropped", "untranscribed stretches"], rows)
    print_mismatch({"read": read, "sonnets": speech["speech/sonnets"] * 5, "noise": noisy}, rounds)
    if model == LARGE_MODEL:
        print_wrong_texts(data / "emissions", 2 if arguments.quick else 100)
    else:
        strangers = words_of(speech["speech/librispeech"] + speech["speech/sonnets"])
        rows = [refusal_row(name, own * rounds, strangers) for name, own in (("read", read), ("noise", noisy))]
        print_table(["clips", "right texts refused", "wrong texts refused"], rows)


if __name__ == "__main__":
    main()
