"""How a tagger is scored."""

from collections.abc import Collection, Sequence

import numpy as np

from coupled.errors import InputError
from coupled.study.scores import Measure, ratio
from coupled.tagging.inputs import Sentences

_PROPER_AS_COMMON = {"NNP": "NN", "NNPS": "NNS", "PROPN": "NOUN"}


def tagging_measures(
    sentences: Sentences,
    truth: Sequence[Sequence[str] | None],
    predicted: Sentences,
    known_words: Collection[str],
) -> dict[str, Measure]:
    """The fraction of tokens tagged wrongly, over the sentences that have true tags.

    Unseen words are those outside `known_words`. The third measure takes proper nouns for common
    ones, since corpora disagree on the names of genes. A fraction of none is NaN.
    """
    known, merged = set(known_words), _PROPER_AS_COMMON.get
    try:
        tokens = [
            (row, word not in known, tag != guess, merged(tag, tag) != merged(guess, guess))
            for row, (words, tags, guesses) in enumerate(
                zip(sentences, truth, predicted, strict=True)
            )
            if tags is not None
            for word, tag, guess in zip(words, tags, guesses, strict=True)
        ]
    except ValueError:
        raise InputError("Give one true and one predicted tag for every word.") from None
    rows, unseen, wrong, wrong_merged = np.array(tokens, int).reshape(-1, 4).T

    def by_sentence(flags: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(rows, flags, len(sentences))

    return {
        "error": ratio(by_sentence(wrong), by_sentence()),
        "error on unseen words": ratio(by_sentence(wrong * unseen), by_sentence(unseen)),
        "error, NNP merged": ratio(by_sentence(wrong_merged), by_sentence()),
    }


def tagging_errors(
    sentences: Sentences,
    truth: Sequence[Sequence[str] | None],
    predicted: Sentences,
    known_words: Collection[str],
) -> dict[str, float]:
    """`tagging_measures` as plain figures: "all", "unseen" and "nnp_merged"."""
    measures = tagging_measures(sentences, truth, predicted, known_words).values()
    figures = [measure(np.ones(len(sentences))) for measure in measures]
    return dict(zip(("all", "unseen", "nnp_merged"), figures, strict=True))
