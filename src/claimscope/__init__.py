"""Find the claims in posts and trace them through the news."""

# The public names. Each is imported on first use, to keep start-up short. After a change here or
# to an option, `make stubs` writes __init__.pyi again.
# ruff: noqa: F401

from os import environ as _environ

lazy from claimscope.codebook.editor import CodebookEditor
lazy from claimscope.corpus.corpus import Corpus
lazy from claimscope.corpus.reader import read
lazy from claimscope.corpus.writers import write_table
lazy from claimscope.discovery.levels import claim_levels
lazy from claimscope.encoders.protocol import Encoder
lazy from claimscope.encoders.word_vectors import load_word_vectors
lazy from claimscope.errors import ClaimscopeError
lazy from claimscope.nlp.syntax.documents import Document
lazy from claimscope.nlp.syntax.grammar import Grammar, Parses, load_grammar
lazy from claimscope.nlp.syntax.phrases import Phrase
lazy from claimscope.nlp.syntax.pictures import Picture, draw
lazy from claimscope.nlp.syntax.sentence import Entity, Sentence
lazy from claimscope.nlp.syntax.tagger import Tagger, load_tagger
lazy from claimscope.nlp.terms.matrix import TermMatrix
lazy from claimscope.nlp.words.vectors import WordVectors
lazy from claimscope.reporting.report import Report
lazy from claimscope.results import Study
lazy from claimscope.threads import limit_libraries as _limit_libraries
lazy from claimscope.toolkit.annotate import annotate
lazy from claimscope.toolkit.annotate_results import Annotations
lazy from claimscope.toolkit.compare import Comparison, compare
lazy from claimscope.toolkit.count import count
lazy from claimscope.toolkit.embed import embed
lazy from claimscope.toolkit.finetune import finetune
lazy from claimscope.toolkit.match import match
lazy from claimscope.toolkit.metaphors import Metaphors, metaphors
lazy from claimscope.toolkit.relations import extract_relations
lazy from claimscope.toolkit.sentiment import sentiment, sentiment_audit
lazy from claimscope.toolkit.tokens import stem, tokens
lazy from claimscope.toolkit.topics import fit_topics
lazy from claimscope.toolkit.topics_model import TopicModel, load_topics
lazy from claimscope.toolkit.train_tagger import train_tagger
lazy from claimscope.toolkit.words_query import (
    analogy,
    evaluate_word_vectors,
    nearest_words,
    word_offsets,
)
lazy from claimscope.toolkit.words_senses import contextual_vectors, word_senses
lazy from claimscope.toolkit.words_train import cooccurrence_ratios, train_word_vectors
lazy from claimscope.workflow import (
    assign,
    demo,
    discover,
    edit_codebook,
    enrich,
    estimate,
    intrusion_test,
    report,
    run,
    sample,
    search,
    teach,
    trace,
    validate,
)

__version__ = "0.1.0"
__all__ = [name for name in dir() if not name.startswith("_")]

if _environ.get("CLAIMSCOPE_THREADS"):
    _limit_libraries()
