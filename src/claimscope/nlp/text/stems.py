"""Porter and Snowball stems, after a look-up table of exceptions."""

from collections.abc import Mapping

import polars as pl
import Stemmer

from claimscope.errors import ClaimscopeError

_ALIASES = {"snowball": "english", "porter2": "english"}

# Each entry is a word, then its irregular forms. Forms that are also other words, such as
# "left", "saw" and "rose", are not listed.
_IRREGULAR = """
be am is are was were been; have has had; do does did done; go goes went gone; say said
become became; begin began begun; break broke broken; bring brought; build built; buy bought
catch caught; choose chose chosen; come came; deal dealt; draw drew drawn; drive drove driven
eat ate eaten; fall fallen; feel felt; fight fought; fly flew flown; forget forgot forgotten
freeze froze frozen; get got gotten; give gave given; grow grew grown; hear heard; hide hid hidden
hold held; keep kept; know knew known; lead led; lose lost; make made; mean meant; meet met
pay paid; rise risen; run ran; see seen; seek sought; sell sold; send sent; shake shook shaken
show shown; sing sang sung; sink sank sunk; sit sat; sleep slept; speak spoke spoken; spend spent
stand stood; steal stole stolen; strike struck; take took taken; teach taught; tell told
think thought; throw threw thrown; understand understood; wear wore worn; win won
withdraw withdrew withdrawn; write wrote written
child children; man men; woman women; foot feet; tooth teeth; goose geese; mouse mice; ox oxen
wife wives; knife knives; wolf wolves; half halves; thief thieves; crisis crises; analysis analyses
criterion criteria; phenomenon phenomena; good better best; bad worse worst
"""


def stem_words(words: pl.Series, algorithm: str, exceptions: Mapping[str, str]) -> pl.Series:
    """Each word's entry in ``exceptions``, or else its stem."""
    stems = pl.Series(_stemmer(algorithm).stemWords(words.to_list()), dtype=pl.String)
    stems = stems.zip_with(stems != "", words)  # Porter leaves nothing of "s".
    if not exceptions:
        return stems
    looked_up = words.str.to_lowercase().replace_strict(dict(exceptions), default=None)
    return looked_up.fill_null(stems)


def irregular_forms(algorithm: str) -> dict[str, str]:
    """English irregular forms, each with the stem that its regular forms get."""
    stemmer = _stemmer(algorithm)
    entries = (entry.split() for entry in _IRREGULAR.strip().replace("\n", ";").split(";"))
    return {form: stemmer.stemWord(word) for word, *forms in entries for form in forms}


def _stemmer(algorithm: str) -> Stemmer.Stemmer:
    name = algorithm.lower()
    try:
        # Words arrive once each, so the stemmer's cache would only cost time.
        return Stemmer.Stemmer(_ALIASES.get(name, name), 0)
    except KeyError, UnicodeError:
        raise ClaimscopeError(
            f"There is no stemmer '{algorithm}'. Choose from: {', '.join(Stemmer.algorithms())}."
        ) from None
