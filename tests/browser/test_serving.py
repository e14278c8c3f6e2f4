import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from alignscope.errors import InputError
from alignscope_explorer.server.serving import serve as serve_forever


@contextmanager
def running(**options):
    code = f"from alignscope_explorer.serving import serve; serve(port=0, **{options!r})"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline()).group(), process
        finally:
            process.kill()


def status(url, path, **headers):
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def handshake_status(url, origin):
    return status(url, "/ws", Connection="Upgrade", Upgrade="websocket", Origin=origin)


@pytest.mark.parametrize("address", ["0.0.0.0", "", "::", "192.0.2.1", "localhost.example"])
@pytest.mark.parametrize("password", [None, ""])
def test_an_address_that_others_can_reach_needs_a_login(address, password, monkeypatch):
    monkeypatch.setattr("panel.io.server.get_server", lambda *_, **__: pytest.fail("it tried to listen"))
    with pytest.raises(InputError, match="needs a login"):
        serve_forever(address=address, password=password)


def test_a_port_in_use_and_a_missing_folder_are_plain_errors(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        serve_forever(tmp_path / "missing")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code = f"from alignscope_explorer.serving import serve; serve(port={taken.getsockname()[1]})"
        assert "it is in use" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr


def test_by_default_it_listens_on_loopback_and_answers_only_to_its_names(new_page):
    with running() as (url, process):
        listening = [c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        expect(new_page(url).get_by_role("tab", name="Learn")).to_be_visible()
        assert status(url, "/", Host="elsewhere.example") == 200
        assert handshake_status(url, "http://elsewhere.example") == 403


def test_with_a_password_nothing_opens_before_the_login_whose_pages_stay_on_this_machine(new_page):
    with running(password="correct horse") as (url, _):
        assert handshake_status(url, url.rstrip("/")) == 403
        page = new_page(url)
        for password in "wrong", "correct horse":
            page.get_by_label("Your name").fill("ann")
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Log in").click()
            expect(page.get_by_text("Invalid" if password == "wrong" else "Learn").first).to_be_visible()
        page.goto(f"{url}logout")
        expect(page.get_by_text("You are logged out")).to_be_visible()
        page.goto(url)
        expect(page.get_by_label("Password")).to_be_visible()
