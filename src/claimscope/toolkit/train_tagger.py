"""Train a tagger on a treebank in CoNLL-U."""

import os
import re
from pathlib import Path

from claimscope.corpus.guard import protect
from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.conllu import read_conllu
from claimscope.nlp.syntax.options import TaggerOptions, Treebank
from claimscope.nlp.syntax.scores import accuracy, entity_f1
from claimscope.nlp.syntax.sentence import Sentence, iob2_tags
from claimscope.nlp.syntax.tagger import Tagger
from claimscope.options import with_options


@with_options
def train_tagger(
    treebank: Treebank, output: str | os.PathLike[str] | None = None, *, chosen: TaggerOptions
) -> Tagger:
    """Learn the XPOS column, or UPOS where that is empty, and any ``NER=`` tags in MISC."""
    if output is not None:
        protect(output := Path(output).expanduser())
        if output.suffix != ".safetensors" or output.is_dir():
            raise ClaimscopeError(f"A tagger is saved as a .safetensors file, not as {output}.")
    sentences, held_out = _read(treebank), _read(chosen.test) if chosen.test else []
    if all(tag == "_" for sentence in sentences for tag in sentence.tags):
        for sentence in sentences + held_out:
            sentence.tags = sentence.universal_tags
    if all(tag == "_" for sentence in sentences for tag in sentence.tags):
        raise ClaimscopeError("The treebank has no tags to learn, in XPOS or in UPOS.")
    tagger = Tagger.fit(sentences, chosen.vectors, chosen.epochs, chosen.seed)
    if held_out:
        found = tagger.tag(Sentence.of_words(sentence.words) for sentence in held_out)
        pairs = list(zip(held_out, found, strict=True))
        tagger.scores["tag_accuracy"] = accuracy(pairs, lambda sentence: sentence.tags)
        if "entity_tags" in tagger.layers:
            tagger.scores["entity_f1"] = entity_f1(pairs)
    if output is not None:
        tagger.save(output)
    return tagger


def _read(paths: Treebank) -> list[Sentence]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    sentences = list(read_conllu(*listed))
    if not sentences:
        raise ClaimscopeError(f"There are no sentences in {', '.join(map(str, listed))}.")
    for sentence in sentences:
        for tag in sentence.entity_tags:
            if not re.fullmatch(r"O|_|[BI]-.+", tag):
                raise ClaimscopeError(f"NER={tag} is no IOB tag. Use O, B-type and I-type.")
        sentence.entity_tags = iob2_tags(sentence.entities, len(sentence.words))
    return sentences
