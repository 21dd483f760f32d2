"""A study's codes as examples: teaching codes to train on, and validation codes to score on."""

from dataclasses import replace

import polars as pl

from claimscope.codebook.taught import standing_codes
from claimscope.errors import ClaimscopeError
from claimscope.nlp.tuning.examples import Examples, read_examples
from claimscope.nlp.tuning.options import ExampleOptions
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import DRAWN_ITEMS
from claimscope.validation.code_log import latest_codes
from claimscope.validation.draw_log import read_coding
from claimscope.validation.reliability import consensus


def study_examples(study: StudyFolder, options: ExampleOptions, *, to_score: bool) -> Examples:
    """The two sorts are never mixed, but a study that has only one gives that."""
    found = {"teaching": _teaching_codes(study), "validation": _validation_codes(study)}
    sorts = [sort for sort, codes in found.items() if codes.height]
    if not sorts:
        raise ClaimscopeError(
            f"{study.path} has no coded passages. Draw some with `claimscope sample --teach`, and "
            "record their codes with `claimscope teach`."
        )
    sort = sorts[-1 if to_score else 0]
    if not to_score and sort == "validation":
        log.warning(
            "The study has no teaching codes, so this trains on its validation codes. Validate "
            "the tuned model on a new sample: these will flatter it."
        )
    elif not to_score and "validation" in sorts:
        log.warning("This trains on the teaching codes only, so the validation codes still hold.")
    # Windows of one article overlap, so an article stays on one side of the split.
    examples = read_examples(found[sort].drop("kinds"), replace(options, split_by="article"))
    kinds = sorted({kind for each in found[sort]["kinds"].to_list() for kind in each})
    return replace(examples, account=examples.account | {"codes": sort, "coder_kinds": kinds})


def _teaching_codes(study: StudyFolder) -> pl.DataFrame:
    """These know their article only by its headline."""
    return standing_codes(study).select(
        "claim", "passage", "code", article="headline", kinds=pl.concat_list("kind")
    )


def _validation_codes(study: StudyFolder) -> pl.DataFrame:
    if not study.has(DRAWN_ITEMS):
        return pl.DataFrame()
    codes = latest_codes(study)
    # The encoder would see only the start of a whole article.
    items = read_coding(study, DRAWN_ITEMS).filter(whole=False)
    items = items.select("item", "statement", "passage", "article")
    kinds = codes.group_by("item").agg(kinds="kind")
    return consensus(codes).join(items, on="item").join(kinds, on="item")
