"""Teachers, which learn from the labelled rows, and students, which learn from the raw ones too."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
from scipy import special

from coupled import _ridge
from coupled._links import as_logits, calibrate, class_shifts
from coupled.problem import Problem
from coupled.refined.settings import Settings
from coupled.refined.views import Fit, View


@dataclass
class Plan:
    """How much the evidence leaves to the students."""

    trusts: np.ndarray
    """Each one's share of its view."""
    teachable: float
    """What the first's would be beside a weaker teacher."""
    revision: float
    """How far their votes replace the guess at the mix."""


class Trainer:
    """Fits views of one problem, with its levels balanced."""

    def __init__(self, problem: Problem, first: View, settings: Settings) -> None:
        self.problem, self.settings, self.n = problem, settings, len(problem.Y)
        self.fold = _ridge.repeats(first.rows) % settings.folds
        self.in_target = np.append(problem.from_target, np.ones(len(self.fold) - self.n, bool))
        self.members = np.eye(problem.levels.max() + 1)[problem.levels]
        weighed = self.members.T * problem.sample_weights
        self.level_means = weighed @ problem.Y / weighed.sum(axis=1, keepdims=True)
        self.weights = problem.sample_weights / problem.sample_weights.mean()
        self.weights *= np.where(problem.from_target, settings.target_row_weight, 1)
        self._has_target_labels = problem.from_target.sum() >= 2 * settings.folds
        if self._has_target_labels:
            self.weights *= np.where(problem.from_target, 1, self._source_worth(first))

    def teacher(self, view: View, weights: np.ndarray | None = None) -> Fit:
        balanced = self._balanced(self.weights if weights is None else weights, np.inf)
        alpha = self.settings.teacher_alpha
        return self._by_folds(view, self.problem.Y, self.members, balanced, alpha)

    def voter(self, view: View) -> Fit:
        """A teacher whose scores the change of domain shifts least, so that it can tell the mix."""
        settings = replace(self.settings, projection=0)
        relevance = view.relevance(self.in_target, settings.relevance)
        weights, alpha = self._balanced(self.weights, np.inf), self.alpha(settings.student_alpha)
        return view.fit(self.problem.Y, self.members, weights, alpha, settings, relevance)

    def students(
        self,
        views: list[View],
        teachers: list[Fit],
        shares: np.ndarray,
        guess: np.ndarray,
        plan: Plan,
    ) -> tuple[list[Fit], np.ndarray]:
        """Each round, the views guess the raw rows' levels together, and each learns from that.

        It also returns the mix, which their votes may have moved from the `guess`.
        """
        settings, latest, mix = self.settings, teachers, guess
        labelled = self._balanced(self.weights, settings.most_balancing)
        rounds: list[list[Fit]] = []
        for number in range(-settings.rounds, 0):
            fold, is_early = number % settings.folds, number < -settings.folds
            alpha = self.alpha(settings.early_alpha if is_early else settings.student_alpha)
            together = self.together(views, [fit.scores for fit in latest], shares)
            guesses = self._guesses(together, mix, settings.sharpness)[self.n :]
            balancing = _balancing(mix, settings.most_balancing)
            guessed, weight = self._as_labels(guesses, balancing)
            Y = np.vstack([self.problem.Y, guessed])
            weights = np.append(labelled, weight) * (self.fold != fold)
            members = np.vstack([self.members * np.minimum(self.weights, 1)[:, None], guesses])
            latest = [view.fit(Y, members, weights, alpha, settings) for view in views]
            rounds = [*rounds, latest][-settings.folds :]
            scores = np.tensordot(shares, [fit.scores for fit in latest], 1)
            votes = self._votes(scores[self.in_target & views[-1].known], balancing)
            mix = guess + plan.revision * (votes - guess)
        return [self._averaged(list(last)) for last in zip(*rounds, strict=True)], mix

    def blend(self, view: View, teacher: Fit, student: Fit, trust: float) -> tuple[Fit, float]:
        """The student has the share `trust`, or less if held-out target labels speak against it."""
        student = student * (self.spread(view, teacher.scores) / self.spread(view, student.scores))
        if self._has_target_labels:
            blended = trust * student.held_out + (1 - trust) * teacher.held_out
            gain = self._target_loss(teacher.held_out) - self._target_loss(blended)
            trust *= float(special.expit(gain + self.settings.student_head_start))
        return student * trust + teacher * (1 - trust), trust

    def distilled(
        self, views: list[View], fits: list[Fit], shares: np.ndarray, mix: np.ndarray
    ) -> Fit:
        """The words, fitted to all views' scores. Unlike labels, those say how clear a case is."""
        settings = self.settings
        together = self.together(views, [fit.scores for fit in fits], shares)
        guesses = self._guesses(together, mix, settings.distilled_sharpness)
        Y, weights = self._as_labels(guesses, _balancing(mix, settings.most_balancing))
        weights[: self.n] *= self.weights * settings.distilled_source
        return self._by_folds(views[0], Y, guesses, weights, settings.distilled_alpha)

    def together(
        self, views: list[View], scores: list[np.ndarray], shares: np.ndarray
    ) -> np.ndarray:
        """Each row's mean score over the views that have it, each standardised on the target."""
        says = [share * view.known[:, None] for view, share in zip(views, shares, strict=True)]
        total = np.zeros(scores[0].shape)
        for view, own, say in zip(views, scores, says, strict=True):
            centred = own - own[self.in_target & view.known].mean(axis=0)
            total += say * centred / self.spread(view, own)
        return total / (sum(says) + 1e-12)

    def spread(self, view: View, scores: np.ndarray) -> float:
        return float(np.sqrt(scores[self.in_target & view.known].var(axis=0).mean())) or 1.0

    def calibrated(
        self, scores: np.ndarray, rows: np.ndarray, weights: np.ndarray
    ) -> tuple[float, float]:
        """The best slope for held-out scores of any scale, on some labelled rows, and its loss."""
        link, Y = self.problem.link, self.problem.Y[rows]
        scores, weights = scores[rows], weights[rows]
        # `calibrate` expects least squares' scores, which spread about half as far as their labels.
        usual = (self.problem.Y.std(axis=0).mean() / 2) / (scores.std(axis=0).mean() or 1)
        slope, shift = calibrate(link, usual * scores, Y, weights)
        return usual * slope, link.loss(usual * slope * scores + shift, Y, weights)

    def alpha(self, usual: float) -> float:
        """The user's penalty stands for the student's; the teacher's keeps its ratio to that."""
        settings, given = self.settings, self.problem.alpha
        if given is not None:
            return given * usual / settings.student_alpha
        return usual * min(1, settings.few_classes / len(self.level_means))

    def mix_of(self, weights: np.ndarray) -> np.ndarray:
        return (weights @ self.members + 1e-9) / (weights.sum() + 1e-9)

    def _balanced(self, weights: np.ndarray, most: float) -> np.ndarray:
        return weights * (self.members @ _balancing(self.mix_of(weights), most))

    def _guesses(self, scores: np.ndarray, mix: np.ndarray, sharpness: float) -> np.ndarray:
        """Every row's chance of each level, such that the raw rows have the `mix`."""
        logits = as_logits(scores)
        logits = logits * sharpness / _spread(logits[self.n :])
        return special.softmax(logits + class_shifts(logits[self.n :], mix), axis=1)

    def _as_labels(self, guesses: np.ndarray, balancing: np.ndarray) -> tuple[np.ndarray, ...]:
        """Labels and weights that stand for each row's being of every level, by its chances."""
        weights = guesses @ balancing
        return guesses * balancing @ self.level_means / weights[:, None], weights

    def _votes(self, scores: np.ndarray, balancing: np.ndarray) -> np.ndarray:
        """Each level's share of the answers, less the favour that `balancing` showed it."""
        logits = as_logits(scores - self.level_means.mean(axis=0))
        logits = logits * self.settings.sharpness / _spread(logits) - np.log(balancing)
        votes = np.bincount(logits.argmax(axis=1), minlength=len(balancing)) + 1
        return votes / votes.sum()

    def _by_folds(
        self, view: View, Y: np.ndarray, members: np.ndarray, weights: np.ndarray, alpha: float
    ) -> Fit:
        without = (weights * (self.fold[: len(Y)] != fold) for fold in range(self.settings.folds))
        return self._averaged(
            [view.fit(Y, members, used, self.alpha(alpha), self.settings) for used in without]
        )

    def _averaged(self, fits: list[Fit]) -> Fit:
        held_out = np.stack([fit.scores for fit in fits])[self.fold, np.arange(len(self.fold))]
        return replace(reduce(add, fits) * (1 / len(fits)), held_out=held_out)

    def _source_worth(self, view: View) -> float:
        """A source row's weight, by how well each choice predicts held-out target labels."""
        worths, in_target = np.array(self.settings.source_worths), self.problem.from_target
        teachers = (self.teacher(view, self.weights * np.where(in_target, 1, w)) for w in worths)
        losses = np.array([self._target_loss(teacher.held_out) for teacher in teachers])
        belief = special.softmax(self.settings.source_head_start * np.log(worths) - losses)
        return float(np.exp(belief @ np.log(worths)))

    def _target_loss(self, held_out: np.ndarray) -> float:
        rows = np.flatnonzero(self.problem.from_target)
        return self.calibrated(held_out, rows, np.ones(self.n))[1]


def _spread(logits: np.ndarray) -> float:
    return (logits - logits.mean(axis=0)).std() or 1.0


def _balancing(mix: np.ndarray, most: float) -> np.ndarray:
    return np.minimum(1 / (len(mix) * mix), most)
