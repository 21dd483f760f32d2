"""SetFit's recipe (Tunstall et al. 2022) for many labels, on sentence-transformers.

The encoder is tuned for one pass, so that texts which share a label have a cosine of 1 and others
of 0. A logistic regression for each label then reads its vectors.
"""

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PAIRS, BATCH, RATE, TOKENS = 640, 16, 2e-5, 128


def probabilities(texts: list[str], labels: np.ndarray, others: list[str]) -> np.ndarray:
    """[others, labels], from ``labels`` of [texts, labels]."""
    torch.manual_seed(0)
    random, model = np.random.default_rng(0), SentenceTransformer(MODEL, device="cpu")
    model.max_seq_length = TOKENS
    classes = np.column_stack([labels, ~labels.any(axis=1)])
    alike = classes @ classes.T
    kinds = (np.argwhere(np.triu(chosen, 1)) for chosen in (alike, ~alike))
    pairs = random.permutation(np.vstack([random.choice(kind, PAIRS // 2) for kind in kinds]))
    optimiser = torch.optim.AdamW(model.train().parameters(), RATE)
    for batch in np.split(pairs, PAIRS // BATCH):
        left, right = (
            model(model.preprocess([texts[n] for n in side]))["sentence_embedding"]
            for side in batch.T
        )
        wanted = torch.tensor(alike[*batch.T], dtype=torch.float32)
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(torch.cosine_similarity(left, right), wanted).backward()
        optimiser.step()
    known, unknown = model.encode(texts), model.encode(others)
    found = np.zeros((len(others), labels.shape[1]))
    for label in np.flatnonzero(labels.any(axis=0)):
        head = LogisticRegression(class_weight="balanced").fit(known, labels[:, label])
        found[:, label] = head.predict_proba(unknown)[:, 1]
    return found
