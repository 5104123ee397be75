"""Figure 2 and Equation 1 of the paper. Π = UUᵀ is never formed: we keep the basis U."""

from collections.abc import Callable
from functools import reduce
from operator import matmul
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

Matrix: TypeAlias = np.ndarray | sparse.csr_array

_BLOCK_ROWS = 4096
_HELD_ROWS = 16_000
_SKETCH_ROWS = 8000
_DOUBLE_PRECISION_CELLS = 2_000_000


def random_views(n_features: int, rng: np.random.RandomState) -> np.ndarray:
    """Step 1a: True for a random half of the features."""
    return rng.permutation(n_features) % 2 == 0


def most_frequent(counts: np.ndarray, among: np.ndarray, k: int) -> np.ndarray:
    """Step 1b: the k most frequent features of the mask `among` that occur at all."""
    candidates = np.flatnonzero(among & (counts > 0))
    return candidates[np.argsort(-counts[candidates], kind="stable")[:k]]


class CrossProducts:
    """Figure 2 for one domain. Its statistics are sums over rows, so rows arrive in batches.

    Sparse rows are far smaller than their cross-products, so they are held until they are many.
    """

    def __init__(self, counts: np.ndarray, views: np.ndarray, eligible: np.ndarray, k: int) -> None:
        self.features = [np.flatnonzero(view & (counts > 0)) for view in (views, ~views)]
        self.pivots = [most_frequent(counts, other & eligible, k) for other in (~views, views)]
        self.shapes = [(len(f), len(p)) for f, p in zip(self.features, self.pivots, strict=True)]
        self.dtype = np.float32 if np.prod(self.shapes[0]) > _DOUBLE_PRECISION_CELLS else np.float64
        self.squares = np.zeros(len(counts))
        self.held: list[sparse.csr_array] = []
        self.sums: list[np.ndarray] = []

    def add(self, rows: sparse.csr_array, for_each: Callable = map) -> None:
        self.held.append(rows.astype(self.dtype, copy=False))
        self.squares += self.held[-1].power(2).sum(axis=0)
        if not self.sums and sum(held.shape[0] for held in self.held) <= _HELD_ROWS:
            return
        self.sums = self.sums or [np.zeros(shape, self.dtype) for shape in self.shapes]
        by_feature = self._release()

        def add_view(view: int) -> None:
            features, pivots = self._factors(by_feature, view)
            for start in range(0, features.shape[0], _BLOCK_ROWS):
                block = slice(start, start + _BLOCK_ROWS)
                self.sums[view][block] += features[block] @ pivots

        list(for_each(add_view, (0, 1)))

    def basis(self, n_components: int) -> np.ndarray:
        """Step 1d: the two views' bases, side by side on their own rows. Call it once."""
        by_feature, parts = None if self.sums else self._release(), []
        for view, width in enumerate(((n_components + 1) // 2, n_components // 2)):
            factors = [self.sums[view]] if self.sums else self._factors(by_feature, view)
            squares = self.squares[self.features[view]], self.squares[self.pivots[view]]
            parts.append(view_basis(factors, *squares, width))
        split = parts[0].shape[1]
        basis = np.zeros((len(self.squares), split + parts[1].shape[1]), self.dtype)
        basis[self.features[0], :split], basis[self.features[1], split:] = parts
        return basis

    def _release(self) -> sparse.csr_array:
        held, self.held = self.held, []
        return sparse.vstack(held, format="csr").T.tocsr()

    def _factors(self, by_feature: sparse.csr_array, view: int) -> list[Matrix]:
        """Two matrices whose product is the view's cross-product."""
        return [by_feature[self.features[view]], by_feature[self.pivots[view]].T.toarray(order="C")]


def view_basis(
    factors: list[Matrix], squares: np.ndarray, pivot_squares: np.ndarray, n_components: int
) -> np.ndarray:
    """Steps 1c and 1d for one view: the top left singular vectors of its correlations.

    Parameters
    ----------
    factors : matrices whose product, (D, k), is the sum over rows of each feature times each pivot
        of the other view.
    squares, pivot_squares : (D,) and (k,), the sums of their squares.

    Returns
    -------
    basis : (D, h) with orthonormal columns; h is below `n_components` only where the rank is.
    """
    dtype = np.result_type(factors[0].dtype, np.float32)
    n_features, n_pivots = len(squares), len(pivot_squares)
    n_components = min(n_components, n_features, n_pivots)
    if n_components == 0:
        return np.zeros((n_features, 0), dtype)
    row_scale, pivot_scale = (inverse_root(s).astype(dtype) for s in (squares, pivot_squares))

    # The spectrum is too flat for power iteration. So the k×k Gram matrix of a sketch of the
    # correlations proposes directions, and the whole of them chooses among those.
    sketch = dense(reduce(matmul, factors, _sketcher(row_scale, max(_SKETCH_ROWS, 6 * n_pivots))))
    sketch *= pivot_scale
    _, proposed = _top_axes(sketch, min(2 * n_components, n_pivots))
    narrowed = pivot_scale[:, None] * proposed
    for factor in reversed(factors):
        narrowed = factor @ narrowed
    narrowed *= row_scale[:, None]
    energy, axes = _top_axes(narrowed, n_components)
    above_rounding = energy > max(energy[0], 0) * 100 * np.finfo(dtype).eps
    return fix_signs(narrowed @ (axes[:, above_rounding] / np.sqrt(energy[above_rounding])))


def _sketcher(scale: np.ndarray, most_rows: int) -> sparse.csr_array:
    """Scales rows, and adds them with random signs into `most_rows`. With fewer, it is exact."""
    rows = np.arange(len(scale))
    signs = np.random.default_rng(0).choice(np.array([-1, 1], scale.dtype), len(scale))
    return sparse.csr_array((signs * scale, (rows % most_rows, rows)))


def _top_axes(matrix: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The n largest squared singular values, and their right singular vectors."""
    width = matrix.shape[1]
    # NumPy and SciPy each bring a BLAS, and their threads compete, so both steps are SciPy's.
    gram = linalg.get_blas_funcs("syrk", [matrix])(1.0, matrix.T, lower=True)
    energy, axes = linalg.eigh(gram, subset_by_index=(width - n, width - 1))
    return energy[::-1], axes[:, ::-1]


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
