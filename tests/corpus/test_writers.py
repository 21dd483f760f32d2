import csv
import random
import re
import subprocess
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from claimscope import ClaimscopeError, count, tokens, write_table
from claimscope.corpus import writers
from claimscope.corpus.tables import read_table

FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", "@a +cmd|x"]
TABLE = pl.DataFrame(
    {
        "id": ["1374272551317344257", "007"],
        "text": ['Café, "quoted"\n🌍', "@ann hello </script>"],
        "date": [datetime(2019, 4, 3, 10, 5, tzinfo=UTC), None],
        "day": [date(1790, 1, 8), date(2019, 4, 3)],
        "reply": [1374272551317344258, 2],
        "score": [-0.5, 1e-7],
        "tags": [["a", "b"], []],
    }
)


def test_excel_gets_text_as_text_and_ids_whole(tmp_path):
    write_table(TABLE, tmp_path / "a.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)
    assert rows[1] == (
        *TABLE.row(0)[:2], datetime(2019, 4, 3, 10, 5),
        "1790-01-08", "1374272551317344258", -0.5, "a, b"
    )  # fmt: skip
    write_table(pl.DataFrame({"=head": FORMULAS}), tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (t, "s") for t in ["=head", *FORMULAS]
    ]


def test_csv_disarms_formulas_and_leaves_mentions_and_numbers(tmp_path):
    harmless = ["@ann hello", "-5", "+1.5", "-", "it's =1"]
    write_table(pl.DataFrame({"=head": FORMULAS + harmless}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == [f"'{text}" for text in ["=head", *FORMULAS]] + harmless


def test_no_formula_appears_where_a_spreadsheet_splits_at_semicolons(tmp_path):
    texts = ["a;=1+1;b", 'a;"=1+1', "a; +1;-2;@SUM(A1)", "a\n=1+1", "a;'=1", ";;=1"]
    harmless = ["Fine ;-)", "Demands:\n- less coal", "Thanks; @ann too"]
    write_table(pl.DataFrame({"id": "1", "text": texts}), tmp_path / "a.csv")
    cells = re.split("[;\n]", (tmp_path / "a.csv").read_text("utf-8-sig"))
    assert [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))] == []
    assert read_table(tmp_path / "a.csv")["text"].to_list() == texts
    write_table(pl.DataFrame({"text": harmless}), tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv")["text"].to_list() == harmless


@pytest.mark.parametrize("extension", ["csv", "tsv", "csv.gz", "xlsx", "parquet", "jsonl", "json"])
def test_what_is_written_is_read_back(tmp_path, extension):
    chance = random.Random(extension)
    pieces = [*"'=+-@(|\",;\t\n é🌍a1", "_x000D_", "NA", "\r\n"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(400)]
    table = pl.DataFrame({"claim_id": range(400), "text": texts, "=share": [0.25, None] * 200})
    write_table(table, tmp_path / f"a.{extension}")
    assert read_table(tmp_path / f"a.{extension}").rows(named=True) == table.rows(named=True)


def test_a_table_that_cannot_be_written_leaves_the_old_file(tmp_path):
    (tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(ClaimscopeError, match="32,767 characters, and 'text' in row 2"):
        write_table(pl.DataFrame({"text": ["a", "a" * 40_000]}), tmp_path / "a.xlsx")
    with pytest.raises(ClaimscopeError, match=r"End its name in \.csv"):
        write_table(TABLE, tmp_path / "a.doc")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.external
def test_r_reads_the_csv(tmp_path):
    write_table(TABLE, tmp_path / "a.csv")
    script = r"""
        invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
        d <- read.csv("a.csv", fileEncoding = "UTF-8-BOM", numerals = "no.loss", na.strings = "")
        stopifnot(
          identical(d$id, c("1374272551317344257", "007")),
          d$text[1] == "Caf\U{e9}, \"quoted\"\n\U{1F30D}",
          format(as.POSIXct(d$date[1], tz = "UTC"), "%H:%M") == "10:05",
          d$score[1] == -0.5
        )
    """
    (tmp_path / "check.R").write_text(script)
    subprocess.run(["Rscript", "check.R"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("command", [count, tokens])
@pytest.mark.parametrize("source", ["in/posts.csv", "in", "in/*.csv"])
def test_an_input_is_never_written_over(save, tmp_path, command, source):
    posts = save("in/posts.csv", "text\nNo new coal\n")
    with pytest.raises(ClaimscopeError, match="also an input"):
        command(str(tmp_path / source), posts)
    with pytest.raises(ClaimscopeError, match="also an input"):
        command(["No new coal"], posts, stop_words=posts)
    assert posts.read_text() == "text\nNo new coal\n"


def test_the_names_beside_a_matrix_spare_the_input_too(save):
    posts = save("m.documents.csv", "text\nNo new coal\n")
    with pytest.raises(ClaimscopeError, match="also an input"):
        count(posts, posts.with_name("m.mtx"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
@pytest.mark.parametrize("extension", [".csv", ".csv.gz", ".json", ".jsonl", ".parquet", ".xlsx"])
def test_no_format_takes_a_full_disk_for_success(tmp_path, extension):
    (full := tmp_path / "full").symlink_to("/dev/full")
    with pytest.raises(Exception, match="No space left"):
        writers._WRITERS[extension](TABLE.lazy(), full)
