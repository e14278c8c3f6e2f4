"""An annotation as an ELAN document."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError
from itertools import groupby
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import msgspec

from alignscope.annotation.formats.elan import header
from alignscope.annotation.formats.elan.reading import parents_first
from alignscope.annotation.model import Annotation, Tier
from alignscope.annotation.tiers import KEPT, to_tiers
from alignscope.errors import InputError

_ORDER = (  # of the document's children, by the schema
    *("LICENSE", "HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE", "CONSTRAINT"),
    *("CONTROLLED_VOCABULARY", "LEXICON_REF", "REF_LINK_SET", "EXTERNAL_REF"),
)
_SYMBOLIC = ("Symbolic_Association", "Symbolic_Subdivision")
_ENDS_OF_LINKS = ("REF1", "REF2", "REFS")

_Entry = tuple[int, int, str]  # start and end in milliseconds, and the label or the identifier


def dumps(annotation: Annotation) -> str:
    tiers: dict[str, Tier] = {}
    for tier in to_tiers(annotation, milliseconds=True):
        name, copies = (base := header.NOT_XML.sub(" ", tier.name) or "unnamed"), 1
        while name in tiers:
            name = f"{base} ({(copies := copies + 1)})"
        tiers[name] = tier
    try:
        document = _Document(annotation, tiers)
        for name in parents_first({name: tier.attributes for name, tier in tiers.items()}):
            document.fill(name, tiers[name])
    except InputError:
        raise
    except (ValueError, msgspec.DecodeError, CycleError) as error:
        raise InputError(f"What was kept of the ELAN file is damaged: {error}.") from error
    return document.finished(annotation.duration)


class _Document:
    """Until it is finished, its times are the media's."""

    def __init__(self, annotation: Annotation, tiers: dict[str, Tier]) -> None:
        self._root = header.header_of(annotation)
        self._origin = int(annotation.metadata.get(header.ORIGIN, 0))
        links = msgspec.json.decode(annotation.metadata.get(header.LINKS, "{}"), type=header.Links)
        self._links = {name + KEPT * (name + KEPT in tiers): labels for name, labels in links.items()}
        self._types = {each.get("LINGUISTIC_TYPE_ID"): each for each in self._root.iterfind("LINGUISTIC_TYPE")}
        self._tiers = {}
        for name, tier in tiers.items():
            attributes = {key: header.NOT_XML.sub(" ", value) for key, value in tier.attributes.items()}
            self._tiers[name] = SubElement(self._root, "TIER", attributes, TIER_ID=name)
        self._times: list[int] = []  # of the slots
        self._slots: dict[str, tuple[int, int]] = {}  # of each annotation that has its own
        self._written: dict[str, list[_Entry]] = {}
        self._renamed: dict[str, str] = {}
        # Links between annotations keep their identifiers, which ELAN numbers along with the annotations'.
        taken = (re.fullmatch(r"a(\d+)", link.get("REF_LINK_ID", "")) for link in self._root.iterfind("REF_LINK_SET/*"))
        self._count = max((int(match[1]) for match in taken if match), default=0)

    def fill(self, name: str, tier: Tier) -> None:
        element, entries = self._tiers[name], _entries(tier, min(self._origin, 0))
        kind = self._types.get(element.get("LINGUISTIC_TYPE_REF"))
        constraint, parent = None if kind is None else kind.get("CONSTRAINTS"), element.get("PARENT_REF", "")
        families = (
            _families(entries, self._written[parent], constraint) if constraint and parent in self._written else None
        )
        if families and constraint not in _SYMBOLIC and families[0][0] not in self._slots:
            families = None  # the parent has no slots to share
        if families is None:
            element.attrib.pop("PARENT_REF", None)
            if kind is None or constraint:
                element.set("LINGUISTIC_TYPE_REF", self._independent_type(tier, kind))
            constraint, families = None, [("", entries)]

        further = self._further_attributes(name, entries)
        self._written[name] = []
        for parent_key, family in families:
            shared = {}
            if constraint == "Time_Subdivision":  # its annotations share their slots, with each other and the parent
                shared = {self._times[slot]: slot for slot in self._slots[parent_key]}
            previous: dict[str, str] = {}
            for start, end, label in family:
                self._count += 1
                key, attributes = f"a{self._count}", next(further)
                if was := attributes.get("ANNOTATION_ID"):
                    self._renamed[was] = key
                attributes = {**attributes, "ANNOTATION_ID": key}
                if constraint in _SYMBOLIC:
                    tag, attributes = "REF_ANNOTATION", {**attributes, "ANNOTATION_REF": parent_key, **previous}
                    previous = {"PREVIOUS_ANNOTATION": key}
                else:
                    first, last = (shared[time] if time in shared else self._slot(time) for time in (start, end))
                    tag, self._slots[key] = "ALIGNABLE_ANNOTATION", (first, last)
                    if constraint == "Time_Subdivision":
                        shared[end] = last
                SubElement(
                    SubElement(SubElement(element, "ANNOTATION"), tag, attributes), "ANNOTATION_VALUE"
                ).text = label
                self._written[name].append((start, end, key))

    def finished(self, duration: float) -> str:
        root, head = self._root, header.part(self._root, "HEADER")
        # The file has no time before its origin, so a word that lies there moves the origin of all the media.
        origin = min([self._origin, *self._times])
        for media in head.iterfind("*[@MIME_TYPE]") if origin < self._origin else ():
            media.set("TIME_ORIGIN", str(int(media.get("TIME_ORIGIN") or 0) + origin - self._origin))
        # ELAN takes the order of the slots for their order in time.
        order = sorted(range(len(self._times)), key=self._times.__getitem__)
        names = {slot: f"ts{number}" for number, slot in enumerate(order, 1)}
        header.part(root, "TIME_ORDER")[:] = [
            Element("TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(self._times[slot] - origin))
            for slot, name in names.items()
        ]
        for each in root.iter("ALIGNABLE_ANNOTATION"):
            first, last = self._slots[each.attrib["ANNOTATION_ID"]]
            each.attrib |= {"TIME_SLOT_REF1": names[first], "TIME_SLOT_REF2": names[last]}
        self._relink()

        head.set("TIME_UNITS", "milliseconds")
        properties = {"lastUsedAnnotationId": self._count, header.DURATION: duration}
        head[:] = [each for each in head if each.get("NAME") not in (*properties, "lastUsedAnnotation")]
        for name, value in properties.items():
            SubElement(head, "PROPERTY", NAME=name).text = str(value)
        root[:] = sorted(root, key=lambda child: _ORDER.index(child.tag) if child.tag in _ORDER else len(_ORDER))
        ElementTree.indent(root, "    ")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'

    def _slot(self, time: int) -> int:
        self._times.append(time)
        return len(self._times) - 1

    def _independent_type(self, tier: Tier, was: Element | None) -> str:
        """One with no constraint, and with the vocabulary or the lexicon of the type that the tier had."""
        name = header.POINT_TYPE if tier.kind == "point" else header.PLAIN_TYPE
        references = {} if was is None else {key: value for key, value in was.items() if key.endswith("_REF")}
        if was is not None and references:
            name = f"{was.get('LINGUISTIC_TYPE_ID')} (independent)"
        if name not in self._types:
            attributes = {"LINGUISTIC_TYPE_ID": name, "TIME_ALIGNABLE": "true", **references}
            self._types[name] = SubElement(self._root, "LINGUISTIC_TYPE", attributes)
        return name

    def _further_attributes(self, name: str, entries: list[_Entry]) -> Iterator[dict[str, str]]:
        """For each entry, those of the annotation that it was: known by its label, and its order or else its start."""
        links, counts, seen = self._links.get(name, {}), Counter(label for *_, label in entries), Counter[str]()
        by_start = {(label, start): further for label, each in links.items() for start, further in each}
        for start, _, label in entries:
            if len(before := links.get(label, [])) == counts[label]:
                yield before[seen[label]][1]
            else:  # the entry of the vocabulary goes with the label
                entry = {key: value for _, further in before[:1] for key, value in further.items() if key == "CVE_REF"}
                yield by_start.get((label, start), entry)
            seen[label] += 1

    def _relink(self) -> None:
        """Give links the annotations' new identifiers, and drop those that have lost an end."""
        links = {link: parent for parent in self._root.iterfind("REF_LINK_SET") for link in parent}
        while True:
            known = {key: key for link in links if (key := link.get("REF_LINK_ID"))} | self._renamed
            ends = {link: " ".join(link.get(end, "") for end in _ENDS_OF_LINKS).split() for link in links}
            if not (broken := [link for link in links if not known.keys() >= set(ends[link])]):
                break
            for link in broken:
                links.pop(link).remove(link)
        for link in links:
            for end in link.attrib.keys() & set(_ENDS_OF_LINKS):
                link.set(end, " ".join(known[key] for key in link.attrib[end].split()))


def _entries(tier: Tier, earliest: int) -> list[_Entry]:
    """The tier in whole milliseconds, each annotation at least one long and none before `earliest`."""
    entries, reached = [], earliest
    for interval in tier.intervals:
        if interval.start < earliest / 1000:
            raise InputError(f"ELAN has no negative times, and “{interval.text}” starts at {interval.start:g} s.")
        start = max(round(interval.start * 1000), reached)
        reached = max(round(interval.end * 1000), start + 1)
        entries.append((start, reached, header.NOT_XML.sub(" ", interval.text)))
    return entries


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
