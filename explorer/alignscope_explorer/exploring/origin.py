"""The files behind the recording that a page has open."""

from alignscope.speech import Recording
from alignscope_explorer.state.state import State


def files_of(state: State) -> Recording | None:
    """None for arrays, and for an upload that has been removed."""
    name = state.recording and state.recording.name
    return next((shelf.rows[name].recording for shelf in state.workspace.shelves if name in shelf.rows), None)


def origin_of(state: State) -> float:
    """The time in the audio file at which frame 0 lies: a manifest can name a stretch of a longer file."""
    files = files_of(state)
    return files.stretch[0] if files and files.stretch else 0.0
