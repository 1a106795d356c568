"""A tree from probabilities that the user states."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from .._encoding import (
    START,
    are_characters,
    as_alphabet,
    check_alphabet,
    check_end,
    end_code,
    including_end,
    label_codes,
)
from .._utils.checks import MAX_DEPTH, are_probabilities, check_integer, require_memory
from .closure import (
    closed_states,
    holds_break,
    nodes_of_words,
    shape_of_words,
    with_all_followers,
)
from .shape import Shape
from .states import StateChain
from .tree import Tree

Word = tuple[Any, ...]  # labels, oldest first


def stated_tree(
    contexts: Mapping[Any, Any], alphabet: Any, *, initial: Any, end: Any, nested: bool
) -> tuple[Tree, np.ndarray, bool]:
    """The tree, its alphabet, and whether its sequences are strings."""
    if not isinstance(contexts, Mapping) or not contexts:
        raise ValueError(
            "contexts must be a dict from each context to its probabilities, such as "
            "{'0': [0.9, 0.1], '1': [0.5, 0.5]}."
        )
    words, symbols = _read_keys(contexts, alphabet, check_end(end))
    words += [] if initial is None else [(START,)]
    _check_words(words)
    require_memory(64 * len(words) * len(symbols), "The model", "State fewer contexts")
    rows = [
        _distribution(f"Context {key!r}", row, symbols) for key, row in contexts.items()
    ]
    if initial is not None:
        rows.append(initial_row(initial, symbols))

    shape, nodes = _shape_of(words, symbols)
    if end is not None and not {(), (START,)} & set(words):
        raise ValueError(
            "Sequences that end have no long run to open in. Pass initial: their first "
            "symbol, or its distribution."
        )
    if not nested and shape.complete[nodes].any():
        raise ValueError(_describe_overlap(words, int(shape.complete[nodes].argmax())))
    is_inner = np.ones(len(shape), bool)
    is_inner[nodes] = False
    probabilities = np.zeros((len(shape), len(symbols)))
    probabilities[nodes] = rows
    shape = replace(shape, complete=is_inner)
    tree = _fill_inner_nodes(shape, probabilities, symbols, end_code(end, symbols))
    keys = (key for key, word in zip(contexts, words, strict=False) if START not in word)
    is_text = all(isinstance(key, str) for key in keys) and are_characters(symbols, end)
    return tree, symbols, is_text


def drawn_probabilities(tree: Tree, generator: np.random.Generator) -> Tree:
    """State a draw from the posterior of each node, under the Dirichlet(1/2) prior."""
    rows = generator.standard_gamma(tree.as_matrix(tree.counts).toarray() + 0.5)
    rows /= rows.sum(axis=1, keepdims=True)
    return Tree(with_all_followers(tree.shape), rows.ravel(), np.zeros(tree.size), True)


def initial_row(initial: Any, symbols: np.ndarray) -> np.ndarray:
    """The distribution of the first symbol, from a label, a dict or a list."""
    is_symbol = not isinstance(initial, Iterable) or isinstance(initial, str | bytes)
    is_symbol |= isinstance(initial, tuple) and initial in symbols.tolist()
    return _distribution("initial", {initial: 1} if is_symbol else initial, symbols)


def _read_keys(
    contexts: Mapping[Any, Any], alphabet: Any, end: Any
) -> tuple[list[Word], np.ndarray]:
    """Each key as a word, and the alphabet."""
    dicts = [row for row in contexts.values() if isinstance(row, Mapping)]
    given = None if alphabet is None else check_alphabet(alphabet).tolist()
    named = set(including_end(list(chain(*dicts)) if given is None else given, end))
    # Only lists of probabilities leave symbols to be found in the spelling of keys.
    are_all_named = given is not None or len(dicts) == len(contexts)
    letters = named | contexts.keys()

    def word(key: Any) -> Word:
        if key in named or key is START or not isinstance(key, str | tuple):
            return (key,)
        is_name = isinstance(key, str) and are_all_named and not letters >= set(key)
        return (key,) if is_name else tuple(key)

    words = list(map(word, contexts))
    if given is not None:
        return words, as_alphabet(including_end(given, end))
    if not (symbols := named.union(*words) - {START}):
        raise ValueError("No symbol is named. Pass alphabet, or probabilities as dicts.")
    return words, check_alphabet(symbols)


def _check_words(words: list[Word]) -> None:
    if len(set(words)) < len(words):
        raise ValueError("A context is stated twice, in two spellings. Keep one.")
    check_integer("context length", max(map(len, words)), 0, MAX_DEPTH)
    if openings := [word for word in words if START in word]:
        contexts = (word for word in words if START not in word)
        suffixes = {word[i:] for word in contexts for i in range(len(word) + 1)}
        for word in openings:
            if word[1:] not in suffixes:
                raise ValueError(
                    f"The opening {word!r} must be START and then the end of some context. "
                    "Shorten it, or state a context that ends as it does."
                )


def _shape_of(words: list[Word], alphabet: np.ndarray) -> tuple[Shape, np.ndarray]:
    """The smallest shape with these words, and the node of each."""
    lengths = np.array([len(word) for word in words])
    codes, ends = _codes(list(chain.from_iterable(words)), alphabet), np.cumsum(lengths)
    levels = [
        codes[ends[lengths == depth, np.newaxis] - 1 - np.arange(depth)]
        for depth in range(lengths.max() + 1)
    ]
    shape = with_all_followers(shape_of_words(levels, len(alphabet), closed=False))
    nodes = np.empty(len(words), np.int64)
    nodes[np.argsort(lengths, kind="stable")] = nodes_of_words(shape, levels)
    return shape, nodes


def _codes(labels: list[Any], alphabet: np.ndarray) -> np.ndarray:
    codes = label_codes(labels, alphabet)
    if codes.max(initial=0) > len(alphabet):
        raise ValueError(
            f"The symbol {labels[codes.argmax()]!r} is not in the alphabet, which begins "
            f"{alphabet[:10].tolist()}. Mend it, or pass alphabet. A context of whole "
            "words is a tuple, such as ('home',)."
        )
    return codes


def _distribution(name: str, stated: Any, alphabet: np.ndarray) -> np.ndarray:
    if hasattr(stated, "index") and hasattr(stated, "items"):  # a Series may be labelled
        stated = (
            dict(stated.items()) if set(stated.index) <= set(alphabet.tolist()) else stated
        )
    if isinstance(stated, Mapping):
        if START in stated:
            raise ValueError(f"{name} gives START a probability, but it is no symbol.")
        row = np.zeros(len(alphabet))
        row[_codes(list(stated), alphabet)] = list(stated.values())
    else:
        row = np.asarray(stated, dtype=np.float64)
    if row.shape != alphabet.shape:
        raise ValueError(
            f"{name} has {row.size} probabilities for the {len(alphabet)} "
            f"symbols {alphabet.tolist()[:10]}. Give one for each, or a dict; a context "
            "of whole words is a tuple, such as ('home',)."
        )
    if not are_probabilities(row):
        raise ValueError(
            f"{name} must have probabilities of at least 0 that sum "
            f"to 1, but their sum is {row.sum():.9g} and their least {row.min():g}."
        )
    return row / row.sum()


def _describe_overlap(words: list[Word], inner: int) -> str:
    short = words[inner]
    long = next(
        w
        for w in words
        if START not in w and w != short and w[len(w) - len(short) :] == short
    )
    return (
        f"Context {short!r} is a suffix of context {long!r}, so both match the same "
        "history (the oldest symbol comes first). Remove one, or pass nested=True to "
        "let the longer win."
    )


def _fill_inner_nodes(
    shape: Shape, rows: np.ndarray, alphabet: np.ndarray, end: int | None
) -> Tree:
    """Give each word that is too short to be a context its stationary prediction."""
    is_context = np.zeros(len(shape))
    is_context[shape.context_nodes] = 1
    rows = _average_below(shape, rows, is_context)
    states = with_all_followers(closed_states([shape.levels()], shape.size, end))
    levels = states.levels()
    nodes = nodes_of_words(shape, levels)
    shares = StateChain(states, rows[nodes].ravel(), end).occupancy()
    is_opening = np.concatenate([holds_break(words, shape.size) for words in levels])
    if (uncovered := (shares > 0) & shape.complete[nodes] & ~is_opening).any():
        steps = shares[:, np.newaxis] * rows[nodes]
        if end is not None:
            steps[:, end] = 0
        raise ValueError(_describe_hole(states, steps, uncovered, alphabet))
    weights = (np.bincount(nodes, shares, len(shape)) + 1e-200) * is_context
    probabilities = _average_below(shape, rows, weights).ravel()
    return Tree(shape, probabilities, np.zeros(shape.size), is_stated=True)


def _average_below(shape: Shape, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sums = rows * weights[:, np.newaxis]
    for depth in range(shape.depth[-1], 0, -1):
        level = slice(*np.searchsorted(shape.depth, [depth, depth + 1]))
        np.add.at(sums, shape.parent[level], sums[level].copy())
    totals = sums.sum(axis=1, keepdims=True)
    return np.divide(sums, totals, rows.copy(), where=shape.complete[:, np.newaxis])


def _describe_hole(
    states: Shape, steps: np.ndarray, uncovered: np.ndarray, alphabet: np.ndarray
) -> str:
    into_holes = steps.ravel() * uncovered[states.automaton.jump]
    state, symbol = divmod(int(into_holes.argmax()), states.size)
    history = (*states.words(np.array([state]), alphabet)[0], alphabet.tolist()[symbol])
    return (
        f"The tree is incomplete: a history can end in {history!r} (oldest symbol "
        "first) and match no context. Add the missing context or, if sequences stop "
        "there, name that symbol as end."
    )
