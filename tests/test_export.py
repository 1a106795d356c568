"""Trees as text and as Graphviz source."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from sklearn.exceptions import NotFittedError

from sklearn_markov import (
    VLMC,
    BayesianContextTree,
    MarkovChain,
    MarkovOrderSelector,
    VLMCClassifier,
    export_chain_graphviz,
    export_graphviz,
    export_text,
)
from sklearn_markov.datasets import make_markov_chain

EXPORTS = pytest.mark.parametrize("export", [export_text, export_graphviz])
NAMES = {s: s for s in ["$", "$x$", '"', "<", "\\", "_a", "&lt;", "\\n", "\\N"]} | {
    " ": "' '",
    "\t": r"'\t'",
    "\n": r"'\n'",
    "": "''",
    "a b": "'a b'",
    "'": '"\'"',
}


@pytest.fixture(scope="module")
def awkward():
    return MarkovChain().fit([list(NAMES) * 3])


def test_a_stated_model_has_no_counts():
    model = VLMC.from_contexts({"1": [0.9, 0.1], "10": [0.6, 0.4], "00": [0.2, 0.8]})
    assert export_text(model, decimals=1).splitlines() == [
        "VLMC (stated, so no counts): 3 contexts, depth 2, 2 symbols.",
        "Contexts read oldest symbol first; each level adds an older one.",
        "(root)",
        "|-- 0",
        "|   |-- 0 0  ->  0: 0.2, 1: 0.8",
        "|   `-- 1 0  ->  0: 0.6, 1: 0.4",
        "`-- 1  ->  0: 0.9, 1: 0.1",
    ]


@pytest.mark.parametrize(
    "model",
    [
        VLMC(2.0),
        MarkovChain(0),
        BayesianContextTree(3),
        MarkovOrderSelector("bic"),
    ],
    ids=repr,
)
def test_text_agrees_with_the_context_table(model):
    model.fit(make_markov_chain(1, 400, order=2, n_symbols=3, random_state=0))
    text = export_text(model, max_contexts=None, max_depth=None, decimals=9)
    found = {}
    for word, total, row in re.findall(r"([\d ]+|\(root\))  n=(\d+)  ->  (.*)", text):
        for symbol, chance in re.findall(r"(\d): ([\d.]+)", row):
            context = tuple(map(int, re.findall(r"\d", word)))
            found[context, int(symbol), int(total)] = float(chance)
    table = model.context_table()
    keys = zip(table["context"], table["symbol"], table["total"], strict=True)
    assert found == pytest.approx(
        dict(zip(keys, table["probability"], strict=True)), abs=1e-8
    )
    assert ("MAP tree" in text) == isinstance(model, BayesianContextTree)
    assert "Top part" not in text


@EXPORTS
def test_limits_keep_the_most_frequent_and_say_so(export):
    model = MarkovChain(smoothing=0).fit(["abcd" + "z" * 20])
    text = export(model, max_contexts=2, max_symbols=1)
    for part in ["Top part only: 2 of 6", "[4 branches not shown]", "z: 1.000", "4 others"]:
        assert part in text
    assert "Top part only: 1 of 6" in export(model, max_depth=0)
    assert "Top part" not in export(model, max_contexts=5)


def test_a_cut_context_pools_its_branches():
    model = VLMC(2.0, smoothing=0).fit(["aab" * 20 + "cb" * 39 + "db"])
    assert () in model.contexts_
    root = export_text(model, max_depth=0).splitlines()[-1]
    assert "n=140" in root
    assert f"b: {60 / 140:.3f}" in root


@pytest.mark.compiled
@EXPORTS
def test_a_tree_deeper_than_the_recursion_limit(export):
    model = VLMC(0.0, min_count=1).fit([("a" * 3_000 + "b") * 2])
    assert "Top part only" in export(model)
    whole = export(model, max_contexts=None, max_depth=None)
    assert "[2,980 more]" in whole
    assert max(map(len, whole.splitlines())) < 250


def test_symbols_stay_visible(awkward):
    lines = export_text(awkward).splitlines()[3:]
    assert {line[4:].split("  n=")[0] for line in lines} == set(NAMES.values())


def test_labels_that_print_alike_or_are_huge():
    labels = [1, "1", "x" * 5_000]
    text = export_text(MarkovChain(alphabet=labels).fit([labels * 3]))
    assert "-- 1  n=" in text
    assert "-- '1'  n=" in text
    assert "x…x" in text


@pytest.mark.skipif(shutil.which("dot") is None, reason="needs Graphviz")
def test_graphviz_draws_symbols_literally(awkward):
    source = export_graphviz(awkward).encode()
    drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    edges = ElementTree.fromstring(drawn.stdout).findall(".//{*}g[@class='edge']/{*}text")
    assert {edge.text for edge in edges} == set(NAMES.values())


@EXPORTS
def test_bad_input(export, awkward):
    with pytest.raises(NotFittedError):
        export(VLMC())
    with pytest.raises(TypeError, match="estimators_"):
        export(VLMCClassifier().fit(["abab", "aabb"], [0, 1]))
    for name in ("max_contexts", "max_depth", "max_symbols", "decimals"):
        with pytest.raises(ValueError, match=name):
            export(awkward, **{name: -1})


def test_a_chain_as_a_graph():
    source = export_chain_graphviz(MarkovChain(end='"').fit(["ab", "ab", "ab", "b"]))
    names = dict(re.findall(r'^  (\d+) \[label="(.*)"', source, re.MULTILINE))
    steps = re.findall(r'(\d+) -> (\d+) \[label=" (\S+) "', source)
    assert {(names[a], names[b], float(p)) for a, b, p in steps} == {
        ("(start)", "a", 0.75),
        ("(start)", "b", 0.25),
        ("a", "b", 1),
        ("b", '\\"', 1),
    }
    assert source.count("peripheries=2") == 1


@pytest.mark.compiled
def test_a_large_chain_keeps_a_way_into_each_state():
    source = export_chain_graphviz(
        MarkovChain().fit(make_markov_chain(1, 20_000, n_symbols=150, random_state=0))
    )
    targets = re.findall(r"-> (\d+)", source)
    assert (len(targets), len(set(targets))) == (120, 100)
    assert "Main part only" in source
