"""Bringing a study of an older format up to ``FORMAT_VERSION``.

Opening such a study migrates it in a temporary folder, and leaves it as it is. Updating it
migrates the draft, so the new format is committed with the update or not at all.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, cast

import polars as pl

from claimscope.corpus.columns import plain_name
from claimscope.study.identity import article_keys
from claimscope.study.schema import (
    ARTICLES,
    ASSIGNMENTS,
    CLAIM_RECORDS,
    CODING,
    DRAW_PROBABILITIES,
    DRAWN_ITEMS,
    DRAWS,
    EDITS,
    ESTIMATE_FILES,
    FORMAT_VERSION,
    MATCHES,
    NOT_HELD,
    POST_MATCHES,
    TRACED_CLAIMS,
    Manifest,
    draw_frame,
)


class Files(Protocol):
    """A study's files, with the changes of the migrations so far."""

    def file(self, name: str) -> Path: ...
    def has(self, name: str) -> bool: ...
    def new_file(self, name: str) -> Path: ...
    def remove(self, *names: str) -> None: ...


# An older manifest is not a ``Manifest``, so only this module sees it untyped.
type StoredManifest = dict[str, Any]
type Migration = Callable[[Files, StoredManifest], None]

_REACHED = pl.Schema(
    {"article": pl.UInt64(), "statement": pl.String(), "similarity": pl.Float64()}
    | {"score": pl.Float64(), "flagged": pl.Boolean()}
)
# The built-in choices up to format 4. Any other name stood for a user's own object.
_STAGES = {
    "method": "claims kmeans dbscan hdbscan birch",
    "reduce": "none pca svd umap",
    "tokenizer": "words nouns chinese",
    "weighting": "ctfidf bm25 normalised",
    "refine": "none similarity mmr",
}
_KNOWN_SCALES = ("/all-MiniLM-L6-v2", "claimscope-claims")


def _to_format_2(files: Files, stored: StoredManifest) -> None:
    """Say of release 0.1.0's results what later ones say of themselves. No number changes."""
    _mark_size_notes(stored)
    if "trace" in stored:
        _add_cutoffs(stored["trace"]["settings"], stored)
    _convert(files, stored, _derive_post_matches, _name_what_is_varied, _complete_draws)


def _convert(files: Files, stored: StoredManifest, *steps: Migration) -> None:
    for convert in steps:
        # A missing or damaged file must not bar the study: the step that reads it explains.
        with suppress(FileNotFoundError, ValueError, KeyError, pl.exceptions.PolarsError):
            convert(files, stored)


def _mark_size_notes(stored: StoredManifest) -> None:
    """They were known by the flag that they name."""
    estimates = stored.get("estimates", {})
    if found := [note for note in estimates.get("notes", []) if "Raise --max-rows" in note]:
        estimates.setdefault("size_notes", found)


def _add_cutoffs(settings: dict[str, Any], stored: StoredManifest) -> None:
    """They were fixed: the shipped stance model had its own, and any other took a half."""
    shipped = stored.get("stance_model", {}).get("source") == "shipped"
    settings["cutoff"] = 0.55 if shipped and settings["stance"] else 0.5
    if settings["stance"]:
        settings["denial_cutoff"] = 0.5


def _derive_post_matches(files: Files, _: StoredManifest) -> None:
    """A post had one claim at most, and its probabilities were not kept."""
    assigned = pl.read_parquet(files.file(ASSIGNMENTS), columns=["id", "claim_id"], glob=False)
    unknown = pl.lit(None, pl.Float32)
    assigned.with_row_index("row").drop_nulls("claim_id").with_columns(
        agreement=unknown, disagreement=unknown, stance=pl.lit("agree")
    ).write_parquet(files.new_file(POST_MATCHES))


def _name_what_is_varied(files: Files, _: StoredManifest) -> None:
    name = ESTIMATE_FILES["thresholds"]
    table = pl.read_csv(files.file(name), infer_schema=False, glob=False)
    table.with_columns(varied=pl.lit("threshold")).write_csv(files.new_file(name), include_bom=True)


def _complete_draws(files: Files, stored: StoredManifest) -> None:
    log = json.loads(files.file(DRAWS).read_text(encoding="utf-8"))
    for record in log["draws"]:
        _add_cutoffs(record, stored)
        record["stance_model"] = stored.get("stance_model", {}).get("fingerprint")
    files.new_file(DRAWS).write_text(json.dumps(log, indent=2) + "\n", encoding="utf-8")


def _to_format_3(files: Files, stored: StoredManifest) -> None:
    """Draws now cover a whole corpus, so the older ones say what they could reach."""
    _convert(files, stored, _weigh_passages_by_their_article, _describe_draws, _list_reach)


def _weigh_passages_by_their_article(files: Files, _: StoredManifest) -> None:
    """``depth`` was only the least probability of a passage, given its article."""
    items, chances = (
        pl.read_parquet(files.file(n), glob=False) for n in (DRAWN_ITEMS, DRAW_PROBABILITIES)
    )
    chances = chances.group_by("item").agg(pl.max("probability"))
    depth = pl.col("probability") / pl.max("probability").over("article", "statement")
    items = items.join(chances, on="item", maintain_order="left")
    items = items.with_columns(depth=depth, corpus=pl.lit("news"), whole=False)
    items.drop("probability").write_parquet(files.new_file(DRAWN_ITEMS))


def _describe_draws(files: Files, _: StoredManifest) -> None:
    log = json.loads(files.file(DRAWS).read_text(encoding="utf-8"))
    for record in log["draws"]:
        claims = pl.read_parquet(files.file(draw_frame(record["draw"], "claims")), glob=False)
        record |= {"corpus": "news", "whole_corpus": False, "statements": list(claims["statement"])}
    files.new_file(DRAWS).write_text(json.dumps(log, indent=2) + "\n", encoding="utf-8")


def _list_reach(files: Files, stored: StoredManifest) -> None:
    """A draw reached its own matches, and its articles with a cosine from its floor."""

    def table(name: str) -> pl.DataFrame:
        return pl.read_parquet(files.file(name), glob=False)

    draws = json.loads(files.file(DRAWS).read_text(encoding="utf-8"))["draws"]
    near_misses = f"{CODING}/near_misses.parquet"
    keys, unit = (
        article_keys(pl.scan_parquet(files.file(ARTICLES), glob=False)),
        ["article", "statement"],
    )
    # A study that awaits a new trace has no matches, and then its draws reach nothing.
    pairs = pl.DataFrame(schema=_REACHED)
    if files.has(MATCHES) and files.has(near_misses):
        agrees = pl.col("stance") == "agree" if stored["trace"]["settings"]["stance"] else True
        matches = table(MATCHES).with_columns(flagged=agrees)
        pairs = pl.concat([matches, table(near_misses)], how="diagonal_relaxed").join(
            keys, on="row"
        )
        pairs = (
            pairs.join(table(TRACED_CLAIMS), on="claim_id")
            .group_by(unit)
            .agg(
                pl.max("similarity"),
                score=(pl.col("similarity") + pl.col("agreement").fill_null(0)).max(),
                flagged=pl.any("flagged"),
            )
        )
    for record in draws:
        articles, claims, matched = (
            draw_frame(record["draw"], part) for part in ("articles", "claims", "matches")
        )
        parts = [pairs.filter(pl.col("similarity") >= record["floor"])]
        parts += [pairs.join(table(matched), on=unit, how="semi")] if files.has(matched) else []
        reached = pl.concat(parts).join(table(articles), on="article", how="semi").unique(unit)
        reached.drop("similarity").sort(unit).write_parquet(
            files.new_file(draw_frame(record["draw"]))
        )
        files.remove(articles, claims, matched)
    files.remove(near_misses)


def _to_format_4(files: Files, stored: StoredManifest) -> None:
    """Claims have labels, parents, wordings and opposites."""
    _convert(files, stored, _add_claim_fields, _add_traced_parents, _add_ranked_parents)


def _add_claim_fields(files: Files, _: StoredManifest) -> None:
    """A column of the researcher's with one of the new names stays theirs, under another."""
    path = files.file(CLAIM_RECORDS)
    table = pl.read_parquet(path, glob=False)
    own = json.loads(pl.read_parquet_metadata(path)["own_columns"])
    taken = {"label", "parentid", "wordings", "oppositeid"}
    names = {name: "own_" * (plain_name(name) in taken) + name for name in own}
    cells = [
        json.dumps({names.get(k, k): v for k, v in json.loads(each).items()}, ensure_ascii=False)
        for each in table["cells"]
    ]
    table.with_columns(
        cells=pl.Series(cells, dtype=pl.String),
        label=pl.lit(None, pl.String),
        labelled=False,
        parent_id=pl.lit(None, pl.Int32),
        wordings=pl.lit([], pl.List(pl.String)),
        opposite_id=pl.lit(None, pl.Int32),
        split_from=pl.col("claim_id").replace_strict(
            _wholes(files), default=None, return_dtype=pl.Int32
        ),
    ).write_parquet(
        files.new_file(CLAIM_RECORDS), metadata={"own_columns": json.dumps(list(names.values()))}
    )


def _wholes(files: Files) -> dict[int, int]:
    """For each part of a split, the claim that it came from. Only the log recorded that."""
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        log = pl.read_csv(files.file(EDITS), infer_schema=False, glob=False)
        parts = log.filter(action="split from").select("claim_id", "before")
        return dict(parts.cast(pl.Int32).rows())
    return {}


def _add_traced_parents(files: Files, _: StoredManifest) -> None:
    """A traced claim ``counted`` for itself and for those merged into it by then."""
    traced = pl.read_parquet(files.file(TRACED_CLAIMS), glob=False)
    counted = {key: {words} for key, words in traced.select("claim_id", "statement").rows()}
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        records = pl.read_parquet(files.file(CLAIM_RECORDS), glob=False)
        heirs = dict(records.select("claim_id", "merged_into").rows())
        for claim_id, statement in records.select("claim_id", "statement").rows():
            heir = claim_id
            while heir and heir not in counted:
                heir = heirs[heir]
            if heir not in (None, claim_id):
                counted[heir].add(statement)
    traced.with_columns(
        parent_id=pl.lit(None, pl.Int32),
        counted=pl.Series([sorted(each) for each in counted.values()], dtype=pl.List(pl.String)),
    ).write_parquet(files.new_file(TRACED_CLAIMS))


def _add_ranked_parents(files: Files, _: StoredManifest) -> None:
    name = ESTIMATE_FILES["group_claims"]
    table = pl.read_csv(files.file(name), infer_schema=False, glob=False)
    table.with_columns(parent_id=None).write_csv(files.new_file(name), include_bom=True)


def _to_format_5(_: Files, stored: StoredManifest) -> None:
    """A study keeps its settings in one place. They follow from what each step recorded."""
    steps = {
        "discover": _discovered_with(stored),
        "trace": _traced_with(stored),
        "enrich": _enriched_with(stored),
        "estimate": stored.get("estimates", {}).get("settings", {}),
        "report": {key: stored.get("report", {}).get(key) for key in ("source_text", "title")},
        "posts": _read_with(stored.get("discover", {}).get("posts")),
        "news": _read_with(stored.get("news")),
    }
    settings = {
        step: {name: value for name, value in chosen.items() if value is not None}
        for step, chosen in steps.items()
        if step != "trace" or "trace" in stored
    }
    stored.setdefault("settings", settings)


def _discovered_with(stored: StoredManifest) -> dict[str, Any]:
    chosen = dict(stored.get("discover", {}).get("settings", {}))
    if chosen.get("method") == "codebook":
        chosen |= {"method": None, "codebook": True}
    for stage, names in _STAGES.items():
        if chosen.get(stage) not in (None, *names.split()):
            chosen[stage] = {NOT_HELD: chosen[stage]}
    return chosen


def _traced_with(stored: StoredManifest) -> dict[str, Any]:
    """A threshold that was only the default of its release and encoder is no choice to keep."""
    chosen = dict(stored.get("trace", {}).get("settings", {}))
    first_matcher = chosen.pop("denial_cutoff", None) is not None
    if first_matcher or chosen.get("stance") is False:
        known_scale = stored.get("encoder", {}).get("name", "").endswith(_KNOWN_SCALES)
        if not known_scale or chosen["threshold"] == (0.5 if first_matcher else 0.7):
            del chosen["threshold"]
        del chosen["cutoff"]
    return chosen


def _enriched_with(stored: StoredManifest) -> dict[str, Any]:
    record = stored.get("enrich", {})
    chosen = dict(record.get("settings", {}))
    if metaphors := record.get("metaphors"):
        model = metaphors["model"]
        chosen |= {
            "mentions": {key: metaphors[key] for key in ("mentions", "pattern")},
            "metaphor_categories": metaphors["categories"],
            "metaphor_model": {NOT_HELD: model} if metaphors["local"] else model,
        }
    return chosen


def _read_with(account: dict[str, Any] | None) -> dict[str, Any]:
    """The filters are known by the reasons that they gave, though two do not say their words."""
    if not account:
        return {}
    chosen: dict[str, Any] = {}
    filters = account.setdefault("filters", [])
    for reason in account["set_aside"]:
        match reason.split(" ", 1):
            case ["before" | "after" as side, day]:
                chosen["since" if side == "before" else "until"] = day
            case ["fails", condition]:
                chosen.setdefault("where", []).append(condition)
            case ["copy"]:
                chosen["copies"] = "once"
            case ["no" | "other", "keyword" | "language" as name]:
                chosen[name] = {NOT_HELD: "from an earlier release"}
            case ["no", "date"]:
                pass
            case _:
                continue
        filters.append(reason)
    return chosen


# By the format that each one reads; it leaves the next. It changes the manifest in place, and
# writes to ``new_file`` only. It leaves the codebook's spreadsheet alone, as that may hold edits.
MIGRATIONS: dict[int, Migration] = {
    1: _to_format_2,
    2: _to_format_3,
    3: _to_format_4,
    4: _to_format_5,
}


def can_migrate(version: int) -> bool:
    return all(step in MIGRATIONS for step in range(version, FORMAT_VERSION))


def migrate(files: Files, stored: StoredManifest) -> Manifest:
    """Run each migration that the study has not had, in order."""
    for version in range(stored["format_version"], FORMAT_VERSION):
        MIGRATIONS[version](files, stored)
        stored["format_version"] = version + 1
    return cast(Manifest, stored)
