"""The `refined` method: guarded self-training on raw features beside Π_t. See docs/refined.md."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from coupled import _ridge as ridge
from coupled._links import Link, as_logits, calibrate, class_shifts
from coupled._ridge import FOLDS
from coupled.problem import Problem
from coupled.refined import guards


@dataclass(frozen=True)
class Recipe:
    """One set of settings for every task. The ablation in benchmarks/ switches parts off."""

    rounds: int = 2 * FOLDS
    alpha: float = 1.5
    projection_scale: float = 2.5
    sharpness: float = 6.0
    contrast: bool = True
    guarded: bool = True
    estimate_mix: bool = True
    relevance: bool = True
    most_trust: float = 0.85
    mix_followed: float = 0.8
    least_share: float = 0.45
    target_row_weight: float = 3.0


RECIPE = Recipe()


@dataclass
class Averaged:
    """The mean of FOLDS fits, each of which left out a fold of the rows."""

    coef: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray
    self_trained: np.ndarray
    """The part of `coef` that rows with guessed labels put there."""


@dataclass
class Refinement:
    routes: dict[str, np.ndarray]
    """Parts of the target weights, by where they came from."""
    intercept: np.ndarray
    source_coef: np.ndarray
    source_intercept: np.ndarray
    alpha: float
    agreement: float
    trust: float
    mix: np.ndarray


def refine(
    labelled: Problem,
    raw: sparse.csr_array,
    basis: np.ndarray,
    single: np.ndarray,
    link: Link,
    alpha: float | None,
    rng: np.random.RandomState,
) -> Refinement:
    recipe, Y, levels = RECIPE, labelled.Y, labelled.levels
    n, n_features = labelled.rows.shape
    groups = ridge.repeats(sparse.vstack([labelled.rows, raw], format="csr"))
    raw = raw[~np.isin(groups[n:], groups[:n]) & (np.diff(raw.indptr) > 0)]
    trainer = _Trainer(labelled, raw, basis, alpha, recipe)
    known_mix = np.bincount(levels) / n

    plain = trainer.supervised(projection_scale=0, floor=2.0)
    plain_coef = plain.coef[:n_features]
    slope, shift = calibrate(link, plain.held_out[:n], Y, labelled.weights)
    source = slope * plain_coef, slope * plain.intercept + shift
    agreement = guards.agreement(raw, plain_coef, single, rng)
    usable = float(np.clip((agreement - 0.04) / 0.06, 0, 1)) if recipe.guarded else 1.0
    if usable == 0:
        routes = {"labelled rows": source[0]}
        return Refinement(routes, source[1], *source, trainer.alpha, agreement, 0.0, known_mix)

    relevance = guards.relevance(labelled.rows, raw)[:, None] if recipe.relevance else 1.0
    teacher = trainer.supervised(recipe.projection_scale, 0.2, relevance)
    votes = teacher.held_out - trainer.level_means.mean(axis=0)
    mix = guards.label_mix(votes[n:], votes[:n], levels) if recipe.estimate_mix else known_mix
    student = trainer.self_trained(teacher, mix) if recipe.rounds else teacher

    # Raw text of nearly one label has little to teach about the others.
    variety = min(1, (1 - mix @ mix) / (1 - known_mix @ known_mix))
    trust = usable * variety * recipe.most_trust if recipe.guarded else 1.0
    held_out = trust * student.held_out + (1 - trust) * plain.held_out
    slope, shift = calibrate(link, held_out[:n], Y, labelled.weights)
    expected = _followed_mix(known_mix, mix, recipe) @ trainer.level_means
    shift += usable * link.shift(slope * held_out[n:] + shift, expected)

    self_trained = trust * student.self_trained[:n_features]
    routes = {
        "projection": basis @ (trust * student.coef[n_features:]),
        "self-training": self_trained,
        "labelled rows": trust * student.coef[:n_features]
        - self_trained
        + (1 - trust) * plain_coef,
    }
    routes = {route: slope * part for route, part in routes.items()}
    intercept = slope * (trust * student.intercept + (1 - trust) * plain.intercept) + shift
    return Refinement(routes, intercept, *source, trainer.alpha, agreement, trust, mix)


class _Trainer:
    """Ridge fits on the labelled rows stacked above the raw ones, with the levels balanced."""

    def __init__(
        self,
        labelled: Problem,
        raw: sparse.csr_array,
        basis: np.ndarray,
        alpha: float | None,
        recipe: Recipe,
    ) -> None:
        self.recipe, self.n, self.Y = recipe, len(labelled.Y), labelled.Y
        rows = sparse.vstack([labelled.rows, raw], format="csr", dtype=np.float32)
        projected = sparse.csr_array((rows @ basis).astype(np.float32))
        self.design = sparse.hstack([rows, projected], format="csr")
        self.present = (rows != 0).astype(np.float32).T
        self.energy = rows.power(2).sum(axis=0) + np.float32(1e-20)
        self.alpha = recipe.alpha * self.energy.sum() / rows.shape[0] if alpha is None else alpha
        self.fold = ridge.repeats(rows) % FOLDS
        self.members = np.eye(labelled.levels.max() + 1)[labelled.levels]
        self.level_means = self.members.T @ self.Y / self.members.sum(axis=0)[:, None]
        self.weights = self.members @ _balancing(self.members.mean(axis=0))
        self.weights *= np.where(labelled.from_target, recipe.target_row_weight, 1)

    def supervised(
        self, projection_scale: float, floor: float, relevance: np.ndarray | float = 1.0
    ) -> Averaged:
        design, present = self.design[: self.n], self.present[:, : self.n]
        total = self._empty()
        for fold in range(FOLDS):
            used = self.fold[: self.n] != fold
            scale = self._scale(present, self.members * used[:, None], floor, projection_scale)
            scale[: present.shape[0]] *= relevance
            fit = ridge.solve(design, self.Y, self.alpha, self.weights * used, scale)
            self._include(total, fold, *fit)
        return total

    def self_trained(self, teacher: Averaged, mix: np.ndarray) -> Averaged:
        total, scores = self._empty(), teacher.held_out[self.n :]
        for remaining in reversed(range(self.recipe.rounds)):
            centred = scores - scores.mean(axis=0)
            logits = as_logits(centred * self.recipe.sharpness / (centred.std() + 1e-20))
            logits /= 1 if scores.shape[1] == 1 else 2
            guesses = special.softmax(logits + class_shifts(logits, mix), axis=1)
            balanced = guesses * _balancing(mix)
            weight = balanced.sum(axis=1)
            Y = np.vstack([self.Y, balanced @ self.level_means / weight[:, None]])

            fold = remaining % FOLDS
            used = self.fold != fold
            weights = np.concatenate([self.weights, weight]) * used
            members = np.vstack([self.members, guesses]) * used[:, None]
            scale = self._scale(self.present, members, 0.1, self.recipe.projection_scale)
            coef, intercept = ridge.solve(self.design, Y, self.alpha, weights, scale)
            all_scores = self.design @ coef + intercept
            scores = all_scores[self.n :]
            if remaining < FOLDS:
                self._include(total, fold, coef, intercept)
                # A ridge weight is a sum over the rows that hold the feature, so it splits by row.
                pull = (weights[:, None] * (Y - all_scores))[: self.n]
                by_labels = scale**2 * (self.design[: self.n].T @ pull) / max(self.alpha, 1e-20)
                total.self_trained += (coef - by_labels) / FOLDS
        return total

    def _scale(
        self, present: sparse.sparray, members: np.ndarray, floor: float, projection_scale: float
    ) -> np.ndarray:
        """Each feature's contrast: how much likelier it is in one level than in the others."""
        inside = present @ members.astype(np.float32)
        outside = inside.sum(axis=1, keepdims=True) - inside
        # One pseudo-count a level on average, shared out as the rows are, so rare means neutral.
        share = (inside.sum(axis=0) + 1) / (inside.sum() + inside.shape[1])
        odds = (inside / share + 2) / (outside / (1 - share) + 2)
        contrast = np.abs(np.log(odds[:, -self.Y.shape[1] :])) * self.recipe.contrast + floor
        contrast /= np.sqrt(self.energy @ contrast**2 / self.energy.sum())
        projected = np.full((self.design.shape[1] - len(inside), self.Y.shape[1]), projection_scale)
        return np.vstack([contrast, projected], dtype=np.float32)

    def _empty(self) -> Averaged:
        (n_rows, n_columns), n_outputs = self.design.shape, self.Y.shape[1]
        coef = np.zeros((n_columns, n_outputs), np.float32)
        return Averaged(coef, np.zeros(n_outputs), np.zeros((n_rows, n_outputs)), coef.copy())

    def _include(self, total: Averaged, fold: int, coef: np.ndarray, intercept: np.ndarray) -> None:
        total.coef += coef / FOLDS
        total.intercept += intercept / FOLDS
        total.held_out[self.fold == fold] = (self.design @ coef + intercept)[self.fold == fold]


def _followed_mix(known_mix: np.ndarray, mix: np.ndarray, recipe: Recipe) -> np.ndarray:
    """New texts may not share the raw text's mix, so the intercept follows it only part way."""
    least = recipe.least_share * known_mix
    above = np.maximum(known_mix + recipe.mix_followed * (mix - known_mix) - least, 0)
    return least + (1 - recipe.least_share) * above / above.sum()


def _balancing(mix: np.ndarray) -> np.ndarray:
    return np.minimum(1 / (len(mix) * mix), 3)
