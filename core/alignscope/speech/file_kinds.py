"""What a file is taken for, by its name. Every list of extensions is here."""

from pathlib import Path
from typing import Literal

from alignscope.files import StrPath

Kind = Literal["audio", "emissions", "vocabulary", "transcript"]

AUDIO = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".aif", ".aiff", ".sph", ".wma"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".w64", ".rf64", ".bwf", ".caf", ".aifc", ".au", ".amr", ".ac3", ".wv", ".ape", ".m4b", ".mka"),
    *(".3gp", ".flv", ".wmv", ".ts", ".mts", ".m2ts"),
)
EMISSIONS = (".npz", ".npy", ".pt")
VOCABULARIES = ("vocab.json", "tokens.txt")
TIERED = (".textgrid", ".eaf")
TRANSCRIPTS = (".txt", ".lab", ".srt", ".vtt", *TIERED, ".stm", ".ass", ".ssa", ".ctm", ".json")
"""A recording's namesake with the first of these extensions is its transcript."""
MANIFESTS = (".json", ".jsonl", ".ndjson", ".manifest")


def kind_of(path: StrPath) -> Kind | None:
    name = Path(path).name.lower()
    kinds: dict[Kind, tuple[str, ...]] = {
        "audio": AUDIO,
        "emissions": EMISSIONS,
        "vocabulary": VOCABULARIES,
        "transcript": TRANSCRIPTS,
    }
    return next((kind for kind, endings in kinds.items() if name.endswith(endings)), None)


def has_suffix(path: StrPath, suffixes: tuple[str, ...]) -> bool:
    return Path(path).suffix.lower() in suffixes


def vocabularies_for(emissions: Path) -> list[Path]:
    """Where the vocabulary of saved emissions may lie, likeliest first."""
    return [emissions.with_name(stem + name) for stem in (f"{emissions.stem}.", "") for name in VOCABULARIES]
