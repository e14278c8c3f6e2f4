"""The Review view: correct word boundaries, worst first."""

from alignscope_explorer.review.view import ReviewView

__all__ = ["ReviewView"]
