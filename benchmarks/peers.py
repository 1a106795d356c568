"""Time sklearn_markov beside each installed peer: python benchmarks/peers.py."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from shutil import which
from typing import NamedTuple

import inputs
import tasks
from measure import has_r_package, measure_python, measure_r

from sklearn_markov import VLMC, MarkovChain

OURS = "sklearn_markov"
R_PACKAGES = {"mixvlmc", "VLMC", "BCT", "markovchain", "ClickClust"}


class Case(NamedTuple):
    work: str
    data: Callable
    ours: Callable
    peer: str  # the packages that it needs
    theirs: Callable | str  # a Python task, or the name of one in peers.R
    goal: float
    tolerance: float  # relative; above rounding only where conventions differ


def cases(options):
    seed = options.seed

    def binary(length):
        return partial(inputs.simulated, 2, length, seed)

    def dna(length, n_sequences=1):
        return partial(inputs.simulated, 4, length, seed, n_sequences)

    def test(strategy, length, n_surrogates, goal):
        return Case(
            f"{strategy} test, order 2: {length:,} x {n_surrogates}",
            dna(length),
            partial(tasks.surrogate_test, strategy=strategy, n_surrogates=n_surrogates),
            "helioseq pyinform",
            partial(tasks.glued_test, n_surrogates=n_surrogates),
            goal,
            0.01,
        )

    million, bosque = 1_000_000, partial(inputs.bosque, options.bosque)
    ctm = (tasks.bounded_tree, "vlmc", tasks.vlmc_tree)
    context = (tasks.context, "mixvlmc", "context", 10, 0)
    events = partial(inputs.event_table, seed)
    svm, many = ("sklearn", tasks.svm), dna(1_000, 10_000)
    rows = [
        ("ctm BIC tree, depth 10: binary, 1e6", binary(million), *ctm, 20, 0.001),
        ("The same: 4 symbols, 1e6", dna(million), *ctm, 20, 0.001),
        ("The same: Brazilian rhythm corpus", inputs.folha, *ctm, 5, 0.01),
        ("The same: 100,000 sequences of 20", dna(20, 100_000), *ctm, 10, 0.001),
        ("Default VLMC, depth 10: 4 symbols, 1e6", dna(million),
         tasks.bounded_context_tree, *ctm[1:], 5, 0.001),
        ("Context, fixed cutoff: 4 symbols, 1e6", dna(million), *context),
        ("The same: English, 1e6", partial(inputs.english, million), *context),
        ("Cutoff tuned by BIC: 4 symbols, 1e5", dna(100_000),
         tasks.tune, "mixvlmc", "tune", 300, 0.001),
        ("2,000 cutoffs: binary, 3,496", binary(3_496),
         tasks.cutoffs, "mixvlmc", "cutoffs", 500, 0),
        ("Bayesian evidence, depth 10: 4 symbols, 1e6", dna(million),
         tasks.evidence, "BCT", "evidence", 10, 1e-9),
        ("Log-likelihood of 1e6 new symbols", dna(2 * million),
         tasks.score, "mixvlmc", "score", 8, 0.001),
        ("Sampling 1e6 symbols", dna(million), tasks.sample, "VLMC", "sample", 3, 0.01),
        ("Exact shuffles, order 2: 1e5 x 99", dna(100_000),
         tasks.shuffles, "helioseq", tasks.helioseq_shuffles, 2, 0),
        test("constrained-real", 100_000, 99, 5),
        test("constrained-real", 512, 999, 3),
        test("constrained-prob", million, 999, 1_000),
        ("chi2 test, order 1: 1e6", dna(million),
         tasks.pearson, "markovchain", "chi2", 200, 1e-9),
        ("VLMCClassifier on Bosque", bosque, tasks.classifier, *svm, 10, 0.1),
        ("VLMCClassifierCV on Bosque", bosque, tasks.calibrated_classifier, *svm, 5, 0.1),
        ("Stationary shares and passage times: 2,000",
         partial(inputs.sparse_chain, 2_000, seed),
         tasks.chain_analysis, "deeptime", tasks.deeptime_analysis, 2, 1e-9),
        ("Three components on 323 click streams",
         partial(inputs.click_streams, options.clicks),
         tasks.mixture, "ClickClust", "mixture", 100, 0.002),
        ("Change points of SV40; 1,000 MCMC steps",
         partial(inputs.one_sequence, options.virus),
         tasks.change_points, "BCT", "changes", 50, 0.05),
        ("From a table of 2e6 events to MarkovChain(2)", events,
         tasks.from_events, "pandas", tasks.from_groupby, 15, 1e-9),
        *((f"The same from a {name} column, beside lists", events,
           partial(tasks.from_lists, library=name), name, tasks.from_lists, 3, 1e-9)
          for name in ("polars", "pyarrow")),
        ("Fit and score on Penn Treebank", partial(inputs.treebank, options.treebank),
         tasks.language_model, "lmplz", tasks.kenlm, 2, 0.03),
        *((f"{model!r} on 1e7, 2 threads", many,
           partial(tasks.fitting, model=model, n_jobs=2), OURS,
           partial(tasks.fitting, model=model), 1.6, 0)
          for model in (MarkovChain(), VLMC())),
        ("Scoring 1e7, 2 threads", many,
         partial(tasks.scoring, n_jobs=2), OURS, tasks.scoring, 1.6, 0),
        ("1,000 stream updates, beside predict_proba", dna(million),
         tasks.streaming, OURS, tasks.predicting, 5, 1e-9),
        ("Quickstart, nothing compiled, beside 0.1.0",
         partial(inputs.checkouts, options.earlier),
         partial(tasks.cold_quickstart, which=0), OURS,
         partial(tasks.cold_quickstart, which=1), 2, 0.05),
    ]  # fmt: skip
    return [Case(*row) for row in rows]


def compare(case):
    """A line of the table, and whether the two sides disagree."""
    is_r = case.peer in R_PACKAGES
    is_installed = has_r_package if is_r else lambda name: which(name) or find_spec(name)
    if missing := [name for name in case.peer.split() if not is_installed(name)]:
        return f"missing peer: {', '.join(missing)}" + " (R)" * is_r, False
    try:
        data = case.data()
    except OSError as error:
        return f"missing data: {error}", False
    ours = measure_python(case.ours, data)
    theirs = (measure_r if is_r else measure_python)(case.theirs, data)
    ratio = theirs.seconds / ours.seconds
    agree = math.isclose(ours.result, theirs.result, rel_tol=case.tolerance)
    return (
        f"{case.peer:18}{ours.seconds * 1e3:9.1f}{theirs.seconds * 1e3:9.0f}"
        f"{ratio:8.1f}{case.goal:6}{' ' if ratio >= case.goal else '!'}"
        f"{ours.megabytes:7.0f}{theirs.megabytes:8.0f}  "
        f"{ours.result:.7g} {'=' if agree else 'DIFFERS FROM'} {theirs.result:.7g}"
    ), not agree


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="run the rows that contain this text")
    parser.add_argument(
        "--bosque", nargs="+", metavar="TSV", help="tables of label and text"
    )
    parser.add_argument("--clicks", help="ClickClust's msnbc323, a stream on each line")
    parser.add_argument("--virus", help="BCT's simian_40, as characters")
    parser.add_argument("--treebank", help="a folder with ptb.train.txt and ptb.test.txt")
    parser.add_argument("--earlier", help="a checkout of version 0.1.0")
    options = parser.parse_args()
    print(
        f"{'work':48}{'peer':18}{'our ms':>9}{'peer ms':>9}{'ratio':>8}{'goal':>6} "
        f"{'our MB':>7}{'peer MB':>8}  our result, the peer's"
    )
    disagreements = 0
    for case in cases(options):
        if options.only in f"{case.work} {case.peer}":
            line, disagrees = compare(case)
            print(f"{case.work:48}{line}", flush=True)
            disagreements += disagrees
    raise SystemExit(disagreements)


if __name__ == "__main__":
    main()
