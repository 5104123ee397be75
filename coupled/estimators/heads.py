"""From a representation and labelled rows to one weight a feature."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from coupled.estimators.methods import Method
from coupled.estimators.representation import Representation
from coupled.maths import ridge
from coupled.maths.divergence import importance_weights
from coupled.maths.links import Link, Softmax, calibrate
from coupled.maths.projection import equation_1, masked, most_frequent
from coupled.maths.refinement import Labelled, refine


@dataclass
class Head:
    """Weights are (n_features, n_outputs)."""

    coef: np.ndarray
    intercept: np.ndarray
    source_coef: np.ndarray
    source_intercept: np.ndarray
    alpha: float
    routes: dict[str, np.ndarray] | None = None
    cooccurrence: sparse.csr_array | None = None
    trust: float | None = None
    notes: list[str] = field(default_factory=list)


def ridge_head(
    learned: Representation, method: Method, labelled: Labelled, link: Link, alpha: float | None
) -> Head:
    """Least squares on Equation 1's design, or on the features as they are."""
    rows, shared, weights = labelled.rows, learned.census.shared, np.ones(len(labelled.Y))
    if method.reweighted:
        in_source = ~labelled.from_target
        weights[in_source] = importance_weights(rows[in_source], learned.target_sample)
    if method.raw:
        allowed = shared | learned.census.novel | (method.raw == "all")
        used = np.flatnonzero(allowed & (np.bincount(rows.indices, minlength=len(shared)) > 0))
        design = rows[:, used]
    else:
        design = equation_1(rows, learned.target_basis, learned.source_basis, shared)

    fit = ridge.fit_ridge(design, labelled.Y, alpha, weights, ridge.repeats(rows))
    slope = calibrate(link, fit.held_out, labelled.Y, False)[0] if isinstance(link, Softmax) else 1
    w, intercept = slope * fit.coef, slope * fit.intercept
    if method.raw:
        coef = source_coef = np.zeros((len(shared), w.shape[1]))
        coef[used] = w
    else:
        w_t, w_s = np.split(w, [learned.target_basis.shape[1]])
        coef = learned.target_basis @ w_t
        source_coef = coef + ~shared[:, None] * (learned.source_basis @ w_s)
    return Head(coef, intercept, source_coef, intercept, fit.alpha)


def refined_head(
    learned: Representation,
    labelled: Labelled,
    link: Link,
    alpha: float | None,
    rng: np.random.RandomState,
) -> Head:
    joiner = "_" if getattr(learned.features, "form", "") == "counts" else " "
    single = np.array([joiner not in name for name in learned.census.names])
    raw = learned.target_sample
    fit = refine(labelled, raw, learned.target_basis, single, link, alpha, rng)
    coef = sum(fit.routes.values(), np.zeros(fit.source_coef.shape))
    notes = []
    if fit.trust < 0.6:
        extent = "wholly" if fit.trust == 0 else f"by {1 - fit.trust:.0%}"
        plain = "fit of the labelled rows" if labelled.from_target.any() else "source-only fit"
        cause = (
            "it seems to be nearly all of one label"
            if fit.agreement >= 0.1
            else "there is too little of it, or it is too short or too unlike the source"
        )
        notes.append(
            f"The model leans {extent} on its own {plain}: "
            f"the raw target text could teach little, as {cause}."
        )
    return Head(
        coef,
        fit.intercept,
        fit.source_coef,
        fit.source_intercept,
        float(fit.alpha),
        fit.routes,
        _cooccurrence(learned, coef),
        float(fit.trust),
        notes,
    )


def _cooccurrence(learned: Representation, coef: np.ndarray) -> sparse.csr_array:
    """Σ x_j x_i over target rows, for the weightiest novel j and shared i, for `couplings`."""
    census, strength = learned.census, np.abs(coef).max(axis=1)
    novel, shared = np.zeros((2, len(strength)), bool)
    novel[most_frequent(strength, census.novel, 3000)] = True
    shared[most_frequent(strength * np.sqrt(census.target), census.shared, 1500)] = True
    left, right = (masked(learned.target_sample, keep).copy() for keep in (novel, shared))
    left.eliminate_zeros()
    right.eliminate_zeros()
    return sparse.csr_array(left.T @ right)
