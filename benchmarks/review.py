"""How quickly the Review view answers in Chromium, on an hour with two speakers and phones, for one person and five.

The hour is a short conversation repeated. The server aligns it once, with the built-in model and an empty cache, and
its review is then copied for the other recordings. Times are taken in the page, from the key to the painted frame.
"""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from playwright.sync_api import Browser, Locator

from alignscope import speech
from alignscope.annotation.review import Store
from alignscope.speech.acoustic.model import emissions_cache_path
from alignscope.speech.audio.spectrum import measure_spectrum
from benchmarks.browser import chromium, serving
from benchmarks.conversation import conversation, made_up, write_call
from benchmarks.measure import arguments, header, row

RATE = 16_000
THINKING_MS = 400  # between an answer and the next key: quicker than anyone can listen and decide
OPENING_EVERY_MS = 2500  # each recording stays open for long enough to load its scores and its overview

# Each key's time runs until the server has answered, the sound has started and the window's tiles are painted.
TYPIST = """(root) => {
  const { bench } = root
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
  const schedule = AudioBufferSourceNode.prototype.start
  let sounding = () => {}
  AudioBufferSourceNode.prototype.start = function (...when) { schedule.apply(this, when); sounding() }
  root.time = async (act) => {
    const sounded = new Promise((done) => (sounding = done))
    const began = performance.now()
    act()
    let scene
    await bench.queue.add(() => (scene = bench.scene))
    if (!scene || scene.failure) return null
    await Promise.all([scene.play && sounded, bench.editor.loading])
    await frame()
    return performance.now() - began
  }
  root.timeKey = (key, shiftKey = false) =>
    root.time(() => root.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey })))
}"""
WORK = """(root, [rounds, thinking]) => {
  const think = () => new Promise((done) => setTimeout(done, thinking * (0.5 + Math.random())))
  root.times = (async () => {
    const times = { next: [], edit: [], phone: [] }
    const time = async (name, ...key) => (await think(), times[name].push(await root.timeKey(...key)))
    while (times.edit.length < rounds) {
      await time("next", "Enter")
      const { cursor, tiers } = root.bench.scene
      if (!tiers.tokens.some(({ id, phone }) => id === cursor.word && phone > 0)) continue
      await time("edit", "ArrowRight", true)
      await root.bench.run("take_phones")
      await time("phone", "ArrowLeft")
    }
    return times
  })()
}"""
LISTED = "async (root) => (await root.timeKey('c'), root.bench.scene.list.rows)"
# Each goes to the given rows of the corpus table, one at each of the given moments, which all pages share.
TOUR = """(root, [rows, moments]) => void (root.times = (async () => {
  const times = []
  for (const [round, index] of rows.entries()) {
    await new Promise((done) => setTimeout(done, moments[round] - Date.now()))
    times.push(await root.time(() => root.bench.run("row", { index })))
  }
  return times
})())"""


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


def open_page(browser: Browser, url: str) -> Locator:
    """The editor of a new page, once its first word is painted."""
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.set_default_timeout(600_000)
    page.goto(f"{url}?view=review")
    page.locator(".workbench .word").wait_for()
    bench = page.locator(".workbench")
    bench.evaluate("(root) => root.bench.editor.loading")
    bench.evaluate(TYPIST)
    return bench


def first_review(browser: Browser, url: str) -> float:
    """Seconds from asking for the page until a first edit is saved and re-aligned."""
    began = time.perf_counter()
    bench = open_page(browser, url)
    bench.evaluate(WORK, [1, 0])
    bench.evaluate("(root) => root.times")
    seconds = time.perf_counter() - began
    bench.page.context.close()
    return seconds


def copy_review(first: Path, files: int) -> int:
    """Give the folder that many recordings, each with a review. Returns the number of words in each."""
    store = Store(first.parent)
    annotation = store.open(first.stem).document.annotation()
    if len(annotation.speakers) != 2 or not any(word.phones for word in annotation.words):
        raise RuntimeError("The hour was aligned without its speakers or its phones.")
    copies = [first.with_stem(f"hour-{number}") for number in range(1, files)]
    for path in copies:
        for suffix in ".wav", ".stm":
            path.with_suffix(suffix).hardlink_to(first.with_suffix(suffix))
    for path in copies:
        store.review(path.stem, lambda: annotation, audio=path, text=path.with_suffix(".stm"))
    return len(annotation.words)


def tour(benches: list[Locator], rows: list[list[int]], every: float) -> list[float]:
    moments = [time.time() * 1000 + 300 + every * number for number in range(len(rows[0]))]
    for bench, own in zip(benches, rows, strict=True):
        bench.evaluate(TOUR, [own, moments])
    return [took for bench in benches for took in bench.evaluate("(root) => root.times")]


def measure(benches: list[Locator], files: int, rounds: int, every: float) -> dict[str, float]:
    """Median milliseconds."""
    crowd = len(benches)
    for bench in benches:
        bench.evaluate("(root) => root.timeKey('c')")
    # Going round all the files, nobody meets one that the server still has in memory.
    turns = [[(step * crowd + own) % files for step in range(files // crowd + 4)] for own in range(crowd)]
    tour(benches, [rows[:-4] for rows in turns], 0)
    times = {"open": tour(benches, [rows[-4:] for rows in turns], every)}
    tour(benches, [[1, 0]] * crowd, 0)
    times["again"] = tour(benches, [[1, 0, 1, 0]] * crowd, every / 2)
    tour(benches, [[own] for own in range(crowd)], 0)
    for bench in benches:
        bench.evaluate("(root) => root.timeKey('q')")
        bench.evaluate(WORK, [rounds, THINKING_MS])
    work = [bench.evaluate("(root) => root.times") for bench in benches]
    times |= {name: [took for one in work for took in one[name]] for name in work[0]}
    if any(None in values for values in times.values()):
        raise RuntimeError("The view refused a key, so the times would not be those of real work.")
    return {name: median(values) for name, values in times.items()}


def main() -> None:
    options = arguments(__doc__)
    seconds, crowd, rounds, every = (30, 2, 2, 100) if options.quick else (3600, 5, 12, OPENING_EVERY_MS)
    talk = conversation(options.data, min(seconds, 120)) if options.data else made_up()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        first = Path(scratch, "corpus", "hour-0.wav")
        first.parent.mkdir()
        write_call(first, talk, copies := max(round(seconds * RATE / len(talk.voices)), 1))
        env = os.environ | {"ALIGNSCOPE_CACHE": f"{scratch}/cache", "ALIGNSCOPE_DATA": f"{scratch}/data"}
        with serving(first.parent, env=env, panel=False, options=["--model", "builtin"]) as server:
            new = first_review(browser, server.url)
            words = copy_review(first, files := 3 * crowd)
            benches = [open_page(browser, server.url)]
            while len(benches[0].evaluate(LISTED)) < files:  # until the server looks at its folder again
                time.sleep(0.5)
            alone = measure(benches, files, rounds, every)
            benches += [open_page(browser, server.url) for _ in range(crowd - 1)]
            together = measure(benches, files, rounds, every)
    print(f"{copies * len(talk.voices) / RATE / 60:.0f} min, two speakers, {words:,} words with phones\n")
    print(f"From the first request to a new server until an edit is saved and re-aligned: {new:.1f} s\n")
    header("work, median ms", "target", "one browser", f"{crowd} browsers", "ratio")
    for name, work, target in (
        ("next", "accept a word; the next is drawn and playing", "60"),
        ("edit", "move a word's edge; saved, re-aligned and drawn", "80"),
        ("phone", "move a phone's edge; saved and drawn", "80"),
        ("open", "open a recording, each their own, from the store", "ratio 3"),
        ("again", "open one that was open lately", "ratio 3"),
    ):
        row(work, target, f"{alone[name]:,.0f}", f"{together[name]:,.0f}", f"{together[name] / alone[name]:.1f}")


if __name__ == "__main__":
    main()
