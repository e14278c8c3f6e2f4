"""Aligning a few words again between times that a person has fixed, and a word's other readings.

Only the frames of the window are searched, so the length of the recording does not matter.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, groupby, pairwise

import numpy as np

import alignscope as als
from alignscope.annotation.model import Annotation, Untranscribed, Word
from alignscope.annotation.review import Alternative, Document, Entry, Window
from alignscope.annotation.review.phones import Phones, evenly
from alignscope.annotation.transforms import retimed
from alignscope.errors import AlignscopeError
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import Costs
from alignscope.speech.pipeline import AlignedRecording, align_emissions
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope.speech.text.lexicon.cmudict import Pronunciation
from alignscope.speech.text.lexicon.lexicon import Spoken, lexicon_for
from alignscope.speech.text.lexicon.user_dictionary import SILENCE
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.text.words import WrittenWord
from alignscope.speech.timing.phones.within import Notation, Task, phones_within, whole_pronunciations

CONTEXT_WORDS = 2
"""Unreviewed words on each side that may move to make room for an alternative."""
AUDIBLE = 0.015
"""Seconds by which a boundary must differ for a reading to count as another."""
PATHS_PER_ALTERNATIVE = 6
"""Most runners-up shift a spike by a frame and give the same word times, so more are searched than offered."""
STRAY = 1.0
"""Seconds by which a speaker's words may reach beyond where they were. Further off, another may be speaking."""

_WORD_SECONDS = 0.5  # of room for a word that has no times yet
_PROLONGED = 0.05  # seconds
_SURE = 0.5  # confidence
_DOUBTS = ("confidence", "review_priority", "start_spread", "end_spread")


def pronunciations(
    word: Word, settings: Settings = DEFAULT_SETTINGS, sample: Sequence[str] = ()
) -> list[Pronunciation]:
    """The ways to say a word, for `edits.set_phones`, written like a `Document.phone_sample` if that is ARPAbet."""
    if (notation := Notation.of(tuple(sample))) is None:
        return []
    ways = whole_pronunciations(lexicon_for(settings.dictionary).say(word.text, word.reading))
    return list(dict.fromkeys(tuple(map(notation.written, way)) for way in ways))


@dataclass(frozen=True)
class PhoneAligner:
    """As `Review.realign`, it aligns the phones inside edited words and moves no word: for another aligner's file."""

    emissions: Emissions
    settings: Settings = DEFAULT_SETTINGS
    by_speaker: Mapping[str | None, Emissions] = field(default_factory=dict)  # see `emissions_by_speaker`

    def __call__(self, window: Window) -> Annotation | None:
        return None

    def phones(self, word: Word, labels: Sequence[str] | None, sample: Sequence[str]) -> Phones | None:
        if labels is None:
            return self.pronounce([word], sample)[0]
        scores = self._scores(word)
        if scores is None or Notation.of(tuple(sample)) is None or SILENCE in labels:  # no graph demands a pause
            return None
        (timed,) = phones_within([Task(word, Spoken(((tuple(map(str.upper, labels)),),)), scores)])
        return timed and tuple(replace(phone, text=label) for phone, label in zip(timed, labels, strict=True))

    def pronounce(self, words: Sequence[Word], sample: Sequence[str]) -> list[Phones | None]:
        found: list[Phones | None] = [None] * len(words)
        known = {at: scores for at, word in enumerate(words) if (scores := self._scores(word)) is not None}
        if known and (notation := Notation.of(tuple(sample))):
            say = lexicon_for(self.settings.dictionary).say
            tasks = [Task(words[at], say(words[at].text, words[at].reading), scores) for at, scores in known.items()]
            for at, task, timed in zip(known, tasks, phones_within(tasks), strict=True):
                phones = timed or evenly(whole_pronunciations(task.spoken)[0], task.span)
                found[at] = tuple(replace(phone, text=notation.written(phone.text)) for phone in phones)
        return found

    def _scores(self, word: Word) -> np.ndarray | None:
        return self.by_speaker.get(word.speaker, self.emissions).phone_scores if word.span else None


@dataclass(frozen=True)
class Realigner(PhoneAligner):
    """Set it as `Review.realign`. `settings` should be those that the review was aligned with."""

    def __call__(self, window: Window) -> Annotation:
        words: list[Word] = []
        untranscribed: list[Untranscribed] = []
        for part in (turn for pinned in _between_pins(window) for turn in _turns(pinned)):
            try:
                aligned = self._dropping_few_words(part)
            except AlignscopeError:  # too few frames, say: the edit is saved all the same, and the words make way
                words += [entry.word for entry in part.entries]
            else:
                steadied = _steadied(part, aligned.words)
                if _in_conversation(part):  # what a speaker's words leave over may be another's
                    words += [_unless_covered(part, *pair) for pair in zip(part.entries, steadied, strict=True)]
                else:
                    words += steadied
                    untranscribed += aligned.untranscribed
        return Annotation(self.emissions.duration, tuple(words), tuple(untranscribed))

    def alternatives(self, document: Document, word_id: int, n: int = 5) -> list[Alternative]:
        """Up to `n` other places for a word, best first, between the reviewed words around it."""
        window = next(turn for turn in _turns(_around(document, word_id)) if document[word_id] in turn.entries)
        index = [entry.id for entry in window.entries].index(word_id)
        try:
            best = self._align(window)
        except als.NoPathError:
            return []
        paths = als.n_best(
            best.emissions.log_probs[slice(*best.frames)],
            best.transcript.tokens,
            n * PATHS_PER_ALTERNATIVE,
            groups=best.transcript.word_tokens[index : index + 1],
            **best.options,
        )
        found: list[Alternative] = []
        spikes = replace(best.emissions, phone_scores=None)  # phones would put every runner-up on the same edges
        for path in paths:
            between = window.start, window.end
            timed = align_emissions(spikes, best.transcript, self.settings, between=between, alignment=path)
            word = timed.annotation.words[index]
            if all(_differ(word, other) for other in (document[word_id].word, *(known.word for known in found))):
                found.append(Alternative(word, best.alignment.score - path.score))
                if len(found) == n:
                    break
        return found

    def _align(self, window: Window, costs: Costs | None = None) -> AlignedRecording:
        settings = replace(self.settings, costs=costs) if costs else self.settings
        emissions = self.by_speaker.get(window.entries[0].word.speaker, self.emissions)
        transcript = transcript_of(window.entries, emissions, settings)
        return align_emissions(emissions, transcript, settings, between=(window.start, window.end))

    def _dropping_few_words(self, window: Window) -> Annotation:
        result = self._align(window).annotation
        pairs = list(zip(window.entries, result.words, strict=True))
        if any(entry.word.span and not word.span for entry, word in pairs):
            # A skip takes a frame. At a window's edge there may be none, and an unspoken word drags its neighbour out.
            result = self._again(
                window,
                result,
                [bool(entry.word.span or word.span) for entry, word in pairs],
                self.settings.search_costs,
            )
            pairs = list(zip(window.entries, result.words, strict=True))
        # The outermost words stay too: the window may have cut off their spikes, which lag behind the sound.
        timed = [entry.id for entry in window.entries if entry.word.span]
        spoken = [entry.vouched_for or entry.id in timed[:1] + timed[-1:] or bool(word.span) for entry, word in pairs]
        if sum(spoken) > sum(bool(word.span) for word in result.words):
            result = self._again(window, result, spoken, replace(self.settings.search_costs, word=math.inf))
        return result

    def _again(self, window: Window, previous: Annotation, chosen: list[bool], costs: Costs) -> Annotation:
        """The chosen words aligned by themselves, and the others as in `previous`."""
        result = self._align(replace(window, entries=tuple(compress(window.entries, chosen))), costs).annotation
        aligned = iter(result.words)
        words = (next(aligned) if again else word for word, again in zip(previous.words, chosen, strict=True))
        return replace(result, words=tuple(words))


def transcript_of(entries: Sequence[Entry], emissions: Emissions, settings: Settings) -> Transcript:
    """The words of a review as they now stand, spelled for the model."""
    written = [WrittenWord(entry.word.text, entry.word.separator, entry.word.line) for entry in entries]
    return Transcript.from_words(written, emissions, language=settings.language, romanize=settings.romanize)


def _between_pins(window: Window) -> Iterator[Window]:
    """The window, cut at each pinned edge."""
    run: list[Entry] = []
    start = window.start
    for entry in window.entries:
        span = entry.word.span
        if span and entry.start_by and start <= span[0] < window.end:
            if run:
                yield Window(tuple(run), start, span[0])
            run, start = [], span[0]
        run.append(entry)
        if span and entry.end_by and start < span[1] <= window.end:
            yield Window(tuple(run), start, span[1])
            run, start = [], span[1]
    if run:
        yield Window(tuple(run), start, window.end)


def _in_conversation(window: Window) -> bool:
    return any(entry.word.speaker is not None for entry in window.entries)


def _turns(window: Window) -> Iterator[Window]:
    """A speaker's window, cut where they fall silent between utterances, and drawn in around each part's words."""
    if not _in_conversation(window):
        yield window
        return
    parts: list[list[Entry]] = []
    for _, utterance in groupby(window.entries, lambda entry: entry.word.utterance):
        entries = list(utterance)
        if parts and _extent(entries)[0] < _extent(parts[-1])[1]:
            parts[-1] += entries
        else:
            parts.append(entries)
    for entries in parts:
        start, end = _extent(entries)
        start, end = max(start, window.start), min(end, window.end)
        # Words that an edit has pushed out of their place have the whole window.
        yield Window(tuple(entries), *((start, end) if end - start >= STRAY else (window.start, window.end)))


def _extent(entries: Sequence[Entry]) -> tuple[float, float]:
    """The times that some words can reach."""
    timed = [(index, span) for index, entry in enumerate(entries) if (span := entry.word.span)]
    if not timed:
        return -math.inf, math.inf
    (before, (start, _)), (last, (_, end)) = timed[0], timed[-1]
    return start - STRAY - before * _WORD_SECONDS, end + STRAY + (len(entries) - 1 - last) * _WORD_SECONDS


def _unless_covered(window: Window, entry: Entry, new: Word) -> Word:
    """Another voice may cover a word or prolong it. So it moves only to where it is heard, and as its spikes do."""
    old = entry.word
    if not old.span or not window.start <= old.span[0] < old.span[1] <= window.end:
        return new
    needed = _SURE if old.status == "estimated" else min(_SURE, old.confidence or 0)
    if not new.span or ((new.confidence or 0) < needed and not entry.typed):
        return old
    start = old.span[0] if new.raw_start == old.raw_start and new.span[0] < old.span[0] - _PROLONGED else new.span[0]
    end = old.span[1] if new.raw_end == old.raw_end and new.span[1] > old.span[1] + _PROLONGED else new.span[1]
    return retimed(new, start, end) if start < end else new


def _steadied(window: Window, aligned: Sequence[Word]) -> list[Word]:
    """The words, with each shared boundary where it was unless the spikes beside it have moved.

    Refinement cannot see past the window. Left to itself, it would shift boundaries that the edit does not concern.
    """
    old = [entry.word for entry in window.entries]
    words = [_as_doubtful_as_before(was, word) for was, word in zip(old, aligned, strict=True)]
    timed = [i for i, word in enumerate(words) if word.span]
    for left, right in pairwise([None, *timed, None]):
        end = window.start if left is None else old[left].end if old[left].raw_end == words[left].raw_end else None
        start = (
            window.end
            if right is None
            else old[right].start
            if old[right].raw_start == words[right].raw_start
            else None
        )
        if end is not None and end == start:
            for index, edge in [(left, 1), (right, 0)]:
                if index is not None and (span := words[index].span):
                    new = (span[0], end) if edge else (end, span[1])
                    if window.start <= new[0] < new[1] <= window.end:
                        words[index] = retimed(words[index], *new)
    return words


def _as_doubtful_as_before(old: Word, new: Word) -> Word:
    """A word heard where it was keeps its scores: the neighbours' spikes at a window's edges would count against it."""
    if old.status != new.status:
        return new
    if old.span or new.span:
        if old.raw_start is None or old.raw_end is None or new.raw_start is None or new.raw_end is None:
            return new
        shared = min(old.raw_end, new.raw_end) - max(old.raw_start, new.raw_start)
        if 2 * shared < max(old.raw_end, new.raw_end) - min(old.raw_start, new.raw_start):
            return new
    return replace(new, **{name: getattr(old, name) for name in _DOUBTS})


def _around(document: Document, word_id: int) -> Window:
    index = document.index(word_id)
    speaker = document[word_id].word.speaker
    before, previous = _free_words(document.entries[:index][::-1], speaker)
    after, following = _free_words(document.entries[index + 1 :], speaker)
    start = previous[1] if previous else document.frame.start
    end = following[0] if following else document.frame.duration
    return Window((*before[::-1], document[word_id], *after), start, end)


def _free_words(outwards: Sequence[Entry], speaker: str | None) -> tuple[list[Entry], tuple[float, float] | None]:
    """A speaker's spoken words that may move, nearest first, and the span of the first that may not."""
    free: list[Entry] = []
    for entry in outwards:
        if entry.word.span and entry.word.speaker == speaker:
            if entry.reviewed or len(free) == CONTEXT_WORDS:
                return free, entry.word.span
            free.append(entry)
    return free, None


def _differ(word: Word, other: Word) -> bool:
    if word.span and other.span:
        return any(abs(a - b) >= AUDIBLE for a, b in zip(word.span, other.span, strict=True))
    return word.span != other.span
