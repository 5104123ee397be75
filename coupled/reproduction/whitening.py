"""The projection that Figure 2 approximates: regularised CCA, with both views whitened."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize

from coupled._linalg import most_frequent
from coupled.paper import split_views
from coupled.text.census import document_counts

_MOST_ROWS = 8_000


class WhitenedProjection(BaseEstimator):
    """The penalty shrinks each view's covariance to its diagonal, and so tends to Figure 2.

    It solves an n×n system, so it is for experiments, and reads at most 8,000 rows.
    """

    def __init__(self, n_components: int = 100, n_pivots: int = 1000, penalty: float = 1.0) -> None:
        self.n_components, self.n_pivots, self.penalty = n_components, n_pivots, penalty

    def fit(self, X: Any, y: Any = None) -> "WhitenedProjection":
        X = sparse.csr_array(normalize(X[:_MOST_ROWS], axis=0), dtype=np.float32)
        views, blocks = split_views(X.shape[1], np.random.RandomState(0)), []
        for view in (views, ~views):
            rows = X[:, view]
            pivots = X[:, most_frequent(document_counts(X), ~view, self.n_pivots)].toarray()
            kernel = (rows @ rows.T).toarray()
            kernel[np.diag_indices_from(kernel)] += self.penalty
            dual = linalg.solve(kernel, pivots, assume_a="pos")
            within = pivots.T @ pivots
            explained = within - self.penalty * pivots.T @ dual
            right = linalg.eigh(explained, within + self.penalty * np.eye(len(within)))[1]
            top = right[:, ::-1][:, : self.n_components // 2]
            blocks.append(np.zeros((top.shape[1], X.shape[1])))
            blocks[-1][:, view] = (rows.T @ (dual @ top)).T
        self.components_ = np.vstack(blocks)
        return self
