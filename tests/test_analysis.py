"""The analysis of chains, against dense linear algebra, exact fractions and simulation."""

import itertools
import pickle
import warnings
from fractions import Fraction

import corpora
import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_markov import (
    START,
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovOrderSelector,
    analysis,
)
from sklearn_markov.analysis import _removal

matrices = st.integers(1, 6).flatmap(
    lambda n: st.lists(
        st.sampled_from([0, 0, 0, 1, 2, 7]), min_size=n * n, max_size=n * n
    ).map(lambda cells: np.reshape(cells, (n, n)))
)
trees = st.sampled_from(
    [MarkovChain(0), MarkovChain(2), VLMC(0.5), VLMC(0.5, method="ctm")]
)


def in_the_limit(matrix):
    """The lazy chain has the same limit on average, and no period."""
    power = (matrix + np.eye(len(matrix))) / 2
    for _ in range(40):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    return power


def stopped_at(matrix, states):
    matrix = matrix.copy()
    matrix[states] = np.eye(len(matrix))[states]
    return matrix


def dense_passage(matrix, targets):
    chances = in_the_limit(stopped_at(matrix, targets))[:, targets].sum(axis=1)
    means, is_open = np.where(chances > 1e-12, 0.0, np.nan), chances > 1e-12
    is_open[targets] = False
    inner = np.eye(is_open.sum()) - matrix[np.ix_(is_open, is_open)]
    means[is_open] = np.linalg.solve(inner, chances[is_open]) / chances[is_open]
    return chances, means


@given(matrices, st.data())
def test_any_small_chain(counts, data):
    n = len(counts)
    first, target = (data.draw(st.integers(0, n - 1)) for _ in range(2))
    model, X = MarkovChain.from_matrix(counts, initial=first), [[a] for a in range(n)]
    matrix = counts + np.diag(counts.sum(axis=1) == 0)
    matrix = matrix / matrix.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.transition_matrix_, matrix)
    np.testing.assert_allclose(analysis.state_chain(model).matrix.toarray(), matrix)
    np.testing.assert_allclose(analysis.initial_distribution(model), np.eye(n)[first])
    np.testing.assert_allclose(
        analysis.stationary_distribution(model), in_the_limit(matrix)[first], atol=1e-10
    )
    np.testing.assert_allclose(
        analysis.forecast(model, X, 3)[:, 2], matrix @ matrix @ matrix
    )
    passage, (chances, means) = (
        analysis.first_passage(model, X, target),
        dense_passage(matrix, [target]),
    )
    np.testing.assert_allclose(passage.probability, chances, atol=1e-10)
    np.testing.assert_allclose(passage.mean_steps, means)
    if chances[first] > 1e-12:
        left = [
            dense_passage(stopped_at(matrix, [a]), [target])[0][first] * (a != target)
            for a in range(n)
        ]
        np.testing.assert_allclose(
            analysis.removal_effects(model, target),
            1 - np.array(left) / chances[first],
            atol=1e-10,
        )


@given(trees, naive.samples(3), st.lists(st.sampled_from([0, 1, 2, None]), max_size=3))
def test_trees_agree_with_their_unsmoothed_predictions(model, X, history):
    model = clone(model).set_params(smoothing=0, end=9).fit(X * 30)
    labels = model.alphabet_.tolist()
    history = history + labels[:1] * bool(history)
    paths = {(): 1.0}
    for step, row in enumerate(analysis.forecast(model, [history], 3)[0]):
        if not history and not len(model._tree.shape.opening_nodes):
            return  # the analysis then takes the first symbols as they were observed
        longer, expected = {}, np.zeros(len(labels))
        for path, chance in paths.items():
            chances = chance * model.predict_proba([[*history, *path]])[0]
            expected += chances
            for a, p in zip(labels, chances, strict=True):
                longer |= {path if 9 in path else (*path, a): p} if p else {}
        np.testing.assert_allclose(row, expected, atol=1e-12)
        paths, best = (
            longer,
            analysis.likeliest_paths(model, 4, prefix=history, length=step + 1),
        )
        np.testing.assert_allclose(best.probability, sorted(paths.values())[::-1][:4])
        np.testing.assert_allclose(best.probability, [paths[path] for path in best.paths])


@pytest.mark.compiled
@pytest.mark.parametrize("n_dense", [5_000, 0])
def test_a_deep_tree_agrees_with_simulation(n_dense, monkeypatch):
    monkeypatch.setattr(_removal, "_MOST_DENSE_STATES", n_dense)
    model = MarkovChain(3, smoothing=0, end=-1).fit(corpora.simulated_log(300, 6, 0)[0])
    drawn = [x.tolist() for x in model.sample(40_000, 1_000, random_state=0)]
    hits = [x[: x.index(4) + 1] for x in drawn if 4 in x]
    passage = analysis.first_passage(model, [[]], [4])
    assert passage.probability == pytest.approx(len(hits) / len(drawn), abs=0.01)
    assert passage.mean_steps == pytest.approx(np.mean(list(map(len, hits))), rel=0.02)
    shares = [np.mean([a in x for x in hits]) for a in model.alphabet_]
    np.testing.assert_allclose(analysis.removal_effects(model, 4), shares, atol=0.015)
    counts = np.append(len(drawn), np.bincount(np.concatenate(drawn), minlength=6))
    np.testing.assert_allclose(
        analysis.stationary_distribution(model, restart=True),
        counts[model.alphabet_ + 1] / counts.sum(),
        atol=0.01,
    )
    assert analysis.stationary_distribution(model)[0] == 1
    best = analysis.likeliest_paths(model, 3)
    assert best.paths == [
        (*x, -1) for x in pd.Series(map(tuple, drawn)).value_counts().index[:3]
    ]
    chain = analysis.state_chain(model)
    assert chain.states[chain.initial.argmax()] == (START, 0)
    np.testing.assert_allclose(chain.matrix.sum(axis=1), 1)


def test_the_states_of_a_tree_that_knows_no_starts():
    model = VLMC.from_contexts({"1": [0.9, 0.1], "10": [0.6, 0.4], "00": [0.2, 0.8]})
    chain = analysis.state_chain(model)
    assert chain.states == [("1",), ("0", "0"), ("1", "0")]
    np.testing.assert_allclose(chain.matrix.toarray()[2], [0.4, 0.6, 0])
    assert chain.initial.sum() == pytest.approx(1)


def random_steps(n, seed=0):
    rng = np.random.default_rng(seed)
    cells = (np.repeat(np.arange(n), 10), rng.integers(n, size=10 * n))
    return sparse.csr_array((rng.dirichlet(np.ones(10), n).ravel(), cells), (n, n))


@pytest.mark.compiled
@pytest.mark.parametrize("n", [3, 800])
def test_parts_that_hardly_meet(n):
    """Every state leaves its part at one rate, so the parts form a small exact chain."""
    rates = np.array([[0, 1e-13, 0, 2e-13], [3e-13, 0, 1e-13, 0]])
    matrix = sparse.block_diag([random_steps(n, 0), random_steps(n, 1), np.eye(2)]).tolil()
    for part, column in itertools.product(range(2), range(4)):
        if rates[part, column]:
            matrix[part * n : part * n + n, [0, n, 2 * n, 2 * n + 1][column]] = rates[
                part, column
            ]
    passage = analysis.first_passage(MarkovChain.from_matrix(matrix), [[1], [n + 1]], 2 * n)
    chances, means = dense_passage(
        np.vstack((1e12 * rates + np.diag([0.7, 0.6, 0, 0])[:2], np.eye(4)[2:])), [2]
    )
    np.testing.assert_allclose(passage.probability, chances[:2], rtol=1e-9)
    np.testing.assert_allclose(passage.mean_steps, 1e12 * means[:2], rtol=1e-9)


@pytest.mark.compiled
@pytest.mark.parametrize("width", [1, 12])
def test_a_ruin_that_is_all_but_certain(width):
    """The gambler's walk, with several states at each level."""
    n = 150 if width > 1 else 600
    walk = sparse.diags_array([np.full(n, 0.6), np.full(n, 0.4)], offsets=[-1, 1]).tolil()
    walk[[0, n]] = 0
    model = MarkovChain.from_matrix(sparse.kron(walk, np.full((width, width), 1 / width)))
    passage = analysis.first_passage(
        model, [[width], [width * (n - 1)]], range(width * n, width * (n + 1))
    )
    exact = [
        float((Fraction(3, 2) ** k - 1) / (Fraction(3, 2) ** n - 1)) for k in (1, n - 1)
    ]
    np.testing.assert_allclose(passage.probability, exact, rtol=1e-9)
    assert passage.mean_steps[0] == pytest.approx(5 * (n - 5), rel=1e-9)


@pytest.mark.compiled
def test_a_large_chain_stays_sparse(monkeypatch):
    monkeypatch.setenv("SKLEARN_MARKOV_MAX_GB", "0.1")
    model = MarkovChain.from_matrix(matrix := random_steps(30_000))
    shares = analysis.stationary_distribution(model)
    np.testing.assert_allclose(shares @ matrix, shares, atol=1e-14)
    target = int(shares.argmax())
    times = analysis.first_passage(
        model, np.arange(30_000)[:, np.newaxis], target
    ).mean_steps
    assert 1 + (matrix @ times)[target] == pytest.approx(1 / shares[target], rel=1e-9)
    with pytest.raises(ValueError, match="Name those of interest"):
        analysis.removal_effects(model, target)
    with pytest.raises(ValueError, match="state_chain"):
        _ = model.transition_matrix_


@pytest.mark.filterwarnings("ignore:The chosen order")
@pytest.mark.parametrize(
    "model",
    [
        VLMC(),
        BayesianContextTree(3),
        InterpolatedMarkovModel(),
        MarkovOrderSelector("bic"),
        GridSearchCV(make_pipeline(FunctionTransformer(), MarkovChain()), {}, cv=2),
    ],
)
def test_any_model_gives_the_observed_conversion_rate(model):
    model = clone(model).fit(["saB", "sbL", "sbB", "sabL"] * 50)
    assert analysis.first_passage(
        model, ["", "sbL", "saB"], "B"
    ).probability == pytest.approx([0.5, 0, 1])
    assert analysis.stationary_distribution(model) == pytest.approx([0.5, 0.5, 0, 0, 0])


def test_matrices_as_users_hold_them():
    table = pd.crosstab(pd.Series(list("bbac")), pd.Series(list("adbb")))
    model = pickle.loads(pickle.dumps(MarkovChain.from_matrix(table, initial="b")))
    assert model.alphabet_.tolist() == list("abcd")
    assert model.transition_matrix_[1].tolist() == [0.5, 0, 0, 0.5]
    assert analysis.first_passage(model, [[]], "d").mean_steps == pytest.approx(4)
    assert model.sample(1, 1) == ["b"]
    rounded = pd.DataFrame([[0.33, 0.66], [0.5, 0.5]], columns=["x", "y"]) + 0.004
    reordered = MarkovChain.from_matrix(
        rounded.round(3).replace(0.504, 0.5).replace(0.664, 0.666), "yx"
    )
    np.testing.assert_allclose(reordered.transition_matrix_, [[0.5, 0.5], [0.666, 0.334]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: MarkovChain.from_matrix([[0.9, 0.5], [0.1, 0.5]]), r"matrix\.T"),
        (lambda m: MarkovChain.from_matrix([[0.5, 0.5]]), "square"),
        (lambda m: MarkovChain.from_matrix([[np.nan]]), "finite"),
        (lambda m: MarkovChain.from_matrix([["a"]]), "table of numbers"),
        (
            lambda m: MarkovChain.from_matrix(pd.DataFrame(np.eye(2), [1, 2], ["1", "2"])),
            "same type",
        ),
        (lambda m: analysis.first_passage(m, ["a"], "buy"), "it has 'buy'"),
        (
            lambda m: analysis.removal_effects(
                MarkovChain.from_matrix(np.eye(2), initial=0), 1
            ),
            "nothing to lose",
        ),
        (lambda m: analysis.likeliest_paths(m), "Pass length"),
        (lambda m: analysis.forecast(m, ["a"], 10**10), "Ask for fewer"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(MarkovChain().fit(["abab"]))


def test_a_tree_of_a_root_alone_still_stops():
    model = MarkovChain(0).fit(["abB", "aB", "bL", "aL"])
    assert analysis.first_passage(model, [""], "B").probability == pytest.approx(0.5)


def test_doubtful_questions_get_a_word():
    with pytest.warns(UserWarning, match="stuck at 'c'"):
        analysis.stationary_distribution(model := MarkovChain().fit(["ababc"]))
    with pytest.warns(UserWarning, match="never seen"):
        analysis.forecast(model, ["abA"], 1)
    with pytest.warns(UserWarning, match="nothing to learn"):
        model = BayesianContextTree(skip_initial=True).fit(["ab"])
    with pytest.raises(ValueError, match="no symbols to learn from"):
        analysis.forecast(model, [[]], 1)


def test_only_order_1_has_a_matrix():
    assert not hasattr(MarkovChain(2).fit(["abab"]), "transition_matrix_")
    assert MarkovChain(alphabet="abc").fit(["aab"]).transition_matrix_.tolist() == [
        [0.5, 0.5, 0],
        [0, 1, 0],
        [0, 0, 1],
    ]


@pytest.mark.compiled
def test_a_real_log(shared):
    X = list(itertools.chain(*corpora.event_log(shared, "helpdesk.csv")))
    model = MarkovChain(end=0).fit(X)
    passage = analysis.first_passage(model, [[]], 0)
    assert passage.mean_steps == pytest.approx(np.mean(list(map(len, X))) + 1, rel=1e-12)
    chances = analysis.first_passage(model, [[a] for a in range(10)], 9).probability
    np.testing.assert_allclose(chances, dense_passage(model.transition_matrix_, [9])[0])


def test_which_outcome_comes_first():
    chain = MarkovChain.from_matrix([[2, 1, 1], [0, 0, 1], [0, 1, 0]], "sab")
    first = analysis.first_passage(chain, ["s", "b", "a"], "a", before=["a", "b"])
    np.testing.assert_allclose(first.probability, [0.5, 0, 1])
    np.testing.assert_allclose(first.mean_steps, [2, np.nan, 0])
    assert analysis.first_passage(chain, ["s"], "a").probability == pytest.approx(1)


def test_cases_that_stop_need_an_end():
    cases = ["oc"] * 80 + ["ocxc"] * 20
    with pytest.warns(UserWarning, match="occur 20 times in 100 sequences.*fit with end"):
        analysis.first_passage(MarkovChain().fit(cases), [[]], "x")
    with warnings.catch_warnings(action="error"):
        analysis.first_passage(MarkovChain().fit(cases), [[]], "c")
        passage = analysis.first_passage(MarkovChain(2, end="$").fit(cases), [[]], "x")
    assert passage.probability == pytest.approx(0.2)
