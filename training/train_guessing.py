"""Train the network that guesses pronunciations on CMU's dictionary, and test it on one word in fifty."""

import re
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
import typer
from rapidfuzz.distance import Levenshtein
from torch import nn

from alignscope.speech.acoustic.builtin.labels import LETTERS, unstressed
from alignscope.speech.acoustic.builtin.network import load_weights
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.text.lexicon.guessing import DILATIONS, LABELS, guess_with, one_hot
from training.muon import descend, optimizers_for
from training.network import Blocks, Layer, save_weights

BATCH = 256
CHANNELS = 128


class Guesser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input, self.blocks = Layer(len(LETTERS), CHANNELS, 5), Blocks(DILATIONS, CHANNELS)
        self.phones = Layer(CHANNELS, 2 * len(LABELS), norm=False)

    def forward(self, letters: torch.Tensor) -> torch.Tensor:
        scores = self.phones(self.blocks(self.input(letters).relu()))
        return scores.reshape(len(letters), -1, len(LABELS)).log_softmax(2)


def main(output: Path, epochs: int = 3, seed: int = 0) -> None:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    entries = [line.split() for line in cmudict.lines() if re.match(r"[a-z']+ ", line)]
    held_out = set(rng.permutation(sorted({word for word, *_ in entries}))[::50].tolist())
    entries = [entry for entry in entries if entry[0] not in held_out]
    batches = [batch for _ in range(epochs) for batch in _batches(entries, rng)]
    network = Guesser().to(memory_format=torch.channels_last)
    optimizers = optimizers_for(network, heads=("phones",))
    for step, batch in enumerate(batches):
        scores = network(torch.from_numpy(np.stack([one_hot(word) for word, *_ in batch]))).transpose(0, 1)
        targets = torch.tensor([LABELS.index(phone) for _, *phones in batch for phone in phones])
        lengths = [len(scores)] * len(batch), [len(entry) - 1 for entry in batch]
        nn.functional.ctc_loss(scores, targets, *lengths, zero_infinity=True).backward()
        descend(optimizers, step, len(batches) // 4, len(batches))
    save_weights(network, output)

    errors, sizes = np.transpose([_errors(word, guess_with(load_weights(output), word)) for word in held_out])
    print(f"{len(held_out)} words held out, stress aside: {np.mean(errors == 0):.1%} right,", end=" ")
    print(f"{errors.sum() / sizes.sum():.1%} of the phones wrong")


def _batches(entries: list[list[str]], rng: np.random.Generator) -> list[list[list[str]]]:
    """Each holds words of one length, so that none is padded."""
    ordered = sorted((entries[at] for at in rng.permutation(len(entries))), key=lambda entry: len(entry[0]))
    groups = [list(group) for _, group in groupby(ordered, lambda entry: len(entry[0]))]
    batches = [group[at : at + BATCH] for group in groups if len(group) > 50 for at in range(0, len(group), BATCH)]
    return [batches[at] for at in rng.permutation(len(batches))]


def _errors(word: str, guessed: cmudict.Pronunciation) -> tuple[int, int]:
    plain = [unstressed(phone) for phone in guessed]
    return min((Levenshtein.distance(plain, list(map(unstressed, way))), len(way)) for way in cmudict.look_up(word))


if __name__ == "__main__":
    typer.run(main)
