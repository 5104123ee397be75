"""From least-squares scores to answers: clipped numbers, or class probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special


def as_logits(scores: np.ndarray) -> np.ndarray:
    """One column a class; a single column of scores stands for two classes."""
    return np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores


def class_shifts(logits: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """What to add to each class's logit so that the mean probabilities are `mix`."""
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30), dtype=np.float64)
    factor = np.ones(len(mix))
    for _ in range(300):
        correction = mix / (factor * (odds.T @ (1 / (odds @ factor))) / len(odds))
        factor *= correction
        if np.abs(correction - 1).max() < 1e-4:
            break
    return np.log(factor) - np.log(factor).mean()


@dataclass
class Clip:
    low: float = -np.inf
    high: float = np.inf
    usual_slope = 1.0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.clip(scores, self.low, self.high)

    def loss(self, scores: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> float:
        error = np.average((self(scores) - Y)[:, 0] ** 2, weights=weights)
        return weights.sum() / 2 * np.log(error + 1e-30)

    def shift(self, scores: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """What to add to the scores so that the mean answer is `mean`."""
        low, high = mean[0] - scores.max(), mean[0] - scores.min()
        slack = 1e-6 * (abs(low) + abs(high)) + 1e-12
        gap = lambda shift: self(scores + shift).mean() - mean[0]  # noqa: E731
        return np.array([optimize.brentq(gap, low - slack, high + slack)])


class Softmax:
    """For labels coded by `code`."""

    usual_slope = 6.0

    @staticmethod
    def code(classes: np.ndarray, n_classes: int) -> np.ndarray:
        """Centred one-hot columns; two classes need only one."""
        return (np.eye(n_classes) - 1 / n_classes)[:, int(n_classes == 2) :][classes]

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return special.softmax(as_logits(scores.astype(np.float64)), axis=1)

    def loss(self, scores: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> float:
        log_probabilities = special.log_softmax(as_logits(scores), axis=1)
        return -weights @ log_probabilities[np.arange(len(Y)), as_logits(Y).argmax(axis=1)]

    def shift(self, scores: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """What to add to the scores so that the mean probabilities, coded, are `mean`."""
        if scores.shape[1] > 1:
            return class_shifts(scores, np.maximum(mean + 1 / len(mean), 1e-6))
        return np.diff(class_shifts(as_logits(scores), 0.5 + mean[0] * np.array([-1, 1])))


Link = Clip | Softmax


def calibrate(
    link: Link, held_out: np.ndarray, Y: np.ndarray, weights: np.ndarray, shifted: bool = True
) -> tuple[float, np.ndarray]:
    """The slope and shift under which held-out scores answer best."""
    held_out = held_out.astype(np.float64)

    def shift(slope: float) -> np.ndarray:
        return link.shift(slope * held_out, Y.mean(axis=0)) if shifted else np.zeros(Y.shape[1])

    def loss(log_ratio: float) -> float:
        slope = link.usual_slope * np.exp(log_ratio)
        # The penalty keeps a handful of rows, or separable ones, from giving an extreme slope.
        return link.loss(slope * held_out + shift(slope), Y, weights) + log_ratio**2

    best = optimize.minimize_scalar(loss, bounds=(-4, 3), options={"xatol": 1e-2}).x
    slope = float(link.usual_slope * np.exp(best))
    return slope, shift(slope)
