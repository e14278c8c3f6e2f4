"""Another alignment of the open recording: where one can come from, and what is drawn of it beside ours."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import alignscope as als
from alignscope import annotation, speech
from alignscope.annotation import Annotation
from alignscope.errors import InputError
from alignscope.progress import Progress
from alignscope.speech import AlignedRecording, file_kinds
from alignscope.speech.comparing.differences import Differences, read_times
from alignscope.speech.comparing.searched import Searched
from alignscope.speech.pipeline import align_emissions
from alignscope_explorer.state import loading
from alignscope_explorer.state.outcome import result_of, settings_of
from alignscope_explorer.state.pooling import runs
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.solution import Overlay, Solution, solve
from alignscope_explorer.state.workspace import TIE_EXAMPLE, Workspace

Words = AlignedRecording | Annotation
Source = Callable[[Solution, Progress], Words]
"""Given the present solution, so that another text or model is aligned under the same controls."""


def sources(recording: OpenRecording, workspace: Workspace) -> dict[str, Source]:
    """What the recording can be compared with, by a name to show. Nothing is read or aligned yet."""
    found: dict[str, Source] = {"As it opened": partial(_as_opened, workspace)}
    if recording.name is None or recording.name == TIE_EXAMPLE:
        return found
    name, shelf = recording.name, workspace.shelf_of(recording.name)
    files = shelf.rows[name].recording
    found |= {path.name: partial(_of_file, workspace, path) for path in files.annotations}
    if name in shelf.store.progress():
        found["Its review"] = lambda _, progress: workspace.review(name, progress).document.annotation()
    if files.has_sound:
        models = [speech.DEFAULT_MODEL, *[speech.LARGE_MODEL] * speech.has_large_model()]
        others = (model for model in models if model != recording.emissions.model)
        found |= {f"Model {model}": partial(_of_model, workspace, name, model) for model in others}
    return found


def of_upload(workspace: Workspace, name: str, content: bytes, solution: Solution, progress: Progress) -> Words:
    """A dropped file, which is read and not kept."""
    path = workspace.uploads.receive(name, content)
    try:
        return _of_file(workspace, path, solution, progress)
    except InputError as error:
        raise type(error)(str(error).replace(f"{path.parent}/", "")) from error
    finally:
        workspace.uploads.erase(path.parent)


def _as_opened(workspace: Workspace, solution: Solution, _: Progress) -> Words:
    recording = solution.recording
    return recording.result or result_of(solve(recording, recording.options), workspace.settings)


def _of_file(workspace: Workspace, path: Path, solution: Solution, progress: Progress) -> Words:
    """Its own times, if it has any. Otherwise it is another text, or another model's scores, to be aligned."""
    recording, kind = solution.recording, file_kinds.kind_of(path)
    if annotation.is_readable(path):
        found = read_times(path)
        if any(each.start is not None for each in found.words or found.utterances):
            return found
    settings = settings_of(recording, workspace.settings)
    if kind == "emissions":
        emissions = speech.load_emissions(path)
        script = speech.script_of(result_of(solution, workspace.settings).annotation.text)
    elif kind == "transcript":
        emissions, script = recording.emissions, speech.read_script(path)
    else:
        raise InputError(f"{path.name} is no file of timed words, no transcript and no saved emissions.")
    result = align_emissions(emissions, script, settings, progress=progress)
    return _under_same_controls(OpenRecording.from_result(result, path.name), solution, workspace)


def _of_model(workspace: Workspace, name: str, model: str, solution: Solution, progress: Progress) -> Words:
    return _under_same_controls(loading.by_name(workspace, name, model, progress), solution, workspace)


def _under_same_controls(other: OpenRecording, solution: Solution, workspace: Workspace) -> Words:
    controls = other.carried_over(solution.settings, solution.recording)
    if other.result and controls == other.options:
        return other.result
    if controls.tie_rule == "torchaudio" and other.is_constrained:
        controls = replace(controls, tie_rule="default")
    return result_of(solve(other, controls), workspace.settings)


@dataclass(frozen=True, eq=False)
class OtherWords:
    """Both rows of words. Spans are (n, 2) seconds, NaN for a word that is not spoken."""

    name: str
    texts: list[str]
    spans: np.ndarray
    moved: np.ndarray
    solution: Solution
    our_spans: np.ndarray
    """For the transcript's words, and with their final times: the spikes alone would show shifts that are none."""
    our_moved: np.ndarray


@dataclass(frozen=True, eq=False)
class Compared:
    differences: Differences
    """From the other alignment to ours."""
    words: OtherWords
    path: Overlay | None
    word_of: np.ndarray
    """For each word of our annotation, the transcript's, or -1."""


def compared(name: str, other: Words, solution: Solution, workspace: Workspace) -> Compared:
    ours = result_of(solution, workspace.settings)
    found, word_of = als.compare(other, ours), Searched(ours).word_of
    theirs, mine = (
        np.array([word.span or (np.nan,) * 2 for word in side.words]).reshape(-1, 2) for side in found.sides
    )
    left, right = found.pairs.T
    words = np.append(word_of[found.sides[1].origins], -1)  # the last is for a row that we lack
    marked = found.has_moved | (found.pairs < 0).any(axis=1)
    moved, count = np.zeros(len(theirs) + 1, bool), len(solution.recording.words)
    our_spans, our_moved = np.full((count + 1, 2), np.nan), np.zeros(count + 1, bool)
    moved[left], our_moved[words[right]], our_spans[words[:-1]] = marked, marked, mine
    texts = [word.text for word in found.sides[0].words]
    both = OtherWords(name, texts, theirs, moved[:-1], solution, our_spans[:-1], our_moved[:-1])
    path = _same_path(other, solution) or _path_through(found, words[right], solution)
    return Compared(found, both, path, word_of)


def _same_path(other: Words, solution: Solution) -> Overlay | None:
    """Its own path, if it runs through the same frames and tokens."""
    recording = solution.recording
    if isinstance(other, Annotation) or other.frames != (0, len(recording.log_probs)):
        return None
    if not np.array_equal(other.transcript.tokens, recording.tokens):
        return None
    path, ours = other.alignment, solution.alignment
    topology = als.Trellis(other.emissions.log_probs, recording.tokens, **other.options).topology
    states = solution.states_of(topology.progress[path.states], path.positions)
    return Overlay(0, states, runs((path.positions != ours.positions) | (path.wildcard != ours.wildcard)))


def _path_through(found: Differences, words: np.ndarray, solution: Solution) -> Overlay | None:
    """A line through our first and last token of each word, at the times that the other gives it."""
    recording, left = solution.recording, found.pairs[:, 0]
    shared = (left >= 0) & (words >= 0)
    theirs = [found.sides[0].words[at] for at in left[shared].tolist()]
    # Spikes where it has them, as our own path shows spikes too.
    spikes = np.array([(word.raw_start, word.raw_end) for word in theirs], float).reshape(-1, 2)
    frames = np.where(np.isnan(spikes), found.sides[0].edges[left[shared]], spikes) / recording.frame_seconds - (0, 1)
    states = solution.token_states[recording.word_tokens[words[shared]] - (0, 1)]
    known = ~np.isnan(frames)
    if not known.any():
        return None
    order = np.argsort(states[known], kind="stable")
    line = np.interp(
        np.arange(len(recording.log_probs)), np.maximum.accumulate(frames[known][order]), states[known][order]
    )
    return Overlay(0, line.round().astype(np.int32))
