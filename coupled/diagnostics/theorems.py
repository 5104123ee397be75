"""Theorems 4 and 5 for a fitted model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from coupled.errors import InputError
from coupled.maths import ridge, theory
from coupled.maths.links import Softmax

_LEAST_DOUBT = 0.05
CAVEAT = (
    "Both figures describe least squares on the coupled representation, and leave out any bias "
    "from a broken assumption."
)


@dataclass
class Bound:
    """Expected excess squared error on the target, from the noise in `n` labels."""

    paper: float
    """Theorem 5 as printed, σ² Σ(1/λ_i)/n. It ignores the source block, so it can fall short."""
    exact: float
    """σ² tr(Σ (FᵀF)⁺) for the whole training design F."""
    n: int
    noise_variance: float
    untaught: int
    """Target directions that no labelled row varies in. If any, `exact` is infinite."""
    paper_finite: float
    """`paper` without the directions whose λ is zero."""
    exact_finite: float
    """`exact` without the untaught directions."""
    eigenvalues: np.ndarray = field(repr=False)
    """The λ_i, rising."""
    directions: np.ndarray = field(repr=False)
    """(h, len(eigenvalues)): `model.target_basis_ @ directions` gives them over features."""
    note: str = field(default=CAVEAT, repr=False)


@dataclass
class Transfer:
    holds: bool
    summary: str
    shared: np.ndarray = field(repr=False)
    """For each direction, the share that lies on shared features, falling. Zero is a failure."""
    novel: np.ndarray = field(repr=False)
    directions: np.ndarray = field(repr=False)
    """(h, h): `model.target_basis_ @ directions` gives them over features."""


def generalization_bound(model: Any, noise_variance: float | None = None) -> Bound:
    """Theorem 5: its eigenvalues, the bound as printed, and the exact regret.

    `noise_variance` is Var(Y | X), estimated from the residuals by default; the paper takes 1.
    """
    moments = _moments(model)
    if noise_variance is not None and not 0 <= noise_variance < np.inf:
        raise InputError(f"noise_variance must be a number from 0 up, not {noise_variance!r}.")
    bound = bound_at(moments, model.target_basis_.shape[1], noise_variance)
    if not hasattr(model, "vectorise"):
        bound.note = "Theorem 5 does not cover a CRF: these eigenvalues are a description only."
        return bound
    if model.weight_routes_:
        bound.note += " The refined model goes beyond that fit, so they are a guide to it only."
    if hasattr(model, "classes_"):
        bound.note += " For classes, the squared error is that of one-hot labels."
    return bound


def bound_at(
    moments: theory.Moments,
    h: int,
    noise_variance: float | None = None,
    n_source: float | None = None,
    more_target: float = 0,
) -> Bound:
    """The bound as fitted, or with `n_source` like labels and further random target ones."""
    training = moments.training(n_source, more_target)
    variance = moments.noise_variance if noise_variance is None else noise_variance
    n = training[-1, -1]
    eigenvalues, directions = theory.theorem_5_eigenvalues(training, moments.target, h)
    trace, untaught = theory.regret_trace(training, moments.target)
    paper = float(variance * np.sum(1 / eigenvalues[eigenvalues > 0]) / n)
    exact = variance * trace
    return Bound(
        paper=paper if eigenvalues.all() else np.inf,
        exact=np.inf if untaught else exact,
        n=round(n),
        noise_variance=variance,
        untaught=untaught,
        paper_finite=paper,
        exact_finite=exact,
        eigenvalues=eigenvalues,
        directions=directions,
    )


def transfer_check(model: Any) -> Transfer:
    """Theorem 4: how much of each direction of Π_t the shared features reach."""
    reach, directions = theory.shared_reach(_basis(model), model.census_.shared)
    missed = int(np.sum(reach == 0))
    if not model.census_.novel.any():
        summary = (
            "No feature is novel, so Theorem 4 holds trivially and there is nothing to couple."
        )
    elif missed:
        summary = (
            f"Theorem 4 fails: shared features miss {missed} of the {len(reach)} directions of "
            "the target subspace, and no amount of source data can teach those."
        )
    else:
        summary = (
            f"Theorem 4's condition holds: shared features reach all {len(reach)} directions of "
            f"the target subspace, and make up {reach[-1]:.1%} of the one that they reach least."
        )
    return Transfer(not missed, summary, reach, 1 - reach, directions)


def suggest_labels(model: Any, X_pool: Any, n: int = 100) -> np.ndarray:
    """Positions in `X_pool` of the `n` rows whose labels would cut the regret most, best first.

    A row counts for more where the model is in doubt. One that repeats an earlier one is passed
    over. Advised rows are a biased sample: train on them, but never score on them.
    """
    moments = _moments(model)
    if not hasattr(model, "vectorise"):
        raise InputError("Label advice rests on Theorem 5, which does not cover a tagger.")
    if n < 0:
        raise InputError(f"n must be at least 0, not {n}.")
    rows = model.vectorise(X_pool)
    distinct = np.sort(np.unique(ridge.repeats(rows), return_index=True)[1])
    distinct = distinct[np.diff(rows.indptr)[distinct] > 0]
    pool = theory.padded(rows[distinct] @ model.target_basis_, len(moments.target) - 1)
    pool *= np.sqrt(_doubt(model, rows[distinct]))[:, None]
    # The refined model's penalty is on the scale of raw features, not of Π_t.
    typical = moments.training().diagonal()[:-1].mean()
    alpha = 0.5 * typical if model.weight_routes_ else model.alpha_
    return distinct[theory.most_informative(pool, moments.training(), moments.target, alpha, n)]


def _doubt(model: Any, rows: sparse.csr_array) -> np.ndarray:
    """How much each row's label can still vary, given its prediction: about 0 to 1."""
    scores = rows @ np.atleast_2d(model.coef_).T + model.intercept_
    if hasattr(model, "classes_"):
        chances = Softmax()(scores)
        return _LEAST_DOUBT + (1 - np.sum(chances**2, axis=1)) / (1 - 1 / chances.shape[1])
    low, high = model.label_range_
    if not model.clip or low == high:
        return np.ones(len(scores))
    share = np.clip((scores[:, 0] - low) / (high - low), 0, 1)
    return _LEAST_DOUBT + 4 * share * (1 - share)


def _basis(model: Any) -> np.ndarray:
    check_is_fitted(model)
    if not model.target_basis_.shape[1]:
        raise InputError(
            "This model has no target subspace to describe. Fit it with X_target and a method "
            "that projects, such as 'refined' or 'coupled'."
        )
    return model.target_basis_


def _moments(model: Any) -> theory.Moments:
    _basis(model)
    if not hasattr(model, "moments_"):
        raise InputError(
            "Theorem 5 needs labelled rows: fit a CoupledRegressor or CoupledClassifier."
        )
    return model.moments_
