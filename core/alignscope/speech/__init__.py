"""From a recording and its text to timed words. Names load on first use (see `__init__.pyi`)."""

import lazy_loader

DEFAULT_MODEL = "facebook/wav2vec2-base-960h"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
