"""Part-of-speech tagging: a CRF over a three-word window, on any method's representation."""

import os
from collections.abc import Sequence
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from coupled import limits, progress, storage
from coupled._linalg import dense
from coupled.errors import InputError
from coupled.methods import METHODS, Method, method_named
from coupled.paper import Moments
from coupled.tagging import crf
from coupled.tagging.inputs import checked_sentences, tagged_only
from coupled.tagging.training import MIDDLE, Head, Trainer
from coupled.tagging.word_vectors import Block, context_vectors, projection, word_view
from coupled.tagging.words import EDGE, Lexicon, Tokens, number_words
from coupled.text.census import Census

Sentences = Sequence[Sequence[str]]

_RAW, _TARGET, _SOURCE = "labelled rows", "projection", "source projection"
_CONTEXT, _SELF_TRAINING = "context vectors", "self-training"
_LITTLE_TEXT = 50_000
_SAVED = ("classes_", "notes_", "is_word_", "seen_words_")


class CoupledTagger(BaseEstimator):
    """A first-order CRF that learns from tagged source sentences and raw target ones.

    It minimises the negative log-likelihood of the tags plus alpha ‖weights‖². A word's features
    and those of its two neighbours are the views of Figure 2 (Blitzer, Foster and Kakade, 2011).

    Parameters
    ----------
    method : "refined", "coupled", "target_projection", "correspondence", "naive" or "shared_only".
    n_components : the dimensions of the projection, for each word of the window.
    n_pivots : the paper's k, the number of representative features of the neighbours.
    alpha : the penalty, as CRFsuite's c2.
    max_iter : the most steps of L-BFGS.
    word_shape : whether to add the pattern of capitals, digits and marks to the paper's features.
    random_state : for "refined", which hides the spelling of random tokens. No other is random.

    Attributes
    ----------
    classes_ : (n_tags,)
    notes_ : sentences for the user about this fit.
    census_ : the D features of a word, with the distinct sentences that hold each.
    is_word_ : (D,), True for whole words. Other features are named like "<-ing>" and "<pre->".
    seen_words_ : the words of the tagged sentences.
    target_basis_ : (D, h), orthonormal; Π_t = UUᵀ.
    coef_ : (n_tags, D), the middle word's target weights. A word's vectors are rescaled, so are
        not sums over its features: all that they add is put on the whole-word feature.
    weight_routes_ : `coef_` split by where it came from, or None if there is one route.
    moments_ : of the middle word's coupled design, token by token; None if h is 0.
    """

    __metadata_request__fit = {"X_target": True, "y_target": True, "X_source": True}

    def __init__(
        self,
        method: str = "refined",
        n_components: int = 200,
        n_pivots: int = 1000,
        alpha: float = 1.0,
        max_iter: int = 100,
        word_shape: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.n_pivots = n_pivots
        self.alpha = alpha
        self.max_iter = max_iter
        self.word_shape = word_shape
        self.random_state = random_state

    def fit(
        self,
        sentences: Sentences,
        tags: Sequence[Sequence[str] | None],
        *,
        X_target: Sentences | None = None,
        y_target: Sequence[Sequence[str] | None] | None = None,
        X_source: Sentences | None = None,
    ) -> Self:
        """Learn from sentences, each a list of words, and their lists of tags.

        `y_target` runs along `X_target`, None where a sentence has no tags. `X_source` is further
        raw source text.
        """
        method = self._checked_method()
        source_text = checked_sentences(sentences, "sentences")
        target_text = checked_sentences(X_target, "X_target")
        tagged_source, source_tags = tagged_only(source_text, tags, "tags")
        tagged_target, target_tags = tagged_only(target_text, y_target, "y_target")
        source_text += checked_sentences(X_source, "X_source")
        classes, codes = _number_tags(source_tags + target_tags)

        self.__dict__.pop("coef_", None)  # a refit that fails must not pass for a fitted model
        self.classes_, self.notes_ = classes, []
        progress.announce("Listing the words and their features")
        numbers = number_words(source_text, target_text)
        self._lexicon = lexicon = Lexicon.of(numbers, self.word_shape)
        words = lexicon.transform(numbers)
        source, target = (
            Tokens.of(list(dict.fromkeys(filter(None, text))), numbers)
            for text in (source_text, target_text)
        )
        known_source, known_target = (Tokens.of(t, numbers) for t in (tagged_source, tagged_target))
        known = known_source + known_target
        names = np.array(lexicon.names, object)
        self.census_ = Census(names, source.sentence_counts(words), target.sentence_counts(words))
        self.is_word_ = np.arange(len(names)) < lexicon.n_words
        self.seen_words_ = np.array(list(numbers), object)[known.counts() > 0]

        method = self._method_for(method, len(target.types))
        self._blocks = self._projections(method, words, source, target)
        self.moments_ = self._moments(words, known_source, known_target, target)
        if method.projections is None or method is METHODS["refined"]:
            counts = known.counts()
            counts[EDGE] = 1
            allowed = ~self.census_.source_only if method is METHODS["shared_only"] else True
            self._blocks[_RAW] = Block(np.flatnonzero((words.T @ counts > 0) & allowed))
        if method is METHODS["refined"]:
            progress.announce("Learning context vectors from both domains")
            self._blocks[_CONTEXT] = context_vectors(source + target, words, lexicon)

        progress.announce(f"Training the CRF on {len(codes):,} tagged words")
        trainer = Trainer(self._blocks, words, len(classes), self.alpha, self.max_iter)
        alone = (
            (_CONTEXT, check_random_state(self.random_state))
            if method is METHODS["refined"]
            else None
        )
        head = trainer.fit(known, codes, alone=alone)
        self._heads = {"source": head, "target": head.without(_SOURCE)}
        if method is METHODS["refined"]:
            self._refine(trainer, target, known_target, codes[len(known_source.types) :])
        if not trainer.converged:
            self.notes_.append(f"Training was still improving at max_iter={self.max_iter}.")
        self._explain()
        return self

    def predict(self, sentences: Sentences, domain: str = "target") -> list[list[str]]:
        """The most likely tags of each sentence, as one from `domain`: "target" or "source"."""
        check_is_fitted(self, "coef_")
        if domain not in ("target", "source"):
            raise InputError(f"There is no domain {domain!r}. Choose target or source.")
        text = checked_sentences(sentences, "sentences")
        numbers = number_words(text)
        tokens, head = Tokens.of(text, numbers), self._heads[domain]
        chains = crf.Chains(tokens.windows(), tokens.lengths, len(numbers))
        table = head.table(self._blocks, self._lexicon.transform(numbers))
        tags = self.classes_[crf.best_paths(chains, table, head.transitions)].tolist()
        return [tags[start:end] for start, end in pairwise([0, *np.cumsum(tokens.lengths)])]

    def score(self, sentences: Sentences, tags: Sequence[Sequence[str] | None]) -> float:
        """The share of words tagged rightly, in the target sentences that have tags."""
        text, truth = tagged_only(checked_sentences(sentences, "sentences"), tags, "tags")
        if not text:
            raise InputError("No sentence has tags to score against. Pass some that do.")
        pairs = zip(chain(*self.predict(text)), chain(*truth), strict=True)
        return float(np.mean([guess == tag for guess, tag in pairs]))

    def word_scores(self, words: Sequence[str]) -> np.ndarray:
        """(len(words), n_tags): each target word's score for each tag, before any context."""
        check_is_fitted(self, "coef_")
        features = self._lexicon.transform(*checked_sentences([words], "words"))
        return self._heads["target"].table(self._blocks, features)[:, MIDDLE]

    def save(self, path: str | os.PathLike) -> None:
        """Write a file without pickle, which `coupled.load` opens."""
        check_is_fitted(self, "coef_")
        seed = self.random_state if isinstance(self.random_state, Integral) else None
        state = {
            "params": self.get_params() | {"random_state": seed},
            "fitted": {name: getattr(self, name) for name in _SAVED},
            "word_shape": self._lexicon.word_shape,
            "census": vars(self.census_),
            "moments": self.moments_ and vars(self.moments_),
            "blocks": {name: vars(block) for name, block in self._blocks.items()},
            "heads": {domain: vars(head) for domain, head in self._heads.items()},
        }
        storage.write(path, "CoupledTagger", state)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The model whose `save` wrote `state`."""
        model = cls(**state["params"])
        model.__dict__.update({name: state["fitted"][name] for name in _SAVED})
        model.census_ = Census(**state["census"])
        model.moments_ = state["moments"] and Moments(**state["moments"])
        n_words = int(model.is_word_.sum())
        model._lexicon = Lexicon(model.census_.names.tolist(), n_words, state["word_shape"])
        model._blocks = {name: Block(**block) for name, block in state["blocks"].items()}
        model._heads = {domain: Head(**head) for domain, head in state["heads"].items()}
        model._explain()
        return model

    def _checked_method(self) -> Method:
        method = method_named(self.method)
        if self.method == "reweighted":
            others = ", ".join(name for name in METHODS if name != "reweighted")
            raise InputError(f"The tagger has no instance weighting. Choose from: {others}.")
        for name in ("n_components", "n_pivots", "max_iter"):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < 1:
                raise InputError(f"{name} is {value!r}. Give a whole number of at least 1.")
        limits.refuse_above(limits.PIVOTS, self.n_pivots, "n_pivots", "The paper uses 1,000.")
        if not isinstance(self.alpha, Real) or not 0 < float(self.alpha) < np.inf:
            raise InputError(f"alpha is {self.alpha!r}. The tagger needs a number above 0, like 1.")
        if not isinstance(self.random_state, Integral | np.random.RandomState | None):
            raise InputError(f"random_state is {self.random_state!r}. Give a whole number or None.")
        return method

    def _method_for(self, method: Method, n_target_words: int) -> Method:
        """The method that this much target text allows, with a note where it falls short."""
        if n_target_words == 0:
            self.notes_.append("There is no target text, so the tagger is source-only.")
            return METHODS["naive"]
        if self.method not in ("naive", "refined") and n_target_words < _LITTLE_TEXT:
            self.notes_.append(
                f"The target has only {n_target_words:,} words of distinct sentences, and this "
                'method leans on them for every feature. Add raw text, or use "refined".'
            )
        return method

    def _projections(
        self, method: Method, words: sparse.csr_array, source: Tokens, target: Tokens
    ) -> dict[str, Block]:
        """The two blocks of Equation 1, as far as the method has them."""
        if not method.projections:
            return {}
        progress.announce("Learning the projections")
        census, sizes = self.census_, (self.n_pivots, self.n_components)
        cells = len(census.names) * min(sizes)
        what, mend = "The number of features times n_components", "Lower n_components."
        limits.refuse_above(limits.CROSS_PRODUCT_CELLS, cells, what, mend)
        if method.projections == "pooled":
            view = word_view(source + target, words, census.shared, *sizes)
        else:
            view = word_view(target, words, census.target > 0, *sizes)
        blocks = {_TARGET: projection(*view, census.target > 0)}
        if method.projections != "target":
            if method.projections != "pooled":
                view = word_view(source, words, census.source > 0, *sizes)
            blocks[_SOURCE] = projection(*view, census.source_only)
        return blocks

    def _moments(
        self, words: sparse.csr_array, source: Tokens, known_target: Tokens, target: Tokens
    ) -> Moments | None:
        if not self._blocks:
            return None
        columns = [dense(block.design(words)) for block in self._blocks.values()]
        design = np.hstack([*columns, np.ones((words.shape[0], 1), np.float32)])

        def total(tokens: Tokens) -> np.ndarray:
            counts = tokens.counts()
            rows = design[counts > 0] * np.sqrt(counts[counts > 0])[:, None]
            return rows.T @ rows

        mean = total(target) / len(target.types)
        return Moments(total(source), total(known_target), mean, float("nan"))

    def _refine(self, trainer: Trainer, target: Tokens, known: Tokens, codes: np.ndarray) -> None:
        """Move the target's head towards its own tagged sentences, then its raw ones."""
        head = self._heads["target"]
        if len(codes):
            # Corpora differ in their conventions, and a pooled fit sides with the larger.
            progress.announce(f"Tuning the CRF on {len(codes):,} tagged target words")
            head = self._heads["target"] = trainer.fit(known, codes, prior=head)
        progress.announce(f"Self-training on {len(target.types):,} target words")
        block, weights = trainer.self_train(head, target, self._lexicon.n_words)
        self._blocks[_SELF_TRAINING], head.weights[_SELF_TRAINING] = block, weights

    def _explain(self) -> None:
        """Set the attributes that follow from the blocks and heads, and so are not saved."""
        names, n_words = self._lexicon.names, self._lexicon.n_words
        self.target_basis_ = np.zeros((len(names), 0), np.float32)
        routes, words = {}, None
        for name, weights in self._heads["target"].weights.items():
            block, middle = self._blocks[name], weights[:, MIDDLE]
            routes[name] = np.zeros((len(self.classes_), len(names)), np.float32)
            if block.vectors is None:
                routes[name][:, block.features] = middle.T
                continue
            words = self._lexicon.transform(names[:n_words]) if words is None else words
            routes[name][:, :n_words] = (block.design(words) @ middle).T
            if name == _TARGET:
                routes[name][:, self.census_.source_only] = 0  # Π_t is null on these
                self.target_basis_ = np.zeros((len(names), len(middle)), np.float32)
                self.target_basis_[block.features] = block.vectors
                self.target_basis_ /= np.linalg.norm(block.vectors, axis=0)
        self.weight_routes_ = routes if len(routes) > 1 else None
        self.coef_ = np.sum(list(routes.values()), axis=0)


def _number_tags(tags: list[tuple]) -> tuple[np.ndarray, np.ndarray]:
    """The sorted tag set, and each token's place in it."""
    distinct = set(chain.from_iterable(tags))
    if not distinct:
        raise InputError("No sentence has tags. Pass at least one tagged sentence.")
    mend = "Check that these are tags and not words, or use coarser ones such as UPOS."
    limits.refuse_above(limits.CLASSES, len(distinct), "The number of different tags", mend)
    if len({isinstance(tag, str) for tag in distinct}) > 1:
        raise InputError("The tags mix strings and numbers. Use one kind.")
    numbers = {tag: i for i, tag in enumerate(sorted(distinct))}
    codes = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tags)), np.intp)
    return np.array(list(numbers), object), codes
