"""Texts to topics."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike

import numpy as np

from claimscope.corpus.options import ReadOptions
from claimscope.nlp.terms.options import TrimOptions
from claimscope.nlp.topics.fitting import fit_model
from claimscope.nlp.topics.options import TopicSettings, TopicTermOptions, topic_numbers
from claimscope.options import with_options
from claimscope.toolkit.topics_input import TopicSource, all_terms
from claimscope.toolkit.topics_model import TopicModel, check_folder, describe


@with_options
def fit_topics(
    source: TopicSource,
    k: int | str | Sequence[int],
    output: str | PathLike[str] | None = None,
    *,
    settings: TopicSettings,
    splitting: TopicTermOptions,
    limits: TrimOptions,
    reading: ReadOptions,
) -> TopicModel:
    """Fit ``k`` topics by LDA or LSA, and save them in the folder ``output`` if one is given.

    ``source`` is texts in any form that ``read`` takes, or counts: the result of ``count``, an
    array, or a ``.mtx``, ``.npz`` or ``.ldac`` file. Several values of ``k`` are compared, and the
    most coherent is kept.
    """
    numbers = topic_numbers(k)
    if output is not None:
        check_folder(output)

    documents = all_terms(source, reading, splitting, limits)
    fitted = fit_model(documents.counts, documents.terms, numbers, settings)
    used = (
        asdict(settings) | asdict(documents.limits) | {"k": numbers, "iterations": settings.passes}
    )
    record = {
        # Priors may have come as NumPy arrays.
        "settings": json.loads(json.dumps(used, default=lambda value: np.array(value).tolist())),
        "term_options": documents.rules and documents.rules.record(),
        "log_likelihood_per_token": None if fitted.trace is None else fitted.trace[-1, "per_token"],
        "perplexity": fitted.perplexity,
    }
    model = describe(fitted.model, documents, record, fitted.trace, fitted.comparison)
    if output is not None:
        model.save(output)
    return model
