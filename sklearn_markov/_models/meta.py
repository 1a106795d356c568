"""What the estimators that are built on a sequence model share."""

from abc import ABC, abstractmethod
from typing import Any

from sklearn.base import clone

from .._base import Attributes, SequenceEstimator
from .._encoding import Sequences
from .base import SequenceModel


class ModelBased(SequenceEstimator, ABC):
    """An estimator with a sequence model as ``estimator``, whose alphabet it uses."""

    estimator: Any

    @abstractmethod
    def _default_model(self) -> SequenceModel:
        """What ``estimator=None`` stands for."""

    def _template(self) -> Any:
        """An unfitted model, with its parameters checked."""
        if self.estimator is None:
            return self._default_model()
        if not isinstance(self.estimator, SequenceModel):
            raise TypeError(
                "estimator must be None or a sequence model, such as MarkovChain(2), got "
                f"{self.estimator!r}."
            )
        self.estimator._check_parameters()
        return clone(self.estimator)

    def _alphabet_and_end(self) -> tuple[Any, Any]:
        return self._template()._alphabet_and_end()

    def _fit_model(self, sequences: Sequences, traits: Attributes) -> SequenceModel:
        own = {name: value for name, value in traits.items() if name != "_weighted_input"}
        return self._template()._fit_encoded(sequences, own)
