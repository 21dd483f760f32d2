"""Tags, entities and trees for a corpus."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.documents import Document, document_batches
from claimscope.nlp.syntax.grammar import MOST_WORDS, Grammar, load_grammar
from claimscope.nlp.syntax.model import DEFAULT_LAYERS, load_syntax_model
from claimscope.nlp.syntax.options import AnnotateOptions
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.options import with_options
from claimscope.progress import log, task
from claimscope.toolkit.annotate_files import output_format, write_annotations
from claimscope.toolkit.annotate_results import Annotations
lazy from claimscope.nlp.syntax.tagger import load_tagger


@with_options
def annotate(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    keep: bool = True,
    chosen: AnnotateOptions,
    reading: TextOptions,
) -> Annotations:
    """Parts of speech, named entities and dependency trees of English texts.

    ``output`` is CoNLL-U, a table, bracketed trees (``.ptb``) or a picture. With ``keep=False``
    each batch is written and dropped, so the result holds only counts. CoNLL-U input keeps its
    tokens.

    >>> annotate(["Ann Lee left Paris."]).table("entities")["type"].to_list()
    ['per', 'gpe']
    """
    if output is None and not keep:
        raise ClaimscopeError("With keep=False, name an output file to hold the annotations.")
    shows_phrases = output is not None and output_format(Path(output)) == ".ptb"
    annotator = _Annotator(chosen, chosen.phrases or shows_phrases or chosen.draw == "phrases")
    result = Annotations([] if keep else None)
    batches = map(result.add, annotator.batches(read_texts(source, reading)))
    if output is not None:
        write_annotations(batches, Path(output), chosen.rows, chosen.draw)
    if keep:
        deque(batches, maxlen=0)
    annotator.report()
    return result


class _Annotator:
    """The shipped model, then the user's own tagger and grammar in place of its layers."""

    def __init__(self, options: AnnotateOptions, phrases: bool) -> None:
        grammar, tagger = options.grammar, options.tagger
        self._grammar: Grammar | None = (
            grammar if grammar is None or isinstance(grammar, Grammar) else load_grammar(grammar)
        )
        self._tagger = (
            load_tagger(tagger, options.vectors)
            if isinstance(tagger, str | os.PathLike)
            else tagger
        )
        self._layers = (*DEFAULT_LAYERS, "phrases") if phrases and not grammar else DEFAULT_LAYERS
        self._parses: Counter[int] = Counter()  # Sentences with no tree, one, and several.

    def batches(self, texts: pl.DataFrame) -> Iterator[list[Document]]:
        model = load_syntax_model()
        with task("Annotating", texts.height, "texts") as advance:
            for documents in document_batches(texts):
                sentences = model.annotate(
                    (s for d in documents for s in d.sentences), self._layers
                )
                if self._tagger:
                    for sentence in self._tagger.tag(sentences):
                        if sentence.tree:
                            sentence.tree = sentence.tree.retagged(sentence.tags)
                if self._grammar:
                    self._parses.update(_parse(self._grammar, sentence) for sentence in sentences)
                advance(len(documents))
                yield documents

    def report(self) -> None:
        if self._parses[0]:
            log.warning("The grammar gives no tree for %s sentences.", f"{self._parses[0]:,}")
        if self._parses[2]:
            log.warning(
                "%s sentences have several trees; the first is kept.", f"{self._parses[2]:,}"
            )


def _parse(grammar: Grammar, sentence: Sentence) -> int:
    """Give the sentence its first tree, and return 0, 1 or 2 for none, one or several."""
    if len(sentence.words) > MOST_WORDS:
        return 0
    parses = grammar.parse(sentence.words, sentence.tags)
    sentence.tree = next(iter(parses.trees(1)), None)
    return min(parses.count, 2)
