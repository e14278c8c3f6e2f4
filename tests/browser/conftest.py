"""A real server and a real Chromium. Every page fails its test if it raises, or if a request leaves the machine."""

import os
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from benchmarks.browser import chromium, serving
from playwright.sync_api import expect

from alignscope.speech import align_recording, examples

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """So that no page is waited for while its server compiles the pipeline."""
    align_recording(examples.EMISSIONS, examples.TRANSCRIPT)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright keeps an event loop running, which other tests would find."""
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def serve():
    """`serve(folder=None, env=None)` starts a server that lasts for the module. It has .url, .process and .log()."""
    with ExitStack() as servers:
        yield lambda path=None, env=None: servers.enter_context(serving(path, env={**os.environ, **(env or {})}))


@pytest.fixture(scope="module")
def server(serve):
    """A bare server: examples, uploads and the default model."""
    return serve()


@pytest.fixture
def new_page(browser):
    """`new_page(url)` opens a page as a visitor of its own."""
    contexts, faults = [], []

    def stay_local(route):
        faults.append(f"a request left the machine: {route.request.url}")
        route.abort()

    def new_page(url, width=1440, height=900):
        context = browser.new_context(viewport={"width": width, "height": height})
        contexts.append(context)
        context.set_default_timeout(60_000)
        context.route(lambda address: urlsplit(address).hostname not in (None, "127.0.0.1", "localhost"), stay_local)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"the page raised: {error}"))
        page.goto(url)
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(new_page, server):
    return new_page(server.url)
