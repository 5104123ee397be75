"""What can be told of the raw target without its labels."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from coupled._links import Softmax, as_logits, calibrate, class_shifts
from coupled.refined.training import Plan, Trainer
from coupled.refined.views import Fit, View


@dataclass
class Evidence:
    """What one view's teacher and voter say of the raw rows, and how far to believe them."""

    agreement: float
    """The correlation between independent parts of the score, less what chance gives."""
    clarity: float
    """From 0, where the change of domain could distort the scores at will, to 1."""
    kept: float
    """How much of their spread on the source the teacher's scores keep on the target, up to 1."""
    strength: float
    """That, times the teacher's correlation with held-out labels."""
    mix: np.ndarray
    """A guess at the target's share of each level."""

    @classmethod
    def of(cls, trainer: Trainer, view: View, teacher: Fit) -> "Evidence":
        settings, voter = trainer.settings, trainer.voter(view)
        in_target, in_source = trainer.in_target & view.known, ~trainer.in_target & view.known
        halves = view.halves(voter.coef, trainer.problem.rng)
        agreement = correlation(*halves) if halves else settings.full_agreement

        # Each feature's change of use shifts every score. Were their signs random, by about this:
        change = view.rows.T @ (in_target / in_target.sum() - in_source / max(in_source.sum(), 1))
        shift = np.sqrt(np.sum((change[:, None] * voter.coef) ** 2, axis=0).mean())
        signal = trainer.spread(view, voter.scores) * np.sqrt(2 * agreement / (1 + agreement))
        tolerable = (settings.tolerable_noise * signal) ** 4
        clarity = tolerable / (tolerable + shift**4) if tolerable else 0.0

        # Scores shrink where much of what the source taught is missing, and not alike by level.
        labelled = np.flatnonzero(view.known[: trainer.n])
        held_out, Y = teacher.held_out[labelled], trainer.problem.Y[labelled]
        kept = trainer.spread(view, teacher.held_out) / (held_out.std(axis=0).mean() or np.inf)
        reach = float(np.interp(kept, [settings.least_spread, 1], [0, 1]))

        votes, known = (_levels(trainer, scores) for scores in (voter.scores[in_target], held_out))
        first, corrected, votes = _guesses(trainer, votes, known, trainer.problem.levels[labelled])
        # Another mix and another domain both move the votes. Only words can be made to resist the
        # second. Where it is seen to be small, the votes are corrected for the voter's errors.
        strength = correlation(held_out, Y) * min(kept, 1)
        belief = max(settings.votes_believed, strength) * (1 if halves else reach)
        mix = first + belief * (votes - first)
        mix += clarity * reach * (corrected - mix)
        return cls(agreement, clarity if halves else reach, min(kept, 1), strength, mix)


def shares_of(
    trainer: Trainer, views: list[View], teachers: list[Fit], evidence: list[Evidence]
) -> np.ndarray:
    """How much each view counts: what it adds on held-out labelled rows, if that carries over."""
    rows, kept = np.flatnonzero(views[-1].known[: trainer.n]), [said.kept for said in evidence]
    parts = [*(fit.held_out[rows] for fit in teachers), trainer.problem.Y[rows]]
    *scores, Y = ((part - part.mean(axis=0)).ravel() for part in parts)
    added = optimize.nnls(np.column_stack([s / (s.std() or 1) for s in scores]), Y)[0]
    beyond_chance = np.maximum(added - Y.std() / np.sqrt(len(rows)), 0)
    return _shares(beyond_chance * np.square(kept) + 1e-6)


def plan_for_students(
    trainer: Trainer, views: list[View], teachers: list[Fit], evidence: list[Evidence]
) -> Plan:
    settings, problem, agreement = trainer.settings, trainer.problem, evidence[0].agreement
    telling = [settings.full_agreement, settings.telling_agreement]
    of_encoder = np.interp(agreement, telling, [settings.encoder_trust, 1])
    if len(views) > 1:
        both = trainer.in_target & views[1].known
        agreement = max(agreement, correlation(*(fit.held_out[both] for fit in teachers)))
    n_raw = len(trainer.in_target) - trainer.n
    plenty = n_raw / (n_raw + settings.half_trust_rows or 1)
    teachable = min(agreement / settings.full_agreement, settings.rounds, 1) * plenty
    trust = teachable * min((1 - evidence[0].strength) / (1 - settings.strong_teacher), 1)
    strength = max(said.strength for said in evidence)
    sure = np.interp(strength, [settings.weak_teacher, settings.strong_teacher], [0, 1])
    return Plan(
        trusts=trust * np.array([1, of_encoder][: len(views)]),
        teachable=teachable,
        revision=settings.revision * sure * plenty * problem.support.min() * (problem.mix is None),
    )


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Between two sets of scores for the same rows, less what chance gives; at least 0."""
    if len(first) < 10:
        return 0.0
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    spread = np.linalg.norm(first) * np.linalg.norm(second) or np.inf
    return max(float(np.vdot(first, second) / spread - len(first) ** -0.5), 0)


def _levels(trainer: Trainer, scores: np.ndarray) -> np.ndarray:
    return as_logits(scores - trainer.level_means.mean(axis=0)).argmax(axis=1)


def _guesses(
    trainer: Trainer, of_target: np.ndarray, of_labelled: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three mixes: from the source alone, from votes corrected for errors, and from bare votes."""
    settings, source = trainer.settings, trainer.mix_of(trainer.problem.sample_weights)
    votes, chance = _shares(np.bincount(of_target, minlength=len(source)) + 1), 1 / len(source)
    recall = np.mean([np.mean(of_labelled[truth == level] == level) for level in set(truth)])
    skill = max(0.9 * (recall - chance) / (1 - chance), settings.least_skill)
    distance = np.sum((votes - source) ** 2 / source)
    change = (votes - source) * distance / (distance + settings.least_change + 1e-12)
    corrected = _shares(np.maximum(source + change / skill, 0.3 * votes))
    return _shares(source**settings.evenness), corrected, votes


def target_mix(trainer: Trainer, guess: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The guess, mended by any target labels. It stays near the source's where rows are few."""
    source = trainer.mix_of(trainer.problem.sample_weights)
    enough = min(trainer.in_target.sum() / trainer.settings.fewest_rows, 1)
    change = _given_labels(trainer, guess, scores) - source
    return _shares(source + enough * trainer.problem.support * change)


def _given_labels(trainer: Trainer, guess: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`scores` are held-out ones, for every row, with a spread of 1.

    It counts how the labels differ from what their scores foretold, and not the labels themselves.
    So rows that were chosen for their scores, as advised ones are, do not bias it.
    """
    known = np.flatnonzero(trainer.problem.from_target)
    if not known.size:
        return guess
    coded, once = Softmax.code(trainer.problem.levels[known], len(guess)), np.ones(len(known))
    scores = scores / Softmax.usual_slope
    slope = calibrate(Softmax(), scores[known], coded, once)[0]
    logits, worth = as_logits(slope * scores[trainer.in_target]), trainer.settings.guess_worth
    weights = np.full(len(logits), worth / len(logits))
    weights[: len(known)] += 1
    wanted = _shares(trainer.members[known].sum(axis=0) + worth * guess)
    return special.softmax(logits + class_shifts(logits, wanted, weights), axis=1).mean(axis=0)


def _shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / amounts.sum()
