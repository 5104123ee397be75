"""Which features a report or an export may name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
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


def public(model: Any, texts: Sequence[Sequence[str]] = (), form: str = "words") -> np.ndarray:
    """A mask over the model's features. Without its `texts`, only whole repeats count once."""
    census = model.census_
    mask = np.maximum(census.source, census.target) >= MIN_TEXTS
    if form == "values":  # Its names are the numbers of columns.
        return mask
    names = pl.Series(census.names[mask].tolist(), dtype=pl.String)
    allowed = ~(names.str.contains(_PRIVATE) & ~names.str.contains(r"^x\d+$")).to_numpy()
    if texts and form != "counts":
        allowed &= _are_common(tokenise(names.to_list()), pl.concat(map(_tokens, texts)))
    mask[mask] = allowed
    return mask


def _tokens(texts: Sequence[str]) -> pl.Series:
    """Without addresses and long numbers, which tokenising would cut into harmless-looking bits."""
    whole = pl.Series(list(texts), dtype=pl.String)
    found = whole.str.contains(r"@|\d[ ().-]{0,2}\d[ ().-]{0,2}\d[ ().-]{0,2}\d")
    cleaned = whole.filter(found).str.replace_all(_PRIVATE, " ")
    return pl.concat([tokenise(texts).filter(~found), tokenise(cleaned.to_list())])


def _are_common(names: pl.Series, texts: pl.Series) -> np.ndarray:
    """Whether each word and pair of each name is in enough texts, outside copied passages."""
    words, rows = _hashed(texts)
    passages = words
    for step in range(1, _PASSAGE):
        passages = passages * _MIX + np.roll(words, -step)
    codes = pd.factorize(passages)[0]
    first_row = np.empty(codes.max(initial=0) + 1, rows.dtype)
    first_row[codes[::-1]] = rows[::-1]
    is_copy = (first_row[codes] < rows) & (np.roll(rows, 1 - _PASSAGE) == rows)
    fresh = ~np.any([np.roll(is_copy, step) for step in range(_PASSAGE)], axis=0)

    parts, owners = _hashed(names)
    rare = _count(parts, words[fresh], rows[fresh]) < MIN_TEXTS
    fresh |= np.roll(fresh, -1)
    pairs, name_pairs = (hashes * _MIX + np.roll(hashes, -1) for hashes in (words, parts))
    is_pair = (parts != 0) & (np.roll(parts, -1) != 0)
    rare |= is_pair & (_count(name_pairs, pairs[fresh], rows[fresh]) < MIN_TEXTS)
    return np.bincount(owners, rare & (parts != 0), len(names)) == 0


def _hashed(lists: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each token's hash and row. A zero ends each row, so a short last passage counts too."""
    lengths = lists.list.len().to_numpy().astype(np.intp)
    hashes = lists.explode(empty_as_null=False).hash().to_numpy()
    return np.insert(hashes, np.cumsum(lengths), 0), np.repeat(np.arange(len(lists)), lengths + 1)


def _count(wanted: np.ndarray, hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """In how many rows each of the `wanted` hashes is."""
    codes, distinct = pd.factorize(wanted)
    found = pd.Index(distinct).get_indexer(hashes)
    once = pd.unique((rows * len(distinct) + found)[found >= 0])
    return np.bincount(once % max(len(distinct), 1), minlength=len(distinct))[codes]
