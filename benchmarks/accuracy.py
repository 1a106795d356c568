"""Accuracy of the two classifiers beside a linear SVM and naive Bayes.

python benchmarks/accuracy.py bosque bosque-cut --tables train.tsv dev.tsv
python benchmarks/accuracy.py sentences --tables sentences_train.tsv sentences_dev.tsv
python benchmarks/accuracy.py languages varieties bytecode machine-code docstrings syntax
python benchmarks/accuracy.py fragments --sequences first.txt second.txt
python benchmarks/accuracy.py surnames splice adfa --folder tasks

Tables are tab-separated, with the columns ``label`` and ``text``. Without them,
the Bosque tasks read the cache of ``fetch_bosque``. The folder has a table named after
each task, with the columns ``split``, ``label`` and ``sequence``.
"""

import argparse
import ast
import csv
import gettext
import importlib.util
import sysconfig
from functools import partial
from pathlib import Path
from types import CodeType

import numpy as np
import pandas as pd
from inputs import bosque
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, StratifiedGroupKFold, StratifiedKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_markov import VLMCClassifier, VLMCClassifierCV
from sklearn_markov.datasets import fetch_bosque

NGRAMS = {"analyzer": "char", "ngram_range": (1, 5), "lowercase": False}
MODELS = {
    "VLMCClassifierCV": VLMCClassifierCV(),
    "VLMCClassifier": VLMCClassifier(),
    "SVM": make_pipeline(
        TfidfVectorizer(sublinear_tf=True, **NGRAMS), LinearSVC(random_state=0)
    ),
    "naive Bayes": make_pipeline(CountVectorizer(**NGRAMS), MultinomialNB(alpha=0.1)),
}


def shuffled_folds(X, y):
    return X, y, StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)


def grouped_folds(classes, most):
    """Sample each class from its {sequence: group}, and keep every group in one fold."""
    generator, rows = np.random.default_rng(0), []
    for label, groups in classes.items():
        if not groups:
            raise SystemExit(f"This machine has no data for the class {label!r}.")
        sequences = sorted(groups)
        chosen = generator.permutation(len(sequences))[:most]
        rows += [(sequences[i], label, groups[sequences[i]]) for i in chosen]
    X, y, groups = zip(*rows, strict=True)
    return X, np.array(y), StratifiedGroupKFold(5).split(X, y, groups)


def as_text(data):
    """A letter for each byte: the vectorisers would merge runs of white space."""
    return "".join(chr(0x100 + byte) for byte in data)


def pieces(sequence, length):
    starts = range(0, len(sequence) - length + 1, length)
    return [sequence[start : start + length] for start in starts]


def documents(options):
    return shuffled_folds(*bosque(options.tables))


def cut_documents(options, length=300):
    """The opening of each document that is long enough, so length says nothing."""
    X, y = bosque(options.tables)
    is_long = np.array([len(x) >= length for x in X])
    return shuffled_folds([x[:length] for x in X if len(x) >= length], y[is_long])


def sentences(options):
    """Train on the first table, and test on the second."""
    if options.tables:
        (X, y), (new_X, new_y) = (bosque([table]) for table in options.tables)
    else:
        cached = {"unit": "sentence", "download_if_missing": False, "return_X_y": True}
        (X, y), (new_X, new_y) = (
            fetch_bosque(subset=s, **cached) for s in ("train", "dev")
        )
    split = PredefinedSplit([-1] * len(X) + [0] * len(new_X)).split()
    return [*X, *new_X], np.append(y, new_y), split


def messages(options, languages, most):
    """Translated messages of 20 to 80 characters, grouped by program."""
    classes = {language: {} for language in languages}
    for language, found in classes.items():
        for path in sorted(options.locale.glob(f"{language}/LC_MESSAGES/*.mo")):
            if path.name.startswith("iso_"):  # lists of names
                continue
            with path.open("rb") as file:
                try:
                    catalogue = gettext.GNUTranslations(file)._catalog
                except (UnicodeDecodeError, IndexError):  # a malformed header
                    continue
            for source, translation in catalogue.items():
                text = " ".join(translation.split())
                if translation != source and 20 <= len(text) <= 80:
                    found.setdefault(text, path.stem)
    return grouped_folds(classes, most)


def languages(options):
    return messages(options, ["ca", "es", "gl", "pt", "da", "nb", "sv", "cs", "sk"], 500)


def varieties(options):
    return messages(options, ["pt", "pt_BR"], 2_000)


def functions(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from functions(constant)


def bytecode(options):
    """The opcodes of functions of the standard library, by package, grouped by file."""
    root = Path(sysconfig.get_path("stdlib"))
    packages = ["asyncio", "email", "importlib", "multiprocessing", "xml"]
    classes = {package: {} for package in packages}
    for package, found in classes.items():
        for path in sorted((root / package).glob("**/*.py")):
            for function in functions(compile(path.read_bytes(), path.name, "exec")):
                opcodes = function.co_code[::2].replace(b"\0", b"")  # 0 is a cache slot
                if len(opcodes) >= 30:
                    found.setdefault(as_text(opcodes[:300]), str(path.relative_to(root)))
    return grouped_folds(classes, 400)


def text_section(data):
    """The machine code of a little-endian, 64-bit ELF file."""
    start = int.from_bytes(data[40:48], "little")
    n_sections, names = np.frombuffer(data, "<u2", 2, 60).tolist()
    headers = np.frombuffer(data, "<u8", 8 * n_sections, start).reshape(-1, 8).tolist()
    for name, _, _, offset, size, *_ in headers:
        if data.startswith(b".text\0", headers[names][3] + name % 2**32):
            return data[offset : offset + size]
    return b""


def machine_code(options):
    """Blocks of 128 bytes from SciPy's extensions, by subpackage, grouped by file."""
    root = Path(importlib.util.find_spec("scipy").origin).parent
    packages = ["interpolate", "linalg", "optimize", "sparse", "special", "stats"]
    classes = {package: {} for package in packages}
    for package, found in classes.items():
        for path in sorted((root / package).glob("**/*.so")):
            blocks = pieces(text_section(path.read_bytes()), 128)
            for block in blocks[:: max(len(blocks) // 100, 1)]:
                found.setdefault(as_text(block), str(path.relative_to(root)))
    return grouped_folds(classes, 400)


def by_library(extract):
    """What ``extract`` finds in the source of six libraries, grouped by file."""
    classes = {
        name: {} for name in ["joblib", "numba", "numpy", "pandas", "scipy", "sklearn"]
    }
    for name, found in classes.items():
        root = Path(importlib.util.find_spec(name).origin).parent
        for path in sorted(root.glob("**/*.py")):
            if not {"test", "tests"} & set(path.parts):
                found |= dict.fromkeys(
                    extract(ast.parse(path.read_bytes()))[:10], str(path)
                )
    return grouped_folds(classes, 400)


def docstrings(options):
    """The first 400 characters of the functions' docstrings that have at least 100."""

    def extract(module):
        defined = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
        texts = (" ".join((ast.get_docstring(node) or "").split()) for node in defined)
        return [text[:400] for text in texts if len(text) >= 100]

    return by_library(extract)


def syntax(options):
    """Blocks of 300 kinds of syntax-tree node, depth first, with no names or values."""
    codes = {name: code for code, name in enumerate(dir(ast))}

    def kinds(node):
        yield codes[type(node).__name__]
        for child in ast.iter_child_nodes(node):
            yield from kinds(child)

    return by_library(lambda module: pieces(as_text(kinds(module)), 300))


def fragments(options, length=50):
    """Which file a fragment is from. A fold is the same fifth of every file."""
    X, y, folds = [], [], []
    for path in options.sequences:
        found = pieces("".join(path.read_text().split()), length)
        X, y = X + found, y + [path.name] * len(found)
        folds += [5 * i // len(found) for i in range(len(found))]
    return X, np.array(y), PredefinedSplit(folds).split()


def given_split(name, options):
    """Train on one part of a table, and test on another. Spaces separate numbers."""
    path = next(options.folder.glob(f"{name}.tsv*"))
    table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    table = table[table["split"].isin(["train", "test"])]
    X = [as_text(map(int, x.split())) if x[0].isdigit() else x for x in table["sequence"]]
    return (
        X,
        table["label"].to_numpy(str),
        PredefinedSplit((table["split"] == "test") - 1).split(),
    )


TASKS = {
    "bosque": documents,
    "bosque-cut": cut_documents,
    "sentences": sentences,
    "languages": languages,
    "varieties": varieties,
    "bytecode": bytecode,
    "machine-code": machine_code,
    "docstrings": docstrings,
    "syntax": syntax,
    "fragments": fragments,
} | {name: partial(given_split, name) for name in ("surnames", "splice", "adfa")}


def measure(model, X, y, splits):
    """Accuracy over all held-out sequences, and log loss if there are probabilities."""
    truth, predicted, proba = [], [], []
    for train, test in splits:
        model.fit(X[train], y[train])
        truth += list(y[test])
        predicted += list(model.predict(X[test]))
        if hasattr(model, "predict_proba"):
            proba += list(model.predict_proba(X[test]))
    result = f"{np.mean(np.array(truth) == predicted):.1%}"
    return f"{result}, log loss {log_loss(truth, proba):.3f}" if proba else result


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--tables", nargs="+", type=Path, default=[])
    parser.add_argument("--sequences", nargs="+", type=Path, default=[])
    parser.add_argument("--folder", type=Path, default=Path())
    parser.add_argument("--locale", type=Path, default=Path("/usr/share/locale"))
    options = parser.parse_args()
    if "fragments" in options.tasks and len(options.sequences) < 2:
        parser.error("fragments needs --sequences, with a file for each class")
    if "sentences" in options.tasks and len(options.tables) not in (0, 2):
        parser.error("sentences needs two --tables: one to train on and one to test on")
    for task in options.tasks:
        X, y, splits = TASKS[task](options)
        X, splits = np.array(X, object), list(splits)
        print(f"{task}: {len(X):,} sequences, {len(set(y))} classes")
        for name, model in MODELS.items():
            print(f"  {name:18}{measure(model, X, y, splits)}", flush=True)


if __name__ == "__main__":
    main()
