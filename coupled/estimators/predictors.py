"""The regressor and the classifier: one linear model over words, read through two links."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from coupled import limits, progress
from coupled.errors import InputError
from coupled.estimators.base import FIT_ARGUMENTS, CoupledEstimator, is_source
from coupled.estimators.heads import Head, refined_head, ridge_head
from coupled.estimators.inputs import Domains
from coupled.estimators.methods import METHODS, Method, method_named
from coupled.estimators.representation import Representation
from coupled.maths.links import Clip, Link, Softmax, as_logits
from coupled.maths.projection import equation_1
from coupled.maths.refinement import Labelled
from coupled.maths.theory import Moments
from coupled.text.census import document_counts
from coupled.text.vocabulary import Vocabulary

NO_TARGET = "No target rows were given, so this model is source-only. Pass X_target to adapt."


@dataclass(repr=False, eq=False)
class Predictor(CoupledEstimator):
    method: str = "refined"
    _: KW_ONLY
    alpha: float | None = None

    __metadata_request__fit = FIT_ARGUMENTS

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        X_target: Any = None,
        y_target: Any = None,
        X_source: Any = None,
        sample_domain: Any = None,
    ) -> Self:
        """Learn from labelled source rows and raw target rows.

        Parameters
        ----------
        X, y : texts or a matrix, and their labels.
        X_target : rows like X's, or a path, or a re-iterable of batches.
        y_target : labels along `X_target`; NaN or None where there is none.
        X_source : further unlabelled source rows, in any form that `X_target` takes.
        sample_domain : skada's way to give both domains in `X`: negative for target rows.
        """
        return self.fit_from(None, X, y, X_target, y_target, X_source, sample_domain)

    def represent(self, X: Any, X_target: Any, X_source: Any = None) -> Representation:
        """The label-free half of a fit, to compute once and give to `fit_from` many times."""
        domains = self._domains(X, None, X_target, None, X_source, None)
        return self._represent(domains, method_named(self.method))

    def fit_from(
        self,
        learned: Representation | None,
        X: Any,
        y: Any,
        X_target: Any = None,
        y_target: Any = None,
        X_source: Any = None,
        sample_domain: Any = None,
    ) -> Self:
        """`fit` on a ready representation; `X_target` is then read only for its labelled rows."""
        method = method_named(self.method)
        if not (self.alpha is None or isinstance(self.alpha, Real) and 0 <= self.alpha < np.inf):
            raise InputError(f"alpha must be None or a number from 0 up, not {self.alpha!r}.")
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        domains = self._domains(X, y, X_target, y_target, X_source, sample_domain)
        batches, labels, from_target = domains.labelled()
        Y, levels = self._encode(labels)
        learned = learned or self._represent(domains, method)
        rows = sparse.vstack(list(map(learned.features.transform, batches)), format="csr")
        if not rows.nnz and isinstance(domains.X, list):
            raise InputError("The labelled texts hold no words. Check that X is the text.")
        labelled = Labelled(rows, Y, levels, from_target)

        method, notes = self._feasible(method, domains, learned, labelled)
        self._adopt(learned, method)
        learned = replace(learned, target_basis=self.target_basis_, source_basis=self.source_basis_)
        progress.announce(f"Fitting {len(Y):,} labelled rows")
        if method.refined:
            rng = check_random_state(self.random_state)
            head = refined_head(learned, labelled, self._link(), self.alpha, rng)
        else:
            head = ridge_head(learned, method, labelled, self._link(), self.alpha)
        if method.raw and not method.refined and isinstance(self.features_, Vocabulary):
            # Words that can have no weight must not count toward a row's length either.
            taught = document_counts(rows) > 0
            self.features_ = replace(self.features_, idf=self.features_.idf * taught)
        self._keep(head, learned, labelled)
        self.notes_ = notes + head.notes
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The features that `coef_` runs along."""
        check_is_fitted(self)
        return self.census_.names

    def _feasible(
        self, method: Method, domains: Domains, learned: Representation, labelled: Labelled
    ) -> tuple[Method, list[str]]:
        """The method that these data allow, and a note where that is not the one asked for."""
        census, rows = learned.census, labelled.rows
        if not learned.target_sample.shape[0]:
            if self.method != "naive":
                warnings.warn(NO_TARGET, stacklevel=4)
            return METHODS["naive"], [NO_TARGET]
        if not method.refined:
            return method, []
        if not census.shared.any():
            note = "The target shares no feature with the source, so this model is source-only."
            warnings.warn(note, stacklevel=4)
            return METHODS["naive"], [note]
        if not labelled.levels.any():
            return METHODS["naive"], ["Every label is the same, so there is nothing to adapt."]
        filled = rows.nnz > 0.5 * np.prod(rows.shape) and not isinstance(domains.X, list)
        if self.alpha == 0 or filled or min(rows.min(), learned.target_sample.min()) < 0:
            name = "coupled" if census.novel.any() else "naive"
            note = "Refining needs sparse, non-negative features and a penalty"
            # The subspace is kept either way, for the diagnostics.
            return replace(METHODS[name], target_block=True), [
                f"{note}, so this model is method={name!r}."
            ]
        return method, []

    def _keep(self, head: Head, learned: Representation, labelled: Labelled) -> None:
        def shaped(weights: np.ndarray) -> Any:
            weights = weights.astype(np.float64)
            return weights.T[0] if isinstance(self, RegressorMixin) else weights.T

        self.coef_, self.intercept_ = shaped(head.coef), shaped(head.intercept)
        self.source_coef_ = shaped(head.source_coef)
        self.source_intercept_ = shaped(head.source_intercept)
        self.weight_routes_ = head.routes and {name: shaped(w) for name, w in head.routes.items()}
        self.alpha_, self.trust_, self.cooccurrence_ = head.alpha, head.trust, head.cooccurrence
        self.moments_ = None
        if self.target_basis_.shape[1]:
            bases = self.target_basis_, self.source_basis_
            design = equation_1(labelled.rows, *bases, self.census_.shared)
            on_target = learned.target_sample @ self.target_basis_
            self.moments_ = Moments.of(design, labelled.Y, labelled.from_target, on_target)

    def _scores(self, X: Any, domain: str) -> np.ndarray:
        check_is_fitted(self)
        coef, intercept = self.coef_, self.intercept_
        if is_source(domain):
            coef, intercept = self.source_coef_, self.source_intercept_
        return np.concatenate([rows @ coef.T + intercept for rows in self._feature_batches(X)])

    def _encode(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Columns for least squares to fit, and each row's level."""
        raise NotImplementedError

    def _link(self) -> Link:
        raise NotImplementedError


@dataclass(repr=False, eq=False, kw_only=True)
class CoupledRegressor(RegressorMixin, Predictor):
    """Predict numbers in a target domain from labels in a source domain.

    Parameters
    ----------
    method : "refined" (ours), "coupled" (the paper's), or another in `estimators.methods`.
    n_components, n_pivots : the dimensions of a projection, and the paper's k.
    alpha : the ridge penalty. None chooses it from the labelled rows; 0 is least squares.
    clip : keep predictions within the range of the labels.
    views, projection, vectorizer, feature_names, max_features, n_jobs, random_state :
        see docs/library.md.

    Attributes
    ----------
    coef_ : (n_features,) weights for target rows, along `get_feature_names_out()`.
    target_basis_, source_basis_ : (n_features, h), orthonormal, with Π = UUᵀ.
    notes_ : what the fit has to say, such as that it leant back toward source-only.
    """

    clip: bool = True

    def predict(self, X: Any, domain: str = "target") -> np.ndarray:
        scores = self._scores(X, domain)
        return self._link()(scores)

    def _encode(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        try:
            y = labels.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"y must be numbers ({error}). For classes, use CoupledClassifier."
            ) from None
        if not np.isfinite(y).all():
            raise InputError("y holds infinity or NaN. Mend or drop those rows.")
        self.label_range_ = np.array([y.min(), y.max()])
        return y[:, None], ((y > y.mean()) & (y > y.min())).astype(np.intp)

    def _link(self) -> Link:
        return Clip(*self.label_range_) if self.clip else Clip()


class CoupledClassifier(ClassifierMixin, Predictor):
    """Predict classes in a target domain from labels in a source domain.

    It is least squares on one-hot labels, with a temperature for the probabilities that is fitted
    on held-out rows. Options and attributes are `CoupledRegressor`'s; `coef_` has a row for each
    of `classes_`, or one row, for the second class, where there are two.
    """

    def predict(self, X: Any, domain: str = "target") -> np.ndarray:
        best = as_logits(self._scores(X, domain)).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any, domain: str = "target") -> np.ndarray:
        return Softmax()(self._scores(X, domain))

    def decision_function(self, X: Any, domain: str = "target") -> np.ndarray:
        scores = self._scores(X, domain)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _encode(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if labels.dtype == object:
            if len({isinstance(label, str) for label in labels}) > 1:
                raise InputError("y mixes words and numbers. Use one kind of label.")
            labels = labels if isinstance(labels[0], str) else np.array(labels.tolist())
        if labels.dtype.kind == "f":
            check_classification_targets(labels)
        self.classes_, levels = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"y has only one class, {labels[0]!s}. Give rows of at least two.")
        mend = "Check that this is the column of labels."
        limits.refuse_above(limits.CLASSES, len(self.classes_), "The number of classes", mend)
        return Softmax.code(levels, len(self.classes_)), levels

    def _link(self) -> Link:
        return Softmax()
