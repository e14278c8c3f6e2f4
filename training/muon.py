"""Muon (Jordan et al., 2024): momentum, orthogonalised. torch's own works in bfloat16, which most CPUs emulate."""

from collections.abc import Iterable

import torch

RATES = (0.02, 0.003)  # Muon's and Adam's
WARM_UP = 40


def optimizers_for(network: torch.nn.Module, heads: tuple[str, ...]) -> list[torch.optim.Optimizer]:
    """Muon for the matrices of the inner layers, and Adam for the rest."""
    inner = {name: p for name, p in network.named_parameters() if p.ndim > 1 and not name.startswith(heads)}
    rest = [p for name, p in network.named_parameters() if name not in inner]
    return [Muon(inner.values(), RATES[0], 0.03), torch.optim.Adam(rest, RATES[1], (0.9, 0.98))]


def descend(optimizers: list[torch.optim.Optimizer], step: int, decay_from: int, steps: int) -> None:
    """One update, at a rate that rises, holds, and falls in a line to nothing."""
    pace = min((step + 1) / WARM_UP, 1.0, (steps - step) / max(1, steps - decay_from))
    for optimizer, rate in zip(optimizers, RATES, strict=True):
        optimizer.param_groups[0]["lr"] = rate * pace
        optimizer.step()
        optimizer.zero_grad()


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.1)
                update = _orthogonalised(weight.grad.lerp(momentum, 0.9).flatten(1)).view(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T.contiguous()
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
