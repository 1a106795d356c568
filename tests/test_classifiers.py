"""What users can count on from both classifiers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, StratifiedKFold

from sklearn_markov import VLMC, VLMCClassifier, VLMCClassifierCV, merge_models
from sklearn_markov._classify import fit

both = pytest.mark.parametrize("make", [VLMCClassifier, VLMCClassifierCV])


def planted(n_classes=2, n=6, seed=0):
    """Random letters, in which class k follows "ab" with its own letter."""
    generator = np.random.default_rng(seed)
    y = np.repeat(np.arange(n_classes), n)
    pieces = [[*"abcde", "ab" + "cde"[k]] for k in y]
    return ["".join(generator.choice(own, generator.integers(30, 45))) for own in pieces], y


NEW = [*planted(3, 2, seed=1)[0], "abc", "a?bd", "??", ""]


def assert_same(first, second):
    assert_allclose(first.predict_proba(NEW), second.predict_proba(NEW), atol=1e-6)


@both
@pytest.mark.parametrize("n_classes", [2, 3])
def test_explanations_sum_to_the_decision(make, n_classes):
    model = make().fit(*planted(n_classes))
    X = [*map(list, NEW), ["a", None, "b", "c"]]
    explanations = model.explain(X)
    totals = [e.intercept + e.shares.sum(axis=0) for e in explanations]
    assert_allclose(totals, model.decision_function(X), atol=1e-9)
    assert_allclose(totals, [e.decision for e in explanations])
    assert [len(e.shares) for e in explanations] == list(map(len, X))
    assert explanations[-1].symbols.tolist() == X[-1]


@both
@pytest.mark.compiled
def test_top_contexts_find_a_planted_difference(make):
    table = pd.DataFrame(make().fit(*planted(3, 20)).top_contexts(1))
    assert table["symbol"].tolist() == list("cde")
    assert all(context in [("b",), ("a", "b")] for context in table["context"])
    assert (table["probability"] > 2 * table["rival_probability"]).all()


@both
@pytest.mark.compiled
def test_weights_equal_repeats(make):
    X, y = planted()
    weights = np.arange(len(X)) % 4
    for texts, labels, times in [(X, y, weights), (["ab", "ac"], [0, 1], [3, 1])]:
        repeated = make().fit(np.repeat(texts, times).tolist(), np.repeat(labels, times))
        assert_same(make().fit(texts, labels, sample_weight=times), repeated)


@both
@pytest.mark.compiled
def test_row_order_and_names_of_symbols_change_nothing(make):
    X, y = planted(3)
    model = make().fit(X, y)
    assert_same(model, make().fit(X[::-1], y[::-1]))
    table = str.maketrans("abcde", "zqxam")
    renamed = make().fit([x.translate(table) for x in X], y)
    found = renamed.predict_proba([x.translate(table) for x in NEW])
    assert_allclose(found, model.predict_proba(NEW), atol=1e-6)


@both
def test_classes_with_different_symbols(make):
    model = make().fit(["abab", "bcbc"], [0, 1])
    assert (model.predict_proba(["abc"]) > 0).all()
    assert model.predict(["aba", "cbc"]).tolist() == [0, 1]


@both
@pytest.mark.compiled
def test_empty_and_unseen_sequences_are_classed_by_the_priors(make):
    model = make().fit(["ab", "abab", "b", ""], [0, 0, 0, 1])
    assert_allclose(model.predict_proba(["", "zzz"]), [[0.75, 0.25]] * 2)
    model = make().fit(*planted())
    assert_allclose(*model.predict_proba(["abcab", "abcab???"]))


@both
@pytest.mark.compiled
def test_one_class_and_an_empty_class(make):
    X, y = planted(3)
    assert (make().fit(X, ["only"] * len(X)).predict_proba(NEW) == 1).all()
    model = make().fit(X, y, sample_weight=y != 1)
    assert_allclose(model.predict_proba(NEW).sum(axis=1), 1)
    assert not model.predict_proba(NEW)[:, 1].any()
    assert model.predict(NEW[:2] + NEW[4:6]).tolist() == [0, 0, 2, 2]


@both
@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.compiled
def test_toy_patterns(make, copies):
    model = make().fit(["ab" * 20, "aabb" * 10] * copies, [0, 1] * copies)
    assert model.predict(["abab", "aabb"]).tolist() == [0, 1]
    assert (model.predict_proba(["ba" * 20, "abba" * 10]).diagonal() > 0.9).all()


@pytest.mark.parametrize(
    ("class_weight", "prior"),
    [(None, [0.75, 0.25]), ("balanced", [0.5, 0.5]), ({0: 1, 1: 9}, [0.25, 0.75])],
)
@pytest.mark.compiled
def test_class_weight(class_weight, prior):
    X = ["abcabd", "abcabd"]  # the labels say nothing, so only the weights decide
    model = VLMCClassifierCV(class_weight=class_weight).fit(X, [0, 1], [60, 20])
    assert_allclose(model.predict_proba(["", X[0]]), [prior] * 2, atol=0.02)


def test_class_prior_shifts_the_decision():
    even, uneven = (
        VLMCClassifier(class_prior=p).fit(*planted()) for p in (None, [0.2, 0.8])
    )
    shifts = uneven.predict_joint_log_proba(NEW) - even.predict_joint_log_proba(NEW)
    assert_allclose(np.diff(shifts), np.log(4))
    assert (uneven.decision_function(NEW) > even.decision_function(NEW)).all()
    scores = [model.score_samples(NEW[:4]) for model in uneven.estimators_]
    joint = uneven.predict_joint_log_proba(NEW[:4])
    assert_allclose(joint, np.transpose(scores) + np.log([0.2, 0.8]))


def test_a_sequence_that_every_class_rules_out_gets_the_priors():
    model = VLMCClassifier(0, smoothing=0).fit(["ab" * 9, "cd" * 9], [0, 1], [1, 3])
    assert_allclose(model.predict_proba(["ac"]), [[0.25, 0.75]])


@pytest.mark.parametrize("name", ["aic", "bic"])
def test_criteria_add_up_over_classes(name):
    X, y = planted()
    model = VLMCClassifier(name).fit(X, y)
    first, second = (getattr(part, name) for part in model.estimators_)
    assert getattr(model, name)(X, y) == pytest.approx(first(X[:6]) + second(X[6:]))
    with pytest.raises(ValueError, match="class 2, which was not seen"):
        getattr(model, name)(X, y + 1)


@pytest.mark.compiled
def test_splitters_equal_their_lists_of_splits():
    X, y = planted()
    splitter = StratifiedKFold(3)
    listed = VLMCClassifierCV(cv=list(splitter.split(X, y))).fit(X, y)
    assert_same(VLMCClassifierCV(cv=splitter).fit(X, y), listed)
    assert listed.predict(NEW[:4]).tolist() == [0, 0, 1, 1]


def test_one_split_is_enough():
    split = (np.arange(0, 12, 2), np.arange(1, 12, 2))
    model = VLMCClassifierCV(cv=[split]).fit(*planted())
    assert model.predict(NEW[:4]).tolist() == [0, 0, 1, 1]


@pytest.mark.compiled
def test_a_splitter_gets_the_groups():
    seen = []

    class Recorder(GroupKFold):
        def split(self, X, y=None, groups=None):
            seen.extend(groups)
            return super().split(X, y, groups)

    VLMCClassifierCV(cv=Recorder(3)).fit(*planted(), groups=list("aabbccddeeff"))
    assert seen[::2] == seen[1::2]
    assert len(set(seen)) == 6


def test_learning_in_parts_equals_one_fit():
    X, y = planted(3)
    X[-1] += "xyxy"
    model = VLMCClassifier(max_depth=3)
    whole, parts = clone(model).fit(X, y), [(X[:9], y[:9]), (X[9:], y[9:])]
    assert_same(whole, merge_models(clone(model).fit(*part) for part in parts))
    assert_same(whole, clone(model).partial_fit(*parts[0]).partial_fit(*parts[1]))
    model.partial_fit(*parts[0], classes=[0, 1, 2])
    assert not model.predict_proba(NEW)[:, 2].any()
    assert_same(whole, model.partial_fit(*parts[1]))
    assert model.alphabet_.tolist() == list("abcdexy")


@pytest.mark.compiled
def test_the_shortcuts_for_large_data(monkeypatch):
    X, y = planted(2, 20)
    X, y = X[:23], y[:23]
    monkeypatch.setattr(fit, "_VALUES_IN_A_BATCH", 2_000)
    monkeypatch.setattr(fit, "_VALUES_TO_LEARN_FROM", 2_000)
    model = VLMCClassifierCV(class_weight="balanced").fit(X, y)
    assert model.score(*planted(2, 20, seed=2)) > 0.85
    in_parts = model.decision_function(NEW)
    monkeypatch.undo()
    assert_allclose(model.decision_function(NEW), in_parts)


@pytest.mark.parametrize(
    ("make", "parameters", "arguments", "message"),
    [
        *[
            (make, {}, arguments, message)
            for make in (VLMCClassifier, VLMCClassifierCV)
            for arguments, message in [
                ({"y": None}, "y is None. Pass one class label"),
                ({"y": [0]}, "2 sequences but y has 1 labels. Pass one"),
                ({"y": ["a", None]}, "missing labels. Drop"),
                ({"y": [0.5, 1.5]}, "continuous"),
                ({"sample_weight": [1, -1]}, "at least 0"),
            ]
        ],
        (VLMCClassifier, {"class_prior": [0.5, 0.6]}, {}, "2 probabilities that sum to 1"),
        (VLMCClassifier, {"cutoff": "best"}, {}, "cutoff must be.*'auto'"),
        (VLMCClassifierCV, {"max_depth": "deep"}, {}, "max_depth must be.*'auto'"),
        (VLMCClassifierCV, {"max_depth": 33}, {}, "Use a smaller max_depth"),
        (VLMCClassifierCV, {"cv": 1}, {}, "cv must be an integer of at least 2"),
        (VLMCClassifierCV, {"cv": []}, {}, "no splits. Pass a number"),
        (VLMCClassifierCV, {"class_weight": "even"}, {}, "class_weight.*'balanced'"),
        (VLMCClassifierCV, {"class_weight": {0: -1, 1: 2}}, {}, "at least 0"),
        (VLMCClassifierCV, {}, {"groups": [1]}, "1 labels for 2 sequences. Give one"),
    ],
)
def test_bad_input_is_named_and_keeps_the_fit(make, parameters, arguments, message):
    model = make(max_depth=2).fit(["abab", "aabb"], [0, 1])
    before = model.predict_proba(NEW)
    with pytest.raises(ValueError, match=message):
        model.set_params(**parameters).fit(**{"X": ["xyx", "yyx"], "y": [0, 1]} | arguments)
    np.testing.assert_array_equal(model.predict_proba(NEW), before)


@both
def test_defaults_are_held_to_the_common_accuracy_checks(make):
    assert not make().__sklearn_tags__().classifier_tags.poor_score


def test_cutoff_path_of_each_class():
    X, y = ["aab" * 9, "abb" * 9], ["first", "second"]
    paths = VLMCClassifier(method="ctm").cutoff_path(X, y)
    for x, label in zip(X, y, strict=True):
        expected = VLMC(method="ctm").cutoff_path([x])
        np.testing.assert_array_equal(paths[label].bic, expected.bic)


@pytest.mark.parametrize("n_classes", [1, 2, 30])
@pytest.mark.parametrize("n", [1, 4])
@pytest.mark.compiled
def test_top_contexts_equal_every_class_against_every_other(n_classes, n):
    rng = np.random.default_rng(0)
    X = [
        "".join(rng.choice(list("abcd"), 60, p=p))
        for p in rng.dirichlet([2] * 4, n_classes)
    ]
    generative = VLMCClassifier(0, max_depth=2, min_count=1).fit(X, range(n_classes))

    def by_model(k, word):
        return np.exp(generative.estimators_[k].score_positions([[None, *word]])[0][-1])

    def occurrences(word, x):
        return sum(x.startswith(word, i) for i in range(len(x)))

    def by_counts(k, word):
        seen = [occurrences(word, x) for x in X]
        visits = [sum(occurrences(word[:-1] + a, f"^{x}$") for a in "^abcd$") for x in X]
        return (seen[k] + sum(seen) / sum(visits)) / (visits[k] + 1)

    calibrated = VLMCClassifierCV(2, cv=[(np.arange(n_classes), [])]).fit(
        X, range(n_classes)
    )
    for classifier, probability in ((generative, by_model), (calibrated, by_counts)):
        top, everything = classifier.top_contexts(n), classifier.top_contexts(10**4)
        ranks = np.arange(len(everything["class"]))
        ranks -= everything["class"].searchsorted(everything["class"])
        np.testing.assert_allclose(top["score"], everything["score"][ranks < n])
        for k, context, symbol, own, rival, _ in list(zip(*top.values(), strict=True))[:9]:
            found = [probability(j, "".join(context) + symbol) for j in range(n_classes)]
            assert (own, rival) == pytest.approx((found.pop(k), max(found, default=0)))
