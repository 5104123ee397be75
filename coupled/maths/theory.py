"""Theorems 4 and 5, and the label advice that follows from Theorem 5."""

from dataclasses import dataclass

import numpy as np

_ZERO = 1e-10


@dataclass
class Moments:
    """Uncentred second moments of the design f(x) = (Π_t x, Π_s [x]_{s,⊥}, 1).

    The first h coordinates are Π_t's, h being the width of the target basis.
    """

    source: np.ndarray
    """Σ f fᵀ over the labelled source rows."""
    labelled_target: np.ndarray
    """Σ f fᵀ over the labelled target rows."""
    target: np.ndarray
    """The mean of f fᵀ over all target rows."""
    noise_variance: float
    """Least squares' estimate of Var(Y | X); NaN where there is none."""

    @classmethod
    def of(
        cls, design: np.ndarray, Y: np.ndarray, from_target: np.ndarray, target_block: np.ndarray
    ) -> "Moments":
        F, T = padded(design, design.shape[1]), padded(target_block, design.shape[1])
        source, labelled_target = (F[rows].T @ F[rows] for rows in (~from_target, from_target))
        coef, _, rank, _ = np.linalg.lstsq(source + labelled_target, F.T @ Y, rcond=1e-13)
        # With few rows to spare the residuals say nothing, and the labels' variance is a ceiling.
        spare = len(Y) - rank
        noise = ((Y - F @ coef) ** 2).sum() / spare if spare >= 5 else Y.var(axis=0).sum()
        return cls(source, labelled_target, T.T @ T / len(T), float(noise))

    def training(self, n_source: float | None = None, more_target: float = 0) -> np.ndarray:
        """FᵀF, or what it would be with `n_source` like rows and further random target ones."""
        scale = 1 if n_source is None else n_source / self.source[-1, -1]
        return scale * self.source + self.labelled_target + more_target * self.target


def padded(block: np.ndarray, width: int) -> np.ndarray:
    """Rows of f(x): `block`, zeros up to `width`, and the intercept's one."""
    zeros = np.zeros((len(block), width - block.shape[1]))
    return np.hstack([block, zeros, np.ones((len(block), 1))])


def shared_reach(target_basis: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Theorem 4: the squared singular values of U_t's shared rows, falling, and their directions.

    Π_t X_{s,t} = Π_t X_t exactly when none is zero.
    """
    rows = target_basis[shared].astype(np.float64)
    reach, directions = np.linalg.eigh(rows.T @ rows)
    reach = np.where(reach > _ZERO, np.minimum(reach, 1), 0)
    return reach[::-1], directions[:, ::-1]


def theorem_5_eigenvalues(
    training: np.ndarray, target: np.ndarray, h: int
) -> tuple[np.ndarray, np.ndarray]:
    """The λ_i of Σ_{s→t} in coordinates where Σ_t = I, rising, and their directions in Π_t."""
    whitening = _inverse_root(target[:h, :h])[0]
    source_to_target = training[:h, :h] / training[-1, -1]
    eigenvalues, axes = np.linalg.eigh(whitening.T @ source_to_target @ whitening)
    eigenvalues[eigenvalues <= _ZERO * eigenvalues.max(initial=1)] = 0
    return eigenvalues, whitening @ axes


def regret_trace(training: np.ndarray, target: np.ndarray) -> tuple[float, int]:
    """tr(Σ (FᵀF)⁺), and the number of target directions outside F's span, which it leaves out."""
    # Give the intercept the features' scale, so that rank does not depend on their units.
    scale = np.ones(len(target))
    scale[-1] = np.sqrt(target.diagonal()[:-1].max(initial=0)) or 1
    training, target = (moment * np.outer(scale, scale) for moment in (training, target))
    root, null = _inverse_root(training)
    outside = np.linalg.eigvalsh(null.T @ target @ null) > 100 * _ZERO * target.max()
    return float(np.trace(root.T @ target @ root)), int(outside.sum())


def most_informative(
    pool: np.ndarray, training: np.ndarray, target: np.ndarray, alpha: float, n: int
) -> np.ndarray:
    """Greedily, the `n` rows of `pool` that most lower tr(Σ (FᵀF + αI)⁻¹)."""
    penalty = np.full(len(target), max(alpha, 1e-8 * training.diagonal()[:-1].max(), 1e-30))
    penalty[-1] = 0
    inverse = np.linalg.inv(training + np.diag(penalty))
    pulled = pool @ inverse
    leverage, fall = (pulled * pool).sum(axis=1), (pulled @ target * pulled).sum(axis=1)
    chosen: list[int] = []
    for _ in range(min(n, len(pool))):
        gain = fall / (1 + leverage)
        gain[chosen] = -np.inf
        best = int(gain.argmax())
        chosen.append(best)
        # Sherman-Morrison, applied to the two quadratic forms of every row.
        step = inverse @ pool[best] / np.sqrt(1 + leverage[best])
        overlap = pool @ step
        fall += overlap * (
            overlap * (step @ target @ step) - 2 * (pool @ (inverse @ target @ step))
        )
        leverage -= overlap**2
        inverse -= np.outer(step, step)
    return np.array(chosen, dtype=np.intp)


def _inverse_root(moment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R with RRᵀ = moment⁺, and a basis of the null space."""
    energy, axes = np.linalg.eigh(moment)
    spanned = energy > _ZERO * energy.max(initial=0)
    return axes[:, spanned] / np.sqrt(energy[spanned]), axes[:, ~spanned]
