"""Inputs for the benchmarks."""

import csv
import re
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd

from sklearn_markov import VLMC
from sklearn_markov.datasets import fetch_bosque, fetch_portuguese_rhythm


def random_tree(n_symbols, seed, max_depth=6):
    """A sparse tree: each context below depth 1 splits with a fixed chance."""
    generator = np.random.default_rng(seed)
    contexts, words = {}, [()]
    while words:
        word = words.pop()
        splits = len(word) < max_depth and generator.random() < 1.2 / n_symbols
        if len(word) < 2 or splits:
            words += [(symbol, *word) for symbol in range(n_symbols)]
        else:
            draw = generator.dirichlet(np.ones(n_symbols))
            contexts[word] = 0.9 * draw + 0.1 / n_symbols
    return VLMC.from_contexts(contexts, alphabet=range(n_symbols))


def simulated(n_symbols, length, seed, n_sequences=1):
    """An array with a row for each sequence."""
    return np.array(random_tree(n_symbols, seed).sample(n_sequences, length, seed))


def english(length):
    """Distinct lines of prose from Python's standard library: letters and spaces."""
    lines = {}
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("**/*.py")):
        if "site-packages" not in path.parts:
            for line in path.read_text("latin-1").lower().splitlines():
                if re.fullmatch(r"[ #']*([a-z]+[,.]? ){6,}[a-z]+[,.]?", line):
                    lines[" ".join(re.findall("[a-z]+", line))] = None
    letters = np.frombuffer(" ".join(lines).encode()[:length], np.uint8)
    return np.unique(letters, return_inverse=True)[1][np.newaxis]


def folha():
    """The Brazilian rhythm corpus as one sequence."""
    corpus = fetch_portuguese_rhythm(download_if_missing=False)
    texts = [x for x, y in zip(corpus.data, corpus.target, strict=True) if y == "BP"]
    return np.array([list(map(int, "".join(texts)))])


def bosque(tables):
    """Texts and labels, from tab-separated tables or else from the cache."""
    if not tables:
        return fetch_bosque(
            subset=["train", "dev"], download_if_missing=False, return_X_y=True
        )
    table = pd.concat(map(read_table, tables))
    return list(table["text"]), table["label"].to_numpy(str)


def read_table(path):
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
