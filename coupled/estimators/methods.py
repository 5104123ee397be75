"""The methods of section 5.1, and ours, as recipes that every estimator reads."""

from dataclasses import dataclass
from typing import Literal

from coupled.errors import InputError


@dataclass(frozen=True)
class Method:
    summary: str
    raw: Literal["all", "shared"] | None = None
    """The features that the head sees as they are."""
    target_block: bool = False
    """Whether the head sees Π_t x."""
    source_block: bool = False
    """Whether the head sees Π_s [x]_{s,⊥}."""
    pooled: bool = False
    """Π_s and Π_t are cut from one projection, learned on both domains with shared pivots."""
    reweighted: bool = False
    """Source rows count by how like the target they are."""
    refined: bool = False


METHODS = {
    "refined": Method(
        "the coupled subspace with guarded self-training",
        raw="all",
        target_block=True,
        refined=True,
    ),
    "coupled": Method("the paper's Figure 2 and Equation 1", target_block=True, source_block=True),
    "target_projection": Method("the target subspace alone", target_block=True),
    "correspondence": Method(
        "structural correspondence learning", target_block=True, source_block=True, pooled=True
    ),
    "naive": Method("the labelled rows as they are", raw="all"),
    "shared_only": Method("the labelled rows, on shared features", raw="shared"),
    "reweighted": Method("the labelled rows, with instance weights", raw="all", reweighted=True),
}


def method_named(name: str) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]
