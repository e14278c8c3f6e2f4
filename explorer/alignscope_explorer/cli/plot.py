"""The picture that `evaluate --plot` saves."""

from pathlib import Path

import numpy as np

from alignscope.annotation.evaluation.boundaries import Evaluation
from alignscope.errors import AlignscopeError
from alignscope.files import atomic_path

try:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter
except ImportError as error:
    raise AlignscopeError("A plot needs matplotlib. Install it with: pip install 'alignscope[plot]'") from error

_COLOURS = {"starts": "#0072B2", "ends": "#E69F00"}  # from Okabe and Ito's palette, safe for colour-blind readers


def draw_errors(evaluation: Evaluation, path: Path) -> None:
    """Which way boundaries are off, and what share lies within each distance."""
    summary = evaluation.summary
    errors = 1000 * np.array([(error.start_error, error.end_error) for error in evaluation.errors]).T
    reach = 50 * np.ceil(max(110, 1200 * summary.p95) / 50)
    step = reach / 15
    figure = Figure(figsize=(10, 4), layout="constrained")
    signed, cumulative = figure.subplots(1, 2)
    distances = np.linspace(0, reach, 601)

    def shares(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(np.abs(values).round(6), axis=None), distances, "right") / values.size

    bins = np.arange(-reach - step / 2, reach + step, step).tolist()
    signed.hist(list(errors.clip(-reach, reach)), bins, color=list(_COLOURS.values()), label=list(_COLOURS))
    for (label, colour), values in zip(_COLOURS.items(), errors, strict=True):
        cumulative.plot(distances, shares(values), color=colour, linewidth=1, label=label)
    cumulative.plot(distances, shares(errors), color="black", linewidth=2, label="both")
    for limit, share in summary.within.items():
        cumulative.plot(limit, share, "o", color="black")
        cumulative.annotate(f"{share:.1%} at {limit} ms", (limit, share), (8, -13), textcoords="offset points")

    signed.axvline(0, color="black", linewidth=0.8)
    signed.set(xlabel="early  ←  error (ms)  →  late\nthe outermost bars include all beyond", ylabel="boundaries")
    cumulative.set(xlabel="distance from the reference (ms)", ylabel="within it", xlim=(0, reach), ylim=(0, 1.02))
    cumulative.yaxis.set_major_formatter(PercentFormatter(1))
    cumulative.grid(alpha=0.25)
    for axes, corner in (signed, "upper right"), (cumulative, "lower right"):
        axes.legend(frameon=False, loc=corner)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(
        f"{len(evaluation.errors):,} words: mean error {summary.mean * 1000:.1f} ms, "
        f"median {summary.median * 1000:.1f} ms, "
        f"95th percentile {summary.p95 * 1000:.1f} ms, bias {summary.bias * 1000:+z.1f} ms"
    )
    with atomic_path(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=150)
