"""The default beside a plain linear model, on every ordered pair of domains in a suite.

    python benchmarks/suite.py [PART ...] --suite FOLDER [--families a,b] [--every N]

The folder holds FAMILY/DOMAIN.csv or .csv.gz, with the columns text and label. A family whose
labels are numbers is regression. A fit gets the source's labels and the target's texts, and is
scored on those texts. Means are over a family's pairs, and then over families.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from common import main
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from coupled import CoupledClassifier, CoupledRegressor, suggest_labels
from coupled.refined import Settings
from coupled.text.ngrams import Texts


@dataclass
class Domain:
    texts: Texts
    labels: np.ndarray

    def __getitem__(self, rows):
        rows = np.arange(len(self.labels))[rows]
        return Domain(self.texts.take(rows), self.labels[rows])

    @property
    def is_numbers(self):
        return self.labels.dtype.kind in "if"


@dataclass
class Pair:
    source: Domain
    target: Domain

    @cached_property
    def representation(self):
        return CoupledRegressor(random_state=0).represent(self.source.texts, self.target.texts)

    def fit(self, labelled=(), method="refined", **options):
        """Our model, given the labels of the target rows `labelled`."""
        kind = CoupledRegressor if self.source.is_numbers else CoupledClassifier
        y_target = np.full(len(self.target.labels), None)
        y_target[list(labelled)] = self.target.labels[list(labelled)]
        return kind(method, random_state=0, **options).fit(
            self.source.texts,
            self.source.labels,
            X_target=self.target.texts,
            y_target=y_target,
            representation=self.representation,
        )


@cache
def domain(path):
    table = pd.read_csv(path, keep_default_na=False)
    return Domain(Texts(table["text"].astype(str)), np.array(table["label"].tolist()))


def peer(train, weights=None):
    unspaced = np.median([text.count(" ") / max(len(text), 1) for text in train.texts]) < 0.05
    words = TfidfVectorizer(
        ngram_range=(1, 2), min_df=2, sublinear_tf=True, analyzer="char" if unspaced else "word"
    )
    head = Ridge() if train.is_numbers else LinearSVC(C=0.5, class_weight="balanced")
    model = make_pipeline(words, head)
    return model.fit(train.texts, train.labels, **{f"{model.steps[-1][0]}__sample_weight": weights})


@cache
def source_peer(path):
    return peer(domain(path))


def macro_f1(test, answers):
    """Over the classes that the test rows have."""
    return 100 * f1_score(test.labels, answers, labels=np.unique(test.labels), average="macro")


def gains(model, test, theirs):
    """A classifier's scores, beside those of the peer's answers."""
    chances = model.predict_proba(test.texts)
    ours = model.classes_[chances.argmax(axis=1)]
    right = 100 * np.mean(ours == test.labels)
    return {
        "macro-F1": macro_f1(test, ours),
        "over the peer": macro_f1(test, ours) - macro_f1(test, theirs),
        "accuracy over": right - 100 * np.mean(theirs == test.labels),
        "confidence gap": abs(100 * chances.max(axis=1).mean() - right),
    }


def over_pairs(work, options, numbers=False):
    """The rows that `work(pair, peer)` yields, where `peer()` is the peer fitted on the source."""

    def rows(folder):
        paths = sorted(folder.glob("*.csv*"))
        if not paths or domain(paths[0]).is_numbers != numbers:
            return []
        pairs = list(permutations(paths, 2))
        pairs = pairs[:: options.every] if len(pairs) > 2 else pairs
        return [
            {"family": folder.name, "pair": f"{source.name} {target.name}"} | row
            for source, target in pairs
            for row in work(Pair(domain(source), domain(target)), lambda s=source: source_peer(s))
        ]

    folders = [f for f in sorted(Path(options.suite).iterdir()) if f.is_dir()]
    chosen = [f for f in folders if not options.families or f.name in options.families.split(",")]
    found = Parallel(options.jobs)(delayed(rows)(folder) for folder in chosen)
    return pd.DataFrame([row for family in found for row in family])


def summary(table, measure="over the peer", worst="min"):
    """A row for each case: means over the families, the worst pair, and each family's `measure`."""
    families = table.groupby(["case", "family"], sort=False).mean(numeric_only=True)
    worst_pair = table.groupby("case")[measure].agg(worst)
    overall = families.groupby("case", sort=False).mean().assign(**{"worst pair": worst_pair})
    return overall.join(families[measure].unstack(sort=False)).round(2).T


def classes(options):
    """With no target labels: the default, the same told the true mix, and our source-only."""

    def work(pair, peer):
        theirs = peer().predict(pair.target.texts)
        mix = pd.Series(pair.target.labels).value_counts(normalize=True)
        mix = mix.reindex(np.unique(pair.source.labels), fill_value=0)
        cases = {
            "default": {},
            "true mix": {"target_mix": dict(mix / mix.sum())},
            "naive": {"method": "naive"},
        }
        for case, chosen in cases.items():
            yield {"case": case} | gains(pair.fit(**chosen), pair.target, theirs)

    return summary(over_pairs(work, options))


def stars(options):
    """Squared error, and that as a share of the peer's."""

    def work(pair, peer):
        def error(model):
            limits = pair.source.labels.min(), pair.source.labels.max()
            answers = np.clip(model.predict(pair.target.texts), *limits)
            return np.mean((answers - pair.target.labels) ** 2)

        theirs = error(peer())
        for method in ("refined", "naive"):
            ours = error(pair.fit(method=method))
            yield {"case": method, "error": ours, "the peer's": theirs, "share": ours / theirs}

    return summary(over_pairs(work, options, numbers=True), "share", "max")


def thinned(rows, label, share):
    """Without enough rows of `label` to leave it at most `share` of them."""
    is_label = rows.labels == label
    return rows[~is_label | (np.cumsum(is_label) <= (~is_label).sum() * share / (1 - share))]


def hard(options):
    """The source's rarest class thinned or absent, and a small target."""

    def work(pair, fitted_peer):
        source, target = pair.source, pair.target
        target = target[np.random.default_rng(0).permutation(len(target.labels))]
        rarest = pd.Series(source.labels).value_counts().index[-1]
        rare = thinned(source, rarest, 0.05)
        cases = {
            "5% in both": (Pair(rare, thinned(target, rarest, 0.05)), peer(rare)),
            "5% in target": (Pair(source, thinned(target, rarest, 0.05)), fitted_peer()),
            "absent": (Pair(source, thinned(target, rarest, 0)), fitted_peer()),
            "300 raw": (Pair(source, target[:300]), fitted_peer()),
        }
        for case, (harder, plain) in cases.items():
            theirs = plain.predict(harder.target.texts)
            yield {"case": case} | gains(harder.fit(), harder.target, theirs)

    return summary(over_pairs(work, options))


def labels(options):
    """The target's first 100 rows labelled, against the better of the peer on those and pooled.

    Then 100 advised rows against those 100, on the rows that neither labels.
    """

    def work(pair, _):
        source, target, known, test = pair.source, pair.target, pair.target[:100], pair.target[100:]
        pooled = Domain(source.texts + known.texts, np.append(source.labels, known.labels))
        plain = peer(known), peer(pooled, np.repeat([1, 5], [len(source.labels), 100]))
        theirs = max((m.predict(test.texts) for m in plain), key=lambda a: macro_f1(test, a))
        at_random = pair.fit(range(100))
        yield {"case": "100 random"} | gains(at_random, test, theirs)
        advised = suggest_labels(pair.fit(), target.texts, 100)
        test = target[np.setdiff1d(np.arange(100, len(target.labels)), advised)]
        theirs = at_random.predict(test.texts)
        yield {"case": "advised, over random"} | gains(pair.fit(advised), test, theirs)

    return summary(over_pairs(work, options))


ABLATIONS = {
    "all parts": {},
    "no self-training": {"rounds": 0},
    "no teacher in the blend": {
        "half_trust_rows": 0,
        "strong_teacher": 0.999,
        "full_agreement": 1e-9,
    },
    "no early students": {"early_alpha": 2},
    "no projection": {"projection": 0},
    "no contrast": {"contrast": False},
    "no relevance": {"relevance": 1e9},
    "no evening": {"evenness": 1},
    "votes always corrected": {"tolerable_noise": 1e3},
    "votes never corrected": {"tolerable_noise": 0},
    "no revision": {"revision": 0},
    "no doubt": {"doubt": 0},
}


def ablation(options):
    """One part switched off at a time."""

    def work(pair, peer):
        theirs = peer().predict(pair.target.texts)
        for case, change in ABLATIONS.items():
            model = pair.fit(settings=replace(Settings(), **change))
            yield {"case": case} | gains(model, pair.target, theirs)

    return summary(over_pairs(work, options)).T


OPTIONS = {"suite": "suite", "families": "", "every": 1, "jobs": 2}

if __name__ == "__main__":
    import suite  # Workers cannot be sent what is cached in __main__.

    main([suite.classes, suite.stars, suite.hard, suite.labels, suite.ablation], **OPTIONS)
