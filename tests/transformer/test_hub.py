import pytest

from claimscope.transformer.hub import DownloadError, download

COMMIT = "c" * 40


def test_offline_the_cache_gives_what_it_has_and_what_a_commit_lacks(tmp_path, monkeypatch):
    for name in ("refs/main", f"snapshots/{COMMIT}/here", f".no_exist/{COMMIT}/absent"):
        path = tmp_path / "models--lab--model" / name
        path.parent.mkdir(parents=True)
        path.write_text(COMMIT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert download("lab/model", "here", None).parent.name == COMMIT
    assert download("lab/model", "absent", COMMIT) is None
    for filename, revision in [("absent", None), ("unknown", COMMIT)]:
        with pytest.raises(DownloadError, match="Could not download the model 'lab/model'"):
            download("lab/model", filename, revision)
