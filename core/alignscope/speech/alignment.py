"""One spelled transcript against one stretch of emissions: the search, and then the times of its words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import alignscope as als
from alignscope.annotation.model import Annotation
from alignscope.errors import InputError
from alignscope.progress import Progress
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import Costs
from alignscope.speech.fit import Fit, measure_fit, overall
from alignscope.speech.matching.silence import audible_frames
from alignscope.speech.search import Search
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.timing.annotating import annotate


@dataclass(frozen=True, eq=False)
class AlignedRecording:
    """Timed words, and all that they came from.

    `als.align(emissions.log_probs[slice(*frames)], transcript.tokens, **options)` gives `alignment` again.
    """

    annotation: Annotation = field(repr=False)
    emissions: Emissions
    transcript: Transcript = field(repr=False)  # with the readings that the audio chose
    options: dict[str, Any] = field(repr=False)
    alignment: "als.Alignment" = field(repr=False)  # its frame 0 is frames[0]
    frames: tuple[int, int]
    costs: Costs = field(repr=False)  # those in `options`
    fit: Fit = field(repr=False)
    notes: tuple[str, ...] = ()  # what the user should know


def align_transcript(
    emissions: Emissions,
    transcript: Transcript,
    settings: Settings = DEFAULT_SETTINGS,
    *,
    topology: str = "ctc",
    between: tuple[float, float] | None = None,
    pins: "Sequence[als.Pin]" = (),
    alignment: "als.Alignment | None" = None,
    windows: ArrayLike = (),
    progress: Progress | None = None,
) -> AlignedRecording:
    """Words that do not match are marked, and nothing is refused. Most arguments are as for `align_recording`.

    windows: rows of (first word, stop word, start, end). Those words are spoken between those seconds, or not at all.
    """
    limits = (
        (0.0, emissions.duration) if between is None else (max(0.0, between[0]), min(between[1], emissions.duration))
    )
    frames = (0, emissions.frames) if between is None else _frames_within(emissions, limits)
    costs = settings.search_costs
    free = between is None and alignment is None and not len(pins) and math.isfinite(costs.word)
    audible = audible_frames(emissions) if free else frames
    search = Search(
        emissions, transcript, frames, costs, topology, pins, _in_frames(windows, emissions, frames), audible
    )
    if alignment is None:
        transcript, options, alignment = search.run(progress)
    elif (len(alignment.positions), alignment.n_tokens) != (frames[1] - frames[0], len(transcript.tokens)):
        raise InputError("The alignment was made for other frames or other tokens.")
    else:
        options = search.options(transcript)

    fit = measure_fit(emissions, transcript, alignment, frames[0])
    annotation = annotate(emissions, transcript, alignment, frames[0], limits)
    if audible != frames:
        first, last = (frame * emissions.frame_seconds for frame in audible)
        heard = (each for each in annotation.untranscribed if first < each.end and each.start < last)
        annotation = replace(annotation, untranscribed=tuple(heard))
    annotation = replace(annotation, fit=overall([fit]), settings=settings.stored())
    if progress:
        progress(1.0)
    return AlignedRecording(annotation, emissions, transcript, options, alignment, frames, costs, fit)


def _in_frames(windows: ArrayLike, emissions: Emissions, frames: tuple[int, int]) -> np.ndarray:
    """The windows, widened to whole frames and kept within `frames`."""
    rows = np.array(windows, np.float64).reshape(-1, 4)
    edges = np.column_stack(
        [np.floor(rows[:, 2] / emissions.frame_seconds), np.ceil(rows[:, 3] / emissions.frame_seconds)]
    )
    return np.column_stack([rows[:, :2], edges.clip(*frames)]).astype(np.int64)


def _frames_within(emissions: Emissions, limits: tuple[float, float]) -> tuple[int, int]:
    first = math.ceil(limits[0] / emissions.frame_seconds - 1e-6)
    last = min(math.ceil(limits[1] / emissions.frame_seconds - 1e-6), emissions.frames)
    if first >= last:
        raise als.NoPathError(f"There is no frame between {limits[0]:.3f} and {limits[1]:.3f} s.")
    return first, last
