"""Tags, entities and dependencies by spaCy's small model: spacy_annotate.py TEXTS.json OUT

Each core gets a process and a share of the texts, which is spared the copying that n_process does.
It prints the words found, and the seconds taken once the model is loaded.
"""

import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

import spacy

nlp = spacy.load("en_core_web_sm", exclude=["lemmatizer"])


def lines(texts: list[str]) -> list[str]:
    return [
        f"{word.text}\t{word.pos_}\t{word.tag_}\t{word.head.i}\t{word.dep_}\t{word.ent_type_}\n"
        for document in nlp.pipe(texts, batch_size=8)
        for word in document
        if not word.is_space
    ]


if __name__ == "__main__":
    texts = [record["text"] for record in json.loads(Path(sys.argv[1]).read_bytes())]
    cores, started = os.cpu_count() or 1, time.perf_counter()
    with multiprocessing.get_context("fork").Pool(cores) as pool:
        shares = pool.map(lines, [texts[core::cores] for core in range(cores)])
    Path(sys.argv[2]).write_text("".join(map("".join, shares)), "utf-8")
    print(sum(map(len, shares)), time.perf_counter() - started)
