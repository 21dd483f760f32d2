"""From posts to a codebook of claims."""

from typing import cast

from claimscope.codebook.keywords import load_tokenizer
from claimscope.codebook.storage import save_codebook
from claimscope.corpus.corpus import Corpus
from claimscope.discovery import clustering, coverage
from claimscope.discovery.forecast import forecast_discovery
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.restating import Restater
from claimscope.discovery.stability import RESAMPLES
from claimscope.discovery.succession import adopt
from claimscope.encoders.sample import draw
from claimscope.errors import ClaimscopeError, import_extra, option
from claimscope.matching.applying_edits import read_saved, save_assignments
from claimscope.matching.assigning import Assigner, Posts
from claimscope.matching.assignment_rule import AGREEMENT, Rule, save_rule
from claimscope.matching.models import open_encoder, open_judge, record_precisions
from claimscope.study.folder import Draft
from claimscope.study.schema import POSTS, DiscoverChoices, DiscoverRecord, InputRecord

_MOST_NUMBERS = 2**27  # In the vectors fitted on, which matters for wide encoders such as tf-idf.


def discover_into(
    draft: Draft, corpus: Corpus, settings: DiscoverSettings, then_news: bool = False
) -> None:
    """``then_news`` says that the draft's passages will be traced next, for the estimate."""
    corpus.require_used("posts")
    posts = Posts(corpus.table)
    _check_enough(posts, settings)
    # What would fail at the end of a long run should fail now.
    read_saved(draft)
    load_tokenizer(settings.tokenizer)
    if settings.reduce == "umap":
        import_extra("umap", "umap", option("reduce", "umap"))
    restater = Restater(draft, settings) if settings.writer is not None else None
    judge = open_judge(draft, settings.stance_model) if settings.reads_stance else None
    old_encoder = draft.manifest.get("encoder")
    encoder = open_encoder(draft, settings.encoder, posts.texts)
    forecast_discovery(draft, posts, encoder, judge, settings, then_news)

    most = coverage.MOST_DRAWN if judge else clustering.most_texts(settings)
    most = min(most, _MOST_NUMBERS // encoder.encode(posts.texts[:1]).shape[1])
    most = max(most, 3 * (settings.claims or 0))
    sample = posts.sample(draw(posts.weights, most, settings.seed), encoder)
    if judge:
        found, rule = coverage.find_claims(sample, len(posts.texts), encoder, judge, settings)
    else:
        found, rule = clustering.find_clusters(sample, settings)
    # In the order that the format declares, whatever the order of the options.
    chosen = dict.fromkeys(DiscoverChoices.__annotations__) | settings.record()
    record: DiscoverRecord = {
        "settings": cast(DiscoverChoices, chosen),
        "posts": cast(InputRecord, corpus.account),
        "distinct_texts": len(posts.texts),
        "fitted_texts": len(sample),
        "stance_model": draft.manifest["stance_model"] if judge else None,
        "writer": restater.restate(found, judge) if restater else None,
    }
    draft.manifest["discover"] = record
    del sample

    codebook, sheet = read_saved(draft)
    if not old_encoder or old_encoder["revision"] != draft.manifest["encoder"]["revision"]:
        for claim in codebook.claims.values():
            claim.centroid = None
    adopt(codebook, found)
    assignments = Assigner(codebook, rule, encoder, judge).assign(posts, settings)
    record["texts_cut"] = int(posts.weights[posts.cut].sum())
    record["vector_precisions"] = sorted(encoder.store.precisions)
    record_precisions(draft, encoder, judge)
    record["methods"] = _methods(record, rule, len(found))
    corpus.table.write_parquet(draft.new_file(POSTS))
    save_assignments(draft, codebook, assignments)
    save_rule(draft, rule)
    save_codebook(draft, codebook, sheet)


def _methods(record: DiscoverRecord, rule: Rule, count: int) -> str:
    """How the claims were found, for a methods section."""
    fitted = f"{record['fitted_texts']:,} of the {record['distinct_texts']:,} distinct posts"
    if rule.shortlist:
        chatter = "" if rule.keep_all or rule.filter_weights is None else ", less chatter"
        placing = (
            "Every post went to a near claim unless it was judged to deny it."
            if rule.keep_all
            else f"A post was judged against up to {rule.shortlist} claims with a cosine of at "
            f"least {rule.floor:.2f}, and went to one only if its chance of agreeing was at least "
            f"{AGREEMENT} and above its chance of disagreeing."
        )
        found = (
            f"From {fitted}{chatter}, {count:,} sentences were chosen as claims by greedy "
            f"coverage of the posts that a stance model judged to agree with them. {placing}"
        )
    else:
        found = (
            f"{fitted} were grouped into {count:,} clusters by {record['settings']['method']}, "
            "without regard to stance, and each was stated by the post nearest its centroid."
        )
    if writer := record["writer"]:
        found += f" The language model {writer['name']} reworded {writer['written']:,} of them."
    return (
        f"{found} Stability is the mean Jaccard overlap of a claim's posts with the closest "
        f"claim in each of {RESAMPLES} resamples."
    )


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
