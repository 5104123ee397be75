"""A model's diagnostics as small tables, of a size that does not grow with the model's."""

from typing import Any

import numpy as np
import pandas as pd

from coupled._linalg import fix_signs, most_frequent
from coupled.diagnostics.theorems import bound_at, generalization_bound, transfer_check
from coupled.diagnostics.words import Tracer, largest, sides, target_features, whole_words
from coupled.study.privacy import MIN_TEXTS

_FEATURES = 300
_MAP_WORDS = 250


def subspace_tables(
    model: Any, public: np.ndarray, features: pd.DataFrame | None, samples: dict[str, list] | None
) -> dict[str, pd.DataFrame]:
    """Theorems 4 and 5. `features`, which need weights, are those to put on the map."""
    transfer, tables = transfer_check(model), {}
    tables["reach"], tables["reach_words"], directions = _directions(
        model, public, transfer.directions, shared=transfer.shared, novel=transfer.novel
    )
    if samples:
        tables["documents"] = _document_points(model, directions, samples)
    if features is not None:
        bound = generalization_bound(model)
        inverse = np.divide(
            1, bound.eigenvalues, out=np.zeros(len(bound.eigenvalues)), where=bound.eigenvalues > 0
        )
        columns = {"eigenvalue": bound.eigenvalues, "part": inverse / (inverse.sum() or 1)}
        tables["eigenvalues"], tables["eigenvalue_words"], _ = _directions(
            model, public, bound.directions, **columns
        )
        tables["word_map"] = word_map(model, public, features)
        if np.isfinite(bound.noise_variance):
            tables["bound_curve"] = bound_curve(model, bound.n, bound.alpha)
    return tables


def groups(model: Any) -> np.ndarray:
    census = model.census_
    return np.select([census.novel, census.shared], ["novel", "shared"], "source-only")


def split_table(model: Any) -> pd.DataFrame:
    census, group = model.census_, groups(model)
    amounts = {
        "Vocabulary": (census.source + census.target) > 0,
        "Source text": census.source,
        "Target text": census.target,
    }
    rows = [
        (
            of,
            name,
            int(amount[group == name].sum()),
            amount[group == name].sum() / max(amount.sum(), 1),
        )
        for of, amount in amounts.items()
        for name in ("source-only", "shared", "novel")
    ]
    return pd.DataFrame(rows, columns=["of", "group", "count", "share"])


def feature_tables(model: Any, public: np.ndarray) -> dict[str, pd.DataFrame]:
    by_side = sides(model)
    features = target_features(model, max(_FEATURES // len(by_side), 2), among=public)
    candidates, tracer = np.flatnonzero(public & model.census_.novel), Tracer(model, public)
    positions = dict(zip(model.census_.names[candidates], candidates, strict=True))
    links, partners, routes = [], [], []
    for side, names in features.groupby("side", sort=False)["feature"]:
        novel, row = names.map(positions).to_numpy(), by_side[side][0]
        for name, position, givers in zip(names, novel, tracer.givers(novel, row, 8), strict=True):
            links += [(name, str(side), *giver) for giver in givers]
            partners.append(", ".join([*dict.fromkeys(giver[0] for giver in givers)][:3]))
            routes.append({f"by {by}": part[row, position] for by, part in tracer.routes.items()})
    features = features.assign(side=features["side"].astype(str), coupled_to=partners)
    return {
        "features": features.join(pd.DataFrame(routes)),
        "couplings": pd.DataFrame(
            links, columns=["novel", "side", "feature", "route", "contribution"]
        ).astype({"contribution": float}),
    }


def word_map(model: Any, public: np.ndarray, features: pd.DataFrame) -> pd.DataFrame:
    """Words placed by how they vary with Π_t x, which puts both views' words on one map."""
    census, basis, coef = model.census_, model.target_basis_, np.atleast_2d(model.coef_)
    h, strength = basis.shape[1], np.abs(coef).max(axis=0) * np.sqrt(census.target)
    shown = public & whole_words(model) & basis.any(axis=1)
    listed = np.zeros(len(shown), bool)
    listed[shown] = pd.Index(census.names[shown]).isin(features["feature"])
    words = np.concatenate(
        [
            most_frequent(strength + 1e-30, shown & census.shared, _MAP_WORDS),
            most_frequent(strength + 1e9 * listed + 1e-30, shown & census.novel, _FEATURES),
        ]
    )
    root, vectors = _covariance_root(model), map_vectors(model, words)
    plane = np.zeros((h, 0))
    if len(coef) == 1:
        along = root.T @ (coef[0].astype(basis.dtype) @ basis)
        plane = along[:, None] / (np.linalg.norm(along) or 1)
    rest = vectors - vectors @ plane @ plane.T
    rest -= rest.sum(axis=0) / max(len(rest), 1)
    spread = fix_signs(np.linalg.eigh(rest.T @ rest)[1][:, ::-1].copy())
    x, y = (vectors @ np.hstack([plane, spread, np.zeros((h, 1))])[:, :2]).T
    columns = {"feature": census.names[words], "group": groups(model)[words], "x": x, "y": y}
    return pd.DataFrame(columns | {"texts": census.target[words], "strength": strength[words]})


def map_vectors(model: Any, words: Any) -> np.ndarray:
    """Of length 1, for the features at those positions. The map is a plane through these."""
    vectors = model.target_basis_[words] @ _covariance_root(model)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30)


def _covariance_root(model: Any) -> np.ndarray:
    moment, h = model.moments_.target, model.target_basis_.shape[1]
    energy, axes = np.linalg.eigh(moment[:h, :h] - np.outer(moment[:h, -1], moment[:h, -1]))
    return axes * np.sqrt(np.maximum(energy, 0))


def bound_curve(model: Any, n: int, alpha: float | None) -> pd.DataFrame:
    """The regrets against the number of labelled source rows, were they like those at hand."""
    h, rows = model.target_basis_.shape[1], []
    for n_source in np.unique(np.geomspace(max(n / 10, 2), n * 100, 13).round()):
        bound = bound_at(model.moments_, h, n_source=n_source, alpha=alpha)
        rows.append((bound.n, bound.paper_finite, bound.exact_finite, bound.penalised))
    table = pd.DataFrame(rows, columns=["labels", "paper", "exact", "penalised"])
    return table.dropna(axis=1)


def _directions(
    model: Any, public: np.ndarray, directions: np.ndarray, **columns: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """A row for each direction of Π_t; each one's largest shared and novel words; and the
    directions themselves, turned so that the largest word is positive."""
    census, basis, group = model.census_, model.target_basis_, groups(model)
    # All the words of one target text load alike, so rare ones would only spell that text out.
    shown = public & (census.target >= MIN_TEXTS) & whole_words(model)
    among = np.flatnonzero(shown)
    kinds = {6: np.flatnonzero(census.shared[among]), 4: np.flatnonzero(census.novel[among])}
    rows: list[Any] = []
    captions, signs = [], []
    for number, loading in enumerate(directions.T.astype(basis.dtype) @ basis[among].T, 1):
        size = np.abs(loading)
        top = np.concatenate([words[largest(size[words], n)] for n, words in kinds.items()])
        top = top[largest(size[top], len(top))]
        first, names = loading[top[:1]].sum() or 1, census.names[among[top]]
        shares = loading[top] ** 2 / np.sum(directions[:, number - 1] ** 2)
        found = zip(names, group[among[top]], loading[top] / first, shares, strict=True)
        rows += [(number, *word) for word in found]
        captions.append(", ".join(names[:4]))
        signs.append(np.sign(first))
    table = pd.DataFrame({"direction": np.arange(len(captions)) + 1, **columns, "words": captions})
    words = pd.DataFrame(rows, columns=["direction", "feature", "group", "loading", "share"])
    numbers = {"direction": int, "loading": float, "share": float}  # also where there is no row
    return table, words.astype(numbers), directions * signs


def _document_points(model: Any, directions: np.ndarray, samples: dict[str, list]) -> pd.DataFrame:
    """Where texts of each domain lie on Theorem 4's directions."""
    tables = []
    for domain, texts in samples.items():
        points = (model.vectorise(texts) @ model.target_basis_) @ directions
        names = [str(number + 1) for number in range(points.shape[1])]
        tables.append(pd.DataFrame(points, columns=names).assign(domain=domain))
    return pd.concat(tables, ignore_index=True)
