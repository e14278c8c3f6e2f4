"""A new user's whole job in Chromium: drop, explore, correct and export, through reloads, Back and a restart."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
import soundfile
from benchmarks.browser import free_port, serving
from playwright.sync_api import expect

from alignscope import annotation
from alignscope.speech import examples
from browser.pages import Bench, Explorer

TEXT = examples.TRANSCRIPT.read_bytes()
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"


@pytest.fixture
def mp3(tmp_path, monkeypatch):
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    soundfile.write(path := tmp_path / "talk.mp3", *soundfile.read(examples.AUDIO))
    return path.read_bytes()


def until_address_has(page, *parts):
    page.wait_for_function("(parts) => parts.every((part) => location.search.includes(part))", arg=parts)
    return page.url


def recording_of(page):
    return page.get_by_role("combobox", name="Recording")


def slider(page, name):
    return page.get_by_role("slider", name=name)


def test_a_dropped_mp3_is_explored_corrected_and_exported_and_nothing_is_lost(mp3, new_page, tmp_path):
    port = free_port()
    with serving(port=port, panel=False) as server:
        explorer = Explorer(page := new_page(server.url))
        explorer.drop(**{"talk.mp3": mp3, "talk.txt": TEXT})
        expect(recording_of(page)).to_have_text("talk.mp3 (upload)")
        explorer.press_on("Skip cost, all tokens")(0.6)
        page.mouse.up()
        cost = slider(page, "Skip cost, all tokens").get_attribute("aria-valuetext")
        until_address_has(page, "upload:talk", f"skip_cost={cost}")

        page.get_by_role("tab", name="Review").click()
        bench = Bench(page, None)
        bench.find("story")
        bench.do("e", "'tale'", "Enter", "]", "Shift+ArrowLeft")
        facts = bench.root.locator(".details").inner_text()
        until_address_has(page, "view=review", "edge=end")
        page.reload()
        expect(Bench(page, None).root.locator(".details")).to_have_text(facts, use_inner_text=True)

        page.go_back()
        Explorer(page).until("word boxes", "word", "values.includes('tale')")
        expect(slider(page, "Skip cost, all tokens")).to_have_attribute("aria-valuetext", cost)
        page.go_forward()
        expect(bench.selected).to_have_text("tale")
        address = until_address_has(page, "view=review", "edge=end")
        page.goto("about:blank")

    with serving(port=port, panel=False) as server:
        bench = Bench(page := new_page(address), None)
        expect(bench.root.locator(".details")).to_have_text(facts, use_inner_text=True)
        with page.expect_download() as download:
            bench.do("x", "Enter")
        exported = annotation.loads(download.value.path().read_bytes(), download.value.suggested_filename)
        assert [word.text for word in exported.words if word.status == "manual"] == ["tale"]

        page.get_by_role("tab", name="Explore").click()
        expect(slider(page, "Skip cost, all tokens")).to_have_attribute("aria-valuetext", cost)
        page.get_by_role("button", name="Remove upload…").click()
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(recording_of(page)).to_have_text(examples.SPEECH_TITLE)
        assert not [path for path in (tmp_path / "cache").rglob("*") if path.suffix in (".npz", ".wav")]
        assert "Traceback" not in server.log()


def test_a_link_brings_a_colleague_to_the_same_view_selection_costs_and_theme(serve, new_page):
    explorer = Explorer(page := new_page(serve(examples.EMISSIONS).url))
    page.get_by_role("button", name="Pipeline’s costs").click()
    page.get_by_role("button", name="chain").click()
    page.get_by_role("button", name="Toggle theme").click()
    until_address_has(page, "topology=chain", "theme=dark")
    page.mouse.click(*explorer.point("words", explorer.data("word boxes", "left")[1] + 0.1, 0.7))
    until_address_has(page, "word=1")
    page.keyboard.press("+")
    address = until_address_has(page, "viewport=")

    other = Explorer(new_page(address))
    expect(slider(other.page, "word “voice”")).to_be_enabled()
    other.until("best path", "y", f"JSON.stringify(values) == '{explorer.data('best path', 'y')}'.replaceAll(' ', '')")
    assert parse_qs(urlsplit(other.page.url).query) == parse_qs(urlsplit(address).query)
    for dark in page, other.page:
        expect(dark.locator("body")).to_have_css("background-color", "rgb(18, 18, 18)")
        expect(dark.get_by_role("button", name="Forward")).to_have_css("color", "rgb(232, 234, 237)")
        expect(dark.get_by_role("button", name="ctc", exact=True)).to_have_css("color", "rgb(255, 255, 255)")


def test_dropped_files_wait_in_sight_and_a_wrong_one_spoils_nothing(page):
    explorer, tray = Explorer(page), page.locator(".tray")
    explorer.drop(**{"photo.png": PNG, "old.txt": b"Words for something else"})
    expect(explorer.error).to_contain_text("photo.png is not an audio or video file")
    expect(tray.get_by_text("old.txt")).to_be_visible()
    page.reload()
    Explorer(page).drop(**{"mine.npz": examples.EMISSIONS.read_bytes()})
    expect(tray.get_by_role("button", name="Open these")).to_be_visible()
    expect(recording_of(page)).to_have_text(examples.SPEECH_TITLE)

    explorer.drop(**{"long.txt": "語 ".encode() * 5000})
    expect(explorer.error).to_be_visible()
    expect(recording_of(page)).to_have_text(examples.SPEECH_TITLE)
    tray.get_by_role("button", name="Take away text").click()
    expect(tray.get_by_text("long.txt")).to_be_hidden()
    tray.get_by_role("button", name="Open these").click()
    expect(recording_of(page)).to_have_text("mine.npz (upload)")
    expect(tray).to_be_hidden()

    explorer.drop(**{"vocab.json": b'["a", "b"]'})
    tray.get_by_role("button", name="Clear").click()
    expect(tray).to_be_hidden()


def test_text_typed_over_a_served_file_is_an_edit_that_can_be_undone(mp3, new_page, tmp_path):
    (tmp_path / "talk.txt").write_bytes(TEXT)
    with serving(tmp_path / "talk.mp3", panel=False) as server:
        explorer = Explorer(page := new_page(server.url))
        page.get_by_role("button", name="Transcript…").click()
        page.get_by_role("textbox", name="Transcript").fill(TEXT.decode().replace("ships", "boats"))
        page.get_by_role("button", name="Align", exact=True).click()
        expect(page.get_by_text(re.compile("edited in its review: 1 typed"))).to_be_visible()
        page.reload()
        Explorer(page).until("word boxes", "word", "values.includes('boats')")
        page.get_by_role("button", name="Undo the typed text").click()
        explorer.until("word boxes", "word", "values.includes('ships')")
    assert (tmp_path / "talk.txt").read_bytes() == TEXT


def test_the_header_is_worked_by_keys(page):
    page.get_by_role("tab", name="Explore").press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", selected=True, name="Learn")).to_be_visible()
    until_address_has(page, "view=learn")
