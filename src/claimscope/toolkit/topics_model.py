"""A fitted topic model with its results: using it again, saving it and loading it."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from numpy.typing import NDArray

from claimscope import __version__
from claimscope.corpus.guard import protect
from claimscope.corpus.options import ReadOptions
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError
from claimscope.files import writing_folder
from claimscope.nlp.terms.model_files import model_bytes, opened_model
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.topics.description import Model, document_table, topic_table, word_table
from claimscope.nlp.topics.lda import LdaModel
from claimscope.nlp.topics.lsa import LsaModel
from claimscope.nlp.topics.summary import TopicTables
from claimscope.options import with_options
from claimscope.toolkit.topics_input import Documents, TopicSource, known_terms
from claimscope.toolkit.topics_page import topic_page
from claimscope.toolkit.topics_shares import share_table

MODEL_FILE, RECORD_FILE, PAGE_FILE = "model.safetensors", "topics.json", "topics.html"
_TABLE_FILES = {
    "topics": "topics.csv",
    "words": "words.csv",
    "documents": "documents.parquet",
    "shares": "shares.csv",
    "trace": "trace.csv",
    "comparison": "comparison.csv",
}
_WHOLE_NUMBERS = ("topic", "topics", "rank", "documents", "iteration")
_DECIMALS = (
    *("share", "share_low", "share_high", "weight", "alpha", "explained", "singular_value"),
    *("coherence", "umass", "diversity", "perplexity", "log_likelihood", "per_token"),
)
_LEAST_SCORED = 100  # Tokens. A perplexity on fewer would be noise.


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel(TopicTables):
    """The tables of ``TopicTables``, and the model behind them."""

    model: Model
    terms: list[str]
    rules: TermRules | None

    @property
    def topic_terms(self) -> NDArray[np.float32]:
        """Topics by ``terms``: p(term | topic) for LDA, and the loadings for LSA."""
        return self.model.loadings.T

    @property
    def document_topics(self) -> NDArray[np.float32]:
        """Documents by topics: shares for LDA, and coordinates for LSA."""
        return self.documents.select(r"^topic_\d+$").to_numpy()

    @with_options
    def infer(
        self, source: TopicSource, period: str | None = None, *, reading: ReadOptions
    ) -> TopicModel:
        """The same topics, with tables that describe other texts.

        ``period`` is the calendar period of their shares; by default, the model's own.
        """
        documents = known_terms(source, reading, self.terms, self.rules)
        record = self.record | {"fitted_on": self.record.get("fitted_on", self.record["input"])}
        record |= {"perplexity": None, "log_likelihood_per_token": None}
        if isinstance(self.model, LdaModel) and documents.counts.sum() >= _LEAST_SCORED:
            record["perplexity"] = self.model.perplexity(documents.counts)
        record["settings"] = record["settings"] | ({"period": period} if period else {})
        return describe(self.model, documents, record)

    @with_options
    def perplexity(self, source: TopicSource, *, reading: ReadOptions) -> float:
        """Perplexity on other texts: half of each one's tokens predict the other half."""
        if not isinstance(self.model, LdaModel):
            raise ClaimscopeError("LSA gives no probabilities, so it has no perplexity.")
        return self.model.perplexity(known_terms(source, reading, self.terms, self.rules).counts)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the tables, the model and the page. Returns the page's path."""
        folder = check_folder(folder)
        details = {"terms": self.terms, "rules": self.rules and self.rules.record()}
        files = (RECORD_FILE, MODEL_FILE, PAGE_FILE, *_TABLE_FILES.values())
        with writing_folder(folder, replaced=files) as draft:
            for name, file in _TABLE_FILES.items():
                if (table := getattr(self, name)) is not None:
                    write_table(table, draft / file)
            model = model_bytes(self.model.to_arrays(), details | {"record": self.record})
            (draft / MODEL_FILE).write_bytes(model)
            (draft / RECORD_FILE).write_text(json.dumps(self.record, indent=2), encoding="utf-8")
            (draft / PAGE_FILE).write_text(topic_page(self), encoding="utf-8")
        return folder / PAGE_FILE

    def __repr__(self) -> str:
        record, shown = self.record, self.topics.head(20)
        lines = [
            f"{self.topics.height:,} topics in {record['texts']:,} texts, {record['tokens']:,} "
            f"tokens and {len(self.terms):,} terms.",
            *(f"{topic}. {words or ''}" for topic, words in shown["topic", "words"].iter_rows()),
        ]
        if shown.height < self.topics.height:
            lines.append(f"And {self.topics.height - shown.height:,} more")
        scores = {
            "Log likelihood per token": record["log_likelihood_per_token"],
            "Perplexity" if "fitted_on" in record else "Held-out perplexity": record["perplexity"],
            "Mean coherence (NPMI)": record["coherence"],
        }
        lines += [f"{name}: {value:,.3f}" for name, value in scores.items() if value is not None]
        return "\n".join(lines)


def describe(
    model: Model,
    documents: Documents,
    record: dict[str, Any],
    trace: pl.DataFrame | None = None,
    comparison: pl.DataFrame | None = None,
) -> TopicModel:
    counts = documents.counts
    scores = model.infer(counts)
    words = word_table(model, documents.terms)
    topics = topic_table(
        model, words, counts, scores, documents.table.get_column("text", default=None)
    )
    rows = document_table(documents.table, counts, scores)
    shares = None
    if isinstance(model, LdaModel):
        shares = share_table(rows, scores, record["settings"]["period"])
    record = record | {
        "claimscope": __version__,
        "input": documents.account,
        "texts": rows["reason"].null_count(),
        "tokens": int(counts.sum()),
        "terms": len(documents.terms),
        "coherence": topics["coherence"].mean(),
    }
    tables = (topics, words, rows, shares, trace, comparison)
    return TopicModel(*tables, record, model, documents.terms, documents.rules)


def load_topics(
    folder: str | PathLike[str], tokenizer: Callable[[str], Iterable[str]] | str | None = None
) -> TopicModel:
    """Open what ``fit_topics`` saved. A model made with your own ``tokenizer`` needs it again."""
    folder = Path(folder).expanduser()
    with opened_model(folder / MODEL_FILE, "topic model") as (arrays, details):
        record, terms = details["record"], details["terms"]
        model = (LsaModel if record["settings"]["method"] == "lsa" else LdaModel).from_arrays(
            arrays
        )
        if len(model.loadings) != len(terms):
            raise ValueError("the terms do not fit the topics")
        rules = details["rules"] and TermRules.from_record(details["rules"], tokenizer)
    tables: dict[str, Any] = {name: _table(folder / file) for name, file in _TABLE_FILES.items()}
    return TopicModel(**tables, record=record, model=model, terms=terms, rules=rules)


def check_folder(folder: str | PathLike[str], *sources: object) -> Path:
    """Refuse a place where saving would replace files that are not an earlier model's."""
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise ClaimscopeError(f"{folder} is a file. Name a folder for the topics.")
    for file in (RECORD_FILE, MODEL_FILE, PAGE_FILE, *_TABLE_FILES.values()):
        protect(folder / file, *sources)
    if not (folder / RECORD_FILE).exists():
        for file in (MODEL_FILE, PAGE_FILE, *_TABLE_FILES.values()):
            if (folder / file).exists():
                raise ClaimscopeError(
                    f"{folder} holds a {file} that claimscope did not write. Name another folder."
                )
    return folder


def _table(path: Path) -> pl.DataFrame | None:
    if not path.exists():
        return None
    if path.suffix == ".parquet":
        return pl.read_parquet(path, glob=False)
    table = read_table(path, ("topic", "topics", "iteration"), typed=False)
    dates, flags = ("period_start", "period_end"), ("partial", "chosen")
    return table.with_columns(
        cs.by_name(dates, require_all=False).str.to_date(strict=False),
        cs.by_name(flags, require_all=False).str.to_lowercase() == "true",
        cs.by_name(_WHOLE_NUMBERS, require_all=False).cast(pl.Int64, strict=False),
        cs.by_name(_DECIMALS, require_all=False).cast(pl.Float64, strict=False),
    )
