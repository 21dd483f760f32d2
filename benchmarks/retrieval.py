"""How many agreeing pairs each threshold keeps, in a traced study.

python -m benchmarks.retrieval STUDY [--each 300]

Every match has been judged. Below the study's threshold a random sample of each band of cosines
is judged too, and stands for its band.
"""

import argparse
from itertools import pairwise

import polars as pl

from benchmarks.harness import print_table
from claimscope import Study
from claimscope.matching.models import reopen_judge
from claimscope.matching.passages import scan_pairs, with_text
from claimscope.matching.stance import with_stance

EDGES = [0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 1.01]


def bands(study, each):
    """Each band's lower edge, its pairs, how many were judged, and how many of all agree."""
    below = pl.concat(scan_pairs(study, EDGES[0]))
    articles, judge = study.articles.with_row_index("row"), reopen_judge(study)
    statements = dict(study.claims.select("claim_id", "statement").rows())
    for low, high in pairwise(EDGES):
        within = pl.col("similarity").is_between(low, high, closed="left")
        matches, missed = study.matches.filter(within), below.filter(within)
        drawn = with_text(missed.sample(min(each, len(missed)), seed=0), articles)
        drawn = with_stance(drawn, [statements[n] for n in drawn["claim_id"]], judge)
        share = (drawn["stance"] == "agree").mean() or 0
        agreeing = (matches["stance"] == "agree").sum() + share * len(missed)
        yield low, len(matches) + len(missed), len(matches) + len(drawn), agreeing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--each", type=int, default=300)
    options = parser.parse_args()
    found = list(bands(Study(options.study), options.each))
    total = sum(band[3] for band in found)
    rows = [
        [low, pairs, judged, round(agreeing), f"{sum(b[3] for b in found[n:]) / total:.0%}"]
        for n, (low, pairs, judged, agreeing) in enumerate(found)
    ]
    print_table(["Cosine from", "Pairs", "Judged", "Agreeing", "Kept by this threshold"], rows)


if __name__ == "__main__":
    main()
