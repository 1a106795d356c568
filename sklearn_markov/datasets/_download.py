"""Download, verify and cache the files of a corpus."""

import hashlib
import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sklearn.datasets import get_data_home

BASE_URL = "https://raw.githubusercontent.com"
TIMEOUT = 30  # seconds without an answer


class RemoteFile(NamedTuple):
    """A file at a fixed commit of a GitHub repository."""

    repository: str
    commit: str
    path: str
    checksum: str
    algorithm: Literal["sha256", "git-blob"] = "sha256"


def fetch_file(
    remote: RemoteFile,
    *,
    folder: str,
    data_home: str | os.PathLike[str] | None,
    download_if_missing: bool,
) -> Path:
    """Return the path of a verified copy, downloading one if need be."""
    path = Path(get_data_home(data_home), folder, Path(remote.path).name)
    if path.exists() and _checksum(path, remote) == remote.checksum:
        return path
    url = f"{BASE_URL}/{remote.repository}/{remote.commit}/{remote.path}"
    if not download_if_missing:
        problem = "is corrupted (wrong checksum)" if path.exists() else "is missing"
        raise OSError(
            f"{path} {problem} and download_if_missing is False. "
            f"Set it to True, or save {url} there."
        )
    path.unlink(missing_ok=True)
    try:
        _download(url, path, remote)
    except OSError as error:
        raise OSError(
            f"Could not download {url}: {error}. Try again, or save it as {path}."
        ) from error
    return path


def _download(url: str, path: Path, remote: RemoteFile) -> None:
    import pooch

    # pooch knows no git blob ids. Checking in the downloader still rejects a
    # bad file before pooch moves it from its temporary name into the cache.
    def download_and_verify(url: str, temporary: str, cache: Any) -> None:
        pooch.HTTPDownloader(timeout=TIMEOUT)(url, temporary, cache)
        checksum = _checksum(Path(temporary), remote)
        if checksum != remote.checksum:
            raise OSError(
                f"the file is corrupted or cut off: its {remote.algorithm} "
                f"checksum is {checksum}, not {remote.checksum}"
            )

    cache = pooch.Pooch(
        path.parent, base_url="", registry={path.name: None}, urls={path.name: url}
    )
    cache.fetch(path.name, downloader=download_and_verify)


def _checksum(path: Path, remote: RemoteFile) -> str:
    content = path.read_bytes()
    if remote.algorithm == "git-blob":
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return hashlib.sha256(content).hexdigest()
