"""Compiled code follows the sources, in copies of the package and new processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sklearn_markov

pytestmark = pytest.mark.compiled

# The kernel is in sketch.py, and inlines a step from random.py.
HASH = """
import numpy as np
from sklearn_markov._kernels import sketch
print(sketch.fingerprints(np.zeros(3, np.uint8), np.arange(2), np.array([0, 3]))[0])
print(sum(sketch._fingerprints.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    source, copy = Path(sklearn_markov.__file__).parent, tmp_path / "sklearn_markov"
    return shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))


def run(package, code):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        capture_output=True,
        text=True,
        cwd=package.parent,
        env=environment,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_neither_an_upgrade_nor_an_edit_runs_stale_code(package):
    value, n_hits = run(package, HASH)
    assert n_hits == "0"
    assert run(package, HASH) == [value, "1"]
    edit(package / "__init__.py", sklearn_markov.__version__, "99.0")
    assert run(package, HASH) == [value, "0"]
    edit(package / "_kernels" / "random.py", "unsigned(31)", "unsigned(29)")
    assert run(package, HASH)[0] != value


def test_a_numba_without_its_private_option(package):
    code = """
from numba.core.cpu import CPUTargetOptions
for owner in CPUTargetOptions.__mro__:
    if "_nrt" in vars(owner):
        del owner._nrt
from sklearn_markov.stats import conditional_entropy
print(conditional_entropy("ababab", 1))
"""
    assert run(package, code) == ["0.0"]
