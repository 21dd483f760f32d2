"""Find the claims in posts and trace them through the news."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi and imported on first use, to keep start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
