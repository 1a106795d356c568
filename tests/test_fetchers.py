import csv
import hashlib
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from sklearn_markov.datasets import (
    _bosque,
    _download,
    _portuguese_rhythm,
    fetch_bosque,
    fetch_portuguese_rhythm,
)


def conllu(*sentences):
    return "".join(
        f"# text = {text}\n# sent_id = {name}\n1\t#\t_\n\n" for name, text in sentences
    ).encode()


TINY_FILES = {
    "folha.txt": b"2104>30 4\n",
    "publico.txt": b"34>\n20104",
    "pt_bosque-ud-train.conllu": conllu(
        ("CF1-1", "Olá."), ("CF1-2", "x = 1"), ("CP7-1", "Adeus.")
    ),
    "pt_bosque-ud-dev.conllu": conllu(("CP8-1", "Sim.")),
    "pt_bosque-ud-test.conllu": conllu(("CF9-1", "Não.")),
}
# From `git hash-object`, so that the test does not share the code's formula.
TINY_TRAIN_BLOB_ID = "2b037c0e961dc7f9ca8e0c5cbcd7c43cad634c26"

each_checksum = pytest.mark.parametrize(
    ("fetch", "cached"),
    [
        (fetch_portuguese_rhythm, "portuguese_rhythm/folha.txt"),
        (fetch_bosque, "bosque/pt_bosque-ud-train.conllu"),
    ],
    ids=["sha256", "git-blob"],
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        fault = self.server.fault
        if fault == "not found":
            self.send_error(404)
            return
        content = self.server.files[self.path.rpartition("/")[2]]
        self.send_response(200)
        if fault != "cut off without a length":
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if fault == "corrupted":
            content = content[::-1]
        self.wfile.write(content[:-3] if fault.startswith("cut off") else content)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Keep every test here off the internet and out of the user's cache."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.fault = {}, [], ""
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(_download, "BASE_URL", url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def tiny_corpora(server, monkeypatch):
    server.files = TINY_FILES
    for files in (_bosque._FILES, _portuguese_rhythm._FILES):
        for key, remote in files.items():
            content = TINY_FILES[remote.path.rpartition("/")[2]]
            sha256 = hashlib.sha256(content).hexdigest()
            checksum = TINY_TRAIN_BLOB_ID if key == "train" else sha256
            monkeypatch.setitem(files, key, remote._replace(checksum=checksum))


@pytest.fixture
def real_corpora(server, shared):
    downloads = shared / "data" / "downloads"
    server.files = {path.name: path.read_bytes() for path in downloads.iterdir()}


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def read_table(shared, name):
    path = shared / "data" / "portuguese" / name
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)


@pytest.mark.usefixtures("tiny_corpora")
class TestTinyCorpora:
    def test_rhythm(self):
        rhythm = fetch_portuguese_rhythm()
        assert rhythm.data.tolist() == ["2104", "304", "34", "20104"]
        assert rhythm.target.tolist() == ["BP", "BP", "EP", "EP"]
        assert "Galves" in rhythm.DESCR
        assert "GPL-3" in rhythm.DESCR

    def test_bosque_documents(self):
        bosque = fetch_bosque()
        assert bosque.data.tolist() == ["Olá. x = 1", "Adeus."]
        assert bosque.target.tolist() == ["BP", "EP"]
        assert bosque.groups.tolist() == ["CF1", "CP7"]
        assert "Rademaker" in bosque.DESCR
        assert "CC BY-SA 4.0" in bosque.DESCR

    def test_bosque_sentences(self):
        bosque = fetch_bosque(unit="sentence")
        assert bosque.data.tolist() == ["Olá.", "x = 1", "Adeus."]
        assert bosque.groups.tolist() == ["CF1", "CF1", "CP7"]

    @pytest.mark.parametrize(
        ("subset", "groups", "n_downloads"),
        [
            ("test", ["CF9"], 1),
            (["dev", "train"], ["CP8", "CF1", "CP7"], 2),
            ("all", ["CF1", "CP7", "CP8", "CF9"], 3),
        ],
    )
    def test_bosque_subsets(self, server, subset, groups, n_downloads):
        assert fetch_bosque(subset=subset).groups.tolist() == groups
        assert len(server.requests) == n_downloads

    @each_checksum
    def test_second_call_reads_the_cache(self, server, tmp_path, fetch, cached):
        home = tmp_path / "new" / "home"
        dataset = fetch(data_home=home)
        assert (home / cached).is_file()
        server.requests.clear()
        X, y = fetch(data_home=str(home), return_X_y=True)
        assert X.tolist() == dataset.data.tolist()
        assert y.tolist() == dataset.target.tolist()
        assert server.requests == []

    @each_checksum
    def test_missing_file_without_download(self, server, fetch, cached):
        with pytest.raises(OSError, match="is missing and download_if_missing"):
            fetch(download_if_missing=False)
        assert server.requests == []

    @each_checksum
    @pytest.mark.parametrize(
        ("fault", "cause"),
        [
            ("cut off", "IncompleteRead|cut off"),
            ("cut off without a length", "cut off.*checksum"),
            ("corrupted", "corrupted.*checksum"),
            ("not found", "404"),
        ],
    )
    def test_failed_download(self, server, tmp_path, fetch, cached, fault, cause):
        server.fault = fault
        with pytest.raises(OSError, match=f"Could not download http.*({cause})"):
            fetch()
        assert files_under(tmp_path) == []
        server.fault = ""
        fetch()
        assert (tmp_path / cached).is_file()

    @each_checksum
    def test_corrupted_cache(self, tmp_path, fetch, cached):
        expected = fetch().data.tolist()
        (tmp_path / cached).write_bytes(b"2104")
        with pytest.raises(OSError, match="is corrupted"):
            fetch(download_if_missing=False)
        assert fetch().data.tolist() == expected
        assert fetch(download_if_missing=False).data.tolist() == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("subset", "validation"),
        ("subset", []),
        ("subset", None),
        ("subset", ["dev", "all"]),
        ("unit", "word"),
    ],
)
def test_bad_argument_is_refused_before_downloading(server, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        fetch_bosque(**{name: value})
    assert server.requests == []


@pytest.mark.compiled
def test_importing_does_not_load_pooch():
    script = "import sys, sklearn_markov.datasets; print('pooch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


@pytest.mark.usefixtures("real_corpora")
def test_published_rhythm_codes(shared):
    expected = read_table(shared, "galves_texts.tsv").sort_values(["label", "index"])
    X, y = fetch_portuguese_rhythm(return_X_y=True)
    assert X.tolist() == expected["code"].tolist()
    assert y.tolist() == expected["label"].tolist()


@pytest.mark.usefixtures("real_corpora")
@pytest.mark.parametrize(
    ("unit", "name"),
    [("document", "bosque_dev.tsv"), ("sentence", "bosque_sentences_dev.tsv")],
)
def test_published_bosque_dev(shared, unit, name):
    expected = read_table(shared, name)
    bosque = fetch_bosque(subset="dev", unit=unit)
    assert bosque.data.tolist() == expected["text"].tolist()
    assert bosque.target.tolist() == expected["label"].tolist()
    assert bosque.groups.tolist() == expected["doc_id"].tolist()


def test_a_stalled_download_times_out(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(
            _download, "BASE_URL", f"http://127.0.0.1:{silent.getsockname()[1]}"
        )
        monkeypatch.setattr(_download, "TIMEOUT", 0.05)
        with pytest.raises(OSError, match="timed out"):
            fetch_portuguese_rhythm()
