"""Clitics, prosodic words and their rhythm code."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ._sentences import split_sentences
from ._syllables import syllabify

_END_OF_SENTENCE = "4"
_OPENING = {"0": "2", "1": "3"}

# The closed list of Galves et al. (2012), in which à, para, pelo and uma are stressed.
_UNSTRESSED_WORD = re.compile(
    r"(?:lh|[dmnt])?os?|(?:lh|[dn])?as?|aos?|lhes?|[dmst]e|vos|um|uns"
    r"|em|por|com|sem|que|e|ou|mas"
)
_VERB_WITH_PRONOUNS = re.compile(
    r"""
    (?P<verb> [^-]+ )
    (?P<pronouns> (?: - (?: [mst]e | lhes? | (?:lh|[lmnt])?[ao]s? | vos? ) ){1,3} )
    (?: - (?P<tense> eis? | emos | ás? | ão | [ií]a[ms]? | [ií]amos | íeis ) )?
    """,
    re.VERBOSE,
)


class Word(NamedTuple):
    """A word with its hyphenated pronouns; `pattern` has a 0 or 1 a syllable."""

    spelling: str
    syllables: list[str]
    pattern: str


def analyze_token(token: str) -> list[Word]:
    """Return a token's words: one, or one for each part of a compound."""
    if verb := _VERB_WITH_PRONOUNS.fullmatch(token):
        return [_analyze_verb(verb)]
    return [_analyze_word(part) for part in token.split("-")]


def code_sentences(
    text: str, analyze: Callable[[str], list[Word]]
) -> Iterator[tuple[list[Word], list[str]]]:
    """Yield the words of each sentence and the code of each word.

    `analyze` is `analyze_token` behind the caller's cache.
    """
    for tokens in split_sentences(text):
        words = [word for token in tokens for word in analyze(token)]
        # With no word left to lean on, a monosyllable is stressed: "vinte e um."
        if words[-1].pattern == "0":
            words[-1] = words[-1]._replace(pattern="1")
        codes = []
        opens = True
        for _, _, pattern in words:
            codes.append(_OPENING[pattern[0]] + pattern[1:] if opens else pattern)
            opens = "1" in pattern
        codes[-1] += _END_OF_SENTENCE
        yield words, codes


def _analyze_word(spelling: str) -> Word:
    if _UNSTRESSED_WORD.fullmatch(spelling):
        return Word(spelling, [spelling], "0")
    return _stressed_word(spelling, *syllabify(spelling.replace("'", "")))


def _analyze_verb(match: re.Match[str]) -> Word:
    syllables, stressed = syllabify(match["verb"].replace("'", ""))
    syllables += match["pronouns"].split("-")[1:]
    if match["tense"]:
        # In mesoclisis (dar-lhe-ia) the ending carries the main stress.
        ending, stressed_in_ending = syllabify(match["tense"])
        stressed = len(syllables) + stressed_in_ending
        syllables += ending
    return _stressed_word(match[0], syllables, stressed)


def _stressed_word(spelling: str, syllables: list[str], stressed: int) -> Word:
    pattern = ("0" * stressed + "1").ljust(len(syllables), "0")
    return Word(spelling, syllables, pattern)
