"""Generated reviews as long as real ones, with a vocabulary that never stops growing."""

import numpy as np
import polars as pl

from coupled.io.demo import generate_reviews

FILLER_WORDS = 80


def long_reviews(domain, n, seed):
    """The demo's reviews, each followed by words whose ranks follow Zipf's law."""
    texts, stars = generate_reviews(domain, n, seed)
    rng = np.random.default_rng([seed, len(domain)])
    ranks = rng.zipf(1.35, n * FILLER_WORDS) + rng.integers(30, size=n * FILLER_WORDS)
    stems = np.where(ranks % 3 == 0, domain[0], "w")
    words = (pl.Series(stems) + pl.Series(ranks).cast(pl.String)).reshape((n, FILLER_WORDS))
    return (pl.Series(texts) + " " + words.arr.join(" ")).to_list(), stars
