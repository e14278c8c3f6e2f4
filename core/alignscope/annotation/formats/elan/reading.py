"""An ELAN document's tiers, each annotation with the times that ELAN shows for it."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import msgspec

from alignscope.annotation.formats.elan import header
from alignscope.annotation.model import Annotation, Interval, Tier
from alignscope.annotation.tiers import from_tiers
from alignscope.errors import InputError, LimitError
from alignscope.files import decode_text

MAX_BYTES = 250_000_000  # about fifteen hours with tokens; reading takes over ten times as much memory

_STRUCTURE = ("TIME_SLOT_REF1", "TIME_SLOT_REF2", "ANNOTATION_REF", "PREVIOUS_ANNOTATION")
_MILLISECONDS_IN = {"PAL-frames": 40.0, "NTSC-frames": 1001 / 30}

_Spans = dict[str, tuple[float, float]]  # in milliseconds, by the annotation's identifier


def loads(data: bytes, tier: str | None) -> Annotation:
    if len(data) > MAX_BYTES:
        raise LimitError(f"It has {len(data) / 1e6:,.0f} MB; the limit for an ELAN file is {MAX_BYTES / 1e6:.0f} MB.")
    root = header.parse(decode_text(data))
    media = header.main_media(root)
    try:
        origin = 0 if media is None else int(media.get("TIME_ORIGIN") or 0)
        spans = _spans(root, origin)
        tiers = [_tier(element, spans) for element in root.iterfind("TIER")]
        duration = float(root.findtext(f"HEADER/PROPERTY[@NAME='{header.DURATION}']") or 0)
    except InputError:
        raise
    except (KeyError, ValueError, OverflowError, CycleError) as error:
        raise InputError(f"The ELAN file is damaged: {error} is missing or wrong.") from error
    metadata = {header.ORIGIN: str(origin)} if origin else {}
    if links := _links(root, spans):
        metadata[header.LINKS] = msgspec.json.encode(links).decode()
    root[:] = [child for child in root if child.tag not in ("TIER", "TIME_ORDER")]
    metadata[header.HEADER] = ElementTree.tostring(root, "unicode")
    start = min([0.0, *(interval.start for each in tiers for interval in each.intervals[:1])])
    audio = None if media is None else header.name_of(media)
    return from_tiers(tiers, tier, duration=duration, start=start, audio=audio, metadata=metadata)


def parents_first(attributes: Mapping[str, Mapping[str, str]]) -> list[str]:
    """The names of these tiers, each after its parent."""
    parents = {name: {each.get("PARENT_REF", "")} & attributes.keys() for name, each in attributes.items()}
    return list(TopologicalSorter(parents).static_order())


def _spans(root: Element, origin: int) -> _Spans:
    scale = _MILLISECONDS_IN.get(header.part(root, "HEADER").get("TIME_UNITS", ""), 1)
    times = {
        slot.attrib["TIME_SLOT_ID"]: int(value) * scale + origin if (value := slot.get("TIME_VALUE")) else None
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT")
    }
    tiers = {tier.attrib["TIER_ID"]: tier for tier in root.iterfind("TIER")}
    spans: dict[str, Any] = {}
    for name in parents_first({name: tier.attrib for name, tier in tiers.items()}):
        slots = {
            each.attrib["ANNOTATION_ID"]: (each.attrib["TIME_SLOT_REF1"], each.attrib["TIME_SLOT_REF2"])
            for each in tiers[name].iter("ALIGNABLE_ANNOTATION")
        }
        _place_unaligned_slots(dict(slots.values()), times, name)
        spans.update({key: (times[start], times[end]) for key, (start, end) in slots.items()})
        _share_parents(tiers[name], spans)
    return spans


def _tier(element: Element, spans: _Spans) -> Tier:
    is_points = element.get("LINGUISTIC_TYPE_REF") == header.POINT_TYPE
    entries = [(spans[each.attrib["ANNOTATION_ID"]], _label(each)) for each in element.iterfind("ANNOTATION/*")]
    intervals = tuple(
        Interval(label, span[0] / 1000, span[0 if is_points else 1] / 1000)
        for span, label in sorted(entries, key=lambda entry: entry[0])
    )
    ours = (header.POINT_TYPE, header.PLAIN_TYPE)
    kept = {key: value for key, value in element.items() if key != "TIER_ID" and value not in ours}
    return Tier(element.attrib["TIER_ID"], intervals, "point" if is_points else "interval", attributes=kept)


def _label(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE") or ""


def _links(root: Element, spans: _Spans) -> header.Links:
    """What ties annotations to vocabularies, languages, lexicons and each other."""
    linked = {
        key for link in root.iterfind("REF_LINK_SET/*") for value in link.attrib.values() for key in value.split()
    }
    links: header.Links = {}
    for tier in root.iterfind("TIER"):
        by_label = defaultdict(list)
        for each in tier.iterfind("ANNOTATION/*"):
            key = each.attrib["ANNOTATION_ID"]
            unwanted = _STRUCTURE if key in linked else (*_STRUCTURE, "ANNOTATION_ID")
            further = {name: value for name, value in each.items() if name not in unwanted}
            by_label[_label(each)].append((round(spans[key][0]), further))
        for label, entries in by_label.items():
            if any(further for _, further in entries):
                links.setdefault(tier.attrib["TIER_ID"], {})[label] = sorted(entries, key=lambda entry: entry[0])
    return links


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


def _share_parents(tier: Element, spans: _Spans) -> None:
    """Give the annotations that refer to one parent equal shares of its time."""
    children: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for each in tier.iter("REF_ANNOTATION"):
        previous = each.get("PREVIOUS_ANNOTATION")
        children[each.attrib["ANNOTATION_REF"]][each.attrib["ANNOTATION_ID"]] = [previous] if previous else []
    for parent, after in children.items():
        start, end = spans[parent]
        edges = [start + (end - start) * step / len(after) for step in range(len(after))] + [end]
        spans.update(zip(TopologicalSorter(after).static_order(), pairwise(edges), strict=True))
