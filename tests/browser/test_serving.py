"""Logins and private uploads, as a browser meets them. tests/serving/test_access.py has what needs no browser."""

import re

import pytest
from playwright.sync_api import expect

from alignscope.speech import examples
from serving.sites import NAME, Site, write_corpus, write_people

ODD_NAME = "<i>Zoë</i>"


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return tmp_path_factory.mktemp("people") / "people.json"


@pytest.fixture(scope="module", params=["alignscope serve", "panel serve"])
def running_site(request, tmp_path_factory, people):
    write_people(people, ann="one")
    options = ["--password-file", people]
    if panel := request.param == "panel serve":
        form = people.with_name("form.html")  # Panel's own loads from the network
        form.write_text(
            '<form action="./login" method="post"><input name="username"><input name="password"><button>Log in</button>'
        )
        options = ["--basic-auth", people, "--cookie-secret", "a secret of the test's own"]
        options += ["--basic-login-template", form, "--logout-template", form]
    with Site(write_corpus(tmp_path_factory.mktemp("corpus")), *options, panel=panel) as site:
        yield site


@pytest.fixture
def site(running_site, people):
    write_people(people, ann="one", guest="two", bob="three", cy="four")
    return running_site


def log_in(page, name, password):
    page.locator("[name=username]").fill(name)
    page.locator("[name=password]").fill(password)
    page.get_by_role("button", name="Log in").click()
    return page


def upload(page):
    """Returns the address of the upload."""
    file = {"name": "mine.npz", "mimeType": "application/octet-stream", "buffer": examples.EMISSIONS.read_bytes()}
    page.wait_for_url(re.compile("recording=example"), timeout=200_000)
    page.locator("input[type=file]").set_input_files(file)
    page.wait_for_url(re.compile("recording=upload:mine"), timeout=300_000)
    return page.url


def assert_private(page, stranger):
    address = upload(page)
    page.reload()
    expect(page.get_by_role("combobox", name="Recording")).to_contain_text("mine", timeout=120_000)
    stranger.goto(address)
    expect(stranger.get_by_text("There is no “upload:mine")).to_be_visible(timeout=120_000)


def test_logging_out_ends_the_other_pages_and_the_old_cookie(site, new_page):
    page = log_in(new_page(f"{site.url}?view=review"), "cy", "four")
    expect(page.get_by_title("Logged in as cy")).to_be_visible(timeout=120_000)
    copy = new_page("about:blank")
    copy.context.add_cookies(page.context.cookies())
    copy.goto(f"{site.url}?view=review")
    expect(copy.locator(".workbench .title")).to_have_text(NAME)
    page.get_by_role("link", name="Log out").click()
    expect(page.locator("[name=password]")).to_be_visible()
    expect(copy.locator("[name=password]").or_(copy.get_by_text("Your login has ended"))).to_be_visible()
    expect(copy.locator(".workbench .title", has_text=NAME)).to_have_count(0)


def test_removal_from_the_file_ends_an_open_page(site, people, new_page):
    page = log_in(new_page(f"{site.url}?view=review"), "bob", "three")
    expect(page.locator(".workbench .title")).to_have_text(NAME, timeout=120_000)
    write_people(people, ann="one")
    expect(page.locator("[name=password]").or_(page.get_by_text("Your login has ended"))).to_be_visible()


def test_with_a_login_uploads_are_each_persons_own(site, new_page):
    url = f"{site.url}?view=explore&recording=example:speech"
    page, stranger = log_in(new_page(url), "guest", "two"), log_in(new_page(f"{site.url}?view=learn"), "ann", "one")
    expect(page.get_by_title("Logged in as guest")).to_be_visible(timeout=120_000)
    assert_private(page, stranger)


@pytest.mark.parametrize("options", [[], ["--basic-auth", "unused", "--cookie-secret", "own", "--oauth-optional"]])
def test_under_panel_serve_uploads_are_each_browsers_own_and_so_are_those_of_its_guests(options, new_page):
    with Site(None, *options, panel=True) as site:
        assert_private(new_page(site.url), new_page("about:blank"))


def test_a_wrong_password_can_be_tried_again_and_a_name_stays_text(new_page):
    with Site(None, "--password", "correct horse", panel=False) as site:
        page = log_in(new_page(f"{site.url}?view=learn&theme=dark"), ODD_NAME, "wrong")
        expect(page.get_by_role("alert")).to_have_text("Invalid name or password.")
        log_in(page, ODD_NAME, "correct horse")
        expect(page.locator(".account .user")).to_have_text(ODD_NAME, timeout=120_000)
        page.get_by_role("link", name="Log out").click()
        expect(page.get_by_text("You are logged out")).to_be_visible()
        log_in(page, "ann", "correct horse").wait_for_url(re.compile("view=learn.*theme=dark"))
