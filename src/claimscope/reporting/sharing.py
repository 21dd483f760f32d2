"""What a report without source text is made from: numbers, and words that are let in one by one."""

from dataclasses import replace
from difflib import SequenceMatcher

import polars as pl
import polars.selectors as cs

from claimscope.codebook.claims import Claim
from claimscope.codebook.storage import read_records
from claimscope.errors import option
from claimscope.progress import log
from claimscope.reporting.overview import Overview
from claimscope.reporting.quotations import UNSPACED, is_brief, quotations, words_of
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ARTICLES, CODEBOOK, POSTS, InputRecord
from claimscope.wording import named_claims

_NUMBERS = cs.numeric() | cs.boolean()
_KEYWORDS, _LONGEST_KEYWORD, _LONGEST_UNSPACED = 4, 20, 3
_LONGEST_NAME = 8  # Words.
_BARELY_CHANGED = 0.8


def for_sharing(overview: Overview, title: str | None) -> Overview:
    """The overview with its numbers, and only such words as are known to quote no text.

    A column of words that is not named here is left out, so it cannot reach the page.
    """
    study = overview.study
    keywords = _few_words("keywords").alias("keywords")
    claims, uncovered = (t.with_columns(keywords) for t in (overview.claims, overview.uncovered))
    live = read_records(study).live()
    found_themes = [claim.theme for claim in live if claim.theme and not claim.own_theme]
    theme = pl.col("theme")
    claims = claims.with_columns(
        pl.when(theme.is_in(found_themes))
        .then(_few_words("theme"))
        .otherwise(theme)
        .alias("theme"),
        # In a large corpus, some text has a claim's four keywords in a row by chance.
        fewer=overview.claims.select(_few_words("keywords", 2)).to_series(),
    )
    typed = {claim.claim_id: _typed(claim) for claim in live}
    statements = set().union(*typed.values())
    for column in (claims["theme"], claims["keywords"], claims["fewer"], uncovered["keywords"]):
        statements.update(column.drop_nulls())
    groups, group_names = _groups(study)
    names = group_names | _typed_options(study) | ({title} if title else set())
    allowed = frozenset((statements | names) - quotations(study, statements, names))

    def if_allowed(column: str, among: set[str] | frozenset[str] = allowed) -> pl.Expr:
        return pl.when(pl.col(column).is_in(list(among))).then(column)

    own = allowed & set().union(*typed.values())
    if refused := [claim_id for claim_id, its in typed.items() if its and not its & own]:
        log.warning(
            "With %s, your wording of %s is left out, since a text has nearly the same words. "
            "Give a short label in %s.",
            *(option("source_text", False), named_claims(refused), CODEBOOK),
        )
    keywords = pl.coalesce(if_allowed("keywords"), if_allowed("fewer"))
    numbered = pl.concat_str(
        pl.format("Claim {}", "claim_id"), keywords, separator=": ", ignore_nulls=True
    )
    statement, name = if_allowed("statement", own), if_allowed("name", own)
    claims = claims.select(
        _NUMBERS,
        "finding",
        keywords,
        statement=pl.coalesce(statement, name, numbered),
        name=pl.coalesce(name, statement, numbered),
        theme=pl.coalesce(if_allowed("theme"), pl.format("Theme {}", "theme_id")),
        wordings=None,
    )
    unnamed = [group for group in groups if group not in group_names or group not in allowed]
    shared = replace(
        overview,
        claims=claims,
        uncovered=uncovered.select(_NUMBERS, "kind", if_allowed("keywords")),
        allowed=allowed,
        aliases={group: f"(unnamed {number})" for number, group in enumerate(unnamed, 1)},
    )
    trends = overview.trends
    return replace(shared, trends=None if trends is None else shared.with_aliases(trends))


def _typed(claim: Claim) -> set[str]:
    """The statement and label, where they are the researcher's and not a found one retouched."""
    found = (claim.found_statement or "").casefold()
    return {
        text
        for text in (claim.statement, claim.label if claim.labelled else None)
        if text and SequenceMatcher(None, text.casefold(), found, False).ratio() < _BARELY_CHANGED
    }


def _few_words(column: str, count: int = _KEYWORDS) -> pl.Expr:
    """Single words in alphabetical order. A hashtag, or a run of Thai, may be a whole sentence."""
    word = pl.element()
    most = pl.when(word.str.contains(UNSPACED)).then(_LONGEST_UNSPACED).otherwise(_LONGEST_KEYWORD)
    single = word.filter(word.str.len_chars() <= most, ~word.str.starts_with("#"))
    words = pl.col(column).str.extract_all(r"#?\w[\w'’-]*").list.eval(single)
    few = words.list.unique(maintain_order=True).list.head(count)
    return few.list.sort().list.join(", ").replace("", None)


def _inputs(study: StudyFolder) -> dict[str, InputRecord]:
    discovered, news = study.manifest.get("discover"), study.manifest.get("news")
    records = {POSTS: discovered["posts"] if discovered else None, ARTICLES: news}
    return {table: record for table, record in records.items() if record and study.has(table)}


def _groups(study: StudyFolder) -> tuple[list[str], set[str]]:
    """Every group, and those whose names are like an outlet's or an account's.

    What names just one story may be its headline, and so may a file's name.
    """
    groups, doubtful = dict[str, None](), set()
    for table, record in _inputs(study).items():
        texts = study.scan(table).with_row_index("row").drop_nulls("group")
        sizes = texts.group_by(pl.col("group").cast(pl.String)).agg(
            stories=pl.coalesce("copy_of", "row").n_unique(),
            is_id=(pl.col("group").cast(pl.String) == pl.col("id")).any(),
        )
        rows = sizes.sort(-pl.col("stories").cast(pl.Int64), "group").collect().rows()
        words, by_file = words_of(row[0] for row in rows), record["columns"].get("group") == "file"
        for group, stories, is_id in rows:
            signs = is_brief(words[group]), stories > 1
            is_name = all(signs) if by_file else any(signs)
            groups[group] = None
            if is_id or not is_name or not 0 < len(words[group]) <= _LONGEST_NAME:
                doubtful.add(group)
    return list(groups), set(groups) - doubtful


def _typed_options(study: StudyFolder) -> set[str]:
    """The filters that set rows aside, and the words around which metaphors were sought."""
    typed = {reason for record in _inputs(study).values() for reason in record["set_aside"]}
    enriched = study.manifest.get("enrich")
    metaphors = enriched["metaphors"] if enriched else None
    return typed | ({metaphors["mentions"]} if metaphors else set())
