"""What the functions of this module are given: histories and sets of symbols."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base import innermost
from .._encoding import Sequences, have_ended, label_codes
from .._kernels.codes import UNSEEN
from .._models.base import SequenceModel, as_sequence_model
from .._tree.observed import Steps
from .._utils.warn import warn


def read_histories(estimator: Any, X: Any) -> tuple[SequenceModel, Sequences]:
    """The model inside an estimator, and ``X`` as it reads it."""
    model = as_sequence_model(estimator)
    return model, model._read_histories(innermost(estimator, X)[1])


def steps_after(
    model: SequenceModel, histories: Sequences, *, by_symbol: bool = False
) -> tuple[Steps, np.ndarray]:
    """A model's steps, and the state that each history leaves it in."""
    have_ended(histories, model._end)  # refuses an end in the middle
    has_gaps = bool(histories.codes.max() > histories.size)
    if n_unseen := np.sum(
        histories.codes[histories.offsets[1:] - 1] == histories.size + UNSEEN
    ):
        warn(
            f"{n_unseen:,} of the histories end in a symbol that the model has never "
            "seen, so their past counts as unknown. Check their spelling against alphabet_."
        )
    steps = model._steps(by_symbol=by_symbol, has_gaps=has_gaps)
    return steps, steps.states_after(histories)


def target_mask(model: SequenceModel, targets: Any) -> np.ndarray:
    """Which symbols are targets. It warns if sequences lacked them, yet cannot stop."""
    is_target, tree = symbol_mask("targets", targets, model.alphabet_), model._tree
    seen, openings = tree.shape.seen_symbols, tree.shape.opening_nodes
    can_stop = model._end is not None or len(model._terminal) or tree.is_stated
    if len(openings) and not can_stop:
        n_hits = tree.counts[: len(seen)] @ is_target[seen]
        n_starts = tree.totals[openings[0]]
        if 0 < n_hits < 0.99 * n_starts:
            warn(
                f"The targets occur {n_hits:,.0f} times in {n_starts:,.0f} sequences, but "
                "this model's sequences never stop, so they go on until they reach one. If "
                "yours are whole, fit with end, as in VLMC(end='end')."
            )
    return is_target


def symbol_mask(name: str, labels: Any, alphabet: np.ndarray) -> np.ndarray:
    """Which symbols are among some labels, or are one label."""
    is_one = not isinstance(labels, Iterable) or (
        isinstance(labels, str | bytes | tuple) and labels in set(alphabet.tolist())
    )
    listed = [labels] if is_one else list(labels)
    codes = label_codes(listed, alphabet)
    if not listed or codes.max() >= len(alphabet):
        wrong = listed[codes.argmax()] if listed and not isinstance(labels, str) else labels
        raise ValueError(
            f"{name} must be one or more of the model's symbols, which begin "
            f"{alphabet[:10].tolist()}, but it has {wrong!r}."
        )
    return np.bincount(codes, minlength=len(alphabet)) > 0
