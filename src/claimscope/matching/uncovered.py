"""The largest groups of posts that no claim covers, which show what the codebook may lack."""

from dataclasses import replace
from math import isqrt

import numpy as np
import polars as pl

from claimscope.codebook.evidence import central_texts
from claimscope.codebook.keywords import count_by_class, keywords
from claimscope.codebook.options import KeywordSettings
from claimscope.corpus.cells import unguard_formulas
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.linkage import average_linkage
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, directions, group_means
from claimscope.errors import ClaimscopeError
from claimscope.matching.assigning import Assigner
from claimscope.matching.assignment_rule import CHATTER, DENIES, DROPPED
from claimscope.matching.posts import Posts
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import COLUMNS, EXAMPLE_COLUMNS, UNCOVERED

POSSIBLE_CLAIM, DENIAL = "possible claim", "denial"
CLAIM_LIKE = (POSSIBLE_CLAIM, DENIAL)

_MOST_DRAWN = 3000
_MOST_PRODUCTS = 2**32  # In comparing them all, which matters for wide encoders such as tf-idf.
_FOR_THE_MEAN = 1000
_CUT = 0.15  # The mean cosine at which groups still join, once the corpus's mean is taken away.
_SAME = 0.9  # The cosine of near copies.
_FEWEST_DRAWN = 3
_MOST_CLAIM_LIKE, _MOST_OTHERS = 12, 3
_COUNTED_CHARACTERS = 1000

_NUMBERS = {"posts": pl.Int64, "share": pl.Float64, "nearest_claim_id": pl.Int32}
_SCHEMA = pl.Schema({name: _NUMBERS.get(name, pl.String) for name in COLUMNS[UNCOVERED]})


def find_uncovered(
    posts: Posts, assignments: pl.DataFrame, assigner: Assigner, settings: KeywordSettings
) -> pl.DataFrame:
    """The table ``UNCOVERED``. It reads a bounded number of vectors, and judges nothing."""
    width = assigner.encoder.encode(posts.texts[:1]).shape[1]
    most = min(_MOST_DRAWN, isqrt(_MOST_PRODUCTS // width))
    drawn, stands_for = _draw_unclaimed(posts, assignments, most, settings.seed)
    if drawn["drawn"].sum() < _FEWEST_DRAWN:
        return no_groups()
    sample = posts.sample(drawn["position"].to_numpy(), assigner.encoder)
    centred = _centred(sample.vectors, posts, assigner.encoder, settings.seed)
    labels = _cluster(sample.vectors, centred)
    sample = replace(sample, vectors=centred, weights=drawn["drawn"].to_numpy().astype(np.float64))
    centroids = directions(group_means(sample.vectors, labels, sample.weights))
    words = _keywords(sample, labels, centroids, assigner.encoder, settings)
    statements = {claim.claim_id: claim.statement for claim in assigner.codebook.live()}
    total = float(posts.weights.sum())
    rows = []
    for group in _largest(drawn.with_columns(label=labels)).iter_rows(named=True):
        label, size = group["label"], round(group["drawn"] * stands_for)
        examples = central_texts(sample, np.flatnonzero(labels == label), centroids[label])
        rows.append(
            group
            | dict(zip(EXAMPLE_COLUMNS, examples, strict=False))
            | {
                "posts": size,
                "share": round(size / total, 6),
                "keywords": ", ".join(words[label]) or None,
                "nearest_claim": statements.get(group["nearest_claim_id"]),
            }
        )
    return pl.DataFrame(rows, _SCHEMA)


def read_uncovered(study: StudyFolder) -> pl.DataFrame | None:
    """None if the posts were last placed by a release that kept no such table, or never."""
    if not study.has(UNCOVERED):
        return None
    path = study.file(UNCOVERED)
    try:
        table = pl.read_csv(path, infer_schema=False, glob=False).select(*_SCHEMA).cast(_SCHEMA)
    except pl.exceptions.PolarsError as error:
        raise _changed(study) from error
    if table.select("kind", "posts", "share").drop_nulls().height < table.height:
        raise _changed(study)
    return table.with_columns(map(unguard_formulas, table.select(pl.col(pl.String))))


def no_groups() -> pl.DataFrame:
    return pl.DataFrame(schema=_SCHEMA)


def _changed(study: StudyFolder) -> ClaimscopeError:
    return ClaimscopeError(
        f"{study.file(UNCOVERED)} has been changed. Move it out of the study; it is written "
        "again when the posts are next placed."
    )


def _draw_unclaimed(
    posts: Posts, assignments: pl.DataFrame, most: int, seed: int
) -> tuple[pl.DataFrame, float]:
    """Distinct texts with how many of their posts were ``drawn``, and what one such stands for.

    Posts are drawn evenly, and not texts by weight, so that a group's count scales to the corpus.
    """
    unclaimed = (
        assignments.select("reason", "nearest_claim_id", position=posts.positions["position"])
        .drop_nulls(["reason", "position"])
        .group_by("position")
        .agg(pl.first("reason", "nearest_claim_id"), drawn=pl.len().cast(pl.Int64))
        .sort("position")
    )
    copies = unclaimed["drawn"].to_numpy()
    if copies.sum() <= most:
        return unclaimed, 1.0
    drawn = np.random.default_rng(seed).multivariate_hypergeometric(copies, most)
    return unclaimed.with_columns(drawn=drawn).filter(drawn > 0), copies.sum() / most


def _centred(vectors: Vectors, posts: Posts, encoder: VectorCache, seed: int) -> Vectors:
    """Less what the whole corpus shares, so that one cut suits any corpus and encoder.

    The sample's own mean would not do: if one subject is left over, it would take that away.
    """
    corpus = directions(posts.vectors(draw(posts.weights, _FOR_THE_MEAN, seed), encoder))
    return directions(vectors - corpus.sum(axis=0, dtype=np.float64) / (len(corpus) + 5))


def _cluster(vectors: Vectors, centred: Vectors) -> Indices:
    """The first of a petition's near copies stands for them all.

    Linkage would join only one in each round, and centring scatters them if they fill the corpus.
    """
    same = (vectors @ vectors.T >= _SAME) | (centred @ centred.T >= _SAME)
    firsts, first_of = np.unique(same.argmax(axis=1), return_inverse=True)
    return average_linkage(centred[firsts], _CUT)[first_of]


def _keywords(
    sample: Sample,
    labels: Indices,
    centroids: Vectors,
    encoder: VectorCache,
    settings: KeywordSettings,
) -> list[list[str]]:
    """As for the claims, but without the stages that run a model."""
    tokenizer = "words" if settings.tokenizer == "nouns" else settings.tokenizer
    settings = replace(settings, tokenizer=tokenizer, refine="none")
    texts = [text[:_COUNTED_CHARACTERS] for text in sample.texts]
    counts, terms = count_by_class(texts, labels, sample.weights, len(centroids), settings)
    return keywords(counts, terms, centroids, encoder, settings)


def _largest(drawn: pl.DataFrame) -> pl.DataFrame:
    """Each group's ``kind`` and nearest claim. Chatter has a few places of its own."""
    reason, count = pl.col("reason"), pl.col("drawn")
    chatter, denies = reason.str.starts_with(CHATTER), reason == DENIES

    def mostly(condition: pl.Expr) -> pl.Expr:
        return 2 * count.filter(condition).sum().over("label") > count.sum().over("label")

    def commonest(column: str, among: pl.Expr) -> pl.Expr:
        votes = (count * among).sum().over("label", column)
        return pl.col(column).sort_by(-votes, column).first().over("label")

    groups = drawn.select(
        "label",
        drawn=count.sum().over("label"),
        kind=pl.when(mostly(chatter))
        .then(commonest("reason", chatter))
        .when(mostly(denies))
        .then(pl.lit(DENIAL))
        .when(mostly(reason == DROPPED))
        .then(pl.lit("dropped claim"))
        .otherwise(pl.lit(POSSIBLE_CLAIM)),
        nearest_claim_id=pl.when(mostly(denies))
        .then(commonest("nearest_claim_id", denies))
        .otherwise(commonest("nearest_claim_id", pl.lit(True))),
    )
    groups = groups.unique("label").filter(count >= _FEWEST_DRAWN).sort(-count, "label")
    claim_like = pl.col("kind").is_in(CLAIM_LIKE)
    return pl.concat(
        [
            groups.filter(claim_like).head(_MOST_CLAIM_LIKE),
            groups.filter(~claim_like).head(_MOST_OTHERS),
        ]
    )
