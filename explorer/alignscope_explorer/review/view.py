"""The Review view: ties a session to the browser, and to the recording and the selection that the page's views share.

The session belongs to one worker thread and the state to the event loop. Only values pass between them.
"""

import json
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from param.parameterized import batch_call_watchers

from alignscope.annotation import Annotation
from alignscope.errors import InputError
from alignscope_explorer.review.commands import COMMANDS
from alignscope_explorer.review.open_review import SHORT_SECONDS
from alignscope_explorer.review.scene import scene, tiers
from alignscope_explorer.review.session import Effects, Session
from alignscope_explorer.review.widget import ReviewWidget
from alignscope_explorer.state.recent import in_background
from alignscope_explorer.state.runner import describe, is_served
from alignscope_explorer.state.state import ReviewPlace, State
from alignscope_explorer.state.workspace import Workspace
from alignscope_explorer.ui.sound import Sound
from alignscope_explorer.ui.view import View

_SOUND_THREADS = ThreadPoolExecutor(4, "alignscope-sound")
_LISTENER = ThreadPoolExecutor(1, "alignscope-listener")
WAIT_SECONDS = 0.05


class Shared(NamedTuple):
    """What the state says of where the review should be."""

    name: str | None
    time: float | None
    place: ReviewPlace | None


class ReviewView(View):
    """Reviews the recordings under `folder`, or with no folder the recording that `state` has open."""

    def __init__(self, state: State, folder: str | Path | None = None) -> None:
        super().__init__(state)
        self._followed: Shared | None = None
        if folder is not None:
            state.workspace = Workspace(folder, state.workspace.settings)
            self._followed = self._shared()  # the folder comes before whatever is being explored
        self._session = Session(state.workspace)
        # One thread, so that commands keep their order; not the event loop's, so that no other page waits for them.
        self._worker = ThreadPoolExecutor(1, "alignscope-review")
        size = {"sizing_mode": "stretch_both"} if is_served() else {"sizing_mode": "stretch_width", "height": 660}
        self._widget = ReviewWidget(self._answer, self._deliver, dark=state.param.dark, served=is_served(), **size)
        self.layout = self._widget
        state.param.watch(self._on_state, ["view", "chosen", "time", "review_place", "recording"])

    @property
    def annotation(self) -> Annotation:
        """The open recording's words as they stand, edits included. It waits for one that is being aligned."""
        return self._worker.submit(self._annotation, self._news()).result()

    def _annotation(self, news: Shared | None) -> Annotation:
        session = self._session
        session.follow(*(news or (None, None, None)))
        while session.awaited:
            time.sleep(WAIT_SECONDS)
            session.refresh()
        if session.trouble:
            raise InputError(session.trouble)
        return session.open_desk.document.annotation()

    def _news(self) -> Shared | None:
        """Where the state has gone since it was last followed, if anywhere."""
        if self._followed == self._shared():
            return None
        self._followed = self._shared()
        return self._followed

    def _shared(self) -> Shared:
        state = self.state
        explored = state.recording is not None and state.recording.name == state.chosen
        return Shared(state.chosen, state.time if explored else None, state.review_place)

    def _answer(self, request: dict[str, Any]) -> "Future[Any]":
        if request["kind"] == "command":
            return self._worker.submit(self._run, request, self._news() if request["command"] == "refresh" else None)
        if request["kind"] == "heard":
            return _LISTENER.submit(lambda: self._worker.submit(self._listening, request["stretch"]).result()())
        if request["kind"] == "tiers":
            return self._worker.submit(lambda: tiers(self._session.open_desk, tuple(request["view"])))
        sound = Sound.with_key(request["recording"])
        if request["kind"] == "tile":
            return _SOUND_THREADS.submit(sound.tile, int(request["index"]))
        # A long one would hold up the tiles that other pages wait for.
        submit = in_background if sound.audio.duration > SHORT_SECONDS else _SOUND_THREADS.submit
        return submit(lambda: sound.envelope)

    def _listening(self, key: str) -> Callable[[], str]:
        """The slow work of making words of untranscribed speech, which must not hold up the keys."""
        desk = self._session.open_desk
        if key not in desk.outline.stretches:
            raise InputError("That stretch of untranscribed speech has changed. Select it again.")
        return partial(desk.words_in, desk.outline.stretches[key])

    def _run(self, request: dict[str, Any], news: Shared | None) -> dict[str, Any]:
        """Run one command. Even one that fails is answered with a scene, since a conflict changes the words."""
        session, failure = self._session, None
        session.effects = Effects()
        start, end = request.get("view") or session.view
        session.view, session.mark = (start, end), request.get("range")
        try:
            if request["command"] == "refresh":
                session.follow(*(news or (None, None, None)))
            COMMANDS[request["command"]](session, **request["options"])
        except Exception as error:
            failure = {"message": describe(error), "refusal": isinstance(error, InputError)}
            session.keep_cursor()
        session.set_bookmark()
        if request.get("fresh"):
            session.effects.view = session.view
        return {
            # As text, since Bokeh's own encoding of nested values takes longer than most commands.
            "scene": json.dumps(scene(session) | {"failure": failure}),
            "download": session.effects.download,
            "standing": (session.name, session.place, session.effects.explain),
        }

    def _deliver(self, answer: Any) -> Any:
        """On the event loop: tell the state where the review stands, unless the state has moved meanwhile."""
        if isinstance(answer, dict) and "standing" in answer:
            name, place, explain = answer.pop("standing")
            if name is not None and self._followed == self._shared():
                with batch_call_watchers(self.state):
                    self.state.follow_review(name, place)
                    self._followed = self._shared()
                if explain:
                    self.state.explain()
        return answer

    def _on_state(self, *events: Any) -> None:
        moved = self._followed != self._shared() or any(event.name in ("view", "recording") for event in events)
        if moved and (self.state.view == "review" or not self._widget.served):
            self._widget.nudge()
