"""
Shards and surrogates on a Dask cluster
=======================================

Everything parallel goes through joblib, so its Dask back end spreads the work over
a cluster with no other change, and with the same results. The cluster here is two
local processes; give ``Client`` a scheduler's address to use more machines. Dask
comes with the ``dask`` extra.
"""

import numpy as np
from distributed import Client, LocalCluster
from joblib import Parallel, delayed, parallel_config

from sklearn_markov import VLMC, merge_models
from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import order_test


def analyse(X):
    # On a real cluster, let each task read its own shard.
    shards = Parallel(n_jobs=-1)(
        delayed(VLMC(max_depth=6).fit)(part) for part in np.split(X, 4)
    )
    test = order_test(X, 3, n_jobs=-1, random_state=0)
    return len(merge_models(shards).contexts_), test.pvalue


if __name__ == "__main__":
    X = make_markov_chain(400, 1_000, order=3, n_symbols=4, random_state=0)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster),
        parallel_config("dask"),
    ):
        print("Contexts and p-value on the cluster:", analyse(X))
    with parallel_config("sequential"):
        print("Contexts and p-value in one process:", analyse(X))
