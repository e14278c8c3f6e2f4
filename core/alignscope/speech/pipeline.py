"""The one call: a recording and its text in, timed words out."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import alignscope as als
from alignscope.annotation.model import Annotation
from alignscope.errors import InputError
from alignscope.files import StrPath
from alignscope.speech import EMISSION_SUFFIXES
from alignscope.speech.acoustic.emission_files import load_emissions
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.search import Search
from alignscope.speech.text.readings import check_language
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.text.words import read_transcript, require_words
from alignscope.speech.timing.annotating import annotate

if TYPE_CHECKING:
    from alignscope.annotation.offsets import Offsets
    from alignscope.speech.acoustic.model import Progress
    from alignscope.speech.audio.reading import Audio

_TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".srt", ".vtt", ".textgrid", ".eaf", ".ctm", ".json")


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


def align_recording(
    source: "StrPath | Audio | Emissions",
    transcript: StrPath | Transcript | None = None,
    *,
    model: StrPath | None = None,
    channel: int | None = None,
    device: str | None = None,
    language: str = "en",
    romanize: bool = False,
    costs: Costs = DEFAULT_COSTS,
    topology: str = "ctc",
    between: tuple[float, float] | None = None,
    pins: "Sequence[als.Pin]" = (),
    alignment: "als.Alignment | None" = None,
    offsets: "Offsets | None" = None,
    progress: "Progress" = None,
) -> AlignedRecording:
    """Time each word of `transcript` in `source`.

    source: an audio or video file, saved emissions, an `Audio` or an `Emissions`.
    transcript: a file, the text itself or a `Transcript`; by default the one saved with the emissions.
        A string that names a file is read, so pass other people's text through `Transcript.from_text`.
    between: align only from this second to that one. Words reach up to these limits and never past them.
    pins: on the tokens of the given `Transcript`, in frames of the whole recording.
    alignment: a path for the given `Transcript`'s tokens, to be used in place of a search.
    offsets: corrections fitted to your own references, added last.
    """
    check_language(language)
    text = transcript if transcript is None or isinstance(transcript, Transcript) else _text(transcript)
    emissions, audio = _emissions(source, model, channel, device, progress)
    if alignment is None and between is None and not emissions.heard():
        raise InputError(
            f"The model hears no speech in {Path(audio).name if audio else 'this recording'}, only silence or noise."
        )
    if text is None:
        text = Transcript.from_emissions(emissions)
    elif isinstance(text, str):
        text = Transcript.from_text(text, emissions, language=language, romanize=romanize)
    elif text.vocabulary != emissions.vocabulary:
        raise InputError("The transcript was spelled for another model's vocabulary.")

    limits = (
        (0.0, emissions.duration) if between is None else (max(0.0, between[0]), min(between[1], emissions.duration))
    )
    frames = (0, emissions.frames) if between is None else _frames_within(emissions, limits)
    search = Search(emissions, text, frames, costs, topology, pins)
    if alignment is None:
        text, alignment = search.run()
    elif (len(alignment.positions), alignment.n_tokens) != (frames[1] - frames[0], len(text.tokens)):
        raise InputError("The alignment was made for other frames or other tokens.")

    annotation = replace(annotate(emissions, text, alignment, frames[0], limits), audio=audio)
    if offsets:
        annotation = offsets.apply(annotation)
    return AlignedRecording(annotation, emissions, text, search.options(text), alignment, frames)


def _text(transcript: StrPath) -> str:
    """The text is checked now, before the model has run for minutes."""
    text = (
        str(transcript)
        if isinstance(transcript, str) and not _names_a_file(transcript)
        else read_transcript(transcript)
    )
    require_words(text)
    return text


def _names_a_file(text: str) -> bool:
    if "\n" in text:
        return False
    return text.lower().endswith(_TRANSCRIPT_SUFFIXES) or os.path.isfile(text)  # noqa: PTH113 (Path raises if it is long)


def _emissions(
    source: "StrPath | Audio | Emissions",
    model: StrPath | None,
    channel: int | None,
    device: str | None,
    progress: "Progress",
) -> tuple[Emissions, str | None]:
    """The emissions, and the path of the audio if there is one."""
    if isinstance(source, Emissions):
        return source, None
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in EMISSION_SUFFIXES:
        return load_emissions(source), None
    from alignscope.speech.acoustic.model import compute_emissions
    from alignscope.speech.audio.reading import Audio  # the decoders take a while to import

    audio = source if isinstance(source, Audio) else Audio(source, channel)
    return compute_emissions(audio, model=model, device=device, progress=progress), str(audio.path)


def _frames_within(emissions: Emissions, limits: tuple[float, float]) -> tuple[int, int]:
    first = math.ceil(limits[0] / emissions.frame_seconds - 1e-6)
    last = min(math.ceil(limits[1] / emissions.frame_seconds - 1e-6), emissions.frames)
    if first >= last:
        raise als.NoPathError(f"There is no frame between {limits[0]:.3f} and {limits[1]:.3f} s.")
    return first, last
