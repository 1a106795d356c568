"""The fields of sequence models: trees, words and the models inside others."""

from typing import Any

import numpy as np

from .._counting.words import WordCounts
from .._encoding import WeightSums
from .._kernels.keys import Packing
from .._kernels.mixing import N_PARTS
from .._kernels.validity import are_valid_words, is_valid_tree
from .._tree.interpolated.weights import N_FEATURES
from .._tree.shape import Shape
from .._tree.tree import Tree
from .._utils.checks import MAX_DEPTH, check_integer
from .values import Attributes, read_amounts, read_array, read_codes, require

_BY_NODE = {"parent": np.int32, "symbol": np.int32, "depth": np.int32, "complete": bool}


def write_shape(shape: Shape) -> Attributes:
    return {name: getattr(shape, name) for name in (*_BY_NODE, "starts", "followers")}


def unchecked_shape(value: Attributes, size: int) -> Shape:
    n_nodes = len(value["parent"])
    return Shape(
        size=size,
        starts=read_array(value["starts"], np.int32, n_nodes + 1),
        followers=read_array(value["followers"], np.int32, None),
        **{
            name: read_array(value[name], dtype, n_nodes)
            for name, dtype in _BY_NODE.items()
        },
    )


def require_tree(shape: Shape, counts: np.ndarray | None, first: np.ndarray) -> None:
    is_valid = is_valid_tree(shape.size, tuple(write_shape(shape).values()), counts, first)
    require(is_valid, "the arrays do not form a context tree")


def write_tree(tree: Tree) -> Attributes:
    names = ("counts", "first_counts", "is_stated")
    return write_shape(tree.shape) | {name: getattr(tree, name) for name in names}


def read_tree(value: Attributes, fit: Attributes) -> Tree:
    shape = unchecked_shape(value, len(fit["alphabet_"]))
    counts = read_amounts(value["counts"], np.float64, len(shape.followers))
    first_counts = read_amounts(value["first_counts"], np.float64, None)
    if len(first_counts) == shape.size:  # as format 1 had them for every symbol
        first_counts = first_counts[shape.seen_symbols]
    tree = Tree(shape, counts, first_counts, bool(value["is_stated"]))
    require_tree(shape, None if tree.is_stated else counts, first_counts)
    if tree.is_stated:
        require(np.allclose(tree.totals, 1), "probabilities do not sum to 1")
    elif len(counts) and fit.get("_smoothing", 0) in (0, "witten-bell"):
        require(np.diff(shape.starts).all(), "a context has nothing to predict from")
    return tree


def write_words(words: WordCounts) -> Attributes:
    return {"keys": words.keys, "counts": words.counts, "depth": words.depth}


def read_words(value: Attributes, fit: Attributes) -> WordCounts:
    packing = Packing(len(fit["alphabet_"]))
    depth = check_integer("the depth", value["depth"], 1, MAX_DEPTH)
    dtype = np.float64 if np.asarray(value["counts"]).dtype.kind == "f" else np.uint32
    counts = read_amounts(value["counts"], dtype, None)
    keys = read_array(value["keys"], np.int64, packing.locate(depth)[0] + 1, len(counts))
    require(counts.all() and are_valid_words(keys, packing, depth), "a word is invalid")
    return WordCounts(keys, counts, packing.size, depth)


def read_weight_sums(value: Attributes, fit: Attributes) -> WeightSums:
    symbols = read_codes(value["symbols"], fit)
    squares = read_amounts(value["squares"], np.float64, len(symbols))
    return WeightSums(symbols, squares, bool(value["is_sampled"]))


def read_prior_settings(value: Any, fit: Attributes) -> tuple[int, float | None, bool]:
    max_depth, beta, skip_initial = value
    max_depth = check_integer("max_depth", max_depth, 0)
    require(max(max_depth, 1) == fit["_words"].depth, "max_depth is not that of the counts")
    require(beta is None or 0.5 <= beta < 1, "beta is out of range")
    return max_depth, beta, bool(skip_initial)


def read_mixing_coef(value: Any, fit: Attributes) -> np.ndarray:
    coef = read_array(value, np.float64, N_PARTS, N_FEATURES)
    require(np.abs(coef).max() < 1e6 and len(fit["_tree"].counts), "a weight is invalid")
    return coef


def read_model(value: Any, fit: Attributes) -> Any:
    own = vars(value) if hasattr(value, "__dict__") else {}
    require(isinstance(own.get("_tree"), Tree), "an estimator is not a fitted model")
    are_same = own["alphabet_"].tolist() == fit["alphabet_"].tolist()
    require(are_same, "an estimator has another alphabet")
    return value


def read_models(value: Any, n_models: int, fit: Attributes) -> list[Any]:
    require(len(value) == n_models, f"there are {len(value)} models for {n_models}")
    return [read_model(model, fit) for model in value]
