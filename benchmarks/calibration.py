"""Measure how often the tests reject a true null, and the selector finds the order.

    python benchmarks/calibration.py [sizes] [weights] [homogeneity] [selection] [intervals]

Every run is seeded. The exit status is 1 if a test rejects too often.
"""

import argparse
import sys
import warnings
from functools import partial
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from sklearn_markov import VLMC, BayesianContextTree, MarkovOrderSelector
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import goodness_of_fit, homogeneity_test, order_test

LEVEL, LARGEST_SIZE, LARGEST_UNEVEN = 0.05, 0.075, 0.10
N_SURROGATES = 39
STRATEGIES = ("chi2", "constrained-prob", "constrained-real")


def independent(frequencies, length, rng, n_sequences=1):
    frequencies = np.divide(frequencies, np.sum(frequencies))
    return rng.choice(len(frequencies), (n_sequences, length), p=frequencies)


def cycling(n_states, stay, length, rng, n_sequences=1):
    """States that stay, or advance to the next."""
    steps = (rng.random((n_sequences, length)) >= stay).astype(int)
    steps[:, 0] = rng.integers(n_states, size=n_sequences)
    return steps.cumsum(axis=1) % n_states


def random_chain(order, n_symbols, concentration, length, rng, n_sequences=1):
    return make_markov_chain(
        n_sequences,
        length,
        order=order,
        n_symbols=n_symbols,
        concentration=concentration,
        random_state=rng,
    )


def with_gaps(process, share, rng):
    X = process(rng)
    return np.where(rng.random(X.shape) < share, np.nan, X)


# Each process, and the order that is its true null.
PROCESSES = {
    "4 symbols i.i.d., 1,000, order 3": (partial(independent, [1] * 4, 1000), 3),
    "4 symbols i.i.d., 1,000, order 4": (partial(independent, [1] * 4, 1000), 4),
    "20 symbols i.i.d., 500, order 1": (partial(independent, [1] * 20, 500), 1),
    "Binary i.i.d., 100, order 4": (partial(independent, [1, 1], 100), 4),
    "Binary, stays 0.95, 300, order 1": (partial(cycling, 2, 0.95, 300), 1),
    "3 states stay or advance, 300, order 1": (partial(cycling, 3, 0.6, 300), 1),
    "The same, 200 sequences of 6": (partial(cycling, 3, 0.6, 6, n_sequences=200), 1),
    "One symbol of 2 at 1%, 1,000, order 0": (partial(independent, [99, 1], 1000), 0),
    "One symbol of 2 at 2%, 300, order 2": (partial(independent, [98, 2], 300), 2),
    "One symbol of 2 at 5%, 100, order 1": (partial(independent, [95, 5], 100), 1),
    "One symbol of 3 at 2%, 300, order 1": (partial(independent, [49, 49, 2], 300), 1),
    "Two symbols of 3 at 1%, 300, order 0": (partial(independent, [98, 1, 1], 300), 0),
    "Four symbols of 7 at 0.5%, 700, order 2": (
        partial(independent, [196] * 3 + [3] * 4, 700),
        2,
    ),
    "Four symbols of 5 at 2.5%, 50 sequences of 6, order 3": (
        partial(independent, [36, 1, 1, 1, 1], 6, n_sequences=50),
        3,
    ),
    "Zipf on 30 symbols, 300, order 1": (
        partial(independent, 1 / np.arange(1, 31), 300),
        1,
    ),
    "Skewed chains on 4 symbols, 200, order 2": (partial(random_chain, 2, 4, 0.2, 200), 2),
    "3 states, 20% gaps, 300, order 1": (
        partial(with_gaps, partial(cycling, 3, 0.6, 300), 0.2),
        1,
    ),
    "Binary i.i.d., 12, order 0": (partial(independent, [1, 1], 12), 0),
    "3 symbols i.i.d., 15, order 1": (partial(independent, [1] * 3, 15), 1),
    "3 states stay or advance, 25, order 1": (partial(cycling, 3, 0.6, 25), 1),
    "Chains on 4 symbols, 100 sequences of 5, order 2": (
        partial(random_chain, 2, 4, 1.0, 5, n_sequences=100),
        2,
    ),
}

# The same for sequences with log-normal weights, and the spread of their logarithms.
WEIGHTED = {
    f"{n:,} x {length} on {size} symbols, order {order}, spread {spread}": (
        partial(random_chain, min(order, 1), size, 0.5, length, n_sequences=n),
        order,
        spread,
    )
    for n, length, size, order in [
        (500, 11, 5, 1),
        (500, 11, 5, 3),
        (500, 11, 5, 6),
        (30, 11, 3, 1),
        (100, 30, 12, 1),
        (10, 200, 2, 4),
        (200, 4, 2, 0),
    ]
    for spread in (0.5, 1, 2)
}


def one_source(shapes, n_symbols, likeness, rng):
    """Groups of order 1 from one source, for shapes of (sequences, length).

    With a ``likeness``, each sequence has its own chain, drawn from a Dirichlet
    distribution of that total weight around the shared one. A list has one for each group.
    """
    shared = rng.dirichlet(np.full(n_symbols, 2.0), n_symbols)
    groups = []
    likenesses = likeness if isinstance(likeness, list) else [likeness] * len(shapes)
    for (n_sequences, length), likeness in zip(shapes, likenesses, strict=True):
        chains = np.tile(shared, (n_sequences, 1, 1))
        if likeness:
            chains = rng.gamma(likeness * chains) + 1e-12
        limits = chains.cumsum(axis=2) / chains.sum(axis=2, keepdims=True)
        draws = rng.random((n_sequences, length, 1, 1))
        # Each step maps every state to the next; doubling composes them all.
        steps = (draws > limits[:, np.newaxis, :, :-1]).sum(axis=3)
        for power in range(length.bit_length()):
            lag = 2**power
            steps[:, lag:] = np.take_along_axis(steps[:, lag:], steps[:, :-lag], axis=2)
        groups.append(steps[:, :, 0])
    return groups


GROUPS = {
    "One chain, 10 x 100 against 10 x 100": ([(10, 100), (10, 100)], 3, None),
    "One chain, 4 x 500 against 60 x 20": ([(4, 500), (60, 20)], 3, None),
    "One chain, 5 x 10 against 20 x 100": ([(5, 10), (20, 100)], 3, None),
    "One chain, 100 x 3 against 10 x 100": ([(100, 3), (10, 100)], 3, None),
    "One chain, 12 symbols, 5 x 200 against 30 x 15": ([(5, 200), (30, 15)], 12, None),
    "One chain, 25 symbols, 5 x 10 against 20 x 100": ([(5, 10), (20, 100)], 25, None),
    "Texts differ, 10 x 100 against 10 x 100": ([(10, 100), (10, 100)], 3, 10),
    "Texts differ, 5 x 100 against 30 x 100": ([(5, 100), (30, 100)], 3, 10),
    "Texts differ, 20 x 100 against 20 x 50": ([(20, 100), (20, 50)], 3, 10),
    "Texts differ, 8 x 200 against 40 x 100": ([(8, 200), (40, 100)], 3, 10),
    "Texts differ, 4 x 500 against 60 x 20": ([(4, 500), (60, 20)], 3, 10),
    "Texts differ, 3 x 600 against 100 x 30": ([(3, 600), (100, 30)], 3, 10),
    "Texts differ, 5 x 20 against 20 x 200": ([(5, 20), (20, 200)], 3, 10),
    "Texts differ, 12 symbols, 5 x 200 against 30 x 50": ([(5, 200), (30, 50)], 12, 20),
    "Six groups of 8 x 20": ([(8, 20)] * 6, 4, None),
}
# Groups that differ in how much their sequences vary, where the test is least exact.
UNEVEN = {
    "5 x 100 that differ against 50 x 100 that do not": (
        [(5, 100), (50, 100)],
        3,
        [10, None],
    ),
    "The same on 2 symbols": ([(5, 100), (50, 100)], 2, [10, None]),
    "The same on 8 symbols": ([(5, 100), (50, 100)], 8, [10, None]),
    "3 x 300 that differ against 40 x 50 that do not": ([(3, 300), (40, 50)], 4, [5, None]),
    "50 x 100 that differ against 5 x 100 that do not": (
        [(50, 100), (5, 100)],
        3,
        [10, None],
    ),
    "Three groups, the smallest differs": (
        [(5, 100), (20, 50), (30, 100)],
        3,
        [10, None, None],
    ),
}

SELECTORS = {
    "default": {},
    "first": {"rule": "first"},
    "bayes": {"strategy": "bayes"},
    "bayes(1)": {"strategy": "bayes", "concentration": 1},
    "aic": {"strategy": "aic"},
    "bic": {"strategy": "bic"},
    "cv": {"strategy": "cv"},
}
# Symbols, length, the highest true order, and max_order.
CHAINS = [
    (2, 512, 6, 8),
    (2, 4096, 6, 8),
    (4, 512, 3, "auto"),
    (4, 4096, 4, "auto"),
    (20, 4096, 2, "auto"),
]


def order_test_rejects(name, rng):
    process, order = PROCESSES[name]
    X = process(rng)
    test = partial(order_test, X, order, n_surrogates=N_SURROGATES, random_state=rng)
    pvalues = [test(strategy=strategy).pvalue for strategy in STRATEGIES]
    return [*(pvalue <= LEVEL for pvalue in pvalues), pvalues[0] <= 0.01]


def homogeneity_test_rejects(name, rng):
    groups = one_source(*(GROUPS | UNEVEN)[name], rng)
    X = [x for group in groups for x in group]
    labels = np.repeat(range(len(groups)), list(map(len, groups)))
    test = partial(homogeneity_test, n_permutations=N_SURROGATES, random_state=rng)
    twice = np.append(range(len(X)), range(0, len(X), 2))
    results = [
        test(X, groups=labels),
        test(X, groups=labels, sample_weight=rng.lognormal(size=len(X))),
        test([X[i] for i in twice], groups=labels[twice]),
    ]
    return [result.pvalue <= LEVEL for result in results]


def weighted_test_rejects(name, rng):
    process, order, spread = WEIGHTED[name]
    X = process(rng)
    weights = rng.lognormal(0, spread, len(X))
    test = partial(order_test, X, order, sample_weight=weights, n_surrogates=N_SURROGATES)
    return [test(strategy=s, random_state=rng).pvalue <= LEVEL for s in STRATEGIES]


def selectors_find(n_symbols, length, order, max_order, rng):
    X = random_chain(order, n_symbols, None, length, rng)
    selector = partial(
        MarkovOrderSelector, max_order=max_order, random_state=rng.integers(2**32)
    )
    return [selector(**options).fit(X).order_ == order for options in SELECTORS.values()]


def shares(trial, n_runs, seed):
    """How often each outcome of a trial is true."""
    rng = np.random.default_rng(seed)
    warnings.simplefilter("ignore", UserWarning)
    return np.mean([trial(rng) for _ in range(n_runs)], axis=0)


def print_row(name, cells):
    cells = [cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells]
    print(f"{name:55}" + "".join(f"{cell:>{max(len(cell) + 2, 11)}}" for cell in cells))
    sys.stdout.flush()


def report_sizes(trial, names, columns, n_runs, parallel):
    """Print a table of false rejection rates, and return the largest in each column."""
    print_row(f"\nFalse rejections at {LEVEL:.0%}, {n_runs:,} runs".ljust(56), columns)
    rows = parallel(
        delayed(shares)(partial(trial, name), n_runs, seed)
        for seed, name in enumerate(names)
    )
    largest = np.zeros(len(columns))
    for name, row in zip(names, rows, strict=True):
        print_row(name, row)
        largest = np.maximum(largest, row)
    return largest


def report_selection(n_chains, parallel):
    print_row(f"\nTrue orders found, {n_chains:,} chains an order".ljust(56), SELECTORS)
    for n_symbols, length, highest, max_order in CHAINS:
        rows = parallel(
            delayed(shares)(
                partial(selectors_find, n_symbols, length, order, max_order),
                n_chains,
                [n_symbols, length, order],
            )
            for order in range(highest + 1)
        )
        name = f"{n_symbols} symbols, {length:,}, orders 0-{highest}, {max_order=}"
        print_row(name, np.mean(list(rows), axis=0))


def small_tree(n_symbols, concentration, rng):
    contexts, words = {}, [()]
    while words:
        word = words.pop()
        if not word or (len(word) < 3 and rng.random() < 1 / n_symbols):
            words += [(symbol, *word) for symbol in range(n_symbols)]
        else:
            contexts[word] = rng.dirichlet(np.full(n_symbols, concentration))
    return VLMC.from_contexts(contexts, alphabet=range(n_symbols))


def covers_and_rejects(n_symbols, concentration, length, seed):
    """For a 90% interval of the entropy rate, and the fit of the true tree."""
    source = small_tree(n_symbols, concentration, np.random.default_rng(seed))
    X = source.sample(1, length, seed)
    posterior = BayesianContextTree(5, alphabet=range(n_symbols)).fit(X)
    rates = [model.entropy_rate() for model in posterior.sample_models(19, seed)]
    chosen = VLMC(method="ctm").fit(X)
    rejects = (
        goodness_of_fit(source, X, n_surrogates=N_SURROGATES, random_state=seed).pvalue
        <= LEVEL
    )
    is_found = set(chosen.contexts_) == set(source.contexts_)
    covers = min(rates) < source.entropy_rate() < max(rates)
    return covers, rejects, rejects if is_found else np.nan


def report_intervals(n_runs, parallel):
    print("symbols, concentration, length: coverage; rejections, also when selected")
    for case in product((2, 3, 4), (0.5, 1), (2_000, 10_000)):
        runs = parallel(delayed(covers_and_rejects)(*case, seed) for seed in range(n_runs))
        print(case, np.nanmean(list(runs), axis=0).round(3), flush=True)


def main():
    everything = ["sizes", "weights", "homogeneity", "selection", "intervals"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {everything}; default: all")
    parser.add_argument("--runs", type=int, default=2000, help="for each size")
    parser.add_argument("--chains", type=int, default=200, help="for each order")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    parts = options.parts or everything
    if not set(parts) <= set(everything):
        parser.error(f"the parts are {everything}")
    parallel = Parallel(options.jobs, return_as="generator")
    report = partial(report_sizes, n_runs=options.runs, parallel=parallel)
    sizes, uneven = [0.0], 0.0
    if "sizes" in parts:
        sizes.extend(
            report(order_test_rejects, PROCESSES, ["chi2", "prob", "real", "chi2 at 1%"])
        )
    if "weights" in parts:
        sizes.extend(report(weighted_test_rejects, WEIGHTED, ["chi2", "prob", "real"]))
    if "homogeneity" in parts:
        # Copies of very short sequences cannot be told from chance, so have no bound.
        columns = ["plain", "weighted", "copies"]
        sizes.append(report(homogeneity_test_rejects, GROUPS, columns)[0])
        uneven = report(homogeneity_test_rejects, UNEVEN, columns)[0]
    if "selection" in parts:
        report_selection(options.chains, parallel)
    if "intervals" in parts:
        report_intervals(options.chains, parallel)
    return int(max(sizes) > LARGEST_SIZE or uneven > LARGEST_UNEVEN)


if __name__ == "__main__":
    sys.exit(main())
