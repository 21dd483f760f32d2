"""From posts to a codebook of claims."""

import dataclasses
from typing import Any

import numpy as np

from claimscope.claims.plain import find_clusters, most_texts
from claimscope.claims.sample import draw
from claimscope.claims.settings import DiscoverSettings
from claimscope.claims.succession import adopt
from claimscope.corpus.corpus import Corpus
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.errors import ClaimscopeError
from claimscope.options import refuse_unknown, take_options
from claimscope.study.assigning import Assigner, Posts
from claimscope.study.estimates import write_estimates
from claimscope.study.folder import Draft, StudyPath, updating
from claimscope.study.models import open_encoder
from claimscope.study.records import save_codebook, save_rule
from claimscope.study.study import Study
from claimscope.study.syncing import read_saved, save_assignments


def discover(posts: Source, study: StudyPath, **options: Any) -> Study:
    """Find the claims in posts, and write them to the study folder.

    The options are those of ``ReadOptions`` and ``DiscoverSettings``. Running again on the same
    folder keeps the ids of claims that are found again, and all of the researcher's edits.
    """
    settings = take_options(options, DiscoverSettings)
    reading = take_options(options, ReadOptions)
    refuse_unknown(options, DiscoverSettings, ReadOptions)
    corpus = read_corpus(posts, reading)
    corpus.require_used("posts")
    with updating(study, create=True) as draft:
        discover_into(draft, corpus, settings)
        write_estimates(draft)
    return Study(study)


def discover_into(draft: Draft, corpus: Corpus, settings: DiscoverSettings) -> None:
    corpus.require_used("posts")
    posts = Posts(corpus.table)
    _check_enough(posts, settings)
    read_saved(draft)  # A spreadsheet that cannot be read should stop the run now, not at its end.
    old_encoder = draft.manifest.get("encoder", {}).get("revision")
    encoder = open_encoder(draft, settings.encoder, posts.texts)
    sample = posts.sample(draw(posts.weights, most_texts(settings), settings.seed), encoder)
    found, rule = find_clusters(sample, settings)

    codebook, sheet = read_saved(draft)
    if old_encoder != draft.manifest["encoder"]["revision"]:
        for claim in codebook.claims.values():
            claim.centroid = None
    ids = adopt(codebook, found)
    if rule.exemplar_claims is not None:
        by_number = np.array([0, *(ids[number] for number in sorted(ids))])
        rule = dataclasses.replace(rule, exemplar_claims=by_number[rule.exemplar_claims])
    draft.manifest["discover"] = {
        "settings": settings.record(),
        "posts": corpus.account,
        "distinct_texts": len(posts.texts),
        "fitted_texts": len(sample),
    }
    assignments = Assigner(codebook, rule, encoder).assign(posts, settings)
    corpus.table.write_parquet(draft.new_file("posts.parquet"))
    save_assignments(draft, codebook, assignments)
    save_rule(draft, rule)
    save_codebook(draft, codebook, sheet)


def _check_enough(posts: Posts, settings: DiscoverSettings) -> None:
    if not posts.texts:
        raise ClaimscopeError(
            f"None of the {len(posts.rows):,} posts has any words once links are taken out. "
            "Name the right column with --text."
        )
    if settings.claims and settings.claims > len(posts.texts):
        raise ClaimscopeError(
            f"{settings.claims:,} claims were asked for, but there are only "
            f"{len(posts.texts):,} distinct posts. Lower --claims, or leave it out."
        )
