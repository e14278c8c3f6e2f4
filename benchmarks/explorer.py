"""How quickly the explorer answers in Chromium on an hour of speech, and whether closed pages free their memory.

Times are taken in the page, from the change of the control to the end of the paint that shows the server's answer.
`--only sliders` times every slider on an hour of mixed speech: to the path in view, and until the whole has followed.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from alignscope.speech import Transcript, examples, save_emissions
from benchmarks.browser import chromium, serving
from benchmarks.mismatch import Copies, source

HOUR_FRAMES = 180_000
MOVE_MS = 30  # between an answer and the next move of a drag
SESSION_SECONDS = 35  # Bokeh looks for closed pages every 17 s, and keeps each for 15 s

PICTURE = """() => {
  const image = window.Bokeh?.documents[0]?.get_model_by_name("trellis image")
  const view = image && Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name("trellis"))
  return image?.data.image.length > 0 && view?.has_finished()
}"""
STOPWATCH = """() => {
  window.named = (name) => Bokeh.documents[0].get_model_by_name(name)
  const once = (signal) => new Promise((done) => signal.connect(function slot() { signal.disconnect(slot); done() }))
  window.timed = async (act, answer) => {
    const answered = once(answer.change), began = performance.now()
    act()
    await Promise.race([answered, new Promise((_, fail) => setTimeout(fail, 60000, new Error("no answer")))])
    await once(Bokeh.index.find_one(named("trellis")).repainted)
    return performance.now() - began
  }
}"""
LOOK = """([start, end]) => timed(() => named("time").setv({start, end}), named("trellis image").properties.data)"""
# The summary changes with every preview, and again when the whole follows.
MOVE = """async (input, [position, pause]) => {
  const summary = named("summary"), began = performance.now()
  const move = () => { input.value = position; input.dispatchEvent(new Event("input")) }
  const inView = await timed(move, summary.properties.text), shown = summary.text
  while (/follows|aligning/.test(summary.text)) await timed(() => {}, summary.properties.text)
  const whole = performance.now() - began
  await new Promise((done) => setTimeout(done, pause))
  return [inView, whole, shown]
}"""
TRAVEL = """([start, end, word]) => {
  const query = new URLSearchParams({recording: new URLSearchParams(location.search).get("recording"), word})
  history.replaceState(null, "", `?${query}&viewport=${start},${end}`)
  dispatchEvent(new PopStateEvent("popstate"))
}"""
SETTLED = """([start]) =>
  Math.abs(named("time").start - start) < 0.1 && /^score/.test(named("summary").text)
  && Math.abs(named("trellis image").data.x[0] - start) < 0.1"""
SLIDERS = {
    "skip": "Skip cost, all tokens",
    "a word's own": "Skip cost, word",
    "word skip": "Word skip, per token",
    "wildcard": "Wildcard, per frame",
}
WORST = (570, 695)  # the seconds of mixed.npz that have a wrong transcript
LONGEST_PAUSE_MS = 500  # after the whole has followed; the layer, the ties and the flip points begin within it


def write_long(path: Path, data: Path | None, frames: int) -> float:
    """clean.npz, or the example without its unspoken word, repeated. Returns the seconds."""
    if data:
        with np.load(data / "emissions" / "clean.npz") as saved:
            scores, tokens, vocabulary = saved["log_probs"], saved["tokens"], saved["vocabulary"]
    else:
        emissions = examples.speech()
        spoken = Transcript.from_text(emissions.text.replace(f" {examples.UNSPOKEN_WORD} ", " "), emissions)
        scores, tokens, vocabulary = (
            emissions.log_probs,
            np.append(spoken.tokens, emissions.delimiter),
            emissions.vocabulary,
        )
    copies = -(-frames // len(scores))
    tokens = np.tile(tokens, copies)
    if not data:
        tokens = np.insert(tokens, len(tokens) // 2, vocabulary.index("Q"))  # something for the slider to skip
    np.savez(
        path,
        log_probs=np.tile(scores, (copies, 1)),
        tokens=tokens,
        vocabulary=vocabulary,
        frame_seconds=0.02,
    )
    return copies * len(scores) * 0.02


def first_picture(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(url, wait_until="commit")
    page.wait_for_function(PICTURE, timeout=300_000, polling=20)
    return page


def wait_for_comparison(page: Page) -> None:
    """Until then torch is being imported."""
    page.get_by_role("cell", name="torchaudio").wait_for()
    page.get_by_role("cell", name="Loading…").first.wait_for(state="detached", timeout=120_000)


def time_moves(browser: Browser, path: Path, seconds: float, moves: int) -> dict[str, list[float]]:
    random = np.random.default_rng(0)
    with serving(path) as server:
        page = first_picture(browser, server.url)
        wait_for_comparison(page)
        page.evaluate(STOPWATCH)

        def look(views: list[tuple[float, float]]) -> list[float]:
            times = []
            for start, span in views:
                times.append(page.evaluate(LOOK, [start, start + span]))
                page.wait_for_timeout(MOVE_MS)
            return times

        spans = np.geomspace(0.95 * seconds, 0.4, moves)
        results = {
            "zoom, from everything down to cells": look([((seconds - span) * 0.6, span) for span in spans]),
            "pan by a tenth of a 10 s view": look(
                [(min(seconds / 3 + move, seconds - 10 - move / 50), 10) for move in range(moves)]
            ),
            "jump to another 10 s": look([(start, 10) for start in random.uniform(0, seconds - 10, moves)]),
        }
        page.close()
    return results


def mixed_hours(folder: Path, data: Path | None) -> Iterator[tuple[str, Path, float, int]]:
    """Each file, with its seconds and its words. Without the real data, the example stands in."""
    mixed = source(data, "mixed")
    copies = range(5 if data else 30)
    kinds = [("plain copies", False), ("permuted copies", True), ("saved tokens, so no pins", True)]
    for name, permuted in kinds if data else kinds[:1]:
        emissions, text = Copies(mixed, permuted).job(copies, copies)
        path = folder / f"{name.split()[0]}.npz"
        if name.startswith("saved"):
            emissions = replace(emissions, tokens=Transcript.from_text(text, emissions).tokens)
        else:
            path.with_suffix(".txt").write_text(text, encoding="utf-8")
        save_emissions(emissions, path)
        yield name, path, emissions.duration, len(text.split())


def time_sliders(browser: Browser, folder: Path, data: Path | None, moves: int) -> None:
    """Each slider from the costs that the recording opens with, and with a pause of any length before each move."""
    random = np.random.default_rng(0)
    # The example is searched whole at once, and there the other two may change nothing, and so repaint nothing.
    sliders = SLIDERS if data else {name: SLIDERS[name] for name in ("skip", "word skip")}
    print(f"| median, ms | in view | {' | '.join(sliders)} | slowest | the whole | the path in view is |")
    print(f"|---|---|{'--:|' * (len(sliders) + 2)}---|")
    for name, path, seconds, words in mixed_hours(folder, data):
        first, last = (2 * seconds / 5 + edge for edge in WORST) if data else (seconds / 2, seconds / 2 + 20)
        views = {
            "10 s that fit": (seconds / 4, seconds / 4 + 10),
            "10 s of the worst stretch": ((first + last) / 2, (first + last) / 2 + 10),
            "all of the worst stretch": (first, last),
            "everything": (0, seconds),
        }
        has_pins = not name.startswith("saved")  # without them, the whole takes seconds
        with serving(path) as server:
            page = first_picture(browser, server.url)
            page.evaluate(STOPWATCH)
            page.wait_for_function("location.search.includes('recording=')")
            for view, (start, end) in list(views.items())[slice(None) if has_pins and data else slice(1, None, 2)]:
                found = {}
                for slider, label in sliders.items():
                    page.evaluate(TRAVEL, [start, end, int(words * (start + end) / 2 / seconds)])
                    page.wait_for_timeout(MOVE_MS * 5)
                    page.wait_for_function(SETTLED, arg=[start], timeout=300_000)
                    control = page.get_by_role("slider", name=label)
                    found[slider] = [
                        control.evaluate(MOVE, [position, random.uniform(0, LONGEST_PAUSE_MS)])
                        for position in [45, 90, 130][:moves]
                    ]
                in_view, whole, shown = zip(*(move for each in found.values() for move in each), strict=True)
                cells = [median(move[0] for move in each) for each in found.values()] + [max(in_view), median(whole)]
                standing = ", ".join(sorted(set(map(_standing, shown))))
                print(f"| {name} | {view} | {' | '.join(f'{cell:,.0f}' for cell in cells)} | {standing} |", flush=True)
            page.close()


def _standing(summary: str) -> str:
    return "not yet known" if "aligning" in summary else "provisional" if "provisional" in summary else "exact"


def memory_after_pages(browser: Browser, pages: int, rest: float) -> dict[int, float]:
    """The server's resident megabytes, after each quarter of the pages has been opened and closed."""
    readings = {}
    with serving() as server:
        for opened in range(1, pages + 1):
            page = first_picture(browser, server.url)
            wait_for_comparison(page)
            page.close()
            if opened % (pages // 4) == 0:
                time.sleep(rest)
                readings[opened] = psutil.Process(server.process.pid).memory_info().rss / 1e6
    return readings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with emissions/clean.npz and mixed.npz")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument("--pages", type=int, default=40, help="how many to open and close; 0 leaves that part out")
    parser.add_argument("--only", choices=["sliders"], help="leave the other parts out")
    arguments = parser.parse_args()
    quick, pages = arguments.quick, min(arguments.pages, 4) if arguments.quick else arguments.pages

    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        time_sliders(browser, Path(scratch), None if quick else arguments.data, 1 if quick else 3)
        if arguments.only:
            return
        path = Path(scratch, "long.npz")
        seconds = write_long(path, arguments.data, 3000 if quick else HOUR_FRAMES)
        results = time_moves(browser, path, seconds, 4 if quick else 40)
        print(f"\n| explorer (moves on {seconds / 60:.0f} min) | median, ms | 90th percentile, ms |\n|---|--:|--:|")
        for name, times in results.items():
            slow = quantiles(times, n=10, method="inclusive")[-1] if len(times) > 1 else times[0]
            print(f"| {name} | {median(times):,.0f} | {slow:,.0f} |", flush=True)
        if pages >= 4:
            print("\n| pages opened and closed | server's memory, MB |\n|--:|--:|")
            for opened, megabytes in memory_after_pages(browser, pages, 0 if quick else SESSION_SECONDS).items():
                print(f"| {opened} | {megabytes:,.0f} |")


if __name__ == "__main__":
    main()
