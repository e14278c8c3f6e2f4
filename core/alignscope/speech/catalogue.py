"""Finding recordings: the only walk through a folder, the only pairing of files, and the only naming."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from alignscope.annotation.formats import is_annotation
from alignscope.errors import InputError
from alignscope.files import StrPath, lies_under, path_key, visible_files
from alignscope.outputs import History
from alignscope.speech import file_kinds
from alignscope.speech.file_kinds import kind_of
from alignscope.speech.manifest import read_manifest
from alignscope.speech.recording import Recording


class Catalogue(dict[str, Recording]):
    """The recordings of a folder and the folders in it, or of a NeMo manifest, by name.

    A recording that cannot be aligned is listed with its `problem`. Saved emissions count as recordings, unless audio
    of the same name lies beside them. With `confined`, links that lead out of the folder are passed over,
    and so are folders that cannot be read.
    """

    def __init__(self, corpus: StrPath, *, confined: bool = False) -> None:
        path = Path(corpus)
        if path.is_dir():
            files = [
                file for file in visible_files(path, strict=not confined) if not confined or lies_under(file, path)
            ]
            found = sorted(_with_annotations(list(_paired(files, path)), files), key=lambda each: each.name)
        elif path.exists():
            found = read_manifest(path)
        else:
            raise InputError(f"There is no folder or file {path}.")
        super().__init__((recording.name, recording) for recording in _named_apart(found))

    @staticmethod
    def single(source: StrPath, transcript: StrPath | None = None, text: str | None = None) -> Recording:
        """One file of any name, paired as in its folder's catalogue unless a transcript or its text is given."""
        source, neighbours = Path(source), []
        with suppress(OSError):  # a folder can be closed to listing while its files can be read
            neighbours = [
                path
                for path in sorted(source.parent.iterdir())
                if _stem_key(path) == _stem_key(source) or kind_of(path) == "vocabulary"
            ]
        listed = _named_apart(list(_paired(neighbours, source.parent)))
        recording = next((each for each in listed if each.audio.name == source.name), None)
        recording = recording or _recording(source.name, source, neighbours, set(neighbours), History())
        if transcript is None and text is None:
            return recording
        return replace(recording, transcript=Path(transcript) if transcript else None, text=text, problem=None)


def _paired(files: Sequence[Path], folder: Path) -> Iterator[Recording]:
    namesakes: defaultdict[str, list[Path]] = defaultdict(list)
    for path in files:
        namesakes[_stem_key(path)].append(path)
    present, history = set(files), History()
    for paths in namesakes.values():
        sources = _of_kind(paths, "audio") or _of_kind(paths, "emissions")
        if len(sources) > 1:  # a WAV that was made for Praat is no second recording
            sources = [path for path in sources if not history.ever_wrote("convert", path)] or sources
        for source in sources:
            yield _recording(source.relative_to(folder).with_suffix("").as_posix(), source, paths, present, history)


def _recording(name: str, source: Path, namesakes: Sequence[Path], present: set[Path], history: History) -> Recording:
    # Take.wav may use take.txt, but not if there is a take.wav too.
    rivals = {path.stem for path in _of_kind(namesakes, kind_of(source))} - {source.stem}
    own = [path for path in namesakes if _stem_key(path) == _stem_key(source) and path.stem not in rivals]
    own.sort(key=lambda path: path.stem != source.stem)
    transcripts = [path for suffix in file_kinds.TRANSCRIPTS for path in own if path.suffix.lower() == suffix]
    transcript = _transcript(source, transcripts, history)
    lacking = transcript is None and source.suffix.lower() != ".npz"  # an .npz may hold its own text
    vocabularies = file_kinds.vocabularies_for(source) if kind_of(source) == "emissions" else ()
    return Recording(
        name,
        source,
        transcript,
        vocabulary=next((path for path in vocabularies if path in present), None),
        problem=f"There is no transcript: add {source.stem}.txt or {source.stem}.lab." if lacking else None,
    )


def _transcript(source: Path, candidates: Sequence[Path], history: History) -> Path | None:
    """The first, but that what `align` wrote comes last: a second run must read what the first one read."""
    if len(candidates) < 2 and source.suffix.lower() != ".npz":
        return next(iter(candidates), None)
    theirs = next(
        (path for path in candidates if not (is_annotation(path) and history.ever_wrote("align", path))), None
    )
    # From .ctm on they are last resorts: more often results or notes than transcripts, whoever wrote them.
    doubtful = file_kinds.TRANSCRIPTS[file_kinds.TRANSCRIPTS.index(".ctm") :]
    if candidates and (theirs is None or file_kinds.has_suffix(theirs, doubtful)) and _has_text(source):
        return None
    return theirs or next(iter(candidates), None)


def _has_text(source: Path) -> bool:
    if source.suffix.lower() == ".npz":
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(source) as archive:
            return not {"text.npy", "tokens.npy"}.isdisjoint(archive.namelist())
    return False


def _with_annotations(recordings: list[Recording], files: Sequence[Path]) -> Iterator[Recording]:
    """An annotation belongs to the namesake beside it, or else to the one whose folders it mirrors furthest."""
    by_ending: defaultdict[tuple[str, ...], set[Path]] = defaultdict(set)
    for recording in recordings:
        # An output keeps the audio's extension where two recordings have one stem.
        for ending in (*_endings(recording.audio.with_suffix("")), *_endings(recording.audio)):
            by_ending[ending].add(recording.audio)
    with_recordings = {recording.audio.parent for recording in recordings}
    owned: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in filter(is_annotation, files):
        owners = next((by_ending[key] for key in _endings(path.with_suffix("")) if key in by_ending), set())
        if len(set(map(_stem_key, owners))) == 1:
            for audio in owners:
                # bob/1.TextGrid is not ann/1.wav's, if bob has recordings of his own.
                if path.parent == audio.parent or path.parent not in with_recordings:
                    owned[audio].append(path)
    return (replace(recording, annotations=tuple(owned[recording.audio])) for recording in recordings)


def _endings(path: Path) -> list[tuple[str, ...]]:
    """The whole path first, and the name alone last."""
    parts = Path(path_key(path)).parts
    return [parts[first:] for first in range(len(parts))]


def _of_kind(paths: Iterable[Path], kind: str | None) -> list[Path]:
    return [path for path in paths if kind_of(path) == kind]


def _stem_key(path: Path) -> str:
    return path_key(path.with_suffix(""))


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
