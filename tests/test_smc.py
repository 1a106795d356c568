from collections import Counter, defaultdict

import numpy as np
import pytest
from joblib import parallel_config

from sklearn_markov import VLMC
from sklearn_markov._encoding import encode_training, read_batch
from sklearn_markov._kernels.sampling import resample_blocks
from sklearn_markov._tree.select import Selection, grow_path
from sklearn_markov._tree.smc import _cut_blocks, _resampled_gains
from sklearn_markov.datasets import make_markov_chain

TRUTH = VLMC.from_contexts(
    {"1": [1, 0], "10": [0.2, 0.8], "100": [0.3, 0.7], "000": [0.6, 0.4]}
)


def _fit(x, positions, words):
    """The log-likelihood of some positions, each at the longest word that precedes it."""
    counts = defaultdict(Counter)
    for i in positions:
        if x[i] and x[i - 1]:
            word = max((w for w in words if tuple(x[i - len(w) : i]) == w), key=len)
            counts[word][x[i]] += 1
    return sum(n * np.log(n / row.total()) for row in counts.values() for n in row.values())


def test_resampled_gains_equal_naive():
    X = ["0110100010", "", "000110", "1"]
    sequences = encode_training(read_batch(X))
    path = grow_path(sequences, Selection("context", 3, 1))
    shape, cutoffs = path.tree.shape, path.table["cutoffs"][::-1]
    blocks, seeds = _cut_blocks(sequences, np.array([1])), np.arange(3, dtype=np.uint64)
    gains = _resampled_gains(path, cutoffs, blocks, 400, seeds)

    words = shape.words(np.arange(len(shape)), sequences.alphabet)
    burn_in = shape.depth[-1]
    for seed, found in zip(seeds, gains, strict=True):
        drawn = resample_blocks(blocks, burn_in + 1_200, np.array([seed]))[:-1]
        resample = [[{0: "0", 1: "1"}.get(code) for code in drawn]]
        for (lo, hi), part in zip([(0, 1), (1, 2), (2, 3), (0, 3)], found, strict=True):
            counted = range(1 + burn_in + 400 * lo, 1 + burn_in + 400 * hi)
            fits = [
                _fit(resample[0], counted, set(words[path.thresholds > c + 1e-9]))
                for c in cutoffs
            ]
            assert len(fits) > 3
            assert part[1:] == pytest.approx(np.diff(fits), abs=1e-9)
    text = "".join(symbol or "|" for symbol in resample[0])
    assert set(text.split("1")[1:-1]) <= {
        "",
        "0",
        "000",
        "|",
        "|0",
        "|000",
        "0|",
        "0|0",
        "0|000",
    }


@pytest.mark.compiled
@pytest.mark.parametrize("method", ["context", "ctm"])
def test_finds_the_tree_and_its_renewal_symbol(method):
    samples = TRUTH.sample(100, 5_000, random_state=0)
    models = [VLMC("smc", method=method, random_state=0).fit([x]) for x in samples]
    assert sum(model.contexts_ == TRUTH.contexts_ for model in models) >= 85
    assert sum(model.renewal_ == ("1",) for model in models) >= 95
    assert (
        VLMC(models[0].cutoff_, method=method).fit(samples[:1]).contexts_
        == models[0].contexts_
    )


@pytest.mark.compiled
def test_the_opening_does_not_matter():
    truth = VLMC.from_contexts(
        {"1": [1, 0], "10": [0.3, 0.7], "100": [0.2, 0.8], "000": [0.25, 0.75]}
    )
    samples = truth.sample(40, 20_000, prefix="1", random_state=0)
    model = VLMC("smc", method="ctm", max_depth=6, random_state=0)
    found = [
        sum(model.fit([opening + x]).contexts_ == truth.contexts_ for x in samples)
        for opening in ("0001", "0101", "1001")
    ]
    assert min(found) >= 28
    assert max(found) - min(found) <= 2


@pytest.mark.compiled
def test_without_a_renewal_symbol_a_word_keeps_the_memory():
    rows = {"00": [0.1, 0.9], "10": [0.8, 0.2], "01": [0.3, 0.7], "11": [0.9, 0.1]}
    X = VLMC.from_contexts(rows).sample(1, 5_000, random_state=0)
    model = VLMC("smc", method="ctm", max_depth=2, random_state=0).fit(X)
    assert len(model.renewal_) == 2
    assert set(map("".join, model.contexts_)) == set(rows)


@pytest.mark.compiled
def test_result_does_not_depend_on_the_workers():
    X = make_markov_chain(1, 60_000, order=3, concentration=300, random_state=0)
    model = VLMC("smc", method="ctm", random_state=0)
    expected = model.fit(X).cutoff_
    assert model.set_params(n_jobs=2).fit(X).cutoff_ == expected
    with parallel_config("loky"):
        assert model.fit(X).cutoff_ == expected


@pytest.mark.parametrize("X", [["aa"], ["ab"], ["ab", "ba", "b"], ["abc" * 9], ["aab" * 9]])
def test_tiny_input(X):
    model = VLMC("smc", method="ctm", n_resamples=5, random_state=0).fit(X)
    assert np.isfinite(model.score(X))


def test_given_renewal_symbol():
    assert VLMC("smc", renewal_symbol="b", n_resamples=5).fit(["aab" * 9]).renewal_ == (
        "b",
    )
    with pytest.raises(ValueError, match="'z' does not occur"):
        VLMC("smc", renewal_symbol="z").fit(["abab"])
    assert not hasattr(VLMC("smc", max_depth=2), "partial_fit")
