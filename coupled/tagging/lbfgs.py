"""L-BFGS for millions of weights. SciPy's has no single precision and no preconditioner."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.linalg import get_blas_funcs

_MEMORY = 5
_PATIENCE = 5
_BACKTRACKS = 30


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    scales: np.ndarray,
    max_iter: int,
    tolerance: float,
) -> tuple[np.ndarray, bool]:
    """Minimise a convex function from zero (Nocedal and Wright, Algorithm 7.5).

    `objective` gives the value and gradient, and `scales` guesses the inverse Hessian's diagonal.
    Returns the point, and whether the value stopped falling by `tolerance` of itself a step.
    """
    add_multiple = get_blas_funcs("axpy", [scales])
    point = np.zeros_like(scales)
    value, gradient = objective(point)
    values = deque([value], maxlen=_PATIENCE + 1)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_MEMORY)
    size = value / max(float(gradient @ (scales * gradient)), value, 1e-30)
    for _ in range(max_iter):
        step = -gradient
        shares = []
        for moved, change, curvature in reversed(history):
            shares.append(float(moved @ step) / curvature)
            add_multiple(change, step, a=-shares[-1])
        step *= scales
        step *= size
        for moved, change, curvature in history:
            add_multiple(moved, step, a=shares.pop() - float(change @ step) / curvature)

        for _ in range(_BACKTRACKS):
            trial = point + step
            trial_value, trial_gradient = objective(trial)
            if trial_value <= value + 1e-4 * float(gradient @ step):
                break
            step *= 0.3
        else:
            return point, True  # rounding hides any further fall

        change = np.subtract(trial_gradient, gradient, out=gradient)
        if (curvature := float(step @ change)) > 0:
            history.append((step, change, curvature))
            size = curvature / float(change @ (scales * change))
        point, value, gradient = trial, trial_value, trial_gradient
        values.append(value)
        if len(values) > _PATIENCE and values[0] - value <= _PATIENCE * tolerance * abs(value):
            return point, True
    return point, False
