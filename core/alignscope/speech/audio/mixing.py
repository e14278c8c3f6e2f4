"""Several channels as one."""

import numpy as np

_RELATED = 0.3  # the correlation, of either sign, from which two channels are taken to carry the same sound


def covariance(samples: np.ndarray) -> np.ndarray:
    """Between the channels of (samples, channels)."""
    centred = np.nan_to_num(samples, posinf=0, neginf=0).astype(np.float64)
    centred -= centred.mean(0)
    return centred.T @ centred


def mean_weights(covariance: np.ndarray) -> np.ndarray:
    """The weights of a mean in which a channel that was wired the wrong way round does not cancel the others."""
    levels = np.sqrt(covariance.diagonal())
    loudest = levels.argmax()
    is_related = np.abs(covariance) > _RELATED * np.outer(levels, levels)
    lead = is_related[loudest].argmax()  # not the loudest itself, which may change from one stretch to the next
    signs = np.where(is_related[lead] & (covariance[lead] < 0), -1, 1)
    return (signs / len(signs)).astype(np.float32)
