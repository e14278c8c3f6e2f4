"""How quickly the Review view answers in Chromium, on an hour of audio, for one annotator and for five at once.

The hour is one recording repeated, with its emissions repeated into the cache, so the model never runs for an hour.
Each annotator has a copy of their own. Times are taken in the page, from the key press to the painted frame.
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from playwright.sync_api import Browser, Page

from alignscope import speech
from alignscope.annotation.review import Store
from alignscope.speech.acoustic.model import emissions_cache_path
from alignscope.speech.audio.spectrum import measure_spectrum
from benchmarks.browser import chromium, serving
from benchmarks.measure import arguments

RATE = 16_000
THINKING_MS = 400  # between an answer and the next key: quicker than anyone can listen and decide

# Each key's time runs until the server has answered, the sound has started and the window's tiles are painted.
TYPIST = """(root) => {
  const { bench } = root
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
  const schedule = AudioBufferSourceNode.prototype.start
  let sounding = () => {}
  AudioBufferSourceNode.prototype.start = function (...when) { schedule.apply(this, when); sounding() }
  root.timeKey = async (key, shiftKey = false) => {
    const sounded = new Promise((done) => (sounding = done))
    const began = performance.now()
    root.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey }))
    let scene
    await bench.queue.add(() => (scene = bench.scene))
    if (!scene || scene.failure) return null
    await Promise.all([scene.play && sounded, bench.editor.loading])
    await frame()
    return performance.now() - began
  }
}"""
WORK = """(root, [rounds, thinking]) => {
  const think = () => new Promise((done) => setTimeout(done, thinking * (0.5 + Math.random())))
  root.times = (async () => {
    const times = { next: [], edit: [] }
    while (times.edit.length < rounds) {
      await think()
      times.next.push(await root.timeKey("Enter"))
      await think()
      const [start, end] = root.bench.scene.cursor.span
      if (end > start && typeof root.bench.scene.cursor.word === "number") {
        times.edit.push(await root.timeKey("ArrowRight", true))
      }
    }
    return times
  })()
}"""


def write_repeated(path: Path, audio: Path, emissions: speech.Emissions, text: str, copies: int) -> speech.Emissions:
    """Write `copies` of a recording and its text end to end, and put the emissions that go with them in the cache."""
    length = round(emissions.frames * emissions.frame_seconds * RATE)
    samples = speech.Audio(audio).read(rate=RATE)[:length]
    soundfile.write(path, np.tile(np.pad(samples, (0, length - len(samples))), copies), RATE)
    path.with_suffix(".txt").write_text(f"{text.strip()}\n" * copies, "utf-8")
    whole = speech.Audio(path)
    repeated = replace(
        emissions,
        log_probs=np.tile(emissions.log_probs, (copies, 1)),
        audio_seconds=whole.duration,
        spectrum=measure_spectrum(whole),
        text=None,
        tokens=None,
    )
    for model in {speech.DEFAULT_MODEL, repeated.model}:  # a review reopens with the model that its result names
        speech.save_emissions(repeated, emissions_cache_path(whole, model))
    return repeated


def build_corpus(scratch: Path, data: Path | None, seconds: float, files: int) -> tuple[Path, int]:
    """A folder of identical recordings that are aligned already, and the number of words in each."""
    audio, emissions = speech.examples.AUDIO, speech.examples.speech()
    if data:
        audio = max((data / "boundaries").glob("4088-*.flac"), key=lambda path: path.stat().st_size)
        emissions = speech.compute_emissions(audio)
    text = speech.read_transcript(audio.with_suffix(".txt"))
    if not data:  # or the queue would open with hundreds of words that have no boundary to move
        text = text.replace(f" {speech.examples.UNSPOKEN_WORD} ", " ")
    os.environ["ALIGNSCOPE_CACHE"] = str(scratch / "cache")
    folder = scratch / "corpus"
    folder.mkdir()
    first = folder / "hour-0.wav"
    repeated = write_repeated(first, audio, emissions, text, round(seconds / emissions.duration))
    annotation = speech.align_recording(repeated, first.with_suffix(".txt")).annotation
    for number in range(files):
        paths = {suffix: folder / f"hour-{number}{suffix}" for suffix in (".wav", ".txt")}
        for suffix, path in paths.items() if number else ():
            path.hardlink_to(first.with_suffix(suffix))
        Store(folder).review(f"hour-{number}", lambda: annotation, audio=paths[".wav"], text=paths[".txt"])
    return folder, len(annotation.words)


def open_page(browser: Browser, url: str) -> tuple[Page, float]:
    """A page on the corpus table, and the milliseconds from navigation until its first word was painted."""
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.set_default_timeout(300_000)
    page.goto(f"{url}?view=review")
    page.locator(".workbench .word").wait_for()
    bench = page.locator(".workbench")
    loaded = bench.evaluate("async (root) => (await root.bench.editor.loading, performance.now())")
    bench.evaluate(TYPIST)
    bench.evaluate("(root) => root.timeKey('c')")
    return page, loaded


def measure(browser: Browser, url: str, annotators: int, files: int, rounds: int) -> dict[str, float]:
    """Median milliseconds."""
    pages, loads = zip(*(open_page(browser, url) for _ in range(annotators)), strict=True)
    benches = [page.locator(".workbench") for page in pages]
    tour = """(root, [files, own]) => void (root.times = (async () => {
      const times = []
      await root.bench.run("row", { index: 0 })
      for (let i = 1; i < files; i++) times.push(await root.timeKey("ArrowDown"))
      await root.bench.run("row", { index: own })
      await root.timeKey("q")
      return times
    })())"""
    for number, bench in enumerate(benches):
        bench.evaluate(tour, [files, number])
    opens = [time for bench in benches for time in bench.evaluate("(root) => root.times")]
    for bench in benches:
        bench.evaluate(WORK, [rounds, THINKING_MS])
    work = [bench.evaluate("(root) => root.times") for bench in benches]
    for page in pages:
        page.context.close()
    times = {name: [time for one in work for time in one[name]] for name in ("next", "edit")}
    times |= {"open": opens, "load": list(loads)}
    if any(None in values for values in times.values()):
        raise RuntimeError("The view refused a key, so the times would not be those of real work.")
    return {name: median(values) for name, values in times.items()}


def main() -> None:
    options = arguments(__doc__)
    seconds, crowd, rounds = (60, 2, 3) if options.quick else (3600, 5, 30)
    with tempfile.TemporaryDirectory() as scratch:
        folder, words = build_corpus(Path(scratch), options.data, seconds, crowd)
        with serving(folder) as server, chromium() as browser:
            measure(browser, server.url, 1, crowd, 2)  # the server imports its libraries and loads its kernels
            alone, together = (measure(browser, server.url, count, crowd, rounds) for count in (1, crowd))
    print(f"{seconds / 60:.0f} min, {words:,} words; medians in ms\n")
    print(f"| work | target | one browser | {crowd} browsers | ratio |\n|---|---|---|---|---|")
    for name, work, target in (
        ("next", "accept a word; the next is drawn and playing", "100"),
        ("edit", "move a boundary; saved, re-aligned and drawn", "150"),
        ("open", "open a cached recording from the corpus table", "2,000"),
        ("load", "load the page, up to the first word (one page after another)", ""),
    ):
        ratio = together[name] / alone[name]
        print(f"| {work} | {target} | {alone[name]:,.0f} | {together[name]:,.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
