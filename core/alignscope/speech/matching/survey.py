"""Which words were spoken, and where speech lies that the text lacks.

Anchors settle most of a recording. Each stretch between them is aligned locally, after probes have cut it up if it is
large. Shuffles have the last word wherever text and speech are both there, but agree badly.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from alignscope.progress import Progress
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.chance import Contrast, Pieces, contrast, regrets
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.matching import local
from alignscope.speech.matching.anchors import Heard, anchors, faint_anchors, run_length
from alignscope.speech.matching.local import Path, Text, best_path
from alignscope.speech.text.transcript import Transcript

LARGE_CELLS = 30_000_000  # frames times tokens: no local alignment is larger
LUCKY_WORDS = 3  # so many in a row may match by chance
JUDGED_WORDS = 24  # are shuffled together

_ANCHORED_CELLS = 200_000  # anchors save nothing in a smaller stretch
_LONG_SECONDS = 240  # without pins, a stretch of this length is searched slowly
_FAINT_SECONDS = 15  # between faint anchors, at least, which leaves the shuffles enough words
_SHORT_SECONDS, _CLEAR = 1.0, 5  # the second is in openings of the wildcard
_AT_A_STOP = 2.0  # nats: a gap is likelier at the end of a line or a sentence
_PROBE_SECONDS, _PROBE_TOKENS, _PROBES, _PROBED_CELLS = 20, 20_000, 8, 160_000_000
_EDGE_WORDS, _EDGE_SECONDS = 100, 50  # of a large stretch in which no probe finds anything
_BOLDER = 1.1, 0.3  # nats added to the gain, for a model that may only be weak
_FEWEST_WORDS = 8  # that shuffles can judge
_WARIER = 2.5  # times the price of a gap, for such a model
_WEAK_REGRET = 1.8  # for each token
_NO_QUALITY, _NO_QUALITY_WHOLE = 0.2, 0.14
# In standard deviations. A probe chose its words among thousands.
_NO_EVIDENCE, _EVIDENCE, _PROBE_EVIDENCE = 1.5, 2.5, 3.5


class Stretch(NamedTuple):
    first_word: int
    stop_word: int
    first_frame: int
    stop_frame: int


class Findings(NamedTuple):
    spoken: np.ndarray  # bool (words,)
    other: np.ndarray  # bool (words + 1,): whether other speech lies before each word
    anchors: np.ndarray  # (n, 2), in order: a word deep in a run that was heard just so, and its first frame


@dataclass(frozen=True)
class Survey:
    """Frames count from the start of the recording."""

    emissions: Emissions
    transcript: Transcript
    frames: tuple[int, int]
    costs: Costs = DEFAULT_COSTS
    allowed: np.ndarray | None = None  # (words, 2): the frames in which each word may begin
    known: dict[object, Any] = field(default_factory=dict)  # share it between readings

    @property
    def whole(self) -> Stretch:
        return Stretch(0, len(self.transcript), *self.frames)

    def findings(self, progress: Progress | None = None) -> Findings:
        spoken, other = np.ones(len(self.transcript), bool), np.zeros(len(self.transcript) + 1, bool)
        found, pending = [np.empty((0, 2), np.int64)], [self.whole]
        while pending:
            stretch = pending.pop()
            if progress:
                progress((stretch.first_frame - self.frames[0]) / max(1, self.frames[1] - self.frames[0]))
            cells, key = self.cells(stretch), (stretch, self._text.part(*stretch[:2]).tokens.tobytes())
            posts = self.anchored(stretch) if cells > _ANCHORED_CELLS else np.empty((0, 3), np.int64)
            settled = self._settled(posts)
            sure = posts[settled[:-1] & settled[1:]] if len(posts) else posts
            if len(faint := self._faintly_anchored(stretch, len(sure))):
                found.append(faint[:, :2])
                pending += reversed(_between(stretch, faint, np.ones(len(faint) + 1, bool)))
            elif len(posts):
                found.append(sure[:, :2])
                pending += reversed(_between(stretch, posts, ~settled))
            elif cells > LARGE_CELLS and (post := self._probed_once(stretch, key)):
                before = stretch._replace(stop_word=post[0], stop_frame=post[1])
                pending += [stretch._replace(first_word=post[0], first_frame=post[1]), before]
            else:
                if key not in self.known:
                    path = self._edges_only(stretch) if cells > LARGE_CELLS else self._judged(stretch)
                    self.known[key] = path.starts >= 0, self._breaks(stretch, path)
                spoken[stretch.first_word : stretch.stop_word], breaks = self.known[key]
                other[stretch.first_word : stretch.stop_word + 1] |= breaks
        posts = np.concatenate(found)
        return Findings(_without_strays(spoken, other), other, posts[np.argsort(posts[:, 0])])

    def cells(self, stretch: Stretch) -> int:
        tokens = self._text.edges[stretch.stop_word] - self._text.edges[stretch.first_word]
        return int(tokens) * (stretch.stop_frame - stretch.first_frame)

    def anchored(self, stretch: Stretch, *, faint: bool = False) -> np.ndarray:
        """(n, 3): the words that begin at an anchor, with the first frame and the index among the tokens heard."""
        text, heard = self._text, self._heard
        tokens = slice(text.edges[stretch.first_word], text.edges[stretch.stop_word])
        first, stop = heard.frames.searchsorted(stretch[2:])
        find = faint_anchors if faint else anchors
        pairs = find(text.tokens[tokens], heard.tokens[first:stop], self._run_length) + np.array([tokens.start, first])
        words, frames = text.edges.searchsorted(pairs[:, 0]), heard.frames[pairs[:, 1]]
        posts = np.column_stack([words, frames, pairs[:, 1]])[text.edges[words] == pairs[:, 0]]
        lowest, highest = text.allowed[posts[:, 0]].T
        return posts[(lowest <= posts[:, 1]) & (posts[:, 1] < highest)]

    def _faintly_anchored(self, stretch: Stretch, sure: int) -> np.ndarray:
        """For a long stretch, if that gives more anchors than the few that are `sure`."""
        seconds = (stretch.stop_frame - stretch.first_frame) * self.emissions.frame_seconds
        if seconds < _LONG_SECONDS or sure * _FAINT_SECONDS > seconds or self.cells(stretch) <= LARGE_CELLS:
            return np.empty((0, 3), np.int64)
        posts = self.anchored(stretch, faint=True)
        posts = posts[np.diff(posts[:, 1] * self.emissions.frame_seconds // _FAINT_SECONDS, prepend=-1) > 0]
        return posts if len(posts) > sure else posts[:0]

    def probed(self, stretch: Stretch) -> tuple[int, int] | None:
        """A word and its first frame, from a search of all the text for some short samples of the speech."""
        text, length = self._text, round(_PROBE_SECONDS / self.emissions.frame_seconds)
        speech = self._heard.frames[slice(*self._heard.frames.searchsorted(stretch[2:]))]
        tokens = np.arange(text.edges[stretch.first_word], text.edges[stretch.stop_word], _PROBE_TOKENS)
        blocks = np.r_[text.edges.searchsorted(tokens), stretch.stop_word].tolist()
        duration = stretch.stop_frame - stretch.first_frame
        count = min(max(_PROBES, _PROBED_CELLS * duration // length // self.cells(stretch)), 2 * duration // length + 1)
        trials = []
        for share in _middle_first((np.arange(count) + 0.5) / count, 0.5) if len(speech) else ():
            middle = speech[int(share * len(speech))]
            frames = max(middle - length // 2, stretch.first_frame), min(middle + length // 2, stretch.stop_frame)
            order = _middle_first(np.arange(len(blocks) - 1), share * (len(blocks) - 1) - 0.5)
            trials += [Stretch(blocks[block], blocks[block + 1], *frames) for block in order]
        with ThreadPoolExecutor(2) as pool:  # two at a time, and the earlier wins
            pairs = (pool.map(self._probe, trials[at : at + 2]) for at in range(0, len(trials), 2))
            return next((post for pair in pairs for post in pair if post), None)

    def _probe(self, trial: Stretch) -> tuple[int, int] | None:
        path = best_path(self.emissions, np.arange(*trial[2:]), self._text.part(*trial[:2]), self._gain)
        pieces = Pieces.of(path.starts, path.ends, path.other, len(path.starts) + 1, trial.first_word)
        if pieces.sizes.max(initial=0) < 2 * _FEWEST_WORDS:
            return None
        longest = pieces.only(np.arange(len(pieces.frames)) == pieces.sizes.argmax())
        word = int(longest.words[len(longest.words) // 2])
        if word > trial.first_word and contrast(self.emissions, self.transcript, longest).evidence > _PROBE_EVIDENCE:
            return word, int(path.starts[word - trial.first_word])
        return None

    def _probed_once(self, stretch: Stretch, key: object) -> tuple[int, int] | None:
        if ("probed", key) not in self.known:
            self.known["probed", key] = self.probed(stretch)
        return self.known["probed", key]

    def _settled(self, posts: np.ndarray) -> np.ndarray:
        """For the part before each anchored word, and after the last: whether it is one word, heard just so."""
        steps = np.diff(posts, axis=0)
        return np.r_[False, (steps[:, 0] == 1) & (steps[:, 2] == np.diff(self._text.edges[posts[:, 0]])), False]

    def _breaks(self, stretch: Stretch, path: Path) -> np.ndarray:
        """Where other speech lies. If it ends in the words that it would begin with, they stay on its earlier side."""
        other, text, heard = path.other & ~self._plain(path), self._text, self._heard
        for place in np.flatnonzero(other[1:-1] & (path.ends[:-1] >= 0)) + 1:
            word, at = place, heard.frames.searchsorted(path.ends[place - 1])
            if text.speech[stretch.first_word + place] < text.speech[0]:  # the end of a line or a sentence decides
                continue
            while word < len(path.starts) and path.starts[word] >= 0:
                tokens = text.tokens[slice(*text.edges[stretch.first_word + word :][:2])]
                again = np.array_equal(heard.tokens[at : at + len(tokens)], tokens)
                if not again or heard.frames[at] < text.allowed[stretch.first_word + word, 0]:
                    break
                word, at = word + 1, at + len(tokens)
            other[place], other[word] = False, True
        return other

    def _plain(self, path: Path) -> np.ndarray:
        """Where other speech is so short and so clear that the exact search finds it unaided."""
        plain, emissions = np.zeros(len(path.other), bool), self.emissions
        for word in np.flatnonzero(path.other[1:-1] & (path.ends[:-1] >= 0) & (path.starts[1:] >= 0)) + 1:
            if (path.starts[word] - path.ends[word - 1]) * emissions.frame_seconds < _SHORT_SECONDS:
                blanks = emissions.log_probs[path.ends[word - 1] : path.starts[word], emissions.blank]
                plain[word] = -blanks.sum() > _CLEAR * self.costs.wildcard_opening
        return plain

    def _judged(self, stretch: Stretch) -> Path:
        """The local path, or a bolder one where the model is only weak, without what shuffles show to be wrong."""
        frames, text = np.arange(*stretch[2:]), self._text.part(*stretch[:2])
        path = best_path(self.emissions, frames, text, self._gain)
        wary = text._replace(skip=text.skip * _WARIER, speech=text.speech * _WARIER)
        bolder = cache(lambda more: best_path(self.emissions, frames, wary, self._gain + more))
        replaced = any(stop - first >= _FEWEST_WORDS and path.other[first] for first, stop in runs(path.starts < 0))
        for more in _BOLDER if replaced and self._heard.is_unsure(self.emissions, stretch[2:]) else ():
            gained = bolder(more)._replace(starts=np.where(path.starts < 0, bolder(more).starts, -1))
            pieces = self._pieces(stretch, gained)
            if contrast(self.emissions, self.transcript, pieces.only(pieces.sizes > LUCKY_WORDS)).evidence > _EVIDENCE:
                return self._matching_only(stretch, bolder(more))
        if not self._is_weak(stretch, path):
            return path
        spoken = path.spoken
        if (matching := self._matching_only(stretch, path)).spoken < spoken:
            return matching
        # The text is right and the model weak, so its spikes are poor proof of a gap. But no long passage comes back.
        return next((each for each in map(bolder, _BOLDER) if each.spoken < spoken * 4 / 3), path)

    def _is_weak(self, stretch: Stretch, path: Path) -> bool:
        if path.spoken < JUDGED_WORDS:
            return False
        pieces = self._pieces(stretch, path)
        regret = regrets(self.emissions, self.transcript, pieces, np.arange(len(pieces.words))).sum()
        return bool(regret > _WEAK_REGRET * np.diff(self._text.edges)[pieces.words].sum())

    def _matching_only(self, stretch: Stretch, path: Path) -> Path:
        """Without any long run of pieces that do no better than their shuffles. One alone may be only unlucky."""
        pieces = self._pieces(stretch, path)
        scores = np.array(contrast(self.emissions, self.transcript, pieces))
        doubtful = np.array([Contrast(*piece).evidence < _NO_EVIDENCE for piece in scores.T], bool)
        doubtful[1:-1] |= doubtful[:-2] & doubtful[2:] & (pieces.sizes[1:-1] <= LUCKY_WORDS + 1)
        for end in slice(1), slice(-1, None):  # a few words there go on from their neighbours
            doubtful[end] &= pieces.sizes[end] >= _FEWEST_WORDS
        for first, stop in runs(doubtful):
            words = pieces.words[pieces.edges[first] : pieces.edges[stop]] - stretch.first_word
            together, span = Contrast(*scores[:, first:stop]), words[-1] + 1 - words[0]
            picked = len(words) < span / 2 and together.evidence < _PROBE_EVIDENCE
            # The search would have left out some words of a wrong text, so a run that it kept whole gets more credit.
            whole = len(words) == span and first > 0 and stop < len(doubtful)
            poor = together.quality < (_NO_QUALITY_WHOLE if whole else _NO_QUALITY)
            if span >= min(2 * JUDGED_WORDS, len(pieces.words)) and (picked or poor):
                path.starts[words], path.other[words[0]] = -1, True
        return path

    def _pieces(self, stretch: Stretch, path: Path) -> Pieces:
        return Pieces.of(path.starts, path.ends, path.other, JUDGED_WORDS, stretch.first_word)

    def _edges_only(self, stretch: Stretch) -> Path:
        """The path if nothing is spoken but near the two ends, where the text may go on from its neighbours."""
        reach = round(_EDGE_SECONDS / self.emissions.frame_seconds)
        count = stretch.stop_word - stretch.first_word
        frames, words = _ends(*stretch[2:], reach), _ends(*stretch[:2], _EDGE_WORDS)
        text, places = self._text, np.r_[words, stretch.stop_word]
        spellings = [text.tokens[text.edges[word] : text.edges[word + 1]] for word in words]
        edges = np.r_[0, np.cumsum([*map(len, spellings)])]
        ends = Text(np.concatenate(spellings), edges, text.skip[places], text.speech[places], text.allowed[words])
        if len(words) < count:
            ends.allowed[_EDGE_WORDS] = 0  # the skip that takes this word takes the middle too
        found = best_path(self.emissions, frames, ends, self._gain)
        path = Path.empty(count)
        path.starts[words - stretch.first_word], path.other[places - stretch.first_word] = found.starts, found.other
        return path

    @cached_property
    def _heard(self) -> Heard:
        return Heard.of(self.emissions, self.frames)

    @cached_property
    def _run_length(self) -> int:
        return run_length(self.transcript.tokens)

    @cached_property
    def _gain(self) -> float:
        return local.GAIN * self._dearer("word")

    def _dearer(self, name: str) -> float:
        """A caller who raises a cost wants fewer gaps. One who lowers it gets more from the exact search."""
        return max(1.0, getattr(self.costs, name) / getattr(DEFAULT_COSTS, name))

    @cached_property
    def _text(self) -> Text:
        transcript = self.transcript
        relief = np.zeros(len(transcript) + 1)
        relief[transcript.lines] = relief[transcript.sentences] = _AT_A_STOP
        relief[[0, -1]] = 0
        skip = (local.SKIP * self._dearer("skip_opening") - relief) / 2
        speech = local.SPEECH * max(self._dearer("wildcard_opening"), self._dearer("wildcard") ** 2) - relief
        allowed = np.tile(self.frames, (len(transcript), 1)) if self.allowed is None else self.allowed
        edges = np.r_[transcript.word_tokens[:, 0], len(transcript.tokens)]
        return Text(transcript.tokens, edges, skip, speech, allowed)


def runs(chosen: np.ndarray) -> np.ndarray:
    """(n, 2): the half-open ranges in which `chosen` holds."""
    return np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)


def _between(stretch: Stretch, posts: np.ndarray, chosen: np.ndarray) -> list[Stretch]:
    corners = np.r_[[stretch[::2]], posts[:, :2], [stretch[1::2]]]
    return [Stretch(*row) for row in np.stack([corners[:-1], corners[1:]], -1)[chosen].reshape(-1, 4).tolist()]


def _without_strays(spoken: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A long passage's first or last few words match by chance, if they need not go on from any neighbour."""
    parted = np.flatnonzero(other | np.diff(spoken, prepend=not spoken[0], append=not spoken[-1]))
    sizes, said = np.diff(parted), spoken[parted[:-1]]
    long = np.r_[False, ~said & (sizes >= _FEWEST_WORDS), False]
    return np.repeat(said & ~((sizes <= LUCKY_WORDS) & (long[:-2] | long[2:])), sizes)


def _middle_first(values: np.ndarray, middle: float) -> list:
    return values[np.argsort(np.abs(values - middle), kind="stable")].tolist()


def _ends(first: int, stop: int, reach: int) -> np.ndarray:
    return np.r_[first : min(first + reach, stop), max(stop - reach, first + reach) : stop]
