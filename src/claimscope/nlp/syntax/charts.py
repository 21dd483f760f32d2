"""The best tree for a table of scores. Both searches take time cubic in the sentence's length."""

import numpy as np

from claimscope.nlp.syntax.chain import Integers, compiled
from claimscope.nlp.syntax.sentence import ROOT
from claimscope.transformer.tensors import Floats


@compiled
def best_heads(scores: Floats) -> Integers:
    """The projective tree with one root that scores highest (Eisner 1996).

    ``scores[word, head]`` is an arc's score, and ``scores[word, word]`` that of being the root.
    """
    size = len(scores)
    # whole[a, b]: a with all its descendants on b's side, which end at b.
    # joined[a, b]: a as the head of b, with the words between them.
    whole, joined = np.zeros((size, size), np.float32), np.zeros((size, size), np.float32)
    whole_cut, joined_cut = np.zeros((size, size), np.int64), np.zeros((size, size), np.int64)
    for width in range(1, size):
        for left in range(size - width):
            right = left + width
            cut, most = left, -np.inf
            for middle in range(left, right):
                if whole[left, middle] + whole[right, middle + 1] > most:
                    cut, most = middle, whole[left, middle] + whole[right, middle + 1]
            for head, end in ((left, right), (right, left)):
                joined[head, end], joined_cut[head, end] = most + scores[end, head], cut
                pick, top = end, -np.inf
                for child in range(left + (head == left), right + (head == left)):
                    if joined[head, child] + whole[child, end] > top:
                        pick, top = child, joined[head, child] + whole[child, end]
                whole[head, end], whole_cut[head, end] = top, pick
    root, most = 0, -np.inf
    for word in range(size):
        if whole[word, 0] + whole[word, size - 1] + scores[word, word] > most:
            root, most = word, whole[word, 0] + whole[word, size - 1] + scores[word, word]
    heads = np.empty(size, np.int64)
    heads[root] = ROOT
    waiting = [(root, 0), (root, size - 1)]
    while waiting:
        head, end = waiting.pop()
        if head != end:
            child = whole_cut[head, end]
            heads[child], cut = head, joined_cut[head, child]
            waiting.append((child, end))
            waiting.append((min(head, child), cut))
            waiting.append((max(head, child), cut + 1))
    return heads


@compiled
def best_spans(gains: Floats) -> list[tuple[int, int]]:
    """The spans that nest and have the greatest sum of ``gains[first word, last word]`` (CKY).

    Parents come before their children, and left before right.
    """
    size = len(gains)
    best, cuts = np.zeros((size, size), np.float32), np.zeros((size, size), np.int64)
    for width in range(size):
        for first in range(size - width):
            last = first + width
            cut, most = first, 0.0
            for middle in range(first, last):
                if best[first, middle] + best[middle + 1, last] > most:
                    cut, most = middle, best[first, middle] + best[middle + 1, last]
            best[first, last], cuts[first, last] = most + max(gains[first, last], 0.0), cut
    spans, waiting = [], [(0, size - 1)]
    while waiting:
        first, last = waiting.pop()
        if gains[first, last] > 0:
            spans.append((first, last))
        if first < last:
            waiting.append((cuts[first, last] + 1, last))
            waiting.append((first, cuts[first, last]))
    return spans
