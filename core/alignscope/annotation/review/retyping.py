"""A whole new text, typed over a review's. Only the words that differ change, and one undo takes it all back."""

from dataclasses import replace
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from alignscope.annotation.model import Annotation
from alignscope.annotation.review.document import fold
from alignscope.annotation.review.draft import Draft, said_like

RETYPED = "Retype the text"


def retype(draft: Draft, fresh: Annotation) -> str:
    """Take the words of `fresh`, which is the new text aligned. Reviewed words that stay keep their times."""
    old, new = draft.document.entries, fresh.words
    blocks = LCSseq.editops([fold(entry.word.text) for entry in old], [fold(word.text) for word in new])
    same = [(block.a + k, block.b + k) for block in blocks.as_matching_blocks() for k in range(block.size)]
    pairs: list[tuple[int, int]] = []
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *same, (len(old), len(new))]):
        if next_i - i == next_j - j:  # as many words as before: each was respelt
            pairs += zip(range(i + 1, next_i), range(j + 1, next_j), strict=True)
        pairs.append((next_i, next_j))

    for (i, j), (next_i, next_j) in reversed(list(pairwise([(-1, -1), *pairs]))):  # from the end, so that indices hold
        if next_i < len(old):
            entry, word = old[next_i], new[next_j]
            respelt = replace(entry.word, text=word.text, line=word.line, separator=word.separator)
            if fold(word.text) != fold(entry.word.text):
                respelt = replace(respelt, tokens=(), reading=None)
            # Bare text knows nothing of overlapping speakers, and an imported file's times are its own.
            holds = entry.reviewed or entry.word.speaker is not None or draft.document.sources.imported
            text_by = entry.text_by if word.text == entry.word.text else draft.author
            entry = replace(entry, word=respelt, text_by=text_by)
            draft.change(next_i, word=respelt if holds else draft.adopted(entry, word), text_by=text_by)
        for index in reversed(range(i + 1, next_i)):
            draft.remove(index)
        beside = old[i if i >= 0 and "\n" not in new[j].separator else min(next_i, len(old) - 1)].word if old else None
        added = new[j + 1 : next_j]
        draft.insert(i + 1, [said_like(word, beside) for word in added] if beside else added)
        draft.phoned |= {
            entry.id: span for entry in draft.entries[i + 1 : i + 1 + len(added)] if (span := entry.word.span)
        }
    draft.untranscribed = fresh.untranscribed
    draft.fit_all()
    return RETYPED
