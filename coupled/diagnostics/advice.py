"""Which target rows are most worth labelling."""

from typing import Any

import numpy as np
from scipy import sparse

from coupled import _ridge, paper
from coupled._links import Softmax
from coupled.diagnostics.theorems import moments_of
from coupled.errors import InputError
from coupled.estimators import Predictor

_LEAST_DOUBT = 0.05


def suggest_labels(model: Any, X_pool: Any, n: int = 100) -> np.ndarray:
    """Positions in `X_pool` of the `n` rows whose labels would cut the regret most, best first.

    A row counts for more where the model is in doubt. One that repeats an earlier one is passed
    over. Advised rows are a biased sample: train on them, but never score on them.
    """
    moments = moments_of(model)
    if not isinstance(model, Predictor):
        raise InputError("Label advice rests on Theorem 5, which does not cover a tagger.")
    if n < 0:
        raise InputError(f"n must be at least 0, not {n}.")
    rows = model.vectorise(X_pool)
    distinct = np.sort(np.unique(_ridge.repeats(rows), return_index=True)[1])
    distinct = distinct[np.diff(rows.indptr)[distinct] > 0]
    pool = paper.padded(rows[distinct] @ model.target_basis_, len(moments.target) - 1)
    pool *= np.sqrt(_doubt(model, rows[distinct]))[:, None]
    # The refined model's penalty is on the scale of raw features, not of Π_t.
    typical = moments.training().diagonal()[:-1].mean()
    alpha = 0.5 * typical if model.weight_routes_ else model.alpha_
    return distinct[_most_informative(pool, moments.training(), moments.target, alpha, n)]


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


def _most_informative(
    pool: np.ndarray, training: np.ndarray, target: np.ndarray, alpha: float, n: int
) -> np.ndarray:
    """Greedily, the `n` rows of `pool` that most lower tr(Σ (FᵀF + αI)⁻¹)."""
    penalty = np.full(len(target), max(alpha, 1e-8 * training.diagonal()[:-1].max(), 1e-30))
    penalty[-1] = 0
    inverse = np.linalg.inv(training + np.diag(penalty))
    pulled = pool @ inverse
    leverage, fall = (pulled * pool).sum(axis=1), (pulled @ target * pulled).sum(axis=1)
    chosen: list[int] = []
    for _ in range(min(n, len(pool))):
        gain = fall / (1 + leverage)
        gain[chosen] = -np.inf
        best = int(gain.argmax())
        chosen.append(best)
        # Sherman-Morrison, applied to the two quadratic forms of every row.
        step = inverse @ pool[best] / np.sqrt(1 + leverage[best])
        overlap = pool @ step
        fall += overlap * (
            overlap * (step @ target @ step) - 2 * (pool @ (inverse @ target @ step))
        )
        leverage -= overlap**2
        inverse -= np.outer(step, step)
    return np.array(chosen, dtype=np.intp)
