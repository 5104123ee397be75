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
_ROW_BITS = 20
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
        rare = ~pl.Series(np.append(words, _pairs(words)) >> _ROW_BITS).is_in(
            pl.Series(common).implode()
        )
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
    passages, places = _sorted(passages, np.arange(len(words)), len(words).bit_length())
    starts = np.flatnonzero(np.append(True, passages[1:] != passages[:-1]))
    is_copy = np.roll(rows, 1 - _PASSAGE) == rows
    is_copy[places] &= (
        np.repeat(rows[places[starts]], np.diff(starts, append=len(rows))) < rows[places]
    )
    fresh = ~np.any([np.roll(is_copy, step) for step in range(_PASSAGE)], axis=0)
    fresh = np.append(fresh, fresh | np.roll(fresh, -1))
    found, rows = _sorted(
        np.append(words, _pairs(words))[fresh], np.tile(rows, 2)[fresh], _ROW_BITS
    )
    once = found[np.append(True, (found[1:] != found[:-1]) | (rows[1:] != rows[:-1]))]
    return once[MIN_TEXTS - 1 :][once[MIN_TEXTS - 1 :] == once[: 1 - MIN_TEXTS]]


def _sorted(hashes: np.ndarray, tags: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Sorted together, each tag in place of its hash's last `bits`: far quicker than argsort."""
    keys = np.sort(hashes >> bits << bits | tags.astype(np.uint64))
    return keys >> bits, (keys & (1 << bits) - 1).astype(np.intp)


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
