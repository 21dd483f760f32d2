"""How well topics predict unseen words, and how well their top words belong together."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from claimscope.errors import ClaimscopeError
from claimscope.nlp.topics.dirichlet import Prior
from claimscope.nlp.topics.inference import Floats, infer_shares

COHERENCE_WORDS = 10
_BLOCK_CELLS = 1 << 21


def completion_perplexity(counts: csr_array, word_given_topic: Floats, alpha: Prior) -> float:
    """Perplexity by document completion (Wallach et al. 2009). Lower is better.

    A random half of each document's tokens, the same half every time, gives its topic shares.
    The result is exp(-mean log probability) of the other half.
    """
    hidden_counts = np.random.default_rng(0).binomial(counts.data, 0.5)
    seen = counts.copy()
    seen.data = counts.data - hidden_counts
    seen.eliminate_zeros()
    if not hidden_counts.any():
        raise ClaimscopeError("The held-out texts have too few of the model's terms to score.")
    shares = infer_shares(seen, word_given_topic, alpha)
    cells, step, log_probability = counts.tocoo(), max(_BLOCK_CELLS // len(alpha), 1), 0.0
    for start in range(0, counts.nnz, step):
        part = slice(start, start + step)
        probabilities = np.einsum(
            "ik,ik->i", shares[cells.row[part]], word_given_topic[cells.col[part]]
        )
        log_probability += float((hidden_counts[part] * np.log(probabilities)).sum())
    return float(np.exp(-log_probability / hidden_counts.sum()))


def coherence(
    counts: csr_array, top_words: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """NPMI and UMass coherence of each row of words, best word first. Higher is better.

    Both are means over pairs of words, from the number of documents that hold them. NPMI
    (Bouma 2009) runs from -1, never together, to 1, always. UMass (Mimno et al. 2011) is
    log((documents with both + 1) / documents with the better word).
    """
    npmi, umass = np.zeros((2, len(top_words)))
    if top_words.shape[1] < 2:
        return npmi, umass
    needed, places = np.unique(top_words, return_inverse=True)
    holds = counts[:, needed].tocsc()
    documents = max(int(np.count_nonzero(np.diff(counts.indptr))), 1)
    better, worse = np.triu_indices(top_words.shape[1], 1)
    for topic, words in enumerate(places):
        together = _documents_with_both(holds, words)
        alone, both = np.maximum(together.diagonal(), 1), together[better, worse]
        umass[topic] = np.log((both + 1) / alone[better]).mean()
        joint = np.clip(both, 0.5, documents - 0.5) / documents
        ratios = np.log(joint * documents**2 / alone[better] / alone[worse]) / -np.log(joint)
        npmi[topic] = np.select([both == 0, both == documents], [-1, 1], ratios).mean()
    return npmi, umass


def _documents_with_both(holds: csc_array, words: NDArray[np.intp]) -> NDArray[np.int64]:
    """For each pair of a dozen or so words. Each document becomes a bit for each word it holds."""
    patterns = np.zeros(holds.shape[0], dtype=np.uint16)
    for bit, word in enumerate(words):
        patterns[holds.indices[holds.indptr[word] : holds.indptr[word + 1]]] |= 1 << bit
    documents = np.bincount(patterns)
    bits = np.arange(len(documents))[:, None] >> np.arange(len(words)) & 1
    together: NDArray[np.int64] = (bits.T * documents) @ bits
    return together
