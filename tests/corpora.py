"""Readers of the corpora behind the ``shared`` fixture, and simulated stand-ins."""

import csv

import numpy as np
import pandas as pd

from sklearn_markov import VLMC
from sklearn_markov.model_selection import split_sequence


def event_log(shared, name):
    """The training and the test cases."""
    events = pd.read_csv(shared / "data" / "tasks" / name)
    cases = events.groupby(["split", "case"])["event"].agg(list)
    return cases["train"].tolist(), cases["test"].tolist()


def sequences(path):
    """Those of any file; one long sequence comes in ten blocks."""
    if ".csv" in path.suffixes:
        table = pd.read_csv(path)
        if "event" in table:
            return table.groupby("case")["event"].agg(list).tolist()
        return list(table.iloc[:, 2:].to_numpy(object))
    if ".tsv" in path.suffixes:
        table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
        if "sequence" not in table:
            return list(table["text" if "text" in table else "word"])
        lines = list(table["sequence"])
    else:
        lines = path.read_text().replace(">", "").strip().splitlines()
        if len(lines) == 1:
            return split_sequence("".join(lines[0].split()), 10)
    return [line.split() for line in lines] if " " in lines[0] else lines


def simulated_log(n_cases, n_kinds, seed):
    """Cases that open alike, in which an event has few followers and may end its case."""
    rng = np.random.default_rng(0)
    steps = {}
    for event in range(n_kinds):
        followers = [*rng.choice(n_kinds, 3, replace=False).tolist(), -1]
        steps[event] = dict(zip(followers, rng.dirichlet([3, 1, 1, 1]), strict=True))
    source = VLMC.from_contexts(steps, initial=0, end=-1)
    return [case.tolist() for case in source.sample(n_cases, random_state=seed)], source


def simulated_dialects(n_texts, seed, lengths=(60, 100)):
    """Texts of two dialects that share a vocabulary, but spell and use some of it apart."""
    rng = np.random.default_rng(0)
    words = [
        "".join(rng.choice(list("aeioubcdlmnprst"), n)) for n in rng.integers(2, 8, 800)
    ]
    spellings = [words, [w.replace("ct", "t") for w in words]]
    shares = rng.lognormal(0, 0.4, (2, 800)) / np.arange(5, 805)
    rng, y = np.random.default_rng(seed), np.arange(n_texts) % 2
    X = [
        " ".join(rng.choice(spellings[k], lengths[k], p=shares[k] / shares[k].sum()))
        for k in y
    ]
    return np.array(X, object), y
