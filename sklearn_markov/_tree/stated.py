"""A tree from probabilities that the user states."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from .._encoding import check_alphabet, label_codes
from .._utils.checks import MAX_DEPTH, check_integer, require_memory
from .shape import Shape
from .states import nodes_of_words, occupancy, shape_of_words
from .tree import Tree


def stated_tree(
    contexts: Mapping[Any, Any], alphabet: Any, *, nested: bool
) -> tuple[Tree, np.ndarray, bool]:
    """The tree, its alphabet, and whether its sequences are strings."""
    if not isinstance(contexts, Mapping) or not contexts:
        raise ValueError(
            "contexts must be a dict from each context to its probabilities, such as "
            "{'0': [0.9, 0.1], '1': [0.5, 0.5]}."
        )
    if alphabet is not None:
        alphabet = check_alphabet(alphabet)
    named = (row for row in contexts.values() if isinstance(row, Mapping))
    known = set(chain(*named) if alphabet is None else alphabet.tolist())
    # A key that is itself a symbol, such as "rain", is not spelt out.
    words = [
        tuple(key) if isinstance(key, str | tuple) and key not in known else (key,)
        for key in contexts
    ]
    if len(set(words)) < len(words):
        raise ValueError("A context is stated twice, in two spellings. Keep one.")
    check_integer("context length", max(map(len, words)), 0, MAX_DEPTH)
    if not (known or any(words)):
        raise ValueError("No symbol is named. Pass alphabet, or probabilities as dicts.")
    symbols = check_alphabet(known.union(*words)) if alphabet is None else alphabet
    require_memory(64 * len(words) * len(symbols), "The model", "State fewer contexts")
    rows = np.array([_distribution(*item, symbols) for item in contexts.items()])

    lengths = np.array([len(word) for word in words])
    codes = _codes(list(chain.from_iterable(words)), symbols)
    ends = np.cumsum(lengths)
    levels = [
        codes[ends[lengths == depth, np.newaxis] - 1 - np.arange(depth)]
        for depth in range(lengths.max() + 1)
    ]
    shape = shape_of_words(levels, len(symbols), closed=False)
    nodes = np.empty(len(words), np.int64)
    nodes[np.argsort(lengths, kind="stable")] = nodes_of_words(shape, levels)
    if not nested and shape.complete[nodes].any():
        raise ValueError(_describe_overlap(words, int(shape.complete[nodes].argmax())))

    is_inner = np.ones(len(shape), bool)
    is_inner[nodes] = False
    probabilities = np.zeros((len(shape), len(symbols)))
    probabilities[nodes] = rows
    tree = _fill_inner_nodes(replace(shape, complete=is_inner), probabilities, symbols)
    is_text = all(isinstance(key, str) for key in contexts) and all(
        isinstance(symbol, str) and len(symbol) == 1 for symbol in symbols
    )
    return tree, symbols, is_text


def _codes(labels: list[Any], alphabet: np.ndarray) -> np.ndarray:
    codes = label_codes(labels, alphabet)
    if codes.max(initial=0) > len(alphabet):
        raise ValueError(
            f"The symbol {labels[codes.argmax()]!r} is not in the alphabet. Add it to "
            "alphabet; a context of whole words is a tuple, such as ('home',)."
        )
    return codes


def _distribution(context: Any, stated: Any, alphabet: np.ndarray) -> np.ndarray:
    if isinstance(stated, Mapping):
        row = np.zeros(len(alphabet))
        row[_codes(list(stated), alphabet)] = list(stated.values())
    else:
        row = np.asarray(stated, dtype=np.float64)
    if row.shape != alphabet.shape:
        raise ValueError(
            f"Context {context!r} has {row.size} probabilities for the {len(alphabet)} "
            f"symbols {alphabet.tolist()[:10]}. Give one for each, or a dict; a context "
            "of whole words is a tuple, such as ('home',)."
        )
    if not (row.min() >= 0 and abs(row.sum() - 1) < 1e-6):
        raise ValueError(
            f"The probabilities after context {context!r} must be at least 0 and sum "
            f"to 1, but their sum is {row.sum():g} and their least {row.min():g}."
        )
    return row / row.sum()


def _describe_overlap(words: list[tuple[Any, ...]], inner: int) -> str:
    short = words[inner]
    long = next(w for w in words if w != short and w[len(w) - len(short) :] == short)
    return (
        f"Context {short!r} is a suffix of context {long!r}, so both match the same "
        "history (the oldest symbol comes first). Remove one, or pass nested=True to "
        "let the longer win."
    )


def _fill_inner_nodes(shape: Shape, rows: np.ndarray, alphabet: np.ndarray) -> Tree:
    """Give each word that is too short to be a context its stationary prediction."""
    rows = _average_below(shape, rows, (~shape.complete).astype(float))
    states = shape_of_words(shape.levels(), shape.size, closed=True)
    nodes = nodes_of_words(shape, states.levels())
    shares = occupancy(states, rows[nodes])
    if (uncovered := (shares > 0) & shape.complete[nodes]).any():
        raise ValueError(_describe_hole(states, nodes, shares, uncovered, rows, alphabet))
    weights = np.bincount(nodes, shares, len(shape)) + 1e-200 * ~shape.complete
    probabilities = _average_below(shape, rows, weights).ravel()
    return Tree(shape, probabilities, np.zeros(shape.size), is_stated=True)


def _average_below(shape: Shape, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = rows * weights[:, np.newaxis]
    for depth in range(shape.depth[-1], 0, -1):
        level = slice(*np.searchsorted(shape.depth, [depth, depth + 1]))
        np.add.at(sums, shape.parent[level], sums[level].copy())
    averages = sums / sums.sum(axis=1, keepdims=True)
    return np.where(shape.complete[:, np.newaxis], averages, rows)


def _describe_hole(
    states: Shape,
    nodes: np.ndarray,
    shares: np.ndarray,
    uncovered: np.ndarray,
    rows: np.ndarray,
    alphabet: np.ndarray,
) -> str:
    steps = (shares[:, np.newaxis] * rows[nodes]).ravel() * uncovered[states.automaton.jump]
    state, symbol = divmod(int(steps.argmax()), states.size)
    history = (*states.words(np.array([state]), alphabet)[0], alphabet.tolist()[symbol])
    return (
        f"The tree is incomplete: a history can end in {history!r} (oldest symbol "
        "first) and match no context. Add the missing context."
    )
