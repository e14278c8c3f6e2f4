"""Reading users' text files, and writing files so that a failure loses nothing."""

import hashlib
import os
import secrets
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from alignscope.errors import InputError, LimitError

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 500_000_000

_SYSTEM_FOLDERS = ("__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information")
# The first two are made of plain ASCII, so "1+1" could be taken for them. The rest are rare, and close to common ones.
_UNLIKELY_ENCODINGS = ("utf-7", "hz", *(f"iso8859-{part}" for part in (3, 4, 10, 13, 14, 15, 16)))
_unfinished: set[Path] = set()
_beginning = threading.Lock()


def decode_text(data: bytes, name: str = "The file") -> str:
    """The text in `data`, whatever its encoding, with no byte-order mark and with \\n for every line end."""
    import chardet

    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_UNLIKELY_ENCODINGS,
        prefer_superset=True,
        max_bytes=len(data) + 1,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{name} is not a text file.")
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise InputError(f"{name} is cut off or mixes text encodings. Save it again as UTF-8.") from error
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: StrPath, limit: int = MAX_TEXT_BYTES) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        if (size := Path(path).stat().st_size) > limit:
            raise LimitError(f"{path} has {size / 1e6:,.0f} MB; the limit for such a file is {limit / 1e6:,.0f} MB.")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: StrPath, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file; see `decode_text`."""
    return decode_text(read_bytes(path, limit), str(path))


def data_folder() -> Path:
    """$ALIGNSCOPE_DATA, or the platform's data folder for this user."""
    import platformdirs

    return Path(os.environ.get("ALIGNSCOPE_DATA") or platformdirs.user_data_dir("alignscope"))


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, remembered for as long as the file stays as it is."""
    status = path.stat()
    return _digest(path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1024)
def _digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def refuse_to_replace(path: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `path` is one of `inputs`, under any name or link."""
    target = Path(path)
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input, and inputs are never replaced. Choose another name for the output.")


def require_writable(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Raise what writing `path` would raise, as far as that can be known before the work is done."""
    try:
        refuse_to_replace(path, inputs)
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        folder = next(parent for parent in target.parents if parent.exists())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is a file, not a folder.")
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is read-only.")


@contextmanager
def atomic_path(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` only if the block succeeds. Missing folders are made."""
    require_writable(path, inputs)
    target = Path(path).resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}.partial{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _beginning:
            _unfinished.add(partial)
        try:
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
            _unfinished.discard(partial)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def atomic_write(path: StrPath, content: str | bytes, *, inputs: Iterable[StrPath] = ()) -> None:
    """Write all of `content` (text as UTF-8) or nothing, and never over one of `inputs`."""
    with atomic_path(path, inputs=inputs) as partial:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)


def discard_unfinished_files() -> None:
    """Let no thread begin another file, and delete what they are still writing. For a process about to exit."""
    _beginning.acquire(timeout=1)
    if _unfinished:
        time.sleep(0.2)  # a writer that has not yet opened its file would create it after the deletion
    for partial in list(_unfinished):
        partial.unlink(missing_ok=True)


def visible_files(folder: Path, *, strict: bool = True) -> Iterator[Path]:
    """The files in a folder and the folders in it, apart from hidden ones. A linked folder is entered once.

    If `strict`, a folder that cannot be read is an error.
    """
    root = folder.resolve()
    entered = {root, *root.parents}

    def is_new(path: Path) -> bool:
        real = path.resolve()
        if real in entered or (path.is_symlink() and real.is_relative_to(root)):  # that is met under its own name
            return False
        entered.add(real)
        return True

    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    for parent, folders, names in os.walk(folder, onerror=unreadable if strict else None, followlinks=True):
        shown = sorted(name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
        folders[:] = [name for name in shown if is_new(Path(parent, name))]
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def lies_under(path: Path, folder: Path) -> bool:
    """Whether `path` exists and lies under `folder`, once symbolic links and `..` are followed."""
    try:
        return path.resolve(strict=True).is_relative_to(folder.resolve())
    except (OSError, RuntimeError, ValueError):  # missing, a loop of links, a null character
        return False


def path_key(path: StrPath) -> str:
    """Equal for any two names that some file system takes for the same file."""
    return unicodedata.normalize("NFC", os.fspath(path)).casefold()
