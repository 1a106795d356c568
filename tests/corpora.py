"""Readers of the corpora behind the ``shared`` fixture."""

import csv

import pandas as pd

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
