"""Syllables and stress of one Portuguese word, from its spelling."""

import re
from itertools import pairwise

_STRESS_MARKED = "áéíóúýâêîôû"
_TILDE_MARKED = "ãõ"
_VOWEL = f"[aeiouyàèìòùäëïöüåæøœāēīōū{_STRESS_MARKED}{_TILDE_MARKED}]"

# Before these, i and u are a syllable of their own though they take no accent.
_HIATUS_CONTEXT = rf"""
    nh                              # ra-i-nha
  | (?!rr|ll|lh)[lmnrz](?!{_VOWEL}) # a-in-da, ju-iz, but bair-ro
  | u$                              # sa-iu, but fei-u-ra
"""

_NUCLEUS = re.compile(
    rf"""
    (?: [qg][uü](?={_VOWEL}) | (?<!{_VOWEL})y(?={_VOWEL}) )?    # spelt as an onset
    (?P<nucleus>
        ã[eio] | õe | ^[aà]o(?=s?$)                             # mãe, pão, põe, ao
      | {_VOWEL} (?: (?<![ií])[iy] | (?<![uú])u ) (?!{_HIATUS_CONTEXT})
      | {_VOWEL}
    )
    """,
    re.VERBOSE,
)
_ONSET = re.compile(r"(?:[qg][uü]|[cln]h|[pst]h|[bcfgkp][lr]|[dtv]r|.)$")
_STRESS_MARK = re.compile(f"[{_STRESS_MARKED}]")
_TILDE = re.compile(f"[{_TILDE_MARKED}]")
_WEAK_ENDING = re.compile(r"(?:[aeo]s?|[ae]m|ens|(?<![aeo])y)$")
# These take the stress even from a base written with an accent (sómente).
_STRESSED_SUFFIX = re.compile(r"(?:mente|zinh[ao]s?)$")
_RISING_ENDING = re.compile(r"[eiou][aeo][ns]?")
_LETTER_NAMES = {
    "f": "efe",
    "h": "agá",
    "j": "jota",
    "k": "cá",
    "l": "ele",
    "m": "eme",
    "n": "ene",
    "q": "quê",
    "r": "erre",
    "s": "esse",
    "w": "dáblio",
    "x": "xis",
}


def syllabify(word: str) -> tuple[list[str], int]:
    """Split a lower-case word into syllables, and give the stressed one's index."""
    nuclei = [match.span("nucleus") for match in _NUCLEUS.finditer(word)]
    if not nuclei:
        return _spell_out(word)
    if len(nuclei) == 1:
        return [word], 0
    stressed = _find_stress(word, nuclei)
    # After the stress, two final vowels are said as one syllable: his-tó-ria.
    if stressed < len(nuclei) - 2 and _RISING_ENDING.fullmatch(word, nuclei[-2][0]):
        nuclei[-2:] = [(nuclei[-2][0], nuclei[-1][1])]
    cuts = [
        onset.start() if (onset := _ONSET.search(word, end, start)) else start
        for (_, end), (start, _) in pairwise(nuclei)
    ]
    return [word[start:end] for start, end in pairwise([0, *cuts, None])], stressed


def _find_stress(word: str, nuclei: list[tuple[int, int]]) -> int:
    """Return the index of the stressed nucleus, of two or more."""
    last = len(nuclei) - 1
    if _STRESSED_SUFFIX.search(word):
        return last - 1
    # Stress stays in the last three syllables, four before final vowels merge.
    for index in reversed(range(len(nuclei))[-4:]):
        if _STRESS_MARK.search(word, *nuclei[index]):
            return index
    # A tilde marks stress only at the end, and yields to an accent (órgão).
    if _TILDE.search(word, *nuclei[last]):
        return last
    return last - 1 if _WEAK_ENDING.search(word) else last


def _spell_out(consonants: str) -> tuple[list[str], int]:
    """Read an acronym such as PSD by its letters, with the stress on the last."""
    syllables: list[str] = []
    for letter in consonants:
        name, stressed_in_name = syllabify(_LETTER_NAMES.get(letter, f"{letter}ê"))
        stressed = len(syllables) + stressed_in_name
        syllables += name
    return syllables, stressed
