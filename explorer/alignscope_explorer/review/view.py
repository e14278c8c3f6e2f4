"""The Review view: ties a session to the browser, and to the selection that the page's views share."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn

from alignscope.annotation import Annotation
from alignscope.errors import InputError
from alignscope_explorer.review.commands import COMMANDS
from alignscope_explorer.review.corpus import corpus_at
from alignscope_explorer.review.explaining import moment_of, recording_of
from alignscope_explorer.review.scene import scene, tiers
from alignscope_explorer.review.session import Effects, Session
from alignscope_explorer.review.strays import Strays
from alignscope_explorer.review.widget import ReviewWidget
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.runner import describe, is_served
from alignscope_explorer.state.state import State

_SOUND_THREADS = ThreadPoolExecutor(4, "alignscope-sound")


class ReviewView(pn.viewable.Viewer):
    """Reviews the recordings under `folder`, or with no folder the recording that `state` has open."""

    def __init__(self, state: State, folder: str | Path | None = None) -> None:
        super().__init__()
        self._state = state
        corpus = None if folder is None else corpus_at(Path(folder).resolve(), state.model)
        self._session = Session(corpus, Strays(state.access, pn.state.user), pn.state.user)
        # One thread, so that commands keep their order; not the event loop's, so that no other page waits for them.
        self._worker = ThreadPoolExecutor(1, "alignscope-review")
        self._begun = self._explaining = False
        self._followed: tuple[OpenRecording | None, float | None] = (None, None)
        self._explained: tuple[object, OpenRecording | None] = (None, None)
        size = {"sizing_mode": "stretch_both"} if is_served() else {"sizing_mode": "stretch_width", "height": 660}
        self._widget = ReviewWidget(self._answer, dark=state.param.dark, served=is_served(), **size)
        state.param.watch(self._on_state, ["view", "recording", "time"])

    def __panel__(self) -> ReviewWidget:
        return self._widget

    @property
    def annotation(self) -> Annotation:
        """The open recording's words as they stand, edits included."""
        return self._session.open_desk.document.annotation()

    def _answer(self, request: dict[str, Any]) -> "Future[Any]":
        if request["kind"] == "command":
            return self._worker.submit(self._run, request)
        if request["kind"] == "tiers":
            return self._worker.submit(lambda: tiers(self._session.open_desk, tuple(request["view"])))
        sound = self._session.open_desk.sound
        if sound.key != request["recording"]:
            raise InputError("That recording is no longer open.")
        if request["kind"] == "tile":
            return _SOUND_THREADS.submit(sound.tile, int(request["index"]))
        return _SOUND_THREADS.submit(lambda: sound.envelope)

    def _run(self, request: dict[str, Any]) -> dict[str, Any]:
        """Run one command. Even one that fails is answered with a scene, since a conflict changes the words."""
        session, failure = self._session, None
        session.effects = Effects()
        start, end = request.get("view") or session.view
        session.view, session.mark = (start, end), request.get("range")
        try:
            if request["command"] == "refresh":
                self._catch_up()
            COMMANDS[request["command"]](session, **request["options"])
        except Exception as error:
            failure = {"message": describe(error), "refusal": isinstance(error, InputError)}
            session.keep_cursor()
        if session.effects.explain:
            self._widget.on_page(self._explain)
        if request.get("fresh"):
            session.effects.view = session.view
        # As text, since Bokeh's own encoding of nested values takes longer than most commands.
        return {"scene": json.dumps(scene(session) | {"failure": failure}), "download": session.effects.download}

    def _catch_up(self) -> None:
        """Open something at first, and later go where the other views have gone."""
        session, state = self._session, self._state
        first, self._begun = not self._begun, True
        if first and session.corpus:
            session.corpus.scan()
        (recording, time), self._followed = self._followed, (state.recording, state.time)
        if state.recording is not None and (state.recording is not recording or state.time != time):
            items = session.corpus.items.values() if session.corpus else ()
            # A folder's own files come before the example that the explorer starts on.
            if not items or state.recording.audio in (item.audio for item in items) or state.time is not None:
                session.follow(state.recording, state.time)
        if first and session.desk is None and session.awaited is None:
            session.begin()

    def _on_state(self, *events: Any) -> None:
        left_for_trellis = any(e.name == "view" and (e.old, e.new) == ("review", "explore") for e in events)
        if left_for_trellis and self._session.desk and not self._explaining:
            self._explain()
        elif self._state.view == "review" or not self._widget.served:
            self._widget.nudge()

    def _explain(self) -> None:
        """Show the boundary in hand in the trellis."""
        session, state = self._session, self._state
        desk = session.open_desk
        time = moment_of(desk, session.cursor, session.edge)
        document, recording = self._explained
        same = state.recording is not None and state.recording.audio == desk.sound.audio.path
        if desk.item is None and same:
            recording, document = state.recording, desk.document

        def arrive() -> None:
            self._explaining = True
            try:
                state.show(time)
            finally:
                self._explaining = False
            self._followed = (state.recording, state.time)
            self._explained = (desk.document, state.recording)

        if document is desk.document and recording is state.recording:
            arrive()
        else:
            state.open(partial(recording_of, desk, state.model), then=arrive)
