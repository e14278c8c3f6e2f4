"""`alignscope evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from alignscope.errors import InputError
from alignscope_explorer.cli import options, terminal

if TYPE_CHECKING:
    from alignscope.annotation.evaluation.pairing import Pairing
    from alignscope.outputs import Outputs

EXAMPLES = """Examples:

alignscope evaluate corrected.TextGrid talk.json

alignscope evaluate references aligned --plot errors.png --fit offsets.json"""

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


@terminal.interruptible
def evaluate(
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="The right times: a file or a folder.")],
    hypothesis: Annotated[Path, typer.Argument(metavar="HYPOTHESIS", help="The times to judge: a file or a folder.")],
    tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="The reference's word tier, by name or number.")
    ] = None,
    hypothesis_tier: Annotated[str | None, typer.Option(metavar="NAME", help="The hypothesis's word tier.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the errors, as .png, .svg or .pdf.")] = None,
    words: Annotated[Path | None, typer.Option(metavar="FILE", help="List each word's errors, as CSV.")] = None,
    fit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fit boundary offsets to the references, for align --offsets.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure how far word and phone boundaries lie from a reference's.

    Words are matched by their labels, and files by their names. An error is positive when the hypothesis is late.
    """
    from alignscope.annotation.evaluation import boundaries
    from alignscope.annotation.evaluation.pairing import pair_up
    from alignscope.outputs import Outputs
    from alignscope_explorer.cli import scores

    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise InputError(f"A plot is saved as {', '.join(_PLOT_SUFFIXES)}, and {plot} has another extension.")
    if plot:  # now, as it may not be installed
        from alignscope_explorer.cli.plot import draw_errors
    paths = [path for path in (plot, words, fit) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--plot, --words and --fit each need a file of their own.")
    pairing = pair_up(reference, hypothesis, tier, hypothesis_tier)
    outputs = Outputs("evaluate", pairing.files, overwrite=overwrite)
    for path in paths:
        outputs.check(path)
    _tell_of(pairing, tier, hypothesis_tier)
    if not pairing.pairs:
        raise typer.Exit(1)

    pairs = pairing.pairs
    if boundaries.as_phones(*next(iter(pairs.values()))):
        if fit:
            raise InputError("Offsets are fitted to words, and one side holds only phones.")
        terminal.note("One side holds only phones, so each phone counts as a word below.")
        pairs = {name: boundaries.as_phones(*pair) or pair for name, pair in pairs.items()}
    by_name = {name: boundaries.evaluate(*pair) for name, pair in pairs.items()}
    whole = boundaries.Evaluation.pooled(by_name.values())
    if json:
        terminal.print_file(scores.as_json(whole, by_name, pairing.problems))
    else:
        scores.print_tables(whole, by_name)
    if 2 * len(whole.errors) < whole.reference_words:
        terminal.note(
            f"Only {len(whole.errors):,} of the reference's {whole.reference_words:,} words were matched, so these "
            "figures say little. Do both sides time the same text, word by word?"
        )
    if words:
        outputs.write(words, scores.as_csv(by_name))
    if plot:
        with outputs.writing(plot) as partial:
            draw_errors(whole, partial)
    if fit:
        _fit(pairing, fit, outputs)
    if pairing.problems:
        raise typer.Exit(1)


def _tell_of(pairing: "Pairing", *chosen_tiers: str | None) -> None:
    from alignscope.annotation.tiers import doubt_about_tier

    for problem in pairing.problems:
        terminal.complain(problem)
    if names := pairing.unreferenced:
        terminal.note(
            f"No reference for {terminal.counted(len(names), 'file')}: {', '.join(names[:5])}{' …' * (len(names) > 5)}"
        )
    for side, (chosen, option) in enumerate(zip(chosen_tiers, ("--tier", "--hypothesis-tier"), strict=True)):
        doubts = (doubt_about_tier(pair[side]) for pair in pairing.pairs.values())
        if chosen is None and (doubt := next(filter(None, doubts), None)):
            terminal.note(f"{doubt} Choose with {option}.")


def _fit(pairing: "Pairing", path: Path, outputs: "Outputs") -> None:
    from alignscope.annotation.offsets import Offsets, held_out_errors

    pairs = list(pairing.pairs.values())
    offsets = Offsets.fit(pairs)
    with outputs.writing(path) as partial:
        offsets.write(partial)
    terminal.say(
        f"Wrote {path}: {offsets.after_pause * 1000:+.0f} ms after a pause, "
        f"{offsets.between_words * 1000:+.0f} ms between words, {offsets.before_pause * 1000:+.0f} ms before a pause."
    )
    if errors := held_out_errors(pairs):
        before, after = (error * 1000 for error in errors)
        terminal.say(f"On recordings left out of the fit, the mean error goes from {before:.1f} to {after:.1f} ms.")
        if after >= before:
            terminal.note("That is no gain: these references give no reason to use the offsets.")
            return
    terminal.say(f"Use them with: alignscope align ... --offsets {path}")
