"""A session as the browser shows it: only the words near the window, and only the rows near the selection."""

import os
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from alignscope.annotation import Interval
from alignscope.annotation.review import STORE_NAME, Entry
from alignscope.annotation.review.document import fold
from alignscope_explorer.review.labels import difference, kind, pronunciation
from alignscope_explorer.review.open_review import OpenReview
from alignscope_explorer.review.session import Session
from alignscope_explorer.review.word_index import Span
from alignscope_explorer.ui.text import minutes

WIDEST_SECONDS = 120.0  # in a wider window, words are too small to draw
TOKEN_SECONDS = 20.0
CONTEXT_WORDS = 12
TABS = [("queue", "Queue"), ("corpus", "Corpus"), ("files", "Files"), ("search", "Find"), ("compare", "Compare")]


def scene(session: Session) -> dict[str, Any]:
    desk, menu, effects = session.desk, session.menu, session.effects
    texts = {"search": getattr(session.listing, "query", "")}  # what each command's field is filled with
    shown: dict[str, Any] = {
        "view": effects.view,
        "play": effects.play,
        "notice": effects.notice,
        "snap": session.snap,
        "list": session.listing.show() | {"tabs": TABS},
        "waiting": session.awaited is not None or session.after_model is not None,
        "empty": _why_empty(session),
        "texts": texts,
        "menu": menu and vars(menu) | {"choices": None, "rows": [choice.cells for choice in menu.choices]},
    }
    if desk is None:
        return shown | {"title": session.awaited.name if session.awaited else "Review"}
    outline = desk.outline
    reviewed, doubtful = outline.reviewed.sum(), outline.doubtful.sum()
    shown |= {
        "sound": desk.sound.facts,
        "revision": desk.review.revision,
        "title": desk.row.label,
        "progress": f"{reviewed:,} of {len(outline.reviewed):,} reviewed · {doubtful:,} doubtful",
        "tiers": tiers(desk, session.view),
        "overview": outline.overview(desk.sound.audio.duration),
        "moves": session.moves,
        "preview": menu.choices[menu.index].span if menu and menu.choices else None,
        "ahead": _ahead(session, desk),
        **_keeping(session, desk),
    }
    if (key := session.cursor) is None:
        return shown
    shown["cursor"] = {"word": key, "phone": session.phone, "span": session.span, "boundary": session.boundary}
    if isinstance(key, str):
        texts["rename"] = texts["adopt"] = outline.stretches[key].heard.lower()
        return shown | {"details": _stretch_details(desk, key)}
    word = session.entry.word
    lane = outline.speakers.index(word.speaker)
    others = [name for name in outline.speakers[lane + 1 :] + outline.speakers[:lane] if name]
    texts.update(rename=(session.selected_phone or word).text, flag=word.note, pronounce=pronunciation(word))
    texts["give"] = next(iter(others), "")
    details = (
        _details(desk, session.entry) if session.phone is None else _phone_details(desk, session.entry, session.phone)
    )
    return shown | {"details": details, "offers": {"give": others}}


def tiers(desk: OpenReview, view: Span) -> dict[str, Any]:
    """What lies in the window and half a window to each side."""
    width, outline, comparison = view[1] - view[0], desk.outline, desk.comparison
    start, end = (view[0] - width / 2 - 1, view[1] + width / 2 + 1) if width <= WIDEST_SECONDS else (0.0, -1.0)
    entries = outline.within((start, end))

    def near(intervals: Iterable[Interval]) -> list[dict[str, Any]]:
        return [{"text": i.text, "span": (i.start, i.end)} for i in intervals if i.start <= end and start <= i.end]

    def smaller_units(lane: int, speaker: str | None) -> list[dict[str, Any]]:
        """Phones, or else tokens, or else another aligner's phones that do not fill its words."""
        own = [entry for entry in entries if entry.word.speaker == speaker]
        loose = (tier.intervals for tier in desk.document.frame.tiers if "phon" in tier.name.lower() and not lane)
        units = [unit for entry in own for unit in _phones(entry) or near(entry.word.tokens)]
        return [unit | {"lane": lane} for unit in units or near(next(loose, ()))]

    speakers = outline.speakers or [None]
    return {
        "covers": (start, end),
        "width": width,
        "widest": WIDEST_SECONDS,
        "speakers": speakers,
        "words": [
            {
                "id": entry.id,
                "lane": speakers.index(entry.word.speaker),
                "text": entry.word.text,
                "span": outline.span(entry.id),
                "kind": kind(entry),
                "reviewed": entry.reviewed,
                "doubtful": entry.doubtful,
                "flagged": entry.word.flagged,
                "spread": _spreads(entry),
                "pinned": [entry.start_by is not None, entry.end_by is not None],
            }
            for entry in entries
        ],
        "tokens": [unit for lane in enumerate(speakers) if width <= TOKEN_SECONDS for unit in smaller_units(*lane)],
        "heard": [
            {"id": key, "text": stretch.heard.lower(), "span": (stretch.start, stretch.end)}
            for key, stretch in outline.stretches.items()
            if stretch.start <= end and start <= stretch.end
        ],
        "other": near(comparison.words) if comparison else [],
        "otherName": comparison and comparison.name,
    }


def _phones(entry: Entry) -> list[dict[str, Any]]:
    """Unlike tokens, they name their word and their place in it, and so can be taken."""
    return [
        {
            "text": phone.text,
            "span": (phone.start, phone.end),
            "id": entry.id,
            "phone": index,
            "pinned": [by is not None for by in pins],
            "typed": entry.phones_by is not None,
        }
        for index, (phone, pins) in enumerate(zip(entry.word.phones, pairwise(_phone_pins(entry)), strict=False))
    ]


def _phone_pins(entry: Entry) -> list[str | None]:
    """Who placed each edge of a word's phones, from its start to its end."""
    return [entry.start_by, *map(dict(entry.phone_edges_by).get, range(1, len(entry.word.phones))), entry.end_by]


def _spreads(entry: Entry) -> tuple[float, float]:
    """A boundary that a person placed has no uncertainty left to show."""
    word = entry.word
    return 0.0 if entry.start_by else word.start_spread or 0.0, 0.0 if entry.end_by else word.end_spread or 0.0


def _ahead(session: Session, desk: OpenReview) -> Span | None:
    """The window that Enter would show next."""
    index = session.listing.following(waiting=True)
    place = None if index is None else session.listing.places[index]
    if place is None or place.id is None or place.name != desk.name:
        return None
    return session.window_for(desk.outline.span(place.id))


def _why_empty(session: Session) -> str:
    if session.awaited:
        shelf = session.workspace.shelf_of(session.awaited.name)
        name, fraction = shelf.working or (session.awaited.name, 0.0)
        turn = "" if name == session.awaited.name else f" {session.awaited.name} is next."
        return f"Aligning {name}: {fraction:.0%}.{turn} {shelf.doing if shelf.working else ''}".strip()
    return session.trouble or "There is nothing to review yet. Open a recording and its text in Explore."


def _keeping(session: Session, desk: OpenReview) -> dict[str, Any]:
    """Where edits are kept, and all that stands in the way."""
    warnings = []
    saved, kept = ["good", "Saved"], f"Every edit is written to {STORE_NAME} in the folder served."
    if desk.shelf is session.workspace.own:
        kept = f"Every edit is kept {session.workspace.uploads.terms}."
    if desk.review.unsaved or not os.access(desk.review.folder, os.W_OK):
        saved = ["bad", "Cannot save"]
        warnings.append(
            ["error", str(desk.review.unsaved or "The folder is read-only or gone, so no edit can be saved.")]
        )
    if desk.document.notice:
        warnings.append(["warning", desk.document.notice, "See (Shift+R)", "set_aside"])
    if other := desk.other_settings:
        text = f"This review was aligned with {other}, unlike this server's others, and goes on in that way."
        warnings.append(["warning", text, *(() if desk.row.imported else ("Align it again", "align_again"))])
    if desk.lacks_scores and not desk.imported:
        why = desk.shelf.problems.get(desk.name, "The model is still listening to this recording.")
        warnings.append(["warning", f"Edits are saved, but their neighbours are not re-aligned. {why}"])
    return {"saved": saved, "kept": kept, "warnings": warnings}


def _times(span: Span, pins: Sequence[str | None], spreads: Span = (0.0, 0.0)) -> list[tuple[str, str]]:
    facts = []
    for name, time, spread, by in zip(("Start", "End"), span, spreads, pins, strict=True):
        unsure = f" ± {spread * 1000:.0f} ms" if spread >= 0.001 else ""
        facts.append((f"{name}, pinned" if by else name, minutes(time, 3) + unsure))
    return [*facts, ("Length", f"{(span[1] - span[0]) * 1000:,.0f} ms")]


def _phone_details(desk: OpenReview, entry: Entry, index: int) -> dict[str, Any]:
    word, phone, pins = entry.word, entry.word.phones[index], _phone_pins(entry)[index : index + 2]
    by = ", ".join(dict.fromkeys(filter(None, [*pins, entry.phones_by])))
    extras = [(f"In “{word.text}”", pronunciation(word)), ("Speaker", word.speaker), ("By", by)]
    facts = _times((phone.start, phone.end), pins) + [(name, value) for name, value in extras if value]
    details = {"text": phone.text, "kind": "manual" if by else "aligned", "facts": facts}
    return details | {"status": f"phone {index + 1} of {len(word.phones)}"} | _context(desk, entry.id)


def _details(desk: OpenReview, entry: Entry) -> dict[str, Any]:
    word = entry.word
    facts = _times(word.span, (entry.start_by, entry.end_by), _spreads(entry)) if word.span else []
    if word.confidence is not None:
        facts.append(("Confidence", f"{word.confidence:.0%}"))
    if desk.comparison:
        facts.append(("Other opinion", difference(word, desk.comparison.partners.get(entry.id))))
    reading = word.reading if word.reading and fold(word.reading) != fold(word.text) else None
    extras = [
        ("Speaker", word.speaker),
        ("Read as", reading),
        ("Model hears", desk.misheard(word)),
        ("By", ", ".join(entry.authors)),
        ("⚑ Note" if word.flagged else "Note", word.note),
    ]
    facts += [(name, value) for name, value in extras if value]
    return {"text": word.text, "kind": kind(entry), "status": kind(entry), "facts": facts} | _context(desk, entry.id)


def _stretch_details(desk: OpenReview, key: str) -> dict[str, Any]:
    stretch = desk.outline.stretches[key]
    facts = [
        ("Start", minutes(stretch.start, 3)),
        ("End", minutes(stretch.end, 3)),
        ("To add it to the text", "press H"),
    ]
    details = {"text": f"“{stretch.heard.lower()}”", "kind": "heard", "status": "untranscribed", "facts": facts}
    return details | _context(desk, desk.outline.nearest(stretch.start), selected=False)


def _context(desk: OpenReview, word_id: int | None, *, selected: bool = True) -> dict[str, Any]:
    index = 0 if word_id is None else desk.document.index(word_id)
    entries = desk.document.entries[max(index - CONTEXT_WORDS, 0) : index + CONTEXT_WORDS + 1]
    speakers = [None, *(entry.word.speaker for entry in entries)]
    return {
        "context": [
            {
                "id": entry.id,
                "speaker": speaker if speaker != before else None,
                "text": entry.word.text,
                "after": " / " if "\n" in entry.word.separator and not speaker else entry.word.separator,
                "kind": kind(entry),
                "current": selected and entry.id == word_id,
            }
            for entry, (before, speaker) in zip(entries, pairwise(speakers), strict=True)
        ]
    }
