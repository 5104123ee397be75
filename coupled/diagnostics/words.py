"""Which target-specific features have weight, and where it came from (section 5.4, Figure 7)."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from coupled.errors import InputError
from coupled.estimators import Predictor
from coupled.subspaces import CoupledSubspaces

Contribution = tuple[Any, str, float]
"""A shared feature's name, a route, and an amount of weight."""
EXACT_ROUTE, ASSOCIATED_ROUTE = "projection", "self-training"


def has_weights(model: Any) -> bool:
    return not isinstance(model, CoupledSubspaces)


def whole_words(model: Any) -> np.ndarray | bool:
    """The features worth naming. A tagger's others are affixes and shapes."""
    return True if isinstance(model, Predictor | CoupledSubspaces) else model.is_word_


def sides(model: Any) -> dict[Any, tuple[int, int]]:
    """What a weight can speak for, as (row of `coef_`, sign): each class, or up and down."""
    check_is_fitted(model)
    if not has_weights(model):
        raise InputError("This needs weights: fit a regressor, a classifier or a tagger.")
    names = ["negative", "positive"] if is_regressor(model) else model.classes_.tolist()
    if len(np.atleast_2d(model.coef_)) == 1 and len(names) == 2:
        return {names[1]: (0, 1), names[0]: (0, -1)}
    return {name: (row, 1) for row, name in enumerate(names)}


def largest(values: np.ndarray, n: int) -> np.ndarray:
    """Positions of the `n` largest values, falling, of those above zero."""
    top = np.argpartition(-values, n)[:n] if 0 <= n < len(values) else np.arange(len(values))
    top = np.sort(top[values[top] > 0])
    return top[np.argsort(-values[top], kind="stable")]


def target_features(
    model: Any, n: int = 10, *, min_texts: int = 1, among: np.ndarray | bool = True
) -> pd.DataFrame:
    """The `n` weightiest features never seen in the source, for each side or class.

    The columns are feature, side, weight, and the number of distinct target texts that hold it.
    `among` is a mask of the features that may be listed.
    """
    by_side, census, tables = sides(model), model.census_, []
    listed = census.novel & (census.target >= min_texts) & whole_words(model) & among
    favoured = np.atleast_2d(model.coef_).argmax(axis=0)
    for side, (row, sign) in by_side.items():
        candidates = np.flatnonzero(listed & (favoured == row))
        weights = np.atleast_2d(model.coef_)[row]
        best = candidates[largest(sign * weights[candidates], n)]
        columns = {"feature": census.names[best], "side": side, "weight": weights[best]}
        tables.append(pd.DataFrame(columns | {"texts": census.target[best]}))
    return pd.concat(tables, ignore_index=True)


def novel_weight_share(model: Any) -> float:
    """Section 5.4's ratio: the share of the target weights' squared norm on novel features."""
    sides(model)
    weights = getattr(model, "feature_weights_", model.coef_)
    energy = np.sum(np.atleast_2d(weights).astype(float) ** 2, axis=0)
    in_target = energy[model.census_.target > 0].sum()
    return float(energy[model.census_.novel].sum() / in_target) if in_target else 0.0


def couplings(model: Any, feature: str, n: int | None = 10, *, side: Any = None) -> pd.DataFrame:
    """The `n` shared features that stand for most of a novel one's weight.

    The columns are feature, route, contribution, its share of the weight, and the kind of link:
    "exact" through the projection, or an "association" with words of the same texts, among which
    self-training's part is divided. With `n=None` the contributions sum to the weight, a row with
    no feature standing for what no shared word accounts for. With three or more classes, `side`
    names the class; by default it is the one that the feature favours.
    """
    tracer = Tracer(model)
    found = np.flatnonzero(model.census_.names == feature)
    if not found.size:
        raise InputError(f"The model has no feature {feature!r}. Words are kept in lower case.")
    if not model.census_.novel[found[0]]:
        raise InputError(f"{feature!r} is not novel: its weight comes from the source's own rows.")
    if side is not None and side not in sides(model):
        raise InputError(f"There is no side {side!r}. Choose from: {list(sides(model))}.")
    favoured = int(np.atleast_2d(model.coef_)[:, found[0]].argmax())
    row = favoured if side is None else sides(model)[side][0]
    rows = tracer.everything(found[0], row) if n is None else tracer.givers(found[0], row, n)
    table = pd.DataFrame(rows, columns=["feature", "route", "contribution"])
    links = np.where(table["route"] == EXACT_ROUTE, "exact", "association")
    share = table["contribution"] / (tracer.coef[row, found[0]] or np.nan)
    return table.assign(share=share, link=np.where(table["feature"].isna(), "none", links))


class Tracer:
    """Splits novel features' weights among shared features. docs/theory.md has the algebra."""

    def __init__(self, model: Any, among: np.ndarray | bool = True) -> None:
        """`givers` names only the features in the mask `among`."""
        sides(model)
        self.model, self.coef = model, np.atleast_2d(model.coef_)
        self.shared = np.flatnonzero(model.census_.shared)
        self.names = model.census_.names[self.shared]
        self.named = (model.census_.shared & among)[self.shared]
        self.shared_rows = model.target_basis_[self.shared]
        gram = self.shared_rows.T.astype(float) @ self.shared_rows
        self.inverse = np.linalg.pinv(gram, rcond=1e-10, hermitian=True)
        only_route = EXACT_ROUTE if len(gram) else "labelled rows"
        routes = model.weight_routes_ or {only_route: model.coef_}
        self.routes = {route: np.atleast_2d(part) for route, part in routes.items()}

    def givers(self, novel: int, row: int, n: int) -> list[Contribution]:
        """The `n` contributions that push the weight furthest its way."""
        routes = list(self.routes)
        parts = np.array([self._split(route, novel, row) for route in routes])
        best = largest((np.sign(self.coef[row, novel]) * parts * self.named).ravel(), n)
        found = zip(*np.unravel_index(best, parts.shape), strict=True)
        return [(self.names[i], routes[route], parts[route, i]) for route, i in found]

    def everything(self, novel: int, row: int) -> list[Contribution]:
        rows: list[Contribution] = []
        for route, weights in self.routes.items():
            parts = self._split(route, novel, row)
            rows += [(self.names[i], route, parts[i]) for i in np.flatnonzero(parts)]
            rows.append((None, route, weights[row, novel] - parts.sum()))
        sign = np.sign(self.coef[row, novel])
        return sorted((entry for entry in rows if entry[2]), key=lambda entry: -sign * entry[2])

    def _split(self, route: str, novel: int, row: int) -> np.ndarray:
        weights = self.routes[route][row]
        # A tagger rescales each word's vector, so its weights are no blend of the shared ones.
        if not isinstance(self.model, Predictor):
            return np.zeros(len(self.shared))
        if route == EXACT_ROUTE:
            # w = U a, and the shared rows alone fix a, so w_j is a linear blend of their weights.
            blend = (self.inverse @ self.model.target_basis_[novel]).astype(self.shared_rows.dtype)
            return (self.shared_rows @ blend) * weights[self.shared].astype(float)
        together = self.model.cooccurrence_
        if route != ASSOCIATED_ROUTE or together is None:
            return np.zeros(len(self.shared))
        # Guessed labels came from the other words of the same texts: share the weight among them.
        evidence = together[[novel]].toarray()[0, self.shared] * self.coef[row, self.shared]
        evidence = np.maximum(evidence * np.sign(weights[novel]), 0)
        return weights[novel] * evidence / (evidence.sum() or 1)
