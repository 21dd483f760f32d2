from .corpus.corpus import Corpus as Corpus
from .corpus.reader import read as read
from .corpus.writers import write_table as write_table
from .errors import ClaimscopeError as ClaimscopeError
from .reporting.building import Report as Report
from .reporting.building import report as report
from .study.discovery import discover as discover
from .study.editing import edit_codebook as edit_codebook
from .study.levels import claim_levels as claim_levels
from .study.new_posts import assign as assign
from .study.searching import search as search
from .study.study import Study as Study
from .study.tracing import trace as trace
from .terms.matrix import TermMatrix as TermMatrix
from .toolkit.counting import count as count
from .toolkit.embedding import embed as embed
from .toolkit.matching import match as match
from .toolkit.tokenizing import stem as stem
from .toolkit.tokenizing import tokens as tokens
from .toolkit.topic_fitting import fit_topics as fit_topics
from .toolkit.topic_model import TopicModel as TopicModel
from .toolkit.topic_model import load_topics as load_topics
from .workflow import demo as demo
from .workflow import run as run

__version__: str
