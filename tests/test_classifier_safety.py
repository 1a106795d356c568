"""The classifiers away from their training data, and what their files hold."""

import pickle

import corpora
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_markov import VLMC, VLMCClassifier, VLMCClassifierCV
from sklearn_markov._encoding import encode_new, read_batch
from sklearn_markov._tree.error import score_errors

pytestmark = pytest.mark.compiled


def outcome(
    sizes, lengths, tested, *, make=VLMCClassifierCV, is_one_source=False, n_runs=4
):
    """The accuracy, the mean confidence, and the share that is wrong above 0.95."""
    results = []
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        centre = 30 * rng.dirichlet([30] * 4)
        rows = [dict(enumerate(rng.dirichlet(centre, 4))) for _ in range(2)]
        sources = [VLMC.from_contexts(rows[k and not is_one_source]) for k in range(2)]

        def draw(sizes, lengths, sources=sources, rng=rng):
            parts = (
                s.sample(n, m, rng) for s, n, m in zip(sources, sizes, lengths, strict=True)
            )
            return [x for part in parts for x in part], np.repeat([0, 1], sizes)

        model, (X, y) = make().fit(*draw(sizes, lengths)), draw([100] * 2, [tested] * 2)
        proba = model.predict_proba(X)
        is_right, confidence = proba.argmax(axis=1) == y, proba.max(axis=1)
        results.append(
            [is_right.mean(), confidence.mean(), np.mean(~is_right & (confidence > 0.95))]
        )
    return np.mean(results, axis=0)


def test_length_says_nothing_above_the_lengths_seen():
    assert outcome([1_000] * 2, [100, 120], 500, n_runs=2)[0] >= 0.99


def test_length_says_nothing_below_the_lengths_seen():
    accuracy, confidence, _ = outcome([100] * 2, [100, 200], 30)
    assert accuracy >= 0.8
    assert confidence == pytest.approx(accuracy, abs=0.1)


def test_length_counts_where_it_was_seen():
    rng = np.random.default_rng(0)
    X = [rng.integers(4, size=length) for length in [30, 60] * 150]
    assert VLMCClassifierCV().fit(X[:200], [0, 1] * 100).score(X[200:], [0, 1] * 50) == 1


def test_a_rare_class_is_not_confidently_missed_in_long_sequences():
    assert outcome([1_000, 10], [30, 30], 1_000)[2] <= 0.05


def test_one_long_text_a_class_earns_confidence():
    accuracy, confidence, _ = outcome([1, 1], [5_000] * 2, 200)
    assert min(accuracy, confidence) > 0.9


@pytest.mark.parametrize("sizes", [[100, 100], [100, 20]], ids=str)
@pytest.mark.parametrize("make", [VLMCClassifier, VLMCClassifierCV])
def test_one_source_is_not_confidently_told_from_itself(make, sizes):
    assert outcome(sizes, [100] * 2, 2_000, make=make, is_one_source=True)[2] <= 0.05


def test_moderation_changes_no_decision():
    X, y = corpora.simulated_dialects(60, 0, (5, 9))
    model = VLMCClassifier().fit(X[:40], y[:40])
    joint, proba = model.predict_joint_log_proba(X), model.predict_proba(X)
    np.testing.assert_array_equal(model.predict(X), joint.argmax(axis=1))
    np.testing.assert_array_equal(model.predict(X), proba.argmax(axis=1))
    assert (np.abs(model.decision_function(X)) < np.abs(joint[:, 1] - joint[:, 0])).all()


def test_the_error_of_a_score_is_that_of_posterior_draws():
    model = VLMC(1e9).fit(["a" * 300 + "b" * 100 + "c" * 50])
    new = encode_new(read_batch(["a" * 10 + "b" * 40]), model.alphabet_, closed=False)
    scores = np.log(np.random.default_rng(0).dirichlet([301, 101, 51], 10**6)) @ [10, 40, 0]
    bias = np.log(np.divide([301, 101], 453)) @ [10, 40] - scores.mean()
    assert score_errors(model._tree, new)[:, 0] == pytest.approx(
        [scores.var(), bias], rel=0.05
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_usual_path_among_random_ones_gets_its_frequency(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(4, size=(20_200, 12))
    X[:10_000] = X[0]
    y = rng.random(20_000) < np.repeat([0.01, 0.9], 10_000)
    proba = VLMCClassifierCV().fit(X[:20_000], y).predict_proba([X[0], *X[20_000:]])[:, 1]
    assert proba[0] == pytest.approx(0.01, abs=0.005)
    assert proba[1:].mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("position", [0, 15, 29])
def test_a_symbol_at_one_position_decides(position):
    X = np.random.default_rng(0).integers(4, size=(1_000, 30))
    y = X[:, position] < 2
    model = VLMCClassifierCV().fit(X[:500], y[:500])
    assert model.score(X[500:], y[500:]) >= 0.97
    if position == 15:  # at another length, nothing says how a sequence is aligned
        assert model.predict_proba(list(X[500:, 1:])).max() < 0.95


def test_a_text_unlike_every_class_gets_the_priors():
    X, y = corpora.simulated_dialects(700, 0, (15, 15))
    model = VLMCClassifierCV().fit([x.capitalize() for x in X[:600]], y[:600])
    assert model.predict_proba([x.capitalize() for x in X[600:]]).max(axis=1).mean() > 0.7
    assert model.predict_proba([x.upper() for x in X[600:]]).max() < 0.55


def test_no_long_word_of_a_single_text_is_kept():
    X, y = corpora.simulated_dialects(400, 0, (50, 50))
    X = [x.split() for x in X]
    model = pickle.loads(pickle.dumps(VLMCClassifierCV().fit(X, y)))
    long = model._shape.transitions_from(1)
    assert (
        len(
            spreads := np.add.reduceat(
                model._terms.amounts[:, 1], model._terms.starts[:-1]
            )[long]
        )
        > 0
    )
    assert spreads.min() >= 2


@pytest.mark.parametrize("is_real", [False, True])
def test_a_file_is_no_larger_than_that_of_a_linear_svm(request, is_real):
    X, y = corpora.simulated_dialects(400, 0, (50, 50))
    if is_real:
        texts = corpora.sequences(
            request.getfixturevalue("shared") / "data/portuguese/bosque_train.tsv"
        )
        X = [" ".join(text.split()[:50]) for text in texts[::3][:400]]
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), lowercase=False)
    ours, theirs = (
        len(pickle.dumps(model.fit(X, y)))
        for model in (VLMCClassifierCV(), make_pipeline(vectorizer, LinearSVC()))
    )
    assert ours <= theirs
