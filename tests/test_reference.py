"""Values computed by the R packages VLMC 1.4-4 and BCT 1.2."""

import json
from pathlib import Path

import pytest

from sklearn_markov import VLMC, BayesianContextTree

pytestmark = pytest.mark.compiled

SHIPPED = Path(__file__).parent / "data"
SYNTHETIC = ["synthetic/quinary.txt", "synthetic/renewal.txt", "synthetic/ternary.txt"]
BOTH = ["sequences/pewee.txt", "sequences/melbourne_rain.txt", *SYNTHETIC]
BOTH += ["downloads/folha.txt", "downloads/publico.txt"]
GENES_AND_RAIN = [f"sequences/{n}.txt" for n in ("alofi_rain", "bnrf1_eb", "bnrf1_hv")]


def load(request, reference, name):
    if name in SYNTHETIC:
        values, text = SHIPPED / reference, SHIPPED / Path(name).name
    else:
        shared = request.getfixturevalue("shared")
        values, text = shared / "reference" / reference, shared / "data" / name
    sequence = "".join(text.read_text().replace(">", "").split())
    return [sequence], json.loads(values.read_text())["files"][name]


def assert_contexts(model, expected):
    assert len(model.contexts_) == expected["n_contexts"]
    if "contexts" in expected:
        assert sorted(map("".join, model.contexts_)) == sorted(expected["contexts"])


@pytest.mark.parametrize("name", BOTH + GENES_AND_RAIN)
def test_algorithm_context(request, name):
    X, reference = load(request, "context.json", name)
    for fit in reference["fits"]:
        model = VLMC(fit["cutoff"]).fit(X)
        assert_contexts(model, fit)
        assert model.depth_ == fit["depth"]
        found = model.log_likelihood_, model.aic(X), model.bic(X)
        expected = fit["log_likelihood"], fit["aic"], fit["bic"]
        assert found == pytest.approx(expected, rel=0, abs=1e-6)
    for criterion in ("aic", "bic"):
        if best := reference.get(f"best_{criterion}"):
            model = VLMC(criterion).fit(X)
            assert_contexts(model, best)
            value = getattr(model, criterion)(X)
            assert value == pytest.approx(best[criterion], rel=0, abs=1e-6)


@pytest.mark.parametrize("name", BOTH)
def test_bayesian_context_tree(request, name):
    X, reference = load(request, "bayesian.json", name)
    model = BayesianContextTree(reference["max_depth"], skip_initial=True)
    found = {"sequential_log_loss": model.sequential_log_loss(X, reference["train_length"])}
    model.fit(X)
    found |= {"log_evidence": model.log_evidence_}
    found |= {"map_log_posterior": model.map_log_posterior_}
    for key, value in found.items():
        assert f"{value:.10g}" == f"{reference[key]:.10g}"
    assert sorted(map("".join, model.contexts_)) == sorted(reference["map_contexts"])


def test_ctm_gives_the_published_brazilian_tree(request):
    model = VLMC(method="ctm", max_depth=4)
    model.fit(load(request, "context.json", "downloads/folha.txt")[0])
    published = "2 3 4 20 21 30 001 100 200 201 210 300 0000 0010 2000 2010"
    assert set(map("".join, model.contexts_)) == set(published.split())
    model.fit(load(request, "context.json", "downloads/publico.txt")[0])
    european = set(published.split()) - {"0000", "2000", "0010", "2010"} | {"000", "010"}
    assert set(map("".join, model.contexts_)) == european


def test_ctm_finds_a_tree_in_which_most_words_cannot_occur():
    rows = {
        "2": {"0": 0.5, "1": 0.5},
        "1": {"0": 0.6, "2": 0.4},
        "20": {"0": 0.3, "1": 0.7},
        "00": {"1": 0.8, "2": 0.2},
        "10": {"2": 1},
    }
    X = VLMC.from_contexts(rows).sample(1, 20_000, prefix="2", random_state=0)
    assert set(map("".join, VLMC(method="ctm", max_depth=4).fit(X).contexts_)) == set(rows)
