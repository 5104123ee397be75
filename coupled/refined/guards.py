"""What can be told of raw target rows without their labels. docs/refined.md gives the reasons."""

import numpy as np
from scipy import sparse

from coupled._links import as_logits

_SPLITS = 8


def agreement(
    raw: sparse.csr_array, coef: np.ndarray, single: np.ndarray, rng: np.random.RandomState
) -> float:
    """How well two random halves of the words agree on a row's score, less what chance gives.

    Only features in the mask `single` count: a pair would always agree with its own words.
    """
    if raw.shape[0] < 10:
        return 0.0
    correlations = []
    for _ in range(_SPLITS):
        half = rng.rand(len(coef)) < 0.5
        first, second = (raw @ (coef * (view & single)[:, None]) for view in (half, ~half))
        first, second = first - first.mean(axis=0), second - second.mean(axis=0)
        spread = np.linalg.norm(first) * np.linalg.norm(second)
        correlations.append(np.vdot(first, second) / spread if spread else 0.0)
    return float(np.mean(correlations) - 1.5 / np.sqrt(raw.shape[0]))


def relevance(labelled: sparse.csr_array, raw: sparse.csr_array) -> np.ndarray:
    """Below 1 for features that the target uses less than half as often as the labelled rows do.

    A model that leans on those votes with an offset on the target, which passes for another mix.
    """
    in_labelled, in_raw = (((m != 0).sum(axis=0) + 0.5) / max(m.nnz, 1) for m in (labelled, raw))
    return np.minimum(2 * in_raw / in_labelled, 1)


def label_mix(raw_scores: np.ndarray, held_out: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The target's share of each level: the share of votes, corrected for the voter's errors.

    Scores are centred, so that the largest is the vote. A difference from the labelled rows' mix
    that the change of domain alone could explain is shrunk away.
    """
    known_mix = np.bincount(levels) / len(levels)
    n_levels = len(known_mix)
    known, raw = (as_logits(scores).argmax(axis=1) for scores in (held_out, raw_scores))
    change = np.bincount(raw, minlength=n_levels) / len(raw)
    change -= np.bincount(known, minlength=n_levels) / len(known)
    recall = np.mean(np.bincount(levels, known == levels) / np.bincount(levels))
    skill = max((recall - 1 / n_levels) / (1 - 1 / n_levels), 0.05)
    noise = 2 * ((0.03 / skill) ** 2 + 2 / len(known) + 0.25 / len(raw))
    change *= change @ change / (change @ change + noise)
    # The voter is less skilled on the target than where its skill was measured.
    mix = np.maximum(known_mix + change / max(0.8 * skill, 0.5), 0.1 * known_mix)
    return mix / mix.sum()
