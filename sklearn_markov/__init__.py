"""scikit-learn estimators for symbolic sequences."""

from importlib import import_module
from typing import Any

from ._classify.calibrated import VLMCClassifierCV
from ._classify.encoder import MarkovTargetEncoder
from ._classify.generative import VLMCClassifier
from ._encoding import START
from ._export import export_chain_graphviz, export_graphviz, export_text
from ._impute import MarkovImputer
from ._mixture.mixture import MarkovMixture
from ._models.bayesian import BayesianContextTree
from ._models.chain import MarkovChain
from ._models.incremental import merge_models
from ._models.interpolated import InterpolatedMarkovModel
from ._models.selector import MarkovOrderSelector
from ._models.stream import SequenceStream
from ._models.vlmc import VLMC
from ._outliers.detector import MarkovOutlierDetector
from ._utils.public import publish

__version__ = "0.2.0"

__all__ = [
    "START",
    "VLMC",
    "BayesianContextTree",
    "InterpolatedMarkovModel",
    "MarkovChain",
    "MarkovImputer",
    "MarkovMixture",
    "MarkovOrderSelector",
    "MarkovOutlierDetector",
    "MarkovTargetEncoder",
    "SequenceStream",
    "VLMCClassifier",
    "VLMCClassifierCV",
    "export_chain_graphviz",
    "export_graphviz",
    "export_text",
    "merge_models",
]

publish(__name__, MarkovChain, VLMC, BayesianContextTree, MarkovOrderSelector)
publish(__name__, InterpolatedMarkovModel, SequenceStream)
publish(__name__, MarkovMixture, MarkovOutlierDetector, MarkovImputer)
publish(__name__, VLMCClassifier, VLMCClassifierCV, MarkovTargetEncoder)

_MODULES = (
    *("analysis", "datasets", "metrics", "model_selection"),
    *("plotting", "preprocessing", "stats"),
)


def __getattr__(name: str) -> Any:
    """Import the public modules on first use."""
    if name in _MODULES:
        return import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
