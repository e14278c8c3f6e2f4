"""NeMo's manifests: a JSON object to a line, with `audio_filepath`, `text`, and perhaps `offset` and `duration`."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from alignscope.errors import InputError
from alignscope.files import path_key, read_text
from alignscope.speech.recording import Recording

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class _Row(msgspec.Struct):
    audio_filepath: Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*[^\x00/\\.]$")]
    text: str | None = None
    text_filepath: str | None = None
    offset: _Seconds | None = None
    duration: _Seconds | None = None


def read_manifest(path: Path) -> list[Recording]:
    """One recording for each line. A line that cannot be understood gives a recording with a `problem`."""
    recordings = []
    understood = False
    for number, line in _entries(read_text(path)):
        try:
            recordings.append(_recording(msgspec.json.decode(line, type=_Row, strict=False), path.parent))
            understood = True
        except (msgspec.DecodeError, RecursionError) as error:
            problem = f"Line {number} of {path.name} is not a manifest entry: {error}."
            recordings.append(Recording(f"line-{number}", path, problem=problem))
    if not understood:
        reason = recordings[0].problem if recordings else f"{path.name} is empty."
        raise InputError(f'{reason} Each line should be like {{"audio_filepath": "a.wav", "text": "some words"}}.')
    return _with_folders_where_needed(recordings)


def _entries(content: str) -> list[tuple[int, bytes]]:
    """The lines, or the members of a manifest that was saved as one JSON list or one indented object."""
    try:
        whole = msgspec.json.decode(content, type=list[msgspec.Raw] | dict)
    except (msgspec.DecodeError, RecursionError):
        return [(number, line.encode()) for number, line in enumerate(content.split("\n"), 1) if line.strip()]
    return list(enumerate(map(bytes, whole), 1)) if isinstance(whole, list) else [(1, content.encode())]


def _recording(row: _Row, folder: Path) -> Recording:
    audio = _located(row.audio_filepath, folder)
    stretch = None if row.offset is None else (row.offset, row.offset + row.duration if row.duration else None)
    transcript = _located(row.text_filepath, folder) if row.text is None and row.text_filepath else None
    return Recording(
        name=f"{audio.stem}@{row.offset:.3f}" if row.offset else audio.stem,
        audio=audio,
        transcript=transcript,
        text=row.text,
        problem='The manifest gives no "text".' if row.text is None and transcript is None else None,
        stretch=stretch,
    )


def _located(name: str, folder: Path) -> Path:
    """A relative path starts at the manifest or, as NeMo also allows, at the working folder."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises for an unknown user
    candidates = (folder / path, path, folder / name.replace("\\", "/"))
    return next(filter(os.path.isfile, candidates), candidates[0])


def _with_folders_where_needed(recordings: list[Recording]) -> list[Recording]:
    """Namesakes in different folders are named by as much of their paths as tells them apart."""
    folders = [Path(os.path.normpath(recording.audio.absolute())).parent for recording in recordings]
    by_name = defaultdict(set)
    for recording, folder in zip(recordings, folders, strict=True):
        by_name[path_key(recording.name)].add(folder)
    common = {key: os.path.commonpath(list(group)) for key, group in by_name.items()}
    return [
        replace(recording, name=(folder.relative_to(common[path_key(recording.name)]) / recording.name).as_posix())
        for recording, folder in zip(recordings, folders, strict=True)
    ]
