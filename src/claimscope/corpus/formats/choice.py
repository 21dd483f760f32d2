"""Choose the reader for a file. A format's libraries are imported only when it is met."""

from claimscope.corpus.formats import columnar, delimited
from claimscope.corpus.inputs import Batches, InputFile, Request


def read_file(file: InputFile, request: Request) -> Batches:
    if file.head(4) == b"PAR1":
        file.format = "Parquet"
        return columnar.read(file, request)
    file.format = "CSV"
    return delimited.read(file, request)
