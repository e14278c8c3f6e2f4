"""A closed page leaves nothing in memory. The server runs in this process, so that its objects can be seen."""

import gc
import time
import weakref

import panel as pn
import pytest
from benchmarks.browser import free_port
from benchmarks.explorer import PICTURE
from playwright.sync_api import expect

from alignscope.speech import examples
from alignscope_explorer.server import page as shell


@pytest.fixture
def states(monkeypatch):
    """The state of each page that is still in memory."""
    alive, make = weakref.WeakSet(), shell.State

    def remember(**params):
        alive.add(state := make(**params))
        return state

    monkeypatch.setattr(shell, "State", remember)
    return alive


@pytest.fixture
def url():
    port = free_port()
    soon = {"unused_session_lifetime_milliseconds": 4000, "check_unused_sessions_milliseconds": 200}
    where = {"address": "127.0.0.1", "port": port, "websocket_origin": f"127.0.0.1:{port}"}
    thread = pn.serve(lambda: shell.page(), threaded=True, show=False, **where, **soon)
    while thread.server_id not in pn.state._servers:
        time.sleep(0.05)
    yield f"http://127.0.0.1:{port}/"
    thread.stop()
    thread.join()


def test_a_closed_page_frees_its_state(new_page, url, states, caplog):
    caplog.set_level("WARNING", "panel")  # captured records would hold on to the page
    page = new_page(url)
    page.wait_for_function(PICTURE, timeout=300_000)
    page.locator("input[type=file]").set_input_files(examples.EMISSIONS)
    expect(page.get_by_role("combobox", name="Recording")).to_contain_text(examples.EMISSIONS.name)
    page.get_by_role("tab", name="Alternatives").click()
    expect(page.get_by_role("cell", name="the best path")).to_be_visible()
    assert len(states) == 1

    page.close()
    for _ in range(30):
        time.sleep(0.5)
        gc.collect()
        if not states:
            break
    assert not states
