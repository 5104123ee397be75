"""Scores of predictions, and paired intervals for the difference between two models."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_FOR_A_VERDICT = 10
NO_ANSWER = "(no entity)"
"""Stands where one side of a comparison has an entity and the other has none."""
_RISK = 0.05
_RESAMPLES = 1000

Measure = Callable[[np.ndarray], float]
"""A score, given how many times each row counts."""


def is_loss(measure: str) -> bool:
    return measure.startswith(("error", "squared error"))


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
    return at_face_value(measures(truth, predicted, midpoint), len(truth))


def at_face_value(measures: dict[str, Measure], n: int) -> dict[str, float]:
    """With each of the `n` rows counting once."""
    return {name: measure(np.ones(n)) for name, measure in measures.items()}


def compared(
    measures_of: dict[str, dict[str, Measure]], n: int, watched: bool = False
) -> pd.DataFrame:
    """Each model's measures, and a 95% interval for "model" less "source-only", resampling rows.

    Where the score is `watched` as labels come in, the interval holds at every size at once.
    """
    ours, theirs = measures_of["model"], measures_of["source-only"]
    rng = np.random.default_rng(0)
    differences = np.empty((_RESAMPLES, len(ours)))
    for row in differences:
        weights = np.bincount(rng.integers(n, size=n), minlength=n).astype(float)
        row[:] = [ours[name](weights) - theirs[name](weights) for name in ours]
    table = pd.DataFrame({"measure": list(ours), "rows": n})
    for model, of in measures_of.items():
        table[model] = list(at_face_value(of, n).values())
    table["difference"] = table["model"] - table["source-only"]
    # Resampling a few rows understates the doubt: to nothing, if the models agree on them all.
    spread = pd.DataFrame(differences).std().to_numpy() * np.sqrt(n / max(n - 1, 1))
    tail = _tail_under_watching(n) if watched else _RISK / 2
    floor = np.where(table["measure"] == "squared error", 0, -np.log(2 * tail) / n)
    margin = np.maximum(stats.t.isf(tail, max(n - 1, 1)) * spread, floor)
    table["low"], table["high"] = table["difference"] - margin, table["difference"] + margin
    better = (table["difference"] < 0) == table["measure"].map(is_loss)
    clear = ((table["low"] > 0) | (table["high"] < 0)) & (n >= FEWEST_FOR_A_VERDICT)
    table["verdict"] = np.select(
        [clear & better, clear], ["better", "worse"], "no clear difference"
    )
    return table.dropna(subset="difference")


def _tail_under_watching(n: int) -> float:
    """Robbins's normal-mixture boundary, as the tail of one look. It is tightest near 50 rows."""
    information = 8.2 * n / 50
    return stats.norm.sf(np.sqrt((1 + 1 / information) * np.log((1 + information) / _RISK**2)))


def by_class(truth: list[Any], predicted: dict[str, list[Any]]) -> dict[str, pd.DataFrame]:
    """For each named model, its "confusions", and the precision and recall of its "classes"."""
    confusions = pd.concat(
        tally(label=truth, prediction=guesses).assign(model=name)
        for name, guesses in predicted.items()
    )
    right = confusions[confusions["label"] == confusions["prediction"]]
    counts = {
        "rows": confusions.groupby(["model", "label"]),
        "given": confusions.groupby(["model", "prediction"]),
        "right": right.groupby(["model", "label"]),
    }
    table = pd.DataFrame(
        {name: of["rows"].sum().rename_axis(["model", "label"]) for name, of in counts.items()}
    ).fillna(0)
    table = table.assign(precision=table.eval("right / given"), recall=table.eval("right / rows"))
    classes = table.astype({"rows": int})[["rows", "precision", "recall"]].reset_index()
    return {"confusions": confusions, "classes": classes}


def tally(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(columns).groupby(list(columns)).size().reset_index(name="rows")
