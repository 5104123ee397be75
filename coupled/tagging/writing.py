"""Tagged sentences as tables of words and of entities, and as CoNLL-U."""

from itertools import chain

import numpy as np
import pandas as pd

from coupled.tagging.entities import spans
from coupled.tagging.inputs import Sentences
from coupled.tagging.splitting import placed


def word_table(sentences: Sentences, tags: Sentences, chances: np.ndarray) -> pd.DataFrame:
    rows = [
        (row, *place, word)
        for row, words in enumerate(sentences)
        for place, word in zip(placed(words)[1], words, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["sentence", "start", "end", "word"])
    return table.assign(tag=[*chain.from_iterable(tags)], probability=chances)


def entity_table(sentences: Sentences, words: pd.DataFrame) -> pd.DataFrame:
    """From the `word_table` of the sentences."""
    tags, chances, rows, done = words["tag"].tolist(), words["probability"].to_numpy(), [], 0
    for row, sentence in enumerate(sentences):
        if found := spans(tags[done : done + len(sentence)]):
            text, places = placed(sentence)
        for first, after, kind in found:
            start, end = places[first][0], places[after - 1][1]
            least = chances[done + first : done + after].min()
            rows.append((row, start, end, text[start:end], kind, least))
        done += len(sentence)
    return pd.DataFrame(rows, columns=["sentence", "start", "end", "entity", "type", "probability"])
