"""How the study was made, from its own record: the inputs, the method and the settings."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from claimscope import __version__
from claimscope.codebook.storage import read_records
from claimscope.reporting.overview import Overview
from claimscope.wording import count, counted, day, listed, shortened


def input_accounts(overview: Overview) -> list[dict[str, Any]]:
    """For each corpus, its files and outcomes: counts that add up to the rows read."""
    manifest, accounts = overview.study.manifest, []
    if account := manifest.get("discover", {}).get("posts"):
        reasons = overview.study.scan("assignments.parquet").group_by("reason").len().collect()
        placed = reasons.filter(pl.col("reason").is_null())["len"].sum()
        outcomes = [("Given a claim", placed)]
        for reason, rows in reasons.drop_nulls().sort(-pl.col("len").cast(int), "reason").rows():
            kind = "Set aside" if reason in account["set_aside"] else "No claim"
            outcomes.append((f"{kind} ({reason})", rows))
        outcomes.sort(key=lambda outcome: outcome[0].startswith("Set aside"))
        accounts.append(account | {"name": "Posts", "outcomes": outcomes})
    if account := manifest.get("trace", {}).get("articles"):
        matched = overview.study.scan("matches.parquet").select("row").unique().collect().height
        outcomes = [
            ("Searched, with a passage close to a claim", matched),
            ("Searched, with no such passage", account["rows_used"] - matched),
            *((f"Set aside ({reason})", rows) for reason, rows in account["set_aside"].items()),
        ]
        accounts.append(account | {"name": "Articles", "outcomes": outcomes})
    return accounts


def methods_paragraph(overview: Overview) -> str:
    manifest = overview.study.manifest
    sentences = [
        *_corpora(overview),
        *_codebook(overview),
        *_tracing(overview),
        *_enrichment(overview),
        manifest.get("estimates", {}).get("methods"),
        (overview.validation() or {}).get("methods"),
    ]
    return " ".join(filter(None, sentences))


def _corpora(overview: Overview) -> Iterator[str]:
    described = []
    for name, noun, source in (("posts", "posts", "groups"), ("news", "news articles", "outlets")):
        if corpus := overview.corpora.get(name):
            text = counted(corpus["texts"], noun)
            if groups := overview.group_count(name):
                text += f" from {counted(groups, source)}"
            if corpus["first"]:
                text += f" ({day(corpus['first'])} to {day(corpus['last'])})"
            described.append(text)
    manifest = overview.study.manifest
    if described:
        version = manifest.get("claimscope", __version__)
        yield f"We analysed {listed(described)} with claimscope {version}."
    if "encoder" in manifest:
        yield (
            "Links and retweet prefixes were removed, and texts were embedded with "
            f"{_model(manifest['encoder'])}."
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
    edits = {
        "reworded": sum(bool(claim.found_statement) and not claim.as_found for claim in live),
        "added": sum(not claim.found_statement for claim in live),
        "merged": sum(claim.status == "merged" for claim in claims),
        "dropped": sum(claim.status == "dropped" for claim in claims),
    }
    made = listed([f"{action} {count(number)}" for action, number in edits.items() if number])
    if themes := overview.claims["theme_id"].drop_nulls().n_unique():
        size += f" in {counted(themes, 'themes')}"
    yield f"The codebook holds {size}" + (f"; the researchers {made}." if made else ", unedited.")


def _tracing(overview: Overview) -> Iterator[str]:
    manifest = overview.study.manifest
    if not (traced := manifest.get("trace")):
        return
    settings = traced["settings"]
    yield (
        f"Articles were cut into {counted(traced['windows'], 'sliding windows')} of "
        f"{counted(settings['window'], 'sentences')}. A window was matched to every claim with "
        f"which its cosine similarity reached {settings['threshold']:g}; where overlapping windows "
        "matched the same claim, one was kept."
    )
    if traced.get("windows_cut"):
        yield f"The encoder’s length limit cut short {counted(traced['windows_cut'], 'windows')}."
    if not overview.judged:
        yield "Stance was not judged, so a match may deny its claim or only share its subject."
        return
    yield (
        f"A stance model, {_model(manifest['stance_model'])}, judged whether each matched passage "
        "agreed with the claim, disagreed or did neither; only agreement counts as repeating it."
        if "stance_model" in manifest
        else ""
    )
    if traced.get("not_judged"):
        yield (
            f"It could not judge {counted(traced['not_judged'], 'passages')}, which count "
            "neither as repeats nor as denials."
        )


def _enrichment(overview: Overview) -> Iterator[str]:
    manifest = overview.study.manifest
    chosen = manifest.get("enrich", {}).get("settings", {}) if "trace" in manifest else {}
    if chosen.get("speakers") and overview.judged:
        yield (
            "Agreeing and disagreeing passages were credited to a speaker, or to the paper itself, "
            "by rules over dependency trees and quotation marks."
        )
    if chosen.get("sentiment"):
        yield "Each matched passage was given a score from −1 to 1 by claimscope’s sentiment model."
    if chosen and (metaphors := manifest["enrich"]["metaphors"]):
        yield (
            f"Each mention of the group ({shortened(metaphors['mentions'], 200)}) was masked, and "
            f"the probabilities that {metaphors['model']} gave to each metaphor category’s words "
            "were summed (Card et al. 2022)."
        )


def _model(record: dict[str, Any]) -> str:
    revision = record.get("revision")
    precision = (record.get("precision") or "").partition(" ")[0]  # The settings give the rest.
    details = [f"revision {revision[:10]}" if revision else None, precision]
    known = ", ".join(filter(None, details))
    return f"{record['name']} ({known})" if known else str(record["name"])


def settings_rows(overview: Overview) -> list[tuple[str, str]]:
    """Each step's recorded settings, and each model's identity."""
    manifest = overview.study.manifest
    records = {
        step: manifest.get(step, {}).get("settings")
        for step in ("discover", "trace", "enrich", "estimates")
    }
    records |= {model: manifest.get(model) for model in ("encoder", "stance_model")}
    return [
        (
            name,
            "; ".join(
                f"{key} = {_plain(value)}"
                for key, value in record.items()
                if value not in (None, [])
            ),
        )
        for name, record in records.items()
        if record
    ]


def _plain(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
