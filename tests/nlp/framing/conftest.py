import pytest

from claimscope.progress import log


@pytest.fixture(autouse=True)
def _own_log_handlers(monkeypatch):
    """A command run in this process would leave the logger writing to a closed stream."""
    monkeypatch.setattr(log, "handlers", [])
