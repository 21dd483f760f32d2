"""CaRB (Bhardwaj, Aggarwal and Mausam 2019): its sentences, its tuples and its score."""

from collections import Counter
from pathlib import Path

import numpy as np


def read_carb(data):
    """Each sentence that has tuples, with its (subject, relation, object) triples, in order."""
    folder = Path(data) / "relations" / "carb"
    gold = {line: [] for line in (folder / "dev-sentences.txt").read_text("utf-8").splitlines()}
    for line in (folder / "dev-gold.tsv").read_text("utf-8").splitlines():
        sentence, relation, *arguments = line.split("\t")
        subject, *rest = [field for field in arguments if "C: " not in field] or [""]
        gold.setdefault(sentence.strip(), []).append((subject, relation, " ".join(rest)))
    return {sentence: triples for sentence, triples in gold.items() if triples}


def overlap(predicted, gold):
    """[predicted, gold, 2]: the precision and recall of each pair, by tokens shared in a slot."""
    ours, theirs = ([[Counter(s.split()) for s in t] for t in side] for side in (predicted, gold))
    scores = np.zeros((len(ours), len(theirs), 2))
    for row, one in enumerate(ours):
        for column, other in enumerate(theirs):
            shared = [(a & b).total() for a, b in zip(one, other, strict=True)]
            if shared[1]:
                sizes = [sum(slot.total() for slot in triple) for triple in (one, other)]
                scores[row, column] = sum(shared) / np.array(sizes)
    return scores


def paired_precision(scores):
    """Each prediction's precision once tuples are paired one to one, the best pair first."""
    left, found = scores[:, :, 0].copy(), np.zeros(len(scores))
    for _ in range(min(left.shape)):
        row, column = np.unravel_index(left.argmax(), left.shape)
        found[row] = left[row, column]
        left[row], left[:, column] = -1, -1
    return found


def curve(overlaps, confidences):
    """Rows of cut-off, precision, recall and F1. Each argument has an item for each sentence."""
    steps = []  # What each prediction adds to the two sums, as the cut-off falls past it.
    for scores, sure in zip(overlaps, confidences, strict=True):
        order, before = np.argsort(-np.asarray(sure), kind="stable"), np.zeros(2)
        for count, last in enumerate(order, 1):
            kept = scores[order[:count]]
            now = np.array([paired_precision(kept).sum(), kept[:, :, 1].max(axis=0).sum()])
            steps.append((sure[last], *(now - before)))
            before = now
    steps = np.array(sorted(steps, key=lambda step: -step[0]))
    precision = steps[:, 1].cumsum() / np.arange(1, len(steps) + 1)
    recall = steps[:, 2].cumsum() / sum(scores.shape[1] for scores in overlaps)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    return np.column_stack([steps[:, 0], precision, recall, f1])[
        np.diff(steps[:, 0], append=-1) != 0
    ]
