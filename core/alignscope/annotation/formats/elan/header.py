"""An ELAN document without its tiers and times: the media, the tier types, the vocabularies."""

import mimetypes
import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from alignscope.annotation.model import Annotation
from alignscope.errors import InputError

# Keys of `Annotation.metadata`.
HEADER = "eaf"
ORIGIN = "eaf-origin"  # the milliseconds that were added to the file's times, to make them the media's
LINKS = "eaf-links"  # JSON: by tier and label, the start and the further attributes of each annotation

POINT_TYPE, PLAIN_TYPE = "alignscope-point", "alignscope-interval"
DURATION = "alignscope-duration"
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Links = dict[str, dict[str, list[tuple[int, dict[str, str]]]]]

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
_REFERRING = ("EXTRACTED_FROM", "ASSOCIATED_WITH")  # attributes that name another medium by its URL
_STEREOTYPES = ("Time_Subdivision", "Symbolic_Subdivision", "Symbolic_Association", "Included_In")


def parse(content: str) -> Element:
    if "<ANNOTATION_DOCUMENT" not in content:
        raise InputError("This is not an ELAN file: it has no ANNOTATION_DOCUMENT.")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"This is not valid XML, as an ELAN file is ({error}).") from error
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError(f"This is not an ELAN file: it is a {root.tag}.")
    return root


def part(root: Element, tag: str) -> Element:
    """A child that every document must have."""
    return SubElement(root, tag) if (found := root.find(tag)) is None else found


def header_of(annotation: Annotation) -> Element:
    """The one that the annotation came with, or a new one. It links the audio, if it linked no media before."""
    if kept := annotation.metadata.get(HEADER):
        root = parse(kept)
    else:
        root = Element("ANNOTATION_DOCUMENT", FORMAT="3.0", VERSION="3.0")
        SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
        root.extend(Element("CONSTRAINT", STEREOTYPE=name, DESCRIPTION=name) for name in _STEREOTYPES)
    root.attrib.setdefault("AUTHOR", "")
    root.attrib.setdefault(_SCHEMA, f"http://www.mpi.nl/tools/elan/EAFv{root.attrib.setdefault('VERSION', '3.0')}.xsd")
    if not re.fullmatch(r"[\d-]{10}T[\d:.]+(Z|[+-]\d\d:\d\d)?", root.get("DATE", "")):
        root.set("DATE", datetime.now().astimezone().isoformat(timespec="seconds"))
    if annotation.audio and main_media(root) is None:
        audio = Path(NOT_XML.sub(" ", annotation.audio))
        kind = "audio/x-wav" if audio.suffix.lower() == ".wav" else mimetypes.guess_type(audio.name)[0] or "audio/*"
        media = Element("MEDIA_DESCRIPTOR", MIME_TYPE=kind)
        _point_to(media, audio, audio.parent)
        part(root, "HEADER").insert(0, media)
    return root


def main_media(root: Element) -> Element | None:
    """The sound file, or else the first."""
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    return min(media, key=lambda each: not each.get("MIME_TYPE", "").startswith("audio"), default=None)


def name_of(media: Element) -> str:
    return PurePosixPath(unquote(media.get("MEDIA_URL") or media.get("RELATIVE_MEDIA_URL", "")).replace("\\", "/")).name


def located(annotation: Annotation, path: Path) -> Annotation:
    """The annotation with its links to media as they must be in a file at `path`. One that is not found stays."""
    root = header_of(annotation)
    homes = [annotation.source.parent] if annotation.source else []
    audio = [home / annotation.audio for home in (*homes, Path())] if annotation.audio else []
    for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        name, before = name_of(media), media.get("MEDIA_URL", "")
        relative = media.get("RELATIVE_MEDIA_URL", name).removeprefix("file:")
        places = [
            *(each for each in audio if each.name == name and not homes),
            *(home / each for home in homes for each in (relative, unquote(relative))),
            *(each / name for each in (*homes, *(file.parent for file in audio))),
        ]
        with suppress(ValueError):
            places.append(Path(url2pathname(urlsplit(before).path)))
        if found := next(filter(os.path.isfile, places), None):
            _point_to(media, found, path.parent)
            for other in root.iterfind("HEADER/*"):
                other.attrib |= {key: media.attrib["MEDIA_URL"] for key in _REFERRING if other.get(key) == before}
    return replace(annotation, metadata={**annotation.metadata, HEADER: ElementTree.tostring(root, "unicode")})


def _point_to(media: Element, file: Path, folder: Path) -> None:
    file = file.parent.resolve() / file.name
    media.set("MEDIA_URL", file.as_uri())
    media.attrib.pop("RELATIVE_MEDIA_URL", None)
    with suppress(ValueError):  # on another drive
        relative = NOT_XML.sub(" ", Path(os.path.relpath(file, folder.resolve())).as_posix())
        media.set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")
