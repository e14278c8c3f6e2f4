"""The text of a document, whatever its file is called. A format that cannot be read is refused by its name."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

import regex

from alignscope.errors import InputError, LimitError
from alignscope.files import decode_text
from alignscope.speech import file_kinds
from alignscope.speech.text.markup import text_of_html, text_of_markdown
from alignscope.speech.text.words import MAX_CHARACTERS

MAX_BYTES = 20 * MAX_CHARACTERS  # a word processor's XML is mostly markup

_SIGNATURES = {b"%PDF-": ".pdf", b"\xd0\xcf\x11\xe0": ".doc", b"PK\x03\x04": ".docx"}
_OPENINGS = {
    suffix: regex.compile(rf"\s*(?:{opening})", regex.IGNORECASE)
    for suffix, opening in {
        ".vtt": r"WEBVTT\b",
        ".srt": r"\d+[ \t]*\n\d+:\d\d:\d\d[.,]\d+ *-->",
        ".ass": r"\[Script Info\]",
        ".TextGrid": r'File type = "ooTextFile|"Praat chronological',
        ".eaf": r"(?:<\?xml[^>]*>\s*)?<ANNOTATION_DOCUMENT",
        ".json": r'(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
        ".csv": r"(?:sep=.\s+)?\"?tier\"?[,;\t]\"?text\"?[,;\t]",
        ".html": r"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)",
        ".xml": r"<\?xml",
        ".rtf": r"\{\\rtf",
        ".cha": r"@(?:UTF8|Begin)\s",
    }.items()
}
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_OPEN_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SPACING = {
    "p": "\n",
    "h": "\n",
    "br": "\n",
    "cr": "\n",
    "line-break": "\n",
    "tab": "\t",
    "s": " ",
    "noBreakHyphen": "-",
}
# Deleted and moved text, comments, footnotes, ruby, formatting, and the second copy of a text box.
_UNSHOWN = ("del", "moveFrom", "tracked-changes", "annotation", "note", "rt", "ruby-text", "pPr", "Fallback")


def suffix_of(text: str) -> str | None:
    """The extension of the format that the text is in, where its opening shows that it is no prose."""
    return next((suffix for suffix, opening in _OPENINGS.items() if opening.match(text, 0, 2000)), None)


def refuse(suffix: str | None) -> None:
    """Raise if this is the extension of a format that is not read."""
    if title := file_kinds.UNREAD_TRANSCRIPTS.get(suffix or ""):
        raise InputError(f"This is {title}, which cannot be read. Save it as plain text, subtitles or an ELAN file.")


def text_of_document(data: bytes, suffix: str) -> str:
    """The text of a plain, Markdown, HTML, Word or OpenDocument file."""
    refuse(suffix)
    signed = next((suffix for signature, suffix in _SIGNATURES.items() if data.startswith(signature)), None)
    refuse(signed)
    if signed:
        return _text_of_archive(data)
    if len(data) > 4 * MAX_CHARACTERS:
        raise LimitError(f"It has {len(data) / 1e6:,.0f} MB; the limit is {MAX_CHARACTERS:,} characters.")
    text = decode_text(data)
    if suffix in (".html", ".htm", ".xhtml"):
        return text_of_html(text)
    return text_of_markdown(text) if suffix in (".md", ".markdown") else text


def _text_of_archive(data: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            is_text = "mimetype" in names and b"opendocument.text" in archive.open("mimetype").read(100)
            if (name := "content.xml" if is_text else "word/document.xml") not in names:
                raise InputError("This is a ZIP archive with no Word or OpenDocument text in it.")
            if archive.getinfo(name).file_size > MAX_BYTES:
                raise LimitError(f"Its text unpacks to over {MAX_BYTES / 1e6:.0f} MB.")
            return "".join(_shown(ElementTree.fromstring(archive.read(name))))
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, RuntimeError, EOFError) as error:
        raise InputError(f"The document is damaged or locked ({error}).") from error


def _shown(element: ElementTree.Element) -> Iterator[str]:
    name = element.tag.rpartition("}")[2]
    if name in _UNSHOWN:
        return
    has_text = element.tag.startswith(_OPEN_TEXT)
    if has_text or element.tag == f"{_WORD}t":
        yield element.text or ""
    if name in ("tr", "table-row"):  # a stamp, a speaker and their words, as if typed on one line
        yield "\t".join(filter(None, ("".join(_shown(cell)).strip() for cell in element))) + "\n"
        return
    for child in element:
        yield from _shown(child)
        yield (child.tail or "") * has_text
    if has_text or element.tag.startswith(_WORD):
        yield _SPACING.get(name, "")
