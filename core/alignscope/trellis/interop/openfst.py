"""A topology as OpenFst text, and a decoder's result as an Alignment."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError
from alignscope.trellis import validation
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.kernels.graph import NO_PATH, WILDCARD
from alignscope.trellis.options import Options, make_task
from alignscope.trellis.solver.parts import Path
from alignscope.trellis.solver.problem import Problem


def to_openfst(log_probs: ArrayLike, tokens: ArrayLike, **options: Unpack[Options]) -> str:
    """The topology as a transducer over the tropical semiring, in OpenFst's text format. The options are `align`'s.

    An input label is a column + 1, and V + 1 is the wildcard. An output label is the transition's number + 1, which
    `from_labels` reads. Compose an acceptor of minus the log-probabilities with it.
    """
    problem = Problem(make_task(log_probs, tokens, **options))
    if held := problem.task.constraints:
        raise InputError(
            f"{held.capitalize()} hold tokens to frames, of which a topology knows nothing: export it without them."
        )
    graph = problem.graph
    labels = np.where(graph.column == WILDCARD, problem.task.log_probs.shape[1], graph.column) + 1
    order = np.argsort(graph.source, kind="stable")  # the first line's source is the start
    fields = (graph.source, problem.topology.targets, labels, np.arange(len(labels)) + 1, graph.cost)
    arcs = [" ".join(map(repr, arc)) for arc in zip(*(field[order].tolist() for field in fields), strict=True)]
    return "\n".join([*arcs, *map(str, graph.finals.tolist()), ""])


def from_labels(log_probs: ArrayLike, tokens: ArrayLike, labels: ArrayLike, **options: Unpack[Options]) -> Alignment:
    """The Alignment, rescored, of the output labels of a path through `to_openfst`. Zeros (epsilon) are passed over."""
    problem = Problem(make_task(log_probs, tokens, **options))
    validation.check_scores(problem.task.log_probs)
    graph, given = problem.graph, validation.as_array(labels, "labels")
    arcs = given[given != 0] - 1
    if len(arcs) != problem.n_frames:
        raise InputError(f"There are {len(arcs)} labels for {problem.n_frames} frames.")
    if not (known := np.isin(arcs, np.arange(len(graph.source)))).all():
        raise InputError(f"The label of frame {known.argmin()} is no transition of this topology.")
    arcs = arcs.astype(np.int32)
    states = np.r_[np.int32(0), problem.topology.targets[arcs]]
    if not (joined := graph.source[arcs] == states[:-1]).all():
        raise InputError(f"The transition of frame {joined.argmin()} does not start where the path stands.")
    if states[-1] not in graph.finals:
        raise InputError(f"The labels end in state {states[-1]}, before the transcript does.")
    alignment = problem.alignment(Path(arcs, states[1:]))
    if alignment.score == NO_PATH:
        raise InputError(f"The labels are impossible at frame {alignment.emissions.argmin()}.")
    return alignment
