import bz2
import csv
import gzip
import io
import lzma
import random
import tarfile
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest

from claimscope import ClaimscopeError, read
from claimscope.corpus.formats import delimited, quoting
from claimscope.corpus.reader import read_texts, spool
from claimscope.corpus.tables import read_table
from tests.corpus.layouts import as_ods, zipped

ROWS = [
    ["id", "date", "outlet", "text"],
    ["1374272551317344257", "2019-04-03", "Café Weekly", 'She said "no"; then, “yes” for €5'],
    ["1374272551317344258", "2019-04-25", "Post", "Two\nlines"],
]
EXPECTED = [
    (i, text, datetime.fromisoformat(day).replace(tzinfo=UTC), group)
    for i, day, group, text in ROWS[1:]
]
FRAME = pl.DataFrame(ROWS[1:], ROWS[0], orient="row")


def written(rows=ROWS, **style):
    stream = io.StringIO()
    csv.writer(stream, **style).writerows(rows)
    return stream.getvalue()


def understood(source, **options):
    return read(source, **options).table.select("id", "text", "date", "group").rows()


def tarred(name, content):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


CLEAN = written()
TITLED = [["Posts, by date"], ["Date", "3 May"], [], ROWS[0], [], ROWS[1], [""] * 4, ROWS[2]]
SAVED = {
    "clean.csv": CLEAN,
    "semicolons.csv": written(delimiter=";"),
    "tabs.csv": written(delimiter="\t"),
    "tabs.TSV": written(delimiter="\t", quoting=csv.QUOTE_ALL),
    "hint.csv": "sep=|\n" + written(delimiter="|"),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.encode("cp1252"),
    "unicode.txt": written(delimiter="\t").encode("utf-16"),
    "mac.csv": written(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "titled.csv": written(TITLED),
    "capitals.csv": written([["ID", " Date ", "OUTLET", "TWEET"], *ROWS[1:]]),
    "trailing.csv": written([[*row, ""] for row in ROWS]),
    "joined.csv": written(ROWS[:2]) + written(ROWS[::2]),
    "no-extension": CLEAN,
    "a [1].csv.gz": gzip.compress(CLEAN.encode()),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "a.zip": zipped({"in/a.csv": CLEAN, "__MACOSX/in/._a.csv": "\0\5"}),
    "a.tar.gz": tarred("../a.csv", CLEAN.encode()),
    "a.ods": as_ods(TITLED),
    "a.jsonl": FRAME.write_ndjson(),
    "list.json": FRAME.write_json(),
    "wrapped.json": f'{{"status": "ok", "articles": {FRAME.write_json()}}}',
    "columns.json": FRAME.to_pandas().to_json(),
    "split.json": FRAME.to_pandas().to_json(orient="split"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(save, name):
    assert understood(save(name, SAVED[name])) == EXPECTED


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", FRAME.write_parquet),
        ("a.feather", FRAME.write_ipc),
        ("a.dta", lambda path: FRAME.to_pandas().to_stata(path, version=118, write_index=False)),
        ("a.sav", lambda path: pyreadstat.write_sav(FRAME, str(path))),
    ],
)
def test_binary_tables(tmp_path, name, write):
    write(tmp_path / name)
    assert understood(tmp_path / name) == EXPECTED


def test_value_labels_replace_their_codes(tmp_path):
    table = pd.DataFrame({"text": ["One", "Two"], "party": [1.0, 2.0]})
    labels = {"party": {1: "Green", 2: "Blue"}}
    pyreadstat.write_sav(table, str(tmp_path / "a.sav"), variable_value_labels=labels)
    assert read(tmp_path / "a.sav").table["group"].to_list() == ["Green", "Blue"]


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.to_arrow(),
        FRAME.to_pandas(),
        FRAME.to_pandas().astype({"id": "int64", "date": "datetime64[ns]"}).set_index("id"),
        FRAME.to_dicts(),
        FRAME.to_dict(as_series=False),
        [FRAME[:1], FRAME[1:].to_pandas()],
    ],
)
def test_tables_in_memory(table):
    assert understood(table) == EXPECTED


def test_a_workbook_is_searched_for_its_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("Posts")
    for row in [["Our posts"], [], ["id", "date", "text"], [7, datetime(2019, 4, 3), "Hello"]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert understood(tmp_path / "a.xlsx") == [("7", "Hello", EXPECTED[0][2], None)]

    book.copy_worksheet(sheet).title = "More"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ClaimscopeError, match=r"'Posts', 'More'.*`sheet`"):
        read(tmp_path / "a.xlsx")
    assert len(read(tmp_path / "a.xlsx", sheet="more")) == 1


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "id,text\n1,one\rtwo\n2,three\n", ["one\rtwo", "three"]),
        ("a.csv", 'id,text\n1,5" of rain\n2,6" of snow\n', ['5" of rain', '6" of snow']),
        ("a.csv", 'id,text\n1,"No" she said\n2,fine\n', ['"No" she said', "fine"]),
        ("a.tsv", 'id\ttext\n1\t"open\n2\tshut"\n3\t"odd\n', ['"open', 'shut"', '"odd']),
        ("a.csv", 'id, text\n1, "one, two"\n', ["one, two"]),
        ("a.csv", 'text\none, two; three\n""\n\ntext\n', ["one, two; three", "", "text"]),
        ("a.csv", '"text","n"\n"1","from R",2\n', ["from R"]),
        ("a.csv", "id,text\n1,NA\n2,null\n3,007\n", ["NA", "null", "007"]),
    ],
)
@pytest.mark.parametrize("large_bytes", [0, 2**20])
def test_irregular_cells_keep_their_rows(save, monkeypatch, name, content, texts, large_bytes):
    monkeypatch.setattr(delimited, "_LARGE_BYTES", large_bytes)
    assert read_texts(save(name, content))["text"].to_list() == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'id,text\n1,"open\n2,"next"\n3,"last"\n', "line 2: a quotation mark"),
        (b'id,text\n1,"open\n2,next\n3,last\n', "line 2: a quotation mark"),
        (b"id,text\n1,fine\n2,one, two\n3,three, four\n", "line 3: the row has 3 cells"),
        ("text\nété à côté\n".encode() + b"caf\xc3\n", "line 3: a byte is not UTF-8"),
    ],
)
@pytest.mark.parametrize("large_bytes", [0, 2**20])
def test_a_damaged_table_is_refused_with_its_line(save, monkeypatch, content, message, large_bytes):
    monkeypatch.setattr(delimited, "_LARGE_BYTES", large_bytes)
    with pytest.raises(ClaimscopeError, match=rf"a\.csv, {message}"):
        read(save("a.csv", content))


@pytest.mark.parametrize(
    "bad", [b'2,"cut of', b'2,"cut\nof', b"2", b"2,one, two\n3,fine\n", b"2,caf\xc3"]
)
@pytest.mark.parametrize("large_bytes", [0, 2**20])
def test_one_bad_row_costs_that_row_alone(save, monkeypatch, caplog, bad, large_bytes):
    monkeypatch.setattr(delimited, "_LARGE_BYTES", large_bytes)
    path = save("a.csv", "id,text\n1,été\n".encode() + bad)
    corpus = read(path)
    assert corpus.used["text"].to_list() == ["été", *["fine"] * (b"fine" in bad)]
    assert corpus.account["set_aside"] == {"damaged record": 1}
    assert "a.csv, from line 3" in caplog.text
    if b"," in bad:  # A codebook or a coding sheet must be whole.
        with pytest.raises(ClaimscopeError, match=r"a\.csv, line 3"):
            read_table(path)


@pytest.mark.parametrize("seed", range(12))
def test_any_text_survives_any_dialect_and_any_batching(save, tmp_path, monkeypatch, seed):
    """The csv module writes the file, and each of our three ways of reading must undo that."""
    chance = random.Random(seed)
    pieces = ["a", "word ", "é", "🌍", '"', '""', ",", ";", "\t", "\n", "\r\n", "\r", " ", "\\"]
    texts = ["x" + "".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(150)]
    rows = [["id", "text", "likes"], *([i, text, i * 3] for i, text in enumerate(texts))]
    quoting_style = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    content = written(rows, delimiter=chance.choice(",;\t|"), quoting=quoting_style)
    path = save("a.csv", content, chance.choice(["utf-8", "utf-8-sig", "utf-16"]))

    small = read(path).table
    assert small["text"].to_list() == texts
    assert small["likes"].to_list() == list(range(0, 450, 3))
    monkeypatch.setattr(delimited, "_LARGE_BYTES", 0)
    monkeypatch.setattr(quoting, "_BLOCK", 100)
    for module in (delimited, quoting):
        monkeypatch.setattr(module, "BATCH_BYTES", 1000 if module is quoting else 10_000)
    assert read(path).table.equals(small)
    spool(path, None, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(small)


def test_an_accent_far_into_a_large_windows_file(save):
    content = "id,text\n" + "1,plain words here\n" * 70_000 + "2,café\n"
    assert read_texts(save("a.csv", content, "cp1252"))["text"][-1] == "café"


def test_a_sheet_in_a_code_page_is_not_told_of_an_option_that_it_lacks(save, caplog):
    with caplog.at_level("INFO", "claimscope"):
        read_table(save("a.csv", "item,code\ncafé,agree\n", "cp1252"))
    assert "save it as UTF-8" in caplog.text


def test_other_columns_become_numbers_only_when_nothing_is_lost(save):
    path = save("a.csv", "text,likes,score,zip,reply\na,1,0.5,007,1374272551317344257\nb,,2,1,2\n")
    assert read_texts(path).drop("id", "text").row(0) == (1, 0.5, "007", "1374272551317344257")


def test_read_table_finds_the_expected_columns(save):
    path = save("sheet.csv", "Coding sheet\n\nITEM;Passage;Code \n1;Some words;agree\n2;More")
    table = read_table(path, ("item", "code"))
    assert table.columns == ["item", "Passage", "code"]
    assert table.rows() == [(1, "Some words", "agree"), (2, "More", None)]
    assert read_table(path, ("item", "code"), typed=False)["item"].to_list() == ["1", "2"]
