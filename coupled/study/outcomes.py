"""Predictions as tables, and how they compare with source-only's and with the truth."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from coupled.study.dataset import Dataset
from coupled.study.scores import measures, paired_scores
from coupled.tagging.scores import tagging_measures

_BINS = 8


def prediction_table(
    model: Any, texts: list[str], ids: Sequence[str], id_name: str | None
) -> pd.DataFrame:
    """A row a text: its id, the prediction and, for classes, each one's probability."""
    name = id_name if id_name not in (None, "", "prediction", "source_only", "text") else "id"
    table = pd.DataFrame({name: ids} if len(ids) else {}, index=range(len(texts)))
    if not hasattr(model, "predict_proba"):
        return table.assign(prediction=model.predict(texts))
    chances = model.predict_proba(texts)
    by_class = pd.DataFrame(chances, columns=[f"probability_{name}" for name in model.classes_])
    return table.assign(prediction=model.classes_[chances.argmax(axis=1)]).join(by_class)


def midpoint(data: Dataset) -> float | None:
    return (min(data.labels) + max(data.labels)) / 2 if data.task == "regression" else None


def score_tables(
    model: Any, baseline: Any, data: Dataset, rows: list[int]
) -> dict[str, pd.DataFrame]:
    """Both models on the labelled target `rows`, which neither may have been trained on."""
    if not rows:
        return {}
    texts, truth = [data.target[row] for row in rows], [data.target_labels[row] for row in rows]
    guesses = [fitted.predict(texts) for fitted in (model, baseline)]
    if data.task == "tagging":
        ours, theirs = (tagging_measures(texts, truth, g, baseline.seen_words_) for g in guesses)
        truth, guesses = list(chain(*truth)), [list(chain(*tags)) for tags in guesses]
    else:
        ours, theirs = (measures(truth, guess, midpoint(data)) for guess in guesses)
    tables = {"scores": paired_scores(ours, theirs, len(rows)).dropna()}
    if data.task != "regression":
        tables["confusions"] = pd.concat(
            _tally(label=truth, prediction=guess).assign(model=name)
            for name, guess in zip(("adapted", "source-only"), guesses, strict=True)
        )
    return tables


def spread_table(data: Dataset, ours: Any, theirs: Any) -> pd.DataFrame:
    """How often each pair of answers is given. Numbers fall into bins, named by their middles."""
    if data.task == "tagging":
        return _tally(adapted=list(chain(*ours)), source_only=list(chain(*theirs)))
    has_text = np.array([bool(text) for text in data.target[: data.n_listed]])
    answers = np.array([ours, theirs])[:, has_text]
    if data.task == "regression":
        low, width = min(data.labels), (max(data.labels) - min(data.labels)) / _BINS or 1
        answers = low + width * (np.clip((answers - low) // width, 0, _BINS - 1) + 0.5)
    return _tally(adapted=answers[0], source_only=answers[1])


def _tally(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(columns).groupby(list(columns)).size().reset_index(name="rows")
