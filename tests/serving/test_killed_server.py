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

from alignscope.annotation import Annotation, Interval, Word, read, write
from alignscope.annotation.review import STORE_NAME, Store
from alignscope_explorer.server.serving import serve
from review_store.spoken import assert_in_order
from serving.wire import Page

KILLS, WORDS = 50, 40


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "talk.wav", np.zeros(8000 * WORDS), 8000)
    words = (
        Word(f"w{i}", i, i + 1, speaker=speaker, phones=(Interval("ð", i, i + 0.5), Interval("ə", i + 0.5, i + 1)))
        for i in range(WORDS)
        for speaker in ("Ann", "Bob")
    )
    write(Annotation(WORDS, tuple(words)), tmp_path / "talk.TextGrid")
    return tmp_path


async def random_edit(page, rng, sent):
    """Ann's words have the even ids, and their edges and phones are moved. Bob's are given away."""
    word, what = rng.randrange(WORDS - 1), rng.choice(["end", "phone", "speaker"])
    if what == "speaker":
        await page.command("select", id=2 * word + 1)
        sent.append(((word, what), f"Voice {rng.random()}"))
        return await page.command("give", text=sent[-1][1])
    sent.append(((word, what), word + (rng.uniform(0.6, 1.4) if what == "end" else rng.uniform(0.45, 0.55))))
    return await page.command("move", id=2 * word, edge="end", time=sent[-1][1], phone=0 if what == "phone" else None)


def edited(document):
    """What the edits have set, in the form in which they were sent."""
    found = {}
    for word in range(WORDS):
        anns, bobs = document[2 * word], document[2 * word + 1]
        values = anns.end_by and anns.word.end, anns.phone_pins.get(1), bobs.speaker_by and bobs.word.speaker
        found |= {(word, what): value for what, value in zip(["end", "phone", "speaker"], values, strict=True) if value}
    return found


async def edit_until_killed(server, port, rng):
    """What each edit that was acknowledged set, and what the one in flight was to set."""
    while server.is_alive():
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            break
        await asyncio.sleep(0.01)
    page = await Page.open(port)
    await page.command("refresh")
    sent, done = [], 0
    with suppress(ConnectionError, WebSocketClosedError):
        while True:
            assert (await random_edit(page, rng, sent))["failure"] is None
            if (done := done + 1) == 1:
                asyncio.get_running_loop().call_later(rng.uniform(0, 0.15), server.kill)
    page.close()
    return sent[:done], sent[done:]


def test_no_acknowledged_edit_is_missing_after_the_server_is_killed_50_times(folder):
    # Each server is forked from a process that has done the imports, which would otherwise take most of the time.
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["alignscope_explorer.server.page", "alignscope_explorer.review.view"])
    rng, expected, saved = random.Random(0), {}, 0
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

        document = Store(folder).open("talk.TextGrid").document
        kept = acknowledged + [edit for edit in in_flight if edit in edited(document).items()]
        expected |= dict(kept)
        saved += len(kept)
        assert edited(document) == expected
        assert_in_order(document)
        with closing(sqlite3.connect(folder / STORE_NAME)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("SELECT count(*) FROM edits").fetchone() == (saved,)

    review = Store(folder).open("talk.TextGrid")
    assert all(review.undo() for _ in range(saved))
    assert review.document.annotation().words == read(folder / "talk.TextGrid").words
