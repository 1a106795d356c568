import gc
import os
from pathlib import Path

# Read when scipy is imported; without it one common check is skipped.
os.environ.setdefault("SCIPY_ARRAY_API", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    # The run with the JIT off is there for coverage; the compiled one explores.
    max_examples=10 if os.environ.get("NUMBA_DISABLE_JIT") else 60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each collection would go through all that has been imported


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora and reference values that the project cannot ship."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs third-party corpora that are not distributed")
    return folder
