"""Emissions on disk: our .npz, which carries everything, and bare .npy, .npz or .pt beside a vocabulary file."""

import pickle
import tokenize
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import alignscope as als
from alignscope.errors import INSTALL_TORCH, AlignscopeError, InputError, LimitError
from alignscope.files import StrPath, atomic_path
from alignscope.speech.acoustic.emissions import Emissions, score_matrix
from alignscope.speech.acoustic.vocabulary import read_vocabulary
from alignscope.speech.audio.spectrum import BANDS, measure_spectrum
from alignscope.speech.file_kinds import vocabularies_for

FORMAT_VERSION = 1
MAX_BYTES = 8_000_000_000

_SCORE_NAMES = ("log_probs", "logprobs", "emissions", "emission", "logits", "probs")
_SCALARS = {"blank": int, "delimiter": int, "frame_seconds": float, "audio_seconds": float}
_SCALARS |= {"model": str, "language": str, "text": str}


def save_emissions(emissions: Emissions, path: StrPath, *, compress: bool = False) -> None:
    """Write an .npz that `load_emissions` opens with no model."""
    with atomic_path(path) as partial:
        write_emissions(emissions, partial, compress=compress)


def write_emissions(emissions: Emissions, path: Path, *, compress: bool = False) -> None:
    """As `save_emissions`, straight into the file."""
    names = ("log_probs", "vocabulary", "spectrum", "phone_scores", "tokens", *_SCALARS)
    arrays = {name: value for name in names if (value := getattr(emissions, name)) is not None}
    with path.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, version=FORMAT_VERSION, **arrays)


def load_emissions(
    path: StrPath,
    vocabulary: StrPath | Sequence[str] | None = None,
    *,
    blank: int | None = None,
    frame_seconds: float | None = None,
    audio: StrPath | None = None,
    beside: Sequence[Path] | None = None,
) -> Emissions:
    """Open saved emissions. What had to be worked out or assumed is in the result's `notes`.

    `vocabulary` is a vocab.json, a tokens.txt or the labels. By default it is the file's own, or one lying beside it.
    `audio` is the recording that they were computed from, which makes boundaries more exact and gives English phones.
    `beside` limits where a vocabulary is looked for.
    """
    path = Path(path)
    arrays = _read_arrays(path)
    try:
        version = int(arrays.get("version", FORMAT_VERSION))
        fields = {name: kind(np.asarray(arrays[name]).item()) for name, kind in _SCALARS.items() if name in arrays}
    except (TypeError, ValueError) as error:
        raise InputError(f"In {path.name}, each of version, {', '.join(_SCALARS)} must be a single value.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{path.name} has format version {version}. Upgrade alignscope to open it.")
    scores = score_matrix(_scores(arrays, path), path.name)
    fields |= {name: value for name, value in (("blank", blank), ("frame_seconds", frame_seconds)) if value is not None}
    if "frame_seconds" not in fields:
        fields["notes"] = [f"{path.name} does not say how long a frame is; it is taken to be 20 ms."]
    if "tokens" in arrays:
        fields["tokens"] = _tokens(arrays["tokens"], scores.shape[1], path)
    if "version" in arrays and np.shape(arrays.get("spectrum", ()))[1:] == (BANDS,):
        fields["spectrum"] = arrays["spectrum"]
    if "version" in arrays and np.ndim(arrays.get("phone_scores", ())) == 2:
        fields["phone_scores"] = arrays["phone_scores"]
    labels = _labels(vocabulary, arrays, path, vocabularies_for(path) if beside is None else beside)
    emissions = Emissions.from_scores(scores, labels, name=path.name, **fields)
    return emissions if audio is None else _with_audio(emissions, audio)


def check_scores(path: Path) -> None:
    """Raise unless the file holds a matrix of scores, whatever their vocabulary."""
    score_matrix(_scores(_read_arrays(path), path), path.name)


def _with_audio(emissions: Emissions, path: StrPath) -> Emissions:
    from alignscope.speech.acoustic.model import with_phone_scores
    from alignscope.speech.audio.reading import Audio

    audio, covered = Audio(path), emissions.frames * emissions.frame_seconds
    if abs(covered - audio.duration) > 0.25 + 0.002 * audio.duration:
        raise InputError(
            f"{audio.path.name} lasts {audio.duration:.2f} s, but {emissions.frames:,} frames of "
            f"{emissions.frame_seconds * 1000:g} ms make {covered:.2f} s. Check the recording and the frame length."
        )
    emissions = replace(emissions, audio_seconds=audio.duration, spectrum=measure_spectrum(audio))
    return with_phone_scores(emissions, audio, emissions.language or "en")


def _read_arrays(path: Path) -> Mapping[str, Any]:
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        if size > MAX_BYTES:
            raise LimitError(f"{path.name} holds {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:.0f} GB.")
        if path.suffix.lower() in (".pt", ".pth"):
            content = _load_tensors(path)
            return content if isinstance(content, Mapping) else {"log_probs": content}
        with path.open("rb") as file:
            content = np.load(file, allow_pickle=False)
            return {"log_probs": content} if isinstance(content, np.ndarray) else dict(content)
    except AlignscopeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (
        ValueError,
        EOFError,
        SyntaxError,
        tokenize.TokenError,
        RuntimeError,
        MemoryError,
        pickle.PickleError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        if isinstance(error, pickle.PickleError) or "pickle" in str(error):
            message = "is not a file of plain arrays. Unpickling it could run code, so it is refused"
        else:
            message = "is cut off or damaged, or is not a file of arrays"
        raise InputError(f"{path.name} {message}.") from error


def _load_tensors(path: Path) -> Any:
    try:
        import torch
    except ImportError as error:
        raise AlignscopeError(f"Opening {path.name} needs torch. {INSTALL_TORCH}") from error
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (KeyError, IndexError) as error:  # how its unpickler fails on bytes that are no pickle
        raise ValueError("not a tensor file") from error


def _scores(arrays: Mapping[str, Any], path: Path) -> Any:
    names = [name for name in _SCORE_NAMES if name in arrays][:1]
    names = names or [name for name, value in arrays.items() if getattr(value, "ndim", 0) >= 2]
    if len(names) != 1:
        raise InputError(f"{path.name} should hold an array named log_probs; it has {', '.join(map(str, arrays))}.")
    return arrays[names[0]]


def _tokens(value: Any, columns: int, path: Path) -> np.ndarray:
    tokens = np.asarray(value).ravel()
    if tokens.size and (
        tokens.dtype.kind not in "iu"
        or any(token != als.WILDCARD for token in tokens[tokens < 0])
        or tokens.max() >= columns
    ):
        raise InputError(f"The tokens in {path.name} should be column numbers, from 0 to {columns - 1}.")
    return tokens.astype(np.int64)


def _labels(
    given: StrPath | Sequence[str] | None, arrays: Mapping[str, Any], path: Path, beside: Sequence[Path]
) -> Sequence[str]:
    if isinstance(given, Sequence) and not isinstance(given, str):
        return given
    if given is not None:
        return read_vocabulary(given)
    if "vocabulary" in arrays:
        labels = np.asarray(arrays["vocabulary"]).ravel().tolist()
        return [label.decode(errors="replace") if isinstance(label, bytes) else str(label) for label in labels]
    if found := next(filter(Path.is_file, beside), None):
        return read_vocabulary(found)
    raise InputError(f"{path.name} has no vocabulary. Put the model's vocab.json or tokens.txt beside it, or name one.")
