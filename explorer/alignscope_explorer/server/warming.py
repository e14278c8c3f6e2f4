"""Work that no visitor should wait for. `python -m alignscope_explorer.server.warming` compiles it ahead of time.

It builds the real views, which with no event loop do all their work at once, so it needs no list of kernels.
"""

from bokeh.document import Document

from alignscope.speech import align_recording, examples
from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.exploring.plots.pictures import Pictures
from alignscope_explorer.state import compiling, loading
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import internals


def warm_up() -> None:
    """Load, or compile, what the first picture needs while the user is still opening the page."""
    compiling.watch()
    example, document = loading.speech_example(), Document()
    pictures = Pictures(State(recording=example)).layout
    internals.attach(pictures, document)
    document.to_json()
    internals.detach(pictures, document)
    loading.with_text(example, example.emissions.text or "")  # and what the first dropped file needs


def compile_ahead() -> None:
    """Fill Numba's cache for the first screen of Explore and of Learn, and for a recording with the built-in model."""
    from alignscope_explorer.learn import LearnView

    warm_up()
    LearnView(Explorer(State(recording=loading.speech_example())).state)
    align_recording(examples.AUDIO, examples.TRANSCRIPT, model="builtin")


if __name__ == "__main__":
    compile_ahead()
