"""The Explore tab in Chromium. What is drawn on a canvas is read from the data behind it."""

import io
import re
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from benchmarks.explorer import write_long
from PIL import Image, ImageColor
from playwright.sync_api import expect

import alignscope as als
from alignscope.speech import Audio, Transcript, examples
from alignscope_explorer.ui import theme
from browser.pages import CHOICES, NAMED, Explorer

HAS_TORCHAUDIO = find_spec("torchaudio") is not None
RECORD_SOUND = """() => {
  const start = AudioBufferSourceNode.prototype.start
  window.heard = []
  AudioBufferSourceNode.prototype.start = function (...when) {
    heard.push([...this.buffer.getChannelData(0)])
    start.apply(this, when)
  }
}"""


@pytest.fixture
def explorer(page, server):
    yield Explorer(page)
    assert "alignscope_explorer" not in server.log()  # as a traceback through our code would have it


def saved(save=np.savez, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def test_the_first_screen_shows_the_best_path_and_a_drag_moves_it_before_the_button_is_let_go(explorer):
    page, emissions = explorer.page, examples.speech()
    tokens = Transcript.from_emissions(emissions).tokens
    assert explorer.data("best path", "y") == als.align(emissions.log_probs, tokens).states.tolist()
    for control in *page.get_by_role("slider").all(), page.get_by_role("tab", name="Check"):
        expect(control).to_be_in_viewport(ratio=1)
    if HAS_TORCHAUDIO:
        expect(explorer.row("torchaudio 2")).to_contain_text("Identical.")
        explorer.until("torchaudio", "y", "values.length > 0")
    page.evaluate(f"() => {{ window.heat = {NAMED}('emission image').data }}")

    explorer.press_on("Skip cost, all tokens")(0.15)
    cost = float(page.get_by_role("slider", name="Skip cost, all tokens").get_attribute("aria-valuetext"))
    expected = als.align(emissions.log_probs, tokens, skip_cost=cost)
    explorer.until_summary(f"{-expected.score:.2f}".rstrip("0.") + " ")
    assert explorer.data("best path", "y") == expected.states.tolist()
    assert explorer.data("moved", "left") and len(explorer.data("skip", "x")) > 0
    page.mouse.up()

    if HAS_TORCHAUDIO:
        expect(page.get_by_text("torchaudio knows only ctc without skips")).to_be_visible()
    expect(page.get_by_title(re.compile("The path changes at")).first).to_be_visible()
    page.get_by_role("button", name="corridor").click()
    page.wait_for_function(f"!{NAMED}('trellis').renderers.find((r) => r.glyph.tags[0] == 'corridor').visible")
    assert page.evaluate(f"window.heat === {NAMED}('emission image').data")


def test_the_first_screens_instruction_is_true_and_a_word_keeps_its_own_cost_in_sight(explorer):
    page, word = explorer.page, examples.UNSPOKEN_WORD
    instruction = page.get_by_text(f"The voice does not say “{word}”").inner_text()
    explorer.until("fit", "fit", "values.length > 0")
    assert explorer.data("fit", "text")[np.argmin(explorer.data("fit", "fit"))] == word
    explorer.press_on(re.search("Drag (.+) to its middle", instruction)[1])(0.5)
    page.mouse.up()
    explorer.until("dropped words", "word", f"values.join() == '{word}'")
    explorer.until_summary(f"{len(word) + 1} tokens skipped")
    page.get_by_role("button", name="All off").click()
    explorer.until("dropped words", "word", "values.length == 0")

    explorer.click_word(word)
    expect(page.get_by_title(re.compile("Dropped below"))).to_be_visible()
    explorer.press_on(f"word “{word}”")(0.1)
    page.mouse.up()
    explorer.until("dropped words", "word", "values.length == 1")
    explorer.click_word("voice")
    expect(explorer.row(f"word “{word}”")).to_be_visible()
    explorer.button("Forget own costs").click()
    explorer.until("dropped words", "word", "values.length == 0")


def test_the_worst_stretch_is_found_heard_pinned_and_saved(explorer):
    page = explorer.page
    page.evaluate(RECORD_SOUND)
    page.keyboard.press("w")
    expect(page.get_by_text("Stretch 1 of 1")).to_be_visible()
    expect(explorer.row(examples.UNSPOKEN_WORD)).to_have_attribute("aria-selected", "true")
    explorer.until("word boxes", "word", "!values.includes('voice')")

    start, end = page.evaluate(f"[{NAMED}('time').start, {NAMED}('time').end]")
    page.keyboard.press("Space")
    cursor = page.locator(".cursor")
    expect(cursor).to_be_visible()
    np.testing.assert_allclose(page.evaluate("heard[0]"), Audio(examples.AUDIO).read(start, end), atol=1e-6)
    expect(cursor).to_be_hidden()
    explorer.click_word("lighthouse")
    expect(page.get_by_role("slider", name="word “lighthouse”")).to_be_visible()
    explorer.button("▶ Word").click()
    page.wait_for_function("heard.length == 2 && heard[1].length < heard[0].length / 3")

    explorer.button("Pin").click()
    explorer.until("pin", "x", "values.length == 1")
    x, y = explorer.point("trellis", *(explorer.data("pin", axis)[0] for axis in "xy"))
    page.mouse.click(x + 4, y - 4)
    explorer.until("selected cell", "left", "values.length == 1")
    page.keyboard.press("p")
    explorer.until("pin", "x", "values.length == 0")

    with page.expect_download() as saving:
        explorer.button("Save").click()
    picture = np.asarray(Image.open(saving.value.path()).convert("RGB"))
    assert picture.shape[0] > 400 and (picture == ImageColor.getrgb(theme.PATH)).all(axis=2).sum() > 500


def test_a_small_dark_window_shows_all_that_it_should(new_page, server):
    explorer = Explorer(page := new_page(server.url + "?theme=dark", 1280, 720))
    spacing = f"Bokeh.index.find_one({NAMED}('emissions')).frame.bbox.height / {NAMED}('emissions rows').data.y.length"
    page.wait_for_function(f"{spacing} >= 9")
    assert explorer.data("emissions rows", "label") == explorer.data("emission labels", "label")
    explorer.button("Labels").click()
    explorer.until("emissions rows", "label", "values.length > 20")
    explorer.button("Labels").click()
    explorer.until("emissions rows", "label", "values.length < 20")
    page.mouse.move(*explorer.point("trellis", 8, 10))
    expect(page.get_by_text("far from any good path")).to_be_visible()

    explorer.press_on("Skip cost, all tokens")(0.3)
    page.mouse.up()
    page.keyboard.press("t")
    expect(page.get_by_role("row", selected=True)).to_be_in_viewport(ratio=1)
    explorer.until("cell numbers", "text", "values.length > 0")
    seconds, row = (explorer.data("best path", axis)[5] for axis in "xy")
    page.mouse.move(*explorer.point("trellis", seconds, row))
    expect(page.locator(".bk-Tooltip")).to_contain_text(
        re.compile(rf"frame:\s*{int(seconds / 0.02)}\s*state:\s*{row}\s*value:\s*0.000")
    )
    cost = page.get_by_role("slider", name="Skip cost, all tokens").get_attribute("aria-valuetext")
    view = page.evaluate(f"{NAMED}('time').start")

    explorer.button("Transcript…").click()
    colours = page.get_by_role("button", name="close").evaluate(
        "(it) => [getComputedStyle(it).color, getComputedStyle(it.closest('.MuiPaper-root')).backgroundColor]"
    )
    ink, paper = (np.mean([*map(float, re.findall(r"[\d.]+", colour)[:3])]) for colour in colours)
    assert abs(ink - paper) > 150
    typed = examples.speech().text.replace("little ", "")
    page.get_by_role("textbox", name="Transcript").fill(typed)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    explorer.button("Transcript…").click()
    expect(page.get_by_role("textbox", name="Transcript")).to_have_value(typed)
    explorer.button("Align").click()
    expect(explorer.button("Undo the typed text")).to_be_visible()
    expect(page.get_by_role("slider", name="Skip cost, all tokens")).to_have_attribute("aria-valuetext", cost)
    assert page.evaluate(f"{NAMED}('time').start") == view

    # As beside JupyterLab's file browser: the window stays wide, and the container does not.
    page.locator(".explore").evaluate("(element) => element.style.setProperty('max-width', '700px', 'important')")
    page.wait_for_function(f"Bokeh.index.find_one({NAMED}('trellis')).el.getBoundingClientRect().left < 40")
    page.wait_for_function(f"Bokeh.index.find_one({NAMED}('trellis')).frame.bbox.right < 700")
    for control in page.locator(".explore").locator("button:visible, input[type=range], canvas:visible").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= 740, control.inner_text()


def test_the_tie_example_shows_torchaudios_fault_from_the_verdict_to_the_arithmetic(explorer):
    pytest.importorskip("torchaudio")
    page = explorer.page
    explorer.choose("Recording", examples.TIE_TITLE)
    expect(explorer.row("torchaudio 2")).to_contain_text("Worse than ours by 1.")
    expect(explorer.row("oracle")).to_contain_text("Identical.")
    explorer.until("torchaudio’s fault", "x", "values.length == 1")
    assert (
        explorer.data("differs", "left")
        and explorer.data("cell numbers", "text")
        and explorer.data("back-pointers", "x_end")
    )
    page.mouse.click(*explorer.point("trellis", *(explorer.data("torchaudio’s fault", axis)[0] for axis in "xy")))
    expect(page.get_by_text("the tie rule decides")).to_contain_text("which is worse by 1")
    expect(explorer.row("torchaudio’s path")).to_contain_text("−4")
    page.keyboard.press("d")
    expect(page.get_by_text("1 of 1")).to_be_visible()


def test_one_click_provokes_a_tie_and_shows_it(explorer):
    page = explorer.page
    explorer.button("Next tie").click()
    expect(page.get_by_text("the tie rule decides")).to_be_visible()
    expect(page.get_by_role("combobox", name="Round to")).not_to_have_text("none")
    explorer.until("cell numbers", "text", "values.length > 0")
    explorer.choose("Round to", "4")
    explorer.until("tie", "x", "values.length > 0")
    page.get_by_role("tab", name="Ties").click()
    expect(page.get_by_text(re.compile("There are .* best paths"))).to_be_visible()
    expect(explorer.row("in the band")).to_be_visible()


def test_a_chosen_alternative_is_drawn_and_the_oracle_runs_on_a_window(explorer):
    page = explorer.page
    expect(explorer.row("oracle").first).to_contain_text("Identical.")
    page.get_by_role("tab", name="Alternatives").click()
    page.get_by_role("cell", name="3", exact=True).click()
    explorer.until("alternative", "y", "values.length > 0")
    explorer.until("differs", "left", "values.length > 0")


def test_a_window_is_cut_out_as_python_and_handed_to_learn(explorer):
    page = explorer.page
    page.get_by_role("tab", name="Cut out").click()
    page.get_by_role("button", name="Cut out this window").click()
    expect(page.locator("pre")).to_contain_text("als.align(log_probs, tokens)")
    page.get_by_role("button", name="Edit it in Learn").click()
    expect(page.get_by_role("tab", name="Learn")).to_have_attribute("aria-selected", "true")
    expect(page.locator("pre")).to_be_hidden()


def test_dropped_emissions_open_for_their_visitor_alone_and_words_stay_text(explorer, new_page, server):
    emissions = examples.speech()
    files = {
        "mine.npy": saved(np.save, emissions.log_probs),
        "tokens.txt": "\n".join(emissions.vocabulary).encode(),
        "mine.txt": emissions.text.replace("voice", "<i>voice</i>").encode("utf-16"),
    }
    explorer.drop(**files)
    expect(explorer.page.get_by_role("combobox", name="Recording")).to_have_text("mine.npy (upload)")
    explorer.until("dropped words", "word", f"values.includes('{examples.UNSPOKEN_WORD}')")
    expect(explorer.page.locator("i", has_text="voice")).to_have_count(0)
    other = Explorer(new_page(server.url))
    other.page.get_by_role("combobox", name="Recording").click()
    expect(other.page.locator(CHOICES)).to_have_text([examples.SPEECH_TITLE, examples.TIE_TITLE])


def test_dropped_audio_waits_for_typed_text_and_goes_through_the_model(explorer):
    pytest.importorskip("transformers")
    page = explorer.page
    explorer.drop(**{"talk.flac": examples.AUDIO.read_bytes()})
    expect(page.get_by_text("Now drop its transcript")).to_be_visible()
    page.get_by_role("button", name="Transcript…").click()
    expect(page.get_by_label("Model")).to_have_count(0)
    page.get_by_role("textbox", name="Transcript").fill("This voice was made by a computer.")
    page.get_by_role("button", name="Align", exact=True).click()
    expect(page.get_by_role("combobox", name="Recording")).to_have_text("talk.flac (upload)", timeout=300_000)
    explorer.until("word boxes", "word", "values.join(' ') == 'This voice was made by a computer.'")


def test_an_error_is_told_in_plain_words_and_leaves_the_work_in_place(explorer):
    explorer.press_on("Word skip")(0.5)
    explorer.page.mouse.up()
    explorer.until("dropped words", "word", "values.length == 1")
    explorer.drop(**{"<b>bad.npz": saved(log_probs=np.zeros((5, 7)), vocabulary=["-", "a"], tokens=[1])})
    expect(explorer.error).to_contain_text("<b>bad.npz has 7 columns, but the vocabulary has 2 labels")
    expect(explorer.page.get_by_role("combobox", name="Recording")).to_have_text(examples.SPEECH_TITLE)
    assert explorer.data("dropped words", "word") == [examples.UNSPOKEN_WORD]
    explorer.page.get_by_role("button", name="Dismiss").click()
    expect(explorer.error).to_be_hidden()


def test_of_a_long_recording_only_the_viewport_is_sent_down_to_single_cells(serve, new_page, tmp_path):
    seconds = write_long(tmp_path / "long.npz", None, 30_000)
    shutil.copy(examples.EMISSIONS, tmp_path / "short.npz")
    server = serve(tmp_path / "long.npz")
    explorer = Explorer(new_page(server.url))
    page = explorer.page
    assert len(explorer.data("best path", "x")) < 1200
    assert page.evaluate(f"{NAMED}('trellis image').data.image[0].length") < 250_000

    page.mouse.move(*explorer.point("emissions", seconds / 3, 3))
    while page.evaluate(f"{NAMED}('time').end - {NAMED}('time').start") > 0.4:
        page.mouse.wheel(0, -120)
    explorer.until("cell numbers", "text", "values.length > 0")
    assert explorer.data("best path", "x")[0] == pytest.approx(seconds / 3, abs=5)
    if HAS_TORCHAUDIO:
        expect(explorer.row("torchaudio 2")).to_contain_text("Identical.")

    explorer.choose("Recording", "short")
    explorer.until("best path", "x", "values[0] < 0.02")
    assert "alignscope_explorer" not in server.log()  # as a traceback through our code would have it


def test_a_cold_start_says_that_it_is_compiling(serve, new_page, tmp_path):
    server = serve(env={"NUMBA_CACHE_DIR": str(tmp_path)})
    expect(new_page(server.url).get_by_text("Compiling the aligner")).to_be_visible()
    server.process.terminate()
