"""Figure 2 and Equation 1 of the paper. Π = UUᵀ is never formed: we keep the basis U."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

_BLOCK_ROWS = 4096
_DOUBLE_PRECISION_CELLS = 2_000_000


def random_views(n_features: int, rng: np.random.RandomState) -> np.ndarray:
    """Step 1a: True for a random half of the features."""
    return rng.permutation(n_features) % 2 == 0


def most_frequent(counts: np.ndarray, among: np.ndarray, k: int) -> np.ndarray:
    """Step 1b: the k most frequent features of the mask `among` that occur at all."""
    candidates = np.flatnonzero(among & (counts > 0))
    return candidates[np.argsort(-counts[candidates], kind="stable")[:k]]


class CrossProducts:
    """Figure 2 for one domain. Its statistics are sums over rows, so rows arrive in batches."""

    def __init__(self, counts: np.ndarray, views: np.ndarray, eligible: np.ndarray, k: int) -> None:
        self.features = [np.flatnonzero(view & (counts > 0)) for view in (views, ~views)]
        self.pivots = [most_frequent(counts, other & eligible, k) for other in (~views, views)]
        shapes = [(len(f), len(p)) for f, p in zip(self.features, self.pivots, strict=True)]
        self.dtype = np.float32 if np.prod(shapes[0]) > _DOUBLE_PRECISION_CELLS else np.float64
        self.sums = [np.zeros(shape, self.dtype) for shape in shapes]
        self.squares = np.zeros(len(counts))

    def add(self, rows: sparse.csr_array, for_each: Callable = map) -> None:
        by_feature = rows.T.tocsr().astype(self.dtype, copy=False)
        self.squares += by_feature.power(2).sum(axis=1)

        def add_view(view: int) -> None:
            features = self.features[view]
            pivots = by_feature[self.pivots[view]].T.toarray(order="C")
            for start in range(0, len(features), _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                self.sums[view][block] += by_feature[features[block]] @ pivots

        list(for_each(add_view, (0, 1)))

    def basis(self, n_components: int) -> np.ndarray:
        """Step 1d: the two views' bases, side by side on their own rows."""
        blocks = []
        for view, width in enumerate(((n_components + 1) // 2, n_components // 2)):
            features, pivots = self.features[view], self.pivots[view]
            part = view_basis(self.sums[view], self.squares[features], self.squares[pivots], width)
            blocks.append(np.zeros((len(self.squares), part.shape[1]), self.dtype))
            blocks[-1][features] = part
        return np.hstack(blocks)


def view_basis(
    cross_product: Matrix, squares: np.ndarray, pivot_squares: np.ndarray, n_components: int
) -> np.ndarray:
    """Steps 1c and 1d for one view: the top left singular vectors of its correlations.

    Parameters
    ----------
    cross_product : (D, k), the sum over rows of each feature times each pivot of the other view.
    squares, pivot_squares : (D,) and (k,), the sums of their squares.

    Returns
    -------
    basis : (D, h) with orthonormal columns; h is below `n_components` only where the rank is.
    """
    dtype = np.result_type(cross_product.dtype, np.float32)
    n_features, n_pivots = cross_product.shape
    n_components = min(n_components, n_features, n_pivots)
    if n_components == 0:
        return np.zeros((n_features, 0), dtype)
    row_scale = inverse_root(squares).astype(dtype)[:, None]
    pivot_scale = inverse_root(pivot_squares)

    # The spectrum is too flat for power iteration, but the k×k Gram matrix is small and exact.
    gram = np.zeros((n_pivots, n_pivots))
    for start in range(0, n_features, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = dense(cross_product[rows]) * row_scale[rows]
        gram += block.T @ block
    gram *= np.outer(pivot_scale, pivot_scale)
    energy, right = linalg.eigh(gram, subset_by_index=(n_pivots - n_components, n_pivots - 1))
    above_rounding = energy > max(energy[-1], 0) * 100 * np.finfo(dtype).eps
    right = (right[:, above_rounding] / np.sqrt(energy[above_rounding]))[:, ::-1]
    return fix_signs(row_scale * (cross_product @ (pivot_scale[:, None] * right).astype(dtype)))


def equation_1(
    rows: sparse.csr_array, target_basis: np.ndarray, source_basis: np.ndarray, shared: np.ndarray
) -> np.ndarray:
    """Each row as (U_tᵀ x, U_sᵀ (I − P_st) x): mask first, then project."""
    return np.hstack([rows @ target_basis, masked(rows, ~shared) @ source_basis], dtype=np.float64)


def masked(rows: sparse.csr_array, keep: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((rows.data * keep[rows.indices], rows.indices, rows.indptr), rows.shape)


def restrict(columns: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """The orthonormal basis nearest to `columns` once rows outside the mask `keep` are zero."""
    columns = columns * keep[:, None]
    energy, axes = np.linalg.eigh(columns.T @ columns)
    spanned = energy > energy.max(initial=0) * 100 * np.finfo(columns.dtype).eps
    whitening = axes[:, spanned] / np.sqrt(energy[spanned])
    return columns @ (whitening @ axes.T if spanned.all() else whitening)


def fix_signs(columns: np.ndarray) -> np.ndarray:
    """Make each column's largest entry positive, so that results repeat across machines."""
    if columns.size:
        columns *= np.where(columns.max(axis=0) >= -columns.min(axis=0), 1, -1).astype(np.int8)
    return columns


def inverse_root(values: np.ndarray) -> np.ndarray:
    """values ** -0.5, and 0 for 0."""
    return np.divide(1, np.sqrt(values), out=np.zeros(len(values)), where=values > 0)


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
