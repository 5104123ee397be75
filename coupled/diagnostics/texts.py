"""One text's prediction, word by word."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from coupled.text.ngrams import tokenise


def word_parts(model: Any, text: str, row: int = 0) -> pd.DataFrame:
    """Each word's part in the score of `coef_`'s `row`; with the intercept they sum to it.

    A pair's part is halved between its words. `novel` marks a word that the source never had.
    """
    features = model.vectorise([text])
    names = model.census_.names[features.indices]
    parts = dict(
        zip(names, features.data * np.atleast_2d(model.coef_)[row, features.indices], strict=True)
    )
    novel = set(names[model.census_.novel[features.indices]])
    words = tokenise([text])[0].to_list()
    pairs = [" ".join(pair) for pair in pairwise(words)]
    times = Counter(words + pairs)
    of_words, of_pairs = (
        np.array([parts.get(name, 0) / times[name] for name in found]) for found in (words, pairs)
    )
    if pairs:
        of_words = of_words + (np.append(of_pairs, 0) + np.append(0, of_pairs)) / 2
    return pd.DataFrame({"word": words, "part": of_words, "novel": [w in novel for w in words]})
