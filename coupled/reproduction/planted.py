"""The theory on planted data, where the true predictor and projections are known."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from coupled.diagnostics.theorems import generalization_bound, transfer_check
from coupled.estimators import CoupledRegressor

H, BLOCK = 4, 8


class Known(BaseEstimator):
    """A projection that is given, not learned."""

    def __init__(self, directions: Any) -> None:
        self.directions = directions

    def fit(self, X: Any, y: Any = None) -> "Known":
        self.components_ = np.atleast_2d(self.directions)
        return self


class Planted:
    """Source-only, shared and novel features, in blocks, under Assumptions 1 and 2.

    `correlation` is between Equation 1's two blocks on the source. With `hidden`, one direction
    of Π_t lies on novel features alone, against Theorem 4's condition.
    """

    def __init__(self, correlation: float = 0, hidden: bool = False, seed: int = 0) -> None:
        self.rng, self.correlation = np.random.default_rng(seed), correlation
        on_target = self.rng.standard_normal((2 * BLOCK, H))
        on_target[:BLOCK, 0] *= not hidden
        self.target_basis, self.source_basis = np.zeros((2, 3 * BLOCK, H))
        self.target_basis[BLOCK:] = np.linalg.qr(on_target)[0]
        self.source_basis[:BLOCK] = np.linalg.qr(self.rng.standard_normal((BLOCK, H)))[0]
        self.beta = (self.target_basis + self.source_basis).sum(axis=1)

    def target(self, n: int) -> np.ndarray:
        return np.hstack([np.zeros((n, BLOCK)), self.rng.standard_normal((n, 2 * BLOCK))])

    def source(self, n: int) -> np.ndarray:
        X = np.zeros((n, 3 * BLOCK))
        X[:, BLOCK : 2 * BLOCK] = self.rng.standard_normal((n, BLOCK))
        seen = X[:, BLOCK : 2 * BLOCK] @ np.linalg.qr(self.target_basis[BLOCK : 2 * BLOCK])[0]
        own = self.correlation * seen + np.sqrt(1 - self.correlation**2) * self.rng.standard_normal(
            (n, H)
        )
        return X + own @ self.source_basis.T

    def estimator(self, method: str = "coupled") -> CoupledRegressor:
        projection = Known(self.source_basis.T), Known(self.target_basis.T)
        return CoupledRegressor(method, projection=projection, alpha=0, clip=False)

    def regret(self, model: CoupledRegressor, X_target: np.ndarray) -> float:
        return float(np.mean((X_target @ (model.coef_ - self.beta) + model.intercept_) ** 2))


def figure_3(n: int = 2000, seed: int = 0) -> pd.DataFrame:
    """The weights that each method gives to the paper's three words, beside the true ones."""
    words, beta = ["fascinating", "don't buy", "works well"], np.array([1.0, -1, 1])
    rng = np.random.default_rng(seed)
    directions = np.array([[1.0, -1, 0], [0, -1, 1]])
    X, X_target = (
        rng.standard_normal((n, 1)) * along + 0.5 * rng.standard_normal((n, 3)) * (along != 0)
        for along in directions
    )
    weights = {"truth": beta}
    for method in ("naive", "target_projection", "coupled"):
        model = CoupledRegressor(method, projection=[*map(Known, directions)], alpha=0)
        model.fit(X, X @ beta + 0.1 * rng.standard_normal(n), X_target=X_target)
        weights[method] = np.append(model.source_coef_[0], model.coef_[1:])
    table = pd.DataFrame(weights).assign(word=words)
    return table.melt("word", var_name="estimator", value_name="weight")


def transfer(sizes: list[int], n_draws: int = 20, seed: int = 0) -> pd.DataFrame:
    """Regret as the source grows: Theorem 4 holding and failing, and Lemma 3's block left out."""
    cases = {
        "coupled; condition holds": (False, "coupled"),
        "coupled; condition fails": (True, "coupled"),
        "source block left out": (False, "target_projection"),
    }
    rows = []
    for case, (hidden, method) in cases.items():
        world = Planted(0.6, hidden, seed)
        X_target = world.target(2000)
        for n in np.repeat(sizes, n_draws):
            X = world.source(n)
            y = X @ world.beta + world.rng.standard_normal(n)
            model = world.estimator(method).fit(X, y, X_target=X_target)
            rows.append((case, n, world.regret(model, X_target), transfer_check(model).holds))
    table = pd.DataFrame(rows, columns=["case", "labels", "regret", "holds"])
    return table.groupby(["case", "labels", "holds"], sort=False, as_index=False).mean()


def bound_against_regret(
    sizes: list[int], correlations: list[float], n_draws: int = 200, seed: int = 0
) -> pd.DataFrame:
    """Theorem 5 and the exact formula, beside the regret over fresh label noise on fixed rows."""
    rows = []
    for correlation in correlations:
        world = Planted(correlation, seed=seed)
        X_target = world.target(2000)
        for n in sizes:
            X, model = world.source(n), world.estimator()
            learned = model.represent(X, X_target)
            labels = X @ world.beta + world.rng.standard_normal((n_draws, n))
            regret = np.mean(
                [world.regret(model.fit(X, y, representation=learned), X_target) for y in labels]
            )
            bound = generalization_bound(model, noise_variance=1)
            rows.append((correlation, n, bound.paper, bound.exact, regret))
    return pd.DataFrame(rows, columns=["correlation", "labels", "printed", "exact", "simulated"])
