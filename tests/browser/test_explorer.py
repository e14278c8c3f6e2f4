"""The Explore tab in Chromium. What is drawn on a canvas is read from the data behind it."""

import io
import re
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
from benchmarks.explorer import write_long
from playwright.sync_api import expect

import alignscope as als
from alignscope.speech import Transcript, examples
from browser.pages import CHOICES, NAMED, Explorer

HAS_TORCHAUDIO = find_spec("torchaudio") is not None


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
    for control in *page.get_by_role("slider").all(), page.get_by_role("tab", name="Compare"):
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


def test_a_clicked_word_gets_its_own_slider_with_its_flip_point(explorer):
    word = explorer.data("word boxes", "word").index(examples.UNSPOKEN_WORD)
    middle = (explorer.data("word boxes", "left")[word] + explorer.data("word boxes", "right")[word]) / 2
    explorer.page.mouse.click(*explorer.point("words", middle, 0.7))
    expect(explorer.page.get_by_title(re.compile("Dropped below"))).to_be_visible()
    drag = explorer.press_on(f"word “{examples.UNSPOKEN_WORD}”")
    drag(0.1)
    explorer.until("dropped words", "word", "values.length == 1")
    drag(1)
    explorer.until("dropped words", "word", "values.length == 0")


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
    expect(explorer.row("torchaudio takes this")).to_contain_text("−4")
    page.keyboard.press("d")
    expect(page.get_by_text("1 of 1")).to_be_visible()


def test_rounding_provokes_ties_and_a_key_steps_to_them(explorer):
    explorer.choose("Round to", "4")
    explorer.until("tie", "x", "values.length > 0")
    explorer.page.get_by_role("tab", name="Ties").click()
    expect(explorer.page.get_by_text(re.compile("There are .* best paths"))).to_be_visible()
    expect(explorer.row("in the band")).to_be_visible()
    explorer.page.keyboard.press("t")
    expect(explorer.page.get_by_text("the tie rule decides")).to_be_visible()
    explorer.until("cell numbers", "text", "values.length > 0")


def test_a_chosen_alternative_is_drawn_and_the_oracle_runs_on_a_window(explorer):
    page = explorer.page
    expect(explorer.row("oracle").first).to_contain_text("Not run")
    page.get_by_role("button", name="Zoom in until the oracle can run").click()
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
    if HAS_TORCHAUDIO:
        expect(explorer.row("torchaudio 2")).to_contain_text("Zoom in")

    page.mouse.move(*explorer.point("emissions", seconds / 3, 10))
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
