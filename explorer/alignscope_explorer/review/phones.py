"""Commands that go between words and their phones, and that say which phones a word has."""

from functools import partial

from alignscope.annotation import Word
from alignscope.annotation.review import edits
from alignscope.errors import InputError
from alignscope.speech import realign
from alignscope_explorer.review.labels import pronunciation
from alignscope_explorer.review.session import Choice, Menu, Session


def take_phones(session: Session) -> None:
    """From a word to its first phone, or to that under the click; from a phone, back to its word."""
    entry = session.entry
    if session.phone is not None:
        session.select_phone(entry.id, None)
    elif not entry.word.span:
        raise InputError(f"“{entry.word.text}” is unspoken, so it has no phones.")
    elif not entry.word.phones:
        raise InputError(f"“{entry.word.text}” has no phones. Shift+E types some.")
    else:
        clicked = session.mark and entry.word.span[0] <= session.mark[0] < entry.word.span[1]
        session.edge = "end"
        session.select_phone(entry.id, _phone_at(entry.word, session.mark[0]) if session.mark and clicked else 0)
    session.say("")


def step_phone(session: Session, step: int) -> None:
    """On through the speaker's words."""
    assert session.phone is not None
    entry, document = session.entry, session.open_desk.document
    session.say("")
    if 0 <= session.phone + step < len(entry.word.phones):
        session.select_phone(entry.id, session.phone + step)
        return
    for index in range(document.index(entry.id) + step, len(document.entries) if step > 0 else -1, step):
        other = document.entries[index]
        if other.word.speaker == entry.word.speaker and other.word.phones:
            session.select_phone(other.id, 0 if step > 0 else len(other.word.phones) - 1)
            return
    session.say(f"This is the {'last' if step > 0 else 'first'} phone of its row.")


def step_row(session: Session, step: int) -> None:
    """To what lies at the same time in the row above (-1) or below. Each speaker's phones lie over their words."""
    desk, time = session.open_desk, sum(session.span) / 2
    speakers = desk.outline.speakers
    if isinstance(session.cursor, int):
        row = 2 * speakers.index(session.entry.word.speaker) + (session.phone is None)
    else:
        row = -1 if step > 0 else 2 * len(speakers)
    for lane, of_words in (
        divmod(other, 2) for other in range(row + step, 2 * len(speakers) if step > 0 else -1, step)
    ):
        word_id = session.entry.id if lane == row // 2 else desk.outline.nearest(time, lane)
        if word_id is not None and (of_words or desk.document[word_id].word.phones):
            session.select_phone(word_id, None if of_words else _phone_at(desk.document[word_id].word, time))
            session.say("")
            return
    session.say(f"This is the {'bottom' if step > 0 else 'top'} row.")


def _phone_at(word: Word, time: float) -> int:
    return sum(phone.end <= time for phone in word.phones[:-1])


def replace_phones(session: Session, first: int, stop: int, labels: list[str]) -> None:
    """Put `labels` in place of some of the selected word's phones, and take the first of them."""
    entry = session.entry
    old = [phone.text for phone in entry.word.phones]
    if not (new := old[:first] + labels + old[stop:]):
        raise InputError("A word keeps one phone at least. E changes it.")
    if stop > first and labels:
        session.edit(edits.relabel_phone, entry.id, first, " ".join(labels))
    else:
        session.edit(edits.set_phones, entry.id, new)
    session.select_phone(entry.id, min(first, len(session.entry.word.phones) - 1))


def pronounce(session: Session, text: str) -> None:
    if text.split() != pronunciation(session.entry.word).split():
        _pronounce(session, text.split())


def _pronounce(session: Session, labels: list[str]) -> None:
    session.edit(edits.set_phones, session.entry.id, labels)
    session.select_phone(session.entry.id, None)


def typed_labels(text: str) -> list[str]:
    if not text.split():
        raise InputError("Type a phone. To take one out, delete it.")
    return text.split()


def pronunciations(session: Session) -> None:
    desk, entry = session.open_desk, session.entry
    own, known = (
        pronunciation(entry.word),
        realign.pronunciations(entry.word, desk.settings, desk.document.phone_sample),
    )
    others = [labels for labels in known if " ".join(labels) != own]
    if not others:
        session.say(f"No other pronunciation of “{entry.word.text}” is known. Shift+E types one.")
        return
    choices = [Choice([own, "as it is"], lambda: None)] * bool(own)
    choices += [Choice([" ".join(labels), ""], partial(_pronounce, session, list(labels))) for labels in others]
    title, caption = f"Ways to say “{entry.word.text}”", "The one you choose is aligned inside the word."
    session.menu = Menu(title, caption, ["Phones", ""], choices, "Choose", index=int(bool(own)))
