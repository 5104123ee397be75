"""Theorems 4 and 5, and the label advice that follows from Theorem 5."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Moments:
    """Uncentred second moments of the design f(x) = (Π_t x, Π_s [x]_{s,⊥}, 1).

    The first h coordinates are Π_t's, h being the width of the target basis.
    """

    source: np.ndarray
    """Σ f fᵀ over the labelled source rows."""
    labelled_target: np.ndarray
    """Σ f fᵀ over the labelled target rows."""
    target: np.ndarray
    """The mean of f fᵀ over all target rows."""
    noise_variance: float
    """Least squares' estimate of Var(Y | X); NaN where there is none."""
