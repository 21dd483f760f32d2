"""gensim's side of the benchmarks, for an interpreter that has it. The last line is in seconds.

PEER_PYTHON benchmarks/peers/stock_gensim.py JOB ARGUMENT...
"""

import sys
import time

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import KeyedVectors, LdaModel, Word2Vec
from scipy.sparse import load_npz


def skip_gram(tokens, output, workers):
    model = Word2Vec(sg=1, vector_size=100, window=10, min_count=5, workers=int(workers), seed=0)
    started = time.perf_counter()
    model.build_vocab(corpus_file=tokens)
    counted = time.perf_counter()
    model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=model.epochs)
    ended = time.perf_counter()
    model.wv.save_word2vec_format(output, binary=True)
    print(counted - started, ended - counted)


def query(path, word):
    started = time.perf_counter()
    vectors = KeyedVectors.load_word2vec_format(path, binary=path.endswith("bin"))
    loaded = time.perf_counter()
    print(vectors.most_similar(word))
    print(loaded - started)


def lda(counts, output, topics, passes, alpha, beta):
    corpus = list(Sparse2Corpus(load_npz(counts), documents_columns=False))
    options = {"alpha": float(alpha), "eta": float(beta), "eval_every": None, "random_state": 0}
    started = time.perf_counter()
    word_topic = LdaModel(corpus, int(topics), passes=int(passes), **options).get_topics().T
    print(time.perf_counter() - started)
    np.save(output, word_topic)


if __name__ == "__main__":
    {"skip-gram": skip_gram, "query": query, "lda": lda}[sys.argv[1]](*sys.argv[2:])
