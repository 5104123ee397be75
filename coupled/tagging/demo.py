"""Generated tagged sentences of two domains, with planted shared and novel words.

Content words are made-up syllables, so spelling says nothing of their tag. Each is plain from its
context in some sentences and ambiguous in others, where only raw target text can settle it.
"""

from itertools import product

import numpy as np

from coupled.errors import InputError

_FUNCTION_WORDS = {
    "DT": ["the", "a", "this", "each"],
    "IN": ["of", "in", "with", "near"],
    "MD": ["will", "may", "can"],
    "PRP": ["it", "they", "we"],
    "VBZ": ["is", "seems"],
    "RB": ["very", "quite"],
    ".": ["."],
}
_SHARED_WORDS = {
    "NN": ["report", "group", "level", "result", "system", "change", "model", "test"],
    "JJ": ["new", "large", "early", "small", "common", "strong", "late", "clear"],
    "VB": ["show", "find", "raise", "limit", "follow", "reach", "keep", "affect"],
}
_PATTERNS = [
    "DT NN MD VB DT NN .",
    "DT NN IN DT NN VBZ RB JJ .",
    "PRP MD VB IN DT JJ NN .",
    "DT NN VBZ RB JJ .",
    "DT JJ NN MD VB .",
    "DT NN NN MD VB .",
    "PRP VBZ JJ .",
    "PRP VBZ NN .",
    "NN DT NN .",
    "VB DT JJ NN .",
    "VB DT NN NN .",
]
_OWN_WORDS_A_TAG = 30
_OWN_SHARE = 0.6


def generate_tagged(
    domain: str, n_sentences: int, seed: int = 0
) -> tuple[list[list[str]], list[list[str]]]:
    """Sentences of the "source" or "target" domain, and their tags."""
    if domain not in ("source", "target"):
        raise InputError(f"There is no generated domain {domain!r}. Choose source or target.")
    own = planted_words(domain)
    random = np.random.default_rng([seed, domain == "target"])

    def word_for(tag: str) -> str:
        words = _FUNCTION_WORDS.get(tag) or (
            own[tag] if random.random() < _OWN_SHARE else _SHARED_WORDS[tag]
        )
        return words[random.integers(len(words))]

    tags = [_PATTERNS[i].split() for i in random.integers(len(_PATTERNS), size=n_sentences)]
    return [[word_for(tag) for tag in sentence] for sentence in tags], tags


def planted_words(domain: str) -> dict[str, list[str]]:
    """By tag, the words that only this domain uses."""
    syllables = ["".join(letters) for letters in product("bdgklmnprstv", "aeiou")]
    shape = (2, len(_SHARED_WORDS), _OWN_WORDS_A_TAG)
    codes = np.random.default_rng(0).choice(len(syllables) ** 3, np.prod(shape), replace=False)
    spellings = np.stack(np.unravel_index(codes, (len(syllables),) * 3), axis=1)
    words = np.reshape(["".join(syllables[i] for i in row) for row in spellings], shape)
    return dict(zip(_SHARED_WORDS, words[int(domain == "target")].tolist(), strict=True))
