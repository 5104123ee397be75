"""Which target-specific features have weight, and where it came from (section 5.4, Figure 7)."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.utils.validation import check_is_fitted

from coupled.errors import InputError
from coupled.estimators import Predictor
from coupled.subspaces import CoupledSubspaces

Contribution = tuple[Any, str, float]
"""A shared feature's name, a route, and an amount of weight."""
EXACT_ROUTE, ASSOCIATED_ROUTE = "projection", "self-training"
_AT_ONCE = 50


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
    rows = (
        tracer.everything(found[:1], row) if n is None else next(tracer.givers(found[:1], row, n))
    )
    table = pd.DataFrame(rows, columns=["feature", "route", "contribution"])
    links = np.where(table["route"] == EXACT_ROUTE, "exact", "association")
    share = table["contribution"] / (tracer.coef[row, found[0]] or np.nan)
    return table.assign(share=share, link=np.where(table["feature"].isna(), "none", links))


class Tracer:
    """Splits novel features' weights among shared features. docs/theory.md has the algebra."""

    def __init__(self, model: Any, among: np.ndarray | bool = True) -> None:
        """Only the shared features in the mask `among` are named."""
        sides(model)
        self.model, self.coef = model, np.atleast_2d(model.coef_)
        self.named = np.flatnonzero(model.census_.shared & among)
        self.names = model.census_.names[self.named]
        only_route = EXACT_ROUTE if model.target_basis_.shape[1] else "labelled rows"
        routes = model.weight_routes_ or {only_route: model.coef_}
        self.routes = {route: np.atleast_2d(part) for route, part in routes.items()}

    def givers(self, novel: np.ndarray, row: int, n: int) -> Iterator[list[Contribution]]:
        """For each novel feature, the `n` contributions that push its weight furthest its way."""
        routes = list(self.routes)
        for start in range(0, len(novel), _AT_ONCE):
            some = novel[start : start + _AT_ONCE]
            every = np.hstack([self._split(route, some, row) for route in routes])
            for parts, sign in zip(every, np.sign(self.coef[row, some]).tolist(), strict=True):
                best = largest(sign * parts, n)
                found = zip(*np.divmod(best, len(self.named)), parts[best].tolist(), strict=True)
                yield [(self.names[i], routes[route], part) for route, i, part in found]

    def everything(self, novel: np.ndarray, row: int) -> list[Contribution]:
        """For one novel feature, contributions that sum to its weight."""
        rows: list[Contribution] = []
        for route, weights in self.routes.items():
            parts = self._split(route, novel, row)[0].astype(float)
            rows += [(self.names[i], route, parts[i]) for i in np.flatnonzero(parts)]
            rows.append((None, route, weights[row, novel[0]] - parts.sum()))
        sign = np.sign(self.coef[row, novel[0]])
        return sorted((entry for entry in rows if entry[2]), key=lambda entry: -sign * entry[2])

    def _split(self, route: str, novel: np.ndarray, row: int) -> np.ndarray:
        """(novel, named): the parts of each novel feature's weight by one route."""
        model, weights = self.model, self.routes[route][row]
        # A tagger rescales each word's vector, so its weights are no blend of the shared ones.
        if route == EXACT_ROUTE and isinstance(model, Predictor):
            # w = U a, and the shared rows alone fix a, so w_j is a linear blend of their weights.
            parts = model.target_basis_[novel] @ self._blend
            return parts * weights[self.named].astype(parts.dtype)
        if (
            route == ASSOCIATED_ROUTE
            and isinstance(model, Predictor)
            and model.cooccurrence_ is not None
        ):
            # Guessed labels came from the other words of the same texts: share the weight by them.
            own = sparse.diags_array(weights[novel])
            evidence = (own.sign() @ model.cooccurrence_[novel] * self.coef[row]).tocsr().maximum(0)
            totals = evidence.sum(axis=1)
            shares = evidence[:, self.named] * (1 / np.where(totals, totals, 1))[:, None]
            return (own @ shares).astype(np.float32).toarray()
        return np.zeros((len(novel), len(self.named)), np.float32)

    @cached_property
    def _blend(self) -> np.ndarray:
        """(U_SᵀU_S)⁺ U_Sᵀ, for the named ones of the shared features S."""
        basis = self.model.target_basis_
        shared = basis[self.model.census_.shared].astype(float)
        inverse = np.linalg.pinv(shared.T @ shared, rcond=1e-10, hermitian=True)
        return (inverse @ basis[self.named].T).astype(basis.dtype)
