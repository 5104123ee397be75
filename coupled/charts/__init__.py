"""Altair charts that the notebooks, the report and the dashboard share.

Each takes a study (`Study.of(model)` makes one), and gives None where it has nothing to draw.
"""

from coupled.charts.bound import bound_curve, eigenvalue_words, eigenvalues
from coupled.charts.features import coupling_bars, top_features
from coupled.charts.outcomes import confusions, disagreement, scores, spread
from coupled.charts.subspaces import documents, reach, reach_words, split, word_map

__all__ = [
    "bound_curve",
    "confusions",
    "coupling_bars",
    "disagreement",
    "documents",
    "eigenvalue_words",
    "eigenvalues",
    "reach",
    "reach_words",
    "scores",
    "split",
    "spread",
    "top_features",
    "word_map",
]
