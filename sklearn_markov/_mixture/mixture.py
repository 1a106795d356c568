"""The mixture of Markov models."""

from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from .._base import Attributes, threaded
from .._counting.likelihood import information_criterion
from .._encoding import Sequences, held
from .._models.base import SequenceModel
from .._models.chain import MarkovChain
from .._models.incremental import CountingModel
from .._models.joint import joint_scores
from .._models.meta import ModelBased
from .._models.telling import CANDIDATES_A_CLASS, rated_candidates
from .._utils.checks import check_amount, check_choice, check_integer, require_memory
from .._utils.random import RandomState, draw_seeds
from .._utils.ranges import members_of
from .._utils.warn import warn
from .components import Components, log_likelihoods, settle
from .counts import sequence_counts
from .search import Search

_MOST_COMPONENTS = 1_000
_PATIENCE = 2  # how many more components "bic" tries after its best


class MarkovMixture(DensityMixin, ModelBased):
    """Cluster sequences as coming from several Markov sources, by EM.

    Each whole sequence comes from one component. The interface is that of
    :class:`~sklearn.mixture.GaussianMixture`.

    Parameters
    ----------
    n_components : int or "bic", default=2
        How many sources. ``"bic"`` tries 1, 2 and so on, until two in a row fail to lower
        the BIC.
    estimator : MarkovChain, VLMC or BayesianContextTree, default=None
        The model of a component; by default ``MarkovChain()``. With trees, each component
        selects its own. Its ``end`` and ``alphabet`` are the mixture's. To search over its
        parameters, pass one.
    n_init : int, default=24
        How many restarts.
    max_iter : int, default=500
        The most iterations in a run of EM.
    tol : float, default=1e-5
        EM has converged when the log-likelihood per sequence gains less than this.
    max_components : int, default=20
        The most that ``"bic"`` tries.
    n_jobs : int, default=None
        How many threads fit and score, and how many joblib workers run the restarts. The
        result does not depend on it.
    random_state : int, RandomState, Generator or None, default=None
        The seed.
    verbose : bool, default=False
        Show progress.

    Attributes
    ----------
    estimators_ : list of sequence models
        The components, the heaviest first. One that came out empty is the model of all
        the data, with a weight of next to nothing.
    weights_ : ndarray of shape (n_components,)
        The share of the sequences that each has.
    n_components_ : int
        How many there are.
    n_parameters_ : int
        The weights and, for each context of each component, one less than the number of
        symbols that follow it in all the data.
    results_ : dict of ndarray
        Columns for :class:`pandas.DataFrame`: the ``bic`` of each ``n_components`` tried.
    converged_ : bool
        Whether the last run of EM converged. If not, there is a warning.
    n_iter_ : int
        The iterations of EM after the best restart was chosen.
    lower_bound_ : float
        The log-likelihood per training sequence.
    alphabet_ : ndarray of shape (n_symbols,)
        The symbols.
    n_features_in_ : int
        The length of the training sequences, if they were rows of a table.

    Examples
    --------
    >>> from sklearn_markov import MarkovMixture
    >>> X = ["abababab", "babababa", "abababba", "aaaabbbb", "bbbbaaaa"] * 10
    >>> mixture = MarkovMixture("bic", random_state=0).fit(X)
    >>> mixture.weights_.round(1), mixture.predict(["ababa", "aaaab"])
    (array([0.6, 0.4]), array([0, 1]))
    """

    estimators_: list[SequenceModel]
    weights_: np.ndarray
    n_parameters_: int
    lower_bound_: float
    _total_weight: float  # of the training sequences

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        estimator: Any = None,
        n_init: int = 24,
        max_iter: int = 500,
        tol: float = 1e-5,
        max_components: int = 20,
        n_jobs: int | None = None,
        random_state: RandomState = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.estimator = estimator
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_components = max_components
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @threaded
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components.

        Parameters
        ----------
        X : collection of sequences
            Strings, lists or arrays, or a table with a sequence in each row.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), default=None
            How many times each sequence counts.

        Returns
        -------
        self
            The fitted mixture.
        """
        numbers = self._check_parameters()
        sequences, traits = self._read_training(X, sample_weight)
        distinct, n_observed = sequences.distinct(rescales=False)
        if n_observed.sum() < numbers[0]:
            raise ValueError(
                f"X has {n_observed.sum():.0f} sample(s) for {numbers[0]} components. For "
                "sources within one long sequence, use stats.find_change_points."
            )
        tried = self._try(numbers[: len(distinct)], distinct, traits)
        bics = np.array([components.bic for components in tried])
        models, weights, n_parameters, run, fit, _ = tried[bics.argmin()]
        fitted = {
            "alphabet_": sequences.alphabet,
            "estimators_": models,
            "weights_": weights,
            "n_components_": len(models),
            "n_parameters_": n_parameters,
            "results_": {"n_components": np.array(numbers[: len(bics)]), "bic": bics},
            "converged_": run.has_converged,
            "n_iter_": run.n_iterations,
            "_total_weight": distinct.n_sequences,
            "lower_bound_": float(fit / distinct.n_sequences),
        }
        self._warn_of_doubts(run.has_converged, weights, distinct)
        return self._commit(fitted, traits)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Fit, and give the likeliest component of each training sequence.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Indices into ``estimators_``.
        """
        X = held(X)
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """Give the likeliest component of each sequence.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Indices into ``estimators_``.
        """
        return self.predict_proba(X).argmax(axis=1)

    @threaded
    def predict_proba(self, X: Any) -> np.ndarray:
        """Compute the probability that each component gave each sequence.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_components)
            For a sequence that every component rules out, the weights.
        """
        sequences = self._read_new(X)
        scores = joint_scores(self.estimators_, np.log(self.weights_), sequences)
        scores[scores.max(axis=1) == -np.inf] = np.log(self.weights_)
        return softmax(scores, axis=1)

    @threaded
    def score_samples(self, X: Any) -> np.ndarray:
        """Compute the log-likelihood of each sequence.

        Parameters
        ----------
        X : collection of sequences
            Whole sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Natural logarithms.
        """
        sequences = self._read_new(X)
        return log_likelihoods(self.estimators_, self.weights_, sequences)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Compute the mean log-likelihood per sequence, not per symbol as a model does.

        Parameters
        ----------
        X, y, sample_weight
            As in :meth:`fit`.

        Returns
        -------
        float
            Greater is better.
        """
        fit, n_sequences = self._total(X, sample_weight)
        return fit / n_sequences

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Compute AIC from ``score_samples`` and ``n_parameters_``.

        Parameters
        ----------
        X, sample_weight
            As in :meth:`fit`; usually the training data.

        Returns
        -------
        float
            Lower is better.
        """
        fit, n_sequences = self._total(X, sample_weight)
        return information_criterion("aic", fit, self.n_parameters_, n_sequences)

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """Compute BIC, in which each sequence is one observation.

        Parameters
        ----------
        X, sample_weight
            As in :meth:`fit`; usually the training data.

        Returns
        -------
        float
            Lower is better.
        """
        fit, n_sequences = self._total(X, sample_weight)
        return information_criterion("bic", fit, self.n_parameters_, n_sequences)

    def sample(
        self, n_samples: int = 1, length: int = 100, random_state: RandomState = None
    ) -> tuple[list[Any], np.ndarray]:
        """Draw sequences, each from a component that is drawn by its weight.

        Parameters
        ----------
        n_samples : int, default=1
            How many.
        length : int, default=100
            The number of symbols in each. With ``end``, the most.
        random_state : int, RandomState, Generator or None, default=None
            The seed; by default the mixture's own.

        Returns
        -------
        X : list
            The sequences, as a component gives them.
        y : ndarray of shape (n_samples,)
            The component of each.
        """
        check_is_fitted(self)
        n = check_integer("n_samples", n_samples, 0)
        require_memory(128 * n, f"Drawing {n:,} sequences", "Draw fewer")
        seed = self.random_state if random_state is None else random_state
        generator = np.random.default_rng(draw_seeds(seed, 1))
        y, X = generator.choice(len(self.weights_), n, p=self.weights_), [None] * n
        for model, rows in zip(self.estimators_, members_of(y), strict=False):
            for row, x in zip(
                rows, model.sample(len(rows), length, generator), strict=True
            ):
                X[row] = x
        return X, y

    def top_contexts(self, n: int = 10) -> dict[str, np.ndarray]:
        """List the contexts whose next symbol best tells each component from the others.

        Parameters
        ----------
        n : int, default=10
            How many to list for each component.

        Returns
        -------
        dict of ndarray
            Columns for :class:`pandas.DataFrame`: ``component``, ``context``, ``symbol``,
            its ``probability`` in the component, its ``rival_probability`` in the one that
            comes closest, and the ``score``: the log of their ratio, times how often the
            transition occurs per symbol of the component. With one component, no rows.
        """
        check_is_fitted(self)
        n, models = check_integer("n", n, 1), self.estimators_
        candidates, shapes = rated_candidates(models, max(n, CANDIDATES_A_CLASS), n)
        table = candidates.table(
            n * (len(models) > 1), shapes, np.arange(len(models)), self.alphabet_
        )
        return {"component": table.pop("class")} | table

    def _check_parameters(self) -> range:
        """Also returns the numbers of components to try."""
        check_integer("n_init", self.n_init, 1, 1_000_000)
        check_integer("max_iter", self.max_iter, 1)
        check_amount("tol", self.tol)
        if not isinstance(self._template(), CountingModel):
            raise TypeError(
                "estimator must be a MarkovChain, VLMC or BayesianContextTree, got "
                f"{type(self.estimator).__name__}."
            )
        most = check_integer("max_components", self.max_components, 1, _MOST_COMPONENTS)
        if isinstance(self.n_components, str):
            check_choice("n_components", self.n_components, ["bic"])
            return range(1, most + 1)
        n = check_integer("n_components", self.n_components, 1, _MOST_COMPONENTS)
        return range(n, n + 1)

    def _default_model(self) -> SequenceModel:
        return MarkovChain()

    def _try(
        self, numbers: range, sequences: Sequences, traits: Attributes
    ) -> list[Components]:
        """The best components for each number, until more do not help."""
        fit_model = partial(self._fit_model, traits=traits)
        pooled = fit_model(sequences)
        shapes = [pooled._tree.shape]
        if pooled.depth_ > 1:  # a deep tree can pass a mixture off as memory
            shapes.append(shapes[0].pruned(shapes[0].depth <= 1))
        tolerance = float(self.tol) * sequences.n_sequences
        searches = [
            Search(sequence_counts([shape], sequences), int(self.max_iter), tolerance)
            for shape in shapes
        ]
        data = searches[0].data
        seeds, tried = draw_seeds(self.random_state, self.n_init), []
        for n in numbers:
            require_memory(
                n * (64 * len(sequences) + 16 * len(data.counts) + 8 * len(data.symbols)),
                f"A mixture of {n} components on {len(sequences):,} distinct sequences",
                "Use fewer components, a smaller model, or a sample of the data",
            )
            label = f"Restarts with {n} components" if self.verbose else None
            runs = (own.best(n, seeds, self.n_jobs, label) for own in searches[:n])
            settled = [
                settle(own, shape, run, sequences, pooled, fit_model)
                for own, shape, run in zip(searches, shapes, runs, strict=False)
            ]
            tried.append(min(settled, key=lambda components: components.bic))
            if self.verbose:
                print(f"BIC with {n} component(s): {tried[-1].bic:,.1f}")
            if np.argmin([own.bic for own in tried]) < len(tried) - _PATIENCE:
                break
        return tried

    def _warn_of_doubts(
        self, has_converged: bool, weights: np.ndarray, data: Sequences
    ) -> None:
        if not has_converged:
            message = f"EM has not converged in {self.max_iter} iterations."
            warn(f"{message} Raise max_iter or tol.", ConvergenceWarning)
        if self.n_components != "bic":
            if n_empty := np.sum(weights * data.n_sequences < data.each_weight.min() / 100):
                warn(f"{n_empty} component(s) came out empty. Use a smaller n_components.")
        elif data.n_sequences < len(data) / 2:
            warn(
                f"The weights add up to {data.n_sequences:.3g}, so BIC sees only that many "
                "sequences. Scale them to a mean of 1."
            )
        elif 1 < len(weights) == self.max_components:
            warn(f"BIC is lowest at max_components={len(weights)}. Raise that to try more.")

    def _training_criterion(self, name: str) -> float:
        fit, n_sequences = self.lower_bound_ * self._total_weight, self._total_weight
        return information_criterion(name, fit, self.n_parameters_, n_sequences)

    @threaded
    def _total(self, X: Any, sample_weight: Any) -> tuple[float, float]:
        sequences = self._read_weighted(X, sample_weight)
        scores = log_likelihoods(self.estimators_, self.weights_, sequences)
        return float(scores @ sequences.each_weight), sequences.n_sequences
