"""The Review view: correct word boundaries, worst first."""

from .view import ReviewView

__all__ = ["ReviewView"]
