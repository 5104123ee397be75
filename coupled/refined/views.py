"""A view of the rows, labelled ones above raw ones, and ridge regression on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from coupled import _ridge
from coupled._linalg import Matrix, inverse_root
from coupled.refined.settings import Settings


@dataclass
class Fit:
    """Linear scores of a view. Fits can be added and scaled."""

    by_labels: np.ndarray
    """The part of the weights that labelled rows put on the view's own features."""
    by_guesses: np.ndarray
    """The part that raw rows put there."""
    projected: np.ndarray
    """The weights on Π_t x."""
    intercept: np.ndarray
    scores: np.ndarray
    held_out: np.ndarray
    """Each row's score from a fit that did not train on it."""

    def __add__(self, other: "Fit") -> "Fit":
        return Fit(*map(np.add, vars(self).values(), vars(other).values()))

    def __mul__(self, factor: float) -> "Fit":
        return Fit(*(part * np.float32(factor) for part in vars(self).values()))

    @property
    def coef(self) -> np.ndarray:
        return self.by_labels + self.by_guesses


class View:
    """Dense vectors. `known` masks the rows that have one."""

    def __init__(
        self, rows: Matrix, from_target: np.ndarray, known: np.ndarray | bool = True
    ) -> None:
        self.rows, self.n = rows, len(from_target)
        self.known = known & np.ones(rows.shape[0], bool)
        # A domain moves all its vectors alike, so the source's rows get an intercept of their own.
        self.projected = np.zeros((rows.shape[0], 1), np.float32)
        self.projected[: self.n, 0] = ~from_target

    def fit(
        self,
        Y: np.ndarray,
        members: np.ndarray,
        weights: np.ndarray,
        alpha: float,
        settings: Settings,
        relevance: np.ndarray | float = 1.0,
    ) -> Fit:
        """Train on the first len(Y) rows, and score all. `members` are their levels' chances."""
        used = np.flatnonzero(weights * self.known[: len(Y)])
        Y, weights, rows, projected = Y[used], weights[used], self.rows[used], self.projected[used]
        freedom = np.square(relevance * self._scale(used, members[used], settings))
        length, columns = np.float32(settings.projection**2), rows.T
        pull = _ridge.solve_dual(
            lambda a: rows @ (freedom * (columns @ a)) + projected @ (length * (projected.T @ a)),
            Y,
            alpha,
            weights,
        )
        # A weight is a sum over the rows that hold its feature, so it splits exactly by row.
        labelled = (used < self.n)[:, None]
        by_labels, by_guesses = (freedom * (columns @ (pull * of)) for of in (labelled, ~labelled))
        on_projection = length * (projected.T @ pull)
        scores = self.rows @ (by_labels + by_guesses) + self.projected @ on_projection
        intercept = weights @ (Y - scores[used]) / max(weights.sum(), 1e-30)
        scores = scores + intercept
        return Fit(by_labels, by_guesses, on_projection, intercept, scores, scores)

    def relevance(self, in_target: np.ndarray, ratio: float) -> np.ndarray | float:
        return 1.0

    def halves(self, coef: np.ndarray, rng: np.random.RandomState) -> list[np.ndarray]:
        """Scores from two independent halves of the features, for several random halvings."""
        return []

    def _scale(self, used: np.ndarray, members: np.ndarray, settings: Settings) -> Any:
        """A feature's penalty is alpha / scale²."""
        return self.unit / np.float32(settings.vector_alpha**0.5)

    @cached_property
    def unit(self) -> np.ndarray:
        """What gives the columns one spread, whatever their units, and the rows a length of 1."""
        spread = self.rows[self.known].var(axis=0) * self.rows.shape[1]
        return inverse_root(spread).astype(np.float32)[:, None]


class Words(View):
    """Sparse features beside Π_t x. `single` masks those that are not pairs of others."""

    def __init__(
        self,
        rows: sparse.csr_array,
        from_target: np.ndarray,
        basis: np.ndarray,
        single: np.ndarray,
        settings: Settings,
    ) -> None:
        super().__init__(rows, from_target)
        self.single, self.energy = single, rows.power(2).sum(axis=0) + np.float32(1e-20)
        self.present = sparse.csr_array((np.ones_like(rows.data), rows.indices, rows.indptr))
        self.present.resize(rows.shape)
        projected = rows @ basis.astype(np.float32)
        spread = projected[self.n if self.n < len(projected) - 1 else 0 :].std(axis=0)
        stress = spread**settings.spectrum
        self.stress = stress / (np.linalg.norm(stress * spread) or np.inf)
        self.projected = projected * self.stress

    def relevance(self, in_target: np.ndarray, ratio: float) -> np.ndarray:
        """Below 1 for features that the target uses `ratio` times less than the source does."""
        uses = self.present.T @ np.stack([~in_target, in_target], axis=1).astype(np.float32)
        rates = (uses + 0.5) / np.maximum(uses.sum(axis=0), 1)
        return np.minimum(ratio * rates[:, 1:] / rates[:, :1], 1)

    def halves(self, coef: np.ndarray, rng: np.random.RandomState) -> list[np.ndarray]:
        # A pair would always agree with its own words.
        words, coef = self.rows[self.n :][:, self.single], coef[self.single]
        first = [words @ (coef * (rng.rand(len(coef), 1) < 0.5)) for _ in range(8)]
        return [np.hstack(first), np.hstack([words @ coef] * 8) - np.hstack(first)]

    def _scale(self, used: np.ndarray, members: np.ndarray, settings: Settings) -> np.ndarray:
        """Each feature's contrast: how much likelier it is in one level than in the others."""
        inside = self.present[used].T @ members.astype(np.float32)
        outside = inside.sum(axis=1, keepdims=True) - inside
        # One pseudo-count a level on average, shared out as the rows are, so rare means neutral.
        share = (inside.sum(axis=0) + 1) / (inside.sum() + inside.shape[1])
        first = int(inside.shape[1] == 2)
        odds = (inside / share + 2)[:, first:] / (outside / (1 - share) + 2)[:, first:]
        contrast = np.abs(np.log(odds)) * settings.contrast + np.float32(settings.contrast_floor)
        return contrast / np.sqrt(self.energy @ contrast**2 / len(self.known))
