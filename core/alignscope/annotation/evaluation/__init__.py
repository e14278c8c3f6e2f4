"""Measuring one annotation against another."""

from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
