"""Agreement with published codes and stresses; `pytest -s` prints the figures."""

import csv

import pandas as pd
import pytest

from sklearn_markov.preprocessing import PortugueseRhythmEncoder

halves = pytest.mark.parametrize("first_row", [0, 1], ids=["development", "held-out"])


def read_table(shared, name):
    path = shared / "data" / "portuguese" / name
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)


def edit_distance(first, second):
    """Levenshtein distance, with a column's steps up and down held as bit sets."""
    positions = {}
    for index, symbol in enumerate(first):
        positions[symbol] = positions.get(symbol, 0) | 1 << index
    column = (1 << len(first)) - 1
    up, down = column, 0
    for symbol in second:
        matches = positions.get(symbol, 0) | down
        level = (((matches & up) + up) ^ up) | matches
        rises = (down | ~(level | up)) << 1 | 1
        falls = (up & level) << 1
        up, down = (falls | ~(level | rises)) & column, rises & level & column
    return len(second) + up.bit_count() - down.bit_count()


@pytest.mark.parametrize(
    ("first", "second", "distance"),
    [("kitten", "sitting", 3), ("", "ab", 2), ("ab", "", 2), ("2104", "2104", 0)],
)
def test_edit_distance(first, second, distance):
    assert edit_distance(first, second) == distance


def measure_agreement(texts, published):
    codes = PortugueseRhythmEncoder().transform(texts)
    agreement = 1 - sum(map(edit_distance, codes, published)) / sum(map(len, published))
    print(f"agreement {agreement:.2%}")
    return agreement


@pytest.mark.compiled
def test_agreement_with_codes_as_published(shared):
    articles = read_table(shared, "galves_texts.tsv")
    assert measure_agreement(articles["text"], articles["code"]) >= 0.982


@halves
@pytest.mark.compiled
def test_agreement_with_the_doubled_code_counted_once(shared, first_row):
    articles = read_table(shared, "galves_texts.tsv")
    # One published code holds its article twice over.
    published = articles["code"].str.replace(r"^(.+)\1$", r"\1", regex=True)
    assert (published != articles["code"]).sum() == 1
    half = slice(first_row, None, 2)
    assert measure_agreement(articles["text"][half], published[half]) >= 0.992


@halves
@pytest.mark.compiled
def test_stress_of_lexicon_words(shared, first_row):
    lexicon = read_table(shared, "stress_lexicon_sample.tsv")[first_row::2]
    table = pd.DataFrame(PortugueseRhythmEncoder().annotate(lexicon["word"]))
    columns = ["stress_from_end", "n_syllables"]
    found = table.groupby("text")[columns].last()
    stress, syllables = (found.to_numpy() == lexicon[columns].to_numpy()).mean(axis=0)
    print(f"stress {stress:.2%}, number of syllables {syllables:.2%}")
    assert stress >= 0.998
    assert syllables >= 0.998
