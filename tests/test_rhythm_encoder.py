import pickle
import re
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

from sklearn_markov import MarkovOrderSelector
from sklearn_markov.preprocessing import PortugueseRhythmEncoder

TEXTS = ["O menino já comeu o doce.", "Dá-lho! A avó saiu à rua?", ""]
CODES = ["20103212104", "304201213304", ""]

portuguese_like = st.text("aeiouáéíóúâêôãõàüybcçdghlmnqrstz -'.,!?…\n19", max_size=60)


def encode(text):
    return PortugueseRhythmEncoder().transform([text])[0]


def annotate(*texts):
    return pd.DataFrame(PortugueseRhythmEncoder().annotate(texts))


@pytest.mark.parametrize(
    "expected",
    """
    CA-sa ca-FÉ MÉ-di-co a-MOR pa-PEL ra-PAZ jar-DIM co-MUNS tu-PI u-ru-BUS
    FA-lam HO-mem JO-vens tam-BÉM ir-MÃ co-ra-ÇÕES ÓR-gão ÍM-pe-to MÃE
    ca-DEI-ra fa-LOU pa-PÉIS so-ci-AIS MEI-o sa-Í-da PAIS pa-ÍS fei-U-ra
    ra-I-nha a-IN-da ju-IZ ca-IR ru-IM BAIR-ro sa-IU con-clu-IU xi-I-ta
    QUEI-jo Á-gua nin-GUÉM i-GUAIS a-GU-do fre-QÜEN-te fre-QUEN-te
    his-TÓ-ria SÉ-rie a-É-reo MÁ-goa DI-a pes-SO-a po-E-ta CA-os
    i-DÉI-a i-DEI-a VÔ-o VO-o LÊ-em LE-em AC-to ÓP-ti-mo an-TÓ-nio an-TÔ-nio
    ra-pi-da-MEN-te sò-MEN-te só-MEN-te pão-ZI-nho ca-fe-ZI-nho
    FI-lho a-CHAR CAR-ro PAS-so a-BRIR ins-tru-MEN-to ad-vo-GA-do
    WHIS-ky sar-NEY YORK
    """.split(),  # noqa: SIM905
)
def test_syllables_and_stress(expected):
    (row,) = annotate(expected.replace("-", "")).itertuples()
    syllables = row.syllables.split("-")
    syllables[-row.stress_from_end] = syllables[-row.stress_from_end].upper()
    assert "-".join(syllables) == expected


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("e com os amigos", "2000104"),
        ("à casa", "3304"),
        ("para uma casa", "3030304"),
        ("vinte e um", "30214"),
        ("disseram-no-lo", "210004"),
        ("vendeu-a", "2104"),
        ("dar-lhe-ia", "20104"),
        ("fá-lo-emos", "20104"),
        ("guarda-chuva", "30304"),
        ("dia-a-dia", "302104"),
        ("copo d'água", "30304"),
        ("o PSD", "200014"),
        ("Sim. Não! Já? Vai", "34343434"),
        ("Sim?!... Não", "3434"),
        ("sim, não; já: vai", "33334"),
        ("Título\n\nTexto", "3004304"),
        ("1994. 12,5%!", ""),
        (" \n", ""),
    ],
)
def test_code(text, code):
    assert encode(text) == code


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("“Olá”, disse — «adeus»…  Foi", "Olá disse adeus. Foi"),
        ("copo d\u2019água", "copo d'água"),
        ("disse\u2011lhe", "disse-lhe"),
        ("\ufeffme\u00adni\u00adno", "menino"),
        ("o\r\ndoce\r\n\r\nFim", "o doce. Fim"),
        ("custa 1.500,50 euros", "custa euros"),
        ("o 1.º dia, às 21h50", "o dia às"),
        ("O Sr. Silva e a Dra. Ana", "O senhor Silva e a doutora Ana"),
        ("J. Silva vem", "jota Silva vem"),
        ("os E.U.A. vencem", "os EUA vencem"),
        ("olá 世界 🙂 mundo", "olá mundo"),
        ("Dvořák toca", "Dvorák toca"),
    ],
)
def test_typography_does_not_matter(text, plain):
    assert encode(text) == encode(plain)


@given(st.text() | portuguese_like)
def test_any_text_gives_whole_prosodic_words_and_a_matching_table(text):
    code = encode(text)
    assert re.fullmatch(r"(?:(?:20*10*|30*)+4)*", code)
    table = annotate(text)
    assert "".join(table["code"]) == code
    assert table["n_syllables"].sum() == len(code.replace("4", ""))


@given(portuguese_like)
def test_case_accent_form_and_line_ends_do_not_matter(text):
    variant = unicodedata.normalize("NFD", text.upper()).replace("\n", "\r\n")
    assert encode(variant) == encode(text)


@pytest.mark.parametrize(
    ("unit", "symbols_per_unit"),
    [
        ("a", 1),
        ("b", 1),
        ("a-", 1),
        ("a.", 1),
        ("de ", 1),
        ("1.", 0),
        (" ", 0),
        ("\u0301\u0323", 0),
    ],
)
@pytest.mark.compiled
def test_long_runs(unit, symbols_per_unit):
    repeats = 50_000
    code = encode("\n" + unit * repeats)
    assert len(code.rstrip("4")) == symbols_per_unit * repeats


def test_annotate_locates_words():
    table = annotate("", "O mar. Vê-se")
    assert table.to_dict("list") == {
        "text": [1, 1, 1],
        "sentence": [0, 0, 1],
        "word": ["o", "mar", "vê-se"],
        "syllables": ["o", "mar", "vê-se"],
        "n_syllables": [1, 1, 2],
        "stress_from_end": [0, 1, 2],
        "code": ["2", "14", "304"],
    }


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        np.array,
        lambda texts: pd.Series(texts, index=[7, 3, 5]),
        lambda texts: pd.Series(texts, dtype="category"),
    ],
)
def test_containers(container):
    codes = PortugueseRhythmEncoder().fit_transform(container(TEXTS))
    assert codes.dtype == object
    assert codes.tolist() == CODES


def test_no_texts():
    assert PortugueseRhythmEncoder().transform([]).shape == (0,)


@pytest.mark.parametrize("method", ["fit", "transform", "annotate"])
@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ("olá", ValueError, r"pass \[text\]"),
        ([["olá"], ["adeus"]], ValueError, r"X.ravel\(\)"),
        (pd.DataFrame({"text": TEXTS}), ValueError, r'df\["text"\]'),
        (["olá", None], ValueError, "position 1 is missing.*fillna"),
        (["olá", np.nan], ValueError, "position 1 is missing"),
        (pd.Series(["olá", pd.NA], dtype="string"), ValueError, "1 is missing"),
        ([3], ValueError, "not a str: 3"),
        ([b"ola"], ValueError, "Decode"),
        ({"olá"}, TypeError, "got set"),
    ],
)
def test_bad_input_names_the_fix(method, X, error, message):
    with pytest.raises(error, match=message):
        getattr(PortugueseRhythmEncoder(), method)(X)


# check_estimator skips text transformers; its other checks feed numeric matrices.
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_estimator_tags_renamed,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_common_checks(check):
    check("PortugueseRhythmEncoder", PortugueseRhythmEncoder())


def test_is_stateless():
    encoder = PortugueseRhythmEncoder()
    check_is_fitted(encoder)
    assert encoder.fit(TEXTS) is encoder
    assert encoder.transform(TEXTS[::-1]).tolist() == CODES[::-1]
    assert vars(encoder) == vars(PortugueseRhythmEncoder())


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_pipeline_survives_clone_and_pickle(output):
    pipeline = make_pipeline(
        PortugueseRhythmEncoder(), CountVectorizer(analyzer="char"), MultinomialNB()
    )
    with config_context(transform_output=output):
        fitted = clone(pipeline).fit(["Já vi o mar", "Paralelepípedo"], ["a", "b"])
        restored = pickle.loads(pickle.dumps(fitted))
        assert restored.predict(["Não sei", "Universidade"]).tolist() == ["a", "b"]


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_a_pipeline_can_ask_for_frames(output):
    texts = ["Já vi o mar. " * 5, "O paralelepípedo caiu."]
    encoder = PortugueseRhythmEncoder().set_output(transform=output)
    codes = PortugueseRhythmEncoder().transform(texts)
    assert list(clone(encoder).transform(texts)["rhythm_sequence"]) == list(codes)
    pipeline = make_pipeline(PortugueseRhythmEncoder(), MarkovOrderSelector("bic"))
    expected = pipeline.fit_transform(texts).toarray()
    frame = pipeline.set_output(transform=output).fit_transform(texts)
    assert type(frame).__module__.startswith(output)
    assert frame.to_numpy().tolist() == expected.tolist()


@pytest.mark.parametrize(
    "address",
    [
        "https://www.publico.pt/2020/a.html?x=1&y=2#topo",
        "www.folha.uol.com.br",
        "folha.com.br/mundo/",
        "(http://localhost:8000/a.b)",
        "ana.silva@exemplo.org",
    ],
)
def test_an_address_ends_no_sentence(address):
    codes = PortugueseRhythmEncoder().transform(
        [f"Leia em {address} hoje. Veja {address}. Fim", "Leia em hoje. Veja. Fim"]
    )
    assert codes[0] == codes[1]
