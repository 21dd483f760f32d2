"""Where it matters who coded or what a blank means, validate asks and records nothing."""

import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.validation.accuracy import best_value
from tests.validation.test_coding import filled


def recoded(sheet, rows, name=None):
    """The sheet with its first few codes changed."""
    other = pl.col("code").replace_strict({"agree": "neither"}, default="agree")
    code = pl.when(pl.int_range(pl.len()) < rows).then(other).otherwise("code")
    path = sheet.with_name(name or sheet.name)
    write_table(read_table(sheet).with_columns(code=code), path)
    return path


def asks(study, sheets, question, **options):
    log = study / "coding/codes.csv"
    before = log.exists() and log.read_bytes()
    with pytest.raises(ClaimscopeError, match=question):
        claimscope.validate(study, sheets, **options)
    assert before == (log.exists() and log.read_bytes())


def test_a_files_name_never_makes_or_replaces_a_coder(simulated, truth):
    (sheet,) = filled(simulated, truth, 40)
    second = recoded(sheet, 1, "sheet_v2.csv")
    asks(simulated, [sheet, second], "add coder='sheet'")
    claimscope.validate(simulated, sheet)
    asks(simulated, second, "add coder='sheet'")
    assert claimscope.validate(simulated, second, coder="sheet")["matches"]["alpha"] is None
    corrected = (simulated / "coding/codes.csv").read_bytes()
    assert claimscope.validate(simulated, sheet)["matches"]["coders"] == 1
    assert (simulated / "coding/codes.csv").read_bytes() == corrected
    asks(simulated, recoded(sheet, 6), "differs on 5 codes from an earlier sheet of that name")
    asks(simulated, sheet, "coder_kind='model'", coder="llama")
    claimscope.validate(simulated, coder="sheet", coder_kind="human")
    scores = claimscope.validate(simulated, sheet, coder="llama", coder_kind="model")["matches"]
    assert (scores["coders"], scores["unresolved"]) == (2, 0)


def test_only_sheets_that_were_dealt_together_are_known_to_have_two_coders(simulated, truth):
    ana, ben = filled(simulated, truth, 40, coders="ana,ben")
    claimscope.validate(simulated, ana, coder_kind="human")
    asks(simulated, recoded(ana, 1, "sheet-ana-final.csv"), "that 'ana' has coded")
    asks(simulated, ben, "the sheet of 'ben' with coder_kind")
    assert claimscope.validate(simulated, ben, coder_kind="human")["matches"]["coders"] == 2
    again = filled(simulated, truth, 20, "second.csv", coders="ana,ben")
    assert claimscope.validate(simulated, again)["matches"]["coders"] == 2


@pytest.mark.parametrize("kind", ["human", "model"])
def test_a_coder_of_no_stated_kind_never_meets_one_of_a_stated_kind(simulated, truth, kind):
    llama, ana = filled(simulated, truth, 40, coders="llama,ana", overlap=1)
    assert claimscope.validate(simulated, recoded(llama, 9))["labelled_by"] == "coder not stated"
    asks(simulated, ana, "First run .* coder='llama' and coder_kind", coder_kind=kind)
    asks(simulated, [], "Say whom", coder_kind="model")
    claimscope.validate(simulated, coder="llama", coder_kind="model")
    scores = claimscope.validate(simulated, ana, coder_kind=kind)["matches"]
    assert scores["unresolved"] == (9 if kind == "model" else 0)


def test_a_files_name_does_not_pass_a_persons_kind_to_another_draw(simulated, truth):
    (sheet,) = filled(simulated, truth, 20)
    write_table((whole := read_table(sheet)).head(10), sheet)
    claimscope.validate(simulated, sheet, coder_kind="human", blank="uncoded")
    write_table(whole, sheet)
    assert claimscope.validate(simulated, sheet)["labelled_by"] == "coded by people"
    sheet.unlink()
    record = claimscope.validate(simulated, filled(simulated, truth, 20))
    assert record["labelled_by"] == "coder not stated"


def test_a_name_is_one_coder_however_it_is_typed(simulated, truth):
    (sheet,) = filled(simulated, truth, 12)
    names = pl.Series(["ZOË", "Zoë.", "Zoe\u0308", " zoë", *["Zoë"] * 8])
    claimscope.validate(simulated, read_table(sheet).with_columns(coder=names))
    record = claimscope.validate(simulated, recoded(sheet, 1), coder="zoë")
    assert [(coder["name"], coder["codes"]) for coder in record["coders"]] == [("Zoë", 12)]


def test_two_draws_are_not_two_coders(simulated, truth):
    sheets = filled(simulated, truth, 15) + filled(simulated, truth, 15, "more.csv")
    assert claimscope.validate(simulated, sheets)["matches"]["coders"] == 1


def test_a_sheet_with_only_the_agreeing_rows_marked(simulated, truth):
    (sheet,) = filled(simulated, truth, 200)
    whole, agrees = read_table(sheet), pl.col("code") == "agree"
    marked = whole.with_columns(code=pl.when(agrees).then("code"))
    asks(simulated, marked, "blank='neither'")
    asks(simulated, marked.sort("code", nulls_last=True), "blank='neither'")
    asks(simulated, whole.filter(agrees), "put them back", blank="neither")
    partly = claimscope.validate(simulated, marked, blank="uncoded")["matches"]
    assert partly["coded"] == whole.filter(agrees).height
    scores = claimscope.validate(simulated, marked, blank="neither")["matches"]
    assert scores["coded"] == 200 and scores["precision"]["estimate"] < 1


@pytest.mark.parametrize(("current", "best"), [(0.5, 0.5), (0.455, 0.455), (0.7, 0.53), (0.2, 0.4)])
def test_a_tie_keeps_the_setting_or_moves_it_least(current, best):
    scores = pl.Series([0.395] * 20 + [0.535] * 20 + [0.9] * 20)
    coded = pl.DataFrame({"agreement": scores, "article": range(60)}).with_columns(
        statement=pl.lit("A claim"),
        weight=1.0,
        truth=(scores > 0.5).cast(pl.Float64),
        flagged=scores >= current,
    )
    recall = coded.filter("flagged")["truth"].sum() / 40
    assert best_value(coded, "cutoff", pl.lit(True), 0.05, current, recall)[1]["cutoff"] == best
