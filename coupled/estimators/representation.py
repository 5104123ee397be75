"""Everything that is learned without labels, in two passes: the features, then Figure 2."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import clone

from coupled import limits, progress
from coupled.errors import InputError
from coupled.estimators.methods import Method
from coupled.estimators.options import Options
from coupled.maths.projection import CrossProducts, random_views, restrict
from coupled.text.batches import Batch, join, map_batches
from coupled.text.census import Census, document_counts
from coupled.text.columns import Columns, column_names
from coupled.text.vocabulary import DistinctCounts, Vocabulary, learn_vocabulary

SAMPLE_ROWS = 30_000
SAMPLE_ENTRIES = 8_000_000


@dataclass
class Representation:
    features: Vocabulary | Columns
    census: Census
    target_basis: np.ndarray
    source_basis: np.ndarray
    target_sample: sparse.csr_array
    """All the target's rows, or a random sample where they are many."""


def learn_representation(
    options: Options,
    method: Method,
    source: Iterable[Batch],
    target: Iterable[Batch],
    rng: np.random.RandomState,
) -> Representation:
    features, rough, read = _first_pass(options, source, target)
    n_features = len(rough.names)
    views = _views(options.views, rough.names, rng)
    sample = _Sample(n_features, rng)
    counts = {domain: np.zeros(n_features, np.int64) for domain in ("source", "target")}

    def second_pass(*domains: str) -> Iterator[sparse.csr_array]:
        for domain in domains:
            done = 0
            for rows in read(domain):
                counts[domain] += document_counts(rows)
                if domain == "target":
                    sample.add(rows)
                yield rows
                done += rows.shape[0]
                progress.announce(f"Learned from {done:,} {domain} rows")

    def basis(wanted: bool, *domains: str) -> np.ndarray:
        holding = sum((getattr(rough, domain) for domain in domains), np.zeros(n_features, int))
        batches = second_pass(*domains)
        if not wanted or not holding.any():
            for _ in batches:
                pass
            return np.zeros((n_features, 0), np.float32)
        if options.projection is not None:
            return restrict(_own_basis(options.projection, domains[-1], batches), holding > 0)
        eligible = rough.shared if method.pooled else holding > 0
        return _figure_2(options, holding, views, eligible, batches)

    if method.pooled:
        pooled = basis(True, "source", "target")
        source_basis, target_basis = (restrict(pooled, count > 0) for count in counts.values())
    else:
        source_basis = basis(method.source_block, "source")
        target_basis = basis(method.target_block, "target")
    census = Census(rough.names, counts["source"], counts["target"])
    return Representation(features, census, target_basis, source_basis, sample.kept)


def _first_pass(
    options: Options, source: Iterable[Batch], target: Iterable[Batch]
) -> tuple[Vocabulary | Columns, Census, Callable[[str], Iterable[sparse.csr_array]]]:
    """The features, their counts, and a way to read a domain's rows as those features."""
    domains, first = {"source": source, "target": target}, next(iter(source))
    vectorizer, names = options.vectorizer, options.feature_names
    if isinstance(first, list) and isinstance(vectorizer, str | None):
        form = vectorizer or "words"
        counted = {
            name: DistinctCounts(rows, form, options.n_jobs) for name, rows in domains.items()
        }
        vocabulary, census = learn_vocabulary(
            counted["source"], counted["target"], form, options.max_features
        )
        return vocabulary, census, lambda domain: map(vocabulary.weigh, counted[domain])

    if isinstance(first, list):
        vectorizer = clone(vectorizer).fit(join([*source, *target]))
        if names is None and hasattr(vectorizer, "get_feature_names_out"):
            names = vectorizer.get_feature_names_out()
        columns = Columns(column_names(names, vectorizer.transform(first[:1]).shape[1]), vectorizer)
    else:
        names = getattr(options, "feature_names_in_", None) if names is None else names
        columns = Columns(column_names(names, first.shape[1]))

    def read(domain: str) -> Iterable[sparse.csr_array]:
        return map_batches(columns.transform, domains[domain], options.n_jobs)

    none = np.zeros(len(columns.names), np.int64)
    in_source, in_target = (sum(map(document_counts, read(domain)), none) for domain in domains)
    return columns, Census(columns.names, in_source, in_target), read


def _views(views: Any, names: np.ndarray, rng: np.random.RandomState) -> np.ndarray:
    if views is None:
        return random_views(len(names), rng)
    mask = np.asarray(views(names) if callable(views) else views)
    if mask.shape != names.shape or set(np.unique(mask)) != {0, 1}:
        raise InputError(
            f"views must be True for some of the {len(names):,} features and False for the rest. "
            "For text, pass a function from the array of feature names to that mask."
        )
    return mask.astype(bool)


def _figure_2(
    options: Options,
    counts: np.ndarray,
    views: np.ndarray,
    eligible: np.ndarray,
    batches: Iterable[sparse.csr_array],
) -> np.ndarray:
    n_features = int(np.count_nonzero(counts))
    cells, what = n_features * min(options.n_pivots, n_features), "Features times n_pivots"
    limits.refuse_above(limits.CROSS_PRODUCT_CELLS, cells, what, "Lower either.")
    sums = CrossProducts(counts, views, eligible, options.n_pivots)
    # The sums are too large to send between machines, so they stay on this one.
    threads = Parallel(options.n_jobs, require="sharedmem")
    for rows in batches:
        sums.add(rows, lambda work, parts: threads(delayed(work)(part) for part in parts))
    return sums.basis(options.n_components)


def _own_basis(projection: Any, domain: str, batches: Iterable[sparse.csr_array]) -> np.ndarray:
    if isinstance(projection, tuple | list):
        projection = projection[domain == "target"]
    rows = sparse.vstack(list(batches), format="csr")
    # Some transformers refuse sparse rows, and a small or well-filled matrix is cheap to expand.
    cheap = rows.shape[0] * rows.shape[1] < max(1_000_000, 4 * rows.nnz)
    fitted = clone(projection, safe=False).fit(rows.toarray() if cheap else rows)
    components: Any = getattr(fitted, "components_", None)
    if np.shape(components)[1:] != rows.shape[1:]:
        raise InputError("projection must have components_ once fitted, with a column a feature.")
    return np.asarray(components.toarray() if sparse.issparse(components) else components, float).T


class _Sample:
    """A bounded, uniform sample of a stream of rows, in their order."""

    def __init__(self, n_features: int, rng: np.random.RandomState) -> None:
        self.rng = np.random.default_rng(rng.randint(2**31))
        self.kept = sparse.csr_array((0, n_features), dtype=np.float32)
        self.lots, self.cutoff = np.zeros(0), 1.0

    def add(self, rows: sparse.csr_array) -> None:
        lots = self.rng.random(rows.shape[0])
        self.kept = sparse.vstack([self.kept, rows[lots < self.cutoff]], format="csr")
        self.lots = np.concatenate([self.lots, lots[lots < self.cutoff]])
        order = np.argsort(self.lots)
        entries = np.cumsum(np.diff(self.kept.indptr)[order])
        room = min(SAMPLE_ROWS, 1 + int(np.searchsorted(entries, SAMPLE_ENTRIES)))
        if room < len(order):
            self.cutoff = self.lots[order[room]]
            self.kept, self.lots = (a[self.lots < self.cutoff] for a in (self.kept, self.lots))
