"""The errors that alignscope raises on purpose. Their messages are written for the user."""

INSTALL_TORCH = "Install it with: pip install 'alignscope[torch]'"


class AlignscopeError(Exception):
    """Root of every error that a user can cause or mend."""


class InputError(AlignscopeError, ValueError):
    """An argument or a file cannot be used as it is."""


class LimitError(InputError):
    """The input is valid, but past a stated limit."""


class ModelError(InputError):
    """The model cannot be used, so every other recording would fail in the same way."""


class MismatchError(InputError):
    """The text is not what was said in this recording."""


class NoPathError(AlignscopeError):
    """No alignment of these tokens to these frames exists."""
