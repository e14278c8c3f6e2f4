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
TRANSCRIPTS = (".txt", ".lab", ".srt", ".vtt", *TIERED, ".stm", ".ass", ".ssa", ".ctm", ".json", ".docx", ".odt", ".md")
"""A recording's namesake with the first of these extensions is its transcript."""
NAMED_TRANSCRIPTS = (".csv", ".markdown", ".html", ".htm", ".xhtml")
"""These are read when they are named. As a recording's namesakes they are more likely something else."""
UNREAD_TRANSCRIPTS = {
    suffix: title
    for title, suffixes in {
        "a CHAT file": ".cha",
        "a Rich Text file": ".rtf",
        "a PDF file": ".pdf",
        "an old Word or Office file": ".doc",
        "a Pages file": ".pages",
        "an e-book": ".epub .mobi",
        "a spreadsheet": ".xls .xlsx .ods",
        "a LaTeX file": ".tex",
        "an XML file": ".xml .tei .flextext",
        "a Transcriber file": ".trs",
        "an EXMARaLDA or FOLKER file": ".exb .flk",
        "a TTML file": ".ttml .dfxp .itt",
        "a SAMI, SubViewer or broadcast subtitle file": ".smi .sami .sub .scc .stl",
        "an RTTM file, of speakers' times without words": ".rttm",
    }.items()
    for suffix in suffixes.split()
}
"""They are refused by name, so that their markup is never aligned as prose."""
MANIFESTS = (".json", ".jsonl", ".ndjson", ".manifest")


def kind_of(path: StrPath) -> Kind | None:
    name = Path(path).name.lower()
    kinds: dict[Kind, tuple[str, ...]] = {
        "audio": AUDIO,
        "emissions": EMISSIONS,
        "vocabulary": VOCABULARIES,
        "transcript": (*TRANSCRIPTS, *NAMED_TRANSCRIPTS, *UNREAD_TRANSCRIPTS),
    }
    return next((kind for kind, endings in kinds.items() if name.endswith(endings)), None)


def has_suffix(path: StrPath, suffixes: tuple[str, ...]) -> bool:
    return Path(path).suffix.lower() in suffixes


def vocabularies_for(emissions: Path) -> list[Path]:
    """Where the vocabulary of saved emissions may lie, likeliest first."""
    return [emissions.with_name(stem + name) for stem in (f"{emissions.stem}.", "") for name in VOCABULARIES]
