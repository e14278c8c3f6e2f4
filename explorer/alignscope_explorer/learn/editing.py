"""Changing a small example by hand, and carrying one in a URL."""

import base64
import json
import math
import zlib
from dataclasses import replace

import numpy as np

import alignscope as als
from alignscope.errors import InputError, LimitError
from alignscope_explorer.learn import decimals
from alignscope_explorer.state.recording import SmallExample

MAX_FRAMES, MAX_TOKENS, MAX_LABELS, MAX_LABEL_LENGTH = 40, 20, 32, 32
MAX_SCORE = 1e9
NEW_SCORE = -3.0
LINK_VERSION = 1
MAX_LINK_BYTES = 100_000  # unpacked
BLANK = "∅"


def label(example: SmallExample, column: int) -> str:
    return BLANK if column == example.blank else example.vocabulary[column].replace(" ", "␣")


def transcript(example: SmallExample) -> str:
    return " ".join(label(example, token) for token in example.tokens)


def with_transcript(example: SmallExample, text: str) -> SmallExample:
    """Tokens are separated by spaces or commas, or else are the text's letters. A new label gets a new row."""
    names = [label(example, column) for column in range(len(example.vocabulary))]
    typed = text.split() if "," in names else text.replace(",", " ").split()
    if len(typed) == 1 and typed[0].casefold() not in map(str.casefold, names):
        typed = list(typed[0])
    if BLANK in typed:
        raise InputError(f"{BLANK} is the blank. It falls between tokens by itself, and is not part of a transcript.")
    _check_size(tokens=len(typed))
    columns = {name.casefold(): column for column, name in enumerate(names)} | {n: c for c, n in enumerate(names)}
    vocabulary, tokens = list(example.vocabulary), []
    for name in typed:
        if name not in columns and name.casefold() not in columns:
            columns[name] = columns[name.casefold()] = len(vocabulary)
            vocabulary.append(name)
        tokens.append(columns.get(name, columns[name.casefold()]))
    scores = np.pad(example.log_probs, [(0, 0), (0, len(vocabulary) - len(names))], constant_values=NEW_SCORE)
    # A label that was typed by mistake goes again, unless someone gave it scores.
    kept = [c for c in range(len(vocabulary)) if c == example.blank or c in tokens or (scores[:, c] != NEW_SCORE).any()]
    return checked(
        replace(
            example,
            log_probs=scores[:, kept],
            vocabulary=tuple(vocabulary[column] for column in kept),
            tokens=tuple(map(kept.index, tokens)),
            blank=kept.index(example.blank),
        )
    )


def with_score(example: SmallExample, frame: int, column: int, text: str) -> SmallExample:
    scores = np.array(example.log_probs, np.float64)
    scores[frame, column] = parse_number(text)
    return checked(replace(example, log_probs=scores))


def with_frames(example: SmallExample, frames: int) -> SmallExample:
    """Cut at the end, or lengthened by frames in which the blank is best."""
    _check_size(frames=frames)
    quiet = np.where(np.arange(len(example.vocabulary)) == example.blank, 0.0, NEW_SCORE)
    added = np.tile(quiet, (max(frames - len(example.log_probs), 0), 1))
    return replace(example, log_probs=np.vstack([example.log_probs[:frames], added]))


def with_options(example: SmallExample, **options: object) -> SmallExample:
    """The example under other options. Its tie rule gives way if it does not apply to them."""
    example = replace(example, **options)  # type: ignore[arg-type]
    return checked(example if example.tie_rule in tie_rules(example) else replace(example, tie_rule="default"))


def is_plain_ctc(example: SmallExample) -> bool:
    """Whether torchaudio knows this topology."""
    return example.topology == "ctc" and math.isinf(example.skip_cost)


def tie_rules(example: SmallExample) -> list[str]:
    return [rule for rule in als.TIE_RULES if rule != "torchaudio" or is_plain_ctc(example)]


def parse_number(text: str) -> float:
    """A number as people type it: with either minus sign, a decimal comma, or ∞."""
    try:
        return float(text.strip().replace("−", "-").replace(",", ".").replace("∞", "inf"))
    except ValueError:
        raise InputError(f"“{text[:40]}” is not a number.") from None


def checked(example: SmallExample) -> SmallExample:
    if not decimals.is_exact(_sound(example)):
        raise LimitError(
            f"Sums here are exact, so the numbers may span {decimals.MAX_DIGITS} digits: "
            "from the first of the largest to the last decimal of any."
        )
    return example


def adopted(example: SmallExample) -> tuple[SmallExample, str]:
    """An example from elsewhere, and a sentence if it had more decimals than can be summed exactly."""
    example = _sound(replace(example, log_probs=example.log_probs.astype(np.float64)))
    if decimals.is_exact(example):
        return example, ""
    return checked(decimals.rounded(example)), f"Its numbers are rounded to {decimals.ROUNDED_PLACES} decimals."


def _sound(example: SmallExample) -> SmallExample:
    scores, labels = example.log_probs, len(example.vocabulary)
    _check_size(len(scores), len(example.tokens), labels)
    if scores.shape[1:] != (labels,) or not 0 <= example.blank < labels:
        raise InputError("The scores need one row for each label, and the blank must be one of them.")
    if any(len(name) > MAX_LABEL_LENGTH for name in example.vocabulary):
        raise LimitError(f"A label here has at most {MAX_LABEL_LENGTH} characters.")
    if not all(0 <= token < labels and token != example.blank for token in example.tokens):
        raise InputError("Each token must be one of the labels, and not the blank.")
    if not ((np.abs(scores) <= MAX_SCORE) | np.isneginf(scores)).all():
        raise InputError("A score is a number between −10⁹ and 10⁹, or −∞ to forbid a label.")
    if not (0 <= example.skip_cost <= MAX_SCORE or example.skip_cost == math.inf):
        raise InputError("A skip cost is between 0 and 10⁹, or “off”.")
    if example.topology not in ("ctc", "chain") or example.tie_rule not in tie_rules(example):
        raise InputError("There is no such topology or tie rule.")
    return example


def to_link(example: SmallExample) -> str:
    """The value of the URL's `example` parameter, compressed so that the largest fits in a request's headers."""
    scores = [
        [int(score) if score.is_integer() else score for score in row]
        for row in example.log_probs.astype(float).tolist()
    ]
    fields = [example.vocabulary, int(example.blank), example.topology, example.skip_cost, example.tie_rule]
    text = json.dumps([LINK_VERSION, scores, list(map(int, example.tokens)), *fields], separators=(",", ":"))
    return base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


def from_link(text: str) -> SmallExample:
    try:
        packed = base64.urlsafe_b64decode(text + "==")
        version, *fields = json.loads(zlib.decompressobj().decompress(packed, MAX_LINK_BYTES))
        if version == LINK_VERSION:
            scores, tokens, vocabulary, blank, topology, skip_cost, tie_rule = fields
            example = SmallExample(
                np.array(scores, np.float64, ndmin=2),
                tuple(map(int, tokens)),
                tuple(map(str, vocabulary)),
                int(blank),
                str(topology),
                float(skip_cost),
                str(tie_rule),
            )
    except (ValueError, TypeError, OverflowError, RecursionError, zlib.error):
        raise InputError("The example in this link is damaged. Was the link cut short?") from None
    if version != LINK_VERSION:
        raise InputError("This link was made by a newer alignscope.")
    return _sound(example)


def _check_size(frames: int = 1, tokens: int = 0, labels: int = 1) -> None:
    if not 1 <= frames <= MAX_FRAMES or tokens > MAX_TOKENS or labels > MAX_LABELS:
        raise LimitError(
            f"An example has 1 to {MAX_FRAMES} frames, and at most {MAX_TOKENS} tokens and {MAX_LABELS} labels."
        )
