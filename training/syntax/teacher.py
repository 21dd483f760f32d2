"""Label sentences with spaCy's small English model. It needs spaCy and not claimscope.

python training/syntax/teacher.py < SENTENCES > NAMES

Each line in is a JSON list of words, and each line out a list of [start, end, OntoNotes type].
"""

import json
import sys

import spacy
from spacy.tokens import Doc

if __name__ == "__main__":
    nlp = spacy.load("en_core_web_sm", enable=["ner"])
    docs = (Doc(nlp.vocab, json.loads(line)) for line in sys.stdin)
    for doc in nlp.pipe(docs, batch_size=128):
        print(json.dumps([[name.start, name.end, name.label_] for name in doc.ents]))
