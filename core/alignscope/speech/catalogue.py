"""Finding the recordings of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from alignscope.errors import InputError
from alignscope.files import StrPath, path_key, visible_files
from alignscope.speech import AUDIO_SUFFIXES, EMISSION_SUFFIXES
from alignscope.speech.manifest import read_manifest
from alignscope.speech.recording import Recording

TRANSCRIPT_SUFFIXES = (".txt", ".lab", ".srt", ".vtt", ".textgrid", ".eaf")  # the first one found is used
ANNOTATION_SUFFIXES = (".textgrid", ".eaf", ".json", ".ctm")
MANIFEST_SUFFIXES = (".json", ".jsonl", ".ndjson", ".manifest")


def is_manifest(path: StrPath) -> bool:
    """Whether the extension is one that manifests have."""
    return Path(path).suffix.lower() in MANIFEST_SUFFIXES


def find_recordings(corpus: StrPath, *, emissions: bool = False) -> list[Recording]:
    """The recordings of a folder and the folders in it, or of a NeMo manifest. Only the manifest itself is opened.

    A recording that cannot be aligned is listed with its `problem`. With `emissions`, saved emissions count as
    recordings, unless audio of the same name lies beside them.
    """
    path = Path(corpus)
    if path.is_dir():
        return _named_apart(sorted(_in_folder(path, emissions), key=lambda recording: recording.name))
    if not path.exists():
        raise InputError(f"There is no folder or file {path}.")
    return _named_apart(read_manifest(path))


def transcript_beside(audio: Path) -> Path | None:
    """The transcript that a corpus would pair with this file."""
    namesakes = [path for path in audio.parent.glob("*.*") if path.stem == audio.stem]
    return _first(namesakes, TRANSCRIPT_SUFFIXES)


def _in_folder(folder: Path, emissions: bool) -> Iterator[Recording]:
    namesakes: defaultdict[str, list[Path]] = defaultdict(list)
    for path in visible_files(folder):
        namesakes[path_key(path.with_suffix(""))].append(path)
    for paths in namesakes.values():
        sources = [path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES]
        if emissions and not sources:
            sources = [path for path in paths if path.suffix.lower() in EMISSION_SUFFIXES]
        for audio in sources:
            # Take.wav may use take.txt, but not if there is a take.wav too.
            rivals = {path.stem for path in sources} - {audio.stem}
            own = sorted((path for path in paths if path.stem not in rivals), key=lambda path: path.stem != audio.stem)
            transcript = _first(own, TRANSCRIPT_SUFFIXES)
            lacking = transcript is None and audio.suffix.lower() != ".npz"  # an .npz may hold its own text
            yield Recording(
                name=audio.relative_to(folder).with_suffix("").as_posix(),
                audio=audio,
                transcript=transcript,
                annotation=_first(own, ANNOTATION_SUFFIXES),
                problem=f"There is no transcript: add {audio.stem}.txt or {audio.stem}.lab." if lacking else None,
            )


def _first(paths: Sequence[Path], suffixes: Sequence[str]) -> Path | None:
    return next((path for suffix in suffixes for path in paths if path.suffix.lower() == suffix), None)


def _named_apart(recordings: list[Recording]) -> list[Recording]:
    """Recordings whose names clash keep their extension, and take a number if that is not enough."""
    counts = Counter(path_key(recording.name) for recording in recordings)
    taken = {key for key, count in counts.items() if count == 1}
    copies: Counter[str] = Counter()
    named = []
    for recording in recordings:
        name = recording.name
        if counts[path_key(name)] > 1:
            name = base = name + recording.audio.suffix
            while path_key(name) in taken:
                copies[path_key(base)] += 1
                name = f"{base}-{copies[path_key(base)] + 1}"
            taken.add(path_key(name))
        named.append(replace(recording, name=name))
    return named
