"""How a tagger is scored."""

from collections.abc import Collection, Sequence

from coupled.errors import InputError

_PROPER_AS_COMMON = {"NNP": "NN", "NNPS": "NNS", "PROPN": "NOUN"}


def tagging_errors(
    sentences: Sequence[Sequence[str]],
    truth: Sequence[Sequence[str] | None],
    predicted: Sequence[Sequence[str]],
    known_words: Collection[str],
) -> dict[str, float]:
    """The fraction of tokens tagged wrongly, over the sentences that have true tags.

    "all" counts every token, and "unseen" those outside `known_words`. "nnp_merged" takes proper
    nouns for common ones, since corpora disagree on the names of genes. A fraction of none is NaN.
    """
    try:
        tokens = [
            token
            for words, tags, guesses in zip(sentences, truth, predicted, strict=True)
            if tags is not None
            for token in zip(words, tags, guesses, strict=True)
        ]
    except ValueError:
        raise InputError("Give one true and one predicted tag for every word.") from None
    known = set(known_words)
    merged = _PROPER_AS_COMMON.get
    wrong = {
        "all": [tag != guess for _, tag, guess in tokens],
        "unseen": [tag != guess for word, tag, guess in tokens if word not in known],
        "nnp_merged": [merged(tag, tag) != merged(guess, guess) for _, tag, guess in tokens],
    }
    return {name: sum(w) / len(w) if w else float("nan") for name, w in wrong.items()}
