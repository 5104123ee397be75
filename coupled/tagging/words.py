"""Sentences as runs of word types, and the features that a word's spelling gives it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from scipy import sparse

EDGE = 0
"""The type that stands before and after every sentence. Its word is the empty string."""

_PREFIX_LETTERS = 3
_SUFFIX_LETTERS = 4
_RUNS = re.compile(r"(.)\1+", re.DOTALL)


@dataclass
class Tokens:
    """The type of each token, sentence after sentence."""

    types: np.ndarray
    lengths: np.ndarray
    n_types: int

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], numbers: dict[str, int]) -> "Tokens":
        lengths = np.fromiter(map(len, sentences), np.intp, len(sentences))
        types = map(numbers.__getitem__, chain.from_iterable(sentences))
        return cls(np.fromiter(types, np.int32, lengths.sum()), lengths, len(numbers))

    def __add__(self, other: "Tokens") -> "Tokens":
        types, lengths = np.r_[self.types, other.types], np.r_[self.lengths, other.lengths]
        return Tokens(types, lengths, self.n_types)

    def counts(self) -> np.ndarray:
        return np.bincount(self.types, minlength=self.n_types)

    def windows(self) -> np.ndarray:
        """(n_tokens, 3): the types to the left, in the middle and to the right."""
        windows = np.stack([np.roll(self.types, shift) for shift in (1, 0, -1)], axis=1)
        last = np.cumsum(self.lengths[self.lengths > 0]) - 1
        windows[last, 2] = windows[(last + 1) % max(len(windows), 1), 0] = EDGE
        return windows

    def neighbours(self) -> sparse.csr_array:
        """(n_types, n_types): how often the row's type comes just before the column's."""
        left, middle, right = self.windows().T
        ends = middle[right == EDGE]
        pairs = (np.r_[left, ends], np.r_[middle, np.full_like(ends, EDGE)])
        return sparse.csr_array((np.ones(len(pairs[0]), np.float32), pairs), (self.n_types,) * 2)

    def sentence_counts(self, features: sparse.csr_array) -> np.ndarray:
        """The number of sentences that hold each column of `features`, a matrix over types."""
        types = np.insert(self.types, np.cumsum(self.lengths), EDGE)
        starts = np.r_[0, np.cumsum(self.lengths + 1)].astype(np.int32)
        entries = (np.ones(len(types), np.float32), types, starts)
        held = sparse.csr_array(entries, (len(self.lengths), self.n_types)) @ features
        return np.bincount(held.indices, minlength=features.shape[1])


def number_words(*texts: Iterable[Sequence[str]]) -> dict[str, int]:
    """Each distinct word's type: EDGE, and then the words in order of first use."""
    words = dict.fromkeys(chain([""], *map(chain.from_iterable, texts)))
    return dict(zip(words, count()))


class _Kinds(dict):
    """A table for str.translate that covers every script."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        kinds = {"L": "X" if category in ("Lu", "Lt") else "x", "N": "9", "M": ""}
        return self.setdefault(code, kinds.get(category[0], chr(code)))


_KINDS = _Kinds()


def shape(word: str) -> str:
    """The kinds of a word's characters, a run counting once: "Pax-6" gives "Xx-9"."""
    return _RUNS.sub(lambda run: run[1], word.translate(_KINDS))


def spelling(word: str, word_shape: bool) -> list[str]:
    """The names of a word's features, other than the whole word."""
    if not word:
        return ["<edge>"]
    lower = word.lower()
    names = [f"<{lower[:n]}->" for n in range(1, min(len(lower), _PREFIX_LETTERS) + 1)]
    names += [f"<-{lower[-n:]}>" for n in range(1, min(len(lower), _SUFFIX_LETTERS) + 1)]
    names.append("<any word>")
    if word_shape:
        names.append(f"<shape {shape(word)}>")
    return names


class Lexicon:
    """The word-level features: first `n_words` whole words, then affixes and shapes."""

    def __init__(self, names: Sequence[str], n_words: int, word_shape: bool) -> None:
        self.names, self.n_words, self.word_shape = list(names), n_words, word_shape
        self._words = dict(zip(self.names[:n_words], count()))
        self._parts = dict(zip(self.names[n_words:], count(n_words)))

    @classmethod
    def of(cls, words: Iterable[str], word_shape: bool) -> "Lexicon":
        whole = [word for word in words if word]
        parts = dict.fromkeys(chain.from_iterable(spelling(w, word_shape) for w in ["", *whole]))
        return cls([*whole, *parts], len(whole), word_shape)

    def endings_and_shapes(self) -> np.ndarray:
        """A mask of the features that say most about the class of a rare word."""
        mask = np.array([name.startswith(("<-", "<shape ")) for name in self.names])
        mask[: self.n_words] = False
        return mask

    def transform(self, words: Iterable[str]) -> sparse.csr_array:
        """(n_words, D), of ones and zeros. "The" also has the whole-word feature of "the"."""
        found: list[int | None] = []
        starts = [0]
        for word in words:
            found += map(self._words.get, dict.fromkeys([word, word.lower()]))
            found += map(self._parts.get, spelling(word, self.word_shape))
            starts.append(len(found))
        columns = np.array(found, np.float64)  # None becomes NaN
        known = ~np.isnan(columns)
        entries = (
            np.ones(known.sum(), np.float32),
            columns[known].astype(np.int32),
            np.r_[0, np.cumsum(known)][starts].astype(np.int32),
        )
        return sparse.csr_array(entries, (len(starts) - 1, len(self.names)))
