"""What a method is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from coupled._links import Link
from coupled.representation import Representation
from coupled.second_view import Encoded, SecondView


@dataclass
class Problem(Representation):
    """A representation, with the labelled rows of both domains as its features."""

    rows: sparse.csr_array
    Y: np.ndarray
    """(n_rows, n_outputs): numbers, or classes as `Softmax.code` gives them."""
    levels: np.ndarray
    """Each row's class or, for numbers, whether it is above the mean; from 0, with no gap."""
    from_target: np.ndarray
    sample_weights: np.ndarray
    class_weights: np.ndarray
    """Along the levels."""
    mix: np.ndarray | None
    """The target's share of each level, where the user knows it."""
    encoded: Encoded | None
    link: Link
    alpha: float | None
    rng: np.random.RandomState
    settings: Any
    """For "refined", its `Settings`."""

    @property
    def weights(self) -> np.ndarray:
        """All that the user said of how much each row counts, as one number."""
        by_level = self.class_weights
        if self.mix is not None:
            by_level = by_level * self.mix / np.bincount(self.levels, self.sample_weights)
            by_level *= self.sample_weights.sum()
        weights = self.sample_weights * by_level[self.levels]
        # A penalty that we choose must not depend on whether the weights were made to sum to 1.
        return weights / min(weights.mean(), 1) if self.alpha is None else weights

    @property
    def support(self) -> np.ndarray:
        """For each level, how far its rows are enough to stand for it: from 0 to 1."""
        return np.minimum(np.bincount(self.levels, np.maximum(self.sample_weights, 1)) / 20, 1)


@dataclass
class Solution:
    """Weights are (n_features, n_outputs)."""

    coef: np.ndarray
    intercept: np.ndarray
    source_coef: np.ndarray
    source_intercept: np.ndarray
    alpha: float
    read: np.ndarray | bool = True
    """The features that count toward a text's length: not those that can have no weight."""
    routes: dict[str, np.ndarray] | None = None
    """`coef` in parts, by where they came from."""
    cooccurrence: sparse.csr_array | None = None
    trust: float | None = None
    mix: np.ndarray | None = None
    second: SecondView | None = None
    notes: list[str] = field(default_factory=list)
