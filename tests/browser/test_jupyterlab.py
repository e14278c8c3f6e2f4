"""The views in a real JupyterLab, with no network."""

from pathlib import Path

import nbformat
import pytest
from benchmarks.browser import PAINTED
from benchmarks.jupyter import Notebook, jupyterlab, write_notebook
from playwright.sync_api import expect

from alignscope.speech import examples

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
NAMED = "Bokeh.documents[0].get_model_by_name"
EXPLORE, CHANGE, ROW, REVIEW, WORDS, LEARN = range(6)
CELLS = [
    "from alignscope_explorer import Controls, Pictures, explore\napp = explore(skip_cost=0)\napp",
    "app.state.skip_cost = 2",
    "import panel as pn\npn.Row(Controls(app.state), Pictures(app.state, height=400))",
    "from alignscope_explorer.review import ReviewView\nview = ReviewView(explore().state)\nview",
    "from alignscope.speech import examples\nprint(view.annotation.text)",
    nbformat.read(NOTEBOOKS / "tie-fault.ipynb", as_version=4).cells[-1].source,
]


@pytest.fixture
def notebook(new_page, tmp_path):
    write_notebook(tmp_path / "views.ipynb", CELLS)
    with jupyterlab(tmp_path) as address:
        page = new_page(address.format("views.ipynb"), width=1280)
        page.context.set_default_timeout(300_000)
        yield Notebook(page)


def draws_what_python_has(notebook, index):
    frame = notebook.view(index)
    frame.wait_for_function(PAINTED)
    score = notebook.evaluate("f'{-app.alignment.score:.2f}'.rstrip('0').rstrip('.')")
    frame.wait_for_function(f"(score) => {NAMED}('summary').text.includes(score)", arg=score)
    cost = notebook.evaluate("f'{app.state.skip_cost:g}'")
    expect(frame.get_by_role("slider", name="Skip cost, all tokens")).to_have_attribute("aria-valuetext", cost)
    return frame


def until(notebook, expression):
    for _ in range(600):
        if notebook.evaluate(expression):
            return
        notebook.page.wait_for_timeout(100)
    pytest.fail(f"Never true: {expression}")


def test_views_last_through_run_all_keys_a_dark_theme_a_rerun_a_reload_and_reopening(notebook, tmp_path):
    page = notebook.page
    notebook.command("notebook:run-all-cells")
    assert examples.UNSPOKEN_WORD in notebook.cells[WORDS]["outputs"][0]["text"]
    draws_what_python_has(notebook, ROW)
    explorer = draws_what_python_has(notebook, EXPLORE)
    assert notebook.evaluate("app.state.skip_cost") == 2

    # Under a resting pointer, the keys are JupyterLab's.
    whole = notebook.evaluate("app.state.viewport")
    notebook.cell(EXPLORE).locator(".jp-InputPrompt").click()
    notebook.cell(EXPLORE).locator("iframe").hover(position={"x": 500, "y": 200})
    page.keyboard.press("+")
    page.keyboard.press("ArrowDown")
    expect(notebook.cell(CHANGE)).to_contain_class("jp-mod-active")
    assert notebook.evaluate("[app.state.viewport, app.state.cell]") == [whole, None]

    # After a click they are the view's. To JupyterLab, these would retype the cell, cut it and add one.
    for index in LEARN, REVIEW, EXPLORE:
        frame = notebook.view(index)
        expect(
            frame.locator({LEARN: ".matrix input", REVIEW: ".word", EXPLORE: "canvas"}[index]).first
        ).to_be_attached()
        assert frame.evaluate("document.documentElement.scrollWidth <= innerWidth"), "cut off by the file browser"
        notebook.cell(index).locator("iframe").click(position={"x": 2, "y": 2})
        for key in "rxa":
            page.keyboard.press(key)
    page.keyboard.press("+")
    until(notebook, f"list(app.state.viewport) != {whole}")
    assert [(cell["cell_type"], cell["source"]) for cell in notebook.cells] == [("code", source) for source in CELLS]
    explorer.get_by_role("slider", name="Skip cost, all tokens").press("Home")
    until(notebook, "app.state.skip_cost == 0")

    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    explorer.wait_for_function(f"{NAMED}('summary').text_color == '#e8eaed'")

    notebook.run(EXPLORE)
    notebook.run(CHANGE)
    draws_what_python_has(notebook, EXPLORE)
    notebook.reload()
    draws_what_python_has(notebook, EXPLORE)
    expect(notebook.cell(EXPLORE).get_by_text("Run this cell to see")).to_be_hidden()
    expect(notebook.view(REVIEW).locator(".word")).to_be_visible()
    assert (tmp_path / "views.ipynb").stat().st_size < 20_000

    notebook.shut_down()
    notebook.reload()
    for index in EXPLORE, REVIEW, LEARN:
        notebook.select(index)
        expect(notebook.cell(index).get_by_text("Run this cell to see")).to_be_visible()
        expect(notebook.cell(index).locator("iframe")).to_have_count(0)
