"""The paper's evaluation: train on one domain's labels, and test on another's."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from itertools import permutations
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from coupled import progress
from coupled._inputs import Options
from coupled.errors import InputError
from coupled.estimators import Predictor
from coupled.io.corpora import DOMAINS, load_corpus
from coupled.io.corpus import Corpus
from coupled.methods import method_named
from coupled.representation import Representation
from coupled.study.scores import score

PAIRS = list(permutations([f"amazon:{domain}" for domain in DOMAINS], 2))


def is_distant(source: str, target: str) -> bool:
    """Whether one is books or DVDs, and the other electronics or kitchen goods."""
    media, goods = ("books", "dvd"), ("electronics", "kitchen")
    return any(a.endswith(media) and b.endswith(goods) for a, b in permutations([source, target]))


def part(corpus: Corpus, positions: Any) -> Corpus:
    """Some of a corpus's labelled rows, by their positions or a slice."""
    positions = np.arange(len(corpus.texts))[positions]
    return Corpus(corpus.name, corpus.take(positions), np.asarray(corpus.labels)[positions])


class Pair:
    """A source and a target. Each projection is computed once, and serves every draw."""

    def __init__(self, source: Corpus | str, target: Corpus | str) -> None:
        self.source, self.target = (
            load_corpus(c) if isinstance(c, str) else c for c in (source, target)
        )
        if self.source.form == "tagged":
            raise InputError("compare takes texts. For tagged corpora, see docs/tagging.md.")
        if not self.target.unlabelled:
            self.target = self.target.half_raw()
        self._learned: dict[str, Representation] = {}

    def draw(
        self, seed: int, n_train: int | None, n_test: int | None
    ) -> tuple[Corpus, Corpus, Corpus]:
        """Source rows to train on, target rows to test on, and the other labelled target rows."""
        rng = np.random.default_rng(seed)
        source, target = (rng.permutation(len(c.texts)) for c in (self.source, self.target))
        test, spare = np.split(target, [n_test or len(target)])
        train = part(self.source, source[:n_train])
        return train, part(self.target, test), part(self.target, spare)

    def fit(self, estimator: Any, train: Corpus, labelled_target: Corpus | None = None) -> Any:
        model, extra = clone(estimator), labelled_target or part(self.target, slice(0))
        raw, trained_on = self.target.unlabelled, set(train.texts)
        offered = {
            "X_target": extra.texts + raw,
            "y_target": [*extra.labels, *[None] * len(raw)] if extra.texts else None,
            "X_source": [t for t in self.source.texts if t not in trained_on]
            + self.source.unlabelled,
        }
        taken: dict[str, Any] = {
            k: v for k, v in offered.items() if v and has_fit_parameter(model, k)
        }
        if isinstance(model, Predictor):
            if self.source.form != "words":
                model.set_params(vectorizer=self.source.form)
            taken["representation"] = self.representation(model)
        return model.fit(train.texts, train.labels, **taken)

    def representation(self, model: Predictor) -> Representation:
        pooled = method_named(model.method).projections == "pooled"
        method, options = "correspondence" if pooled else "coupled", clone(model).get_params(False)
        # By content, since a repr is cut short. A function counts by its code and closure.
        chosen = cloudpickle.dumps([options[option.name] for option in fields(Options)])
        key = f"{method} {hashlib.sha256(chosen).hexdigest()}"
        if key not in self._learned:
            self._learned[key] = self.learn(clone(model).set_params(method=method), key)
        return self._learned[key]

    def learn(self, learner: Predictor, key: str) -> Representation:
        return learner.represent(self.source.texts, self.target.unlabelled, self.source.unlabelled)

    def forget(self) -> None:
        """Free the memory of the projections."""
        self._learned.clear()

    def score(self, model: Any, test: Corpus) -> dict[str, float]:
        labels = np.asarray(self.source.labels)
        midpoint = None if is_classifier(model) else (labels.min() + labels.max()) / 2
        return score(test.labels, model.predict(test.texts), midpoint)


def compare(
    estimators: Mapping[str, Any] | Iterable[Any],
    pairs: Iterable[tuple[Corpus | str, Corpus | str] | Pair] = PAIRS,
    *,
    n_draws: int = 10,
    n_train: int | None = 1600,
    n_test: int | None = 350,
    random_state: int = 0,
) -> pd.DataFrame:
    """Score estimators on pairs of corpora, with a row for each pair, draw and estimator.

    A draw takes `n_train` labelled source rows and `n_test` labelled target rows (None for all).
    Each estimator gets those of `X_target` and `X_source` that its `fit` takes. No fit sees a
    test row, even as text.
    """
    if not isinstance(estimators, Mapping):
        estimators = {repr(estimator): estimator for estimator in estimators}
    rows = []
    for given in pairs:
        pair = given if isinstance(given, Pair) else Pair(*given)
        names = {"source": pair.source.name, "target": pair.target.name}
        for draw in range(n_draws):
            progress.announce(f"{pair.source.name} to {pair.target.name}, draw {draw + 1}")
            train, test, _ = pair.draw(random_state + draw, n_train, n_test)
            for name, estimator in estimators.items():
                scores = pair.score(pair.fit(estimator, train), test)
                rows.append(names | {"draw": draw, "estimator": name} | scores)
    return pd.DataFrame(rows)
