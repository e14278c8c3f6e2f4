"""Which word of a review is which of a new alignment, and how far its speech has moved."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from alignscope.annotation.model import Word
from alignscope.annotation.review.comparison import match_all
from alignscope.annotation.review.document import Entry, Span, fold

SAME_WORD = 1.0
"""Seconds that a word may have moved in unchanged audio and still be the same word."""
SAME_AUDIO = 0.005
"""Seconds that the aligner's times may have shifted around a word in changed audio for its hand-set times to hold."""
SIMILAR = 0.6
"""The share of their letters that two spellings of one word have in common."""

_SAME_SHIFT = 0.02  # seconds: a frame
_OWN_SHIFT = 0.05  # by which a word may differ from the shift around it
_AROUND = 4  # words on each side
_LONGEST_RESPELLING = 30  # words in a row

Pairs = list[tuple[int, int]]


class Shift(NamedTuple):
    seconds: float
    sure: bool  # exact enough for times that were set by hand


def pair(old: Sequence[Entry], words: Sequence[Word], *, same_audio: bool) -> Pairs:
    """Which entry is which word, in order. In the same audio, time tells repeated words apart, which text cannot."""
    known = [i for i, entry in enumerate(old) if entry.original_text is not None]
    if [old[i].original_text for i in known] == [word.text for word in words]:
        return list(zip(known, range(len(words)), strict=True))
    pairs = _anchors(old, words) if same_audio else []
    for ours, theirs in list(gaps(pairs, len(old), len(words))):
        spellings = [_as_transcribed(old[i]) for i in ours]
        if ours and theirs:
            found = [(ours[a], theirs[b]) for a, b in match_all(spellings, words[theirs.start : theirs.stop])]
            pairs += [(a, b) for a, b in found if not same_audio or _near(old[a], words[b].span)]
    pairs = _in_order(pairs)
    for ours, theirs in list(gaps(pairs, len(old), len(words))):
        pairs += _respelt(old, words, [i for i in ours if old[i].original_text is not None], theirs, same_audio)
    return _preferring_present(old, sorted(pairs))


def gaps(pairs: Pairs, n_old: int, n_new: int) -> Iterator[tuple[range, range]]:
    """The indices on both sides before each pair, and after the last."""
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *sorted(pairs), (n_old, n_new)]):
        yield range(i + 1, next_i), range(j + 1, next_j)


def overlap(span: Span | None, other: Span | None) -> float:
    """The share of the time that either takes which both do."""
    if not span or not other:
        return 0.0
    either = max(span[1], other[1]) - min(span[0], other[0])
    return max(min(span[1], other[1]) - max(span[0], other[0]), 0.0) / either if either else 1.0


def shifts_of(old: Sequence[Entry], words: Sequence[Word], pairs: Pairs) -> list[Shift]:
    """How far each entry's speech has moved in changed audio, going by the aligner's old and new times around it."""
    spans = [(i, old[i].original_span, words[j].span) for i, j in pairs]
    own = {i: (new[0] - was[0], new[1] - was[1]) for i, was, new in spans if was and new}
    indices, edges = list(own), list(own.values())
    if not own:
        return [Shift(0.0, False)] * len(old)
    around = [_median(edges[max(k - _AROUND, 0) : k + _AROUND + 1]) for k in range(len(edges))]
    # One figure for all that moved together: it is more exact, and words that share a boundary go on sharing it.
    starts = [0]
    for k, seconds in enumerate(around):
        if abs(seconds - around[starts[-1]]) > _SAME_SHIFT:
            starts.append(k)
    measured: list[Shift] = []
    for first, stop in pairwise([*starts, len(edges)]):
        run = _common(edges[first:stop])
        for k in range(first, stop):
            shift = run if run.sure else Shift(0.0, True) if abs(around[k]) <= SAME_AUDIO else Shift(around[k], False)
            agrees = min(abs(edge - shift.seconds) for edge in edges[k]) <= _OWN_SHIFT
            measured.append(shift if agrees else Shift(sum(edges[k]) / 2, False))
    shifts = []
    for i in range(len(old)):
        k = bisect_left(indices, i)
        near = [measured[k]] if i in own else measured[max(k - 1, 0) : k + 1]
        shifts.append(Shift(round(near[0].seconds, 4), near[0].sure and near[0] == near[-1]))
    return shifts


def _median(edges: Sequence[Span]) -> float:
    return median(edge for both in edges for edge in both)


def _common(edges: Sequence[Span]) -> Shift:
    """The shift of a run of words. It is not sure if they scatter, or drift as they do when the speed has changed."""
    seconds, half = _median(edges), len(edges) // 2
    if half < 2:
        return Shift(seconds, False)
    scatter = median(abs(edge - seconds) for both in edges for edge in both)
    steady = scatter <= _SAME_SHIFT / 2 and abs(_median(edges[:half]) - _median(edges[half:])) <= SAME_AUDIO
    return Shift(seconds if abs(seconds) > SAME_AUDIO else 0.0, steady)


def _as_transcribed(entry: Entry) -> Word:
    speaker = entry.original_speaker if entry.speaker_by else entry.word.speaker
    return replace(entry.word, text=entry.original_text or entry.word.text, speaker=speaker)


def _anchors(old: Sequence[Entry], words: Sequence[Word]) -> Pairs:
    lanes: defaultdict[str | None, list[tuple[Span, int]]] = defaultdict(list)
    for j, word in enumerate(words):
        if word.span:
            lanes[word.speaker].append((word.span, j))
    anchors: dict[int, int] = {}
    for i, entry in enumerate(old):
        if span := entry.original_span or entry.word.span:
            middle = sum(span) / 2
            timed = lanes[entry.original_speaker if entry.speaker_by else entry.word.speaker]
            if (k := bisect_right(timed, middle, key=lambda row: row[0][0]) - 1) >= 0:
                (_, end), j = timed[k]
                is_free = j not in anchors or old[anchors[j]].original_text is None
                if is_free and middle <= end and fold(words[j].text) in _spellings(entry):
                    anchors[j] = i
    return _in_order([(i, j) for j, i in anchors.items()])


def _spellings(entry: Entry) -> tuple[str, str]:
    return fold(entry.word.text), fold(entry.original_text or entry.word.text)


def _in_order(pairs: Pairs) -> Pairs:
    """As many of the pairs as do not cross. They can where turns changed places."""
    pairs = sorted(pairs)
    theirs = [j for _, j in pairs]
    blocks = LCSseq.editops(theirs, sorted(theirs)).as_matching_blocks()
    return [each for block in blocks for each in pairs[block.a : block.a + block.size]]


def _near(entry: Entry, span: Span | None) -> bool:
    known = [own for own in (entry.original_span, entry.word.span) if own]
    return not span or not known or any(abs(own[0] - span[0]) <= SAME_WORD for own in known)


def _respelt(old: Sequence[Entry], words: Sequence[Word], ours: list[int], theirs: range, same_audio: bool) -> Pairs:
    """Among the words left over between two pairs, those that are spelt alike and lie at the same time."""
    if max(len(ours), len(theirs)) > _LONGEST_RESPELLING:
        return []
    pairs: Pairs = []
    one_for_one = len(ours) == len(theirs)
    for at, i in enumerate(ours):
        entry, first = old[i], pairs[-1][1] + 1 if pairs else theirs.start
        for j in [theirs[at]] if one_for_one else range(first, theirs.stop):
            word = words[j]
            alike = max(Indel.normalized_similarity(each, fold(word.text)) for each in _spellings(entry)) >= SIMILAR
            shared = overlap(entry.original_span, word.span) if same_audio else 0.0
            if one_for_one:  # "4" may have become "four", but a word that was deleted is not its replacement
                alone = len(ours) == 1 and len(old) > 1 and entry.presence == "present" and shared >= 0.5
                same = alone or (alike and (not same_audio or _near(entry, word.span)))
            else:  # it may be a part of the word, or more than it
                same = alike and (shared >= 0.85 or (entry.presence == "deleted" and not entry.original_span))
            if same:
                pairs.append((i, j))
                break
    return pairs


def _preferring_present(old: Sequence[Entry], pairs: Pairs) -> Pairs:
    """Of a doubled word, one was deleted here and one has left the transcript: those are the same one."""
    paired = {i for i, _ in pairs}
    for at, (i, j) in enumerate(pairs):
        for other in (i - 1, i + 1) if old[i].presence == "deleted" else ():
            free = 0 <= other < len(old) and other not in paired and old[other].presence == "present"
            if free and _spellings(old[other])[1] == _spellings(old[i])[1]:
                pairs[at] = other, j
                paired.add(other)
                break
    return pairs
