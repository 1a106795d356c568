"""The transformer from raw Portuguese text to its rhythm code."""

from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from ._prosody import analyze_token, code_sentences

_ANNOTATION_DTYPES = {
    "text": np.intp,
    "sentence": np.intp,
    "word": object,
    "syllables": object,
    "n_syllables": np.intp,
    "stress_from_end": np.intp,
    "code": object,
}


class PortugueseRhythmEncoder(TransformerMixin, BaseEstimator):
    """Encode Portuguese texts as sequences of stressed and unstressed syllables.

    Each syllable becomes one symbol of the code of Galves et al. (2012):

    ====== ==========================================================
    Symbol Meaning
    ====== ==========================================================
    0, 1   Unstressed, stressed syllable inside a prosodic word
    2, 3   Unstressed, stressed syllable that opens a prosodic word
    4      End of sentence
    ====== ==========================================================

    A prosodic word is a stressed word with the unstressed monosyllables before
    it and its hyphenated pronouns. Syllables and stress follow from the
    spelling, Brazilian or European, old or new. Case does not matter; numbers, web
    and e-mail addresses, and words in other scripts than the Latin are dropped.

    The encoder is stateless: it needs no call to :meth:`fit`.

    See Also
    --------
    sklearn_markov.datasets.fetch_portuguese_rhythm : The published codes.

    References
    ----------
    Galves, Galves, García, Garcia and Leonardi (2012), doi:10.1214/11-AOAS511.

    Examples
    --------
    >>> from sklearn_markov.preprocessing import PortugueseRhythmEncoder
    >>> PortugueseRhythmEncoder().transform(["O menino já comeu o doce.", "Dá-lho!"])
    array(['20103212104', '304'], dtype=object)
    """

    def __init__(self) -> None:
        # Text vectorizers misread a DataFrame, so only this encoder's set_output makes one.
        self._sklearn_output_config = {"transform": "default"}

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Check the texts; nothing is learnt.

        Parameters
        ----------
        X : array-like of str of shape (n_texts,)
            Raw texts.
        y : None
            Ignored.

        Returns
        -------
        self : PortugueseRhythmEncoder
            The encoder, unchanged.
        """
        _check_texts(X)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.object_]:
        """Return the rhythm code of each text.

        Parameters
        ----------
        X : array-like of str of shape (n_texts,)
            Raw texts. A missing one raises `ValueError`.

        Returns
        -------
        codes : ndarray of str of shape (n_texts,)
            A string of the digits 0 to 4 for each text, empty if it has no word.
        """
        analyze = cache(analyze_token)
        codes = [
            "".join("".join(codes) for _, codes in code_sentences(text, analyze))
            for text in _check_texts(X)
        ]
        return np.array(codes, dtype=object)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the one column that ``set_output`` gives.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        names : ndarray of str of shape (1,)
            ``"rhythm_sequence"``, which estimators read as a column of sequences.
        """
        return np.array(["rhythm_sequence"], dtype=object)

    def annotate(self, X: ArrayLike) -> dict[str, NDArray[Any]]:
        """Show the syllables, stress and code assigned to each word.

        Parameters
        ----------
        X : array-like of str of shape (n_texts,)
            Raw texts.

        Returns
        -------
        table : dict of ndarray of shape (n_words,)
            Columns ready for :class:`pandas.DataFrame`, a row a word:

            text, sentence
                The position of the text in `X` and of the sentence in the text.
            word
                The word in lower case, with its hyphenated pronouns.
            syllables, n_syllables
                Its syllables joined by hyphens, and their number.
            stress_from_end
                1 if the last syllable is stressed, 2 for the one before, and
                so on; 0 for an unstressed word.
            code
                Its symbols, followed by 4 if it ends a sentence. Joined, they
                are the output of :meth:`transform`.

        Examples
        --------
        >>> from sklearn_markov.preprocessing import PortugueseRhythmEncoder
        >>> table = PortugueseRhythmEncoder().annotate(["A rainha saiu."])
        >>> table["syllables"]
        array(['a', 'ra-i-nha', 'sa-iu'], dtype=object)
        >>> table["stress_from_end"]
        array([0, 2, 1])
        """
        analyze = cache(analyze_token)
        rows = [
            (
                text_index,
                sentence_index,
                word.spelling,
                "-".join(word.syllables),
                len(word.syllables),
                len(word.pattern.lstrip("0")),
                code,
            )
            for text_index, text in enumerate(_check_texts(X))
            for sentence_index, coded in enumerate(code_sentences(text, analyze))
            for word, code in zip(*coded, strict=True)
        ]
        return {
            name: np.array([row[column] for row in rows], dtype=dtype)
            for column, (name, dtype) in enumerate(_ANNOTATION_DTYPES.items())
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _check_texts(X: ArrayLike) -> NDArray[np.object_]:
    if isinstance(X, str):
        raise ValueError(
            "Expected a collection of texts, got a single str. "
            "Reshape your data: pass [text]."
        )
    texts = np.asarray(X, dtype=object)
    if texts.ndim == 0:
        raise TypeError(
            "Expected a list, tuple, Series or 1-D array of str, "
            f"got {type(X).__name__}. Put the texts in a list."
        )
    if texts.ndim > 1:
        raise ValueError(
            f"Expected a 1-D collection of texts, got shape {texts.shape}. Reshape "
            'your data: pass one column, as df["text"] or X.ravel(); in a '
            'ColumnTransformer, select it with "text", not ["text"].'
        )
    for position, text in enumerate(texts):
        if isinstance(text, bytes):
            raise ValueError(
                f"The text at position {position} is bytes. Decode it first, "
                'as with text.decode("utf-8").'
            )
        if not isinstance(text, str):
            raise ValueError(
                f"The text at position {position} is missing or not a str: "
                f"{text!r:.40}. Give each text as one str; drop missing ones, or "
                'make them empty, as with X.fillna("").'
            )
    return texts
