"""The newspaper texts of the UD Portuguese Bosque treebank."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from ._download import RemoteFile, fetch_file

_REPOSITORY = "UniversalDependencies/UD_Portuguese-Bosque"
_COMMIT = "5de7ac34028ff6d1718031a4b0ae895717ed8dbe"
_FILES = {
    "train": RemoteFile(
        _REPOSITORY,
        _COMMIT,
        "pt_bosque-ud-train.conllu",
        "cc81cdd1bcee48ea3cfd1ca7288de7389929b606",
        algorithm="git-blob",
    ),
    "dev": RemoteFile(
        _REPOSITORY,
        _COMMIT,
        "pt_bosque-ud-dev.conllu",
        "f8a67abae12fbab85a3995204a6459d1958c11065062d4ea5349d6b914e78f81",
    ),
    "test": RemoteFile(
        _REPOSITORY,
        _COMMIT,
        "pt_bosque-ud-test.conllu",
        "9a824650b7a02cf411f6e09b39e8fb423c85e1a5fb3a55b87e7f4c0c2ea5b3bb",
    ),
}
_LABEL_OF_PREFIX = {"CF": "BP", "CP": "EP"}
_METADATA = re.compile(r"^# (sent_id|text) = (.*)", re.MULTILINE)

_DESCR = f"""\
UD Portuguese Bosque
====================

Newspaper extracts in Brazilian ("BP") and European ("EP") Portuguese, as raw
text without the treebank's annotation. A document is its sentences joined by
spaces. European documents tend to be longer, so length alone tells something
of the label.

:Credit: Rademaker, Chalub, Real, Freitas, Bick and de Paiva (2017)
:Source: https://github.com/{_REPOSITORY}
:Licence: CC BY-SA 4.0
"""


def fetch_bosque(
    *,
    subset: str | Sequence[str] = "train",
    unit: str = "document",
    data_home: str | os.PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Bunch | tuple[NDArray[np.object_], NDArray[np.str_]]:
    """Load raw newspaper text in Brazilian and European Portuguese.

    The texts are those of UD Portuguese Bosque, by Rademaker, Chalub, Real,
    Freitas, Bick and de Paiva (2017), under CC BY-SA 4.0.

    Parameters
    ----------
    subset : {"train", "dev", "test", "all"} or list of str, default="train"
        The treebank's split, or several of them, joined in the order given.
    unit : {"document", "sentence"}, default="document"
        What one sample is.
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

        data : ndarray of str of shape (n_samples,)
            The texts.
        target : ndarray of str of shape (n_samples,)
            "BP" (Brazilian) or "EP" (European).
        groups : ndarray of str of shape (n_samples,)
            The id of each sample's document. Pass it to a group splitter to keep
            the sentences of a document in one fold.
        target_names : list of str
            The two labels.
        DESCR : str
            A description, with credit and licence.

    Raises
    ------
    OSError
        If no intact copy is cached and none can be downloaded.

    Examples
    --------
    >>> from sklearn_markov.datasets import fetch_bosque
    >>> bosque = fetch_bosque(subset="dev", unit="sentence")  # doctest: +SKIP
    >>> bosque.data.shape, len(set(bosque.groups))  # doctest: +SKIP
    ((1172,), 244)
    """
    splits = _check_subset(subset)
    if unit not in ("document", "sentence"):
        raise ValueError(f'unit must be "document" or "sentence", got {unit!r}.')
    samples: list[tuple[str, str]] = []
    for split in splits:
        path = fetch_file(
            _FILES[split],
            folder="bosque",
            data_home=data_home,
            download_if_missing=download_if_missing,
        )
        samples += _read_sentences(path)
    if unit == "document":
        samples = _join_documents(samples)
    documents, texts = zip(*samples, strict=True)
    data = np.array(texts, dtype=object)
    target = np.array([_LABEL_OF_PREFIX[document[:2]] for document in documents])
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        groups=np.array(documents),
        target_names=list(_LABEL_OF_PREFIX.values()),
        DESCR=_DESCR,
    )


def _check_subset(subset: str | Sequence[str]) -> list[str]:
    splits = list(subset) if isinstance(subset, list | tuple) else [subset]
    if splits == ["all"]:
        return list(_FILES)
    if not splits or any(split not in list(_FILES) for split in splits):
        raise ValueError(
            'subset must be "train", "dev", "test", a list of those, or "all", '
            f"got {subset!r}."
        )
    return list(dict.fromkeys(map(str, splits)))


def _read_sentences(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the document id and the text of each sentence of a CoNLL-U file."""
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        if metadata := dict(_METADATA.findall(block)):
            yield metadata["sent_id"].partition("-")[0], metadata["text"].strip()


def _join_documents(sentences: list[tuple[str, str]]) -> list[tuple[str, str]]:
    documents = defaultdict(list)
    for document, text in sentences:
        documents[document].append(text)
    return [(document, " ".join(texts)) for document, texts in documents.items()]
