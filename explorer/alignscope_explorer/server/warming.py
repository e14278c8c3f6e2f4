"""Work that no visitor should wait for. `python -m alignscope_explorer.server.warming` compiles it ahead of time."""

from alignscope.speech import align_recording, examples
from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.exploring.plots.lanes import lanes_of
from alignscope_explorer.exploring.plots.trellis_scene import rows_around_path, scene_of
from alignscope_explorer.state import compiling, loading
from alignscope_explorer.state.solution import solve
from alignscope_explorer.state.state import State


def warm_up() -> None:
    """Load, or compile, the kernels of the first picture while the user is still opening the page.

    It runs in a thread, and so must make no view: Bokeh would give it the document of whichever page is being built.
    """
    compiling.watch()
    example = loading.speech_example()
    solution, frames = solve(example, example.options), (0, len(example.log_probs))
    scene_of(solution, State.param.layer.default, frames, rows_around_path(solution, frames))
    lanes_of(solution, frames, 0.0)
    loading.with_text(example, example.emissions.text or "")  # and what the first dropped file needs


def compile_ahead() -> None:
    """Fill Numba's cache for the first screen of Explore and of Learn, and for a recording with the built-in model.

    With no event loop, the real views do all their work at once, so this needs no list of kernels.
    """
    from alignscope_explorer.learn import LearnView

    warm_up()
    LearnView(Explorer(State(recording=loading.speech_example())).state)
    align_recording(examples.AUDIO, examples.TRANSCRIPT, model="builtin")


if __name__ == "__main__":
    compile_ahead()
