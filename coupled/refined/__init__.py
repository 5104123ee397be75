"""Our default method."""

import numpy as np
from scipy import sparse

from coupled._linalg import masked, most_frequent
from coupled.problem import Problem, Solution
from coupled.refined.refinement import refine


def refined(problem: Problem) -> Solution:
    joiner = "_" if getattr(problem.features, "form", "") == "counts" else " "
    single = np.array([joiner not in name for name in problem.census.names])
    raw = problem.target_rows
    fit = refine(
        problem, raw, problem.target_basis, single, problem.link, problem.alpha, problem.rng
    )
    coef = sum(fit.routes.values(), np.zeros(fit.source_coef.shape))
    notes = []
    if fit.trust < 0.6:
        extent = "wholly" if fit.trust == 0 else f"by {1 - fit.trust:.0%}"
        plain = "fit of the labelled rows" if problem.from_target.any() else "source-only fit"
        cause = (
            "it seems to be nearly all of one label"
            if fit.agreement >= 0.1
            else "there is too little of it, or it is too short or too unlike the source"
        )
        notes.append(
            f"The model leans {extent} on its own {plain}: "
            f"the raw target text could teach little, as {cause}."
        )
    return Solution(
        coef,
        fit.intercept,
        fit.source_coef,
        fit.source_intercept,
        float(fit.alpha),
        True,
        fit.routes,
        _cooccurrence(problem, coef),
        float(fit.trust),
        notes,
    )


def _cooccurrence(problem: Problem, coef: np.ndarray) -> sparse.csr_array:
    """Σ x_j x_i over target rows, for the weightiest novel j and shared i, for `couplings`."""
    census, strength = problem.census, np.abs(coef).max(axis=1)
    novel, shared = np.zeros((2, len(strength)), bool)
    novel[most_frequent(strength, census.novel, 3000)] = True
    shared[most_frequent(strength * np.sqrt(census.target), census.shared, 1500)] = True
    left, right = (masked(problem.target_rows, keep).copy() for keep in (novel, shared))
    left.eliminate_zeros()
    right.eliminate_zeros()
    return sparse.csr_array(left.T @ right)
