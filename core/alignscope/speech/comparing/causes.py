"""Why words moved.

Two paths through the same scores part and meet again. Between those points lies a run of words that changed, and so
must whatever made the other path the better one: an edit of the text, a pin, a window or a cost that one of them pays.
The word at which that lies has it as its cause, and pushed the rest of the run. A run with no such word is a tie, or
comes of something that holds for the whole recording, such as the topology.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np

from alignscope.annotation.evaluation.moves import Side
from alignscope.annotation.model import Annotation
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.comparing.searched import Searched
from alignscope.speech.costs import DEFAULT_COSTS

Kind = Literal["text", "pin", "window", "cost", "tie", "neighbour", "model", "settings", "unknown"]

REACH = 12
"""Words. Edges are refined a stretch at a time, so a change also nudges words whose frames stayed."""


class Cause(NamedTuple):
    kind: Kind
    reason: str


UNKNOWN = Cause("unknown", "")


class Causes:
    """`pairs` and `same` are what `partners` gives for the sides, and `moved` says which of those rows moved."""

    def __init__(
        self,
        results: tuple[Annotation | AlignedRecording, Annotation | AlignedRecording],
        sides: tuple[Side, Side],
        pairs: np.ndarray,
        same: np.ndarray,
        moved: np.ndarray,
    ) -> None:
        self._annotations = [each if isinstance(each, Annotation) else each.annotation for each in results]
        self._searches = [Searched(each) for each in results if isinstance(each, AlignedRecording)]
        self._sides, self._pairs, self._same, self._moved = sides, pairs, same, moved

    def __call__(self) -> dict[int, Cause]:
        """For each row that moved or was edited."""
        found = {row: self._edit(row) for row in np.flatnonzero(~self._same).tolist()}
        wanted = np.flatnonzero(self._moved & self._same).tolist()
        found |= {row: _BY_HAND for row in wanted if "manual" in {word.status for word in self._words(row)}}
        if everywhere := self._other_origin():
            return dict.fromkeys(wanted, everywhere) | found
        general = settings = self._other_settings()
        changed = np.zeros(len(self._pairs), bool)
        if len(self._searches) == 2:
            # The searches show word by word what the other settings did.
            offsets = [each.settings.get("offsets") for each in self._annotations]
            changed, general = self._search(found, settings if offsets[0] != offsets[1] else None)
        touched = self._moved | changed
        touched[list(found)] = True
        run_of, origins = np.cumsum(~touched), np.array(sorted(found), np.int64)
        for row in wanted:
            if row not in found:
                near = origins[max((at := int(origins.searchsorted(row))) - 1, 0) : at + 1].tolist()
                # Where something moves words everywhere, only the next word is surely pushed.
                pushers = [
                    origin
                    for origin in sorted(near, key=lambda origin: abs(origin - row))
                    if abs(origin - row) <= (1 if general else 0 if changed[row] else REACH)
                    or (not general and run_of[origin] == run_of[row])
                ]
                found[row] = self._push(pushers[0], found[pushers[0]]) if pushers else general or settings or UNKNOWN
        return found

    def _words(self, row: int) -> list[Any]:
        return [side.words[at] if at >= 0 else None for side, at in zip(self._sides, self._pairs[row], strict=True)]

    def _edit(self, row: int) -> Cause:
        old, new = self._words(row)
        if old and new:
            return Cause("text", f"In the text, “{old.text}” became “{new.text}”.")
        return Cause("text", "It was added to the text." if new else "It was taken out of the text.")

    def _push(self, row: int, cause: Cause) -> Cause:
        old, new = self._words(row)
        return Cause("neighbour", f"Pushed by “{(new or old).text}”: {cause.reason[0].lower()}{cause.reason[1:]}")

    def _other_origin(self) -> Cause | None:
        """What accounts for every move at once: another model, or a file that does not say how it was made."""
        old, new = (each.model for each in self._annotations)
        if old and new and old != new:
            return Cause("model", f"The model went from {old} to {new}.")
        if len(self._searches) < 2:
            return None if old and new else UNKNOWN
        frames = {
            (each.result.emissions.log_probs.shape, each.result.emissions.frame_seconds) for each in self._searches
        }
        return Cause("model", "The scores are another model’s.") if len(frames) > 1 else None

    def _other_settings(self) -> Cause | None:
        old, new = (_flat(each.settings) for each in self._annotations)
        names = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
        if not names:
            return None
        changes = (
            f"the {name} went {_from_to(float(old[name]), float(new[name]))}" if name.endswith(" cost") else name
            for name in names
        )
        return Cause("cost" if all(name.endswith(" cost") for name in names) else "settings", _differ(changes))

    def _search(self, found: dict[int, Cause], general: Cause | None) -> tuple[np.ndarray, Cause | None]:
        """Add the causes that the two searches show. Returns the rows whose frames changed, and any general cause."""
        old, new = self._searches
        words = np.full_like(self._pairs, -1)
        bounds = np.full((2, len(words), 2), -1)
        for at, (side, search) in enumerate(zip(self._sides, self._searches, strict=True)):
            present = self._pairs[:, at] >= 0
            words[present, at] = search.word_of[side.origins[self._pairs[present, at]]]
            bounds[at, words[:, at] >= 0] = search.bounds[words[words[:, at] >= 0, at]]
        changed = (bounds[0] != bounds[1]).any(axis=1) | ~self._same
        anchors = np.flatnonzero(~changed & (bounds[0, :, 0] >= 0))
        # For each row, the frames between the nearest words that both paths share.
        firsts = np.r_[0, bounds[0, anchors, 1]][anchors.searchsorted(np.arange(len(words)))]
        stops = np.r_[bounds[0, anchors, 0], old.result.emissions.frames]
        stops = stops[anchors.searchsorted(np.arange(len(words)), "right")]
        for row in np.flatnonzero((changed | self._moved) & (words >= 0).all(axis=1)).tolist():
            if row not in found:
                own = bounds[:, row][bounds[:, row, 0] >= 0]
                around = (firsts[row], stops[row]) if not changed[row] else (own.min() - 1, own.max() + 1)
                was, now = (word.span is None for word in self._words(row))
                i, j = words[row].tolist()
                if cause := next(_at_word(old, new, i, j, now - was, around), None):
                    found[row] = cause
        throughout = _throughout(old, new)
        for _, group in groupby(np.flatnonzero(changed).tolist(), lambda row: firsts[row]):
            rows = list(group)
            frames = int(firsts[rows[0]]), int(stops[rows[0]])
            if found.keys().isdisjoint(rows):
                cause = throughout or _wildcard(old, new, frames) or _tie(old, new, frames)
                found |= dict.fromkeys(rows, cause) if cause else {}
        return changed, general or throughout


_BY_HAND = Cause("pin", "It was placed by hand.")


def _at_word(old: Searched, new: Searched, i: int, j: int, dropped: int, around: tuple[int, int]) -> Iterator[Cause]:
    """A cost counts only if the side on which it is lower is the one that pays it more often.

    `dropped` is 1 if only the new side leaves the word out, and -1 if only the old one does.
    """
    if old.spelling(i) != new.spelling(j):
        reading = new.result.transcript.readings[j][0].text
        yield Cause("text", f"It is now read as “{reading}”." if reading else "It is spelled with other tokens.")
    if dropped and old.price(i) != new.price(j) and (new.price(j) < old.price(i)) == (dropped > 0):
        yield Cause("cost", f"The cost of dropping it went {_from_to(old.price(i), new.price(j))}.")
    step = old.result.emissions.frame_seconds
    for tense, held, its, free, other in ("is", new, j, old, i), ("was", old, i, new, j):
        if (frame := held.pin_against(its, free, other)) is not None:
            yield Cause("pin", f"It {tense} pinned at {frame * step:.2f} s.")
        if window := held.window_against(its, free, other):
            yield Cause("window", f"It {tense} held between {window[0] * step:.2f} and {window[1] * step:.2f} s.")
    for before, after, was, now in zip(
        old.skipped(i), new.skipped(j), old.token_prices(i), new.token_prices(j), strict=False
    ):
        if before != after and was != now and (now < was) == after:
            yield Cause("cost", f"The cost of skipping a token in it went {_from_to(was, now)}.")
    if cause := _wildcard(old, new, around):
        yield cause


def _wildcard(old: Searched, new: Searched, frames: tuple[int, int]) -> Cause | None:
    more, was, now = new.wildcard_frames(*frames) - old.wildcard_frames(*frames), old.wildcard_cost, new.wildcard_cost
    if more and was != now and (now < was) == (more > 0):
        covers = f"it covers {'more' if more > 0 else 'less'} here"
        return Cause("cost", f"The wildcard’s cost went {_from_to(was, now)}, and {covers}.")
    return None


def _tie(old: Searched, new: Searched, frames: tuple[int, int]) -> Cause | None:
    gap, rules = old.score_between(*frames) - new.score_between(*frames), (old.path.tie_rule, new.path.tie_rule)
    if abs(gap) < 1e-9:
        change = f", and the tie rule went from “{rules[0]}” to “{rules[1]}”" if rules[0] != rules[1] else ""
        return Cause("tie", f"Both ways score the same{change}.")
    if rules[0] != rules[1] and rules[gap > 0] == "torchaudio":
        return Cause("tie", f"The copy of torchaudio’s tie rule loses {abs(gap):.4g} here.")
    return None


def _throughout(old: Searched, new: Searched) -> Cause | None:
    was, now = (each.result.emissions.log_probs for each in (old, new))
    if was is not now and not np.array_equal(was, now):
        if (grids := (_grid(was), _grid(now)))[0] != grids[1]:
            return Cause("settings", f"The rounding of the scores went {_from_to(*grids)}.")
        return Cause("model", "The scores differ, as for another model or channel.")
    before, after = (each.options.get("topology", "ctc") for each in (old, new))
    return Cause("settings", f"The topology went from {before} to {after}.") if before != after else None


def _grid(scores: np.ndarray) -> float:
    """What the scores were rounded to; infinite if they were not."""
    values = np.unique(scores[:200][np.isfinite(scores[:200])])
    step = float(np.diff(values).min(initial=math.inf))
    return step if step >= 0.01 and np.allclose(values / step, np.round(values / step), atol=0.01) else math.inf


def _flat(settings: Mapping[str, Any]) -> dict[str, Any]:
    costs = asdict(DEFAULT_COSTS) | settings.get("costs", {})
    others = {name: value for name, value in settings.items() if name not in ("costs", "model")}
    return others | {f"{name.replace('_', ' ')} cost": cost for name, cost in costs.items()}


def _differ(changes: Iterator[str]) -> str:
    return f"The settings differ: {', '.join(changes)}."


def _from_to(*costs: float) -> str:
    return "from {} to {}".format(*("off" if math.isinf(cost) else f"{cost:.6g}" for cost in costs))
