"""scikit-learn estimators for symbolic sequences."""

from ._bayesian_context_tree import BayesianContextTree
from ._incremental import merge_models
from ._markov_chain import MarkovChain
from ._vlmc import VLMC
from ._classify.calibrated import VLMCClassifierCV
from ._classify.generative import VLMCClassifier
