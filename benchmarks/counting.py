"""Why some work has a second path: python benchmarks/counting.py.

Each row times a special path beside the general one, and checks that they agree.
"""

from dataclasses import replace

import inputs
import numpy as np
from measure import best_time
from scipy.sparse import csr_array, eye_array

from sklearn_markov._counting.on_tree import count_on
from sklearn_markov._counting.words import count_words
from sklearn_markov._encoding import encode_training, read_batch
from sklearn_markov._kernels.dense import TableLayout, conditional_entropies
from sklearn_markov._kernels.evidence import Reach, list_terms
from sklearn_markov._kernels.grow import Rule
from sklearn_markov._kernels.machine import NO_MACHINE
from sklearn_markov._kernels.scoring import score
from sklearn_markov._stats.entropy import word_entropy
from sklearn_markov._tree.full import full_tree
from sklearn_markov._tree.grow import grow
from sklearn_markov._tree.select import Selection, select_tree
from sklearn_markov._tree.smooth import smooth


def encoded(X):
    return encode_training(read_batch(X))


def words_against_a_known_tree():
    """Fitting must count before there is a tree, and that is quicker even with one."""
    sequences = encoded(inputs.simulated(4, 1_000_000, seed=0))
    shape = full_tree(count_words(sequences, 5), 5).shape
    return (
        lambda: np.sort(count_words(sequences, 5).counts),
        lambda: np.sort(count_on(shape, sequences).matrix.data),
    )


def positions_against_words():
    """A tree of unlimited depth on long runs, against words that are long enough."""
    x = np.arange(200_000) % 900 == 0
    sequences, selection = encoded([x]), Selection("context", None, 2)
    depth = int(select_tree(sequences, selection, 5).tree.shape.depth[-1])
    limited = selection._replace(max_depth=depth)
    return (
        lambda: select_tree(sequences, selection, 5).tree.counts,
        lambda: select_tree(count_words(sequences, depth), limited, 5).tree.counts,
    )


def surrogate_entropies():
    """The entropies of 999 short surrogates, in one call or one by one."""
    sequences = encoded(inputs.simulated(4, 512, seed=0))
    rows, layout = np.tile(sequences.codes, (999, 1)), TableLayout.of(4, 3)
    return (
        lambda: conditional_entropies(rows, sequences.breaks, layout),
        lambda: [word_entropy(count_words(replace(sequences, codes=r), 3)) for r in rows],
    )


def classifier_terms():
    """Each text's words and contexts at every depth, for VLMCClassifierCV."""
    sequences, depth = encoded(inputs.english(600_000)[:, :600_000].reshape(-1, 600)), 5
    shape = full_tree(count_words(sequences, depth), depth).shape
    n_words, n_terms = len(shape.followers), len(shape.followers) + len(shape)

    def listed():
        codes, offsets = sequences.codes, sequences.offsets
        (starts, items), _ = list_terms(
            shape.automaton, codes, offsets, Reach(depth, 0, -1), False
        )
        items = items[: starts[-1]]
        is_own = items["role"] == 0
        return np.bincount(items["term"][is_own], items["times"][is_own], n_terms)

    def by_products():
        above, ones = shape.automaton.parent_transition, np.ones(n_words)
        below = np.flatnonzero(above >= 0)
        step = csr_array((ones[below], (below, above[below])), (n_words, n_words))
        ancestors = same = eye_array(n_words, format="csr")
        for _ in range(depth):
            ancestors = same + step @ ancestors
        deepest = count_on(shape, sequences, by=np.arange(len(sequences))).matrix
        words = deepest @ ancestors
        contexts = words @ csr_array((ones, (np.arange(n_words), shape.transition_nodes)))
        return np.append(words.sum(axis=0), contexts.sum(axis=0))

    return listed, by_products


def levels_against_growth():
    words = count_words(encoded(inputs.simulated(20, 300_000, seed=0)), 6)

    def grown():
        growth = grow(words, Rule(6))
        return growth.pruned(np.ones(len(growth.nodes), bool)).counts

    return lambda: full_tree(words, 6).counts, grown


def tables_against_the_tree():
    sequences = encoded(inputs.simulated(4, 1_000_000, seed=0))
    tree = select_tree(sequences, Selection("context", None, 2), "mdl").tree
    predictor, data = smooth(tree, "kneser-ney"), (sequences.codes, sequences.offsets)
    return (
        lambda: predictor.score(sequences),
        lambda: score(predictor.scorer, NO_MACHINE, data, 0.0, by_position=False),
    )


print(f"{'':30}{'special ms':>12}{'general ms':>12}{'ratio':>8}")
for case in (
    words_against_a_known_tree,
    positions_against_words,
    surrogate_entropies,
    classifier_terms,
    levels_against_growth,
    tables_against_the_tree,
):
    special, general = case()
    np.testing.assert_allclose(special(), general())
    ours, theirs = best_time(special), best_time(general)
    print(f"{case.__name__:30}{ours * 1e3:12.1f}{theirs * 1e3:12.1f}{theirs / ours:8.1f}")
