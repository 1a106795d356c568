"""A tree as indented text, and as Graphviz source."""

from typing import Any

from .._encoding import START
from .._models.base import as_sequence_model
from .._models.bayesian import BayesianContextTree
from .._utils.checks import check_integer
from .names import counted, number
from .outline import Branch, Outline, limit, most_probable

_DEEPEST_INDENT = 20


def export_text(
    model: Any,
    *,
    max_contexts: int | None = 50,
    max_depth: int | None = 20,
    max_symbols: int | None = 6,
    decimals: int = 3,
) -> str:
    """Write a context tree as indented text.

    Each context has its count and the probability that it gives each next symbol,
    smoothing included, as in ``context_table``. What the limits leave out is said in
    the text; a node whose branches are left out pools all that follows its word.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector or search that has chosen one. A :class:`BayesianContextTree`
        shows its MAP tree.
    max_contexts : int or None, default=50
        The most contexts to show, the most frequent first. A branch that is cut
        short counts as one.
    max_depth : int or None, default=20
        The longest context to show.
    max_symbols : int or None, default=6
        The most next symbols to show for a context, the most probable first.
    decimals : int, default=3
        The digits of each probability.

    Returns
    -------
    str
        A heading, then a line for each node.

    See Also
    --------
    export_graphviz : The same as a graph.
    sklearn_markov.plotting.ContextTreeDisplay : The same as a plot.

    Examples
    --------
    >>> from sklearn_markov import VLMC, export_text
    >>> print(export_text(VLMC(smoothing=0).fit(["aab" * 100]), decimals=1))
    VLMC: 3 contexts, depth 2, 2 symbols.
    Contexts read oldest symbol first; each level adds an older one.
    (root)  n=300
    |-- a  n=200
    |   |-- a a  n=100  ->  a: 0.0, b: 1.0
    |   `-- b a  n=99  ->  a: 1.0, b: 0.0
    `-- b  n=99  ->  a: 1.0, b: 0.0
    """
    outline = Outline([as_sequence_model(model)], max_contexts, max_depth)
    lines = _heading(outline)
    indents: dict[Branch, str] = {}
    for branch, (title, chances) in _describe(outline, max_symbols, decimals).items():
        stem = indents[branch] = ""
        if parent := branch.parent:
            is_last = branch is parent.children[-1]
            stem = indents[parent] + ("`-- " if is_last else "|-- ")
            indent = indents[parent] + ("    " if is_last else "|   ")
            indents[branch] = indent[: 4 * _DEEPEST_INDENT]
        line = stem + "  ".join(title)
        lines.append(f"{line}  ->  {', '.join(chances)}" if chances else line)
    return "\n".join(lines)


def export_graphviz(
    model: Any,
    *,
    max_contexts: int | None = 50,
    max_depth: int | None = 20,
    max_symbols: int | None = 6,
    decimals: int = 3,
) -> str:
    """Write a context tree in Graphviz's DOT language.

    Contexts are shaded, and a node with branches left out is dashed. Save the text
    as UTF-8 and draw it with ``dot -Tsvg tree.dot -o tree.svg``.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector or search that has chosen one. A :class:`BayesianContextTree`
        shows its MAP tree.
    max_contexts : int or None, default=50
        The most contexts to show, the most frequent first. A branch that is cut
        short counts as one.
    max_depth : int or None, default=20
        The longest context to show.
    max_symbols : int or None, default=6
        The most next symbols to show for a context, the most probable first.
    decimals : int, default=3
        The digits of each probability.

    Returns
    -------
    str
        The source of the graph.

    See Also
    --------
    export_text : The same as plain text.

    Examples
    --------
    >>> from sklearn_markov import VLMC, export_graphviz
    >>> print(export_graphviz(VLMC().fit(["aab" * 100])))
    digraph ContextTree {
    ...
      0 -> 4 [label="b"];
    }
    """
    outline = Outline([as_sequence_model(model)], max_contexts, max_depth)
    lines = [
        "digraph ContextTree {",
        "  rankdir=LR;",
        f"  graph [label={quoted(_heading(outline))}, labelloc=t, fontname=Helvetica];",
        '  node [shape=box, fillcolor="#e3eef8", fontname=Helvetica];',
        "  edge [fontname=Helvetica];",
    ]
    ids = {branch: i for i, branch in enumerate(outline.branches)}
    for branch, (title, chances) in _describe(outline, max_symbols, decimals).items():
        style = "rounded" + ",filled" * branch.is_context
        style += ",dashed" if branch.n_hidden else ""
        label = quoted(title + chances)
        lines.append(f'  {ids[branch]} [label={label}, style="{style}"];')
        if branch.parent:
            older = quoted([outline.names[branch.word[0]]])
            lines.append(f"  {ids[branch.parent]} -> {ids[branch]} [label={older}];")
    return "\n".join([*lines, "}"])


def _heading(outline: Outline) -> list[str]:
    (model,), (tree,) = outline.models, outline.trees
    kind, n_contexts = type(model).__name__, len(tree.shape.context_nodes)
    kind += " (MAP tree)" if isinstance(model, BayesianContextTree) else ""
    kind += " (stated, so no counts)" if tree.is_stated else ""
    lines = [
        f"{kind}: {counted(n_contexts, 'context')}, depth {model.depth_:,}, "
        f"{counted(tree.size, 'symbol')}.",
        "Contexts read oldest symbol first; each level adds an older one.",
    ]
    if len(tree.shape.opening_nodes):
        lines.append(f"Those that begin with {START} are how sequences open.")
    if outline.is_cut:
        lines.append(
            f"Top part only: {len(outline.branches):,} of {len(tree):,} nodes. Raise "
            "max_contexts or max_depth for more."
        )
    return lines


def _describe(
    outline: Outline, max_symbols: int | None, decimals: int
) -> dict[Branch, tuple[list[str], list[str]]]:
    """For each branch, what it is and what it predicts."""
    most = limit("max_symbols", max_symbols, 1)
    decimals = check_integer("decimals", decimals, 0, 17)
    (tree,), branches = outline.trees, outline.branches
    described = {}
    rows, counts = outline.distributions(0, branches), outline.counts(branches)
    for branch, row, count in zip(branches, rows, counts, strict=True):
        title, chances = [outline.spell(branch)], []
        if not tree.is_stated:
            title.append(f"n={number(count)}")
        if n_hidden := branch.n_hidden:
            title.append(f"[{n_hidden:,} branch{'es' * (n_hidden > 1)} not shown]")
        if branch.is_context or n_hidden:
            shown = most_probable(row, most)
            chances = [f"{outline.names[code]}: {row[code]:.{decimals}f}" for code in shown]
            if n_others := len(row) - len(shown):
                rest = max(1 - row[shown].sum(), 0.0)
                chances.append(f"{counted(n_others, 'other')}: {rest:.{decimals}f}")
        described[branch] = title, chances
    return described


def quoted(lines: list[str]) -> str:
    """Graphviz reads backslash escapes and HTML entities even in plain labels."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
