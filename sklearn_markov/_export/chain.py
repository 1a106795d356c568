"""A model's states and steps, as a table and as Graphviz source."""

from typing import Any, NamedTuple

import numpy as np

from .._models.base import SequenceModel, as_sequence_model
from .._tree.observed import Steps
from .._utils.checks import check_integer
from .formats import quoted
from .names import code_names, counted
from .outline import limit


class ChainOutline(NamedTuple):
    """The most visited states of a model, in the order of its tree."""

    steps: Steps
    states: np.ndarray
    visits: np.ndarray  # of every state
    names: list[str]  # of each code

    @classmethod
    def of(
        cls, model: SequenceModel, max_states: int | None, labels: Any
    ) -> "ChainOutline":
        """Keep up to ``max_states``."""
        steps = model._steps(by_symbol=True)
        visits, live = steps.visits(), steps.live_states
        most = int(min(limit("max_states", max_states, 1), len(live)))
        states = np.sort(live[np.argsort(-visits[live], kind="stable")[:most]])
        return cls(steps, states, visits, code_names(model.alphabet_, labels))

    @property
    def is_cut(self) -> bool:
        """Whether some states are left out."""
        return len(self.states) < len(self.steps.live_states)

    def spell(self, states: np.ndarray) -> list[str]:
        """The words of some states, oldest symbol first."""
        codes, lengths = self.steps.states.spell(states)
        words = np.split(codes, lengths.cumsum()[:-1])
        return [" ".join(self.names[code] for code in word) for word in words]


def export_chain_graphviz(
    model: Any,
    *,
    max_states: int | None = 100,
    max_steps: int | None = 120,
    decimals: int = 2,
    labels: Any = None,
) -> str:
    """Write the states of a model and the steps between them in Graphviz's DOT language.

    The probabilities are the observed frequencies, as in
    :func:`~sklearn_markov.analysis.state_chain`. A step is the thicker the more it is used,
    and an absorbing state has a double border. The heading says what is left out. Save the
    text as UTF-8 and draw it with ``dot -Tsvg chain.dot -o chain.svg``.

    Parameters
    ----------
    model : fitted sequence model
        Or a selector, search or pipeline that holds one.
    max_states : int or None, default=100
        The most states to show, the most visited first.
    max_steps : int or None, default=120
        The most steps to show: each state's main way in, and then the most used.
    decimals : int, default=2
        The digits of each probability.
    labels : dict or callable, default=None
        What to write for each symbol, such as a short name.

    Returns
    -------
    str
        The source of the graph.

    See Also
    --------
    export_graphviz : The context tree.

    Examples
    --------
    >>> from sklearn_markov import MarkovChain, export_chain_graphviz
    >>> print(export_chain_graphviz(MarkovChain().fit(["aab" * 100])))
    digraph Chain {
    ...
      1 -> 2 [label=" 0.50 ", penwidth=...];
    ...
    }
    """
    model, decimals = as_sequence_model(model), check_integer("decimals", decimals, 0, 17)
    outline = ChainOutline.of(model, max_states, labels)
    steps, states = outline.steps, outline.states
    if steps.has_openings:
        states = np.append(steps.first, states)
    is_listed = np.isin(steps.sources, states) & np.isin(steps.targets, states)
    listed = np.flatnonzero(is_listed & ~steps.is_final[steps.sources])
    uses = outline.visits[steps.sources] * steps.probabilities
    listed = listed[np.argsort(-uses[listed], kind="stable")]
    is_loop = steps.sources[listed] == steps.targets[listed]
    is_minor = np.ones(len(listed), bool)
    is_minor[np.unique(np.where(is_loop, -1, steps.targets[listed]), True)[1]] = False
    most = int(min(limit("max_steps", max_steps, 0), len(listed)))
    shown = np.sort(listed[np.argsort(is_minor, kind="stable")[:most]])
    heading = [f"{type(model).__name__}: {counted(len(steps.live_states), 'state')}."]
    if outline.is_cut or most < len(listed):
        heading.append(
            f"Main part only: {counted(len(outline.states), 'state')} and "
            f"{counted(most, 'step')}. Raise max_states or max_steps for more."
        )
    lines = [
        "digraph Chain {",
        f"  graph [label={quoted(heading)}, labelloc=t, fontname=Helvetica, nodesep=0.4];",
        '  node [shape=box, style="rounded,filled", fillcolor="#e3eef8"];',
        "  node [fontname=Helvetica];",
        '  edge [color="#666666", fontname=Helvetica, fontsize=11];',
    ]
    for state, word in zip(states, outline.spell(states), strict=True):
        border = ", peripheries=2" if steps.is_final[state] else ""
        lines.append(f"  {state} [label={quoted([word])}{border}];")
    widths = 0.5 + 3.5 * np.sqrt(uses[shown] / uses[shown].max(initial=1e-300))
    for step, width in zip(shown, widths, strict=True):
        chance = steps.probabilities[step]
        text = f"{chance:.{decimals}f}" if round(chance, decimals) else f"{chance:.1g}"
        ends = f"{steps.sources[step]} -> {steps.targets[step]}"
        lines.append(f'  {ends} [label=" {text} ", penwidth={width:.1f}];')
    return "\n".join([*lines, "}"])
