"""What each estimator stores, and the check that each field passes on loading.

Kernels do not check their bounds. So whatever decides an index is checked here, even
in a file whose checksum is right: anyone can recompute one.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np

from .._encoding import WeightSums
from .._kernels.evidence import MAX_CLASS_DEPTH
from .._tree.smooth import SMOOTHINGS
from .._utils.checks import MAX_DEPTH, check_amount
from .classifiers import (
    compact,
    read_by_class,
    read_class_coef,
    read_class_shape,
    read_classifier,
    read_coef,
    read_errors,
    read_lengths,
    read_slots,
    read_terms,
    read_weights,
    write_class_shape,
    write_slots,
)
from .models import (
    read_mixing_coef,
    read_model,
    read_models,
    read_prior_settings,
    read_tree,
    read_weight_sums,
    read_words,
    write_tree,
    write_words,
)
from .outliers import read_fold_models, read_folds, read_references, read_scales
from .values import (
    Attributes,
    Field,
    instance_field,
    integer_field,
    read_amounts,
    read_array,
    read_codes,
    read_end,
    read_is_text,
    read_labels,
    require,
    write_labels,
)


def stored_name(attribute: str) -> str:
    """The key of an attribute in a file."""
    return attribute.strip("_")


def fields_of(cls: type) -> dict[str, Field]:
    """The fields of an estimator's class, or of the one that it derives from."""
    return next(_FIELDS[c.__name__] for c in cls.__mro__[::-1] if c.__name__ in _FIELDS)


def write_fit(cls: type, attributes: Attributes) -> Attributes:
    """The stored form of the fitted attributes; empty for an unfitted estimator."""
    return {
        stored_name(name): field.write(attributes[name])
        for name, field in fields_of(cls).items()
        if name in attributes
    }


def read_fit(cls: type, stored: Attributes, given: Attributes | None = None) -> Attributes:
    """The fitted attributes, each checked, unless it is ``given``."""
    fit = dict(given or {})
    for name, field in fields_of(cls).items() if stored or given else ():
        key = stored_name(name)
        if name not in fit and (key in stored or not field.is_optional):
            try:
                fit[name] = field.read(stored[key], fit)
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise ValueError(f"in its {key}, {str(error).rstrip('.')}") from error
    return fit


def _class_models(value: Any, fit: Attributes) -> list[Any]:
    require(
        len(value) == len(fit["classes_"]), "the classes and the models differ in number"
    )
    if not isinstance(value[0], list):  # format 1 had whole models
        return [read_model(model, fit) for model in value]
    shared = {name: fit[name] for name in _INPUT if name in fit}
    for model, stored in value:
        require("VLMC" in (c.__name__ for c in type(model).__mro__), "a model is no VLMC")
        vars(model).update(read_fit(type(model), stored, shared))
    return [model for model, _ in value]


def _write_class_models(models: list[Any]) -> list[Any]:
    """Each unfitted, with its fit but not the alphabet, which would be in every one."""
    return [
        [
            type(model)(**model.get_params(deep=False)),
            write_fit(
                type(model), {k: v for k, v in vars(model).items() if k not in _INPUT}
            ),
        ]
        for model in models
    ]


_INPUT = {
    "alphabet_": Field(read_labels, write_labels),
    "_is_closed": instance_field(bool),
    "_end": Field(read_end, is_optional=True),
    "_is_text": Field(read_is_text),
    "_categories": instance_field(tuple, is_optional=True),
    "_columns": instance_field(tuple, is_optional=True),
    "_weighted_input": instance_field(int, is_optional=True),
    "n_features_in_": instance_field(Integral, is_optional=True),
}
_MODEL = _INPUT | {
    "_smoothing": Field(lambda value, fit: check_amount("the value", value, SMOOTHINGS)),
    "_tree": Field(read_tree, write_tree),
    "_terminal": Field(read_codes, is_optional=True),
    "_weight_sums": Field(read_weight_sums, WeightSums._asdict, is_optional=True),
    "depth_": integer_field(0),
    "n_parameters_": integer_field(0),
    "log_likelihood_": instance_field(Real),
}
_CLASSIFIER = _INPUT | {
    "classes_": Field(read_labels, write_labels),
    "class_log_prior_": Field(read_by_class),
}
_FIELDS = {
    "MarkovChain": {**_MODEL, "_words": Field(read_words, write_words, is_optional=True)},
    "VLMC": {
        **_MODEL,
        "_words": Field(read_words, write_words, is_optional=True),
        "cutoff_": instance_field(Real),
        "renewal_": instance_field(tuple, is_optional=True),
    },
    "BayesianContextTree": {
        **_MODEL,
        "_words": Field(read_words, write_words),
        "_settings": Field(read_prior_settings),
        "log_evidence_": instance_field(Real),
        "map_log_posterior_": instance_field(Real),
    },
    "MarkovOrderSelector": {
        **_MODEL,
        "order_": integer_field(0, MAX_DEPTH),
        "max_order_": integer_field(0, MAX_DEPTH),
        "at_max_order_": instance_field(bool),
        "level_": instance_field(Real),
        "results_": instance_field(dict),
        "best_estimator_": Field(read_model),
    },
    "InterpolatedMarkovModel": {
        **_INPUT,
        "_tree": Field(read_tree, write_tree),
        "_terminal": Field(read_codes),
        "_coef": Field(read_mixing_coef),
        "depth_": integer_field(0),
    },
    "MarkovMixture": {
        **_INPUT,
        "n_components_": integer_field(1),
        "estimators_": Field(
            lambda value, fit: read_models(value, fit["n_components_"], fit)
        ),
        "weights_": Field(
            lambda value, fit: read_amounts(value, float, fit["n_components_"])
        ),
        "n_parameters_": integer_field(0),
        "results_": instance_field(dict),
        "converged_": instance_field(bool),
        "n_iter_": integer_field(0),
        "_total_weight": instance_field(Real),
        "lower_bound_": instance_field(Real),
    },
    "MarkovImputer": {**_INPUT, "estimator_": Field(read_model)},
    "MarkovOutlierDetector": {
        **_INPUT,
        "offset_": instance_field(Real),
        "_folds": Field(read_folds, list),
        "estimators_": Field(read_fold_models),
        "_references": Field(
            read_references, lambda folds: [[list(a), b] for a, b in folds]
        ),
        "_is_used": Field(lambda value, fit: read_array(value, bool, 5)),
        "_scales": Field(read_scales, list),
        "_calibration": Field(lambda value, fit: read_array(value, float, 2, None)),
    },
    "VLMCClassifier": {
        **_CLASSIFIER,
        "class_count_": Field(read_by_class),
        "estimators_": Field(_class_models, _write_class_models),
    },
    "VLMCClassifierCV": {
        **_CLASSIFIER,
        "depth_": integer_field(0, MAX_CLASS_DEPTH),
        "coef_": Field(read_coef),
        "class_coef_": Field(read_class_coef),
        "intercept_": Field(read_by_class),
        "_errors": Field(read_errors),
        "_any_length": Field(read_weights),
        "_lengths": Field(read_lengths),
        "_familiarity": Field(lambda value, fit: read_array(value, np.float64, 2)),
        "_n_sequences": Field(read_by_class),
        "_shape": Field(read_class_shape, write_class_shape),
        "_terms": Field(read_terms, write_slots),
        "_places": Field(lambda value, fit: read_amounts(value, np.int64, None), compact),
        "_placed": Field(
            lambda value, fit: read_slots(value, len(fit["_places"]), fit), write_slots
        ),
    },
    "MarkovTargetEncoder": {
        **_INPUT,
        "classes_": Field(read_labels, write_labels),
        "classifier_": Field(read_classifier),
    },
}
PRIVATE_ATTRIBUTES = {name for f in _FIELDS.values() for name in f if name.startswith("_")}
