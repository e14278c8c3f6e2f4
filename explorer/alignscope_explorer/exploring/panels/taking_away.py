"""The Take away panel: the words as they stand under the controls, as a file, in Review, or as a command."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import panel as pn
import panel_material_ui as pmui

from alignscope import speech
from alignscope.annotation import FORMATS, Annotation, Format, dumps
from alignscope.annotation.formats import left_out
from alignscope.annotation.review.draft import Draft
from alignscope.annotation.review.reconcile import reconcile
from alignscope.errors import InputError
from alignscope.progress import Progress
from alignscope_explorer.exploring.command import Command, command_for, shown_path
from alignscope_explorer.exploring.panels.handing_over import Saver, Snippet
from alignscope_explorer.state.outcome import result_of
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.runner import is_served
from alignscope_explorer.state.solution import Solution, solve
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import TIE_EXAMPLE, Workspace
from alignscope_explorer.ui.components import small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import REST_SECONDS, View


def file_name(recording: OpenRecording, workspace: Workspace, format: Format) -> str:
    if recording.name is None or recording.name == TIE_EXAMPLE:
        return "alignment" + format.suffix
    return PurePath(workspace.row(recording.name).recording.audio).stem + format.suffix


def why_not_reviewable(recording: OpenRecording, workspace: Workspace) -> str:
    if (
        recording.name is None
        or recording.name == TIE_EXAMPLE
        or not (row := workspace.row(recording.name)).recording.has_sound
    ):
        return "Review needs the sound."
    return "Its review holds the times of a file. Open the recording’s own row." if row.imported else ""


def send_to_review(solution: Solution, workspace: Workspace, progress: Progress) -> None:
    """One edit, which can be undone. Words that were reviewed keep their times, and corrections of the text stay."""
    recording = solution.recording
    if (refusal := why_not_reviewable(recording, workspace)) or recording.name is None:
        raise InputError(refusal)
    files, review = workspace.row(recording.name).recording, workspace.review(recording.name, progress)
    words = replace(result_of(solution, workspace.settings).annotation, audio=review.document.frame.audio)
    document = review.document
    if any(entry.typed for entry in document.entries) or any(each.presence == "deleted" for each in document.removed):
        # A review lays its corrections over the words of its transcript, so those are what it must be given.
        words = speech.align(files, workspace.settings.of(words), progress).annotation

    def take(draft: Draft) -> str:
        reconcile(draft, words)
        return "Align as in Explore"

    review.edit(take)


class TakeAway(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._writer = state.runner("Writing the file")
        self._sender = state.runner("Sending to Review")
        self._trier = state.runner("Trying the command", rest=2 * REST_SECONDS)
        self._tried: Solution | None = None
        self._command: Command | None = None
        formats = {format.title: name for name, format in FORMATS.items()}
        self._format = pmui.Select(
            label="Format", options=formats, value="json", size="small", width=230, margin=(8, 4, 2, 10)
        )
        self._format.param.watch(lambda _: self._write_command(), "value")
        self._send = small_button("Send to Review", self._send_to_review, visible=is_served())
        self._remark, self._about = Note(muted=True, align="center"), Note(muted=True, margin=(2, 10))
        self._saver, self.command = Saver(), Snippet(verb="Copy the command", margin=(6, 10, 0, 10))
        bar = [self._format, small_button("Download the words", self.download), self._send, self._remark, self._saver]
        self.layout = pn.Column(
            pn.Row(*bar, sizing_mode="stretch_width"), self.command, self._about, sizing_mode="stretch_width"
        )
        self.follow("solution")

    def refresh(self) -> None:
        solution, workspace = self.state.solution, self.state.workspace
        if solution is self._tried:
            return
        self._tried, self._command, self.command.text = solution, None, ""
        refusal = why_not_reviewable(solution.recording, workspace) if self._send.visible else ""
        self._send.disabled = bool(refusal)
        self._remark.say(refusal)
        self._about.say("Finding the command that gives these words…")

        def work(progress: Progress) -> Command | InputError:
            try:
                return command_for(solution, workspace, progress)
            except InputError as error:
                return error

        self._trier.submit(work, self._offer)

    def download(self) -> None:
        format, workspace, present = FORMATS[self._format.value], self.state.workspace, self._present()

        def write(_: Progress) -> tuple[str, str, Annotation]:
            solution = present()
            words = result_of(solution, workspace.settings).annotation
            if words.audio and not workspace.is_own_machine:
                words = replace(words, audio=PurePath(words.audio).name)
            return file_name(solution.recording, workspace, format), dumps(words, format.name), words

        def save(written: tuple[str, str, Annotation]) -> None:
            name, content, words = written
            self._saver.save(name, content)
            missing = left_out(words, format.name)
            lack = f" {format.title} has no room for {', '.join(missing)}." * bool(missing)
            self._remark.say(f"{name} went to the browser’s downloads.{lack}")

        self._writer.submit(write, save)

    def _present(self) -> Callable[[], Solution]:
        """A function that gives the solution under the controls as they stand now, even if it is not drawn yet."""
        solution, controls = self.state.solution, self.state.settings
        return lambda: solution if solution.settings == controls else solve(solution.recording, controls, solution)

    def _send_to_review(self) -> None:
        state, present = self.state, self._present()
        name = state.recording.name
        self._sender.submit(
            lambda progress: send_to_review(present(), state.workspace, progress),
            lambda _: state.param.update(chosen=name, view="review") if state.recording.name == name else None,
        )

    def _offer(self, outcome: Command | InputError) -> None:
        if isinstance(outcome, InputError):
            self._about.say(str(outcome))
            return
        self._command = outcome
        self._write_command()
        where = " Run it where the files lie." * shown_path(self.state.workspace, outcome.source).startswith("./")
        if outcome.shortfall:
            self._about.say(
                outcome.shortfall + where, lead="No command gives exactly these words. This is the nearest."
            )
        else:
            corpus = "" if outcome.controls else " Its options also hold for a corpus."
            self._about.say(f"It gives the same words as the download.{corpus}{where}")

    def _write_command(self) -> None:
        if self._command:
            self.command.text = self._command.line(FORMATS[self._format.value], self.state.workspace)
