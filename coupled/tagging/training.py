"""The CRF's weights on blocks of word features: the plain fit, and the steps "refined" adds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from coupled import limits
from coupled.tagging import crf
from coupled.tagging.word_vectors import Block
from coupled.tagging.words import EDGE, Tokens

MIDDLE = 1

_WIDTH = 3
_MOST_WEIGHTS = 100_000_000  # L-BFGS keeps about 16 copies, at 4 bytes a weight
_HIDDEN_SHARE = 0.1
_SELF_TRAINING_ROUNDS = 2
_PSEUDO_COUNT = 0.1


@dataclass
class Head:
    """A trained CRF. Blocks and weights are keyed alike, by the name of their route."""

    weights: dict[str, np.ndarray]
    """For each block that the head reads, (n_columns, 3, n_tags)."""
    transitions: np.ndarray

    def table(self, blocks: dict[str, Block], words: sparse.csr_array) -> np.ndarray:
        """(n_words, 3, n_tags): what each word adds as the left, middle and right of a window."""
        n_tags = len(self.transitions)
        table = np.zeros((words.shape[0], _WIDTH * n_tags), np.float32)
        for name, weights in self.weights.items():
            table += blocks[name].design(words) @ weights.reshape(-1, _WIDTH * n_tags)
        return table.reshape(-1, _WIDTH, n_tags)

    def without(self, name: str) -> "Head":
        return replace(self, weights={n: w for n, w in self.weights.items() if n != name})


@dataclass
class Trainer:
    blocks: dict[str, Block]
    words: sparse.csr_array
    n_tags: int
    alpha: float
    max_iter: int
    converged: bool = True
    """Whether every fit so far did."""

    def fit(
        self,
        tokens: Tokens,
        tags: np.ndarray,
        *,
        alone: tuple[str, np.random.RandomState] | None = None,
        prior: Head | None = None,
    ) -> Head:
        """Train on tagged tokens, with the penalty centred on `prior` if there is one.

        `alone` names a block that some random tokens show with all others hidden. Spelling explains
        the source so well that the CRF would otherwise learn little from that block.
        """
        windows = tokens.windows()
        if alone:
            hidden = alone[1].rand(len(windows)) < _HIDDEN_SHARE
            around = np.stack([np.roll(hidden, shift) for shift in (1, 0, -1)], axis=1)
            windows[around & (windows != EDGE)] += tokens.n_types
        is_used = np.bincount(windows.ravel()) > 0
        copy, used = np.divmod(np.flatnonzero(is_used), tokens.n_types)
        chains = crf.Chains((np.cumsum(is_used) - 1)[windows], tokens.lengths, len(used))

        words = self.words[used]
        shown = sparse.diags_array((copy == 0).astype(np.float32), format="csr") @ words
        designs = [
            block.design(words if alone and name == alone[0] else shown)
            for name, block in self.blocks.items()
        ]
        n_weights = sum(design.shape[1] for design in designs) * _WIDTH * self.n_tags
        mend = 'Use coarser tags, fewer tagged sentences or method="coupled".'
        limits.refuse_above(_MOST_WEIGHTS, n_weights, "The number of the CRF's weights", mend)
        centre = (prior.table(self.blocks, words), prior.transitions) if prior else None
        weights, transitions, converged = crf.train(
            chains, tags, designs, self.n_tags, self.alpha, self.max_iter, prior=centre
        )
        self.converged &= converged
        head = Head(dict(zip(self.blocks, weights, strict=True)), transitions)
        if prior:
            head.transitions += prior.transitions
            for name in head.weights:
                head.weights[name] += prior.weights[name]
        return head

    def self_train(self, head: Head, raw: Tokens, n_words: int) -> tuple[Block, np.ndarray]:
        """A block of whole words, weighted by the log of how often raw text gives each each tag.

        A word mostly keeps one tag within a domain, so its plain uses settle its doubtful ones.
        """
        chains = crf.Chains(raw.windows(), raw.lengths, raw.n_types)
        table = head.table(self.blocks, self.words)
        own = table[:, MIDDLE].copy()
        block = Block(np.flatnonzero((self.words.T @ raw.counts())[:n_words]))
        design = block.design(self.words)
        weights = np.zeros((design.shape[1], _WIDTH, self.n_tags), np.float32)
        for _ in range(_SELF_TRAINING_ROUNDS):
            counts = design.T @ crf.expected_tags(chains, table, head.transitions)[:, MIDDLE]
            logs = np.log(counts + _PSEUDO_COUNT)
            weights[:, MIDDLE] = logs - logs.mean(axis=1, keepdims=True)
            table[:, MIDDLE] = own + design @ weights[:, MIDDLE]
        return block, weights
