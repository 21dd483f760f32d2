"""The study's format: the name of every file, the columns of the tables, and the manifest.

No other module spells a file's name. A change here that an older study would not meet raises
``FORMAT_VERSION``, and comes with a function in ``migrations``.
"""

from pathlib import PurePosixPath
from typing import Literal, NotRequired, TypedDict

FORMAT_VERSION = 5

# Files

MANIFEST = "study.json"
LOCK = ".lock"
WRITTEN = ".claimscope-files.json"  # By name, the digest of each file that claimscope wrote.
DRAFT = ".claimscope-draft"
FIRST_DRAFT = ".draft"  # Release 0.1.0's, which is claimscope's only while it has a journal.
JOURNAL = ".journal"  # Inside the draft, once that is whole.

CODEBOOK = "claims.csv"
CLAIM_RECORDS = "claim_records.parquet"
EDITS = "edits.csv"
HISTORY = "history"
SHEET_VERSIONS = "sheet_versions"
WRITTEN_STATEMENTS = "written_statements.csv"

FITTED_ENCODER = "encoder.safetensors"
ENCODER_PROBE = "encoder_probe.parquet"

POSTS = "posts.parquet"
ASSIGNMENTS = "assignments.parquet"
POST_MATCHES = "post_matches.parquet"
UNCOVERED = "uncovered.csv"  # Absent while the posts are as an earlier release placed them.
ASSIGNMENT_RULE = "assignment_rule.safetensors"

ARTICLES = "articles.parquet"
PASSAGES = "passages.parquet"
ARTICLE_WINDOWS = "article_windows.parquet"
TRACED_CLAIMS = "traced_claims.parquet"
MATCHES = "matches.parquet"
MATCHER = "matcher"

TRENDS = "trends.csv"
ESTIMATES = "estimates"
# By the name that ``Study.estimates`` takes.
ESTIMATE_FILES = {
    "trends": TRENDS,
    "counts": f"{ESTIMATES}/counts.parquet",
    "denominators": f"{ESTIMATES}/denominators.csv",
    "groups": f"{ESTIMATES}/groups.csv",
    "group_claims": f"{ESTIMATES}/group_claims.csv",
    "uptake": f"{ESTIMATES}/uptake.csv",
    "lead_lag": f"{ESTIMATES}/lead_lag.csv",
    "events": f"{ESTIMATES}/events.csv",
    "thresholds": f"{ESTIMATES}/thresholds.csv",
}
SPEAKERS = f"{ESTIMATES}/speakers.csv"
FRAMING = f"{ESTIMATES}/framing.csv"

VALIDATION = "validation.json"
CODING = "coding"
CODES = f"{CODING}/codes.csv"
DRAWS = f"{CODING}/draws.json"
DEALT_SHEETS = f"{CODING}/dealt.parquet"  # Who was given what, where a draw had several coders.
DRAWN_ITEMS = f"{CODING}/items.parquet"
DRAW_PROBABILITIES = f"{CODING}/probabilities.parquet"
INTRUSION_ITEMS = f"{CODING}/intrusion.parquet"

TEACHING = "teaching"
TEACHING_CODES = f"{TEACHING}/codes.csv"
TEACHING_ITEMS = f"{TEACHING}/items.parquet"

REPORT = "report.html"
FIGURES = "figures"

CACHE = "cache"
# Its subfolders.
VECTOR_CACHE = "vectors"
STANCE_CACHE = "stance"
SPEAKER_CACHE = "speakers"
STATEMENT_CACHE = "statements"
ANSWER_CACHE = "answers"


def kept_copy(name: str, sha256: str) -> str:
    """Where a file that the researcher saved is kept, once claimscope has written a newer one."""
    file = PurePosixPath(name)
    return f"{HISTORY}/{file.stem}-{sha256[:10]}{file.suffix}"


def sheet_version(version: str) -> str:
    """The rows of the spreadsheet with this ``SHEET_VERSION``, as last written or saved."""
    return f"{SHEET_VERSIONS}/{version}.json"


type CorpusName = Literal["posts", "news"]


def matcher_fit(corpus: CorpusName) -> str:
    """What the matcher has learned of each claim in a corpus."""
    return f"{MATCHER}/{corpus}.parquet"


def matcher_lessons(corpus: CorpusName) -> str:
    """What teaching has added to that. It follows from the codes, and saves fitting them again."""
    return f"{MATCHER}/{corpus}-lessons.parquet"


def unjudged_texts(corpus: CorpusName) -> str:
    """The ``row`` of each text in a language that the stance model does not know, if any is."""
    return f"matcher/{corpus}-unjudged.parquet"


def draw_frame(draw: int, part: str = "bands") -> str:
    """What a draw took its texts from: each ``article``, and its band for each statement in turn.

    A draw of format 2 or older has the ``statement``, ``score`` and ``flagged`` of what it reached.
    """
    return f"{CODING}/frames/{draw}-{part}.parquet"


# Columns

# The ``group`` or ``period`` of a row that stands for no single one.
ALL = "(all)"
NO_GROUP = "(no group)"
UNDATED = "(undated)"

EXAMPLE_COLUMNS = ("example_1", "example_2", "example_3")
MERGE_INTO = "merge_into"
SHEET_VERSION = "sheet_version"
SPEAKER_COLUMNS = ("voice", "speaker", "speaker_verb")
METAPHOR_PREFIX, MENTIONS = "metaphor_", "mentions"
CORRECTED_COLUMNS = ("corrected_share", "corrected_low", "corrected_high")

_CORPUS = "id text date group copy_of set_aside"
_CELL = "corpus group period period_start period_end partial unit total"
_RATIO = "ratio ratio_low ratio_high q_value"
_FIT = (
    "fit direction floor prior prior_scale prior_offset denial denial_scale denial_offset "
    "predictors doubted_below texts sample"
)
_HEADERS = {
    CODEBOOK: "claim_id statement label parent_id wordings opposite_id theme_id theme keywords "
    f"size density stability {' '.join(EXAMPLE_COLUMNS)} {MERGE_INTO} {SHEET_VERSION}",
    CLAIM_RECORDS: "statement claim_id status merged_into found_statement quoted centroid region "
    "theme_id theme size density stability keywords examples cells edited own_theme "
    "label labelled parent_id wordings opposite_id split_from",
    EDITS: "time claim_id action before after",
    WRITTEN_STATEMENTS: "quoted answer outcome model prompt",
    ENCODER_PROBE: "text vector",
    POSTS: _CORPUS,
    ASSIGNMENTS: "id claim_id theme_id similarity nearest_claim_id reason",
    POST_MATCHES: "row id claim_id agreement disagreement stance",
    UNCOVERED: "kind posts share keywords nearest_claim_id nearest_claim "
    + " ".join(EXAMPLE_COLUMNS),
    ARTICLES: _CORPUS,
    PASSAGES: "row first_sentence last_sentence start end key",
    ARTICLE_WINDOWS: "row windows",
    TRACED_CLAIMS: "claim_id statement vector parent_id counted",
    MATCHES: "id start end passage claim_id similarity agreement disagreement stance row",
    matcher_fit("posts"): _FIT,
    matcher_fit("news"): _FIT,
    TRENDS: f"claim_id {_CELL} agree disagree neither not_judged share share_low share_high "
    "disagree_share disagree_low disagree_high",
    ESTIMATE_FILES["counts"]: "claim_id corpus group period agree total",
    ESTIMATE_FILES["denominators"]: f"{_CELL} in_trends",
    ESTIMATE_FILES["groups"]: "corpus group unit total no_claim no_claim_share no_claim_low "
    "no_claim_high",
    ESTIMATE_FILES["group_claims"]: "corpus group claim_id count total share share_low share_high "
    f"rest_share {_RATIO} top_rank distinctive_rank parent_id",
    ESTIMATE_FILES["uptake"]: "claim_id posts post_share articles stories outlets disagreeing "
    f"neither news_share news_low news_high status {_RATIO} finding",
    ESTIMATE_FILES["lead_lag"]: "claim_id finding lag lag_unit lag_days correlation "
    "reverse_correlation same_period_correlation periods p_value q_value",
    ESTIMATE_FILES["events"]: "event corpus claim_id days before before_total after after_total "
    "before_share after_share change change_low change_high p_value q_value finding",
    ESTIMATE_FILES["thresholds"]: "question threshold claim_id event estimate low high q_value "
    "finding varied",
    SPEAKERS: "claim_id stance own_voice speaker articles passages",
    FRAMING: "measure claim_id group articles mean mean_low mean_high",
    CODES: "item coder kind code note sheet folder time",
    DRAWN_ITEMS: "item draw claim_id id article start end statement passage similarity agreement "
    "stance stratum depth corpus whole",
    TEACHING_CODES: "round claim_id claim passage code coder kind corpus headline time undone",
    TEACHING_ITEMS: "item claim_id claim passage corpus headline",
    DRAW_PROBABILITIES: "item draw probability",
    INTRUSION_ITEMS: "item claim_id intruder_claim_id answer post_1 post_2 post_3 post_4 post_5",
}
# What each table always has, in order. Besides these, the codebook and the corpora keep the
# researcher's own columns; matches may have speakers, ``sentiment`` and metaphors; trends may have
# corrected shares, as may the uptake; and counts have the other outcomes where stance was judged.
COLUMNS = {file: tuple(header.split()) for file, header in _HEADERS.items()}

OWN_FILES = frozenset(
    {*COLUMNS, MANIFEST, WRITTEN, LOCK, FITTED_ENCODER, ASSIGNMENT_RULE, VALIDATION, DRAWS, REPORT}
)
# What a study keeps for itself at the top of its folder, whether or not it is there yet.
OWN_NAMES = frozenset(
    {name.partition("/")[0] for name in OWN_FILES}
    | {DRAFT, HISTORY, SHEET_VERSIONS, FIGURES, CACHE}
)

# The manifest

# In place of a setting that cannot be stored, or is a path or an address: ``{NOT_HELD: name}``.
NOT_HELD = "not held"


class InputFile(TypedDict):
    name: str
    sha256: str | None
    rows: int
    format: str


class InputRecord(TypedDict):
    """How a corpus was read: ``Corpus.account``."""

    files: list[InputFile]
    skipped_files: dict[str, str]
    columns: dict[str, str]  # By role.
    rows_read: int
    rows_used: int
    set_aside: dict[str, int]  # By reason.
    copies: dict[Literal["rows", "groups"], int]
    unreadable_dates: int
    date_orders: NotRequired[list[str]]  # "dmy" or "mdy", as its files showed them.
    merged_groups: dict[str, str]
    filters: NotRequired[list[str]]  # The reasons that follow from the options, and go with them.
    timezone: NotRequired[str | None]  # An IANA name, or None for UTC.


type ModelSource = Literal["hub", "local", "shipped", "fitted", "object"]


class ModelRecord(TypedDict):
    name: str
    revision: str
    precision: str  # One of ``precisions``, or "mixed".
    fingerprint: str
    source: ModelSource
    base: NotRequired[str | None]  # Of a stance model.
    precisions: NotRequired[list[str]]  # Of the rows used: the names of their cache folders.


def number_type(model: ModelRecord) -> str:
    """Such as "int8". A precision is stored as that, then a space and any details of the run."""
    return model["precision"].partition(" ")[0]


class DiscoverChoices(TypedDict):
    """A user's own object goes by its name."""

    claims: int | None
    method: str
    keep_all: bool
    seed: int
    effort: float
    min_size: int | None
    radius: float | None
    reduce: str
    dimensions: int | None
    tokenizer: str
    ngrams: int
    weighting: str
    refine: str
    cutoff: NotRequired[float]  # Absent while the posts are as release 0.1.0 placed them.


class WriterRecord(TypedDict):
    name: str
    written: int
    labelled: NotRequired[int]  # Absent where an earlier release asked for no labels.
    failed: int


class DiscoverRecord(TypedDict):
    settings: DiscoverChoices
    posts: InputRecord
    distinct_texts: int
    fitted_texts: int
    stance_model: ModelRecord | None
    writer: WriterRecord | None
    # These are added once the posts are assigned.
    texts_cut: NotRequired[int]
    vector_precisions: NotRequired[list[str]]
    methods: NotRequired[str]
    claims: NotRequired[int]
    themes: NotRequired[int]
    no_claim: NotRequired[dict[str, int]]  # By reason.
    digests: NotRequired[list[str]]  # Of all that decided the posts' places.


class CodebookRecord(TypedDict, total=False):
    sha256: str  # Of the spreadsheet as last written.
    version: str  # Its ``SHEET_VERSION``.
    last_listed: int  # Release 0.1.0 had no versions, only the highest claim_id in the spreadsheet.


class PassagesRecord(TypedDict):
    window: int


class TraceChoices(TypedDict):
    threshold: float | None  # None where the matcher learned its own shortlists.
    cutoff: float
    denial_cutoff: NotRequired[float]  # Only release 0.1.0's matcher had a second one.
    window: int
    stance: bool


class TraceRecord(TypedDict):
    settings: TraceChoices
    articles: InputRecord
    windows: int
    windows_cut: int
    candidates: int
    not_judged: int
    digests: NotRequired[dict[str, str]]  # By claim id: of all that decided its matches.


class EnrichChoices(TypedDict):
    speakers: bool
    sentiment: bool


class MetaphorRecord(TypedDict):
    categories: dict[str, list[str]] | None
    model: str
    local: bool
    pattern: str
    mentions: str


class EnrichRecord(TypedDict):
    settings: EnrichChoices
    metaphors: MetaphorRecord | None
    made_with: NotRequired[list[object]]  # The version, precision and stance model.


class EstimateChoices(TypedDict):
    period: str
    unit: str
    account: str | None
    event: list[str]
    event_days: int
    max_rows: int


class CorpusRecord(TypedDict):
    unit: str
    period: str | None  # None without dates, as are ``group_period``, ``first`` and ``last``.
    group_period: str | None
    texts: int
    undated: int
    ungrouped: int
    groups: int
    groups_in_trends: int
    groups_by_period: int
    first: str | None
    last: str | None
    not_judged: NotRequired[int]  # Texts besides ``texts``, where there are any.


class OverlapRecord(TypedDict):
    first: str | None
    days: int
    posts_share: float
    news_share: float
    last: str | None
    enough: bool


class LeadLagRecord(TypedDict):
    """For all claims together."""

    finding: str
    lag: int | None
    lag_unit: str | None
    p_value: float | None
    claims_tested: int


class CorrectionRecord(TypedDict):
    codes: int
    pooled: str
    # For each corpus, the claims for which it takes in every text, matched or not.
    whole_corpus_claims: NotRequired[dict[str, list[int]]]


class EstimatesRecord(TypedDict):
    settings: EstimateChoices
    corpora: dict[str, CorpusRecord]  # "posts" and "news", where the study has them.
    overlap: OverlapRecord | None
    lead_lag: LeadLagRecord | None
    correction: CorrectionRecord | None
    notes: list[str]
    methods: str
    size_notes: NotRequired[list[str]]  # Those of the notes that say what the trends leave out.


class ValidationRecord(TypedDict):
    codes: int
    labelled_by: str


class ReportRecord(TypedDict):
    title: str | None
    source_text: bool
    figures: list[str]


class Manifest(TypedDict, total=False):
    """``study.json``. Each step adds its own record when it runs."""

    format_version: int
    claimscope: str
    # The options given so far: for each step, and for reading "posts" and "news". A step's own
    # record says what it then used.
    settings: dict[str, dict[str, object]]
    inputs: list[str]  # The SHA-256 of each codebook, sheet or other small file that it has read.
    encoder: ModelRecord
    stance_model: ModelRecord
    discover: DiscoverRecord
    codebook: CodebookRecord
    news: InputRecord
    added_from: dict[CorpusName, int]  # The first row that came by ``add``.
    passages: PassagesRecord
    trace: TraceRecord
    enrich: EnrichRecord
    estimates: EstimatesRecord
    validation: ValidationRecord
    report: ReportRecord


class DrawRecord(TypedDict):
    """An entry of ``DRAWS``."""

    draw: int
    corpus: CorpusName
    items: int
    seed: int
    floor: float | None  # The lowest cosine threshold to score, in the news.
    stance_model: str | None  # The fingerprint of the model that scored the draw's items.
    whole_corpus: bool  # False up to format 2, which drew only from matches and near misses.
    statements: list[str]
    includes: NotRequired[dict[str, str]]  # What else the sheets showed for a statement.
