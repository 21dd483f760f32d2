"""Options for word vectors and GloVe."""

VECTORS_HELP = (
    "Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default encoder's."
)
