"""What a path says was heard, in the order of time: words, and speech that the transcript does not cover."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.text.words import is_tag
from alignscope.speech.timing.cues import loudest_sound
from alignscope.speech.timing.letter_classes import edge_sounds

if TYPE_CHECKING:
    from alignscope import Alignment

UNTRANSCRIBED = -1
SPLITTING_PAUSE_SECONDS = 2.0  # untranscribed speech on both sides of a longer pause is listed apart

_FADING_SECONDS = 0.15  # this near to a word's spikes, a sound is still that word's
_FAINT_LETTER = -3.0  # a log-probability


@dataclass(frozen=True)
class Segments:
    """One entry for each stretch of speech. Frames count from the start of the recording."""

    words: np.ndarray  # the word's index, or UNTRANSCRIBED
    starts: np.ndarray  # first frame
    ends: np.ndarray  # last frame + 1
    sounds: np.ndarray  # (segments, 4): see `edge_sounds`
    edge_letters: np.ndarray  # (segments, 2): how many letters the first token has, and the last

    def __len__(self) -> int:
        return len(self.words)


def find_segments(emissions: Emissions, transcript: Transcript, alignment: "Alignment", first_frame: int) -> Segments:
    starts, ends = alignment.group_bounds(transcript.word_tokens)
    words = np.flatnonzero(starts >= 0)
    best = emissions.best_columns[first_frame : first_frame + len(alignment.positions)]
    letters = np.flatnonzero(np.array([bool(piece.strip()) for piece in emissions.speller.pieces])[best])
    starts, ends = starts[words], ends[words]
    if len(words):
        # No delimiter token stands before the first word or after the last, so a letter may have taken its frames.
        first, last = transcript.word_tokens[words[0], 0], transcript.word_tokens[words[-1], 1] - 1
        no_letter = (emissions.delimiter, emissions.blank)
        while words[0] == 0 and starts[0] < alignment.ends[first] - 1 and best[starts[0]] in no_letter:
            starts[0] += 1
        shortest = max(alignment.starts[last], starts[-1]) + 1
        while words[-1] == len(transcript) - 1 and ends[-1] > shortest and best[ends[-1] - 1] in no_letter:
            ends[-1] -= 1
    estimated = np.flatnonzero(transcript.estimated[words])
    for run in np.split(estimated, np.flatnonzero(np.diff(estimated) > 1) + 1) if len(estimated) else ():
        part = transcript.part(words[run[0]], words[run[-1]] + 1)
        heard = _share_letters(letters, starts[run], ends[run], part)
        for at, frames in zip(run, heard, strict=True):
            if len(frames):
                starts[at], ends[at] = frames[0], frames[-1] + 1
        # A stray letter does not tell the copies of one tag apart.
        copies = len(run) > 1 and is_tag(part.words[0]) and len({word.lower() for word in part.words}) == 1
        silent = run if copies else run[[not len(frames) for frames in heard]]
        for tags in np.split(silent, np.flatnonzero(np.diff(silent) > 1) + 1) if len(silent) else ():
            gap = ends[tags[0] - 1] if tags[0] else 0, starts[tags[-1] + 1] if tags[-1] + 1 < len(words) else len(best)
            edges = np.linspace(*_noise_between(emissions, first_frame, *gap, len(tags)), len(tags) + 1).astype(int)
            starts[tags], ends[tags] = edges[:-1], edges[1:]
    gaps = _gaps(starts, ends, len(best))[words.searchsorted(transcript.breaks)]
    faint = _faint_letters(emissions, first_frame, gaps[np.diff(letters.searchsorted(gaps))[:, 0] > 0])
    passed = alignment.wildcard
    passed[faint] = True
    firsts, stops = _untranscribed(np.union1d(letters, faint), starts, ends, passed, emissions.frame_seconds)

    spellings = [transcript.readings[word][0].text or transcript.words[word] for word in words.tolist()]
    sounds = np.array([edge_sounds(spelling) for spelling in (*spellings, *[""] * len(firsts))]).reshape(-1, 4)
    sounds[: len(words)][transcript.estimated[words]] = edge_sounds("")
    sizes = np.array([max(1, len(piece.strip())) for piece in emissions.speller.pieces])
    edge_columns = transcript.tokens[transcript.word_tokens[words] - [0, 1]]
    edge_letters = np.r_[np.where(edge_columns < 0, 1, sizes[edge_columns.clip(0)]), np.ones((len(firsts), 2))]
    words, starts, ends = np.r_[words, np.full(len(firsts), UNTRANSCRIBED)], np.r_[starts, firsts], np.r_[ends, stops]
    order = np.argsort(starts)
    return Segments(
        words[order], starts[order] + first_frame, ends[order] + first_frame, sounds[order], edge_letters[order]
    )


def _share_letters(letters: np.ndarray, starts: np.ndarray, ends: np.ndarray, part: Transcript) -> list[np.ndarray]:
    """The frames of the letters heard under each of some neighbouring wildcards.

    Without a delimiter between them, any split scores the same. Then the words share the letters by their lengths.
    """
    own = [letters[slice(*letters.searchsorted(span))] for span in zip(starts, ends, strict=True)]
    heard = np.concatenate(own)
    texts = part.words
    delimited = part.delimiter is not None and all(part.delimited[:-1]) and all(map(len, own))
    if delimited or len(texts) != len(own) or len(heard) < len(texts) or any(map(is_tag, texts)):
        return own
    shares = np.cumsum([len(text) for text in texts]) / sum(map(len, texts))
    return np.split(heard, (np.arange(1, len(texts) + 1) + shares * (len(heard) - len(texts))).astype(int)[:-1])


def _noise_between(emissions: Emissions, first_frame: int, start: int, stop: int, tags: int) -> tuple[int, int]:
    """The frames of a cough or a laugh, in which the model hears no letter and which only the level gives away."""
    frame = emissions.frame_seconds
    gap = (first_frame + start) * frame + _FADING_SECONDS, (first_frame + stop) * frame - _FADING_SECONDS
    if emissions.spectrum is None or not (sound := loudest_sound(emissions.spectrum, *gap)):
        return (start, stop) if tags > 1 else ((start + stop) // 2, (start + stop) // 2 + 1)
    first, last = (int(seconds / frame) - first_frame for seconds in sound)
    return (first, last + 1) if last - first >= tags - 1 else (start, stop)


def _gaps(starts: np.ndarray, ends: np.ndarray, frames: int) -> np.ndarray:
    """(words + 1, 2): the frames before each word, and after the last."""
    return np.column_stack([np.r_[0, ends], np.r_[starts, frames]])


def _faint_letters(emissions: Emissions, first_frame: int, gaps: np.ndarray) -> np.ndarray:
    """The frames in which a letter is likely, of gaps that are known to hold speech. In noise the blank often wins."""
    margin = round(_FADING_SECONDS / emissions.frame_seconds / 2)
    is_letter = np.array([bool(piece.strip()) for piece in emissions.speller.pieces])
    found = [np.empty(0, np.int64)]
    for start, stop in (gaps + np.array([margin, -margin])).tolist():
        scores = emissions.log_probs[first_frame + start : first_frame + max(start, stop)]
        found.append(start + np.flatnonzero(scores.max(1, where=is_letter, initial=-np.inf) > _FAINT_LETTER))
    return np.concatenate(found)


def _untranscribed(
    letters: np.ndarray, starts: np.ndarray, ends: np.ndarray, wildcard: np.ndarray, frame_seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where the wildcard was paid for between two words, every letter heard between them is untranscribed."""
    gaps = np.searchsorted(starts, letters, side="right")
    between_words = letters >= np.r_[0, ends][gaps]
    letters, gaps = letters[between_words], gaps[between_words]
    paid = np.isin(gaps, gaps[wildcard[letters]])
    letters, gaps = letters[paid], gaps[paid]
    apart = (np.diff(gaps) > 0) | (np.diff(letters) * frame_seconds > SPLITTING_PAUSE_SECONDS)
    return letters[np.r_[True, apart][: len(letters)]], letters[np.r_[apart, True][: len(letters)]] + 1
