"""The Review view in Chromium. What is asserted of an edit is read from the store on disk."""

import re
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import soundfile
from benchmarks.conversation import made_up, write_call
from benchmarks.review import write_repeated
from playwright.sync_api import expect

from alignscope import annotation
from alignscope.annotation.review import STORE_NAME, Store
from alignscope.speech import examples
from browser.pages import Bench

RECORD_SOUND = """(root) => {
  const start = AudioBufferSourceNode.prototype.start
  root.heard = []
  AudioBufferSourceNode.prototype.start = function (...when) {
    root.heard.push([...this.buffer.getChannelData(0)])
    start.apply(this, when)
  }
}"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """The example as "talk", with its emissions in a cache that the servers inherit."""
    scratch = tmp_path_factory.mktemp("review")
    (scratch / "corpus").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ALIGNSCOPE_CACHE", str(scratch / "cache"))
        write_repeated(
            scratch / "corpus/talk.wav", examples.AUDIO, examples.speech(), examples.TRANSCRIPT.read_text(), 1
        )
        (scratch / "corpus/unreadable.wav").write_text("not audio")
        (scratch / "corpus/unreadable.txt").write_text("some words")
        yield scratch / "corpus"


@pytest.fixture(scope="module")
def shared_server(serve, corpus):
    return serve(corpus)


@pytest.fixture
def open_bench(new_page, shared_server, corpus):
    (corpus / STORE_NAME).unlink(missing_ok=True)
    return lambda server=shared_server, folder=corpus: Bench(new_page(f"{server.url}?view=review"), folder)


@pytest.fixture
def bench(open_bench):
    return open_bench()


def test_a_whole_review_by_keyboard_typed_without_a_pause(bench):
    before = bench.stored("made")
    bench.press("/", "'made'", "Enter", "[", "Shift+ArrowRight", "ArrowRight", "Control+ArrowLeft")
    bench.press("Alt+ArrowRight", "f", "'a click, <b>here</b>'", "Enter")
    bench.press("/", "'little'", "Enter", "e", "'litle'", "Enter", "e", "'small'", "Enter", "Control+z", "Control+y")
    bench.press("/", "'old'", "Enter", "Delete", "/", "'came'", "Enter", "n", "'Fin'", "Enter", "u")
    bench.do("q", *["Enter"] * 25)
    expect(bench.saved).to_have_text("Saved")
    expect(bench.alert).to_be_empty()
    expect(bench.root.locator("aside")).to_contain_text("a click, <b>here</b>")
    text = examples.TRANSCRIPT.read_text().replace("little", "small").replace("old ", "") + " Fin"
    assert [entry.word.text for entry in bench.entries] == text.split()
    assert all(entry.reviewed for entry in bench.entries)
    assert bench.stored("made").start == pytest.approx(before.start + 0.029)
    assert (bench.stored("by").note, bench.stored("Fin").status) == ("a click, <b>here</b>", "unspoken")

    with bench.page.expect_download() as download:
        bench.do("x", "Enter")
    exported = annotation.loads(download.value.path().read_bytes(), download.value.suggested_filename)
    assert [word.text for word in exported.words] == text.split()
    assert exported.words[3].span == pytest.approx(bench.stored("made").span)


@pytest.fixture
def call(tmp_path):
    """The real call if it is there, and a word that each of its two speakers says first."""
    real = Path(__file__).resolve().parents[3] / "shared" / "data" / "call"
    if real.is_dir():
        for suffix in ".flac", ".stm":
            shutil.copyfile(real / f"call{suffix}", tmp_path / f"talk{suffix}")
        return tmp_path, "Jersey", "Texas"
    write_call(tmp_path / "talk.wav", made_up())
    return tmp_path, "computer", "lighthouse"


def tiers_in_praat(path):
    """Each tier's labelled intervals, as a script finds them."""
    script = Path(__file__).parents[1] / "annotation" / "fixtures" / "list.praat"
    command = ["praat", "--run", "--utf8", "--no-pref-files", f"--pref-dir={path.parent}", script, path, ""]
    tiers = {}
    for kind, *row in (row.split("¦") for row in subprocess.check_output(command, encoding="utf-8").split("¶\n")):
        if kind == "tier":
            intervals = tiers[row[0]] = []
        elif kind == "interval" and row[2]:
            intervals.append((row[2], pytest.approx(float(row[0])), pytest.approx(float(row[1]))))
    return tiers


def test_both_speakers_words_and_phones_are_corrected_and_leave_as_one_textgrid(call, serve, new_page):
    folder, first, second = call
    url = f"{serve(folder).url}?view=review"
    bench = Bench(new_page(url), folder)

    def word(text):
        return next(entry.word for entry in bench.entries if entry.word.text.startswith(text))

    bench.find(first)
    one = word(first)
    bench.press("y", "d", "ArrowRight", "Control+ArrowRight", "e", "'AX'", "Enter", "Escape", "]", "ArrowLeft")
    bench.find(second)
    if word(second).speaker == one.speaker:  # the made-up voices say the same
        bench.do("ArrowDown", "e", "'beacon'", "Enter")
        second = "beacon"
    two = word(second)
    bench.press("Shift+E", "'T EH1 K S IH0 Z'", "Enter", "[", "Shift+ArrowRight", "Alt+ArrowUp", "Delete")
    bench.do("Escape", "Alt+ArrowRight", "Shift+S", "Enter")
    expect(bench.saved).to_have_text("Saved")
    expect(bench.alert).to_be_empty()
    assert (word(first).phones[1].text, word(first).phones[1].end) == ("AX", pytest.approx(one.phones[1].end + 0.006))
    assert (word(first).end, word(second).start) == pytest.approx((one.end - 0.005, two.start + 0.025))
    assert len(word(second).phones) == 5
    given = [entry for entry in bench.entries if entry.speaker_by]
    assert [(entry.original_speaker, entry.word.speaker) for entry in given] == [(two.speaker, one.speaker)]

    # The mouse takes a phone in its row. While it holds an edge, another tab nudges that edge.
    bench.find(first)
    phone, other = word(first).phones[2], Bench(new_page(url), folder)
    bench.root.evaluate("(root) => root.bench.run('zoom_selection')")
    lane = bench.root.evaluate("(root, name) => root.bench.scene.tiers.speakers.indexOf(name)", one.speaker)
    down = bench.root.evaluate(
        "({ bench: { editor: { lanes } } }, n) => lanes.speakers[n].top - lanes.speech.top", lane
    )
    x, y = bench.point((phone.start + phone.end) / 2, "speech")
    bench.page.mouse.click(x, y + down)
    expect(bench.selected).to_have_text(phone.text)
    bench.drag(phone.start, phone.start - 0.01)
    edge = word(first).phones[2].start
    assert edge == pytest.approx(phone.start - 0.01, abs=0.002)
    bench.page.mouse.move(*bench.point(edge))
    bench.page.mouse.down()
    bench.page.mouse.move(*bench.point(edge - 0.008), steps=3)
    other.root.evaluate("(root) => root.bench.refresh()")
    other.find(first)
    other.do("y", "d", "ArrowRight")
    bench.root.evaluate("(root) => root.bench.refresh()")
    bench.do()
    bench.page.mouse.up()
    expect(bench.alert).to_contain_text("changed in another tab")
    assert word(first).phones[2].start == pytest.approx(edge + 0.005)

    other.page.set_viewport_size({"width": 820, "height": 700})
    for part in other.root.locator(".title"), other.root.get_by_role("button", name="Export"):
        expect(part).to_be_in_viewport(ratio=1)
        assert part.evaluate("(element) => element.scrollWidth <= element.clientWidth")
    with other.page.expect_download() as download:
        other.do("x", "Enter")
    download.value.save_as(path := folder / "out" / download.value.suggested_filename)
    assert path.name == "talk.TextGrid"
    if not shutil.which("praat"):
        pytest.skip("needs Praat to read the export")
    tiers, stored = tiers_in_praat(path), Store(folder).open("talk").document.annotation()
    assert list(tiers)[:4] == [f"{name} - {unit}" for name in stored.speakers for unit in ("words", "phones")]
    for speaker in stored.speakers:
        words = [word for word in stored.words if word.speaker == speaker and word.span]
        assert tiers[f"{speaker} - words"] == [(word.text, *word.span) for word in words]
        assert tiers[f"{speaker} - phones"] == [(p.text, p.start, p.end) for word in words for p in word.phones]
        assert all(word.phones and (word.phones[0].start, word.phones[-1].end) == word.span for word in words)


def test_a_mouse_drag_moves_a_shared_boundary_and_with_shift_opens_a_pause(bench):
    bench.find("made")
    start = bench.stored("made").start
    bench.drag(start, start + 0.06)
    moved = bench.stored("made")
    assert (moved.start, moved.status) == (pytest.approx(start + 0.06, abs=0.004), "manual")
    assert bench.stored("was").end == moved.start
    expect(bench.root.locator(".notice")).to_contain_text("“was”")
    bench.page.keyboard.down("Shift")
    bench.drag(moved.start + 0.005, moved.start + 0.055)
    assert bench.stored("made").start == pytest.approx(moved.start + 0.05, abs=0.004)
    assert bench.stored("was").end == moved.start


def test_playback_is_exact_to_the_sample_and_slower_at_the_same_pitch(bench, corpus):
    samples, rate = soundfile.read(corpus / "talk.wav", dtype="float32")
    bench.root.evaluate(RECORD_SOUND)
    bench.find("story")
    bench.do("[", "Control+ArrowRight")
    first, stop = (int(time * rate + 0.5) for time in bench.stored("story").span)
    word = samples[first:stop]
    assert np.array_equal(bench.hear("Tab"), word)
    assert np.array_equal(bench.hear(","), samples[first - 5600 : first])
    assert np.array_equal(bench.hear("."), samples[first : first + 5600])
    assert np.array_equal(bench.hear("Space"), samples[first - 8000 : stop + 8000])
    slow = bench.hear("Escape", "s", "s", "Tab")
    assert len(slow) == 2 * len(word)
    centres = [np.average(np.fft.rfftfreq(len(x)), weights=np.abs(np.fft.rfft(x)) ** 2) for x in (word, slow)]
    assert centres[1] == pytest.approx(centres[0], rel=0.15)
    bench.hear("l", "Space")
    bench.page.wait_for_function("(root) => root.heard.length > 1", arg=bench.root.element_handle())
    expect(bench.root.locator(".playhead")).to_be_visible()
    bench.do("Tab")
    expect(bench.root.locator(".playhead")).to_be_hidden()


def test_keys_lead_to_the_help_out_of_the_editor_past_a_bad_file_and_to_the_trellis(bench):
    bench.do("?")
    expect(bench.root.locator(".sheet")).to_contain_text("Snap to zero crossings")
    bench.do("Escape", "Escape", "Escape", "Tab")
    expect(bench.root.get_by_role("button", name="Loop")).to_be_focused()
    bench.do("c", "ArrowDown")
    expect(bench.root.locator(".empty")).to_contain_text("unreadable could not be aligned")
    bench.do("Tab", "ArrowUp")
    expect(bench.alert).to_be_empty()
    bench.press("t")
    expect(bench.root).to_be_hidden()


def test_an_edit_shows_as_saved_only_after_its_commit(bench, corpus):
    with closing(sqlite3.connect(corpus / STORE_NAME)) as other:
        other.execute("BEGIN IMMEDIATE")
        bench.press("Enter")
        expect(bench.alert).to_contain_text("not saved yet")
        expect(bench.saved).to_have_text("Saving…")
    expect(bench.saved).to_have_text("Saved")
    assert sum(entry.reviewed for entry in bench.entries) == 1


def test_a_second_tab_cannot_overwrite_unseen_and_its_later_keys_are_held_back(open_bench):
    first, second = open_bench(), open_bench()
    for bench in (first, second):
        bench.find("story")
    second.press("e", "'yarn'")  # an open field keeps it from looking again
    first.do("e", "'tale'", "Enter")
    second.do("Enter", "Delete")
    expect(second.alert).to_contain_text("changed in another tab")
    expect(second.alert).to_contain_text("Not applied, because they came after it: Delete")
    expect(second.saved).to_have_text("Not saved")
    expect(second.selected).to_have_text("tale")
    assert first.stored("tale")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's limits on another process")
def test_a_disk_that_takes_no_more_and_a_lost_connection_are_plain_to_see(open_bench, serve, corpus, tmp_path):
    folder = shutil.copytree(corpus, tmp_path / "corpus")
    server = serve(folder)
    bench = open_bench(server, folder)
    bench.do("Enter")
    word = bench.selected.inner_text()
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    bench.do("Enter")
    expect(bench.alert).to_contain_text("full")
    expect(bench.saved).to_have_text("Not saved")
    expect(bench.selected).to_have_text(word)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    bench.do("Enter")
    expect(bench.saved).to_have_text("Saved")

    server.process.send_signal(signal.SIGKILL)
    expect(bench.page.get_by_text("connection to the server is lost")).to_be_visible()
    expect(bench.saved).to_have_text("Disconnected")
    assert sum(entry.reviewed for entry in bench.entries) == 2


def test_with_no_folder_the_example_is_reviewed_and_its_edits_are_kept_for_that_browser(open_bench, server):
    bench = open_bench(server, None)
    bench.do("Enter")
    expect(bench.saved).to_have_attribute("title", re.compile("for this browser alone, until 7 days"))
    bench.page.reload()
    expect(bench.root.locator(".progress")).to_contain_text("1 of 25 reviewed")
    expect(open_bench(server, None).root.locator(".progress")).to_contain_text("0 of 25 reviewed")
