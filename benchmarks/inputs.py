"""Inputs for the benchmarks."""

import csv
import re
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from sklearn_markov import VLMC
from sklearn_markov.datasets import fetch_bosque, fetch_portuguese_rhythm
from sklearn_markov.model_selection import split_sequence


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


def read_sequences(path):
    """The sequences of a file, and an end symbol if it is an event log.

    An event log has the columns ``case`` and ``event``, in order of time. Another CSV
    file has a sequence in each row, in the columns that are named by a number. A TSV
    file has one in its ``text``, ``word`` or ``sequence`` column. Any other file has
    one on each line, or one that is cut into ten blocks.
    """
    if ".csv" in path.suffixes:
        table = pd.read_csv(path)
        if "event" in table:
            return table.groupby("case")["event"].agg(list).tolist(), "end"
        return list(table.filter(regex=r"^\d+$").to_numpy(object)), None
    if ".tsv" in path.suffixes:
        table = read_table(path)
        if "sequence" not in table:
            return list(table["text" if "text" in table else "word"]), None
        lines = list(table["sequence"])
    else:
        lines = path.read_text().replace(">", "").strip().splitlines()
        if len(lines) < 100:
            return split_sequence("".join("".join(lines).split()), 10), None
    has_tokens = sum(" " in line for line in lines) > len(lines) / 2
    return [line.split() for line in lines] if has_tokens else lines, None


def sparse_chain(n_states, seed):
    """A matrix with about 10 random followers a state, one of them on a ring."""
    generator, states = np.random.default_rng(seed), np.arange(n_states)
    targets = generator.integers(n_states, size=(n_states, 10))
    targets[:, 0] = np.roll(states, 1)
    chances = generator.dirichlet(np.ones(10), n_states).ravel()
    return csr_matrix((chances, (states.repeat(10), targets.ravel())), (n_states, n_states))


def one_sequence(path):
    """The characters of a file as a row of codes."""
    if path is None:
        raise OSError("pass its file")
    symbols = list("".join(Path(path).read_text().split()))
    return np.unique(symbols, return_inverse=True)[1][np.newaxis]


def click_streams(path):
    """Lines of page numbers from 1, end to end, with a 0 after each."""
    if path is None:
        raise OSError("pass its file")
    return np.array(
        [[*Path(path).read_text().strip().replace("\n", " 0 ").split(), 0]], int
    )


def event_table(seed, n_cases=200_000):
    """Ten events a case, of twenty kinds, with the rows shuffled."""
    generator, n = np.random.default_rng(seed), 10 * n_cases
    kinds = np.array([f"event {i}" for i in range(20)], object)
    columns = {
        "case": generator.permutation(n) // 10,
        "time": pd.to_datetime(generator.integers(10**9, size=n), unit="s"),
        "event": kinds[generator.integers(20, size=n)],
    }
    return pd.DataFrame(columns)


def treebank(folder):
    """The training and the test text of Penn Treebank."""
    if folder is None:
        raise OSError("pass its folder")
    return [
        Path(folder, f"ptb.{part}.txt").read_text().replace("<unk>", "UNK")
        for part in ("train", "test")
    ]


def checkouts(earlier):
    """The folder of this version, and that of an earlier one."""
    if earlier is None:
        raise OSError("pass its folder")
    return [str(Path(folder).resolve()) for folder in (Path(__file__).parents[1], earlier)]
