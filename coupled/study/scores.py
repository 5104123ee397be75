"""Scores of predictions, and paired intervals for the difference between two models."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

LOWER_IS_BETTER = ("squared error", "error", "error on unseen words", "error, NNP merged")
_RESAMPLES = 1000

Measure = Callable[[np.ndarray], float]
"""A score, given how many times each row counts."""


def measures(truth: Any, predicted: Any, midpoint: float | None) -> dict[str, Measure]:
    """For numbers, give the `midpoint` of their scale: accuracy is then of "above it"."""
    truth, predicted = np.asarray(truth), np.asarray(predicted)
    if midpoint is not None:
        truth, predicted = truth.astype(float), predicted.astype(float)
        right = (truth > midpoint) == (predicted > midpoint)
        return {"squared error": ratio((truth - predicted) ** 2), "accuracy": ratio(right)}
    codes, classes = pd.factorize(np.concatenate([truth.astype(object), predicted.astype(object)]))
    true, guessed = codes.reshape(2, -1)

    def macro_f1(weights: np.ndarray) -> float:
        hits = np.bincount(true, weights * (true == guessed), len(classes))
        tries = np.bincount(codes, np.tile(weights, 2))
        return float(np.mean(2 * hits[tries > 0] / tries[tries > 0]))

    return {"accuracy": ratio(true == guessed), "macro-F1": macro_f1}


def ratio(amounts: np.ndarray, out_of: np.ndarray | None = None) -> Measure:
    sizes = np.ones(len(amounts)) if out_of is None else out_of
    return lambda weights: float(weights @ amounts / (weights @ sizes or np.nan))


def score(truth: Any, predicted: Any, midpoint: float | None) -> dict[str, float]:
    once = np.ones(len(truth))
    return {name: measure(once) for name, measure in measures(truth, predicted, midpoint).items()}


def paired_scores(ours: dict[str, Measure], baseline: dict[str, Measure], n: int) -> pd.DataFrame:
    """Each measure for both models, with a 95% interval for the difference, resampling rows."""
    rng = np.random.default_rng(0)
    differences = np.empty((_RESAMPLES, len(ours)))
    for row in differences:
        weights = np.bincount(rng.integers(n, size=n), minlength=n).astype(float)
        row[:] = [ours[name](weights) - baseline[name](weights) for name in ours]
    table = pd.DataFrame({"measure": list(ours), "rows": n})
    for column, of in (("model", ours), ("source-only", baseline)):
        table[column] = [measure(np.ones(n)) for measure in of.values()]
    table["difference"] = table["model"] - table["source-only"]
    # Resampling a few rows understates the doubt: to nothing, if the models agree on them all.
    spread = pd.DataFrame(differences).std().to_numpy() * np.sqrt(n / max(n - 1, 1))
    floor = np.where(table["measure"] == "squared error", 0, 3 / n)
    margin = np.maximum(stats.t.ppf(0.975, n - 1) * spread, floor)
    table["low"], table["high"] = table["difference"] - margin, table["difference"] + margin
    better = (table["difference"] < 0) == table["measure"].isin(LOWER_IS_BETTER)
    clear = ((table["low"] > 0) | (table["high"] < 0)) & (n >= 10)
    table["verdict"] = np.select(
        [clear & better, clear], ["better", "worse"], "no clear difference"
    )
    return table
