"""Which features a report or an export may name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from coupled.text.ngrams import tokenise

MIN_TEXTS = 5
"""A word from fewer texts may well be a name."""
NAMED = (
    f"words and word pairs found in at least {MIN_TEXTS} texts, a repeated passage counting once. "
    "A name that is so frequent can be among them; an e-mail address or a long number cannot."
)

_PASSAGE = 4
"""So many words in a row that an earlier text has too are a copy: a quotation, or a signature."""
_PRIVATE = r"\S+@\S*\w|\S*\d(?:[ ().-]{0,2}\d){4,}\S*"
_MIX = np.uint64(0x9E3779B97F4A7C15)


def public(model: Any, common: np.ndarray | None = None, form: str = "words") -> np.ndarray:
    """A mask over the model's features. Without `common_in` its texts, copies each count."""
    census = model.census_
    mask = np.maximum(census.source, census.target) >= MIN_TEXTS
    if form == "values":  # Its names are the numbers of columns.
        return mask
    names = pl.Series(census.names[mask].tolist(), dtype=pl.String)
    allowed = ~(names.str.contains(_PRIVATE) & ~names.str.contains(r"^x\d+$")).to_numpy()
    if common is not None and form != "counts":
        words, owners = _hashed(tokenise(names.to_list()))
        rare = ~pl.Series(np.append(words, _pairs(words))).is_in(pl.Series(common).implode())
        is_part = np.append(words != 0, (words != 0) & (np.roll(words, -1) != 0))
        allowed[np.tile(owners, 2)[rare.to_numpy() & is_part]] = False
    mask[mask] = allowed
    return mask


def common_in(texts: Sequence[Sequence[str]]) -> np.ndarray:
    """Hashes of the words and pairs that are in enough texts, outside copied passages."""
    words, rows = _hashed(pl.concat(map(_tokens, texts)))
    passages = words
    for step in range(1, _PASSAGE):
        passages = passages * _MIX + np.roll(words, -step)
    starts = pl.DataFrame({"passage": passages, "row": rows})
    first_row = starts.select(pl.col("row").min().over("passage")).to_series().to_numpy()
    is_copy = (first_row < rows) & (np.roll(rows, 1 - _PASSAGE) == rows)
    fresh = ~np.any([np.roll(is_copy, step) for step in range(_PASSAGE)], axis=0)
    found = pl.DataFrame({"hash": np.append(words, _pairs(words)), "row": np.tile(rows, 2)})
    found = found.filter(np.append(fresh, fresh | np.roll(fresh, -1))).unique()
    return found.group_by("hash").len().filter(pl.col("len") >= MIN_TEXTS)["hash"].to_numpy()


def _tokens(texts: Sequence[str]) -> pl.Series:
    """Without addresses and long numbers, which tokenising would cut into harmless-looking bits."""
    whole = pl.Series(list(texts), dtype=pl.String)
    found = whole.str.contains(r"@|\d[ ().-]{0,2}\d[ ().-]{0,2}\d[ ().-]{0,2}\d")
    cleaned = whole.filter(found).str.replace_all(_PRIVATE, " ")
    return pl.concat([tokenise(texts).filter(~found), tokenise(cleaned.to_list())])


def _hashed(lists: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each token's hash and row. A zero ends each row, so a short last passage counts too."""
    lengths = lists.list.len().to_numpy().astype(np.intp)
    hashes = lists.explode(empty_as_null=False).hash().to_numpy()
    return np.insert(hashes, np.cumsum(lengths), 0), np.repeat(np.arange(len(lists)), lengths + 1)


def _pairs(words: np.ndarray) -> np.ndarray:
    return words * _MIX + np.roll(words, -1)
