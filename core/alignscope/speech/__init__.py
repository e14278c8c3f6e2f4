"""From a recording and its text to timed words. Names load on first use (see `__init__.pyi`)."""

import lazy_loader

BUILTIN_MODEL = DEFAULT_MODEL = "builtin"
LARGE_MODEL = "facebook/wav2vec2-base-960h"  # for English that the built-in model fits poorly

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
