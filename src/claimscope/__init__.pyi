from .errors import ClaimscopeError as ClaimscopeError

__version__: str
