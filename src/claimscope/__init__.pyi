from .errors import ClaimscopeError as ClaimscopeError
from .study.discovery import discover as discover
from .study.editing import edit_codebook as edit_codebook

__version__: str
