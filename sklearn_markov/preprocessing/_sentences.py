"""Sentences and tokens of a raw Portuguese text."""

import re
import unicodedata
from collections.abc import Iterator

# Their full stop ends no sentence, and they are said in full.
_ABBREVIATIONS = {
    "art": "artigo",
    "arts": "artigos",
    "av": "avenida",
    "dr": "doutor",
    "dra": "doutora",
    "drs": "doutores",
    "eng": "engenheiro",
    "exma": "excelentíssima",
    "exmo": "excelentíssimo",
    "prof": "professor",
    "profa": "professora",
    "pág": "página",
    "págs": "páginas",
    "sr": "senhor",
    "sra": "senhora",
    "srs": "senhores",
    "sta": "santa",
    "sto": "santo",
    "tel": "telefone",
    "vol": "volume",
}

_LETTER = "[a-zà-öø-\u024f\u1e00-\u1eff]"
# Web and e-mail addresses are dropped, without the punctuation that follows them.
_ADDRESS = r"""
    (?<![\w.+-])
    (?: (?: (?:https?|ftp):// | www\. | [\w.+-]{1,64}@ ) [\w-]+ (?:\.[\w-]+)*
      | (?:[a-z0-9-]{1,63}\.){1,4}
        (?: (?:com|org|net|gov|edu) (?:\.[a-z]{2})? | br|pt ) \b )
    (?: [/?:\#] \S* [\w/=] | / )?
"""
_TOKEN = re.compile(
    rf"""
    (?: {_ADDRESS} )
  | (?P<abbreviation> {"|".join(_ABBREVIATIONS)} ) \.(?!\.)
  | (?P<initials> (?:[a-z]\.){{2,}} | [b-df-hj-np-tv-z]\. ) (?!\.)
  | (?P<word> {_LETTER}+ (?:['-]{_LETTER}+)* )
  | (?P<number> \d+ (?:\.\d+)* (?: \.[ºª°] | h(?!{_LETTER}) )? )
  | (?P<end> [.!?…\u2029] | \n[^\S\n]*\n )
    """,
    re.VERBOSE,
)

# Composing accents takes quadratic time in the length of a pile of them.
_PILED_MARKS = re.compile(r"([^\w\s\x00-\x7f]{30})[^\w\s\x00-\x7f]+")
_INVISIBLE = re.compile("[\u00ad\u0300-\u036f\u200b-\u200d\u2060\ufeff]")
_APOSTROPHE = re.compile("[\u2019\u02bc\u00b4]")
_HYPHEN = re.compile("[\u2010\u2011]")


def split_sentences(text: str) -> Iterator[list[str]]:
    """Yield the lower-case tokens of each sentence that has any."""
    tokens: list[str] = []
    for abbreviation, initials, word, _, end in _TOKEN.findall(_normalize(text)):
        if word:
            tokens.append(word)
        elif abbreviation:
            tokens.append(_ABBREVIATIONS[abbreviation])
        elif initials:
            tokens.append(initials.replace(".", ""))
        elif end and tokens:
            yield tokens
            tokens = []
    if tokens:
        yield tokens


def _normalize(text: str) -> str:
    text = unicodedata.normalize("NFC", _PILED_MARKS.sub(r"\1", text.casefold()))
    return _HYPHEN.sub("-", _APOSTROPHE.sub("'", _INVISIBLE.sub("", text)))
