"""The network of alignscope.speech.acoustic.builtin.network in torch, and its weights in the form that is shipped."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import nn

from alignscope.speech.acoustic.builtin.features import BANDS
from alignscope.speech.acoustic.builtin.labels import LETTERS, N_STATES
from alignscope.speech.acoustic.builtin.network import DILATIONS


class Layer(nn.Module):
    """A convolution over (batch, steps, channels), with a batch norm that `folded` merges into it."""

    def __init__(self, inputs: int, outputs: int, width: int = 1, dilation: int = 1, norm: bool = True) -> None:
        super().__init__()
        shape = {"padding": (0, width // 2 * dilation), "dilation": (1, dilation)}
        self.convolution = nn.Conv2d(inputs, outputs, (1, width), bias=not norm, **shape)
        self.norm = nn.BatchNorm2d(outputs) if norm else nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """As an image of one row with its channels last, which is the fastest form on a CPU and needs no copy."""
        return self.norm(self.convolution(x[:, None].permute(0, 3, 1, 2))).permute(0, 2, 3, 1)[:, 0]

    def folded(self) -> tuple[torch.Tensor, torch.Tensor]:
        fused = self.convolution
        if isinstance(self.norm, nn.BatchNorm2d):
            fused = nn.utils.fuse_conv_bn_eval(fused, self.norm)
        return fused.weight[:, :, 0].permute(2, 1, 0), fused.bias


class Blocks(nn.ModuleList):
    def __init__(self, dilations: Iterable[int], channels: int) -> None:
        super().__init__(Layer(channels, channels, 3, dilation) for dilation in dilations)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for layer in self:
            x = x + layer(x).relu()
        return x


class Network(nn.Module):
    def __init__(self, fine: int = 96, middle: int = 192, coarse: int = 256) -> None:
        super().__init__()
        self.input, self.fine = Layer(BANDS, fine, 5), Blocks(DILATIONS["fine"], fine)
        self.to_middle, self.middle = Layer(2 * fine, middle), Blocks(DILATIONS["middle"], middle)
        self.to_coarse, self.coarse = Layer(2 * middle, coarse), Blocks(DILATIONS["coarse"], coarse)
        self.from_coarse, self.rising = Layer(coarse, 2 * middle), Blocks(DILATIONS["rising"], middle)
        self.letter, self.letters = Blocks(DILATIONS["letter"], middle), Layer(middle, len(LETTERS), norm=False)
        self.from_middle = Layer(middle, 2 * fine)
        self.state, self.states = Blocks(DILATIONS["state"], fine), Layer(fine, N_STATES, norm=False)

    def forward(self, levels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        batch, steps, _ = levels.shape
        fine = self.fine(self.input(levels).relu())
        middle = self.middle(self.to_middle(fine.reshape(batch, steps // 2, -1)))
        coarse = self.coarse(self.to_coarse(middle.reshape(batch, steps // 4, -1)))
        middle = self.rising(middle + self.from_coarse(coarse).reshape(middle.shape))
        fine = fine + self.from_middle(middle).reshape(fine.shape)
        return self.letters(self.letter(middle)).log_softmax(2), self.states(self.state(fine)).log_softmax(2)


def weights_of(network: nn.Module) -> dict[str, np.ndarray]:
    """The weights that the NumPy forward pass takes."""
    was_training = network.training
    layers = {name: layer.folded() for name, layer in network.eval().named_modules() if isinstance(layer, Layer)}
    network.train(was_training)
    return {
        f"{name}.{part}": values.detach().contiguous().numpy().copy()
        for name, parts in layers.items()
        for part, values in zip(("weight", "bias"), parts, strict=True)
    }


def save_weights(network: nn.Module, path: Path) -> None:
    np.savez(path, **{name: values.astype(np.float16) for name, values in weights_of(network).items()})
