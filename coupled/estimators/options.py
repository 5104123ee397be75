"""The options of Figure 2 and of the features, which the text estimators share."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from coupled import limits
from coupled.errors import InputError
from coupled.text.vocabulary import COUNTERS


@dataclass(kw_only=True, repr=False, eq=False)
class Options:
    n_components: int = 100
    """The dimensions of each projection, both views together."""
    n_pivots: int = 1000
    """The paper's k: how many representative features each view has."""
    views: Any = None
    """A mask over the features, or a function from their names to one. Random by default."""
    projection: Any = None
    """A transformer with `components_`, or a (source, target) pair, in place of Figure 2."""
    vectorizer: Any = None
    """A scikit-learn text vectoriser; or "counts" or "values" for rows of `name:number` pairs."""
    feature_names: Any = None
    """Names for a matrix's columns."""
    max_features: int = 200_000
    """The most words and word pairs to keep."""
    n_jobs: int | None = None
    random_state: Any = None

    def _check_options(self) -> None:
        for name in ("n_components", "n_pivots", "max_features"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or int(value) < 1:
                raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if self.n_jobs == 0:
            raise InputError("n_jobs cannot be 0. Give a number of workers, or -1 for every core.")
        limits.refuse_above(limits.PIVOTS, self.n_pivots, "n_pivots", "The paper uses 1,000.")
        if isinstance(self.vectorizer, str) and self.vectorizer not in COUNTERS:
            raise InputError(f"vectorizer must be a vectoriser, or one of: {', '.join(COUNTERS)}.")
