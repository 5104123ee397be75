"""Figure 2 and Equation 1 as a transformer."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from coupled._base import NOTHING_SHARED, CoupledEstimator, is_source
from coupled.errors import InputError
from coupled.paper import equation_1
from coupled.representation import featurise, project

_REQUESTED = dict.fromkeys(("X_target", "X_source", "sample_domain"), True)


class CoupledSubspaces(TransformerMixin, CoupledEstimator):
    """Map rows to (Π_t x, Π_s [x]_{s,⊥}), for use before any model.

    `fit_transform` gives source rows both blocks, to train on. `transform` takes rows for the
    target's, whose second block is zero, unless `domain="source"`. The options are those of
    `CoupledRegressor` (docs/library.md), without `method`, `alpha` and `clip`.

    Attributes
    ----------
    target_basis_, source_basis_ : (n_features, h), orthonormal, with Π = UUᵀ.
    census_ : each feature's name and counts, and the masks `shared`, `novel` and `source_only`.
    """

    __metadata_request__fit = _REQUESTED

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        X_target: Any = None,
        X_source: Any = None,
        sample_domain: Any = None,
    ) -> Self:
        domains = self._checked(
            X, X_target=X_target, X_source=X_source, sample_domain=sample_domain
        )
        notes = []
        if not domains.has_target():
            notes.append("No target rows were given, so both subspaces are the source's.")
            warnings.warn(notes[0], stacklevel=2)
            domains = replace(domains, target=domains.source)
        data = featurise(self, domains)
        if not data.census.shared.any():
            raise InputError(NOTHING_SHARED)
        learned = project(self, data, "both", check_random_state(self.random_state))
        self.features_, self.census_ = learned.features, learned.census
        self.target_basis_, self.source_basis_ = learned.target_basis, learned.source_basis
        self.notes_ = notes
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_arguments: Any) -> np.ndarray:
        design = self.fit(X, y, **fit_arguments)._design(X, "source")
        if (sample_domain := fit_arguments.get("sample_domain")) is not None:
            design[np.asarray(sample_domain) < 0, self.target_basis_.shape[1] :] = 0
        return design

    def transform(self, X: Any, domain: str = "target") -> np.ndarray:
        return self._design(X, domain)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        blocks = {"target": self.target_basis_, "source": self.source_basis_}
        names = [f"{block}{i}" for block, basis in blocks.items() for i in range(basis.shape[1])]
        return np.array(names, dtype=object)

    def _design(self, X: Any, domain: str) -> np.ndarray:
        check_is_fitted(self)
        hidden = self.census_.shared | (not is_source(domain))
        bases = self.target_basis_, self.source_basis_
        return np.vstack([equation_1(rows, *bases, hidden) for rows in self._feature_batches(X)])
