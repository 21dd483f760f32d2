"""Which texts a model can read, and the models for a corpus that is not in English."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from claimscope.cache.store import text_keys
from claimscope.corpus.language import detect_languages
from claimscope.errors import option
from claimscope.matching.options import ModelOptions
from claimscope.progress import log

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_STANCE_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_DEFAULTS = {
    "encoder": (MULTILINGUAL_ENCODER, 480),  # With the download in MB.
    "stance_model": (MULTILINGUAL_STANCE_MODEL, 570),
}
_SAMPLED = 300


def for_language[Chosen: ModelOptions](
    chosen: Chosen, texts: Sequence[str], *, encoder: bool = True, stance: bool = True
) -> Chosen:
    """Where most texts are not English, multilingual models for those that the user left open.

    ``encoder`` and ``stance`` say which of the two are still to be chosen.
    """
    wanted = zip(_DEFAULTS, (encoder, stance), strict=True)
    unnamed = [role for role, needed in wanted if needed and getattr(chosen, role) is None]
    if not unnamed or not (language := foreign_language(texts)):
        return chosen
    for role in unnamed:
        log.warning(
            "Most texts are not in English but in '%s', so this uses %s, which is downloaded "
            "once (%s MB). Name another with %s.",
            *(language, *_DEFAULTS[role], option(role)),
        )
    return replace(chosen, **{role: _DEFAULTS[role][0] for role in unnamed})


def in_languages(texts: Sequence[str], languages: Collection[str]) -> NDArray[np.bool_]:
    """False for each text that is empty or clearly in another language."""
    if "multilingual" in languages:
        return np.array([bool(text) for text in texts], bool)
    distinct = list(dict.fromkeys(texts))
    found, known = dict(zip(distinct, detect_languages(distinct), strict=True)), {None, *languages}
    return np.array([bool(text) and found[text] in known for text in texts], bool)


def foreign_language(texts: Sequence[str]) -> str | None:
    """The commonest language, if most texts are not in English."""
    sample = [texts[n] for n in np.argsort(text_keys(texts))[:_SAMPLED].tolist()]
    counts = Counter(filter(None, detect_languages(sample)))
    del counts["en"]
    return counts.most_common(1)[0][0] if 2 * counts.total() > len(sample) else None
