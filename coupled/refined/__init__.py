"""Our default method: self-training on the words beside Π_t x. See docs/refined.md."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from coupled import _ridge
from coupled._linalg import masked, most_frequent
from coupled._links import Softmax, calibrate
from coupled.problem import Problem, Solution
from coupled.refined.answers import Answers
from coupled.refined.evidence import Evidence, plan_for_students, shares_of, target_mix
from coupled.refined.settings import Settings
from coupled.refined.training import Trainer
from coupled.refined.views import Fit, View, Words
from coupled.text.columns import Columns

__all__ = ["Settings", "refined"]

_LITTLE_TAUGHT = (
    "Self-training has {:.0%} of the say here: the raw target texts are too few, too short "
    "or too unlike the source to teach much."
)
_NO_RAW_TEXT = "Every target row that the fit saw has a label. Give raw ones too, to self-train on."


def refined(problem: Problem) -> Solution:
    """Teachers learn from the labels, students from their guesses, and the two are blended."""
    settings = problem.settings
    if not isinstance(problem.link, Softmax):
        settings = replace(settings, **settings.for_numbers)
    if problem.encoded:
        settings = replace(settings, vector_alpha=settings.encoder_alpha)
    views = _views(problem, settings)
    trainer = Trainer(problem, views[0], settings)

    # 1. A teacher for each view, and what the raw rows say of it.
    teachers = [trainer.teacher(view) for view in views]
    evidence = [Evidence.of(trainer, *pair) for pair in zip(views, teachers, strict=True)]
    shares = shares_of(trainer, views, teachers, evidence)

    # 2. The target's mix of levels.
    mix = problem.mix
    if mix is None:
        held_out = trainer.together(views, [fit.held_out for fit in teachers], shares)
        mix = target_mix(trainer, np.mean([said.mix for said in evidence], axis=0), held_out)

    # 3. Students, which count for as much as the raw rows can teach.
    fits, trust, plan = teachers, 0.0, plan_for_students(trainer, views, teachers, evidence)
    if plan.trusts.any():
        students, mix = trainer.students(views, teachers, shares, mix, plan)
        blends = list(map(trainer.blend, views, teachers, students, plan.trusts))
        fits, trust = [fit for fit, _ in blends], float(blends[0][1])
        if len(views) > 1 and settings.distilled_share:
            fits[0] = trainer.distilled(views, fits, shares, mix)
            shares = shares + settings.distilled_share * shares[1] * np.array([1, -1])

    # 4. Answers: as sure as the evidence allows, and in the target's mix.
    answers = Answers(trainer, views, fits, mix, evidence[0].strength)
    clarity = max(said.clarity for said in evidence)
    factors = answers.factors(teachers, shares, 1 - settings.doubt * (1 - clarity))
    slope, shift = answers.alone(0, factors)
    routes = _routes(problem, views[0], fits[0] * slope)
    coef, has_raw = np.sum(list(routes.values()), axis=0), len(trainer.in_target) > trainer.n
    return Solution(
        coef,
        slope * fits[0].intercept + shift,
        *_for_source(problem, views[0], teachers[0]),
        trainer.alpha(settings.student_alpha),
        routes=routes,
        cooccurrence=_cooccurrence(problem, coef),
        trust=trust,
        mix=mix,
        second=answers.second_view(factors, float(shares[-1])),
        notes=[_LITTLE_TAUGHT.format(trust) if has_raw else _NO_RAW_TEXT] * (plan.teachable < 0.25),
    )


def _views(problem: Problem, settings: Settings) -> list[View]:
    """Each view of the labelled rows and the distinct raw ones."""
    n, encoded = len(problem.Y), problem.encoded
    parts = [problem.rows, *([encoded.raw_rows] if encoded else []), problem.target_rows]
    rows = sparse.vstack(parts, format="csr", dtype=np.float32)
    given = rows.shape[0] - problem.target_rows.shape[0]
    groups = _ridge.repeats(rows)
    kept = ~np.isin(groups, groups[:given]) & (np.diff(rows.indptr) > 0)
    kept[:given] = True
    # A target that only repeats the labelled rows is still the target.
    rows = rows[kept] if kept.sum() > n or problem.from_target.any() else rows
    if isinstance(problem.features, Columns) and rows.nnz > 0.5 * np.prod(rows.shape):
        return [View(rows.toarray(), problem.from_target)]
    joiner = "_" if getattr(problem.features, "form", "") == "counts" else " "
    single = np.array([joiner not in name for name in problem.census.names])
    views: list[View] = [Words(rows, problem.from_target, problem.target_basis, single, settings)]
    if encoded:
        rest = np.zeros((rows.shape[0] - given, encoded.labelled.shape[1]), np.float32)
        known = np.arange(rows.shape[0]) < given
        known[:n] = encoded.known
        views.append(
            View(np.vstack([encoded.labelled, encoded.raw, rest]), problem.from_target, known)
        )
    return views


def _routes(problem: Problem, view: View, fit: Fit) -> dict[str, np.ndarray]:
    routes = {"self-training": fit.by_guesses, "labelled rows": fit.by_labels}
    if isinstance(view, Words):
        return {
            "projection": problem.target_basis @ (view.stress[:, None] * fit.projected)
        } | routes
    return routes


def _for_source(problem: Problem, view: View, teacher: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The weights and intercept for source rows, which are the teacher's."""
    link, Y, weights = problem.link, problem.Y, problem.weights * ~problem.from_target
    slope = calibrate(link, teacher.held_out[: len(Y)], Y, weights)[0]
    coef = np.sum(list(_routes(problem, view, teacher * slope).values()), axis=0)
    return coef, link.shift(problem.rows @ coef, weights, np.average(Y, 0, weights))


def _cooccurrence(problem: Problem, coef: np.ndarray) -> sparse.csr_array:
    """Σ x_j x_i over target rows, for the weightiest novel j and shared i, for `couplings`."""
    census, strength = problem.census, np.abs(coef).max(axis=1)
    novel, shared = np.zeros((2, len(strength)), bool)
    novel[most_frequent(strength, census.novel, 3000)] = True
    shared[most_frequent(strength * np.sqrt(census.target), census.shared, 1500)] = True
    left, right = (masked(problem.target_rows, keep).copy() for keep in (novel, shared))
    left.eliminate_zeros()
    right.eliminate_zeros()
    return sparse.csr_array(left.T @ right)
