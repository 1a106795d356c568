import itertools
import math
from collections import Counter, defaultdict

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from sklearn_markov import START, BayesianContextTree

pytestmark = pytest.mark.filterwarnings("ignore:No sequence is longer")


def all_trees(word, size, depth, beta):
    """(log prior, contexts) of every proper tree."""
    if len(word) == depth:
        return [(0.0, [word])]
    below = [all_trees((a, *word), size, depth, beta) for a in range(size)]
    return [(math.log(beta), [word])] + [
        (math.log(1 - beta) + sum(p for p, _ in parts), [w for _, t in parts for w in t])
        for parts in itertools.product(*below)
    ]


def log_marginal(X, contexts, size, skipped):
    seen, total = defaultdict(Counter), 0.0
    for history, symbol, _ in naive.positions(X, mark_starts=True):
        if len(history) - (START in history) >= skipped:
            matches = [c for c in contexts if naive.suffix(history, len(c)) == c]
            counts = seen[matches[0] if matches else ("too short", history)]
            total += math.log((counts[symbol] + 0.5) / (counts.total() + size / 2))
            counts[symbol] += 1
    return total


SHAPES = st.sampled_from([(2, 0), (2, 1), (2, 3), (3, 2)])
CASES = SHAPES.flatmap(lambda shape: st.tuples(st.just(shape), naive.samples(shape[0], 20)))


@given(CASES, st.sampled_from([None, 0.6]), st.booleans())
def test_posterior_equals_enumeration(case, beta, skip_initial):
    (size, depth), X = case
    model = BayesianContextTree(
        depth, beta=beta, skip_initial=skip_initial, alphabet=range(size)
    ).fit(X)
    joint = {
        frozenset(contexts): prior + log_marginal(X, contexts, size, depth * skip_initial)
        for prior, contexts in all_trees((), size, depth, beta or 1 - 2 ** (1 - size))
    }
    evidence = logsumexp(list(joint.values()))
    assert model.log_evidence_ == pytest.approx(evidence, abs=1e-9)
    top = model.top_trees(12)
    expected = np.sort(list(joint.values()))[::-1][:12] - evidence
    assert [tree.log_posterior for tree in top] == pytest.approx(expected, abs=1e-9)
    assert [joint[frozenset(t.contexts)] - evidence for t in top] == pytest.approx(expected)
    assert len({frozenset(tree.contexts) for tree in top}) == len(top)
    assert top[0].contexts == model.contexts_
    assert top[0].log_posterior == model.map_log_posterior_


@given(
    naive.samples(3, 15),
    st.lists(st.sampled_from([0, 1, 2]), max_size=7),
    st.integers(0, 4),
)
def test_prediction_is_a_ratio_of_evidences(X, x, depth):
    model = BayesianContextTree(depth, alphabet=range(3))
    losses = []
    for i, symbol in enumerate(x):
        before = model.fit([*X, x[:i]]).log_evidence_
        probability = model.predict_proba([x[:i]])[0, symbol]
        assert model.score_positions([x])[0][i] == pytest.approx(math.log(probability))
        after = model.fit([*X, x[: i + 1]]).log_evidence_
        assert math.log(probability) == pytest.approx(after - before)
        losses.append(before - after)
    if len(x) > 2:
        assert model.fit(X).sequential_log_loss([x]) == pytest.approx(np.mean(losses))
        assert model.sequential_log_loss([x], 2) == pytest.approx(np.mean(losses[2:]))


@pytest.mark.compiled
@pytest.mark.parametrize("size", [55, 300])
def test_finds_order_one_in_a_large_alphabet(size):
    steps = np.random.default_rng(0).integers(1, 4, size=100 * size)
    model = BayesianContextTree().fit([steps.cumsum() % size])
    assert model.contexts_ == [(a,) for a in range(size)]
    assert model.predict_proba([[3, 5]])[0, 6:9].sum() > 0.3
    assert len(model.top_trees(3)) == 3


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match=r"at least 0\.5"):
        BayesianContextTree(beta=0.2).fit(["abab"])
    with pytest.raises(ValueError, match="train_length"):
        BayesianContextTree().sequential_log_loss(["abab"], 4)
    with pytest.warns(UserWarning, match="nothing to learn"):
        BayesianContextTree(skip_initial=True).fit(["abab"])


def test_changing_parameters_after_fit_changes_no_prediction():
    X = ["aab" * 20]
    expected = BayesianContextTree(3).fit(X).score(X)
    assert BayesianContextTree(3).fit(X).set_params(max_depth=0).score(X) == expected
