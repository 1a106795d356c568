"""The displays: what they draw, and that their text is literal and has room."""

import sys
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
)
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.plotting import (
    ChangePointDisplay,
    ContextTreeDisplay,
    CutoffPathDisplay,
    EvidenceDisplay,
    NullDistributionDisplay,
    OrderSelectionDisplay,
    TransitionMatrixDisplay,
    TreeComparisonDisplay,
)
from sklearn_markov.stats import find_change_points, homogeneity_test, order_test

plt = pytest.importorskip("matplotlib.pyplot")

X = make_markov_chain(1, 600, order=2, random_state=0)
STATED = {"1": [0.9, 0.1], "10": [0.6, 0.4], "00": [0.2, 0.8]}
AWKWARD = ["$", "$x$", r"$\oops$", '"', "\\", "_a", " ", "\n"]
VISIBLE = [*AWKWARD[:-2], "' '", r"'\n'"]
WORDS = ["home", "add to basket", "checkout_payment_confirmation" * 2]
MODELS = {
    "root": lambda: MarkovChain(0).fit(X),
    "wide": lambda: MarkovChain().fit([list(range(100)) * 2]),
    "large": lambda: MarkovChain(10).fit(make_markov_chain(1, 3_000, random_state=0)),
    "deep": lambda: VLMC(0.0, min_count=1).fit([("a" * 100 + "b") * 2]),
    "words": lambda: MarkovChain(2).fit([WORDS * 3 + WORDS[::-1]]),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def strings(texts):
    return [text.get_text() for text in texts]


def legend(display):
    return strings(display.ax_.get_legend().get_texts())


def shares(bar):
    widths = np.array([np.ptp(path.vertices[:, 0]) for path in bar.get_paths()])
    return widths[:-1] / widths.sum()


def assert_legible(display):
    display.figure_.canvas.draw()
    frame = display.ax_.bbox.padded(2)
    boxes = [(t.get_text(), t.get_window_extent().padded(-1)) for t in display.ax_.texts]
    assert [s for s, box in boxes if frame.count_contains(box.corners()) < 4] == []
    assert [(s, t) for (s, a), (t, b) in combinations(boxes, 2) if a.overlaps(b)] == []


def test_a_missing_matplotlib_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"sklearn_markov\[plot\]"):
        ContextTreeDisplay.from_estimator(VLMC.from_contexts(STATED))


def test_tree_bars_are_the_distributions():
    _, ax = plt.subplots()
    display = ContextTreeDisplay.from_estimator(VLMC.from_contexts(STATED), ax=ax)
    assert (display.ax_, display.figure_) == (ax, ax.figure)
    assert strings(display.labels_) == ["0 0", "1 0", "1"]
    assert_allclose(
        [shares(c) for c in ax.collections], [STATED[k] for k in ("00", "10", "1")]
    )
    assert not display.is_truncated_
    assert strings(display.plot(max_depth=1).labels_) == ["0", "1"]
    assert display.is_truncated_


@pytest.mark.parametrize("n_columns", [1, 2])
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.compiled
def test_trees_stay_legible(name, n_columns):
    model = MODELS[name]()
    first, second = (plt.subplots(n_columns, n_columns)[0].axes[0] for _ in range(2))
    for display in (
        ContextTreeDisplay.from_estimator(model, ax=first),
        TreeComparisonDisplay.from_estimator(model, MODELS["root"](), ax=second),
    ):
        assert_legible(display)
        says_so = any(s.startswith("Top part") for s in strings(display.ax_.texts))
        assert says_so == display.is_truncated_
        assert says_so or name in ("root", "words")


def test_comparison_matches_symbols_by_label():
    first = VLMC.from_contexts({"a": [0.3, 0.7], "b": [0.6, 0.4]})
    second = VLMC.from_contexts({"": [0.2, 0.8]}, alphabet=["c", "b"])
    display = TreeComparisonDisplay.from_estimator(first, second, names=["$x$", "_a"])
    bars = display.ax_.collections
    assert strings(display.labels_) == ["(root)", "a", "b"]
    expected = [[0.3, 0.7, 0], [0.6, 0.4, 0], *[[0, 0.8, 0.2]] * 3]
    assert_allclose([shares(bar) for bar in bars], expected, atol=1e-9)
    assert [bar.get_alpha() < 1 for bar in bars] == [False, False, False, True, True]
    assert {"only $x$", "_a", "(split)"} <= set(strings(display.ax_.texts))
    with pytest.raises(ValueError, match="two names"):
        TreeComparisonDisplay.from_estimator(first, second, names="ab")


def test_symbols_and_classes_are_literal():
    classifier = VLMCClassifier().fit([AWKWARD * 9, AWKWARD[::-1] * 9], ["_a", r"$\oops$"])
    tree = ContextTreeDisplay.from_estimator(MarkovChain().fit([AWKWARD * 9]))
    assert set(strings(tree.labels_)) == set(VISIBLE)
    assert_legible(tree)
    evidence = EvidenceDisplay.from_estimator(classifier, [AWKWARD])
    evidence.figure_.canvas.draw()  # raises if "\oops" is read as mathematics
    assert strings(evidence.ax_.get_xticklabels()) == VISIBLE
    assert legend(evidence) == ["For _a", r"For $\oops$"]


def test_cutoff_path():
    model = VLMC().fit(X)
    display, path = CutoffPathDisplay.from_estimator(model, X), model.cutoff_path(X)
    for name, line in display.lines_.items():
        assert_allclose(line.get_xdata()[:-1], path.cutoffs)
        assert_allclose(line.get_ydata()[:-1], path[name] - path[name].min())
    assert legend(display)[1:] == [
        f"BIC: best at {len(model.contexts_)} contexts",
        f"Cutoff {model.cutoff_:.3g}",
    ]
    assert len(legend(CutoffPathDisplay.from_estimator(VLMC(max_depth=0), X))) == 2
    with pytest.raises(TypeError, match="no cutoff path"):
        CutoffPathDisplay.from_estimator(MarkovChain(), X)


@pytest.mark.compiled
def test_the_default_criterion_is_drawn_where_it_differs_from_bic():
    sparse = make_markov_chain(1, 2_000, n_symbols=30, concentration=0.02, random_state=0)
    model = VLMC().fit(sparse)
    display = CutoffPathDisplay.from_estimator(model, sparse)
    assert f"MDL: best at {len(model.contexts_)} contexts" in legend(display)


def test_the_band_of_each_test_sits_at_the_next_order():
    selector = MarkovOrderSelector(max_order=3, n_surrogates=99, random_state=0).fit(X)
    display, results = OrderSelectionDisplay.from_estimator(selector), selector.results_
    for m, ends in enumerate(display.band_.get_segments()):
        assert_allclose(ends[:, 0], m + 1)
        assert_allclose(ends[:, 1], [results["null_low"][m], results["null_high"][m]])
    assert_allclose(display.line_.get_ydata()[1:], results["statistic"][:-1])
    (rings,) = (line for line in display.ax_.lines if line.get_marker() == "o")
    assert rings.get_xdata().max() == selector.order_ == 2


@pytest.mark.parametrize("strategy", ["aic", "bic", "bayes", "cv"])
def test_criteria_are_drawn_without_a_band(strategy):
    selector = MarkovOrderSelector(strategy, max_order=3).fit(X)
    display = OrderSelectionDisplay.from_estimator(selector)
    best = np.argmin if strategy in ("aic", "bic") else np.argmax
    assert best(display.line_.get_ydata()) == selector.order_
    assert display.plot(kind="entropy").band_ is None
    with pytest.raises(ValueError, match="no p-values"):
        display.plot(kind="pvalue")


def test_chi2_draws_pvalues_even_if_they_underflow():
    selector = MarkovOrderSelector("chi2", max_order=3).fit(["aabb" * 500])
    display = OrderSelectionDisplay.from_estimator(selector)
    assert display.line_.get_ydata()[1:3].tolist() == [1e-10, 1]
    assert "Below 1e-10" in legend(display)
    with pytest.raises(TypeError, match="MarkovOrderSelector"):
        OrderSelectionDisplay.from_estimator(VLMC())


def test_null_histograms():
    halves = X.reshape(2, 6, -1)
    for result, label in [
        (order_test(X, 1, n_surrogates=19), "19 surrogates"),
        (order_test("xyzxyzx", 1, n_surrogates=19), "19 surrogates"),
        (homogeneity_test(*halves, n_permutations=19), "19 permutations"),
    ]:
        display = NullDistributionDisplay.from_result(result)
        assert display.null_.get_data().values.sum() == 19
        assert display.line_.get_xdata()[0] == result.statistic
        assert legend(display) == [label, f"Data: p = {result.pvalue:.3g}"]
    with pytest.raises(TypeError, match="from_estimator"):
        NullDistributionDisplay.from_result(0.5)


def test_the_chi2_density_has_the_pvalue_as_its_tail():
    selector = MarkovOrderSelector("chi2", max_order=3).fit(X)
    display = NullDistributionDisplay.from_estimator(selector, X)
    values, density = display.null_.get_data()
    tail = trapezoid(density * (values > display.result.statistic), values)
    assert tail == pytest.approx(selector.results_["pvalue"][selector.order_], abs=0.02)
    fixed = NullDistributionDisplay.from_estimator(selector, ["aabb" * 9], order=2)
    assert legend(fixed)[0] == "No other value is possible"


@pytest.mark.parametrize("labels", ["pq", "pqr"])
def test_evidence_adds_up_to_the_log_odds(labels):
    training = ["aab" * 9, "abb" * 9, "ab" * 9][: len(labels)]
    classifier = VLMCClassifier(class_prior=[0.7, 0.3] if labels == "pq" else None)
    classifier.fit(training, list(labels))
    p, q = classifier.predict_log_proba(["abbab"])[0, :2]
    display = EvidenceDisplay.from_estimator(
        classifier, ["abbab"], classes=["q", "p"], cumulative=True
    )
    drawn = sum(patch.get_data().values for patch in display.ax_.patches)
    assert drawn[-1] == pytest.approx(q - p)
    default = EvidenceDisplay.from_estimator(classifier, ["abbab"])
    assert default.classes[0] == classifier.predict(["abbab"])[0]
    with pytest.raises(ValueError, match="two of"):
        EvidenceDisplay.from_estimator(classifier, ["ab"], classes=["p", "p"])


def test_windows_keep_a_single_surprise_in_sight():
    model, x = MarkovChain().fit(["ab" * 50]), "ab" * 2_000 + "ba" * 2_000
    display = EvidenceDisplay.from_estimator(model, [x])
    assert_allclose(display.values, -model.score_positions([x])[0])
    assert display.ax_.patches[1].get_data().values.max() == display.values[4_000]
    assert f"windows of {display.window_}" in display.ax_.get_xlabel()
    display.plot(start=3_998, stop=4_002)
    assert strings(display.ax_.get_xticklabels()) == list("abba")


def test_impossible_symbols_long_words_and_padding():
    model = MarkovChain(smoothing=0).fit([WORDS * 3])
    display = EvidenceDisplay.from_estimator(model, [[*WORDS * 3, WORDS[2], None]])
    assert legend(display) == ["Infinite"]
    assert [tick.get_rotation() for tick in display.ax_.get_xticklabels()] == [90] * 10
    assert display.plot(plt.subplots()[1]).ax_.get_xlabel() == "Position"


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (["ab", "ba"], {}, "shows one"),
        ([""], {}, "no position"),
        (["ab"], {"classes": [0, 1]}, "only to a classifier"),
    ],
)
def test_evidence_refuses(data, options, message):
    with pytest.raises(ValueError, match=message):
        EvidenceDisplay.from_estimator(MarkovChain().fit(["abab"]), data, **options)


@pytest.mark.compiled
def test_a_branch_that_the_smaller_group_could_not_find_is_no_difference():
    weak = VLMC.from_contexts({"1": [0.7, 0.3], "10": [0.5, 0.5], "00": [0.6, 0.4]})
    plain = VLMC.from_contexts({"1": [0.7, 0.3], "0": [0.55, 0.45]})
    large = VLMC().fit(weak.sample(1, 50_000, random_state=0))
    for source, length, is_difference in ((weak, 500, False), (plain, 40_000, True)):
        small = VLMC().fit(source.sample(1, length, random_state=0))
        assert small.depth_ < large.depth_
        display = TreeComparisonDisplay.from_estimator(large, small, names=["many", "few"])
        key = strings(display.ax_.texts)
        assert ("only many" in key) == is_difference
        assert ("too little data to compare" in key) != is_difference
        assert {"many: n = 50,000.", f"few: n = {length:,}."} <= set(key)


@pytest.mark.parametrize("n_symbols", [5, 100, 300])
@pytest.mark.compiled
def test_heat_maps_name_each_state_without_overlap(n_symbols):
    model = MarkovChain().fit(np.random.default_rng(0).integers(n_symbols, size=(1, 9_000)))
    display = TransitionMatrixDisplay.from_estimator(model)
    display.figure_.canvas.draw()
    assert display.is_truncated == (n_symbols > 100)
    kept = np.array(display.rows, int)
    assert_allclose(display.matrix, model.transition_matrix_[np.ix_(kept, kept)])
    assert len(display.ax_.texts) == (25 if n_symbols == 5 else 0)
    for labels in (display.ax_.get_xticklabels(), display.ax_.get_yticklabels()):
        boxes = [label.get_window_extent().padded(-1) for label in labels]
        assert len(boxes) == len(kept)
        assert not any(map(lambda a, b: a.overlaps(b), boxes, boxes[1:]))


def test_a_heat_map_keeps_symbols_as_text():
    model = MarkovChain(alphabet=AWKWARD).fit([AWKWARD * 2])
    display = TransitionMatrixDisplay.from_estimator(model, colorbar=False)
    display.figure_.canvas.draw()
    assert strings(display.ax_.get_xticklabels()) == VISIBLE


@pytest.mark.parametrize(
    "colors", [{"a": "#1b9e77", "b": "#d95f02"}, ["#1b9e77", "#d95f02"], "Dark2"]
)
def test_trees_take_colours_and_labels(colors):
    model = MarkovChain().fit(["aab" * 9])
    display = ContextTreeDisplay.from_estimator(model, colors=colors, labels={"a": "$x$ y"})
    assert strings(display.labels_) == ["$x$ y", "b"]
    assert_allclose(display.ax_.collections[0].get_facecolor()[0, :3] * 255, [27, 158, 119])
    assert display.figure_.get_figheight() < 2  # no blank space under two rows
    assert_legible(display)


def test_a_row_with_no_data_is_faded():
    display = ContextTreeDisplay.from_estimator(
        BayesianContextTree().fit(["aab" * 99 + "c"])
    )
    is_faded = [bar.get_alpha() < 1 for bar in display.ax_.collections]
    assert is_faded == ["c" in text for text in strings(display.labels_)]
    assert "Faded: no data." in strings(display.ax_.texts)


def test_each_entropy_is_shown_against_its_magnified_band():
    selector = MarkovOrderSelector(max_order=4, random_state=0).fit(X)
    inside, below = OrderSelectionDisplay.from_estimator(selector).zoom_.lines
    assert np.isfinite(below.get_ydata()[1])
    assert np.abs(inside.get_ydata()[2:]).max() < 1.5


def test_cumulative_surprise_is_centred():
    model = MarkovChain().fit(["ab" * 50 + "bb"])
    display = EvidenceDisplay.from_estimator(model, ["ababbbabab"], cumulative=True)
    totals = sum(patch.get_data().values for patch in display.ax_.patches)
    assert totals[-1] == pytest.approx(0)
    assert (totals.argmin(), totals.argmax()) == (3, 5)


def test_changes_are_drawn_with_their_probabilities():
    changes = find_change_points("ab" * 150 + "bbba" * 75, max_depth=1, max_changes=2)
    display = ChangePointDisplay.from_result(changes)
    assert display.bars_.get_data().values.sum() == pytest.approx(1, abs=0.05)
    assert strings(display.ax_.texts) == ["300"]
    assert legend(display)[0].startswith("1 change in all: probability")
    assert not display.plot(stop=100).lines_.get_segments()
    with pytest.raises(TypeError, match="result of find_change_points"):
        ChangePointDisplay.from_result(X)
