"""
Quickstart
==========

The three jobs on simulated data: how much memory a sequence has, what its context
tree is, and which source a new sequence came from.

Given a path, it classifies that table instead. The table is UTF-8 text, separated
by tabs, commas or semicolons, with a header that names ``label`` and ``text``::

    python examples/quickstart.py my_texts.csv

If the header names ``case`` and ``event``, it is an event log, and its tree and usual
paths are shown. A column ``time`` orders the events, and needs pandas.
"""

import csv
import sys
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress

from sklearn.model_selection import StratifiedKFold, cross_validate

from sklearn_markov import (
    VLMC,
    MarkovOrderSelector,
    VLMCClassifier,
    VLMCClassifierCV,
    analysis,
    export_text,
)
from sklearn_markov.preprocessing import sequences_from_events


def three_jobs():
    print("All data here is simulated. Pass a table of label and text to use your own.")
    calm = {"1": [0.7, 0.3], "10": [0.2, 0.8], "100": [0.8, 0.2], "000": [0.4, 0.6]}
    sources = {"calm": calm, "restless": calm | {"1": [0.8, 0.2], "000": [0.2, 0.8]}}
    X = VLMC.from_contexts(calm).sample(1, 5_000, random_state=0)

    selector = MarkovOrderSelector(random_state=0).fit(X)
    print(f"\n1. Memory: order {selector.order_} (the source has order 3)")
    for order, pvalue in enumerate(selector.results_["pvalue"][:5]):
        print(f"   order {order} against {order + 1}: p = {pvalue:.3f}")

    print(f"\n2. Context tree (the source has the contexts {', '.join(calm)})")
    print(export_text(VLMC().fit(X)))

    print("\n3. Source of a new sequence")
    texts, labels = [], []
    for seed, (label, contexts) in enumerate(sources.items()):
        texts += VLMC.from_contexts(contexts).sample(50, 500, random_state=seed)
        labels += [label] * 50
    report(VLMCClassifier(), texts, labels)


def use_table(path):
    try:
        header, rows = read_table(path)
        if {"case", "event"} <= set(header):
            return describe_log(header, rows)
    except UnicodeDecodeError:
        sys.exit(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"{path}: {error}")
    classify([row["text"] for row in rows], [row["label"] for row in rows])


def describe_log(header, events):
    if "time" in header:
        import pandas as pd

        log = pd.DataFrame(events).replace("", None)
        with suppress(ValueError):  # otherwise they are dates
            log["time"] = pd.to_numeric(log["time"])
        cases = sequences_from_events(log, by="case", event="event", time="time")
    else:
        by_case = defaultdict(list)
        for row in events:
            by_case[row["case"]].append(row["event"] or None)
        cases = list(by_case.values())
    model = VLMC(end="(end)").fit(cases)
    print(f"{len(events):,} events in {len(cases):,} cases", export_text(model), sep="\n")
    print("The likeliest cases:")
    usual = analysis.likeliest_paths(model, 3)
    for path, probability in zip(usual.paths, usual.probability, strict=True):
        print(f"   {probability:.1%}:", *path)


def classify(texts, labels):
    sizes = Counter(labels)
    print(
        f"{len(texts):,} texts:", ", ".join(f"{n:,} {k}" for k, n in sorted(sizes.items()))
    )
    if len(sizes) < 2 or min(sizes.values()) < 2:
        sys.exit(
            f"Cross-validation needs two labels with two texts each, got {dict(sizes)}."
        )
    if max(map(len, texts)) < 2:
        sys.exit("The 'text' column holds no text of two or more characters.")
    report(VLMCClassifier(), texts, labels)
    report(VLMCClassifierCV(), texts, labels)
    print("Most telling transitions:")
    top = VLMCClassifier().fit(texts, labels).top_contexts(5)
    for label, context, symbol in zip(
        top["class"], top["context"], top["symbol"], strict=True
    ):
        history = repr("".join(context)) if context else "anything"
        print(f"   {label}: {symbol!r} after {history}")


def read_table(path):
    csv.field_size_limit(2**31 - 1)
    with open(path, encoding="utf-8-sig", newline="") as file:
        first_line = next(filter(str.strip, file), "")
        file.seek(0)
        separator = max("\t;,", key=first_line.count)
        # Tab-separated text is full of quotation marks that mean nothing.
        is_plain = separator == "\t" and '"' not in first_line
        quoting = csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL
        reader = csv.reader(
            file, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
        )
        rows = [(reader.line_num, list(map(tidy, row))) for row in reader]
    (_, header), *rows = [(line, row) for line, row in rows if any(row)] or [(0, [])]
    header = [name.lower() for name in header]
    if not ({"label", "text"} <= set(header) or {"case", "event"} <= set(header)):
        raise ValueError(
            "the first line must name 'label' and 'text', or 'case' and 'event', but has "
            f"{header}."
        )
    key = "case" if {"case", "event"} <= set(header) else "label"
    for line, row in rows:
        if len(row) != len(header) or not row[header.index(key)]:
            raise ValueError(
                f"line {line} needs a {key} and {len(header)} fields, and has {len(row)}. "
                f"Put quotes around a text that holds {separator!r}."
            )
    return header, [dict(zip(header, row, strict=True)) for _, row in rows]


def tidy(cell):
    """One spelling for accents and spaces that look alike."""
    return unicodedata.normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " ").strip()


def report(classifier, texts, labels):
    n_folds = min(5, *Counter(labels).values())
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=0)
    accuracy = cross_validate(classifier, texts, labels, cv=folds)["test_score"].mean()
    print(f"   {classifier!r}: {accuracy:.1%} right in {n_folds}-fold cross-validation")


if sys.argv[1:]:
    sys.stdout.reconfigure(errors="backslashreplace")  # the console may lack some letters
    use_table(sys.argv[1])
else:
    three_jobs()
