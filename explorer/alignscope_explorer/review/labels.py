"""How times and words are described on the page."""

from alignscope.annotation import Word
from alignscope.annotation.review import Entry
from alignscope_explorer.ui.text import minutes

UNSURE_SECONDS = 0.02  # a boundary's standard deviation that is worth a mention


def kind(entry: Entry) -> str:
    """What the word looks like: its status, or "accepted"."""
    return "accepted" if entry.reviewed and entry.word.status in ("aligned", "estimated") else entry.word.status


def pronunciation(word: Word) -> str:
    return " ".join(phone.text for phone in word.phones)


def reason(entry: Entry, heard: str = "") -> str:
    """A few words on why a word stands where it does in a list."""
    word = entry.word
    if word.flagged:
        return f"⚑ {word.note or 'flagged'}"
    if entry.reviewed:
        return f"✓ {kind(entry)}"
    if word.status != "aligned":
        return word.status
    if heard:
        return f"heard {heard}"
    if word.confidence is not None and word.confidence < 0.9:
        return f"{word.confidence:.0%} confident"
    spread = max(word.start_spread or 0.0, word.end_spread or 0.0)
    if spread >= UNSURE_SECONDS:
        return f"± {spread * 1000:.0f} ms"
    return "" if word.review_priority is None else f"priority {word.review_priority:.2f}"


def what_was_done(entry: Entry) -> str:
    """To a word whose edits were set aside."""
    return "deleted" if entry.deleted_by else "retyped" if entry.typed and not entry.reviewed else reason(entry)


def difference(ours: Word, theirs: Word | None) -> str:
    """Where another opinion puts the start and the end, from ours."""
    if theirs is None:
        return "not there"
    if not theirs.span:
        return "unspoken"
    if not ours.span:
        return f"at {minutes(theirs.start, 2)}"
    start, end = (round((other - own) * 1000) for own, other in zip(ours.span, theirs.span, strict=True))
    return f"{start:+d}, {end:+d} ms".replace("-", "−").replace("+0", "0")
