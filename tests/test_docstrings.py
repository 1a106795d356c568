"""Every public object is documented, with an example that runs."""

import doctest
import inspect
from importlib import import_module

import pytest

pytestmark = pytest.mark.compiled

MODULES = [
    "",
    ".analysis",
    ".datasets",
    ".metrics",
    ".model_selection",
    ".plotting",
    ".preprocessing",
    ".stats",
]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (import_module(f"sklearn_markov{path}") for path in MODULES)
    for name in module.__all__
}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def own_methods(cls):
    return [
        method
        for name, method in inspect.getmembers(cls, inspect.isroutine)
        if not name.startswith("_")
        and (method.__module__ or "").startswith("sklearn_markov")
    ]


@pytest.mark.parametrize("name", PUBLIC)
def test_examples_run(name):
    thing = PUBLIC[name]
    assert ">>>" in thing.__doc__
    for part in [thing, *(own_methods(thing) if inspect.isclass(thing) else [])]:
        text = inspect.getdoc(part)
        test = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
        assert doctest.DocTestRunner(optionflags=FLAGS).run(test).failed == 0


@pytest.mark.parametrize("name", [name for name in PUBLIC if callable(PUBLIC[name])])
def test_every_parameter_is_described(name):
    thing = PUBLIC[name]
    parts = [thing, *(own_methods(thing) if inspect.isclass(thing) else [])]
    is_only_returned = name.endswith(("EventSequences", "SequenceStream"))
    for part in parts[is_only_returned:]:
        headings = [line.split(" :")[0] for line in inspect.getdoc(part).splitlines()]
        described = {word.strip("*") for line in headings for word in line.split(", ")}
        assert set(inspect.signature(part).parameters) - {"self"} <= described, part
