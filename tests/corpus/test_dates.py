import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from claimscope import ClaimscopeError, read
from claimscope.corpus.dates import parse_dates


def dates_of(*values, **options):
    table = read({"text": ["a"] * len(values), "date": list(values)}, **options).table
    return table["date"].dt.to_string("%F %R").to_list()


SPELLINGS = {
    "Wed Apr 27 17:41:47 +0000 2022": "2022-04-27 17:41",
    "Wed Apr 27 17:41:47 -0700 2022": "2022-04-28 00:41",
    "Wed, 27 Apr 2022 17:41:47 GMT": "2022-04-27 17:41",
    "January 11, 2010 Monday": "2010-01-11 00:00",
    "July 1, 2019 Monday 9:20 PM EST": "2019-07-02 02:20",
    "May 3rd, 2019 at 12:05am": "2019-05-03 00:05",
    "29 décembre 2011": "2011-12-29 00:00",
    "5. März 2019 09:31:00 CET": "2019-03-05 08:31",
    "03-Apr-19": "2019-04-03 00:00",
    "March 2019": "2019-03-01 00:00",
    "2019-04-03T23:30:00.123456+05:30": "2019-04-03 18:00",
    "2019-04-03 23:30:00 UTC": "2019-04-03 23:30",
    "2019-04-03T10:00:00-0530": "2019-04-03 15:30",
    "20190403T101500Z": "2019-04-03 10:15",
    "2019/4/3": "2019-04-03 00:00",
    "2019年4月3日": "2019-04-03 00:00",
    "25.04.2019 14:05": "2019-04-25 14:05",
    "20190403": "2019-04-03 00:00",
    "20190403101500": "2019-04-03 10:15",
    "2019-04": "2019-04-01 00:00",
    "1790": "1790-01-01 00:00",
    "43558": "2019-04-03 00:00",
    "43558,75": "2019-04-03 18:00",
    "1554249600": "2019-04-03 00:00",
    "1554249600123": "2019-04-03 00:00",
}


def test_spellings_alone_and_in_one_column():
    assert {text: dates_of(text)[0] for text in SPELLINGS} == SPELLINGS
    assert dates_of(*SPELLINGS) == list(SPELLINGS.values())
    assert dates_of(43558.5) == ["2019-04-03 12:00"]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%dT%H:%M:%S%z", "%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%d %B %Y, %H:%M:%S"],
)
def test_whatever_strftime_writes_is_read_back(spelling):
    chance = random.Random(spelling)
    start = datetime(1990, 1, 1, tzinfo=UTC)
    times = [start + timedelta(seconds=chance.randrange(10**9)) for _ in range(60)]
    rows = {"text": ["a"] * 60, "date": [time.strftime(spelling) for time in times]}
    assert read(rows).table["date"].to_list() == times


def test_one_row_settles_the_order_for_the_whole_column():
    assert dates_of("03/04/2019", "25/04/2019")[0] == "2019-04-03 00:00"
    assert dates_of("03/04/2019", "04/25/2019")[0] == "2019-03-04 00:00"
    with pytest.raises(ClaimscopeError, match=r"'03/04/2019' \(row 2\).*date_order='dmy'"):
        dates_of("04/04/2019", "03/04/2019")
    assert dates_of("03/04/2019", date_order="mdy") == ["2019-03-04 00:00"]
    assert dates_of("19/04/03", date_order="ymd") == ["2019-04-03 00:00"]
    with pytest.raises(ClaimscopeError, match=r"day first and .* the month"):
        dates_of("25/04/2019", "04/25/2019")


def test_the_order_given_stands_against_a_row_that_contradicts_it(caplog):
    dates = "03/04/2019", "05/04/2019", "04/25/2019"
    assert dates_of(*dates, date_order="dmy") == ["2019-04-03 00:00", "2019-04-05 00:00", None]
    assert "'04/25/2019' (row 3) with date_order='dmy'" in caplog.text
    assert dates_of("25/04/2019", *dates, date_order="mdy")[:2] == [None, "2019-03-04 00:00"]
    with pytest.raises(ClaimscopeError, match=r"most dates cannot be read.*date_order='mdy'"):
        dates_of("25/04/2019", "26/04/2019", "03/04/2019", date_order="mdy")


def test_files_settle_their_own_order_and_lend_it_to_those_that_cannot(save):
    british, american, unclear = (
        save(f"{place}.csv", f"text,date\na,03/04/2019\nb,{proof}\n")
        for place, proof in enumerate(["25/04/2019", "04/25/2019", "01/01/2019"])
    )
    assert read([british, american]).table["date"].dt.month().to_list() == [4, 4, 3, 4]
    assert read([unclear, american]).table["date"][0].month == 3
    with pytest.raises(ClaimscopeError, match=r"2\.csv"):
        read([british, american, unclear])


def test_the_zone_applies_to_bare_times_and_never_moves_a_bare_day():
    values = "2019-07-01 00:30", "2019-07-01", "2019-07-01T00:30Z", "2019-03-31 02:30"
    assert dates_of(*values, timezone="Europe/Berlin") == [
        "2019-06-30 22:30", "2019-07-01 00:00", "2019-07-01 00:30", "2019-03-31 01:30"
    ]  # fmt: skip
    with pytest.raises(ClaimscopeError, match="not a time zone"):
        dates_of("2019", timezone="Berlin")


def test_a_short_name_for_a_zone_is_never_ignored_or_guessed():
    times = [f"2021-07-01 03:00:00 {zone}" for zone in ("IST", "MSK", "WIB", "CST")]
    assert dates_of(*times, timezone="Asia/Kolkata") == [
        "2021-06-30 21:30", "2021-07-01 00:00", "2021-06-30 20:00", "2021-07-01 09:00"
    ]  # fmt: skip
    assert dates_of(times[0], timezone="Europe/Dublin") == ["2021-07-01 02:00"]
    assert dates_of(times[3], timezone="Asia/Shanghai") == ["2021-06-30 19:00"]
    assert dates_of("2021-01-01 03:00:00 Eastern Standard Time") == ["2021-01-01 08:00"]
    long = "2021-01-01 03:00:00 W. Europe Standard Time"
    assert dates_of(long, timezone="Europe/Berlin") == ["2021-01-01 02:00"]
    for unclear in (times, [long]):
        with pytest.raises(ClaimscopeError, match=r"one of several zones.*timezone="):
            dates_of(*unclear)


def test_an_unreadable_date_is_kept_and_counted_and_many_are_an_error():
    corpus = read({"text": list("abcd"), "date": ["2019-01-01", "2019-01-02", "31/31/19", "NA"]})
    assert corpus.table["unreadable_date"].to_list() == [None, None, "31/31/19", None]
    assert corpus.account["unreadable_dates"] == 1
    with pytest.raises(ClaimscopeError, match="most dates cannot be read"):
        dates_of("week 3", "week 4")


@pytest.mark.parametrize("text", ["May 3", "yesterday", "3 days ago", "2019-02-30", "12", "1e400"])
def test_no_date_is_made_up(text):
    assert parse_dates(pl.Series([text])).row(0) == (None, None, text)
