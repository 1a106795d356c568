import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    InterpolatedMarkovModel,
    MarkovChain,
    MarkovImputer,
    MarkovMixture,
    MarkovOrderSelector,
    MarkovOutlierDetector,
    MarkovTargetEncoder,
    VLMCClassifier,
    VLMCClassifierCV,
)
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.metrics import aic_scorer, bic_scorer
from sklearn_markov.model_selection import InSampleSplit, split_sequence
from sklearn_markov.plotting import EvidenceDisplay
from sklearn_markov.preprocessing import PortugueseRhythmEncoder

pytestmark = pytest.mark.compiled

STRATEGIES = [
    "constrained-prob",
    "constrained-real",
    "typical",
    "chi2",
    "aic",
    "bic",
    "bayes",
    "cv",
]
DEFAULTS = [
    MarkovChain(),
    VLMC(),
    BayesianContextTree(),
    InterpolatedMarkovModel(),
    MarkovOrderSelector(random_state=0),
    VLMCClassifier(),
    VLMCClassifierCV(),
]
OPTIONS = [
    MarkovOutlierDetector(),
    MarkovOutlierDetector(MarkovChain(end=-1), measures=["step", "mix"]),
    MarkovImputer(),
    MarkovMixture(n_init=3),
    MarkovMixture("bic", estimator=VLMC(end=-1), n_init=2, max_components=3),
    MarkovImputer(MarkovChain(2, end=-1), strategy="sample"),
    InterpolatedMarkovModel(2, end=-1),
    MarkovChain(0),
    MarkovChain(end=-1),
    VLMC(end=-1),
    BayesianContextTree(end=-1),
    MarkovOrderSelector(end=-1),
    VLMC("bic"),
    MarkovChain(3, smoothing=0.5),
    VLMC("aic", max_depth=3),
    VLMC(1.0, smoothing="witten-bell"),
    VLMC(method="ctm"),
    VLMC("smc", n_resamples=20),
    VLMC("smc", method="ctm", n_resamples=20),
    BayesianContextTree(skip_initial=True),
    VLMCClassifier(method="ctm"),
    VLMCClassifier("bic", max_depth=3),
    VLMCClassifier("smc", n_resamples=20),
    MarkovOrderSelector(rule="first", circular=True, sparse_output=False),
    *[MarkovOrderSelector(strategy) for strategy in STRATEGIES[1:]],
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", DEFAULTS + OPTIONS, ids=repr)
def test_every_common_check_passes(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert not [
        (r["check_name"], r["exception"]) for r in results if r["status"] != "passed"
    ]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_target_encoder_fails_only_where_fit_transform_must_equal_transform():
    results = check_estimator(MarkovTargetEncoder(), on_fail=None)
    failed = [r for r in results if r["status"] != "passed"]
    assert len(results) > 40
    assert all(
        "fit_transform and transform outcomes" in str(r["exception"]) for r in failed
    ), failed


def two_sources():
    rows = [make_markov_chain(12, 400, order=2, random_state=seed) for seed in (0, 1)]
    X = ["".join(map(str, row[: 300 + 4 * i])) for i, row in enumerate(np.vstack(rows))]
    return X, np.repeat(["first", "second"], 12)


@pytest.mark.parametrize("estimator", DEFAULTS, ids=repr)
def test_ragged_input_in_a_search_over_a_pipeline(estimator):
    X, y = two_sources()
    pipeline = make_pipeline(FunctionTransformer(), clone(estimator))
    grid = {f"{pipeline.steps[-1][0]}__alphabet": [None, "01"]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    expected = cross_val_score(estimator, X, y, cv=3).mean()
    assert search.cv_results_["mean_test_score"] == pytest.approx([expected] * 2)
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.predict_proba(X), search.predict_proba(X))


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize(("scorer", "name"), [(aic_scorer, "aic"), (bic_scorer, "bic")])
@pytest.mark.parametrize(
    ("estimator", "parameter", "values"),
    [
        (MarkovChain(), "order", [0, 2, 9]),
        (VLMC(), "cutoff", [0.0, 8.0, 1e6]),
        (VLMCClassifier(), "cutoff", [0.0, 8.0, 1e6]),
    ],
)
def test_in_sample_search(estimator, parameter, values, scorer, name, in_pipeline):
    X, y = two_sources()
    searched = estimator
    if in_pipeline:
        searched = make_pipeline(FunctionTransformer(np.array), estimator)
        parameter = f"{searched.steps[-1][0]}__{parameter}"
    search = GridSearchCV(searched, {parameter: values}, scoring=scorer, cv=InSampleSplit())
    assert search.fit(X, y).best_index_ == 1
    best = search.best_estimator_[-1] if in_pipeline else search.best_estimator_
    data = (X, y) if isinstance(best, VLMCClassifier) else (X,)
    assert search.best_score_ == pytest.approx(-getattr(best, name)(*data))


def test_scorer_names_an_estimator_without_the_criterion():
    with pytest.raises(TypeError, match="VLMCClassifierCV has no bic"):
        bic_scorer(VLMCClassifierCV(), ["ab"], [0])


@pytest.mark.parametrize("splitter", [KFold(4), TimeSeriesSplit(3)])
def test_one_long_sequence_is_cross_validated_in_blocks(splitter):
    x = make_markov_chain(1, 4_001, order=2, random_state=1)[0]
    blocks = split_sequence(x, 8)
    np.testing.assert_array_equal(np.concatenate(blocks), x)
    assert {len(block) for block in blocks} == {500, 501}
    search = GridSearchCV(MarkovChain(), {"order": [0, 2, 8]}, cv=splitter).fit(blocks)
    assert search.best_params_ == {"order": 2}


def test_split_sequence_names_a_wrapped_sequence():
    with pytest.raises(ValueError, match=r"not \[x\]"):
        split_sequence(["abab"], 2)


def test_selector_leads_a_pipeline():
    X, y = two_sources()
    pipeline = make_pipeline(MarkovOrderSelector("bic"), LogisticRegression(C=1e3))
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.9


def test_rhythm_encoder_leads_a_pipeline():
    texts = ["Já sei. Não vou. Tem dó." * 9, "A democracia universitária continua." * 9]
    pipeline = make_pipeline(PortugueseRhythmEncoder(), VLMCClassifier())
    pipeline.fit(texts, ["short", "long"])
    assert b"sklearn_markov.preprocessing._" not in pickle.dumps(pipeline)
    assert EvidenceDisplay.from_estimator(pipeline, ["Vem cá."]).ax_ is not None
    assert pipeline.predict(["Vem cá. Diz lá.", "A literatura portuguesa."]).tolist() == [
        "short",
        "long",
    ]
