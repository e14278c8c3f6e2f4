"""The kernel's end of a view in a notebook."""

import asyncio

import panel as pn

from alignscope_explorer.state.state import State
from alignscope_explorer.ui.jupyter import Frame


def test_what_was_just_added_is_sent_whole_though_a_patch_from_the_page_comes_first():
    layout, sent = pn.Column(), []

    async def talk():
        frame = Frame(layout, [State()], lambda: layout.append(pn.pane.Str("latecomer")))
        frame.send = lambda _, buffers: sent.append(buffers[0])
        for kind in "open", "drawn", "patch":
            frame._receive(
                {"kind": kind, "page": "a", "dark": False, "files": [], "text": '{"events": []}', "last": True}
            )
        await asyncio.sleep(0)

    asyncio.run(talk())
    assert b"latecomer" in sent[-1]
