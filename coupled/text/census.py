"""Which domain uses which feature."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass
class Census:
    """For each feature, its name and the number of distinct texts that hold it."""

    names: np.ndarray
    source: np.ndarray
    target: np.ndarray

    @property
    def shared(self) -> np.ndarray:
        """The diagonal of the paper's P_st."""
        return (self.source > 0) & (self.target > 0)

    @property
    def novel(self) -> np.ndarray:
        return (self.source == 0) & (self.target > 0)

    @property
    def source_only(self) -> np.ndarray:
        return (self.source > 0) & (self.target == 0)


def document_counts(rows: sparse.csr_array) -> np.ndarray:
    return np.bincount(rows.indices, minlength=rows.shape[1])
