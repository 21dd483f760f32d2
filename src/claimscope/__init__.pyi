# Written by `make stubs`. Do not edit.
# ruff: noqa
# fmt: off

from claimscope.codebook.editor import CodebookEditor as CodebookEditor
from claimscope.codebook.options import Transformer
from claimscope.codebook.options import Vectorizer
from claimscope.corpus.corpus import Corpus as Corpus
from claimscope.corpus.options import Source
from claimscope.corpus.writers import write_table as write_table
from claimscope.discovery.levels import claim_levels as claim_levels
from claimscope.discovery.options import Clusterer
from claimscope.discovery.options import Labeller
from claimscope.discovery.options import Predictor
from claimscope.encoders.options import DaskClient
from claimscope.encoders.options import DaskCluster
from claimscope.encoders.options import EncoderSource
from claimscope.encoders.protocol import Encoder as Encoder
from claimscope.encoders.word_vectors import load_word_vectors as load_word_vectors
from claimscope.errors import ClaimscopeError as ClaimscopeError
from claimscope.nlp.framing.options import Lists
from claimscope.nlp.framing.options import Mentions
from claimscope.nlp.syntax.documents import Document as Document
from claimscope.nlp.syntax.grammar import Grammar as Grammar
from claimscope.nlp.syntax.grammar import Parses as Parses
from claimscope.nlp.syntax.grammar import load_grammar as load_grammar
from claimscope.nlp.syntax.options import GrammarSource
from claimscope.nlp.syntax.options import TaggerSource
from claimscope.nlp.syntax.options import Treebank
from claimscope.nlp.syntax.phrases import Phrase as Phrase
from claimscope.nlp.syntax.pictures import Picture as Picture
from claimscope.nlp.syntax.pictures import draw as draw
from claimscope.nlp.syntax.sentence import Entity as Entity
from claimscope.nlp.syntax.sentence import Sentence as Sentence
from claimscope.nlp.syntax.tagger import Tagger as Tagger
from claimscope.nlp.syntax.tagger import load_tagger as load_tagger
from claimscope.nlp.terms.matrix import TermMatrix as _TermMatrix
from claimscope.nlp.words.options import VectorSource
from claimscope.nlp.words.vectors import WordVectors as WordVectors
from claimscope.options import File
from claimscope.reporting.report import Report as Report
from claimscope.results import Study as Study
from claimscope.teaching.options import Coder
from claimscope.toolkit.annotate_results import Annotations as Annotations
from claimscope.toolkit.compare import Comparison as Comparison
from claimscope.toolkit.metaphors import Metaphors as Metaphors
from claimscope.toolkit.tokens import stem as stem
from claimscope.toolkit.topics_input import TopicSource
from claimscope.toolkit.topics_model import TopicModel as _TopicModel
from claimscope.workflow import demo as demo
from claimscope.workflow import edit_codebook as edit_codebook
from collections.abc import Callable
from collections.abc import Collection
from collections.abc import Iterable
from collections.abc import Mapping
from collections.abc import Sequence
from datetime import date
from numpy import float32
from numpy.typing import NDArray
from os import PathLike
from pathlib import Path
from polars import DataFrame
from typing import Any
from typing import Literal
from typing import Self

__version__: str

class TermMatrix(_TermMatrix):
    """``matrix`` has a row for each row of ``documents`` and a column for each of ``terms``.

    It keeps its raw ``counts``, so trimming, grouping and weighting may come in any order.
    """

    def trim(
        self,
        *,
        min_count: int = 1,
        min_docs: int | None = None,
        max_share: float = 1.0,
        max_terms: int | None = None,
    ) -> Self:
        """Drop rare and common terms.

        Parameters
        ----------
        min_count : int, default 1
            Keep terms used at least this often.
        min_docs : int | None, default None
            Keep terms in at least this many texts. topics: 1, 2 or 5, by corpus size.
        max_share : float, default 1.0
            Keep terms in at most this share of the texts, 0 to 1.
        max_terms : int | None, default None
            Keep only this many terms, the most used.
        """

    def transform(
        self,
        source: Source,
        *,
        text: str | None = None,
        id: str | None = None,
        date: str | None = None,
        group: str | None = None,
        sheet: str | None = None,
        text_per: Literal['line', 'file'] | None = None,
        encoding: str | None = None,
        date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
        timezone: str = 'UTC',
    ) -> Self:
        """Other texts with this matrix's terms and weights.

        Parameters
        ----------
        text : str | None, default None
            Column of texts, if it has no usual name.
        id : str | None, default None
            Column of ids; 'none' numbers the rows.
        date : str | None, default None
            Column of dates; 'none' reads no dates.
        group : str | None, default None
            Column to compare by, such as outlet or party; or 'none'.
        sheet : str | None, default None
            Worksheet to read, or list in a JSON file, by name.
        text_per : Literal['line', 'file'] | None, default None
            What one text is in plain text files. Default: file in a folder or glob, else line.
        encoding : str | None, default None
            Text encoding, such as cp1251. Detected if not given.
        date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
            Order in dates like 03/04/19. By default the rows settle it.
        timezone : str, default 'UTC'
            Zone of periods, date filters and times that state none.
        """

class TopicModel(_TopicModel):
    """The tables of ``TopicTables``, and the model behind them.
    """

    def infer(
        self,
        source: TopicSource,
        period: str | None = None,
        *,
        text: str | None = None,
        id: str | None = None,
        date: str | None = None,
        group: str | None = None,
        sheet: str | None = None,
        text_per: Literal['line', 'file'] | None = None,
        encoding: str | None = None,
        date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
        timezone: str = 'UTC',
        since: str | date | None = None,
        until: str | date | None = None,
        language: str | Sequence[str] | None = None,
        keyword: str | Sequence[str] | None = None,
        where: str | Sequence[str] | Mapping[str, Any] | None = None,
        aliases: Source | None = None,
        copies: Literal['each', 'once'] = 'each',
    ) -> TopicModel:
        """The same topics, with tables that describe other texts.

        ``period`` is the calendar period of their shares; by default, the model's own.

        Parameters
        ----------
        text : str | None, default None
            Column of texts, if it has no usual name.
        id : str | None, default None
            Column of ids; 'none' numbers the rows.
        date : str | None, default None
            Column of dates; 'none' reads no dates.
        group : str | None, default None
            Column to compare by, such as outlet or party; or 'none'.
        sheet : str | None, default None
            Worksheet to read, or list in a JSON file, by name.
        text_per : Literal['line', 'file'] | None, default None
            What one text is in plain text files. Default: file in a folder or glob, else line.
        encoding : str | None, default None
            Text encoding, such as cp1251. Detected if not given.
        date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
            Order in dates like 03/04/19. By default the rows settle it.
        timezone : str, default 'UTC'
            Zone of periods, date filters and times that state none.
        since : str | date | None, default None
            First day, month or year to keep.
        until : str | date | None, default None
            Last day, month or year to keep.
        language : str | Sequence[str] | None, default None
            Keep these languages, such as en or en,de.
        keyword : str | Sequence[str] | None, default None
            Keep texts with this word or phrase; climat* matches any ending.
        where : str | Sequence[str] | Mapping[str, Any] | None, default None
            Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
        aliases : Source | None, default None
            Table of two columns: a group's spelling, and the name to use.
        copies : Literal['each', 'once'], default 'each'
            Count retweets and syndicated copies each time, or once.
        """

    def perplexity(
        self,
        source: TopicSource,
        *,
        text: str | None = None,
        id: str | None = None,
        date: str | None = None,
        group: str | None = None,
        sheet: str | None = None,
        text_per: Literal['line', 'file'] | None = None,
        encoding: str | None = None,
        date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
        timezone: str = 'UTC',
        since: str | date | None = None,
        until: str | date | None = None,
        language: str | Sequence[str] | None = None,
        keyword: str | Sequence[str] | None = None,
        where: str | Sequence[str] | Mapping[str, Any] | None = None,
        aliases: Source | None = None,
        copies: Literal['each', 'once'] = 'each',
    ) -> float:
        """Perplexity on other texts: half of each one's tokens predict the other half.

        Parameters
        ----------
        text : str | None, default None
            Column of texts, if it has no usual name.
        id : str | None, default None
            Column of ids; 'none' numbers the rows.
        date : str | None, default None
            Column of dates; 'none' reads no dates.
        group : str | None, default None
            Column to compare by, such as outlet or party; or 'none'.
        sheet : str | None, default None
            Worksheet to read, or list in a JSON file, by name.
        text_per : Literal['line', 'file'] | None, default None
            What one text is in plain text files. Default: file in a folder or glob, else line.
        encoding : str | None, default None
            Text encoding, such as cp1251. Detected if not given.
        date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
            Order in dates like 03/04/19. By default the rows settle it.
        timezone : str, default 'UTC'
            Zone of periods, date filters and times that state none.
        since : str | date | None, default None
            First day, month or year to keep.
        until : str | date | None, default None
            Last day, month or year to keep.
        language : str | Sequence[str] | None, default None
            Keep these languages, such as en or en,de.
        keyword : str | Sequence[str] | None, default None
            Keep texts with this word or phrase; climat* matches any ending.
        where : str | Sequence[str] | Mapping[str, Any] | None, default None
            Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
        aliases : Source | None, default None
            Table of two columns: a group's spelling, and the name to use.
        copies : Literal['each', 'once'], default 'each'
            Count retweets and syndicated copies each time, or once.
        """

def analogy(
    a: str,
    b: str,
    c: str,
    output: File | None = None,
    *,
    vectors: VectorSource | None = None,
    top: int = 10,
    among: int | None = None,
) -> DataFrame:
    """``a`` is to ``b`` as ``c`` is to which ``word``? ``similarity`` is its cosine to b - a + c.

    The three vectors are first scaled to length one, and their words are no answers.

    Parameters
    ----------
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    top : int, default 10
        How many words to list.
    among : int | None, default None
        Look only among this many of the first words, the commonest.
    """

def annotate(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    keep: bool = True,
    phrases: bool = False,
    grammar: GrammarSource | None = None,
    tagger: TaggerSource | None = None,
    vectors: VectorSource | None = None,
    rows: Literal['words', 'entities', 'sentences'] = 'words',
    draw: Literal['dependencies', 'phrases', 'entities'] = 'dependencies',
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> Annotations:
    """Parts of speech, named entities and dependency trees of English texts.

    ``output`` is CoNLL-U, a table, bracketed trees (``.ptb``) or a picture. With ``keep=False``
    each batch is written and dropped, so the result holds only counts. CoNLL-U input keeps its
    tokens.

    >>> annotate(["Ann Lee left Paris."]).table("entities")["type"].to_list()
    ['per', 'gpe']

    Parameters
    ----------
    phrases : bool, default False
        Find phrase-structure trees too.
    grammar : GrammarSource | None, default None
        Take phrase-structure trees from this file of context-free rules.
    tagger : TaggerSource | None, default None
        Take tags from this model of train-tagger.
    vectors : VectorSource | None, default None
        The tagger's word vectors, if they have moved.
    rows : Literal['words', 'entities', 'sentences'], default 'words'
        What a row is, where the output is a table.
    draw : Literal['dependencies', 'phrases', 'entities'], default 'dependencies'
        What to draw, where the output is .svg or .html.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def assign(
    study: str | PathLike[str],
    posts: Source,
    output: File | None = None,
    *,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
) -> DataFrame:
    """Place new posts by the rule that placed the study's own, which are left as they are.

    Returns the columns of ``assignments.parquet``, with each post's text and its claim's
    statement.

    Parameters
    ----------
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    """

def compare(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    encoder: EncoderSource | Sequence[EncoderSource | None] | Mapping[str, EncoderSource | None] | None = None,
    vectors: VectorSource | None = None,
    background: Source | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> Comparison:
    """The cosines between 2 to 50 texts under each encoder, and each encoder's anisotropy.

    ``encoder`` is one encoder, a list, or a mapping from labels to encoders; by default, one of
    every kind. ``vectors`` are the word vectors for methods that name none. ``background`` is a
    corpus to measure anisotropy on, in place of the bundled unrelated sentences; encoders that
    are fitted then learn from it too.

    Parameters
    ----------
    encoder : EncoderSource | Sequence[EncoderSource | None] | Mapping[str, EncoderSource | None] | None, default None
        The encoders to compare. Default: one of every kind.
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    background : Source | None, default None
        Texts to fit encoders on and to measure anisotropy on.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def contextual_vectors(
    source: Source,
    output: File | None = None,
    *,
    words: str | Sequence[str] | None = None,
    encoder: File | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> DataFrame:
    """``id``, ``word``, ``start``, ``end`` and ``vector`` for every word, or each use of ``words``.

    ``word`` is ``text[start:end]``. Its vector is the mean of its tokens' states in the last
    layer of ``encoder``, scaled to length one.

    Parameters
    ----------
    words : str | Sequence[str] | None, default None
        Only these words, with commas.
    encoder : File | None, default None
        A BERT-like model's hub name or folder; or bert.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def cooccurrence_ratios(
    source: Source,
    a: str,
    b: str,
    output: str | PathLike[str] | None = None,
    *,
    probes: str | Sequence[str] | None = None,
    top: int = 10,
    window: int = 10,
    min_count: int = 5,
    max_terms: int | None = None,
    lowercase: bool = True,
    punctuation: bool = False,
    drop: str | Collection[str] | None = 'link,email',
    split_contractions: bool = True,
    stop_words: str | PathLike[str] | Collection[str] | None = None,
    min_length: int = 1,
    stem: str | None = None,
    stem_exceptions: str | PathLike[str] | Mapping[str, str] | None = None,
    tokenizer: Callable[[str], Iterable[str]] | str | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> DataFrame:
    """P(k|a) / P(k|b) for each word k of ``probes``, or for the ``top`` on either side.

    The columns are ``word``, ``count_a``, ``count_b``, ``p_a``, ``p_b`` and ``ratio``, which is
    null where k is never near b. The counts are those of ``train_word_vectors``.

    Parameters
    ----------
    probes : str | Sequence[str] | None, default None
        The words k, with commas.
    top : int, default 10
        How many words to list.
    window : int, default 10
        How many words on each side are a word's context.
    min_count : int, default 5
        Keep terms used at least this often.
    max_terms : int | None, default None
        Keep only this many terms, the most used.
    lowercase : bool, default True
        Put terms in lower case.
    punctuation : bool, default False
        Keep punctuation and symbols.
    drop : str | Collection[str] | None, default 'link,email'
        Kinds of token to leave out, with commas: word, number, hashtag, mention, link,
        email, emoji, emoticon, punctuation; or none.
    split_contractions : bool, default True
        Cut don't into do and n't, and Ann's into Ann and 's.
    stop_words : str | PathLike[str] | Collection[str] | None, default None
        Words to leave out: english (which keeps not, no, against, must), none, or a file of
        words.
    min_length : int, default 1
        Leave out words with fewer letters.
    stem : str | None, default None
        Stem with porter, or Snowball: english, french, german...
    stem_exceptions : str | PathLike[str] | Mapping[str, str] | None, default None
        Stems to look up first: irregular (went, mice...), or a table with columns word and
        stem. Give both with a comma.
    tokenizer : Callable[[str], Iterable[str]] | str | None, default None
        Your own function from a text to its tokens, or its name as module:function.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def count(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    lowercase: bool = True,
    punctuation: bool = False,
    drop: str | Collection[str] | None = None,
    split_contractions: bool = False,
    stop_words: str | PathLike[str] | Collection[str] | None = None,
    min_length: int = 1,
    stem: str | None = None,
    stem_exceptions: str | PathLike[str] | Mapping[str, str] | None = None,
    ngrams: int | str | tuple[int, int] = 1,
    tokenizer: Callable[[str], Iterable[str]] | str | None = None,
    min_count: int = 1,
    min_docs: int | None = None,
    max_share: float = 1.0,
    max_terms: int | None = None,
    by: str | Sequence[str] | None = None,
    weight: Literal['count', 'binary', 'share', 'tfidf', 'smooth', 'bm25'] = 'count',
    k1: float = 1.2,
    b: float = 0.75,
    wide: bool = False,
    similarity: str | PathLike[str] | None = None,
    against: Source | None = None,
    nearest: int = 10,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
) -> TermMatrix:
    """Count the terms of each text; then trim them, add up groups, and weight, as asked.

    ``output`` is a table, ``.mtx`` or ``.npz``.
    Rows that a filter or an earlier ``read`` has set aside are left out.

    >>> counted = count(["No new coal", "New wind, new jobs"])
    >>> counted.terms, counted.matrix.toarray().tolist()
    (['coal', 'jobs', 'new', 'no', 'wind'], [[1, 0, 1, 1, 0], [0, 1, 2, 0, 1]])

    Parameters
    ----------
    lowercase : bool, default True
        Put terms in lower case.
    punctuation : bool, default False
        Keep punctuation and symbols.
    drop : str | Collection[str] | None, default None
        Kinds of token to leave out, with commas: word, number, hashtag, mention, link,
        email, emoji, emoticon, punctuation; or none.
    split_contractions : bool, default False
        Cut don't into do and n't, and Ann's into Ann and 's.
    stop_words : str | PathLike[str] | Collection[str] | None, default None
        Words to leave out: english (which keeps not, no, against, must), none, or a file of
        words.
    min_length : int, default 1
        Leave out words with fewer letters.
    stem : str | None, default None
        Stem with porter, or Snowball: english, french, german...
    stem_exceptions : str | PathLike[str] | Mapping[str, str] | None, default None
        Stems to look up first: irregular (went, mice...), or a table with columns word and
        stem. Give both with a comma.
    ngrams : int | str | tuple[int, int], default 1
        2 gives words and pairs, and 2-2 gives pairs alone.
    tokenizer : Callable[[str], Iterable[str]] | str | None, default None
        Your own function from a text to its tokens, or its name as module:function.
    min_count : int, default 1
        Keep terms used at least this often.
    min_docs : int | None, default None
        Keep terms in at least this many texts. topics: 1, 2 or 5, by corpus size.
    max_share : float, default 1.0
        Keep terms in at most this share of the texts, 0 to 1.
    max_terms : int | None, default None
        Keep only this many terms, the most used.
    by : str | Sequence[str] | None, default None
        Add up the texts that share a value of this column.
    weight : Literal['count', 'binary', 'share', 'tfidf', 'smooth', 'bm25'], default 'count'
        tfidf is (count / length) * log(texts / texts with the term); see docs/counts.md.
    k1 : float, default 1.2
        BM25: how slowly repeats of a term stop counting.
    b : float, default 0.75
        BM25: how far long texts are discounted, 0 to 1.
    wide : bool, default False
        In a table, give each term a column instead of each cell a row.
    similarity : str | PathLike[str] | None, default None
        Also write each text's nearest by cosine here.
    against : Source | None, default None
        Look for the nearest in this file, not among the texts.
    nearest : int, default 10
        How many nearest texts to list.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    """

def discover(
    posts: Source,
    study: str | PathLike[str],
    *,
    add: bool = False,
    replace: bool = False,
    codebook: Source | None = None,
    encoder: EncoderSource | None = None,
    stance_model: File | None = None,
    cutoff: float = 0.3,
    seed: int = 0,
    tokenizer: str | Callable[[str], Iterable[str]] | Vectorizer = 'words',
    ngrams: int = 1,
    weighting: str | Transformer = 'ctfidf',
    refine: str | Callable[..., Iterable[str]] = 'none',
    claims: int | None = None,
    method: str | Clusterer | Predictor | Labeller = 'claims',
    keep_all: bool = False,
    effort: float = 1.0,
    min_size: int | None = None,
    radius: float | None = None,
    reduce: str | Transformer = 'none',
    dimensions: int | None = None,
    writer: File | Callable[[list[dict[str, str]]], str] | None = None,
    writer_url: str | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
    reset: str | Sequence[str] | None = None,
    cluster: str | DaskClient | DaskCluster | None = None,
) -> Study:
    """Find the claims in posts, and write them to the study folder.

    On a study that has a codebook, it keeps every claim and edit, and adds only claims that are
    new. With ``codebook``, a table with a ``statement`` column or a list of
    statements, the posts are coded with those claims and none are found.

    Parameters
    ----------
    add : bool, default False
        Add these texts to the study's own.
    replace : bool, default False
        Put these texts in place of the study's own.
    codebook : Source | None, default None
        A table of your own claims, with a 'statement' column.
    encoder : EncoderSource | None, default None
        A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or
        sum:FILE for word vectors.
    stance_model : File | None, default None
        An entailment model's hub name or folder.
    cutoff : float, default 0.3
        The probability from which a text makes or denies a claim. Raise it for precision,
        lower it for recall.
    seed : int, default 0
        Seed for sampling and resampling.
    tokenizer : str | Callable[[str], Iterable[str]] | Vectorizer, default 'words'
        Where keywords come from: words, nouns (English noun phrases) or chinese.
    ngrams : int, default 1
        The most words in a keyword.
    weighting : str | Transformer, default 'ctfidf'
        Keyword weights: ctfidf, bm25, normalised.
    refine : str | Callable[..., Iterable[str]], default 'none'
        Rank keywords again: none, similarity, mmr.
    claims : int | None, default None
        How many claims to find. By default the method decides.
    method : str | Clusterer | Predictor | Labeller, default 'claims'
        claims (reads stance), or plain clustering: kmeans, dbscan, hdbscan, birch.
    keep_all : bool, default False
        Give a post that makes no claim its nearest one.
    effort : float, default 1.0
        Multiplies the judgements spent on finding claims.
    min_size : int | None, default None
        The fewest posts that make a claim.
    radius : float | None, default None
        The neighbourhood of dbscan, or threshold of birch.
    reduce : str | Transformer, default 'none'
        Reduce vectors before clustering: none, pca, svd, umap.
    dimensions : int | None, default None
        Dimensions after reducing: 50, or 5 for umap.
    writer : File | Callable[[list[dict[str, str]]], str] | None, default None
        A language model that writes the statements and labels: a hub name, a folder, or its
        name on the writer's server.
    writer_url : str | None, default None
        The writer's OpenAI-compatible server, which is sent each claim and its examples.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    reset : str | Sequence[str] | None, default None
        Return these settings, which the study keeps, to their defaults: threshold,window or
        all.
    cluster : str | DaskClient | DaskCluster | None, default None
        Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.
    """

def embed(
    texts: Source,
    output: str | PathLike[str] | None = None,
    *,
    encoder: EncoderSource | None = None,
    cluster: str | DaskClient | DaskCluster | None = None,
    raw: bool = False,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> NDArray[float32]:
    """One unit vector for each row, in order, of the text as given.

    ``output`` is a ``.npy`` array, or a table of ``id`` and the vector: one list column in
    Parquet, and a column per dimension in CSV.

    Parameters
    ----------
    encoder : EncoderSource | None, default None
        A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or
        sum:FILE for word vectors.
    cluster : str | DaskClient | DaskCluster | None, default None
        Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.
    raw : bool, default False
        Do not scale vectors to length one.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def enrich(
    study: str | PathLike[str],
    *,
    speakers: bool = True,
    sentiment: bool = False,
    mentions: Mentions | None = None,
    metaphor_categories: Lists | None = None,
    metaphor_model: File | None = None,
    reset: str | Sequence[str] | None = None,
) -> Study:
    """Add columns to a traced study's matches.

    Parameters
    ----------
    speakers : bool, default True
        Find who says each passage that agrees or disagrees.
    sentiment : bool, default False
        Score the sentiment of each match.
    mentions : Mentions | None, default None
        Score metaphors in the matches for these words, such as 'migrant*,refugee*'; or
        'none'.
    metaphor_categories : Lists | None, default None
        A table of your own categories and words for metaphors.
    metaphor_model : File | None, default None
        The masked language model for metaphors: a hub name or folder.
    reset : str | Sequence[str] | None, default None
        Return these settings, which the study keeps, to their defaults: threshold,window or
        all.
    """

def estimate(
    study: str | PathLike[str],
    *,
    period: Literal['auto', 'day', 'week', 'month', 'quarter', 'year'] = 'auto',
    unit: Literal['articles', 'passages'] = 'articles',
    account: str | None = None,
    event: str | date | Sequence[str | date] | None = None,
    event_days: int = 0,
    max_rows: int = 750000,
    reset: str | Sequence[str] | None = None,
) -> Study:
    """Write the estimates again, with other settings, which the study then keeps.

    Parameters
    ----------
    period : Literal['auto', 'day', 'week', 'month', 'quarter', 'year'], default 'auto'
        Calendar period of the trends.
    unit : Literal['articles', 'passages'], default 'articles'
        What is counted in the news.
    account : str | None, default None
        Column of the posts that names the account, if it has no usual name.
    event : str | date | Sequence[str | date] | None, default None
        Compare before and after this date, such as 2019-04-15. 'none' clears.
    event_days : int, default 0
        Days on each side of an event. With 0, chosen from the dates.
    max_rows : int, default 750000
        Rows of the trends past which small groups are left out.
    reset : str | Sequence[str] | None, default None
        Return these settings, which the study keeps, to their defaults: threshold,window or
        all.
    """

def evaluate_word_vectors(
    benchmarks: File | Iterable[File],
    output: File | None = None,
    *,
    vectors: VectorSource | None = None,
    among: int = 30000,
) -> DataFrame:
    """``benchmark``, ``section``, ``measure``, ``score``, ``covered`` and ``items``.

    Lines of two words and a rating get Spearman's correlation of the rating with the cosine.
    Lines of four words, under headings such as ``: family``, get the accuracy of ``analogy``
    ``among`` the first words. Only the ``covered`` items, whose words are all known, count.

    Parameters
    ----------
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    among : int, default 30000
        Look only among this many of the first words, the commonest.
    """

def extract_relations(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    min_confidence: float = 0.25,
    entities: bool = False,
    subject_type: str | Sequence[str] | None = None,
    object_type: str | Sequence[str] | None = None,
    seeds: Source | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> DataFrame:
    """A row for each simple statement in English texts, with who says it and on what condition.

    >>> found = extract_relations(["Officials once believed that the river was safe."])
    >>> found.select("subject", "relation", "object", "source", "source_verb").row(-1)
    ('the river', 'was', 'safe', 'Officials', 'believed')

    Parameters
    ----------
    min_confidence : float, default 0.25
        Leave out statements under this confidence, 0 to 1.
    entities : bool, default False
        Keep only relations between two named entities.
    subject_type : str | Sequence[str] | None, default None
        Keep subjects of these types, with commas: per, org, gpe, loc, fac, tim. Implies
        named entities.
    object_type : str | Sequence[str] | None, default None
        The same for objects.
    seeds : Source | None, default None
        A table of pairs, in columns subject and object. Finds more pairs of the same
        relation.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def finetune(
    pairs: Source,
    output: str | PathLike[str],
    *,
    encoder: File | None = None,
    dev: Source | None = None,
    masked_words: Source | None = None,
    masked_text: str | None = None,
    epochs: float | None = None,
    batch_size: int = 32,
    learning_rate: float = 5e-05,
    margin: float | None = None,
    dense: int | None = None,
    masked_epochs: float = 1.0,
    held_out: float = 0.2,
    seed: int = 0,
    columns: str | Sequence[str] | None = None,
    label: str | None = None,
    scale: str | None = None,
    denials: Literal['near', 'far'] | None = None,
    split_by: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Train ``encoder`` on pairs, triplets or a study's codes, and save it in a new folder.

    Returns ``finetune.json``, which has the ``scores``.

    Parameters
    ----------
    encoder : File | None, default None
        The model to start from: a hub name or a folder.
    dev : Source | None, default None
        Examples to score on, in place of a held-out share.
    masked_words : Source | None, default None
        First learn to fill in masked words of this corpus.
    masked_text : str | None, default None
        That corpus's column of texts, if it has no usual name.
    epochs : float | None, default None
        Passes over the examples. Default: 4, falling to 1 from 8,000 to 32,000.
    batch_size : int, default 32
        Examples in each step.
    learning_rate : float, default 5e-05
        AdamW's highest rate.
    margin : float | None, default None
        Cosine gap for triplets (default 0.2) or labelled pairs (0.5).
    dense : int | None, default None
        Add a feed-forward layer with this many outputs.
    masked_epochs : float, default 1.0
        Passes over the corpus for masked words.
    held_out : float, default 0.2
        Share of the examples to leave out and score on.
    seed : int, default 0
        For the split, the batches and new weights.
    columns : str | Sequence[str] | None, default None
        Columns of texts, if they have no usual names: two, or anchor,positive,negative.
    label : str | None, default None
        Column of scores or labels; 'none' if every pair matches.
    scale : str | None, default None
        Scores that mean unrelated and the same, such as 1-5. Default: their range.
    denials : Literal['near', 'far'] | None, default None
        Where a text that denies the other belongs. Default: disagree near, contradiction
        far.
    split_by : str | None, default None
        Column, such as topic, whose values are held out whole.
    sheet : str | None, default None
        Worksheet to read, by name.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    """

def fit_topics(
    source: TopicSource,
    k: int | str | Sequence[int],
    output: str | PathLike[str] | None = None,
    *,
    method: Literal['gibbs', 'variational', 'lsa'] = 'gibbs',
    iterations: int | None = None,
    alpha: float | Sequence[float] | str = 0.1,
    beta: float | Sequence[float] | Mapping[str, float] | str = 0.01,
    optimize: bool = False,
    held_out: float = 0.0,
    period: Literal['auto', 'day', 'week', 'month', 'quarter', 'year'] = 'auto',
    seed: int = 0,
    lowercase: bool = True,
    punctuation: bool = False,
    drop: str | Collection[str] | None = 'number,link,email,emoticon',
    split_contractions: bool = False,
    stop_words: str | PathLike[str] | Collection[str] | None = 'english',
    min_length: int = 2,
    stem: str | None = None,
    stem_exceptions: str | PathLike[str] | Mapping[str, str] | None = None,
    ngrams: int | str | tuple[int, int] = 1,
    tokenizer: Callable[[str], Iterable[str]] | str | None = None,
    min_count: int = 1,
    min_docs: int | None = None,
    max_share: float = 1.0,
    max_terms: int | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
) -> TopicModel:
    """Fit ``k`` topics by LDA or LSA, and save them in the folder ``output`` if one is given.

    ``source`` is texts in any form that ``read`` takes, or counts: the result of ``count``, an
    array, or a ``.mtx``, ``.npz`` or ``.ldac`` file. Several values of ``k`` are compared, and the
    most coherent is kept.

    Parameters
    ----------
    method : Literal['gibbs', 'variational', 'lsa'], default 'gibbs'
        LDA by Gibbs sampling or variational inference; or LSA.
    iterations : int | None, default None
        Passes over the texts. Default: 500, or 50 variational.
    alpha : float | Sequence[float] | str, default 0.1
        Prior weight of each topic in a text: a number, or one for each topic, with commas.
    beta : float | Sequence[float] | Mapping[str, float] | str, default 0.01
        Prior weight of each term in a topic: a number, or one for each term, with commas.
    optimize : bool, default False
        Learn each topic's alpha, and the scale of beta.
    held_out : float, default 0.0
        Share of the texts to leave out and score perplexity on.
    period : Literal['auto', 'day', 'week', 'month', 'quarter', 'year'], default 'auto'
        Calendar period of the topic shares.
    seed : int, default 0
        The same seed gives the same topics, on any number of threads.
    lowercase : bool, default True
        Put terms in lower case.
    punctuation : bool, default False
        Keep punctuation and symbols.
    drop : str | Collection[str] | None, default 'number,link,email,emoticon'
        Kinds of token to leave out, with commas: word, number, hashtag, mention, link,
        email, emoji, emoticon, punctuation; or none.
    split_contractions : bool, default False
        Cut don't into do and n't, and Ann's into Ann and 's.
    stop_words : str | PathLike[str] | Collection[str] | None, default 'english'
        Words to leave out: english (which keeps not, no, against, must), none, or a file of
        words.
    min_length : int, default 2
        Leave out words with fewer letters.
    stem : str | None, default None
        Stem with porter, or Snowball: english, french, german...
    stem_exceptions : str | PathLike[str] | Mapping[str, str] | None, default None
        Stems to look up first: irregular (went, mice...), or a table with columns word and
        stem. Give both with a comma.
    ngrams : int | str | tuple[int, int], default 1
        2 gives words and pairs, and 2-2 gives pairs alone.
    tokenizer : Callable[[str], Iterable[str]] | str | None, default None
        Your own function from a text to its tokens, or its name as module:function.
    min_count : int, default 1
        Keep terms used at least this often.
    min_docs : int | None, default None
        Keep terms in at least this many texts. topics: 1, 2 or 5, by corpus size.
    max_share : float, default 1.0
        Keep terms in at most this share of the texts, 0 to 1.
    max_terms : int | None, default None
        Keep only this many terms, the most used.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    """

def intrusion_test(
    study: str | PathLike[str],
    n: int,
    output: File,
    *,
    coders: int | str | Sequence[str] = 1,
    overlap: float = 0.2,
    seed: int = 0,
) -> list[Path]:
    """Write blind sheets of ``n`` items: four random posts of a claim, and one of another.

    Claims take turns in random order, so each counts equally. ``validate`` reads the sheets.

    Parameters
    ----------
    coders : int | str | Sequence[str], default 1
        How many coders, or their names: a sheet for each.
    overlap : float, default 0.2
        The share of the items that every coder gets.
    seed : int, default 0
        Seed of the draw.
    """

def load_topics(
    folder: str | PathLike[str],
    tokenizer: Callable[[str], Iterable[str]] | str | None = None,
) -> TopicModel:
    """Open what ``fit_topics`` saved. A model made with your own ``tokenizer`` needs it again.
    """

def match(
    pairs: Source,
    output: str | PathLike[str] | None = None,
    *,
    encoder: EncoderSource | None = None,
    stance_model: File | None = None,
    cutoff: float = 0.3,
    cluster: str | DaskClient | DaskCluster | None = None,
    claim: str | None = None,
    text: str | None = None,
) -> DataFrame:
    """Add ``similarity``, ``agreement``, ``disagreement`` and ``stance`` to a table of pairs.

    A pair with an empty side, or in a language that the stance model does not know, gets no stance.

    Parameters
    ----------
    encoder : EncoderSource | None, default None
        A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or
        sum:FILE for word vectors.
    stance_model : File | None, default None
        An entailment model's hub name or folder.
    cutoff : float, default 0.3
        The probability from which a text makes or denies a claim. Raise it for precision,
        lower it for recall.
    cluster : str | DaskClient | DaskCluster | None, default None
        Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.
    claim : str | None, default None
        Column of claims, if not 'claim'.
    text : str | None, default None
        Column of texts, if not 'text'.
    """

def metaphors(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    mentions: Mentions,
    categories: Lists | None = None,
    model: str | PathLike[str] | None = None,
    top: int = 10,
    period: Literal['day', 'week', 'month', 'quarter', 'year'] | None = None,
    unit: str | None = None,
    permutations: int = 1999,
    seed: int = 0,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
) -> Metaphors:
    """Mask each of the ``mentions``, and sum a language model's probabilities by category.

    ``output`` gets the mentions, and the other tables go beside it as ``NAME.top.csv`` and so on.

    Parameters
    ----------
    mentions : Mentions, required
        Words or phrases for the group, with commas; migrant* matches any ending. Or a file
        of them.
    categories : Lists | None, default None
        Your own word lists: a table of category and word.
    model : str | PathLike[str] | None, default None
        Masked language model, by hub name or folder. Default: google-bert/bert-base-
        uncased.
    top : int, default 10
        Passages to list for each category.
    period : Literal['day', 'week', 'month', 'quarter', 'year'] | None, default None
        Period to compare by. Default: one that suits the dates and the number of mentions.
    unit : str | None, default None
        Column whose texts the tests keep together. Default: the author, if each group has
        several; else id.
    permutations : int, default 1999
        Shuffles in each test.
    seed : int, default 0
        Seed of the shuffles.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    """

def nearest_words(
    words: str | Sequence[str],
    output: File | None = None,
    *,
    vectors: VectorSource | None = None,
    top: int = 10,
    among: int | None = None,
    together: bool = False,
) -> DataFrame:
    """``query``, ``word`` and ``similarity`` (the cosine) of each word's ``top`` neighbours.

    ``together`` gives those of the words' mean instead, which suits growing a dictionary.

    Parameters
    ----------
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    top : int, default 10
        How many words to list.
    among : int | None, default None
        Look only among this many of the first words, the commonest.
    together : bool, default False
        Neighbours of the words' mean.
    """

def read(
    source: Source,
    *,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
) -> Corpus:
    """Read posts, articles or any texts.

    ``source`` is a file, folder or glob, a list of those, a list of texts or records, or a pandas,
    Polars or Arrow table.

    >>> read(["Ban coal now", "RT @ann: Ban coal now", ""], copies="once").account["set_aside"]
    {'copy': 1, 'empty text': 1}

    Parameters
    ----------
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    """

def report(
    study: str | PathLike[str],
    output: File | None = None,
    *,
    source_text: bool = True,
    figures: str | Sequence[str] = 'svg',
    figure_claims: str | Sequence[int] | None = None,
    title: str | None = None,
    period: Literal['auto', 'day', 'week', 'month', 'quarter', 'year'] = 'auto',
    unit: Literal['articles', 'passages'] = 'articles',
    account: str | None = None,
    event: str | date | Sequence[str | date] | None = None,
    event_days: int = 0,
    max_rows: int = 750000,
    reset: str | Sequence[str] | None = None,
) -> Report:
    """Write the study's ``report.html``, and its figures under ``figures/``.

    With ``output``, an HTML file, a copy is written there instead, with its figures in a folder
    beside it. The options of ``estimate`` change the study's estimates first.

    Parameters
    ----------
    source_text : bool, default True
        Quote posts and articles. Turn off to share the report on a licensed corpus.
    figures : str | Sequence[str], default 'svg'
        Figure files: svg, pdf, png, several with commas, all or none.
    figure_claims : str | Sequence[int] | None, default None
        Ids of the claims whose trends become files, with commas. Default: the first five.
    title : str | None, default None
        The study's name, shown above the headline.
    period : Literal['auto', 'day', 'week', 'month', 'quarter', 'year'], default 'auto'
        Calendar period of the trends.
    unit : Literal['articles', 'passages'], default 'articles'
        What is counted in the news.
    account : str | None, default None
        Column of the posts that names the account, if it has no usual name.
    event : str | date | Sequence[str | date] | None, default None
        Compare before and after this date, such as 2019-04-15. 'none' clears.
    event_days : int, default 0
        Days on each side of an event. With 0, chosen from the dates.
    max_rows : int, default 750000
        Rows of the trends past which small groups are left out.
    reset : str | Sequence[str] | None, default None
        Return these settings, which the study keeps, to their defaults: threshold,window or
        all.
    """

def run(
    posts: Source,
    news: Source,
    study: str | PathLike[str],
    *,
    add: bool = False,
    replace: bool = False,
    codebook: Source | None = None,
    encoder: EncoderSource | None = None,
    stance_model: File | None = None,
    cutoff: float = 0.3,
    seed: int = 0,
    tokenizer: str | Callable[[str], Iterable[str]] | Vectorizer = 'words',
    ngrams: int = 1,
    weighting: str | Transformer = 'ctfidf',
    refine: str | Callable[..., Iterable[str]] = 'none',
    claims: int | None = None,
    method: str | Clusterer | Predictor | Labeller = 'claims',
    keep_all: bool = False,
    effort: float = 1.0,
    min_size: int | None = None,
    radius: float | None = None,
    reduce: str | Transformer = 'none',
    dimensions: int | None = None,
    writer: File | Callable[[list[dict[str, str]]], str] | None = None,
    writer_url: str | None = None,
    threshold: float | None = None,
    window: int = 2,
    stance: bool = True,
    speakers: bool = True,
    sentiment: bool = False,
    mentions: Mentions | None = None,
    metaphor_categories: Lists | None = None,
    metaphor_model: File | None = None,
    period: Literal['auto', 'day', 'week', 'month', 'quarter', 'year'] = 'auto',
    unit: Literal['articles', 'passages'] = 'articles',
    account: str | None = None,
    event: str | date | Sequence[str | date] | None = None,
    event_days: int = 0,
    max_rows: int = 750000,
    source_text: bool = True,
    figures: str | Sequence[str] = 'svg',
    figure_claims: str | Sequence[int] | None = None,
    title: str | None = None,
    posts_text: str | None = None,
    posts_id: str | None = None,
    posts_date: str | None = None,
    posts_group: str | None = None,
    posts_sheet: str | None = None,
    posts_text_per: Literal['line', 'file'] | None = None,
    posts_encoding: str | None = None,
    posts_date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    posts_timezone: str = 'UTC',
    posts_since: str | date | None = None,
    posts_until: str | date | None = None,
    posts_language: str | Sequence[str] | None = None,
    posts_keyword: str | Sequence[str] | None = None,
    posts_where: str | Sequence[str] | Mapping[str, Any] | None = None,
    posts_aliases: Source | None = None,
    posts_copies: Literal['each', 'once'] = 'each',
    news_text: str | None = None,
    news_id: str | None = None,
    news_date: str | None = None,
    news_group: str | None = None,
    news_sheet: str | None = None,
    news_text_per: Literal['line', 'file'] | None = None,
    news_encoding: str | None = None,
    news_date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    news_timezone: str = 'UTC',
    news_since: str | date | None = None,
    news_until: str | date | None = None,
    news_language: str | Sequence[str] | None = None,
    news_keyword: str | Sequence[str] | None = None,
    news_where: str | Sequence[str] | Mapping[str, Any] | None = None,
    news_aliases: Source | None = None,
    news_copies: Literal['each', 'once'] = 'each',
    reset: str | Sequence[str] | None = None,
    cluster: str | DaskClient | DaskCluster | None = None,
) -> Study:
    """``discover``, ``trace`` and ``report``, with all their options.

    ``posts`` and ``news`` are anything that ``read`` takes, and ``study`` is the folder to write.
    Reading options name their side, as in ``posts_text="tweet"`` or ``news_since="2019"``.

    Parameters
    ----------
    add : bool, default False
        Add these texts to the study's own.
    replace : bool, default False
        Put these texts in place of the study's own.
    codebook : Source | None, default None
        A table of your own claims, with a 'statement' column.
    encoder : EncoderSource | None, default None
        A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or
        sum:FILE for word vectors.
    stance_model : File | None, default None
        An entailment model's hub name or folder.
    cutoff : float, default 0.3
        The probability from which a text makes or denies a claim. Raise it for precision,
        lower it for recall.
    seed : int, default 0
        Seed for sampling and resampling.
    tokenizer : str | Callable[[str], Iterable[str]] | Vectorizer, default 'words'
        Where keywords come from: words, nouns (English noun phrases) or chinese.
    ngrams : int, default 1
        The most words in a keyword.
    weighting : str | Transformer, default 'ctfidf'
        Keyword weights: ctfidf, bm25, normalised.
    refine : str | Callable[..., Iterable[str]], default 'none'
        Rank keywords again: none, similarity, mmr.
    claims : int | None, default None
        How many claims to find. By default the method decides.
    method : str | Clusterer | Predictor | Labeller, default 'claims'
        claims (reads stance), or plain clustering: kmeans, dbscan, hdbscan, birch.
    keep_all : bool, default False
        Give a post that makes no claim its nearest one.
    effort : float, default 1.0
        Multiplies the judgements spent on finding claims.
    min_size : int | None, default None
        The fewest posts that make a claim.
    radius : float | None, default None
        The neighbourhood of dbscan, or threshold of birch.
    reduce : str | Transformer, default 'none'
        Reduce vectors before clustering: none, pca, svd, umap.
    dimensions : int | None, default None
        Dimensions after reducing: 50, or 5 for umap.
    writer : File | Callable[[list[dict[str, str]]], str] | None, default None
        A language model that writes the statements and labels: a hub name, a folder, or its
        name on the writer's server.
    writer_url : str | None, default None
        The writer's OpenAI-compatible server, which is sent each claim and its examples.
    threshold : float | None, default None
        The least cosine between passage and claim. By default the matcher learns what to
        read for each claim; without stance it is 0.7.
    window : int, default 2
        Sentences in a passage.
    stance : bool, default True
        Judge whether each passage agrees with its claim.
    speakers : bool, default True
        Find who says each passage that agrees or disagrees.
    sentiment : bool, default False
        Score the sentiment of each match.
    mentions : Mentions | None, default None
        Score metaphors in the matches for these words, such as 'migrant*,refugee*'; or
        'none'.
    metaphor_categories : Lists | None, default None
        A table of your own categories and words for metaphors.
    metaphor_model : File | None, default None
        The masked language model for metaphors: a hub name or folder.
    period : Literal['auto', 'day', 'week', 'month', 'quarter', 'year'], default 'auto'
        Calendar period of the trends.
    unit : Literal['articles', 'passages'], default 'articles'
        What is counted in the news.
    account : str | None, default None
        Column of the posts that names the account, if it has no usual name.
    event : str | date | Sequence[str | date] | None, default None
        Compare before and after this date, such as 2019-04-15. 'none' clears.
    event_days : int, default 0
        Days on each side of an event. With 0, chosen from the dates.
    max_rows : int, default 750000
        Rows of the trends past which small groups are left out.
    source_text : bool, default True
        Quote posts and articles. Turn off to share the report on a licensed corpus.
    figures : str | Sequence[str], default 'svg'
        Figure files: svg, pdf, png, several with commas, all or none.
    figure_claims : str | Sequence[int] | None, default None
        Ids of the claims whose trends become files, with commas. Default: the first five.
    title : str | None, default None
        The study's name, shown above the headline.
    posts_text : str | None, default None
        Column of texts, if it has no usual name.
    posts_id : str | None, default None
        Column of ids; 'none' numbers the rows.
    posts_date : str | None, default None
        Column of dates; 'none' reads no dates.
    posts_group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    posts_sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    posts_text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    posts_encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    posts_date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    posts_timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    posts_since : str | date | None, default None
        First day, month or year to keep.
    posts_until : str | date | None, default None
        Last day, month or year to keep.
    posts_language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    posts_keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    posts_where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    posts_aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    posts_copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    news_text : str | None, default None
        Column of texts, if it has no usual name.
    news_id : str | None, default None
        Column of ids; 'none' numbers the rows.
    news_date : str | None, default None
        Column of dates; 'none' reads no dates.
    news_group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    news_sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    news_text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    news_encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    news_date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    news_timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    news_since : str | date | None, default None
        First day, month or year to keep.
    news_until : str | date | None, default None
        Last day, month or year to keep.
    news_language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    news_keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    news_where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    news_aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    news_copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    reset : str | Sequence[str] | None, default None
        Return these settings, which the study keeps, to their defaults: threshold,window or
        all.
    cluster : str | DaskClient | DaskCluster | None, default None
        Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.
    """

def sample(
    study: str | PathLike[str],
    n: int,
    output: File,
    *,
    claims: int | str | Sequence[int] | None = None,
    corpus: Literal['posts', 'news'] | None = None,
    coders: int | str | Sequence[str] = 1,
    overlap: float = 0.2,
    teach: bool = False,
    floor: float | None = None,
    seed: int | None = None,
    uncoded: bool = False,
) -> list[Path]:
    """Draw ``n`` new claim and passage pairs, and write them as a blind sheet for each coder.

    ``output`` is a ``.csv``, or an ``.xlsx`` with a drop-down. Returns the sheets' paths. They are
    random samples for ``validate`` or, with ``teach``, the pairs that would teach the most.

    Parameters
    ----------
    claims : int | str | Sequence[int] | None, default None
        Draw for these claims only, as in 3,7.
    corpus : Literal['posts', 'news'] | None, default None
        What to draw from. By default the news, or the posts if there is none.
    coders : int | str | Sequence[str], default 1
        How many coders, or their names: a sheet for each.
    overlap : float, default 0.2
        The share of the items that every coder gets.
    teach : bool, default False
        Pick the pairs that would teach the matcher most.
    floor : float | None, default None
        The lowest cosine threshold to score: the matches' lower quartile, or 0.1 below
        theirs.
    seed : int | None, default None
        Seed of the study's first draw.
    uncoded : bool, default False
        Draw nothing; list drawn items that lack a code.
    """

def search(
    study: str | PathLike[str],
    wording: str,
    output: File | None = None,
    *,
    encoder: EncoderSource | None = None,
    stance_model: File | None = None,
    top: int = 10,
    stance: bool = True,
    news: Source | None = None,
    corpus: Literal['posts', 'news'] | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
) -> DataFrame:
    """The passages or posts nearest to ``wording``, with the stance that ``trace`` would give.

    A wording that ends in a question mark is a question, and gets no stance. ``encoder`` may
    differ from the study's; the passages are then embedded once with it. The reading
    options apply to ``news``.

    Parameters
    ----------
    encoder : EncoderSource | None, default None
        A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or
        sum:FILE for word vectors.
    stance_model : File | None, default None
        An entailment model's hub name or folder.
    top : int, default 10
        How many passages to show.
    stance : bool, default True
        Judge each passage's stance.
    news : Source | None, default None
        Articles, if none are traced yet.
    corpus : Literal['posts', 'news'] | None, default None
        What to search. By default the news, or the posts if there is none.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    """

def sentiment(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    method: Literal['sentence', 'words'] | None = None,
    lexicon: Mapping[str, float] | Source | None = None,
    vectors: VectorSource | None = None,
    neutral: bool = True,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> DataFrame:
    """Every row of the input, with its ``sentiment`` from -1 to 1.

    A text that is empty, or that the model cannot read, gets null.

    Parameters
    ----------
    method : Literal['sentence', 'words'] | None, default None
        Read whole sentences (the default), or average the scores of words.
    lexicon : Mapping[str, float] | Source | None, default None
        Learn word scores from a table of word and score, or a folder with a positive and a
        negative list.
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    neutral : bool, default True
        Teach your word model to score names and neutral words 0.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def sentiment_audit(
    names: Lists | None = None,
    output: str | PathLike[str] | None = None,
    *,
    method: Literal['sentence', 'words'] | None = None,
    lexicon: Mapping[str, float] | Source | None = None,
    vectors: VectorSource | None = None,
    neutral: bool = True,
) -> DataFrame:
    """Mean scores of each group's names, alone and in sentences, with the ``gap`` between groups.

    ``names`` is a table of ``group`` and ``name``, or a mapping; by default, five lists of first
    names that no shipped model was trained on.

    Parameters
    ----------
    method : Literal['sentence', 'words'] | None, default None
        Read whole sentences (the default), or average the scores of words.
    lexicon : Mapping[str, float] | Source | None, default None
        Learn word scores from a table of word and score, or a folder with a positive and a
        negative list.
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    neutral : bool, default True
        Teach your word model to score names and neutral words 0.
    """

def teach(
    study: str | PathLike[str],
    sheets: Source = (),
    *,
    claims: int | str | Sequence[int] | None = None,
    corpus: Literal['posts', 'news'] | None = None,
    coder: str | Sequence[str] | None = None,
    coder_kind: Literal['human', 'model'] | None = None,
    undo: bool = False,
    same_meaning: int | str | Sequence[int] | None = None,
    model: Coder | None = None,
    model_url: str | None = None,
    budget: int | None = None,
) -> DataFrame:
    """Teach the matcher from codes, and refresh the matches and estimates.

    ``sheets`` are filled sheets of ``sample(teach=True)``, tables of ``claim``, ``passage`` and
    ``code``, or other studies. With ``model``, that codes the pairs itself. Returns, for each
    taught claim and corpus, how its count changed and whether more coding is likely to pay.

    Parameters
    ----------
    claims : int | str | Sequence[int] | None, default None
        Draw for these claims only, as in 3,7.
    corpus : Literal['posts', 'news'] | None, default None
        What to draw from. By default the news, or the posts if there is none.
    coder : str | Sequence[str] | None, default None
        Who coded: once, or once a sheet. Needed where sheets share items.
    coder_kind : Literal['human', 'model'] | None, default None
        Whether people or a model coded.
    undo : bool, default False
        Take back the last round of teaching.
    same_meaning : int | str | Sequence[int] | None, default None
        Reworded claims that keep the codes of their last wording, as in 3,7.
    model : Coder | None, default None
        A language model to code with: its name on its server, or in Python a function from
        chat messages to text.
    model_url : str | None, default None
        The model's OpenAI-compatible server, which is sent claims and passages.
    budget : int | None, default None
        The most requests to make of the model.
    """

def tokens(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    pieces: bool = False,
    encoder: File | None = None,
    lowercase: bool = True,
    punctuation: bool = True,
    drop: str | Collection[str] | None = None,
    split_contractions: bool = False,
    stop_words: str | PathLike[str] | Collection[str] | None = None,
    min_length: int = 1,
    stem: str | None = None,
    stem_exceptions: str | PathLike[str] | Mapping[str, str] | None = None,
    ngrams: int | str | tuple[int, int] = 1,
    tokenizer: Callable[[str], Iterable[str]] | str | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> DataFrame:
    """A row per token: ``id``, ``position``, ``token``, ``start``, ``end``, ``kind``, ``term``.

    ``token`` is ``text[start:end]``, and ``term`` is what would be counted: in lower case, and
    stemmed if asked. With ``pieces`` or ``encoder``, the rows are that model's subword pieces.

    >>> tokens(["Dr. Ng's mice ran."], stem="english")["term"].to_list()
    ['dr.', 'ng', 'mice', 'ran', '.']

    Parameters
    ----------
    pieces : bool, default False
        Show a model's subword pieces instead.
    encoder : File | None, default None
        The model whose pieces to show.
    lowercase : bool, default True
        Put terms in lower case.
    punctuation : bool, default True
        Keep punctuation and symbols.
    drop : str | Collection[str] | None, default None
        Kinds of token to leave out, with commas: word, number, hashtag, mention, link,
        email, emoji, emoticon, punctuation; or none.
    split_contractions : bool, default False
        Cut don't into do and n't, and Ann's into Ann and 's.
    stop_words : str | PathLike[str] | Collection[str] | None, default None
        Words to leave out: english (which keeps not, no, against, must), none, or a file of
        words.
    min_length : int, default 1
        Leave out words with fewer letters.
    stem : str | None, default None
        Stem with porter, or Snowball: english, french, german...
    stem_exceptions : str | PathLike[str] | Mapping[str, str] | None, default None
        Stems to look up first: irregular (went, mice...), or a table with columns word and
        stem. Give both with a comma.
    ngrams : int | str | tuple[int, int], default 1
        2 gives words and pairs, and 2-2 gives pairs alone.
    tokenizer : Callable[[str], Iterable[str]] | str | None, default None
        Your own function from a text to its tokens, or its name as module:function.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def trace(
    study: str | PathLike[str],
    news: Source | None = None,
    *,
    add: bool = False,
    replace: bool = False,
    codebook: Source | None = None,
    cutoff: float = 0.3,
    encoder: EncoderSource | None = None,
    stance_model: File | None = None,
    threshold: float | None = None,
    window: int = 2,
    stance: bool = True,
    speakers: bool = True,
    sentiment: bool = False,
    mentions: Mentions | None = None,
    metaphor_categories: Lists | None = None,
    metaphor_model: File | None = None,
    period: Literal['auto', 'day', 'week', 'month', 'quarter', 'year'] = 'auto',
    unit: Literal['articles', 'passages'] = 'articles',
    account: str | None = None,
    event: str | date | Sequence[str | date] | None = None,
    event_days: int = 0,
    max_rows: int = 750000,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
    since: str | date | None = None,
    until: str | date | None = None,
    language: str | Sequence[str] | None = None,
    keyword: str | Sequence[str] | None = None,
    where: str | Sequence[str] | Mapping[str, Any] | None = None,
    aliases: Source | None = None,
    copies: Literal['each', 'once'] = 'each',
    reset: str | Sequence[str] | None = None,
    cluster: str | DaskClient | DaskCluster | None = None,
) -> Study:
    """Find the passages of the news that repeat or deny the study's claims.

    Without ``news``, the study's articles are traced again. ``codebook`` is a table with a
    ``statement`` column, or a list of statements, and needs no posts.

    Parameters
    ----------
    add : bool, default False
        Add these texts to the study's own.
    replace : bool, default False
        Put these texts in place of the study's own.
    codebook : Source | None, default None
        A table of your own claims, with a 'statement' column.
    cutoff : float, default 0.3
        The probability from which a text makes or denies a claim. Raise it for precision,
        lower it for recall.
    encoder : EncoderSource | None, default None
        A sentence encoder's hub name or folder; counts, tfidf or lsa; bert; or mean:FILE or
        sum:FILE for word vectors.
    stance_model : File | None, default None
        An entailment model's hub name or folder.
    threshold : float | None, default None
        The least cosine between passage and claim. By default the matcher learns what to
        read for each claim; without stance it is 0.7.
    window : int, default 2
        Sentences in a passage.
    stance : bool, default True
        Judge whether each passage agrees with its claim.
    speakers : bool, default True
        Find who says each passage that agrees or disagrees.
    sentiment : bool, default False
        Score the sentiment of each match.
    mentions : Mentions | None, default None
        Score metaphors in the matches for these words, such as 'migrant*,refugee*'; or
        'none'.
    metaphor_categories : Lists | None, default None
        A table of your own categories and words for metaphors.
    metaphor_model : File | None, default None
        The masked language model for metaphors: a hub name or folder.
    period : Literal['auto', 'day', 'week', 'month', 'quarter', 'year'], default 'auto'
        Calendar period of the trends.
    unit : Literal['articles', 'passages'], default 'articles'
        What is counted in the news.
    account : str | None, default None
        Column of the posts that names the account, if it has no usual name.
    event : str | date | Sequence[str | date] | None, default None
        Compare before and after this date, such as 2019-04-15. 'none' clears.
    event_days : int, default 0
        Days on each side of an event. With 0, chosen from the dates.
    max_rows : int, default 750000
        Rows of the trends past which small groups are left out.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    since : str | date | None, default None
        First day, month or year to keep.
    until : str | date | None, default None
        Last day, month or year to keep.
    language : str | Sequence[str] | None, default None
        Keep these languages, such as en or en,de.
    keyword : str | Sequence[str] | None, default None
        Keep texts with this word or phrase; climat* matches any ending.
    where : str | Sequence[str] | Mapping[str, Any] | None, default None
        Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.
    aliases : Source | None, default None
        Table of two columns: a group's spelling, and the name to use.
    copies : Literal['each', 'once'], default 'each'
        Count retweets and syndicated copies each time, or once.
    reset : str | Sequence[str] | None, default None
        Return these settings, which the study keeps, to their defaults: threshold,window or
        all.
    cluster : str | DaskClient | DaskCluster | None, default None
        Embed and judge on the Dask scheduler at this address, tcp://HOST:PORT.
    """

def train_tagger(
    treebank: Treebank,
    output: str | PathLike[str] | None = None,
    *,
    vectors: VectorSource | None = None,
    test: Treebank | None = None,
    epochs: int = 6,
    seed: int = 0,
) -> Tagger:
    """Learn the XPOS column, or UPOS where that is empty, and any ``NER=`` tags in MISC.

    Parameters
    ----------
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: those of the
        English model, which depend on context.
    test : Treebank | None, default None
        CoNLL-U to score the tagger on.
    epochs : int, default 6
        Passes over the treebank.
    seed : int, default 0
        Seed for the order of the sentences.
    """

def train_word_vectors(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    dimensions: int = 100,
    epochs: int = 15,
    x_max: float = 100.0,
    learning_rate: float = 0.2,
    memory: int = 2000,
    seed: int = 0,
    window: int = 10,
    min_count: int = 5,
    max_terms: int | None = None,
    lowercase: bool = True,
    punctuation: bool = False,
    drop: str | Collection[str] | None = 'link,email',
    split_contractions: bool = True,
    stop_words: str | PathLike[str] | Collection[str] | None = None,
    min_length: int = 1,
    stem: str | None = None,
    stem_exceptions: str | PathLike[str] | Mapping[str, str] | None = None,
    tokenizer: Callable[[str], Iterable[str]] | str | None = None,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> WordVectors:
    """Train GloVe on the texts. A word's vector is w + w', and the most used words come first.

    With X the windowed co-occurrence counts, AdaGrad minimises the sum, over X > 0, of
    ``min((X / x_max) ** 0.75, 1) * (w . w' + b + b' - log X) ** 2`` (Pennington, Socher and
    Manning 2014). Time grows with the pairs of words that occur, times dimensions and epochs.

    ``output`` is as for ``WordVectors.save``.

    Parameters
    ----------
    dimensions : int, default 100
        Numbers in each word's vector.
    epochs : int, default 15
        Passes over the counts.
    x_max : float, default 100.0
        The count from which a pair of words has full weight.
    learning_rate : float, default 0.2
        The size of AdaGrad's first steps.
    memory : int, default 2000
        Megabytes for the counts. The rest go to a temporary file.
    seed : int, default 0
        The same seed gives the same vectors, on any number of cores.
    window : int, default 10
        How many words on each side are a word's context.
    min_count : int, default 5
        Keep terms used at least this often.
    max_terms : int | None, default None
        Keep only this many terms, the most used.
    lowercase : bool, default True
        Put terms in lower case.
    punctuation : bool, default False
        Keep punctuation and symbols.
    drop : str | Collection[str] | None, default 'link,email'
        Kinds of token to leave out, with commas: word, number, hashtag, mention, link,
        email, emoji, emoticon, punctuation; or none.
    split_contractions : bool, default True
        Cut don't into do and n't, and Ann's into Ann and 's.
    stop_words : str | PathLike[str] | Collection[str] | None, default None
        Words to leave out: english (which keeps not, no, against, must), none, or a file of
        words.
    min_length : int, default 1
        Leave out words with fewer letters.
    stem : str | None, default None
        Stem with porter, or Snowball: english, french, german...
    stem_exceptions : str | PathLike[str] | Mapping[str, str] | None, default None
        Stems to look up first: irregular (went, mice...), or a table with columns word and
        stem. Give both with a comma.
    tokenizer : Callable[[str], Iterable[str]] | str | None, default None
        Your own function from a text to its tokens, or its name as module:function.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """

def validate(
    study: str | PathLike[str],
    sheets: Source = (),
    *,
    coder: str | Sequence[str] | None = None,
    coder_kind: Literal['human', 'model'] | None = None,
    blank: Literal['uncoded', 'neither'] | None = None,
    withdraw: str | None = None,
    period: Literal['auto', 'day', 'week', 'month', 'quarter', 'year'] = 'auto',
    unit: Literal['articles', 'passages'] = 'articles',
    account: str | None = None,
    event: str | date | Sequence[str | date] | None = None,
    event_days: int = 0,
    max_rows: int = 750000,
) -> dict[str, Any]:
    """Add the codes of filled ``sheets`` (paths or tables), and return ``validation.json``.

    Who coded is given by ``coder`` or a column of that name. A sheet with neither goes under its
    file's name, unless it matters who that is: then nothing is recorded, and the error asks.

    Parameters
    ----------
    coder : str | Sequence[str] | None, default None
        Who coded: once, or once a sheet. Needed where sheets share items.
    coder_kind : Literal['human', 'model'] | None, default None
        Whether people or a model coded.
    blank : Literal['uncoded', 'neither'] | None, default None
        What an empty code means. Asked for if it is unclear.
    withdraw : str | None, default None
        Stop counting this coder's codes.
    period : Literal['auto', 'day', 'week', 'month', 'quarter', 'year'], default 'auto'
        Calendar period of the trends.
    unit : Literal['articles', 'passages'], default 'articles'
        What is counted in the news.
    account : str | None, default None
        Column of the posts that names the account, if it has no usual name.
    event : str | date | Sequence[str | date] | None, default None
        Compare before and after this date, such as 2019-04-15. 'none' clears.
    event_days : int, default 0
        Days on each side of an event. With 0, chosen from the dates.
    max_rows : int, default 750000
        Rows of the trends past which small groups are left out.
    """

def word_offsets(
    pairs: Iterable[Sequence[str]],
    output: File | None = None,
    *,
    vectors: VectorSource | None = None,
) -> DataFrame:
    """How alike the steps from ``a`` to ``b`` are, for pairs such as ``("man", "woman")``.

    ``agreement`` is the cosine of a pair's offset with the mean offset of the other pairs.
    ``a_x`` to ``b_y`` place the words on their first two principal components. ``output`` is the
    plot (.svg, .png or .pdf) or this table.

    Parameters
    ----------
    vectors : VectorSource | None, default None
        Word vectors: a GloVe or word2vec file, or a hub repository. Default: the default
        encoder's.
    """

def word_senses(
    source: Source,
    word: str | Sequence[str],
    output: File | None = None,
    *,
    senses: int | None = None,
    encoder: File | None = None,
    seed: int = 0,
    text: str | None = None,
    id: str | None = None,
    date: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    text_per: Literal['line', 'file'] | None = None,
    encoding: str | None = None,
    date_order: Literal['dmy', 'mdy', 'ymd'] | None = None,
    timezone: str = 'UTC',
) -> DataFrame:
    """A row for each use of ``word``, or of its forms (``"bank,banks"``), with its ``sense``.

    Senses are numbered from 1, the commonest; ``senses`` fixes how many. ``similarity`` is a use's
    cosine to its sense's centre, and ``keywords`` are the words that mark the sense's contexts.
    ``id``, ``word``, ``start``, ``end``, ``before`` and ``after`` place the use, and the
    input's ``date`` and ``group`` follow if the options name them.

    Parameters
    ----------
    senses : int | None, default None
        How many. Default: the clearest number.
    encoder : File | None, default None
        A BERT-like model's hub name or folder; or bert.
    seed : int, default 0
        Seed for the grouping.
    text : str | None, default None
        Column of texts, if it has no usual name.
    id : str | None, default None
        Column of ids; 'none' numbers the rows.
    date : str | None, default None
        Column of dates; 'none' reads no dates.
    group : str | None, default None
        Column to compare by, such as outlet or party; or 'none'.
    sheet : str | None, default None
        Worksheet to read, or list in a JSON file, by name.
    text_per : Literal['line', 'file'] | None, default None
        What one text is in plain text files. Default: file in a folder or glob, else line.
    encoding : str | None, default None
        Text encoding, such as cp1251. Detected if not given.
    date_order : Literal['dmy', 'mdy', 'ymd'] | None, default None
        Order in dates like 03/04/19. By default the rows settle it.
    timezone : str, default 'UTC'
        Zone of periods, date filters and times that state none.
    """
