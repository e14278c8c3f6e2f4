"""One open recording: its review, its sound, and the other opinions on it."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace

from alignscope.annotation import Annotation, Interval, Untranscribed, Word
from alignscope.annotation.review import Document, Edge, Review, StoreError, disagreements
from alignscope.annotation.review.document import fold
from alignscope.errors import AlignscopeError
from alignscope.speech import BUILTIN_MODEL, DEFAULT_MODEL, LARGE_MODEL, words_heard
from alignscope.speech.realign import PhoneAligner, Realigner
from alignscope.speech.timing.phones.within import Notation
from alignscope_explorer.review.word_index import Id, WordIndex
from alignscope_explorer.state.recent import in_background
from alignscope_explorer.state.scores import Scores
from alignscope_explorer.state.shelf import Shelf
from alignscope_explorer.ui.sound import Sound

SHORT_SECONDS = 300.0  # the scores of such a recording load before it is missed
SETTLING_SECONDS = 0.5  # someone who goes down the corpus table stays for less
USUAL_FRAME_SECONDS = 0.02
SPELT_BY_EAR = 0.5  # above this confidence, the built-in model has heard the word, however it spells it

_COLD = threading.Semaphore()  # taken, and never given back, by the first recording that a process opens


@dataclass(frozen=True)
class SecondOpinion:
    name: str
    words: tuple[Interval, ...]
    partners: dict[int, Word | None]  # by our word's id, largest disagreement first

    @classmethod
    def of(cls, document: Document, other: Annotation, name: str) -> "SecondOpinion":
        partners = {row.entry.id: row.other for row in disagreements(document, other)}
        return cls(name, tuple(Interval(word.text, *word.span) for word in other.words if word.span), partners)

    def touches(self, word: Word) -> tuple[bool, bool]:
        """Whether one of its words meets another at its start, and at its end."""
        return any(other.end == word.start for other in self.words), any(o.start == word.end for o in self.words)


class OpenReview:
    def __init__(self, review: Review, shelf: Shelf) -> None:
        self.review, self.shelf, self.name = review, shelf, review.name
        self.row, self.settings = shelf.rows[self.name], shelf.settings_of(review)
        self.imported = shelf.is_foreign(review)
        self.sound = Sound.of(self.row.recording, self.settings)
        self.comparison: SecondOpinion | None = None
        self.scores: Scores | None = None
        self.lacks_scores = False  # they were looked for, and the model has yet to run
        self._outline = WordIndex.of(review.document)
        self._looking = threading.Lock()
        self._settling: threading.Timer | None = None
        self._closed = False

    @property
    def document(self) -> Document:
        return self.review.document

    @property
    def outline(self) -> WordIndex:
        if self._outline.document is not self.document:
            self._outline = WordIndex(self.document, self._outline)
        return self._outline

    @property
    def other_settings(self) -> str:
        """The options that it was aligned with, as they are typed, where they are not the server's."""
        if self.imported or self.row.recording.emissions:
            return ""
        ours, servers = ({"model": DEFAULT_MODEL} | each.stored() for each in (self.settings, self.shelf.settings))
        if self.shelf.settings.named_model is None and ours["model"] == LARGE_MODEL:
            servers["model"] = ours["model"]  # its second try
        differing = [name for name in ours | servers if ours.get(name) != servers.get(name)]
        flags = {name: "--" + name.replace("_", "-") for name in differing}
        return ", ".join(
            f"no {flag}" if name not in ours else f"{flag} {ours[name]}" if type(ours[name]) in (str, int) else flag
            for name, flag in flags.items()
        )

    def prepare(self) -> None:
        """Get the scores, from the model if need be. A long recording is shown first, and loads them behind that."""
        if self.sound.audio.duration <= SHORT_SECONDS:
            self._fetch_scores()
        else:
            self._settling = threading.Timer(SETTLING_SECONDS, in_background, [self._fetch_if_open])
            self._settling.daemon = True
            self._settling.start()

    def close(self) -> None:
        if self._settling:
            self._settling.cancel()
        self._closed = True

    def look_for_scores(self) -> Scores | None:
        """Those of its own model, or for another aligner's file those of the server's."""
        self.scores = self.scores or Scores.at_hand(self.row.recording, self.settings, self.document.frame)
        return self.scores

    def aligner(self) -> Realigner | None:
        """That which re-aligns the words around an edit, if any, after waiting for its scores to load.

        Another aligner's words move only when a person moves them, but the phones inside them are aligned again.
        """
        with self._looking:
            if self.review.realign is None and (found := self._find_aligner()):
                self.review.realign, self.lacks_scores = found, False
                if not self.imported:
                    with suppress(StoreError):  # a banner says that nothing can be saved
                        self.review.complete_phones()
                if _COLD.acquire(blocking=False):
                    threading.Thread(target=self._warm_up, daemon=True).start()
        return self.review.realign if isinstance(self.review.realign, Realigner) else None

    def _find_aligner(self) -> PhoneAligner | None:
        if not self.imported:
            scores = self.look_for_scores()
            return scores.realigner(self.settings) if scores else None
        if self._has_known_phones and (
            scores := Scores.at_hand(self.row.recording, self.shelf.phone_settings, self.document.frame)
        ):
            return PhoneAligner(scores.emissions, self.shelf.phone_settings)
        return None

    @property
    def _has_known_phones(self) -> bool:
        return bool(sample := self.document.phone_sample) and Notation.of(sample) is not None

    def moment_of(self, key: Id, edge: Edge) -> float:
        """The frame that explains a boundary: where the path enters or leaves the word, or where it is pinned."""
        (start, end), frame = (
            self.outline.span(key),
            self.scores.emissions.frame_seconds if self.scores else USUAL_FRAME_SECONDS,
        )
        if isinstance(key, int):
            entry = self.document[key]
            start = start if entry.start_by else entry.word.raw_start or start
            end = end - frame if entry.end_by else entry.word.raw_end or end
        return start + frame / 2 if edge == "start" else end - frame / 2

    def misheard(self, word: Word) -> str:
        """What the model hears in a word's place, if that is not the word."""
        if self.scores is None or word.span is None:
            return ""
        if self.scores.emissions.model == BUILTIN_MODEL and (word.confidence or 0) > SPELT_BY_EAR:
            return ""
        # The model's spikes come late, so the last one of the word before may lie just inside this word.
        span = word.span if word.status == "manual" or word.raw_start is None else (word.raw_start, word.span[1])
        heard = self.scores.heard(word.speaker, *span)
        return "" if fold(heard) == fold(word.reading or word.text) else f"“{heard}”" if heard else "nothing"

    def words_in(self, stretch: Untranscribed) -> str:
        """What is said there, by the best model at hand. That may take seconds."""
        self.look_for_scores()
        if self.scores is None or self.row.recording.stretch:
            return stretch.heard.lower()
        if self.scores.by_speaker:  # the channel with the most to say
            heard = {
                speaker: self.scores.heard(speaker, stretch.start, stretch.end) for speaker in self.scores.by_speaker
            }
            speaker = max(heard, key=lambda speaker: len(heard[speaker]))
            channel = next(each.channel for each in self.document.frame.utterances if each.speaker == speaker)
            settings, emissions = replace(self.settings, channel=channel), self.scores.by_speaker[speaker]
        else:
            settings, emissions = self.settings, self.scores.emissions
        return words_heard(self.row.recording, settings, emissions, stretch.start, stretch.end) or stretch.heard.lower()

    def _fetch_if_open(self) -> None:
        if not self._closed:
            self._fetch_scores()

    def _fetch_scores(self) -> None:
        with suppress(AlignscopeError):  # the shelf meets the same fault, and the page shows it from there
            self.aligner()
        if self.review.realign is None and (self._has_known_phones or not self.imported):
            self.lacks_scores = True
            self.shelf.hurry(self.name, "phones" if self.imported else "scores")

    def _warm_up(self) -> None:
        """Load the compiled kernels and the dictionary now, or the first edit would wait for them."""
        aligner, document = self.review.realign, self.document
        with suppress(AlignscopeError):
            if entry := next((entry for entry in document.entries if entry.word.span), None):
                if isinstance(aligner, Realigner):
                    aligner.alternatives(document, entry.id, n=1)
                if isinstance(aligner, PhoneAligner):
                    aligner.phones(entry.word, None, document.phone_sample)
