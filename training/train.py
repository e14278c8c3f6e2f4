"""Train the built-in model on folders of speech. Run it again to resume."""

import logging
import pickle
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch.nn import functional

from alignscope.speech.acoustic.builtin.labels import BLANK
from training.batches import IGNORED, Batches, Excerpt
from training.clips import Clip, Labels, find_clips
from training.flat_start import flat_start
from training.muon import descend, optimizers_for
from training.network import Network, save_weights

BATCH = 24
AT_ONCE = 8  # excerpts whose activations stay in the CPU's cache
SAVE_EVERY = 100


def main(
    work: Annotated[Path, typer.Argument(help="Where labels, the checkpoint and weights.npz go.")],
    folders: Annotated[list[Path], typer.Argument(help="Speech with text. The cleanest comes first.")],
    share: Annotated[list[float] | None, typer.Option(help="Each folder's share of the training.")] = None,
    steps: int = 6600,
    decay_from: Annotated[int, typer.Option(help="The step from which the learning rate falls.")] = 3000,
    seed: int = 0,
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    clips, network = find_clips(folders), Network().to(memory_format=torch.channels_last)
    optimizers = optimizers_for(network, heads=("letters", "states"))
    parts, checkpoint, done = [network, *optimizers], work / "checkpoint.pt", 0
    if checkpoint.exists():
        done, *saved = torch.load(checkpoint)
        for part, state in zip(parts, saved, strict=True):
            part.load_state_dict(state)

    labels, losses = _labels(work / "labels.pickle", clips, seed), []
    batches = Batches(clips, labels, share or [1.0] * len(folders), np.random.default_rng(seed))
    for step in range(done, steps):
        excerpts = batches.draw(BATCH, np.random.default_rng([seed, step]))
        for first in range(0, BATCH, AT_ONCE):
            loss = _losses(network, excerpts[first : first + AT_ONCE])
            loss.sum().backward()
            losses.append(loss.tolist())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        descend(optimizers, step, decay_from, steps)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            logging.info("step %d: %.3f nats a letter, %.3f a state", step + 1, *np.mean(losses, 0))
            losses.clear()
            torch.save([step + 1, *(part.state_dict() for part in parts)], partial := checkpoint.with_suffix(".part"))
            partial.replace(checkpoint)
            save_weights(network, work / "weights.npz")


def _losses(network: Network, excerpts: list[Excerpt]) -> torch.Tensor:
    letters, states = network(torch.from_numpy(np.stack([each.levels for each in excerpts])))
    spans = [scores[slice(*each.frames)] for scores, each in zip(letters, excerpts, strict=True)]
    targets = torch.tensor([letter for each in excerpts for letter in each.letters], dtype=torch.int64)
    lengths = [len(span) for span in spans], [len(each.letters) for each in excerpts]
    spelling = functional.ctc_loss(torch.nn.utils.rnn.pad_sequence(spans), targets, *lengths, BLANK, "sum", True)
    wanted = torch.from_numpy(np.concatenate([each.states for each in excerpts]))
    sounding = functional.nll_loss(states.flatten(0, 1), wanted, ignore_index=IGNORED)
    return torch.stack([spelling / max(len(targets), 100), sounding])


def _labels(path: Path, clips: list[Clip], seed: int) -> list[Labels | None]:
    if not path.exists():
        path.write_bytes(pickle.dumps(flat_start(clips, np.random.default_rng(seed))))
    return pickle.loads(path.read_bytes())


if __name__ == "__main__":
    typer.run(main)
