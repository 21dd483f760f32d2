"""Cut and corrupt files: each is read, or refused in one line that names it."""

import gzip
import io
import json
import os
import random

import polars as pl
import pytest

from claimscope import ClaimscopeError, read
from claimscope.corpus.reader import read_texts
from claimscope.corpus.tables import read_table
from tests.corpus import layouts

ROUNDS = int(os.environ.get("CLAIMSCOPE_FUZZ_ROUNDS", "20"))
TABLE = pl.DataFrame({"id": range(8), "text": 'Café, "two"\nlines', "date": "25/04/2019"})


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


# Text with nothing to mark its end, which can be cut between two rows and still be whole.
OPEN_ENDED = {
    "a.csv": TABLE.write_csv().encode(),
    "a.jsonl": layouts.json_lines(layouts.TWARC_PAGE, layouts.TWARC_PAGE).encode(),
}
TAGGED = [row | {"tags": [{"tag": "]}"}]} for row in TABLE.to_dicts()]
# Runs of records, which show a cut, and are whole up to it.
RUNS = {
    "a.json": json.dumps(TABLE.to_dicts(), indent=1).encode(),
    "page.json": json.dumps({"n": [1], "data": {"posts": TAGGED}}).encode(),
    "page.json.gz": gzip.compress(json.dumps({"data": TAGGED}).encode(), 0, mtime=0),
    "a.csv.gz": gzip.compress(b"id,text\n" + b"7,Hello there\n" * 8, 0, mtime=0),
    "a.jsonl.gz": gzip.compress(TABLE.write_ndjson().encode(), 0, mtime=0),
}
CLOSED = {
    **{name: export for name, export in layouts.NEWS_EXPORTS.items() if name != "guardian.json"},
    "a.txt.gz": gzip.compress(b"Hello there\n" * 8, 0, mtime=0),
    "a.zip": layouts.zipped(OPEN_ENDED),
    "a.parquet": saved(TABLE.write_parquet),
    "a.xlsx": saved(TABLE.write_excel),
    "a.ods": layouts.as_ods([["text"], ["One"], ["Two"]]),
    "a.dta": saved(lambda stream: TABLE.to_pandas().to_stata(stream, version=118)),
}


def texts_or_refusal(path):
    try:
        return read_texts(path)["text"].to_list()
    except ClaimscopeError as error:
        assert path.name in str(error)
        assert "\n" not in str(error)
        return None


@pytest.mark.parametrize("name", CLOSED)
def test_a_cut_file_never_gives_fewer_texts(save, name):
    content, chance = CLOSED[name], random.Random(name)
    whole = texts_or_refusal(save(name, content))
    assert whole
    # The very start of a file does not yet show what kind it is.
    for size in (chance.randrange(len(content) // 5, len(content)) for _ in range(ROUNDS)):
        # A cut in the last article costs that one, whose row stays and has no text.
        assert texts_or_refusal(save(name, content[:size])) in (None, whole, [*whole[:-1], ""])


@pytest.mark.parametrize("name", RUNS)
def test_a_cut_list_or_stream_keeps_its_whole_records_and_marks_the_cut(save, caplog, name):
    content = RUNS[name]
    whole = read_texts(save(name, content))["text"].to_list()
    for size in range(len(content) - 40, len(content), 3):
        caplog.clear()
        table = read(save(name, content[:size])).table
        assert table["text"].to_list() == [*whole[: table.height - 1], ""]
        assert (table.height > 5, table["set_aside"][-1]) == (True, "damaged record")
        assert "whatever followed is missing" in caplog.text
    with pytest.raises(ClaimscopeError, match="Cannot read"):
        read_table(save(name, content[:-30]))


def test_a_text_in_pieces_is_not_shortened_by_a_cut(save):
    with pytest.raises(ClaimscopeError, match="it is not JSON"):
        read(save("a.json", '{"content": [{"text": "One part"}, {"text": "The oth'))


def test_a_list_that_is_broken_in_the_middle_is_refused(save):
    with pytest.raises(ClaimscopeError, match=r"a\.json, line 9: it is not JSON"):
        read(save("a.json", RUNS["a.json"].replace(b"1,", b"1", 1)))


@pytest.mark.parametrize("after", [0, 1])
def test_a_line_of_json_that_is_cut_costs_that_record_alone(save, caplog, after):
    line = json.dumps({"text": "Café “now”", "user": {"name": "é"}}, ensure_ascii=False) + "\n"
    for size in range(1, len(line.encode()) - 1, 3):
        cut = line.encode()[:size]
        rest = b"\n" + line.encode() if after else b""
        if after and cut.decode(errors="replace").endswith("\ufffd"):
            continue  # Half a letter in the middle of a file is a matter of its encoding.
        table = read(save("a.jsonl", line.encode() + cut + rest), id="none").table
        assert table["set_aside"].to_list() == [None, "damaged record", *[None] * after], size
    assert "1 damaged record of a.jsonl, from line 2" in caplog.text


def test_many_broken_lines_are_refused(save):
    with pytest.raises(ClaimscopeError, match=r"a\.jsonl, line 2: it is not JSON"):
        read(save("a.jsonl", '{"text": "Fine"}\n' + "{'text': 'Python wrote this'}\n" * 3))


def test_a_record_of_a_platform_with_a_wrong_value_costs_that_record_alone(save):
    good, bad = ({"id_str": "1", "full_text": text} for text in ("Fine", 7))
    table = read(save("a.jsonl", layouts.json_lines(bad, good))).table
    assert table.select("text", "set_aside").rows() == [("", "damaged record"), ("Fine", None)]


@pytest.mark.parametrize("name", CLOSED | RUNS | OPEN_ENDED)
def test_a_corrupted_file_never_gives_a_traceback(save, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        content = bytearray((CLOSED | RUNS | OPEN_ENDED)[name])
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randrange(len(content)), chance.randrange(len(content))
            patch = chance.choice([b"", b'"', b"\n", b"\0", b"\xff", content[other : other + 30]])
            content[at : at + chance.choice([0, 1, len(patch), 40])] = patch
        texts_or_refusal(save(name, bytes(content)))


def test_records_with_values_of_the_wrong_kind(save):
    def mutated(value):
        if chance.random() < 0.06:
            return chance.choice([None, 7, "a", [], {}, [1], {"id": []}, 10**30, True])
        if isinstance(value, dict):
            return {key: mutated(inner) for key, inner in value.items()}
        return list(map(mutated, value)) if isinstance(value, list) else value

    chance = random.Random(0)
    for record in [layouts.TWARC_PAGE, json.loads(layouts.guardian_json()), TABLE.to_dicts()]:
        for _ in range(ROUNDS):
            texts_or_refusal(save("a.json", json.dumps(mutated(record))))
