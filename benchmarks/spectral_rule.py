"""Fits the spectral rule's timing and cues for a model on each speaker of boundaries/, and tests on the others.

python -m benchmarks.spectral_rule --data FOLDER [--model NAME]
"""

import argparse
from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import product
from pathlib import Path

import numpy as np

from alignscope.annotation.evaluation.boundaries import Summary, evaluate
from alignscope.speech import LARGE_MODEL, Transcript, align_recording
from alignscope.speech.timing.boundaries import DEFAULT_CUES, refine
from alignscope.speech.timing.cues import Cues
from alignscope.speech.timing.priors import Timing
from alignscope.speech.timing.segments import find_segments
from benchmarks.accuracy import Clip, paths_by_speaker, read_clip
from benchmarks.scoring import brief, print_table


class Fitter:
    """The boundary error of a set of clips, as a function of the timing and the cues."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self.cases = []
        for clip in clips:
            result = align_recording(clip.emissions, Transcript.from_text(clip.text, clip.emissions))
            stretches = find_segments(clip.emissions, result.transcript, result.alignment, 0)
            errors = evaluate(clip.reference or result.annotation, result.annotation).errors
            places = [stretches.words.tolist().index(error.hypothesis_index) for error in errors]
            self.cases.append(
                (clip.emissions, stretches, places, [(e.reference_start, e.reference_end) for e in errors])
            )

    def summary(self, timing: Timing, cues: Cues) -> Summary:
        errors = [
            np.transpose(refine(emissions, stretches, (0, emissions.duration), timing, cues)[:2])[places] - truth
            for emissions, stretches, places, truth in self.cases
        ]
        return Summary.of(np.concatenate(errors).ravel().tolist())

    def fit(self) -> tuple[Timing, Cues]:
        """Coordinate descent from the guess for an unknown model. A step must gain 0.02 ms, so noise is not fitted."""
        best = [Timing(), DEFAULT_CUES]
        error = self.summary(*best).mean
        for scale in (1, 0.5, 0.5, 0.25):
            for part, field in [*product([0], fields(Timing)), *product([1], fields(Cues))]:
                step = 0.3 * field.default if part else 0.1 if "share" in field.name else 0.01
                for sign in (1, -1):
                    while True:
                        value = round(getattr(best[part], field.name) + sign * scale * step, 4)
                        trial = [*best[:part], replace(best[part], **{field.name: value}), *best[part + 1 :]]
                        if (tried := self.summary(*trial).mean) > error - 2e-5:
                            break
                        best, error = trial, tried
        return best[0], best[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default=LARGE_MODEL)
    arguments = parser.parse_args()
    fitters = {
        name: Fitter([read_clip(path, arguments.model).changed(phone_scores=None) for path in paths])
        for name, paths in paths_by_speaker(arguments.data).items()
    }
    fits = {name: fitter.fit() for name, fitter in fitters.items()}
    rows = [[name, *(brief(fitter.summary(*fit)) for fitter in fitters.values())] for name, fit in fits.items()]
    print_table(["fitted on", *(f"tested on {name}" for name in fitters)], rows)
    print(*(f"{name}: {timing}, {cues}" for name, (timing, cues) in fits.items()), sep="\n")


if __name__ == "__main__":
    main()
