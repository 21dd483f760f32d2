"""Trees written by hand, so that the rules are tested apart from the parser."""

from claimscope.nlp.syntax.sentence import Sentence


def parsed(notation):
    """Each word is ``word/TAG/label/head``, then ``/type`` in a name. The root's head is ``-``."""
    rows = [item.split("/") for item in notation.split()]
    sentence = Sentence.of_words([row[0] for row in rows])
    sentence.tags, sentence.labels = [row[1] for row in rows], [row[2] for row in rows]
    sentence.heads = [-1 if row[3] == "-" else sentence.words.index(row[3]) for row in rows]
    sentence.entity_tags = [f"I-{row[4]}" if row[4:] else "O" for row in rows]
    return sentence
