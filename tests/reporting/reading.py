"""Reading a report as its reader sees it."""

import html
import re
from pathlib import Path

import polars as pl

import claimscope

MARKUP = "</script><img src=x onerror=window.hit=1>"


def about(study, word):
    """The id of the claim with this keyword."""
    claims = claimscope.Study(study).claims
    return claims.filter(pl.col("keywords").str.contains(word))["claim_id"][0]


def source(page):
    return Path(page).read_text(encoding="utf-8")


def text(markup):
    visible = re.sub(r"<(script|style)>.*?</\1>", "", markup, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", visible)).split())


def claim(page, claim_id):
    return re.search(rf'id="claim-{claim_id}".*?</details>', source(page), re.S)[0]


def numbers(page, claim_id):
    """The counts in a claim's row of the list, by column; -1 where none is given."""
    cells = re.findall(r'class="(\w+)" data-value="(-?\d+)"', claim(page, claim_id))
    return {column: int(value) for column, value in cells}


def sections(page):
    return re.findall(r'<section id="(\w+)"', source(page))
