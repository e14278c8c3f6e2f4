"""The Learn tab: a small example to edit by hand, with every step of its alignment on show."""

from alignscope_explorer.learn.view import LearnView

__all__ = ["LearnView"]
