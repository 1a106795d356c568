"""Growth, large input, threads and start-up: python benchmarks/scale.py."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import inputs
import joblib
import numpy as np
from measure import best_time, in_new_process, measure_python, megabytes

from sklearn_markov import VLMC, BayesianContextTree, MarkovChain, analysis
from sklearn_markov.stats import find_change_points, order_test

SEED = int(sys.argv[1]) if sys.argv[1:] else 0
FIRST_FIT = """
import time, sklearn
start = time.perf_counter()
from sklearn_markov import VLMC
VLMC().fit(["abracadabra"])
print(time.perf_counter() - start)
"""


def dna(length):
    return inputs.simulated(4, length, SEED).astype(np.uint8)


def periodic(length):
    return np.resize(dna(1_000), (1, length))


def block_twice(length):
    return np.resize(dna(length // 2), (1, length))


def mutated(length):
    X = periodic(length)
    X[0, np.random.default_rng(SEED).integers(length, size=length // 1_000)] = 0
    return X


def fit(model, X):
    return lambda: model.fit(X), lambda fitted: fitted.depth_


def growth():
    print("From 1e6 to 1e7 symbols: time and memory, and by what factor each grows")
    for make in (dna, periodic, block_twice, mutated):
        for model in (MarkovChain(5), VLMC(), VLMC(max_depth=12), BayesianContextTree()):
            small, large = (
                measure_python(partial(fit, model), make(10**k)) for k in (6, 7)
            )
            print(
                f"  {make.__name__:12}{model!r:22}{large.seconds:7.3f} s"
                f"{large.seconds / small.seconds:6.1f}x{large.megabytes:7.0f} MB"
                f"{large.megabytes / max(small.megabytes, 1):6.1f}x",
                flush=True,
            )


def fit_file(model, path):
    start = time.perf_counter()
    model.fit(np.load(path, mmap_mode="r"))
    return time.perf_counter() - start, megabytes("VmHWM")


def whole_process(name, X, models):
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, X)
        for model in models:
            seconds, peak = in_new_process(fit_file, model, file.name)
            print(
                f"{name}, {model!r}: {seconds:.1f} s, {peak:.0f} MB for the whole process"
            )


def loading():
    x = np.random.default_rng(SEED).integers(4, size=10**7, dtype=np.uint8)
    with tempfile.NamedTemporaryFile() as file:
        joblib.dump(MarkovChain(11).fit([x]), file.name)
        seconds = best_time(lambda: joblib.load(file.name, mmap_mode="r"))
        size = Path(file.name).stat().st_size / 1e6
    print(f"Loading a model of {size:.0f} MB as a memory map: {seconds:.2f} s")


def large_input():
    with suppress(OSError):  # unless the corpus is not in the cache
        whole_process("The Brazilian rhythm corpus", inputs.folha(), [VLMC()])
    X = dna(10**7)
    seconds = best_time(lambda: MarkovChain(5).fit(X))
    print(f"MarkovChain(5).fit on 1e7 bytes: {seconds * 100:.2f} ns a symbol")
    X = np.random.default_rng(SEED).integers(4, size=(1, 10**8), dtype=np.uint8)
    models = [MarkovChain(5), MarkovChain(10), VLMC(max_depth=12)]
    whole_process("1e8 uniform symbols from a memory map", X, models)


def threads():
    for strategy, length, order in [("real", 100_000, 2), ("prob", 1_000_000, 5)]:
        test = partial(order_test, dna(length), order, strategy=f"constrained-{strategy}")
        one, two = (best_time(partial(test, n_jobs=n), budget=4) for n in (1, 2))
        print(f"constrained-{strategy} on two threads: {one / two:.2f} times faster")


def start_up():
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_FIT]) for _ in range(5)]
    print(f"Import and first fit, after importing sklearn: {min(map(float, runs)):.2f} s")


def large_chain():
    model = MarkovChain.from_matrix(inputs.sparse_chain(100_000, SEED))
    for name, question in {
        "Long-run shares": lambda: analysis.stationary_distribution(model),
        "Passage times": lambda: analysis.first_passage(model, [[1]], 0),
    }.items():
        print(f"{name} of 100,000 states: {best_time(question):.2f} s")


def long_genome():
    x, start = dna(10**6)[0], time.perf_counter()
    find_change_points(x)
    print(f"Change points of 1e6 symbols: {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    for part in (start_up, threads, large_input, loading, large_chain, long_genome, growth):
        part()
