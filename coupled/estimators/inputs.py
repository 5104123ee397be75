"""The arguments of `fit`, checked and sorted by domain."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from coupled.errors import InputError
from coupled.text.batches import Batch, Batches, Chain, cut, in_memory, size, take, unwrap


@dataclass
class Domains:
    X: Batch
    y: Any
    source: Iterable[Batch]
    """X, then X_source."""
    target: Iterable[Batch]
    y_target: Any

    @classmethod
    def of(
        cls, X: Any, y: Any, X_target: Any, y_target: Any, X_source: Any, sample_domain: Any
    ) -> "Domains":
        X, y_target = in_memory(X, "X"), unwrap(y_target)
        if y is not None:
            y = _labels(y, "y")
            _same_length("X", size(X), "y", len(y))
        if sample_domain is not None:
            if X_target is not None or y_target is not None:
                raise InputError("Give the target as X_target or by sample_domain, not both.")
            in_target = np.asarray(sample_domain) < 0
            _same_length("X", size(X), "sample_domain", len(in_target))
            X, X_target = (take(X, np.flatnonzero(rows)) for rows in (~in_target, in_target))
            if y is not None:
                y, y_target = y[~in_target], _without_mask(y[in_target], y[~in_target])
        if not size(X):
            raise InputError("X has no source rows. Give at least two.")
        if y_target is not None and X_target is None:
            raise InputError("y_target runs along X_target, which is missing.")
        source = Chain(Batches(X, "X"), Batches(X_source, "X_source"))
        return cls(X, y, source, Batches(X_target, "X_target"), y_target)

    def labelled(self) -> tuple[list[Batch], np.ndarray, np.ndarray]:
        """The labelled rows of both domains, their labels, and which are the target's."""
        if (missing := np.flatnonzero(pd.isna(self.y))).size:
            raise InputError(
                f"y is NaN or missing in row {missing[0]}. Pass unlabelled rows as X_source."
            )
        batches, labels = list(cut(self.X)), self.y
        if self.y_target is not None:
            y_target = _labels(self.y_target, "y_target").astype(object)
            known = np.array([not pd.isna(label) and label != "" for label in y_target], bool)
            seen = 0
            for batch in self.target:
                batches.append(take(batch, np.flatnonzero(known[seen : seen + size(batch)])))
                seen += size(batch)
            _same_length("X_target", seen, "y_target", len(known))
            labels = _joined(labels, y_target[known])
        return [b for b in batches if size(b)], labels, np.arange(len(labels)) >= len(self.y)


def _labels(labels: Any, name: str) -> np.ndarray:
    # NumPy would turn the NaN in ["good", nan] into the word "nan".
    mixed = isinstance(labels, list | tuple) and len(set(map(type, labels))) > 1
    if mixed and any(isinstance(label, str) for label in labels):
        return np.array(labels, object)
    if isinstance(labels, pd.Series) and not labels.hasnans:
        labels = labels.to_numpy()  # scikit-learn would turn nullable booleans into floats
    return column_or_1d(labels, warn=True, input_name=name)


def _joined(y: np.ndarray, y_target: np.ndarray) -> np.ndarray:
    """Both domains' labels, in y's type where NaN alone had made the target's floats."""
    if not len(y_target):
        return y
    if {isinstance(label, str) for label in y_target} != {isinstance(y[0], str)}:
        raise InputError(f"y has labels such as {y[0]!r}; y_target must use the same kind.")
    y_target = np.array(y_target.tolist())
    whole = y.dtype.kind in "biu" and (y_target.astype(y.dtype) == y_target).all()
    return np.concatenate([y, y_target.astype(y.dtype) if whole else y_target])


def _without_mask(y_target: np.ndarray, y: np.ndarray) -> np.ndarray:
    """skada writes −1 for a hidden label."""
    hidden = np.isin(y_target.astype(str), ["-1", "-1.0"])
    is_label = np.isin(y.astype(str), ["-1", "-1.0"]).any() and not hidden.all()
    return y_target if is_label else np.where(hidden, np.array(None), y_target)


def _same_length(first: str, n_first: int, second: str, n_second: int) -> None:
    if n_first != n_second:
        raise InputError(
            f"{first} has {n_first:,} rows but {second} has {n_second:,}. Give one for each row."
        )
