"""Annotations with round times, and random edits of them."""

from dataclasses import replace
from itertools import pairwise

from alignscope.annotation import Annotation, Interval, Untranscribed, Utterance, Word
from alignscope.annotation.review import edits
from alignscope.annotation.transforms import retimed


def spoken(text, delay=0.0):
    """Each word lasts 0.5 s from 1 s on. "_" is a pause, "?" untranscribed speech, and "(word)" is not spoken."""
    words, untranscribed, time = [], [], 1.0 + delay
    for index, item in enumerate(text.split()):
        if item.startswith("("):
            words.append(Word(item.strip("()"), status="unspoken", review_priority=0.9))
            continue
        if item == "?":
            untranscribed.append(Untranscribed(time, time + 0.5, "you know"))
        elif item != "_":
            tokens = (Interval(item[0], time, time + 0.25), Interval(item[1:], time + 0.25, time + 0.5))
            words.append(Word(item, time, time + 0.5, review_priority=index * 7 % 10 / 10, tokens=tokens))
        time += 0.5
    return Annotation(time + 1, tuple(words), tuple(untranscribed))


TURNS = [
    ("Ann", "the cat sat on the mat", 0.0),
    ("Bob", "oh yes", 1.25),
    ("Bob", "and so", 2.75),
    ("Ann", "it ran", 4.5),
]


def conversation(turns=TURNS):
    words, utterances = [], []
    for index, (speaker, text, delay) in enumerate(turns):
        said = spoken(text, delay).words
        words += [replace(word, speaker=speaker, utterance=index, phones=word.tokens, line=index) for word in said]
        timed = [word for word in said if word.span]
        utterances.append(Utterance(text, timed[0].start, timed[-1].end, speaker))
    return Annotation(8.0, tuple(words), utterances=tuple(utterances))


class Filling:
    """An aligner that hears no pauses: each word reaches to the next, and stops 4 ms short of the window's ends."""

    def __call__(self, window):
        words = [entry.word for entry in window.entries]
        edges = [window.start + 0.004, *(word.start for word in words[1:]), window.end - 0.004]
        return Annotation(0.0, tuple(retimed(word, *span) for word, span in zip(words, pairwise(edges), strict=True)))

    def phones(self, word, labels, sample):
        return None


def spans(review):
    return [entry.word.span for entry in review.document.entries]


def texts(review):
    return " ".join(entry.word.text for entry in review.document.entries)


def assert_in_order(document):
    timed = [entry.word for entry in document.entries if entry.word.span]
    assert all(0 <= word.start < word.end <= document.frame.duration for word in timed)
    for speaker in document.speakers:
        assert all(word.end <= after.start for word, after in pairwise(w for w in timed if w.speaker == speaker))
    for word in filter(lambda word: word.phones, timed):
        edges = [word.start, *(time for phone in word.phones for time in (phone.start, phone.end)), word.end]
        assert edges[::2] == edges[1::2] and all(phone.start < phone.end for phone in word.phones)
    assert all(word.start <= token.start <= token.end <= word.end for word in timed for token in word.tokens)


def random_edit(rng, document):
    """An edit and its arguments. It may be one that is refused."""
    entry = rng.choice(document.entries)
    time = (entry.word.start or 3.0) + rng.gauss(0, 0.6)
    choices = [
        *[(edits.move_boundary, entry.id, rng.choice(["start", "end"]), time, rng.random() < 0.3, rng.random() < 0.5)]
        * 4,
        (edits.place, entry.id, time, time + rng.random()),
        (edits.accept, entry.id),
        (edits.release, entry.id),
        (edits.flag, entry.id, True, "hm"),
        (edits.change_text, entry.id, rng.choice(["one", "two words"])),
        (edits.insert, entry.id, rng.choice(["one", "two words"]), rng.choice([None, (time, time + 0.2)])),
        (edits.mark_unspoken, entry.id),
        (edits.mark_spoken, entry.id),
        *[(edits.delete, entry.id)] * (len(document.entries) > 3),
        *[(edits.adopt, stretch) for stretch in document.untranscribed],
    ]
    return rng.choice(choices)


def random_phone_edit(rng, document):
    entry = rng.choice(document.entries)
    index = rng.randrange(len(entry.word.phones) or 1)
    return rng.choice(
        [
            *[(edits.move_phone_boundary, entry.id, index or 1, (entry.word.start or 0) + rng.uniform(-0.1, 0.5))] * 2,
            (edits.relabel_phone, entry.id, index, rng.choice(["AH0", "T S"])),
            (edits.set_phones, entry.id, rng.choices(["K", "AE1", "T"], k=rng.randint(1, 5))),
        ]
    )
