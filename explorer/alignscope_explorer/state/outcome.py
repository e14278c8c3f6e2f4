"""The timed words of a solution, with all that the pipeline gives: phones, speakers, utterances and other tiers."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from alignscope.annotation import Annotation, Word
from alignscope.annotation.transforms import with_tiers_of
from alignscope.errors import InputError
from alignscope.speech import AlignedRecording, Settings
from alignscope.speech.comparing.searched import Searched
from alignscope.speech.pipeline import align_emissions
from alignscope.speech.settings import DEFAULT_SETTINGS
from alignscope.speech.speakers.scripts import with_utterance_times
from alignscope_explorer.state.recording import OpenRecording
from alignscope_explorer.state.solution import Solution, solve

if TYPE_CHECKING:
    from alignscope import Alignment

_known: WeakKeyDictionary[Solution | OpenRecording, AlignedRecording] = WeakKeyDictionary()
_lock = threading.Lock()


def result_of(solution: Solution, machine: Settings = DEFAULT_SETTINGS) -> AlignedRecording:
    """As if the pipeline had found the solution's path. `machine` has what no result stores, such as the dictionary."""
    recording, controls = solution.recording, solution.settings
    if recording.result and controls == recording.options:
        return recording.result
    if found := _recall(solution):
        return found
    settings = settings_of(recording, machine)
    costs = controls.costs(settings.costs)  # the phones' pass has its own say on what was spoken, at these costs
    timed = _timed(recording, solution.alignment, replace(settings, costs=costs, verbatim=False))
    if recording.result:
        annotation = _laid_over(recording, timed.annotation, settings)
    else:
        annotation = replace(timed.annotation, metadata={"recording": PurePath(recording.title).stem})
    stored = {name: value for name, value in annotation.settings.items() if name not in ("costs", "verbatim")}
    result = replace(
        timed,
        annotation=replace(annotation, settings=stored | Settings(costs=costs).stored()),
        emissions=replace(recording.emissions, log_probs=solution.log_probs),
        options=recording.align_options(controls),
        costs=costs,
        notes=recording.result.notes if recording.result else timed.notes,
    )
    return _remember(solution, result)


def settings_of(recording: OpenRecording, machine: Settings) -> Settings:
    """Those that it opened with."""
    return machine.of(recording.result.annotation) if recording.result else machine


def under(result: AlignedRecording, controls: Mapping[str, Any], machine: Settings) -> AlignedRecording:
    """What Explore would give with this result open, and these of its controls moved."""
    opened = OpenRecording.from_result(result, "")
    options = replace(opened.options, **controls)
    if opened.applicable(options) != options:
        raise InputError("A cost or a pin is set on a word, a token or a frame that this recording does not have.")
    return result_of(solve(opened, options), machine)


def with_words_of(result: AlignedRecording, reviewed: Annotation, settings: Settings) -> AlignedRecording:
    """A bare search of a review's words, with phones, and with the review's speakers, utterances and other tiers."""
    timed = _timed(OpenRecording.from_result(result, ""), result.alignment, settings).annotation
    words = tuple(map(_said_like, timed.words, reviewed.words))
    said = replace(timed, words=words, utterances=reviewed.utterances, audio=reviewed.audio)
    said = with_tiers_of(with_utterance_times(said), reviewed)
    return replace(result, annotation=replace(said, subtitles=reviewed.subtitles))


def _timed(recording: OpenRecording, path: "Alignment", settings: Settings) -> AlignedRecording:
    return align_emissions(recording.emissions, recording.transcript, settings, alignment=path)


def _laid_over(recording: OpenRecording, timed: Annotation, settings: Settings) -> Annotation:
    """The opening result, in which only the words that the new path changes are replaced.

    The pipeline does more than time one path: it aligns overlaps by themselves, and draws turns into their given times.
    """
    assert recording.result
    opened = recording.result.annotation
    before = opened
    if len(opened.utterances) > 1:
        bare = _recall(recording) or _remember(recording, _timed(recording, recording.result.alignment, settings))
        before = bare.annotation
    words = tuple(
        word if at < 0 or _same_times(before.words[at], timed.words[at]) else _said_like(timed.words[at], word)
        for word, at in zip(opened.words, Searched(recording.result).word_of.tolist(), strict=True)
    )
    had, has = set(before.untranscribed), set(timed.untranscribed)
    heard = sorted({*opened.untranscribed} - (had - has) | (has - had), key=lambda each: each.start)
    return with_utterance_times(replace(opened, words=words, untranscribed=tuple(heard), fit=timed.fit))


def _same_times(one: Word, other: Word) -> bool:
    return (one.span, one.tokens, one.phones) == (other.span, other.tokens, other.phones)


def _said_like(word: Word, model: Word) -> Word:
    return replace(word, speaker=model.speaker, utterance=model.utterance, line=model.line, separator=model.separator)


def _recall(key: Solution | OpenRecording) -> AlignedRecording | None:
    with _lock:
        return _known.get(key)


def _remember(key: Solution | OpenRecording, result: AlignedRecording) -> AlignedRecording:
    with _lock:
        return _known.setdefault(key, result)
