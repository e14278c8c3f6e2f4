"""Who gets the folder, from real servers on loopback. They are made to see 127.0.0.2 as another machine."""

import asyncio
import re
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

import psutil
import pytest
from benchmarks.browser import serving
from bokeh.util.token import generate_jwt_token, generate_session_id
from tornado.websocket import WebSocketClosedError

from alignscope.errors import InputError
from alignscope_explorer.server.serving import serve
from serving.proxy import Proxy
from serving.sites import Site, write_corpus, write_people
from serving.wire import Page

MOCK_PEER = """
from tornado.httpserver import HTTPServer
handle = HTTPServer.handle_stream
HTTPServer.handle_stream = lambda self, stream, address: handle(
    self, stream, ("192.0.2.7", 1) if address[0] == "127.0.0.2" else address
)
"""
AS_IF_LOCAL = {"Host": "localhost", "X-Forwarded-For": "127.0.0.1", "X-Real-Ip": "127.0.0.1"}
NOT_THIS_USER = [{"Host": "elsewhere.example"}, {"X-Forwarded-For": "192.0.2.7"}, {"Origin": "http://site.example"}]


def ask(port, path="/", form=None, **headers):
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        headers |= {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        return reply


def token_of(reply):
    return re.search(r'"token":"([^"]+)"', reply.text).group(1)


def offered(port, token, path="/app", **headers):
    """What a websocket with that token is given."""

    async def pull():
        try:
            page = await Page.join(port, token, path, headers)
        except ConnectionError:
            return "nothing"
        page.close()
        return "folder" if page.has("ReviewWidget") else "examples"  # only a folder opens on Review

    return asyncio.run(asyncio.wait_for(pull(), 120))


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """That of `panel serve --args FOLDER`, with the options that make it most trusting."""
    scratch = tmp_path_factory.mktemp("access")
    (scratch / "mock.py").write_text(MOCK_PEER)
    options = ["--setup", scratch / "mock.py", "--use-xheaders", "--allow-websocket-origin", "*"]
    with Site(write_corpus(scratch / "corpus"), *options, panel=True) as site:
        yield site.port


@pytest.fixture
def far_port(port):
    if sys.platform != "linux":
        pytest.skip("needs a second loopback address")
    with Proxy(port, source="127.0.0.2") as proxy:
        yield proxy.port


def test_this_machine_gets_the_folder_and_a_page_takes_one_websocket(port):
    token = token_of(ask(port, "/app?bokeh-session-id=chosen"))
    assert [offered(port, token) for _ in range(2)] == ["folder", "nothing"]
    assert ask(port, "/app?bokeh-session-id=chosen").status == 403


@pytest.mark.parametrize("headers", [{}, AS_IF_LOCAL])
def test_another_machine_gets_the_examples_whatever_it_claims(far_port, headers):
    assert offered(far_port, token_of(ask(far_port, "/app", **headers)), **headers) == "examples"
    own_token = generate_jwt_token(generate_session_id(), extra_payload={"headers": {"Host": "localhost"}})
    assert offered(far_port, own_token, **headers) == "examples"


def test_another_machine_cannot_join_a_page_of_this_one(port, far_port):
    token = token_of(ask(port, "/app"))
    assert offered(far_port, token, **AS_IF_LOCAL) == offered(far_port, token) == "nothing"
    assert offered(port, token) == "folder"


@pytest.mark.parametrize("headers", NOT_THIS_USER)
def test_a_web_site_or_a_proxy_does_not_count_as_this_machine(port, headers):
    assert offered(port, token_of(ask(port, "/app", **headers)), **headers) == "examples"
    assert offered(port, token_of(ask(port, "/app")), **headers) == "nothing"


def test_a_browsers_page_is_not_joined_without_its_cookie(far_port):
    cookie = {"Cookie": f"alignscope-browser={'a' * 32}"}
    token = token_of(ask(far_port, "/app", **cookie))
    assert [offered(far_port, token), offered(far_port, token, **cookie)] == ["nothing", "examples"]


@pytest.mark.parametrize("given", ["mistyped.json", "corpus/talk.json"])
def test_panels_own_login_opens_no_folder_with_a_missing_file_or_one_inside_it(tmp_path, given):
    write_people(write_corpus(tmp_path / "corpus") / "talk.json", ann=str(tmp_path / given))
    with Site(tmp_path / "corpus", "--basic-auth", tmp_path / given, "--cookie-secret", "own", panel=True) as site:
        reply = ask(site.port, "/login", {"username": "ann", "password": tmp_path / given})
        cookie = {"Cookie": "; ".join(line.split(";")[0] for line in reply.headers.get_all("Set-Cookie"))}
        assert offered(site.port, token_of(ask(site.port, "/app", **cookie)), **cookie) == "examples"
        assert "password file" in site.server.log()


@pytest.mark.parametrize("address", ["0.0.0.0", "", "::", "192.0.2.1", "localhost.example"])
@pytest.mark.parametrize("password", [None, ""])
def test_an_address_that_others_can_reach_needs_a_login(address, password, monkeypatch):
    monkeypatch.setattr("panel.io.server.get_server", lambda *_, **__: pytest.fail("it tried to listen"))
    with pytest.raises(InputError, match="needs a login"):
        serve(address=address, password=password)


def test_a_missing_folder_a_password_file_in_it_and_a_port_in_use_are_plain_errors(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        serve(tmp_path / "missing")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match="lies in the folder served"):
            serve(write_corpus(tmp_path) / "talk.wav", port=port, password_file=write_people(tmp_path / "talk.json"))
        with pytest.raises(InputError, match="it is in use"):
            serve(port=port)


def test_by_default_it_listens_on_loopback_and_tells_others_why_not():
    with serving(panel=False) as server:
        (address,) = (c.laddr for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN")
        assert address.ip == "127.0.0.1"
        token = token_of(ask(address.port))
        for headers in NOT_THIS_USER:
            reply = ask(address.port, **headers)
            assert reply.status == 403 and "only on its own machine" in reply.text
            assert offered(address.port, token, "", **headers) == "nothing"
        assert offered(address.port, token, "") == "examples"


def test_a_login_is_needed_for_page_and_websocket_and_stops_with_a_broken_file(tmp_path):
    people, form = write_people(tmp_path / "people.json", ann="one"), {"username": "ann", "password": "one"}
    with Site(write_corpus(tmp_path / "corpus"), "--password", people, panel=False) as site:
        assert ask(site.port).status == 302
        reply = ask(site.port, "/login?next=//site.example/?view=learn", form)
        assert reply.headers["Location"] == "./?view=learn"
        cookie = {"Cookie": reply.headers["Set-Cookie"].split(";")[0]}
        token = token_of(ask(site.port, **cookie))
        assert offered(site.port, token, "") == "nothing"
        assert offered(site.port, token, "", Origin="http://site.example", **cookie) == "nothing"

        people.unlink()
        for password in "one", people:
            assert ask(site.port, "/login", form | {"password": password}).status == 503
        assert ask(site.port, **cookie).status == 503
        assert site.server.log().count("cannot be read") == 1
        write_people(people, ann="one")

        async def log_out_with_a_page_open():
            page = await Page.join(site.port, token, "", cookie)
            await page.command("refresh")
            ask(site.port, "/logout", **cookie)
            with pytest.raises((ConnectionError, WebSocketClosedError)):
                await page.command("accept")

        asyncio.run(asyncio.wait_for(log_out_with_a_page_open(), 120))
        assert ask(site.port, **cookie).status == 302


def test_a_session_that_the_websocket_makes_is_styled_from_this_server(port):
    async def pull():
        page = await Page.join(port, generate_jwt_token(generate_session_id()), "/app")
        page.close()
        return page.document

    stylesheets = re.findall(r'"url":"([^"]*)"', asyncio.run(pull()))
    assert stylesheets
    assert [address for address in stylesheets if address.startswith("http")] == []
