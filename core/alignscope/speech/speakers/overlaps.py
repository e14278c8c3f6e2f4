"""Two voices at once, in one channel.

A path through the trellis gives each frame to one word. So an utterance that lies mostly within another speaker's is
an *aside*, and is kept out of the main search; of two that cover each other, it is the one that is heard worse. Then
the asides, and the words that another voice disturbed, are aligned again, between the words that were heard well.
There, any spike may be the other voice's, and costs next to nothing to pass over. A word that the model still does not
hear is `estimated`.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

import alignscope as als
from alignscope.annotation.model import Untranscribed, Word
from alignscope.annotation.transforms import retimed
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording, align_transcript
from alignscope.speech.settings import Settings
from alignscope.speech.speakers.given_times import SLACK, Times
from alignscope.speech.speakers.hearing import SHARED, discounted, word_regrets, word_sizes
from alignscope.speech.speakers.turns import Turns, excerpt
from alignscope.speech.timing.confidence import ESTIMATED, UNSPOKEN

_TAKEN = 1e-3
_HEARD = 1.5  # nats of regret for each token, at most
_ANCHOR_REGRET = 0.7
_USUAL_REGRET = 0.35
_MOST_LENIENCE = 3
_ANCHOR_TOKENS = 8  # a shorter run of words may be the other voice's
_REACH = 0.2  # seconds around a voice in which it upsets the model
_TOKEN_SECONDS = 0.075  # in usual speech
_LEEWAY = 0.3  # seconds by which a word may leave the place that an even pace gives it
_SHORTEST_PAUSE = 0.1
_USUAL_EDGES = np.array([-0.04, 0.1])  # seconds from a word's spikes
_SPREAD = 0.05  # seconds: about the error of an estimated boundary
_SPREAD_GROWTH = 0.03  # and this for each second of its run


class Overlaps:
    """Who speaks during whose utterance, where the file and the audio agree on it."""

    def __init__(self, turns: Turns, times: Times) -> None:
        self.others: dict[int, list[np.ndarray]] = {}  # for an utterance, the spans of the others during it
        self.asides = times.displaced.copy()
        spans = np.column_stack(
            [np.maximum(times.spans, times.stated)[:, 0], np.minimum(times.spans, times.stated)[:, 1]]
        )
        timed = np.flatnonzero((spans[:, 0] < spans[:, 1]) & ~times.displaced)
        latest: dict[int, int] = {}  # for each speaker who has not finished, the utterance that ends last
        for index in timed[np.lexsort((-spans[timed, 1], spans[timed, 0]))].tolist():
            start, end = spans[index]
            latest = {speaker: other for speaker, other in latest.items() if spans[other, 1] > start}
            for speaker, other in latest.items():
                if speaker != turns.speakers[index]:
                    self.others.setdefault(index, []).append(spans[other])
                    self.others.setdefault(other, []).append(spans[index])
                    if not self.asides[[index, other]].any() and spans[other, 1] > (start + end) / 2:
                        mutual = min(end, spans[other, 1]) - start > (spans[other, 1] - spans[other, 0]) / 2
                        fainter = mutual and times.sureness[other] < times.sureness[index]
                        self.asides[other if fainter else index] = True
            if end >= spans[latest.get(turns.speakers[index], index), 1]:
                latest[turns.speakers[index]] = index
        self.asides[0] &= not self.asides.all()  # the main search needs something

    def __bool__(self) -> bool:
        return bool(self.others) or bool(self.asides.any())

    def during(self, index: int, start: float, end: float) -> float:
        """For how long, between two times, the longest of the other voices reaches into an utterance."""
        shared = (min(end, other[1] + _REACH) - max(start, other[0] - _REACH) for other in self.others.get(index, ()))
        return max(0.0, max(shared, default=0.0))


@dataclass(frozen=True, eq=False)
class _Run:
    """Neighbouring words of one utterance, to be aligned again."""

    words: np.ndarray
    room: tuple[float, float]  # they must stay within it
    anchored: tuple[bool, bool]  # whether each end of the room is a word of the same utterance
    expected: np.ndarray  # (words + 1,): their boundaries, at an even pace


def align_overlaps(
    turns: Turns, times: Times, overlaps: Overlaps, main: AlignedRecording, chosen: np.ndarray, settings: Settings
) -> tuple[list[Word], dict[int, float | None]]:
    """The words of all the utterances, and the fit of each aside. `main` has aligned those that are `chosen`."""
    in_main = chosen[turns.owners]
    aligned = iter(main.annotation.words)
    words = [
        next(aligned) if known else Word(text, None, None, "unspoken", 0.0, UNSPOKEN, line=line, separator=separator)
        for known, (text, separator, line) in zip(in_main, turns.transcript.written, strict=True)
    ]
    regrets = np.full(len(words), np.inf)
    regrets[in_main] = word_regrets(main) / word_sizes(main.transcript)
    regrets[[word.span is None for word in words]] = np.inf
    usual = regrets[np.isfinite(regrets)]  # a weaker model, or noise, raises every word's
    scale = np.clip(np.median(usual) / _USUAL_REGRET, 1, _MOST_LENIENCE) if len(usual) else 1
    runs = list(_runs(turns, times, overlaps, words, regrets / scale, main.emissions.duration))
    settled = np.ones(len(words), bool)
    for run in runs:
        settled[run.words] = False
    shared, fits = discounted(main.emissions, _trust(main, settled[in_main])), {}
    for layer in _layers(runs):
        for run, found, fit in _listen(turns, layer, shared, settings):
            for index, word in zip(run.words, _completed(run, [words[i] for i in run.words], found), strict=True):
                words[index] = word
            if overlaps.asides[owner := int(turns.owners[run.words[0]])]:
                fits[owner] = fit
    return words, fits


def uncovered(stretches: Sequence[Untranscribed], words: Sequence[Word], heard: Emissions) -> tuple[Untranscribed, ...]:
    """What is left of untranscribed speech where nobody's word lies."""
    seconds = heard.frame_seconds
    free = np.array([bool(piece.strip()) for piece in heard.speller.pieces])[heard.best_columns]
    covered = np.zeros(heard.frames, bool)
    for start, end in filter(None, (word.span for word in words)):
        covered[max(0, round((start - _REACH / 2) / seconds)) : round((end + _REACH / 2) / seconds)] = True
    left = []
    for stretch in stretches:
        frames = np.arange(round(stretch.start / seconds), min(round(stretch.end / seconds), heard.frames))
        letters = frames[free[frames] & ~covered[frames]]
        if len(letters) == free[frames].sum():
            left.append(stretch)
            continue
        parted = np.diff(np.cumsum(covered[frames])[letters - frames[0]]) > 0
        for part in np.split(letters, np.flatnonzero(parted) + 1):
            if len(part) >= _ANCHOR_TOKENS:
                first, stop = int(part[0]), int(part[-1]) + 1
                left.append(
                    Untranscribed(round(first * seconds, 4), round(stop * seconds, 4), heard.heard(first, stop))
                )
    return tuple(left)


def trimmed(words: Sequence[Word]) -> list[Word]:
    """An edge at a pause is put where the sound stops. Where another voice goes on, it is taken from the spikes."""
    spans = np.array([(word.start, word.end) for word in words], np.float64)
    usual = np.array([(word.raw_start, word.raw_end) for word in words], np.float64) + _USUAL_EDGES
    starts, ends = np.sort(spans, axis=0).T
    beyond = (spans + usual) / 2
    voices = starts.searchsorted(beyond) - ends.searchsorted(beyond)
    shared = np.column_stack([spans[:, 0] == np.roll(spans[:, 1], 1), spans[:, 1] == np.roll(spans[:, 0], -1)])
    stretched = ((spans - usual) * [-1, 1] > _SHORTEST_PAUSE) & (voices > 1) & ~shared
    stretched &= np.maximum(spans[:, :1], usual[:, :1]) < np.minimum(spans[:, 1:], usual[:, 1:])
    spans = np.where(stretched, usual.round(4), spans)
    return [
        retimed(word, *span) if cut else word
        for word, span, cut in zip(words, spans.tolist(), stretched.any(1), strict=True)
    ]


def _runs(
    turns: Turns, times: Times, overlaps: Overlaps, words: list[Word], regrets: np.ndarray, duration: float
) -> Iterator[_Run]:
    spans = np.array([(word.start, word.end) for word in words], np.float64)
    sizes = np.where(turns.transcript.estimated, 4, word_sizes(turns.transcript)) + 1
    loose = overlaps.asides[turns.owners]
    for index in overlaps.others:
        if not overlaps.asides[index]:
            own = turns.words(index)
            loose[own] = _disturbed(overlaps, index, times.spans[index], spans[own], regrets[own], sizes[own])
    spans[loose] = np.nan
    for speaker in np.unique(turns.speakers[turns.owners[loose]]):
        spoken = np.flatnonzero(turns.speakers == speaker)
        if times.displaced[spoken].any():
            in_order = np.fmax.accumulate(np.r_[0, np.where(times.displaced, np.nan, times.spans[:, 0])[spoken]])[1:]
            spoken = spoken[
                np.argsort(np.where(times.displaced[spoken], times.spans[spoken, 0], in_order), kind="stable")
            ]
        own = np.concatenate([turns.words(index) for index in spoken])
        earliest = np.fmax.accumulate(np.r_[0, spans[own, 1]])
        latest = np.fmin.accumulate(np.r_[spans[own, 0], duration][::-1])[::-1]
        places = np.flatnonzero(loose[own])
        apart = (np.diff(places) > 1) | (np.diff(turns.owners[own[places]]) != 0)
        groups, reached = np.split(places, np.flatnonzero(apart) + 1), 0.0
        for group, following in zip(groups, [*groups[1:], None], strict=True):
            run, index = own[group], turns.owners[own[group[0]]]
            start, end = times.spans[index]
            low, high = max(earliest[group[0]], reached, start - SLACK), min(latest[group[-1] + 1], end + SLACK)
            if following is not None and (after := turns.owners[own[following[0]]]) != index:
                high = min(high, max((end + times.spans[after, 0]) / 2, (start + end) / 2))
            if high - low > 0.01 * len(run):
                anchored = bool(run[0] > turns.edges[index]), bool(run[-1] + 1 < turns.edges[index + 1])
                yield _Run(run, (low, high), anchored, _paced(sizes[run], (start, end), (low, high), anchored))
                reached = high


def _disturbed(
    overlaps: Overlaps, index: int, span: np.ndarray, spans: np.ndarray, regrets: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Which words of an utterance the main search may have misplaced or left out because of another voice."""
    clear = regrets <= _ANCHOR_REGRET
    joined = np.r_[False, clear[:-1] & clear[1:] & (spans[1:, 0] - spans[:-1, 1] < SLACK)]
    run = np.cumsum(~joined)
    anchors = clear & (np.bincount(run, sizes)[run] >= _ANCHOR_TOKENS)
    alone = np.array([not np.isnan(start) and not overlaps.during(index, start, end) for start, end in spans])
    loose = np.flatnonzero(~(anchors | (alone & (regrets <= _HEARD))))
    disturbed = np.zeros(len(spans), bool)
    for group in np.split(loose, np.flatnonzero(np.diff(loose) > 1) + 1) if len(loose) else ():
        start = spans[group[0] - 1, 1] if group[0] else span[0] - SLACK
        end = spans[group[-1] + 1, 0] if group[-1] + 1 < len(spans) else span[1] + SLACK
        # A brief overlap does not explain a long passage that is missing.
        missing = sizes[group] @ np.isnan(spans[group, 0])
        disturbed[group] = overlaps.during(index, start, end) > missing * _TOKEN_SECONDS / 4
    return disturbed


def _paced(
    sizes: np.ndarray, given: tuple[float, float], room: tuple[float, float], anchored: tuple[bool, bool]
) -> np.ndarray:
    """Boundaries that share the time by the words' lengths."""
    start = room[0] if anchored[0] else max(given[0], room[0])
    end = room[1] if anchored[1] else min(given[1], room[1])
    usual = sizes.sum() * _TOKEN_SECONDS
    if end - start < usual / 2:
        start, end = max(room[0], min(start, end - usual / 2)), min(room[1], max(end, start + usual / 2))
    return start + (end - start) * np.r_[0, np.cumsum(sizes)] / sizes.sum()


def _trust(main: AlignedRecording, settled: np.ndarray) -> np.ndarray:
    """For each frame, the chance that its spike is a word's that is aligned again. Settled words keep their own."""
    transcript, path = main.transcript, main.alignment
    frames = np.flatnonzero((path.positions >= 0) & (path.columns == main.emissions.best_columns[slice(*main.frames)]))
    owners = transcript.word_tokens[:, 0].searchsorted(path.positions[frames], side="right") - 1
    trust = np.full(main.emissions.frames, SHARED)
    trust[main.frames[0] + frames[settled[owners]]] = _TAKEN
    return trust


def _layers(runs: list[_Run]) -> list[list[_Run]]:
    """The runs in the fewest sequences in which none overlaps another. One search aligns a whole sequence."""
    layers: list[list[_Run]] = []
    ends: list[tuple[float, int]] = []
    for run in sorted(runs, key=lambda run: run.room):
        if ends and ends[0][0] + SLACK < run.room[0]:
            number = heapq.heappop(ends)[1]
        else:
            number = len(layers)
            layers.append([])
        layers[number].append(run)
        heapq.heappush(ends, (run.room[1], number))
    return layers


def _listen(
    turns: Turns, layer: list[_Run], shared: Emissions, settings: Settings
) -> Iterator[tuple[_Run, list[Word | None], float | None]]:
    """For each run, those of its words that are heard, and its fit."""
    transcript = excerpt(turns.transcript, [run.words for run in layer])
    windows = []
    for run in layer:
        leeway = _LEEWAY + 0.1 * (run.expected[-1] - run.expected[0])
        windows.append(np.column_stack([run.expected[:-1] - leeway, run.expected[1:] + leeway]).clip(*run.room))
    numbers = np.arange(len(transcript))
    rows = np.column_stack([numbers, numbers + 1, np.concatenate(windows)])
    between = layer[0].room[0] - SLACK, layer[-1].room[1] + SLACK
    try:
        result = align_transcript(shared, transcript, replace(settings, verbatim=True), between=between, windows=rows)
    except als.NoPathError:  # some run has more tokens than frames
        for half in (layer[: len(layer) // 2], layer[len(layer) // 2 :]) if len(layer) > 1 else ():
            yield from _listen(turns, half, shared, settings)
        if len(layer) == 1:
            yield layer[0], [None] * len(transcript), 0.0
        return
    heard = word_regrets(result) <= _HEARD * word_sizes(result.transcript)
    found = [word if clear else None for word, clear in zip(result.annotation.words, heard, strict=True)]
    first = 0
    for run in layer:
        stop = first + len(run.words)
        yield run, found[first:stop], result.fit.of(first, stop)
        first = stop


def _completed(run: _Run, old: list[Word], found: list[Word | None]) -> list[Word]:
    """The words that were heard, and between them the others at an even pace."""
    low, high = run.room
    heard = {at: word for at, word in enumerate(found) if word and word.span and low < sum(word.span) / 2 < high}
    spans = np.full((len(old), 2), np.nan)
    for at, word in heard.items():
        spans[at] = np.clip(np.array(word.span), low, high)
    for left, right in pairwise([-1, *heard, len(old)]):
        if right - left > 1:
            paced = run.expected[left + 1 : right + 1]
            start, end = spans[left, 1] if left >= 0 else paced[0], spans[right, 0] if right < len(old) else paced[-1]
            least = (paced[-1] - paced[0]) / 2
            if end - start < least:  # the words beside them give up to a third of their time
                floor = np.interp(1 / 3, (0, 1), spans[left, ::-1]) if left >= 0 else low
                ceiling = np.interp(1 / 3, (0, 1), spans[right]) if right < len(old) else high
                start, end = max(floor, min(start, end - least)), min(ceiling, max(end, start + least))
            edges = np.interp(paced, paced[[0, -1]], (start, end))
            spans[left + 1 : right] = np.column_stack([edges[:-1], edges[1:]])
    spans = spans.round(4).clip(low, high)
    for side, edge in zip((0, -1), run.room, strict=True):
        if run.anchored[side] and abs(spans[side, side] - edge) < _SHORTEST_PAUSE:
            spans[side, side] = edge
    words = []
    for at, (word, (start, end)) in enumerate(zip(old, spans.tolist(), strict=True)):
        if at in heard:
            start = max(start, float(spans[at - 1, 1])) if at and at - 1 not in heard else start
            end = min(end, float(spans[at + 1, 0])) if at + 1 < len(old) and at + 1 not in heard else end
            words.append(retimed(heard[at], start, end))
        else:
            words.append(_estimated(word, start, end, _SPREAD + _SPREAD_GROWTH * float(np.ptp(run.expected))))
    return words


def _estimated(word: Word, start: float, end: float, spread: float) -> Word:
    timed = Word(
        word.text, start, end, "estimated", 0.0, ESTIMATED, start_spread=round(spread, 5), end_spread=round(spread, 5)
    )
    return replace(timed, line=word.line, separator=word.separator)
