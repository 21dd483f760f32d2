"""From posts to a codebook of claims, found or given, and each post's claims."""

from typing import cast

import polars as pl

from claimscope.codebook.claims import Claim
from claimscope.codebook.keywords import load_tokenizer
from claimscope.codebook.storage import save_codebook
from claimscope.corpus.corpus import Corpus
from claimscope.corpus.options import Source
from claimscope.discovery import clustering, coverage
from claimscope.discovery.forecast import forecast_discovery, forecast_placing
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.restating import Restater
from claimscope.discovery.stability import RESAMPLES
from claimscope.discovery.succession import (
    adopt,
    by_centroids,
    by_matching,
    coded_statements,
    with_regions_held,
)
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.sample import draw
from claimscope.errors import ClaimscopeError, import_extra, option
from claimscope.matching.applying_edits import (
    assign_and_save,
    placing_method,
    read_saved,
    replace_claims,
)
from claimscope.matching.assigning import fitted_assigner, plain_assigner
from claimscope.matching.assignment_rule import Rule, save_rule
from claimscope.matching.languages import for_language
from claimscope.matching.models import open_encoder, open_judge, record_precisions
from claimscope.matching.posts import Posts, PostTexts
from claimscope.matching.stance import Judge
from claimscope.matching.unjudged import placeable, write_unjudged
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import Draft
from claimscope.study.schema import POSTS, DiscoverChoices, DiscoverRecord, InputRecord, matcher_fit
from claimscope.wording import counted

_MOST_NUMBERS = 2**27  # In the vectors fitted on, which matters for wide encoders such as tf-idf.


def discover_into(
    draft: Draft,
    corpus: Corpus,
    settings: DiscoverSettings,
    own: Source | None = None,
    then_news: bool = False,
    finds: bool = True,
) -> None:
    """With ``own``, the researcher's codebook, or without ``finds``, no claims are found.

    ``then_news`` says that the draft's passages will be traced next, for the estimate.
    """
    corpus.require_used("posts")
    posts = Posts(corpus.table)
    # What would fail at the end of a long run should fail now.
    codebook, sheet = read_saved(draft)
    given: list[str] = []
    if own is not None:
        settings.refuse_finding()
        replace_claims(codebook, own)
    if own is not None or not finds:
        given = clean(pl.Series([claim.statement for claim in codebook.live()])).to_list()
    _check_enough(posts, settings)
    load_tokenizer(settings.tokenizer)
    if settings.reduce == "umap":
        import_extra("umap", "umap", option("reduce", "umap"))
    settings = for_language(settings, posts.texts, stance=settings.reads_stance)
    restater = Restater(draft, settings) if settings.writer is not None else None
    judge = open_judge(draft, settings.stance_model) if settings.reads_stance else None
    if judge:
        _check_readable(posts, given, judge)
    old_encoder = draft.manifest.get("encoder")
    encoder = open_encoder(draft, settings.encoder, given + posts.texts)
    corpus.table.write_parquet(draft.new_file(POSTS))
    write_unjudged(draft, "posts", judge)
    posts = placeable(draft, posts, judge, settings.keep_all)
    _check_enough(posts, settings)
    texts = PostTexts(posts, encoder)
    forecast_discovery(draft, texts, judge, settings, len(given), then_news)

    # In the order that the format declares, whatever the order of the options.
    chosen = dict.fromkeys(DiscoverChoices.__annotations__) | settings.record()
    found: list[Claim]
    if given:
        chosen["method"] = "codebook"
        found, rule, fitted = [], coverage.rule_for(encoder, settings), 0
    else:
        found, rule, fitted = _find(posts, encoder, judge, settings)
    if restater:
        restater.restate(found, judge)
    record: DiscoverRecord = {
        "settings": cast(DiscoverChoices, chosen),
        "posts": cast(InputRecord, corpus.account),
        "distinct_texts": len(posts.texts),
        "fitted_texts": fitted,
        "stance_model": draft.manifest["stance_model"] if judge else None,
        "writer": None,
    }
    draft.manifest["discover"] = record

    if found:  # The spreadsheet may have been saved meanwhile.
        codebook, sheet = read_saved(draft)
    if not old_encoder or old_encoder["revision"] != draft.manifest["encoder"]["revision"]:
        for claim in codebook.claims.values():
            claim.centroid = None
    kept = ""
    if found:
        familiarity = by_centroids(encoder)
        if judge:
            strict = Rule()
            familiarity = by_matching(lambda old: fitted_assigner(draft, old, strict, texts, judge))
        earlier, coded = len(codebook.live()), coded_statements(draft)
        adopt(codebook, found, familiarity, settings.claims, coded)
        if restater:
            restater.label(codebook, coded, judge)
            record["writer"] = restater.record(codebook)
        if earlier:
            kept = (
                f" The codebook already held {counted(earlier, 'claims')}, which were kept, and "
                f"gained {len(codebook.live()) - earlier or 'none'} from this run."
            )
        rule = with_regions_held(rule, codebook, encoder)
    record["methods"] = _methods(record, rule, len(found)) + kept
    if judge:
        assigner = fitted_assigner(draft, codebook, rule, texts, judge)
        forecast_placing(draft, texts, assigner.matcher)
    else:
        assigner = plain_assigner(codebook, rule, encoder)
        draft.remove(matcher_fit("posts"))
    assign_and_save(draft, assigner, posts, settings)
    record["texts_cut"] = int(posts.weights[posts.cut].sum())
    record["vector_precisions"] = sorted(encoder.store.precisions)
    record_precisions(draft, encoder, judge)
    save_rule(draft, rule)
    save_codebook(draft, codebook, sheet)


def _find(
    posts: Posts, encoder: VectorCache, judge: Judge | None, settings: DiscoverSettings
) -> tuple[list[Claim], Rule, int]:
    """Claims and their rule, and how many distinct texts were drawn to find them."""
    most = coverage.MOST_DRAWN if judge else clustering.most_texts(settings)
    most = min(most, _MOST_NUMBERS // encoder.encode(posts.texts[:1]).shape[1])
    most = max(most, 3 * (settings.claims or 0))
    sample = posts.sample(draw(posts.weights, most, settings.seed), encoder)
    if judge:
        return *coverage.find_claims(sample, encoder, judge, settings), len(sample)
    return *clustering.find_clusters(sample, settings), len(sample)


def _methods(record: DiscoverRecord, rule: Rule, count: int) -> str:
    """How the claims were found and the posts placed, for a methods section."""
    settings = record["settings"]
    placing = placing_method(settings["cutoff"], keep_all=rule.keep_all)
    if not count:
        return f"The posts were coded with the researchers’ own codebook. {placing}"
    fitted = f"{record['fitted_texts']:,} of the {record['distinct_texts']:,} distinct posts"
    if record["stance_model"]:
        found = (
            f"From {fitted}, {count:,} sentences or clauses were chosen as claims, by greedy "
            "coverage of the posts near them and a stance model's reading of some of those. "
            f"{placing}"
        )
    else:
        found = (
            f"{fitted} were grouped into {count:,} clusters by {settings['method']}, "
            "without regard to stance, and each was stated by the post nearest its centroid."
        )
    if writer := record["writer"]:
        found += (
            f" The language model {writer['name']} reworded {writer['written']:,} of them, and "
            f"labelled {counted(writer['labelled'], 'claims')}."
        )
    return (
        f"{found} Stability is the mean Jaccard overlap of a claim's posts with the closest "
        f"claim in each of {RESAMPLES} resamples."
    )


def _check_readable(posts: Posts, given: list[str], judge: Judge) -> None:
    judge.require_readable(given)
    if judge.can_read(posts.texts[:: max(1, len(posts.texts) // 200)]).mean() < 0.5:
        plain = "" if given else f" Or use {option('method', 'kmeans')}, which reads no stance."
        raise ClaimscopeError(f"{judge.language_error('Most posts are')}{plain}")


def _check_enough(posts: Posts, settings: DiscoverSettings) -> None:
    if not posts.texts:
        raise ClaimscopeError(
            f"None of the {len(posts.rows):,} posts has any words once links are taken out. "
            f"Name the right column with {option('text')}."
        )
    if settings.claims and settings.claims > len(posts.texts):
        raise ClaimscopeError(
            f"{settings.claims:,} claims were asked for, but there are only "
            f"{len(posts.texts):,} distinct posts. Lower {option('claims')}, or leave it out."
        )
