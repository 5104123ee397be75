"""What a fitted regressor or classifier does: one weight a feature, read through a link."""

import copy
from itertools import chain
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from coupled._base import CoupledEstimator, is_source
from coupled._links import Link, as_logits
from coupled.paper import Moments
from coupled.second_view import SecondView
from coupled.text.batches import Batches
from coupled.text.census import Census

SKADAS = {"sample_domain": False, "allow_source": False}
"""Arguments that skada's scorers pass, which a pipeline need not route here."""


class LinearModel(CoupledEstimator):
    encoder: Any
    classes_: np.ndarray
    coef_: np.ndarray
    intercept_: Any
    source_coef_: np.ndarray
    source_intercept_: Any
    weight_routes_: dict[str, np.ndarray] | None
    cooccurrence_: Any
    moments_: Moments | None
    encoder_: SecondView | None

    __metadata_request__predict = SKADAS
    __metadata_request__score = SKADAS | {"sample_weight": True}

    def predict(
        self,
        X: Any,
        domain: str = "target",
        *,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> np.ndarray:
        """Answers for rows of `domain`. The last two arguments are as in `score`."""
        scores = self._scores(X, domain)
        if is_classifier(self):
            return self.classes_[as_logits(scores).argmax(axis=1)]
        return self._link()(scores[:, 0])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The features that `coef_` runs along."""
        check_is_fitted(self)
        return self.census_.names

    def without_encoder(self) -> Self:
        """The word model that the encoder taught. It is an ordinary model, and needs no torch."""
        check_is_fitted(self)
        words = copy.copy(self)
        words.encoder = words.encoder_ = None
        return words

    @property
    def encoder_share_(self) -> float:
        """How much the encoder counts beside the words, from 0 to 1."""
        return self.encoder_.share if self.encoder_ else 0.0

    def predict_views(self, texts: Any) -> dict[str, np.ndarray]:
        """What the "words" say, what the "encoder" says, and the model's answer, from "both".

        For classes these are probabilities. Where the words are sure, they answer alone.
        """
        scores = {"words": self.without_encoder()._scores(texts), "both": self._scores(texts)}
        if self.encoder_:
            scores["encoder"] = self.encoder_.alone(self.encoder, [*chain(*Batches(texts, "X"))])
        shape = slice(None) if is_classifier(self) else 0
        return {view: self._link()(score)[:, shape] for view, score in scores.items()}

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        sample_domain: Any = None,
        allow_source: bool = True,
    ) -> float:
        """Accuracy, or R². The last two arguments are for skada's scorers, and change nothing."""
        measure = accuracy_score if is_classifier(self) else r2_score
        return measure(y, self.predict(X), sample_weight=sample_weight)

    def pruned(self, keep: np.ndarray) -> Self:
        """A light copy that only predicts, from the features in the mask `keep`."""
        light, census = self.without_encoder(), self.census_
        counts = (count[keep].astype(np.int32) for count in (census.source, census.target))
        light.census_, light.features_ = Census(census.names[keep], *counts), self.features_[keep]
        light.coef_ = self.coef_[..., keep].astype(np.float32)
        light.source_coef_ = self.source_coef_[..., keep].astype(np.float32)
        light.target_basis_ = light.source_basis_ = np.zeros((keep.sum(), 0), np.float32)
        light.moments_ = light.weight_routes_ = light.cooccurrence_ = None
        note = "Rare words are left out, so predictions differ a little from the whole model's."
        light.notes_ = [*self.notes_, note]
        return light

    def _scores(self, X: Any, domain: str = "target") -> np.ndarray:
        """(n_rows, n_outputs)"""
        check_is_fitted(self)
        coef, intercept, second = self.coef_, self.intercept_, self.encoder_
        if is_source(domain):
            coef, intercept, second = self.source_coef_, self.source_intercept_, None
        batches = self._feature_batches(X)
        scores = np.vstack([rows @ np.atleast_2d(coef).T + intercept for rows in batches])
        return second.together(self.encoder, Batches(X, "X"), scores) if second else scores

    def _link(self) -> Link:
        raise NotImplementedError
