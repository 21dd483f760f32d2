"""How an encoder is named, and where it runs."""

from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from claimscope.nlp.words.options import KeyedVectors
from claimscope.options import File
lazy from claimscope.encoders.protocol import Encoder
lazy from claimscope.nlp.words.vectors import WordVectors

type EncoderSource = File | Encoder | WordVectors | KeyedVectors


class DaskClient(Protocol):
    """A Dask ``Client``."""

    def submit(self, function: Any, /) -> Any: ...


class DaskCluster(Protocol):
    """A Dask ``Cluster``."""

    def get_client(self) -> Any: ...


@dataclass(frozen=True)
class EncoderOptions:
    encoder: Annotated[
        EncoderSource | None,
        "A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or "
        "sum:FILE for word vectors.",
        str | None,
    ] = None


@dataclass(frozen=True)
class ClusterOptions:
    cluster: Annotated[
        str | DaskClient | DaskCluster | None,
        "Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.",
        str | None,
    ] = None
