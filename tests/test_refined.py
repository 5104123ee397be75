import numpy as np
import pytest
from sklearn.metrics import log_loss

from coupled import CoupledClassifier, CoupledRegressor, compare, load_corpus
from coupled._links import Softmax, class_shifts
from coupled.io.demo import generate_reviews

SMALL = {"n_components": 20, "n_pivots": 100, "random_state": 0}


def accuracy(model, texts, stars):
    return np.mean((model.predict(texts) > 3) == (stars > 3))


def test_beats_the_papers_method_without_a_note(fitted, reviews):
    ours, papers = (fitted(m).score(reviews.test, reviews.test_y) for m in ("refined", "coupled"))
    assert ours > papers and not fitted("refined").notes_


def test_probabilities_beat_source_onlys(reviews):
    models = [
        CoupledClassifier(m, **SMALL).fit(reviews.X, reviews.y > 3, X_target=reviews.raw)
        for m in ("refined", "naive")
    ]
    ours, theirs = (
        log_loss(reviews.test_y > 3, model.predict_proba(reviews.test)) for model in models
    )
    assert ours < 0.8 * theirs


@pytest.mark.parametrize("harm", ["few", "short", "foreign"])
def test_useless_raw_text_leans_back_and_says_so(harm, fitted, reviews):
    words = " ".join(reviews.raw).split()
    shuffled = np.random.default_rng(0).permutation(words)
    raw = {
        "few": reviews.raw[:8],
        "short": words[:900],
        "foreign": [" ".join(part) for part in np.array_split(shuffled, 900)],
    }
    model = CoupledRegressor(**SMALL).fit(reviews.X, reviews.y, X_target=raw[harm])
    assert model.trust_ == 0 and "source-only" in model.notes_[0]
    assert (
        accuracy(model, reviews.test, reviews.test_y)
        > accuracy(fitted("naive"), reviews.test, reviews.test_y) - 0.03
    )


def test_no_overlap_is_source_only(reviews):
    with pytest.warns(UserWarning, match="shares no feature"):
        model = CoupledRegressor().fit(reviews.X, reviews.y, X_target=["很好吃", "不好吃"])
    assert model.predict(["great"]) > 3 > model.predict(["awful"])


def test_follows_a_skewed_target(reviews):
    texts, stars = generate_reviews("kitchen", 3000, seed=3)
    kept = np.flatnonzero((stars > 3) | (np.arange(3000) % 6 == 0))
    raw, test = [texts[i] for i in kept[:1200]], [texts[i] for i in kept[1200:]]
    model = CoupledRegressor(**SMALL).fit(reviews.X, reviews.y, X_target=raw)
    assert np.mean(model.predict(test) > 3) > 0.7
    assert accuracy(model, test, stars[kept[1200:]]) > 0.8


def test_target_labels_help(fitted, reviews):
    model = CoupledRegressor(**SMALL).fit(
        reviews.X, reviews.y, X_target=reviews.raw, y_target=reviews.raw_y
    )
    assert model.score(reviews.test, reviews.test_y) > fitted("refined").score(
        reviews.test, reviews.test_y
    )


def test_repeated_raw_texts_count_once(fitted, reviews):
    model = CoupledRegressor(**SMALL).fit(
        reviews.X, reviews.y, X_target=reviews.raw + reviews.raw[:3] * 200
    )
    np.testing.assert_allclose(model.coef_, fitted("refined").coef_, atol=1e-6)


def test_class_shifts_give_the_mix():
    logits, mix = (
        np.random.default_rng(0).standard_normal((500, 4)),
        np.array([0.6, 0.2, 0.15, 0.05]),
    )
    np.testing.assert_allclose(
        Softmax()(logits + class_shifts(logits, mix)).mean(axis=0), mix, atol=1e-3
    )


def test_real_reviews(corpora):
    estimators = {
        method: CoupledRegressor(method, random_state=0)
        for method in ("naive", "coupled", "refined")
    }
    scores = compare(
        estimators, [("amazon:books", "amazon:kitchen")], n_draws=1, n_train=None, n_test=None
    )
    naive, papers, ours = scores["accuracy"]
    assert naive + 0.03 < papers < 0.85 < ours


def test_real_corpora_keep_test_reviews_out_of_the_raw_text(corpora):
    kitchen = load_corpus("amazon:kitchen")
    raw = "\n".join(kitchen.unlabelled)
    assert set(kitchen.labels) == {1, 2, 4, 5} and len(kitchen.texts) > 1900
    assert not any(text in raw for text in kitchen.texts[:300] if len(text) > 200)
    assert 0.4 < kitchen.unlabelled_labels[:500].mean() < 0.6
