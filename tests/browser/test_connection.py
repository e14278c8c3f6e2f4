"""Cut lines and restarts. What is asserted of an edit is read from the store on disk."""

import re

import pytest
from playwright.sync_api import expect

from serving.sites import NAME, Site, stored_words, write_corpus, write_people

LOST = "The connection to the server is lost"


@pytest.fixture(scope="module", params=["alignscope serve", "panel serve"])
def running_site(request, tmp_path_factory):
    with Site(write_corpus(tmp_path_factory.mktemp("corpus")), panel=request.param == "panel serve") as site:
        yield site


@pytest.fixture
def site(running_site):
    yield running_site
    running_site.proxy.mend()


def watched(page):
    """Wait until the page watches its connection, and mark it, so that a reload shows."""
    expect(page.locator("html")).to_have_attribute("data-connection", "open", timeout=120_000)
    page.evaluate("window.isFirstLoad = true")
    page.on("dialog", lambda dialog: pytest.fail(f"a prompt stood in the way: {dialog.type}"))
    return page


def until_reloaded(page):
    page.wait_for_function("!window.isFirstLoad && document.documentElement.dataset.connection == 'open'")


def at_word(page, word):
    expect(page.locator(".workbench .word")).to_have_text(f"w{word}", timeout=120_000)
    expect(page.locator(".workbench")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".workbench")).to_be_focused()
    return page


def review_url(site, word):
    return f"{site.url}?view=review&recording={NAME}&reviewing={word}&edge=end&window={word - 1},{word + 2}"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_explore_stands_still_while_cut_off_and_returns_to_its_costs(site, new_page):
    page = watched(new_page(f"{site.url}?view=explore&recording=example:speech&word_cost=7"))
    slider = page.get_by_role("slider", name="Word skip")
    expect(slider).to_have_attribute("aria-valuetext", "7", timeout=120_000)
    slider.focus()
    box = slider.bounding_box()
    site.proxy.cut()
    expect(page.get_by_text(LOST)).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.mouse.click(box["x"] + 10, box["y"] + 5)
    expect(slider).to_have_attribute("aria-valuetext", "7")
    site.proxy.mend()
    until_reloaded(page)
    expect(slider).to_have_attribute("aria-valuetext", "7")
    expect(page.locator(".unapplied")).to_be_hidden()


def test_learn_notices_a_silent_cut_and_lists_the_score_that_never_arrived(site, new_page):
    page = watched(new_page(f"{site.url}?view=learn"))
    score = page.get_by_label("a in frame 1", exact=True)
    before = score.input_value(timeout=300_000)  # the kernels may have to be compiled
    site.proxy.stall()
    score.fill("-7.5")
    score.press("Enter")
    expect(page.get_by_text(LOST)).to_be_visible()
    site.proxy.mend(forget=True)
    until_reloaded(page)
    expect(page.locator(".unapplied li")).to_have_text(["Not confirmed: a in frame 1 = -7.5"])
    expect(score).to_have_value(before)
    page.get_by_role("button", name="Dismiss").click()
    page.reload()
    expect(watched(page).locator(".unapplied")).to_be_hidden()


def test_keys_typed_into_a_silence_that_ends_are_applied_once_and_in_order(site, new_page):
    page = at_word(watched(new_page(review_url(site, 2))), 2)
    site.proxy.stall()
    press(page, "Shift+ArrowRight")
    expect(page.get_by_text(LOST)).to_be_visible()
    press(page, "Shift+ArrowRight", "d", "e", "x", "Enter")
    expect(page.get_by_text("Waiting for the connection")).to_contain_text("Shift+→ Shift+→ Alt+→ E “x”")
    site.proxy.mend()
    expect(page.locator(".workbench .word")).to_have_text("x")
    expect(page.get_by_text(LOST)).to_be_hidden()
    words = stored_words(site.folder)
    assert (words[2].end, words[3].text) == (pytest.approx(3.05), "x")
    assert page.evaluate("window.isFirstLoad")


def test_an_edit_whose_answer_is_lost_is_not_repeated_and_the_keys_after_it_are_listed(site, new_page):
    page = at_word(watched(new_page(review_url(site, 7))), 7)
    site.proxy.stall(replies_only=True)
    press(page, "Shift+ArrowRight")
    expect(page.get_by_text(LOST)).to_be_visible()
    site.proxy.cut()
    press(page, "Delete", "e", "<", "b", ">")
    site.proxy.mend()
    until_reloaded(page)
    expect(page.locator(".unapplied li")).to_have_text(
        [re.compile("not confirmed.* Shift\\+→, with “w7” at 0:07.0 in talk"), re.compile("applied: Delete E “<b>”")]
    )
    at_word(page, 7)
    words = stored_words(site.folder)
    assert (len(words), words[7].text, words[7].end) == (12, "w7", pytest.approx(8.025))


def test_a_restart_keeps_the_login_and_the_place(new_page, tmp_path):
    people = write_people(tmp_path / "people.json", ann="one")
    with Site(write_corpus(tmp_path / "corpus"), "--password", people, panel=False) as site:
        page = new_page(review_url(site, 4))
        page.get_by_label("Your name").fill("ann")
        page.get_by_label("Password").fill("one")
        page.get_by_role("button", name="Log in").click()
        at_word(watched(page), 4).keyboard.press("d")
        page.wait_for_url(re.compile("reviewing=5"))
        site.kill()
        expect(page.locator(".saved")).to_have_text("Disconnected")
        press(page, "u")
        site.start()
        until_reloaded(page)
        expect(at_word(page, 5).locator(".unapplied li")).to_have_text(re.compile("^Not applied: U, from “w5”"))
        assert stored_words(site.folder)[5].span == (5, 6)
