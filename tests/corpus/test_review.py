import random
from datetime import date

import polars as pl
import pytest
from typer.testing import CliRunner

from claimscope import ClaimscopeError, read
from claimscope.cli.main import app
from claimscope.corpus.language import detect_languages

POSTS = {
    "text": [
        "The climate is changing and we must act",
        "Der Kohleausstieg muss jetzt kommen",
        "Climatic change in the coalfields",
        "We don’t want that coal mine",
    ],
    "date": ["2019-01-31T23:59:59Z", "2019-02-01", "2019-12-31T23:00:00Z", None],
    "outlet": ["Guardian", "guardian.com", "Sun", "Sun"],
    "likes": [1, 10, None, 100],
}


def reasons(source=POSTS, **options):
    return read(source, **options).table["set_aside"].to_list()


def words(chance, count):
    return ["".join(chance.choices("abcdefghij", k=chance.randint(2, 9))) for _ in range(count)]


def groups(texts):
    table = read(texts).table.drop_nulls("copy_of")
    return {frozenset(rows["text"]) for rows in table.partition_by("copy_of")}


def test_rows_without_words_stay_with_a_reason():
    texts = ["", None, " \u200b", "https://t.co/a", "RT @a: www.a.org 👏", "👏🏽!", "气候", "No"]
    assert reasons(texts) == [
        *["empty text"] * 3, *["only a link"] * 2, "only emoji or symbols", None, None
    ]  # fmt: skip
    with pytest.raises(ClaimscopeError, match=r"No posts are left.*empty text \(1\)"):
        read([""]).require_used("posts")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"since": "2019-02"}, [1, 2]),
        ({"until": "2019-01"}, [0]),
        ({"until": "2019"}, [0, 1, 2]),
        ({"since": date(2019, 1, 31), "until": "1 Feb 2019"}, [0, 1]),
        ({"language": "en"}, [0, 2, 3]),
        ({"language": ["German", "fr"]}, [1]),
        ({"keyword": "COAL"}, [3]),
        ({"keyword": ["climat*", "don't want"]}, [0, 2, 3]),
        ({"where": "outlet=sun"}, [2, 3]),
        ({"where": ["group!=Sun|Times", "Likes>=10"]}, [1]),
        ({"where": ["date>2019-01-31", "outlet~guard"]}, [1]),
        ({"where": "date=2019"}, [0, 1, 2]),
        ({"where": "date!=2019-01|2019-12-31"}, [1, 3]),
        ({"where": "date>=2019"}, [0, 1, 2]),
        ({"where": "date<=2019-02"}, [0, 1]),
        ({"where": {"likes": [1, 100]}}, [0, 3]),
        ({"where": "outlet=Guardian", "aliases": {"Guardian.com": "Guardian"}}, [0, 1]),
    ],
)
def test_filters_set_rows_aside_and_account_for_all(options, kept):
    corpus = read(POSTS, **options)
    assert corpus.table["set_aside"].is_null().arg_true().to_list() == kept
    assert len(corpus) == corpus.account["rows_used"] + sum(corpus.account["set_aside"].values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "03/04/2019"}, "unclear"),
        ({"since": "2020", "until": "2019"}, "is after"),
        ({"since": "2020", "date": "none"}, "no dates to filter by"),
        ({"where": "like>3"}, "Did you mean 'likes'"),
        ({"where": "likes"}, "not a condition"),
        ({"where": "likes>few"}, "needs a number"),
        ({"where": "date=3 May"}, "holds dates"),
        ({"encoding": "utf-9"}, "no encoding 'utf-9'"),
        ({"language": "klingon"}, "two-letter codes"),
        ({"copies": "twice"}, "each, once"),
        ({"aliases": {"a": "b", "b": "a"}}, "circle"),
        ({"sinse": "2020"}, "Did you mean 'since'"),
    ],
)
def test_a_bad_option_says_so(options, message):
    with pytest.raises(ClaimscopeError, match=message):
        read(POSTS, **options)


@pytest.mark.parametrize("header", ["", "Spelling;Name\n", "as written;merged\n"])
def test_aliases_from_a_small_table(save, header):
    aliases = save("a.csv", f"{header}GUARDIAN.COM;Guardian\nGuardian;The Guardian\n")
    assert read(POSTS, aliases=aliases).table["group"].to_list()[:3] == ["The Guardian"] * 2 + [
        "Sun"
    ]


def test_groups_that_differ_only_in_case_take_the_commonest_spelling():
    corpus = read({"text": list("abcde"), "group": ["epa ", "EPA", "@Epa", "EPA", " "]})
    assert corpus.table["group"].to_list() == ["EPA"] * 4 + [None]


def test_retweets_count_each_time_or_once_at_their_earliest():
    whole = "We must stop burning coal this decade, or pay for it in the next"
    rows = {
        "text": [
            f"RT @a: {whole}",
            whole.replace("must", "must not"),
            whole,
            f"RT @a: {whole[:50]}…",
        ],
        "date": ["2020-01-03", "2020-01-01", "2020-01-02", "2020-01-04"],
    }
    assert read(rows).table["copy_of"].to_list() == [0, None, 0, 0]
    assert reasons(rows) == [None] * 4
    assert reasons(rows, copies="once") == ["copy", None, None, "copy"]
    assert reasons(rows, copies="once", since="2020-01-03")[0] is None


def test_overlapping_downloads_count_once_but_rounded_ids_merge_nothing():
    ids = ["1374272551317344257"] * 2 + ["1.23E+18"] * 2 + ["1374272551317340000"] * 2
    assert reasons({"id": ids, "text": ["Same"] * 6}) == [
        None,
        "repeat of an earlier row",
        *[None] * 4,
    ]
    assert reasons({"id": ["1", "1"], "text": ["One", "Other"]}) == [None, None]


def test_overlapping_downloads_without_ids_count_once_and_true_copies_each(save):
    def download(name, *rows):
        return save(name, "\n".join(["text,date,party,username,likes", *rows]))

    slogan, other = "No coal,2020-01-31,G,ann,{}".format, "No coal,2020-01-31,G,bo,1"
    first = download("1.csv", "Early,2020-01-01,G,ann,1", slogan(1), slogan(1))
    second = download("2.csv", *[slogan(9)] * 3, other, "No coal,2020-02-01,G,ann,1")
    assert reasons([first, second]) == [*[None] * 3, *["repeat of an earlier row"] * 2, *[None] * 3]
    assert read([second, first]).account["rows_used"] == 6


def test_different_ids_in_different_files_are_different_posts(save):
    files = [save(f"{n}.csv", f"id,text\n{n},No coal\n") for n in (1, 2)]
    assert reasons(files) == [None, None]


def test_the_copy_that_counts_does_not_depend_on_the_order_of_the_rows():
    rows = pl.DataFrame(
        [(f"Story {n}", "2020-01-01", outlet) for n in range(40) for outlet in "ABC"],
        ["text", "date", "outlet"],
        orient="row",
    )
    kept, reversed_kept = (
        read(table, copies="once").used.select("text", "group").sort("text")
        for table in (rows, rows.reverse())
    )
    assert kept.equals(reversed_kept)
    assert (kept.height, kept["group"].n_unique()) == (40, 3)
    assert (
        reasons([f"RT @{name}: No coal" for name in "abc"] + ["No coal"], copies="once")[3] is None
    )


def test_one_slogan_many_times_is_one_group():
    corpus = read(["Keep it in the ground"] * 100_000)
    assert corpus.account["copies"] == {"rows": 100_000, "groups": 1}
    assert corpus.account["rows_used"] == 100_000


@pytest.mark.parametrize("seed", range(3))
def test_edited_wire_stories_are_grouped_in_any_order_and_others_are_not(seed):
    chance = random.Random(seed)
    expected, texts = set(), []
    for _ in range(40):
        story = words(chance, chance.randint(100, 600))
        cut = story[: len(story) * 3 // 4]
        edited = ["edit" if place % 30 == 0 else word for place, word in enumerate(story)]
        credited = ["LONDON", "(Wire)", "—", *(f"“{word.upper()}”," for word in story)]
        quoting = story[: len(story) // 3] + words(chance, len(story))
        copies = [" ".join(version) for version in (story, cut, edited, credited)]
        expected.add(frozenset(copies))
        texts += [*copies, " ".join(quoting)]
    assert groups(texts) == expected
    chance.shuffle(texts)
    assert groups(texts) == expected


def test_long_texts_with_few_phrases_are_not_alike():
    assert groups(["a" * 500, "b" * 500, "!" * 500 + "c", "go " * 200, "no " * 200]) == set()


def test_languages():
    found = {
        "We must stop the mine": "en",
        "Kohle schadet dem Klima": "de",
        "El carbón destruye el clima": "es",
        "Les pesticides tuent les abeilles": "fr",
        "石炭は気候に悪い": "ja",
        "Pesticides harm bees": None,
        "El Niño causes droughts": None,
        "https://t.co/a @ann": None,
    }
    assert detect_languages(found) == list(found.values())
    assert detect_languages([]) == []
    stated = pl.DataFrame({"text": ["We must stop the mine"] * 2, "lang": ["de-AT", "und"]})
    assert reasons(stated, language="de") == [None, "other language"]


def test_a_cell_that_cannot_be_compared_is_not_taken_to_fail():
    table = {"text": ["a", "b", "c"], "likes": ["20", "NA", "3"], "seen": ["2019-05-01"] * 3}
    assert reasons(table, where=["likes>=10", "seen>2019-04"]) == [None, *["fails likes>=10"] * 2]
    with pytest.raises(ClaimscopeError, match="'1,200' in the column likes"):
        read(table | {"likes": ["20", "1,200", "3"]}, where="likes>=10")
    with pytest.raises(ClaimscopeError, match="'03/04/2019' in the column seen"):
        read(table | {"seen": ["03/04/2019"] * 3}, where="seen>2019-04-01", date="none")


@pytest.mark.parametrize(
    ("rows", "days"),
    [
        ("Year,Month,Day\na,2019,4,3\nb,2020,12,\nc,2020,,", ["2019-04-03", "2020-12-01", None]),
        ("year,month,day\na,2019,April,3\nb,2020,Dec,25", ["2019-04-03", "2020-12-25"]),
        ("year,month,day\na,2019,4,Monday", ["2019-04-01"]),
        ("year,month\na,2019,", ["2019-01-01"]),
    ],
)
def test_a_date_in_several_columns_is_put_together(save, rows, days):
    corpus = read(save("a.csv", f"text,{rows}\n"), where="year>=2019")
    assert corpus.table["date"].dt.date().cast(pl.String).to_list() == days
    assert corpus.account["rows_used"] == len(list(filter(None, days)))


def test_a_placeholder_for_a_missing_text_does_not_count():
    texts = ["NA", "[removed]", "NA is North America"]
    assert reasons(texts) == ["empty text", "deleted or blocked post", None]


def test_years_of_two_digits_are_neither_in_the_future_nor_guessed():
    def days(*written, **options):
        table = read({"text": ["a"] * len(written), "date": written}, **options).table
        return table["date"].dt.date().cast(pl.String).to_list()

    assert days("20/01/61", "25-Apr-65") == ["1961-01-20", "1965-04-25"]
    assert days("25-04-19", "03-05-19") == ["2019-04-25", "2019-05-03"]
    with pytest.raises(ClaimscopeError, match=r"'19-04-25' .* may have the year first"):
        days("19-04-25", "19-05-03")
    assert days("19-04-25", "19-05-03", date_order="ymd") == ["2019-04-25", "2019-05-03"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"since": "2019-05"}, "bcd"),
        ({"until": "2019-04-30"}, "a"),
        ({"where": "date=2019-05-01"}, "bcd"),
        ({"since": "2019-05-01 23:00"}, "d"),
        ({"since": "2019-05-02T03:00Z"}, "d"),
    ],
)
def test_date_filters_go_by_the_time_zone_and_a_bare_day_stays_that_day(options, kept):
    dates = ["2019-04-30 23:30", "2019-05-01", "2019-05-01 22:30", "2019-05-02T03:30Z"]
    corpus = read({"text": list("abcd"), "date": dates}, timezone="America/New_York", **options)
    assert "".join(corpus.used["text"]) == kept


def test_the_summary_describes_the_rows_that_pass_the_filters(save):
    path = save("posts.csv", "text,date,group\nOld,2018-01-01,Sun\nNew,2020-01-01,Times\n")
    shown = CliRunner().invoke(app, ["read", str(path), "--since", "2019"]).output
    assert "2020-01-01 to 2020-01-01" in shown
    assert "Times (1)" in shown
    assert "Sun" not in shown
    assert "Old" not in shown
