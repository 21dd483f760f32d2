"""The main job as a researcher would script it with sentence-transformers and scikit-learn.

python -m benchmarks.peers.plain_script POSTS.csv NEWS.csv CLAIMS OUT.csv
"""

import html
import re
import sys

import numpy as np
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

posts_file, news_file, claims, output = sys.argv[1:]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")

posts = pd.read_csv(posts_file)["text"].dropna().map(html.unescape)
weights = posts.str.replace(r"https?://\S+|^RT @\w+:", "", regex=True).str.strip().value_counts()
vectors = model.encode(list(weights.index))
clusters = KMeans(int(claims), random_state=0).fit(vectors, sample_weight=weights)
centroids = normalize(clusters.cluster_centers_)
statements = weights.index[(vectors @ centroids.T).argmax(axis=0)]

counter = CountVectorizer(stop_words="english")
counts = counter.fit_transform(pd.Series(weights.index).groupby(clusters.labels_).agg(" ".join))
rarity = np.log1p(counts.sum() / counts.shape[0] / counts.sum(axis=0).A1)
best = np.argsort(-normalize(counts, "l1").toarray() * rarity)[:, :10]
keywords = [", ".join(terms) for terms in counter.get_feature_names_out()[best]]

windows = []
for article, text in pd.read_csv(news_file)["text"].dropna().items():
    sentences = re.split(r"(?<=[.!?])\s+(?=[A-Z“])|(?<=[.!?]”)\s+", text)
    windows += [(article, n, " ".join(sentences[n : n + 2])) for n in range(len(sentences) - 1)]
scores = model.encode([passage for _, _, passage in windows]) @ centroids.T

matches, taken = [], set()
for window, claim in sorted(np.argwhere(scores >= 0.7).tolist(), key=lambda p: -scores[*p]):
    article, first, passage = windows[window]
    sentences = {(article, first, claim), (article, first + 1, claim)}
    if not sentences & taken:
        taken |= sentences
        matches.append((article, passage, statements[claim], keywords[claim]))
pd.DataFrame(matches).to_csv(output)
