"""Open a saved model."""

import os
from typing import Any

import coupled
from coupled import storage
from coupled.errors import InputError

_KINDS = ("CoupledClassifier", "CoupledRegressor", "CoupledSubspaces", "CoupledTagger")


def load(path: str | os.PathLike) -> Any:
    """The model that `model.save(path)` wrote. Opening it runs no code from the file."""
    kind, state = storage.read(path)
    if kind not in _KINDS:
        raise InputError(f"{path} holds a {kind!r}, which is not a model.")
    try:
        return getattr(coupled, kind).from_state(state)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged model: a part of it is missing.") from error
