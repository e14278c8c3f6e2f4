"""How slow work tells of its progress."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called with the fraction done. An exception raised in it cancels the work."""
