from itertools import pairwise, product

import numpy as np
import pycrfsuite
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import logsumexp

from coupled.tagging import crf
from coupled.tagging.lbfgs import minimise

N_TYPES, N_TAGS = 6, 3


def problem(seed, lengths=(3, 1, 0, 5, 2, 5), spread=1.0):
    rng = np.random.default_rng(seed)
    windows = rng.integers(N_TYPES, size=(sum(lengths), 3))
    tags = rng.integers(N_TAGS, size=sum(lengths))
    table = spread * rng.normal(size=(N_TYPES, 3, N_TAGS))
    transitions = spread * rng.normal(size=(N_TAGS, N_TAGS))
    spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *lengths])) if ends[0] < ends[1]]
    return crf.Chains(windows, np.array(lengths), N_TYPES), windows, spans, tags, table, transitions


def path_score(windows, path, table, transitions):
    emitted = table[windows, np.arange(3), np.array(path)[:, None]].sum()
    return emitted + sum(transitions[pair] for pair in pairwise(path))


def every_path(windows, table, transitions):
    paths = list(product(range(N_TAGS), repeat=len(windows)))
    return paths, np.array([path_score(windows, path, table, transitions) for path in paths])


@pytest.fixture(params=["one batch", "many batches"])
def batching(request, monkeypatch):
    if request.param == "many batches":
        monkeypatch.setattr(crf, "_BATCH_TOKENS", 4)
        monkeypatch.setattr(crf, "_VITERBI_CELLS", 1)


@pytest.mark.parametrize(("seed", "spread"), [(0, 1), (1, 1), (2, 15)])
def test_likelihood_gradient_and_best_path_match_brute_force(batching, seed, spread):
    chains, windows, spans, tags, table, transitions = problem(seed, spread=spread)
    loss, best = 0.0, []
    marginals = np.zeros((len(tags), N_TAGS))
    expected, by_row, by_pair = (np.zeros_like(a) for a in (table, table, transitions))
    for span in spans:
        paths, scores = every_path(windows[span], table, transitions)
        loss += logsumexp(scores) - path_score(windows[span], tags[span], table, transitions)
        best += paths[scores.argmax()]
        for path, chance in zip(paths, np.exp(scores - logsumexp(scores)), strict=True):
            cells = (windows[span], np.arange(3), np.array(path)[:, None])
            residual = chance - (path == tuple(tags[span]))
            np.add.at(expected, cells, chance)
            marginals[np.arange(span.start, span.stop), path] += chance
            np.add.at(by_row, cells, residual)
            for pair in pairwise(path):
                by_pair[pair] += residual

    found = crf.loss_and_gradients(chains, tags, table, transitions)
    for ours, theirs in zip(found, (loss, by_row, by_pair), strict=True):
        assert_allclose(ours, theirs, atol=1e-9)
    assert_allclose(crf.expected_tags(chains, table, transitions), expected, atol=1e-9)
    assert_array_equal(crf.best_paths(chains, table, transitions), best)
    assert_allclose(crf.marginals(chains, table, transitions), marginals, atol=1e-9)

    lengths = np.array([span.stop - span.start for span in spans])
    by_token = crf.Chains(windows, lengths, N_TYPES, table[windows, np.arange(3)].sum(axis=1) / 2)
    assert_allclose(crf.marginals(by_token, table / 2, transitions), marginals, atol=1e-9)


def test_single_precision_survives_a_long_sentence():
    chains, _, _, tags, table, transitions = problem(0, lengths=(5000,), spread=4)
    double = crf.loss_and_gradients(chains, tags, table, transitions)
    single = crf.loss_and_gradients(chains, tags, table.astype("f"), transitions.astype("f"))
    for ours, theirs in zip(single, double, strict=True):
        assert_allclose(ours, theirs, rtol=1e-3, atol=0.05)


def test_training_agrees_with_crfsuite(tmp_path):
    chains, windows, spans, tags, _, _ = problem(3, lengths=(4, 7, 1, 3) * 10)
    rng = np.random.default_rng(0)
    features = np.hstack([np.eye(N_TYPES), rng.random((N_TYPES, 2))])
    blocks = [sparse.csr_array(features[:, :N_TYPES]), features[:, N_TYPES:]]
    weights, transitions, _ = crf.train(chains, tags, blocks, N_TAGS, 0.5, 500, tolerance=0)
    table = np.tensordot(features, np.concatenate(weights), 1)

    def items(span):
        return [
            {f"{at} {i}": x for at, word in enumerate(row) for i, x in enumerate(features[word])}
            for row in windows[span]
        ]

    settings = {"c2": 0.5, "epsilon": 1e-9, "delta": 1e-12}
    settings |= {"feature.possible_states": True, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for span in spans:
        trainer.append(items(span), list(map(str, tags[span])))
    trainer.train(str(tmp_path / "model"))
    oracle = pycrfsuite.Tagger()
    oracle.open(str(tmp_path / "model"))

    for (before, after), weight in oracle.info().transitions.items():
        assert transitions[int(before), int(after)] == pytest.approx(weight, abs=1e-4)
    for (name, tag), weight in oracle.info().state_features.items():
        at, i = map(int, name.split())
        assert np.concatenate(weights)[i, at, int(tag)] == pytest.approx(weight, abs=1e-4)
    best, loss = [], 0.0
    for span in spans:
        best += map(int, oracle.tag(items(span)))
        loss -= np.log(oracle.probability(list(map(str, tags[span]))))
    assert_array_equal(crf.best_paths(chains, table, transitions), best)
    assert crf.loss_and_gradients(chains, tags, table, transitions)[0] == pytest.approx(loss, 1e-5)


def test_a_prior_moves_the_centre_of_the_penalty():
    chains, _, _, tags, table, transitions = problem(4)
    (weights,), change, _ = crf.train(
        chains, tags, [np.eye(N_TYPES)], N_TAGS, 2.0, 200, tolerance=0, prior=(table, transitions)
    )
    _, by_row, by_pair = crf.loss_and_gradients(chains, tags, table + weights, transitions + change)
    assert_allclose(by_row, -4 * weights, atol=1e-5)
    assert_allclose(by_pair, -4 * change, atol=1e-5)


def test_lbfgs_solves_a_quadratic_and_says_when_it_was_cut_short():
    rng = np.random.default_rng(0)
    design, wanted = rng.normal(size=(40, 10)) * np.logspace(0, 2, 10), rng.normal(size=40)

    def objective(point):
        residual = design @ point - wanted
        return residual @ residual, 2 * design.T @ residual

    scales = 1 / (design**2).sum(axis=0)
    point, converged = minimise(objective, scales, 100, 1e-14)
    assert converged and not minimise(objective, scales, 2, 1e-14)[1]
    assert_allclose(point, np.linalg.lstsq(design, wanted)[0], atol=1e-6)
