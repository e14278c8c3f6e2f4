"""ELAN's .eaf, through pympi.

Times are whole milliseconds. ELAN has no points, so a point is an annotation of 1 ms on a tier of a type of its own.
A dependent tier stays dependent for as long as its annotations fit its parent's; after that it keeps its times and
stands alone. Media, tier types and vocabularies travel in `Annotation.metadata`.
"""

import mimetypes
import re
import tempfile
from bisect import bisect_right
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError

from pympi import Elan

from alignscope.annotation.model import Annotation, Interval, Tier
from alignscope.annotation.tiers import from_tiers, to_tiers
from alignscope.errors import InputError, LimitError
from alignscope.files import decode_text

MAX_BYTES = 250_000_000  # about fifteen hours with tokens; reading takes over ten times as much memory

_HEADER = "eaf"
_POINT_TYPE, _PLAIN_TYPE = "alignscope-point", "alignscope-interval"
_DURATION = "alignscope-duration"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_Entry = tuple[int, int, str]  # start and end in milliseconds, and the label


def loads(data: bytes, tier: str | None) -> Annotation:
    if len(data) > MAX_BYTES:
        raise LimitError(f"It has {len(data) / 1e6:,.0f} MB; the limit for an ELAN file is {MAX_BYTES / 1e6:.0f} MB.")
    try:
        document = _parse(decode_text(data))
        tiers = _read_tiers(document)
        duration = float(dict(document.properties).get(_DURATION) or 0)
    except InputError:
        raise
    except (KeyError, IndexError, ValueError, CycleError) as error:
        raise InputError(f"The ELAN file is damaged: {error} is missing or wrong.") from error
    media = [entry.get("MEDIA_URL", "") for entry in document.media_descriptors]
    audio = PurePosixPath(unquote(media[0]).replace("\\", "/")).name if media else None
    document.tiers, document.timeslots = {}, {}
    metadata = {_HEADER: Elan.to_string(document, pretty=False)}
    return from_tiers(tiers, tier, duration=duration, audio=audio, metadata=metadata)


def dumps(annotation: Annotation) -> str:
    document = _empty_document(annotation)
    tiers: dict[str, Tier] = {}
    for tier in to_tiers(annotation, milliseconds=True):
        name, copies = (base := _NOT_XML.sub(" ", tier.name) or "unnamed"), 1
        while name in tiers:
            name = f"{base} ({(copies := copies + 1)})"
        tiers[name] = tier
        document.add_tier(name, tier_dict={**tier.attributes, "TIER_ID": name})
    written: dict[str, list[tuple[int, int, str]]] = {}
    for name in _parents_first(document):
        written[name] = _write_tier(document, name, tiers[name], written)

    # ELAN takes the order of the slots for their order in time.
    order = sorted(document.timeslots, key=document.timeslots.get)
    renamed = {slot: f"ts{number}" for number, slot in enumerate(order, 1)}
    document.timeslots = {renamed[slot]: document.timeslots[slot] for slot in order}
    for aligned, *_ in document.tiers.values():
        aligned.update({key: (renamed[start], renamed[end], *rest) for key, (start, end, *rest) in aligned.items()})

    properties = {**dict(document.properties), "lastUsedAnnotationId": document.maxaid, _DURATION: annotation.duration}
    document.properties = [(name, value or "") for name, value in properties.items() if name != "lastUsedAnnotation"]
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + str(Elan.to_string(document))


def _parse(content: str) -> Any:
    if (root := re.search(r"<ANNOTATION_DOCUMENT\b([^>]*)>", content)) is None:
        raise InputError("This is not an ELAN file: it has no ANNOTATION_DOCUMENT.")
    # pympi reads only from a path, and requires two attributes that ELAN does not.
    if "noNamespaceSchemaLocation" not in root[1]:
        declared = "" if "xmlns:xsi" in root[1] else ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
        content = f'{content[: root.start(1)]}{declared} xsi:noNamespaceSchemaLocation=""{content[root.start(1) :]}'
    content = re.sub(r"\A\s*<\?xml[^>]*>", "", content.replace("<LICENSE>", '<LICENSE LICENSE_URL="">'))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "copy.eaf")).write_text(content, "utf-8")
        try:
            return Elan.Eaf(path, suppress_version_warning=True)
        except Exception as error:  # pympi raises the bare class in place of the XML parser's error
            if isinstance(error.__context__, ParseError):
                raise InputError(f"This is not valid XML, as an ELAN file is ({error.__context__}).") from error
            raise


def _parents_first(document: Any) -> list[str]:
    parents = {name: {tier[2].get("PARENT_REF")} & document.tiers.keys() for name, tier in document.tiers.items()}
    return list(TopologicalSorter(parents).static_order())


def _read_tiers(document: Any) -> list[Tier]:
    times = dict(document.timeslots)
    spans: dict[str, tuple[float, float]] = {}
    tiers = {}
    for name in _parents_first(document):
        aligned, referring, attributes, _ = document.tiers[name]
        _place_unaligned_slots({start: end for start, end, *_ in aligned.values()}, times, name)
        spans.update({key: (times[start], times[end]) for key, (start, end, *_) in aligned.items()})
        _share_parents(referring, spans)
        labels = {key: entry[2] for key, entry in aligned.items()} | {key: entry[1] for key, entry in referring.items()}
        is_points = attributes.get("LINGUISTIC_TYPE_REF") == _POINT_TYPE
        intervals = tuple(
            Interval(labels[key], spans[key][0] / 1000, spans[key][0 if is_points else 1] / 1000)
            for key in sorted(labels, key=spans.__getitem__)
        )
        kept = {
            key: value
            for key, value in attributes.items()
            if key != "TIER_ID" and value not in (_POINT_TYPE, _PLAIN_TYPE)
        }
        tiers[name] = Tier(name, intervals, "point" if is_points else "interval", attributes=kept)
    return [tiers[name] for name in document.tiers]


def _place_unaligned_slots(following: dict[str, str], times: dict[str, Any], tier: str) -> None:
    """Space slots that have no time evenly between those that have, as ELAN draws them."""
    for first in following:
        if times[first] is None:
            continue
        chain = [first, following[first]]
        while times[chain[-1]] is None and chain[-1] in following and len(chain) <= len(following):
            chain.append(following[chain[-1]])
        if (last := times[chain[-1]]) is not None:
            for step, slot in enumerate(chain[1:-1], 1):
                times[slot] = times[first] + (last - times[first]) * step / (len(chain) - 1)
    if any(times[slot] is None for pair in following.items() for slot in pair):
        raise InputError(f"Tier “{tier}” has annotations with no time. Align them in ELAN first.")


def _share_parents(referring: dict[str, Any], spans: dict[str, tuple[float, float]]) -> None:
    """Give the annotations that refer to one parent equal shares of its time."""
    children: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for key, (parent, _, previous, _) in referring.items():
        children[parent][key] = [previous] if previous else []
    for parent, after in children.items():
        start, end = spans[parent]
        edges = [start + (end - start) * step / len(after) for step in range(len(after))] + [end]
        spans.update(zip(TopologicalSorter(after).static_order(), pairwise(edges), strict=True))


def _empty_document(annotation: Annotation) -> Any:
    if header := annotation.metadata.get(_HEADER):
        document = _parse(header)
    else:
        document = Elan.Eaf(author="")
        document.remove_tier("default")
    if annotation.audio and not document.media_descriptors:
        audio = Path(annotation.audio)
        kind = mimetypes.guess_type(audio)[0] or "audio/*"
        document.add_linked_file(audio.absolute().as_uri(), f"./{audio.name}", kind)
    return document


def _entries(tier: Tier) -> list[_Entry]:
    """The tier in whole milliseconds, each annotation at least one long and none before 0."""
    entries, reached = [], 0
    for interval in tier.intervals:
        if interval.start < 0:
            raise InputError(f"ELAN has no negative times, and “{interval.text}” starts at {interval.start:g} s.")
        start = max(round(interval.start * 1000), reached)
        reached = max(round(interval.end * 1000), start + 1)
        entries.append((start, reached, _NOT_XML.sub(" ", interval.text)))
    return entries


def _write_tier(document: Any, name: str, tier: Tier, written: dict[str, list[_Entry]]) -> list[_Entry]:
    """Add the tier's annotations, and return their times and identifiers."""
    aligned, referring, attributes, _ = document.tiers[name]
    entries = _entries(tier)
    kind = document.linguistic_types.get(attributes.get("LINGUISTIC_TYPE_REF"))
    constraint = (kind or {}).get("CONSTRAINTS")
    parent = attributes.get("PARENT_REF")
    families = _families(entries, written[parent], constraint) if constraint and parent in written else None
    if families is not None and constraint in ("Time_Subdivision", "Included_In") and document.tiers[parent][1]:
        families = None  # the parent has no slots to share
    if families is None:
        attributes.pop("PARENT_REF", None)
        if kind is None or constraint:
            attributes["LINGUISTIC_TYPE_REF"] = _POINT_TYPE if tier.kind == "point" else _PLAIN_TYPE
            document.add_linguistic_type(attributes["LINGUISTIC_TYPE_REF"])
        constraint, families = None, [("", entries)]

    result: list[_Entry] = []
    for parent_key, family in families:
        slots: dict[int, str] = {}
        if constraint == "Time_Subdivision":  # its annotations share their slots, with each other and the parent
            slots = {document.timeslots[slot]: slot for slot in document.tiers[parent][0][parent_key][:2]}
        previous = None
        for start, end, label in family:
            key = document.generate_annotation_id()
            if constraint in ("Symbolic_Association", "Symbolic_Subdivision"):
                referring[key], previous = (parent_key, label, previous, None), key
            else:
                ends = [slots.get(time) or document.generate_ts_id(time) for time in (start, end)]
                aligned[key] = (*ends, label, None)
                if constraint == "Time_Subdivision":
                    slots[end] = ends[1]
            result.append((start, end, key))
    return result


def _families(entries: list[_Entry], parents: list[_Entry], constraint: str) -> list[tuple[str, list[_Entry]]] | None:
    """The entries grouped under their parents, or None if they do not meet the constraint."""
    starts = [start for start, _, _ in parents]
    families = []
    for at, group in groupby(entries, lambda entry: bisect_right(starts, entry[0]) - 1):
        family = list(group)
        if at < 0 or family[-1][1] > parents[at][1]:
            return None
        start, end, key = parents[at]
        tiled = [start, *(entry[1] for entry in family)] == [*(entry[0] for entry in family), end]
        if (constraint != "Included_In" and not tiled) or (constraint == "Symbolic_Association" and len(family) > 1):
            return None
        families.append((key, family))
    return families
