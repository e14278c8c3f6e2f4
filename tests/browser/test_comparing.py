"""Comparing and taking away, in Chromium: one walk from a kept alignment to the download and to Review."""

import shutil

from playwright.sync_api import expect

from alignscope import annotation
from alignscope.annotation.review import Store
from alignscope.speech import examples
from browser.pages import Explorer


def test_a_change_is_compared_and_its_words_are_downloaded_copied_and_reviewed(serve, new_page, tmp_path):
    shutil.copy(examples.AUDIO, tmp_path / "talk.flac")
    shutil.copy(examples.TRANSCRIPT, tmp_path / "talk.txt")
    server = serve(tmp_path / "talk.flac")
    explorer = Explorer(new_page(server.url))
    page = explorer.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(explorer.row("oracle")).to_contain_text("Identical.")

    page.get_by_role("tab", name="Compare").click()
    page.get_by_role("button", name="Keep this one").click()
    expect(page.get_by_text("No word moved.")).to_be_visible()
    page.get_by_role("button", name="All off").click()
    kept = explorer.row("The cost of dropping it went from").first
    expect(kept).to_contain_text("is kept")
    explorer.until("other", "y", "values.length > 0")
    kept.click()
    expect(page.get_by_role("slider", name=f"word “{examples.UNSPOKEN_WORD}”")).to_be_visible()

    theirs = {
        "name": "<i>theirs.ctm",
        "mimeType": "text/plain",
        "buffer": b"talk 1 0.0 0.2 This\ntalk 1 0.2 2 <b>voice",
    }
    page.locator("input[type=file]").last.set_input_files(theirs)
    expect(explorer.row("<b>voice")).to_contain_text("taken out of the text")

    page.get_by_role("tab", name="Take away").click()
    explorer.choose("Format", "Praat TextGrid")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the words").click()
    words = annotation.loads(download.value.path().read_bytes(), download.value.suggested_filename).words
    assert download.value.suggested_filename == "talk.TextGrid" and all(word.span and word.phones for word in words)
    page.get_by_role("button", name="Copy the command").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").endswith("--output ./talk.aligned.TextGrid")

    page.get_by_role("button", name="Send to Review").click()
    expect(page.locator(".workbench .word")).to_be_visible()
    assert [entry.word.span for entry in Store(tmp_path).open("talk").document.entries] == [w.span for w in words]

    page.goto(f"{server.url}?view=explore")  # the review has kept the costs
    expect(page.get_by_role("slider", name="Word skip")).to_have_attribute("aria-valuetext", "off", timeout=120_000)
    page.get_by_role("tab", name="Take away").click()
    expect(page.get_by_role("button", name="Send to Review")).to_be_enabled()
    assert "alignscope_explorer" not in server.log()  # as a traceback through our code would have it
