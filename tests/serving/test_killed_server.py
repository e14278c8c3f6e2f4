import asyncio
import multiprocessing
import random
import signal
import socket
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
import soundfile
from benchmarks.browser import free_port
from tornado.websocket import WebSocketClosedError

from alignscope.annotation import Annotation, Word, write
from alignscope.annotation.review import STORE_NAME, Store
from alignscope_explorer.server.serving import serve
from serving.wire import Page

KILLS, WORDS = 50, 40


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "talk.wav", np.zeros(8000 * WORDS), 8000)
    write(Annotation(WORDS, tuple(Word(f"w{i}", i, i + 1) for i in range(WORDS))), tmp_path / "talk.TextGrid")
    return tmp_path


async def edit_until_killed(server, port, rng):
    """The (word, time) of each edit that was acknowledged, and of the one that was not."""
    while server.is_alive():
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            break
        await asyncio.sleep(0.01)
    page = await Page.open(port)
    await page.command("refresh")
    sent = []
    with suppress(ConnectionError, WebSocketClosedError):
        while True:
            word = rng.randrange(WORDS - 1)
            sent.append((word, word + rng.uniform(0.6, 1.4)))
            assert (await page.command("move", id=word, edge="end", time=sent[-1][1]))["failure"] is None
            if len(sent) == 1:
                asyncio.get_running_loop().call_later(rng.uniform(0, 0.15), server.kill)
    page.close()
    return sent[:-1], sent[-1]


def test_no_acknowledged_edit_is_missing_after_the_server_is_killed_50_times(folder):
    # Each server is forked from a process that has done the imports, which would otherwise take most of the time.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["alignscope_explorer.server.page", "alignscope_explorer.review.view"])
    rng, ends, saved = random.Random(0), [float(word + 1) for word in range(WORDS)], 0
    for _ in range(KILLS):
        port = free_port()
        server = processes.Process(target=serve, args=(folder,), kwargs={"port": port})
        server.start()
        try:
            acknowledged, in_flight = asyncio.run(asyncio.wait_for(edit_until_killed(server, port, rng), 180))
        finally:
            server.kill()
            server.join()
        assert acknowledged and server.exitcode == -signal.SIGKILL

        words = Store(folder).open("talk.TextGrid").document.annotation().words
        kept = acknowledged + [in_flight] * (words[in_flight[0]].end == in_flight[1])
        for word, time in kept:
            ends[word] = time
        saved += len(kept)
        assert [word.span for word in words] == list(zip([0, *ends], ends, strict=False))
        with closing(sqlite3.connect(folder / STORE_NAME)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("SELECT count(*) FROM edits").fetchone() == (saved,)

    review = Store(folder).open("talk.TextGrid")
    assert all(review.undo() for _ in range(saved))
    assert [entry.word.span for entry in review.document.entries] == [(i, i + 1) for i in range(WORDS)]
