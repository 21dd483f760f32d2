"""The study's format: the name of every file in the folder.

No other module spells these names. This one imports Polars, so the command line, which must
start quickly, takes them with ``lazy from``.
"""

FORMAT_VERSION = 1

MANIFEST = "study.json"

CODEBOOK = "claims.csv"
CLAIM_RECORDS = "claim_records.parquet"
EDITS = "edits.csv"
WRITTEN_STATEMENTS = "written_statements.csv"

POSTS = "posts.parquet"
ASSIGNMENTS = "assignments.parquet"
ASSIGNMENT_RULE = "assignment_rule.safetensors"

ARTICLES = "articles.parquet"
PASSAGES = "passages.parquet"
ARTICLE_WINDOWS = "article_windows.parquet"
TRACED_CLAIMS = "traced_claims.parquet"
MATCHES = "matches.parquet"

TRENDS = "trends.csv"
ESTIMATES = "estimates"
VALIDATION = "validation.json"
REPORT = "report.html"
FIGURES = "figures"
CACHE = "cache"
