"""One fit at four levels: areas, themes, claims and variants."""

from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from claimscope.codebook.claims import Codebook
from claimscope.codebook.evidence import theme_name
from claimscope.codebook.storage import applied_codebook, load_codebook
from claimscope.corpus.writers import check_output, write_table
from claimscope.discovery.themes import group_centroids
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.linkage import average_linkage, smooth
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, directions, group_means, members_of, nearest
from claimscope.matching.models import reopen_encoder
from claimscope.matching.posts import Posts, study_posts
from claimscope.matching.wordings import anchors_of
from claimscope.study.folder import StudyFolder, StudyPath
from claimscope.study.schema import ASSIGNMENTS

_VARIANT_CUT = 0.15
_VARIANT_NEIGHBOURS = 3
_MOST_FITTED = 2000


def claim_levels(study: StudyPath, output: str | PathLike[str] | None = None) -> pl.DataFrame:
    """Each post's area, theme, claim and variant, with their ids. Nothing is fitted again.

    Each level lies inside the one before. Areas join related themes. Variants are the ways in
    which a claim is put, each shown by its most central post.
    """
    if output is not None:
        check_output(output, study)
    folder = StudyFolder(study)
    assignments = folder.scan(ASSIGNMENTS).select("id", "theme_id", "claim_id").collect()
    codebook = applied_codebook(folder)
    claims, encoder, posts = load_codebook(folder), reopen_encoder(folder), study_posts(folder)
    statements = claims.select("claim_id", claim="statement")
    table = (
        assignments.with_columns(posts.rows["text"])
        .join(_areas(codebook, claims, encoder), on="theme_id", how="left", maintain_order="left")
        .join(statements, on="claim_id", how="left", maintain_order="left")
    )
    variants = _variants(posts, table, encoder)
    table = table.join(variants, on=["claim_id", "text"], how="left", maintain_order="left")
    levels = ("area", "theme", "claim", "variant")
    table = table.select("id", *(name for level in levels for name in (f"{level}_id", level)))
    if output is not None:
        write_table(table, Path(output))
    return table


def _areas(codebook: Codebook, claims: pl.DataFrame, encoder: VectorCache) -> pl.DataFrame:
    claims = claims.drop_nulls("theme_id").with_columns(pl.col("size").fill_null(0) + 1)
    themes = claims.group_by("theme_id").agg(pl.first("theme"), pl.sum("size")).sort("theme_id")
    areas = np.empty(0, np.intp)
    if len(themes):
        labels = claims["theme_id"].rank("dense").to_numpy().astype(np.intp) - 1
        vectors = anchors_of([codebook.get(each) for each in claims["claim_id"]], encoder)
        means = directions(group_means(vectors, labels, claims["size"].to_numpy()))
        areas = group_centroids(means, themes["size"].to_numpy(), round(len(themes) ** 0.5))
    themes = themes.with_columns(area_id=pl.Series(areas + 1, dtype=pl.Int32))
    largest_first = themes.sort("size", descending=True, maintain_order=True)
    names = {
        area_id: theme_name([(name or "").split(",")[0] for name in group["theme"]], area_id)
        for (area_id,), group in largest_first.group_by("area_id")
    }
    area = pl.col("area_id").replace_strict(names, return_dtype=pl.String)
    return themes.select("theme_id", "theme", "area_id", area=area)


def _variants(posts: Posts, table: pl.DataFrame, encoder: VectorCache) -> pl.DataFrame:
    placed = table.select("claim_id", "text").drop_nulls().unique().sort("claim_id", "text")
    rows = posts.distinct.search_sorted(placed["text"]).to_numpy().astype(np.intp)
    ids: list[int] = []
    shown: list[str] = []
    for group in members_of(placed["claim_id"].rank("dense").to_numpy().astype(np.intp) - 1):
        labels, central = _vary(posts.sample(rows[group], encoder))
        ids += (labels + max(ids, default=0) + 1).tolist()
        shown += [central[label] for label in labels]
    return placed.with_columns(
        variant_id=pl.Series(ids, dtype=pl.Int32), variant=pl.Series(shown, dtype=pl.String)
    )


def _vary(members: Sample) -> tuple[Indices, list[str]]:
    """Group one claim's posts by what is left of them once what they share is taken away."""
    residuals = directions(members.vectors - members.vectors.mean(axis=0, dtype=np.float64))
    fitted = draw(members.weights, _MOST_FITTED, 0)
    labels = average_linkage(smooth(residuals[fitted], _VARIANT_NEIGHBOURS), _VARIANT_CUT)
    centres = directions(group_means(residuals[fitted], labels, members.weights[fitted]))
    labels, cosines = nearest(residuals, centres)
    labels = np.unique(labels, return_inverse=True)[1]
    return labels, [members.texts[rows[cosines[rows].argmax()]] for rows in members_of(labels)]
