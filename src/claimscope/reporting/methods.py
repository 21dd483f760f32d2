"""How the study was made, from its own record: the inputs, the method and the settings."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from claimscope import __version__
from claimscope.codebook.storage import read_records
from claimscope.codebook.taught import standing_codes
from claimscope.encoders.names import CLAIM_ENCODER, DEFAULT_ENCODER
from claimscope.matching.assignment_rule import UNREADABLE
from claimscope.matching.unjudged import unjudged_rows
from claimscope.reporting.overview import Overview
from claimscope.study.schema import (
    ASSIGNMENTS,
    MATCHES,
    DiscoverRecord,
    EnrichRecord,
    EstimatesRecord,
    InputRecord,
    ModelRecord,
    TraceRecord,
    number_type,
)
from claimscope.wording import count, counted, day, listed, shortened

_NOT_JUDGED = "Not judged, and in no share (in a language that the models do not know)"
# The settings in words that a report without source text gives. The others could be anything.
_SHARED_SETTINGS = (
    "method reduce tokenizer weighting refine period unit event "
    "name revision precision precisions fingerprint source base"
)


def input_accounts(overview: Overview) -> list[dict[str, Any]]:
    """For each corpus, its files and outcomes: counts that add up to the rows read."""
    manifest, accounts = overview.study.manifest, []
    if discovered := manifest.get("discover"):
        account = discovered["posts"]
        unjudged = pl.int_range(pl.len()).is_in(unjudged_rows(overview.study, "posts").implode())
        reason = pl.when(unjudged).then(pl.lit(UNREADABLE)).otherwise("reason").alias("reason")
        reasons = overview.study.scan(ASSIGNMENTS).select(reason).group_by("reason").len().collect()
        placed = reasons.filter(pl.col("reason").is_null())["len"].sum()
        outcomes = [("Given a claim", placed)]
        is_set_aside = pl.col("reason").is_in(list(account["set_aside"]))
        reasons = reasons.drop_nulls().sort(is_set_aside, -pl.col("len").cast(int), "reason")
        for why, rows in reasons.rows():
            if why in account["set_aside"]:
                outcomes.append((_set_aside(overview, why), rows))
            else:
                outcomes.append((_NOT_JUDGED if why == UNREADABLE else f"No claim ({why})", rows))
        accounts.append(_account(overview, account, "Posts", outcomes))
    if traced := manifest.get("trace"):
        account = traced["articles"]
        left_out = unjudged_rows(overview.study, "news")
        listed_rows = overview.study.scan(MATCHES).select("row").unique().collect()["row"]
        matched = len(listed_rows.filter(~listed_rows.is_in(left_out.implode())))
        outcomes = [
            ("Searched, with a passage shortlisted for a claim", matched),
            ("Searched, with no such passage", account["rows_used"] - matched - len(left_out)),
            *([(_NOT_JUDGED, len(left_out))] if len(left_out) else []),
            *((_set_aside(overview, why), rows) for why, rows in account["set_aside"].items()),
        ]
        accounts.append(_account(overview, account, "Articles", outcomes))
    return accounts


def _set_aside(overview: Overview, reason: str) -> str:
    return f"Set aside ({overview.shown(reason, 'by a filter')})"


def _account(
    overview: Overview, record: InputRecord, name: str, outcomes: Sequence[tuple[str, object]]
) -> dict[str, Any]:
    files = [
        {
            "name": file["name"] if overview.source_text else f"File {number}",
            "rows": file["rows"],
            "sha256": file["sha256"],
        }
        for number, file in enumerate(record["files"], 1)
    ]
    return {"name": name, "rows_read": record["rows_read"], "files": files, "outcomes": outcomes}


def methods_paragraphs(overview: Overview) -> list[str]:
    manifest = overview.study.manifest
    paragraphs = [
        " ".join(filter(None, [*_corpora(overview), *_codebook(overview), *_levels(overview)])),
        " ".join([*_tracing(overview), *_teaching(overview), *_enrichment(overview)]),
        manifest["estimates"]["methods"] if "estimates" in manifest else None,
        (overview.validation() or {}).get("methods"),
    ]
    return list(filter(None, paragraphs))


def _corpora(overview: Overview) -> Iterator[str]:
    described = []
    for name, noun, source in (("posts", "posts", "groups"), ("news", "news articles", "outlets")):
        if corpus := overview.corpora.get(name):
            text = counted(corpus["texts"], noun)
            if groups := overview.group_count(name):
                text += f" from {counted(groups, source)}"
            if corpus["first"] and corpus["last"]:
                text += f" ({day(corpus['first'])} to {day(corpus['last'])})"
            described.append(text)
    manifest = overview.study.manifest
    if described:
        version = manifest.get("claimscope", __version__)
        yield f"We analysed {listed(described)} with claimscope {version}."
    if "encoder" in manifest:
        tuned = manifest["encoder"]["name"] == CLAIM_ENCODER
        yield (
            "Links and retweet prefixes were removed, and texts were embedded with "
            f"{_model(manifest['encoder'])}{f', a tuned {DEFAULT_ENCODER}' * tuned}."
        )


def _codebook(overview: Overview) -> Iterator[str]:
    discovered = overview.study.manifest.get("discover")
    size = counted(overview.claims.height, "claims")
    if not discovered:
        yield f"The codebook of {size} was written by the researchers."
        return
    yield discovered.get("methods", "")
    claims = read_records(overview.study).claims.values()
    live = [claim for claim in claims if claim.status == "live"]
    given = discovered["settings"]["method"] == "codebook"
    edits = {
        "reworded": sum(bool(claim.found_statement) and not claim.as_found for claim in live),
        "added": 0 if given else sum(not claim.found_statement for claim in live),
        "merged": sum(claim.status == "merged" for claim in claims),
        "dropped": sum(claim.status == "dropped" for claim in claims),
        "nested": sum(bool(claim.parent_id) for claim in live),
        "gave other wordings to": sum(bool(claim.wordings) for claim in live),
    }
    made = listed([f"{action} {count(number)}" for action, number in edits.items() if number])
    if themes := overview.claims["theme_id"].drop_nulls().n_unique():
        size += f" in {counted(themes, 'themes')}"
    yield f"The codebook holds {size}" + (f"; the researchers {made}." if made else ", unedited.")


def _levels(overview: Overview) -> Iterator[str]:
    if read_records(overview.study).includes():
        yield (
            "A text counted once for a claim if it made any of its wordings, or any claim that "
            "was merged into it or lay under it."
        )


def _tracing(overview: Overview) -> Iterator[str]:
    manifest = overview.study.manifest
    if not (traced := manifest.get("trace")):
        return
    settings = traced["settings"]
    yield (
        f"Articles were cut into {counted(traced['windows'], 'sliding windows')} of "
        f"{counted(settings['window'], 'sentences')}."
    )
    if settings["threshold"] is None:
        shortlisting = (
            "For each claim, a linear model over the embeddings was fitted to a stance model’s "
            "readings of some of these windows, and shortlisted those likely to bear on the claim"
        )
    else:
        shortlisting = (
            "A window was matched to every claim with which its cosine similarity reached "
            f"{settings['threshold']:g}"
        )
    yield f"{shortlisting}; where overlapping windows matched the same claim, one was kept."
    if traced["windows_cut"]:
        yield f"The encoder’s length limit cut short {counted(traced['windows_cut'], 'windows')}."
    if not overview.judged:
        yield "Stance was not judged, so a match may deny its claim or only share its subject."
        return
    if "stance_model" in manifest:
        yield (
            f"The stance model, {_model(manifest['stance_model'])}, gave the probabilities that "
            "each such passage agreed with the claim, disagreed or did neither."
        )
    if settings["threshold"] is None:
        yield (
            "Where a claim had a long shortlist, the model read a random sample and the doubtful "
            "passages, and a regression on the embeddings predicted the rest."
        )
    if "denial_cutoff" in settings:
        yield (
            f"A passage counted as a repeat from a probability of {settings['cutoff']:g}, and as a "
            f"denial from {settings['denial_cutoff']:g} (the matcher of claimscope 0.1.0)."
        )
    else:
        yield (
            "A passage counted as a repeat or a denial, whichever was likelier, if that "
            f"probability reached {settings['cutoff']:g}."
        )
    if traced["not_judged"]:
        yield (
            f"It could not judge {counted(traced['not_judged'], 'passages')}, which count "
            "neither as repeats nor as denials."
        )


def _teaching(overview: Overview) -> Iterator[str]:
    live = pl.col("claim").is_in([claim.statement for claim in read_records(overview.study).live()])
    codes = standing_codes(overview.study).filter(live)
    if codes.height:
        by_model = codes.filter(kind="model").height
        some = "all" if by_model == codes.height else f"{by_model:,}"
        labelled = f" ({some} of them model-labelled)" if by_model else ""
        yield (
            f"For {counted(codes['claim'].n_unique(), 'claims')}, the matcher was taught by "
            f"logistic regression on {counted(codes.height, 'coded pairs')}{labelled}, which took "
            "their codes as their verdicts. None of those codes was used for validation."
        )


def _enrichment(overview: Overview) -> Iterator[str]:
    manifest = overview.study.manifest
    if "trace" not in manifest or not (enriched := manifest.get("enrich")):
        return
    if enriched["settings"]["speakers"] and overview.judged:
        yield (
            "Agreeing and disagreeing passages were credited to a speaker, or to the paper itself, "
            "by rules over dependency trees and quotation marks."
        )
    if enriched["settings"]["sentiment"]:
        yield "Each matched passage was given a score from −1 to 1 by claimscope’s sentiment model."
    if metaphors := enriched["metaphors"]:
        words = shortened(overview.shown(metaphors["mentions"], "as listed"), 200)
        yield (
            f"Each mention of the group ({words}) was masked, and "
            f"the probabilities that {metaphors['model']} gave to each metaphor category’s words "
            "were summed (Card et al. 2022)."
        )


def _model(record: ModelRecord) -> str:
    # The table of settings gives the rest of the precision.
    return f"{record['name']} (revision {record['revision'][:10]}, {number_type(record)})"


def settings_rows(overview: Overview) -> list[tuple[str, str]]:
    """Each step's recorded settings, and each model's identity."""
    manifest = overview.study.manifest
    steps: dict[str, DiscoverRecord | TraceRecord | EnrichRecord | EstimatesRecord | None] = {
        "discover": manifest.get("discover"),
        "trace": manifest.get("trace"),
        "enrich": manifest.get("enrich"),
        "estimates": manifest.get("estimates"),
    }
    records: dict[str, Mapping[str, object] | None] = {
        **{name: step["settings"] for name, step in steps.items() if step},
        "encoder": manifest.get("encoder"),
        "stance_model": manifest.get("stance_model"),
    }
    return [
        (
            name,
            "; ".join(
                f"{key} = {_plain(value)}"
                for key, value in record.items()
                if value not in (None, [])
                and (
                    overview.source_text
                    or isinstance(value, int | float)
                    or key in _SHARED_SETTINGS.split()
                )
            ),
        )
        for name, record in records.items()
        if record
    ]


def _plain(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
