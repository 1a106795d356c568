"""Sphinx settings."""

import sklearn_markov
from sklearn_markov.datasets import fetch_bosque, fetch_portuguese_rhythm


def is_cached(fetch, **options):
    try:
        fetch(download_if_missing=False, **options)
    except OSError:
        return False
    return True


project = "sklearn_markov"
release = sklearn_markov.__version__
copyright = "the sklearn_markov developers"
extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
html_theme = "pydata_sphinx_theme"
autodoc_typehints = "none"
numpydoc_show_class_members = False

# Examples that need a corpus run only if it is there: the build uses no network.
runnable = ["plot_", "quickstart"]
if is_cached(fetch_portuguese_rhythm):
    runnable += ["portuguese_rhythm", "portuguese_aic_bic"]
if is_cached(fetch_bosque, subset="dev"):
    runnable += ["portuguese_classifier"]
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "filename_pattern": rf"[\\/]({'|'.join(runnable)})\w*\.py$",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
}
