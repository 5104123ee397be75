"""The paper's experiments on reviews, for any labelled corpora of texts."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from coupled._divergence import proxy_a_distance
from coupled.diagnostics.advice import suggest_labels
from coupled.diagnostics.theorems import generalization_bound, transfer_check
from coupled.diagnostics.words import novel_weight_share, target_features
from coupled.errors import InputError
from coupled.estimators import CoupledClassifier, CoupledRegressor, Predictor
from coupled.io.corpus import Corpus
from coupled.methods import METHODS
from coupled.representation import Representation
from coupled.reproduction.protocol import Pair, part
from coupled.reproduction.results import cached, corpus, names_in
from coupled.reproduction.whitening import WhitenedProjection

N_TRAIN, N_TEST = 1600, 350
Corpora = str | list[str]
Results = Iterator[dict[str, Any]]

FIGURE_7 = {
    "amazon:kitchen": {
        "negative": "mush, bad quality, broke, warranty, coffeemaker",
        "positive": "dishwasher, evenly, super easy, works great, great product",
    },
    "amazon:books": {
        "negative": "critique, trite, religious, the publisher, the author",
        "positive": "introduction, illustrations, good reference, relationships",
    },
}


class _Pair(Pair):
    """A pair whose projections last from one notebook to the next."""

    seed = 0

    def learn(self, learner: Predictor, key: str) -> Representation:
        return cached(lambda: Pair.learn(self, learner, key), key, self.source, self.target)

    def estimator(self, method: str, **options: Any) -> Predictor:
        numbers = np.asarray(self.source.labels).dtype.kind == "f"
        return (CoupledRegressor if numbers else CoupledClassifier)(
            method, random_state=self.seed, **options
        )

    def draws(self, n_draws: int) -> Iterator[tuple[int, Corpus, Corpus, Corpus]]:
        n_test = min(N_TEST, len(self.target.texts) // 2)
        for draw in range(n_draws):
            yield draw, *self.draw(self.seed + draw, N_TRAIN, n_test)

    def alone(self, rows: Corpus) -> Predictor:
        """A model of these rows that knows no other text."""
        form = None if self.source.form == "words" else self.source.form
        return self.estimator("naive", vectorizer=form).fit(rows.texts, rows.labels)

    def error(self, model: Any, test: Corpus) -> dict[str, float]:
        """The error is the squared one for numbers, and the share wrong for classes."""
        scores = self.score(model, test)
        return {
            "error": scores.get("squared error", 1 - scores["accuracy"]),
            "accuracy": scores["accuracy"],
        }


def _over(pairs: Any, work: Callable[..., Results], seed: int, *settings: Any) -> pd.DataFrame:
    """`work` on each pair, or on every ordered pair of some corpora, two pairs at a time."""
    if isinstance(pairs, str) or isinstance(pairs[0], str):
        pairs = list(permutations(names_in(pairs), 2))
    if not pairs:
        raise InputError('Give at least two corpora, or "amazon" or "demo".')
    jobs = (delayed(_one_pair)(*pair, work, seed, settings) for pair in pairs)
    return pd.concat(Parallel(2 if len(pairs) > 2 else 1)(jobs), ignore_index=True)


def _one_pair(
    source: str, target: str, work: Callable[..., Results], seed: int, settings: tuple
) -> pd.DataFrame:
    pair = _Pair(corpus(source), corpus(target))
    pair.seed, names = seed, {"source": pair.source.name, "target": pair.target.name}
    key = work.__name__, pair.source, pair.target, seed, settings
    return cached(lambda: pd.DataFrame(names | row for row in work(pair, *settings)), *key)


def pair_scores(corpora: Corpora, methods: list[str], n_draws: int, seed: int) -> pd.DataFrame:
    """Figure 4: each method on each draw, and the ceiling that is trained on the target."""
    return _over(corpora, _pair_scores, seed, methods or list(METHODS), n_draws)


def _pair_scores(pair: _Pair, methods: list[str], n_draws: int) -> Results:
    for draw, train, test, spare in pair.draws(n_draws):
        models = {method: pair.fit(pair.estimator(method), train) for method in methods}
        models["ceiling"] = pair.alone(part(spare, slice(N_TRAIN)))
        for name, model in models.items():
            yield {"draw": draw, "estimator": name} | pair.error(model, test)


def pair_facts(corpora: Corpora, seed: int) -> pd.DataFrame:
    """Each pair's overlap and divergence, Theorem 4's least reach, and section 5.4's share."""
    return _over(corpora, _pair_facts, seed)


def _pair_facts(pair: _Pair) -> Results:
    model = pair.fit(pair.estimator("coupled"), pair.source)
    census = model.census_
    source, target = (model.vectorise(c.texts[:2000]) for c in (pair.source, pair.target))
    yield {
        "features": len(census.names),
        "overlap": census.shared.mean(),
        "divergence": proxy_a_distance(source, target),
        "least reach": transfer_check(model).shared[-1],
        "novel share": novel_weight_share(model),
    }


def label_curves(pairs: Any, sizes: list[int], n_draws: int, seed: int) -> pd.DataFrame:
    """Figure 6: error as labelled target rows join the source's."""
    return _over(pairs, _label_curves, seed, sizes, n_draws)


def _label_curves(pair: _Pair, sizes: list[int], n_draws: int) -> Results:
    for draw, train, test, spare in pair.draws(n_draws):
        advised = suggest_labels(
            pair.fit(pair.estimator("coupled"), train), spare.texts, max(sizes)
        )
        for n in (n for n in sizes if n <= len(advised)):
            models = {
                m: pair.fit(pair.estimator(m), train, part(spare, slice(n)))
                for m in ("naive", "coupled", "refined")
            }
            models["coupled, advised"] = pair.fit(
                pair.estimator("coupled"), train, part(spare, advised[:n])
            )
            if len(set(spare.labels[:n])) > 1:
                models["target only"] = pair.alone(part(spare, slice(n)))
            inverse = np.sum(1 / generalization_bound(models["coupled"]).eigenvalues)
            for name, model in models.items():
                yield {
                    "draw": draw,
                    "labels": n,
                    "estimator": name,
                    "sum of 1/λ": inverse,
                } | pair.error(model, test)


def top_features(pairs: Any, n: int, seed: int) -> pd.DataFrame:
    """Figure 7: the paper's method's top novel features, then any that the paper lists."""
    return _over(pairs, _top_features, seed, n)


def _top_features(pair: _Pair, n: int) -> Results:
    model = pair.fit(pair.estimator("coupled"), pair.source)
    for row in target_features(model, n, min_texts=3).to_dict("records"):
        yield row | {"list": "ours", "novel": True}
    if {pair.source.name, pair.target.name} == set(FIGURE_7):
        census, positions = model.census_, {name: i for i, name in enumerate(model.census_.names)}
        for side, words in FIGURE_7[pair.target.name].items():
            for i in (positions[word] for word in words.split(", ") if word in positions):
                found = {
                    "feature": census.names[i],
                    "weight": model.coef_[i],
                    "texts": census.target[i],
                }
                yield found | {"side": side, "list": "paper's", "novel": bool(census.novel[i])}


def assumptions(pairs: Any, n_draws: int, seed: int) -> pd.DataFrame:
    """Section 5.5, on each pair's target: a model shared with the source, and a projected one."""
    return _over(pairs, _assumptions, seed, n_draws)


def _assumptions(pair: _Pair, n_draws: int) -> Results:
    for draw, train, test, spare in pair.draws(n_draws):
        own = part(spare, slice(N_TRAIN))
        models = {
            "alone": pair.alone(own),
            "joint": pair.alone(Corpus.pooled("both", [train, own])),
            "projected": pair.fit(pair.estimator("target_projection"), own),
        }
        for name, model in models.items():
            yield {"draw": draw, "estimator": name} | pair.error(model, test)


def sensitivity(pairs: Any, setting: str, values: list[Any], seed: int) -> pd.DataFrame:
    """Error on all the target's labelled rows as one setting varies.

    The setting is "n_components", "n_pivots", "raw texts", or "whitening" (its penalty, or 0).
    """
    return _over(pairs, _sensitivity, seed, setting, values)


def _sensitivity(whole: _Pair, setting: str, values: list[Any]) -> Results:
    train, test = whole.source, whole.target
    for value in values:
        pair, options = whole, {setting: value}
        if setting == "raw texts":
            cut = [replace(c, unlabelled=c.unlabelled[:value]) for c in (pair.source, pair.target)]
            pair, options = _Pair(*cut), {}
            pair.seed = whole.seed
        elif setting == "whitening":
            options = {"projection": WhitenedProjection(penalty=value)} if value else {}
        for method in ("naive", "coupled", "refined"):
            model = pair.fit(pair.estimator(method, **options), train)
            yield {"setting": setting, "value": value, "estimator": method} | pair.error(
                model, test
            )
        pair.forget()
