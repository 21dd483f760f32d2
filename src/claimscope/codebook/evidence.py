"""What the codebook shows beside each statement: size, density, examples and keywords."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from claimscope.codebook.claims import Claim
from claimscope.codebook.keywords import count_by_class, keywords
from claimscope.codebook.options import KeywordSettings
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, Numbers, directions, members_of
from claimscope.nlp.text.stop_words import SIDE_WORDS, STOP_WORDS, VAGUE_WORDS

_MOST_COUNTED = 100_000
_EXAMPLES, _READ_BY_WRITER = 3, 6
_THEME_WORDS = 3
_LONGEST = 1000  # Characters of an example.
_NOT_WORDING = re.compile(r"[@#]\w+|\W|\d")


def describe(
    claims: list[Claim],
    texts: Sequence[str],
    weights: Numbers,
    labels: Indices,
    similarity: Vectors,
    sums: Vectors,
    encoder: Encoder,
    settings: KeywordSettings,
) -> None:
    """Fill in the claims' evidence, and name the themes that the researcher has not named.

    ``labels`` are positions in ``claims`` or -1, and ``sums`` add up each claim's vectors.
    """
    placed = np.flatnonzero(labels >= 0)
    counted = placed[draw(weights[placed], _MOST_COUNTED, settings.seed)]
    counts, terms = count_by_class(
        [texts[row] for row in counted], labels[counted], weights[counted], len(claims), settings
    )
    words = keywords(counts, terms, directions(sums), encoder, settings)
    groups = dict(enumerate(members_of(labels)))
    for label, claim in enumerate(claims):
        rows = groups.get(label, placed[:0])
        claim.size = int(weights[rows].sum())
        # The length of the members' mean is their mean cosine to their centroid.
        length = float(np.linalg.norm(sums[label]))
        claim.density = min(length / claim.size, 1.0) if claim.size else None
        nearest_first = rows[np.argsort(-similarity[rows], kind="stable")[:50]]
        claim.examples = _unlike(texts[row] for row in nearest_first)[:_EXAMPLES]
        claim.keywords = ", ".join(words[label]) or None

    themed = [label for label, claim in enumerate(claims) if claim.theme_id]
    if themed:
        _, themes = np.unique(
            [claims[label].theme_id or 0 for label in themed], return_inverse=True
        )
        members = sparse.csr_array(
            (np.ones(len(themed)), (themes, themed)), (themes.max() + 1, len(claims))
        )
        words = keywords(members @ counts, terms, directions(members @ sums), encoder, settings)
        chosen = {claim.theme_id: claim.theme for claim in claims if claim.theme}
        for label, theme in zip(themed, themes, strict=True):
            claim = claims[label]
            claim.theme = chosen.get(claim.theme_id) or theme_name(words[theme], claim.theme_id)


def central_texts(sample: Sample, rows: Indices, centroid: Vectors) -> list[str]:
    """The texts among ``rows`` that are nearest the centroid, for a language model to read."""
    nearest_first = rows[np.argsort(-(sample.vectors[rows] @ centroid), kind="stable")[:50]]
    return _unlike(sample.texts[row] for row in nearest_first)[:_READ_BY_WRITER]


def theme_name(words: list[str], theme_id: int | None) -> str:
    """The first few keywords that name a subject, and do not repeat an earlier one's stem."""
    stems: dict[str, str] = {}
    for subject in filter(None, map(_subject, words)):
        stems.setdefault(subject[:5], subject)
    return ", ".join(list(stems.values())[:_THEME_WORDS]) or f"Theme {theme_id}"


def _subject(keyword: str) -> str:
    """The keyword without the words that take a side, or nothing if it names no subject."""
    words = [word for word in keyword.lstrip("#").split() if _folded(word) not in SIDE_WORDS]
    is_vague = all(_folded(word) in STOP_WORDS or _folded(word) in VAGUE_WORDS for word in words)
    return "" if is_vague else " ".join(words)


def _folded(word: str) -> str:
    return word.casefold().replace("’", "'")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "…"


def _unlike(texts: Iterable[str]) -> list[str]:
    """The texts that differ in more than handles, hashtags and numbers."""
    first: dict[str, str] = {}
    for text in texts:
        first.setdefault(_NOT_WORDING.sub("", text).casefold() or text, _shortened(text))
    return list(first.values())
