"""VADER's compound score for each row of a CSV file.

python -m benchmarks.peers.vader IN.csv OUT.csv
"""

import sys

import polars as pl
lazy from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer


def scores(texts: list[str]) -> list[float]:
    analyser = SentimentIntensityAnalyzer()
    return [analyser.polarity_scores(text)["compound"] for text in texts]


if __name__ == "__main__":
    table = pl.read_csv(sys.argv[1])
    table.with_columns(sentiment=pl.Series(scores(table["text"].to_list()))).write_csv(sys.argv[2])
