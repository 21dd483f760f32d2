import errno

import pytest

from claimscope.errors import ClaimscopeError
from claimscope.files import writing_folder


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("replaced", [(), ("a",)])
@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_is_written_whole_or_not_at_all(tmp_path, replaced, exists):
    folder = tmp_path / "out"
    if exists:
        folder.mkdir()
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ClaimscopeError, match="is full"), writing_folder(folder, replaced) as draft:
        (draft / "a").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert sorted(tmp_path.rglob("*")) == before
    with writing_folder(folder, replaced) as draft:
        (draft / "a").write_text("whole")
    assert contents(tmp_path) == {"out": False} and contents(folder) == {"a": "whole"}


def test_only_the_named_files_are_replaced_or_removed(tmp_path):
    for name in ("model", "stale", "notes"):
        (tmp_path / name).write_text("old")
    with writing_folder(tmp_path, ["model", "stale"]) as draft:
        (draft / "model").write_text("new")
    assert contents(tmp_path) == {"model": "new", "notes": "old"}


def test_a_folder_that_appears_in_the_meantime_is_not_harmed(tmp_path):
    folder = tmp_path / "out"
    with pytest.raises(ClaimscopeError, match="The result is in"), writing_folder(folder) as draft:
        (draft / "model").write_text("new")
        folder.mkdir()
        (folder / "notes").write_text("mine")
    assert contents(draft) == {"model": "new"} and contents(folder) == {"notes": "mine"}
