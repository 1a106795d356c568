"""The rhythm-coded newspaper corpus of Galves et al. (2012)."""

import os

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from ._download import RemoteFile, fetch_file

_REPOSITORY = "neuromat/smallest_maximizer_criterion"
_COMMIT = "ac614eda86ae48fd2cef50c5ecffb9f5f2136a0c"
_FILES = {
    "BP": RemoteFile(
        _REPOSITORY,
        _COMMIT,
        "examples/linguistic_case_study/folha.txt",
        "a09b78d2d835a04f8f75a18027f9681fdcb224c00dec0a762b58d09c0b615a41",
    ),
    "EP": RemoteFile(
        _REPOSITORY,
        _COMMIT,
        "examples/linguistic_case_study/publico.txt",
        "57e32742129d531a08200e2803e8be3c40a7e926f16088e2b543faa232b2ef03",
    ),
}

_DESCR = f"""\
Rhythm of Brazilian and European Portuguese
===========================================

80 newspaper articles, 40 from Folha de S.Paulo (Brazilian Portuguese, "BP") and
40 from Público (European Portuguese, "EP"), each coded with one symbol a syllable:

- 0, 1: unstressed, stressed syllable inside a prosodic word;
- 2, 3: unstressed, stressed syllable that opens a prosodic word;
- 4: end of sentence.

The codes are as published; the one at index 17 holds its article twice over.

:Credit: Galves, Galves, García, Garcia and Leonardi (2012), doi:10.1214/11-AOAS511
:Source: https://github.com/{_REPOSITORY}
:Licence: GPL-3, that of the source repository
"""


def fetch_portuguese_rhythm(
    *,
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Bunch | tuple[NDArray[np.object_], NDArray[np.str_]]:
    """Load 80 rhythm-coded articles in Brazilian and European Portuguese.

    The corpus is by Galves, Galves, García, Garcia and Leonardi (2012),
    doi:10.1214/11-AOAS511, and is downloaded from a GPL-3 repository.

    Parameters
    ----------
    data_home : str or path-like, default=None
        The cache folder; by default that of :func:`sklearn.datasets.get_data_home`.
    download_if_missing : bool, default=True
        If False, raise instead of downloading a missing or corrupted file.
    return_X_y : bool, default=False
        If True, return ``(data, target)`` instead of a Bunch.

    Returns
    -------
    dataset : :class:`~sklearn.utils.Bunch` or tuple
        ``(data, target)`` if `return_X_y`, or else a Bunch of:

        data : ndarray of str of shape (80,)
            A string of the digits 0 to 4 for each article.
        target : ndarray of str of shape (80,)
            "BP" (Brazilian) or "EP" (European).
        target_names : list of str
            The two labels.
        DESCR : str
            A description, with credit and licence.

    Raises
    ------
    OSError
        If no intact copy is cached and none can be downloaded.

    See Also
    --------
    sklearn_markov.preprocessing.PortugueseRhythmEncoder : Code your own texts.

    Examples
    --------
    >>> from sklearn_markov.datasets import fetch_portuguese_rhythm
    >>> X, y = fetch_portuguese_rhythm(return_X_y=True)  # doctest: +SKIP
    >>> X.shape  # doctest: +SKIP
    (80,)
    """
    codes: list[str] = []
    labels: list[str] = []
    for label, remote in _FILES.items():
        path = fetch_file(
            remote,
            folder="portuguese_rhythm",
            data_home=data_home,
            download_if_missing=download_if_missing,
        )
        articles = "".join(path.read_text(encoding="utf-8").split()).split(">")
        codes += articles
        labels += [label] * len(articles)
    data, target = np.array(codes, dtype=object), np.array(labels)
    if return_X_y:
        return data, target
    return Bunch(data=data, target=target, target_names=list(_FILES), DESCR=_DESCR)
