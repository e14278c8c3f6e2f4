import re

import numpy as np
import pytest
from playwright.sync_api import expect

from alignscope_explorer.learn import editing
from alignscope_explorer.state.recording import SmallExample

FITS = """(part) => {
  const {left, right, width} = part.getBoundingClientRect()
  return width && left >= 0 && right <= innerWidth
}"""


@pytest.fixture
def learn(new_page, server):
    page = new_page(f"{server.url}?view=learn")
    page.get_by_text("2. The tie fault").click()
    expect(page.get_by_text("chosen path, score −3")).to_be_visible()
    return page


def type_into(page, label, text):
    box = page.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")


def test_a_teacher_shows_the_tie_fault_with_the_real_torchaudio(learn):
    pytest.importorskip("torchaudio")
    learn.get_by_role("button", name="Play").click()
    expect(learn.get_by_text("Frame 0, state")).to_be_visible()
    expect(learn.get_by_text("traced back")).to_be_visible()
    learn.get_by_role("button", name="Next", exact=True).click()
    expect(learn.get_by_text("the tie rule decides")).to_be_visible()
    learn.get_by_role("button", name="Next", exact=True).click()
    expect(learn.get_by_text("chosen path, score −4")).to_be_visible()
    expect(learn.get_by_text("default, score −3")).to_be_visible()
    expect(learn.get_by_role("row", name=re.compile("real torchaudio.*a b b −4 1 worse"))).to_be_visible()
    learn.get_by_role("button", name="Run the sweep").click()
    learn.get_by_role("button", name="Open the smallest failure").click(timeout=180_000)
    expect(learn.get_by_role("row", name=re.compile(r"^default 0$"))).to_be_visible()
    expect(learn.get_by_text(re.compile("Here real torchaudio .* missed the optimum"))).to_be_visible()


def test_an_edited_example_is_realigned_and_shared_as_a_url(learn, new_page):
    type_into(learn, "a in frame 1", "0")
    expect(learn.get_by_text("chosen path, score −1")).to_be_visible()
    type_into(learn, "Transcript", "a <b>")
    expect(learn.get_by_text("chosen path, score −3")).to_be_visible()
    expect(learn.get_by_text("Step 1 of 4")).to_be_hidden()
    learn.get_by_role("button", name="Back to the lesson").click()
    expect(learn.get_by_label("a in frame 1")).to_have_value("−2")
    learn.get_by_role("cell", name="Your own example").click()
    type_into(learn, "∅ in frame 0", "-1.0004")
    expect(learn.get_by_role("button", name="frame 0, state 0: −1.0004")).to_be_visible()
    learn.get_by_label("∅ in frame 0").press("ArrowUp")
    expect(learn.get_by_label("∅ in frame 0")).to_have_value("−0.0004")
    learn.get_by_role("button", name="Copy link").click()
    expect(learn).to_have_url(re.compile("example="))
    shared = new_page(learn.url)
    expect(shared.get_by_label("<b> in frame 2")).to_have_value("−3")
    expect(shared.get_by_label("a in frame 1")).to_have_value("0")
    expect(shared.get_by_role("row", name="default a a <b>")).to_be_visible()
    for width in 1024, 760, 390:
        shared.set_viewport_size({"width": width, "height": 800})
        for part in (
            shared.get_by_label("<b> in frame 2"),
            shared.get_by_label("Skip cost"),
            shared.get_by_role("button", name="frame 2, state 3"),
            shared.get_by_role("row", name="default a a <b>"),
        ):
            shared.wait_for_function(FITS, arg=part.element_handle())


def test_a_mistake_is_explained_and_leaves_the_example_alone(learn):
    type_into(learn, "a in frame 1", "lots")
    expect(learn.get_by_text("“lots” is not a number.")).to_be_visible()
    expect(learn.get_by_label("a in frame 1")).to_have_value("−2")
    type_into(learn, "Transcript", "a a a")
    expect(learn.get_by_text(re.compile("needs 5 frames"))).to_be_visible()
    type_into(learn, "Transcript", "a")
    learn.get_by_role("button", name="frame 1, state 1").click()
    expect(learn.get_by_text("Frame 1, state 1 (a).")).to_be_visible()


def test_a_window_cut_out_of_real_speech_arrives_in_learn(page):
    page.get_by_role("tab", name="Cut out").click()
    page.get_by_role("button", name="Cut out this window").click()
    page.get_by_role("button", name=re.compile("Learn")).click()
    expect(page.get_by_role("cell", name="The window you cut out")).to_be_visible()
    expect(page.get_by_text("chosen path, score")).to_be_visible()


def test_the_largest_example_still_fits_in_a_link(new_page, server):
    scores = np.random.default_rng(0).normal(size=(editing.MAX_FRAMES, editing.MAX_LABELS))
    labels = tuple(f"t{column}" for column in range(editing.MAX_LABELS))
    link = editing.to_link(SmallExample(scores, tuple(range(1, editing.MAX_TOKENS + 1)), labels))
    page = new_page(f"{server.url}?view=learn&example={link}")
    expect(page.get_by_label("t31 in frame 39")).to_be_attached()
