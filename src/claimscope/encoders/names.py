"""Names of encoders: the defaults, the bags of words, and ``METHOD:SOURCE``."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from claimscope.nlp.words.sources import names_a_file, on_disk

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# The default tuned for claims. Studies hold its vectors, so other weights need another name.
CLAIM_ENCODER = "claimscope-claims"
DEFAULT_BERT = "google-bert/bert-base-uncased"
BAG_OF_WORDS = ("counts", "tfidf", "lsa")
WORD_METHODS = ("mean", "sum", "idf-mean", "idf-sum", "sif-mean", "sif-sum")
POOLING_METHODS = ("bert", "bert-cls")

_NAME = re.compile(
    rf"(?P<method>{'|'.join(WORD_METHODS + POOLING_METHODS)})"
    r"(?::(?P<source>.+?)(?:@(?P<revision>[0-9a-f]{40})\.[\w.-]+)?)?",
    re.IGNORECASE,
)


class Named(NamedTuple):
    method: str
    """Empty for a sentence encoder."""
    source: str | os.PathLike[str] | None


def parse_name(name: str | os.PathLike[str]) -> Named:
    """A file of word vectors with no method stands for their mean.

    A study asks again for ``name@revision``, and these encoders' revisions start with that of
    their source. The hub can use that for a model. For a file, the study checks it afterwards.
    """
    found = _NAME.fullmatch(name) if isinstance(name, str) else None
    if found is None or (Path(name) / "config.json").is_file():  # A model's folder may be "bert".
        return Named("mean" if names_a_file(name) else "", name)
    source = found["source"]
    if found["revision"] and not names_a_file(source):
        source = f"{source}@{found['revision']}"
    return Named(found["method"].lower(), source)


def source_of(encoder: object) -> Path | None:
    """The file that an encoder reads its word vectors from, which no output may replace."""
    source = parse_name(encoder).source if isinstance(encoder, str | os.PathLike) else None
    return on_disk(source) if source else None


def absolute_name(name: str | os.PathLike[str]) -> str | None:
    """The name as it would work from any folder; None if it is nothing on this machine."""
    method, source = parse_name(name)
    method = method if source != name else ""
    if source is None or not ((path := Path(source).expanduser()).is_dir() or on_disk(path)):
        return None
    return f"{method}:{path.absolute()}" if method else str(path.resolve())
