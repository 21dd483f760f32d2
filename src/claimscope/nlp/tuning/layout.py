"""Which columns of a table hold the texts, and which the labels."""

import re

import polars as pl

from claimscope.corpus.columns import find_column, listed, plain_name
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.corpus.vocabulary import usual_names
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.tuning.labels import is_label
from claimscope.nlp.tuning.options import ExampleOptions

TEXTS = ("first", "second", "negative")

_USUAL = (
    "anchor,positive,negative query,positive,negative anchor,positive query,positive "
    "text1,text2 sentence1,sentence2 text_a,text_b sentence_a,sentence_b question1,question2 "
    "premise,hypothesis claim,passage claim,text statement,passage key_point,argument "
    "question,answer query,passage"
)
_LAYOUTS = [names.split(",") for names in _USUAL.split()]
# The second tier may be a model's output, as in a table that `match` has written.
_LABELS = ("score label code goldlabel isduplicate", "similarity rating relatednessscore stance")


def read_layout(source: Source, options: ExampleOptions, where: str) -> pl.DataFrame:
    """Text columns named as in ``TEXTS``, then ``label`` and ``group`` where there are any."""
    layouts = [options.named] if options.named else _LAYOUTS
    expected = list(dict.fromkeys(name for layout in layouts for name in layout))
    table = read_table(
        source, expected, sheet=options.sheet, encoding=options.encoding, typed=False
    )
    for name in options.named:
        find_column(table.columns, name, required=True, where=where)
    found = [layout for layout in layouts if set(layout) <= set(table.columns)]
    if not found:
        return _without_header(table, where)
    texts = found[0]
    unread = table.filter(pl.all_horizontal(pl.col(texts).is_null()))
    if others := [layout for layout in found if unread.drop_nulls(layout).height]:
        raise ClaimscopeError(
            f"Some examples are under {listed(texts)} and others under {listed(others[0])}. "
            "Give every file the same columns."
        )
    chosen = dict(zip(TEXTS, texts, strict=False))
    if options.split_by:
        chosen["group"] = _named(table, options.split_by, where)
    if len(texts) == 2 and (label := _label_column(table.drop(texts), options, where)):
        chosen["label"] = label
        if "premise" in texts and options.scale is None:
            _refuse_class_numbers(table[label])
    return pl.DataFrame({role: table[name] for role, name in chosen.items()})


def _named(table: pl.DataFrame, name: str, where: str) -> str:
    return str(find_column(table.columns, name, required=True, where=where))


def _label_column(rest: pl.DataFrame, options: ExampleOptions, where: str) -> str | None:
    if options.label:
        return None if options.label == "none" else _named(rest, options.label, where)
    tiers = ([name for name in rest.columns if plain_name(name) in t.split()] for t in _LABELS)
    usual = next(filter(None, tiers), [])
    if len(usual) == 1:
        return usual[0]
    # Taking labelled pairs for matches would train the model on the wrong answers.
    harmless = usual_names("id", "date") | {plain_name(options.split_by or "")}
    possible = usual or [
        name
        for name in rest.columns
        if plain_name(name) not in harmless and not re.search(r"(?i)(^|[\W_])q?id\d?$", name)
    ]
    if possible:
        raise ClaimscopeError(
            f"{where} may have its labels in {listed(possible)}. Name the column with "
            f"{option('label')}, or give {option('label', 'none')} if every pair is a match."
        )
    return None


def _refuse_class_numbers(labels: pl.Series) -> None:
    if labels.str.contains(r"^\s*-?\d\s*$").any():
        raise ClaimscopeError(
            "Entailment sets number their classes in different orders. Write the labels as "
            "entailment, neutral and contradiction."
        )


def _without_header(table: pl.DataFrame, where: str) -> pl.DataFrame:
    """Two texts and a label with no header, as in the STS files: the header is the first row."""
    if table.width != 3 or not is_label(table.columns[2]) or " " not in "".join(table.columns[:2]):
        raise ClaimscopeError(
            f"{where} has the columns {listed(table.columns, 6)}. Name those that hold the texts "
            f"with {option('columns')}, or head them text1,text2 or anchor,positive,negative."
        )
    first, second, label = table.columns
    top = pl.DataFrame(
        {"first": [first], "second": [first if second == f"{first}_2" else second], "label": label}
    )
    return pl.concat([top, table.rename(dict(zip(table.columns, top.columns, strict=True)))])
