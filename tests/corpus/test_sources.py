import gzip
import hashlib
import json
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from claimscope import ClaimscopeError, read, write_table
from claimscope.cli.main import app
from claimscope.corpus import limits
from claimscope.corpus.options import ReadOptions, TextOptions
from claimscope.corpus.reader import read_corpus, read_texts, spool
from tests.corpus.layouts import as_docx, zipped


def test_files_with_different_columns_make_one_corpus(save, tmp_path):
    first = save("in/part2.csv", "Tweet,screen_name,likes\nOne,ann,3\n")
    save("in/part10.jsonl", '{"text": "Two", "author": "bo", "likes": "many", "x": {"y": 1}}\n')
    save("in/figure.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1")
    save("in/README.md", "About these files")
    corpus = read([tmp_path / "in", first])
    assert corpus.table.select("id", "text", "group", "likes", "x.y").rows() == [
        ("1", "One", "ann", "3", None),
        ("2", "Two", "bo", "many", 1),
    ]
    digest = hashlib.sha256(first.read_bytes()).hexdigest()
    assert corpus.account["files"][0] == {
        "name": "part2.csv", "sha256": digest, "rows": 1, "format": "CSV"
    }  # fmt: skip
    assert set(corpus.account["skipped_files"]) == {"figure.png", "README.md"}
    assert tmp_path.name not in json.dumps(corpus.account)
    assert read(str(tmp_path / "*/part*"), group="file").table["group"][1] == "part10.jsonl"
    assert spool(tmp_path / "in", None, tmp_path / "out.parquet") == corpus.account
    assert pl.read_parquet(tmp_path / "out.parquet").equals(corpus.table)


def test_a_named_text_file_has_a_text_a_line_and_a_folder_a_text_a_file(save, tmp_path):
    path = save("in/2020-01-05 speech.txt", "Text, it is said\r\n\r\nThird\r\n\r\n")
    save("in/letters/b.docx", as_docx(["Dear all", "Goodbye"]))
    save("in/letters/~$b.docx", b"\x05lock\0\0\0")
    lines = [("1", "Text, it is said"), ("2", ""), ("3", "Third")]
    assert read_texts(path).rows() == lines
    assert read_texts(path, TextOptions(text_per="file")).height == 1
    table = read(tmp_path / "in").table
    assert table.select("id", "text", pl.col("date").dt.day(), "folder").rows() == [
        ("2020-01-05 speech.txt", "Text, it is said\n\nThird", 5, None),
        ("letters/b.docx", "Dear all\n\nGoodbye", None, "letters"),
    ]


@pytest.mark.parametrize(
    "texts", [["One", "Two"], ["."], ["See https://a.org/data.csv"], ["Why?", "a*"], ["x" * 5000]]
)
def test_a_list_of_strings_is_texts(texts):
    assert read_texts(texts)["text"].to_list() == texts


def test_a_mistyped_path_is_never_a_text(save, tmp_path):
    real, typo = str(save("posts.csv", "text\nOne\n")), str(tmp_path / "post.csv")
    for source in (typo, [typo], [real, typo]):
        with pytest.raises(ClaimscopeError, match=r"no file or folder.*Did you mean posts\.csv"):
            read(source)
    for source in ("Ban coal", [real, "newsfolder"], [str(tmp_path / "newsfolder")], ""):
        with pytest.raises(ClaimscopeError, match="no file or folder"):
            read(source)
    result = CliRunner().invoke(app, ["read", "newsfolder"])
    assert "no file or folder" in str(result.exception)


@pytest.mark.parametrize(
    ("columns", "found"),
    [
        ({"text": "cut…", "Full Text": "all of it"}, {"text": "Full Text"}),
        ({"tweet": "123", "body": "some real words"}, {"text": "body"}),
        ({"text": "a b c", "tweet": "a b c"}, {"text": "text"}),
        ({"text": "a", "author": "ann", "party": "D"}, {"group": "author"}),
        ({"text": "a", "author": "ann", "source": "Twitter Web App"}, {"group": "author"}),
        ({"text": "a", "title": "T", "author": "Ann", "source": "Post"}, {"group": "source"}),
        ({"text": "a", "date": "2019-01-02", "time": "10:00"}, {"date": "date, time"}),
    ],
)
def test_usual_names(columns, found):
    assert read([columns]).account["columns"].items() >= found.items()


def test_two_candidates_are_a_question_unless_the_column_is_not_needed():
    texts = [{"text": "one two three", "tweet": "four five six"}]
    with pytest.raises(ClaimscopeError, match=r"'text', 'tweet'.*`posts_text`"):
        read_corpus(texts, option_prefix="posts_")
    assert read(texts, text="TWEET").table["text_original"].to_list() == ["one two three"]
    with pytest.raises(ClaimscopeError, match=r"no column 'twet'\. Did you mean 'tweet'"):
        read(texts, text="twet")

    dates = [{"text": "a &amp; b", "date": "03/04/2019", "published": "2018-01-01"}]
    with pytest.raises(ClaimscopeError, match=r"'date', 'published'.*`date`"):
        read(dates)
    assert read_texts(dates).row(0) == ("1", "a &amp; b", "03/04/2019", "2018-01-01")
    assert read_texts(dates, TextOptions(date="published"))["date"][0].year == 2018


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx", "jsonl"])
def test_our_own_output_reads_back_as_it_was(tmp_path, extension):
    rows = {
        "tweet": ["Ban coal", "RT @a: Ban coal", "=1+1 for café", "", "Old news"],
        "title": ["A", "B", "C", "D", "E"],
        "created_at": ["2020-01-01T10:00:05Z"] * 4 + ["2010-01-01"],
        "author": ["a", "b", "c", "d", "e"],
        "copy_of": [1, 2, 3, 4, 5],
    }
    first = read(rows, since="2020")
    assert first.table["copy_of_original"].to_list() == rows["copy_of"]
    write_table(first.table, tmp_path / f"out.{extension}")
    assert read(tmp_path / f"out.{extension}").table.equals(first.table)
    assert read_corpus(first, ReadOptions(copies="once")).account["rows_used"] == 2


def test_input_past_a_limit_is_refused(save, monkeypatch):
    with pytest.raises(ClaimscopeError, match="over the limit of 10 MB"):
        read(["a" * 10_000_001])
    for depth in (150, 100_000):
        with pytest.raises(ClaimscopeError, match="nested more than 100 levels"):
            read(save("deep.json", '{"a":' * depth + "1" + "}" * depth))
    packed = b"text\nOne\n"
    for _ in range(6):
        packed = gzip.compress(packed)
    with pytest.raises(ClaimscopeError, match="packed too many times"):
        read(save("a.csv.gz", packed))

    monkeypatch.setattr(limits, "UNPACKED_ALWAYS_BYTES", 2**20)
    huge = b"a" * 2**22
    bombs = {"a.gz": gzip.compress(huge), "a.zip": zipped({"a.csv": huge})}
    for name, content in (bombs | {"a.docx": zipped({"word/document.xml": huge})}).items():
        with pytest.raises(ClaimscopeError, match="unpacks to more than 1 MB"):
            read(save(name, content))


def test_the_command_shows_what_it_understood_and_spares_its_input(save, tmp_path):
    path = save("a.csv", "Tweet,date\n\x1b[2JHello,2019-04-25\n,2019-04-26\n")
    result = CliRunner().invoke(app, ["read", str(path), "-o", str(tmp_path / "out.parquet")])
    for fact in ("text: Tweet", "2 read, 1 used", "1: empty text", "2019-04-25, UTC"):
        assert fact in result.output
    assert "\x1b" not in result.output
    assert pl.read_parquet(tmp_path / "out.parquet").columns[:4] == ["id", "text", "date", "group"]
    result = CliRunner().invoke(app, ["read", str(path), "-o", str(path)])
    assert "also an input" in str(result.exception)


def test_a_small_csv_loads_no_library_but_polars(save):
    path = save("a.csv", "text,date\nOne,2019-04-25\n")
    code = f"import sys, claimscope; claimscope.read({str(path)!r}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    heavy = {"numpy", "pandas", "pyarrow", "lxml", "dateparser", "chardet", "py3langid"}
    assert heavy.isdisjoint(loaded.stdout.split())


def test_odd_values_and_names_in_lists_and_files(save):
    assert read_texts(["half \ud83d", None, float("nan")])["text"].to_list() == [
        "half \ufffd",
        "",
        "",
    ]
    with pytest.raises(ClaimscopeError, match="a list of tuple"):
        read([("1", "An id and a text")])
    table = read(save("a.csv", "text,*,^x$,text\n\nOne,1,2,Two\n")).table
    assert table.select("text", "*_2", "^x$_3", "text_4").rows() == [("One", 1, 2, "Two")]
