"""How a tagger is scored."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from coupled.errors import InputError
from coupled.study.scores import NO_ANSWER, Measure, ratio
from coupled.tagging.entities import span_counts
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


def entity_measures(
    truth: Sentences, predicted: Sentences, types: Collection[str] = ()
) -> dict[str, Measure]:
    """F1, precision and recall over whole entities, and F1 for each of `types`.

    An entity is right if its words and its type both are. As in seqeval, a share of none is 0.
    """
    counts = span_counts(truth, predicted)

    def share(part: pd.DataFrame, *of: str) -> Measure:
        right, *totals = (
            np.bincount(part["sentence"], part[c], len(truth)) for c in ("right", *of)
        )
        size = np.mean(totals, axis=0)
        return lambda weights: float(weights @ right / (weights @ size or 1))

    return {
        "entity F1": share(counts, "true", "given"),
        "precision": share(counts, "given"),
        "recall": share(counts, "true"),
    } | {f"F1 of {kind}": share(counts[counts["type"] == kind], "true", "given") for kind in types}


def paired_entities(first: Sentences, second: Sentences) -> tuple[list[str], list[str]]:
    """For each run of words that either takes for an entity, the type that each gives it."""
    counts = span_counts(first, second).set_index(["sentence", "start", "end"])
    both = pd.DataFrame({side: counts["type"][counts[side] == 1] for side in ("true", "given")})
    return both["true"].fillna(NO_ANSWER).tolist(), both["given"].fillna(NO_ANSWER).tolist()
