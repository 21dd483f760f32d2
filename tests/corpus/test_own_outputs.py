import polars as pl
import pytest

import claimscope
from claimscope import read, write_table
from tests.planted import WordEncoder

TEXTS = "story,date\nNo new coal,2020-01-01\nSave the bees,2020-01-02\n"


def test_results_left_in_a_folder_are_not_read_as_data(save, tmp_path, caplog):
    news, folder = save("in/news.csv", TEXTS), tmp_path / "in"
    write_table(read(news, text="story").table, folder / "as-read.parquet")
    claimscope.tokens(news, folder / "tokens.csv", text="story")
    claimscope.count(news, folder / "counts.xlsx", text="story")
    for name in ("vectors.csv", "vectors.parquet"):
        claimscope.embed(news, folder / name, encoder=WordEncoder(), text="story")
    save("in/hits.csv", "id,start,end,before,passage,after\n1,0,6,,No new,coal\n")
    quotes = "<p>3 May 2020</p><p>They said no to new coal.</p>" * 3
    save("in/share.html", f'<html><meta name="generator" content="claimscope 1">{quotes}')
    save("in/topics/topics.json", "{}")
    save("in/topics/topics.html", "<p>Coal</p>")
    for source in (folder, f"{folder}/*.*"):
        account = read(source, text="story").account
        assert (account["rows_read"], len(account["skipped_files"])) == (2, 7)
    assert "an output of claimscope" in account["skipped_files"]["as-read.parquet"]
    assert "hits.csv is an output of claimscope" in caplog.text
    assert read(folder / "hits.csv").used["text"].to_list() == ["No new"]


def test_a_folder_of_nothing_but_cleaned_tables_is_read(tmp_path, caplog):
    for name in ("coal", "bees"):
        write_table(read([f"About {name}"]).table, tmp_path / f"{name}.csv")
    assert read(tmp_path).used["text"].to_list() == ["About bees", "About coal"]
    assert not caplog.text


@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
def test_a_scored_copy_of_the_input_adds_no_texts(save, tmp_path, name):
    news = save("news.csv", TEXTS.replace("story", "text"))
    scored = pl.read_csv(news).with_row_index("id", 1).with_columns(sentiment=0.5)
    write_table(scored, tmp_path / name)
    assert read(tmp_path).account["rows_used"] == 2


@pytest.mark.parametrize("overlap", ["", "Save the bees,2020-01-02\n"])
def test_a_cleaned_table_is_read_beside_a_new_file(save, tmp_path, overlap):
    save("in/march.csv", f"story,date\n{overlap}Free buses,2020-03-01\n")
    write_table(read(save("old.csv", TEXTS), text="story").table, tmp_path / "in/cleaned.csv")
    used = read(tmp_path / "in", text="story").used["text"].sort().to_list()
    assert used == ["Free buses", "No new coal", "Save the bees"]
    assert claimscope.tokens(tmp_path / "in", text="story").height == 8


def test_a_table_that_only_shares_some_columns_with_a_result_is_read(save, tmp_path):
    save("mine.csv", "id,text,sentence,start,end\n1,No new coal,1,0,11\n")
    assert read(tmp_path).account["rows_used"] == 1
